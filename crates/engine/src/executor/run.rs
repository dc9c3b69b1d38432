//! Carries out a schedule: runs its stages in order, and hands each reader a view cut to its own reach.

use std::collections::BTreeMap;

use ecotone_core::host::{AnyLayer, Domain};
use ecotone_core::{Rect, Window};

use super::state::{Executor, Task};
use crate::error::Result;
use crate::graph::Port;
use crate::schedule::{Block, Demand, MAX_OUTPUTS, Run, RunId, Schedule};

/// Changes a layer on its way from a port to a reader: the number of a stage, or `None` for the request itself. Edits
/// use one. Cached stages never read through it, so their results hold for any edits.
pub type ReadHook<'a> = &'a dyn Fn(Option<usize>, Port, AnyLayer) -> Result<AnyLayer>;

/// One schedule being carried out, on one thread.
pub(super) struct Pass<'a> {
    executor: &'a Executor,
    /// The region, if this makes a region stage's inputs.
    within: Option<Rect>,
    hook: Option<ReadHook<'a>>,
    finished: BTreeMap<RunId, Finished>,
}

struct Finished {
    /// By output: those that still have readers, and how many.
    layers: Vec<Option<AnyLayer>>,
    readers_left: [u32; MAX_OUTPUTS],
}

impl Executor {
    /// Makes `ports` at `step`, and cuts them to `window`. They must be [warmed up](Executor::warm_up).
    pub fn evaluate(
        &self,
        ports: &[Port],
        step: f64,
        window: Window,
        hook: Option<ReadHook<'_>>,
    ) -> Result<Vec<AnyLayer>> {
        let graph = self.graph();
        let demands: Vec<Demand> =
            ports.iter().map(|port| Demand::of_window(graph, *port, window, step)).collect();
        let mut pass = Pass::run(self, &demands, None, hook)?;
        let own_window = |port: Port| window.with_heights(window.heights_for(graph.heights(port)));
        ports.iter().map(|port| pass.take(None, *port, step, own_window(*port))).collect()
    }

    /// Makes what some demands want, each cut to its block.
    pub(super) fn gather(&self, demands: &[Demand], within: Option<Rect>) -> Result<Vec<AnyLayer>> {
        Pass::run(self, demands, within, None)?.serve(None, demands)
    }

    /// What a stage wants of its inputs to make a block.
    pub(super) fn demands_of(&self, stage: usize, block: Block) -> Vec<Demand> {
        Demand::of_stage(self.graph(), self.graph().node(stage), block, self.padding)
    }

    /// Makes the inputs for a run of a stage that is in no schedule: a tile's, or a probe's.
    pub(super) fn inputs_of(
        &self,
        stage: usize,
        block: Block,
        within: Option<Rect>,
    ) -> Result<Vec<AnyLayer>> {
        block.check_size(self.graph().node(stage))?;
        let demands = self.demands_of(stage, block);
        self.warm_up(demands.iter().map(|demand| demand.port))?;
        self.gather(&demands, within)
    }
}

impl<'a> Pass<'a> {
    /// Plans and runs all that some demands need. Their results are then ready to be taken.
    fn run(
        executor: &'a Executor,
        demands: &[Demand],
        within: Option<Rect>,
        hook: Option<ReadHook<'a>>,
    ) -> Result<Self> {
        let graph = executor.graph();
        let schedule = Schedule::plan(graph, demands, executor.padding);
        schedule.check_limits(graph)?;
        for (stage, _) in graph.in_order().rev() {
            for (_, run) in schedule.runs_of(stage) {
                let area = run.block.grid.area().intersect(graph.world().extent());
                executor.check_density(stage, area, [area.width().max(0.0), area.height().max(0.0)])?;
            }
        }

        let mut pass = Self { executor, within, hook, finished: BTreeMap::new() };
        for &stage in executor.run_order() {
            for (id, run) in schedule.runs_of(stage) {
                let layers = pass.make(stage, run)?;
                pass.finished.insert(id, Finished { layers, readers_left: run.readers });
            }
        }
        Ok(pass)
    }

    /// One run's outputs: an area stage is called, and a cached stage's are cut from its regions or tiles.
    fn make(&mut self, stage: usize, run: Run) -> Result<Vec<Option<AnyLayer>>> {
        let executor = self.executor;
        let node = executor.graph().node(stage);
        let window = Window::from(run.block.grid);
        let wanted = (0..node.layers.len()).map(|output| run.wants(output).then_some(Port { stage, output }));
        match node.domain() {
            Domain::Area => {
                let inputs = self.serve(Some(stage), &executor.demands_of(stage, run.block))?;
                let task = Task { wanted: run.wanted(), ..Task::new(run.block) };
                let (layers, messages) = executor.call(stage, task, &inputs)?;
                executor.report(stage, messages.reports);
                Ok(wanted.zip(layers).map(|(port, layer)| port.and(Some(layer))).collect())
            }
            Domain::Tiles(tiles) => {
                let finish = |(port, layer): (Option<Port>, Option<AnyLayer>)| {
                    port.zip(layer)
                        .map(|(port, layer)| executor.finished(port, layer, self.within))
                        .transpose()
                };
                wanted.zip(executor.cut_tiles(stage, tiles, run)?).map(finish).collect()
            }
            Domain::Region(_) => {
                let cut = |port: Port| {
                    executor.finished(
                        port,
                        executor.cut_regions(port, Some(window), self.within)?,
                        self.within,
                    )
                };
                wanted.map(|port| port.map(cut).transpose()).collect()
            }
        }
    }

    /// The layer for each of a reader's demands.
    fn serve(&mut self, reader: Option<usize>, demands: &[Demand]) -> Result<Vec<AnyLayer>> {
        let serve = |Demand { port, block }: &Demand| match block {
            Some(block) => self.take(reader, *port, block.grid.step, block.window()),
            None => self.executor.cut_regions(*port, None, self.within),
        };
        demands.iter().map(serve).collect()
    }

    /// A window of a port's finished run at a step. The layer is dropped after its last reader, to bound memory.
    fn take(&mut self, reader: Option<usize>, port: Port, step: f64, window: Window) -> Result<AnyLayer> {
        let id = (port.stage, step.to_bits());
        let unplanned = || self.executor.graph().node(port.stage).error("it was read before it ran");
        let finished = self.finished.get_mut(&id).ok_or_else(unplanned)?;
        let layer = finished.layers[port.output].clone().ok_or_else(unplanned)?;
        finished.readers_left[port.output] -= 1;
        if finished.readers_left[port.output] == 0 {
            finished.layers[port.output] = None;
        }
        let layer = self.executor.timed(port.stage, || Ok(layer.cut(window)))?;
        match self.hook {
            Some(hook) => hook(reader, port, layer),
            None => Ok(layer),
        }
    }
}
