//! Height images, read at their full depth, and painted maps.
//!
//! Samples are data: gamma and colour profiles are ignored, and so is alpha.

mod colours;
mod formats;
mod tile;

pub use colours::Colours;
pub use tile::Tile;

use ecotone_core::math::{cubic, floor};
use ecotone_core::{Asset, Error, Result, Setup, settings};

/// The most pixels in an image: 16384 a side.
const MOST_PIXELS: usize = 1 << 28;

/// How to read a file that has no header. Without this, it is square, little-endian and starts in the north.
#[settings]
#[derive(Default)]
pub struct Raw {
    /// Samples in a row. Without this, the image is square.
    #[setting(min = 1)]
    width: Option<u32>,
    /// Whether the high byte comes first, which Unity calls "Mac" order.
    #[setting(default = false)]
    big_endian: bool,
    /// Whether the first row is the southernmost, as Unity writes it.
    #[setting(default = false)]
    south_first: bool,
}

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

    /// Reads a file by its extension. `blame` points an error or a warning at the setting that names it.
    pub fn load(
        setup: &mut Setup<'_>,
        file: &Asset,
        raw: Option<&Raw>,
        blame: impl Fn(Error) -> Error,
    ) -> Result<Self> {
        let about = |message: &dyn std::fmt::Display| blame(about(file, message));
        let decoded = read(setup, file, raw).map_err(&blame)?.grey();
        if decoded.coloured {
            setup.warn(about(&"it is in colour, so its brightness is taken for height"));
        }
        let mut image = decoded.image;
        if formats::is_headerless(file.path()) && image.looks_like_static() {
            setup.warn(about(&"it reads as static, not ground; check `raw`'s `big_endian` and `width`, and that a float file ends in .r32"));
        }
        match image.fill_voids() {
            0 => {}
            voids if voids == image.values.len() => return Err(about(&"no pixel has a value")),
            voids => setup
                .warn(about(&format!("{voids} pixels have no value, and take their nearest neighbour's"))),
        }
        Ok(image)
    }

    /// Pixels from west to east, and from south to north.
    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// What kind of number the file stored.
    pub fn samples(&self) -> Samples {
        self.samples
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

    /// Whether neighbours differ about as much as unrelated values would, which is a third of the range.
    fn looks_like_static(&self) -> bool {
        let ((least, most), count) = (self.extremes(), self.values.len());
        let steps: f64 = self.values.windows(2).map(|pair| f64::from((pair[0] - pair[1]).abs())).sum();
        count >= 1024 && steps / count as f64 > 0.2 * f64::from(most - least)
    }

    /// Gives each pixel that is not finite the value of the nearest that is. Returns how many there were.
    fn fill_voids(&mut self) -> usize {
        let voids = self.values.iter().filter(|value| !value.is_finite()).count();
        let mut front: Vec<usize> =
            (0..self.values.len()).filter(|at| voids > 0 && self.values[*at].is_finite()).collect();
        while !front.is_empty() {
            for at in std::mem::take(&mut front) {
                let (column, width) = (at % self.width, self.width);
                let beside = [
                    (column > 0).then(|| at - 1),
                    (column + 1 < width).then_some(at + 1),
                    at.checked_sub(width),
                    Some(at + width),
                ];
                for next in beside.into_iter().flatten() {
                    if self.values.get(next).is_some_and(|value| !value.is_finite()) {
                        self.values[next] = self.values[at];
                        front.push(next);
                    }
                }
            }
        }
        voids
    }
}

fn about(file: &Asset, message: &dyn std::fmt::Display) -> Error {
    Error::new(format!("{}: {message}", file.path().display()))
}

fn read(setup: &Setup<'_>, file: &Asset, raw: Option<&Raw>) -> Result<formats::Pixels> {
    formats::decode(file.path(), &setup.load(file)?, raw).map_err(|error| about(file, &error))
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
