//! Fills the inputs that were left out with the layers that have their roles.
//!
//! Each vacancy in turn takes what is not made from its own stage, so no default makes a cycle. Lists go first, in the
//! order of their roles: rivers are then carved before anything asks for the water's depth.

use std::collections::BTreeSet;

use ecotone_pipeline::{Pipeline, Problem, Vacancy};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Reversed;

use super::casting::Casting;
use super::dag::reachable;
use super::node::Port;
use super::wiring::Wiring;
use crate::roles::Basis;

/// A vacancy, and where it is.
struct Opening<'a> {
    stage: usize,
    /// The number of its settings among all of the stage's.
    settings: usize,
    vacancy: &'a Vacancy,
}

/// The pipeline with its vacancies filled, and with a warning for each that could not be.
pub(super) fn filled(pipeline: &Pipeline, wiring: &Wiring<'_>, casting: &Casting) -> Pipeline {
    let mut filled = pipeline.clone();
    let mut links = wiring.bare();
    let mut taken = BTreeSet::new();
    for opening @ Opening { stage, settings, vacancy } in &openings(pipeline) {
        if vacancy.unless.as_ref().is_some_and(|other| taken.contains(&(*stage, *settings, other))) {
            continue;
        }
        let is_dependant = reachable(&links, &links, [*stage]);
        let mut offers: Vec<(Port, Basis)> =
            vacancy.roles.iter().flat_map(|role| casting.with_role(*role)).collect();
        offers.retain(|(port, _)| !is_dependant[port.stage]);
        if !vacancy.is_list {
            keep_best(&mut offers, &links, *stage);
        }

        let names: Vec<String> = offers.iter().map(|(port, _)| name_of(pipeline, *port)).collect();
        if names.len() > 1 && !vacancy.is_list {
            filled.warnings.extend(undecided(pipeline, opening, &names));
        } else if !names.is_empty() {
            let spec = &mut filled.stages[*stage];
            let own = spec.settings.iter_mut().chain(spec.sections.values_mut()).nth(*settings);
            own.into_iter().for_each(|own| own.fill(vacancy, &names));
            links.extend_with_edges(
                offers.iter().map(|(port, _)| (NodeIndex::new(port.stage), NodeIndex::new(*stage))),
            );
            taken.insert((*stage, *settings, &vacancy.field));
        }
    }
    filled
}

/// Every vacancy, in the order that they are filled.
fn openings(pipeline: &Pipeline) -> Vec<Opening<'_>> {
    let mut openings = Vec::new();
    for (stage, spec) in pipeline.stages.iter().enumerate() {
        for (settings, own) in spec.all_settings().enumerate() {
            openings.extend(own.vacancies.iter().map(|vacancy| Opening { stage, settings, vacancy }));
        }
    }
    openings
        .sort_by_key(|Opening { vacancy, .. }| (vacancy.unless.is_some(), !vacancy.is_list, vacancy.roles));
    openings
}

/// Narrows the offers for an input that takes one. It prefers the stages that its own is made from, then the strongest
/// claim, then the last of a chain.
fn keep_best(offers: &mut Vec<(Port, Basis)>, links: &DiGraph<(), ()>, reader: usize) {
    let is_upstream = reachable(links, Reversed(links), [reader]);
    let rank = |(port, basis): &(Port, Basis)| (!is_upstream[port.stage], *basis);
    let best = offers.iter().map(rank).min();
    offers.retain(|offer| Some(rank(offer)) == best);

    let stages: Vec<usize> = offers.iter().map(|(port, _)| port.stage).collect();
    offers.retain(|(port, _)| {
        let is_later = reachable(links, links, [port.stage]);
        stages.iter().all(|other| *other == port.stage || !is_later[*other])
    });
}

fn name_of(pipeline: &Pipeline, Port { stage, output }: Port) -> String {
    let spec = &pipeline.stages[stage];
    match spec.kind.filter(|_| output > 0) {
        Some(kind) => format!("{}.{}", spec.name, kind.outputs()[output].0),
        None => spec.name.clone(),
    }
}

fn undecided(
    pipeline: &Pipeline,
    Opening { stage, vacancy, .. }: &Opening<'_>,
    names: &[String],
) -> Option<Problem> {
    let message = format!("it could be `{}`, so it is neither; name one", names.join("` or `"));
    pipeline.stages[*stage].problem(&ecotone_core::Error::new(message).at(&vacancy.field))
}
