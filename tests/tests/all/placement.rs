//! The rules that everything is scattered by, checked by brute force.

use std::collections::BTreeSet;

use ecotone::{Field, Instance, Instances, Layers, Rect, Request, Weights};

use crate::{biome, make, pipeline, reseeded, square};

const AREA: Rect = Rect::new(-100.0, -100.0, 100.0, 100.0);

/// Stages over hilly `ground` and a `mask`, with biomes `a` and `b` in `cells`.
pub(crate) fn world(sections: [&str; 2], stages: &str) -> String {
    let biomes = [("a", sections[0]), ("b", sections[1])]
        .map(|(name, section)| biome(name, &format!(r#""sites": (size: 70), {section}"#)));
    let base = r#""hills": Noise(wavelength: 90, octaves: 2), "ground": Remap(input: "hills", from: (-1, 1), to: (-20, 40)),
        "mask": Noise(wavelength: 50, octaves: 1), "pool": BiomePool(), "sites": PoissonSites(pool: "pool"),
        "cells": Voronoi(sites: "sites", warp: 10, blend: 25)"#;
    pipeline("size: Endless, sea_level: 0", &biomes.concat(), &format!("{base}, {stages}"))
}

pub(crate) fn run(text: &str, extra: &[&str]) -> Layers {
    make(text, Request::area(AREA).chunk(64.0).only([&["out", "ground", "mask", "cells"], extra].concat()))
}

/// The instances of a kind, or of all for `""`, that are clear of the area's rim.
pub(crate) fn of(layers: &Layers, layer: &str, kind: &str) -> Vec<Instance> {
    let instances: &Instances = layers.get(layer).unwrap();
    let found: Vec<_> = instances
        .iter()
        .filter(|it| {
            square(98.0).contains(it.x, it.y) && (kind.is_empty() || instances.kind(it).name == kind)
        })
        .copied()
        .collect();
    assert!(!found.is_empty(), "no {kind} in {layer}");
    found
}

pub(crate) fn field<'a>(layers: &'a Layers, name: &str) -> &'a Field {
    layers.get(name).unwrap()
}

pub(crate) fn distance(a: &Instance, b: &Instance) -> f64 {
    ((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)).sqrt()
}

pub(crate) fn too_close(instances: &[Instance]) -> usize {
    let pairs = instances.iter().enumerate().flat_map(|(at, a)| instances[..at].iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| distance(a, b) < f64::from(a.spacing + b.spacing) / 2.0).count()
}

pub(crate) fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let values: Vec<f32> = values.collect();
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn instances_keep_their_spacing_their_limits_and_clear_of_what_they_avoid() {
    let sections = [
        r#""out": (items: [(kind: "oak", spacing: (3, 9), collision: 0.5, scale: (1, 2), slope: (5, 20))])"#,
        r#""out": (items: [(kind: "reed", spacing: (1, 2), collision: 0.1, height: (-2, 4))])"#,
    ];
    let stages = r#""rocks": Scatter(ground: "ground", items: [(kind: "rock", spacing: (10, 30), collision: 2, scale: (0.5, 2))]),
        "out": Scatter(ground: "ground", biomes: "cells", avoid: ["rocks"])"#;
    for seed in 1..4 {
        let layers = run(&reseeded(&world(sections, stages), seed), &["rocks"]);
        let (all, rocks, ground) =
            (of(&layers, "out", ""), of(&layers, "rocks", ""), field(&layers, "ground"));
        assert_eq!(too_close(&all) + too_close(&rocks), 0);
        assert_eq!(all.iter().map(|it| it.id).collect::<BTreeSet<_>>().len(), all.len());
        assert!(all.iter().all(|it| {
            rocks.iter().all(|rock| distance(it, rock) >= f64::from(it.collision) + f64::from(rock.collision))
        }));
        assert!(all.iter().all(|it| it.z == ground.sample(it.x, it.y)));
        assert!(of(&layers, "out", "reed").iter().all(|reed| (-2.0..=4.0).contains(&reed.z)));
        for oak in of(&layers, "out", "oak") {
            let (_, [east, north]) = ground.surface(oak.x, oak.y);
            assert!(oak.z >= 0.0 && (0.087..0.364).contains(&(east * east + north * north).sqrt()));
            assert!((1.0..=2.0).contains(&oak.scale) && oak.collision == 0.5 * oak.scale);
            assert!(layers.get::<Weights>("cells").unwrap().mixes().nearest(oak.x, oak.y).share(0) > 0.0);
        }
    }
}

#[test]
fn weights_variants_and_chance_set_the_counts() {
    let items = r#"(kind: "a", spacing: 1.5, weight: 3, variants: {"x": 1, "y": 4}, height: (-99, 99)), (kind: "b", spacing: 3, chance: 0.5, height: (-99, 99))"#;
    let layers =
        run(&world(["", ""], &format!(r#""out": Scatter(ground: "ground", items: [{items}])"#)), &[]);
    let (a, b, all) =
        (of(&layers, "out", "a"), of(&layers, "out", "b"), layers.get::<Instances>("out").unwrap());
    assert!((4.5..8.0).contains(&(a.len() as f32 / b.len() as f32)), "{} to {}", a.len(), b.len());
    assert!((mean(a.iter().map(|it| f32::from(all.kind(it).variant == "y"))) - 0.8).abs() < 0.03);
    assert!((mean(a.iter().map(|it| it.yaw)) - 180.0).abs() < 6.0);
}

#[test]
fn species_mix_across_a_blend_in_proportion() {
    let sections = ["oak", "fir"].map(|kind| format!(r#""out": (items: [(kind: "{kind}", spacing: 1.5)])"#));
    let layers =
        run(&world([&sections[0], &sections[1]], r#""out": Trees(ground: "ground", biomes: "cells")"#), &[]);
    let (trees, biomes): (&Instances, &Weights) = (layers.get("out").unwrap(), layers.get("cells").unwrap());
    for band in [0.1..0.4, 0.6..0.9] {
        let here: Vec<_> = of(&layers, "out", "")
            .into_iter()
            .map(|it| (biomes.sample(it.x, it.y).share(0), trees.kind(&it).name == "oak"))
            .filter(|(share, _)| band.contains(share))
            .collect();
        assert!(
            (mean(here.iter().map(|it| it.0)) - mean(here.iter().map(|it| f32::from(it.1)))).abs() < 0.07
        );
    }
}

#[test]
fn trees_thin_and_shorten_toward_a_clearing_and_details_take_their_side() {
    let section = r#""out": (items: [(kind: "oak", spacing: 2, height: (-99, 99))]),
        "small": (forest: [(kind: "fern", spacing: 2)], clearing: [(kind: "grass", spacing: 2)], items: [(kind: "stone", spacing: 3)])"#;
    let common = r#"ground: "ground", biomes: "cells", forest: "mask", edge: (-0.2, 0.2)"#;
    let layers = run(
        &world([section; 2], &format!(r#""out": Trees({common}), "small": Details({common})"#)),
        &["small"],
    );
    let (mask, trees) = (field(&layers, "mask"), of(&layers, "out", ""));
    let within = |band: std::ops::Range<f32>| {
        let here: Vec<_> = trees.iter().filter(|it| band.contains(&mask.sample(it.x, it.y))).collect();
        (
            here.len() as f32 / mask.values().filter(|value| band.contains(value)).count() as f32,
            mean(here.iter().map(|it| it.scale)),
        )
    };
    let (clearing, edge, wood) = (within(-1.0..-0.2), within(-0.1..0.05), within(0.2..1.0));
    assert!(
        clearing.0 == 0.0 && (0.25..0.6).contains(&(edge.0 / wood.0)) && wood.0 > 0.135,
        "{edge:?} {wood:?}"
    );
    assert!(edge.1 < 0.8 && wood.1 == 1.0);

    assert!(of(&layers, "small", "fern").iter().all(|it| mask.sample(it.x, it.y) > -0.2));
    assert!(of(&layers, "small", "grass").iter().all(|it| mask.sample(it.x, it.y) < 0.2));
    assert_eq!(["fern", "grass", "stone"].map(|kind| too_close(&of(&layers, "small", kind))), [0; 3]);
    assert!(too_close(&of(&layers, "small", "")) > 100);
}

#[test]
fn a_mask_thinner_than_the_survey_still_fills() {
    let stages = r#""line": Math(a: "mask", op: Difference, b: 0), "strip": Remap(input: "line", from: (0.015, 0.02), to: (1, 0)),
        "out": Scatter(ground: "ground", mask: "strip", items: [(kind: "post", spacing: 1, height: (-99, 99))])"#;
    let layers = run(&world(["", ""], stages), &["strip"]);
    let density = of(&layers, "out", "").len() as f32 / field(&layers, "strip").values().sum::<f32>();
    assert!((0.5..0.72).contains(&density), "{density}");
}

#[test]
fn rocks_cluster_lean_with_the_slope_and_sink() {
    let section = r#""out": (items: [(kind: "lone", spacing: 12, collision: 1, align: 1, wobble: 0, sink: 0.25),
        (kind: "heap", spacing: 1.5, collision: 0.5, align: 0, wobble: 10, sink: 0, cluster: (spacing: 40, radius: 6))])"#;
    let layers = run(&world([section; 2], r#""out": Rocks(ground: "ground", biomes: "cells")"#), &[]);
    let slope = |it: &Instance| field(&layers, "ground").surface(it.x, it.y).1;
    for rock in of(&layers, "out", "lone") {
        let [east, north] = slope(&rock);
        let length = (1.0 + east * east + north * north).sqrt();
        assert!(
            (rock.tilt[0] + east / length).abs() < 0.01
                && (rock.tilt[1] + north / length).abs() < 0.01
                && rock.sink == 0.25
        );
    }
    let heaps = of(&layers, "out", "heap");
    for rock in &heaps {
        let [east, north] = slope(rock);
        assert!((rock.sink - 0.5 * (east * east + north * north).sqrt()).abs() < 0.01);
        assert!((rock.tilt[0] * rock.tilt[0] + rock.tilt[1] * rock.tilt[1]).sqrt() <= 0.174);
    }
    // Spread evenly, so few would have next to no company.
    let company =
        mean(heaps.iter().map(|a| heaps.iter().filter(|b| distance(a, b) < 4.0).count() as f32 - 1.0));
    assert!(heaps.len() < 500 && company > 3.0, "{} with {company} each", heaps.len());
}

#[test]
fn a_new_species_moves_nothing_in_another_biome_or_of_another_kind() {
    let (oaks, moss) = (r#"(kind: "oak", spacing: (3, 6))"#, r#"(kind: "moss", spacing: 0.5)"#);
    let places = |stage: &str, a: &str, b: &str| {
        let sections = [a, b].map(|items| format!(r#""out": (items: [{items}])"#));
        let layers = run(
            &world(
                [&sections[0], &sections[1]],
                &format!(r#""out": {stage}(ground: "ground", biomes: "cells")"#),
            ),
            &[],
        );
        of(&layers, "out", "oak").iter().map(|it| (it.id, it.x, it.y, it.yaw)).collect::<Vec<_>>()
    };
    assert_eq!(places("Trees", oaks, ""), places("Trees", oaks, moss));
    assert_eq!(places("Details", oaks, ""), places("Details", &format!("{moss}, {oaks}"), ""));
}

#[test]
fn a_kind_listed_for_woods_and_clearings_has_each_ones_density() {
    let section = r#""out": (forest: [(kind: "grass", spacing: 4, height: (-99, 99))], clearing: [(kind: "grass", spacing: 1, height: (-99, 99))])"#;
    let layers = run(
        &world([section; 2], r#""out": Details(ground: "ground", biomes: "cells", forest: "mask")"#),
        &[],
    );
    let (mask, grass) = (field(&layers, "mask"), of(&layers, "out", ""));
    for (band, density) in [(-1.0..-0.25, 0.6), (0.3..1.0, 0.6 / 16.0)] {
        let found = grass.iter().filter(|it| band.contains(&mask.sample(it.x, it.y))).count() as f32
            / mask.values().filter(|value| band.contains(value)).count() as f32;
        assert!((0.8..1.1).contains(&(found / density)), "{found}");
    }
}
