//! The pool, the sites and their cells.

use std::collections::{BTreeMap, BTreeSet};

use ecotone::{Cells, Pool, Request, Sites, Weights};

use crate::{assert_refused, biome, make, pipeline, reseeded, square};

fn layout(size: &str, sections: &[(&str, &str)], voronoi: &str) -> String {
    let biomes: String =
        sections.iter().map(|(name, section)| biome(name, &format!(r#""sites": ({section})"#))).collect();
    pipeline(
        &format!("size: {size}"),
        &biomes,
        &format!(
            r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool"), "out": Voronoi(sites: "sites", {voronoi})"#
        ),
    )
}

#[test]
fn the_pool_holds_the_required_and_draws_the_rest_by_weight() {
    let biomes = [("rare", 1), ("common", 4), ("needed", 0), ("never", 0)]
        .map(|(name, weight)| biome(name, &format!(r#""out": (weight: {weight})"#)));
    let text = pipeline(
        "size: Metres(1, 1)",
        &biomes.concat(),
        r#""out": BiomePool(count: 2, required: ["needed"])"#,
    );
    let mut counts: BTreeMap<String, i32> = BTreeMap::new();
    for seed in 0..400 {
        let layers = make(&reseeded(&text, seed), Request::default());
        *counts
            .entry(layers.get::<Pool>("out").unwrap().0.names().collect::<Vec<_>>().join(" "))
            .or_default() += 1;
    }
    assert!(
        counts.len() == 2 && (counts["common needed"] - 320).abs() < 30 && counts.contains_key("needed rare"),
        "{counts:?}"
    );
    assert_refused(&text.replace("count: 2", "count: 4"), &["count", "cannot pick 4 of the 3"]);
    assert_refused(&text.replace(r#"["needed"]"#, r#"["neded"]"#), &["required[0]", "`needed`"]);
}

#[test]
fn sites_follow_size_and_weight() {
    let text = layout(
        "Metres(4000, 4000)",
        &[("big", "size: (150, 200)"), ("small", "size: (60, 80), weight: 3")],
        "",
    );
    let layers = make(&text, Request::default().only(["sites"]).step(64.0));
    let sites: &Sites = layers.get("sites").unwrap();
    let small = sites.iter().filter(|site| site.class == 1).count() as f64 / sites.len() as f64;
    assert!((0.65..0.85).contains(&small), "{small}");
    for (index, a) in sites.iter().enumerate() {
        assert!([150.0..=200.0, 60.0..=80.0][usize::from(a.class)].contains(&a.size));
        assert!(sites[..index].iter().all(
            |b| ((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)).sqrt() >= (a.size + b.size) / 2.0
        ));
    }
}

#[test]
fn forbidden_biomes_never_touch_and_cells_know_their_neighbours() {
    let sections = [
        ("desert", r#"size: (50, 70), never_beside: ["swamp", "ice"]"#),
        ("grass", "size: (50, 70)"),
        ("ice", r#"size: (40, 60), never_beside: ["ice"]"#),
        ("swamp", "size: (60, 90)"),
    ];
    for (size, seed) in
        ["Metres(500, 400)", "Endless"].into_iter().flat_map(|size| (0..6).map(move |seed| (size, seed)))
    {
        let text =
            reseeded(&layout(size, &sections, "warp: 15, wavelength: 90, blend: 0, resolution: 1"), seed);
        let layers = make(
            &text,
            Request::area(ecotone::Rect::new(0.0, 0.0, 500.0, 400.0)).only(["out.biomes", "out.cells"]),
        );
        let cells: BTreeMap<u64, _> =
            layers.get::<Cells>("out.cells").unwrap().iter().map(|cell| (cell.site.id, cell)).collect();
        let present = cells.values().map(|cell| cell.site.class).collect::<BTreeSet<_>>().len();
        // Only a finite world promises every biome.
        assert!(present >= if size == "Endless" { 3 } else { 4 });
        for cell in cells.values() {
            assert!(cell.outline.len() >= 3 && !cell.neighbours.is_empty());
            for other in cell.neighbours.iter().filter_map(|id| cells.get(id)) {
                assert!(other.neighbours.contains(&cell.site.id));
                assert!(
                    ![(0, 2), (0, 3), (2, 2)].contains(&(cell.site.class, other.site.class)),
                    "{size} {seed}"
                );
            }
        }
        // Two cells can come within a sample of one another at a corner without sharing a border.
        let classes: Vec<u16> =
            layers.get::<Weights>("out.biomes").unwrap().mixes().values().map(|mix| mix.dominant()).collect();
        let borders = classes.chunks(500).flat_map(|row| row.windows(2)).filter(|pair| pair[0] != pair[1]);
        let forbidden = borders.clone().filter(|pair| pair.contains(&0) && !pair.contains(&1)).count();
        assert!(borders.count() > 500 && forbidden <= 4, "{size} {seed}: {forbidden}");
    }
}

#[test]
fn impossible_rules_are_an_error_that_says_so() {
    let apart = [("fire", r#"never_beside: ["ice"]"#), ("ice", "")];
    assert_refused(&layout("Metres(4000, 4000)", &apart, ""), &["`sites`", "impossible", "`fire`", "`ice`"]);
    let two_colours = [("a", r#"never_beside: ["a"]"#), ("b", r#"never_beside: ["b"]"#)];
    assert_refused(&layout("Metres(4000, 4000)", &two_colours, ""), &["impossible", "no layout"]);
    assert_refused(&layout("Endless", &two_colours, ""), &["impossible", "endless"]);
}

#[test]
fn without_warp_each_spot_belongs_to_its_nearest_site() {
    let text = layout(
        "Endless",
        &[("a", "size: (30, 60)"), ("b", "size: 40"), ("c", "size: 50")],
        "warp: 0, blend: 10, resolution: 1",
    );
    let (wide, layers) = (
        make(&text, Request::area(square(300.0)).only(["sites"])),
        make(&text, Request::area(square(100.0)).step(4.0)),
    );
    let (sites, weights): (&Sites, &Weights) = (wide.get("sites").unwrap(), layers.get("out").unwrap());
    let expected = ecotone::Raster::from_fn(weights.mixes().grid(), |x, y| {
        let distance = |site: &ecotone::Site| (site.x - x) * (site.x - x) + (site.y - y) * (site.y - y);
        sites.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap().class
    });
    for (mix, class) in weights.mixes().values().zip(expected.values()) {
        assert!(mix.share(class) >= mix.share(mix.dominant()) - 1e-3);
        assert!((mix.iter().map(|(_, share)| share).sum::<f32>() - 1.0).abs() < 1e-5);
    }
    assert!(weights.mixes().values().any(|mix| mix.iter().count() > 1));
}

#[test]
fn a_world_smaller_than_a_patch_has_one_biome() {
    let text = layout("Metres(20, 20)", &[("a", ""), ("b", "")], "");
    crate::assert_mentions(
        &ecotone_testkit::from_text(&text).unwrap().warnings()[0].message,
        &["too few patches"],
    );
    let layers = make(&text, Request::default());
    assert_eq!(layers.get::<Weights>("out").unwrap().present().iter().filter(|present| **present).count(), 1);
}

#[test]
fn limits_keep_a_biome_few_and_inland() {
    let biomes =
        biome("peaks", r#""sites": (size: 100, weight: 5)"#) + &biome("plain", r#""sites": (size: 100)"#);
    let stages = r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool", limits: {"peaks": (most: 2, margin: 300)}), "out": Voronoi(sites: "sites")"#;
    let text = pipeline("size: Metres(1000, 1000)", &biomes, stages);
    for seed in 0..8 {
        let layers = make(&reseeded(&text, seed), Request::default().only(["sites"]));
        let peaks: Vec<_> = layers
            .get::<ecotone::Sites>("sites")
            .unwrap()
            .iter()
            .filter(|site| site.class == 0)
            .copied()
            .collect();
        assert!(
            (1..=2).contains(&peaks.len())
                && peaks.iter().all(|it| it.x.min(it.y) >= 300.0 && it.x.max(it.y) < 700.0)
        );
    }
    assert_refused(&text.replace(r#"{"peaks": ("#, r#"{"peak": ("#), &["limits.peak", "`peaks`"]);
}
