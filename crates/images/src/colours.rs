//! Painted maps.

use ecotone_core::{Asset, Colour, Result, Setup};

use crate::read::{about, read};
use crate::{PixelSize, Samples};

/// An image's colours as they are stored, with no profile applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Colours {
    /// Pixels in a row.
    pub width: usize,
    /// Rows from the top, as a paint program shows them.
    pub pixels: Vec<Colour>,
    /// How large its pixels are.
    pub pixel: PixelSize,
}

impl Colours {
    /// Reads a PNG or a TIFF of any type. Alpha is ignored.
    pub fn load(setup: &Setup<'_>, file: &Asset) -> Result<Self> {
        let mut read = read(setup, file, None)?;
        read.expand_palette();
        if !matches!(read.samples, Samples::Unsigned(_)) {
            return Err(about(
                file,
                "it holds signed or float samples, not colours; save it as an 8-bit PNG",
            ));
        }
        let level = |value: f32| (f64::from(value) * 255.0 / read.samples.black_and_white().1).round() as u8;
        let channels = if read.is_colour { [0, 1, 2] } else { [0; 3] };
        let pixels = read.each().map(|pixel| Colour(channels.map(|channel| level(pixel[channel])))).collect();
        Ok(Self { width: read.width, pixels, pixel: PixelSize::of(&read) })
    }
}
