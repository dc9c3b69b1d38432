//! What erosion does to a ground, and rivers on awkward ones.

use ecotone::{Field, Layers, Paths, Request};

use crate::{make, pipeline, values};

/// A kilometre of noisy hills with no sea, then these stages.
fn hills(stages: &str, step: f64, only: &[&str]) -> Layers {
    let ground = r#""noise": Noise(wavelength: 700, octaves: 5), "hills": Remap(input: "noise", from: (-1, 1), to: (0, 200)),"#;
    make(
        &pipeline("size: Metres(1024, 1024)", "", &format!("{ground}{stages}")),
        Request::default().step(step).only(only.iter().copied()),
    )
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

#[test]
fn valleys_are_cut_where_water_gathers_and_more_with_rain() {
    let eroded = |options: &str| {
        let layers = hills(
            &format!(
                r#""out": Erosion(ground: "hills", basins: 0, depth: 999, {options}),
            "soft": Blur(input: "out", radius: 80), "soft hills": Blur(input: "hills", radius: 80)"#
            ),
            8.0,
            &["soft", "soft hills", "hills", "out", "out.flow", "out.sediment", "out.wetness"],
        );
        let cut: Vec<f32> =
            values(&layers, "hills").iter().zip(values(&layers, "out")).map(|(a, b)| a - b).collect();
        (cut, layers)
    };
    let (cut, layers) = eroded("");
    let flow = values(&layers, "out.flow");
    let by_flow = |values: &[f32]| {
        [(0.0, 0.12), (0.35, 1.0)].map(|(least, most)| {
            mean(
                values
                    .iter()
                    .zip(&flow)
                    .filter(|(_, flow)| (least..most).contains(*flow))
                    .map(|(value, _)| *value),
            )
        })
    };
    let [sediment, wetness] = ["out.sediment", "out.wetness"].map(|name| by_flow(&values(&layers, name)));
    // How much further streams lie under their surroundings than crests do.
    let [before, after] = [["soft hills", "hills"], ["soft", "out"]].map(|[around, own]| {
        let sunk: Vec<f32> =
            values(&layers, around).iter().zip(values(&layers, own)).map(|(a, b)| a - b).collect();
        by_flow(&sunk)[1] - by_flow(&sunk)[0]
    });
    assert!(after > before + 1.0, "{before} m, then {after} m");
    assert!(sediment[1] > 2.0 * sediment[0] && wetness[1] > wetness[0] + 0.3, "{sediment:?} {wetness:?}");
    let usual = mean(cut.into_iter());
    assert!(
        mean(eroded("rain: 3").0.into_iter()) > usual
            && mean(eroded("strength: 0.2").0.into_iter()) < 0.8 * usual
    );
    assert!(eroded("strength: 0").0.iter().all(|cut| *cut == 0.0));
    let highest = values(&eroded("summit: 300, deposition: 0").1, "out").into_iter().fold(0.0, f32::max);
    // The top may lie on the north or east edge, which the area leaves out.
    assert!((297.0..300.1).contains(&highest), "{highest}");
}

#[test]
fn mountains_stand_unless_deep_carving_is_asked_for() {
    // The change, as a share of the relief: on average, and at the summit.
    let moved = |relief: f32, options: &str| {
        let stages = format!(
            r#""land": Math(a: "hills", op: Multiply, b: {relief}), "out": Erosion(ground: "land", {options})"#
        );
        let layers = hills(&stages, 8.0, &["land", "out"]);
        let [before, after] = ["land", "out"].map(|name| values(&layers, name));
        let top = |heights: &[f32]| heights.iter().copied().fold(f32::MIN, f32::max);
        let relief = top(&before) - before.iter().copied().fold(f32::MAX, f32::min);
        [mean(before.iter().zip(&after).map(|(a, b)| (a - b).abs())), top(&before) - top(&after)]
            .map(|metres| metres / relief)
    };
    for relief in [0.02, 1.0, 5.0] {
        let [land, summit] = moved(relief, "");
        assert!((0.002..0.03).contains(&land) && summit < 0.04, "{relief}: {land} {summit}");
    }
    assert!(moved(5.0, "depth: 9999")[0] > 0.15 && moved(5.0, "strength: 3")[0] > 0.05);
}

#[test]
fn a_mask_and_hard_rock_keep_the_ground() {
    let cuts = |setting: &str, values_of_it: &str| {
        let stages = format!(
            r#""where": Remap(input: "noise", from: (-0.01, 0.01), to: {values_of_it}),
            "eroded": Erosion(ground: "hills", basins: 0, depth: 30, {setting}: "where"), "out": Math(a: "hills", op: Difference, b: "eroded")"#
        );
        let layers = hills(&stages, 8.0, &["out", "noise"]);
        let [cuts, noise] = ["out", "noise"].map(|name| values(&layers, name));
        mean(cuts.into_iter().zip(noise).filter(|(_, noise)| *noise > 0.01).map(|(cut, _)| cut))
    };
    let usual = cuts("mask", "(1, 1)");
    assert!(usual > 1.0 && cuts("mask", "(1, 0)") == 0.0 && cuts("hardness", "(1, 100)") < 0.5 * usual);
}

#[test]
fn ground_that_is_left_alone_keeps_its_finest_detail() {
    for options in ["strength: 0", "mask: 0", "mask: 0, depth: 999"] {
        let stages = format!(
            r#""mesa": Remap(input: "noise", from: (0, 0.001), to: (0, 100)), "out": Erosion(ground: "mesa", {options})"#
        );
        let layers = hills(&stages, 2.0, &["mesa", "out"]);
        assert!(values(&layers, "mesa") == values(&layers, "out"), "{options}");
    }
    let text = pipeline(
        "size: Metres(200, 200)",
        "",
        r#""n": Noise(wavelength: 90, octaves: 7), "out": Erosion(ground: "n")"#,
    );
    ecotone_testkit::conformance(
        || ecotone_testkit::from_text(&text),
        ecotone::Rect::new(150.0, -30.0, 260.0, 40.0),
    )
    .unwrap();
}

#[test]
fn level_ground_stays_level_and_soil_maps_stay_in_range() {
    let flat = hills(
        r#""flat": Math(a: "hills", op: Multiply, b: 0), "out": Erosion(ground: "flat")"#,
        8.0,
        &["out"],
    );
    assert!(values(&flat, "out").iter().all(|height| *height == 0.0));
    let layers = hills(r#""out": Erosion(ground: "hills", depth: 999)"#, 3.0, &["out.flow", "out.sediment"]);
    assert!(
        ["out.flow", "out.sediment"]
            .iter()
            .all(|name| values(&layers, name).iter().all(|value| *value >= 0.0))
    );
}

#[test]
fn slopes_face_all_ways_and_not_the_grids_eight() {
    let layers = hills(r#""out": Erosion(ground: "hills", resolution: 4)"#, 4.0, &["out"]);
    let ground: &Field = layers.get("out").unwrap();
    // Counts by the angle from the nearest axis or diagonal, in three equal parts.
    let mut counts = [0.0_f32; 3];
    for (column, row) in (1..255).flat_map(|row| (1..255).map(move |column| (column, row))) {
        let (east, north) = (
            ground.at(column + 1, row) - ground.at(column - 1, row),
            ground.at(column, row + 1) - ground.at(column, row - 1),
        );
        let eighths = ecotone_core::math::libm::atan2f(north, east).to_degrees() / 45.0;
        counts[(((eighths - eighths.round()).abs() * 6.0) as usize).min(2)] += 1.0;
    }
    assert!(counts[0] / counts[2] < 1.15, "{counts:?}");
}

#[test]
fn no_wall_is_left_along_the_edge_of_the_world() {
    let cut = values(
        &hills(
            r#""eroded": Erosion(ground: "hills", basins: 0, depth: 999), "out": Math(a: "hills", op: Subtract, b: "eroded")"#,
            8.0,
            &["out"],
        ),
        "out",
    );
    let [rim, inside] = [0, 3].map(|row| mean(cut[row * 128..][..128].iter().copied()));
    assert!(inside > 3.0 && rim > 0.7 * inside, "{rim} {inside}");
}

#[test]
fn gullies_run_down_the_slope() {
    let stages = r#""flat": Math(a: 0, op: Add, b: 0),
        "ramp": Temperature(ground: "flat", equator: 0, pole: 4000, range: (0, 2400), lapse: 0),
        "rough": Gullies(ground: "ramp", roughness: 0), "out": Math(a: "rough", op: Subtract, b: "ramp")"#;
    let layers = make(
        &pipeline("size: Endless", "", stages),
        Request::area(ecotone::Rect::new(0.0, 1800.0, 300.0, 2100.0)),
    );
    let relief = values(&layers, "out");
    let [across, along] =
        [1, 300].map(|offset| mean(relief.iter().zip(&relief[offset..]).map(|(a, b)| (a - b).abs())));
    assert!(across > 0.08 && across > 2.0 * along, "{across} {along}");
}

#[test]
fn rivers_leave_by_the_edge_of_a_world_with_no_sea_even_a_level_one() {
    for ground in [r#""hills""#, r#""flat""#, r#""bowl""#] {
        let stages = format!(
            r#""flat": Math(a: "hills", op: Multiply, b: 0), "bowl": Math(a: "hills", op: Difference, b: 100),
            "out": Rivers(ground: {ground}, source: 0.005)"#
        );
        let layers = hills(&stages, 8.0, &["out"]);
        let rivers: &Paths = layers.get("out").unwrap();
        assert!(rivers.iter().any(|river| river.ends[1] == "edge"), "{ground}");
        for river in rivers.iter() {
            let last = river.vertices[river.vertices.len() - 1];
            assert!(river.vertices.windows(2).all(|pair| pair[1].z <= pair[0].z));
            assert_eq!(river.ends[1] == "edge", [last.x, last.y].iter().any(|at| [0.0, 1024.0].contains(at)));
        }
    }
}
