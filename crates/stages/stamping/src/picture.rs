//! A stamp's image, laid out to be read at many points at once.

use ecotone_core::math::cubic;
use ecotone_images::Image;

/// Pixels that carry the edge's slope on, as an image does, so that no read needs a test.
const BORDER: usize = 3;
/// The points that are read together.
pub(crate) const BATCH: usize = 16;

pub(crate) struct Picture {
    stride: usize,
    values: Vec<f32>,
    /// The pixels from the middle to the last column, and to the last row.
    half: [f32; 2],
}

impl Picture {
    pub(crate) fn new(image: &Image) -> Self {
        let (columns, rows) = image.size();
        let stride = columns + 2 * BORDER;
        let continued = |at: usize, count: usize, value: &dyn Fn(f64) -> f32| {
            let (at, last) = (at as f64 - BORDER as f64, (count - 1) as f64);
            let edge = at.clamp(0.0, last);
            if at == edge { value(at) } else { 2.0 * value(edge) - value(2.0 * edge - at) }
        };
        let mut values = Vec::with_capacity(stride * (rows + 2 * BORDER));
        for row in 0..rows + 2 * BORDER {
            values.extend((0..stride).map(|column| {
                match (column.wrapping_sub(BORDER), row.wrapping_sub(BORDER)) {
                    (x, y) if x < columns && y < rows => image.values()[y * columns + x],
                    _ => continued(row, rows, &|y| continued(column, columns, &|x| image.sample(x, y))),
                }
            }));
        }
        Self { stride, values, half: [columns, rows].map(|count| (count - 1) as f32 / 2.0) }
    }

    /// What [`Image::sample`] gives at some points, where the longer side runs from -1 to 1.
    #[inline(always)]
    pub(crate) fn sample(&self, u: &[f32; BATCH], v: &[f32; BATCH]) -> [f32; BATCH] {
        let scale = self.half[0].max(self.half[1]);
        // The first of the four pixels that a position reads, and its share of the way from the second to the third.
        let split = |position: f32, half: f32| {
            // Adding 2^23 leaves the nearest whole number in the low bits, in any vector set.
            const ROUNDER: f32 = 8_388_608.0;
            let pixels = position * scale;
            let pixels = if pixels > -half { pixels } else { -half };
            let pixels = (if pixels < half { pixels } else { half }) + (half + (BORDER - 1) as f32);
            let whole = pixels - 0.5 + ROUNDER;
            (whole.to_bits() - ROUNDER.to_bits(), pixels - (whole - ROUNDER))
        };
        let (mut firsts, mut across, mut up) = ([0; BATCH], [0.0; BATCH], [0.0; BATCH]);
        for at in 0..BATCH {
            let ((column, east), (row, north)) = (split(u[at], self.half[0]), split(v[at], self.half[1]));
            (firsts[at], across[at], up[at]) = (row * self.stride as u32 + column, east, north);
        }
        let mut columns = [[0.0; 4]; BATCH];
        for ((columns, first), up) in columns.iter_mut().zip(firsts).zip(up) {
            let block = &self.values[first as usize..][..3 * self.stride + 4];
            let row = |row: usize| &block[row * self.stride..][..4];
            let (a, b, c, d) = (row(0), row(1), row(2), row(3));
            for at in 0..4 {
                columns[at] = cubic([a[at], b[at], c[at], d[at]], up);
            }
        }
        // Hidden from the compiler, which would otherwise join the two loops and make vectors of neither.
        for (value, columns) in across.iter_mut().zip(std::hint::black_box(&columns)) {
            *value = cubic(*columns, *value);
        }
        across
    }
}

#[cfg(test)]
mod tests {
    use ecotone_core::{Key, Simd};

    use super::*;

    #[test]
    fn it_reads_as_the_image_does_within_and_beyond_its_edges() {
        let image = Image::new(9, (0..45).map(|at| Key::default().with(at).unit()).collect());
        let picture = Picture::new(&image);
        for batch in 0..60 {
            // Eighths land on pixels and halfway between them.
            let along = |axis| {
                std::array::from_fn(|at| {
                    match Key::default().at(batch, at as i64).with(axis).unit() * 2.6 - 1.3 {
                        position if batch % 2 == 0 => (position * 8.0).round() / 8.0,
                        position => position,
                    }
                })
            };
            let (u, v) = (along(0), along(1));
            let found = picture.sample(&u, &v);
            for at in 0..BATCH {
                let expected = image.sample(f64::from(4.0 + 4.0 * u[at]), f64::from(2.0 + 4.0 * v[at]));
                assert!((found[at] - expected).abs() < 1e-5, "{} {}", u[at], v[at]);
            }
            assert!(Simd::available().iter().all(|simd| simd.run(|| picture.sample(&u, &v)) == found));
        }
    }
}
