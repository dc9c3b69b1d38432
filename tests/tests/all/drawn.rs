//! A world follows its drawing: the ground, the water, the places and roads, and what stands along and among them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ecotone::{
    Field, Instance, Instances, Layers, Path, Paths, Rect, Request, Source, Vertex, Weights, World,
};
use ecotone_core::math::libm;
use ecotone_testkit::{conformance, from_text};

use crate::command::Scratch;
use crate::{assert_mentions, assert_refused, pipeline, repository};

pub(crate) const DRAWN: &str = include_str!("drawn.ron");

/// Every stage's outputs, on two seeds.
static WORLDS: LazyLock<[Layers; 2]> = LazyLock::new(|| {
    [1, 2].map(|seed| {
        let world = from_text(&crate::reseeded(DRAWN, seed)).unwrap();
        let layers =
            world.generate(&Request::default().only(world.stages().flat_map(|stage| stage.outputs))).unwrap();
        assert_eq!((world.warnings(), world.reports()), (&[][..], Vec::new()));
        layers
    })
});

fn away<'a>(paths: impl IntoIterator<Item = &'a Path>, [x, y]: [f64; 2]) -> f64 {
    paths
        .into_iter()
        .map(|path| path.nearest(x, y))
        .map(|[east, north]| libm::hypot(east - x, north - y))
        .fold(f64::MAX, f64::min)
}

/// The degrees between an instance's +X and the way to a spot.
fn off(instance: &Instance, [x, y]: [f64; 2]) -> f64 {
    ((libm::atan2(y - instance.y, x - instance.x).to_degrees() - f64::from(instance.yaw) + 900.0) % 360.0
        - 180.0)
        .abs()
}

fn nearest_on(paths: &[Path], it: &Instance) -> [f64; 2] {
    paths
        .iter()
        .map(|path| path.nearest(it.x, it.y))
        .min_by(|a, b| it.distance(a[0], a[1]).total_cmp(&it.distance(b[0], b[1])))
        .unwrap()
}

fn of_kind<'a>(layer: &'a Instances, kind: &'a str) -> Vec<&'a Instance> {
    let all: Vec<_> = layer.iter().filter(|it| layer.kind(it).name == kind).collect();
    assert!(!all.is_empty(), "no {kind}");
    all
}

fn within(field: &Field, area: Rect) -> Vec<f32> {
    field.view(ecotone::Grid::within(area, 1.0)).to_vec()
}

fn steepest(paths: &[Path]) -> f64 {
    let pairs = paths.iter().flat_map(|path| path.vertices.windows(2));
    pairs
        .map(|pair| f64::from((pair[1].z - pair[0].z).abs()) / pair[0].distance(&pair[1]).max(0.1))
        .fold(0.0, f64::max)
}

/// The whole of a small world with some shapes and stages, and what it reports.
fn small(ground: &str, shapes: &str, stages: &str) -> (Layers, String) {
    let stages = format!(
        r#""drawing": Drawing(shapes: [{shapes}]), "ground": Formula(formula: "{ground}"), {stages}"#
    );
    let world = from_text(&pipeline("size: Metres(512, 512)", "", &stages)).unwrap();
    let layers =
        world.generate(&Request::default().only(world.stages().flat_map(|stage| stage.outputs))).unwrap();
    (layers, world.reports().join("\n"))
}

#[test]
fn every_stage_that_takes_a_drawing_conforms() {
    conformance(|| from_text(DRAWN), Rect::new(420.5, 250.0, 560.0, 430.25)).unwrap();
    let shaping = DRAWN
        .split("\"rivers\": Rivers")
        .next()
        .unwrap()
        .replace(r#"paths: ["town.plots"], kinds: ["garden"], "#, "")
        + r#"}, outputs: {"height": "flats"})"#;
    for (size, area) in [
        ("Endless", Rect::new(-60.0, 20.0, 200.0, 180.5)),
        ("Metres(1024, 768)", Rect::new(440.0, 560.0, 860.0, 660.0)),
    ] {
        conformance(|| from_text(&shaping.replace("Metres(1024, 768)", size)), area).unwrap();
    }
    conformance(|| from_text(&shaping), Rect::new(590.0, 60.0, 700.0, 200.0)).unwrap();
}

#[test]
fn the_ground_has_its_drawn_heights() {
    for layers in &*WORLDS {
        let [slope, height] = ["slope.", "land.height"].map(|name| layers.get::<Field>(name).unwrap());
        for [x, y] in [[60.0, 700.0], [300.0, 660.0], [520.0, 720.0]] {
            assert!((height.sample(x, y) - 130.0).abs() < 22.0, "{}", height.sample(x, y));
        }
        assert!((height.sample(865.0, 660.0) - 70.0).abs() < 0.5);
        let flat = within(height, Rect::new(642.0, 92.0, 748.0, 158.0));
        assert!(flat.iter().all(|it| *it == flat[0]) && (flat[0] - slope.sample(695.0, 125.0)).abs() < 3.0);
        let change = layers.get::<Field>("craters.").unwrap().zip(slope, |after, before| after - before);
        assert!(within(&change, Rect::new(50.0, 20.0, 190.0, 160.0)).iter().any(|it| *it > 6.0));
        assert!(within(&change, Rect::new(191.0, 0.0, 400.0, 300.0)).iter().all(|it| *it == 0.0));

        let biomes: &Weights = layers.get("biomes.").unwrap();
        let share =
            |name: &str, x: f64, y: f64| biomes.sample(x, y).share(biomes.legend().find(name).unwrap());
        assert_eq!(
            [share("fen", 420.0, 400.0), share("dune", 550.0, 400.0), share("heath", 300.0, 400.0)],
            [1.0; 3]
        );
        assert!((470..520).all(|x| share("heath", x.into(), 400.0) < 0.01), "a gap between two polygons");
    }
}

#[test]
fn erosion_leaves_a_ridge_where_it_was_drawn() {
    let ridge = r#"Line(kind: "ridge", points: [(100, 256), (412, 256)], with: {"height": 120})"#;
    let (layers, _) = small(
        "10",
        ridge,
        r#""ridges": Ridges(ground: "ground", shapes: (), spurs: 150), "out": Erosion(ground: "ridges", resolution: 4)"#,
    );
    let height: &Field = layers.get("out.height").unwrap();
    for x in (120..400).step_by(20).map(f64::from) {
        let (top, y) = (0..512)
            .map(f64::from)
            .map(|y| (height.sample(x, y), y))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap();
        assert!((top - 120.0).abs() < 25.0 && (y - 256.0).abs() < 20.0, "{top} at {x}, {y}");
    }
}

#[test]
fn a_drawn_river_runs_down_through_its_points_and_its_lake() {
    for layers in &*WORLDS {
        let rivers: &Paths = layers.get("rivers.rivers").unwrap();
        let [height, depth] = ["land.height", "land.depth"].map(|name| layers.get::<Field>(name).unwrap());
        let drawn = rivers
            .iter()
            .min_by(|a, b| away([*a], [250.0, 400.0]).total_cmp(&away([*b], [250.0, 400.0])))
            .unwrap();
        assert!(away([drawn], [250.0, 400.0]) < 4.0 && away([drawn], [500.0, 450.0]) < 4.0);
        assert!(drawn.vertices[0].x < 1.0 && drawn.vertices[0].width >= 7.0 && drawn.ends[1] == "lake");
        assert!(rivers.iter().any(
            |it| it.ends[1] == "river" && away([drawn], it.vertices[it.vertices.len() - 1].point()) < 0.5
        ));
        assert!(rivers.iter().flat_map(|river| river.vertices.windows(2)).all(|pair| pair[1].z <= pair[0].z));
        for line in rivers.iter().map(|river| &river.vertices) {
            assert!(
                (0..line.len())
                    .all(|at| line.iter().skip(at + 16).all(|later| later.distance(&line[at]) > 1.0)),
                "it crosses itself"
            );
        }
        for it in &drawn.vertices[1..] {
            assert!(depth.sample(it.x, it.y) > 0.2, "{} m deep at {it:?}", depth.sample(it.x, it.y));
        }

        let surface =
            within(&height.zip(depth, |height, depth| height + depth), Rect::new(745.0, 345.0, 790.0, 455.0));
        assert!(surface.iter().all(|it| (it - surface[0]).abs() < 0.01));
        assert!(within(depth, Rect::new(745.0, 345.0, 790.0, 455.0)).iter().all(|it| *it > 0.5));
        assert_eq!(depth.sample(820.0, 395.0), 0.0, "the island is dry");
        assert!(within(depth, Rect::new(640.0, 90.0, 750.0, 160.0)).iter().all(|it| *it == 0.0));
    }
}

#[test]
fn a_river_cuts_through_a_hill_and_goes_on_from_its_end() {
    let river = r#"Line(kind: "river", points: [(40, 256), (300, 256)], with: {"name": "Wend"})"#;
    let ground = "50 - x / 30 + 40 * smoothstep(60, 0, abs(x - 200))";
    let (layers, reports) = small(ground, river, r#""out": Rivers(ground: "ground", drawn: (), source: 9)"#);
    let [river] = &layers.get::<Paths>("out.rivers").unwrap()[..] else { panic!() };
    assert!(river.ends[1] == "edge" && river.vertices.windows(2).all(|pair| pair[1].z <= pair[0].z));
    assert_mentions(&reports, &["the river `Wend` at 40,256 cuts 3", "`Valleys`"]);

    let stages = r#""valley": Valleys(ground: "ground", shapes: (), reach: 150), "out": Rivers(ground: "valley", drawn: (), source: 9)"#;
    assert_eq!(small(ground, r#"Line(kind: "river", points: [(40, 256), (300, 256)])"#, stages).1, "");
}

#[test]
fn a_lake_by_level_fills_its_hollow_or_says_why_not() {
    let lake = |level: u32| {
        let stages = r#""rivers": Rivers(ground: "ground", lakes: (), evaporation: 5000, source: 9), "out": Water(ground: "ground")"#;
        small(
            "sqrt((x - 256) * (x - 256) + (y - 256) * (y - 256)) / 10",
            &format!(r#"Point(kind: "lake", at: (276, 256), with: {{"level": {level}}})"#),
            stages,
        )
    };
    let (layers, _) = lake(10);
    let depth: &Field = layers.get("out.depth").unwrap();
    assert!((depth.sample(256.0, 306.0) - 5.0).abs() < 0.01 && depth.sample(256.0, 360.0) == 0.0);
    assert_mentions(&lake(1).1, &["the lake at 276,256 stays dry", "ground there"]);
    assert_mentions(&lake(30).1, &["the lake at 276,256 stays dry", "run out"]);
}

#[test]
fn drawn_places_and_roads_are_where_they_were_drawn_and_found_ones_join_them() {
    for layers in &*WORLDS {
        let places: &Instances = layers.get("places.").unwrap();
        let village = of_kind(places, "village")[0];
        assert_eq!((village.x, village.y, places.name(village)), (400.25, 230.5, Some("Åsby")));
        let camps = of_kind(places, "camp");
        assert!(camps.len() == 2 && camps.iter().any(|it| (it.x, it.y) == (620.0, 560.0)));
        assert!(layers.get::<Instances>("roads.unreached").unwrap().is_empty());

        let roads: &Paths = layers.get("roads.roads").unwrap();
        let named = |kind: &'static str| roads.iter().filter(move |it| roads.kind(it).name == kind);
        assert!([[520.0, 300.0], [560.0, 500.0]].iter().all(|point| away(named("road"), *point) < 8.0));
        assert!([[460.0, 350.0], [540.0, 310.0], [620.0, 270.0], [680.0, 280.0]].iter().all(|point| away(
            &roads[..],
            *point
        )
            < 0.01));
        assert!(
            named("bridge").count() > 0 && steepest(layers.get::<Paths>("town.roads").unwrap()) <= 0.1501
        );
        // Where two cross, they are at one height.
        let points = |kind| named(kind).flat_map(|path| path.vertices.iter());
        let meeting: Vec<(&Vertex, &Vertex)> = points("trail")
            .flat_map(|a| points("road").map(move |b| (a, b)))
            .filter(|(a, b)| a.distance(b) < 2.2)
            .collect();
        assert!(!meeting.is_empty() && meeting.iter().all(|(a, b)| (a.z - b.z).abs() < 0.5));

        let height: &Field = layers.get("land.height").unwrap();
        for camp in camps {
            let footprint = places.footprint(camp).unwrap();
            assert!(
                away(&roads[..], footprint.at([12.0, 0.0])) < 0.01
                    && away(&roads[..], [camp.x, camp.y]) > 7.0
            );
            assert!(
                [[-11.5, 6.5], [11.5, -6.5], [0.0, 0.0]]
                    .map(|it| footprint.at(it))
                    .iter()
                    .all(|[x, y]| (height.sample(*x, *y) - camp.z).abs() < 0.01)
            );
            let parts = layers.get::<Instances>("camps.").unwrap();
            assert_eq!(
                parts
                    .iter()
                    .filter(|it| footprint.outside([it.x, it.y]) < 0.0 && parts.name(it) == places.name(camp))
                    .count(),
                11
            );
        }
    }
}

#[test]
fn a_drawn_road_winds_up_a_slope_or_says_what_cannot_be_met() {
    let road = |ground: &str, with: &str| {
        let line = format!(
            r#"Line(kind: "road", points: [(150, 256), (350, 256)], with: {{"name": "Climb", {with}}})"#
        );
        let (layers, reports) = small(ground, &line, r#""out": Roads(ground: "ground", drawn: ())"#);
        (layers.get::<Paths>("out.roads").unwrap().to_vec(), reports)
    };
    let (routed, reports) = road("x / 3", "");
    assert!(reports.is_empty() && routed[0].length() > 400.0 && steepest(&routed) <= 0.15, "{reports}");
    let (exact, reports) = road("x / 3", r#""exact": true"#);
    assert!((exact[0].length() - 200.0).abs() < 1e-6 && steepest(&exact) <= 0.15);
    assert_mentions(&reports, &["the road `Climb` at 150,256 runs 1", "the ground at"]);
    assert_mentions(
        &road("if(x > 250, 300, 0)", "").1,
        &["the road `Climb` at 150,256 has a gap from 150,256 to 350,256"],
    );
}

#[test]
fn a_village_has_streets_with_buildings_that_front_them_and_fields_outside() {
    for layers in &*WORLDS {
        let roads: &Paths = layers.get("town.roads").unwrap();
        let buildings: &Instances = layers.get("town.buildings").unwrap();
        let [height, depth] = ["land.height", "land.depth"].map(|name| layers.get::<Field>(name).unwrap());
        assert!(roads.iter().filter(|it| roads.kind(it).name == "street").count() >= 4);
        assert!(buildings.len() >= 20 && of_kind(buildings, "church").len() == 1, "{}", buildings.len());
        assert!(buildings.iter().map(|it| it.kind).collect::<BTreeSet<_>>().len() >= 4);
        for building in buildings.iter() {
            let footprint = buildings.footprint(building).unwrap();
            assert!(
                off(building, nearest_on(roads, building)) < 35.0 && buildings.name(building) == Some("Åsby")
            );
            assert_eq!(
                buildings
                    .iter()
                    .filter(|other| buildings.footprint(other).unwrap().overlaps(&footprint))
                    .count(),
                1
            );
            for [x, y] in footprint.corners() {
                assert!(
                    (height.sample(x, y) - building.z).abs() < 0.25
                        && depth.sample(x, y) == 0.0
                        && away(&roads[..], [x, y]) > 2.0
                );
            }
        }
        let plots: &Paths = layers.get("town.plots").unwrap();
        let fields: Vec<&Path> =
            plots.iter().filter(|it| !["square", "garden"].contains(&plots.kind(it).name.as_str())).collect();
        assert!(
            fields.len() >= 8
                && fields.iter().flat_map(|it| it.points()).all(|corner| away(&roads[..], corner) > 2.0)
        );
        assert!(layers.get::<Instances>("hedges.").unwrap().len() > 200);
    }
}

#[test]
fn pieces_meet_end_to_end_and_things_face_what_they_should() {
    for layers in &*WORLDS {
        // Each piece's two ends. All but the fence's own two are shared.
        let fences: &Instances = layers.get("fences.").unwrap();
        let end = |it: &Instance, side: f64| {
            let [east, north, up] = it.axes()[0].map(|part| f64::from(part * it.scale) * 1.5 * side);
            [it.x + east, it.y + north, f64::from(it.z - it.sink) + up]
        };
        let meets = |a: [f64; 3], b: [f64; 3]| (0..3).all(|axis| (a[axis] - b[axis]).abs() < 0.002);
        let open =
            fences.iter().filter(|it| !fences.iter().any(|other| meets(end(it, 1.0), end(other, -1.0))));
        assert!(fences.len() >= 18 && open.count() == 1, "{}", fences.len());

        let roads: &Paths = layers.get("roads.roads").unwrap();
        let lamps: &Instances = layers.get("lamps.").unwrap();
        let is_right = |it: &&Instance| {
            (away(&roads[..], [it.x, it.y]) - 4.0).abs() < 0.1 && off(it, nearest_on(roads, it)) < 8.0
        };
        assert!(lamps.len() > 30 && lamps.iter().filter(is_right).count() * 10 > lamps.len() * 9);

        let statues: &Instances = layers.get("statues.").unwrap();
        let [statue] = statues[..] else { panic!() };
        assert_eq!(
            (statue.x, statue.yaw, statue.collision, statues.name(&statue)),
            (505.5, 30.0, 6.0, Some("The King"))
        );

        let things: &Instances = layers.get("things.").unwrap();
        let height: &Field = layers.get("land.height").unwrap();
        let benches: Vec<_> =
            of_kind(things, "bench").into_iter().filter(|it| away(&roads[..], [it.x, it.y]) < 28.0).collect();
        assert!(
            benches.len() > 50
                && benches.iter().filter(|it| off(it, nearest_on(roads, it)) < 6.0).count() * 20
                    > benches.len() * 19
        );
        assert!(
            of_kind(things, "pilgrim")
                .iter()
                .all(|it| it.distance(505.5, 330.25) > 299.0 || off(it, [505.5, 330.25]) < 0.01)
        );
        assert!(of_kind(things, "vane").iter().all(|it| (85.0..=95.0).contains(&it.yaw)));
        for sledge in of_kind(things, "sledge").into_iter().filter(|it| it.x < 1020.0 && it.y < 764.0) {
            let (_, [east, north]) = height.surface(sledge.x, sledge.y);
            assert!(
                [east, north] == [0.0; 2]
                    || off(sledge, [sledge.x - f64::from(east), sledge.y - f64::from(north)]) < 0.1
            );
        }

        // Scatter keeps out of a rectangle, and not out of the circle around it.
        let buildings: &Instances = layers.get("town.buildings").unwrap();
        let pairs = || {
            buildings.iter().flat_map(|building| {
                things
                    .iter()
                    .filter(|it| it.distance(building.x, building.y) < building.collision.into())
                    .map(move |it| (building, it))
            })
        };
        assert!(
            pairs().count() > 3
                && pairs().all(|(building, it)| buildings.footprint(building).unwrap().outside([it.x, it.y])
                    >= it.collision.into())
        );
        assert!(things.iter().all(|it| it.distance(statue.x, statue.y) >= 6.0));
    }
}

#[test]
fn a_moved_shape_remakes_only_the_stages_that_it_reaches() {
    let keys = |text: &str| -> BTreeMap<String, u128> {
        let world = from_text(text).unwrap();
        world.stages().map(|stage| (stage.name, world.fingerprint_of(&stage.outputs[0]).unwrap())).collect()
    };
    let changed = |old: &str, new: &str| {
        let (before, after) = (keys(DRAWN), keys(&DRAWN.replacen(old, new, 1)));
        before
            .into_iter()
            .filter(|(name, key)| after[name] != *key)
            .map(|(name, _)| name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(changed("(500, 385.5)", "(500, 386)"), "drawing, fences, mask, things, to fence");
    assert_eq!(changed("(600, 330)", "(600, 331)"), "biomes, drawing");
    assert_eq!(changed("shapes: [", r#"shapes: [Point(kind: "note", at: (1, 2)),"#), "drawing");
    let road = changed("(520, 300)", "(521, 300)");
    assert!(
        road.contains("roads")
            && road.contains("land")
            && !road.contains("rivers")
            && !road.contains("places"),
        "{road}"
    );
}

#[test]
fn a_shape_that_a_stage_cannot_use_is_named() {
    for (old, new, words) in [
        (r#", with: {"height": 130}"#, "", &["stage `ridges`", "the ridge at 60,700 has no `height`"][..]),
        (r#""height": 130"#, r#""height": "130,5""#, &["the ridge at 60,700 has `130,5` for its `height`"]),
        (
            r#"Point(kind: "crater", at: (120, 90)"#,
            r#"Line(kind: "crater", points: [(1, 1), (2, 2)]"#,
            &["the crater at 1,1 is a line; expected a point"],
        ),
        (r#""exact": true"#, r#""way": "trial""#, &["the trail at 460,350", "did you mean `trail`"]),
        ("(750, 170), (630, 160)", "(630, 160), (750, 170)", &["shapes[5]", "its edges cross near"]),
        (r#"{"camp": ["#, r#"{"campp": ["#, &["did you mean `camp`"]),
    ] {
        assert_refused(&DRAWN.replacen(old, new, 1), words);
    }
    let world = from_text(&DRAWN.replacen(r#"Line(kind: "fence""#, r#"Line(kind: "fense""#, 1)).unwrap();
    assert_mentions(
        &world.warnings()[0].to_string(),
        &["no stage uses the fense at 470,370; did you mean `fence`?"],
    );
}

#[test]
fn what_is_frozen_stays_while_the_seed_changes() {
    let scratch = Scratch::new();
    let found = r#"Pipeline(version: 1, seed: 1, world: (size: Metres(1024, 1024)), stages: {
        "noise": Noise(wavelength: 500), "ground": Formula(inputs: {"noise": "noise"}, formula: "x / 25 + 14 * noise"),
        "rivers": Rivers(ground: "ground", source: 0.1, least_lake: 1e9, resolution: 4),
        "places": Places(ground: "ground", kinds: [(kind: "farm", count: 4, radius: (10, 20), spacing: 350)]),
        "roads": Roads(ground: "ground", places: "places", ways: [(kind: "road", loops: 0)])},
        outputs: {"rivers": "rivers", "places": "places", "roads": "roads"})"#;
    scratch.write("found.ron", found);
    scratch.run("freeze found.ron --out kept.geojson", 0);
    let kept = scratch.read("kept.geojson");
    assert_mentions(&scratch.run("freeze found.ron --out kept.geojson", 0).1, &["Added 0 shapes"]);
    assert_eq!(scratch.read("kept.geojson"), kept);

    let frozen = (found
        .replace("seed: 1", "seed: 2")
        .replace(r#""noise": Noise"#, r#""drawing": Drawing(path: "kept.geojson"), "noise": Noise"#))
    .replace("source: 0.1", r#"drawn: (kind: "river"), source: 0.1"#)
    .replace("kinds: [", "drawn: (), kinds: [")
    .replace("ways: [", "drawn: (), ways: [");
    scratch.write("frozen.ron", &frozen);
    let [before, after] = ["found.ron", "frozen.ron"]
        .map(|name| World::load(scratch.path(name)).unwrap().generate(&Request::default()).unwrap());
    let [old, new] = [&before, &after].map(|layers| layers.get::<Instances>("places").unwrap());
    assert!(
        old.len() == 4
            && old.iter().map(|it| (it.x, it.y, old.name(it))).eq(new.iter().map(|it| (
                it.x,
                it.y,
                new.name(it)
            )))
    );
    for (name, most) in [("roads", 0.3), ("rivers", 8.0)] {
        let [old, new] = [&before, &after].map(|layers| layers.get::<Paths>(name).unwrap());
        let worst =
            old.iter().flat_map(|path| path.points()).map(|point| away(&new[..], point)).fold(0.0, f64::max);
        assert!(!old.is_empty() && worst < most, "{name}: {worst}");
    }

    let name = old.name(&old[0]).unwrap();
    scratch.run(&format!("freeze found.ron --only places --name {name} --out one.geojson"), 0);
    assert_eq!(String::from_utf8(scratch.read("one.geojson")).unwrap().matches("\"Point\"").count(), 1);
    assert_mentions(&scratch.run("freeze found.ron --out found.ron", 1).1, &["not GeoJSON"]);
    assert_eq!(scratch.read("found.ron"), found.as_bytes());
}

#[test]
fn each_step_of_the_manuals_valley_loads_and_follows_its_drawing() {
    let page = std::fs::read_to_string(repository("docs/drawing.md")).unwrap();
    let blocks: Vec<&str> = page
        .split("```ron\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .filter(|it| it.starts_with("// "))
        .collect();
    let mut files: Vec<(&str, &[u8])> =
        blocks.iter().map(|block| (block[3..].lines().next().unwrap(), block.as_bytes())).collect();
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    let drawing = std::fs::read(repository("pipelines/maps/valley.geojson")).unwrap();
    files.push(("dale.geojson", &drawing));
    let worlds: Vec<World> = names
        .iter()
        .map(|name| ecotone::Loader::new().files(&ecotone::Embedded(&files)).load(name).unwrap())
        .collect();
    let last = worlds.last().unwrap();
    let layers = last.generate(&Request::area(Rect::new(1136.0, 1136.0, 1336.0, 1336.0))).unwrap();
    assert!(
        worlds.len() >= 3
            && last.warnings().is_empty()
            && layers.get::<Instances>("buildings").unwrap().len() > 12
    );
}

#[test]
fn a_lake_does_not_drain_back_down_the_valley_that_feeds_it() {
    let shapes = r#"Line(kind: "river", points: [(40, 256), (400, 256)]),
        Polygon(kind: "lake", points: [(380, 220), (450, 220), (450, 290), (380, 290)])"#;
    let stage = r#""out": Rivers(ground: "ground", drawn: (kind: "river"), lakes: (kind: "lake"), source: 9, resolution: 4)"#;
    let (layers, _) = small("20 + x / 200 + abs(y - 256) / 5", shapes, stage);
    let rivers: &Paths = layers.get("out.rivers").unwrap();
    let middle: Vec<&Path> = rivers.iter().filter(|river| away([*river], [200.0, 256.0]) < 60.0).collect();
    assert_eq!(middle.iter().map(|river| river.ends[1].as_str()).collect::<Vec<_>>(), ["lake"]);
}

#[test]
fn a_mask_keeps_ground_bare() {
    let stages = r#""east": Formula(formula: "x > 200"),
        "out": Scatter(ground: "ground", clear_of: (mask: "east"), items: [(kind: "post", spacing: 6)])"#;
    let (layers, _) = small("5", r#"Point(kind: "unused", at: (1, 1))"#, stages);
    let furthest = layers.get::<Instances>("out.").unwrap().iter().map(|it| it.x).fold(0.0, f64::max);
    assert!((195.0..201.0).contains(&furthest), "{furthest}");
}
