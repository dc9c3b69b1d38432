//! The ground of one region while it erodes.

use ecotone_core::math::length;
use ecotone_core::{Field, Grid, Layer, Seed, Simd};
use ecotone_drainage::{Drainage, Surface};
use ecotone_sampling::blur_whole;

pub(crate) struct Land {
    pub(crate) grid: Grid,
    pub(crate) heights: Vec<f32>,
    pub(crate) sea: f32,
    pub(crate) rain: Field,
    /// One over the rock's hardness.
    pub(crate) softness: Field,
    pub(crate) creep: Field,
    pub(crate) seed: Seed,
    pub(crate) simd: Simd,
}

impl Land {
    pub(crate) fn field(&self) -> Field {
        Field::new(self.grid, self.heights.clone())
    }

    /// The same land on a grid twice as coarse.
    pub(crate) fn halved(&self) -> Self {
        let grid = Grid::cover(self.grid.area(), 2.0 * self.grid.step);
        let thin = |field: &Field| field.cut(grid.into());
        Self {
            grid,
            heights: thin(&blur_whole(&self.field(), grid.step, self.simd)).to_vec(),
            rain: thin(&self.rain).map(|rain| rain.max(0.0)),
            softness: thin(&self.softness).map(|softness| softness.max(0.0)),
            creep: thin(&self.creep),
            ..*self
        }
    }

    /// Where water goes. Each `round` leans its own way.
    pub(crate) fn drainage(&self, round: u64) -> Drainage {
        let surface = Surface { heights: &self.heights, width: self.grid.width, sea: self.sea };
        Drainage::new(surface, Some(self.seed.key("leaning").with(round)), self.simd)
    }

    /// The square metres that drain through each cell, weighted by their rain.
    pub(crate) fn drained(&self, drainage: &Drainage) -> Field {
        let area = (self.grid.step * self.grid.step) as f32;
        Field::new(self.grid, drainage.accumulate(self.rain.map(|rain| rain * area).to_vec()))
    }

    /// The rise per metre at each cell.
    pub(crate) fn slopes(&self) -> Field {
        let (wider, run) = (self.field().cut(self.grid.grow(1).into()), 2.0 * self.grid.step as f32);
        Field::from_rows(self.grid, |number, row| {
            let [south, middle, north] = [0, 1, 2].map(|offset| wider.row(number + offset));
            for (at, slope) in row.iter_mut().enumerate() {
                *slope = length(middle[at + 2] - middle[at], north[at + 1] - south[at + 1]) / run;
            }
        })
    }

    /// Moves the highest point to `summit`. Lower ground moves less and less, and the shore not at all.
    pub(crate) fn raise_to(&mut self, summit: f32) {
        let (least, most) = self.heights.iter().fold((f32::MAX, f32::MIN), |(a, b), it| (it.min(a), it.max(b)));
        let floor = least.max(self.sea);
        let (own, wanted) = (most - floor, summit - floor);
        if own > 0.0 && wanted > 0.0 {
            for height in self.heights.iter_mut().filter(|height| **height > floor) {
                let share = (*height - floor) / own;
                // Lowering by a curve could turn the top into a hollow.
                *height += (wanted - own) * share * if wanted > own { share.sqrt() } else { 1.0 };
            }
        }
    }
}
