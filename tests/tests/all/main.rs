//! Whole pipelines and the command. They are one binary, because linking is most of the build.

mod asserts;
mod biomes;
mod cache;
mod climate;
mod command;
mod command_deep;
mod compatibility;
mod conformance;
mod constants;
mod cookbook;
mod damage;
mod diff;
mod drainage;
mod drawn;
mod editor;
mod edits;
mod elevation;
mod engines;
mod erosion;
mod fields;
mod flooding;
mod formulas;
mod geojson;
mod geology;
mod groups;
mod habitats;
mod heightmaps;
mod includes;
mod island;
mod keys;
mod lakes;
mod level;
mod limits;
mod loading;
mod locate;
mod manual;
mod maps;
mod mishaps;
mod monitor;
mod ooze;
mod painted;
mod pinned;
mod placement;
mod probe;
mod random;
mod regions;
mod renaming;
mod roles;
mod seasons;
mod shards;
mod shipped;
mod stamps;
mod starting;
mod store;
mod streaming;
mod tiles;
mod toolbox;
mod tuning;
mod typed;
mod underground;
mod updates;
mod viewer;
mod viewer_edits;
mod wrapping;

use std::path::{Path, PathBuf};

use ecotone::{Field, Files, Layers, Rect, Registry, Request, Source};
use ecotone_pipeline::tuning::Group;
use ecotone_testkit::from_text;

/// A file of this repository.
fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A pipeline whose one output is the stage `out`.
fn pipeline(world: &str, biomes: &str, stages: &str) -> String {
    format!(
        "Pipeline(version: 1, seed: 1, world: ({world}),\nbiomes: [{biomes}],\nstages: {{{stages}}},\noutputs: {{\"out\": \"out\"}})"
    )
}

/// A biome with these sections.
fn biome(name: &str, sections: &str) -> String {
    format!("Biome(name: {name:?}, colour: \"#80{:02x}80\", sections: {{{sections}}}),", name.len() * 10)
}

fn reseeded(pipeline: &str, seed: u32) -> String {
    pipeline.replacen("seed: 1", &format!("seed: {seed}"), 1)
}

/// The controls of a pipeline.
fn outline(files: &dyn Files, path: &Path) -> Option<Vec<Group>> {
    ecotone_pipeline::tuning::outline(files, path, Registry::default().kinds())
}

fn square(half: f64) -> Rect {
    Rect::new(-half, -half, half, half)
}

fn make(pipeline: &str, request: Request) -> Layers {
    from_text(pipeline).unwrap().generate(&request).unwrap()
}

fn values(layers: &Layers, name: &str) -> Vec<f32> {
    layers.get::<Field>(name).unwrap().values().collect()
}

#[track_caller]
fn assert_mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in:\n{message}");
}

#[track_caller]
fn assert_refused(pipeline: &str, words: &[&str]) {
    assert_mentions(&from_text(pipeline).err().expect("the pipeline loaded").to_string(), words);
}
