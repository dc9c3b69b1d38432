//! The scales of the outputs `flow` and `wetness`.

use ecotone_core::math::{libm, smoothstep};

/// `flow` is logarithmic from about this many square metres on.
const FLOW_UNIT: f32 = 100.0;
/// The natural logarithms from there to 10 km², where `flow` is 1.
const FLOW_SPAN: f32 = 11.5;
/// Added to each slope, so that level ground has a finite wetness index.
const MIN_SLOPE: f32 = 0.02;
/// The wetness index of the wettest ground. That of the driest is 0.
const SATURATED_INDEX: f32 = 8.0;
/// The `wetness` of the driest ground, and what the wettest adds.
const MIN_WETNESS: f32 = 0.02;
const WETNESS_SPAN: f32 = 0.96;

/// From the m² that drain through a spot. It goes on over 1.
pub(crate) fn flow(area: f32) -> f32 {
    libm::logf(1.0 + area / FLOW_UNIT) / FLOW_SPAN
}

/// From a rise per metre.
pub(crate) fn log_slope(slope: f32) -> f32 {
    libm::logf(slope + MIN_SLOPE)
}

/// The topographic wetness index: the logarithm of the area drained over the slope.
pub(crate) fn wetness_index(flow: f32, log_slope: f32) -> f32 {
    FLOW_SPAN * flow - log_slope
}

pub(crate) fn wetness(index: f32) -> f32 {
    MIN_WETNESS + WETNESS_SPAN * smoothstep(0.0, SATURATED_INDEX, index)
}
