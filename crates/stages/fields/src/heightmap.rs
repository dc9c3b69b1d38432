//! The `Heightmap` stage.

use ecotone_core::{Asset, Error, Field, Job, Result, Setup, Stage, settings};
use ecotone_images::{Image, Raw, Samples};

/// Heights from an image: PNG of any type, TIFF, EXR, RAW, R16, R32 or HGT.
///
/// The top row is north. Samples keep their full depth; gamma and alpha are ignored. Between pixels
/// the ground is a smooth curve, and beyond the image its edge continues.
#[settings]
pub(crate) struct Heightmap {
    /// The file, whose extension tells its format.
    path: Asset,
    /// Metres from one pixel to the next.
    #[setting(default = 1, min = 0.000001)]
    pixel: f64,
    /// The heights of black and of white, in metres; for floats, of 0 and of 1. Without this, float
    /// and signed samples are metres.
    range: Option<(f64, f64)>,
    /// Where the bottom-left pixel lies, in metres east and north of the origin.
    #[setting(default = (0, 0))]
    origin: (f64, f64),
    /// The layout of a RAW, R16 or R32 file.
    raw: Option<Raw>,
}

impl Stage for Heightmap {
    type Output = Field;
    type Section = ();

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let mut image = Image::load(setup, &self.path, self.raw.as_ref(), |error| error.at("path"))?;
        let (black, white) = image.samples().black_and_white();
        match (self.range, image.samples()) {
            (Some((low, high)), samples) => {
                let rise = (high - low) / (white - black);
                if samples == Samples::Unsigned(8) && rise.abs() > self.pixel / 2.0 {
                    let warning = format!(
                        "the image has at most 256 levels, so the ground will show terraces {:.2} m high; save it with 16 bits",
                        rise.abs()
                    );
                    setup.warn(Error::new(warning).at("range"));
                }
                image.change(|_, _, value| (low + (f64::from(value) - black) * rise) as f32);
            }
            (None, Samples::Unsigned(_)) => {
                return Err(Error::new(format!("the image holds whole numbers from 0 to {white}, so say what heights those are, such as `range: (0, {white})`")).at("range"));
            }
            (None, _) => {}
        }
        let (least, most) = image.extremes();
        if !(least > -1e12 && most < 1e12) {
            return Err(Error::new(format!("its heights run from {least:e} to {most:e}; if one of those marks missing data, save it as NaN")).at("path"));
        }
        Ok(Job::area(move |context| {
            let (x0, y0) = self.origin;
            Ok(Field::from_fn(context.grid(), |x, y| {
                image.sample((x - x0) / self.pixel, (y - y0) / self.pixel).clamp(least, most)
            }))
        }))
    }
}
