//! A sampling that remembers its last area.

use std::sync::{Arc, Mutex, PoisonError};

use ecotone_core::{Key, Rect, Simd, Wrap};

use super::disc::Disc;
use super::portions::Portion;
use super::sampler::Sampler;

/// An area up to this many of the smallest cells wide is remembered, with [`SLACK`] more on each side.
const MAX_CELLS: f64 = 160.0;
const SLACK: f64 = 16.0;

/// An area and its discs.
type Sampled = (Rect, Vec<Disc>);

/// The discs of some portions over a whole world.
///
/// When discs are larger than chunks, nearly all of a sampling's work is in its margins, and the next chunk would do
/// the same again. Any area is a crop of the same discs, so remembering them changes no result.
pub struct Mixture {
    key: Key,
    portions: Vec<Portion>,
    wrap: Wrap,
    last: Mutex<Option<Arc<Sampled>>>,
}

impl Mixture {
    /// What [`Sampler::mix`] gives for these.
    pub fn new(key: Key, portions: Vec<Portion>, wrap: Wrap) -> Self {
        Self { key, portions, wrap, last: Mutex::default() }
    }

    /// The discs whose centres lie in `area`, in no fixed order.
    pub fn discs(&self, area: Rect, simd: Simd) -> Vec<Disc> {
        let sample = |area: Rect| Sampler::new(simd, self.wrap).mix(self.key, &self.portions, area);
        let cell = self.portions.iter().map(|portion| portion.class.cell()).reduce(f64::min).unwrap_or(0.0);
        if area.width().max(area.height()) > MAX_CELLS * cell {
            return sample(area);
        }
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let held = last().clone();
        let held = held.filter(|held| held.0.covers(area)).unwrap_or_else(|| {
            let made = Arc::new((area.grow(SLACK * cell), sample(area.grow(SLACK * cell))));
            Arc::clone(last().insert(made))
        });
        held.1.iter().copied().filter(|disc| area.contains(disc.x, disc.y)).collect()
    }
}
