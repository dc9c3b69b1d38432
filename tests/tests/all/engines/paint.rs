//! Paint within each engine's limits, and a pipeline's `textures`.

use std::collections::BTreeMap;

use ecotone::{Request, Source, Weights};
use ecotone_testkit::from_text;
use serde_json::json;

use super::readers::{index, png};
use crate::command::Scratch;
use crate::{assert_mentions, assert_refused};

/// Fourteen greys in slanting stripes, which repeat. Each is wider and lighter than the last.
fn stripes(art: &str) -> String {
    let grey = |number: u32| {
        format!(r##"Biome(name: "g{number}", colour: "#{0:02x}{0:02x}{0:02x}"),"##, 18 * number)
    };
    let biomes: String = (0..14).map(grey).collect();
    let bands: String =
        (1..14).map(|end| format!(r#"(biome: "g{}", below: {}),"#, end - 1, end * (end + 3))).collect();
    format!(
        r#"Pipeline(version: 1, seed: 1, world: (size: Metres(256, 256)), biomes: [{biomes}], textures: {{{art}}},
        stages: {{
            "along": Formula(formula: "x + 0.6 * y - 238 * floor((x + 0.6 * y) / 238)"),
            "paint": Bands(input: "along", blend: 0.5, bands: [{bands} (biome: "g13")]),
        }},
        outputs: {{"height": "along", "textures": "paint"}})"#
    )
}

fn exported(art: &str, flags: &str) -> super::Files {
    let scratch = Scratch::new();
    scratch.write("s.ron", &stripes(art));
    scratch.run(&format!("export s.ron --to {flags}"), 0);
    scratch.tree("export")
}

#[test]
fn a_unity_terrain_keeps_the_layers_that_cover_most_and_gives_the_rest_the_nearest() {
    let layers = from_text(&stripes("")).unwrap().generate(&Request::default()).unwrap();
    let paint: &Weights = layers.get("textures").unwrap();
    let cover = |name: &str| paint.share(paint.legend().find(name).unwrap()).values().sum::<f32>();
    let mut commonest: Vec<&str> = paint.legend().names().collect();
    commonest.sort_by(|a, b| cover(b).total_cmp(&cover(a)));

    for (flags, limit) in [("unity", 8), ("unity --layers 4", 4), ("unity --layers 99", 14)] {
        let files = exported("", flags);
        let index = index(&files);
        let kept: Vec<usize> = serde_json::from_value(index["tiles"][0]["paints"].clone()).unwrap();
        let name = |paint: usize| index["paints"][paint]["name"].as_str().unwrap();
        assert_eq!(Vec::from_iter(kept.iter().map(|paint| name(*paint))), commonest[..limit]);
        // The south-west corner is black, so it has the darkest grey that is kept.
        let darkest = kept.iter().min_by_key(|paint| name(**paint)[1..].parse::<u32>().unwrap()).unwrap();
        let splat = png(&files[&format!("splats/splat{}_0_0.png", darkest / 4)]).2;
        assert!(splat[4 * (255 * 256 + 1) + darkest % 4] > 200);
        assert_eq!(str::from_utf8(&files["IMPORT.md"]).unwrap().contains("nearest in colour"), limit < 14);
    }
}

#[test]
fn no_unreal_component_has_too_many_layers_even_along_its_edges() {
    for (flags, limit) in [("unreal", 8), ("unreal --layers 3", 3), ("unreal --layers 3 --tile 126", 3)] {
        let files = exported("", flags);
        let index = index(&files);
        // Each vertex's weights, by its place among all the landscapes.
        let mut vertices: BTreeMap<[usize; 2], Vec<u8>> = BTreeMap::new();
        for landscape in index["landscapes"].as_array().unwrap() {
            let picture =
                |name: &str| png(&files[&format!("{}/{name}.png", landscape["folder"].as_str().unwrap())]);
            let layers: Vec<_> =
                index["layers"].as_array().unwrap().iter().map(|it| picture(it.as_str().unwrap())).collect();
            let [x0, y0] = [0, 1].map(|axis| landscape["corner"][axis].as_f64().unwrap() / 100.0);
            let ((width, _, heights), split) = (picture("heightmap"), picture("heightmap_rg").2);
            for at in 0..heights.len() / 2 {
                assert_eq!(heights[2 * at..][..2], split[3 * at..][..2]);
                let weights: Vec<u8> = layers.iter().map(|layer| layer.2[at]).collect();
                assert_eq!(weights.iter().copied().map(u32::from).sum::<u32>(), 255);
                let spot = [x0 as usize + at % width, (y0 + 256.0) as usize + at / width];
                assert!(
                    vertices.insert(spot, weights.clone()).is_none_or(|other| other == weights),
                    "a seam at {spot:?}"
                );
            }
        }
        let count = |component: usize| {
            let within = |[x, y]: [usize; 2]| {
                [(x, component % 3), (y, component / 3)]
                    .iter()
                    .all(|(at, first)| (126 * first..=126 * first + 126).contains(at))
            };
            (0..14)
                .filter(|layer| vertices.iter().any(|(spot, weights)| weights[*layer] > 0 && within(*spot)))
                .count()
        };
        assert_eq!((0..9).map(count).max(), Some(limit));
    }
}

#[test]
fn each_engine_is_told_of_its_own_pictures() {
    let art = r#""g13": (size: 2.5, unity: (albedo: "a", normal: "b"), unreal: (albedo: "c"), godot: (albedo: "d", normal: "e"))"#;
    for (format, paths) in [("unity", ["a", "b"]), ("unreal", ["c", ""]), ("godot", ["d", "e"])] {
        let index = index(&exported(art, format));
        let paint = |name: &str| {
            let found =
                index["paints"].as_array().unwrap().iter().find(|paint| paint["name"] == name).unwrap();
            json!([found["albedo"], found["normal"], found["size"]])
        };
        assert_eq!([paint("g13"), paint("g12")], [json!([paths[0], paths[1], 2.5]), json!(["", "", 4.0])]);
    }

    let scratch = Scratch::new();
    scratch.write("s.ron", &stripes(art));
    scratch.run("generate s.ron", 0);
    scratch.run("export world --to unity", 0);
    assert_eq!(index(&scratch.tree("export"))["paints"], index(&exported(art, "unity"))["paints"]);

    let world = from_text(&stripes(r#""g13x": (size: 2), "snow": ()"#)).unwrap();
    assert_eq!(world.warnings().len(), 1);
    assert_mentions(&world.warnings()[0].to_string(), &["texture `g13x`", "did you mean `g13`"]);
    assert_eq!(world.fingerprint(), from_text(&stripes("")).unwrap().fingerprint());
    assert_refused(&stripes(r#""g1": (unity: (albedo: "Assets\trees"))"#), &["texture `g1`", "`unity`"]);
    assert_refused(&stripes(r#""g1": (size: 0)"#), &["texture `g1`", "`size`"]);
}
