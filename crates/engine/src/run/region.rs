//! One run of a region stage, whose inputs are made on every thread.

use ecotone_core::host::{AnyLayer, Messages};
use ecotone_core::{Grid, Rect};
use rayon::prelude::*;

use super::{Block, Read};
use crate::cache::Made;
use crate::world::Port;
use crate::{Result, World};

/// The fewest rows of a region that are worth a thread.
const LEAST_BAND: usize = 128;

impl World {
    /// Runs a region stage on a grid over one region.
    pub(crate) fn run_region(&self, stage: usize, grid: Grid, region: Rect) -> Result<Made> {
        let (node, block) = (&self.nodes[stage], Block::flat(grid));
        node.check_size(block)?;
        // Those that it waits for come first, or each band would make them.
        let stages = self.ready(node.reads.iter().map(|(port, _)| *port))?;
        self.make_in(&stages, region)?;
        let is_banded = |(port, block): &Read| {
            let (layer, source) = (self.layer(*port), &self.nodes[port.stage]);
            block.is_some()
                && layer.raster
                && layer.apron == 0
                && !layer.stacked
                && source.work.region().is_none()
        };
        let (banded, whole): (Vec<Read>, Vec<Read>) = self.reads(node, block).partition(is_banded);
        let (banded, whole) = rayon::join(
            || self.in_bands(&banded, region, grid.height),
            || self.inputs(stage, &whole, &mut self.run(whole.iter().copied(), Some(region), None)?),
        );
        let (mut banded, mut whole) = (banded?.into_iter(), whole?.into_iter());
        let next = |read: Read| if is_banded(&read) { banded.next() } else { whole.next() };
        let inputs: Vec<AnyLayer> = self.reads(node, block).filter_map(next).collect();
        let (layers, Messages { reports, .. }) = self.run_stage(stage, block, u8::MAX, None, &inputs)?;
        Ok(Made { layers, reports })
    }

    /// Makes flat rasters for a region stage of so many rows, in a band for each thread. A band is only a crop, so
    /// their number changes nothing.
    fn in_bands(&self, reads: &[Read], region: Rect, rows: usize) -> Result<Vec<AnyLayer>> {
        let count = rayon::current_num_threads().min(rows / LEAST_BAND).max(1);
        let grids: Vec<(Port, Grid)> =
            reads.iter().filter_map(|(port, block)| Some((*port, (*block)?.grid))).collect();
        grids.iter().try_for_each(|(port, grid)| self.nodes[port.stage].check_size(Block::flat(*grid)))?;
        let band = |number: usize| {
            let part = |(port, grid): &(Port, Grid)| {
                let [first, end] = [number, number + 1].map(|edge| grid.height * edge / count);
                (
                    *port,
                    Some(Block::flat(Grid {
                        y0: grid.y0 + first as i64,
                        height: (end - first).max(1),
                        ..*grid
                    })),
                )
            };
            let mut schedule = self.run(grids.iter().map(part), Some(region), None)?;
            let take = |(port, block): Read| self.take(None, port, block.map(Block::part), &mut schedule);
            grids.iter().map(part).map(take).collect::<Result<Vec<_>>>()
        };
        let bands: Vec<Vec<AnyLayer>> = (0..count).into_par_iter().map(band).collect::<Result<_>>()?;
        let stitch = |(at, (_, grid)): (usize, &(Port, Grid))| {
            AnyLayer::stitch(&bands.iter().map(|band| band[at].clone()).collect::<Vec<_>>(), (*grid).into())
        };
        Ok(grids.iter().enumerate().filter_map(stitch).collect())
    }
}
