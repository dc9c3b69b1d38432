//! A loaded pipeline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use ecotone_core::host::{AnyJob, LayerType, StageKind};
use ecotone_core::{Grid, Instances, Legend, Reach, Simd, Verdict, Window};
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::Made;
use crate::edits::History;
use crate::request::{CHUNK_SAMPLES, DEEP_CHUNK_SAMPLES};
use crate::{About, Assertion, Cache, Error, Layers, Loader, Plan, Problem, Result, Source};

/// The most reports that a world keeps.
const MOST_REPORTS: usize = 1000;
/// The most instances that a stage may expect to make at once: about 3 GB.
const MOST_INSTANCES: f64 = 5e7;
/// The same of anything else, such as sites, each of which costs far more.
const MOST_OTHERS: f64 = 2e6;

/// One output of one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Port {
    pub(crate) stage: usize,
    pub(crate) output: usize,
}

/// One built stage.
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) kind: &'static StageKind,
    pub(crate) work: AnyJob,
    pub(crate) reads: Vec<(Port, Reach)>,
    /// What its settings name, which it may read or only ask the legend of.
    pub(crate) links: Vec<Port>,
    pub(crate) files: Vec<PathBuf>,
    /// About how many instances it makes on a square metre at most, and the setting that decides that.
    pub(crate) crowd: Option<(f64, Problem)>,
    /// A hash of all that its results follow from.
    pub(crate) key: u128,
    /// A region stage's result in a finite world.
    pub(crate) result: OnceLock<Arc<Made>>,
    pub(crate) nanoseconds: AtomicU64,
}

impl Node {
    pub(crate) fn layer(&self, output: usize) -> LayerType {
        self.kind.outputs()[output].1
    }

    /// Refuses to fill an area of this width and height with too many instances.
    pub(crate) fn check_crowd(&self, sides: [f64; 2]) -> Result<()> {
        self.crowding(sides).map_or(Ok(()), |problem| Err(Error::Load(vec![problem])))
    }

    pub(crate) fn crowding(&self, [width, height]: [f64; 2]) -> Option<Problem> {
        let (layer, most) =
            (self.layer(0), if self.layer(0).is::<Instances>() { MOST_INSTANCES } else { MOST_OTHERS });
        let crowd = self.crowd.as_ref().map(|(density, cause)| (density * width * height, cause));
        let (count, cause) = crowd.filter(|(count, _)| *count > most)?;
        let mut problem = cause.clone();
        problem.message += &format!(
            " would put about {:.0} million {} in {width:.0} x {height:.0} m at once, over the limit of {} million; widen it, or ask for a smaller area or chunk",
            count / 1e6,
            layer.name,
            most / 1e6
        );
        Some(problem)
    }

    /// The bottom and the top of an output with depth. A flat raster has none, even from a stage that has.
    pub(crate) fn heights(&self, output: usize) -> Option<[f64; 2]> {
        self.work.heights.filter(|_| self.layer(output).stacked || !self.layer(output).raster)
    }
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
    /// Whether it runs once over a whole region, and is cached.
    pub is_region: bool,
    /// The time that it has taken so far, summed over threads.
    pub time: Duration,
}

/// A pipeline, a seed and any edits: a whole world, of which any area can be made, from any thread.
///
/// Ask for areas through [`Source`].
pub struct World {
    pub(crate) about: About,
    /// In order of name.
    pub(crate) nodes: Vec<Node>,
    /// Numbers in `nodes`, each after all that it reads.
    pub(crate) order: Vec<usize>,
    ports: BTreeMap<String, Port>,
    pub(crate) outputs: BTreeMap<String, Port>,
    pub(crate) warnings: Vec<Problem>,
    pub(crate) assertions: BTreeMap<String, Assertion>,
    pub(crate) simd: Simd,
    pub(crate) padding: usize,
    pub(crate) cache: Cache,
    pub(crate) history: History,
    pub(crate) biomes: Legend,
    reports: Mutex<BTreeSet<String>>,
}

impl World {
    pub(crate) fn new(
        about: About,
        nodes: Vec<Node>,
        order: Vec<usize>,
        ports: BTreeMap<String, Port>,
        outputs: BTreeMap<String, Port>,
        warnings: Vec<Problem>,
        cache: Cache,
    ) -> Self {
        let asked = std::env::var("ECOTONE_SIMD").unwrap_or_default();
        let simd = Simd::available().into_iter().find(|simd| simd.name().eq_ignore_ascii_case(asked.trim()));
        Self {
            about,
            nodes,
            order,
            ports,
            outputs,
            warnings,
            assertions: BTreeMap::new(),
            simd: simd.unwrap_or_else(Simd::best),
            padding: 0,
            cache,
            history: History::default(),
            biomes: Legend::default(),
            reports: Mutex::default(),
        }
    }

    /// Loads a pipeline file. [`Loader`] has more choices.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load(path)
    }

    /// What the files say that is allowed but probably not meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The pipeline's `asserts`, by name. `ecotone::Finding::all` judges them.
    pub fn assertions(&self) -> &BTreeMap<String, Assertion> {
        &self.assertions
    }

    /// What stages have found worth telling so far, such as a place that no road can reach.
    pub fn reports(&self) -> Vec<String> {
        self.reports.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    pub(crate) fn report(&self, node: &Node, messages: impl IntoIterator<Item = String>) {
        let mut reports = self.reports.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MOST_REPORTS - reports.len();
        reports.extend(
            messages.into_iter().take(room).map(|message| format!("stage `{}`: {message}", node.name)),
        );
    }

    /// A hash of the seed, the stages' settings and files, the outputs and the edits. Comments, layout and where
    /// the files lie do not count. Another release may give another hash.
    pub fn fingerprint(&self) -> u128 {
        let keys: Vec<u128> = self.nodes.iter().map(|node| node.key).collect();
        xxh3_128(format!("{keys:?} {:?} {}", self.outputs, self.edits_to_ron()).as_bytes())
    }

    /// The images and other files that stages' settings name.
    pub fn assets(&self) -> impl Iterator<Item = &Path> {
        self.nodes.iter().flat_map(|node| &node.files).map(PathBuf::as_path)
    }

    /// Every biome that the pipeline lists. A seed may use only some.
    pub fn biomes(&self) -> &Legend {
        &self.biomes
    }

    /// The stages, in the order that they run.
    pub fn stages(&self) -> impl Iterator<Item = StageInfo> {
        let name = |Port { stage, output }: Port| {
            format!("{}.{}", self.nodes[stage].name, self.nodes[stage].kind.outputs()[output].0)
        };
        self.order.iter().map(|stage| (*stage, &self.nodes[*stage])).map(move |(stage, node)| StageInfo {
            name: node.name.clone(),
            kind: node.kind,
            inputs: node.links.iter().copied().map(name).collect(),
            outputs: (0..node.kind.outputs().len()).map(|output| name(Port { stage, output })).collect(),
            is_region: node.work.region().is_some(),
            time: Duration::from_nanos(node.nanoseconds.load(Ordering::Relaxed)),
        })
    }

    /// Uses these vector instructions, whatever `ECOTONE_SIMD` says. It never changes the world.
    #[must_use]
    pub fn with_simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Gives each stage this many more samples of each input that has a reach. That changes the
    /// world only if a stage is at fault, which is what the testkit uses it for.
    #[doc(hidden)]
    #[must_use]
    pub fn with_padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    pub(crate) fn layer(&self, port: Port) -> LayerType {
        self.nodes[port.stage].layer(port.output)
    }

    pub(crate) fn legend(&self, port: Port) -> Legend {
        self.nodes[port.stage].work.legend(port.output)
    }

    pub(crate) fn port(&self, name: &str) -> Result<Port> {
        // `stage.` is a stage's own output even where one of the pipeline's has its name.
        let stage = self.ports.get(name).or_else(|| self.ports.get(name.strip_suffix('.')?));
        self.outputs.get(name).or(stage).copied().ok_or_else(|| {
            let known = self.outputs.keys().chain(self.ports.keys()).map(String::as_str);
            Error::Request(ecotone_core::Error::unknown("output", name, known).to_string())
        })
    }

    pub(crate) fn ports(&self, names: &[String]) -> Result<Vec<Port>> {
        names.iter().map(|name| self.port(name)).collect()
    }

    /// Makes outputs that are all made at `step`, in tiles if the window is large, to bound memory.
    fn tiled(&self, outputs: &[String], window: Window, step: f64) -> Result<Layers> {
        let ports = self.ports(outputs)?;
        let whole = |window: Window| {
            Ok(Layers::new(window, outputs.iter().cloned().zip(self.edited(&ports, window, step)?)))
        };
        let deep = outputs.iter().any(|name| self.heights(name).is_some());
        let side = if deep { DEEP_CHUNK_SAMPLES } else { CHUNK_SAMPLES };
        if outputs.is_empty() || Grid::within(window.area, step).len() <= 4 * side * side {
            return whole(window);
        }
        let tiles = Plan::new(Window::new(window.area, step).with_heights(window.heights), Vec::new(), side);
        Ok(Layers::stitch(window, tiles.chunks().map(|tile| whole(tile.window)).collect::<Result<_>>()?))
    }
}

impl Source for World {
    fn about(&self) -> &About {
        &self.about
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.port(name).map(|port| self.layer(port))
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.port(name).ok().and_then(|port| self.nodes[port.stage].heights(port.output))
    }

    fn has_any_step(&self) -> bool {
        true
    }

    fn legend_of(&self, name: &str) -> Option<Legend> {
        self.port(name).ok().map(|port| self.legend(port)).filter(|legend| !legend.is_empty())
    }

    fn fingerprint_of(&self, name: &str) -> Option<u128> {
        let Port { stage, output } = self.port(name).ok()?;
        // Edits find the ground and the biomes by the outputs' names.
        let edits = (!self.edits().is_empty()).then(|| self.fingerprint());
        Some(xxh3_128(format!("{} {output} {edits:?}", self.nodes[stage].key).as_bytes()))
    }

    fn explain(&self, name: &str, spot: [f64; 2], heights: Option<[f64; 2]>) -> Result<Vec<Verdict>> {
        self.verdicts(name, spot, heights)
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        let (ports, area) = (self.ports(&plan.outputs)?, plan.window.area.intersect(self.extent()));
        let within = |side: f64| [area.width(), area.height()].map(|length| length.clamp(0.0, side));
        let chunk = plan.chunk as f64 * plan.window.grid.step;
        ports.iter().try_for_each(|port| self.nodes[port.stage].check_crowd(within(chunk)))?;
        // Other stages are made a tile at a time.
        let tile = within(chunk.min((2 * CHUNK_SAMPLES) as f64 * self.about.world.step));
        self.needed(ports.iter().copied()).into_iter().try_for_each(|at| self.nodes[at].check_crowd(tile))?;
        self.make_ahead(&self.ready(ports.into_iter())?, plan.window.area)
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        self.ready(self.ports(outputs)?.into_iter())?;
        let (step, own_step) = (window.grid.step, self.about.world.step);
        let at_asked_step =
            |name: &String| step == own_step || self.layer_type(name).is_ok_and(|layer| layer.raster);
        let (asked, own): (Vec<String>, Vec<String>) = outputs.iter().cloned().partition(at_asked_step);
        Ok(Layers::stitch(
            window,
            vec![self.tiled(&asked, window, step)?, self.tiled(&own, window, own_step)?],
        ))
    }
}
