//! Rock, shores, river beds and woods up close.

use ecotone::{Field, Instances, Layers, Rect, Request, Source, Weights};
use ecotone_testkit::from_text;

use crate::{biome, pipeline, reseeded};

const BEDS: &str = r##"(beds: [(name: "hard", colour: "#aaa", thickness: 20, hardness: 4), (name: "soft", colour: "#555", thickness: 20, hardness: 0.5)])"##;

/// Some outputs of a whole world of 512 m.
fn made(ground: &str, stages: &str, outputs: &[&str]) -> Layers {
    let stages = format!(r#""g": Formula(formula: "{ground}"), {stages}"#);
    let world = from_text(&pipeline("size: Metres(512, 512), sea_level: 0", "", &stages)).unwrap();
    world.generate(&Request::default().only(outputs.iter().copied())).unwrap()
}

fn mean(field: &Field, area: Rect) -> f32 {
    let part = field.view(ecotone::Grid::within(area, 1.0));
    part.values().sum::<f32>() / part.grid().len() as f32
}

fn band(x0: f64, x1: f64) -> Rect {
    Rect::new(x0, 60.0, x1, 450.0)
}

/// The mean rise per metre eastward in the hard beds and in the soft ones, within some heights.
fn slopes_by_bed(height: &Field, heights: std::ops::Range<f32>) -> [f32; 2] {
    let mut sums = [[0.0_f32; 2]; 2];
    for pair in (60..450).flat_map(|row| height.row(row).windows(2)).filter(|pair| heights.contains(&pair[0]))
    {
        let own = &mut sums[usize::from(pair[0] % 40.0 >= 20.0)];
        *own = [own[0] + (pair[1] - pair[0]).abs(), own[1] + 1.0];
    }
    sums.map(|[sum, count]| sum / count)
}

#[test]
fn a_cliff_is_bare_and_ledged_and_has_scree_under_it() {
    let stages = format!(
        r##""out": Outcrops(ground: "g", geology: {BEDS}), "rock": Strata(input: "out", geology: {BEDS}, ledges: 0),
        "paint": Textures(ground: "out", bedrock: "rock.beds", bare: "out.bare", textures: [(name: "grass", colour: "#583")])"##
    );
    let ground = "5 + 0.5 * clamp(x - 100, 0, 100) + 1.5 * clamp(x - 200, 0, 120) + 0.5 * max(x - 320, 0)";
    let layers = made(ground, &stages, &["out.height", "out.bare", "out.scree", "paint.", "g."]);
    let [height, bare, scree, given] =
        ["out.height", "out.bare", "out.scree", "g."].map(|name| layers.get::<Field>(name).unwrap());
    assert!(mean(bare, band(215.0, 305.0)) > 0.9 && mean(bare, band(0.0, 180.0)) < 0.02);
    assert!(
        mean(scree, band(160.0, 190.0)) > 0.5 && mean(scree, band(335.0, 500.0)) < 0.01,
        "scree lies only below"
    );
    assert_eq!(mean(height, band(0.0, 80.0)), mean(given, band(0.0, 80.0)));
    let [hard, soft] = slopes_by_bed(height, 80.0..200.0);
    assert!(hard > 1.6 * soft, "{hard} and {soft}");
    let paint: &Weights = layers.get("paint.").unwrap();
    let grass = paint.share(paint.legend().find("grass").unwrap());
    assert!(mean(&grass, band(215.0, 305.0)) < 0.1 && mean(&grass, band(0.0, 150.0)) > 0.95);
}

#[test]
fn erosion_leaves_hard_beds_steeper() {
    let stage = format!(
        r#""out": Erosion(ground: "g", geology: {BEDS}, depth: 1000, basins: 0, deposition: 0, resolution: 4)"#
    );
    let layers = made("x / 2", &stage, &["out.height"]);
    let [hard, soft] = slopes_by_bed(layers.get("out.height").unwrap(), 20.0..140.0);
    assert!(hard > 1.2 * soft, "{hard} and {soft}");
}

#[test]
fn a_hard_shore_has_a_cliff_and_a_soft_one_a_beach() {
    let [soft, hard] = ["0", "3"].map(|hardness| {
        let layers = made(
            "(x - 200) / 5",
            &format!(r#""out": Shore(ground: "g", hardness: {hardness})"#),
            &["out.height", "out.beach"],
        );
        let [height, beach] = ["out.height", "out.beach"].map(|name| layers.get::<Field>(name).unwrap());
        let steepest = (60..450)
            .flat_map(|row| height.row(row).windows(2))
            .map(|pair| pair[1] - pair[0])
            .fold(0.0, f32::max);
        (steepest, mean(beach, band(200.0, 206.0)))
    });
    assert!(soft.0 < 0.4 && soft.1 > 0.9 && hard.0 > 1.0 && hard.1 < 0.2, "{soft:?} and {hard:?}");
}

#[test]
fn a_river_has_pools_and_bars_and_runs_dry_where_it_is_told() {
    let stages = r#""rivers": Rivers(ground: "g", source: 0.03, width: 40, meander: 0, resolution: 4), "sand": Formula(formula: "x < 120"),
        "out": Water(ground: "g", dry: "sand")"#;
    let layers = made("2 + x / 60 + abs(y - 256) / 8", stages, &["out.depth", "out.gravel"]);
    let [depth, gravel] = ["out.depth", "out.gravel"].map(|name| layers.get::<Field>(name).unwrap());
    let across = |field: &Field, x: i64| (200..312).filter(|y| field.at(x, *y) > 0.05).count() as f32;
    let shares: Vec<f32> = (130..330).map(|x| across(depth, x) / across(gravel, x)).collect();
    let [least, most] = [f32::min, f32::max].map(|pick| shares.iter().copied().reduce(pick).unwrap());
    assert!(least > 0.1 && least < 0.65 && most > 0.8, "{least} to {most}");
    assert!((20..110).all(|x| across(depth, x) == 0.0 && across(gravel, x) > 5.0));
}

#[test]
fn woods_line_a_stream_and_give_out_at_the_tree_line() {
    let stages = r#""rivers": Rivers(ground: "g", source: 0.03, resolution: 4), "damp": Formula(formula: "0.4"),
        "wild": Woodland(ground: "g", wetness: "damp", waters: ["rivers"], leaning: -0.3, tree_line: 60),
        "out": Trees(ground: "g", forest: "wild.forest", growth: "wild.growth", items: [(kind: "oak", spacing: 4)])"#;
    let layers = made("2 + x / 60 + abs(y - 256) / 3", stages, &["out."]);
    let trees: &Instances = layers.get("out.").unwrap();
    let count = |from: f64, to: f64| {
        trees.iter().filter(|it| it.x < 350.0 && (from..to).contains(&(it.y - 256.0).abs())).count()
    };
    assert!(
        count(0.0, 20.0) > 2 * count(70.0, 90.0) && count(225.0, 256.0) == 0,
        "{} and {}",
        count(0.0, 20.0),
        count(70.0, 90.0)
    );
    assert!(trees.iter().any(|it| it.scale > 0.95) && trees.iter().any(|it| it.scale < 0.7));
}

#[test]
fn a_pool_has_exactly_one_of_its_rivals() {
    let biomes = ["a", "b", "c", "d"].map(|name| biome(name, "")).concat();
    let text =
        pipeline("size: Metres(64, 64)", &biomes, r#""out": BiomePool(count: 2, one_of: ["a", "b", "c"])"#);
    let pools: std::collections::BTreeSet<String> = (0..20)
        .map(|seed| from_text(&reseeded(&text, seed)).unwrap().legend_of("out").unwrap().names().collect())
        .collect();
    assert_eq!(Vec::from_iter(pools), ["ad", "bd", "cd"]);
}
