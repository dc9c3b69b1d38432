//! One picture in every format gives one ground.

use std::io::Cursor;

use ecotone::{Embedded, Loader, Request, Source};
use png::{BitDepth, ColorType};
use tiff::encoder::{TiffEncoder, colortype};

use crate::{assert_mentions, pipeline, values};

/// Three by two, top row first.
const PICTURE: [u16; 6] = [1000, 1001, 1002, 0, 30000, 7];
/// The same in rows from the south.
const GROUND: [f32; 6] = [0.0, 30000.0, 7.0, 1000.0, 1001.0, 1002.0];
const FULL: &str = "range: (0, 65535)";

/// The heights in 3 x 2 m, and the warnings; or the error.
fn read(name: &str, bytes: &[u8], options: &str) -> Result<(Vec<f32>, String), String> {
    let text = pipeline("size: Metres(3, 2)", "", &format!(r#""out": Heightmap(path: {name:?}, {options})"#));
    let world = Loader::new()
        .files(&Embedded(&[("p.ron", text.as_bytes()), (name, bytes)]))
        .load("p.ron")
        .map_err(|error| error.to_string())?;
    let warnings = world.warnings().iter().map(ToString::to_string).collect();
    Ok((values(&world.generate(&Request::default()).unwrap(), "out"), warnings))
}

fn png(
    colour: ColorType,
    depth: BitDepth,
    data: &[u8],
    extra: impl Fn(&mut png::Encoder<'_, &mut Vec<u8>>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 3, 2);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    extra(&mut encoder);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

fn deep_png(colour: ColorType, pixel: fn(u16) -> Vec<u16>, gamma: f32) -> Vec<u8> {
    let data: Vec<u8> = PICTURE.into_iter().flat_map(pixel).flat_map(u16::to_be_bytes).collect();
    png(colour, BitDepth::Sixteen, &data, |encoder| encoder.set_source_gamma(png::ScaledFloat::new(gamma)))
}

fn tiff<C: colortype::ColorType>(data: &[C::Inner]) -> Vec<u8>
where
    [C::Inner]: tiff::encoder::TiffValue,
{
    let mut bytes = Cursor::new(Vec::new());
    TiffEncoder::new(&mut bytes).unwrap().write_image::<C>(3, 2, data).unwrap();
    bytes.into_inner()
}

fn exr(channels: &[&str]) -> Vec<u8> {
    use exr::prelude::*;
    let channel = |name: &&str| {
        AnyChannel::new(
            *name,
            FlatSamples::F32(if *name == "A" { vec![0.5; 6] } else { PICTURE.map(f32::from).to_vec() }),
        )
    };
    let mut bytes = Cursor::new(Vec::new());
    Image::from_channels((3, 2), AnyChannels::sort(channels.iter().map(channel).collect()))
        .write()
        .to_buffered(&mut bytes)
        .unwrap();
    bytes.into_inner()
}

#[test]
fn every_format_keeps_full_depth_with_north_up_and_no_gamma_or_alpha() {
    let raw = |bytes: fn(u16) -> [u8; 2], samples: &[u16]| -> Vec<u8> {
        samples.iter().copied().flat_map(bytes).collect()
    };
    let files = [
        ("grey.png", deep_png(ColorType::Grayscale, |v| vec![v], 1.0), FULL),
        ("gamma.png", deep_png(ColorType::Grayscale, |v| vec![v], 0.45), FULL),
        ("alpha.png", deep_png(ColorType::GrayscaleAlpha, |v| vec![v, 9], 1.0), FULL),
        ("Mon Île.PNG", deep_png(ColorType::Rgb, |v| vec![v; 3], 1.0), FULL),
        ("rgba.png", deep_png(ColorType::Rgba, |v| vec![v, v, v, 0], 1.0), FULL),
        ("red.png", deep_png(ColorType::Rgb, |v| vec![v, 0, 0], 1.0), FULL),
        ("u16.tif", tiff::<colortype::Gray16>(&PICTURE), FULL),
        ("rgb.tiff", tiff::<colortype::RGB16>(PICTURE.map(|v| [v; 3]).as_flattened()), FULL),
        ("i16.tif", tiff::<colortype::GrayI16>(&PICTURE.map(|v| v as i16)), ""),
        ("f32.tif", tiff::<colortype::Gray32Float>(&PICTURE.map(f32::from)), ""),
        ("y.exr", exr(&["Y"]), ""),
        ("rgba.exr", exr(&["R", "G", "B", "A"]), ""),
        ("lone.exr", exr(&["height"]), ""),
        ("square.r16", raw(u16::to_le_bytes, &[&[5; 3][..], &PICTURE].concat()), FULL),
        (
            "unity.raw",
            raw(u16::to_be_bytes, &GROUND.map(|v| v as u16)),
            "range: (0, 65535), raw: (width: 3, big_endian: true, south_first: true)",
        ),
        ("N45E006.hgt", raw(u16::to_be_bytes, &[&[5; 3][..], &PICTURE].concat()), "pixel: 1"),
    ];
    for (name, bytes, options) in files {
        assert_eq!(read(name, &bytes, options), Ok((GROUND.to_vec(), String::new())), "{name}");
        assert_mentions(&read(name, &bytes[..(bytes.len() / 2) | 1], options).unwrap_err(), &[name]);
    }
}

#[test]
fn palettes_and_low_depths_reach_white() {
    let two_bits = [0b0001_1000, 0b1111_0000];
    let palette = png(ColorType::Indexed, BitDepth::Two, &two_bits, |encoder| {
        encoder.set_palette([[0; 3], [85; 3], [170; 3], [255; 3]].concat())
    });
    for bytes in [palette, png(ColorType::Grayscale, BitDepth::Two, &two_bits, |_| {})] {
        assert_eq!(read("a.png", &bytes, "range: (0, 3)").unwrap().0, [3.0, 3.0, 0.0, 0.0, 1.0, 2.0]);
    }
}

#[test]
fn doubtful_images_draw_a_warning() {
    let shallow = png(ColorType::Grayscale, BitDepth::Eight, &[0, 1, 2, 3, 4, 255], |_| {});
    assert_mentions(&read("a.png", &shallow, "range: (0, 1000)").unwrap().1, &["terraces 3.92 m"]);
    assert_mentions(
        &read("a.tif", &tiff::<colortype::Gray32Float>(&GROUND), "range: (0, 9)").unwrap().1,
        &["look like metres"],
    );
    assert_mentions(
        &read("a.tif", &tiff::<colortype::Gray32Float>(&GROUND), "origin: (5e5, 4e6)").unwrap().1,
        &["outside the world"],
    );
    let (heights, warning) =
        read("a.tif", &tiff::<colortype::Gray32Float>(&[4.0, 4.0, 4.0, 4.0, f32::NAN, 4.0]), "").unwrap();
    assert_eq!(heights, [4.0; 6]);
    assert_mentions(&warning, &["1 pixels have no value"]);
}

#[test]
fn what_could_be_misread_is_refused() {
    assert_mentions(
        &read("a.png", &deep_png(ColorType::Grayscale, |v| vec![v], 1.0), "").unwrap_err(),
        &["range", "65535"],
    );
    assert_mentions(&read("a.r16", &[0; 12], FULL).unwrap_err(), &["square", "width"]);
    let coloured = deep_png(ColorType::Rgb, |v| vec![v, 500, 0], 1.0);
    assert_mentions(&read("a.png", &coloured, FULL).unwrap_err(), &["TerrainRgb", "Brightness"]);
    assert_eq!(read("a.png", &coloured, &format!("{FULL}, encoding: Red")).unwrap().0, GROUND);
    assert_mentions(&read("a.png", &coloured, "encoding: Terrarium").unwrap_err(), &["8 bits"]);
    assert_mentions(&read("a.jpg", &[0; 8], FULL).unwrap_err(), &[".png"]);
    assert_mentions(
        &read("a.tif", &tiff::<colortype::Gray32Float>(&[f32::MIN; 6]), "").unwrap_err(),
        &["missing data"],
    );
}
