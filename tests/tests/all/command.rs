//! The `ecotone` command, as a user runs it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::process::Command;

use ecotone::{Instances, Rect, Request, Source, Weights};
use ecotone_testkit::from_text;

use crate::island::ISLE;
use crate::{assert_mentions, biome, pipeline, repository, values};

/// A scratch folder that holds `p.ron`, with awkward names in it.
pub(crate) struct Scratch(tempfile::TempDir);

fn text() -> String {
    let biomes = biome("forêt, \"noire\"", r#""sites": (size: 40)"#) + &biome("=b", r#""sites": (size: 30)"#);
    let stages = r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool"), "cells": Voronoi(sites: "sites", warp: 9, blend: 9),
        "names": BiomeInstances(sites: "sites", biomes: "cells", extent: 200),
        "out": Noise(wavelength: 50), "things": Scatter(ground: "out", items: [(kind: "=sum(\"a\", b)", spacing: (2, 5), wobble: 9)])"#;
    pipeline("size: Endless, chunk: 32", &biomes, stages).replace(
        r#"{"out": "out"}"#,
        r#"{"height": "out", "biomes": "cells", "names": "names", "../things": "things"}"#,
    )
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::write(scratch.0.path().join("p.ron"), text()).unwrap();
        scratch
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ecotone-tests"));
        command.args(line.split(' ')).current_dir(self.0.path()).env("ECOTONE_CACHE", "cache");
        command
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Every file under a folder, by its path from there.
    pub(crate) fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inner = self.tree(&format!("{folder}/{name}"));
                files.extend(inner.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
            } else {
                files.insert(name, fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    #[track_caller]
    pub(crate) fn assert_same(&self, a: &str, b: &str) {
        let (a, b) = (self.tree(a), self.tree(b));
        assert!(!a.is_empty());
        assert_eq!(Vec::from_iter(a.keys()), Vec::from_iter(b.keys()));
        a.iter().for_each(|(name, bytes)| assert!(b[name] == *bytes, "{name} differs"));
    }

    /// Standard output and standard error, after checking the status.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {error}");
        (out, error)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        fs::write(self.0.path().join(path), text).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.0.path().join(path)).unwrap()
    }

    /// A picture's width and how many colours it has.
    pub(crate) fn picture(&self, path: &str) -> (u32, usize) {
        let mut reader = png::Decoder::new(Cursor::new(self.read(path))).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        let map = &pixels[..pixels.len() / 2];
        (frame.width, map.chunks(3).step_by(7).collect::<std::collections::BTreeSet<_>>().len())
    }
}

const AREA: &str = "--area -40,-21,50,33";
const FILES: [&str; 7] = [
    "about.export.json",
    "names.npy",
    "names.json",
    "height.npy",
    "biomes.npy",
    "biomes.json",
    "%2E.%2Fthings.csv",
];

#[test]
fn independent_readers_find_the_librarys_values_in_an_export() {
    let scratch = Scratch::new();
    assert_mentions(
        &scratch.run(&format!("export p.ron --to npy --out a {AREA}"), 0).1,
        &["things", "height.npy"],
    );
    assert_eq!(
        fs::read_dir(scratch.0.path().join("a")).unwrap().count(),
        FILES.len() + 1,
        "with the list of them"
    );
    let layers =
        from_text(&text()).unwrap().generate(&Request::area(Rect::new(-40.0, -21.0, 50.0, 33.0))).unwrap();
    let array = |name: &str| {
        let file = npyz::NpyFile::new(Cursor::new(scratch.read(name))).unwrap();
        (file.shape().to_vec(), file.into_vec::<f32>().unwrap())
    };
    assert_eq!(array("a/height.npy"), (vec![54, 90], values(&layers, "height")));
    let biomes: &Weights = layers.get("biomes").unwrap();
    assert_eq!(
        array("a/biomes.npy"),
        (vec![2, 54, 90], biomes.share(0).values().chain(biomes.share(1).values()).collect())
    );
    assert_eq!(
        serde_json::from_slice::<Vec<String>>(&scratch.read("a/biomes.json")).unwrap(),
        ["=b", "forêt, \"noire\""]
    );

    let names: &ecotone::BiomeInstances = layers.get("names").unwrap();
    let ids =
        npyz::NpyFile::new(Cursor::new(scratch.read("a/names.npy"))).unwrap().into_vec::<u64>().unwrap();
    assert_eq!(ids, names.ids().values().collect::<Vec<_>>());
    let [listed, about] = ["a/names.json", "a/about.export.json"]
        .map(|name| serde_json::from_slice::<serde_json::Value>(&scratch.read(name)).unwrap());
    assert_eq!(listed[0]["name"], names.present()[0].name);
    assert_eq!(about["first_sample"], serde_json::json!([-40.0, -21.0]));

    let mut things = layers.get::<Instances>("../things").unwrap().to_vec();
    things.sort_by_key(|it| it.id);
    let mut csv = csv::Reader::from_reader(Cursor::new(scratch.read("a/%2E.%2Fthings.csv")));
    assert_eq!(
        csv.headers().unwrap().iter().take(9).collect::<Vec<_>>().join(","),
        "id,kind,x,y,z,yaw,scale,spacing,collision"
    );
    type Row = (u64, String, f64, f64, f32, f32, f32, f32);
    let rows: Vec<Row> = csv.deserialize().map(Result::unwrap).collect();
    assert!(rows.len() > 100);
    assert_eq!(
        rows,
        things
            .iter()
            .map(|it| (it.id, "'=sum(\"a\", b)".to_owned(), it.x, it.y, it.z, it.yaw, it.scale, it.spacing))
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_folder_exports_as_its_pipeline_does_whatever_the_chunks_and_threads() {
    let scratch = Scratch::new();
    let summary = scratch.run(&format!("generate p.ron --seed -7 {AREA}"), 0).1;
    assert_mentions(&summary, &["Time in each stage", "cells", "Instances", "Wrote world", "preview.png"]);
    scratch.run(&format!("generate p.ron --seed -7 {AREA} --out again --chunk 19 --threads 3"), 0);
    assert!(scratch.read("world/preview.png") == scratch.read("again/preview.png"));
    scratch.run("export world --to npy --out a", 0);
    scratch.run(&format!("export p.ron --seed -7 --to npy --out b {AREA} --chunk 11 --threads 1"), 0);
    scratch.run(&format!("export p.ron --to npy --out c {AREA}"), 0);
    assert!(
        FILES.iter().all(|file| scratch.read(&format!("a/{file}")) == scratch.read(&format!("b/{file}")))
    );
    assert!(scratch.read("a/height.npy") != scratch.read("c/height.npy"));
    assert_mentions(&scratch.run("export world --to npy --seed 8", 1).1, &["seed `-7`"]);
}

#[test]
fn the_default_world_is_embedded() {
    let scratch = Scratch::new();
    scratch.run("generate --area 2000,2000,2100,2100", 0);
    assert_mentions(
        &String::from_utf8(scratch.read("world/manifest.json")).unwrap(),
        &["old forest", "details", "rivers", "\"complete\": true"],
    );
    let (width, colours) = scratch.picture("world/preview.png");
    assert!(width >= 1024 && colours > 1000, "{width}, {colours}");
}

#[test]
fn an_island_exports_its_paths_and_names_and_shows_from_a_camera() {
    let scratch = Scratch::new();
    fs::write(scratch.0.path().join("isle.ron"), ISLE).unwrap();
    scratch.run("generate isle.ron --chunk 300", 0);
    assert!(fs::read_dir(scratch.0.path().join("cache")).unwrap().count() >= 4);
    scratch.run("export world --to npy --out a --only rivers,roads,places --area 300,300,900,800", 0);
    scratch.run(
        "export isle.ron --to npy --out b --only rivers,roads,places --area 300,300,900,800 --step 8",
        0,
    );
    for file in ["rivers.geojson", "roads.geojson", "places.csv"] {
        assert!(scratch.read(&format!("a/{file}")) == scratch.read(&format!("b/{file}")), "{file}");
    }
    let layers = from_text(ISLE)
        .unwrap()
        .generate(&Request::area(Rect::new(300.0, 300.0, 900.0, 800.0)).only(["rivers", "places"]))
        .unwrap();
    let (river, places) =
        (&layers.get::<ecotone::Paths>("rivers").unwrap()[0], layers.get::<Instances>("places").unwrap());
    let feature = &serde_json::from_slice::<serde_json::Value>(&scratch.read("a/rivers.geojson")).unwrap()["features"]
        [0];
    let points: Vec<(f64, f64, f32)> =
        serde_json::from_value(feature["geometry"]["coordinates"].clone()).unwrap();
    assert_eq!(points, river.vertices.iter().map(|it| (it.x, it.y, it.z)).collect::<Vec<_>>());
    assert!(
        feature["properties"]["width"].as_f64().unwrap() > 0.5
            && feature["properties"]["to"] == river.ends[1]
    );
    assert_mentions(
        &String::from_utf8(scratch.read("a/places.csv")).unwrap(),
        &[places.name(&places[0]).unwrap()],
    );

    let view = "--camera 640,0,300 --size 320,180";
    scratch.run(&format!("preview world {view} --out a.png"), 0);
    scratch.run(&format!("preview isle.ron {view} --out b.png --threads 1"), 0);
    scratch.run(&format!("preview world {view} --out c.png --sun 90,10"), 0);
    assert!(scratch.read("a.png") == scratch.read("b.png") && scratch.read("a.png") != scratch.read("c.png"));
    let (width, colours) = scratch.picture("a.png");
    assert!(width == 320 && colours > 300, "{width}, {colours}");
    scratch.run("preview world --look 1,2", 2);
    assert_mentions(&scratch.run("preview world --camera 1,2,3 --only rivers", 1).1, &["needs", "field"]);
}

#[test]
fn any_one_layer_and_any_shape_of_area_can_be_previewed() {
    let scratch = Scratch::new();
    for (only, least) in [
        ("height", 100),
        ("biomes", 10),
        ("things", 2),
        ("names", 10),
        ("sites", 3),
        ("cells.cells", 4),
        ("pool", 1),
    ] {
        scratch.run(&format!("preview p.ron --area -90,-40,90,40 --only {only} --out pictures/a.png"), 0);
        assert!(scratch.picture("pictures/a.png").1 >= least, "{only}");
    }
    for area in ["0,0,1,900", "0,0,9000,1", "0.2,0.2,0.7,0.7", "0,0,90,3 --step 50"] {
        scratch.run(&format!("preview p.ron --area {area}"), 0);
        assert!(scratch.picture("preview.png").0 >= 1024);
    }
}

#[test]
fn bad_input_is_status_1_and_bad_usage_2_and_neither_writes() {
    let scratch = Scratch::new();
    fs::write(scratch.0.path().join("bad.ron"), text().replace("Noise", "Nose")).unwrap();
    for (line, status, words) in [
        ("check bad.ron", 1, &["error: bad.ron:5:", "`Noise`"][..]),
        ("graph bad.ron", 1, &["`Noise`"]),
        ("check missing.ron", 1, &["missing.ron"]),
        ("generate p.ron", 1, &["endless", "--area"]),
        ("generate p.ron --area 0,0,9,9 --only hight", 1, &["`height`"]),
        ("generate p.ron --area 0,0,9,9 --chunk 2.5", 1, &["whole number"]),
        ("generate p.ron --area 0,0,1e8,1e8", 1, &["samples"]),
        ("generate p.ron --area 0,0,9,9 --out p.ron", 1, &["p.ron"]),
        ("generate --area -9,-9,0,0", 1, &["outside the world"]),
        ("export . --to npy", 1, &["world folder"]),
        ("stages Nose", 1, &["`Noise`"]),
        ("generate p.ron --area 9,9,0,0", 2, &["X0"]),
        ("generate p.ron --step nan", 2, &["finite"]),
        ("generate p.ron --threads 0", 2, &["threads"]),
        ("export p.ron --to docx", 2, &["npy"]),
    ] {
        assert_mentions(&scratch.run(line, status).1, words);
    }
    assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 2);
}

#[test]
fn check_graph_and_stages_describe_without_generating() {
    let scratch = Scratch::new();
    assert_mentions(&scratch.run("check p.ron", 0).1, &["sound", "endless"]);
    assert_mentions(&scratch.run("graph p.ron", 0).0, &["digraph", "Voronoi"]);
    assert_mentions(&scratch.run("graph p.ron --to mermaid", 0).0, &["flowchart", "|biomes|"]);
    assert_mentions(&scratch.run("stages", 0).0, &["BiomePool", "Heightmap"]);
    assert_mentions(
        &scratch.run("stages trees", 0).0,
        &["`edge_scale` (number, 0.01 to 1; default `0.5`)", "`strays`", "### Item"],
    );
}

#[test]
fn the_reference_page_is_current() {
    let page = fs::read_to_string(repository("docs/stages.md")).unwrap().replace("\r\n", "\n");
    assert!(
        Scratch::new().run("stages --markdown", 0).0 == page,
        "run `cargo run -- stages --markdown > docs/stages.md`"
    );
}

#[test]
fn a_preview_never_replaces_the_pipelines_own_image() {
    let scratch = Scratch::new();
    let image = fs::read(repository("pipelines/maps/heights.png")).unwrap();
    fs::write(scratch.0.path().join("isle.png"), &image).unwrap();
    fs::write(
        scratch.0.path().join("isle.ron"),
        pipeline("size: Metres(9, 9)", "", r#""out": Heightmap(path: "isle.png", range: (0, 9))"#),
    )
    .unwrap();
    assert_mentions(&scratch.run("preview isle.ron --out ./isle.png", 1).1, &["own images"]);
    assert!(scratch.read("isle.png") == image);
}

#[test]
fn a_lookup_table_is_drawn_as_slices() {
    let scratch = Scratch::new();
    let biomes = biome("low", r#""out": (elevation: 0, moisture: 0.5, temperature: 9)"#)
        + &biome("higher", r#""out": (elevation: 9, moisture: 0.5, temperature: 9)"#);
    fs::write(
        scratch.0.path().join("t.ron"),
        pipeline("size: Metres(9, 9)", &biomes, r#""out": LookupTable(elevation: (0, 9))"#),
    )
    .unwrap();
    scratch.run("preview t.ron", 0);
    assert!(scratch.picture("preview.png").1 > 3);
}
