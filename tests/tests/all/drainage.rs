//! Land without regions drains, and is settled; and land that runs out of its regions has no seam.

use std::collections::{BTreeMap, BTreeSet};

use ecotone::{Field, Instances, Layers, Path, Paths, Rect, Request, Source, Vertex, World};
use ecotone_core::math::libm;
use ecotone_testkit::{conformance, from_text};

use crate::{assert_refused, pipeline, reseeded};

const ROUGH: &str = r#""n": Noise(wavelength: 9000, octaves: 8), "rough": Remap(input: "n", from: (-1, 1), to: (-120, 330)),"#;
pub(crate) const SETTLED: &str = r#"
    "n": Noise(wavelength: 5000, octaves: 6), "rough": Remap(input: "n", from: (-1, 1), to: (-5, 70)),
    "drained": Drainage(ground: "rough", basin: 8000, source: 0.1),
    "places": Places(ground: "drained", resolution: 16, kinds: [
        (kind: "town", radius: 22, spacing: 900), (kind: "farm", radius: 10, spacing: 300, slope: 12)]),
    "roads": Roads(ground: "drained", places: "places", longest: 1100, resolution: 16),
    "towns": Settlements(ground: "drained", places: "places", roads: "roads", kinds: [(kind: "town", radius: 60, fields: 60)]),
    "graded": Earthworks(ground: "drained", roads: ["towns"]),
    "out": Water(ground: "graded"),"#;

fn world(settings: &str, stages: &str, seed: u32) -> World {
    from_text(&reseeded(&pipeline(settings, "", stages), seed)).unwrap()
}

fn drained(size: &str, settings: &str, seed: u32) -> World {
    world(
        &format!("{size}, sea_level: 0"),
        &format!(r#"{ROUGH} "out": Drainage(ground: "rough", {settings})"#),
        seed,
    )
}

fn make(world: &World, names: &[&str], area: Rect, step: f64) -> Layers {
    world.generate(&Request::area(area).step(step).only(names.iter().copied())).unwrap()
}

fn spot(vertex: &Vertex) -> [u64; 2] {
    vertex.point().map(f64::to_bits)
}

fn last(path: &Path) -> &Vertex {
    path.vertices.last().unwrap()
}

/// Follows every river in an area to its end, or out of the area. Returns the longest way in metres, and what they end in.
fn follow(layers: &Layers, area: Rect) -> (f64, BTreeSet<String>) {
    let [rivers, lakes] = ["out.rivers", "out.lakes"].map(|name| layers.get::<Paths>(name).unwrap());
    let height: &Field = layers.get("out.height").unwrap();
    let mut onward = BTreeMap::new();
    for river in rivers.iter() {
        for (at, pair) in river.vertices.windows(2).enumerate() {
            assert!(pair[1].z <= pair[0].z && pair[1].width >= pair[0].width * 0.9999, "{pair:?}");
            assert!(onward.insert(spot(&pair[0]), (river, at)).is_none(), "a fork at {:?}", pair[0]);
        }
    }
    let (mut longest, mut ends) = (0.0_f64, BTreeSet::new());
    for mut river in rivers.iter() {
        let mut metres = river.length();
        while area.grow(-100.0).contains(last(river).x, last(river).y) {
            let end = last(river);
            match river.ends[1].as_str() {
                "river" => {
                    let (next, at) =
                        *onward.get(&spot(end)).unwrap_or_else(|| panic!("a dead end at {end:?}"));
                    assert!(
                        next.vertices[at].z == end.z && next.vertices[at].width >= end.width * 0.9999,
                        "{end:?}"
                    );
                    metres +=
                        next.vertices[at..].windows(2).map(|pair| pair[0].distance(&pair[1])).sum::<f64>();
                    assert!(metres < 1e7, "a loop through {end:?}");
                    river = next;
                    continue;
                }
                "lake" => {
                    let is_on_shore = |lake: &Path| {
                        let [x, y] = lake.nearest(end.x, end.y);
                        lake.vertices[0].z == end.z && libm::hypot(x - end.x, y - end.y) < height.grid().step
                    };
                    assert!(lakes.iter().any(is_on_shore), "no lake at {end:?}");
                }
                "sea" => {
                    let mut around = height.grid().around(end.x, end.y, 4.0 * height.grid().step);
                    let is_sea = |[x, y]: [f64; 2]| height.nearest(x, y) < 0.0;
                    assert!(
                        end.z == 0.0 && around.any(|(at, _)| is_sea(height.grid().point(at))),
                        "no sea at {end:?}"
                    );
                }
                other => panic!("it ends in `{other}` at {end:?}"),
            }
            ends.insert(river.ends[1].clone());
            break;
        }
        longest = longest.max(metres);
    }
    (longest, ends)
}

const WATERS: [&str; 3] = ["out.height", "out.rivers", "out.lakes"];

#[test]
fn rivers_run_on_across_tiles_to_the_sea_or_a_lake() {
    let mut all = BTreeSet::new();
    for seed in crate::random::cases(0..3).map(|seed| seed as u32) {
        let [x, y] = [f64::from(seed % 9) * 3e7, f64::from(seed % 9) * -2e7];
        let area = Rect::new(x - 6000.0, y - 6000.0, x + 6000.0, y + 6000.0);
        let world = drained("size: Endless", "basin: 30000, source: 0.05, lakes: 3", seed);
        let (longest, ends) = follow(&make(&world, &WATERS, area, 16.0), area);
        assert!(longest > 4000.0, "{longest}");
        all.extend(ends);
    }
    assert_eq!(all, ["lake", "sea"].map(str::to_owned).into());
}

#[test]
fn a_great_river_is_hundreds_of_kilometres_long_even_with_no_sea() {
    let stages = r#""n": Noise(wavelength: 500000, octaves: 8), "rough": Remap(input: "n", from: (-1, 1), to: (100, 1500)),
        "out": Drainage(ground: "rough")"#;
    let area = Rect::new(-4e5, -4e5, 4e5, 4e5);
    let layers = make(&world("size: Endless", stages, 1), &WATERS, area, 2048.0);
    let (longest, ends) = follow(&layers, area);
    let widths = layers.get::<Paths>("out.rivers").unwrap().iter().map(|river| last(river).width);
    assert!(longest > 200_000.0 && ends.contains("lake") && widths.fold(0.0, f32::max) > 200.0, "{longest}");
}

#[test]
fn it_keeps_the_coast_and_the_heights_at_any_step() {
    let (world, area) = (drained("size: Endless", "basin: 30000", 2), Rect::new(0.0, 0.0, 12288.0, 12288.0));
    let [fine, coarse] = [16.0, 256.0].map(|step| make(&world, &["out.height", "rough."], area, step));
    let [given, made] = ["rough.", "out.height"].map(|name| fine.get::<Field>(name).unwrap());
    let mean = |field: &Field| {
        field.values().map(|it| f64::from(it.max(0.0))).sum::<f64>() / field.grid().len() as f64
    };
    let moved = given.zip(made, |given, made| f32::from((given < 0.0) != (made < 0.0)));
    assert!(
        mean(&given.map(|height| f32::from(height < 0.0))) > 0.03 && mean(&moved) < 0.03,
        "{}",
        mean(&moved)
    );
    assert!((mean(made) / mean(given) - 1.0).abs() < 0.1, "{} for {}", mean(made), mean(given));
    assert!((mean(coarse.get("out.height").unwrap()) / mean(made) - 1.0).abs() < 0.05);
}

#[test]
fn hard_rock_has_shallower_valleys() {
    let area = Rect::new(0.0, 0.0, 4096.0, 4096.0);
    let [soft, hard] = ["1", "20"].map(|hardness| {
        let stages = format!(r#""rough": Formula(formula: "30 + x / 20"), "out": Drainage(ground: "rough", basin: 16000, hardness: {hardness})"#);
        let layers = make(&world("size: Endless, sea_level: 0", &stages, 1), &["out.height", "rough."], area, 16.0);
        let [given, made] = ["rough.", "out.height"].map(|name| layers.get::<Field>(name).unwrap());
        given.zip(made, |given, made| (given - made).abs()).values().sum::<f32>()
    });
    assert!(soft > 2.0 * hard, "{soft} and {hard}");
}

#[test]
fn lakes_have_outlets_only_in_wet_country() {
    let area = Rect::new(0.0, 0.0, 40_000.0, 40_000.0);
    let [wet, dry] = ["1", "0.1"].map(|rain| {
        let world = drained(
            "size: Endless",
            &format!("basin: 30000, source: 0.02, resolution: 64, lakes: 3, rain: {rain}"),
            1,
        );
        let layers = make(&world, &WATERS, area, 64.0);
        follow(&layers, area);
        let [rivers, lakes] = ["out.rivers", "out.lakes"].map(|name| layers.get::<Paths>(name).unwrap());
        let inner: Vec<&Path> = lakes.iter().filter(|lake| area.covers(lake.bounds())).collect();
        let drains = |lake: &&&Path| {
            rivers.iter().any(|it| it.ends[0] == "lake" && it.vertices[0].z == lake.vertices[0].z)
        };
        [inner.len(), inner.iter().filter(drains).count()]
    });
    assert!(wet[0] > 3 && wet[1] == wet[0] && dry[0] > 3 && dry[1] == 0, "{wet:?} and {dry:?}");
}

#[test]
fn a_wrapping_world_repeats_to_the_bit_and_its_rivers_cross_the_join() {
    let world = drained("size: Metres(8192, 6144), wrap: Both", "source: 0.05", 3);
    let areas = [[0.0, 0.0], [8192.0, -6144.0]]
        .map(|[x, y]| Rect::new(x - 2048.0, y - 2048.0, x + 2048.0, y + 2048.0));
    let [here, copy] = areas.map(|area| make(&world, &WATERS, area, 16.0));
    assert!(follow(&here, areas[0]).0 > 1500.0);
    let gaps = here
        .get::<Field>("out.height")
        .unwrap()
        .values()
        .zip(copy.get::<Field>("out.height").unwrap().values());
    assert_eq!(gaps.filter(|(here, copy)| here != copy).count(), 0);
    let stages = format!(r#"{ROUGH} "out": Drainage(ground: "rough")"#);
    assert_refused(&pipeline("size: Metres(100032, 64000), wrap: X", "", &stages), &["basin", "multiple of"]);
}

#[test]
fn any_ground_drains_without_fault() {
    for ground in [
        "0",
        "-50",
        "1e30 * sin(x)",
        "300 * floor(x / 500)",
        "hypot(x, y) / 9",
        "if(sin(x / 90) * sin(y / 70) > 0, 40, -40)",
    ] {
        for size in ["size: Endless", "size: Endless, sea_level: 0", "size: Metres(30, 2000), sea_level: 0"] {
            let stages = format!(
                r#""rough": Formula(formula: "{ground}"), "out": Drainage(ground: "rough", basin: 3000, source: 0.01)"#
            );
            make(&world(size, &stages, 1), &WATERS, Rect::new(0.0, 0.0, 30.0, 30.0), 1.0);
        }
    }
}

#[test]
fn roads_join_places_across_tiles_and_bridge_the_rivers() {
    let area = Rect::new(-3000.0, -3000.0, 3000.0, 3000.0);
    let world = world("size: Endless, sea_level: 0", SETTLED, 1);
    let layers = make(&world, &["places.", "roads.roads", "drained.rivers", "towns.buildings"], area, 16.0);
    let places: &Instances = layers.get("places.").unwrap();
    let [roads, rivers] = ["roads.roads", "drained.rivers"].map(|name| layers.get::<Paths>(name).unwrap());
    assert!(
        places.len() > 30 && layers.get::<Instances>("towns.buildings").unwrap().len() > 20,
        "{}",
        places.len()
    );
    for (number, place) in places.iter().enumerate() {
        assert!(
            places[..number]
                .iter()
                .all(|other| other.distance(place.x, place.y)
                    >= f64::from(other.spacing + place.spacing) / 2.0)
        );
    }

    // All that can be reached from the place nearest the middle.
    let first = places.iter().min_by(|a, b| a.distance(0.0, 0.0).total_cmp(&b.distance(0.0, 0.0))).unwrap();
    let mut reached = BTreeSet::from([[first.x, first.y].map(f64::to_bits)]);
    let ends: Vec<[[u64; 2]; 2]> =
        roads.iter().map(|road| [spot(&road.vertices[0]), spot(last(road))]).collect();
    while let Some(pair) = ends.iter().find(|[a, b]| reached.contains(a) != reached.contains(b)) {
        reached.extend(pair);
    }
    let joined =
        places.iter().filter(|place| reached.contains(&[place.x, place.y].map(f64::to_bits))).count();
    assert!(4 * joined > 3 * places.len(), "{joined} of {}", places.len());

    let is_wet = |it: &Vertex| {
        rivers
            .iter()
            .flat_map(|river| river.vertices.iter())
            .any(|river| river.distance(it) < f64::from(river.width) / 2.0)
    };
    assert!(roads.iter().any(|road| road.spans));
    for road in roads.iter().filter(|road| roads.kind(road).name == "road") {
        assert!(!road.vertices.iter().any(is_wet), "a road runs through a river");
        assert!(
            road.vertices
                .windows(2)
                .all(|pair| f64::from((pair[1].z - pair[0].z).abs()) <= 0.151 * pair[0].distance(&pair[1]))
        );
    }
}

#[test]
fn a_map_of_much_land_makes_no_roads() {
    let world = world("size: Endless, sea_level: 0", SETTLED, 1);
    let layers =
        make(&world, &["graded.places", "roads.roads"], Rect::new(0.0, 0.0, 30_000.0, 30_000.0), 500.0);
    assert!(layers.get::<Paths>("roads.roads").unwrap().is_empty());
    assert!(layers.get::<Field>("graded.places").unwrap().values().all(|trodden| trodden == 0.0));
}

#[test]
fn all_of_it_conforms() {
    let area = Rect::new(-130.5, 940.0, 60.0, 1100.25);
    conformance(|| from_text(&pipeline("size: Endless, sea_level: 0", "", SETTLED)), area).unwrap();
    let stages =
        format!(r#"{ROUGH} "out": Drainage(ground: "rough", source: 0.02), "water": Water(ground: "out")"#);
    conformance(|| from_text(&pipeline("size: Metres(3000, 2000), sea_level: 0", "", &stages)), area)
        .unwrap();
}

#[test]
fn the_origin_is_as_the_start_asks_on_every_seed() {
    let rough = ROUGH.replace("\"rough\"", "\"out\"");
    let start =
        |within: &str| format!(r#"size: Endless, start: [(of: "out", within: {within}, around: 20)]"#);
    let heights: BTreeSet<u32> = (0..12)
        .map(|seed| {
            let world = world(&start("(150, 200)"), &rough, seed);
            assert_eq!(world.about().seed, seed.to_string());
            let height = make(&world, &["out"], Rect::new(-20.0, -20.0, 20.0, 20.0), 1.0);
            let height: &Field = height.get("out").unwrap();
            assert!(height.values().all(|height| (150.0..=200.0).contains(&height)));
            height.at(0, 0).to_bits()
        })
        .collect();
    assert_eq!(heights.len(), 12);
    assert_refused(&pipeline(&start("(900, 999)"), "", &rough), &["start[0]", "300 worlds"]);
    assert_refused(&pipeline(&start("0").replace("out", "otu"), "", &rough), &["start[0].of", "`out`"]);
}

#[test]
fn land_that_runs_out_of_its_region_has_no_step_and_its_rivers_go_on() {
    let stages = r#""n": Noise(wavelength: 1500, octaves: 6), "rough": Remap(input: "n", from: (-1, 1), to: (20, 260)),
        "eroded": Erosion(ground: "rough", resolution: 12), "out": Rivers(ground: "eroded", resolution: 12, source: 0.04)"#;
    let (world, area) =
        (world("size: Endless, regions: 1200", stages, 1), Rect::new(0.0, 0.0, 2400.0, 2400.0));
    let layers = make(&world, &["eroded.height", "rough.", "out.rivers"], area, 4.0);
    let [given, made] = ["rough.", "eroded.height"].map(|name| layers.get::<Field>(name).unwrap());
    let regions: Vec<Rect> = world.about().world.regions_over(area).collect();
    let is_on_edge =
        |x: f64, y: f64, within: f64| !regions.iter().any(|region| region.grow(-within).contains(x, y));

    // The sums of the cut and of the kinks, and their count, away from the edges and on them.
    let mut sums = [[0.0; 3]; 2];
    for (column, row) in (1..599).flat_map(|column| (1..599).map(move |row| (column, row))) {
        let around = made.at(column - 1, row)
            + made.at(column + 1, row)
            + made.at(column, row - 1)
            + made.at(column, row + 1);
        let measures = [
            (given.at(column, row) - made.at(column, row)).abs(),
            (around - 4.0 * made.at(column, row)).abs(),
            1.0,
        ];
        let own = &mut sums[usize::from(is_on_edge(4.0 * column as f64, 4.0 * row as f64, 6.0))];
        *own = [0, 1, 2].map(|at| own[at] + f64::from(measures[at]));
    }
    let [cut, kinks] = [0, 1].map(|at| (sums[1][at] / sums[1][2]) / (sums[0][at] / sums[0][2]));
    assert!(cut > 0.7 && kinks < 1.3, "{cut} and {kinks}");

    let rivers: &Paths = layers.get("out.rivers").unwrap();
    let crosses = |river: &&Path| river.ends[1] == "river" && is_on_edge(last(river).x, last(river).y, 13.0);
    let crossing: Vec<&Vertex> = rivers
        .iter()
        .filter(crosses)
        .map(last)
        .filter(|end| area.grow(-20.0).contains(end.x, end.y))
        .collect();
    let goes_on = |end: &Vertex| {
        rivers.iter().any(|river| {
            river.vertices[..river.vertices.len() - 1]
                .iter()
                .any(|it| it.distance(end) < 4.0 && it.z <= end.z + 0.3)
        })
    };
    assert!(crossing.len() > 4 && crossing.iter().all(|end| goes_on(end)), "{crossing:?}");
    assert!(rivers.iter().all(|river| river.ends[1] != "edge"));
}
