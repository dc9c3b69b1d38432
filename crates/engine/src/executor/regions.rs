//! Region stages: run once for each region, kept, and cut for their readers.

use std::sync::Arc;

use ecotone_core::host::{AnyLayer, Domain};
use ecotone_core::{Field, Grid, Rect, Window};
use rayon::prelude::*;

use super::state::{Executor, Task};
use crate::cache::StageResult;
use crate::error::Result;
use crate::graph::{Hasher, Node, Port};
use crate::limits::MAX_REGIONS_IN_CHUNK;
use crate::schedule::{Block, Demand};

/// The fewest rows of a region that are worth a thread.
const MIN_BAND_ROWS: usize = 128;
/// A sample can lie a rounding error outside its window's area. This share of a step is well over any such error.
const ROUNDING_MARGIN: f64 = 1e-3;

/// The step that a region stage runs at. `None` for another stage.
pub(super) fn region_step(node: &Node) -> Option<f64> {
    if let Domain::Region(step) = node.domain() { Some(step) } else { None }
}

fn cache_key(node: &Node, region: Rect) -> u128 {
    Hasher::default().number(node.key).value(&region).finish()
}

/// Reading results.
impl Executor {
    /// The region stages that some ports still wait for in a region, in the order that they run.
    pub fn unmade(&self, ports: &[Port], region: Rect) -> Vec<usize> {
        let graph = self.graph();
        let is_region = |stage: usize| region_step(graph.node(stage)).is_some();
        let is_made: Vec<bool> = (0..graph.nodes().len())
            .map(|stage| is_region(stage) && self.has_region(stage, region))
            .collect();
        let is_needed = graph.upstream(ports.iter().map(|port| port.stage), |stage| is_made[stage]);
        let stages = graph.in_order().map(|(stage, _)| stage);
        stages.filter(|stage| is_needed[*stage] && is_region(*stage) && !is_made[*stage]).collect()
    }

    fn has_region(&self, stage: usize, region: Rect) -> bool {
        let key = cache_key(self.graph().node(stage), region);
        self.pinned(stage).get().is_some()
            || self.cache().stage_result(key).is_some()
            || self.cache().archive().is_some_and(|archive| archive.has(key))
    }

    /// Makes what the region stages among `stages` give in one region.
    pub(super) fn make_regions(&self, stages: &[usize], region: Rect) -> Result<()> {
        let mut stages = stages.iter().filter(|stage| region_step(self.graph().node(**stage)).is_some());
        stages.try_for_each(|stage| self.region_result(*stage, region).map(drop))
    }

    /// A region stage's output in a window, or whole.
    ///
    /// Work `within` a region sees that region's results alone, their edges continuing outward. Otherwise each region
    /// would need its neighbours, and they theirs. Only a stage that [overlaps](super::overlap) its neighbours is seen whole.
    pub(super) fn cut_regions(
        &self,
        port: Port,
        window: Option<Window>,
        within: Option<Rect>,
    ) -> Result<AnyLayer> {
        let node = self.graph().node(port.stage);
        let world = self.graph().world();
        let alone = if window.is_some() { self.alone(port.stage, within)? } else { within };
        if let Some(region) = alone.or(world.bounds) {
            return self.cut_region(port, region, window);
        }

        let window = window.ok_or_else(|| node.error("an endless world cannot be read whole"))?;
        let area = window.area.grow(window.grid.step * ROUNDING_MARGIN);
        let regions: Vec<Rect> = world.regions_over(area).take(MAX_REGIONS_IN_CHUNK + 1).collect();
        if regions.len() > MAX_REGIONS_IN_CHUNK {
            return Err(node.error(format!(
                "over {MAX_REGIONS_IN_CHUNK} regions of it are needed at once; use a smaller area, chunk or step"
            )));
        }
        let mut parts = Vec::new();
        for region in &regions {
            let share = window.intersect(*region);
            if !share.area.is_empty() || !share.grid.is_empty() {
                parts.push(match self.overlap(port.stage, *region)? {
                    Some(overlap) => self.cut_overlapping(port, *region, overlap, share)?,
                    None => self.cut_region(port, *region, Some(share))?,
                });
            }
        }
        // An empty window has no parts, but its layer still needs a type and a legend.
        AnyLayer::stitch(&parts, window).map_or_else(|| self.cut_region(port, regions[0], Some(window)), Ok)
    }

    pub(super) fn cut_region(&self, port: Port, region: Rect, window: Option<Window>) -> Result<AnyLayer> {
        let layer = self.region_result(port.stage, region)?.layers[port.output].clone();
        match window {
            Some(window) => self.timed(port.stage, || Ok(layer.cut(window))),
            None => Ok(layer),
        }
    }

    /// A stage's result in a region: from memory, or else from the archive, or else made now.
    fn region_result(&self, stage: usize, region: Rect) -> Result<Arc<StageResult>> {
        if let Some(result) = self.pinned(stage).get() {
            return Ok(Arc::clone(result));
        }
        let key = cache_key(self.graph().node(stage), region);
        let result = match self.recall(stage, key).or_else(|| self.restore(stage, key)) {
            Some(result) => result,
            None => {
                let result = self.run_region(stage, region)?;
                self.archive(stage, key, &result);
                self.cache().keep_stage_result(key, result)
            }
        };
        self.report(stage, result.reports.iter().cloned());
        if self.graph().world().bounds.is_some() {
            self.pinned(stage).set(Arc::clone(&result)).ok();
        }
        Ok(result)
    }

    /// A result from the archive. A fault there is reported, and costs only time.
    fn restore(&self, stage: usize, key: u128) -> Option<Arc<StageResult>> {
        let read = self.cache().archive()?.read(key);
        let bytes =
            read.inspect_err(|error| self.report(stage, [format!("{error}; making it again")])).ok()??;
        let stored = StageResult::decode(&bytes, &self.graph().node(stage).layers)?;
        Some(self.cache().keep_stage_result(key, self.recoloured(stage, &stored)?))
    }

    fn archive(&self, stage: usize, key: u128, result: &StageResult) {
        if let Some(Err(error)) = self.cache().archive().map(|archive| archive.write(key, &result.encode())) {
            self.report(stage, [format!("{error}; the next run will make it again")]);
        }
    }
}

/// Making results.
impl Executor {
    /// The block that a region stage makes for a region.
    pub(super) fn region_block(&self, stage: usize, region: Rect) -> Block {
        let step = region_step(self.graph().node(stage)).unwrap_or(self.graph().world().step);
        Block::flat(Grid::cover(region, step))
    }

    fn run_region(&self, stage: usize, region: Rect) -> Result<StageResult> {
        let node = self.graph().node(stage);
        let overlap = self.overlap(stage, region)?;
        let block = self.region_block(stage, region.grow(overlap.map_or(0.0, |overlap| overlap.margin)));
        block.check_size(node)?;
        let within = overlap.is_none().then_some(region);
        let inputs = self.region_inputs(&self.demands_of(stage, block), block, within)?;
        let task = Task { overlapped: overlap.map(|_| region), ..Task::new(block) };
        let (layers, messages) = self.call(stage, task, &inputs)?;
        Ok(StageResult { layers, reports: messages.reports, palette: node.palette })
    }

    /// A region stage's inputs, in the order of its demands.
    ///
    /// No chunk can start until the stage is done, so the other threads would idle while its inputs are made. Flat
    /// rasters are therefore made in a band for each thread, while one more task makes everything else.
    fn region_inputs(&self, demands: &[Demand], block: Block, within: Option<Rect>) -> Result<Vec<AnyLayer>> {
        // Earlier region stages come first, or every band would make them for itself.
        let earlier = self.warm_up(demands.iter().map(|demand| demand.port))?;
        let regions = within
            .map_or_else(|| self.graph().world().regions_over(block.grid.area()).collect(), |own| vec![own]);
        regions.into_iter().try_for_each(|region| self.make_regions(&earlier, region))?;

        let kept: Vec<Option<AnyLayer>> =
            demands.iter().map(|demand| self.kept_input(demand, within)).collect();
        let unmade =
            || demands.iter().zip(&kept).filter(|(_, kept)| kept.is_none()).map(|(demand, _)| demand);
        let rasters: Vec<(Port, Grid)> = unmade().filter_map(|demand| self.as_bandable(demand)).collect();
        let others: Vec<Demand> =
            unmade().filter(|demand| self.as_bandable(demand).is_none()).copied().collect();
        let band_count = rayon::current_num_threads().min(block.grid.height / MIN_BAND_ROWS).max(1);
        let (rasters, others) = rayon::join(
            || self.gather_in_bands(&rasters, within, band_count),
            || self.gather(&others, within),
        );

        let mut rasters = rasters?.into_iter();
        let mut others = others?.into_iter();
        let mut made = |demand: &Demand| {
            let layer = if self.as_bandable(demand).is_some() { rasters.next() } else { others.next() }?;
            if let Some(key) = self.shared_input_key(demand, within) {
                let result = StageResult { layers: vec![layer.clone()], reports: Vec::new(), palette: 0 };
                self.cache().keep_stage_result(key, result);
            }
            Some(layer)
        };
        Ok(demands.iter().zip(kept).filter_map(|(demand, kept)| kept.or_else(|| made(demand))).collect())
    }

    /// What a field is cached under if several region stages read it, as erosion and rivers both read the rain.
    fn shared_input_key(&self, demand: &Demand, within: Option<Rect>) -> Option<u128> {
        let graph = self.graph();
        let (port, grid) = self.as_bandable(demand).filter(|(port, _)| graph.layer(*port).is::<Field>())?;
        let reads_it =
            |node: &&Node| region_step(node).is_some() && node.reads.iter().any(|(own, _)| *own == port);
        let is_shared = graph.nodes().filter(reads_it).count() > 1;
        is_shared.then(|| Hasher::default().number(graph.key_of(port)).value(&(grid, within)).finish())
    }

    fn kept_input(&self, demand: &Demand, within: Option<Rect>) -> Option<AnyLayer> {
        Some(self.cache().stage_result(self.shared_input_key(demand, within)?)?.layers[0].clone())
    }

    /// The port and the grid of a demand for a flat raster of an area stage. Those can be made in bands and joined.
    fn as_bandable(&self, Demand { port, block }: &Demand) -> Option<(Port, Grid)> {
        let layer = self.graph().layer(*port);
        let is_flat_raster = layer.raster && layer.apron == 0 && !layer.stacked;
        (is_flat_raster && !self.graph().node(port.stage).is_cached()).then_some((*port, (*block)?.grid))
    }

    /// Makes rasters in bands of rows, in parallel. A band is only a crop, so their number changes nothing.
    fn gather_in_bands(
        &self,
        rasters: &[(Port, Grid)],
        within: Option<Rect>,
        band_count: usize,
    ) -> Result<Vec<AnyLayer>> {
        for (port, grid) in rasters {
            Block::flat(*grid).check_size(self.graph().node(port.stage))?;
        }
        let make_band = |band: usize| {
            let demand = |(port, grid): &(Port, Grid)| Demand {
                port: *port,
                block: Some(band_of(*grid, band, band_count)),
            };
            self.gather(&rasters.iter().map(demand).collect::<Vec<_>>(), within)
        };
        let bands: Vec<Vec<AnyLayer>> =
            (0..band_count).into_par_iter().map(make_band).collect::<Result<_>>()?;

        let mut joined = Vec::new();
        for (number, (_, grid)) in rasters.iter().enumerate() {
            let parts: Vec<AnyLayer> = bands.iter().map(|band| band[number].clone()).collect();
            joined.extend(AnyLayer::stitch(&parts, (*grid).into()));
        }
        Ok(joined)
    }
}

/// One of `count` equal bands of a grid's rows. A grid of fewer rows than that has bands that overlap, since none is empty.
fn band_of(grid: Grid, band: usize, count: usize) -> Block {
    let first = grid.height * band / count;
    let end = grid.height * (band + 1) / count;
    Block::flat(Grid { y0: grid.y0 + first as i64, height: (end - first).max(1), ..grid })
}
