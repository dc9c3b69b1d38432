//! What a sampling gives.

use ecotone_core::Key;

/// A placed disc. Two discs of one sampling stand at least the mean of their spacings apart.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Disc {
    /// Metres east of the origin.
    pub x: f64,
    /// Metres north of the origin.
    pub y: f64,
    /// Its diameter in metres.
    pub spacing: f32,
    /// What it was offered with.
    pub tag: u32,
    /// Random bits of its own.
    pub key: Key,
}

impl Disc {
    /// A disc that no sampling placed, to try rules on.
    pub fn new(x: f64, y: f64, spacing: f32, tag: u32) -> Self {
        Self { x, y, spacing, tag, key: Key::default() }
    }

    /// The disc with another tag.
    #[inline(always)]
    #[must_use]
    pub fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }
}
