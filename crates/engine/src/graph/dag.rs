//! The compiled graph, and what can be asked of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ecotone_core::host::Domain;
use ecotone_core::host::LayerType;
use ecotone_core::{Field, Legend, Role, WorldInfo};
use ecotone_core::{Paths, Tiles};
use ecotone_pipeline::{Assertion, Pipeline, Problem};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, IntoNeighbors, Reversed, VisitMap, Visitable};

use super::casting::Casting;
use super::key::Hasher;
use super::node::{Node, Port};
use crate::about::About;
use crate::error::{Error, Result};
use crate::roles::{Basis, Claim, Roles};

/// A pipeline and a seed, with every stage built and joined. It never changes, and holds no results.
pub struct Graph {
    /// The stages by number, with an edge from each to each that reads it.
    pub(super) dag: DiGraph<Node, ()>,
    /// The stages' numbers, each after all that it names.
    pub(super) order: Vec<usize>,
    /// Every name of a stage's output.
    pub(super) ports: BTreeMap<String, Port>,
    /// The pipeline's own outputs.
    pub(super) outputs: BTreeMap<String, Port>,
    pub(super) casting: Casting,
    /// Among the pipeline's outputs.
    pub(super) roles: Roles,
    pub(super) about: About,
    pub(super) biomes: Legend,
    pub(super) assertions: BTreeMap<String, Assertion>,
    pub(super) warnings: Vec<Problem>,
    /// What it was compiled from, and the small files that its stages read, so that a variant can be compiled.
    pub(super) pipeline: Pipeline,
    pub(super) assets: BTreeMap<PathBuf, Vec<u8>>,
}

/// What it holds.
impl Graph {
    /// The seed, the world's size and the outputs.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// The world's bounds, step and sea.
    pub fn world(&self) -> &WorldInfo {
        &self.about.world
    }

    /// Every biome that the pipeline lists.
    pub fn biomes(&self) -> &Legend {
        &self.biomes
    }

    /// The pipeline's `asserts`, by name.
    pub fn assertions(&self) -> &BTreeMap<String, Assertion> {
        &self.assertions
    }

    /// What the files say that is allowed but probably not meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The stage with a number.
    pub fn node(&self, stage: usize) -> &Node {
        &self.dag[NodeIndex::new(stage)]
    }

    /// The stages, by number.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &Node> {
        self.dag.raw_nodes().iter().map(|node| &node.weight)
    }

    /// The stages with their numbers, each after all that it names.
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = (usize, &Node)> {
        self.order.iter().map(|stage| (*stage, self.node(*stage)))
    }

    /// The pipeline's outputs, by name.
    pub fn outputs(&self) -> &BTreeMap<String, Port> {
        &self.outputs
    }
}

/// Roles.
impl Graph {
    /// Which of the pipeline's outputs plays each role.
    pub fn roles(&self) -> &Roles {
        &self.roles
    }

    /// The role that a port has a claim to.
    pub fn role_of(&self, port: Port) -> Option<Role> {
        self.casting.of(port).map(|claim| claim.role)
    }

    /// The claim of whatever a request means by a name.
    pub fn claim(&self, name: &str) -> Option<Claim> {
        let port = self.port(name).ok()?;
        let earlier_names = self.outputs.iter().filter(|(other, own)| **own == port && other.as_str() < name);
        let rivals = self.outputs.values().copied();
        let mut claim = self.claim_among(port, rivals)?;
        claim.successors += earlier_names.count();
        Some(claim)
    }

    /// The port that plays a role: one of the pipeline's outputs, or else a stage's. It fails if two could.
    pub fn holder(&self, role: Role) -> Result<Option<Port>> {
        if let Some(output) = self.roles.sole(role)? {
            return self.port(output).map(Some);
        }
        let ports = || self.casting.with_role(role).map(|(port, _)| port);
        let claims: Vec<_> = ports().map(|port| (self.name(port), self.claim_among(port, ports()))).collect();
        let roles = Roles::resolve(claims.iter().map(|(name, claim)| (name.as_str(), role.layer(), *claim)));
        roles.sole(role)?.map(|name| self.port(name)).transpose()
    }

    /// A port's claim, with those of some others that carry its work on counted as its successors. Only its stage
    /// can say that one does: what birds fly at is made from the ground too.
    fn claim_among(&self, port: Port, others: impl Iterator<Item = Port>) -> Option<Claim> {
        let claim = self.casting.of(port)?;
        let mut equals = others
            .filter(|other| other.stage != port.stage && self.casting.of(*other) == Some(claim))
            .peekable();
        if claim.basis >= Basis::Used || equals.peek().is_none() {
            return Some(claim);
        }
        let is_declared =
            |other: &Port| self.node(other.stage).kind.roles().get(other.output) == Some(&Some(claim.role));
        let is_later = self.downstream([port.stage], |_| false);
        Some(Claim {
            successors: equals.filter(|other| is_later[other.stage] && is_declared(other)).count(),
            ..claim
        })
    }

    pub(super) fn resolve_roles(&self) -> Roles {
        let outputs = self.outputs.iter();
        Roles::resolve(outputs.map(|(name, port)| (name.as_str(), self.layer(*port).name, self.claim(name))))
    }
}

/// Outputs, by name and by port.
impl Graph {
    /// The port that a request means by a name: one of the pipeline's outputs, `stage` or `stage.output`.
    pub fn port(&self, name: &str) -> Result<Port> {
        // `stage.` is a stage's own output even where one of the pipeline's has its name.
        let stage = self.ports.get(name).or_else(|| self.ports.get(name.strip_suffix('.')?));
        self.outputs.get(name).or(stage).copied().ok_or_else(|| {
            let known = self.outputs.keys().chain(self.ports.keys()).map(String::as_str);
            Error::Request(ecotone_core::Error::unknown("output", name, known).to_string())
        })
    }

    /// [`Graph::port`] for each name.
    pub fn ports(&self, names: &[String]) -> Result<Vec<Port>> {
        names.iter().map(|name| self.port(name)).collect()
    }

    /// The name that always means a port: `stage.output`, or `stage.` for a lone one.
    pub fn name(&self, port: Port) -> String {
        let node = self.node(port.stage);
        format!("{}.{}", node.name, node.kind.outputs()[port.output].0)
    }

    /// A port's layer type.
    pub fn layer(&self, port: Port) -> LayerType {
        self.node(port.stage).layers[port.output]
    }

    /// Whether a port is made at the step that is asked for, as rasters are, and the paths of a stage with levels. All else is
    /// made at the world's, so that it never depends on that.
    pub fn goes_by_step(&self, port: Port) -> bool {
        let has_levels = |tiles: Tiles| tiles.levels() > 1 || tiles.coarsest_reader().is_finite();
        let has_levels = matches!(self.node(port.stage).domain(), Domain::Tiles(tiles) if has_levels(tiles));
        self.layer(port).raster || (has_levels && self.layer(port).is::<Paths>())
    }

    /// See [`Node::legend`].
    pub fn legend(&self, port: Port) -> Legend {
        self.node(port.stage).legend(port.output)
    }

    /// See [`Node::heights`].
    pub fn heights(&self, port: Port) -> Option<[f64; 2]> {
        self.node(port.stage).heights(port.output)
    }
}

/// What depends on what. Each answer has a flag for each stage, by number.
impl Graph {
    /// Some stages and all that they read, directly or not. The inputs of a stage that `stops` are not followed.
    pub fn upstream(
        &self,
        stages: impl IntoIterator<Item = usize>,
        stops: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let followed = EdgeFiltered::from_fn(Reversed(&self.dag), |edge| !stops(edge.source().index()));
        reachable(&self.dag, &followed, stages)
    }

    /// What a change to some stages reaches: those and all that read them, directly or not. It goes no further than the
    /// stage before one that `blocks` it.
    pub fn downstream(
        &self,
        stages: impl IntoIterator<Item = usize>,
        blocks: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let followed = EdgeFiltered::from_fn(&self.dag, |edge| !blocks(edge.target().index()));
        reachable(&self.dag, &followed, stages)
    }

    /// The stages that run whenever some ports are made, in order. What only cached stages read is left until one of
    /// those runs, which it may not need to.
    pub(crate) fn needed(&self, ports: impl IntoIterator<Item = Port>) -> Vec<usize> {
        let is_needed =
            self.upstream(ports.into_iter().map(|port| port.stage), |stage| self.node(stage).is_cached());
        self.order.iter().copied().filter(|stage| is_needed[*stage]).collect()
    }
}

/// Hashes. `key` says what goes into them.
impl Graph {
    /// A hash of every stage's key, of what each output stands for, and of the roles that are stated.
    pub fn fingerprint(&self) -> u128 {
        let mut hasher = Hasher::default();
        self.nodes().for_each(|node| _ = hasher.number(node.key));
        for (name, port) in &self.outputs {
            hasher.text(name).count(port.stage).count(port.output);
        }
        // Every other role follows from the stages and the outputs.
        for (role, links) in &self.pipeline.roles {
            hasher.text(role.name()).count(links.len());
            for (port, _) in self.casting.with_role(*role) {
                hasher.count(port.stage).count(port.output);
            }
        }
        hasher.finish()
    }

    /// A hash of all that one port's bits follow from, but for its colours.
    pub fn key_of(&self, port: Port) -> u128 {
        Hasher::default().number(self.node(port.stage).key).count(port.output).finish()
    }

    /// A hash of all that one port's bits follow from, with its colours if it can hold any.
    pub fn fingerprint_of(&self, port: Port) -> u128 {
        let node = self.node(port.stage);
        let palette = if self.layer(port).is::<Field>() { 0 } else { node.palette };
        Hasher::default().number(node.key).count(port.output).number(palette).finish()
    }
}

/// For each node of a graph, whether it can be reached from some others along `edges`, which are a view of that graph.
pub(super) fn reachable<N, E, G>(
    graph: &DiGraph<N, E>,
    edges: G,
    starts: impl IntoIterator<Item = usize>,
) -> Vec<bool>
where
    G: IntoNeighbors<NodeId = NodeIndex> + Visitable,
{
    let mut search = Dfs::empty(edges);
    search.stack.extend(starts.into_iter().map(NodeIndex::new));
    while search.next(edges).is_some() {}
    graph.node_indices().map(|node| search.discovered.is_visited(&node)).collect()
}
