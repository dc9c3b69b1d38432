//! A grid of values that can be read between its pixels.

use ecotone_core::math::{cubic, floor};

use crate::Tile;

/// What kind of number an image stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Samples {
    /// Whole numbers from 0, of so many bits.
    Unsigned(u32),
    /// Whole numbers with a sign, of so many bits.
    Signed(u32),
    /// Floats.
    Float,
}

impl Samples {
    /// The values of black and white.
    pub fn black_and_white(self) -> (f64, f64) {
        let levels = |bits: u32| (1_u128 << bits) as f64;
        match self {
            Self::Unsigned(bits) => (0.0, levels(bits) - 1.0),
            Self::Signed(bits) => (-levels(bits - 1), levels(bits - 1) - 1.0),
            Self::Float => (0.0, 1.0),
        }
    }
}

/// One finite number for each pixel, in rows from the south.
#[derive(Clone, Debug)]
pub struct Image {
    width: usize,
    height: usize,
    values: Vec<f32>,
    samples: Samples,
}

impl Image {
    /// An image of floats, in rows from the south.
    ///
    /// # Panics
    /// If the values are not a whole number of rows, at least one.
    pub fn new(width: usize, values: Vec<f32>) -> Self {
        assert!(!values.is_empty() && values.len().is_multiple_of(width), "an image has whole rows");
        Self { width, height: values.len() / width, values, samples: Samples::Float }
    }

    pub(crate) fn with_samples(self, samples: Samples) -> Self {
        Self { samples, ..self }
    }

    /// Pixels from west to east, and from south to north.
    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// What kind of number the file stored.
    pub fn samples(&self) -> Samples {
        self.samples
    }

    /// Its pixels, a row at a time from the south.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The least and the greatest value.
    pub fn extremes(&self) -> (f32, f32) {
        self.values
            .iter()
            .fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(*value), most.max(*value)))
    }

    /// Changes each value, given its column and row.
    pub fn change(&mut self, change: impl Fn(usize, usize, f32) -> f32) {
        for (index, value) in self.values.iter_mut().enumerate() {
            *value = change(index % self.width, index / self.width, *value);
        }
    }

    /// The smooth value at a position in pixels from the south-west one. Beyond the edge pixels, their values continue.
    #[inline(always)]
    pub fn sample(&self, x: f64, y: f64) -> f32 {
        let split = |position: f64, count: usize| {
            let position = position.clamp(0.0, (count - 1) as f64);
            (position as u32 as usize, (position - f64::from(position as u32)) as f32)
        };
        let ((column, u), (row, v)) = (split(x, self.width), split(y, self.height));
        if (1..self.width.saturating_sub(2)).contains(&column)
            && (1..self.height.saturating_sub(2)).contains(&row)
        {
            let block = &self.values[(row - 1) * self.width + column - 1..];
            let [a, b, c, d] = [
                &block[..4],
                &block[self.width..][..4],
                &block[2 * self.width..][..4],
                &block[3 * self.width..][..4],
            ];
            let mut columns = [0.0; 4];
            for (at, value) in columns.iter_mut().enumerate() {
                *value = cubic([a[at], b[at], c[at], d[at]], v);
            }
            return cubic(columns, u);
        }
        let along = |row: usize| {
            let values = &self.values[row * self.width..][..self.width];
            cubic(around(column, self.width, |column| values[column]), u)
        };
        cubic(around(row, self.height, along), v)
    }

    /// As [`Image::sample`], repeating along the axes that `tile` says.
    pub fn sample_tiled(&self, tile: Tile, x: f64, y: f64) -> f32 {
        if !tile.repeats() {
            return self.sample(x, y);
        }
        let (column, row) = (floor(x), floor(y));
        let along = |dy: i64| {
            cubic(
                [-1, 0, 1, 2].map(|dx| self.values[tile.index(column + dx, row + dy)]),
                (x - column as f64) as f32,
            )
        };
        cubic([-1, 0, 1, 2].map(along), (y - row as f64) as f32)
    }
}

/// The four values around the span after `at`. Past an end they carry its slope on, so a ramp stays straight.
#[inline(always)]
fn around(at: usize, count: usize, value: impl Fn(usize) -> f32) -> [f32; 4] {
    let (b, c) = (value(at), value((at + 1).min(count - 1)));
    [
        if at > 0 { value(at - 1) } else { 2.0 * b - c },
        b,
        c,
        if at + 2 < count { value(at + 2) } else { 2.0 * c - b },
    ]
}
