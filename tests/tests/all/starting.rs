//! What a new user starts from: templates, the stage crate, completions and the manual's pipelines.

use std::fs;

use ecotone::{Embedded, Loader, Rect, Request, Source, World};
use ecotone_testkit::{conformance, describe};

use crate::command::Scratch;
use crate::{assert_mentions, repository};

#[path = "../../../crates/cli/scaffold/src/lib.rs"]
mod scaffold;

#[test]
fn every_shipped_pipeline_is_a_template_that_stands_alone() {
    let scratch = Scratch::new();
    let paths = fs::read_dir(repository("pipelines")).unwrap().map(|entry| entry.unwrap().path());
    for shipped in paths.filter(|path| path.extension().is_some_and(|end| end == "ron")) {
        let name = shipped.file_stem().unwrap().to_str().unwrap();
        scratch.run(&format!("new {name}/mine --template {name}"), 0);
        let path = scratch.path(&format!("{name}/mine.ron"));
        assert_eq!(World::load(&path).unwrap().fingerprint(), World::load(&shipped).unwrap().fingerprint());
        assert!(!fs::read_to_string(path).unwrap().contains("pipelines/"), "{name}");
    }
}

#[test]
fn a_template_replaces_nothing() {
    let scratch = Scratch::new();
    scratch.run("new a.ron --template island", 0);
    scratch.run("new b.ron --template stamped", 0);
    scratch.write("biomes/peaks.ron", "mine");
    for line in ["new p.ron", "new c.ron --template island"] {
        let before = scratch.tree(".");
        assert_mentions(&scratch.run(line, 1).1, &["is there already"]);
        assert!(scratch.tree(".") == before);
    }
}

#[test]
fn the_stage_crate_is_named_for_its_folder_and_its_snapshot_is_current() {
    let scratch = Scratch::new();
    scratch.run("new-stage sand-ripples --git https://example.com/a\"b.git", 0);
    let text = |path: &str| String::from_utf8(scratch.read(&format!("sand-ripples/{path}"))).unwrap();
    assert_mentions(&text("src/main.rs"), &["use sand_ripples as _;"]);
    assert_mentions(&text("example.ron"), &["SandRipples("]);
    assert_mentions(&text("Cargo.toml"), &[r#"ecotone-core = { git = "https://example.com/a\"b.git" }"#]);
    for name in ["noise", "2d", "a=b", "fn", "field"] {
        scratch.run(&format!("new-stage {name}"), 1);
    }

    let load = || World::load(repository("crates/cli/scaffold/example.ron"));
    let area = Rect::new(0.0, 0.0, 300.0, 300.0);
    conformance(load, area).unwrap();
    let described = describe(&load().unwrap().generate(&Request::area(area)).unwrap());
    assert!(
        text("tests/snapshots/stage__example.snap").ends_with(&format!("---\n{described}")),
        "{described}"
    );
}

#[test]
fn completions_are_for_the_program_that_prints_them() {
    assert_mentions(
        &Scratch::new().run("completions bash", 0).0,
        &["ecotone-tests", "new-stage", "--template"],
    );
}

/// A block that starts with `// NAME.ron` is a file that later blocks of its page may name. A block that is not a whole
/// file must be fields of a pipeline, which are laid over the island.
#[test]
fn the_manuals_ron_loads_without_warning() {
    let pages = ["", "docs", "docs/engines", "docs/running"]
        .into_iter()
        .flat_map(|it| fs::read_dir(repository(it)).unwrap());
    let mut count = 0;
    for page in
        pages.map(|entry| entry.unwrap().path()).filter(|it| it.extension().is_some_and(|end| end == "md"))
    {
        let text = fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
        let mut files: Vec<(&str, &[u8])> = ecotone_pipelines::FILES.to_vec();
        files.extend(["models/oak.glb", "models/old oak.glb"].map(|path| (path, &b"glTF"[..])));
        let survey = crate::cookbook::survey();
        files.push(("dem.tif", &survey));
        files.push(("dale.geojson", br#"{"type": "FeatureCollection", "features": []}"#));
        for block in text.split("```ron\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let name = block
                .lines()
                .next()
                .and_then(|line| line.strip_prefix("// "))
                .filter(|it| it.ends_with(".ron"));
            files.splice(..0, name.map(|name| (name, block.as_bytes())));
            let over_island =
                |fields: &str| format!("Pipeline(version: 1, include: [\"island.ron\"],\n{fields})");
            let (pipeline, edits) =
                match block.lines().find(|line| !line.starts_with("//")).unwrap().split('(').next() {
                    Some("Pipeline") => (block.to_owned(), None),
                    // The pipeline that lists it comes later.
                    Some("Biome") if name.is_some() => continue,
                    Some("Biome") => (over_island(&format!("biomes: [{block}]")), None),
                    Some("Group") => (over_island(&format!("groups: {{\"Own\": {block}}}")), None),
                    Some("Edits") => (over_island(""), Some("edits")),
                    _ => (over_island(block), None),
                };
            let files = [&files[..], &[("block", pipeline.as_bytes()), ("edits", block.as_bytes())]].concat();
            let files = Embedded(&files);
            let world = edits.into_iter().fold(Loader::new().files(&files), Loader::edits).load("block");
            let world = world.unwrap_or_else(|error| panic!("{}: {error}", page.display()));
            assert!(world.warnings().is_empty(), "{}: {}", page.display(), world.warnings()[0]);
            let [x, y] = world.about().area.map_or([0.0; 2], |area| area.middle());
            // Erosion takes seconds, and the shipped pipelines' tests run it.
            if world.stages().all(|stage| stage.kind.name() != "Erosion") {
                world.generate(&Request::area(Rect::new(x, y, x + 32.0, y + 32.0))).unwrap();
            }
            count += 1;
        }
    }
    assert!(count >= 15, "{count}");
}
