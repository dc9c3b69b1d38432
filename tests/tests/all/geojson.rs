//! Drawings as people's programs save them.

use std::io::Cursor;

use ecotone::{Embedded, Feature, Field, Geometry, Loader, Rect, Request, Shapes, Source, World};
use ecotone_core::math::libm;
use serde_json::{Value, json};
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::command::Scratch;
use crate::{assert_mentions, pipeline};

fn feature(properties: Value, geometry: &str, coordinates: Value) -> Value {
    json!({"type": "Feature", "properties": properties, "geometry": {"type": geometry, "coordinates": coordinates}})
}

fn collection(features: &[Value]) -> String {
    json!({"type": "FeatureCollection", "features": features}).to_string()
}

fn in_system(text: &str, name: &str) -> String {
    text.replacen(
        '{',
        &format!(r#"{{"crs": {{"type": "name", "properties": {{"name": "urn:ogc:def:crs:{name}"}}}}, "#),
        1,
    )
}

/// A level square of 3 km whose south-west pixel is at 600,000 and 5,200,000 in a coded system.
fn survey(code: u16) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<colortype::Gray32Float>(100, 100).unwrap();
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &[30.0, 30.0, 0.0][..]).unwrap();
    image
        .encoder()
        .write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 599_985.0, 5_202_985.0, 0.0][..])
        .unwrap();
    image
        .encoder()
        .write_tag(Tag::GeoKeyDirectoryTag, &[1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, code][..])
        .unwrap();
    image.write_data(&[500.0_f32; 10_000]).unwrap();
    bytes.into_inner()
}

fn load(drawing: &[u8], survey: Option<&[u8]>, stages: &str) -> ecotone::Result<World> {
    let ground = if survey.is_some() { r#""z": Heightmap(path: "dem.tif"),"# } else { "" };
    let text = pipeline("size: Metres(3000, 3000)", "", &format!("{stages}, {ground}"));
    Loader::new()
        .files(&Embedded(&[
            ("p.ron", text.as_bytes()),
            ("d.geojson", drawing),
            ("dem.tif", survey.unwrap_or_default()),
        ]))
        .load("p.ron")
}

fn read(drawing: impl AsRef<[u8]>, survey: Option<&[u8]>) -> Result<Vec<Feature>, String> {
    let world = load(drawing.as_ref(), survey, r#""out": Drawing(path: "d.geojson")"#)
        .map_err(|error| error.to_string())?;
    Ok(world.generate(&Request::default()).unwrap().get::<Shapes>("out").unwrap().iter().cloned().collect())
}

#[test]
fn a_drawing_is_the_same_however_it_is_saved() {
    let ring = json!([
        [[100, 100], [400, 100], [400, 400], [100, 400], [100, 100]],
        [[200, 200], [200, 300], [300, 200], [200, 200]]
    ]);
    let clean = collection(&[
        feature(json!({"kind": "wood", "name": "Ås"}), "Polygon", ring),
        feature(json!({"kind": "ridge", "height": 600}), "LineString", json!([[10, 20], [500, 600]])),
    ]);
    let expected = read(&clean, None).unwrap();
    assert!(
        expected[0].holds([150.0, 150.0])
            && !expected[0].holds([220.0, 220.0])
            && expected[1].geometry() == Geometry::Line
    );

    // As a GIS saves a shapefile's features: in parts, with heights, empty cells, upper case, and the default system.
    let ring = json!([[
        [[100, 100, 0], [100, 400, 0], [400, 400, 0], [400, 100, 0]],
        [[200, 200, 0], [300, 200, 0], [200, 300, 0], [200, 200, 0]]
    ]]);
    let gis = collection(&[
        feature(json!({"KIND": "wood", "NAME": "Ås", "HEIGHT": null}), "MultiPolygon", ring),
        json!({"type": "Feature", "properties": {"KIND": "wood"}, "geometry": null}),
        feature(
            json!({"KIND": "ridge ", "NAME": "", "HEIGHT": "600"}),
            "MultiLineString",
            json!([[[10, 20], [10, 20], [500, 600]]]),
        ),
    ]);
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for saved in [
        in_system(&gis, "OGC:1.3:CRS84").into_bytes(),
        in_system(&gis, "EPSG::3857").into_bytes(),
        format!("\u{feff}{clean}\r\n").into_bytes(),
        utf16(&clean),
    ] {
        assert!(read(saved, None).unwrap().iter().map(Feature::id).eq(expected.iter().map(Feature::id)));
    }
    assert_eq!(read("", None).unwrap().len() + read(collection(&[]), None).unwrap().len(), 0);
    assert_eq!(read(r#"{"type": "Point", "coordinates": [50, 40]}"#, None).unwrap()[0].start(), [50.0, 40.0]);
}

#[test]
fn a_bad_file_or_shape_is_named() {
    let good = feature(json!({}), "Point", json!([500, 500]));
    let second = |geometry: &str, coordinates: Value| {
        collection(&[good.clone(), feature(json!({"kind": "wood", "name": "Ås"}), geometry, coordinates)])
    };
    for (geometry, coordinates, words) in [
        ("Polygon", json!([[[0, 0], [9, 9], [9, 0], [0, 9]]]), "its edges cross near 4.5,4.5"),
        ("Polygon", json!([[[0, 0], [9, 9], [0, 0]]]), "three different points"),
        ("Polygon", json!([[[0, 0], [9, 0], [0, 9]], [[20, 20], [29, 20], [20, 29]]]), "lies outside it"),
        ("LineString", json!([[3, 3], [3, 3]]), "two different points"),
        ("LineString", json!([[3, "3"], [4, 4]]), "expected a position"),
        ("Point", json!([1e300, 0]), "million kilometres"),
        ("Linestring", json!([[3, 3], [4, 4]]), "did you mean `LineString`"),
    ] {
        assert_mentions(
            &read(second(geometry, coordinates), None).unwrap_err(),
            &["d.geojson: feature 2 (`wood`, `Ås`)", words],
        );
    }
    assert_mentions(&read(b"{\"features\": [{\"name\": \"\xc5s\"}]}", None).unwrap_err(), &["UTF-8"]);
    assert_mentions(&read(r#"{"type": "Topology"}"#, None).unwrap_err(), &["not GeoJSON"]);
    assert_mentions(
        &read(collection(&[feature(json!({}), "Point", json!([6e5, 5e6]))]), None).unwrap_err(),
        &["outside the world"],
    );
}

#[test]
fn degrees_and_map_coordinates_are_placed_by_the_heightmap() {
    // One spot, 601,000 and 5,201,500 in UTM zone 32 north, as GDAL's gdaltransform gives it in other systems.
    let point = |coordinates: Value| collection(&[feature(json!({}), "Point", coordinates)]);
    let degrees = point(json!([10.3275013, 46.95933141]));
    let utm = survey(32632);
    for drawing in [
        degrees.clone(),
        in_system(&degrees, "OGC:1.3:CRS84"),
        point(json!([601_000, 5_201_500])),
        in_system(&point(json!([601_000, 5_201_500])), "EPSG::32632"),
        in_system(&point(json!([1149652.186, 5935438.448])), "EPSG::3857"),
        in_system(&point(json!([144527.906, 5211249.745])), "EPSG::32633"),
        point(json!([1000, 1500])),
    ] {
        let [x, y] = read(&drawing, Some(&utm)).unwrap()[0].start();
        assert!(libm::hypot(x - 1000.0, y - 1500.0) < 0.02, "{x}, {y} from {drawing}");
    }
    for drawing in [&degrees, &in_system(&degrees, "OGC:1.3:CRS84")] {
        assert_mentions(
            &read(drawing, None).unwrap_err(),
            &["longitudes and latitudes", "`Heightmap`", "`coordinates: Metres`"],
        );
    }
    assert_mentions(&read(&degrees, Some(&survey(2056))).unwrap_err(), &["another system"]);
    assert!(
        load(degrees.as_bytes(), None, r#""out": Drawing(path: "d.geojson", coordinates: Metres)"#).is_ok()
    );
}

#[test]
fn a_mask_of_many_shapes_is_what_each_holds() {
    let triangle = |number: u32| {
        let [x, y] = [number % 150, number / 150].map(|at| f64::from(at) * 20.0 + 0.3);
        feature(
            json!({}),
            "Polygon",
            json!([[[x, y], [x + 27.0, y + 4.1], [x + 3.0 + f64::from(number % 7), y + 17.2]]]),
        )
    };
    let drawing = collection(&Vec::from_iter((0..22_500).map(triangle)));
    let world = load(drawing.as_bytes(), None, r#""d": Drawing(path: "d.geojson"), "out": Mask(shapes: ())"#)
        .unwrap();
    let layers =
        world.generate(&Request::area(Rect::new(1490.0, 700.0, 1590.0, 760.0)).only(["out", "d"])).unwrap();
    let (mask, near): (&Field, &Shapes) = (layers.get("out").unwrap(), layers.get("d").unwrap());
    assert!((18..40).contains(&near.iter().len()));
    let plain = Field::from_fn(mask.grid(), |x, y| f32::from(near.iter().any(|it| it.holds([x, y]))));
    assert!(mask.values().eq(plain.values()) && mask.values().sum::<f32>() > 2000.0);
}

#[test]
fn an_export_is_a_drawing() {
    let scratch = Scratch::new();
    scratch.write("drawn.ron", crate::drawn::DRAWN);
    scratch.run("export drawn.ron --to npy --only drawing,lakes,rivers --out out", 0);
    let own = ecotone_testkit::from_text(crate::drawn::DRAWN)
        .unwrap()
        .generate(&Request::default().only(["drawing"]))
        .unwrap();
    assert!(
        read(scratch.read("out/drawing.geojson"), None)
            .unwrap()
            .iter()
            .eq(own.get::<Shapes>("drawing").unwrap().iter())
    );
    assert!(
        read(scratch.read("out/lakes.geojson"), None)
            .unwrap()
            .iter()
            .all(|it| it.is("lake") && it.is_closed())
    );
    assert!(read(scratch.read("out/rivers.geojson"), None).unwrap().iter().any(|it| it.is("river")));
}
