//! Plans backward with exact grids, then runs forward.
//!
//! No lock is held while a stage runs. Two threads that both find a region missing both make it,
//! and they agree.

mod region;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::time::Instant;

use ecotone_core::host::{AnyLayer, Messages};
use ecotone_core::{Grid, Levels, Reach, Rect, Window};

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
        // WebAssembly has no clock of its own.
        let start = (!cfg!(target_family = "wasm")).then(Instant::now);
        let result = guarded(work);
        self.nanoseconds.fetch_add(start.map_or(0, |it| it.elapsed().as_nanos() as u64), Ordering::Relaxed);
        result.map_err(|error| self.fault(error))
    }

    fn check_size(&self, Block { grid, levels }: Block) -> Result<()> {
        if grid.len().saturating_mul(levels.count.max(1)) <= MOST_SAMPLES {
            return Ok(());
        }
        let levels = if levels.is_empty() { String::new() } else { format!(" x {}", levels.count) };
        Err(self.fault(format!(
            "{} x {}{levels} samples of it are needed at once, over the limit of {MOST_SAMPLES}; a stage that reads it reaches too far for a step of {} m",
            grid.width, grid.height, grid.step
        )))
    }
}

/// What a stage is asked for, or reads. A flat one has no levels.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) grid: Grid,
    pub(crate) levels: Levels,
}

impl Block {
    pub(crate) fn flat(grid: Grid) -> Self {
        Self { grid, levels: Levels::none(grid.step) }
    }

    /// Its step and its window.
    fn part(self) -> (f64, Window) {
        (self.grid.step, Window::from(self.grid).with_heights(Some(self.levels.heights())))
    }
}

/// A block of an input, or all of it.
type Read = (Port, Option<Block>);

/// Changes a layer on its way from a port to a reader: the number of a stage, or `None` for the request itself.
/// Region stages never read through one.
pub(crate) type Lens<'a> = &'a dyn Fn(Option<usize>, Port, AnyLayer) -> AnyLayer;

/// One run of a stage: its number, and the bits of its step.
type Run = (usize, u64);

/// The runs that one request needs.
#[derive(Default)]
struct Schedule<'a> {
    lens: Option<Lens<'a>>,
    /// The region, if these are a region stage's inputs.
    within: Option<Rect>,
    blocks: BTreeMap<Run, Block>,
    /// How many reads of each run are still to come, so that it can be dropped after the last.
    readers: BTreeMap<Run, usize>,
    /// A bit for each output of a run that is read.
    wanted: BTreeMap<Run, u8>,
    results: BTreeMap<Run, Vec<Option<AnyLayer>>>,
}

impl Schedule<'_> {
    fn runs_of(&self, stage: usize) -> Vec<(Run, Block)> {
        self.blocks.range((stage, 0)..(stage + 1, 0)).map(|(run, block)| (*run, *block)).collect()
    }
}

impl World {
    /// The stages that `ports` depend on, in order. What only region stages read is left until one runs, which it
    /// may not need to.
    pub(crate) fn needed(&self, ports: impl Iterator<Item = Port>) -> Vec<usize> {
        let mut needed = vec![false; self.nodes.len()];
        ports.for_each(|port| needed[port.stage] = true);
        for stage in self.order.iter().rev() {
            if needed[*stage] && self.nodes[*stage].work.region().is_none() {
                self.nodes[*stage].reads.iter().for_each(|(port, _)| needed[port.stage] = true);
            }
        }
        self.order.iter().copied().filter(|stage| needed[*stage]).collect()
    }

    /// Prepares the stages that are [needed](Self::needed), and returns them.
    pub(crate) fn ready(&self, ports: impl Iterator<Item = Port>) -> Result<Vec<usize>> {
        let stages = self.needed(ports);
        for node in stages.iter().map(|stage| &self.nodes[*stage]) {
            node.work.prepare.as_ref().map(|prepare| node.timed(prepare)).transpose()?;
        }
        Ok(stages)
    }

    /// Runs one stage, which may be `asked` about a spot, after all that it reads.
    pub(crate) fn run_alone(
        &self,
        stage: usize,
        block: Block,
        within: Option<Rect>,
        asked: Option<[f64; 2]>,
    ) -> Result<(Vec<AnyLayer>, Messages)> {
        let node = &self.nodes[stage];
        node.check_size(block)?;
        self.ready(node.reads.iter().map(|(port, _)| *port))?;
        let reads: Vec<Read> = self.reads(node, block).collect();
        let inputs = self.inputs(stage, &reads, &mut self.run(reads.iter().copied(), within, None)?)?;
        self.run_stage(stage, block, u8::MAX, asked, &inputs)
    }

    /// Makes `ports` at `step`, and cuts them to `window`. They must be [ready](Self::ready).
    pub(crate) fn evaluate(
        &self,
        ports: &[Port],
        step: f64,
        window: Window,
        lens: Option<Lens<'_>>,
    ) -> Result<Vec<AnyLayer>> {
        let cover = Grid::cover(window.area, step);
        // The extra sample keeps a point on the very rim inside the grid's area. Where rounding leaves no doubt, a
        // list does without it, and so need not be copied to be cut.
        let (grid, is_exact) = (cover.grow(1), cover.area() == window.area);
        let heights = |port: &Port| window.heights_for(self.nodes[port.stage].heights(port.output));
        let block = |port: &Port| match heights(port) {
            Some(heights) => Block { grid, levels: Levels::cover(heights, grid.step) },
            None if is_exact && !self.nodes[port.stage].layer(port.output).raster => Block::flat(cover),
            None => Block::flat(grid),
        };
        let mut schedule = self.run(ports.iter().map(|port| (*port, Some(block(port)))), None, lens)?;
        let part = |port: &Port| Some((grid.step, window.with_heights(heights(port))));
        ports.iter().map(|port| self.take(None, *port, part(port), &mut schedule)).collect()
    }

    /// What a stage reads to make a block: a block of each input, or all of it.
    fn reads(&self, node: &Node, own: Block) -> impl Iterator<Item = Read> {
        // A stage may rely on an input with no reach being exactly its own grid.
        let padding = |reach: Reach| if reach == Reach::NONE { 0 } else { self.padding };
        node.reads.iter().map(move |(port, reach)| {
            let block = |grid: Grid| {
                let levels = match self.nodes[port.stage].heights(port.output) {
                    Some(_) if node.work.heights.is_some() => reach.levels(own.levels).grow(padding(*reach)),
                    Some(all) => Levels::cover(all, grid.step),
                    None => Levels::none(grid.step),
                };
                Block { grid: grid.grow(padding(*reach)), levels }
            };
            (*port, reach.grid(own.grid).map(block))
        })
    }

    /// Runs the area stages that `wanted` depends on, and cuts region stages' results, once for each step
    /// that they are read at.
    fn run<'a>(
        &self,
        wanted: impl Iterator<Item = Read>,
        within: Option<Rect>,
        lens: Option<Lens<'a>>,
    ) -> Result<Schedule<'a>> {
        let mut schedule = Schedule { within, lens, ..Schedule::default() };
        wanted.into_iter().try_for_each(|read| self.demand(read, &mut schedule))?;
        for stage in self.order.iter().rev().filter(|stage| self.nodes[**stage].work.region().is_none()) {
            for (_, block) in schedule.runs_of(*stage) {
                self.reads(&self.nodes[*stage], block)
                    .try_for_each(|read| self.demand(read, &mut schedule))?;
            }
        }
        for stage in &self.order {
            for (run, block) in schedule.runs_of(*stage) {
                let (node, wanted) = (&self.nodes[*stage], schedule.wanted[&run]);
                let layers = if node.work.region().is_some() {
                    let cut = |output: usize| {
                        let port = Port { stage: *stage, output };
                        (wanted >> output & 1 == 1)
                            .then(|| self.of_regions(port, Some(block.grid.into()), within))
                            .transpose()
                    };
                    (0..node.kind.outputs().len()).map(cut).collect::<Result<_>>()?
                } else {
                    let inputs =
                        self.inputs(*stage, &self.reads(node, block).collect::<Vec<_>>(), &mut schedule)?;
                    let (layers, said) = self.run_stage(*stage, block, wanted, None, &inputs)?;
                    self.report(node, said.reports);
                    layers.into_iter().map(Some).collect()
                };
                schedule.results.insert(run, layers);
            }
        }
        Ok(schedule)
    }

    fn demand(&self, (port, block): Read, schedule: &mut Schedule) -> Result<()> {
        let (node, Some(Block { grid, levels })) = (&self.nodes[port.stage], block) else { return Ok(()) };
        let (run, layer) = ((port.stage, grid.step.to_bits()), node.layer(port.output));
        let held = schedule.blocks.entry(run).or_insert(Block::flat(grid));
        (held.grid, held.levels) =
            (held.grid.union(grid.grow(layer.apron)), held.levels.union(levels.grow(layer.apron)));
        *schedule.readers.entry(run).or_default() += 1;
        *schedule.wanted.entry(run).or_default() |= 1 << port.output;
        let area = held.grid.area().intersect(self.about.world.extent());
        node.check_crowd([area.width().max(0.0), area.height().max(0.0)])?;
        if layer.raster { node.check_size(*held) } else { Ok(()) }
    }

    /// A result: the window of its finished run at a step, or all of a region stage's.
    fn take(
        &self,
        reader: Option<usize>,
        port: Port,
        part: Option<(f64, Window)>,
        schedule: &mut Schedule,
    ) -> Result<AnyLayer> {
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
        let layer = node.timed(|| Ok(layer.cut(window)))?;
        Ok(schedule.lens.iter().fold(layer, |layer, lens| lens(reader, port, layer)))
    }

    fn inputs(&self, stage: usize, reads: &[Read], schedule: &mut Schedule) -> Result<Vec<AnyLayer>> {
        reads
            .iter()
            .map(|(port, block)| self.take(Some(stage), *port, block.map(Block::part), schedule))
            .collect()
    }

    fn run_stage(
        &self,
        stage: usize,
        block: Block,
        wanted: u8,
        asked: Option<[f64; 2]>,
        inputs: &[AnyLayer],
    ) -> Result<(Vec<AnyLayer>, Messages)> {
        let node = &self.nodes[stage];
        node.timed(|| {
            let (layers, said) = node.work.run(ecotone_core::host::Call {
                grid: block.grid,
                levels: block.levels,
                simd: self.simd,
                inputs,
                wanted,
                asked,
                tile: None,
                coarser: &[],
                progress: &|_| true,
            })?;
            for (_, layer) in layers.iter().enumerate().filter(|(output, _)| wanted >> output & 1 == 1) {
                layer
                    .verify(block.grid)
                    .map_err(|error| ecotone_core::Error::new(format!("its result is unsound: {error}")))?;
            }
            Ok((layers, said))
        })
    }
}
