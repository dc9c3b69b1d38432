//! The parts that layers play in a world.

use serde::{Deserialize, Serialize};

use crate::{BiomeInstances, Field, Instances, Layer, Paths, Seasons, Shapes, Slice, Volume, Weights};

/// What a layer is to its world. Edits, pictures and exports go by this, and an input can default to it.
///
/// A stage declares its outputs' roles in [`Stage::ROLES`](crate::Stage::ROLES), and a pipeline can state them in `roles`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The ground's height. Whatever a stage reads as its setting `ground` is one too.
    Ground,
    /// Rivers, and the outlines of lakes.
    Rivers,
    /// Roads and trails.
    Roads,
    /// Settlements, and other named spots that have level ground.
    Places,
    /// Houses and the like, each on level ground of its own.
    Buildings,
    /// The water's depth, which is 0 on dry ground.
    Water,
    /// Where the ground is open to a cave.
    Holes,
    /// The biomes on the surface.
    Biomes,
    /// The ground's paint.
    Textures,
    /// Grass and other small things, which go where an edit moves the ground.
    Undergrowth,
    /// The rock and the caves.
    Volume,
    /// The biomes' calendars.
    Seasons,
    /// The named stretches of each biome.
    BiomeInstances,
    /// The biomes underground.
    DeepBiomes,
    /// The named stretches of those.
    DeepBiomeInstances,
    /// What a designer has drawn.
    Drawing,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 16] = [
        Self::Ground,
        Self::Rivers,
        Self::Roads,
        Self::Places,
        Self::Buildings,
        Self::Water,
        Self::Holes,
        Self::Biomes,
        Self::Textures,
        Self::Undergrowth,
        Self::Volume,
        Self::Seasons,
        Self::BiomeInstances,
        Self::DeepBiomes,
        Self::DeepBiomeInstances,
        Self::Drawing,
    ];

    /// Its key in a pipeline's `roles`.
    pub fn name(self) -> &'static str {
        self.terms().0
    }

    /// The name of the layer type that can play it.
    pub fn layer(self) -> &'static str {
        self.terms().1
    }

    /// Whether many layers can play it at once. A world has only one of each of the others.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Rivers | Self::Roads | Self::Places | Self::Buildings | Self::Undergrowth)
    }

    /// The name by which one of a pipeline's outputs claims it, if there is one.
    pub fn output_name(self) -> Option<&'static str> {
        match self {
            Self::Ground => Some("height"),
            Self::Water | Self::Holes | Self::Biomes | Self::Textures => Some(self.name()),
            _ => None,
        }
    }

    fn terms(self) -> (&'static str, &'static str) {
        match self {
            Self::Ground => ("ground", Field::NAME),
            Self::Rivers => ("rivers", Paths::NAME),
            Self::Roads => ("roads", Paths::NAME),
            Self::Places => ("places", Instances::NAME),
            Self::Buildings => ("buildings", Instances::NAME),
            Self::Drawing => ("drawing", Shapes::NAME),
            Self::Water => ("water", Field::NAME),
            Self::Holes => ("holes", Field::NAME),
            Self::Biomes => ("biomes", Weights::NAME),
            Self::Textures => ("textures", Weights::NAME),
            Self::Undergrowth => ("undergrowth", Instances::NAME),
            Self::Volume => ("volume", Volume::NAME),
            Self::Seasons => ("seasons", Seasons::NAME),
            Self::BiomeInstances => ("biome instances", BiomeInstances::NAME),
            Self::DeepBiomes => ("deep biomes", Weights::STACK),
            Self::DeepBiomeInstances => ("deep biome instances", BiomeInstances::STACK),
        }
    }
}
