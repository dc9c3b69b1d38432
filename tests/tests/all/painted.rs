//! Painted biome maps.

use ecotone::{Embedded, Loader, Request, Source, Weights};
use png::{BitDepth, ColorType};

use crate::{assert_mentions, pipeline};

const RED: [u8; 3] = [200, 0, 0];
const BLUE: [u8; 3] = [0, 0, 200];
/// Three by two, top row first.
const MAP: [[u8; 3]; 6] = [RED, RED, BLUE, BLUE, RED, RED];
const BIOMES: &str = r##"(name: "blue", colour: "#0000c8"), (name: "red", colour: "#C80000")"##;

fn encode(width: usize, pixels: usize, colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, (pixels / width) as u32);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette([BLUE, RED].concat());
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

pub(crate) fn paint(width: usize, pixels: &[[u8; 3]]) -> Vec<u8> {
    encode(width, pixels.len(), ColorType::Rgb, BitDepth::Eight, pixels.as_flattened())
}

/// Each sample's share of red, from the south, and the warnings; or the error.
fn read(image: &[u8], biomes: &str) -> Result<(Vec<f32>, String), String> {
    let text =
        pipeline("size: Metres(30, 20), step: 10", biomes, r#""out": Painted(path: "m.png", pixel: 10)"#);
    let world = Loader::new()
        .files(&Embedded(&[("p.ron", text.as_bytes()), ("m.png", image)]))
        .load("p.ron")
        .map_err(|error| error.to_string())?;
    let layers = world.generate(&Request::default()).unwrap();
    Ok((
        layers.get::<Weights>("out").unwrap().share(1).values().collect(),
        world.warnings().iter().map(ToString::to_string).collect(),
    ))
}

const REDS: [f32; 6] = [0.0, 1.0, 1.0, 1.0, 1.0, 0.0];

#[test]
fn every_png_type_gives_the_same_biomes_with_north_up() {
    let with_alpha: Vec<u8> = MAP.iter().flat_map(|[r, g, b]| [*r, *g, *b, 7]).collect();
    let deep: Vec<u8> = MAP.as_flattened().iter().flat_map(|level| [*level; 2]).collect();
    for image in [
        paint(3, &MAP),
        encode(3, 6, ColorType::Rgba, BitDepth::Eight, &with_alpha),
        encode(3, 6, ColorType::Rgb, BitDepth::Sixteen, &deep),
        encode(3, 6, ColorType::Indexed, BitDepth::One, &[0b1100_0000, 0b0110_0000]),
    ] {
        assert_eq!(read(&image, BIOMES), Ok((REDS.to_vec(), String::new())));
    }
}

#[test]
fn a_stray_colour_goes_to_the_nearest_with_its_count_and_first_place() {
    let (reds, warning) =
        read(&paint(3, &[RED, RED, BLUE, BLUE, [130, 0, 70], [199, 0, 0]]), BIOMES).unwrap();
    assert_eq!(reds, REDS);
    assert_mentions(&warning, &["colour: 2.", "#820046", "column 1, row 1", "`red`"]);
}

#[test]
fn two_biomes_of_one_colour_are_refused() {
    assert_mentions(
        &read(&paint(3, &MAP), &BIOMES.replace("#0000c8", "#c80000")).unwrap_err(),
        &["`blue`", "`red`", "#c80000"],
    );
}
