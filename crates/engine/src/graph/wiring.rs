//! Joins stages by the names that they mention, and orders them.

use std::collections::BTreeMap;

use ecotone_core::{Error, Role};
use ecotone_pipeline::{Link, Pipeline, Problem, StageSpec};
use petgraph::algo::{astar, tarjan_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::node::Port;

/// How a pipeline's stages are joined, before any is built.
pub(super) struct Wiring<'a> {
    /// Every name that means an output: `stage` for a stage's first, `stage.output`, and the same for a use of a group.
    pub(super) ports: BTreeMap<String, Port>,
    /// The stages' numbers, each after all that it names. Empty if there is a cycle.
    pub(super) order: Vec<usize>,
    /// What the pipeline's `roles` name.
    pub(super) stated: Vec<(Role, Port)>,
    /// Unknown names, wrong layer types and cycles.
    pub(super) problems: Vec<Problem>,
    /// Each stage's name, and an edge for each link, from the stage that is named to the one that names it.
    links: DiGraph<&'a str, &'a Link>,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(Pipeline { stages, outputs, roles, aliases, group_links, .. }: &'a Pipeline) -> Self {
        let ports = ports(stages, aliases);
        let mut problems = Vec::new();
        let mut links = DiGraph::new();
        stages.iter().for_each(|stage| _ = links.add_node(stage.name.as_str()));
        for (reader, stage) in stages.iter().enumerate() {
            for link in stage.links() {
                match follow(link, stages, &ports) {
                    Ok(Some(source)) => {
                        _ = links.add_edge(NodeIndex::new(source), NodeIndex::new(reader), link)
                    }
                    Ok(None) => {}
                    Err(problem) => problems.push(problem),
                }
            }
        }
        problems.extend(outputs.iter().filter_map(|(_, link)| follow(link, stages, &ports).err()));
        // What a group is given is named again by its stages, and one message is enough.
        for problem in group_links.iter().filter_map(|link| follow(link, stages, &ports).err()) {
            problems.retain(|other| {
                (&other.path, other.line, other.column) != (&problem.path, problem.line, problem.column)
            });
            problems.push(problem);
        }
        // A role names one of the pipeline's outputs, or else a stage's.
        let mut known = ports.clone();
        known.extend(outputs.iter().filter_map(|(name, link)| Some((name.clone(), *ports.get(&link.name)?))));
        let mut stated: Vec<(Role, Port)> = Vec::new();
        for (role, link) in roles.iter().flat_map(|(role, links)| links.iter().map(move |link| (*role, link)))
        {
            problems.extend(follow(link, stages, &known).err());
            let Some(port) = known.get(&link.name).copied() else { continue };
            if let Some((other, _)) = stated.iter().find(|(other, own)| *own == port && *other != role) {
                problems.push(link.problem(format!(
                    "`{}` has the role `{}` already",
                    link.name,
                    other.name()
                )));
            }
            stated.push((role, port));
        }

        let order = toposort(&links, None).unwrap_or_else(|_| {
            problems.extend(tarjan_scc(&links).iter().filter_map(|component| cycle(&links, component)));
            Vec::new()
        });
        Self { ports, order: order.into_iter().map(NodeIndex::index).collect(), stated, problems, links }
    }

    /// The links, without their names.
    pub(super) fn bare(&self) -> DiGraph<(), ()> {
        self.links.map(|_, _| (), |_, _| ())
    }

    /// The names of a stage and of all that name it, directly or not.
    pub(super) fn dependants(&self, stage: usize) -> impl Iterator<Item = &'a str> {
        Dfs::new(&self.links, NodeIndex::new(stage)).iter(&self.links).map(|stage| self.links[stage])
    }
}

fn ports(stages: &[StageSpec], aliases: &BTreeMap<String, String>) -> BTreeMap<String, Port> {
    let mut ports = named_ports(stages, |stage| &stage.name);
    // A name that a stage had still means it, in the files that a rename leaves alone.
    let mut former = named_ports(stages, |stage| &stage.known_as);
    former.retain(|name, _| !ports.contains_key(name) && !aliases.contains_key(name));
    ports.append(&mut former);
    for alias in aliases.keys() {
        let mut names = std::iter::successors(Some(alias), |name| aliases.get(*name)).take(aliases.len() + 1);
        if let Some(port) = names.find_map(|name| ports.get(name).copied()) {
            ports.insert(alias.clone(), port);
        }
    }
    ports
}

fn named_ports(stages: &[StageSpec], name_of: fn(&StageSpec) -> &String) -> BTreeMap<String, Port> {
    let mut ports = BTreeMap::new();
    for (stage, spec) in stages.iter().enumerate() {
        let outputs = spec.kind.map(|kind| kind.outputs()).unwrap_or_default();
        for (output, (name, _)) in outputs.iter().enumerate().filter(|(_, (name, _))| !name.is_empty()) {
            ports.entry(format!("{}.{name}", name_of(spec))).or_insert(Port { stage, output });
        }
        ports.insert(name_of(spec).clone(), Port { stage, output: 0 });
    }
    ports
}

/// The stage that a link names. `None` if that is of an unknown kind: it has been reported, and its outputs cannot be known.
fn follow(
    link: &Link,
    stages: &[StageSpec],
    ports: &BTreeMap<String, Port>,
) -> Result<Option<usize>, Problem> {
    let Some(port) = ports.get(&link.name) else {
        let is_within = |stage: &StageSpec| {
            link.name.strip_prefix(&stage.name).is_some_and(|rest| rest.starts_with(['.', '/']))
        };
        if stages.iter().any(|stage| stage.kind.is_none() && is_within(stage)) {
            return Ok(None);
        }
        return Err(link.problem(Error::unknown("input", &link.name, ports.keys().map(String::as_str))));
    };
    let layer_at = |port: &Port| stages[port.stage].kind.map(|kind| kind.outputs()[port.output].1.name);
    match (link.layer, layer_at(port)) {
        (Some(wanted), Some(found)) if wanted != found => {
            let sibling =
                ports.iter().find(|(_, other)| other.stage == port.stage && layer_at(other) == Some(wanted));
            let hint = sibling.map(|(name, _)| format!("; did you mean `{name}`?")).unwrap_or_default();
            Err(link.problem(format!(
                "`{}` has the layer type `{found}`, but `{wanted}` is needed{hint}",
                link.name
            )))
        }
        _ => Ok(Some(port.stage)),
    }
}

/// The shortest cycle through the first of some stages that all reach one another.
fn cycle(links: &DiGraph<&str, &Link>, component: &[NodeIndex]) -> Option<Problem> {
    let first = *component.iter().min()?;
    let (_, path) = astar(links, first, |last| links.contains_edge(last, first), |_| 1, |_| 0)?;
    let names: Vec<&str> = path.iter().chain([&first]).map(|stage| links[*stage]).collect();
    let closing = links[links.find_edge(*path.last()?, first)?];
    Some(closing.problem(format!("these stages feed one another in a cycle: {}", names.join(" -> "))))
}
