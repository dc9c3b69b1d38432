//! The lookup table, region points, and biome instances.

use std::collections::{BTreeMap, BTreeSet};

use ecotone::{BiomeInstances, BiomeTable, Cells, Field, Instances, Rect, Request, Sites, Source, Weights};
use ecotone_testkit::from_text;

use crate::{assert_mentions, assert_refused, biome, make, pipeline, reseeded, square};

const WOOD: &str = r#""out": (names: ["Forest of {}"], options: {"tree": {"oak": 3, "pine": 1}, "floor": {"fern": 1, "moss": 1}}, never: [("moss", "oak")], density: (0.3, 1)),
    "trees": (items: [(kind: "oak", spacing: 3, needs: [Instance(of: "out", chose: "oak")]), (kind: "pine", spacing: 3, needs: [Instance(of: "out", chose: "pine")])])"#;

/// Three biomes by moisture alone, in patches some four points across.
fn regions(extent: u32) -> String {
    let home = |name: &str, moisture: f32, more: &str| {
        biome(name, &format!(r#""table": (elevation: 0, moisture: {moisture}, temperature: 0), {more}"#))
    };
    let stages = format!(
        r#""wet": Noise(wavelength: 70, octaves: 2), "table": LookupTable(elevation: (-9, 9), moisture: (-1, 1), temperature: (-9, 9)),
        "flat": Math(a: 0, op: Add, b: 0), "points": RegionPoints(table: "table", elevation: "flat", moisture: "wet", temperature: "flat", spacing: 16),
        "biomes": PointBlend(sites: "points"), "cells": Voronoi(sites: "points", warp: 0, blend: 0),
        "out": BiomeInstances(sites: "points", biomes: "biomes", extent: {extent}), "trees": Trees(ground: "flat", biomes: "biomes")"#
    );
    pipeline(
        "size: Endless",
        &[home("dry", -0.5, ""), home("mild", 0.0, ""), home("wood", 0.5, WOOD)].concat(),
        &stages,
    )
}

#[test]
fn the_table_gives_each_cell_to_the_nearest_home_and_points_take_theirs() {
    let layers = make(&regions(150), Request::area(square(200.0)).only(["table", "points", "wet"]));
    let (table, points, wet): (&BiomeTable, &Sites, &Field) =
        (layers.get("table").unwrap(), layers.get("points").unwrap(), layers.get("wet").unwrap());
    assert_eq!(
        [-7.0, -0.3, -0.2, 0.2, 0.3, 7.0].map(|moisture| table.class([5.0, moisture, -99.0])),
        [0, 0, 1, 1, 2, 2]
    );
    assert!((points.len() as f32 / 625.0 - 1.0).abs() < 0.06);
    let inner = points.iter().filter(|point| square(198.0).contains(point.x, point.y));
    assert!(
        inner.filter(|point| point.class != table.class([0.0, wet.sample(point.x, point.y), 0.0])).count()
            < 20
    );
    let twins = regions(150).replace("moisture: -0.5", "moisture: 0");
    assert_mentions(&from_text(&twins).unwrap().warnings()[0].message, &["`mild`", "no cell"]);
}

#[test]
fn blended_weights_sum_to_one_change_smoothly_and_favour_no_direction() {
    let layers = make(&regions(150), Request::area(square(400.0)).only(["biomes"]));
    let weights: &Weights = layers.get("biomes").unwrap();
    assert!(
        weights
            .mixes()
            .values()
            .all(|mix| (mix.iter().map(|(_, share)| share).sum::<f32>() - 1.0).abs() < 1e-5)
    );
    let (share, mut directions) = (weights.share(1), [0.0_f32; 4]);
    for (x, y) in (-398..398).flat_map(|y| (-398..398).map(move |x| (x, y))) {
        let (east, north) =
            (share.at(x + 1, y) - share.at(x - 1, y), share.at(x, y + 1) - share.at(x, y - 1));
        assert!(east.abs() < 0.85);
        // Along the two axes, and along the two diagonals.
        let along = [east.abs(), north.abs(), (east + north).abs() * 0.707, (east - north).abs() * 0.707];
        directions.iter_mut().zip(along).for_each(|(sum, change)| *sum += change);
    }
    assert!(directions.iter().all(|sum| (sum / directions[0] - 1.0).abs() < 0.06), "{directions:?}");
}

#[test]
fn a_small_patch_is_one_instance_and_a_large_one_is_split_within_the_extent() {
    for seed in 1..4 {
        let text = reseeded(&regions(150), seed)
            .replace(r#"biomes: "biomes", extent"#, r#"biomes: "cells", extent"#);
        let layers = make(&text, Request::area(square(500.0)).only(["out", "cells.cells"]));
        let (named, cells): (&BiomeInstances, &Cells) =
            (layers.get("out").unwrap(), layers.get("cells.cells").unwrap());
        let by_id: BTreeMap<u64, _> = cells.iter().map(|cell| (cell.site.id, cell)).collect();
        let known: BTreeMap<u64, _> =
            named.present().into_iter().map(|instance| (instance.id, instance)).collect();
        let (mut seen, mut whole, mut split) = (BTreeSet::new(), 0, 0);
        for first in cells.iter() {
            let mut patch = Vec::from_iter(seen.insert(first.site.id).then_some(first));
            let mut next = 0;
            while let Some(cell) = patch.get(next).copied() {
                patch.extend(
                    cell.neighbours
                        .iter()
                        .filter_map(|id| by_id.get(id))
                        .filter(|other| other.site.class == cell.site.class && seen.insert(other.site.id)),
                );
                next += 1;
            }
            let owners: Vec<_> = patch.iter().filter_map(|cell| known.get(&cell.site.id)).collect();
            let span = |along: fn(&ecotone::Site) -> f64| {
                patch.iter().map(|cell| along(&cell.site)).fold(f64::MIN, f64::max)
                    - patch.iter().map(|cell| along(&cell.site)).fold(f64::MAX, f64::min)
            };
            if span(|site| site.x).max(span(|site| site.y)) > 300.0 {
                assert!(owners.len() > 1);
                split += 1;
            } else if span(|site| site.x).max(span(|site| site.y)) <= 150.0
                && !patch.is_empty()
                && patch.iter().all(|cell| square(450.0).contains(cell.site.x, cell.site.y))
            {
                let x = patch.iter().map(|cell| cell.site.x).sum::<f64>() / patch.len() as f64;
                assert!(
                    owners.len() == 1
                        && (owners[0].centroid[0] - x).abs() < 0.01
                        && owners[0].class == first.site.class
                );
                whole += 1;
            }
        }
        assert!(whole > 30 && split > 0, "{whole} {split}");
        for instance in known.values() {
            let area = named.ids().bounds_of(|id| id == instance.id).unwrap();
            assert!(area.width().max(area.height()) < 150.0 + 4.0 * 16.0);
            let mutual = |border: &ecotone::Border| {
                known.get(&border.id).is_none_or(|other| {
                    other.name == border.name && other.borders.iter().any(|back| back.id == instance.id)
                })
            };
            assert!(!instance.borders.is_empty() && instance.borders.iter().all(mutual));
        }
    }
}

#[test]
fn instances_that_touch_on_the_map_list_one_another() {
    let layers = make(&regions(150), Request::area(square(400.0)).only(["out"]));
    let named: &BiomeInstances = layers.get("out").unwrap();
    let ids = named.ids().to_vec();
    let pairs = (0..ids.len() - 800)
        .filter(|at| at % 800 < 799)
        .flat_map(|at| [[ids[at], ids[at + 1]], [ids[at], ids[at + 800]]]);
    let pairs: BTreeSet<[u64; 2]> = pairs.filter(|[a, b]| a != b && *a != 0 && *b != 0).collect();
    let known: BTreeMap<u64, _> =
        named.present().into_iter().map(|instance| (instance.id, instance)).collect();
    let missed = pairs.iter().filter(|[a, b]| known[a].borders.iter().all(|border| border.id != *b)).count();
    assert!(pairs.len() > 300 && missed * 100 < pairs.len(), "{missed} of {}", pairs.len());
}

#[test]
fn an_instance_is_the_same_from_whichever_side_it_is_reached() {
    let (text, corner) = (regions(150), 1e7);
    let wide =
        make(&text, Request::area(Rect::new(corner, -corner, corner + 300.0, 300.0 - corner)).only(["out"]));
    let world = from_text(&text).unwrap();
    for step in 0..40 {
        let (x, y) = (corner + f64::from(step) * 7.3, f64::from(step * 37 % 290) + 0.2 - corner);
        let here = world.around(x, y, &["out", "biomes"]).unwrap();
        let instance = here.get::<BiomeInstances>("out").unwrap().at(x, y).unwrap();
        assert_eq!(Some(instance), wide.get::<BiomeInstances>("out").unwrap().at(x, y));
        assert_eq!(instance.class, here.get::<Weights>("biomes").unwrap().mixes().nearest(x, y).dominant());
    }
}

#[test]
fn instances_pick_by_weight_within_the_exclusions_and_their_trees_follow() {
    let layers = make(&regions(150), Request::area(square(700.0)).only(["out", "trees", "biomes"]));
    let (named, trees): (&BiomeInstances, &Instances) =
        (layers.get("out").unwrap(), layers.get("trees").unwrap());
    let woods: Vec<_> = named.present().into_iter().filter(|instance| instance.class == 2).collect();
    assert!(woods.iter().all(|wood| wood.name.starts_with("Forest of ")
        && (&*wood.choices["tree"], &*wood.choices["floor"]) != ("oak", "moss")));
    assert!(woods.iter().map(|wood| &wood.name).collect::<BTreeSet<_>>().len() > woods.len() * 9 / 10);
    let oaks = woods.iter().filter(|wood| wood.choices["tree"] == "oak").count() as f32 / woods.len() as f32;
    assert!((0.48..0.72).contains(&oaks), "{oaks} of {}", woods.len());

    let mut counts: BTreeMap<u64, f32> = BTreeMap::new();
    for tree in trees.iter().filter(|tree| square(699.0).contains(tree.x, tree.y)) {
        let wood = named.at(tree.x, tree.y).unwrap();
        assert_eq!(wood.choices["tree"], trees.kind(tree).name);
        *counts.entry(wood.id).or_default() += 1.0;
    }
    let cover = |dense: bool| {
        let ids: BTreeSet<u64> =
            woods.iter().filter(|wood| (wood.density > 0.65) == dense).map(|wood| wood.id).collect();
        ids.iter().filter_map(|id| counts.get(id)).sum::<f32>()
            / named.ids().values().filter(|id| ids.contains(id)).count() as f32
    };
    assert!(cover(true) > 1.4 * cover(false));

    assert_refused(
        &regions(150).replace(r#"chose: "oak""#, r#"chose: "oaks""#),
        &["needs[0].chose", "`oak`"],
    );
    assert_refused(
        &regions(150).replace(
            r#"[("moss", "oak")]"#,
            r#"[("moss", "oak"), ("fern", "oak"), ("pine", "moss"), ("fern", "pine")]"#,
        ),
        &["`wood`", "impossible"],
    );
    assert_refused(&regions(150).replace(", extent: 150", ""), &["extent"]);
}

#[test]
fn a_finite_worlds_cells_form_instances_with_no_extent() {
    let biomes = biome("a", r#""sites": (size: 30)"#) + &biome("b", r#""sites": (size: 30)"#);
    let stages = r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool"), "cells": Voronoi(sites: "sites", warp: 9), "out": BiomeInstances(sites: "sites", biomes: "cells")"#;
    let layers = make(&pipeline("size: Metres(400, 400)", &biomes, stages), Request::default());
    let present = layers.get::<BiomeInstances>("out").unwrap().present();
    let has_other_biome =
        |it: &&ecotone::BiomeInstance| it.borders.iter().any(|border| border.class != it.class);
    assert!(present.len() > 2 && present.iter().all(has_other_biome));
}
