//! One sloping plane, saved as surveys and GIS programs save it, gives that plane at its true size.

use std::io::Cursor;

use ecotone::{Embedded, Field, Loader, Request, Source};
use tiff::encoder::{Compression, Predictor, TiffEncoder, TiffValue, colortype};
use tiff::tags::Tag;

use crate::assert_mentions;
use crate::painted::paint;

const COLUMNS: usize = 48;
const ROWS: usize = 40;

/// The plane's heights, top row first.
fn plane() -> Vec<f32> {
    (0..ROWS)
        .rev()
        .flat_map(|row| (0..COLUMNS).map(move |column| (500 + 3 * column + 8 * row) as f32))
        .collect()
}

fn with_hole(marker: f32) -> Vec<f32> {
    let is_hole = |at: usize| (16..32).contains(&(at % COLUMNS)) && (16..32).contains(&(at / COLUMNS));
    plane().into_iter().enumerate().map(|(at, height)| if is_hole(at) { marker } else { height }).collect()
}

/// The largest error in metres if the first file's pixels are of this size; or the message.
fn error(files: &[(&str, &[u8])], options: &str, [east, north]: [f64; 2]) -> Result<f64, String> {
    let (width, height, step) =
        (east * (COLUMNS - 2) as f64, north * (ROWS - 2) as f64, east.min(north).ceil());
    let world = format!("size: Metres({}, {}), step: {step}", width.floor(), height.floor());
    let text =
        crate::pipeline(&world, "", &format!(r#""out": Heightmap(path: {:?}, {options})"#, files[0].0));
    let files = [files, &[("p.ron", text.as_bytes())]].concat();
    let world = Loader::new().files(&Embedded(&files)).load("p.ron").map_err(|error| error.to_string())?;
    let layers = world.generate(&Request::default()).unwrap();
    let field: &Field = layers.get("out").unwrap();
    let grid = field.grid();
    let expected =
        |at: usize| 500.0 + 3.0 * grid.x(at % grid.width) / east + 8.0 * grid.y(at / grid.width) / north;
    Ok(field
        .values()
        .enumerate()
        .map(|(at, height)| (f64::from(height) - expected(at)).abs())
        .fold(0.0, f64::max))
}

#[track_caller]
fn assert_plane(files: &[(&str, &[u8])], options: &str, pixel: [f64; 2]) {
    let error = error(files, options, pixel).unwrap();
    assert!(error < 0.05, "{} is off by {error} m", files[0].0);
}

#[track_caller]
fn assert_refused(files: &[(&str, &[u8])], options: &str, words: &[&str]) {
    assert_mentions(&error(files, options, [1.0; 2]).unwrap_err(), words);
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Shorts(u16, &'a [u16]),
    Doubles(u16, &'a [f64]),
    Text(u16, &'a str),
}
use Entry::{Doubles, Shorts, Text};

fn tiff<C: colortype::ColorType>(data: &[C::Inner], fields: &[Entry<'_>]) -> Vec<u8>
where
    [C::Inner]: TiffValue,
{
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<C>(COLUMNS as u32, ROWS as u32).unwrap();
    for field in fields {
        match *field {
            Shorts(tag, values) => image.encoder().write_tag(Tag::from_u16_exhaustive(tag), values),
            Doubles(tag, values) => image.encoder().write_tag(Tag::from_u16_exhaustive(tag), values),
            Text(tag, text) => image.encoder().write_tag(Tag::from_u16_exhaustive(tag), text),
        }
        .unwrap();
    }
    image.write_data(data).unwrap();
    bytes.into_inner()
}

fn floats(heights: &[f32], fields: &[Entry<'_>]) -> Vec<u8> {
    tiff::<colortype::Gray32Float>(heights, fields)
}

/// A GeoTIFF whose middle is at some y.
fn placed([east, north]: [f64; 2], middle: f64, keys: &[[u16; 2]]) -> Vec<u8> {
    let entries = keys.iter().flat_map(|[key, value]| [*key, 0, 1, *value]);
    let directory: Vec<u16> = [1, 1, 0, keys.len() as u16].into_iter().chain(entries).collect();
    let corner = [0.0, 0.0, 0.0, 10.0, middle + north * ROWS as f64 / 2.0, 0.0];
    floats(
        &plane(),
        &[Doubles(33550, &[east, north, 0.0]), Doubles(33922, &corner), Shorts(34735, &directory)],
    )
}

#[test]
fn a_geotiff_has_its_own_size_on_the_ground() {
    let utm = placed([30.0, 20.0], 4e6, &[[1024, 1], [3072, 32633]]);
    assert_plane(&[("utm.tif", &utm)], "", [30.0, 20.0]);
    assert_plane(&[("stated.tif", &utm)], "pixel: (2, 5)", [2.0, 5.0]);
    // At 60 degrees north, a degree is 55,800 m from west to east and 111,412 m from south to north.
    let seconds = [55_800.0 / 3600.0, 111_412.0 / 3600.0];
    assert_plane(&[("degrees.tif", &placed([1.0 / 3600.0; 2], 60.0, &[[1024, 2]]))], "", seconds);
    assert_plane(&[("unnamed.tif", &placed([1.0 / 3600.0; 2], 60.0, &[]))], "", seconds);
    let mercator = placed([40.0; 2], 8_399_738.0, &[[1024, 1], [3072, 3857]]);
    assert_plane(
        &[("mercator.tif", &mercator)],
        "",
        [55_800.0, 111_412.0 / 2.0].map(|it| 40.0 * it / 111_319.5),
    );

    let feet = placed([10.0; 2], 2e6, &[[1024, 1], [3076, 9002]]);
    assert_refused(&[("feet.tif", &feet)], "", &["feet", "unit: 0.3048"]);
    assert_plane(&[("feet.tif", &feet)], "unit: 1", [3.048; 2]);
    assert_refused(
        &[("own.tif", &placed([40.0; 2], 8e6, &[[1024, 1], [3075, 7]]))],
        "",
        &["stretches", "`pixel`"],
    );
    assert_refused(&[("either.tif", &placed([0.02; 2], 40.0, &[]))], "", &["degrees", "`pixel`"]);
}

#[test]
fn a_geotiff_has_its_own_direction_scale_and_unit() {
    let matrix =
        |a: f64, b: f64, d: f64| [a, b, 0.0, 5e5, -b, d, 0.0, 4e6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let south_first: Vec<f32> = plane().rchunks(COLUMNS).flatten().copied().collect();
    assert_plane(
        &[("a.tif", &floats(&south_first, &[Doubles(34264, &matrix(2.0, 0.0, 2.0))]))],
        "",
        [2.0; 2],
    );
    let backward: Vec<f32> = plane().into_iter().rev().collect();
    assert_plane(&[("b.tif", &floats(&backward, &[Doubles(34264, &matrix(-2.0, 0.0, 2.0))]))], "", [2.0; 2]);
    assert_refused(
        &[("c.tif", &floats(&plane(), &[Doubles(34264, &matrix(2.0, 1.0, -2.0))]))],
        "",
        &["north up"],
    );

    let item = |role: &str, text: &str| format!(r#"<Item name="X" sample="0" role="{role}">{text}</Item>"#);
    let tenths: Vec<u16> = plane().iter().map(|height| (10.0 * (height - 100.0)) as u16).collect();
    let scaled =
        tiff::<colortype::Gray16>(&tenths, &[Text(42112, &(item("offset", "100") + &item("scale", "0.1")))]);
    assert_plane(&[("scaled.tif", &scaled)], "", [1.0; 2]);
    let feet: Vec<f32> = plane().iter().map(|height| height / 0.3048).collect();
    assert_plane(&[("feet.tif", &floats(&feet, &[Text(42112, &item("unittype", "ft"))]))], "", [1.0; 2]);
    assert_plane(&[("white.tif", &floats(&plane(), &[Shorts(262, &[0])]))], "", [1.0; 2]);
    let auxiliary = br#"<PAMDataset><GeoTransform> 5e5, 7, 0, 4e6, 0, -6</GeoTransform>
        <PAMRasterBand band="1"><Offset>100</Offset><Scale>0.1</Scale></PAMRasterBand></PAMDataset>"#;
    assert_plane(
        &[("b.TIF", &tiff::<colortype::Gray16>(&tenths, &[])), ("b.TIF.aux.xml", auxiliary)],
        "",
        [7.0, 6.0],
    );
    let world_file = b"5,0\r\n0\r\n0\r\n-4,0\r\n500000\r\n4000000\r\n";
    assert_plane(&[("plain.tif", &floats(&plane(), &[])), ("plain.tfw", world_file)], "", [5.0, 4.0]);
}

#[test]
fn voids_are_filled_however_they_are_marked() {
    assert_plane(&[("tagged.tif", &floats(&with_hole(0.0), &[Text(42113, "0")]))], "", [1.0; 2]);
    for marker in [f32::NAN, -9999.0, -32768.0, f32::MIN] {
        assert_plane(&[("untagged.tif", &floats(&with_hole(marker), &[]))], "", [1.0; 2]);
    }
    let holed = with_hole(0.0);
    let with_alpha: Vec<u16> =
        holed.iter().flat_map(|it| [*it as u16, *it as u16, *it as u16, it.min(9.0) as u16]).collect();
    let with_alpha = tiff::<colortype::RGBA16>(&with_alpha, &[Shorts(338, &[2])]);
    assert_plane(&[("alpha.tif", &with_alpha)], "range: (0, 65535)", [1.0; 2]);
    let mask = tiff::<colortype::Gray8>(&Vec::from_iter(holed.iter().map(|it| *it as u8)), &[]);
    assert_plane(&[("masked.tif", &floats(&holed, &[])), ("masked.tif.msk", &mask)], "", [1.0; 2]);

    let mut blended = with_hole(-9999.0);
    (16..32).for_each(|column| blended[15 * COLUMNS + column] = -9500.0);
    assert_refused(&[("blended.tif", &floats(&blended, &[]))], "", &["-9999", "blended"]);

    // A trench's true depth of 9999 m, on its rim where filling would move it.
    let trench: Vec<f32> = plane().iter().map(|height| height - 10_499.0).collect();
    let text = crate::pipeline("size: Metres(1, 1)", "", r#""out": Heightmap(path: "t.tif")"#);
    let bytes = floats(&trench, &[]);
    let world = Loader::new()
        .files(&Embedded(&[("p.ron", text.as_bytes()), ("t.tif", &bytes)]))
        .load("p.ron")
        .unwrap();
    assert!(world.warnings().is_empty());
    assert_eq!(crate::values(&world.generate(&Request::default()).unwrap(), "out"), [-9999.0]);
}

/// A big-endian file of 16-bit samples in overhanging, uncompressed tiles, of which one is left out.
fn sparse_tiles() -> Vec<u8> {
    const SIDE: usize = 16;
    let (across, down, heights) = (COLUMNS.div_ceil(SIDE), ROWS.div_ceil(SIDE), plane());
    let (mut body, mut offsets, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    for tile in 0..across * down {
        let pixel =
            |at: usize| (tile / across * SIDE + at / SIDE) * COLUMNS + tile % across * SIDE + at % SIDE;
        let count = if tile == 4 { 0 } else { SIDE * SIDE };
        offsets.push(8 + body.len());
        lengths.push(2 * count);
        body.extend(
            (0..count).flat_map(|at| (heights.get(pixel(at)).copied().unwrap_or(0.0) as i16).to_be_bytes()),
        );
    }
    let long = |number: usize| (number as u32).to_be_bytes();
    let (lists, count) = (8 + body.len(), offsets.len());
    body.extend(offsets.into_iter().chain(lengths).flat_map(long));
    let fields =
        [(256, 1, COLUMNS), (257, 1, ROWS), (258, 1, 16), (262, 1, 1), (322, 1, SIDE), (323, 1, SIDE)];
    let fields = [&fields[..], &[(324, count, lists), (325, count, lists + 4 * count), (339, 1, 2)]].concat();
    let entry = |(tag, count, value): &(u16, usize, usize)| {
        [&tag.to_be_bytes()[..], &[0, 4], &long(*count), &long(*value)].concat()
    };
    let directory: Vec<u8> = fields.iter().flat_map(entry).collect();
    [b"MM\0*", &long(8 + body.len())[..], &body, &[0, fields.len() as u8], &directory, &[0; 4]].concat()
}

#[test]
fn tiffs_are_read_however_they_are_packed() {
    assert_plane(&[("sparse.tif", &sparse_tiles())], "", [1.0; 2]);
    let whole: Vec<i16> = plane().iter().map(|height| *height as i16).collect();
    for (compression, predictor) in [
        (Compression::Lzw, Predictor::Horizontal),
        (Compression::Deflate(Default::default()), Predictor::None),
        (Compression::Packbits, Predictor::None),
    ] {
        let mut bytes = Cursor::new(Vec::new());
        let mut encoder =
            TiffEncoder::new_big(&mut bytes).unwrap().with_compression(compression).with_predictor(predictor);
        encoder.write_image::<colortype::GrayI16>(COLUMNS as u32, ROWS as u32, &whole).unwrap();
        assert_plane(&[("packed.tif", bytes.get_ref())], "", [1.0; 2]);
    }
    assert_refused(&[("lerc.tif", &floats(&plane(), &[Shorts(259, &[34887])]))], "", &["LERC", "Deflate"]);
}

/// GDAL wrote these from the plane: in LZW tiles that overhang it, with a hole in a mask; as floats under Zstandard with
/// their predictor; and as half of its rise, in grey, under JPEG.
#[test]
fn gdals_own_files_are_read() {
    let sample =
        |name: &str| std::fs::read(crate::repository(&format!("tests/fuzz/samples/{name}.tif"))).unwrap();
    assert_plane(&[("lzw.tif", &sample("lzw-tiles-masked"))], "", [30.0; 2]);
    assert_plane(&[("zstd.tif", &sample("zstd-floats"))], "", [30.0; 2]);
    assert!(error(&[("jpeg.tif", &sample("jpeg-ycbcr"))], "range: (500, 1010)", [30.0; 2]).unwrap() < 6.0);
}

#[test]
fn text_grids_are_read_as_programs_and_spreadsheets_write_them() {
    let rows = |heights: Vec<f32>| -> String {
        let line =
            |row: &[f32]| row.iter().map(|height| format!(" {height:.1}")).collect::<String>() + "\r\n";
        heights.chunks(COLUMNS).map(line).collect()
    };
    let header = format!("NCOLS {COLUMNS}\r\nnrows {ROWS}\r\nxllcenter 0\r\nyllcenter 0\r\ncellsize 2.5\r\n");
    let grid = format!("\u{feff}{header}NODATA_value 7\r\n{}", rows(with_hole(7.0)));
    assert_plane(&[("a.ASC", grid.as_bytes())], "", [2.5; 2]);
    assert_plane(&[("commas.txt", grid.replace('.', ",").as_bytes())], "", [2.5; 2]);
    let in_feet = br#"PROJCS["State Plane",GEOGCS["NAD83",UNIT["Degree",0.0174]],UNIT["Foot",0.3048]]"#;
    assert_plane(&[("b.asc", grid.as_bytes()), ("b.prj", in_feet)], "unit: 1", [0.762; 2]);
    assert_refused(&[("short.asc", &grid.as_bytes()[..2000])], "", &["header says 48 x 40"]);

    let points = |line: fn([f32; 3]) -> String| -> String {
        let point = |(at, height): (usize, f32)| {
            [6e5 + 10.0 * (at % COLUMNS) as f32, 5e6 - 4.0 * (at / COLUMNS) as f32, height]
        };
        with_hole(0.0)
            .into_iter()
            .enumerate()
            .filter(|(_, height)| *height > 0.0)
            .rev()
            .map(point)
            .map(line)
            .collect()
    };
    for text in [
        points(|[x, y, z]| format!("{x} {y}\t{z}\n")),
        "Northing (m), Easting (m), Z\r\n".to_owned() + &points(|[x, y, z]| format!("{y}, {x}, {z}\r\n")),
        points(|[x, y, z]| format!("{x},0;{y},0;{z},0\n")),
        points(|[x, y, z]| format!("{x},0 {y},0 {z},0\n")),
    ] {
        assert_plane(&[("points.xyz", text.as_bytes())], "", [10.0, 4.0]);
    }
    assert_refused(&[("cloud.xyz", b"0 0 1\n0.01 7.31 2\n9.5 0.02 3\n")], "", &["regular grid"]);
    assert_refused(&[("twice.xyz", b"0 0 1\n1 1 2\n1 1 3\n")], "", &["two heights"]);
    assert_refused(&[("commas.csv", b"0,5,0,5,1,5\n")], "", &["line 1"]);
}

#[test]
fn web_tiles_are_unpacked() {
    for (encoding, steps, base) in [("TerrainRgb", 10.0, 10_000.0), ("Terrarium", 256.0, 32_768.0)] {
        let colour = |height: f32| *(((height + base) * steps) as u32).to_be_bytes().last_chunk().unwrap();
        let tile = paint(COLUMNS, &Vec::from_iter(plane().into_iter().map(colour)));
        assert_plane(&[("tile.png", &tile)], &format!("encoding: {encoding}"), [1.0; 2]);
        assert_refused(&[("tile.png", &tile)], "range: (0, 2000)", &[encoding]);
    }
}

#[test]
fn a_raw_files_depth_follows_from_its_size_and_a_wrong_reading_is_refused() {
    let sized = format!("raw: (width: {COLUMNS}, height: {ROWS})");
    let floats: Vec<u8> = plane().into_iter().flat_map(f32::to_le_bytes).collect();
    assert_plane(&[("floats.raw", &floats)], &sized, [1.0; 2]);
    let bytes: Vec<u8> = plane().iter().map(|height| ((height - 500.0) / 2.0) as u8).collect();
    assert!(
        error(&[("bytes.raw", &bytes)], &format!("range: (500, 1010), {sized}"), [1.0; 2]).unwrap() < 1.01
    );

    let rows = format!("range: (0, 65535), raw: (width: {COLUMNS})");
    assert_refused(&[("floats.raw", &floats)], &rows, &["floats", "height: 40"]);
    assert_refused(&[("bytes.raw", &bytes.repeat(2))], &rows, &["8-bit"]);
    let swapped: Vec<u8> = plane().iter().flat_map(|height| (*height as u16).to_be_bytes()).collect();
    assert_refused(&[("swapped.raw", &swapped)], &rows, &["big_endian: true"]);
    assert_plane(&[("swapped.raw", &swapped)], &rows.replace("(width", "(big_endian: true, width"), [1.0; 2]);
    assert_refused(&[("either.raw", &[0; 256])], "", &["8-bit", "floats"]);
}

#[test]
fn an_srtm_tile_is_one_degree_wide() {
    // Rows of the plane that are as many as its columns.
    let height = |at: usize| (500 + 3 * (at % COLUMNS) + 8 * (COLUMNS - 1 - at / COLUMNS)) as i16;
    let tile: Vec<u8> = (0..COLUMNS * COLUMNS).flat_map(|at| height(at).to_be_bytes()).collect();
    // The lengths of a degree at 45.5 degrees.
    assert_plane(&[("s46e006.hgt", &tile)], "", [78_158.0 / 47.0, 111_141.5 / 47.0]);
    assert_refused(&[("alps.hgt", &tile)], "", &["`pixel`"]);
}
