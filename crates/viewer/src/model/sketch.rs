//! A first look at a world, before its slow region stages have run.

use ecotone::{Field, Layer, Rect, Request, Result, Source, Weights, World};
use ecotone_runtime::scenery::roles::output;

/// The ground and the biomes as they go into the first region stage that reshapes them, if one does.
pub(super) fn sketch(world: &World, area: Rect) -> Result<Option<Vec<String>>> {
    let (all, stages) = (world.plan(&Request::area(area))?, Vec::from_iter(world.stages()));
    let earliest = |layer: &str, usual: &str| {
        let (mut at, mut earliest) = (output(world, &all, layer, usual, true)?, None);
        let is_same = |other: &String, at: &String| world.fingerprint_of(other) == world.fingerprint_of(at);
        while let Some(stage) = stages.iter().find(|stage| stage.outputs.iter().any(|it| is_same(it, &at))) {
            let is_alike = |input: &&String| world.layer_type(input).is_ok_and(|it| it.name == layer);
            let Some(input) = stage.inputs.iter().find(is_alike) else { break };
            at = input.clone();
            earliest = stage.is_region.then(|| at.clone()).or(earliest);
        }
        earliest
    };
    Ok(earliest(Field::NAME, "height")
        .zip(earliest(Weights::NAME, "biomes"))
        .map(|(ground, biomes)| vec![ground, biomes]))
}
