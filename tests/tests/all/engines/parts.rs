//! What an export has besides its terrain and its instances: masks, splines and colliders.

use serde_json::{Value, json};

use super::Files;
use super::readers::{index, png};
use crate::command::Scratch;

const WORLD: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Metres(9000, 400)),
    stages: {
        "drawing": Drawing(shapes: [
            Line(kind: "road", points: [(1, 20), (30, 20), (30, 300), (50, 300), (50, 1)], with: {"exact": true}),
            Point(kind: "hut", at: (10, 50)), Point(kind: "oak", at: (10, 5), with: {"scale": 3}), Point(kind: "ghost", at: (5, 9)),
        ]),
        "flat": Formula(formula: "7"),
        "ramp": Formula(formula: "x - 2 * y"),
        "roads": Roads(ground: "flat", drawn: ()),
        "things": Singles(ground: "flat", shapes: (kind: "hut", or: ["oak", "ghost"]), items: [
            (kind: "hut", look: House, footprint: (6, 4)), (kind: "oak", look: Conifer, width: 4, collision: 0.5), (kind: "ghost"),
        ]),
        "cover": Details(ground: "flat", items: [(kind: "grass", spacing: 9, collision: 0.2)]),
    },
    outputs: {"height": "flat", "a/ramp": "ramp", "roads": "roads", "things": "things", "cover": "cover"})"#;

fn exported(flags: &str) -> Files {
    let scratch = Scratch::new();
    scratch.write("w.ron", WORLD);
    scratch.run(&format!("export w.ron --to {flags}"), 0);
    scratch.tree("export")
}

#[test]
fn a_field_goes_along_as_a_mask_whose_pixels_lie_where_the_index_says() {
    // The second has over 8192 samples, and skips every other.
    for (area, pixel) in [("3,4,300,290", 1.0), ("0,0,8200,3", 2.0)] {
        let files = exported(&format!("unity --area {area} --only height,a/ramp"));
        let mask = &index(&files)["masks"][0];
        let ([black, white], [west, north, across, down]): ([f64; 2], [f64; 4]) =
            serde_json::from_value(json!([mask["range"], mask["area"]])).unwrap();
        let (width, height, bytes) = png(&files[mask["file"].as_str().unwrap()]);
        assert_eq!([across / width as f64, down / height as f64], [pixel; 2]);
        for (at, sample) in bytes.as_chunks().0.iter().enumerate() {
            let [x, y] =
                [west + ((at % width) as f64 + 0.5) * pixel, north - ((at / width) as f64 + 0.5) * pixel];
            let value = black + f64::from(u16::from_be_bytes(*sample)) / 65535.0 * (white - black);
            assert!((value - (x - 2.0 * y)).abs() <= (white - black) / 65535.0, "{x}, {y}");
        }
    }
}

#[test]
fn a_road_that_leaves_the_area_and_comes_back_is_two_splines_in_the_engines_axes() {
    type ToWorld = fn([f64; 3]) -> [f64; 3];
    let cases: [(_, ToWorld); 3] = [
        ("unity", |[x, y, z]| [x, z, y]),
        ("unreal", |[x, y, z]| [x / 100.0, -y / 100.0, z / 100.0]),
        ("godot", |[x, y, z]| [x, -z, y]),
    ];
    for (format, to_world) in cases {
        let all: Value =
            serde_json::from_slice(&exported(&format!("{format} --area 0,0,64,64"))["splines.json"]).unwrap();
        let points = |number: usize| {
            let numbers: Vec<f64> = serde_json::from_value(all["splines"][number]["points"].clone()).unwrap();
            Vec::from_iter(numbers.as_chunks().0.iter().copied().map(to_world))
        };
        assert_eq!(all["splines"].as_array().unwrap().len(), 2);
        let (out, back) = (points(0), points(1));
        assert!(
            out.iter()
                .all(|[x, y, z]| (y - 20.0).abs().min((x - 30.0).abs()) < 0.01 && (z - 7.0).abs() < 0.01),
            "{out:?}"
        );
        assert!(
            back.iter().all(|[x, y, _]| (x - 50.0).abs() < 0.01 && *y < 90.0) && back[0][1] >= 64.0,
            "{back:?}"
        );
    }
}

#[test]
fn what_has_a_collision_gets_a_collider_but_ground_cover_does_not() {
    for format in ["unity", "unreal", "godot"] {
        let index = index(&exported(&format!("{format} --area 0,0,64,64")));
        let collider = |name: &str| {
            let found = &index["kinds"].as_array().unwrap().iter().find(|kind| kind["name"] == name).unwrap()
                ["collider"];
            json!([found["shape"], found["size"][0], found["size"][1], found["size"][2].as_f64() > Some(2.0)])
        };
        assert_eq!(collider("things_hut"), json!(["box", 6.0, 4.0, true]));
        assert_eq!(collider("things_oak"), json!(["cylinder", 1.0, 1.0, true]));
        assert_eq!([&collider("things_ghost")[0], &collider("cover_grass")[0]], ["none"; 2]);
    }
}
