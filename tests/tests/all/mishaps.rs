//! Files that are in the way, writes that fail, and runs that are killed.

use std::fs;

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
fn what_is_left_of_an_earlier_export_draws_a_warning() {
    let scratch = Scratch::new();
    assert!(!scratch.run(&format!("{EXPORT} npy"), 0).1.contains("warning"));
    assert_mentions(
        &scratch.run(&format!("{EXPORT} npy --only height"), 0).1,
        &["not this export's", "things.csv"],
    );
}

#[test]
fn an_export_that_fails_leaves_the_last_one_whole() {
    for (format, last) in [("npy", "about.export.json"), ("godot", "IMPORT.md")] {
        let scratch = Scratch::new();
        scratch.run(&format!("{EXPORT} {format}"), 0);
        let before = scratch.tree("out");
        // The last file cannot be started.
        fs::create_dir(scratch.path(&format!("out/{last}.ecotone-partial"))).unwrap();
        assert_mentions(&scratch.run(&format!("{EXPORT} {format} --seed 2"), 1).1, &[last]);
        assert!(scratch.tree("out") == before);
    }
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
