//! A Poisson-disc sampler that can be cropped.
//!
//! Discs fall into fixed size classes, placed from the largest down. Each class has a world-aligned
//! lattice with at most one disc in a cell. In each of a fixed number of rounds, every empty cell that was
//! offered a disc throws a dart, which becomes a claim if it touches no claim or disc. A round later, a claim
//! becomes a disc if it outranks all that it touches. A round looks two cells away, so what happens in a cell
//! depends on a bounded neighbourhood.

mod carpet;
mod class;
mod lattice;
mod mixture;
mod portions;
mod rounds;
#[cfg(test)]
mod tests;

pub use carpet::Carpet;
pub use class::{SizeClass, SizeClasses};
use ecotone_core::{Key, Range, Rect, Simd, Wrap};
use lattice::Lattice;
pub use lattice::Row;
pub use mixture::Mixture;
pub use portions::{Portion, portions};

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

/// Places discs. Reusing one saves allocations; it never changes a result.
pub struct Sampler {
    simd: Simd,
    wrap: Wrap,
    lattice: Lattice,
}

impl Sampler {
    /// A sampler that runs with these instructions, for a world that may wrap. Copies of a disc share its key.
    pub fn new(simd: Simd, wrap: Wrap) -> Self {
        Self { simd, wrap, lattice: Lattice::default() }
    }

    /// The discs whose centres lie in `area`.
    ///
    /// `offer` is called for each row of cells of each class, from the south, out to
    /// [`SizeClasses::reaches`]. What it offers a cell must depend on that cell alone.
    pub fn sample(
        &mut self,
        key: Key,
        classes: &SizeClasses,
        area: Rect,
        mut offer: impl FnMut(&mut Row<'_>),
    ) -> Vec<Disc> {
        let mut discs = Vec::new();
        for (class, exact) in classes.margins(self.wrap) {
            let tiling = class.tiling(self.wrap);
            // A disc wider than a wrapping world would touch itself.
            if tiling.width.min(tiling.height) < class.cell() {
                continue;
            }
            let exact = area.grow(exact);
            self.lattice.lay(self.simd, class, tiling, class.key(key), exact, &mut offer);
            self.lattice.settle(self.simd, exact, &mut discs);
        }
        discs.retain(|disc| area.contains(disc.x, disc.y));
        discs
    }

    /// Fills `area` with discs whose spacings are spread evenly over a range.
    pub fn fill(&mut self, key: Key, spacing: Range, area: Rect) -> Vec<Disc> {
        self.mix(key, &portions(&[(spacing, 1.0)]), area)
    }

    /// Fills `area` with discs of some portions. Each disc's tag is its portion's member.
    pub fn mix(&mut self, key: Key, portions: &[Portion], area: Rect) -> Vec<Disc> {
        let classes = SizeClasses::new(portions.iter().map(|portion| portion.class));
        let mut here = (None, Vec::new(), 0.0);
        self.sample(key, &classes, area, |row| {
            if here.0.replace(row.class()) != Some(row.class()) {
                here.1 = portions.iter().filter(|portion| portion.class == row.class()).copied().collect();
                here.2 = here.1.iter().map(|portion| portion.chance).sum();
            }
            row.offer_among(row.columns(), here.2, |_| &here.1);
        })
    }
}
