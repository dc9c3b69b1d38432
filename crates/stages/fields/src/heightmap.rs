//! The `Heightmap` stage.

use ecotone_core::{Asset, Error, Field, Job, Rect, Result, Setup, Sides, Stage, settings};
use ecotone_images::{Calibration, Encoding, Heights, Image, Raw, Samples, Tile};

/// Heights from a file: GeoTIFF, PNG, EXR, HGT, an ESRI ASCII grid, gridded XYZ or RAW.
///
/// A file that says how it lies on a map is read at its true size, with north up. Otherwise the top row is north.
/// Samples keep their full depth, and voids are filled smoothly. Between pixels the ground is a smooth curve, and
/// beyond the image its edge continues. In a wrapping world, it repeats.
#[settings]
pub(crate) struct Heightmap {
    /// The file, whose extension tells its format.
    path: Asset,
    /// Metres from one pixel to the next, east and north. Without this, the file's own size on the ground, or 1 if it has none.
    #[setting(min = 0.000001)]
    pixel: Option<Sides>,
    /// The heights of black and of white, in metres; for floats, of 0 and of 1, and for signed
    /// numbers, of the least and the most that they can be. A picture needs this. Without it, the file's own heights are kept.
    #[setting(labels = ["black", "white"])]
    range: Option<(f64, f64)>,
    /// Metres in one unit of the file's own heights, such as 0.3048 for feet. Without this, the unit that it names, or 1.
    #[setting(min = 0.000001)]
    unit: Option<f64>,
    /// Where the bottom-left pixel lies, in metres east and north of the origin.
    #[setting(default = (0, 0), labels = ["x", "y"])]
    origin: (f64, f64),
    /// How an image in colour holds its heights.
    encoding: Option<Encoding>,
    /// The layout of a RAW file.
    raw: Option<Raw>,
}

impl Stage for Heightmap {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(2);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let Heights { mut image, calibration, pixel, place, .. } =
            Heights::load(setup, &self.path, self.raw.as_ref(), self.encoding, |error| error.at("path"))?;
        let pixel = pixel.unless(self.pixel)?;
        match (self.range, self.unit) {
            (Some(_), Some(_)) => {
                return Err(Error::new("`range` is in metres already; give one of the two").at("unit"));
            }
            (Some(range), None) => stretch(&mut image, range, pixel, setup),
            (None, unit) => calibrate(&mut image, calibration, unit)?,
        }
        let (least, most) = image.extremes();
        if !(least > -1e12 && most < 1e12 && least <= most) {
            return Err(Error::new(format!("its heights run from {least:e} to {most:e}; if one of those marks missing data, save it as NaN, and check a raw file's byte order")).at("path"));
        }

        let tile = Tile::new(image.size(), pixel, setup.world().wrap).map_err(|error| error.at("pixel"))?;
        let ((columns, rows), (x0, y0)) = (image.size(), self.origin);
        if let Some(georeference) = place.and_then(|place| place.georeference([x0, y0], pixel)) {
            setup.place_on_earth(georeference);
        }
        let covered = Rect::new(x0, y0, x0 + columns as f64 * pixel.east, y0 + rows as f64 * pixel.north);
        if setup.world().extent().intersect(covered).is_empty() {
            setup.warn(
                Error::new(format!("the image covers {covered}, which is all outside the world"))
                    .at("origin"),
            );
        }
        Ok(Job::area(move |context| {
            Ok(Field::from_fn(context.grid(), |x, y| {
                image.sample_tiled(tile, (x - x0) / pixel.east, (y - y0) / pixel.north).clamp(least, most)
            }))
        }))
    }
}

/// Makes black the first height, and white the second.
fn stretch(image: &mut Image, (low, high): (f64, f64), pixel: Sides, setup: &mut Setup<'_>) {
    let samples = image.samples();
    let ((black, white), (least, most)) = (samples.black_and_white(), image.extremes());
    if matches!(samples, Samples::Signed(_)) || (samples == Samples::Float && (least < -1.0 || most > 2.0)) {
        setup.warn(Error::new(format!("the image's values, {least} to {most}, look like metres, but `range` is what {black} and {white} become; leave it out to keep them")).at("range"));
    }
    let rise = (high - low) / (white - black);
    if samples == Samples::Unsigned(8) && rise.abs() > pixel.shorter() / 2.0 {
        let warning = format!(
            "the image has at most 256 levels, so the ground will show terraces {:.2} m high; save it with 16 bits",
            rise.abs()
        );
        setup.warn(Error::new(warning).at("range"));
    }
    image.change(|_, _, value| (low + (f64::from(value) - black) * rise) as f32);
}

/// Makes metres of a file's own heights.
fn calibrate(image: &mut Image, calibration: Option<Calibration>, stated_unit: Option<f64>) -> Result<()> {
    let white = image.samples().black_and_white().1;
    let (scale, offset, own_unit) = match calibration {
        Some(Calibration { scale, offset, unit, .. }) => (scale, offset, unit),
        None if stated_unit.is_some() => (1.0, 0.0, None),
        None => return Err(Error::new(format!("the image holds whole numbers from 0 to {white}, so say what heights those are, such as `range: (0, {white})`")).at("range")),
    };
    let unit = stated_unit.or(own_unit).ok_or_else(|| {
        Error::new("the file's map is in feet, and it does not say if its heights are; give `unit: 0.3048` for feet, or `unit: 1` for metres").at("unit")
    })?;
    if (scale, offset, unit) != (1.0, 0.0, 1.0) {
        image.change(|_, _, value| ((f64::from(value) * scale + offset) * unit) as f32);
    }
    Ok(())
}
