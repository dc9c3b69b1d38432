//! The outermost fields of pipelines and biome files, described as a stage's settings are. `()` is any value.

#![expect(dead_code, reason = "these are read from the tree, part by part; only their shapes are used")]

use std::collections::BTreeMap;

use ecotone_core::{Asset, Colour, settings};

use crate::assertion::Assertion;
use crate::groups::Group;
use crate::model::Paths;
use crate::texture::TextureArt;
use crate::world::WorldSettings;

/// A world: its size, its stages, and what is stored of them.
#[settings]
pub(super) struct Pipeline {
    /// The format's version, which is 1.
    version: u32,
    /// Any text or number.
    seed: String,
    /// The world's size, detail and sea.
    world: WorldSettings,
    /// Pipelines that this one starts from.
    include: Option<Vec<Asset>>,
    /// Values and lists by name, which settings and biome files name without quotes.
    constants: Option<BTreeMap<String, ()>>,
    /// Sub-pipelines by name, each written in place or as a file's path.
    groups: Option<BTreeMap<String, Group>>,
    /// The biomes, each written in place or as a file's path.
    biomes: Option<Vec<Biome>>,
    /// The stages by name, in any order.
    stages: BTreeMap<String, ()>,
    /// What is stored and exported, such as `{"height": "hills"}`.
    outputs: BTreeMap<String, ()>,
    /// Which output has each role, where the stages leave that open.
    roles: Option<BTreeMap<String, ()>>,
    /// What draws each kind in your engine.
    models: Option<BTreeMap<String, Paths>>,
    /// What draws each of the ground's textures in your engine.
    textures: Option<BTreeMap<String, TextureArt>>,
    /// What must hold for the world, by name.
    asserts: Option<BTreeMap<String, Assertion>>,
    /// Single values in place of those that it or its includes give, such as `{"hills.wavelength": 200}`.
    set: Option<BTreeMap<String, ()>>,
}

/// A kind of land, with its own settings for some stages.
#[settings]
pub(super) struct Biome {
    /// Its name.
    name: String,
    /// Its colour in pictures.
    colour: Colour,
    /// Its settings for each stage that takes some, under the stage's name.
    sections: Option<BTreeMap<String, ()>>,
    /// The format's version.
    #[setting(default = 1)]
    version: u32,
}
