//! World folders, through the library.

use std::fs;
use std::path::Path;

use ecotone::{Folder, FolderWriter, Rect, Request, Source, World};
use ecotone_testkit::describe;

use crate::{assert_mentions, repository};

const AREA: Rect = Rect::new(600.5, 640.0, 900.0, 833.0);

fn world() -> World {
    World::load(repository("pipelines/hills.ron")).unwrap()
}

fn write<'a>(world: &'a World, path: &Path, request: &Request) -> FolderWriter<'a> {
    let plan = world.plan(request).unwrap();
    let writer = FolderWriter::replace(path, world, &plan).unwrap();
    writer.bake(None, &|_| ()).unwrap();
    writer
}

fn error(path: &Path, request: Request) -> String {
    Folder::open(path).and_then(|folder| folder.generate(&request)).unwrap_err().to_string()
}

#[test]
fn any_area_of_a_folder_equals_the_pipeline() {
    let (scratch, world) =
        (tempfile::tempdir().unwrap(), World::load(repository("pipelines/two-biomes.ron")).unwrap());
    let names = ["height", "biomes", "trees", "pool", "sites", "cells.cells"];
    for step in [1.0, 2.7] {
        write(&world, scratch.path(), &Request::area(AREA).only(names).step(step).chunk(step * 70.0))
            .finish()
            .unwrap();
        let folder = Folder::open(scratch.path()).unwrap();
        for area in [AREA, Rect::new(700.0, 699.9, 770.1, 770.0), Rect::new(650.2, 650.2, 650.7, 700.0)] {
            let request = Request::area(area).only(names).step(step).chunk(step * 33.0);
            assert_eq!(
                describe(&folder.generate(&request).unwrap()),
                describe(&world.generate(&request).unwrap())
            );
        }
    }
}

#[test]
fn a_folder_refuses_what_it_does_not_hold() {
    let (scratch, world) = (tempfile::tempdir().unwrap(), world());
    let writer = write(&world, scratch.path(), &Request::area(AREA));
    assert_mentions(&error(scratch.path(), Request::default()), &["not finished"]);
    writer.finish().unwrap();
    assert_mentions(&error(scratch.path(), Request::area(AREA.grow(1.0))), &["does not cover"]);
    assert_mentions(&error(scratch.path(), Request::default().step(2.0)), &["step of 1 m"]);
    assert_mentions(&error(scratch.path(), Request::default().only(["tres"])), &["`trees`"]);

    let manifest = scratch.path().join("manifest.json");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap().replace("\"version\": 2", "\"version\": 3"))
        .unwrap();
    assert_mentions(&error(scratch.path(), Request::default()), &["version 3"]);
}

#[test]
fn a_flipped_cut_swapped_or_missing_chunk_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    write(&world(), scratch.path(), &Request::area(AREA).chunk(100.0)).finish().unwrap();
    let path = scratch.path().join("chunks/height.7_7.chunk");
    let sound = fs::read(&path).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 4;
    for bytes in [
        flipped,
        sound[..sound.len() - 1].to_vec(),
        Vec::new(),
        fs::read(path.with_file_name("height.8_7.chunk")).unwrap(),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_mentions(&error(scratch.path(), Request::default()), &["height.7_7.chunk", "damaged"]);
    }
    fs::remove_file(&path).unwrap();
    assert_mentions(&error(scratch.path(), Request::default()), &["height.7_7.chunk"]);
}

#[test]
fn writing_replaces_a_world_and_nothing_else() {
    let (scratch, world) = (tempfile::tempdir().unwrap(), world());
    write(&world, scratch.path(), &Request::area(AREA).chunk(100.0)).finish().unwrap();
    fs::write(scratch.path().join("chunks/notes.txt"), "mine").unwrap();
    write(&world, scratch.path(), &Request::area(AREA).only(["height"])).finish().unwrap();
    let mut names: Vec<_> = fs::read_dir(scratch.path().join("chunks"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(names, ["height.0_0.chunk", "height.0_0.east.chunk", "height.0_0.north.chunk", "notes.txt"]);

    fs::write(scratch.path().join("manifest.json"), r#"{"name": "my web app"}"#).unwrap();
    assert!(
        FolderWriter::replace(scratch.path(), &world, &world.plan(&Request::default()).unwrap()).is_err()
    );
    assert_eq!(
        fs::read_to_string(scratch.path().join("manifest.json")).unwrap(),
        r#"{"name": "my web app"}"#
    );
}
