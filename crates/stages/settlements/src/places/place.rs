//! The settings of one kind of place, and what is drawn from them.

use std::collections::BTreeMap;

use ecotone_core::{Colour, Error, Key, Range, Result, Sides, settings};
use ecotone_placement::{Need, half_diagonal, invent_name};

/// The names that are invented for a place before it takes one that another has.
const NAME_TRIES: u64 = 20;

/// One kind of place.
#[settings]
pub(crate) struct Place {
    /// Its name in the output.
    pub(crate) kind: String,
    /// How many there are in the world, or in each region. Those that are drawn count toward this, and more may be.
    /// If no kind has one and none is drawn, they fill the land that suits them, about two spacings apart.
    #[setting(min = 0, max = 2000)]
    pub(crate) count: Option<Range>,
    /// Its radius, in metres.
    #[setting(min = 1, max = 2000)]
    radius: Option<Range>,
    /// In place of that, the sides of a rectangle along its own x and y, in metres. It lies along the slope, and a road
    /// ends at the middle of its +X side.
    #[setting(min = 1, max = 2000, labels = ["along x", "along y"])]
    pub(crate) footprint: Option<Sides>,
    /// The radius that must be dry and gentle, in metres, if that is more than is levelled. A village needs room for its streets.
    #[setting(min = 1, max = 2000)]
    room: Option<f32>,
    /// Two places stand at least the mean of their spacings apart, in metres.
    #[setting(default = 300, min = 0, max = 1000000)]
    pub(crate) spacing: f32,
    /// The steepest that its ground may be before it is levelled, in degrees. Flatter spots are likelier.
    #[setting(default = 8, min = 0.1, max = 60)]
    pub(crate) slope: f32,
    /// Its habitat. Spots that suit it better are likelier.
    #[setting(default = [])]
    pub(crate) needs: Vec<Need>,
    /// Patterns for names, in which `{}` stands for an invented word, such as `"Ruins of {}"`.
    #[setting(default = [])]
    pub(crate) names: Vec<String>,
    /// Its colour in pictures.
    #[setting(default = r##""#f0e6c8""##)]
    pub(crate) colour: Colour,
}

impl Place {
    pub(crate) fn check(&self) -> Result<()> {
        match self.radius.is_some() == self.footprint.is_some() {
            true => Err(Error::new("give it one of `radius` and `footprint`")),
            false => Ok(()),
        }
    }

    /// The radii that it can have. A footprint's reaches its corners.
    pub(crate) fn radii(&self) -> Range {
        let corner = self.footprint.map_or(0.0, half_diagonal).into();
        self.radius.unwrap_or(Range::new(corner, corner))
    }

    /// The radius that must suit one whose own is `radius`.
    pub(crate) fn room(&self, radius: f32) -> f32 {
        self.room.map_or(radius, |room| room.max(radius))
    }

    pub(crate) fn min_count(&self) -> usize {
        self.count.map_or(0, |count| count.min.round() as usize)
    }

    /// How many of it a region should have.
    pub(crate) fn draw_count(&self, key: Key) -> usize {
        let choices = self.count.map_or(0, |count| count.max.round() as usize) - self.min_count() + 1;
        self.min_count() + (key.bits() % choices as u64) as usize
    }

    /// Its radius if it stands at a sample.
    pub(crate) fn radius_at(&self, key: Key, at: usize) -> f32 {
        self.radii().at(key.with(at as u64).with(1).unit()) as f32
    }

    /// A name that is not yet `taken`, if one can be found.
    pub(crate) fn draw_name(&self, key: Key, taken: &BTreeMap<u64, String>) -> String {
        let mut tries = (0..NAME_TRIES).map(|attempt| invent_name(key.with(attempt), &self.names));
        let fresh = tries.find(|name| taken.values().all(|taken| taken != name));
        fresh.unwrap_or_else(|| invent_name(key.with(0), &self.names))
    }
}
