//! What ten times the size costs, for the settings and lists that could grow faster than their work.

use anyhow::{Result, ensure};
use ecotone::{Embedded, Loader, Rect, Request, Source};
use ecotone_core::Seed;

use crate::measure::{peak_memory, pool, repeated, timed};

const HILLS: &str =
    r#""n": Noise(wavelength: 1500, octaves: 6), "g": Remap(input: "n", from: (-1, 1), to: (20, 120)),"#;
const SITES: &str = r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool"),"#;
const POLES: &str = r#""out": Scatter(ground: "g", items: [(kind: "pole", spacing: 5)])"#;
/// The most times as long that ten times the size may take.
const TARGET: f64 = 13.0;
/// The most times as long that a chunk may take for shapes that are elsewhere.
const FAR_TARGET: f64 = 1.3;

/// A pipeline, a file of edits and a drawing.
struct Case(String, String, String);

/// A row's name, its smaller size, and its case at any size.
type Row = (&'static str, usize, fn(usize) -> Case);

const ROWS: [Row; 7] = [
    ("Shapes in a drawing, with land to match and with loading them", 10_000, drawn),
    ("`Add` edits, with loading them", 10_000, added),
    ("Places for `Roads` to join, with loops and land to match", 200, roads),
    ("Metres of a `Near` need", 200, |metres| {
        endless(&format!(
            r#""t": Scatter(ground: "g", items: [(kind: "t", spacing: 9, height: (85, 999))]),
            "out": Scatter(ground: "g", items: [(kind: "p", spacing: 2, needs: [Near(layer: "t", distance: 1, soft: {metres})])])"#
        ))
    }),
    ("Metres of a `single` patch", 400, |metres| {
        endless(&POLES.replace("5)", &format!("5, patch: (size: {metres}, single: true))")))
    }),
    ("Metres of a Voronoi `resolution`", 160, |metres| {
        endless(&format!(r#"{SITES} "out": Voronoi(sites: "sites", resolution: {metres})"#))
    }),
    ("Metres of a `BiomeInstances` extent", 600, |metres| {
        endless(&format!(
            r#"{SITES} "v": Voronoi(sites: "sites", warp: 50), "out": BiomeInstances(sites: "sites", biomes: "v", extent: {metres})"#
        ))
    }),
];

fn case(size: &str, stages: &str, edits: &str) -> Case {
    let biomes = ["a", "b"].map(|name| {
        format!(r##"Biome(name: "{name}", colour: "#000", sections: {{"sites": (size: 100)}})"##)
    });
    let biomes = biomes.join(", ");
    Case(
        format!(
            r#"Pipeline(version: 1, seed: 1, world: (size: {size}), biomes: [{biomes}], stages: {{{HILLS}{stages}}}, outputs: {{"out": "out"}})"#
        ),
        format!("Edits(version: 1, edits: [{edits}])"),
        String::new(),
    )
}

fn endless(stages: &str) -> Case {
    case("Endless", stages, "")
}

fn added(count: usize) -> Case {
    let key = Seed::new("1").key("bench");
    let add = |id: i64| {
        let [x, y] = [0, 1].map(|axis| key.at(id, axis).unit() * 1024.0);
        format!("Add(layer: \"out\", id: {id}, kind: \"pole\", at: ({x:.2}, {y:.2})),\n")
    };
    case("Endless", POLES, &(0..count as i64).map(add).collect::<String>())
}

/// Woods of 40 m, one to each hectare.
fn drawn(count: usize) -> Case {
    let side = (count as f64).sqrt().ceil() as usize;
    let wood = |number: usize| {
        let [x, y] = [number % side, number / side].map(|cell| 100 * cell);
        let ring = format!("[[{x}, {y}], [{}, {y}], [{x}, {}], [{x}, {y}]]", x + 40, y + 40);
        format!(
            r#"{{"type": "Feature", "properties": {{"kind": "wood"}}, "geometry": {{"type": "Polygon", "coordinates": [{ring}]}}}}"#
        )
    };
    let features = (0..count).map(wood).collect::<Vec<_>>().join(",\n");
    let Case(pipeline, edits, _) =
        endless(r#""d": Drawing(path: "d.geojson"), "out": Mask(shapes: (kind: "wood"), soft: 5)"#);
    Case(pipeline, edits, format!(r#"{{"type": "FeatureCollection", "features": [{features}]}}"#))
}

/// How many times as long a chunk takes in a drawing of 100,000 shapes as in one of 400, once that is loaded.
fn cost_of_far_shapes() -> Result<f64> {
    let chunk = Request::area(Rect::new(0.0, 0.0, 1024.0, 1024.0));
    let seconds = |count: usize| {
        let world = drawn(count).load()?;
        // The first request builds the index.
        world.generate(&Request::area(Rect::new(0.0, 0.0, 1.0, 1.0)))?;
        let (seconds, made) = timed(|| world.generate(&chunk));
        anyhow::Ok(made.map(|_| seconds)?)
    };
    pool(1)?.install(|| repeated(|| Ok(seconds(100_000)? / seconds(400)?)))
}

fn roads(places: usize) -> Case {
    let side = (180.0 * (places as f64).sqrt()).round();
    let stages = format!(
        r#""p": Places(ground: "g", kinds: [(kind: "farm", count: {places}, radius: 10, spacing: 100, slope: 12)]),
        "out": Roads(ground: "g", places: "p", ways: [(kind: "road", loops: {})])"#,
        places / 100
    );
    case(&format!("Metres({side}, {side})"), &stages, "")
}

impl Case {
    fn load(&self) -> Result<ecotone::World> {
        let files =
            [("p.ron", self.0.as_bytes()), ("e.ron", self.1.as_bytes()), ("d.geojson", self.2.as_bytes())];
        Ok(Loader::new().files(&Embedded(&files)).edits("e.ron").load("p.ron")?)
    }

    /// The seconds that it takes to load it and make one chunk.
    fn seconds(&self) -> Result<f64> {
        let chunk = Request::area(Rect::new(0.0, 0.0, 1024.0, 1024.0));
        let (seconds, made) = timed(|| anyhow::Ok(self.load()?.generate(&chunk)?));
        made.map(|_| seconds)
    }
}

/// What loading some edits adds to the process's peak, in bytes each. It must come before any other work.
fn bytes_of_an_edit() -> Result<Option<f64>> {
    const COUNT: usize = 1_000_000;
    let case = added(COUNT);
    let before = peak_memory();
    let world = case.load()?;
    let after = peak_memory();
    ensure!(world.undo().is_some(), "no edit was loaded");
    Ok(after.zip(before).map(|(after, before)| (after - before) * 1e6 / COUNT as f64))
}

/// Whether the targets are met.
pub(crate) fn run() -> Result<bool> {
    let bytes = bytes_of_an_edit()?;
    println!(
        "\n| Ten times the | From | Then takes | Times as long | Target |\n| --- | --- | --- | --- | --- |"
    );
    let mut is_met = true;
    for (name, size, case) in ROWS {
        let [small, large] = [size, 10 * size].map(case);
        let mut seconds = 0.0;
        let ratio = pool(1)?.install(|| {
            repeated(|| {
                seconds = large.seconds()?;
                Ok(seconds / small.seconds()?)
            })
        })?;
        println!("| {name} | {size} | {seconds:.2} s | {ratio:.1} | {TARGET} |");
        is_met &= ratio <= TARGET;
    }
    let far = cost_of_far_shapes()?;
    println!(
        "\nA chunk among 100,000 shapes takes {far:.2} times as long as among 400; the target is {FAR_TARGET}."
    );
    is_met &= far <= FAR_TARGET;
    bytes.inspect(|bytes| {
        println!("\nLoading an `Add` takes {bytes:.0} bytes at the peak, with its share of the file.")
    });
    Ok(is_met)
}
