//! Runs a stage again, to ask it about one spot.

use ecotone_core::host::{Domain, Messages};
use ecotone_core::{Grid, Judge, Levels, Rect, Verdict};

use super::state::{Executor, Task};
use crate::error::Result;
use crate::graph::Port;
use crate::schedule::Block;

/// The fewest and the most steps around the spot that an area stage makes, so that it knows what stands near.
const MIN_SIGHT: f64 = 16.0;
const MAX_SIGHT: f64 = 512.0;

impl Executor {
    /// Why each kind of a port can or cannot stand at a spot; those that can come first. `heights` narrows a port with depth.
    pub fn explain(
        &self,
        port: Port,
        spot @ [x, y]: [f64; 2],
        heights: Option<[f64; 2]>,
    ) -> Result<Vec<Verdict>> {
        self.warm_up([port])?;
        let mut verdicts = if self.graph().world().extent().contains(x, y) {
            self.ask(port.stage, spot, heights)?.verdicts
        } else {
            let outside = |verdict: &mut Verdict| verdict.hear(0.0, || "it is outside the world".to_owned());
            self.graph().legend(port).names().map(|kind| Verdict::of(kind, outside)).collect()
        };
        // Of several answers for one kind, the one with the fewest refusals stays.
        verdicts.sort_by(|a, b| (&a.kind, a.refusals.len()).cmp(&(&b.kind, b.refusals.len())));
        verdicts.dedup_by(|a, b| a.kind == b.kind);
        verdicts.sort_by_key(|verdict| (verdict.is_foreign, verdict.refusals.len()));
        Ok(verdicts)
    }

    /// Runs a stage on whatever part of its domain holds the spot.
    fn ask(&self, stage: usize, spot @ [x, y]: [f64; 2], heights: Option<[f64; 2]>) -> Result<Messages> {
        let node = self.graph().node(stage);
        let world = self.graph().world();
        let point = Rect::new(x, y, x, y);
        let region = world.regions_over(point.grow(world.step)).find(|region| region.contains(x, y));
        let (block, within) = match (node.domain(), region) {
            (Domain::Tiles(tiles), _) => return self.ask_tile(stage, tiles, spot),
            (Domain::Region(_), Some(region)) => (self.region_block(stage, region), Some(region)),
            _ => {
                let sight = node.job.sight.max(MIN_SIGHT * world.step).min(MAX_SIGHT * world.step);
                let mut block = Block::flat(Grid::cover(point.grow(sight), world.step));
                if let Some(own) = node.depth() {
                    block.levels = Levels::cover(heights.unwrap_or(own), world.step);
                }
                (block, None)
            }
        };
        let inputs = self.inputs_of(stage, block, within)?;
        Ok(self.call(stage, Task { asked: Some(spot), ..Task::new(block) }, &inputs)?.1)
    }
}
