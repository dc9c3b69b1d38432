//! Questions about a pipeline or a world folder: what is here and why, where is the nearest, and what changed.

mod census;
mod diff;
mod finding;
mod found;
mod probe;
mod search;

pub use census::{Census, Conditions};
pub use diff::{Counts, Diff, Difference, Samples, Status};
pub use finding::Finding;
pub use found::Found;
pub use probe::{Probe, Reading, Stratum};
pub use search::Search;

use ecotone_core::{Field, Layer, Rect};
use ecotone_engine::{Error, Result, Source};

/// The output that tells land from sea, and the sea's level, if there are both.
fn shore(source: &dyn Source) -> Option<(String, f32)> {
    let has_ground =
        source.about().outputs.iter().any(|name| name == "height") && is::<Field>(source, "height");
    source.about().world.sea_level.filter(|_| has_ground).map(|sea| ("height".to_owned(), sea))
}

fn is<L: Layer>(source: &dyn Source, output: &str) -> bool {
    source.layer_type(output).is_ok_and(|layer| layer.is::<L>())
}

/// The part of a square around a point that a source holds.
fn square(source: &dyn Source, [x, y]: [f64; 2], half: f64) -> Rect {
    Rect::new(x, y, x, y).grow(half).intersect(source.extent())
}

fn check_spot(source: &dyn Source, [x, y]: [f64; 2]) -> Result<()> {
    let held = source.about().area.map(|area| format!(", which is {area}")).unwrap_or_default();
    let outside = || Error::Request(format!("the spot {x},{y} lies outside the world{held}"));
    source.extent().contains(x, y).then_some(()).ok_or_else(outside)
}
