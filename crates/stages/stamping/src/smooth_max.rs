//! The 4-norm as a smooth maximum.
//!
//! The fourth root of a sum of fourth powers is a maximum with rounded joins. Unlike other smooth
//! maxima it is unchanged by a 0, so a stamp leaves no step at its rim.

#[inline(always)]
pub(crate) fn fourth_power(value: f32) -> f32 {
    // Far under a millimetre, the power would be subnormal, which is slow.
    if value.abs() < 1e-6 { 0.0 } else { (value * value) * (value * value) }
}

#[inline(always)]
pub(crate) fn fourth_root(sum: f32) -> f32 {
    sum.sqrt().sqrt()
}
