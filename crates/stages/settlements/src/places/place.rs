//! The settings of one kind of place, and what is drawn from them.

use std::collections::BTreeMap;

use ecotone_core::{Colour, Key, Range, settings};
use ecotone_placement::{Need, invent_name};

/// The names that are invented for a place before it takes one that another has.
const NAME_TRIES: u64 = 20;

/// One kind of place.
#[settings]
pub(crate) struct Place {
    /// Its name in the output.
    pub(crate) kind: String,
    /// How many there are in the world, or in each region.
    #[setting(min = 0, max = 2000)]
    pub(crate) count: Range,
    /// Its radius, in metres.
    #[setting(min = 1, max = 2000)]
    pub(crate) radius: Range,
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
    pub(crate) fn min_count(&self) -> usize {
        self.count.min.round() as usize
    }

    /// How many of it a region should have.
    pub(crate) fn draw_count(&self, key: Key) -> usize {
        let choices = self.count.max.round() as usize - self.min_count() + 1;
        self.min_count() + (key.bits() % choices as u64) as usize
    }

    /// Its radius if it stands at a sample.
    pub(crate) fn radius_at(&self, key: Key, at: usize) -> f32 {
        self.radius.at(key.with(at as u64).with(1).unit()) as f32
    }

    /// A name that is not yet `taken`, if one can be found.
    pub(crate) fn draw_name(&self, key: Key, taken: &BTreeMap<u64, String>) -> String {
        let mut tries = (0..NAME_TRIES).map(|attempt| invent_name(key.with(attempt), &self.names));
        let fresh = tries.find(|name| taken.values().all(|taken| taken != name));
        fresh.unwrap_or_else(|| invent_name(key.with(0), &self.names))
    }
}
