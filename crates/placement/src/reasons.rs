//! The reasons that several rules give. A verdict lists a reason once, so they must be worded alike.

use ecotone_core::math::libm;
use ecotone_core::{Judge, Range, Verdict};

/// The reason against dry ground, for a thing that lives in water.
pub const NEEDS_WATER: &str = "it needs water";

/// Tells a judge that a thing with no weight is never drawn.
pub fn hear_weight(weight: f32, judge: &mut impl Judge) {
    judge.hear(f32::from(weight > 0.0), || "its weight is 0".to_owned());
}

/// Tells a judge of the share of its spots that a thing's `chance` leaves. The caller makes the draw.
#[inline(always)]
pub fn hear_chance(chance: f32, judge: &mut impl Judge) {
    judge.hear(chance, || format!("its chance is {chance}"));
}

/// The verdict on a kind that belongs to other biomes than those at the spot, so that no other rule is heard.
pub fn foreign_verdict(kind: &str, why: impl Into<String>) -> Verdict {
    let mut verdict = Verdict::of(kind, |verdict| verdict.hear(0.0, || why.into()));
    verdict.is_foreign = true;
    verdict
}

/// The slope in degrees, given the square of the rise per metre.
#[inline]
pub fn degrees(steepness: f32) -> f32 {
    libm::atanf(steepness.sqrt()).to_degrees()
}

/// The reason against a slope in degrees.
pub fn wrong_slope(slope: f32, within: Range) -> String {
    format!("slope {}", within.missed_by(slope.into(), "°"))
}

/// The reason against a height. It speaks of the sea where that is the limit.
pub(crate) fn wrong_height(z: f32, within: Range, sea: Option<f64>) -> String {
    match sea {
        Some(sea) if within.min == sea && f64::from(z) < sea => "it is under the sea".to_owned(),
        Some(sea) if within == Range::new(f64::MIN, sea) => "it is above the sea".to_owned(),
        _ => format!("height {}", within.missed_by(z.into(), " m")),
    }
}
