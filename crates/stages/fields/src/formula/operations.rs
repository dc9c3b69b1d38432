//! What a formula can do to numbers. Each operation gives the same bits on every platform.

use ecotone_core::math::libm;

/// Declares each operation once: its sign or its function's name, its operands, and its value.
macro_rules! operations {
    ($($variant:ident $name:literal ($($operand:ident),+) => $value:expr,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(super) enum Operation {
            $($variant,)+
        }

        impl Operation {
            pub(super) const ALL: &[Self] = &[$(Self::$variant,)+];

            pub(super) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            pub(super) fn operands(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$(stringify!($operand)),+],)+
                }
            }

            /// Fills `results` from as many of `operands` as it takes, with each value put through `finish`.
            #[inline(always)]
            pub(super) fn apply<T: Copy + Into<f64>>(self, results: &mut [T], [first, second, third]: [&[T]; 3], finish: impl Fn(f64) -> T) {
                match self {
                    $(Self::$variant => {
                        for (result, (first, (second, third))) in results.iter_mut().zip(first.iter().zip(second.iter().zip(third))) {
                            let [$($operand,)+ ..]: [f64; 3] = [(*first).into(), (*second).into(), (*third).into()];
                            *result = finish($value);
                        }
                    })+
                }
            }
        }
    };
}

operations! {
    Add "+" (a, b) => a + b,
    Subtract "-" (a, b) => a - b,
    Multiply "*" (a, b) => a * b,
    Divide "/" (a, b) => if b == 0.0 { 0.0 } else { a / b },
    Less "<" (a, b) => f64::from(a < b),
    AtMost "<=" (a, b) => f64::from(a <= b),
    Greater ">" (a, b) => f64::from(a > b),
    AtLeast ">=" (a, b) => f64::from(a >= b),
    Equal "==" (a, b) => f64::from(a == b),
    Unequal "!=" (a, b) => f64::from(a != b),
    And "&&" (a, b) => f64::from((a != 0.0) & (b != 0.0)),
    Or "||" (a, b) => f64::from((a != 0.0) | (b != 0.0)),
    Abs "abs" (v) => v.abs(),
    Sign "sign" (v) => f64::from(v > 0.0) - f64::from(v < 0.0),
    Floor "floor" (v) => v.floor(),
    Ceil "ceil" (v) => v.ceil(),
    Round "round" (v) => v.round(),
    Fract "fract" (v) => v - v.floor(),
    Sqrt "sqrt" (v) => max(0.0, v).sqrt(),
    Exp "exp" (v) => min(libm::exp(v), f64::MAX),
    Ln "ln" (v) => or_zero(libm::log(v)),
    Log2 "log2" (v) => or_zero(libm::log2(v)),
    Log10 "log10" (v) => or_zero(libm::log10(v)),
    Tanh "tanh" (v) => libm::tanh(v),
    Sin "sin" (angle) => libm::sin(angle),
    Cos "cos" (angle) => libm::cos(angle),
    Tan "tan" (angle) => libm::tan(angle),
    Asin "asin" (v) => libm::asin(min(max(v, -1.0), 1.0)),
    Acos "acos" (v) => libm::acos(min(max(v, -1.0), 1.0)),
    Atan "atan" (v) => libm::atan(v),
    Radians "radians" (degrees) => degrees.to_radians(),
    Degrees "degrees" (radians) => radians.to_degrees(),
    Min "min" (a, b) => min(a, b),
    Max "max" (a, b) => max(a, b),
    Power "pow" (a, b) => power(a, b),
    Modulo "mod" (a, b) => if b == 0.0 { 0.0 } else { a - b * (a / b).floor() },
    Hypot "hypot" (a, b) => (a * a + b * b).sqrt(),
    Atan2 "atan2" (y, x) => libm::atan2(y, x),
    Clamp "clamp" (v, low, high) => min(max(v, low), high),
    Lerp "lerp" (a, b, t) => a + (b - a) * t,
    Smoothstep "smoothstep" (low, high, v) => smoothstep(low, high, v),
    If "if" (test, a, b) => if test != 0.0 { a } else { b },
}

/// `f64::min` may give either of 0 and -0, by platform.
#[inline(always)]
fn min(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

#[inline(always)]
fn max(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

#[inline(always)]
fn or_zero(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

/// A root of a negative number has no value, and nor has 0 to a negative power.
fn power(base: f64, exponent: f64) -> f64 {
    let value = libm::pow(base, exponent);
    if value.is_nan() || (base == 0.0 && exponent < 0.0) { 0.0 } else { value }
}

#[inline(always)]
fn smoothstep(low: f64, high: f64, value: f64) -> f64 {
    let t =
        if low == high { f64::from(value >= low) } else { min(max((value - low) / (high - low), 0.0), 1.0) };
    t * t * (3.0 - 2.0 * t)
}
