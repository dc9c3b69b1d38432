//! Writes one image as a PNG, a TIFF or an EXR.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use ecotone_core::math::libm;
use ecotone_core::{Field, Georeference, Grid};
use exr::prelude as openexr;
use openexr::WritableImage;
use png::{BitDepth, ColorType};
use tiff::encoder::{TiffEncoder, TiffValue, colortype};
use tiff::tags::Tag;

use super::geotiff;
use super::options::MapFormat;

/// TIFF's word for a fourth channel that is data, and that the others are not multiplied by.
const UNSPECIFIED_SAMPLE: u16 = 0;

pub(super) struct Image {
    /// Grey, or red, green, blue and perhaps alpha.
    pub(super) channels: Vec<Field>,
    /// Black and white in each channel of a PNG.
    pub(super) ranges: Vec<[f64; 2]>,
    /// Whether it is sRGB to be looked at, for which 8 bits do, and not data.
    pub(super) is_colour: bool,
    /// Whether it is a ground, in metres.
    pub(super) is_height: bool,
}

impl Image {
    pub(super) fn encode(
        &self,
        format: MapFormat,
        place: Option<&Georeference>,
        file: &mut File,
    ) -> io::Result<()> {
        let mut file = BufWriter::new(file);
        match (format, self.channels.len()) {
            (MapFormat::Png, _) => self.png(&mut file)?,
            (MapFormat::Exr, _) => self.exr(&mut file).map_err(io::Error::other)?,
            (MapFormat::Tiff, _) if self.is_colour => self.tiff::<colortype::RGB8>(&mut file, place, byte)?,
            (MapFormat::Tiff, 1) => self.tiff::<colortype::Gray32Float>(&mut file, place, |value| value)?,
            (MapFormat::Tiff, 3) => self.tiff::<colortype::RGB32Float>(&mut file, place, |value| value)?,
            (MapFormat::Tiff, _) => self.tiff::<colortype::RGBA32Float>(&mut file, place, |value| value)?,
        }
        file.flush()
    }

    fn grid(&self) -> Grid {
        self.channels[0].grid()
    }

    /// A row's samples, counted from the north, each with its channel's number.
    fn row(&self, from_north: usize) -> impl Iterator<Item = (usize, f32)> {
        let Grid { width, height, .. } = self.grid();
        let rows: Vec<&[f32]> =
            self.channels.iter().map(|channel| channel.row(height - 1 - from_north)).collect();
        let count = rows.len();
        (0..width * count).map(move |at| (at % count, rows[at % count][at / count]))
    }

    fn png(&self, file: impl Write) -> io::Result<()> {
        let Grid { width, height, .. } = self.grid();
        let mut encoder = png::Encoder::new(file, width as u32, height as u32);
        encoder.set_color(
            [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba]
                [self.channels.len() - 1],
        );
        encoder.set_depth(if self.is_colour { BitDepth::Eight } else { BitDepth::Sixteen });
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        let mut bytes = Vec::new();
        for (channel, value) in (0..height).flat_map(|row| self.row(row)) {
            let [low, high] = self.ranges[channel];
            match self.is_colour {
                true => bytes.push(byte(value)),
                false => bytes
                    .extend((((f64::from(value) - low) / (high - low) * 65535.0 + 0.5) as u16).to_be_bytes()),
            }
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        Ok(writer.finish()?)
    }

    fn tiff<C: colortype::ColorType>(
        &self,
        file: &mut BufWriter<&mut File>,
        place: Option<&Georeference>,
        sample: fn(f32) -> C::Inner,
    ) -> io::Result<()>
    where
        [C::Inner]: TiffValue,
    {
        let grid = self.grid();
        let mut write = || {
            let mut encoder = TiffEncoder::new(&mut *file)?;
            let mut image = encoder.new_image::<C>(grid.width as u32, grid.height as u32)?;
            geotiff::write_tags(image.encoder(), grid, place, self.is_height)?;
            if self.channels.len() == 4 {
                image.encoder().write_tag(Tag::ExtraSamples, UNSPECIFIED_SAMPLE)?;
            }
            let mut samples = (0..grid.height).flat_map(|row| self.row(row)).map(|(_, value)| sample(value));
            while let count @ 1.. = image.next_strip_sample_count() as usize {
                image.write_strip(&samples.by_ref().take(count).collect::<Vec<_>>())?;
            }
            image.finish()
        };
        write().map_err(io::Error::other)
    }

    fn exr(&self, file: &mut BufWriter<&mut File>) -> exr::error::UnitResult {
        let Grid { width, height, .. } = self.grid();
        let names: &[&str] = if self.channels.len() == 1 { &["Y"] } else { &["R", "G", "B", "A"] };
        let channel = |(name, field): (&&str, &Field)| {
            let values = (0..height).rev().flat_map(|row| field.row(row));
            let values = values.map(|value| if self.is_colour { linear(*value) } else { *value });
            openexr::AnyChannel::new(*name, openexr::FlatSamples::F32(values.collect()))
        };
        let channels = openexr::AnyChannels::sort(names.iter().zip(&self.channels).map(channel).collect());
        let encoding = openexr::Encoding {
            compression: openexr::Compression::ZIP16,
            blocks: openexr::Blocks::ScanLines,
            line_order: openexr::LineOrder::Increasing,
        };
        openexr::Image::from_encoded_channels((width, height), encoding, channels)
            .write()
            .non_parallel()
            .to_buffered(file)
    }
}

fn byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

/// An EXR holds light itself, so this undoes sRGB's curve (IEC 61966-2-1).
fn linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}
