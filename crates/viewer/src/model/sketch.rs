//! A first look at a world, before its slow region stages have run.

use ecotone::{Role, Source, StageInfo, World};

/// The ground and the biomes as they go into the first region stage that reshapes them, if one does.
pub(super) fn sketch(world: &World) -> Option<Vec<String>> {
    let stages: Vec<StageInfo> = world.stages().collect();
    let roles = world.roles();
    [roles.relief(), roles.output(Role::Biomes)]
        .into_iter()
        .map(|output| before_regions(world, &stages, &output?))
        .collect()
}

/// Follows an output back through each stage's first input of the same type, to what the earliest region stage reads.
fn before_regions(world: &World, stages: &[StageInfo], output: &str) -> Option<String> {
    let layer = world.layer_type(output).ok()?.name;
    let maker_of = |name: &str| {
        let is_same = |other: &String| world.fingerprint_of(other) == world.fingerprint_of(name);
        stages.iter().find(|stage| stage.outputs.iter().any(is_same))
    };
    let mut current = output;
    let mut earliest = None;
    while let Some(stage) = maker_of(current) {
        let is_alike = |input: &&String| world.layer_type(input).is_ok_and(|it| it.name == layer);
        let Some(input) = stage.inputs.iter().find(is_alike) else { break };
        current = input;
        if stage.is_region {
            earliest = Some(input.clone());
        }
    }
    earliest
}
