//! Runs a stage again, to ask it about one spot.

use ecotone_core::{Grid, Judge, Levels, Rect, Verdict};

use crate::run::Block;
use crate::{Result, World};

/// The fewest and the most steps around the spot that the stage makes, so that it knows what stands near.
const AROUND: [f64; 2] = [16.0, 512.0];

impl World {
    pub(crate) fn verdicts(
        &self,
        output: &str,
        spot @ [x, y]: [f64; 2],
        heights: Option<[f64; 2]>,
    ) -> Result<Vec<Verdict>> {
        let (port, world, point) = (self.port(output)?, self.about.world, Rect::new(x, y, x, y));
        let node = &self.nodes[port.stage];
        self.ready([port].into_iter())?;
        let region = world.regions_over(point.grow(world.step)).find(|region| region.contains(x, y));
        let mut verdicts = if !world.extent().contains(x, y) {
            let outside = |verdict: &mut Verdict| verdict.hear(0.0, || "it is outside the world".to_owned());
            self.legend(port).names().map(|kind| Verdict::of(kind, outside)).collect()
        } else if let Some((step, region)) = node.work.region().zip(region) {
            self.run_alone(port.stage, Block::flat(Grid::cover(region, step)), Some(region), Some(spot))?
                .1
                .verdicts
        } else {
            let around = node.work.sight.max(AROUND[0] * world.step).min(AROUND[1] * world.step);
            let mut block = Block::flat(Grid::cover(point.grow(around), world.step));
            if let Some(own) = node.work.heights {
                block.levels = Levels::cover(heights.unwrap_or(own), world.step);
            }
            self.run_alone(port.stage, block, None, Some(spot))?.1.verdicts
        };
        verdicts.sort_by(|a, b| (&a.kind, a.refusals.len()).cmp(&(&b.kind, b.refusals.len())));
        verdicts.dedup_by(|a, b| a.kind == b.kind);
        verdicts.sort_by_key(|verdict| (verdict.is_foreign, verdict.refusals.len()));
        Ok(verdicts)
    }
}
