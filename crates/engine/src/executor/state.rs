//! What an executor keeps, and how it calls one stage.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use ecotone_core::host::{AnyLayer, Call, Messages};
use ecotone_core::{Grid, Rect, Simd, Tile};

use super::order::run_order;
use crate::cache::{Cache, StageResult};
use crate::error::{Error, Result};
use crate::graph::{Graph, Port, catch_panic};
use crate::monitor::Monitor;
use crate::schedule::Block;

/// The most reports that an executor keeps.
const MAX_REPORTS: usize = 1000;

/// Plans, runs and caches the stages of a [`Graph`], from any thread. Clones share their results, times and reports.
#[derive(Clone)]
pub struct Executor {
    shared: Arc<Shared>,
    simd: Simd,
    pub(super) padding: usize,
    monitor: Option<Monitor>,
}

struct Shared {
    graph: Graph,
    cache: Cache,
    run_order: Vec<usize>,
    /// By stage: a region stage's result in a finite world, which is held whatever the cache's budget.
    pinned: Vec<OnceLock<Arc<StageResult>>>,
    /// By stage: the time that it has taken.
    nanoseconds: Vec<AtomicU64>,
    reports: Mutex<BTreeSet<String>>,
}

/// What a stage is to make, apart from its inputs.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) block: Block,
    /// A bit for each output that will be read.
    pub(super) wanted: u8,
    /// The spot that is being probed.
    pub(super) asked: Option<[f64; 2]>,
    pub(super) tile: Option<Tile>,
    /// The region, if the block reaches beyond it.
    pub(super) overlapped: Option<Rect>,
    /// A tiled stage's outputs at the next coarser level.
    pub(super) coarser: &'a [AnyLayer],
}

impl Task<'_> {
    /// Every output, over a block.
    pub(super) fn new(block: Block) -> Self {
        Self { block, wanted: u8::MAX, asked: None, tile: None, overlapped: None, coarser: &[] }
    }
}

impl Executor {
    /// One that uses the instruction set that `ECOTONE_SIMD` names, or else the processor's best.
    pub fn new(graph: Graph, cache: Cache) -> Self {
        let asked = std::env::var("ECOTONE_SIMD").unwrap_or_default();
        let simd = Simd::available().into_iter().find(|simd| simd.name().eq_ignore_ascii_case(asked.trim()));
        let shared = Shared {
            pinned: graph.nodes().map(|_| OnceLock::new()).collect(),
            nanoseconds: graph.nodes().map(|_| AtomicU64::new(0)).collect(),
            reports: Mutex::default(),
            run_order: run_order(&graph),
            graph,
            cache,
        };
        Self { shared: Arc::new(shared), simd: simd.unwrap_or_else(Simd::best), padding: 0, monitor: None }
    }

    /// Uses these vector instructions. That never changes the world.
    #[must_use]
    pub fn with_simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Gives each stage this many more samples of each input that has a reach. That changes the world only if a stage is
    /// at fault.
    #[must_use]
    pub fn with_padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    /// Reports to a monitor, and stops when that is cancelled.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// What it runs.
    pub fn graph(&self) -> &Graph {
        &self.shared.graph
    }

    /// Where it keeps results.
    pub fn cache(&self) -> &Cache {
        &self.shared.cache
    }

    pub(super) fn run_order(&self) -> &[usize] {
        &self.shared.run_order
    }

    pub(super) fn simd(&self) -> Simd {
        self.simd
    }

    /// What it reports to.
    pub fn monitor(&self) -> Option<&Monitor> {
        self.monitor.as_ref()
    }

    /// The time that a stage has taken so far, summed over threads.
    pub fn time(&self, stage: usize) -> Duration {
        Duration::from_nanos(self.shared.nanoseconds[stage].load(Ordering::Relaxed))
    }

    /// What stages have found worth telling so far.
    pub fn reports(&self) -> Vec<String> {
        self.shared.reports.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Adds to the reports, under a stage's name.
    pub fn report(&self, stage: usize, messages: impl IntoIterator<Item = String>) {
        let name = &self.graph().node(stage).name;
        let mut reports = self.shared.reports.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MAX_REPORTS - reports.len();
        reports.extend(messages.into_iter().take(room).map(|message| format!("stage `{name}`: {message}")));
    }

    /// Does the slow preparation of the stages that some ports need at once, and returns those stages in order.
    pub fn warm_up(&self, ports: impl IntoIterator<Item = Port>) -> Result<Vec<usize>> {
        self.check_cancelled()?;
        let stages = self.graph().needed(ports);
        for stage in &stages {
            if let Some(prepare) = &self.graph().node(*stage).job.prepare {
                self.timed(*stage, prepare)?;
            }
        }
        Ok(stages)
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        self.monitor.as_ref().map_or(Ok(()), Monitor::check)
    }

    pub(super) fn pinned(&self, stage: usize) -> &OnceLock<Arc<StageResult>> {
        &self.shared.pinned[stage]
    }

    /// Runs a stage's code, or that of its layers: counts the time, and blames it for an error or a panic.
    pub(super) fn timed<T>(&self, stage: usize, work: impl FnOnce() -> ecotone_core::Result<T>) -> Result<T> {
        // WebAssembly has no clock of its own.
        let start = (!cfg!(target_family = "wasm")).then(Instant::now);
        let result = catch_panic(work);
        let elapsed = start.map_or(0, |start| start.elapsed().as_nanos() as u64);
        self.shared.nanoseconds[stage].fetch_add(elapsed, Ordering::Relaxed);
        result.map_err(|error| self.graph().node(stage).error(error))
    }

    /// Calls a stage once, and verifies what it makes.
    pub(super) fn call(
        &self,
        stage: usize,
        task: Task<'_>,
        inputs: &[AnyLayer],
    ) -> Result<(Vec<AnyLayer>, Messages)> {
        self.check_cancelled()?;
        let node = self.graph().node(stage);
        let running = self.monitor.as_ref().map(|monitor| monitor.begin_stage(&node.name));
        let was_stopped = AtomicBool::new(false);
        let progress = |share: f32| {
            running.iter().for_each(|running| running.advance(share));
            let goes_on = self.check_cancelled().is_ok();
            was_stopped.fetch_or(!goes_on, Ordering::Relaxed);
            goes_on
        };

        let Task { block: Block { grid, levels }, wanted, asked, tile, overlapped, coarser } = task;
        let call = Call {
            grid,
            levels,
            simd: self.simd,
            inputs,
            wanted,
            asked,
            tile,
            overlapped,
            coarser,
            progress: &progress,
        };
        let result = self.timed(stage, || {
            let (layers, messages) = node.job.run(call)?;
            for (_, layer) in layers.iter().enumerate().filter(|(output, _)| wanted >> output & 1 == 1) {
                let verified = layer.verify(tile.map_or(grid, |tile| Grid::within(tile.area, grid.step)));
                verified
                    .map_err(|error| ecotone_core::Error::new(format!("its result is unsound: {error}")))?;
            }
            Ok((layers, messages))
        });
        // A stage that was told to stop may return half a result. That must never reach the cache.
        if was_stopped.into_inner() { Err(Error::Cancelled) } else { result }
    }

    /// A stage's result from memory, in this graph's colours.
    pub(super) fn recall(&self, stage: usize, key: u128) -> Option<Arc<StageResult>> {
        let result = self.cache().stage_result(key)?;
        if result.palette == self.graph().node(stage).palette {
            return Some(result);
        }
        Some(self.cache().keep_stage_result(key, self.recoloured(stage, &result)?))
    }

    /// A result that was made under the same key, with this graph's colours. `None` if it has to be made again for that.
    pub(super) fn recoloured(&self, stage: usize, result: &StageResult) -> Option<StageResult> {
        let node = self.graph().node(stage);
        let mut layers = result.layers.clone();
        if result.palette != node.palette {
            for (output, layer) in layers.iter_mut().enumerate() {
                *layer = layer.recoloured(&node.legend(output))?;
            }
        }
        Some(StageResult { layers, reports: result.reports.clone(), palette: node.palette })
    }
}
