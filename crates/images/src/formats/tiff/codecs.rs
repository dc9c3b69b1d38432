//! The ways that a block may be compressed.

use std::io::Read;

use tiff::decoder::IfdDecoder;
use tiff::tags::Tag;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::pixels::Result;

/// Values of the tag PhotometricInterpretation: the last of grey, RGB, palette and mask, and then luma with chroma.
const LAST_PLAIN: u16 = 4;
const YCBCR: u16 = 6;

const DAMAGED: &str = "a block of it is damaged or cut short";

pub(super) enum Codec {
    None,
    PackBits,
    Lzw,
    Deflate,
    Zstandard,
    Jpeg {
        /// A stream of the tables that all blocks share, or nothing.
        tables: Vec<u8>,
        is_ycbcr: bool,
    },
}

impl Codec {
    pub(super) fn new(tags: &mut IfdDecoder<'_>) -> Result<Self> {
        let compression: u16 = tags.find_tag_unsigned(Tag::Compression)?.unwrap_or(1);
        let photometric: u16 = tags.get_tag_unsigned(Tag::PhotometricInterpretation)?;
        let refuse = |name: &str| {
            Err(format!("it is compressed with {name}; save it with Deflate, LZW or ZSTD").into())
        };
        if photometric > LAST_PLAIN && (compression, photometric) != (7, YCBCR) {
            return Err("its colours are CMYK, Lab or YCbCr; save it as grey or RGB".into());
        }
        match compression {
            1 => Ok(Self::None),
            5 => Ok(Self::Lzw),
            7 => {
                let tables = tags.find_tag(Tag::JPEGTables)?.map(|tag| tag.into_u8_vec()).transpose()?;
                Ok(Self::Jpeg { tables: tables.unwrap_or_default(), is_ycbcr: photometric == YCBCR })
            }
            8 | 32946 => Ok(Self::Deflate),
            32773 => Ok(Self::PackBits),
            50000 => Ok(Self::Zstandard),
            2..=4 => refuse("a fax's code"),
            34887 => refuse("LERC"),
            34925 => refuse("LZMA"),
            50001 => refuse("WebP"),
            other => refuse(&format!("method {other}")),
        }
    }

    pub(super) fn takes_predictor(&self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::Zstandard)
    }

    /// At least the first `rows` of a block.
    pub(super) fn decompress(&self, stored: &[u8], row_bytes: usize, rows: usize) -> Result<Vec<u8>> {
        let length = row_bytes * rows;
        let read = |reader: &mut dyn Read| {
            let mut bytes = Vec::new();
            reader.take(length as u64).read_to_end(&mut bytes).map(|_| bytes).map_err(|_| DAMAGED)
        };
        let bytes = match self {
            Self::None => read(&mut &*stored)?,
            Self::PackBits => unpack_bits(stored, length),
            Self::Lzw => lzw(stored, length),
            Self::Deflate => read(&mut flate2::bufread::ZlibDecoder::new(stored))?,
            Self::Zstandard => {
                read(&mut ruzstd::decoding::StreamingDecoder::new(stored).map_err(|_| DAMAGED)?)?
            }
            Self::Jpeg { tables, is_ycbcr } => jpeg(stored, tables, *is_ycbcr, row_bytes)?,
        };
        if bytes.len() < length { Err(DAMAGED.into()) } else { Ok(bytes) }
    }
}

/// Runs of one byte, and runs that are copied as they are.
fn unpack_bits(mut stored: &[u8], length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(header) = stored.split_off_first().filter(|_| bytes.len() < length) {
        match usize::from(*header) {
            copied @ ..128 => bytes.extend(stored.split_off(..=copied).unwrap_or_default()),
            128 => {}
            repeats => bytes.extend(stored.split_off_first().into_iter().cycle().take(257 - repeats)),
        }
    }
    bytes
}

/// It stops once it has enough, because some writers leave out the end code.
fn lzw(mut stored: &[u8], length: usize) -> Vec<u8> {
    let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let (mut bytes, mut filled) = (vec![0; length], 0);
    while filled < length {
        let step = decoder.decode_bytes(stored, &mut bytes[filled..]);
        (stored, filled) = (&stored[step.consumed_in..], filled + step.consumed_out);
        if step.status.is_err() || step.consumed_in + step.consumed_out == 0 {
            break;
        }
    }
    bytes.truncate(filled);
    bytes
}

fn jpeg(stored: &[u8], tables: &[u8], is_ycbcr: bool, row_bytes: usize) -> Result<Vec<u8>> {
    // The tables' end marker and the block's start marker go.
    let stream = match tables.split_last_chunk::<2>() {
        Some((tables, _)) => [tables, stored.get(2..).ok_or(DAMAGED)?].concat(),
        None => stored.to_vec(),
    };
    // Its vector code may round otherwise than its plain code.
    let options = DecoderOptions::default().set_use_unsafe(false).set_strict_mode(true);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(stream), options);
    decoder.decode_headers()?;
    let own = decoder.input_colorspace().ok_or(DAMAGED)?;
    let wanted = if is_ycbcr { ColorSpace::RGB } else { own };
    decoder.set_options(options.jpeg_set_out_colorspace(wanted));
    if decoder.dimensions().is_none_or(|(width, _)| width * wanted.num_components() != row_bytes) {
        return Err("its JPEG blocks are not 8-bit grey or RGB of their stated width".into());
    }
    Ok(decoder.decode()?)
}
