//! Regions that land runs out of: each is made with a margin, and readers get them blended.
//!
//! Such a region needs its neighbours' results of earlier stages, but never of its own, so the need ends with the graph.

use ecotone_core::host::{AnyLayer, Overlap};
use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Grid, Paths, Rect, Window};

use super::regions::region_step;
use super::state::Executor;
use crate::cache::StageResult;
use crate::error::Result;
use crate::graph::{Hasher, Port};
use crate::schedule::{Block, Demand};

impl Executor {
    /// How a stage overlaps a region's neighbours. `None` if it does not ask to, or if there is sea all round the region.
    pub(super) fn overlap(&self, stage: usize, region: Rect) -> Result<Option<Overlap>> {
        let (node, world) = (self.graph().node(stage), self.graph().world());
        let Some((overlap, step)) =
            node.job.overlap.zip(region_step(node)).filter(|_| world.regions.is_some())
        else {
            return Ok(None);
        };
        let Some(sea) = world.sea_level else { return Ok(Some(overlap)) };
        let key = Hasher::default().number(node.key).text("rim").value(&region).finish();
        let rim = match self.cache().stage_result(key) {
            Some(rim) => rim,
            None => {
                let layers = self.rim(node.reads[overlap.ground].0, region, step)?;
                self.cache().keep_stage_result(key, StageResult { layers, reports: Vec::new(), palette: 0 })
            }
        };
        let mut heights = rim.layers.iter().filter_map(AnyLayer::get).flat_map(Field::values);
        Ok(heights.any(|height| height >= sea).then_some(overlap))
    }

    /// A field along each of a region's four sides.
    fn rim(&self, port: Port, region: Rect, step: f64) -> Result<Vec<AnyLayer>> {
        let grid = Grid::cover(region, step);
        let [row, column] = [Grid { height: 1, ..grid }, Grid { width: 1, ..grid }];
        let north = Grid { y0: grid.y0 + grid.height as i64 - 1, ..row };
        let east = Grid { x0: grid.x0 + grid.width as i64 - 1, ..column };
        self.warm_up([port])?;
        let side = |grid: Grid| {
            let made = self.gather(&[Demand { port, block: Some(Block::flat(grid)) }], Some(region))?;
            // A copy, so that a whole region is not kept for the sake of its rim.
            Ok(AnyLayer::new(Field::new(grid, made[0].get().map(Field::to_vec).unwrap_or_default())))
        };
        [row, column, north, east].into_iter().map(side).collect()
    }

    /// The region that work is `within`, unless a stage overlaps its neighbours there.
    pub(super) fn alone(&self, stage: usize, within: Option<Rect>) -> Result<Option<Rect>> {
        let overlap = within.map(|region| self.overlap(stage, region)).transpose()?;
        Ok(within.filter(|_| overlap.flatten().is_none()))
    }

    /// A stage's output in a window that lies in a region which overlaps its neighbours.
    pub(super) fn cut_overlapping(
        &self,
        port: Port,
        own: Rect,
        overlap: Overlap,
        window: Window,
    ) -> Result<AnyLayer> {
        let layer = self.graph().layer(port);
        let reach = match (layer.is::<Field>(), layer.is::<Paths>()) {
            (true, _) => overlap.band,
            (_, true) => overlap.margin,
            _ => return self.cut_region(port, own, Some(window)),
        };
        let (mut regions, mut parts) = (Vec::new(), Vec::new());
        for region in self.graph().world().regions_over(window.area.grow(reach + window.grid.step * 1e-3)) {
            if self.overlap(port.stage, region)?.is_some() {
                regions.push(region);
                parts.push(self.cut_region(port, region, Some(window))?);
            }
        }
        if layer.is::<Field>() && parts.len() > 1 {
            let fields = regions.into_iter().zip(parts.iter().filter_map(AnyLayer::get));
            return Ok(AnyLayer::new(blended(fields, overlap.band, window.grid)));
        }
        AnyLayer::stitch(&parts, window).map_or_else(|| self.cut_region(port, own, Some(window)), Ok)
    }
}

/// The mean of some regions' fields, in which each one's say fades out across its edges.
fn blended<'a>(fields: impl Iterator<Item = (Rect, &'a Field)>, band: f64, grid: Grid) -> Field {
    let inside =
        |at: f64, from: f64, to: f64| smoothstep(-1.0, 1.0, ((at - from).min(to - at) / band) as f32);
    let mut sums = vec![[0.0_f32; 2]; grid.len()];
    for (region, field) in fields {
        let across: Vec<f32> =
            (0..grid.width).map(|column| inside(grid.x(column), region.x0, region.x1)).collect();
        for (row, sums) in sums.chunks_exact_mut(grid.width.max(1)).enumerate() {
            let along = inside(grid.y(row), region.y0, region.y1);
            for (([sum, total], value), across) in sums.iter_mut().zip(field.row(row)).zip(&across) {
                *sum += across * along * value;
                *total += across * along;
            }
        }
    }
    Field::new(grid, sums.into_iter().map(|[sum, total]| sum / total).collect())
}
