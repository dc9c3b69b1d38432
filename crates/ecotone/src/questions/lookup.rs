//! What every question asks of a source first.

use ecotone_core::{Layer, Rect};
use ecotone_engine::{Error, Result, Role, Source};

/// The output that tells land from sea, and the sea's level, if there are both.
pub(super) fn shore(source: &dyn Source) -> Option<(String, f32)> {
    source.roles().sole(Role::Ground).ok().flatten().map(str::to_owned).zip(source.about().world.sea_level)
}

pub(super) fn is<L: Layer>(source: &dyn Source, output: &str) -> bool {
    source.layer_type(output).is_ok_and(|layer| layer.is::<L>())
}

/// The part of a square around a point that a source holds.
pub(super) fn square(source: &dyn Source, [x, y]: [f64; 2], half: f64) -> Rect {
    Rect::new(x, y, x, y).grow(half).intersect(source.extent())
}

pub(super) fn check_spot(source: &dyn Source, [x, y]: [f64; 2]) -> Result<()> {
    let held = source.about().area.map(|area| format!(", which is {area}")).unwrap_or_default();
    let outside = || Error::Request(format!("the spot {x},{y} lies outside the world{held}"));
    source.extent().contains(x, y).then_some(()).ok_or_else(outside)
}
