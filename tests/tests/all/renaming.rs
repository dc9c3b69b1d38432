//! A stage can change its name and keep its world.

use std::fs;

use ecotone::{Embedded, Loader, Request, Source};
use ecotone_testkit::describe;

use crate::command::Scratch;
use crate::{assert_mentions, square};

const BIOME: &str = r##"Biome(name: "lea", colour: "#9a6", sections: {"woods": 0.5,
    "trees": (items: [(kind: "oak", spacing: 4, needs: [Field(of: "hills", within: (-1, 0.3))])])})"##;
const TEXT: &str = r#"// The "hills" are mine.
Pipeline(version: 1, seed: 1, world: (size: Endless), biomes: ["lea.ron"],
    constants: {"ground": "hills"},
    stages: {
        "hills": Noise(
            wavelength: 30, // Metres.
        ),
        "hills.far": Noise(wavelength: 90),
        "zones": Bands(input: "hills.far", bands: [(biome: "lea")]),
        "woods": PerBiome(biomes: "zones"),
        "park": Forest(ground: "hills"),
        "trees": Trees(ground: ground, biomes: "zones", forest: "park.woods", avoid: ["park/trees"]),
    },
    outputs: {"height": "hills", "trees": "trees", "leaning": "woods"},
    roles: {"ground": "hills"},
    asserts: {"low": (measure: Highest(of: "hills"), most: 1, area: ((0, 0), (9, 9)))},
    set: {"hills.gain": 0.4, "lea:trees.strays": 0.1},
)
"#;

fn with<T>(text: &str, work: impl Fn(Loader<'_>) -> ecotone::Result<T>) -> Result<T, String> {
    work(Loader::new().files(&Embedded(&[("p.ron", text.as_bytes()), ("lea.ron", BIOME.as_bytes())])))
        .map_err(|error| error.to_string())
}

fn rename(text: &str, old: &str, new: &str) -> Result<String, String> {
    with(text, |loader| Ok(loader.rename("p.ron", old, new)?.text))
}

fn world(text: &str) -> Result<String, String> {
    with(text, |loader| {
        let world = loader.load("p.ron")?;
        assert_eq!(world.warnings(), []);
        Ok(describe(&world.generate(&Request::area(square(30.0)))?))
    })
}

#[test]
fn every_stage_can_be_renamed_twice_and_back() {
    let before = world(TEXT).unwrap();
    for text in [TEXT.to_owned(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))] {
        for name in ["hills", "hills.far", "zones", "woods", "park", "trees"] {
            let once = rename(&text, name, "a \"b\" é").unwrap();
            let twice = rename(&once, "a \"b\" é", "zz").unwrap();
            assert_eq!(
                [world(&once).unwrap(), world(&twice).unwrap()],
                [before.clone(), before.clone()],
                "{name}"
            );
            assert_eq!(rename(&twice, "zz", name).unwrap(), text);
        }
    }
}

#[test]
fn its_mentions_change_and_nothing_else() {
    let expected = TEXT
        .replace("\"hills\"", "\"downs\"")
        .replace("The \"downs\"", "The \"hills\"")
        .replace("hills.gain", "downs.gain")
        .replace("Metres.\n", "Metres.\n            known_as: \"hills\",\n");
    assert_eq!(rename(TEXT, "hills", "downs").unwrap(), expected);
    assert_mentions(&rename(TEXT, "park", "copse").unwrap(), &["\"copse.woods\"", "\"copse/trees\""]);
    assert_mentions(&rename(TEXT, "trees", "oaks").unwrap(), &["\"trees\": \"oaks\"", "lea:oaks.strays"]);
}

#[test]
fn a_rename_that_cannot_keep_the_world_is_refused() {
    assert_mentions(&rename(TEXT, "hils", "a").unwrap_err(), &["did you mean `hills`"]);
    assert_mentions(&rename(TEXT, "hills", "zones").unwrap_err(), &["already"]);
    assert_mentions(&rename(TEXT, "hills", "park.woods").unwrap_err(), &["cannot be called"]);
    assert_mentions(&rename(TEXT, "park/glades", "a").unwrap_err(), &["built-in group"]);
    assert_mentions(
        &rename(&rename(TEXT, "hills", "downs").unwrap(), "zones", "hills").unwrap_err(),
        &["`downs` is known as"],
    );
}

#[test]
fn a_stage_that_is_renamed_by_hand_is_told_of_its_sections() {
    let text = TEXT.replace("\"woods\"", "\"leaning\"");
    assert_mentions(
        &world(&text).unwrap_err(),
        &["stage `leaning`", "`woods` (lea.ron:1)", "known_as: \"woods\"", "biome_section: None"],
    );
    let mended = |field: &str| world(&text.replace("PerBiome(", &format!("PerBiome({field}, "))).unwrap();
    assert_eq!(
        [mended("known_as: \"woods\""), mended("biome_section: \"woods\"")],
        [world(TEXT).unwrap(), world(TEXT).unwrap()]
    );
    assert_ne!(mended("biome_section: None"), world(TEXT).unwrap());

    // A stage that is given no biomes reads no sections.
    let plain = TEXT.replace(
        r#""trees": Trees(ground: ground, biomes: "zones","#,
        r#""oaks": Trees(ground: ground, items: [(kind: "a", spacing: 9)],"#,
    );
    let plain = plain
        .replace(r#""trees": "trees""#, r#""trees": "oaks""#)
        .replace(r#", "lea:trees.strays": 0.1"#, "");
    world(&plain.replace("Forest(", "Forest(biome_section: None, ")).unwrap();

    let twin = rename(TEXT, "hills", "downs")
        .unwrap()
        .replace("\"zones\":", "\"hills\": Noise(wavelength: 5), \"zones\":");
    assert_mentions(
        &with(&twin, |loader| Ok(loader.load("p.ron")?.warnings()[0].to_string())).unwrap(),
        &["share a seed"],
    );
}

#[test]
fn the_command_changes_one_file_and_those_that_include_it_keep_their_worlds() {
    let scratch = Scratch::new();
    let over = r#"Pipeline(version: 1, include: ["p.ron"], set: {"hills.octaves": 2},
        stages: {"steep": Slope(input: "hills"), "hills": Noise(wavelength: 7), "woods": None}, outputs: {"leaning": None})"#;
    for (name, text) in [("p.ron", TEXT), ("lea.ron", BIOME), ("over.ron", over)] {
        fs::write(scratch.path(name), text).unwrap();
    }
    let before = scratch.run("check over.ron", 0).0;
    assert_mentions(&scratch.run("rename over.ron hills downs", 1).1, &["p.ron:5", "rename it there"]);
    scratch.run("rename p.ron hills downs", 0);
    scratch.run("rename p.ron woods leaning", 0);
    scratch.run("rename over.ron zones bands --file p.ron", 0);
    assert_eq!(scratch.run("check over.ron", 0).0, before);
    assert_eq!(scratch.tree(".")["lea.ron"], BIOME.as_bytes());
    assert_mentions(
        &fs::read_to_string(scratch.path("p.ron")).unwrap(),
        &["\"downs\":", "\"bands\":", "// Metres."],
    );
}
