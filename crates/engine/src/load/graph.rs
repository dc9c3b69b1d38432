//! Joins stages by the names that they mention, and orders them.

use std::collections::BTreeMap;

use ecotone_core::Error;
use petgraph::algo::{astar, tarjan_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::document::{Document, Written};
use super::settings::Link;
use crate::error::Problem;
use crate::world::Port;

/// Every name that means an output: `stage` for a stage's first, and `stage.output`.
pub(crate) fn ports(stages: &[Written]) -> BTreeMap<String, Port> {
    let mut ports = BTreeMap::new();
    for (stage, written) in stages.iter().enumerate() {
        let outputs = written.kind.map(|kind| kind.outputs()).unwrap_or_default();
        for (output, (name, _)) in outputs.iter().enumerate().filter(|(_, (name, _))| !name.is_empty()) {
            ports.entry(format!("{}.{name}", written.name)).or_insert(Port { stage, output });
        }
        ports.insert(written.name.clone(), Port { stage, output: 0 });
    }
    ports
}

fn follow(link: &Link, stages: &[Written], ports: &BTreeMap<String, Port>) -> Result<Option<usize>, Problem> {
    let fault = |message: String| link.spot.problem(format!("{}: {message}", link.owner));
    let Some(port) = ports.get(&link.name) else {
        // A stage of an unknown kind has been reported, and its outputs cannot be known.
        let faulty =
            |stage: &Written| stage.kind.is_none() && link.name.starts_with(&format!("{}.", stage.name));
        return match stages.iter().any(faulty) {
            true => Ok(None),
            false => {
                Err(fault(Error::unknown("input", &link.name, ports.keys().map(String::as_str)).to_string()))
            }
        };
    };
    let layer_at = |port: &Port| stages[port.stage].kind.map(|kind| kind.outputs()[port.output].1.name);
    match (link.layer, layer_at(port)) {
        (Some(wanted), Some(found)) if wanted != found => {
            let sibling =
                ports.iter().find(|(_, other)| other.stage == port.stage && layer_at(other) == Some(wanted));
            let hint = sibling.map(|(name, _)| format!("; did you mean `{name}`?")).unwrap_or_default();
            Err(fault(format!(
                "`{}` has the layer type `{found}`, but `{wanted}` is needed{hint}",
                link.name
            )))
        }
        _ => Ok(Some(port.stage)),
    }
}

/// The stages' numbers, each after all that it reads. Faults are added to the document's.
pub(crate) fn order(document: &mut Document, ports: &BTreeMap<String, Port>) -> Vec<usize> {
    let Document { stages, outputs, problems, .. } = document;
    let mut graph: DiGraph<&str, &Link> = DiGraph::new();
    stages.iter().for_each(|stage| _ = graph.add_node(&stage.name));
    for (reader, stage) in stages.iter().enumerate() {
        for link in stage.links() {
            match follow(link, stages, ports) {
                Ok(Some(read)) => _ = graph.add_edge(NodeIndex::new(read), NodeIndex::new(reader), link),
                Ok(None) => {}
                Err(problem) => problems.push(problem),
            }
        }
    }
    problems.extend(outputs.iter().filter_map(|(_, link)| follow(link, stages, ports).err()));
    match toposort(&graph, None) {
        Ok(order) => order.into_iter().map(NodeIndex::index).collect(),
        Err(_) => {
            problems.extend(tarjan_scc(&graph).iter().filter_map(|knot| cycle(&graph, knot)));
            Vec::new()
        }
    }
}

/// The shortest cycle through the first of some stages that all reach one another.
fn cycle(graph: &DiGraph<&str, &Link>, knot: &[NodeIndex]) -> Option<Problem> {
    let first = *knot.iter().min()?;
    let (_, path) = astar(graph, first, |last| graph.contains_edge(last, first), |_| 1, |_| 0)?;
    let names: Vec<&str> = path.iter().chain([&first]).map(|stage| graph[*stage]).collect();
    let link = graph[graph.find_edge(*path.last()?, first)?];
    Some(link.spot.problem(format!(
        "{}: these stages feed one another in a cycle: {}",
        link.owner,
        names.join(" -> ")
    )))
}
