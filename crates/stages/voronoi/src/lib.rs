//! The `Voronoi` stage.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Cells, Error, Grid, Input, Job, Mix, Raster, Reach, Rect, Result, Role, Setup, Site, Sites, Stage,
    Weights, register_stage, settings,
};
use ecotone_sampling::{Extent, Nearby, Warp, cells};

/// The coarsest `resolution`, in the sites' largest size. Every site between the samples is made, though none shows.
const MAX_SITES_BETWEEN_SAMPLES: f64 = 16.0;
/// One of this many steps is allowed whatever that size.
const MIN_COARSEST: f64 = 64.0;

/// Gives each spot to the biome of its nearest site, along warped borders.
///
/// `cells` has each site's neighbours and its outline before warping.
#[settings]
pub(crate) struct Voronoi {
    /// The sites.
    sites: Input<Sites>,
    /// The most that a border moves from its straight line, in metres.
    #[setting(default = 360, min = 0, max = 100000)]
    warp: f32,
    /// The length of a border's largest bends, in metres.
    #[setting(default = 650, min = 1)]
    wavelength: f64,
    /// The width of the band in which two biomes mix, in metres.
    #[setting(default = 60, min = 0, max = 100000)]
    blend: f32,
    /// Metres between the spots at which borders are worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0.001, max = 10000)]
    resolution: f64,
}

impl Stage for Voronoi {
    type Output = (Weights, Cells);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["biomes", "cells"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Biomes), None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = setup.legend(&self.sites);
        let world = setup.world();
        let coarsest = (MAX_SITES_BETWEEN_SAMPLES * Extent::spacing(&legend)).max(world.step * MIN_COARSEST);
        if self.resolution > coarsest {
            return Err(Error::new(format!(
                "it would pass over most of the sites; use {coarsest} m or less"
            ))
            .at("resolution"));
        }
        let (sites, extent) = Extent::read(
            setup,
            &self.sites,
            Reach::metres(f64::from(self.warp + self.blend) + 3.0 * self.resolution),
        );
        let warp = Warp::new(setup.seed(), self.wavelength, self.warp, world.wrap);
        let job = Job::area(move |context| {
            let sites = context.get(sites);
            let cells = Cells::new(
                sites.legend().clone(),
                if context.wants(1) { cells(sites, extent)? } else { Vec::new() },
            );
            if !context.wants(0) {
                return Ok((Weights::default(), cells));
            }
            let nearby = Nearby::new(sites.to_vec())?;
            let points = warp.points(context.grid().undersampled(world.fit(self.resolution)), context.simd());
            let points = points.map(|point| extent.clamp(point));
            let mixes =
                mixes(&nearby, self.blend, extent.radius(), &points, &|share| context.progress(share))?;
            Ok((Weights::new(sites.legend().clone(), mixes).resample(context.grid()), cells))
        });
        Ok(job.with_legend(legend))
    }
}

/// The samples along the side of a block that shares one search for sites.
const BLOCK: usize = 8;
/// The rows of samples between two reports of progress.
const ROWS_PER_REPORT: usize = 8 * BLOCK;

/// The mix at each of some points. One that has no site within `limit` metres gets the first biome.
fn mixes(
    nearby: &Nearby,
    blend: f32,
    limit: f64,
    points: &Raster<[f64; 2]>,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Raster<Mix>> {
    let grid = points.grid();
    let mut mixes = Vec::with_capacity(grid.len());
    let mut blocks = Vec::new();
    let mut near = Vec::new();
    for row in 0..grid.height {
        if row % ROWS_PER_REPORT == 0 {
            progress(row as f32 / grid.height as f32)?;
        }
        if row % BLOCK == 0 {
            blocks.clear();
            for column in (0..grid.width).step_by(BLOCK) {
                let block = Grid {
                    x0: grid.x0 + column as i64,
                    y0: grid.y0 + row as i64,
                    width: BLOCK,
                    height: BLOCK,
                    ..grid
                };
                blocks.push(rivals(nearby, blend, &points.view(block.intersect(grid))));
            }
        }
        let points = points.row(row).iter().enumerate();
        mixes.extend(
            points.map(|(column, point)| mix(&blocks[column / BLOCK], blend, limit, *point, &mut near)),
        );
    }
    Ok(Raster::new(grid, mixes))
}

/// Every site that can have a share of one of some points.
fn rivals<'a>(nearby: &'a Nearby, blend: f32, points: &Raster<[f64; 2]>) -> Vec<&'a Site> {
    let bounds = points.values().map(|point| Rect::between(point, point)).reduce(|a, b| a.union(b));
    let rivals = bounds.and_then(|bounds| {
        let (_, distance) = nearby.nearest(bounds.middle(), f64::MAX)?;
        let diagonal = (bounds.width() * bounds.width() + bounds.height() * bounds.height()).sqrt();
        Some(nearby.within(bounds.middle(), 1.001 * (distance + diagonal + f64::from(blend)) + 0.001))
    });
    rivals.into_iter().flatten().map(|(site, _)| site).collect()
}

/// `near` is work space.
fn mix(rivals: &[&Site], blend: f32, limit: f64, [x, y]: [f64; 2], near: &mut Vec<(u16, f64)>) -> Mix {
    // Each biome's distance.
    near.clear();
    for site in rivals {
        let distance = ((site.x - x) * (site.x - x) + (site.y - y) * (site.y - y)).sqrt();
        match near.iter_mut().find(|(class, _)| *class == site.class) {
            Some((_, least)) => *least = least.min(distance),
            None => near.push((site.class, distance)),
        }
    }
    let nearest = near.iter().min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0))).copied();
    let Some((class, distance)) = nearest.filter(|(_, distance)| *distance < limit) else {
        return Mix::default();
    };
    near.retain(|(_, other)| ((other - distance) as f32) < blend);
    if near.len() < 2 {
        return Mix::pure(class);
    }
    // A step across a border changes the difference of two distances by two steps.
    Mix::new(
        near.iter().map(|(class, other)| (*class, 1.0 - smoothstep(0.0, blend, (other - distance) as f32))),
    )
}

register_stage!(replaceable: Voronoi);

#[cfg(test)]
mod tests {
    use ecotone_core::Key;

    use super::*;

    #[test]
    fn blocks_give_what_a_search_of_every_site_does() {
        let luck = |key: Key| [0, 1].map(|axis| f64::from(key.with(axis).unit()));
        let site = |number: u16| {
            let [x, y] = luck(Key::default().with(number.into())).map(|share| share * 400.0 - 200.0);
            Site::new(number.into(), number % 7, x, y, 1.0)
        };
        let sites: Vec<Site> = (0..150).map(site).collect();
        let points = Raster::from_fn(Grid::cover(Rect::new(-150.0, -70.0, 130.0, 90.0), 3.0), |x, y| {
            let [east, north] = luck(Key::default().at(x as i64, y as i64));
            [x + 5.0 * east, y + 5.0 * north]
        });
        for blend in [0.0, 25.0] {
            let found =
                mixes(&Nearby::new(sites.clone()).unwrap(), blend, 30.0, &points, &|_| Ok(())).unwrap();
            let all: Vec<&Site> = sites.iter().collect();
            assert_eq!(
                found.to_vec(),
                points.map(|point| mix(&all, blend, 30.0, point, &mut Vec::new())).to_vec()
            );
        }
    }
}
