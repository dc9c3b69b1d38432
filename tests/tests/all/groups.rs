//! Groups give the world that their stages would, written out.

use ecotone::{Embedded, Field, Instances, Loader, Paths, Request, Source, World};
use ecotone_pipeline::tuning::Value;
use ecotone_testkit::from_text;

use crate::command::Scratch;
use crate::{assert_mentions, biome, outline, pipeline, square, values};

const BUMPY: &str = r#"Group(
    doc: "Adds bumps.",
    inputs: {"ground": (layer: "field", doc: "What is bumped.")},
    parameters: {"size": (default: 20, doc: "Their width."), "height": (default: 2), "octaves": (default: None)},
    stages: {
        "bumps": Noise(wavelength: size, octaves: octaves),
        "sum": Formula(inputs: {"g": ground, "b": "bumps"}, formula: "g + height * b"),
    },
    outputs: {"height": "sum", "bumps": "bumps"},
)"#;
const WOOD: &str = r#"Group(
    inputs: {"ground": (layer: "field"), "biomes": (layer: "class weights", optional: true), "avoid": (layer: "instances", list: true)},
    parameters: {"size": (default: 9)},
    stages: {"floor": Bumpy(ground: ground, size: size), "trees": Trees(ground: "floor", biomes: biomes, avoid: [avoid])},
    outputs: {"trees": "trees", "floor": "floor", "given": ground},
)"#;

fn text(biomes: &str, stages: &str) -> String {
    let stages = format!(r#""n": Noise(wavelength: 80), {stages}"#);
    let groups = format!("groups: {{\"Bumpy\": \"groups/bumpy.ron\", \"Wood\": {WOOD}}},\noutputs:");
    pipeline("size: Endless", biomes, &stages).replace("outputs:", &groups)
}

fn load_with(text: &str, bumpy: &str, sets: &[(&str, &str)]) -> Result<World, String> {
    let files = [("p.ron", text.as_bytes()), ("groups/bumpy.ron", bumpy.as_bytes())];
    let files = Embedded(&files);
    let loader =
        sets.iter().fold(Loader::new().files(&files), |loader, (path, value)| loader.set(*path, value));
    loader.load("p.ron").map_err(|error| error.to_string())
}

fn load(stages: &str, sets: &[(&str, &str)]) -> Result<World, String> {
    load_with(&text("", stages), BUMPY, sets)
}

fn field(world: &World, name: &str) -> Vec<f32> {
    values(&world.generate(&Request::area(square(8.0)).only([name])).unwrap(), name)
}

#[test]
fn each_use_is_its_stages_written_out_with_a_seed_of_its_own() {
    let world = load(r#""a": Bumpy(ground: "n"), "out": Bumpy(ground: "a", height: 5, octaves: 1), "w": Wood(ground: "a.bumps")"#, &[]).unwrap();
    let plain = r#""a/bumps": Noise(wavelength: 20), "out/bumps": Noise(wavelength: 20, octaves: 1), "w/floor/bumps": Noise(wavelength: 9),
        "a": Formula(inputs: {"g": "n", "b": "a/bumps"}, formula: "g + 2 * b"), "out": Formula(inputs: {"g": "a", "b": "out/bumps"}, formula: "g + 5 * b"),
        "w": Formula(inputs: {"g": "a/bumps", "b": "w/floor/bumps"}, formula: "g + 2 * b")"#;
    let plain = load(plain, &[]).unwrap();
    for (name, own) in
        [("out", "out"), ("a.height", "a"), ("w.floor", "w"), ("w/floor/sum", "w"), ("w.given", "a/bumps")]
    {
        assert_eq!(field(&world, name), field(&plain, own), "{name}");
    }
    let twins = load(r#""a": Bumpy(ground: "n"), "out": Bumpy(ground: "n")"#, &[]).unwrap();
    assert_ne!(field(&twins, "a"), field(&twins, "out"));
}

#[test]
fn a_parameter_or_a_stage_within_can_be_set_in_one_use() {
    let stages = r#""a": Wood(ground: "n"), "out": Wood(ground: "n")"#;
    let written =
        load(&stages.replace(r#""a": Wood("#, r#""a": Wood(size: 4, "#), &[]).unwrap().fingerprint();
    for path in ["a.size", "a/floor.size", "a/floor/bumps.wavelength"] {
        let world = load(stages, &[(path, "4")]).unwrap();
        assert_eq!(world.fingerprint(), written, "{path}");
    }
    // What is set is in the pipeline's own names.
    assert_eq!(
        field(&load(stages, &[("a/floor.ground", "out.floor"), ("a/floor.height", "0")]).unwrap(), "a.floor"),
        field(&load(stages, &[]).unwrap(), "out.floor")
    );
    assert_mentions(&load(stages, &[("a.sise", "4")]).err().unwrap(), &["did you mean `size`"]);
    assert_mentions(&load(stages, &[("a/flor.size", "4")]).err().unwrap(), &["did you mean `floor`"]);
}

#[test]
fn a_biome_has_a_section_for_one_use_or_for_all() {
    let item = |key: &str| format!(r#""{key}": (items: [(kind: "{key}", spacing: 5)]),"#);
    let biomes = biome("lea", &["a/trees", "b", "trees"].map(item).concat());
    let stages = r#""z": Bands(input: "n", bands: [(biome: "lea")]), "a": Wood(ground: "n", biomes: "z"), "b": Wood(ground: "n", biomes: "z"),
        "out": Wood(ground: "n", biomes: "z", avoid: ["a", "b"]), "bare": Wood(ground: "n", biomes: "z", biome_section: None)"#;
    let kinds =
        |world: &World, name: &str| world.legend_of(name).unwrap_or_default().names().collect::<String>();
    let world = load_with(&text(&biomes, stages), BUMPY, &[]).unwrap();
    assert_eq!(["a", "b", "out", "bare"].map(|name| kinds(&world, name)), ["a/trees", "b", "trees", ""]);
    let world = load_with(
        &text(&biomes, stages),
        BUMPY,
        &[("lea:out.items[0].kind", "ash"), ("lea:b/trees.items[0].kind", "yew")],
    )
    .unwrap();
    assert_eq!(["a", "b", "out"].map(|name| kinds(&world, name)), ["a/trees", "yew", "ash"]);
}

#[test]
fn a_fault_shows_the_use_and_the_definition() {
    let refused = |stages: &str, from: &str, to: &str, words: &[&str]| {
        assert_mentions(&load_with(&text("", stages), &BUMPY.replace(from, to), &[]).err().unwrap(), words);
    };
    let used = r#""out": Wood(ground: "n")"#;
    refused(
        used,
        "height * b",
        "hight * b",
        &["bumpy.ron:7:", "`height`", "used here, as `out/floor`", "p.ron:3:", "`Wood` is used here"],
    );
    refused(
        r#""out": Wood(ground: "n", size: -1)"#,
        "",
        "",
        &["p.ron:3:", "at least", "bumpy.ron:6:", "`size` is used here"],
    );
    refused(
        r#""out": Bumpy()"#,
        "",
        "",
        &["p.ron:3:", "missing field `ground`: What is bumped", "bumpy.ron:1:"],
    );
    refused(r#""out": Bumpy(ground: "n", sise: 2)"#, "", "", &["did you mean `size`"]);
    refused(
        r#""out": Bumpy(ground: "t"), "t": Wood(ground: "n")"#,
        "",
        "",
        &["stage `out`, field `ground`", "`instances`"],
    );
    refused(r#""out": Bumpi(ground: "n")"#, "", "", &["did you mean `Bumpy`"]);
    refused(used, r#""g": ground"#, r#""g": "ground""#, &["without quotes"]);
    refused(used, r#""b": "bumps""#, r#""b": "n""#, &["unknown input `out/floor/n`"]);
    refused(used, r#""field""#, r#""feld""#, &["did you mean `field`"]);
    refused(
        used,
        "Noise(wavelength: size, octaves: octaves)",
        "Wood(ground: ground)",
        &["Wood -> Bumpy -> Wood"],
    );
    // One that nothing uses is judged too.
    refused(r#""out": Noise(wavelength: 9)"#, "wavelength", "wavelenth", &["did you mean `wavelength`"]);
    refused(r#""out": Noise(wavelength: 9)"#, r#""b": "bumps""#, r#""b": "bump""#, &["unknown input"]);
}

#[test]
fn a_parameter_hides_a_constant_and_can_follow_another() {
    let text = text("", r#""out": Bumpy(ground: "n", octaves: None)"#).replacen(
        "seed: 1,",
        r#"seed: 1, constants: {"height": 7, "size": 7},"#,
        1,
    );
    let following = load_with(&text, &BUMPY.replace("default: 2)", "default: size)"), &[]).unwrap();
    assert_eq!(
        following.fingerprint(),
        load(r#""out": Bumpy(ground: "n", height: 20)"#, &[]).unwrap().fingerprint()
    );
    assert_mentions(
        &load_with(&text, BUMPY, &[("out.height", "\"n\"")]).err().unwrap(),
        &["`height` is not a number"],
    );
}

#[test]
fn expansion_has_limits() {
    let tower = |levels: usize, uses: usize| {
        let group = |level: usize| {
            let inner =
                if level == 0 { "Noise(wavelength: 9)".to_owned() } else { format!("Level{}()", level - 1) };
            let stages: String = (0..uses).map(|at| format!("\"s{at}\": {inner},")).collect();
            format!("\"Level{level}\": (stages: {{{stages}}}, outputs: {{\"it\": \"s0\"}}),")
        };
        let groups = format!("groups: {{{}}}, stages:", (0..levels).map(group).collect::<String>());
        let text = pipeline("size: Endless", "", &format!("\"out\": Level{}()", levels - 1))
            .replace("\nstages:", &groups);
        from_text(&text).map(|world| world.stages().count()).map_err(|error| error.to_string())
    };
    assert_eq!(tower(3, 4), Ok(64));
    assert_mentions(&tower(15, 9).unwrap_err(), &["limit of 2048 stages"]);
    assert_mentions(&tower(40, 1).unwrap_err(), &["limit of 16 deep"]);
}

#[test]
fn the_built_in_groups_make_a_world_with_rivers_and_woods() {
    let stages = r#""hills": Hills(wavelength: 400), "isle": Island(ground: "hills"), "out": Drained(ground: "isle", source: 0.02, resolution: 8),
        "woods": Forest(ground: "out", cover: 0.3), "paint": NaturalTextures(ground: "out")"#;
    let world = from_text(&pipeline("size: Metres(1024, 1024), sea_level: 0", "", stages)).unwrap();
    assert_eq!(world.warnings(), []);
    let layers = world
        .generate(&Request::default().only(["out", "out.water", "out.rivers", "woods", "woods.woods"]))
        .unwrap();
    let [height, water, woods] =
        ["out", "out.water", "woods.woods"].map(|name| layers.get::<Field>(name).unwrap());
    assert!(
        height.row(0).iter().all(|height| *height < -20.0) && height.values().any(|height| height > 30.0)
    );
    assert!(!layers.get::<Paths>("out.rivers").unwrap().is_empty());
    assert!((200_000..450_000).contains(&woods.values().filter(|woods| *woods > 0.0).count()));
    let trees: &Instances = layers.get("woods").unwrap();
    assert!(trees.len() > 500 && trees.iter().all(|tree| water.nearest(tree.x, tree.y) == 0.0));
}

#[test]
fn the_command_and_the_viewer_know_of_groups() {
    let scratch = Scratch::new();
    let text = text("", r#""out": Wood(ground: "n"), "f": Forest(ground: "n")"#).replace("groups/", "");
    std::fs::write(scratch.path("p.ron"), &text).unwrap();
    std::fs::write(scratch.path("bumpy.ron"), BUMPY).unwrap();
    assert_mentions(&scratch.run("stages --in p.ron", 0).0, &["Drained", "Adds bumps."]);
    assert_mentions(
        &scratch.run("stages bumpy --in p.ron", 0).0,
        &["`size` (number, at least 0.001; default `20`): Their width."],
    );
    let graph = scratch.run("graph p.ron", 0).0;
    assert_mentions(&graph, &[r#"label="out/floor\nBumpy""#, "out/floor/sum"]);
    assert_eq!([graph.matches("subgraph").count(), graph.matches("    }").count()], [3, 3]);

    let groups = outline(&ecotone::Disk, &scratch.path("p.ron")).unwrap();
    let control = |stage: &str, group: Option<&str>, label: &str| {
        let own =
            groups.iter().filter(|it| it.stage.as_deref() == Some(stage) && it.group.as_deref() == group);
        own.flat_map(|it| &it.controls).find(|it| it.label == label)
    };
    let written =
        control("f/glades", Some("f"), "cover").unwrap().address.rewrite(&text, &Value::Number(0.2)).unwrap();
    assert_eq!(written, text.replace(r#"Forest(ground: "n""#, r#"Forest(ground: "n", cover: 0.2"#));
    assert!(control("f/glades", None, "gain").is_none());
    let written = control("out/floor/bumps", None, "gain")
        .unwrap()
        .address
        .rewrite(BUMPY, &Value::Number(0.2))
        .unwrap();
    assert_eq!(written, BUMPY.replace("octaves: octaves", "octaves: octaves, gain: 0.2"));
}
