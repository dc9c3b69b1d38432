//! Exports for engines, of a lopsided world: an L-shaped ridge with one turned tree on its peak.

mod models;
mod paint;
mod parts;
mod readers;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use ecotone::{Field, Instances, Loader, Rect, Request, Source, Weights};
use readers::{Files, Found};

use crate::command::Scratch;
use crate::island::ISLE;
use crate::underground::DEEP;
use crate::{assert_mentions, biome, pipeline};

const PEAK: [i64; 2] = [95, 21];
type Reader = fn(&Files) -> Found;
const FORMATS: [(&str, Reader); 4] = [
    ("unity", readers::unity),
    ("unreal", readers::unreal),
    ("godot", readers::godot),
    ("gltf", readers::gltf),
];

/// `l.ron` and its edits, `e.ron`, moved `east` metres.
fn lopsided(east: i64) -> Scratch {
    let scratch = Scratch::new();
    let image = |name: &str, value: &dyn Fn(f32, f32) -> f32| {
        let samples = (0..180 * 180)
            .map(|at| value((at % 180 - 30 - PEAK[0]) as f32, (159 - at / 180 - PEAK[1]) as f32));
        fs::write(scratch.path(name), samples.flat_map(f32::to_le_bytes).collect::<Vec<u8>>()).unwrap();
    };
    // A long arm runs west from the peak, and a short one north.
    let arm = |along: f32, across: f32, fall: f32| {
        40.0 - fall * along.abs() - 1.5 * across.abs() - 1.5 * (-along).max(0.0)
    };
    image("h.r32", &|x, y| arm(-x, y, 0.125).max(arm(y, x, 0.375)).max(x / 16.0 - y / 32.0));
    image("o.r32", &|x, y| f32::from((-60.0..-55.0).contains(&x) && (30.0..33.0).contains(&y)));
    let origin = format!("origin: ({}, -20)", east - 30);
    let text = format!(
        r##"Pipeline(version: 1, seed: 1, world: (size: Endless, chunk: 64),
        biomes: [Biome(name: "plain", colour: "#000000"), Biome(name: "summit", colour: "#ffffff")],
        stages: {{
            "height": Heightmap(path: "h.r32", {origin}), "holes": Heightmap(path: "o.r32", {origin}),
            "paint": Bands(input: "height", blend: 8, bands: [(biome: "plain", below: 28), (biome: "summit")]),
            "trees": Scatter(ground: "height", items: [(kind: "oak", spacing: 9, chance: 0, look: Conifer)]),
            "rocks": Scatter(ground: "height", items: [(kind: "=rock, \"big\"", spacing: 12, scale: (1, 2), align: 1, collision: 1, sink: 0.5)]),
            "details": Scatter(ground: "height", items: [(kind: "grass", spacing: 0.5, height: (36, 99), look: Tuft)]),
        }},
        outputs: {{"height": "height", "holes": "holes", "textures": "paint", "trees": "trees", "rocks": "rocks", "details": "details"}},
        models: {{"oak": (unity: "oak", unreal: "oak", godot: "oak")}})"##
    );
    scratch.write("l.ron", &text);
    let at = (east + PEAK[0], PEAK[1]);
    scratch.write("e.ron", &format!(r#"Edits(version: 1, edits: [Add(layer: "trees", id: 1, kind: "oak", at: {at:?}, yaw: 30, scale: 2)])"#));
    scratch
}

fn export(scratch: &Scratch, format: &str, [x0, y0, x1, y1]: [i64; 4], flags: &str) -> Files {
    fs::remove_dir_all(scratch.path("export")).ok();
    scratch.run(
        format!("export l.ron --edits e.ron --to {format} --area {x0},{y0},{x1},{y1} {flags}").trim_end(),
        0,
    );
    scratch.tree("export")
}

fn near(a: [f64; 3], b: [f64; 3], within: f64) -> bool {
    (0..3).all(|axis| (a[axis] - b[axis]).abs() <= within)
}

fn assert_is_the_world(scratch: &Scratch, found: &Found, [x0, y0, x1, y1]: [i64; 4], east: i64) {
    let world = Loader::new().edits(scratch.path("e.ron")).load(scratch.path("l.ron")).unwrap();
    let area = Rect::new(x0 as f64, y0 as f64, x1 as f64, y1 as f64);
    let (around, layers) = (
        world.generate(&Request::area(area.grow(2.0))).unwrap(),
        world.generate(&Request::area(area)).unwrap(),
    );
    let ([height, holes], paint) = (
        ["height", "holes"].map(|name| around.get::<Field>(name).unwrap()),
        around.get::<Weights>("textures").unwrap(),
    );

    let cells = || (x0..x1).flat_map(|x| (y0..y1).map(move |y| [x, y]));
    let corners = |[x, y]: [i64; 2]| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
    let solid: BTreeSet<_> =
        cells().filter(|cell| corners(*cell).iter().all(|[x, y]| holes.at(*x, *y) < 0.5)).collect();
    assert!(found.solid == solid && solid.len() == cells().count() - 24);
    for spot @ [x, y] in solid.into_iter().flat_map(corners) {
        assert!((found.heights[&spot] - f64::from(height.at(x, y))).abs() <= found.height_step, "{spot:?}");
    }
    assert!(found.height_step < 0.001);
    assert_eq!(found.heights.iter().max_by(|a, b| a.1.total_cmp(b.1)).unwrap().0, &[east + PEAK[0], PEAK[1]]);

    let (summit, mut blended) = (paint.legend().find("summit").unwrap(), 0);
    for ([x, y], share) in found.mask.iter().filter(|([x, y], _)| area.contains(*x, *y)) {
        assert!((share - f64::from(paint.sample(*x, *y).share(summit))).abs() < 0.01, "{x}, {y}: {share}");
        blended += usize::from((0.1..0.9).contains(share));
    }
    assert!(blended > 20);

    let tree = found.things.iter().find(|thing| thing.model == "oak").unwrap();
    assert!(near(tree.foot, [(east + PEAK[0]) as f64, PEAK[1] as f64, 40.0], 0.001), "{tree:?}");
    assert!(
        near(tree.forward, [3_f64.sqrt(), 1.0, 0.0], 0.001) && near(tree.up, [0.0, 0.0, 2.0], 0.001),
        "{tree:?}"
    );
    let [rocks, details] = ["rocks", "details"].map(|name| layers.get::<Instances>(name).unwrap());
    assert!(rocks.iter().any(|rock| rock.up()[2] < 0.7 && rock.sink > 0.0) && details.len() > 100);
    let mut counts = BTreeMap::new();
    details.iter().for_each(|it| *counts.entry([it.x, it.y].map(|at| at.floor() as i64)).or_default() += 1);
    let whole = if found.details.is_empty() { &details[..] } else { &[] };
    assert!(!whole.is_empty() || found.details == counts);
    assert_eq!(found.things.len(), 1 + rocks.len() + whole.len());
    for it in rocks.iter().chain(whole) {
        let thing = found
            .things
            .iter()
            .find(|thing| near(thing.foot, [it.x, it.y, (it.z - it.sink).into()], 0.001))
            .unwrap();
        let [forward, up] = [it.axes()[0], it.up()].map(|axis| axis.map(|part| f64::from(part * it.scale)));
        assert!(near(thing.forward, forward, 0.001) && near(thing.up, up, 0.001), "{thing:?}");
    }
}

#[test]
fn each_engine_finds_the_peak_the_mask_and_the_turned_tree_in_one_spot() {
    for east in [0, 20_000_000] {
        let (scratch, area) = (lopsided(east), [east - 13, -7, east + 131, 90]);
        for ((format, read), tiled) in
            FORMATS.into_iter().zip(["--tile 32", "--tile 126", "--tile 64", "--instances instanced"])
        {
            for flags in ["", tiled] {
                eprintln!("{format} {flags} at {east}");
                let files = export(&scratch, format, area, flags);
                assert_is_the_world(&scratch, &read(&files), area, east);
                if format == "godot" {
                    assert_is_the_world(&scratch, &readers::godot_meshes(&files), area, east);
                }
            }
        }
    }
}

#[test]
fn areas_that_are_exported_apart_meet() {
    let scratch = lopsided(0);
    for (format, read) in FORMATS {
        let flags = if format == "gltf" { "--tolerance 3" } else { "" };
        let [west, east] =
            [[30, 0, 94, 64], [94, 0, 126, 64]].map(|area| read(&export(&scratch, format, area, flags)));
        for spot in (0..=64).map(|y| [94, y]) {
            assert!(
                (west.heights[&spot] - east.heights[&spot]).abs() <= west.height_step + east.height_step,
                "{format}"
            );
        }
    }
}

#[test]
fn a_flat_world_with_no_paint_and_a_tall_one_keep_their_heights() {
    let scratch = lopsided(0);
    scratch.write("e.ron", "Edits(version: 1, edits: [])");
    for range in ["(-7, -7)", "(-9000, 30000)"] {
        let stages =
            format!(r#""n": Noise(wavelength: 9), "out": Remap(input: "n", from: (-0.2, 0.2), to: {range})"#);
        let text = pipeline("size: Endless", "", &stages);
        let whole = crate::make(&text, Request::area(Rect::new(0.0, 0.0, 21.0, 2.0)));
        scratch.write("l.ron", &text);
        for (format, read) in FORMATS {
            let found = read(&export(&scratch, format, [0, 0, 20, 1], ""));
            for (at, height) in (0..).zip(crate::values(&whole, "out")) {
                assert!(
                    (found.heights[&[at % 21, at / 21]] - f64::from(height)).abs() <= found.height_step,
                    "{format}"
                );
            }
        }
    }
}

#[test]
fn a_folder_exports_as_its_pipeline_does_with_its_data_water_and_caves() {
    let scratch = Scratch::new();
    scratch.write("isle.ron", ISLE);
    scratch.write("deep.ron", DEEP);
    for (file, whole, part, expected) in [
        ("p.ron", "--area -40,-21,50.5,33", "--area -31.5,0,50.5,33", &["data/names.json"][..]),
        (
            "isle.ron",
            "--step 4",
            "--step 4",
            &["data/rivers.geojson", "data/roads.geojson", "data/places.json", "water.glb"],
        ),
        (
            "deep.ron",
            "--area 100,20,150,60",
            "--area 110,20,150,50",
            &["underground.glb", "data/caverns.json"],
        ),
    ] {
        scratch.run(&format!("generate {file} {whole} --replace"), 0);
        for (format, _) in FORMATS {
            let [a, b] = ["a", "b"].map(|side| format!("{file}-{format}-{side}"));
            scratch.run(&format!("export {file} --to {format} --out {a} {part} --chunk 92 --threads 1"), 0);
            scratch.run(&format!("export world --to {format} --out {b} {part}"), 0);
            scratch.assert_same(&a, &b);
            let (files, note) =
                (scratch.tree(&a), String::from_utf8(scratch.read(&format!("{a}/IMPORT.md"))).unwrap());
            for name in expected.iter().filter(|name| (format, **name) != ("gltf", "water.glb")) {
                assert!(files[*name].len() > 100 && note.contains(name), "{format} {name}");
            }
        }
    }
}

#[test]
fn what_an_engine_cannot_take_is_said() {
    let scratch = Scratch::new();
    let biomes: String = (0..40).map(|number| biome(&format!("b{number}"), "")).collect();
    let bands: String = (0..39)
        .map(|number| format!(r#"(biome: "b{number}", below: {}),"#, f64::from(number - 19) / 50.0))
        .collect();
    let stages = format!(
        r#""out": Noise(wavelength: 90), "many": Bands(input: "out", blend: 0.01, bands: [{bands} (biome: "b39")]),
        "details": Scatter(ground: "out", items: [(kind: "moss", spacing: 1)])"#
    );
    let outputs = r#"{"height": "out", "biomes": "many", "spare": "many", "details": "details"}"#;
    scratch.write(
        "m.ron",
        &pipeline("size: Metres(256, 256)", &biomes, &stages).replace(r#"{"out": "out"}"#, outputs),
    );
    for (flags, warning) in [
        ("godot", "holds 32 textures"),
        ("godot --step 0.2 --area 0,0,9,9", "only as meshes"),
        ("unity --step 8", "at most 16 of a kind"),
    ] {
        assert_mentions(&scratch.run(&format!("export m.ron --to {flags}"), 0).1, &["warning", warning]);
        assert_mentions(
            str::from_utf8(&scratch.read("export/IMPORT.md")).unwrap(),
            &[warning, "no place for `spare`"],
        );
    }
    let inner = scratch.tree("export").into_keys().find(|name| name.contains('/')).unwrap();
    scratch.write(&format!("export/{inner}.mine"), "");
    assert_mentions(&scratch.run("export m.ron --to unity --step 8", 0).1, &["not this export's", ".mine"]);
    for (flags, status, words) in [
        ("unity --tile 100", 1, "power of two"),
        ("unreal --tile 9000", 1, "126 to 8128"),
        ("godot --tile 64 --area 0,0,2000,9", 1, "31 x 31 regions"),
        ("godot --step 128 --tile 64", 1, "0.25 to 100"),
        ("unity --only details", 1, "needs a ground"),
        ("gltf --tolerance -1", 1, "from 0"),
        ("gltf --step 0.002", 1, "65536"),
        ("unity --layers 0", 1, "1 or more"),
        ("godot --layers 4", 2, "--layers is for"),
        ("unreal --area 0.2,0.2,0.4,0.4", 1, "no sample"),
        ("gltf --tile 64", 2, "--tile is for"),
        ("unity --instances nodes", 2, "for gltf"),
    ] {
        assert_mentions(&scratch.run(&format!("export m.ron --out none --to {flags}"), status).1, &[words]);
        assert!(!scratch.path("none").exists());
    }
}

#[test]
fn instances_stand_on_the_ground_of_a_coarser_step() {
    let scratch = lopsided(0);
    let found = readers::unity(&export(&scratch, "unity", [64, 0, 128, 64], "--step 16 --only height,trees"));
    let [a, b, c, d] = [[80, 16], [96, 16], [80, 32], [96, 32]].map(|spot| found.heights[&spot]);
    let under = (11.0 * (a + 15.0 * b) + 5.0 * (c + 15.0 * d)) / 256.0;
    assert!(under < 38.0 && (found.things[0].foot[2] - under).abs() < 0.002);
}

#[test]
fn godots_maps_keep_clear_of_the_far_edge_of_its_regions() {
    let index = readers::index(&export(&lopsided(0), "godot", [3900, 0, 4000, 9], "--only height"));
    assert_eq!(index["region_size"], 512);
}
