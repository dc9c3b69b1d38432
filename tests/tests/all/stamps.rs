//! The ground that stamps raise.

use ecotone::{Embedded, Field, Layers, Loader, Rect, Request, Source, Weights};

use crate::{assert_refused, biome, make, pipeline, reseeded, square, values};

fn stamped(world: &str, lands: &[(&str, &str)], options: &str) -> String {
    let biomes: String = lands
        .iter()
        .map(|(name, land)| biome(name, &format!(r#""sites": (size: 300), "out": ({land})"#)))
        .collect();
    let stages = r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool"), "cells": Voronoi(sites: "sites", warp: 0, blend: 0)"#;
    pipeline(world, &biomes, &format!(r#"{stages}, "out": Stamps(biomes: "cells", {options})"#))
}

/// With a stamp image that is white but for one corner: the worst case for a visible edge.
fn with_slab(land: &str) -> Layers {
    let text = stamped("size: Endless", &[("a", land)], "resolution: 1");
    let slab = [&[0, 0][..], &[255; 2 * 32 * 32 - 2]].concat();
    let world = Loader::new()
        .files(&Embedded(&[("p.ron", text.as_bytes()), ("slab.r16", &slab)]))
        .load("p.ron")
        .unwrap();
    world.generate(&Request::area(square(250.0))).unwrap()
}

fn extremes(values: &[f32]) -> (f32, f32) {
    values.iter().fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(*value), most.max(*value)))
}

fn steepest(field: &Field) -> f32 {
    (0..field.grid().height)
        .flat_map(|row| field.row(row).windows(2))
        .map(|pair| (pair[0] - pair[1]).abs())
        .fold(0.0, f32::max)
}

#[test]
fn blend_modes_do_what_they_say_and_leave_no_edge() {
    for (blend, least, most) in [
        ("Max", 3.0..3.1, 13.0..16.0),
        ("Add", 3.0..3.1, 19.0..34.0),
        ("Subtract", -28.0..-13.0, 2.9..3.01),
        ("Replace", 3.0..3.1, 13.0..19.0),
    ] {
        let layers = with_slab(&format!(
            r#"base: 3, spacing: 0.6, stamps: [(shape: Image(path: "slab.r16"), size: 100, height: 10, blend: {blend})]"#
        ));
        let found = extremes(&values(&layers, "out"));
        assert!(least.contains(&(found.0 + 1e-3)) && most.contains(&found.1), "{blend}: {found:?}");
        assert!(steepest(layers.get("out").unwrap()) < 2.5, "{blend}");
    }
}

#[test]
fn each_generator_has_its_own_relief_within_the_height_asked_for() {
    for (shape, digs) in [
        ("Peak", false),
        ("Ridge", false),
        ("Hills", false),
        ("Mesa", false),
        ("Dunes", false),
        ("Crater", true),
        ("MarshPools", true),
    ] {
        let text = stamped(
            "size: Endless",
            &[("a", &format!("spacing: 1.1, stamps: [(shape: {shape}, size: 400, height: 20)]"))],
            "",
        );
        let heights = values(&make(&text, Request::area(square(600.0)).step(4.0)), "out");
        let (least, most) = extremes(&heights);
        assert!((17.0..21.5).contains(&most.max(-least)), "{shape}: {least} to {most}");
        assert_eq!(least < -1.0, digs, "{shape}: {least}");
        assert!(heights.iter().filter(|height| **height == 0.0).count() > heights.len() / 2, "{shape}");
    }
}

#[test]
fn tall_stamps_overflow_their_area_and_take_the_ground_with_a_soft_edge() {
    let lands = [("high", "stamps: [(shape: Dunes, size: 200, height: 90)]"), ("low", "")];
    let request = Request::area(square(900.0)).step(4.0).only(["cells", "out.height", "out.biomes"]);
    let layers = make(&stamped("size: Endless", &lands, "transition: 0"), request);
    let [before, after] = ["cells", "out.biomes"]
        .map(|name| layers.get::<Weights>(name).unwrap().share(0).values().collect::<Vec<_>>());
    let heights = values(&layers, "out.height");
    assert!(
        before.iter().zip(&after).filter(|(before, after)| **before == 0.0 && **after == 1.0).count() > 200
    );
    assert!(after.iter().filter(|share| (0.1..0.9).contains(*share)).count() > 1000);
    assert!(heights.iter().zip(&after).all(|(height, share)| *height < 75.0 || *share == 1.0));

    // Centres lie in the area, so a stamp's radius and a coarse step away from it the ground is flat.
    let near = |at: usize| {
        (0..before.len()).step_by(7).any(|other| {
            before[other] > 0.0 && (other / 450).abs_diff(at / 450).max((other % 450).abs_diff(at % 450)) < 40
        })
    };
    let inner = |at: &usize| (40..410).contains(&(at / 450)) && (40..410).contains(&(at % 450));
    assert!((0..heights.len()).step_by(211).filter(inner).all(|at| heights[at] == 0.0 || near(at)));
}

#[test]
fn a_coast_gives_the_land_asked_for_and_sea_all_round() {
    let lands = [("a", "base: 30, stamps: [(shape: Dunes, size: 500, height: 200)]")];
    let text = stamped("size: Metres(2000, 3000), sea_level: 10", &lands, "coast: (land: 0.4)");
    for seed in 0..4 {
        let layers =
            make(&reseeded(&text, seed), Request::area(Rect::new(0.0, 0.0, 2000.0, 3000.0)).step(10.0));
        let heights = values(&layers, "out");
        let land = heights.iter().filter(|height| **height > 10.0).count() as f32 / heights.len() as f32;
        assert!((0.37..0.5).contains(&land), "{land}");
        let rim =
            (0..heights.len()).filter(|at| [0, 199].contains(&(at % 200)) || [0, 299].contains(&(at / 200)));
        assert!(rim.into_iter().all(|at| heights[at] < 5.0));
    }
    assert_refused(&stamped("size: Endless, sea_level: 0", &lands, "coast: ()"), &["coast", "endless"]);
    assert_refused(&stamped("size: Metres(900, 900)", &lands, "coast: ()"), &["coast", "sea_level"]);
}

#[test]
fn a_missing_image_is_found_whichever_biomes_the_seed_picks() {
    let lands = [("a", ""), ("b", r#"stamps: [(shape: Image(path: "gone.png"), size: 90, height: 9)]"#)];
    let text = stamped("size: Endless", &lands, "")
        .replace("BiomePool()", r#"BiomePool(count: 1, required: ["a"])"#);
    assert_refused(&text, &["`b`", "stamps[0].shape.path", "gone.png"]);
}
