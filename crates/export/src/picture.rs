//! PNG files, of pixels that come a row at a time from the top. Two bytes a pixel are one big-endian grey.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use ecotone_engine::Result;
use png::{BitDepth, ColorType};

use crate::out::{GrowingFile, OutputFolder};

/// The bytes in each of a streamed picture's data chunks.
const PIECE: usize = 1 << 16;
const WHOLE_ROWS: &str = "the pixels fill whole rows, and go to memory";

fn encoder<W: Write>(to: W, [width, height]: [usize; 2], bytes: usize) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(to, width as u32, height as u32);
    encoder
        .set_color([ColorType::Grayscale, ColorType::Grayscale, ColorType::Rgb, ColorType::Rgba][bytes - 1]);
    encoder.set_depth(if bytes == 2 { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder
}

/// A whole picture.
pub(crate) fn png<const BYTES: usize>(width: usize, pixels: &[[u8; BYTES]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let writer = encoder(&mut bytes, [width, pixels.len() / width], BYTES).write_header();
    let written = writer.and_then(|mut writer| writer.write_image_data(pixels.as_flattened()));
    written.expect(WHOLE_ROWS);
    bytes
}

/// A picture that goes to its file some rows at a time.
pub(crate) struct PngStream<const BYTES: usize> {
    writer: png::StreamWriter<'static, Encoded>,
    encoded: Encoded,
    file: GrowingFile,
}

/// What the encoder has put out. It writes its end as it is dropped, when it could not report a failure of the disk.
#[derive(Clone, Default)]
struct Encoded(Rc<RefCell<Vec<u8>>>);

impl Write for Encoded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<const BYTES: usize> PngStream<BYTES> {
    pub(crate) fn new(out: &OutputFolder, name: &str, size: [usize; 2]) -> Result<Self> {
        let encoded = Encoded::default();
        let writer = encoder(encoded.clone(), size, BYTES).write_header();
        let writer = writer.and_then(|writer| writer.into_stream_writer_with_size(PIECE)).expect(WHOLE_ROWS);
        Ok(Self { writer, encoded, file: out.start(name)? })
    }

    pub(crate) fn add(&mut self, rows: &[[u8; BYTES]]) -> Result<()> {
        self.writer.write_all(rows.as_flattened()).expect(WHOLE_ROWS);
        self.file.append(&self.encoded.0.take())
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.writer.finish().expect(WHOLE_ROWS);
        self.file.append(&self.encoded.0.take())
    }
}
