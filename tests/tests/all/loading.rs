//! What the loader accepts, and what it says when it does not.

use ecotone::{Embedded, Loader, Request, Source};
use ecotone_testkit::{describe, from_text};

use crate::{assert_mentions, assert_refused, biome, make, pipeline, reseeded, square};

const SOUND: &str = r#"// Poles on hills.
Pipeline(
    version: 1,
    seed: 1,
    world: (size: Endless, step: 1.0, chunk: 256),
    stages: {
        "hills": Noise(wavelength: 300, octaves: 6),
        "height": Remap(input: "hills", from: (-1, 1), to: (0, 80)),
        "poles": Scatter(ground: "height", items: [(kind: "pôle", spacing: (2, 2), collision: 0.2)]),
    },
    outputs: {"height": "height", "poles": "poles"},
)"#;

fn picture(text: &str) -> String {
    describe(&make(text, Request::area(square(20.0))))
}

#[test]
fn each_fault_is_shown_at_its_source() {
    let faults = [
        ("Noise(", "Nose("),
        ("octaves", "octave"),
        ("octaves: 6", "octaves: 2.5"),
        ("octaves: 6", "octaves: 99"),
        ("octaves: 6", "octaves: 6, octaves: 7"),
        ("octaves: 6", "fractal: ridged"),
        ("octaves: 6", "fractal: \"Ridged\""),
        ("wavelength: 300, ", ""),
        ("300", "NaN"),
        ("300", "-inf"),
        ("300", "1e99"),
        ("300", "\"300\""),
        ("300,", "300"),
        ("input: \"hills\"", "input: \"hils\""),
        ("input: \"hills\"", "input: hills"),
        ("input: \"hills\"", "input: \"height\""),
        ("(-1, 1)", "(1, 1)"),
        ("ground: \"height\"", "ground: \"height\", avoid: [\"hills\"]"),
        ("(2, 2)", "(0, 0)"),
        ("(2, 2)", "1e-6"),
        ("(2, 2)", "(3, 2)"),
        ("collision: 0.2", "variants: {\"a\": 0}"),
        ("collision: 0.2", "slope: 30"),
        ("collision: 0.2", "needs: [Undersea]"),
        ("Endless", "Metres(100, 64), wrap: X"),
        ("stages:", "biomes: [\"C:\\Users\\a.ron\"], stages:"),
        ("collision: 0.2", "colour: \"green\""),
        ("\"poles\": Scatter", "\"hills\": Scatter"),
        ("\"poles\": \"poles\"", "\"poles\": \"pole\""),
        ("\"poles\": \"poles\"", "\"Height\": \"poles\""),
        ("version: 1", "version: 2, novelty: true"),
        ("seed: 1,", ""),
        ("Endless", "Meters(10, 10)"),
        ("Endless", "Metres(10)"),
        ("chunk: 256", "chunk: 2.5"),
        ("stages:", "biomes: [\"missing.ron\"], stages:"),
        ("Noise(wavelength: 300, octaves: 6)", "Heightmap(path: \"missing.png\")"),
    ];
    let report = |(old, new): (&str, &str)| {
        format!("{old}  ->  {new}\n{}\n", from_text(&SOUND.replacen(old, new, 1)).err().expect(new))
    };
    insta::assert_snapshot!("load_errors", faults.map(report).join("\n"), "");
}

#[test]
fn all_faults_are_reported_at_once() {
    let text = SOUND
        .replace("octaves", "octave")
        .replace("(2, 2)", "(0, 0)")
        .replace("input: \"hills\"", "input: \"hils\"");
    assert_refused(&text, &[":7:41:", ":8:32:", ":9:"]);
}

#[test]
fn a_cycle_is_given_whole_even_if_no_output_needs_it() {
    let step = |name: &str, input: &str| format!("{name:?}: Slope(input: {input:?}),");
    let stages = [step("c", "b"), step("a", "d"), step("d", "c"), step("b", "a"), step("tail", "b")].concat();
    assert_refused(
        &pipeline("size: Endless", "", &(stages + r#""out": Noise(wavelength: 1)"#)),
        &["a -> b -> c -> d -> a"],
    );
}

#[test]
fn the_way_a_file_is_written_changes_nothing() {
    let mut reordered: Vec<&str> = SOUND.lines().collect();
    reordered[6..9].reverse();
    reordered.insert(7, r#""aaa": Noise(wavelength: 9),"#);
    for text in [
        format!("\u{feff}{}", SOUND.replace('\n', "\r\n")),
        format!("#![enable(implicit_some)]\n{SOUND}"),
        SOUND.replace('\n', "\r"),
        reordered.join("\n"),
        SOUND.replace("seed: 1", "seed: \"1\""),
        SOUND.replace("(2, 2)", "2").replace("300", "3e2").replace("chunk: 256", "chunk: Some(7)"),
        SOUND
            .replace("Noise(", "/* a */ Noise /* b */ (")
            .replace(": ", "\t:\t")
            .replace("[(kind", "[Item(kind"),
    ] {
        assert_eq!(picture(&text), picture(SOUND), "{text}");
    }
}

#[test]
fn seeds_of_any_length_give_different_worlds() {
    let long = "9".repeat(400);
    let mut pictures = [&long, &format!("{long}1"), "-1", "1.5", "\"\"", "\"forêt\""]
        .map(|seed| picture(&SOUND.replace("seed: 1", &format!("seed: {seed}"))))
        .to_vec();
    pictures.sort();
    pictures.dedup();
    assert_eq!(pictures.len(), 6);
}

#[test]
fn no_cut_or_damaged_file_panics() {
    let ends = SOUND.char_indices().map(|(at, _)| at);
    assert!(ends.clone().all(|end| from_text(&SOUND[..end]).is_err()));
    let damaged = ends.flat_map(|at| {
        ["(", "\"", "é", "..", "r#", "\r"].map(|extra| [&SOUND[..at], extra, &SOUND[at..]].concat())
    });
    assert!(damaged.filter(|text| from_text(text).is_err()).count() > 1500);
    assert!(from_text(&"[".repeat(100_000)).is_err());
}

#[test]
fn a_random_size_follows_the_seed_within_its_range() {
    let text = pipeline(
        "size: Random(width: (900, 2100), height: 500, multiple: 250)",
        "",
        r#""out": Noise(wavelength: 1)"#,
    );
    let size = |text: &str| {
        from_text(text).unwrap().about().area.map(|area| (area.width() as u32, area.height() as u32)).unwrap()
    };
    let sizes: std::collections::BTreeSet<_> = (0..60).map(|seed| size(&reseeded(&text, seed))).collect();
    assert_eq!(Vec::from_iter(sizes), [1000, 1250, 1500, 1750, 2000].map(|width| (width, 500)));
    assert_eq!(size(&text), size(&text.replace("size:", "chunk: 13, size:")));
    assert_refused(&text.replace("height: 500", "height: (510, 520)"), &["height", "no multiple"]);
}

#[test]
fn biome_files_are_found_beside_the_pipeline_and_blamed_by_line() {
    let text = pipeline(
        "size: Endless",
        r#""..\\shared\\fen.ron""#,
        r#""pool": BiomePool(), "out": PoissonSites(pool: "pool")"#,
    );
    let load = |fen: &[u8]| {
        Loader::new()
            .files(&Embedded(&[("game/world.ron", text.as_bytes()), ("shared/fen.ron", fen)]))
            .load("game/world.ron")
    };
    let with =
        |sections: &str| load(biome("fen", &format!("\n\n{sections}")).trim_end_matches(',').as_bytes());

    assert_mentions(
        &with(r#""out": (sise: 5)"#).err().unwrap().to_string(),
        &["shared/fen.ron:3:9:", "`fen`", "`out`", "`size`"],
    );
    assert_eq!(with(r#""for another pipeline": (anything: [1, 2])"#).unwrap().warnings(), []);
    assert_mentions(
        &with(r#""Pool": (weight: 2), "pool": (), "out": ()"#).unwrap().warnings()[0].to_string(),
        &["fen.ron:3:1:", "did you mean `pool`"],
    );
    assert_mentions(&load(b"B\0i\0").err().unwrap().to_string(), &["world.ron:2:", "UTF-8"]);
    assert_refused(
        &pipeline("size: Endless", &biome("fen", "").repeat(2), r#""out": BiomePool()"#),
        &["duplicate name `fen`"],
    );
}

#[test]
fn names_stay_text_in_graphs() {
    let stages = r#""a\"];x\\ <b>": Noise(wavelength: 1), "out": Slope(input: "a\"];x\\ <b>")"#;
    let world = from_text(&pipeline("size: Endless", "", stages)).unwrap();
    assert_mentions(&world.to_dot(), &[r#"s0 [label="a\"];x\\ <b>\nNoise""#, "s0 -> s1;", "s1 -> o0;"]);
    assert_mentions(&world.to_mermaid(), &[r#"s0["a#34;#93;#59;x#92; #60;b#62;<br>Noise"]"#, "s0 --> s1"]);
}
