//! The field stages, against values worked out by hand.

use ecotone::{Embedded, Field, Loader, Rect, Request, Source};

use crate::{make, pipeline, square, values};

/// Runs stages that may read `x`, a field equal to the x coordinate, and returns `out` for x from -3 to 3.
fn along_x(stages: &str) -> Vec<f32> {
    let text = pipeline(
        "size: Endless",
        "",
        &format!(r#""x": Heightmap(path: "x.r32", pixel: 512, origin: (-512, -512)), {stages}"#),
    );
    let ramp: Vec<u8> =
        [-512.0_f32, 0.0, 512.0].repeat(3).iter().flat_map(|value| value.to_le_bytes()).collect();
    let world = Loader::new()
        .files(&Embedded(&[("p.ron", text.as_bytes()), ("x.r32", &ramp)]))
        .load("p.ron")
        .unwrap();
    values(&world.generate(&Request::area(Rect::new(-3.0, 0.0, 4.0, 1.0))).unwrap(), "out")
}

#[test]
fn each_stage_does_its_arithmetic() {
    let cases: [(&str, [f32; 7]); 16] = [
        (r#"Remap(input: "x", from: (-2, 2), to: (8, 0))"#, [8., 8., 6., 4., 2., 0., 0.]),
        (r#"Remap(input: "x", from: (0, 1), to: (1, 3), clamp: false)"#, [-5., -3., -1., 1., 3., 5., 7.]),
        (r#"Remap(input: "x", from: (-2, 2), to: (0, 16), curve: Power(2))"#, [0., 0., 1., 4., 9., 16., 16.]),
        (r#"Remap(input: "x", from: (-2, 2), to: (0, 32), curve: Smooth)"#, [0., 0., 5., 16., 27., 32., 32.]),
        (r#"Math(a: "x", op: Add, b: 1)"#, [-2., -1., 0., 1., 2., 3., 4.]),
        (r#"Math(a: 1, op: Subtract, b: "x")"#, [4., 3., 2., 1., 0., -1., -2.]),
        (r#"Math(a: "x", op: Multiply, b: "x")"#, [9., 4., 1., 0., 1., 4., 9.]),
        (r#"Math(a: 6, op: Divide, b: "x")"#, [-2., -3., -6., 0., 6., 3., 2.]),
        (r#"Math(a: "x", op: Min, b: 1)"#, [-3., -2., -1., 0., 1., 1., 1.]),
        (r#"Math(a: "x", op: Max, b: 1)"#, [1., 1., 1., 1., 1., 2., 3.]),
        (r#"Math(a: "x", op: Difference, b: 1)"#, [4., 3., 2., 1., 0., 1., 2.]),
        (r#"Blend(a: "x", b: 5, by: 0.25)"#, [-1., -0.25, 0.5, 1.25, 2., 2.75, 3.5]),
        (r#"Slope(input: "x")"#, [45.; 7]),
        (r#"Warp(input: "x", east: "x", north: 0, distance: 2.5)"#, [-5.5, -4.5, -3.5, 0., 3.5, 4.5, 5.5]),
        (r#"Blur(input: "x", radius: 5)"#, [-3., -2., -1., 0., 1., 2., 3.]),
        (r#"Blur(input: "x", radius: 300)"#, [-3., -2., -1., 0., 1., 2., 3.]),
    ];
    for (stage, expected) in cases {
        let found = along_x(&format!(r#""out": {stage}"#));
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-3),
            "{stage}: {found:?}"
        );
    }
}

#[test]
fn a_blur_spreads_a_step_over_its_radius() {
    let found = along_x(
        r#""step": Remap(input: "x", from: (-1, 1), to: (0, 1)), "out": Blur(input: "step", radius: 2.5)"#,
    );
    assert!(
        found[0] == 0.0 && found[2] > 0.1 && (found[3] - 0.5).abs() < 1e-5 && (found[6] - 1.0).abs() < 1e-5,
        "{found:?}"
    );
}

#[test]
fn every_kind_of_noise_is_centred_with_a_like_spread_even_far_out() {
    for kind in ["Gradient", "Perlin", "Simplex", "OpenSimplex", "SuperSimplex", "Value", "Worley", "Cells"] {
        let text = pipeline(
            "size: Endless",
            "",
            &format!(r#""out": Noise(wavelength: 8, octaves: 3, kind: {kind})"#),
        );
        for area in [square(150.0), Rect::new(1e8, -1e8, 1e8 + 300.0, 300.0 - 1e8)] {
            let layers = make(&text, Request::area(area));
            let field: &Field = layers.get("out").unwrap();
            let mean = field.values().sum::<f32>() / 90_000.0;
            let spread = (field.values().map(|value| value * value).sum::<f32>() / 90_000.0).sqrt();
            assert!(
                mean.abs() < 0.08 && (0.3..0.48).contains(&spread),
                "{kind}: mean {mean}, spread {spread}"
            );
        }
    }
}
