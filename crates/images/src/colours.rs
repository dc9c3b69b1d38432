//! Painted maps.

use ecotone_core::{Asset, Colour, Result, Setup};

use crate::{Samples, about, read};

/// An image's colours as they are stored, with no profile applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Colours {
    /// Pixels in a row.
    pub width: usize,
    /// Rows from the top, as a paint program shows them.
    pub pixels: Vec<Colour>,
}

impl Colours {
    /// Reads a PNG or a TIFF of any type. Alpha is ignored.
    pub fn load(setup: &Setup<'_>, file: &Asset) -> Result<Self> {
        let read = read(setup, file, None)?;
        if !matches!(read.samples, Samples::Unsigned(_)) {
            return Err(about(
                file,
                &"it holds signed or float samples, not colours; save it as an 8-bit PNG",
            ));
        }
        let level = |value: f32| (f64::from(value) * 255.0 / read.samples.black_and_white().1).round() as u8;
        let colour = |pixel: &[f32]| Colour(pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]).map(level));
        Ok(Self { width: read.width, pixels: read.values.chunks_exact(read.channels).map(colour).collect() })
    }
}
