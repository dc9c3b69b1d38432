//! Serves a request: the work that all its chunks share, and then each chunk.

use ecotone_core::host::{AnyLayer, Domain};
use ecotone_core::{Grid, Rect, Window};
use ecotone_pipeline::CHUNK_SAMPLES;
use rayon::prelude::*;

use super::state::Executor;
use crate::error::Result;
use crate::graph::Port;
use crate::layers::Layers;
use crate::limits::DEEP_CHUNK_SAMPLES;
use crate::request::Plan;
use crate::schedule::{Demand, Schedule};

/// A plan's regions, and the tiles of each tiled stage, are made ahead of its chunks up to this many. The rest are made
/// as chunks reach them.
const MAX_AHEAD: usize = 64;
/// A window is made in one pass if it is at most this many usual chunks across.
const MAX_CHUNKS_ACROSS: usize = 2;
/// A batch of small chunks is at most this many samples across, and has at most this many instances if all of it is as dense as any.
const BATCH_SAMPLES: usize = 512;
const BATCH_INSTANCES: f64 = 4e6;

/// Makes some ports over a window at a step, as [`Executor::evaluate`] does. A world with edits has its own way.
type Evaluate<'a> = &'a dyn Fn(&[Port], f64, Window) -> Result<Vec<AnyLayer>>;

impl Executor {
    /// Refuses a plan that it cannot carry out, and does the work that all its chunks share.
    pub fn prepare(&self, plan: &Plan) -> Result<()> {
        let ports = self.graph().ports(&plan.outputs)?;
        self.check_densities(&ports, plan)?;
        let stages = self.warm_up(ports.iter().copied())?;
        let regions: Vec<Rect> =
            self.graph().world().regions_over(plan.window.area).take(MAX_AHEAD).collect();
        regions.into_par_iter().try_for_each(|region| self.make_regions(&stages, region))?;
        self.make_shared_tiles(&ports, &stages, plan.window)
    }

    /// See [`Source::batch_samples`](crate::Source::batch_samples).
    pub fn batch_samples(&self, ports: &[Port]) -> usize {
        let graph = self.graph();
        let is_deep = ports.iter().any(|port| graph.heights(*port).is_some());
        let needed = graph.needed(ports.iter().copied()).into_iter();
        let density = needed
            .filter_map(|stage| graph.node(stage).density.as_ref())
            .fold(0.0, |sum, (own, _)| sum + own);
        let roomy = ((BATCH_INSTANCES / density).sqrt() / graph.world().step) as usize;
        roomy.min(if is_deep { DEEP_CHUNK_SAMPLES } else { BATCH_SAMPLES })
    }

    /// An output is held for a whole chunk, and what it reads for one pass.
    fn check_densities(&self, ports: &[Port], plan: &Plan) -> Result<()> {
        let graph = self.graph();
        let area = plan.window.area.intersect(graph.world().extent());
        let sides_within = |limit: f64| [area.width(), area.height()].map(|side| side.clamp(0.0, limit));
        let chunk = plan.chunk as f64 * plan.window.grid.step;
        let pass = chunk.min((MAX_CHUNKS_ACROSS * CHUNK_SAMPLES) as f64 * graph.world().step);
        ports.iter().try_for_each(|port| self.check_density(port.stage, area, sides_within(chunk)))?;
        let mut needed = graph.needed(ports.iter().copied()).into_iter();
        needed.try_for_each(|stage| self.check_density(stage, area, sides_within(pass)))
    }

    /// Plans the whole window as if it were one chunk, to find the tiles that its chunks would each start on.
    fn make_shared_tiles(&self, ports: &[Port], stages: &[usize], window: Window) -> Result<()> {
        let graph = self.graph();
        let mut schedule = None;
        for stage in stages {
            let Domain::Tiles(tiles) = graph.node(*stage).domain() else { continue };
            let schedule = schedule.get_or_insert_with(|| {
                let demand =
                    |port: &Port| Demand::of_window(graph, *port, window, self.step_for(*port, window));
                Schedule::plan(graph, &ports.iter().map(demand).collect::<Vec<_>>(), self.padding)
            });
            for (_, run) in schedule.runs_of(*stage) {
                self.make_tiles_ahead(*stage, tiles, run, MAX_AHEAD)?;
            }
        }
        Ok(())
    }

    fn step_for(&self, port: Port, window: Window) -> f64 {
        if self.graph().goes_by_step(port) { window.grid.step } else { self.graph().world().step }
    }

    /// Makes some outputs over one window, through `evaluate`.
    pub fn piece(&self, outputs: &[String], window: Window, evaluate: Evaluate<'_>) -> Result<Layers> {
        let ports = self.graph().ports(outputs)?;
        self.warm_up(ports.iter().copied())?;
        let all = outputs.iter().cloned().zip(ports);
        let (as_asked, others): (Vec<_>, Vec<_>) =
            all.partition(|(_, port)| self.step_for(*port, window) == window.grid.step);
        let parts = vec![
            self.in_passes(as_asked, window, window.grid.step, evaluate)?,
            self.in_passes(others, window, self.graph().world().step, evaluate)?,
        ];
        Ok(Layers::stitch(window, parts))
    }

    /// Makes outputs that share a step. A large window takes several passes, to bound the memory of the stages between.
    fn in_passes(
        &self,
        outputs: Vec<(String, Port)>,
        window: Window,
        step: f64,
        evaluate: Evaluate<'_>,
    ) -> Result<Layers> {
        let (names, ports): (Vec<String>, Vec<Port>) = outputs.into_iter().unzip();
        if ports.is_empty() {
            return Ok(Layers::new(window, []));
        }
        let pass = |window: Window| {
            Ok(Layers::new(window, names.iter().cloned().zip(evaluate(&ports, step, window)?)))
        };
        let is_deep = ports.iter().any(|port| self.graph().heights(*port).is_some());
        let side = if is_deep { DEEP_CHUNK_SAMPLES } else { CHUNK_SAMPLES };
        if Grid::within(window.area, step).len() <= (MAX_CHUNKS_ACROSS * side).pow(2) {
            return pass(window);
        }
        let passes = Plan::new(Window::new(window.area, step).with_heights(window.heights), Vec::new(), side);
        Ok(Layers::stitch(window, passes.chunks().map(|chunk| pass(chunk.window)).collect::<Result<_>>()?))
    }
}
