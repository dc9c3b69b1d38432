//! Plans backward with exact grids, then runs forward.
//!
//! No lock is held while a stage runs. Two threads that both find a region missing both make it,
//! and they agree.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::time::Instant;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Grid, Reach, Rect, Window};

use crate::cache::Made;
use crate::source::MOST_SAMPLES;
use crate::world::{Node, Port};
use crate::{Error, Result, World};

/// Runs a stage's code, and turns a panic into an error.
pub(crate) fn guarded<T>(work: impl FnOnce() -> ecotone_core::Result<T>) -> ecotone_core::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(ecotone_core::Error::new(format!("it panicked: {}", message.unwrap_or("no message"))))
    })
}

impl Node {
    pub(crate) fn fault(&self, message: impl ToString) -> Error {
        Error::Stage { stage: self.name.clone(), message: message.to_string() }
    }

    pub(crate) fn timed<T>(&self, work: impl FnOnce() -> ecotone_core::Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = guarded(work);
        self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        result.map_err(|error| self.fault(error))
    }

    fn check_size(&self, grid: Grid) -> Result<()> {
        if grid.len() <= MOST_SAMPLES {
            return Ok(());
        }
        Err(self.fault(format!(
            "{} x {} samples of it are needed at once, over the limit of {MOST_SAMPLES}; a stage that reads it reaches too far for a step of {} m",
            grid.width, grid.height, grid.step
        )))
    }
}

/// One run of a stage: its number, and the bits of its step.
type Run = (usize, u64);

/// The runs that one request needs.
#[derive(Default)]
struct Schedule {
    /// The region, if these are a region stage's inputs.
    within: Option<Rect>,
    grids: BTreeMap<Run, Grid>,
    /// How many reads of each run are still to come, so that it can be dropped after the last.
    readers: BTreeMap<Run, usize>,
    /// A bit for each output of a run that is read.
    wanted: BTreeMap<Run, u8>,
    results: BTreeMap<Run, Vec<Option<AnyLayer>>>,
}

impl Schedule {
    fn runs_of(&self, stage: usize) -> Vec<(Run, Grid)> {
        self.grids.range((stage, 0)..(stage + 1, 0)).map(|(run, grid)| (*run, *grid)).collect()
    }
}

impl World {
    /// Prepares the stages that `ports` depend on, and returns them in order. What only region stages
    /// read is left until one runs, which it may not need to.
    pub(crate) fn ready(&self, ports: impl Iterator<Item = Port>) -> Result<Vec<usize>> {
        let mut needed = vec![false; self.nodes.len()];
        ports.for_each(|port| needed[port.stage] = true);
        for stage in self.order.iter().rev() {
            if needed[*stage] && self.nodes[*stage].work.region.is_none() {
                self.nodes[*stage].reads.iter().for_each(|(port, _)| needed[port.stage] = true);
            }
        }
        let stages: Vec<usize> = self.order.iter().copied().filter(|stage| needed[*stage]).collect();
        for node in stages.iter().map(|stage| &self.nodes[*stage]) {
            node.work.prepare.as_ref().map(|prepare| node.timed(prepare)).transpose()?;
        }
        Ok(stages)
    }

    /// Runs a region stage on a grid over one region.
    pub(crate) fn run_region(&self, node: &Node, grid: Grid, region: Rect) -> Result<Made> {
        node.check_size(grid)?;
        self.ready(node.reads.iter().map(|(port, _)| *port))?;
        self.run_stage(node, grid, u8::MAX, &mut self.run(self.reads(node, grid), Some(region))?)
    }

    /// Makes `ports` on `grid`, and cuts them to `window`. They must be [ready](Self::ready).
    pub(crate) fn evaluate(&self, ports: &[Port], grid: Grid, window: Window) -> Result<Vec<AnyLayer>> {
        let mut schedule = self.run(ports.iter().map(|port| (*port, Some(grid))), None)?;
        ports.iter().map(|port| self.take(*port, Some((grid.step, window)), &mut schedule)).collect()
    }

    /// What a stage reads to make `grid`: each input, on a grid or whole.
    fn reads(&self, node: &Node, grid: Grid) -> impl Iterator<Item = (Port, Option<Grid>)> {
        // A stage may rely on an input with no reach being exactly its own grid.
        let padding = |reach: Reach| if reach == Reach::NONE { 0 } else { self.padding };
        node.reads
            .iter()
            .map(move |(port, reach)| (*port, reach.grid(grid).map(|grid| grid.grow(padding(*reach)))))
    }

    /// Runs the area stages that `wanted` depends on, and cuts region stages' results, once for each step
    /// that they are read at.
    fn run(
        &self,
        wanted: impl Iterator<Item = (Port, Option<Grid>)>,
        within: Option<Rect>,
    ) -> Result<Schedule> {
        let mut schedule = Schedule { within, ..Schedule::default() };
        wanted.into_iter().try_for_each(|read| self.demand(read, &mut schedule))?;
        for stage in self.order.iter().rev().filter(|stage| self.nodes[**stage].work.region.is_none()) {
            for (_, grid) in schedule.runs_of(*stage) {
                self.reads(&self.nodes[*stage], grid)
                    .try_for_each(|read| self.demand(read, &mut schedule))?;
            }
        }
        for stage in &self.order {
            for (run, grid) in schedule.runs_of(*stage) {
                let (node, wanted) = (&self.nodes[*stage], schedule.wanted[&run]);
                let layers = if node.work.region.is_some() {
                    let cut = |output: usize| {
                        let port = Port { stage: *stage, output };
                        (wanted >> output & 1 == 1)
                            .then(|| self.of_regions(port, Some(grid.into()), within))
                            .transpose()
                    };
                    (0..node.kind.outputs().len()).map(cut).collect::<Result<_>>()?
                } else {
                    let Made { layers, reports } = self.run_stage(node, grid, wanted, &mut schedule)?;
                    self.report(node, reports);
                    layers.into_iter().map(Some).collect()
                };
                schedule.results.insert(run, layers);
            }
        }
        Ok(schedule)
    }

    fn demand(&self, (port, grid): (Port, Option<Grid>), schedule: &mut Schedule) -> Result<()> {
        let (node, Some(mut grid)) = (&self.nodes[port.stage], grid) else { return Ok(()) };
        let run = (port.stage, grid.step.to_bits());
        grid = *schedule.grids.entry(run).and_modify(|held| *held = held.union(grid)).or_insert(grid);
        *schedule.readers.entry(run).or_default() += 1;
        *schedule.wanted.entry(run).or_default() |= 1 << port.output;
        if node.kind.outputs()[port.output].1.raster { node.check_size(grid) } else { Ok(()) }
    }

    /// A result: the window of its finished run at a step, or all of a region stage's.
    fn take(&self, port: Port, part: Option<(f64, Window)>, schedule: &mut Schedule) -> Result<AnyLayer> {
        let node = &self.nodes[port.stage];
        let Some((step, window)) = part else { return self.of_regions(port, None, schedule.within) };
        let run = (port.stage, step.to_bits());
        let layer = schedule.results.get(&run).and_then(|layers| layers[port.output].clone());
        let layer = layer.ok_or_else(|| node.fault("it was read before it ran"))?;
        if let Some(readers) = schedule.readers.get_mut(&run) {
            *readers -= 1;
            if *readers == 0 {
                schedule.results.remove(&run);
            }
        }
        node.timed(|| Ok(layer.cut(window)))
    }

    fn run_stage(&self, node: &Node, grid: Grid, wanted: u8, schedule: &mut Schedule) -> Result<Made> {
        let take = |(port, grid): (Port, Option<Grid>)| {
            self.take(port, grid.map(|grid| (grid.step, grid.into())), schedule)
        };
        let inputs = self.reads(node, grid).map(take).collect::<Result<Vec<_>>>()?;
        node.timed(|| {
            let (layers, reports) = node.work.run(grid, self.simd, &inputs, wanted)?;
            for (_, layer) in layers.iter().enumerate().filter(|(output, _)| wanted >> output & 1 == 1) {
                layer
                    .verify(grid)
                    .map_err(|error| ecotone_core::Error::new(format!("its result is unsound: {error}")))?;
            }
            Ok(Made { layers, reports })
        })
    }
}
