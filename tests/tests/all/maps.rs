//! Images for artists, read back by other decoders.

use std::fs;
use std::io::Cursor;

use serde_json::{Value, json};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use crate::command::Scratch;
use crate::{assert_mentions, biome, pipeline};

/// A plane of 64 x 40 m that rises to the east and twice as fast to the north, with one biome in the south.
fn plane() -> Scratch {
    let stages = r#""out": Formula(formula: "x / 4 + y / 2 - 3"), "mask": Formula(formula: "0.25 + x / 256"), "flat": Formula(formula: "7"),
        "y": Formula(formula: "y"), "zones": Bands(input: "y", bands: [(below: 20, biome: "low"), (biome: "a/b")], blend: 0),
        "posts": Scatter(ground: "out", items: [(kind: "post", spacing: 9)])"#;
    let outputs =
        r#"{"height": "out", "mask": "mask", "flat": "flat", "textures": "zones", "posts": "posts"}"#;
    let text = pipeline(
        "size: Metres(64, 40), chunk: 16",
        &(biome("low", "") + &biome("a/b", "")).replacen("#801e80", "#c86432", 1),
        stages,
    );
    let scratch = Scratch::new();
    fs::write(scratch.path("p.ron"), text.replace(r#"{"out": "out"}"#, outputs)).unwrap();
    scratch
}

/// Its width, and its rows from the top with each sample from 0 to 1.
fn png(bytes: &[u8]) -> (u32, Vec<Vec<f64>>) {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
    let mut buffer = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut buffer).unwrap();
    let sample = |bytes: &[u8]| f64::from(u16::from_be_bytes([bytes[0], bytes[bytes.len() - 1]])) / 65535.0;
    (
        info.width,
        buffer
            .chunks(info.line_size)
            .map(|row| row.chunks(info.bit_depth as usize / 8).map(sample).collect())
            .collect(),
    )
}

fn about(scratch: &Scratch, folder: &str) -> Value {
    serde_json::from_slice(&scratch.tree(folder)["about.export.json"]).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], right: &[f64]) {
    assert!(
        found.len() == right.len() && found.iter().zip(right).all(|(a, b)| (a - b).abs() < 1e-4),
        "{found:?}, not {right:?}"
    );
}

#[test]
fn a_png_has_north_up_and_a_mask_keeps_its_values() {
    let scratch = plane();
    assert_mentions(&scratch.run("export p.ron --to png --out a", 0).1, &["No image can hold posts"]);
    let files = scratch.tree("a");
    let ranges = json!({"height": [-3.0, 32.25], "mask": [0.0, 1.0], "flat": [7.0, 8.0], "textures.low": [0.0, 1.0], "textures.a/b": [0.0, 1.0]});
    assert_eq!(about(&scratch, "a")["ranges"], ranges);
    let [height, mask, north] =
        ["height.png", "mask.png", "textures.a%2Fb.png"].map(|name| png(&files[name]).1);
    assert_close(
        &[height[0][63], height[39][0], height[0][0], mask[5][32], north[0][0], north[39][0]],
        &[1.0, 0.0, 19.5 / 35.25, 0.375, 1.0, 0.0],
    );

    scratch.run("export p.ron --to png --out b --only height --range height=-3,67.5", 0);
    assert_close(&[png(&scratch.tree("b")["height.png"]).1[0][63]], &[0.5]);
    assert_mentions(&scratch.run("export p.ron --to png --out b --range height=0,9", 1).1, &["cut it off"]);
    assert_mentions(&scratch.run("export p.ron --to png --out b --only posts", 1).1, &["`instances`"]);
    scratch.run("export p.ron --to tiff --range height=0,9", 2);
}

#[test]
fn tiles_are_crops_of_the_whole_in_one_range_and_can_share_their_edges() {
    let scratch = plane();
    for (flag, shared) in [("", 0), (" --shared-edges", 1)] {
        let line = format!("export p.ron --to png --only height --normals opengl{flag} --out");
        scratch.run(&format!("{line} whole"), 0);
        scratch.run(&format!("{line} tiles --tile 32 --chunk 7"), 0);
        let [whole, tiles] = ["whole", "tiles"].map(|folder| scratch.tree(folder));
        for (name, channels) in [("height", 1), ("normal", 3)] {
            let (width, rows) = png(&whole[&format!("{name}.png")]);
            assert_eq!((width as usize, rows.len()), (64 + shared, 40 + shared));
            for [x, y] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
                let crop = rows[32 * y..]
                    .iter()
                    .take(32 + shared)
                    .map(|row| row[32 * x * channels..][..(32 + shared) * channels].to_vec());
                assert_eq!(png(&tiles[&format!("{name}_x{x}_y{y}.png")]).1, crop.collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn colour_normals_and_packed_masks_hold_what_they_say() {
    let scratch = plane();
    let length = (1.0 + 0.25 + 0.0625_f64).sqrt();
    for (convention, green) in [("opengl", -0.5), ("directx", 0.5)] {
        scratch.run(&format!("export p.ron --to png --only flat --colour --normals {convention} --pack m=mask,textures.low,1,y"), 0);
        let [normal, colour, packed] =
            ["normal.png", "colour.png", "m.png"].map(|name| png(&scratch.tree("export")[name]).1);
        assert_close(&normal[0][..3], &[-0.25, green, 1.0].map(|part| 0.5 + part / length / 2.0));
        assert_close(&colour[39][..3], &[200.0, 100.0, 50.0].map(|byte| byte / 255.0));
        assert_close(&packed[26][..4], &[0.25, 1.0, 1.0, 13.0 / 39.0]);
    }
    assert_eq!(about(&scratch, "export")["ranges"]["m"][3], json!([0.0, 39.0]));
    assert_mentions(
        &scratch.run("export p.ron --to exr --pack m=textures.lo,0,0", 1).1,
        &["did you mean `low`"],
    );
}

#[test]
fn a_folder_gives_the_same_images_as_its_pipeline() {
    let scratch = plane();
    scratch.run("generate p.ron", 0);
    for format in ["png", "tiff", "exr"] {
        for source in ["p.ron", "world"] {
            scratch.run(&format!("export {source} --to {format} --out {source}-{format} --shared-edges --colour --pack m=mask,0,1,flat"), 0);
        }
        scratch.assert_same(&format!("p.ron-{format}"), &format!("world-{format}"));
    }
}

/// Its first row, its pixel's size, its north-west corner, and its keys.
fn geotiff(bytes: &[u8]) -> (Vec<f32>, Vec<f64>, Vec<u16>) {
    let mut decoder = Decoder::new(Cursor::new(bytes)).unwrap();
    let [scale, tie] =
        [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag].map(|tag| decoder.get_tag_f64_vec(tag).unwrap());
    let keys = decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap();
    let DecodingResult::F32(values) = decoder.read_image().unwrap() else { panic!("not floats") };
    (values, [&scale[..2], &tie[3..5]].concat(), keys)
}

#[test]
fn a_tiff_has_its_pixel_size_and_lies_where_its_survey_did() {
    let scratch = plane();
    scratch.run("export p.ron --to tiff --step 2 --area 10,4,30,20", 0);
    let (values, place, _) = geotiff(&scratch.tree("export")["height.tif"]);
    assert_eq!((values[0], place), (8.5, vec![2.0, 2.0, 9.0, 19.0]));

    // A survey of 3 x 2 pixels, whose south-west one is centred on the corner that its header or its name gives.
    fs::write(
        scratch.path("a.asc"),
        "ncols 3\nnrows 2\nxllcenter 500000\nyllcenter 4000000\ncellsize 30\n1 2 3\n4 5 6\n",
    )
    .unwrap();
    fs::write(scratch.path("S09W078.hgt"), [0, 1].repeat(9)).unwrap();
    fs::copy(scratch.path("export/height.tif"), scratch.path("own.tif")).unwrap();
    let cases = [
        (r#""a.asc", origin: (10, 0)"#, [10.0, 10.0, 499_985.0, 4_000_025.0]),
        (r#""S09W078.hgt", pixel: 20"#, [0.25, 0.25, -78.125, -8.375]),
        (r#""own.tif""#, [10.0, 10.0, 5.0, 29.0]),
        // Where two disagree, the one that names its system counts, and otherwise neither.
        (r#""own.tif"), "x": Heightmap(path: "S09W078.hgt", pixel: 20"#, [0.25, 0.25, -78.125, -8.375]),
        (r#""own.tif"), "x": Heightmap(path: "a.asc""#, [10.0, 10.0, -5.0, 25.0]),
    ];
    for (file, right) in cases {
        fs::write(
            scratch.path("dem.ron"),
            pipeline("size: Metres(40, 30), step: 10", "", &format!("\"out\": Heightmap(path: {file})")),
        )
        .unwrap();
        if file.contains("\"x\"") {
            let text = fs::read_to_string(scratch.path("dem.ron")).unwrap();
            fs::write(
                scratch.path("dem.ron"),
                text.replace(
                    "\"out\": Heightmap",
                    "\"out\": Math(a: \"a\", op: Add, b: \"x\"), \"a\": Heightmap",
                ),
            )
            .unwrap();
        }
        scratch.run("generate dem.ron --replace", 0);
        scratch.run("export world --to tiff", 0);
        let (_, place, keys) = geotiff(&scratch.tree("export")["out.tif"]);
        assert_eq!(place, right, "{file}");
        assert_eq!(keys.windows(4).any(|key| key == [2048, 0, 1, 4326]), file.contains("hgt"));
    }
}
