//! Puts an image together from its strips or tiles.
//!
//! The `tiff` crate reads the tags, but not the pixels. It refuses valid LZW tiles that overhang the image, and sparse
//! files, masks and palettes; it inverts floats that are marked white-is-zero; and its Zstandard is C.

use exr::prelude::f16;
use tiff::decoder::IfdDecoder;
use tiff::tags::Tag;

use super::codecs::Codec;
use crate::Samples;
use crate::pixels::{MAX_PIXELS, Pixels, Presence, Result, check_size};

/// The most samples in all channels: the largest image, with colour and alpha.
const MAX_SAMPLES: usize = 4 * MAX_PIXELS;
/// A tile may be larger than its image, but no larger than this.
const MAX_OVERSIZED_TILE: usize = 4096 * 4096;

/// What was done to each row to make it compress better.
#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    /// Each sample is the difference from the one before it in its channel.
    Horizontal,
    /// The samples' bytes are sorted by significance, and each is then such a difference.
    FloatingPoint,
}

pub(super) struct Blocks<'a> {
    /// The image's columns and rows, and a block's.
    size: [usize; 2],
    block: [usize; 2],
    channels: usize,
    /// 1 if the channels are interleaved. Otherwise each has blocks of its own.
    planes: usize,
    bits: usize,
    samples: Samples,
    big_endian: bool,
    codec: Codec,
    predictor: Predictor,
    /// Each block's bytes, by plane, row and column. A sparse file has none for some.
    stored: Vec<&'a [u8]>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(file: &'a [u8], tags: &mut IfdDecoder<'_>) -> Result<Self> {
        let mut first = |tag: Tag| -> Result<Option<usize>> {
            Ok(tags.find_tag_unsigned_vec::<u32>(tag)?.and_then(|all| Some(*all.first()? as usize)))
        };
        let size @ [width, height] =
            [first(Tag::ImageWidth)?.unwrap_or(0), first(Tag::ImageLength)?.unwrap_or(0)];
        check_size(width, height)?;
        let tile = first(Tag::TileWidth)?.zip(first(Tag::TileLength)?);
        let block = tile.map_or([width, first(Tag::RowsPerStrip)?.unwrap_or(height).min(height)], Into::into);
        let channels = first(Tag::SamplesPerPixel)?.unwrap_or(1);
        let planes = if first(Tag::PlanarConfiguration)? == Some(2) { channels } else { 1 };
        let bits = first(Tag::BitsPerSample)?.unwrap_or(1);
        let samples = match (first(Tag::SampleFormat)?.unwrap_or(1), bits) {
            (1 | 4, 1..=32 | 64) => Samples::Unsigned(bits as u32),
            (2, 1..=32 | 64) => Samples::Signed(bits as u32),
            (3, 16 | 32 | 64) => Samples::Float,
            _ => return Err(format!("its {bits}-bit samples are not whole numbers or plain floats").into()),
        };
        let predictor = first(Tag::Predictor)?.unwrap_or(1);
        let codec = Codec::new(tags)?;
        let predictor = match predictor {
            _ if !codec.takes_predictor() => Predictor::None,
            1 => Predictor::None,
            2 if bits % 8 == 0 => Predictor::Horizontal,
            3 if samples == Samples::Float => Predictor::FloatingPoint,
            other => return Err(format!("its predictor {other} does not suit its samples").into()),
        };

        let block_pixels = block[0].saturating_mul(block[1]);
        if !(1..=MAX_OVERSIZED_TILE.max(width * height)).contains(&block_pixels)
            || !(1..=MAX_SAMPLES).contains(&channels.saturating_mul(block_pixels.max(width * height)))
        {
            return Err(format!(
                "it has {channels} channels in blocks of {} x {}; save one band",
                block[0], block[1]
            )
            .into());
        }
        let stored = stored_blocks(file, tags, tile.is_some())?;
        if stored.len() != planes * width.div_ceil(block[0]) * height.div_ceil(block[1]) {
            return Err("its blocks do not match its size".into());
        }
        let big_endian = file.starts_with(b"MM");
        Ok(Self { size, block, channels, planes, bits, samples, big_endian, codec, predictor, stored })
    }

    pub(super) fn read(&self) -> Result<Pixels> {
        let [width, height] = self.size;
        let mut pixels =
            Pixels::new(width, self.channels, self.samples, vec![0.0; width * height * self.channels]);
        let (across, down) = (width.div_ceil(self.block[0]), height.div_ceil(self.block[1]));
        let interleaved = self.channels / self.planes;
        let row_samples = self.block[0] * interleaved;
        let row_bytes = (row_samples * self.bits).div_ceil(8);
        let mut words = Vec::new();

        for (number, stored) in self.stored.iter().enumerate() {
            let plane = number / (across * down);
            let (left, top) = (number % across * self.block[0], number / across % down * self.block[1]);
            // Blocks along the right and the bottom overhang the image.
            let (columns, rows) = (self.block[0].min(width - left), self.block[1].min(height - top));
            let starts = (top..top + rows).map(|row| row * width + left);
            if stored.is_empty() {
                if plane == 0 {
                    pixels.presence.resize(width * height, Presence::Given);
                    starts.for_each(|start| pixels.presence[start..][..columns].fill(Presence::Unwritten));
                }
                continue;
            }
            let mut bytes = self.codec.decompress(stored, row_bytes, rows)?;
            for (start, row) in starts.zip(bytes.chunks_exact_mut(row_bytes)) {
                self.unpack(row, row_samples, interleaved, &mut words);
                let line =
                    pixels.values[start * self.channels..].chunks_exact_mut(self.channels).take(columns);
                for (pixel, words) in line.zip(words.chunks_exact(interleaved)) {
                    pixel[plane..].iter_mut().zip(words).for_each(|(value, word)| *value = self.value(*word));
                }
            }
        }
        Ok(pixels)
    }

    /// The bits of each of a row's samples, with the predictor undone. Higher bits may be set.
    fn unpack(&self, row: &mut [u8], count: usize, interleaved: usize, words: &mut Vec<u64>) {
        let push_byte = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        words.clear();
        if self.predictor == Predictor::FloatingPoint {
            (interleaved..row.len()).for_each(|at| row[at] = row[at].wrapping_add(row[at - interleaved]));
            words.extend((0..count).map(|at| row[at..].iter().step_by(count).fold(0, push_byte)));
        } else if !self.bits.is_multiple_of(8) {
            let push_bit = |word: u64, at: usize| word << 1 | u64::from(row[at / 8] >> (7 - at % 8) & 1);
            words.extend((0..count).map(|at| (at * self.bits..(at + 1) * self.bits).fold(0, push_bit)));
        } else if self.big_endian {
            words.extend(row.chunks_exact(self.bits / 8).map(|bytes| bytes.iter().fold(0, push_byte)));
        } else {
            words.extend(row.chunks_exact(self.bits / 8).map(|bytes| bytes.iter().rfold(0, push_byte)));
        }
        if self.predictor == Predictor::Horizontal {
            (interleaved..count).for_each(|at| words[at] = words[at].wrapping_add(words[at - interleaved]));
        }
    }

    fn value(&self, word: u64) -> f32 {
        let spare = 64 - self.bits;
        match (self.samples, self.bits) {
            (Samples::Unsigned(_), _) => (word << spare >> spare) as f32,
            (Samples::Signed(_), _) => ((word << spare).cast_signed() >> spare) as f32,
            (Samples::Float, 16) => f16::from_bits(word as u16).to_f32(),
            (Samples::Float, 32) => f32::from_bits(word as u32),
            (Samples::Float, _) => f64::from_bits(word) as f32,
        }
    }
}

fn stored_blocks<'a>(file: &'a [u8], tags: &mut IfdDecoder<'_>, is_tiled: bool) -> Result<Vec<&'a [u8]>> {
    let (offsets, lengths) = match is_tiled {
        true => (Tag::TileOffsets, Tag::TileByteCounts),
        false => (Tag::StripOffsets, Tag::StripByteCounts),
    };
    let block =
        |(offset, length): (u64, u64)| file.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?);
    let blocks = tags.get_tag_u64_vec(offsets)?.into_iter().zip(tags.get_tag_u64_vec(lengths)?).map(block);
    Ok(blocks.collect::<Option<_>>().ok_or("it is cut short")?)
}
