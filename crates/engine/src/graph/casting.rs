//! What each stage output is to the world, from all that the pipeline shows of it.
//!
//! In order: the pipeline states it; an output's name claims it; things stand on it; its stage declares it; another stage
//! reads it as such. Failing those, a field is a ground if it is made from one, or if nothing in the pipeline is.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::host::StageKind;
use ecotone_core::{Instances, Role};
use ecotone_pipeline::{Pipeline, StageSpec};

use super::node::Port;
use super::wiring::Wiring;
use crate::roles::{Basis, Claim};

/// The claim of each port that has one.
#[derive(Default)]
pub(super) struct Casting(BTreeMap<Port, Claim>);

impl Casting {
    /// Of a pipeline whose wiring is sound.
    pub(super) fn new(pipeline: &Pipeline, wiring: &Wiring<'_>) -> Self {
        let kind_of = |port: &Port| pipeline.stages[port.stage].kind;
        let layer_of = |port: &Port| kind_of(port).map_or("", |kind| kind.outputs()[port.output].1.name);
        let declared = |port: &Port| declaration(kind_of(port)?, port.output);
        let ports: BTreeSet<Port> = wiring.ports.values().copied().collect();

        let mut casting = Self::default();
        for (role, port) in &wiring.stated {
            casting.offer(*port, Claim::new(*role, Basis::Stated));
        }
        for (name, link) in &pipeline.outputs {
            let port = wiring.ports[&link.name];
            Claim::named(name, layer_of(&port)).into_iter().for_each(|claim| casting.offer(port, claim));
        }
        for port in &ports {
            declared(port).flatten().into_iter().for_each(|role| casting.offer(*port, Claim::declared(role)));
        }
        for reader in &pipeline.stages {
            for (link, role) in reader.links().filter_map(|link| Some((link, link.confers?))) {
                let port = wiring.ports[&link.name];
                if role == Role::Ground && is_scatter(reader) {
                    casting.offer(port, Claim::new(role, Basis::StoodOn));
                } else if declared(&port).is_none() {
                    casting.offer(port, Claim::new(role, Basis::Used));
                }
            }
        }

        // Where the ground is known for sure, what is made from it is something else, such as its snow.
        let grounds: Vec<(Port, Basis)> = casting.with_role(Role::Ground).collect();
        let is_known = grounds.iter().any(|(_, basis)| *basis <= Basis::StoodOn);
        let mut reworked: BTreeSet<Port> =
            grounds.iter().map(|(port, _)| *port).filter(|_| !is_known).collect();
        for stage in &wiring.order {
            let is_after_a_ground =
                pipeline.stages[*stage].links().any(|link| reworked.contains(&wiring.ports[&link.name]));
            let own = ports.range(Port { stage: *stage, output: 0 }..Port { stage: stage + 1, output: 0 });
            for (port, claim) in own
                .filter(|port| declared(port).is_none())
                .filter_map(|port| Some((*port, Claim::of_type(layer_of(port))?)))
            {
                if claim.role != Role::Ground || grounds.is_empty() {
                    casting.offer(port, claim);
                } else if is_after_a_ground {
                    casting.offer(port, Claim::new(Role::Ground, Basis::Used));
                    reworked.insert(port);
                }
            }
        }

        // A role that is stated is no other layer's.
        casting
            .0
            .retain(|_, claim| claim.basis == Basis::Stated || !pipeline.roles.contains_key(&claim.role));
        casting
    }

    fn offer(&mut self, port: Port, claim: Claim) {
        let held = self.0.entry(port).or_insert(claim);
        if claim.basis < held.basis {
            *held = claim;
        }
    }

    pub(super) fn of(&self, port: Port) -> Option<Claim> {
        self.0.get(&port).copied()
    }

    /// The ports that have a role by more than their type.
    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = (Port, Basis)> {
        let own = self.0.iter().filter(move |(_, claim)| claim.role == role && claim.basis != Basis::Type);
        own.map(|(port, claim)| (*port, claim.basis))
    }
}

/// What a kind says of one output: nothing, that it has no role, or its role. Calling it `height`, say, counts.
fn declaration(kind: &StageKind, output: usize) -> Option<Option<Role>> {
    let (name, layer) = kind.outputs()[output];
    kind.roles().get(output).copied().or_else(|| Claim::named(name, layer.name).map(|claim| Some(claim.role)))
}

/// Whether a stage stands things on the finished ground. Places are chosen before that is levelled for them.
fn is_scatter(stage: &StageSpec) -> bool {
    stage.kind.is_some_and(|kind| {
        kind.outputs()[0].1.is::<Instances>() && kind.roles().first() != Some(&Some(Role::Places))
    })
}
