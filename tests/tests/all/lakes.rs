//! How large lakes grow, and where their water goes.

use ecotone::{Embedded, Field, Layers, Loader, Paths, Request, Source};

/// Rivers with some settings over a ground that is given at 8 m, in a world of `side` metres.
fn drained(side: usize, settings: &str, height: impl Fn(f32, f32) -> f32) -> Layers {
    let row = |y: usize| {
        (0..130).map(|x| format!("{} ", height(8.0 * x as f32, 8.0 * y as f32))).collect::<String>() + "\n"
    };
    let grid = "ncols 130\nnrows 130\nxllcorner 0\nyllcorner 0\ncellsize 8\n".to_owned()
        + &(0..130).rev().map(row).collect::<String>();
    let pipeline = format!(
        r#"Pipeline(version: 1, seed: 1, world: (size: Metres({side}, {side}), step: 2), stages: {{
        "g": Heightmap(path: "g.asc"), "r": Rivers(ground: "g", source: 0.02, {settings}), "w": Water(ground: "g")}},
        outputs: {{"water": "w.depth", "rivers": "r", "lakes": "r.lakes"}})"#
    );
    let files = [("p.ron", pipeline.as_bytes()), ("g.asc", grid.as_bytes())];
    let layers =
        Loader::new().files(&Embedded(&files)).load("p.ron").unwrap().generate(&Request::default()).unwrap();
    assert!(
        paths(&layers, "rivers").iter().all(|it| it.vertices.windows(2).all(|pair| pair[1].z <= pair[0].z))
    );
    layers
}

fn paths<'a>(layers: &'a Layers, name: &str) -> &'a Paths {
    layers.get(name).unwrap()
}

fn flooded(layers: &Layers) -> f32 {
    let depths: &Field = layers.get("water").unwrap();
    depths.values().filter(|depth| *depth > 0.0).count() as f32 / depths.grid().len() as f32
}

fn has_outflow(layers: &Layers) -> bool {
    paths(layers, "rivers").iter().any(|river| river.ends[0] == "lake")
}

/// A bowl so many metres deep, whose rim is a circle in the middle of the world, and highest in the north.
fn bowl(depth: f32) -> impl Fn(f32, f32) -> f32 {
    move |x, y| {
        let out = ((x - 512.0) * (x - 512.0) + (y - 512.0) * (y - 512.0)) / (480.0 * 480.0);
        50.0 + depth * if out < 1.0 { out } else { 1.2 - 0.2 * out } + 0.0005 * y
    }
}

#[test]
fn a_lake_is_as_large_as_its_inflow_keeps() {
    // The bowl takes 69% of the world.
    for (settings, share, overflows) in
        [("", 0.69 / 6.0, false), ("rain: 2", 0.69 / 3.0, false), ("evaporation: 0", 0.68, true)]
    {
        let layers = drained(1024, settings, bowl(200.0));
        assert!((flooded(&layers) - share).abs() < 0.03, "{settings}: {}", flooded(&layers));
        assert_eq!(has_outflow(&layers), overflows, "{settings}");
    }
    assert_eq!(flooded(&drained(1024, "rain: 0", bowl(200.0))), 0.0);
}

#[test]
fn a_shallow_hollow_cuts_an_outlet() {
    let layers = drained(1024, "", bowl(6.0));
    assert!(has_outflow(&layers) && (0.08..0.16).contains(&flooded(&layers)), "{}", flooded(&layers));
}

#[test]
fn a_level_floor_is_flooded_only_so_far_and_each_basin_of_a_hollow_has_its_own_lake() {
    let pan = drained(1024, "", |x, y| bowl(200.0)(x, y).max(200.0));
    assert!((0.08..0.16).contains(&flooded(&pan)), "{}", flooded(&pan));
    let divided = drained(1024, "", |x, y| bowl(200.0)(x, y).max(200.0 - 2.0 * (x - 512.0).abs()));
    assert_eq!(paths(&divided, "lakes").len(), 2);
}

#[test]
fn no_land_beyond_the_world_holds_in_a_lake() {
    // The ground falls toward a dike at x = 1024, which is outside.
    let layers = drained(1018, "evaporation: 0", |x, y| {
        if x > 1020.0 { 99.0 } else { 60.0 - 0.03 * x + 0.1 * (y - 512.0).abs() }
    });
    let depths: &Field = layers.get("water").unwrap();
    assert!((0..509).all(|row| depths.at(508, row) < 2.0));
}

#[test]
fn every_river_leaves_its_lake_at_that_level_and_ends_in_water_or_at_the_edge() {
    for (seed, (sea, rain)) in
        (1..=12).flat_map(|seed| [("", 1.0), (", sea_level: 0", 0.25)].map(|case| (seed, case)))
    {
        let stages = format!(
            r#""n": Noise(wavelength: 400, octaves: 4), "g": Remap(input: "n", from: (-1, 1), to: (-60, 160)), "out": Rivers(ground: "g", rain: {rain})"#
        );
        let text =
            crate::reseeded(&crate::pipeline(&format!("size: Metres(2048, 2048){sea}"), "", &stages), seed);
        let layers = crate::make(&text, Request::default().only(["out", "out.lakes"]));
        for river in paths(&layers, "out").iter() {
            let [first, last] = [river.vertices[0], river.vertices[river.vertices.len() - 1]];
            let is_source = |lake: &ecotone::Path| {
                lake.bounds().grow(9.0).contains(first.x, first.y)
                    && (lake.vertices[0].z - first.z).abs() < 0.01
            };
            assert!(
                river.ends[0] != "lake" || paths(&layers, "out.lakes").iter().any(is_source),
                "{seed}{sea}: {first:?}"
            );
            let is_mouth = |lake: &ecotone::Path| {
                lake.bounds().grow(9.0).contains(last.x, last.y) && lake.vertices[0].z == last.z
            };
            assert!(
                river.ends[1] != "lake" || paths(&layers, "out.lakes").iter().any(is_mouth),
                "{seed}{sea}: {last:?}"
            );
            assert!(
                river.ends[1] != "edge" || [last.x, last.y].iter().any(|at| [0.0, 2048.0].contains(at)),
                "{seed}{sea}: {last:?}"
            );
        }
    }
}
