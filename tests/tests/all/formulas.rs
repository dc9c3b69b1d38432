//! `Formula`, against the same arithmetic in Rust.

use ecotone::{Field, Rect, Request};
use ecotone_core::math::libm;
use ecotone_testkit::{conformance, from_text};

use crate::{assert_refused, make, pipeline, square};

fn text(world: &str, formula: &str) -> String {
    let stages = format!(
        r#""n": Noise(wavelength: 9), "out": Formula(inputs: {{"h": "n", "k": 0.1}}, formula: "{formula}")"#
    );
    pipeline(world, "", &stages)
}

#[test]
fn a_formula_means_what_it_does_in_mathematics_even_far_out() {
    type Right = fn(f64, f64, f64) -> f64;
    let cases: [(&str, Right); 15] = [
        ("max(h, h)", |h, _, _| h),
        ("-2 ^ 2 + 2 ^ 3 ^ 2 + 2 ^ -1 - h - 1", |h, _, _| 507.5 - h),
        ("h / 4 * 2 + -h ^ 2", |h, _, _| h / 2.0 - h * h),
        ("(x - 20_000_000) * 4 + y", |_, x, y| (x - 2e7) * 4.0 + y),
        ("y % 3 + mod(-1, 3) + fract(y)", |_, _, y| y.rem_euclid(3.0) + 2.0 + y.rem_euclid(1.0)),
        ("(h > 0 && y <= 1 || y == -2) + 2 * !(y != 0)", |h, _, y| {
            f64::from(h > 0.0 && y <= 1.0 || y == -2.0) + 2.0 * f64::from(y == 0.0)
        }),
        ("if(h < 0, min(h, y), max(h, y))", |h, _, y| if h < 0.0 { h.min(y) } else { h.max(y) }),
        ("clamp(y, -1, h + 1) + lerp(2, 4, h)", |h, _, y| y.clamp(-1.0, h + 1.0) + 2.0 + 2.0 * h),
        ("smoothstep(4, -4, y)", |_, _, y| (2.0 + y / 4.0) * (0.5 - y / 8.0) * (0.5 - y / 8.0)),
        ("degrees(atan2(y, h)) + hypot(h, y)", |h, _, y| libm::atan2(y, h).to_degrees() + libm::hypot(h, y)),
        ("sin(x) * exp(h) + cos(pi * y)", |h, x, y| {
            libm::sin(x) * libm::exp(h) + libm::cos(std::f64::consts::PI * y)
        }),
        ("floor(y) + ceil(y) * sign(h) + round(y) + abs(h) ^ 1.5", |h, _, y| {
            y.floor() + y.ceil() * h.signum() + y.round() + libm::pow(h.abs(), 1.5)
        }),
        ("(k == 0.1) + .5e1 + 2.", |_, _, _| 8.0),
        ("1 + h / 0 + sqrt(-1 - h * h) + ln(0 * h) + (-2) ^ 0.3", |_, _, _| 1.0),
        ("-exp(999 + h)", |_, _, _| -1e12),
    ];
    for (formula, right) in cases {
        // Over 128 samples wide, so that a row takes more than one pass.
        let request = Request::area(Rect::new(2e7, -3.0, 2e7 + 40.0, 3.0)).only(["n", "out"]);
        let layers = make(&text("size: Endless, step: 0.25", formula), request);
        let [input, found] = ["n", "out"].map(|name| layers.get::<Field>(name).unwrap());
        for (at, (h, found)) in input.values().zip(found.values()).enumerate() {
            let [x, y] = input.grid().point(at);
            let right = right(h.into(), x, y);
            assert!(
                (f64::from(found) - right).abs() <= 1e-6 * right.abs().max(1.0),
                "{formula} at {x}, {y}: {found}, not {right}"
            );
        }
    }
}

#[test]
fn a_fault_is_pointed_at_and_its_cure_named() {
    let cases = [
        ("1 + smothstep(0, 1, h)", "smothstep", "did you mean `smoothstep`"),
        ("h + n", "n\"", "`inputs`"),
        ("2 * (h + 1", "(h", "never closed"),
        ("h + 1)", ")\"", "closes nothing"),
        ("h * 0,5", ",5", "decimal point"),
        ("max(h, 0,5)", "max", "`max(a, b)`"),
        ("0 < h < 1", "< 1", "do not chain"),
        ("h ** 2", "**", "`^`"),
        ("2 h", "h\"", "such as `*`"),
        ("h(2)", "h(", "to multiply"),
        ("h + log(2)", "log", "`ln`"),
        ("h \u{2212} 1e999", "\u{2212}", "`-`"),
        ("h / world_width", "world_w", "has no"),
        ("h +", "\"", "ends"),
    ];
    for (formula, culprit, cure) in cases {
        let text = text("size: Endless", formula);
        let line = text.lines().nth(2).unwrap();
        let column = line[..line.rfind(culprit).unwrap()].chars().count() + 1;
        assert_refused(&text, &[&format!(":3:{column}: "), "field `formula`", cure]);
    }
    assert_refused(&text("size: Endless", &"(".repeat(9000)), &["limit of 64"]);
    assert_refused(&text("size: Endless", &"-".repeat(9000)), &["limit of 64"]);
    assert_refused(&text("size: Endless", &"h+".repeat(9000)), &["limit of 16384"]);
    assert_refused(&text("size: Endless", "h").replace("\"k\"", "\"x\""), &["`x` is the position"]);
    assert_refused(&text("size: Endless", "h").replace("\"k\"", "\"sea floor\""), &["inputs.sea floor"]);
    let warnings = from_text(&text("size: Endless", "h")).unwrap().warnings().to_vec();
    assert!(matches!(&warnings[..], [only] if only.message.contains("inputs.k")), "{warnings:?}");
}

#[test]
fn a_wrapping_world_takes_only_a_formula_that_leaves_no_seam() {
    let world = "size: Metres(128, 64), wrap: X";
    for formula in ["x / 10", "sin(x / 9)", "if(h > 0.5, x, 0)", "smoothstep(3, 1, hypot(x, y - 40))"] {
        assert_refused(&text(world, formula), &["seam", "x = 128"]);
    }
    for formula in [
        "h + k * y",
        "h * k + sin(tau * x / world_width)",
        "k * hypot(x - 64, y) + h",
        "h + k * 999 * sin(6.2832 * x / 128)",
    ] {
        conformance(|| from_text(&text(world, formula)), square(20.0)).unwrap();
    }
    assert_refused(&text("size: Metres(128, 64), wrap: Both", "h + y"), &["seam", "y = 64"]);
}
