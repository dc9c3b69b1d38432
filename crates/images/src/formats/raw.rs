//! Files that are samples and nothing else: RAW and HGT.
//!
//! Nothing in them says how to read them, and a wrong reading still gives numbers. But ground is smooth, so a reading is
//! refused if another that the settings leave open is far smoother.

use ecotone_core::settings;

use crate::Samples;
use crate::georeference::{Projection, Transform, geographic_system};
use crate::pixels::{Pixels, Result, check_size};

/// The EPSG code of the system that HGT files are in.
const WGS_84: u16 = 4326;
/// With fewer pixels, smoothness says nothing. With more than the second, some are enough to measure it.
const MIN_JUDGED: usize = 1024;
const MAX_JUDGED: usize = 1 << 16;
/// Another reading is the right one if it is under this share as rough. Bytes taken in pairs are twice as rough.
const MUCH_SMOOTHER: f64 = 0.65;
/// White noise has a [roughness](Reading::roughness) of about 1.35.
const STATIC: f64 = 0.8;

/// How to read a file that has no header. Without this, it is square, little-endian and starts in the north.
#[settings]
#[derive(Default)]
pub struct Raw {
    /// Samples in a row. Without this or `height`, the image is square.
    #[setting(min = 1)]
    width: Option<u32>,
    /// Rows. With both this and `width`, the file's length tells whether it holds 8 bits, 16 bits or floats.
    #[setting(min = 1)]
    height: Option<u32>,
    /// Whether the high byte comes first, which Unity calls "Mac" order. Without this, the low one does.
    big_endian: Option<bool>,
    /// Whether the first row is the southernmost, as Unity writes it.
    #[setting(default = false)]
    south_first: bool,
}

/// One way to take a file's bytes.
#[derive(Clone, Copy, PartialEq)]
struct Reading {
    /// Bytes in a sample: 1 or 2 for a whole number, and 4 for a float.
    depth: usize,
    big_endian: bool,
    width: usize,
    height: usize,
}

impl Raw {
    /// The reading at a depth, if the file's length allows it.
    fn reading(&self, length: usize, depth: usize) -> Option<Reading> {
        let count = length / depth;
        let (width, height) = match (self.width.map(|it| it as usize), self.height.map(|it| it as usize)) {
            (Some(width), height) => (width, height.unwrap_or(count / width)),
            (None, Some(height)) => (count / height, height),
            (None, None) => (count.isqrt(), count.isqrt()),
        };
        let fits = length > 0 && width.saturating_mul(height).saturating_mul(depth) == length;
        fits.then_some(Reading { depth, big_endian: self.big_endian == Some(true), width, height })
    }
}

impl Reading {
    fn value(&self, bytes: &[u8], at: usize) -> f32 {
        match (&bytes[at * self.depth..][..self.depth], self.big_endian) {
            (&[a, b], false) => u16::from_le_bytes([a, b]).into(),
            (&[a, b], true) => u16::from_be_bytes([a, b]).into(),
            (&[a, b, c, d], false) => f32::from_le_bytes([a, b, c, d]),
            (&[a, b, c, d], true) => f32::from_be_bytes([a, b, c, d]),
            (byte, _) => byte[0].into(),
        }
    }

    /// The mean step between neighbours, over the mean distance of values from their mean. NaN if that cannot be told.
    fn roughness(&self, bytes: &[u8]) -> f64 {
        let count = self.width * self.height;
        let inner = (0..count.saturating_sub(self.width)).step_by((count / MAX_JUDGED) | 1);
        let corners = inner.filter(|at| count >= MIN_JUDGED && (at + 1) % self.width > 0);
        let corners =
            corners.map(|at| [at, at + 1, at + self.width].map(|at| f64::from(self.value(bytes, at))));
        let corners: Vec<[f64; 3]> =
            corners.filter(|all| all.iter().all(|value| value.is_finite())).collect();
        let mean = corners.iter().map(|[own, ..]| own).sum::<f64>() / corners.len() as f64;
        let steps: f64 =
            corners.iter().map(|[own, east, south]| (own - east).abs() + (own - south).abs()).sum();
        steps / 2.0 / corners.iter().map(|[own, ..]| (own - mean).abs()).sum::<f64>()
    }

    /// What it is, and the setting that asks for it.
    fn describe(&self) -> String {
        let samples = ["8-bit samples", "16-bit samples", "floats"][self.depth / 2];
        let order = if self.big_endian { ", big_endian: true" } else { "" };
        format!("{samples}, with `raw: (width: {}, height: {}{order})`", self.width, self.height)
    }
}

pub(super) fn decode(bytes: &[u8], extension: &str, raw: &Raw) -> Result<Pixels> {
    // A length that suits several depths means the first.
    let depths = match extension {
        "r8" => [1, 2, 4],
        "r32" => [4, 2, 1],
        _ => [2, 1, 4],
    };
    let possible: Vec<Reading> =
        depths.into_iter().filter_map(|depth| raw.reading(bytes.len(), depth)).collect();
    let is_sized = raw.width.is_some() && raw.height.is_some();
    let reading = match possible[..] {
        [first, ..] if first.depth == depths[0] => first,
        [only] if is_sized || (extension == "raw" && raw.width.or(raw.height).is_none()) => only,
        [] => {
            let shape = if raw.width.or(raw.height).is_some() { "that shape" } else { "a square" };
            let length = bytes.len();
            return Err(format!(
                "its {length} bytes do not make {shape} of 8-bit, 16-bit or float samples; give its size as `raw: (width: .., height: ..)`"
            )
            .into());
        }
        _ => {
            let choices: Vec<String> = possible.iter().map(Reading::describe).collect();
            return Err(format!("say what it holds: {}", choices.join(", or ")).into());
        }
    };
    check_size(reading.width, reading.height)?;

    let roughness = reading.roughness(bytes);
    let swapped =
        possible.iter().filter(|_| raw.big_endian.is_none()).map(|it| Reading { big_endian: true, ..*it });
    let others = possible.iter().copied().chain(swapped).map(|other| (other.roughness(bytes), other));
    let smoother = others.filter(|(other, _)| *other < MUCH_SMOOTHER * roughness && *other < STATIC);
    if let Some((_, better)) = smoother.min_by(|a, b| a.0.total_cmp(&b.0)) {
        return Err(format!(
            "it looks like {}; to read it as it is, give `width`, `height` and `big_endian`",
            better.describe()
        )
        .into());
    }

    let samples =
        if reading.depth == 4 { Samples::Float } else { Samples::Unsigned(8 * reading.depth as u32) };
    let values = (0..reading.width * reading.height).map(|at| reading.value(bytes, at)).collect();
    let mut pixels = Pixels::new(reading.width, 1, samples, values);
    pixels.doubt = (roughness > STATIC)
        .then_some("it reads as static, not ground; check `raw`'s `width` and `big_endian`");
    if raw.south_first {
        pixels.flip();
    }
    Ok(pixels)
}

/// An SRTM tile: one degree a side with both edges, in big-endian metres. Its name, such as `N45E006`, says where.
pub(super) fn hgt(bytes: &[u8], name: &str) -> Result<Pixels> {
    // North of 50 degrees, some tiles have every other column.
    const NARROW: [usize; 2] = [1801, 3601];
    let (pairs, rest) = bytes.as_chunks();
    let [width, height] =
        if pairs.len() == NARROW[0] * NARROW[1] { NARROW } else { [pairs.len().isqrt(); 2] };
    if !rest.is_empty() || width * height != pairs.len() {
        return Err(format!("its {} bytes do not make a square of 16-bit samples", bytes.len()).into());
    }
    check_size(width, height)?;
    let metres = |pair: &[u8; 2]| match i16::from_be_bytes(*pair) {
        i16::MIN => f32::NAN,
        metres => f32::from(metres),
    };
    let mut pixels = Pixels::new(width, 1, Samples::Signed(16), pairs.iter().map(metres).collect());

    let steps = [width, height].map(|count| 1.0 / (count - 1).max(1) as f64);
    let placed = |[west, south]: [f64; 2]| Transform::north_up([west, south + 1.0], steps).by_centres();
    pixels.transform = Some(south_west_corner(name).map_or(Transform::IRREGULAR, placed));
    pixels.system = Some(geographic_system(WGS_84));
    pixels.projection = Some(Projection::Degrees);
    Ok(pixels)
}

/// The longitude and the latitude in a name such as `N45E006`.
fn south_west_corner(name: &str) -> Option<[f64; 2]> {
    let degrees = |side: u8, digits: &[u8]| {
        let whole: u8 = str::from_utf8(digits).ok()?.parse().ok()?;
        Some(f64::from(whole) * if b"NE".contains(&side) { 1.0 } else { -1.0 })
    };
    name.to_uppercase().as_bytes().windows(7).find_map(|word| match word {
        [north @ (b'N' | b'S'), b'0'..=b'8', _, east @ (b'E' | b'W'), ..] => {
            Some([degrees(*east, &word[4..])?, degrees(*north, &word[1..3])?])
        }
        _ => None,
    })
}
