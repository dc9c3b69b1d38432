//! The openings of natural caves.
//!
//! Noise in three dimensions is costly, so they are worked out on a coarse grid and interpolated. Each biome opens its
//! own forms through the levels at which it is present. Those fade to solid rock as the biome gives way to another,
//! and the widest opening at each sample counts.

use std::ops::Range;

use ecotone_core::{Field, Grid, Key, Legend, Levels, Mix, Result, Simd, Stack, Weights};

use crate::forms::{SOLID, Site};
use crate::noises::RockNoise;
use crate::rock::Geology;

/// The metres of rock that natural caves leave above the bottom of the volume.
const BOTTOM_ROCK: f32 = 4.0;

/// What shapes the natural caves of one run.
pub(crate) struct NaturalCaves<'a> {
    pub(crate) biomes: Option<&'a Stack<Weights>>,
    /// For each biome.
    pub(crate) geologies: &'a [Geology],
    pub(crate) keys: &'a [Key],
    pub(crate) noise: RockNoise,
    /// Metres between coarse samples.
    pub(crate) resolution: f64,
    /// The height of the volume's bottom, in metres.
    pub(crate) bottom: f64,
}

impl NaturalCaves<'_> {
    /// The openings at some levels of a grid. `progress` is told the share that is done at each biome.
    pub(crate) fn openings(
        &self,
        fine_grid: Grid,
        fine_levels: Levels,
        simd: Simd,
        progress: impl Fn(f32) -> Result<()>,
    ) -> Result<Stack<Field>> {
        let step = self.resolution.max(fine_levels.step);
        let grid = fine_grid.undersampled(step);
        let levels = fine_levels.undersampled(step);
        let lumps = self.noise.lumps(grid, levels, simd);
        let site = Site { grid, levels, simd, wrap: self.noise.wrap, lumps: &lumps };

        // These lists run a level at a time, from the bottom.
        let mixes = self.mixes(grid, levels);
        let mut widest = vec![SOLID; mixes.len()];
        for (biome, present) in self.levels_present(&mixes, grid).into_iter().enumerate() {
            let Some(present) = present.filter(|_| !self.geologies[biome].forms.is_empty()) else { continue };
            progress(biome as f32 / self.geologies.len() as f32)?;
            let samples = present.start * grid.len()..present.end * grid.len();
            let own = self.biome_openings(biome, &site, present);
            blend(&mut widest[samples.clone()], &own, &mixes[samples], biome as u16);
        }

        let coarse = Stack::from_fn(Legend::default(), levels, |level| {
            let max_opening = (levels.z(level) - self.bottom) as f32 - BOTTOM_ROCK;
            let slice = &widest[level * grid.len()..][..grid.len()];
            Field::new(grid, slice.iter().map(|opening| opening.min(max_opening).max(SOLID)).collect())
        });
        Ok(coarse.resample(fine_grid, fine_levels, simd))
    }

    /// The biomes at each coarse sample.
    fn mixes(&self, grid: Grid, levels: Levels) -> Vec<Mix> {
        match self.biomes {
            Some(biomes) => biomes.map(levels, |slice| slice.mixes().view(grid).to_vec()).slices().concat(),
            None => vec![Mix::pure(0); grid.len() * levels.count],
        }
    }

    /// For each biome, the numbers of the levels from the lowest to the highest at which it is present.
    fn levels_present(&self, mixes: &[Mix], grid: Grid) -> Vec<Option<Range<usize>>> {
        let mut present = vec![None; self.geologies.len()];
        for (level, mixes) in mixes.chunks(grid.len()).enumerate() {
            for (biome, _) in mixes.chunk_by(|a, b| a == b).flat_map(|run| run[0].iter()) {
                present[usize::from(biome)].get_or_insert(level..level).end = level + 1;
            }
        }
        present
    }

    /// The union of a biome's forms at some numbered levels of a site, as if it were the only biome.
    fn biome_openings(&self, biome: usize, site: &Site<'_>, numbers: Range<usize>) -> Vec<f32> {
        let levels =
            Levels { first: site.levels.first + numbers.start as i64, count: numbers.len(), ..site.levels };
        let lumps = site.lumps.map(levels, Field::clone);
        let site = Site { levels, lumps: &lumps, ..*site };
        let mut openings = vec![SOLID; levels.count * site.grid.len()];
        for (number, form) in (0..).zip(&self.geologies[biome].forms) {
            form.open(self.keys[biome].with(number), &site, &mut openings);
        }
        openings
    }
}

/// Raises `widest` to a biome's `own` openings. They are whole where it is the heaviest, and run on a little into the next.
fn blend(widest: &mut [f32], own: &[f32], mixes: &[Mix], biome: u16) {
    for ((widest, own), mix) in widest.iter_mut().zip(own).zip(mixes) {
        if *own > *widest {
            let strength = mix.share(biome) / mix.share(mix.dominant());
            // `s (2 - s)` is level at 1, so there is no crease at the border.
            *widest = widest.max(SOLID + (own - SOLID) * strength * (2.0 - strength));
        }
    }
}
