//! A whole sampling: each size class in turn, from the largest.

use ecotone_core::{Key, Range, Rect, Simd, Wrap};

use super::class::SizeClasses;
use super::disc::Disc;
use super::lattice::{Lattice, Row};
use super::portions::{Portion, portions};

/// Places discs. Reusing one saves allocations; it never changes a result.
pub struct Sampler {
    pub(super) simd: Simd,
    wrap: Wrap,
    pub(super) lattice: Lattice,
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
        // Rows come a class at a time, so each class's portions are picked out once.
        let mut class = None;
        let mut of_class: Vec<Portion> = Vec::new();
        let mut total_chance = 0.0;
        self.sample(key, &classes, area, |row| {
            if class != Some(row.class()) {
                class = Some(row.class());
                of_class = portions.iter().filter(|portion| portion.class == row.class()).copied().collect();
                total_chance = of_class.iter().map(|portion| portion.chance).sum();
            }
            row.offer_among(row.columns(), total_chance, |_| &of_class);
        })
    }
}
