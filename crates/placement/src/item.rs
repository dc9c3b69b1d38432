//! What users write about each thing to scatter, and what a stage adds to it.

use std::collections::BTreeMap;

use ecotone_core::math::smoothstep;
use ecotone_core::{Colour, Error, Look, Range, Sides, settings};

use crate::facing::Facing;
use crate::kinds::half_diagonal;
use crate::need::Need;
use crate::patch::Patch;

/// One kind of thing to scatter.
#[settings]
#[non_exhaustive]
pub struct Item {
    /// Its name in the output.
    pub kind: String,
    /// The diameter of the disc that it keeps to itself, in metres. Two stand at least the mean of
    /// their spacings apart.
    #[setting(min = 0.05, max = 10000)]
    pub spacing: Range,
    /// How common it is beside the others in its list, by count.
    #[setting(default = 1, min = 0, max = 1000000)]
    pub weight: f32,
    /// The share of its spots that are used.
    #[setting(default = 1, min = 0, max = 1)]
    pub chance: f32,
    /// The radius, in metres at scale 1, that keeps it and avoided layers apart.
    #[setting(default = 0, min = 0, max = 1000)]
    pub collision: f32,
    /// In place of that, the sides of a rectangle along its own x and y, in metres at scale 1. Other layers avoid the
    /// rectangle, and `Earthworks` can level it. It needs room to the corners, whichever way it is turned.
    #[setting(min = 0.01, max = 1000, labels = ["along x", "along y"])]
    pub footprint: Option<Sides>,
    /// Its size, as a multiple of its model's. The widely spaced ones are the large ones.
    #[setting(default = 1, min = 0.001, max = 100)]
    pub scale: Range,
    /// Models to choose from, with their weights, such as `{"oak a": 3, "oak b": 1}`.
    #[setting(default = "{}", min = 0, max = 1000000)]
    pub variants: BTreeMap<String, f32>,
    /// The slopes that it stands on, in degrees, as a range such as `(0, 30)`.
    #[setting(default = (0, 90), min = 0, max = 90)]
    pub slope: Range,
    /// The ground heights that it stands on, in metres. Without this or `needs`, any height above the sea.
    pub height: Option<Range>,
    /// Its habitat. Where items have needs, each spot is drawn by weight among those that it suits.
    #[setting(default = [])]
    pub needs: Vec<Need>,
    /// A chance for each square patch of the world, or at most one in each.
    pub patch: Option<Patch>,
    /// Gathers it into clusters. It then fills those, at any weight above 0.
    pub cluster: Option<Cluster>,
    /// What its +X points at. Without this, it is turned at random.
    pub facing: Option<Facing>,
    /// The degrees counter-clockwise that it is turned from there, or without a `facing`, from the east.
    #[setting(min = -360, max = 360)]
    pub turn: Option<Range>,
    /// How far it leans with the ground, from 0 (upright) to 1 (square to the slope). The stage has a default.
    #[setting(min = 0, max = 1)]
    pub align: Option<f32>,
    /// The most that it also tilts at random, in degrees. The stage has a default.
    #[setting(min = 0, max = 60)]
    pub wobble: Option<f32>,
    /// How deep it sits on level ground, as a share of its collision radius. On a slope it sinks
    /// further, until its low side meets the ground. The stage has a default.
    #[setting(min = 0, max = 10)]
    pub sink: Option<f32>,
    /// Its colour in pictures. The stage has a default.
    pub colour: Option<Colour>,
    /// Its width in pictures, in metres at scale 1. Without this, the stage goes by its spacing or collision.
    #[setting(min = 0, max = 1000)]
    pub width: Option<f32>,
    /// Its shape in pictures. The stage has a default.
    pub look: Option<Look>,
}

/// Oval patches that thin toward their rims.
#[settings]
#[non_exhaustive]
pub struct Cluster {
    /// The distance between clusters, in metres.
    #[setting(min = 1, max = 100000)]
    pub spacing: Range,
    /// A cluster's radius, in metres.
    #[setting(min = 0.1, max = 2000)]
    pub radius: Range,
}

/// What a stage's items do unless they say otherwise.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Habit {
    /// See [`Item::align`].
    pub align: f32,
    /// See [`Item::wobble`].
    pub wobble: f32,
    /// See [`Item::sink`].
    pub sink: f32,
    /// See [`Item::colour`].
    pub colour: Colour,
    /// See [`Item::width`].
    pub width: fn(&Item) -> f32,
    /// See [`Item::look`].
    pub look: Look,
}

impl Habit {
    /// Upright, and not sunk.
    pub const fn new(look: Look, colour: Colour, width: fn(&Item) -> f32) -> Self {
        Self { align: 0.0, wobble: 0.0, sink: 0.0, colour, width, look }
    }

    /// Gives it an [`align`](Item::align) and a [`wobble`](Item::wobble).
    #[must_use]
    pub const fn leaning(self, align: f32, wobble: f32) -> Self {
        Self { align, wobble, ..self }
    }

    /// Gives it a [`sink`](Item::sink).
    #[must_use]
    pub const fn sunk(self, sink: f32) -> Self {
        Self { sink, ..self }
    }
}

/// How a member answers the stage's mask field.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mask {
    none: f32,
    full: f32,
    inverted: bool,
    strays: f32,
    min_scale: f32,
}

impl Mask {
    /// Absent where the field is at `none` or beyond, and whole where it is at `full` or beyond.
    pub fn between(none: f64, full: f64) -> Self {
        Self { none: none as f32, full: full as f32, inverted: false, strays: 0.0, min_scale: 1.0 }
    }

    /// Whole where this mask is absent, and absent where it is whole.
    #[must_use]
    pub fn inverted(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }

    /// Keeps this share of the spots even where the mask is off.
    #[must_use]
    pub fn with_strays(self, strays: f32) -> Self {
        Self { strays, ..self }
    }

    /// Also shrinks instances as they thin, down to this multiple of their scale.
    #[must_use]
    pub fn shrinking_to(self, least_scale: f32) -> Self {
        Self { min_scale: least_scale, ..self }
    }

    /// The field's values at which it is at least half on.
    pub(crate) fn half_on(&self) -> Range {
        let middle = f64::from(self.none + self.full) / 2.0;
        if self.inverted { Range::new(f64::MIN, middle) } else { Range::new(middle, f64::MAX) }
    }

    /// For a value of the field: the share of spots that are used, and the multiple of its scale that an instance
    /// has unless it is a stray.
    #[inline]
    pub(crate) fn weigh(&self, value: f32) -> (f32, f32) {
        let strength = smoothstep(self.none, self.full, value);
        let strength = if self.inverted { 1.0 - strength } else { strength };
        (strength.max(self.strays), self.min_scale + (1.0 - self.min_scale) * strength)
    }

    /// Whether an instance that drew this number stands in the open, where it grows to full size.
    #[inline]
    pub(crate) fn is_stray(&self, random: f32) -> bool {
        random < self.strays
    }

    /// The field's values at which it is wholly on.
    pub(crate) fn whole(&self) -> Range {
        match self.inverted {
            true => Range::new(f64::MIN, self.none.into()),
            false => Range::new(self.full.into(), f64::MAX),
        }
    }
}

/// An item, with where it grows and where it was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    pub(crate) item: Item,
    /// Its biome's number in the legend; `None` for everywhere.
    pub(crate) biome: Option<u16>,
    pub(crate) mask: Option<Mask>,
    /// Its field path, for messages.
    field: String,
}

impl Member {
    /// The items of the list called `field`: in the section of a numbered biome, or else in the
    /// stage's own settings.
    pub fn list(field: &str, items: Vec<Item>, biome: Option<u16>, mask: Option<Mask>) -> Vec<Self> {
        let member = |(index, mut item): (usize, Item)| {
            item.collision = item.footprint.map_or(item.collision, half_diagonal);
            Self { item, biome, mask, field: format!("{field}[{index}]") }
        };
        items.into_iter().enumerate().map(member).collect()
    }

    /// Whether it belongs to a numbered biome, or to all.
    #[inline]
    pub(crate) fn grows_in(&self, biome: usize) -> bool {
        self.biome.is_none_or(|own| usize::from(own) == biome)
    }

    /// The side of the squares that each hold at most one of it, if it has such.
    pub(crate) fn single_square(&self) -> Option<f64> {
        self.item.patch.as_ref().filter(|patch| patch.single).map(|patch| patch.size)
    }

    /// Points an error at where the item was written.
    pub(crate) fn blame(&self, error: Error, biomes: &ecotone_core::Legend) -> Error {
        let error = error.at(&self.field);
        match self.biome {
            Some(biome) => error.in_biome(&biomes[usize::from(biome)].name),
            None => error,
        }
    }
}
