//! From a file's pixels to one height each.

use ecotone_core::{Asset, Error, Result, Setup, settings};

use crate::fill::fill;
use crate::georeference::{MapPlace, PixelSize, Projection};
use crate::pixels::{Pixels, reverse_runs};
use crate::read::{about, read};
use crate::{Image, Raw, Samples, voids};

/// Channels within this share of white from one another are a grey that lossy saving or dithering has tinted.
const MAX_TINT: f64 = 2.0 / 255.0;

/// How a colour image holds its heights.
#[settings]
#[derive(Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Mapbox's tiles: tenths of a metre above -10,000 m, in three bytes.
    TerrainRgb,
    /// Mapzen's tiles: 256ths of a metre above -32,768 m, in three bytes.
    Terrarium,
    /// Brighter is higher.
    Brightness,
    /// The red channel, or the first band.
    Red,
    /// The green channel.
    Green,
    /// The blue channel.
    Blue,
}

impl Encoding {
    fn height(self, [red, green, blue]: [f32; 3]) -> f32 {
        let whole = (f64::from(red) * 256.0 + f64::from(green)) * 256.0 + f64::from(blue);
        match self {
            Self::TerrainRgb => (whole / 10.0 - 10_000.0) as f32,
            Self::Terrarium => (whole / 256.0 - 32_768.0) as f32,
            // The weights of Rec. 709, which would move a true grey by rounding.
            Self::Brightness if red != green || red != blue => 0.2126 * red + 0.7152 * green + 0.0722 * blue,
            Self::Brightness | Self::Red => red,
            Self::Green => green,
            Self::Blue => blue,
        }
    }

    /// The only one that makes sense, for an image that is grey or that uses one channel.
    fn evident(pixels: &Pixels) -> Option<Self> {
        let is_used = |channel: usize| pixels.each().any(|pixel| pixel[channel].abs() > 0.0);
        let tolerance = match pixels.samples {
            Samples::Unsigned(_) => (MAX_TINT * pixels.samples.black_and_white().1) as f32,
            _ => 0.0,
        };
        let is_tinted = |pixel: &[f32]| pixel[1..3].iter().any(|other| (other - pixel[0]).abs() > tolerance);
        match [0, 1, 2].map(is_used) {
            [_, false, false] => Some(Self::Red),
            [false, true, false] => Some(Self::Green),
            [false, false, true] => Some(Self::Blue),
            _ => (!pixels.each().any(is_tinted)).then_some(Self::Brightness),
        }
    }
}

/// What makes metres of a file's values: `(value * scale + offset) * unit`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The height of one step in value.
    pub scale: f64,
    /// The height of the value 0.
    pub offset: f64,
    /// Metres in the heights' unit. `None` if the file does not say, and its map is not in metres either.
    pub unit: Option<f64>,
}

/// An elevation file or a height image, with its voids filled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Heights {
    /// The values as the file stores them, or as their [`Encoding`] gives them.
    pub image: Image,
    /// `None` for a picture, whose values only run from black to white.
    pub calibration: Option<Calibration>,
    /// How large its pixels are.
    pub pixel: PixelSize,
    /// Where it lies on a map, if it says.
    pub place: Option<MapPlace>,
}

impl Heights {
    /// Reads a file by its extension. `blame` points an error or a warning at the setting that names it.
    pub fn load(
        setup: &mut Setup<'_>,
        file: &Asset,
        raw: Option<&Raw>,
        encoding: Option<Encoding>,
        blame: impl Fn(Error) -> Error,
    ) -> Result<Self> {
        let about = |message: &str| blame(about(file, message));
        let mut pixels = read(setup, file, raw).map_err(&blame)?;
        // A survey's palette only shows its heights.
        if pixels.scaling.is_none() {
            pixels.expand_palette();
        }
        let pixel = PixelSize::of(&pixels);
        let place = MapPlace::of(&pixels);
        make_grey(&mut pixels, encoding).map_err(about)?;
        let calibration = calibration(&pixels);

        let Pixels { width, samples, mut values, presence, doubt, .. } = pixels;
        doubt.into_iter().for_each(|doubt| setup.warn(about(doubt)));
        match voids::mark(&mut values, width, &presence, calibration.is_some())
            .map_err(|fault| about(&fault))?
        {
            0 => {}
            count if count == values.len() => {
                return Err(about("no pixel has a value; all are missing data"));
            }
            count => {
                setup.warn(about(&format!(
                    "{count} pixels have no value, and are filled from those around them"
                )));
                fill(&mut values, width);
            }
        }
        reverse_runs(&mut values, width);
        Ok(Self { image: Image::new(width, values).with_samples(samples), calibration, pixel, place })
    }
}

impl Image {
    /// The image of [`Heights::load`], for a file that needs no [`Encoding`].
    pub fn load(
        setup: &mut Setup<'_>,
        file: &Asset,
        raw: Option<&Raw>,
        blame: impl Fn(Error) -> Error,
    ) -> Result<Self> {
        Heights::load(setup, file, raw, None, blame).map(|heights| heights.image)
    }
}

/// Leaves one channel.
fn make_grey(pixels: &mut Pixels, encoding: Option<Encoding>) -> std::result::Result<(), &'static str> {
    let is_packed = matches!(encoding, Some(Encoding::TerrainRgb | Encoding::Terrarium));
    if is_packed && !(pixels.is_colour && pixels.samples == Samples::Unsigned(8)) {
        return Err("that `encoding` needs red, green and blue of 8 bits each, which it does not have");
    }
    if !pixels.is_colour && matches!(encoding, Some(Encoding::Green | Encoding::Blue)) {
        return Err("it has no green or blue, and only its first band is read");
    }
    if pixels.is_colour {
        let encoding = encoding.or_else(|| Encoding::evident(pixels)).ok_or(
            "it is in colour, so say how it holds heights: `encoding: TerrainRgb`, or `Terrarium`, `Brightness`, `Red`, `Green` or `Blue`",
        )?;
        pixels.values = pixels.each().map(|pixel| encoding.height([pixel[0], pixel[1], pixel[2]])).collect();
        // Whole-number colours on a map are a picture, such as a hillshade.
        pixels.scaling = pixels.scaling.filter(|scaling| *scaling != [1.0, 0.0]);
    } else if pixels.channels > 1 {
        pixels.values = pixels.each().map(|pixel| pixel[0]).collect();
    }
    (pixels.channels, pixels.is_colour) = (1, false);
    if is_packed {
        (pixels.samples, pixels.scaling, pixels.height_unit) = (Samples::Float, None, Some(1.0));
    }
    Ok(())
}

fn calibration(pixels: &Pixels) -> Option<Calibration> {
    let is_picture = matches!(pixels.samples, Samples::Unsigned(_));
    let [scale, offset] = pixels.scaling.or((!is_picture).then_some([1.0, 0.0]))?;
    let is_metric = !matches!(pixels.projection, Some(Projection::Plane(unit)) if unit < 1.0);
    Some(Calibration { scale, offset, unit: pixels.height_unit.or(is_metric.then_some(1.0)) })
}
