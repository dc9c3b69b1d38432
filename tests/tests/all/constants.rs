//! Constants and shared lists give the world that their values would, written out.

use ecotone::{Embedded, Instances, Loader, Request, Source, World};
use ecotone_pipeline::tuning::Value;
use ecotone_testkit::from_text;

use crate::tuning::find;
use crate::{assert_mentions, assert_refused, biome, outline, pipeline, square};

const CONSTANTS: &str = r#""size": 40, "peak": size, "ground": "out", "oak": (kind: "oak", spacing: (4, 6)),
    "wood": [oak, oak(kind: "elm", weight: 2)]"#;

fn text(constants: &str, stages: &str) -> String {
    let biomes = biome("lea", r#""trees": (items: [wood, (kind: "yew", spacing: size)])"#);
    pipeline("size: Metres(size, 90)", &biomes, stages).replacen(
        "seed: 1,",
        &format!("seed: 1, constants: {{{constants}}},"),
        1,
    )
}

const STAGES: &str = r#""n": Noise(wavelength: size), "out": Formula(inputs: {"n": "n"}, formula: "n * peak"),
    "zones": Bands(input: "n", bands: [(biome: "lea")]), "trees": Trees(ground: ground, biomes: "zones", items: wood)"#;

fn load(text: &str, sets: &[(&str, &str)]) -> World {
    let files = [("p.ron", text.as_bytes())];
    let files = Embedded(&files);
    sets.iter()
        .fold(Loader::new().files(&files), |loader, (path, value)| loader.set(*path, value))
        .load("p.ron")
        .unwrap()
}

#[test]
fn a_name_stands_for_its_value_and_a_list_for_its_items() {
    let items = r#"(kind: "oak", spacing: (4, 6)), (kind: "elm", spacing: (4, 6), weight: 2)"#;
    let plain = text("\"peak\": 40", STAGES)
        .replace("[wood,", &format!("[{items},"))
        .replace(": wood", &format!(": [{items}]"))
        .replace(": ground", ": \"out\"")
        .replace(": size", ": 40")
        .replace("(size,", "(40,");
    assert_eq!(load(&text(CONSTANTS, STAGES), &[]).fingerprint(), load(&plain, &[]).fingerprint());
}

#[test]
fn setting_a_constant_reaches_every_use_and_setting_a_use_no_other() {
    let text = text(CONSTANTS, STAGES);
    let changed = |from: &str, to: &str| load(&text.replace(from, to), &[]).fingerprint();
    assert_eq!(load(&text, &[("size", "50")]).fingerprint(), changed("\"size\": 40", "\"size\": 50"));
    assert_eq!(
        load(&text, &[("oak.chance", "0.5")]).fingerprint(),
        changed("(4, 6))", "(4, 6), chance: 0.5)")
    );
    let own = r#"items: [oak, oak(kind: "elm", weight: 5)])"#;
    assert_eq!(load(&text, &[("trees.items[elm].weight", "5")]).fingerprint(), changed("items: wood)", own));

    // What a pipeline sets within a shared list holds when one that includes it replaces the list's item.
    let base = text.replace("outputs:", r#"set: {"trees.items[elm].weight": 5}, outputs:"#);
    let over =
        r#"Pipeline(version: 1, include: ["base.ron"], constants: {"oak": (kind: "oak", spacing: 9)})"#;
    let files = [("base.ron", base.as_bytes()), ("p.ron", over.as_bytes())];
    let world = Loader::new().files(&Embedded(&files)).load("p.ron").unwrap();
    assert_eq!(
        world.fingerprint(),
        load(&text.replace("items: wood)", own).replace("(4, 6)", "9"), &[]).fingerprint()
    );
}

#[test]
fn a_fault_shows_the_constant_and_its_use() {
    let faulty = |from: &str, to: &str, words: &[&str]| {
        assert_refused(&text(CONSTANTS, STAGES).replace(from, to), words)
    };
    faulty(
        "(4, 6)",
        "(6, 4)",
        &[":1:", "stage `trees`, field `items[0].spacing`", "note: ", "`wood` is used here"],
    );
    faulty("wavelength: size", "wavelength: sise", &["did you mean `size`"]);
    faulty("n * peak", "n * peek", &["did you mean `peak`"]);
    faulty("\"size\": 40", "\"size\": peak", &["cycle", "peak -> size -> peak"]);
    faulty("\"ground\":", "\"Ground\":", &["`snow_line`"]);
    faulty("oak(kind", "size(kind", &["named fields"]);

    faulty("outputs:", &format!("set: {{\"oak{}\": 1}}, outputs:", ".a".repeat(99_000)), &["no such part"]);

    let doubling: String = (1..60).map(|at| format!(", \"c{at}\": [c{0}, c{0}]", at - 1)).collect();
    assert_refused(
        &text(&format!("{CONSTANTS}, \"c0\": [1]{doubling}"), STAGES),
        &["over the limit of 500000"],
    );
    let nesting: String = (1..99).map(|at| format!(", \"c{at}\": (a: c{})", at - 1)).collect();
    assert_refused(&text(&format!("{CONSTANTS}, \"c0\": 1{nesting}"), STAGES), &["nested over the limit"]);
}

#[test]
fn a_control_changes_a_constant_where_it_is_written() {
    let text = text(CONSTANTS, STAGES);
    let groups = outline(&Embedded(&[("p.ron", text.as_bytes())]), "p.ron".as_ref()).unwrap();
    let cases = [
        ("n/wavelength", Value::Number(7.0), "\"size\": 40", "\"size\": 7"),
        ("trees/items/elm/spacing", Value::Range([4.0, 8.0]), "(4, 6)", "(4, 8)"),
        ("trees/items/elm/chance", Value::Number(0.5), "weight: 2", "weight: 2, chance: 0.5"),
    ];
    for (path, value, from, to) in cases {
        assert_eq!(find(&groups, path).address.rewrite(&text, &value).unwrap(), text.replace(from, to));
    }
}

#[test]
fn rocks_trees_and_details_need_no_biomes() {
    for kind in ["Rocks", "Trees", "Details"] {
        let stages = |items: &str| {
            pipeline(
                "size: Endless",
                "",
                &format!(r#""g": Noise(wavelength: 99), "out": {kind}(ground: "g", {items})"#),
            )
        };
        let layers = from_text(&stages(r#"items: [(kind: "it", spacing: 4)]"#))
            .unwrap()
            .generate(&Request::area(square(50.0)))
            .unwrap();
        assert!((300..500).contains(&layers.get::<Instances>("out").unwrap().len()), "{kind}");
        assert_mentions(&from_text(&stages("")).unwrap().warnings()[0].message, &["nothing to place"]);
    }
}
