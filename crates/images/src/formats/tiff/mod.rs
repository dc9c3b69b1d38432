//! TIFF and GeoTIFF, as GDAL reads them.

mod blocks;
mod codecs;
mod geotags;

use std::io::Cursor;

use tiff::decoder::{Decoder, IfdDecoder, Limits};
use tiff::tags::Tag;

use self::blocks::Blocks;
use super::number;
use crate::Samples;
use crate::pixels::{Pixels, Result};

/// Values of the tag PhotometricInterpretation.
const WHITE_IS_ZERO: u16 = 0;
const BLACK_IS_ZERO: u16 = 1;
const PALETTE: u16 = 3;
/// The bit of NewSubfileType that marks a mask.
const IS_MASK: u32 = 4;
/// A mask is sought among this many images, which is room for any overviews and their own masks.
const MAX_IMAGES: usize = 64;

pub(crate) fn decode(file: &[u8]) -> Result<Pixels> {
    // The library would set aside as much as a damaged tag claims to hold.
    let mut limits = Limits::default();
    limits.decoding_buffer_size = file.len().saturating_mul(64);
    let mut decoder = Decoder::new(Cursor::new(file))?.with_limits(limits);
    let mut tags = decoder.image_ifd();
    if tags.find_tag_unsigned::<u16>(Tag::Orientation)?.is_some_and(|orientation| orientation != 1) {
        return Err("it is stored turned or mirrored; save it with the top row first".into());
    }
    let mut pixels = Blocks::new(file, &mut tags)?.read()?;
    geotags::read(&mut tags, &mut pixels)?;
    interpret(&mut tags, &mut pixels)?;
    mark_voids(&mut tags, &mut pixels)?;

    let mut next = tags.directory().next();
    for _ in 0..MAX_IMAGES {
        let Some(pointer) = next else { break };
        let directory = decoder.read_directory(pointer)?;
        next = directory.next();
        let mut tags = decoder.read_directory_tags(&directory);
        if tags.find_tag_unsigned::<u32>(Tag::NewSubfileType)? == Some(IS_MASK) {
            let mask = Blocks::new(file, &mut tags)?.read()?;
            if (mask.width, mask.len()) == (pixels.width, pixels.len()) {
                pixels.void_where(|at, _| mask.values[at * mask.channels] == 0.0);
                break;
            }
        }
    }
    Ok(pixels)
}

/// Pixels that are wholly transparent, or that have the no-data value.
fn mark_voids(tags: &mut IfdDecoder<'_>, pixels: &mut Pixels) -> Result<()> {
    let extras: Vec<u16> = tags.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or_default();
    let first_extra = pixels.channels.saturating_sub(extras.len());
    let alpha = extras.iter().position(|kind| [1, 2].contains(kind)).map(|extra| first_extra + extra);
    if let Some(alpha) = alpha.filter(|alpha| (1..pixels.channels).contains(alpha)) {
        pixels.is_colour &= alpha >= 3;
        // Some paint programs leave an alpha that is never used all zero.
        if pixels.each().any(|pixel| pixel[alpha] != 0.0) {
            pixels.void_where(|_, pixel| pixel[alpha] == 0.0);
        }
    }
    let no_data = tags.find_tag(Tag::GdalNodata)?.map(|tag| tag.into_string()).transpose()?;
    if let Some(no_data) = no_data.as_deref().and_then(number) {
        pixels.void_value(no_data);
    }
    Ok(())
}

/// What the channels stand for.
fn interpret(tags: &mut IfdDecoder<'_>, pixels: &mut Pixels) -> Result<()> {
    match tags.get_tag_unsigned(Tag::PhotometricInterpretation)? {
        grey @ (WHITE_IS_ZERO | BLACK_IS_ZERO) => {
            pixels.is_inverted = grey == WHITE_IS_ZERO;
            // A survey's further bands hold such things as its uncertainty. Three of bytes are colours all the same.
            pixels.is_colour &= pixels.samples == Samples::Unsigned(8);
        }
        PALETTE => {
            let levels = tags.get_tag_u16_vec(Tag::ColorMap)?;
            let count = levels.len() / 3;
            let colour = |index: usize| [0, 1, 2].map(|channel| (levels[channel * count + index] >> 8) as u8);
            (pixels.palette, pixels.is_colour) = (Some((0..count).map(colour).collect()), false);
        }
        _ => {}
    }
    Ok(())
}
