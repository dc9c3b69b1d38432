//! Needs, patches and textures.

use std::collections::BTreeMap;

use ecotone::{Instance, Request, Weights};

use crate::placement::{distance, field, mean, of, run, too_close, world};
use crate::{assert_refused, make, square};

fn scatter(items: &str) -> String {
    world(["", ""], &format!(r#""out": Scatter(ground: "ground", items: [{items}])"#))
}

#[test]
fn each_spot_goes_to_what_fits_it_by_weight_and_none_is_wasted() {
    let layers = run(
        &scatter(
            r#"(kind: "kelp", spacing: 1.5, needs: [Undersea]),
            (kind: "cactus", spacing: 6, weight: 50, needs: [Field(of: "mask", within: (-1, 0))]),
            (kind: "fern", spacing: 1.5, weight: 3, needs: [Field(of: "mask", within: (0, 1))]),
            (kind: "moss", spacing: 1.5, needs: [Field(of: "mask", within: (0, 1))])"#,
        ),
        &[],
    );
    let (ground, mask) = (field(&layers, "ground"), field(&layers, "mask"));
    let [kelp, cactus, fern, moss] = ["kelp", "cactus", "fern", "moss"].map(|kind| of(&layers, "out", kind));
    assert!(
        kelp.iter().all(|it| it.z <= 0.0)
            && cactus.iter().all(|it| it.z >= 0.0 && mask.sample(it.x, it.y) <= 0.0)
    );
    assert!(fern.iter().chain(&moss).all(|it| it.z >= 0.0 && mask.sample(it.x, it.y) >= 0.0));
    assert!((2.5..3.6).contains(&(fern.len() as f32 / moss.len() as f32)));
    assert_eq!(too_close(&of(&layers, "out", "")), 0);
    // Though the cactus is the heaviest, it takes no spot from the ferns.
    let damp = ground.zip(mask, |height, mask| f32::from(height > 0.0 && mask > 0.0)).values().sum::<f32>();
    assert!((fern.len() + moss.len()) as f32 / damp > 0.78 * 0.6 / 2.25);
}

#[test]
fn a_soft_edge_thins_and_then_ends() {
    let layers = run(
        &scatter(
            r#"(kind: "grass", spacing: 1, needs: [Height(within: (0, 8), soft: 12), Slope(within: (0, 90))])"#,
        ),
        &[],
    );
    let (ground, grass) = (field(&layers, "ground"), of(&layers, "out", ""));
    let density = |band: std::ops::Range<f32>| {
        grass.iter().filter(|it| band.contains(&it.z)).count() as f32
            / ground.values().filter(|height| band.contains(height)).count() as f32
    };
    let densities = [1.0..7.0, 11.0..13.0, 15.0..17.0, 20.0..99.0].map(density);
    assert!(
        densities.is_sorted_by(|a, b| a > b) && densities[0] > 0.53 && densities[3] == 0.0,
        "{densities:?}"
    );
}

#[test]
fn pandas_stand_near_bamboo_and_not_just_any_plant() {
    let stages = r#""plants": Scatter(ground: "ground", items: [(kind: "bamboo", spacing: 12), (kind: "oak", spacing: 12, weight: 4)]),
        "out": Scatter(ground: "ground", items: [(kind: "panda", spacing: 2, needs: [Near(layer: "plants", kind: "bamboo", distance: 4, soft: 2)])])"#;
    let text = world(["", ""], stages);
    let (pandas, wide) =
        (of(&run(&text, &[]), "out", ""), make(&text, Request::area(square(110.0)).only(["plants"])));
    let plants: &ecotone::Instances = wide.get("plants").unwrap();
    let nearest = |panda: &Instance| {
        plants
            .iter()
            .filter(|it| plants.kind(it).name == "bamboo")
            .map(|it| distance(panda, it))
            .fold(f64::MAX, f64::min)
    };
    assert!(
        pandas.len() > 100
            && pandas.iter().all(|panda| nearest(panda) < 6.0)
            && pandas.iter().any(|panda| nearest(panda) > 4.5)
    );
    assert_refused(
        &text.replace(r#"kind: "bamboo", distance"#, r#"kind: "bambo", distance"#),
        &["needs[0].kind", "`bamboo`"],
    );
}

#[test]
fn a_patch_has_its_chance_and_can_hold_just_one() {
    let squares = |patch: &str| {
        let mut counts: BTreeMap<(i64, i64), u32> = BTreeMap::new();
        let layers = run(
            &scatter(&format!(r#"(kind: "a", spacing: 2, height: (-99, 99), patch: (size: 10, {patch}))"#)),
            &[],
        );
        let instances: &ecotone::Instances = layers.get("out").unwrap();
        instances.iter().for_each(|it| {
            *counts.entry(((it.x / 10.0).floor() as i64, (it.y / 10.0).floor() as i64)).or_default() += 1
        });
        counts
    };
    let (some, single, both) =
        (squares("chance: 0.3"), squares("single: true"), squares("chance: 0.3, single: true"));
    assert!((95..145).contains(&some.len()) && some.values().all(|count| *count > 8));
    assert!(
        single.len() == 400
            && single.values().chain(both.values()).all(|count| *count == 1)
            && both.keys().eq(some.keys())
    );
}

#[test]
fn textures_cover_every_sample_in_coherent_patches_by_weight() {
    let lowland = "needs: [Height(within: (0, 15))]";
    let stages = format!(
        r##""out": Textures(ground: "ground", patch: 30, blend: 0, resolution: 1, textures: [
        (name: "grass", colour: "#00aa00", weight: 3, {lowland}), (name: "clover", colour: "#00cc00", {lowland})])"##
    );
    let layers = make(&world(["", ""], &stages), Request::area(square(400.0)).only(["out", "ground"]));
    let (weights, ground): (&Weights, _) = (layers.get("out").unwrap(), field(&layers, "ground"));
    let names: Vec<&str> = weights
        .mixes()
        .values()
        .map(|mix| weights.legend()[usize::from(mix.dominant())].name.as_str())
        .collect();
    for (name, height) in names.iter().zip(ground.values()) {
        assert!(if height < 0.0 {
            *name == "seabed"
        } else if height > 15.0 {
            *name == "soil"
        } else {
            ["grass", "clover"].contains(name)
        });
    }
    let grass = mean(
        names
            .iter()
            .filter(|name| ["grass", "clover"].contains(name))
            .map(|name| f32::from(*name == "grass")),
    );
    assert!((grass - 0.75).abs() < 0.05, "{grass}");
    assert!(mean(names.windows(2).map(|pair| f32::from(pair[0] != pair[1]))) < 0.07);
}

#[test]
fn a_habitat_narrower_than_the_coarse_samples_still_fills() {
    let count = |limit: &str| {
        let layers =
            make(&scatter(&format!(r#"(kind: "palm", spacing: 12, {limit})"#)), Request::area(square(600.0)));
        layers.get::<ecotone::Instances>("out").unwrap().len() as f32
    };
    let (plain, needy) = (count("height: (0, 2)"), count("needs: [Height(within: (0, 2))]"));
    assert!(plain > 100.0 && (0.85..1.15).contains(&(needy / plain)), "{plain} {needy}");
    assert_refused(
        &scatter(r#"(kind: "a", spacing: 2, needs: [Slope(within: 30)])"#),
        &["needs[0].within", "range"],
    );
    assert_refused(
        &scatter(r#"(kind: "a", spacing: 2, needs: [Undersea, Height(within: (5, 20))])"#),
        &["needs", "under the sea"],
    );
}
