//! Refuses to hold too many instances at once.
//!
//! A stage's own estimate takes everywhere to be as full as its densest biome, which can be ten times too many. So it only
//! says when to look closer. Some small squares are then made, and what they hold decides.

use ecotone_core::{Instances, Rect, Window};

use super::state::Executor;
use crate::error::{Error, Result};
use crate::graph::Port;

/// The squares along each side of the area.
const SQUARES: usize = 8;
/// The instances that the estimate puts in one.
const INSTANCES_IN_SQUARE: f64 = 4000.0;
/// So few squares can overstate an uneven world, so only this share of their count is held against it.
const TRUSTED_SHARE: f64 = 0.8;

impl Executor {
    /// Refuses a stage that would put too many instances or sites in a piece of `area` with these sides.
    pub(super) fn check_density(&self, stage: usize, area: Rect, sides: [f64; 2]) -> Result<()> {
        let node = self.graph().node(stage);
        let Some(mut density) = node.density.as_ref().map(|(density, _)| *density) else { return Ok(()) };
        if node.overcrowding(density, sides).is_some() && node.layers[0].is::<Instances>() {
            density = TRUSTED_SHARE * self.counted_density(stage, area, density)?;
        }
        node.overcrowding(density, sides).map_or(Ok(()), |problem| Err(Error::Load(vec![problem])))
    }

    /// A stage's instances on a square metre, in squares spread evenly over an area.
    fn counted_density(&self, stage: usize, area: Rect, estimate: f64) -> Result<f64> {
        let port = Port { stage, output: 0 };
        let step = self.graph().world().step;
        let side = (INSTANCES_IN_SQUARE / estimate).sqrt();
        self.warm_up([port])?;
        let mut count = 0;
        for square in 0..SQUARES * SQUARES {
            let [east, north] =
                [square % SQUARES, square / SQUARES].map(|at| (at as f64 + 0.5) / SQUARES as f64);
            let x = area.x0 + east * area.width();
            let y = area.y0 + north * area.height();
            let layers = self.evaluate(
                &[port],
                step,
                Window::new(Rect::new(x, y, x, y).grow(side / 2.0), step),
                None,
            )?;
            count += layers[0].get::<Instances>().map_or(0, |layer| layer.len());
        }
        Ok(count as f64 / (SQUARES * SQUARES) as f64 / (side * side))
    }
}
