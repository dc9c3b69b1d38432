//! Finding sites from warped positions, so that no straight border shows.

use ecotone_core::{Error, Grid, Raster, Result, Seed, Simd, Site, Wrap};
use kiddo::{ImmutableKdTree, SquaredEuclidean};

use crate::Noise;

/// A shift that varies smoothly from place to place.
#[derive(Clone, Debug)]
pub struct Warp {
    noises: [Noise; 2],
    distance: f32,
}

impl Warp {
    /// Shifts of up to `distance` metres along each axis, whose largest bends are `wavelength` long.
    pub fn new(seed: Seed, wavelength: f64, distance: f32, wrap: Wrap) -> Self {
        Self {
            noises: ["east", "north"].map(|axis| Noise::fbm(seed.key(axis), wavelength, 5).wrapping(wrap)),
            distance,
        }
    }

    /// Where one point goes.
    pub fn at(&self, x: f64, y: f64) -> [f64; 2] {
        [
            x + f64::from(self.noises[0].at(x, y) * self.distance),
            y + f64::from(self.noises[1].at(x, y) * self.distance),
        ]
    }

    /// Where each sample of a grid goes.
    pub fn points(&self, grid: Grid, simd: Simd) -> Raster<[f64; 2]> {
        let [east, north] = self.noises.each_ref().map(|noise| noise.field(grid, simd));
        Raster::from_rows(grid, |number, row| {
            for (column, (point, (east, north))) in
                row.iter_mut().zip(east.row(number).iter().zip(north.row(number))).enumerate()
            {
                *point = [
                    grid.x(column) + f64::from(east * self.distance),
                    grid.y(number) + f64::from(north * self.distance),
                ];
            }
        })
    }
}

/// Sites, indexed by position.
pub struct Nearby {
    sites: Vec<Site>,
    tree: ImmutableKdTree<f64, 2>,
}

impl Nearby {
    /// Indexes sites.
    pub fn new(sites: Vec<Site>) -> Result<Self> {
        let points: Vec<[f64; 2]> = sites.iter().map(|site| [site.x, site.y]).collect();
        Ok(Self {
            tree: ImmutableKdTree::new_from_slice(&points)
                .map_err(|error| Error::new(format!("{error:?}")))?,
            sites,
        })
    }

    /// The nearest site and its distance, if that is under `limit` metres.
    pub fn nearest(&self, point: [f64; 2], limit: f64) -> Option<(&Site, f64)> {
        // An empty tree answers with item 0.
        self.sites.first()?;
        let found = self.tree.query(&point).nearest_one::<SquaredEuclidean<f64>>().execute();
        Some((&self.sites[found.item as usize], found.distance.sqrt()))
            .filter(|(_, distance)| *distance < limit)
    }

    /// Each site within `radius` metres, with the square of its distance, the nearest first.
    pub fn within(&self, point: [f64; 2], radius: f64) -> Vec<(&Site, f64)> {
        if self.sites.is_empty() {
            return Vec::new();
        }
        let found = self.tree.query(&point).within::<SquaredEuclidean<f64>>(radius * radius).execute();
        let mut found: Vec<_> =
            found.iter().map(|found| (&self.sites[found.item as usize], found.distance)).collect();
        // The tree's order for equal distances depends on which other sites it holds.
        found.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.id.cmp(&b.0.id)));
        found
    }
}
