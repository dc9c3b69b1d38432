//! Pixels, with boxes and text drawn on them.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use ecotone_core::Colour;
use ecotone_runtime::scenery::colour::{encoded, linear, mix};

pub(crate) const BACKGROUND: [u8; 3] = [0x1b, 0x22, 0x2b];
pub(crate) const INK: [u8; 3] = [0xf0, 0xec, 0xe2];

/// The PNG text that tells a picture of ours, which may be replaced, from a user's.
const SIGNATURE: [&str; 2] = ["Software", "Ecotone"];

/// sRGB pixels in rows from the top.
#[derive(Clone)]
pub struct Picture {
    pub(crate) width: usize,
    pub(crate) pixels: Vec<[u8; 3]>,
}

fn font() -> FontRef<'static> {
    FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT).expect("the embedded font is sound")
}

/// The width of a line of text, in pixels.
pub(crate) fn measure(height: usize, text: &str) -> usize {
    let font = font().into_scaled(height as f32 * 1.1);
    text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum::<f32>() as usize
}

impl Picture {
    pub(crate) fn new(width: usize, height: usize, colour: [u8; 3]) -> Self {
        Self { width, pixels: vec![colour; width * height] }
    }

    /// Its width and height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.pixels.len() / self.width]
    }

    /// Each pixel's red, green and blue.
    pub fn pixels(&self) -> &[[u8; 3]] {
        &self.pixels
    }

    /// Copies another picture in, from its top-left corner. It must fit.
    pub(crate) fn paste(&mut self, x: usize, y: usize, other: &Self) {
        for (row, pixels) in other.pixels.chunks(other.width).enumerate() {
            self.pixels[(y + row) * self.width + x..][..other.width].copy_from_slice(pixels);
        }
    }

    /// A box whose colour may change from left to right.
    pub(crate) fn fill(
        &mut self,
        x: usize,
        y: usize,
        width: usize,
        height: usize,
        colour: impl Fn(usize) -> [u8; 3],
    ) {
        for row in self.pixels.chunks_mut(self.width).skip(y).take(height) {
            row.iter_mut().skip(x).take(width).enumerate().for_each(|(along, pixel)| *pixel = colour(along));
        }
    }

    /// One line of text, from its top-left corner.
    pub(crate) fn text(&mut self, x: usize, y: usize, height: usize, text: &str) {
        self.text_in(INK, x, y, height, text);
    }

    pub(crate) fn text_in(&mut self, ink: [u8; 3], x: usize, y: usize, height: usize, text: &str) {
        let font = font();
        let scaled = font.as_scaled(height as f32 * 1.1);
        let mut pen = point(x as f32, y as f32 + scaled.ascent());
        for mut glyph in text.chars().map(|letter| scaled.scaled_glyph(letter)) {
            glyph.position = pen;
            pen.x += scaled.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|dx, dy, cover| {
                let (x, y) = (corner.x as usize + dx as usize, corner.y as usize + dy as usize);
                if let Some(pixel) = self.pixels.get_mut(y * self.width + x).filter(|_| x < self.width) {
                    *pixel = encoded(mix(linear(Colour(*pixel)), linear(Colour(ink)), cover.min(1.0)));
                }
            });
        }
    }

    /// A PNG file's bytes.
    pub fn png(&self) -> ecotone_engine::Result<Vec<u8>> {
        self.encode()
            .map_err(|error| ecotone_engine::Error::Request(format!("cannot encode the picture: {error}")))
    }

    /// Whether a file is one that [`Picture::png`] made.
    pub fn is_own(file: std::fs::File) -> bool {
        png::Decoder::new(std::io::BufReader::new(file)).read_info().is_ok_and(|reader| {
            reader.info().uncompressed_latin1_text.iter().any(|it| [&it.keyword, &it.text] == SIGNATURE)
        })
    }

    fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut bytes, self.width as u32, (self.pixels.len() / self.width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.add_text_chunk(SIGNATURE[0].to_owned(), SIGNATURE[1].to_owned())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
