//! What a loaded pipeline can tell and do, beside making areas.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ecotone_core::host::{Domain, StageKind};
use ecotone_core::{Legend, Rect, Simd};
use ecotone_edits::{Changes, Edit, History};
use ecotone_engine::{Cache, Executor, Graph, Hasher, Layers, Monitor, Port, Result};
use ecotone_pipeline::{Assertion, Problem};

/// A pipeline, a seed and any edits: a whole world, of which any area can be made, from any thread.
///
/// Ask for areas through [`Source`](crate::Source).
pub struct World {
    name: String,
    pub(super) executor: Executor,
    pub(crate) history: Arc<History>,
    warnings: Arc<[Problem]>,
}

/// One stage of a [`World`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageInfo {
    /// Its name in the pipeline.
    pub name: String,
    /// Its kind.
    pub kind: &'static StageKind,
    /// The outputs of other stages that its settings name, as [`StageInfo::outputs`] has them.
    pub inputs: Vec<String>,
    /// The names that request its outputs: `stage.output`, or `stage.` for a lone one.
    pub outputs: Vec<String>,
    /// The kinds of shape that it takes from a drawing.
    pub shape_kinds: Vec<String>,
    /// Whether it runs once over a whole region, and is cached.
    pub is_region: bool,
    /// The time that it has taken so far, summed over threads.
    pub time: Duration,
}

/// What it is.
impl World {
    pub(super) fn new(name: String, executor: Executor, history: History, of_edits: Option<Problem>) -> Self {
        let warnings = executor.graph().warnings().iter().cloned().chain(of_edits).collect();
        Self { name, executor, history: Arc::new(history), warnings }
    }

    /// The name of its pipeline's file, or the [one that it was given](crate::Loader::name).
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.executor.graph()
    }

    /// What the files say that is allowed but probably not meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The pipeline's `asserts`, by name. `Finding::all` judges them.
    pub fn assertions(&self) -> &BTreeMap<String, Assertion> {
        self.graph().assertions()
    }

    /// What stages have found worth telling so far, such as a place that no road can reach.
    pub fn reports(&self) -> Vec<String> {
        self.executor.reports()
    }

    /// A hash of the seed, the stages' versions, settings and files, the outputs and the edits. Two programs that agree on
    /// it make the same world, so a client and a server can compare it in place of the world.
    ///
    /// Comments, layout, colours and where the files lie do not count. Nor does the build, unless the pipeline has
    /// [stages with no version](World::unversioned_kinds).
    pub fn fingerprint(&self) -> u128 {
        let unedited = self.graph().fingerprint();
        self.history
            .fingerprint()
            .map_or(unedited, |edits| Hasher::default().number(unedited).number(edits).finish())
    }

    /// The kinds among its stages that declare no `VERSION`. Those tie its fingerprint to this build of the program.
    pub fn unversioned_kinds(&self) -> Vec<&'static str> {
        let kinds = self.graph().nodes().filter(|node| node.kind.version().is_none());
        let mut names: Vec<&str> = kinds.map(|node| node.kind.name()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The images and other files that stages' settings name.
    pub fn assets(&self) -> impl Iterator<Item = &Path> {
        self.graph().nodes().flat_map(|node| &node.files).map(PathBuf::as_path)
    }

    /// Every biome that the pipeline lists. A seed may use only some.
    pub fn biomes(&self) -> &Legend {
        self.graph().biomes()
    }

    /// The stages, in the order that they run.
    pub fn stages(&self) -> impl Iterator<Item = StageInfo> {
        let graph = self.graph();
        graph.in_order().map(move |(stage, node)| StageInfo {
            name: node.name.clone(),
            kind: node.kind,
            inputs: node.links.iter().map(|port| graph.name(*port)).collect(),
            outputs: (0..node.layers.len()).map(|output| graph.name(Port { stage, output })).collect(),
            shape_kinds: node.shape_kinds.clone(),
            is_region: matches!(node.domain(), Domain::Region(_)),
            time: self.executor.time(stage),
        })
    }

    /// The stages and outputs as a graph in Graphviz's DOT.
    pub fn to_dot(&self) -> String {
        self.graph().to_dot()
    }

    /// The same as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        self.graph().to_mermaid()
    }

    /// The region stages that some outputs still wait for in a region, in the order that they run. Each is given as
    /// `stage.`, which a request can name.
    pub fn unmade(&self, outputs: &[String], region: Rect) -> Result<Vec<String>> {
        let stages = self.executor.unmade(&self.graph().ports(outputs)?, region);
        Ok(stages.into_iter().map(|stage| format!("{}.", self.graph().node(stage).name)).collect())
    }
}

/// How it runs.
impl World {
    /// Another handle on this world, whose work reports to a monitor and stops when that is cancelled. The two share
    /// their edits and all that they have made.
    ///
    /// ```
    /// use ecotone::{Error, Monitor, Rect, Request, Source, World};
    /// # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
    ///
    /// let world = World::load("pipelines/hills.ron")?;
    /// let request = Request::area(Rect::new(0.0, 0.0, 256.0, 256.0));
    /// let monitor = Monitor::new();
    /// world.monitored(&monitor).generate(&request)?;
    /// assert_eq!(monitor.progress().to_string(), "1 of 1 chunks");
    ///
    /// monitor.cancel(); // from any thread
    /// assert!(matches!(world.monitored(&monitor).generate(&request), Err(Error::Cancelled)));
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn monitored(&self, monitor: &Monitor) -> Self {
        Self {
            name: self.name.clone(),
            executor: self.executor.clone().with_monitor(monitor.clone()),
            history: Arc::clone(&self.history),
            warnings: Arc::clone(&self.warnings),
        }
    }

    /// Uses these vector instructions, whatever `ECOTONE_SIMD` says. It never changes the world.
    #[must_use]
    pub fn with_simd(self, simd: Simd) -> Self {
        Self { executor: self.executor.with_simd(simd), ..self }
    }

    /// For the testkit: see `Executor::with_padding`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_padding(self, padding: usize) -> Self {
        Self { executor: self.executor.with_padding(padding), ..self }
    }

    /// For the testkit: see `Graph::wrapped`.
    #[doc(hidden)]
    pub fn wrapped(&self) -> Result<Self> {
        let executor = Executor::new(self.graph().wrapped()?, Cache::default());
        Ok(Self::new(self.name.clone(), executor, History::default(), None))
    }
}

/// Edits.
impl World {
    /// Adds an edit to the end of the list. Later requests see it, and [`World::refresh`] brings
    /// earlier answers up to date.
    pub fn apply(&self, edit: Edit) -> Result<Changes> {
        self.history.apply(&self.executor, edit)
    }

    /// Takes the last edit off the list, if there is one.
    pub fn undo(&self) -> Option<(Edit, Changes)> {
        self.history.undo(&self.executor)
    }

    /// The edits, in order.
    pub fn edits(&self) -> Vec<Edit> {
        self.history.edits()
    }

    /// The edits as the text of a file that [`Loader::edits`](crate::Loader::edits) reads. It records the unedited world's
    /// fingerprint, so loading it into another gives a [warning](World::warnings).
    pub fn edits_to_ron(&self) -> String {
        self.history.to_ron(self.graph())
    }

    /// Brings layers that this world made up to date with a change, making only the changed areas again.
    /// Returns whether it touched them.
    pub fn refresh(&self, layers: &mut Layers, changes: &Changes) -> Result<bool> {
        self.history.refresh(&self.executor, layers, changes)
    }

    /// The places in [`World::edits`] of the removals whose instance does not exist, as after a change to the seed or
    /// the pipeline. They do nothing, and stay in the list. With an area, only those in it are looked at.
    pub fn stale_edits(&self, area: Option<Rect>) -> Result<Vec<usize>> {
        self.history.stale(&self.executor, area)
    }
}
