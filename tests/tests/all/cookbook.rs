//! Each recipe of the cookbook makes what it says, on other seeds too.

use std::io::Cursor;

use ecotone::{Embedded, Field, Instances, Layers, Loader, Rect, Request, Source, Weights};
use ecotone_core::math::libm;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::repository;

/// A slope of 100 x 100 pixels of 30 m, which rises from 1000 m to about 2500 m in the east.
pub(crate) fn survey() -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<colortype::Gray32Float>(100, 100).unwrap();
    image.encoder().write_tag(Tag::ModelPixelScaleTag, &[30.0, 30.0, 0.0][..]).unwrap();
    image.encoder().write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 5e5, 5e6, 0.0][..]).unwrap();
    image.write_data(&Vec::from_iter((0..10_000).map(|at| (1000 + at % 100 * 15) as f32))).unwrap();
    bytes.into_inner()
}

fn cooked(name: &str, seed: u32, request: Request) -> Layers {
    let page = std::fs::read_to_string(repository("docs/cookbook.md")).unwrap();
    let recipe = page
        .split("```")
        .find(|block| block.contains(&format!("// {name}")))
        .unwrap()
        .trim_start_matches("ron");
    let files = [(name, recipe.as_bytes()), ("dem.tif", &survey())];
    let files = [&files, ecotone_pipelines::FILES].concat();
    Loader::new().seed(seed).files(&Embedded(&files)).load(name).unwrap().generate(&request).unwrap()
}

fn circle(middle: f64, radius: f64) -> impl Iterator<Item = [f64; 2]> {
    (0..63)
        .map(move |at| libm::sincos(f64::from(at) / 10.0))
        .map(move |(east, north)| [middle + radius * east, middle + radius * north])
}

#[test]
fn the_ring_of_mountains_stands_around_a_lowland() {
    for seed in 0..3 {
        let layers = cooked("ring.ron", seed, Request::default().step(16.0).only(["ring"]));
        let height: &Field = layers.get("ring").unwrap();
        let mean = |radius: f64| circle(2048.0, radius).map(|[x, y]| height.sample(x, y)).sum::<f32>() / 63.0;
        assert!(mean(300.0) < 80.0 && mean(1300.0) > 200.0 && mean(2000.0) < 100.0, "seed {seed}");
    }
}

#[test]
fn biomes_follow_the_distance_from_the_origin() {
    let layers = cooked(
        "rings.ron",
        1,
        Request::area(Rect::new(-4600.0, -4600.0, 4600.0, 4600.0)).step(50.0).only(["biomes"]),
    );
    let biomes: &Weights = layers.get("biomes").unwrap();
    for (radius, name) in [(300.0, "woodland"), (1500.0, "steppe"), (2700.0, "taiga"), (4500.0, "tundra")] {
        assert!(
            circle(0.0, radius)
                .all(|[x, y]| biomes.legend()[usize::from(biomes.sample(x, y).dominant())].name == name),
            "{name}"
        );
    }
}

#[test]
fn terraces_are_level() {
    let layers = cooked("terraces.ron", 2, Request::default().step(4.0).only(["height"]));
    let height: &Field = layers.get("height").unwrap();
    assert!(height.values().filter(|height| height % 3.0 == 0.0).count() > height.grid().len() / 5);
}

#[test]
fn a_survey_keeps_its_heights_and_has_woods_up_to_the_tree_line() {
    let layers = cooked(
        "survey.ron",
        3,
        Request::area(Rect::new(0.0, 1000.0, 2900.0, 1200.0)).only(["height", "trees"]),
    );
    assert!((layers.get::<Field>("height").unwrap().sample(1000.0, 1100.0) - 1500.0).abs() < 5.0);
    let trees: &Instances = layers.get("trees").unwrap();
    assert!(trees.len() > 1000 && trees.iter().all(|tree| tree.z < 2050.0));
}
