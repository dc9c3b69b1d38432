//! Each file format, as far as its pixels.

use std::io::Cursor;
use std::path::Path;

use exr::prelude::{ReadChannels, ReadLayers};
use tiff::decoder::DecodingResult;
use tiff::tags::Tag;

use crate::{Image, MOST_PIXELS, Raw, Samples};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An image whose voids are not finite.
pub(crate) struct Decoded {
    pub(crate) image: Image,
    pub(crate) coloured: bool,
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether nothing in the file says how to read it.
pub(crate) fn is_headerless(path: &Path) -> bool {
    ["raw", "r16", "r32"].contains(&extension(path).as_str())
}

pub(crate) fn decode(path: &Path, bytes: &[u8], raw: Option<&Raw>) -> Result<Pixels> {
    let plain = Raw::default();
    match (extension(path).as_str(), raw) {
        ("raw" | "r16", _) => headerless(bytes, raw.unwrap_or(&plain), Samples::Unsigned(16), |pair| {
            f32::from(u16::from_le_bytes(pair))
        }),
        ("r32", _) => headerless(bytes, raw.unwrap_or(&plain), Samples::Float, f32::from_le_bytes),
        (_, Some(_)) => Err("`raw` applies only to .raw, .r16 and .r32 files".into()),
        ("hgt", None) => headerless(bytes, &Raw { big_endian: true, ..plain }, Samples::Signed(16), |pair| {
            match i16::from_le_bytes(pair) {
                i16::MIN => f32::NAN,
                metres => f32::from(metres),
            }
        }),
        ("png", None) => png(bytes),
        ("tif" | "tiff", None) => tiff(bytes).map_err(|error| match error.downcast_ref() {
            Some(tiff::TiffError::UnsupportedError(_)) => {
                format!("{error}; save it as grey or RGB, with LZW, Deflate or no compression").into()
            }
            _ => error,
        }),
        ("exr", None) => exr(bytes),
        _ => Err("expected a name that ends in .png, .tif, .tiff, .exr, .raw, .r16, .r32 or .hgt".into()),
    }
}

fn check_size(width: usize, height: usize) -> Result<()> {
    match width.saturating_mul(height) {
        1..=MOST_PIXELS => Ok(()),
        _ => Err(format!("it has {width} x {height} pixels; the limit is 1 to {MOST_PIXELS}").into()),
    }
}

/// Interleaved channels, in rows from the north. One or two channels are grey; more start with red, green and blue.
pub(crate) struct Pixels {
    pub(crate) width: usize,
    pub(crate) channels: usize,
    pub(crate) samples: Samples,
    pub(crate) values: Vec<f32>,
}

fn assemble(width: usize, channels: usize, samples: Samples, values: Vec<f32>) -> Pixels {
    Pixels { width, channels, samples, values }
}

impl Pixels {
    pub(crate) fn grey(self) -> Decoded {
        let Self { width, channels, samples, values } = self;
        let mut coloured = false;
        let pixels = values.rchunks_exact(width * channels).flat_map(|row| row.chunks_exact(channels));
        let grey = pixels.map(|pixel| match *pixel {
            [red, green, blue, ..] if red.is_finite() && (red != green || red != blue) => {
                coloured = true;
                // The weights of Rec. 709.
                0.2126 * red + 0.7152 * green + 0.0722 * blue
            }
            _ => pixel[0],
        });
        let image = Image { samples, ..Image::new(width, grey.collect()) };
        Decoded { image, coloured }
    }
}

fn png(bytes: &[u8]) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    // Palettes become colours, and 1, 2 and 4 bits become 8.
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    check_size(width as usize, height as usize)?;
    let mut buffer = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let frame = reader.next_frame(&mut buffer)?;
    if (frame.width, frame.height) != (width, height) {
        return Err("its first frame is smaller than the image".into());
    }
    let values: Vec<f32> = match frame.bit_depth {
        png::BitDepth::Sixteen => {
            buffer.as_chunks().0.iter().map(|pair| f32::from(u16::from_be_bytes(*pair))).collect()
        }
        _ => buffer.iter().copied().map(f32::from).collect(),
    };
    Ok(assemble(
        width as usize,
        frame.color_type.samples(),
        Samples::Unsigned(frame.bit_depth as u32),
        values,
    ))
}

fn tiff(bytes: &[u8]) -> Result<Pixels> {
    use tiff::ColorType::{Gray, GrayA, Multiband, RGB, RGBA};
    let mut decoder =
        tiff::decoder::Decoder::new(Cursor::new(bytes))?.with_limits(tiff::decoder::Limits::unlimited());
    let (width, height) = decoder.dimensions().map(|(width, height)| (width as usize, height as usize))?;
    check_size(width, height)?;
    let (bits, channels) = match decoder.colortype()? {
        Gray(bits) => (bits, 1),
        GrayA(bits) => (bits, 2),
        RGB(bits) => (bits, 3),
        RGBA(bits) => (bits, 4),
        Multiband { bit_depth, num_samples: count @ ..=2 } => (bit_depth, usize::from(count)),
        other => return Err(format!("its pixels are {other:?}; save it as grey or RGB").into()),
    };
    if ![8, 16, 32, 64].contains(&bits) {
        return Err(format!("it has {bits} bits a sample; save it with 8, 16, 32 or 64").into());
    }
    if decoder.find_tag_unsigned::<u16>(Tag::Orientation)?.is_some_and(|orientation| orientation != 1) {
        return Err("it is stored turned or mirrored; save it with the top row first".into());
    }
    if channels > 1 && decoder.find_tag_unsigned::<u16>(Tag::PlanarConfiguration)? == Some(2) {
        return Err("its channels are stored in separate planes; save it as grey, or interleaved".into());
    }
    let void = decoder.find_tag(Tag::GdalNodata)?.map(|tag| tag.into_string()).transpose()?;
    let void: Option<f32> = void.map(|text| text.trim().parse()).transpose()?;
    let (unsigned, signed) = (Samples::Unsigned(bits.into()), Samples::Signed(bits.into()));
    macro_rules! floats {
        ($values:expr) => {
            $values.into_iter().map(|value| value as f32).collect()
        };
    }
    let (samples, mut values): (Samples, Vec<f32>) = match decoder.read_image()? {
        DecodingResult::U8(values) => (unsigned, floats!(values)),
        DecodingResult::U16(values) => (unsigned, floats!(values)),
        DecodingResult::U32(values) => (unsigned, floats!(values)),
        DecodingResult::U64(values) => (unsigned, floats!(values)),
        DecodingResult::I8(values) => (signed, floats!(values)),
        DecodingResult::I16(values) => (signed, floats!(values)),
        DecodingResult::I32(values) => (signed, floats!(values)),
        DecodingResult::I64(values) => (signed, floats!(values)),
        DecodingResult::F16(values) => (Samples::Float, values.into_iter().map(f32::from).collect()),
        DecodingResult::F32(values) => (Samples::Float, values),
        DecodingResult::F64(values) => (Samples::Float, floats!(values)),
    };
    if values.len() != width * height * channels {
        return Err("its samples do not match its size".into());
    }
    values.iter_mut().filter(|value| Some(**value) == void).for_each(|value| *value = f32::NAN);
    Ok(assemble(width, channels, samples, values))
}

fn exr(bytes: &[u8]) -> Result<Pixels> {
    for header in exr::meta::MetaData::read_from_buffered(bytes, false)?.headers {
        check_size(header.layer_size.width(), header.layer_size.height())?;
    }
    let reader =
        exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().non_parallel().from_buffered(Cursor::new(bytes))?.layer_data;
    let all = &layer.channel_data.list;
    let named = |names: &[&str]| -> Option<Vec<_>> {
        names.iter().map(|name| all.iter().find(|channel| channel.name.eq_case_insensitive(name))).collect()
    };
    let data: Vec<_> = all.iter().filter(|channel| !channel.name.eq_case_insensitive("A")).collect();
    let chosen = named(&["R", "G", "B"]).or_else(|| named(&["Y"])).or((data.len() == 1).then_some(data));
    let chosen = chosen.ok_or("expected one channel, or Y, or R, G and B")?;
    let pixel =
        |at: usize| chosen.iter().map(move |channel| channel.sample_data.value_by_flat_index(at).to_f32());
    Ok(assemble(
        layer.size.width(),
        chosen.len(),
        Samples::Float,
        (0..layer.size.area()).flat_map(pixel).collect::<Vec<_>>(),
    ))
}

/// `value` takes a sample's bytes, the low one first.
fn headerless<const N: usize>(
    bytes: &[u8],
    raw: &Raw,
    samples: Samples,
    value: fn([u8; N]) -> f32,
) -> Result<Pixels> {
    let (stored, rest) = bytes.as_chunks::<N>();
    let width = raw.width.map_or(stored.len().isqrt(), |width| width as usize).max(1);
    let height = stored.len() / width;
    if !rest.is_empty() || width * height != stored.len() || (raw.width.is_none() && width != height) {
        let layout =
            raw.width.map_or("a square; if they are of another depth, save it again, and for another shape, give `raw: (width: ..)`".to_owned(), |width| {
                format!("rows of {width}")
            });
        return Err(format!("its {} bytes do not make {}-bit samples in {layout}", bytes.len(), 8 * N).into());
    }
    check_size(width, height)?;
    let mut rows: Vec<&[[u8; N]]> = stored.chunks(width).collect();
    if raw.south_first {
        rows.reverse();
    }
    let ordered =
        |sample: &[u8; N]| std::array::from_fn(|at| sample[if raw.big_endian { N - 1 - at } else { at }]);
    Ok(assemble(width, 1, samples, rows.into_iter().flatten().map(ordered).map(value).collect::<Vec<_>>()))
}
