//! Fractal noise in three dimensions: a smooth curve through level planes of [`Noise`].
//!
//! The planes come from the row kernel, so a sample costs one cubic for each octave.

use ecotone_core::math::{cubic, floor};
use ecotone_core::{Field, Grid, Key, Legend, Levels, Simd, Stack, Wrap};

use crate::Noise;

/// A sum of octaves around 0. Two thirds of it lies within 0.4 of that, and all within 1.3 for each octave.
#[derive(Clone, Debug)]
pub struct Noise3 {
    key: Key,
    wavelength: f64,
    height: f64,
    octaves: u32,
    wrap: Wrap,
}

impl Noise3 {
    /// Noise whose largest features are `wavelength` metres across and `height` metres tall. Each further
    /// octave is about twice as fine and half as strong.
    pub fn new(key: Key, wavelength: f64, height: f64, octaves: u32, wrap: Wrap) -> Self {
        Self { key, wavelength, height, octaves, wrap }
    }

    /// The value at each sample of a box.
    pub fn stack(&self, grid: Grid, levels: Levels, simd: Simd) -> Stack<Field> {
        let total = (0..self.octaves).map(|octave| 1.0 / (1 << (2 * octave)) as f32).sum::<f32>().sqrt();
        // For each octave, the planes that the last level used, by number.
        let mut held: Vec<Vec<(i64, Field)>> = vec![Vec::new(); self.octaves as usize];
        Stack::from_fn(Legend::default(), levels, |level| {
            let (mut sums, mut scale, mut amplitude) = (vec![0.0; grid.len()], 1.0, 1.0 / total);
            for (key, held) in (0..).map(|octave| self.key.with(octave)).zip(&mut held) {
                // A plane's own features are about half its wavelength from crest to trough.
                let place = levels.z(level) / (0.5 * self.height * scale) + f64::from(key.unit());
                let (under, t) = (floor(place), (place - floor(place) as f64) as f32);
                held.retain(|(number, _)| *number >= under - 1);
                for number in under - 1 + held.len() as i64..=under + 2 {
                    let plane = Noise::fbm(key.with(number as u64), self.wavelength * scale, 1);
                    held.push((number, plane.wrapping(self.wrap).field(grid, simd)));
                }
                simd.run(
                    #[inline(always)]
                    || {
                        for (number, row) in sums.chunks_exact_mut(grid.width.max(1)).enumerate() {
                            let plane = |at: usize| &held[at].1.row(number)[..grid.width];
                            let (a, b, c, d) = (plane(0), plane(1), plane(2), plane(3));
                            for (at, sum) in row[..grid.width].iter_mut().enumerate() {
                                *sum += amplitude * cubic([a[at], b[at], c[at], d[at]], t);
                            }
                        }
                    },
                );
                (scale, amplitude) = (scale / 2.03, amplitude / 2.0);
            }
            Field::new(grid, sums)
        })
    }
}
