//! The ground as a road builder sees it.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Field, Grid, Instance, Instances, Path, Result, Seed, Simd, Site, Vertex};
use ecotone_sampling::{Nearby, Noise, beside};

/// A road runs this many metres above the sea at least.
const CAUSEWAY: f32 = 0.8;
/// Roads would rather keep this many metres from a river, as its banks are cut after they are graded.
const RIVERSIDE: f32 = 16.0;

pub(crate) struct Country<'a> {
    pub(crate) grid: Grid,
    /// The ground, level within places.
    pub(crate) ground: Field,
    pub(crate) heights: Vec<f32>,
    /// What a metre through each cell costs; infinite in still water.
    pub(crate) tolls: Vec<f32>,
    pub(crate) places: &'a Instances,
    pub(crate) sea: f32,
    /// Every point of every river, and those by position.
    streams: (Vec<Vertex>, Nearby),
}

impl<'a> Country<'a> {
    pub(crate) fn new(
        ground: &Field,
        places: &'a Instances,
        waters: &[&Path],
        sea: f32,
        seed: Seed,
        simd: Simd,
    ) -> Result<Self> {
        let (grid, margin) = (ground.grid(), ground.grid().step as f32 * 0.75);
        let of_kind = |encloses: bool| waters.iter().copied().filter(move |path| path.encloses == encloses);
        let [rivers, lakes] = [false, true]
            .map(|encloses| beside(of_kind(encloses), grid, RIVERSIDE + margin, simd).distances().to_vec());
        // Ground that is better or worse for no reason in sight keeps roads on a plain from running straight.
        let going = Noise::fbm(seed.key("going"), 16.0 * grid.step, 2).field(grid, simd).to_vec();
        let given = ground.to_vec();
        let toll = |at: usize| {
            let (column, row) = (at % grid.width, at / grid.width);
            let on_rim = column == 0 || row == 0 || column + 1 == grid.width || row + 1 == grid.height;
            if on_rim || given[at] < sea || lakes[at] < 4.0 + margin {
                return f32::INFINITY;
            }
            let rises = [1, grid.width]
                .map(|offset| (given[at + offset] - given[at - offset]) / (2.0 * grid.step as f32));
            let (slope, river) = (length(rises[0], rises[1]), rivers[at] - margin);
            let wet = 10.0 * smoothstep(3.0, 0.0, river) + 2.5 * smoothstep(RIVERSIDE, 3.0, river);
            (1.0 + 0.6 * going[at]) * (1.0 + 0.6 * going[at])
                + 5.0 * slope * slope
                + wet
                + 2.0 * smoothstep(1.0, 0.0, (given[at] - sea).min(1.0))
        };
        let mut tolls: Vec<f32> = (0..grid.len()).map(toll).collect();
        let mut heights: Vec<f32> = given.iter().map(|height| height.max(sea + CAUSEWAY)).collect();
        for place in places.iter() {
            grid.around(place.x, place.y, place.collision.into()).for_each(|(at, _)| heights[at] = place.z);
            // Its own roads must pay this whichever way they come, and others keep off its skirt.
            grid.around(place.x, place.y, 2.0 * f64::from(place.collision) + grid.step)
                .for_each(|(at, _)| tolls[at] += 3.0);
        }
        let points: Vec<Vertex> = of_kind(false).flat_map(|path| path.vertices.iter().copied()).collect();
        let sites = (0..).zip(&points).map(|(number, it)| Site::new(number, 0, it.x, it.y, 0.0)).collect();
        let (ground, streams) = (Field::new(grid, heights.clone()), (points, Nearby::new(sites)?));
        Ok(Self { grid, ground, heights, tolls, places, sea, streams })
    }

    /// The cell nearest to a point.
    pub(crate) fn cell(&self, x: f64, y: f64) -> usize {
        let ((x, y), step) = (self.ground.clamp(x, y), self.grid.step);
        self.grid.index((x / step).round() as i64, (y / step).round() as i64)
    }

    /// The place whose level ground a point is on.
    pub(crate) fn place_at(&self, point: &Vertex) -> Option<&Instance> {
        self.places.iter().find(|it| length((it.x - point.x) as f32, (it.y - point.y) as f32) <= it.collision)
    }

    /// The nearest point of any river, and how many metres outside its edge a point is.
    pub(crate) fn river_near(&self, point: &Vertex) -> Option<(&Vertex, f32)> {
        let (site, away) = self.streams.1.nearest([point.x, point.y], f64::MAX)?;
        let river = &self.streams.0[site.id as usize];
        Some((river, away as f32 - river.width / 2.0))
    }
}
