//! The field toolbox, on shapes whose answers are known, and against brute force.

use ecotone::{Field, Layers, Request, Weights};
use ecotone_core::math::libm;

use crate::{assert_refused, make, pipeline, square};

/// Some stages over a ground `g`, from -20 to 20 m. `outputs` are parted by commas.
fn over(ground: &str, stages: &str, outputs: &str) -> Layers {
    let stages = format!(
        r#""n": Noise(wavelength: 14), "g": Formula(inputs: {{"n": "n"}}, formula: "{ground}"), {stages}"#
    );
    make(&pipeline("size: Endless", "", &stages), Request::area(square(20.0)).only(outputs.split(',')))
}

#[track_caller]
fn assert_near(layers: &Layers, name: &str, [x, y]: [f64; 2], right: f32, tolerance: f32) {
    let found = layers.get::<Field>(name).unwrap().sample(x, y);
    assert!((found - right).abs() <= tolerance, "{name} at {x}, {y} is {found}, not {right}");
}

#[test]
fn a_curve_passes_through_its_points_and_never_overshoots() {
    let layers = over(
        "x",
        r#""out": Curve(input: "g", points: [(-10, 0), (-2, 1), (0, 30), (9, 30), (15, 6)])"#,
        "out",
    );
    for (x, right) in
        [(-19.0, 0.0), (-10.0, 0.0), (-2.0, 1.0), (0.0, 30.0), (5.0, 30.0), (15.0, 6.0), (19.0, 6.0)]
    {
        assert_near(&layers, "out", [x, 0.0], right, 0.0);
    }
    let row = layers.get::<Field>("out").unwrap().row(0);
    assert!(row[..25].is_sorted() && row[25..].iter().rev().is_sorted() && row[14] < 0.5, "{row:?}");
    let straight =
        over("x", r#""out": Curve(input: "g", points: [(0, 0), (4, 8), (8, 0)], smooth: false)"#, "out");
    assert_near(&straight, "out", [3.0, 0.0], 6.0, 1e-6);
    let backward = r#""n": Noise(wavelength: 9), "out": Curve(input: "n", points: [(0, 0), (2, 1), (1, 5)])"#;
    assert_refused(&pipeline("size: Endless", "", backward), &["points[2]", "must rise"]);
}

#[test]
fn terraces_have_level_treads_and_strata_level_contacts() {
    let beds = r##"[(name: "soft", colour: "#888", thickness: 4), (name: "hard", colour: "#ccc", thickness: 4, hardness: 3)]"##;
    let stages = format!(
        r#""out": Terraces(input: "g", height: 8, riser: 0.25, offset: 1), "s": Strata(input: "g", geology: (beds: {beds}), blend: 0)"#
    );
    let layers = over("x", &stages, "out,s,s.beds,s.hardness");
    for (x, right) in [(-2.0, 1.0), (4.0, 1.0), (5.0, 5.0), (6.0, 9.0), (-4.0, -7.0)] {
        assert_near(&layers, "out", [x, 0.0], right, 0.0);
    }
    // The soft bed takes three times the width of the hard one.
    for (x, height, hardness) in [(3.0, 2.0, 1.0), (7.0, 6.0, 3.0), (8.0, 8.0, 1.0), (-1.0, -2.0, 3.0)] {
        assert_near(&layers, "s", [x, 0.0], height, 1e-5);
        assert_near(&layers, "s.hardness", [x, 0.0], hardness, 0.0);
    }
    let beds: &Weights = layers.get("s.beds").unwrap();
    assert_eq!(beds.legend()[usize::from(beds.sample(7.0, 5.0).dominant())].name, "hard");
}

#[test]
fn aspect_and_curvature_read_a_cone_and_a_ridge() {
    let bends = r#""p": Curvature(input: "g", radius: 3, along: Profile), "c": Curvature(input: "g", radius: 3, along: Contour)"#;
    let cone = over(
        "-hypot(x, y)",
        &format!(r#""out": Aspect(input: "g", toward: 90), {bends}"#),
        "out,out.facing,p,c",
    );
    for (spot, bearing, facing) in
        [([0.0, 12.0], 0.0, 0.0), ([12.0, 0.0], 90.0, 1.0), ([-12.0, 0.0], 270.0, -1.0)]
    {
        assert_near(&cone, "out", spot, bearing, 1e-3);
        assert_near(&cone, "out.facing", spot, facing, 1e-3);
    }
    assert_near(&cone, "p", [9.0, 12.0], 0.0, 0.01);
    assert_near(&cone, "c", [9.0, 12.0], 3.0 / 15.0, 0.01);
    let ridge = over("-x * x / 20", r#""out": Curvature(input: "g", radius: 40)"#, "out");
    assert_near(&ridge, "out", [3.0, 1.0], 40.0 * 0.1 / 2.0, 0.01);
}

#[test]
fn a_wall_hides_half_the_sky_and_casts_its_shadow() {
    let stages = r#""out": SkyView(input: "g", radius: 15), "east": Sunlight(input: "g", sun: At(bearing: 90, height: 45), radius: 30)"#;
    let wall = over("if(x > 0, 10, 0)", stages, "out,east");
    assert_near(&wall, "out", [0.0, 0.0], 0.57, 0.02);
    assert_near(&wall, "out", [1.0, 0.0], 1.0, 0.0);
    for (x, light) in [(-8.0, 0.0), (-10.0, 1.0), (5.0, 1.0)] {
        assert_near(&wall, "east", [x, 0.0], light, 1e-4);
    }
    // Looking further hides no less: the wall stays as sharp.
    assert_near(
        &over("if(x > 0, 10, 0)", r#""out": SkyView(input: "g", radius: 5000)"#, "out"),
        "out",
        [0.0, 0.0],
        0.57,
        0.02,
    );
    // At an equinox, a slope gets what level ground does that many degrees nearer the equator.
    let days = r#""out": Sunlight(input: "g", radius: 9), "south": Sunlight(input: "g", sun: Day(latitude: -45), radius: 9),
        "night": Sunlight(input: "g", sun: Day(latitude: 80, season: 0), radius: 9)"#;
    let slope = over("y * tan(radians(20))", days, "out,south,night");
    for (name, latitude) in [("out", 25.0_f32), ("south", 65.0), ("night", 90.0)] {
        assert_near(&slope, name, [0.0; 2], libm::cosf(latitude.to_radians()) * 2.0_f32.sqrt(), 0.01);
    }
}

#[test]
fn growing_shrinking_relief_and_distance_are_what_brute_force_gives() {
    let stages = r#""out": Grow(input: "g", by: 5), "less": Shrink(input: "g", by: 3.7), "r": LocalRelief(input: "g", radius: 5),
        "d": Distance(mask: "g", above: 0.3, reach: 6)"#;
    let layers = over("n", stages, "g,out,less,r,d");
    let ground: &Field = layers.get("g").unwrap();
    let mut inside = 0;
    for spot @ [x, y] in (0..25 * 25).map(|at| [f64::from(at % 25 - 12), f64::from(at / 25 - 12)]) {
        let around = |radius: f64| {
            let all = ground.values().enumerate().map(|(at, value)| (ground.grid().point(at), value));
            all.map(|([east, north], value)| (libm::hypot(east - x, north - y), value))
                .filter(|it| it.0 <= radius)
                .collect::<Vec<_>>()
        };
        let highest = around(5.0).iter().map(|it| it.1).fold(f32::MIN, f32::max);
        let lowest = |radius: f64| around(radius).iter().map(|it| it.1).fold(f32::MAX, f32::min);
        assert_near(&layers, "out", spot, highest, 0.0);
        assert_near(&layers, "less", spot, lowest(3.7), 0.0);
        assert_near(&layers, "r", spot, highest - lowest(5.0), 0.0);

        let is_inside = ground.sample(x, y) > 0.3;
        let edge = around(7.0)
            .iter()
            .filter(|it| (it.1 > 0.3) != is_inside)
            .map(|it| it.0 as f32 - 0.5)
            .fold(6.0, f32::min);
        assert_near(&layers, "d", spot, if is_inside { -edge } else { edge }, 1e-5);
        inside += u32::from(is_inside);
    }
    assert!((30..400).contains(&inside), "{inside}");
}

#[test]
fn the_height_above_a_river_is_from_the_nearest_stretch() {
    let stages = r#""g": Formula(formula: "x / 20 + abs(y - 128) / 4"), "r": Rivers(ground: "g", source: 0.01, meander: 0, resolution: 4),
        "out": HeightAbove(input: "g", reach: 80, most: 50)"#;
    let layers = make(&pipeline("size: Metres(512, 256)", "", stages), Request::default());
    let [near, far] = [148.0, 168.0].map(|y| layers.get::<Field>("out").unwrap().sample(200.0, y));
    assert!((5.0..7.0).contains(&near) && (far - near - 5.0).abs() < 0.3, "{near}, {far}");
    assert_near(&layers, "out", [200.0, 250.0], 50.0, 0.0);
    assert_refused(
        &pipeline("size: Endless", "", r#""g": Noise(wavelength: 9), "out": HeightAbove(input: "g")"#),
        &["no rivers"],
    );
}

#[test]
fn the_ends_of_a_remap_and_the_depth_of_gullies_can_be_fields() {
    let stages = r#""w": Formula(formula: "y"), "out": Remap(input: "g", from: (0, "w"), to: ("w", 100)),
        "half": Formula(formula: "y > 0"), "rough": Gullies(ground: "g", depth: "half", roughness: "half")"#;
    let layers = over("x", stages, "out,g,rough");
    assert_near(&layers, "out", [5.0, 10.0], 55.0, 1e-4);
    assert_near(&layers, "out", [5.0, 0.0], 100.0, 0.0);
    let [ground, rough] = ["g", "rough"].map(|name| layers.get::<Field>(name).unwrap());
    assert!(ground.row(10) == rough.row(10) && ground.row(30) != rough.row(30));
}
