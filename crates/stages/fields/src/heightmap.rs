//! The `Heightmap` stage.

use ecotone_core::{Asset, Error, Field, Job, Rect, Result, Setup, Stage, settings};
use ecotone_images::{Image, Raw, Samples, Tile};

/// Heights from an image: PNG of any type, TIFF, EXR, RAW, R16, R32 or HGT.
///
/// The top row is north. Samples keep their full depth; gamma and alpha are ignored. Between pixels
/// the ground is a smooth curve, and beyond the image its edge continues. In a wrapping world, it repeats.
#[settings]
pub(crate) struct Heightmap {
    /// The file, whose extension tells its format. RAW and R16 hold 16-bit whole numbers, and R32
    /// floats. A TIFF may be compressed with LZW, Deflate or PackBits.
    path: Asset,
    /// Metres from one pixel to the next.
    #[setting(default = 1, min = 0.000001)]
    pixel: f64,
    /// The heights of black and of white, in metres; for floats, of 0 and of 1, and for signed
    /// numbers, of the least and the most that they can be. Without this, float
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

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let mut image = Image::load(setup, &self.path, self.raw.as_ref(), |error| error.at("path"))?;
        let (black, white) = image.samples().black_and_white();
        match (self.range, image.samples()) {
            (Some((low, high)), samples) => {
                let (least, most) = image.extremes();
                if matches!(samples, Samples::Signed(_))
                    || (samples == Samples::Float && (least < -1.0 || most > 2.0))
                {
                    setup.warn(Error::new(format!("the image's values, {least} to {most}, look like metres, but `range` is what {black} and {white} become; leave it out to keep them")).at("range"));
                }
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
        let tile =
            Tile::new(image.size(), self.pixel, setup.world().wrap).map_err(|error| error.at("pixel"))?;
        let ((columns, rows), (x0, y0)) = (image.size(), self.origin);
        let covered = Rect::new(x0, y0, x0 + columns as f64 * self.pixel, y0 + rows as f64 * self.pixel);
        if setup.world().extent().intersect(covered).is_empty() {
            setup.warn(
                Error::new(format!("the image covers {covered}, which is all outside the world"))
                    .at("origin"),
            );
        }
        let (least, most) = image.extremes();
        if !(least > -1e12 && most < 1e12) {
            return Err(Error::new(format!("its heights run from {least:e} to {most:e}; if one of those marks missing data, save it as NaN, and check a raw file's byte order")).at("path"));
        }
        Ok(Job::area(move |context| {
            Ok(Field::from_fn(context.grid(), |x, y| {
                image.sample_tiled(tile, (x - x0) / self.pixel, (y - y0) / self.pixel).clamp(least, most)
            }))
        }))
    }
}
