//! The ground of one region while it erodes.

use ecotone_core::math::length;
use ecotone_core::{Field, Grid, Layer, Seed, Simd};
use ecotone_drainage::{Drainage, Surface};
use ecotone_sampling::{Column, blur_whole};

/// The most that a summit's lift is spread, in cells of a grid four times as coarse.
const MAX_LIFT_RADIUS: f64 = 64.0;
/// How much a cell's own height counts toward its lift, beside that of the land around it. Tuned by eye.
const OWN_HEIGHT_WEIGHT: f32 = 0.4;
/// Lift fades out under about this share of the summit's height, so that shores stay put. Tuned by eye.
const LOWLAND_SHARE: f32 = 0.12;

/// Heights, and what decides how they erode, on one grid.
pub(crate) struct Terrain {
    pub(crate) grid: Grid,
    pub(crate) heights: Vec<f32>,
    pub(crate) sea: f32,
    pub(crate) rain: Field,
    /// The share of the change that is to be made.
    pub(crate) mask: Field,
    /// One over the rock's hardness.
    pub(crate) softness: Field,
    pub(crate) creep: Field,
    /// The metres of run for each of rise on the steepest hillside.
    pub(crate) repose: Field,
    /// The beds of rock, and the height of their base.
    pub(crate) beds: Option<(Column, Field)>,
    pub(crate) seed: Seed,
    pub(crate) simd: Simd,
}

impl Terrain {
    pub(crate) fn field(&self) -> Field {
        Field::new(self.grid, self.heights.clone())
    }

    /// The same land on a grid twice as coarse.
    pub(crate) fn halved(&self) -> Self {
        let grid = Grid::cover(self.grid.area(), 2.0 * self.grid.step);
        let thin = |field: &Field| field.cut(grid.into());
        Self {
            grid,
            heights: thin(&blur_whole(&self.field(), grid.step, self.simd)).into_vec(),
            rain: thin(&self.rain).map(|rain| rain.max(0.0)),
            mask: thin(&self.mask).map(|mask| mask.max(0.0)),
            softness: thin(&self.softness).map(|softness| softness.max(0.0)),
            creep: thin(&self.creep),
            repose: thin(&self.repose),
            beds: self.beds.as_ref().map(|(column, base)| (column.clone(), thin(base))),
            ..*self
        }
    }

    /// Keeps only a share of the change since `before`, and of that only what the mask lets through.
    pub(crate) fn blend_with(&mut self, before: &Field, share: f32) {
        for ((height, before), mask) in self.heights.iter_mut().zip(before.values()).zip(self.mask.values()) {
            // In this form both ends are exact.
            *height = *height * (share * mask) + before * (1.0 - share * mask);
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
        Field::new(self.grid, drainage.accumulate(self.rain.map(|rain| rain * area).into_vec()))
    }

    /// The rise per metre at each cell.
    pub(crate) fn slopes(&self) -> Field {
        let wider = self.field().cut(self.grid.grow(1).into());
        let run = 2.0 * self.grid.step as f32;
        Field::from_rows(self.grid, |number, row| {
            let [south, middle, north] = [0, 1, 2].map(|offset| wider.row(number + offset));
            for (at, slope) in row.iter_mut().enumerate() {
                *slope = length(middle[at + 2] - middle[at], north[at + 1] - south[at + 1]) / run;
            }
        })
    }

    /// Moves the highest point to `summit`, or `times` as far above the lowest land. The land around high
    /// ground moves with it, which steepens it less than stretching it alone would. The shore does not move.
    pub(crate) fn raise_to(&mut self, summit: f32, times: f32) {
        let highest = |field: &Field| field.values().fold(f32::MIN, f32::max);
        let floor = self.heights.iter().fold(f32::MAX, |least, it| it.min(least)).max(self.sea);
        let above = self.field().map(|height| (height - floor).max(0.0));
        let top = highest(&above);
        let wanted = times * (summit - floor);
        if top < 1e-3 || wanted <= 0.0 {
            return;
        }
        let coarse = Grid::cover(self.grid.area(), 4.0 * self.grid.step);
        let radius = (2.0 * f64::from(wanted)).min(MAX_LIFT_RADIUS * coarse.step);
        let broad = blur_whole(&above.cut(coarse.into()), radius, self.simd).cut(self.grid.into());
        // Lowering goes by height alone, or it could sink the land beside a peak.
        let shares = broad.zip(&above, |broad, above| match wanted > top {
            true => {
                let broad = broad.max(0.0);
                (broad + OWN_HEIGHT_WEIGHT * above) * broad * above / (above + LOWLAND_SHARE * top)
            }
            false => above,
        });
        // The first cell to reach the summit decides.
        let needs =
            above.zip(&shares, |above, share| if share > 0.0 { (above - wanted) / share } else { f32::MIN });
        let lift = -highest(&needs);
        self.heights.iter_mut().zip(shares.into_vec()).for_each(|(height, share)| *height += lift * share);
    }
}
