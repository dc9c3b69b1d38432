//! Pipelines that include others, and values that are set by their paths.

use ecotone::{Embedded, Loader, Result, Source, World};
use ecotone_pipeline::tuning::Value;

use crate::assert_mentions;
use crate::command::Scratch;
use crate::outline;

const BASE: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Metres(64, 64)), biomes: ["lea.ron"],
    stages: {
        "hills": Noise(wavelength: 50),
        "low.lands": Remap(input: "hills", from: (-1, 1), to: (0, 9)),
        "biomes": Bands(input: "hills", bands: [(biome: "lea")]),
        "trees": Trees(ground: "hills", biomes: "biomes"),
        "posts": Scatter(ground: "hills", items: [(kind: "post", spacing: 5), (kind: "pole", spacing: (6, 9))]),
    },
    outputs: {"height": "hills", "trees": "trees"})"#;
const LEA: &str =
    r##"Biome(name: "lea", colour: "#88aa55", sections: {"trees": (items: [(kind: "oak", spacing: 6)])})"##;

/// Loads the first of some pipelines, which lie above `base/`.
fn load(pipelines: &[(&str, &str)]) -> Result<World> {
    let texts: Vec<String> = pipelines.iter().map(|(_, it)| format!("Pipeline(version: 1, {it})")).collect();
    let own = pipelines.iter().zip(&texts).map(|((path, _), text)| (*path, text.as_bytes()));
    let files: Vec<_> =
        own.chain([("base/p.ron", BASE.as_bytes()), ("base/lea.ron", LEA.as_bytes())]).collect();
    Loader::new().files(&Embedded(&files)).load(pipelines[0].0)
}

fn over(rest: &str) -> Result<World> {
    load(&[("top.ron", &format!(r#"include: ["base/p.ron"], {rest}"#))])
}

/// The base with a piece of its text replaced, and with values set.
fn rewritten(from: &str, to: &str, sets: &[(&str, &str)]) -> Result<World> {
    assert!(BASE.contains(from) || LEA.contains(from), "{from}");
    let [base, lea] = [BASE, LEA].map(|text| text.replacen(from, to, usize::from(!from.is_empty())));
    let files = [("p.ron", base.as_bytes()), ("lea.ron", lea.as_bytes())];
    let files = Embedded(&files);
    sets.iter()
        .fold(Loader::new().files(&files), |loader, (path, value)| loader.set(*path, value))
        .load("p.ron")
}

fn print(world: Result<World>) -> u128 {
    world.unwrap().fingerprint()
}

fn fault(world: Result<World>) -> String {
    world.err().expect("it loaded").to_string()
}

#[test]
fn an_include_is_the_same_world_as_one_file_with_those_changes() {
    let plain = print(rewritten("", "", &[]));
    assert_eq!(print(over("")), plain);
    let lea = r##"biomes: [Biome(name: "lea", colour: "#88aa55", sections: {"trees": (items: [(kind: "ash", spacing: 6)])})]"##;
    for (rest, from, to) in [
        ("seed: 2", "seed: 1", "seed: 2"),
        ("world: (size: Metres(9, 64))", "(64, 64)", "(9, 64)"),
        (r#"stages: {"hills": Noise(wavelength: 7)}"#, "wavelength: 50", "wavelength: 7"),
        (r#"stages: {"x": Noise(wavelength: 7)}"#, "stages: {", r#"stages: {"x": Noise(wavelength: 7),"#),
        (r#"outputs: {"trees": None}"#, r#", "trees": "trees""#, ""),
        (lea, "oak", "ash"),
    ] {
        assert_eq!(print(over(rest)), print(rewritten(from, to, &[])), "{rest}");
        assert_ne!(print(over(rest)), plain);
    }
}

#[test]
fn a_value_is_set_alike_in_a_file_and_from_outside() {
    for (path, typed, written, from, to) in [
        ("hills.wavelength", "7", "7", "wavelength: 50", "wavelength: 7"),
        ("hills.fractal", "Ridged", "Ridged", "wavelength: 50", "wavelength: 50, fractal: Ridged"),
        ("low.lands.to[1]", " 4", "4", "(0, 9)", "(0, 4)"),
        ("posts.items[pole].spacing[0]", "7", "7", "(6, 9)", "(7, 9)"),
        ("posts.items[0].kind", "5 \"a\"", r#""5 \"a\"""#, r#""post","#, r#""5 \"a\"","#),
        ("posts.items[0].variants.x", "2", "2", "spacing: 5", r#"spacing: 5, variants: {"x": 2}"#),
        ("posts.mask", "low.lands", r#""low.lands""#, "Scatter(", r#"Scatter(mask: "low.lands", "#),
        ("trees.clear_of.verge", "3", "3", "Trees(", "Trees(clear_of: (verge: 3), "),
        ("lea:trees.items[oak].spacing", "(3, 4)", "(3, 4)", "spacing: 6)", "spacing: (3, 4))"),
        ("world.size[0]", "9", "9", "(64, 64)", "(9, 64)"),
    ] {
        let expected = print(rewritten(from, to, &[]));
        assert_ne!(expected, print(over("")), "{path}");
        assert_eq!(print(rewritten("", "", &[(path, typed)])), expected, "{path}");
        assert_eq!(print(over(&format!("set: {{{path:?}: {written}}}"))), expected, "{path}");
    }
}

#[test]
fn a_path_that_leads_nowhere_is_never_passed_over() {
    for (path, value, words) in [
        ("hils.wavelength", "7", &["did you mean `hills`"][..]),
        ("hills.wavelenght", "7", &["did you mean `wavelength`"]),
        ("hills.wavelength", "-7", &["--set:1:1", "stage `hills`, field `wavelength`", "at least"]),
        ("hills.wavelength", "(", &["not RON"]),
        ("hills.wavelength.x", "7", &["no such part"]),
        ("posts.items[2].spacing", "7", &["there are 2 items"]),
        ("posts.items[poll].spacing", "7", &["did you mean `pole`"]),
        ("lee:trees.strays", "0", &["did you mean `lea`"]),
        ("lea:hills.gain", "0", &["no settings in biomes"]),
    ] {
        assert_mentions(&fault(rewritten("", "", &[(path, value)])), words);
    }
    assert_mentions(&fault(over("\nset: {\"posts.items[0].slope\": 5}")), &["top.ron:2:31", "exactly 5"]);
    assert_mentions(&fault(over(r#"outputs: {"tree": None}"#)), &["nothing to remove", "`trees`"]);
}

#[test]
fn a_record_that_is_set_in_part_is_blamed_in_the_file_that_lacks_it() {
    let files = [("p.ron", crate::underground::DEEP.as_bytes())];
    let loaded = Loader::new().files(&Embedded(&files)).set("karst:caves.rock.name", "chalk").load("p.ron");
    assert_mentions(&fault(loaded), &["p.ron:", "missing field `colour`"]);
}

#[test]
fn two_includes_may_share_a_third_but_not_disagree() {
    let left = (
        "l.ron",
        r#"include: ["base/p.ron"], set: {"hills.wavelength": 7}, stages: {"x": Noise(wavelength: 1)}"#,
    );
    let both = |right: &str, rest: &str| {
        let top = format!(r#"include: ["l.ron", "r.ron"], {rest}"#);
        load(&[("top.ron", &top), left, ("r.ron", &format!(r#"include: ["./base/../base/p.ron"], {right}"#))])
    };
    assert_eq!(print(both(r#"biomes: ["base/lea.ron"]"#, "")), print(load(&[left])));
    let rival = r#"stages: {"x": Noise(wavelength: 2)}"#;
    assert_mentions(&fault(both(rival, "")), &["r.ron:1", "l.ron:1 gives this too"]);
    assert_eq!(print(both(rival, r#"stages: {"x": Noise(wavelength: 1)}"#)), print(load(&[left])));

    let circle = [("a.ron", r#"include: ["b.ron"]"#), ("b.ron", r#"include: ["a.ron"]"#)];
    assert_mentions(&fault(load(&circle)), &["b.ron:1", "a.ron would include itself"]);
    assert_mentions(&fault(load(&circle[..1])), &["a.ron:1", "cannot read b.ron"]);
    assert_mentions(&fault(load(&[("a.ron", "seed: 1")])), &["missing its field `world`"]);
    assert_eq!(over("seed: 5").unwrap().about().seed, "5");
}

#[test]
fn the_order_of_includes_never_decides_a_value() {
    let with = |rest: &str| format!(r#"include: ["base/p.ron"], {rest}"#);
    let both = |left: &str, right: &str, rest: &str| {
        [r#""l.ron", "r.ron""#, r#""r.ron", "l.ron""#].map(|order| {
            load(&[
                ("top.ron", &format!("include: [{order}], {rest}")),
                ("l.ron", &with(left)),
                ("r.ron", &with(right)),
            ])
        })
    };
    let (seven, whole) = (r#"set: {"hills.wavelength": 7}"#, r#"stages: {"hills": Noise(wavelength: 7)}"#);
    let lea = r##"biomes: [Biome(name: "lea", colour: "#000000", sections: {"trees": (items: [(kind: "a", spacing: 9)])})]"##;
    for (left, right, settling) in [
        (seven, r#"set: {"hills.wavelength": 8}"#, seven),
        (seven, r#"stages: {"hills": Noise(wavelength: 8)}"#, whole),
        (
            r#"set: {"posts.items[0].spacing": 7}"#,
            r#"set: {"posts.items[post].spacing": 8}"#,
            r#"set: {"posts.items": []}"#,
        ),
        (lea, r#"set: {"lea:trees.strays": 0.1}"#, lea),
        (lea, lea, r#"biomes: ["base/lea.ron"]"#),
    ] {
        both(left, right, "")
            .into_iter()
            .for_each(|world| assert_mentions(&fault(world), &["gives this too"]));
        assert_eq!(both(left, right, settling).map(print), [print(over(settling)); 2], "{settling}");
    }
    let apart = print(over(r#"set: {"hills.wavelength": 7, "hills.gain": 0.3}"#));
    assert_eq!(both(seven, r#"set: {"hills.gain": 0.3}"#, "").map(print), [apart; 2]);
}

#[test]
fn a_control_writes_to_the_file_whose_value_holds() {
    let top = r#"Pipeline(version: 1, include: ["p.ron"], set: {"hills.wavelength": 7})"#;
    let files = [("top.ron", top.as_bytes()), ("p.ron", BASE.as_bytes()), ("lea.ron", LEA.as_bytes())];
    let groups = outline(&Embedded(&files), "top.ron".as_ref()).unwrap();
    let hills = groups.iter().find(|group| group.stage.as_deref() == Some("hills")).unwrap();
    let [set, usual] =
        ["wavelength", "gain"].map(|name| hills.controls.iter().find(|it| it.label == name).unwrap());
    assert_eq!(set.value, Some(Value::Number(7.0)));
    assert_eq!(set.address.rewrite(top, &Value::Number(8.0)).unwrap(), top.replace('7', "8"));
    assert_eq!(usual.address.file(), "p.ron");
}

#[test]
fn the_command_sets_values_and_a_folder_refuses_them() {
    let scratch = Scratch::new();
    let probe = |set: &str| scratch.run(&format!("probe p.ron --at 3,4 --only height{set}"), 0).0;
    assert_ne!(probe(" --set out.wavelength=9"), probe(""));
    assert_eq!(probe(" --set out.wavelength=9 --set out.wavelength=50"), probe(""));
    scratch.run("check p.ron --set out.wavelength", 2);
    scratch.run("generate p.ron --area 0,0,9,9 --only height", 0);
    assert_mentions(&scratch.run("probe world --at 3,4 --set out.gain=0.4", 1).1, &["use its pipeline"]);
}
