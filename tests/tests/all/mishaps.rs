//! Files that are in the way, writes that fail, and runs that are killed.

use std::fs;
use std::process::Stdio;

use crate::assert_mentions;
use crate::command::Scratch;

const EXPORT: &str = "export p.ron --area 0,0,64,64 --out out --to";

#[test]
fn an_export_replaces_only_what_an_export_made() {
    let mine =
        [("npy", "height.npy"), ("npy", "about.export.json"), ("gltf", "world.glb"), ("unity", "IMPORT.md")];
    for (format, name) in mine {
        let scratch = Scratch::new();
        fs::create_dir(scratch.path("out")).unwrap();
        scratch.write(&format!("out/{name}"), "mine");
        assert_mentions(&scratch.run(&format!("{EXPORT} {format}"), 1).1, &[name, "nothing was replaced"]);
        assert_eq!(Vec::from_iter(scratch.tree("out")), [(name.to_owned(), b"mine".to_vec())]);

        fs::rename(scratch.path(&format!("out/{name}")), scratch.path("out/notes.txt")).unwrap();
        scratch.run(&format!("{EXPORT} {format}"), 0);
        let first = scratch.tree("out");
        scratch.run(&format!("{EXPORT} {format} --seed 2"), 0);
        assert!(scratch.tree("out") != first && scratch.read("out/notes.txt") == b"mine");

        scratch.write(&format!("out/{name}"), "edited");
        assert_mentions(&scratch.run(&format!("{EXPORT} {format}"), 1).1, &[name, "changed since"]);
    }
}

#[test]
fn a_change_anywhere_in_an_exported_file_is_noticed() {
    let (scratch, line) = (Scratch::new(), "export p.ron --area 0,0,600,600 --chunk 600 --to npy --only");
    scratch.run(&format!("{line} height"), 0);
    let mut mine = scratch.read("export/height.npy");
    *mine.last_mut().unwrap() ^= 1;
    fs::write(scratch.path("export/height.npy"), &mine).unwrap();
    for only in ["height", "pool"] {
        assert_mentions(&scratch.run(&format!("{line} {only}"), 1).1, &["height.npy", "changed since"]);
    }
    assert!(mine.len() > 1 << 20 && scratch.read("export/height.npy") == mine);
}

#[test]
fn one_export_wins_whole() {
    let scratch = Scratch::new();
    let lines =
        ["npy", "unity", "npy --only height --seed 2", "gltf"].map(|flags| format!("{EXPORT} {flags}"));
    let alone = lines.clone().map(|line| {
        fs::remove_dir_all(scratch.path("out")).ok();
        scratch.run(&line, 0);
        scratch.tree("out")
    });
    for (line, tree) in lines.iter().zip(&alone) {
        assert_mentions(&scratch.run(line, 0).1, &["Replaced the earlier export"]);
        assert!(scratch.tree("out") == *tree, "{line}");
    }
    let at_once = lines.map(|line| scratch.command(&line).stderr(Stdio::null()).spawn().unwrap());
    at_once.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    assert!(alone.contains(&scratch.tree("out")));
}

#[test]
fn an_export_that_fails_or_is_killed_leaves_the_last_one_whole() {
    let scratch = Scratch::new();
    scratch.run(&format!("{EXPORT} npy"), 0);
    let first = scratch.tree("out");
    let is_whole = || {
        first
            .iter()
            .all(|(name, bytes)| name.starts_with('.') || scratch.read(&format!("out/{name}")) == *bytes)
    };

    // A folder that it needs cannot be made.
    scratch.write("out/data", "mine");
    assert_mentions(&scratch.run(&format!("{EXPORT} godot --seed 2"), 1).1, &["data"]);
    fs::remove_file(scratch.path("out/data")).unwrap();
    assert!(is_whole());

    let mut child =
        scratch.command("export p.ron --area 0,0,4096,4096 --out out --to npy --seed 2").spawn().unwrap();
    let is_writing = |entry: fs::DirEntry| entry.path().join("new-1").exists();
    while !fs::read_dir(scratch.path("out")).unwrap().flatten().any(is_writing) {
        assert!(child.try_wait().unwrap().is_none());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(is_whole());
    scratch.run(&format!("{EXPORT} npy"), 0);
    assert!(scratch.tree("out") == first);
}

#[test]
fn an_export_never_removes_what_its_pipeline_reads() {
    let scratch = Scratch::new();
    scratch.run(&format!("{EXPORT} unreal"), 0);
    let stage = r#""out": Heightmap(path: "out/landscape/heightmap.png", range: (0, 9))"#;
    scratch.write("p.ron", &crate::pipeline("size: Endless", "", stage));
    assert_mentions(&scratch.run(&format!("{EXPORT} npy"), 1).1, &["reads", "heightmap.png"]);
}

#[test]
fn a_picture_replaces_only_a_picture_that_ecotone_made() {
    let scratch = Scratch::new();
    let photo = fs::read(crate::repository("pipelines/maps/heights.png")).unwrap();
    fs::write(scratch.path("photo.png"), &photo).unwrap();
    for line in ["preview p.ron", "preview p.ron --seeds 1,2", "diff p.ron p.ron"] {
        let line = format!("{line} --area 0,0,9,9 --only height --out");
        assert_mentions(&scratch.run(&format!("{line} photo.png"), 1).1, &["photo.png", "not replaced"]);
        scratch.run(&format!("{line} own.png"), 0);
    }
    scratch.run("generate p.ron --area 0,0,9,9 --only height --out world", 0);
    fs::write(scratch.path("world/preview.png"), &photo).unwrap();
    let refusal = scratch.run("generate p.ron --area 0,0,9,9 --only height --out world --seed 2", 1).1;
    assert_mentions(&refusal, &["preview.png", "not replaced"]);
    assert!(scratch.read("photo.png") == photo && scratch.read("world/preview.png") == photo);
}

#[test]
fn a_killed_run_reads_as_incomplete_and_goes_on_from_its_finished_chunks() {
    let (scratch, line) =
        (Scratch::new(), "generate p.ron --area 0,0,640,640 --only height,biomes --threads 1 --out");
    let mut child = scratch.command(&format!("{line} killed")).spawn().unwrap();
    while fs::read_dir(scratch.path("killed/chunks")).map_or(0, Iterator::count) < 9 {
        assert!(child.try_wait().unwrap().is_none());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_mentions(&scratch.run("probe killed --at 1,1", 1).1, &["incomplete"]);
    assert_mentions(&scratch.run(&format!("{line} killed"), 0).1, &["stored"]);
    scratch.run(&format!("{line} whole"), 0);
    scratch.assert_same("killed", "whole");
}
