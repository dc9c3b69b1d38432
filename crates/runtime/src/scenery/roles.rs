//! Finds the outputs that are the ground, its water and its colours, by their names.

use ecotone_core::{Layer, Weights};
use ecotone_engine::{Layers, Plan, Result, Source};

/// The output that colours the ground, if there is one.
pub const TEXTURES: &str = "textures";

/// The plan's output of a layer type that has its `usual` name; failing that, with `or_first`, the first of the type.
pub fn output(source: &dyn Source, plan: &Plan, layer: &str, usual: &str, or_first: bool) -> Option<String> {
    let fitting =
        || plan.outputs.iter().filter(|name| source.layer_type(name).is_ok_and(|found| found.name == layer));
    let found = fitting().find(|name| *name == usual).or(fitting().next().filter(|_| or_first));
    found.filter(|_| !plan.window.grid.is_empty()).cloned()
}

/// The layer of an output that [`output`] may have found.
pub fn layer<'a, L: Layer>(layers: &'a Layers, role: &Option<String>) -> Result<Option<&'a L>> {
    role.as_ref().map(|name| layers.get(name)).transpose()
}

/// The output that colours the ground.
pub fn colours_of(source: &dyn Source, plan: &Plan) -> Option<String> {
    output(source, plan, Weights::NAME, TEXTURES, false)
        .or_else(|| output(source, plan, Weights::NAME, "biomes", true))
}
