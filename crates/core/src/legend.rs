//! The names behind a layer's class and kind numbers.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Colour, Error, Result, settings};

/// The simple shape that stands in for a thing in pictures.
#[settings]
#[derive(Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Look {
    /// A trunk under a round crown.
    Broadleaf,
    /// A trunk under tiers of cones.
    Conifer,
    /// A low mound of leaves.
    Bush,
    /// An angular lump.
    Rock,
    /// A few blades.
    Tuft,
    /// Walls under a pitched roof, with the door toward +X.
    House,
    /// A body on legs.
    Animal,
    /// A tall, thin cone, as a stalactite or a crystal is.
    Spike,
    /// A cap on a stalk.
    Mushroom,
    /// A trunk and branches with no leaves.
    Bare,
    /// No shape: a map gives its name.
    Label,
    /// Two storeys, with a gable toward +X.
    Townhouse,
    /// Boards under a low roof, with wide doors toward +X.
    Barn,
    /// A nave, with a steeple toward +X.
    Church,
    /// A square tower with battlements.
    Tower,
    /// Canvas over a ridge pole along X.
    Tent,
    /// Posts and rails along X.
    Fence,
    /// Masonry along X.
    Wall,
    /// A row of shrubs along X.
    Hedge,
    /// A lantern on a post.
    Lamp,
}

/// One biome, or one kind of instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The biome's or the kind's name.
    pub name: String,
    /// Which of a kind's variants this is; empty when it has none.
    pub variant: String,
    /// Its colour in pictures.
    pub colour: Colour,
    /// An instance's width in pictures, in metres at scale 1.
    pub width: f32,
    /// The largest collision radius that an instance can have, in metres.
    pub collision: f32,
    /// An instance's shape in pictures.
    pub look: Look,
    /// The sides of the rectangle that an instance takes along its own x and y, in metres at scale 1. Its collision
    /// radius then reaches the corners.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<[f32; 2]>,
}

impl Entry {
    /// An entry with no variant and no size.
    pub fn new(name: impl Into<String>, colour: Colour) -> Self {
        Self {
            name: name.into(),
            variant: String::new(),
            colour,
            width: 0.0,
            collision: 0.0,
            look: Look::Rock,
            footprint: None,
        }
    }

    /// Its name, or `name/variant` if it has a variant.
    pub fn title(&self) -> String {
        if self.variant.is_empty() { self.name.clone() } else { format!("{}/{}", self.name, self.variant) }
    }
}

/// The classes or kinds that a layer can hold, which are known before any area is made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend(Arc<[Entry]>);

impl Legend {
    /// A legend of these entries, in order. Layers number them with a `u16`.
    pub fn new(entries: Vec<Entry>) -> Result<Self> {
        if entries.len() > usize::from(u16::MAX) {
            return Err(Error::new(format!(
                "{} classes or kinds are over the limit of 65535",
                entries.len()
            )));
        }
        Ok(Self(entries.into()))
    }

    /// The entries' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|entry| entry.name.as_str())
    }

    /// The number of the first entry with this name.
    pub fn find(&self, name: &str) -> Option<u16> {
        self.names().position(|known| known == name).map(|index| index as u16)
    }

    /// The largest collision radius of any kind, in metres.
    pub fn largest_collision(&self) -> f32 {
        self.iter().map(|entry| entry.collision).fold(0.0, f32::max)
    }

    /// The same entries, all black.
    #[must_use]
    pub fn colourless(&self) -> Self {
        Self(self.iter().map(|entry| Entry { colour: Colour([0; 3]), ..entry.clone() }).collect())
    }

    pub(crate) fn differs_only_in_colour(&self, other: &Self) -> bool {
        let is_alike = |(own, other): (&Entry, &Entry)| *own == Entry { colour: own.colour, ..other.clone() };
        self.len() == other.len() && self.iter().zip(other.iter()).all(is_alike)
    }

    /// Refuses a number that has no entry.
    pub(crate) fn verify(&self, mut numbers: impl Iterator<Item = u16>) -> Result<()> {
        match numbers.find(|number| usize::from(*number) >= self.len()) {
            Some(number) => Err(Error::new(format!("class or kind {number} is not in the legend"))),
            None => Ok(()),
        }
    }
}

impl Deref for Legend {
    type Target = [Entry];

    fn deref(&self) -> &[Entry] {
        &self.0
    }
}
