//! Rivers, lakes, places, roads and fauna, on a few seeds of a small island.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ecotone::{Field, Instances, Layers, Path, Paths, Request, Source, Vertex, Weights};
use ecotone_testkit::from_text;

use crate::{assert_mentions, assert_refused, make, pipeline, reseeded};

pub(crate) const ISLE: &str = include_str!("isle.ron");

static ISLES: LazyLock<Vec<Layers>> =
    LazyLock::new(|| (1..=4).map(|seed| make(&reseeded(ISLE, seed), Request::default())).collect());

fn paths<'a>(isle: &'a Layers, name: &str) -> &'a Paths {
    isle.get(name).unwrap()
}

fn instances<'a>(isle: &'a Layers, name: &str) -> &'a Instances {
    isle.get(name).unwrap()
}

fn at(isle: &Layers, name: &str, x: f64, y: f64) -> f32 {
    let field: &Field = isle.get(name).unwrap();
    let (x, y) = field.clamp(x, y);
    field.sample(x, y)
}

fn ends(path: &Path) -> [Vertex; 2] {
    [path.vertices[0], path.vertices[path.vertices.len() - 1]]
}

/// The nearest vertex of some paths, and the distance to it.
fn nearest<'a>(paths: impl IntoIterator<Item = &'a Path>, x: f64, y: f64) -> (f64, Vertex) {
    let all = paths.into_iter().flat_map(|path| path.vertices.iter());
    all.map(|it| (it.distance(&Vertex::new(x, y, 0.0, 0.0)), *it)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

fn share(results: impl Iterator<Item = bool>) -> f32 {
    let results: Vec<bool> = results.collect();
    assert!(results.len() > 20);
    results.iter().filter(|holds| **holds).count() as f32 / results.len() as f32
}

#[test]
fn rivers_only_fall_and_end_in_water_at_its_level() {
    let mut mouths = BTreeSet::new();
    for isle in ISLES.iter() {
        let rivers = paths(isle, "rivers");
        for river in rivers.iter() {
            assert!(river.vertices.windows(2).all(|pair| pair[1].z <= pair[0].z));
            let [first, last] = ends(river);
            assert!(last.width >= first.width);
            let (away, joint) = match river.ends[1].as_str() {
                "river" => nearest(rivers.iter().filter(|other| other.id != river.id), last.x, last.y),
                "lake" => nearest(paths(isle, "lakes").iter(), last.x, last.y),
                "sea" => {
                    (if at(isle, "water", last.x, last.y) > 0.0 { 0.0 } else { 99.0 }, Vertex::default())
                }
                other => panic!("a river of an island ends in {other}"),
            };
            assert!(away < 12.0 && joint.z == last.z, "{:?}: {away} m from {joint:?}", river.ends);
            mouths.insert(river.ends[1].as_str());
        }
        let in_its_bed = |it: &Vertex| {
            let (ground, depth) = (at(isle, "height", it.x, it.y), at(isle, "water", it.x, it.y));
            depth > 0.05 && (ground + depth - it.z).abs() < 0.2
        };
        let wide = rivers.iter().flat_map(|river| river.vertices.iter()).filter(|it| it.width > 2.0);
        assert!(share(wide.map(in_its_bed)) > 0.97);
    }
    assert_eq!(mouths, ["lake", "river", "sea"].into());
}

#[test]
fn lakes_are_level_and_each_has_a_river_out_of_it() {
    assert!(ISLES.iter().map(|isle| paths(isle, "lakes").len()).sum::<usize>() >= 3);
    for (isle, lake) in
        ISLES.iter().flat_map(|isle| paths(isle, "lakes").iter().map(move |lake| (isle, lake)))
    {
        let ([first, last], rivers) = (ends(lake), paths(isle, "rivers"));
        assert!(first == last && lake.vertices.iter().all(|it| it.z == first.z));
        let leaves = |river: &&Path| {
            river.ends[0] == "lake" && nearest([lake], river.vertices[0].x, river.vertices[0].y).0 < 12.0
        };
        assert!(rivers.iter().filter(leaves).any(|river| river.vertices[0].z == first.z));
        // Away from rivers, no ground just outside it lies under its level, and any water just inside is at that.
        for pair in
            lake.vertices.windows(2).filter(|pair| nearest(rivers.iter(), pair[0].x, pair[0].y).0 > 25.0)
        {
            let (a, b) = (pair[0], pair[1]);
            let beside = |left: f64| {
                [a.x - (b.y - a.y) / a.distance(&b) * left, a.y + (b.x - a.x) / a.distance(&b) * left]
                    .map(f64::round)
            };
            let ([x, y], [wet_x, wet_y]) = (beside(-1.5), beside(4.0));
            assert!(at(isle, "height", x, y) + at(isle, "water", x, y) >= first.z - 1e-4);
            let depth = at(isle, "water", wet_x, wet_y);
            assert!(depth == 0.0 || (at(isle, "height", wet_x, wet_y) + depth - first.z).abs() < 1e-4);
        }
    }
}

#[test]
fn everything_stands_on_the_final_ground_and_only_reeds_in_water() {
    for isle in ISLES.iter() {
        for name in ["trees", "reeds", "fauna", "places"] {
            assert!(instances(isle, name).len() >= 7, "{name}");
            for it in instances(isle, name).iter().filter(|it| it.x.max(it.y) < 1279.0) {
                assert!((it.z - at(isle, "height", it.x, it.y)).abs() < 0.02, "{name}: {it:?}");
                let depth = at(isle, "water", it.x, it.y);
                assert!(
                    if name == "reeds" {
                        (0.1..=0.6).contains(&depth)
                    } else {
                        depth == 0.0 || it.z < 0.5 && depth < 0.2
                    },
                    "{name}: {it:?}"
                );
            }
        }
        assert!(instances(isle, "reeds").iter().any(|it| it.z > 3.0));
    }
}

#[test]
fn places_are_named_spaced_level_and_clear() {
    for isle in ISLES.iter() {
        let places = instances(isle, "places");
        assert_eq!(
            places.iter().map(|it| places.name(it).unwrap()).collect::<BTreeSet<_>>().len(),
            places.len()
        );
        for place in places.iter() {
            let away = |x: f64, y: f64| {
                Vertex::new(x, y, 0.0, 0.0).distance(&Vertex::new(place.x, place.y, 0.0, 0.0)) as f32
            };
            let is_den = places.kind(place).name == "den";
            assert!(is_den != places.name(place).unwrap().ends_with(" Green") && (!is_den || place.z > 18.0));
            assert!(
                places.iter().all(|it| it == place || away(it.x, it.y) >= (it.spacing + place.spacing) / 2.0)
            );
            assert!(instances(isle, "trees").iter().all(|it| away(it.x, it.y) >= place.collision));
            let heights: &Field = isle.get("height").unwrap();
            let mut inside = heights.grid().around(place.x, place.y, 0.79 * f64::from(place.collision));
            assert!(inside.all(|(index, _)| heights.row(index / 1280)[index % 1280] == place.z));
        }
    }
}

#[test]
fn roads_join_every_place_within_their_grade_on_graded_painted_clear_ground() {
    let (mut kinds, mut loops) = (BTreeSet::new(), 0);
    for isle in ISLES.iter() {
        let (roads, textures) = (paths(isle, "roads"), isle.get::<Weights>("textures").unwrap());
        let spot = |x: f64, y: f64| (x.to_bits(), y.to_bits());
        let mut links = Vec::new();
        for road in roads.iter() {
            let kind = roads.kind(road).name.as_str();
            kinds.insert(kind);
            for pair in road.vertices.windows(2) {
                let limit = if pair[0].width == 2.0 { 0.25 } else { 0.15 };
                assert!(f64::from((pair[1].z - pair[0].z).abs()) <= limit * pair[0].distance(&pair[1]));
                links.push([pair[0], pair[1]].map(|it| spot(it.x, it.y)));
            }
            let wet =
                road.vertices.iter().any(|it| nearest(paths(isle, "rivers").iter(), it.x, it.y).0 < 2.5);
            assert!(
                wet == ["bridge", "ford"].contains(&kind) || !wet && road.length() < 40.0,
                "{kind} at {:?}",
                ends(road)
            );
        }
        let mut reached = BTreeSet::from([links[0][0]]);
        while links.iter().any(|[a, b]| reached.contains(a) != reached.contains(b)) {
            links.iter().for_each(|link| {
                reached.extend(
                    link.iter().filter(|_| link.iter().any(|end| reached.contains(end))).collect::<Vec<_>>(),
                )
            });
        }
        assert!(instances(isle, "places").iter().all(|it| reached.contains(&spot(it.x, it.y))));
        loops += links.len() + 1 - reached.len();

        let laid = || {
            roads.iter().filter(|road| roads.kind(road).name == "road").flat_map(|road| road.vertices.iter())
        };
        assert!(share(laid().map(|it| (at(isle, "height", it.x, it.y) - it.z).abs() < 0.15)) > 0.95);
        assert!(
            laid().all(|it| textures.sample(it.x, it.y).share(textures.legend().find("road").unwrap()) > 0.9)
        );
        for tree in instances(isle, "trees").iter().step_by(5) {
            let (away, road) = nearest(roads.iter(), tree.x, tree.y);
            assert!(away as f32 >= road.width / 2.0 + 2.0 + tree.collision);
        }
    }
    assert!(loops >= 2, "{loops}");
    assert_eq!(kinds, ["bridge", "ford", "road", "trail"].into());
}

#[test]
fn herds_keep_together_and_wolves_to_their_dens() {
    for isle in ISLES.iter() {
        let (fauna, places) = (instances(isle, "fauna"), instances(isle, "places"));
        let apart = |a: &ecotone::Instance, b: &ecotone::Instance| {
            ((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)).sqrt()
        };
        let mut largest = 0;
        for animal in fauna.iter() {
            let herd: Vec<_> = fauna.iter().filter(|other| fauna.name(other) == fauna.name(animal)).collect();
            largest = largest.max(herd.len());
            assert!(herd.iter().all(|other| apart(animal, other) <= 24.0));
            assert!(fauna.iter().all(|other| other == animal || apart(animal, other) >= 1.5));
            let den = places.iter().find(|place| places.name(place) == fauna.name(animal));
            assert_eq!(
                den.is_some_and(|den| (1.99..9.01).contains(&apart(animal, den))),
                fauna.kind(animal).name == "wolf"
            );
        }
        assert!((6..=8).contains(&largest));
    }
}

/// Level ground at 0 m in the north and `rise` in the south, joined by a slope `run` metres long, with a place on each.
fn two_levels(rise: f32, run: f32) -> String {
    let stages = format!(
        r#""flat": Math(a: 0, op: Add, b: 0),
        "north": Temperature(ground: "flat", equator: 0, pole: 800, range: (0, 800), lapse: 0),
        "ground": Remap(input: "north", from: ({}, {}), to: (0, {rise})),
        "places": Places(ground: "ground", mainland: false, kinds: [
            (kind: "farm", count: 1, radius: 20, needs: [Height(within: (0, 0))]),
            (kind: "fort", count: 1, radius: 10, needs: [Height(within: ({}, 999))])]),
        "out": Roads(ground: "ground", places: "places")"#,
        400.0 - run / 2.0,
        400.0 + run / 2.0,
        rise - 0.01
    );
    pipeline("size: Metres(240, 800)", "", &stages)
}

#[test]
fn a_steep_slope_gets_switchbacks_and_a_cliff_a_report() {
    let layers = make(&two_levels(80.0, 200.0), Request::default());
    let [road] = &paths(&layers, "out")[..] else { panic!("expected one road") };
    let climbing = road.vertices.windows(2).filter(|pair| (5.0..75.0).contains(&pair[0].z));
    let eastward: Vec<bool> = climbing.map(|pair| pair[1].x > pair[0].x).collect();
    assert!(road.length() > 80.0 / 0.15 && (2..=9).contains(&eastward.chunk_by(|a, b| a == b).count()));

    let world = from_text(&two_levels(200.0, 1.0)).unwrap();
    let layers = world.generate(&Request::default().only(["out", "out.unreached"])).unwrap();
    let unreached = instances(&layers, "out.unreached");
    assert!(paths(&layers, "out").is_empty() && unreached.len() == 1);
    assert_mentions(
        &world.reports().concat(),
        &["`out`", "no road", "fort", unreached.name(&unreached[0]).unwrap()],
    );
}

#[test]
fn faults_are_named() {
    for (old, new, words) in [
        (r#"joins: ["village"]"#, r#"joins: ["vilage"]"#, ["ways[0].joins", "`village`"]),
        (r#"kind: "den"), count"#, r#"kind: "dens"), count"#, ["herds[1].home.kind", "`den`"]),
        (r#"(kind: "den", count"#, r#"(kind: "village", count"#, ["kinds[1].kind", "of its own"]),
        ("Metres(1280, 1280)", "Metres(90000, 90000)", ["`resolution`", "m or more"]),
        ("Metres(1280, 1280)", "Metres(1280, 1280), regions: 900", ["`regions`", "endless"]),
    ] {
        assert_refused(&ISLE.replace(old, new), &words);
    }
    let world = from_text(&ISLE.replace("count: 6", "count: 600")).unwrap();
    world.generate(&Request::default().only(["places"])).unwrap();
    assert_mentions(&world.reports().concat(), &["`village`", "of the 600"]);
}
