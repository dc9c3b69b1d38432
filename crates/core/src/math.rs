//! Arithmetic that gives the same bits on every platform.
//!
//! The standard library's `sin`, `exp` and `powf` do not, so stages call them from [`libm`].

pub use libm;

pub use crate::layers::curve::signed_area;

/// The largest whole number not above `value`, without a call into the platform's library.
#[inline(always)]
pub fn floor(value: f64) -> i64 {
    let toward_zero = value as i64;
    toward_zero.saturating_sub(i64::from(value < toward_zero as f64))
}

/// `a` at `t` = 0, moving to `b` at `t` = 1.
#[inline(always)]
pub fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

/// The length of an offset.
#[inline(always)]
pub fn length(east: f32, north: f32) -> f32 {
    (east * east + north * north).sqrt()
}

/// 0 at `from` and before, 1 at `to` and after, and an S-curve between. Equal ends give a hard step.
#[inline(always)]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    // Choices between values, and no branch, so that loops over it are vectorised.
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    let t = if from == to { f32::from(value >= from) } else { t };
    t * t * (3.0 - 2.0 * t)
}

/// The Catmull-Rom spline through four evenly spaced values: the second at `t` = 0, the third at 1.
#[inline(always)]
pub fn cubic(values: [f32; 4], t: f32) -> f32 {
    cubic_at(values[1], cubic_terms(values), t)
}

/// Twice the factors of `t`, its square and its cube in [`cubic`].
#[inline(always)]
pub(crate) fn cubic_terms([a, b, c, d]: [f32; 4]) -> [f32; 3] {
    // In differences from `b`, so that a constant comes back exactly.
    let (a, c, d) = (a - b, c - b, d - b);
    [c - a, 2.0 * a + 4.0 * c - d, d - a - 3.0 * c]
}

#[inline(always)]
pub(crate) fn cubic_at(start: f32, [linear, square, cube]: [f32; 3], t: f32) -> f32 {
    start + 0.5 * t * (linear + t * (square + t * cube))
}

/// Bits that sort as the numbers do, for a priority queue.
#[inline]
pub fn sortable(value: f32) -> u32 {
    let bits = value.to_bits();
    if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }
}
