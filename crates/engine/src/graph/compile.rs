//! From a pipeline to a graph: join and order the stages, build each, then judge the whole.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use ecotone_core::{Entry, Georeference, Legend, Rect, Role, Seed, Shapes, WorldInfo, Wrap};
use ecotone_pipeline::{Embedded, Files, Pipeline, Problem, StageSpec, WRAP_MULTIPLE};
use petgraph::graph::{DiGraph, NodeIndex};

use super::builder::{self, Environment};
use super::casting::Casting;
use super::dag::Graph;
use super::node::{Node, Port};
use super::wiring::Wiring;
use super::{defaults, judge, reach};
use crate::about::About;
use crate::error::{Error, Result};
use crate::roles::Roles;

/// The most bytes of its stages' files that a graph keeps, for [`Graph::wrapped`]. A test's files are far smaller.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// The sides of the wrapping variant of an endless world, in [`WRAP_MULTIPLE`]s. They are odd and unequal, so that a
/// pattern does not repeat with them by chance.
const WRAPPED_SIDES: [f64; 2] = [15.0, 13.0];

/// Why a pipeline did not compile.
#[derive(Default)]
struct Failure {
    problems: Vec<Problem>,
    /// The names of the stages at fault, and of all that name them.
    stages: BTreeSet<String>,
}

impl Graph {
    /// Builds and judges the whole pipeline, stages that no output needs included. Stages read their images from `files`.
    pub fn compile(pipeline: Pipeline, files: &dyn Files) -> Result<Self> {
        let refuse = |problems: Vec<Problem>| Error::from(ecotone_pipeline::Error::invalid(problems));
        let wiring = Wiring::new(&pipeline);
        let problems = [&pipeline.problems[..], &wiring.problems].concat();
        let world = pipeline.seed.as_ref().and_then(|seed| pipeline.world(Seed::new(seed)));
        let Some(world) = world.filter(|_| problems.is_empty()) else { return Err(refuse(problems)) };
        let (world, chunk) = world.map_err(|problem| refuse(vec![problem]))?;

        let casting = Casting::new(&pipeline, &wiring);
        let pipeline = defaults::filled(&pipeline, &wiring, &casting);
        let mut graph = Self::assemble(&pipeline, &Wiring::new(&pipeline), world, chunk, files)
            .map_err(|failure| refuse(failure.problems))?;
        graph.casting = casting;
        graph.roles = graph.resolve_roles();
        graph.about.georeference = graph.georeference();
        judge::warn(&mut graph, &pipeline);
        judge::mentions(&mut graph, &pipeline).map_err(refuse)?;
        judge::assertions(&mut graph, &pipeline).map_err(refuse)?;
        judge::start(&graph, &pipeline).map_err(refuse)?;
        Ok(Self { pipeline, ..graph })
    }

    /// The same stages in a world whose edges all join, and with no outputs. Conformance uses it to find a stage that
    /// neither repeats nor says that it cannot. Those that refuse such a world are left out, with all that name them.
    pub fn wrapped(&self) -> Result<Self> {
        let unit = WRAP_MULTIPLE * self.world().step;
        let [width, height] = match self.world().bounds {
            Some(bounds) => [bounds.width(), bounds.height()].map(|side| (side / unit).ceil() * unit),
            None => WRAPPED_SIDES.map(|side| side * unit),
        };
        let mut world = WorldInfo::new(Some(Rect::new(0.0, 0.0, width, height)), self.world().step);
        world.sea_level = self.world().sea_level;
        world.wrap = Wrap { x: Some(width), y: Some(height) };

        let paths: Vec<_> = self.assets.keys().map(|path| path.to_string_lossy()).collect();
        let files: Vec<(&str, &[u8])> =
            paths.iter().zip(self.assets.values()).map(|(path, bytes)| (&**path, &bytes[..])).collect();
        let mut pipeline = self.pipeline.clone();
        pipeline.outputs.clear();
        pipeline.roles.clear();
        loop {
            match Self::assemble(
                &pipeline,
                &Wiring::new(&pipeline),
                world,
                self.about.chunk,
                &Embedded(&files),
            ) {
                Ok(graph) => return Ok(graph),
                Err(failure) if failure.stages.is_empty() => return Err(Error::Load(failure.problems)),
                Err(failure) => pipeline.stages.retain(|stage| !failure.stages.contains(&stage.name)),
            }
        }
    }

    /// That of the surveys which the ground is made from, and of those, the ones that name their system. `None` unless they agree.
    fn georeference(&self) -> Option<Georeference> {
        let ground = self.holder(Role::Ground).ok().flatten();
        let is_in_ground = self.upstream(ground.map(|port| port.stage), |_| false);
        let ranked = |(node, is_in_ground): (&Node, bool)| {
            node.georeference.clone().map(|it| ((is_in_ground, it.system.is_some()), it))
        };
        let mut surveys: Vec<_> = self.nodes().zip(is_in_ground).filter_map(ranked).collect();
        let best = surveys.iter().map(|(rank, _)| *rank).max()?;
        surveys.retain(|(rank, _)| *rank == best);
        surveys.iter().all(|(_, other)| surveys[0].1.agrees_with(other)).then(|| surveys.swap_remove(0).1)
    }

    /// Builds the stages of a pipeline whose values and wiring are sound.
    fn assemble(
        pipeline: &Pipeline,
        wiring: &Wiring<'_>,
        world: WorldInfo,
        chunk: usize,
        files: &dyn Files,
    ) -> Result<Self, Failure> {
        let seed = pipeline.seed.clone().unwrap_or_default();
        let entries = pipeline.biomes.iter().map(|(name, colour)| Entry::new(name, *colour)).collect();
        let biomes = Legend::new(entries).expect("a pipeline has far fewer biomes than a legend can hold");
        let files = Recorder { files, kept: RefCell::default() };
        // No seed that can be typed on a command line has a NUL, so no redraw is another seed's world.
        let drawn =
            if pipeline.redraws == 0 { seed.clone() } else { format!("{seed}\0{}", pipeline.redraws) };
        let environment =
            Environment { seed: &drawn, world, biomes: &biomes, ports: &wiring.ports, files: &files };
        let (nodes, warnings) = build_nodes(pipeline, wiring, &environment)?;

        if let Some((stage, port, message)) = reach::too_far(&nodes, &wiring.order, world.step) {
            let link = pipeline.stages[stage].links().find(|link| wiring.ports[&link.name] == port);
            let problems = Vec::from_iter(link.map(|link| link.problem(message)));
            return Err(Failure { problems, stages: wiring.dependants(stage).map(str::to_owned).collect() });
        }

        let outputs: BTreeMap<String, Port> =
            pipeline.outputs.iter().map(|(name, link)| (name.clone(), wiring.ports[&link.name])).collect();
        let mut about = About::new(seed, world, chunk, outputs.keys().cloned().collect());
        about.models.extend(pipeline.models.iter().map(|(key, (model, _))| (key.clone(), model.clone())));
        about.textures.extend(pipeline.textures.iter().map(|(name, (art, _))| (name.clone(), art.clone())));
        Ok(Self {
            dag: connect(nodes),
            order: wiring.order.clone(),
            ports: wiring.ports.clone(),
            casting: Casting::default(),
            roles: Roles::default(),
            outputs,
            about,
            biomes,
            assertions: BTreeMap::new(),
            warnings: [pipeline.warnings.clone(), warnings].concat(),
            pipeline: Pipeline::default(),
            assets: files.kept.into_inner(),
        })
    }
}

/// Each stage's node, by number, and the stages' warnings.
fn build_nodes(
    pipeline: &Pipeline,
    wiring: &Wiring<'_>,
    environment: &Environment<'_>,
) -> Result<(Vec<Node>, Vec<Problem>), Failure> {
    let mut nodes: Vec<Option<Node>> = pipeline.stages.iter().map(|_| None).collect();
    let mut warnings = Vec::new();
    let mut failure = Failure::default();
    // A drawing may be placed by a survey without naming it, so the other stages that name nothing come first.
    let is_survey_like = |spec: &StageSpec| {
        spec.links().next().is_none() && spec.kind.is_some_and(|kind| !kind.outputs()[0].1.is::<Shapes>())
    };
    let (first, rest): (Vec<usize>, Vec<usize>) =
        wiring.order.iter().partition(|stage| is_survey_like(&pipeline.stages[**stage]));
    for stage in first.iter().chain(&rest) {
        let spec = &pipeline.stages[*stage];
        // What names a faulty stage cannot be judged; everything else still is.
        if failure.stages.contains(&spec.name) {
            continue;
        }
        match builder::build(spec, environment, &nodes) {
            Ok((node, own_warnings)) => {
                warnings.extend(own_warnings.iter().filter_map(|warning| spec.problem(warning)));
                nodes[*stage] = Some(node);
            }
            Err(error) => {
                failure.problems.extend(spec.problem(&error));
                failure.stages.extend(wiring.dependants(*stage).map(str::to_owned));
            }
        }
    }
    nodes.into_iter().collect::<Option<_>>().map(|nodes| (nodes, warnings)).ok_or(failure)
}

/// The DAG that has an edge for each read.
fn connect(nodes: Vec<Node>) -> DiGraph<Node, ()> {
    let mut edges = Vec::new();
    for (reader, node) in nodes.iter().enumerate() {
        edges.extend(node.reads.iter().map(|(port, _)| [port.stage, reader].map(NodeIndex::new)));
    }
    let mut dag = DiGraph::new();
    nodes.into_iter().for_each(|node| _ = dag.add_node(node));
    edges.into_iter().for_each(|[source, reader]| _ = dag.add_edge(source, reader, ()));
    dag
}

/// Reads files, and keeps a copy of the first few megabytes' worth.
struct Recorder<'a> {
    files: &'a dyn Files,
    kept: RefCell<BTreeMap<PathBuf, Vec<u8>>>,
}

impl Files for Recorder<'_> {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        let bytes = self.files.read(path, most)?;
        let mut kept = self.kept.borrow_mut();
        if kept.values().map(Vec::len).sum::<usize>() + bytes.len() <= MAX_KEPT_BYTES {
            kept.insert(path.to_owned(), bytes.clone());
        }
        Ok(bytes)
    }
}
