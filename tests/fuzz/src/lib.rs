//! Hands any bytes to the parsers that Ecotone has of its own. Each must refuse them or give something that can be used.
//!
//! cargo-fuzz drives these for as long as you like (see `docs/architecture.md`). The tests drive them with seeded damage,
//! and with each input in `findings/`, which once failed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ecotone::{Embedded, Folder, Layers, Loader, Probe, Registry, Request, Simd, Source, World};
use ecotone_core::host::LayerType;
use ecotone_pipeline::assist::{Assistant, read_text};
use tempfile::TempDir;

/// One parser.
pub struct Target {
    /// The name of its program, and of its folders in `corpus/` and `findings/`.
    pub name: &'static str,
    /// Whether it accepts some bytes. It panics on a fault.
    pub run: fn(&[u8]) -> bool,
    /// Inputs that it accepts, to start from.
    pub samples: fn() -> Vec<Vec<u8>>,
}

/// Every parser.
pub const TARGETS: [Target; 7] = [
    Target {
        name: "pipeline",
        run: pipeline,
        samples: || [BASE, WORLD, BIOME, LIGHT, COMPOSED].map(Vec::from).into(),
    },
    Target { name: "formula", run: formula, samples: || FORMULAS.map(Vec::from).into() },
    Target { name: "editor", run: editor, samples: || [BIOME, COMPOSED].map(Vec::from).into() },
    Target { name: "edits", run: edits, samples: edits_samples },
    Target { name: "manifest", run: manifest, samples: || vec![MANIFEST.into()] },
    Target { name: "chunk", run: chunk, samples: chunk_samples },
    Target { name: "elevation", run: elevation, samples: elevation_samples },
];

const BASE: &[u8] = include_bytes!("../../version-1/base.ron");
const WORLD: &[u8] = include_bytes!("../../version-1/world.ron");
const BIOME: &[u8] = include_bytes!("../../version-1/down.ron");
const EDITS: &[u8] = include_bytes!("../../version-1/edits.ron");
const MANIFEST: &[u8] = include_bytes!("../../version-1/world/manifest.json");

/// A world that loads in a moment, leaves inputs to their defaults, and takes the stored edits.
const LIGHT: &[u8] = br##"Pipeline(version: 1, seed: 1, world: (size: Metres(640, 640)), biomes: [Biome(name: "down", colour: "#9a6")],
    stages: {"n": Noise(wavelength: 90), "lea": Bands(input: "n", bands: [(biome: "down")]), "r": Rivers(ground: "n"), "w": Water(ground: "n"),
        "trees": Scatter(ground: "w", items: [(kind: "oak", spacing: 5, variants: {"tall": 1})])},
    outputs: {"land": "w", "trees": "trees"}, roles: {"ground": "land", "rivers": ["r", "r.lakes"], "roads": []})"##;

/// Constants, groups within groups, and a stage that has been renamed.
const COMPOSED: &[u8] = br##"Pipeline(version: 1, seed: 1, world: (size: Metres(side, 64)),
    constants: {"side": 64, "oak": (kind: "oak", spacing: 5), "wood": [oak, oak(kind: "elm")]},
    biomes: [Biome(name: "down", colour: "#9a6", sections: {"a/park": (items: wood)})],
    groups: {"Copse": Group(inputs: {"on": (layer: "field"), "by": (layer: "class weights", optional: true)}, parameters: {"k": (default: 2)},
        stages: {"f": Formula(inputs: {"g": on}, formula: "g * k + side"), "park": Forest(ground: "f", biomes: by)}, outputs: {"trees": "park"})},
    stages: {"n": Noise(wavelength: side, known_as: "m"), "lea": Bands(input: "m", bands: [(biome: "down")]), "a": Copse(on: "n", by: "lea")},
    outputs: {"trees": "a.trees"}, set: {"a.k": 3, "a/park.items[oak].chance": 0.5, "oak.weight": 2, "down:a.strays": 0})"##;

const FORMULAS: [&str; 3] = [
    "-2 ^ h ^ 2 + x / (y - 1) % 3e2",
    "if(h > .5 && !(x <= 2) || y != 1, smoothstep(0, pi, hypot(x, y)), lerp(exp(h), ln(k), atan2(y, x)))",
    "clamp(pow(x, 99) * tan(world_width), sqrt(h), 1_000.5)",
];

/// Runs a formula. It must give finite values, and the same bits with any instructions.
pub fn formula(bytes: &[u8]) -> bool {
    let Ok(formula) = str::from_utf8(bytes) else { return false };
    let text = format!(
        r#"Pipeline(version: 1, seed: 1, world: (size: Metres(19, 2)), outputs: {{"f": "f"}},
        stages: {{"n": Noise(wavelength: 3), "f": Formula(inputs: {{"h": "n", "k": -2}}, formula: {formula:?})}})"#
    );
    let run = |simd: Simd| {
        let world = load(Loader::new(), &[("world.ron", text.as_bytes())])?.with_simd(simd);
        let layers = world.generate(&Request::default()).expect("a formula that loads is finite");
        layers.iter().next().map(|(_, layer)| layer.encode())
    };
    run(Simd::BASELINE).inspect(|bits| assert_eq!(Some(bits), run(Simd::best()).as_ref())).is_some()
}

/// Asks all that an editor can at the end of a text, and at some places within it. Returns whether there was any help.
pub fn editor(bytes: &[u8]) -> bool {
    let path = Path::new("world.ron");
    let files = [("world.ron", bytes)];
    let files = Embedded(&files);
    let assistant = Assistant::new(&files, Registry::default().kinds(), &[path.to_owned()], path);
    let Some((assistant, text)) = assistant.zip(read_text(&files, path)) else { return false };
    let mut has_help = false;
    for at in (1..=8).map(|eighths| text.floor_char_boundary(text.len() * eighths / 8)) {
        let (suggestions, replaced) = assistant.complete(at);
        let shown = assistant.hover(at).map(|(_, bytes)| bytes);
        let defined = assistant.definition(at).map(|place| place.bytes);
        has_help |= !suggestions.is_empty() || shown.is_some();
        assert!([replaced].into_iter().chain(shown).chain(defined).all(|bytes| text.get(bytes).is_some()));
    }
    has_help
}

fn stored_world() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../version-1/world")
}

/// Loads a pipeline, or a biome file if the bytes have no stages.
pub fn pipeline(bytes: &[u8]) -> bool {
    let has_stages = bytes.windows(7).any(|word| word == b"stages:");
    let (world, biome) = if has_stages { (bytes, BIOME) } else { (WORLD, bytes) };
    load(Loader::new(), &[("world.ron", world), ("base.ron", BASE), ("down.ron", biome)]).is_some()
}

/// Loads a file of edits. What it holds must survive being saved and loaded again.
pub fn edits(bytes: &[u8]) -> bool {
    let load = |edits: &[u8]| {
        Loader::new()
            .files(&Embedded(&[("world.ron", LIGHT), ("edits.ron", edits)]))
            .edits("edits.ron")
            .load("world.ron")
    };
    let Ok(world) = load(bytes) else { return false };
    let again = load(world.edits_to_ron().as_bytes()).expect("saved edits load");
    assert_eq!((again.edits(), again.fingerprint()), (world.edits(), world.fingerprint()));
    true
}

fn edits_samples() -> Vec<Vec<u8>> {
    vec![
        EDITS.into(),
        r#"Edits(version: 1, world: "0f", edits: [Raise(at: (1, 2), radius: 3, by: 4)])"#.into(),
    ]
}

fn load(loader: Loader<'_>, files: &[(&str, &[u8])]) -> Option<World> {
    // The engine turns a stage's panic into an error, which is still a fault here.
    let loaded = loader.files(&Embedded(files)).load("world.ron");
    loaded.inspect_err(|error| assert!(!error.to_string().contains("it panicked"), "{error}")).ok()
}

/// Loads a heightmap, or a model. The bytes start with a line that is the file's name; after that of a sidecar, a sound
/// image is loaded beside it.
pub fn elevation(bytes: &[u8]) -> bool {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let Some((Ok(name), file)) = parts.next().map(str::from_utf8).zip(parts.next()) else { return false };
    let (image, models) = match name.rsplit('.').next() {
        Some("prj") => ("grid.asc", String::new()),
        Some("glb" | "gltf") => ("grid.asc", format!("\"oak\": (gltf: {name:?})")),
        _ => (name, String::new()),
    };
    let text = format!(
        "Pipeline(version: 1, seed: 1, world: (size: Metres(9, 9)), outputs: {{\"h\": \"h\"}}, models: {{{models}}},
        stages: {{\"h\": Heightmap(path: {image:?}, range: (0, 9))}})"
    );
    load(Loader::new(), &[("world.ron", text.as_bytes()), (name, file), ("grid.asc", GRID)]).is_some()
}

const GRID: &[u8] =
    b"ncols 3\nnrows 2\nxllcorner 9\nyllcorner 50\ncellsize 0.001\nNODATA_value -1\n1 2 3\n4 -1 6\n";

fn elevation_samples() -> Vec<Vec<u8>> {
    let files: [(&str, &[u8]); 9] = [
        ("grid.asc", GRID),
        ("grid.prj", br#"PROJCS["UTM",GEOGCS["WGS 84",UNIT["Degree",0.01]],UNIT["Meter",1]],VERTCS["H",UNIT["Foot",0.3]]"#),
        ("points.xyz", b"y;x;z\n0;0;1\n0;2;2,5\n3;0;-9999\n3;2;4\n6;2;5\n"),
        ("N45E006.hgt", &[1, 0, 1, 2, 128, 0, 1, 4]),
        ("square.raw", &[7; 50]),
        ("oak.gltf", br#"{"asset": {}, "buffers": [{"uri": "data:;base64,AAAA"}], "bufferViews": [{"buffer": 0}], "images": [{"uri": "data:;base64,/9j/"}]}"#),
        ("lzw.tif", include_bytes!("../samples/lzw-tiles-masked.tif")),
        ("zstd.tif", include_bytes!("../samples/zstd-floats.tif")),
        ("jpeg.tif", include_bytes!("../samples/jpeg-ycbcr.tif")),
    ];
    files.map(|(name, bytes)| [name.as_bytes(), b"\n", bytes].concat()).into()
}

/// Opens a folder with this manifest over sound chunks, and reads all of it.
pub fn manifest(bytes: &[u8]) -> bool {
    thread_local! {
        static COPY: TempDir = copy_of_chunks().expect("there is room for a temporary folder");
    }
    COPY.with(|copy| {
        fs::write(copy.path().join("manifest.json"), bytes).expect("the folder can be written");
        Folder::open(copy.path()).is_ok_and(|folder| {
            let probed = Probe::at(&folder, folder.extent().middle(), None, &[]);
            folder.generate(&Request::default()).is_ok() && probed.is_ok()
        })
    })
}

fn copy_of_chunks() -> std::io::Result<TempDir> {
    let copy = tempfile::tempdir()?;
    fs::create_dir(copy.path().join("chunks"))?;
    for file in fs::read_dir(stored_world().join("chunks"))? {
        let file = file?;
        fs::copy(file.path(), copy.path().join("chunks").join(file.file_name()))?;
    }
    Ok(copy)
}

static LAYERS: LazyLock<Layers> = LazyLock::new(|| {
    let read = Folder::open(stored_world()).and_then(|folder| folder.generate(&Request::default()));
    read.expect("a version 1 folder opens")
});

/// Decodes what a chunk holds behind its checksum, which stops only damage by accident. The bytes start with a line that
/// names the layer type.
pub fn chunk(bytes: &[u8]) -> bool {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let layer_type = parts.next().and_then(|name| LayerType::find(str::from_utf8(name).ok()?));
    let Some((layer_type, encoded)) = layer_type.zip(parts.next()) else { return false };
    let window = LAYERS.window();
    let layer = layer_type.decode(encoded).and_then(|layer| layer.verify(window.grid).map(|()| layer));
    layer.is_ok_and(|layer| !layer.cut(window).encode().is_empty())
}

fn chunk_samples() -> Vec<Vec<u8>> {
    LAYERS
        .iter()
        .map(|(_, layer)| [layer.layer_type().name.as_bytes(), b"\n", &layer.encode()].concat())
        .collect()
}
