//! The heights at which a volume is sampled.

use serde::{Deserialize, Serialize};

use crate::geometry::{next_sample, split};

/// Heights at whole multiples of a step. With a [`Grid`](crate::Grid), they make a box. Level 0 is the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    /// Metres between levels.
    pub step: f64,
    /// The lowest, in steps above a height of 0.
    pub first: i64,
    /// How many there are.
    pub count: usize,
}

impl Levels {
    /// No levels.
    pub const fn none(step: f64) -> Self {
        Self { step, first: 0, count: 0 }
    }

    fn between(step: f64, first: i64, end: i64) -> Self {
        if first < end { Self { step, first, count: (end - first) as usize } } else { Self::none(step) }
    }

    fn end(&self) -> i64 {
        self.first + self.count as i64
    }

    /// The levels from a bottom up to, but not including, a top.
    pub fn within([bottom, top]: [f64; 2], step: f64) -> Self {
        Self::between(step, next_sample(bottom, step), next_sample(top, step))
    }

    /// The fewest levels that surround a bottom and a top, so that any height between can be interpolated.
    pub fn cover([bottom, top]: [f64; 2], step: f64) -> Self {
        Self::between(step, split(bottom, step).0, next_sample(top, step) + 1)
    }

    /// The height of a level, in metres.
    #[inline(always)]
    pub fn z(&self, level: usize) -> f64 {
        (self.first + level as i64) as f64 * self.step
    }

    /// The heights of the lowest level and the highest.
    pub fn span(&self) -> [f64; 2] {
        [self.z(0), self.z(self.count.saturating_sub(1))]
    }

    /// A bottom and a top that hold just these levels.
    pub fn heights(&self) -> [f64; 2] {
        [self.z(0), self.z(self.count)]
    }

    /// Whether there are no levels.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// With more levels above and below. None stay none.
    #[must_use]
    pub fn grow(&self, levels: usize) -> Self {
        let margin = if self.is_empty() { 0 } else { levels as i64 };
        Self::between(self.step, self.first - margin, self.end() + margin)
    }

    /// The fewest levels of another step that surround these and `metres` beyond. None stay none.
    #[must_use]
    pub fn around(&self, metres: f64, step: f64) -> Self {
        let [bottom, top] = self.span();
        if self.is_empty() { Self::none(step) } else { Self::cover([bottom - metres, top + metres], step) }
    }

    /// Levels of a coarser step from which a cubic can make these; or these, if they are as coarse already.
    #[must_use]
    pub fn undersampled(&self, step: f64) -> Self {
        let [bottom, top] = self.span().map(|z| split(z, step).0);
        if step > self.step && !self.is_empty() { Self::between(step, bottom - 1, top + 3) } else { *self }
    }

    /// The fewest levels that hold these and others of the same step.
    #[must_use]
    pub fn union(&self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => *self,
            _ => Self::between(self.step, self.first.min(other.first), self.end().max(other.end())),
        }
    }

    /// The levels shared with others of the same step.
    #[must_use]
    pub fn intersect(&self, other: Self) -> Self {
        Self::between(self.step, self.first.max(other.first), self.end().min(other.end()))
    }

    /// The number of the level at or under a height, which may be none of these, and the share of a step above it.
    #[inline(always)]
    pub fn locate(&self, z: f64) -> (i64, f32) {
        let (index, beyond) = split(z, self.step);
        (index - self.first, beyond)
    }
}
