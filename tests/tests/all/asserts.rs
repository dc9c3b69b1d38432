//! What a pipeline asserts of its world.

use ecotone::{Field, Finding, Instances, Paths, Rect, Request, Source};
use ecotone_testkit::from_text;

use crate::command::Scratch;
use crate::island::ISLE;
use crate::{assert_mentions, assert_refused, pipeline};

fn asserting(pipeline: &str, asserts: &str) -> String {
    pipeline.replace("outputs:", &format!("asserts: {{{asserts}}}, outputs:"))
}

#[test]
fn each_measure_is_what_the_whole_world_holds() {
    let text = ISLE
        .replace("sea_level: 0", "sea_level: 0, chunk: 200")
        .replace("outputs: {", r#"outputs: {"biomes": "land.biomes","#);
    let asserts = r#"
        "a": (measure: Count(of: "places", kind: "village"), least: 7),
        "b": (measure: Count(of: "trees"), area: ((300, 300), (700, 750)), least: 1),
        "c": (measure: Length(of: "rivers"), most: 1),
        "d": (measure: Lowest(of: "eroded"), most: 0),
        "e": (measure: Highest(of: "eroded"), least: 0, most: 999),
        "f": (measure: Land, least: 0.1),
        "g": (measure: Share(biome: "down"), most: 1),
        "h": (measure: Share(biome: "fell"), most: 1)"#;
    let world = from_text(&asserting(&text, asserts)).unwrap();
    let found = Finding::all(&world).unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| it.holds)),
        [false, true, false, true, true, true, true, true]
    );

    let whole = world.generate(&Request::default().only(["places", "rivers", "eroded"])).unwrap();
    let (places, ground) = (whole.get::<Instances>("places").unwrap(), whole.get::<Field>("eroded").unwrap());
    let part = world.generate(&Request::area(Rect::new(300.0, 300.0, 700.0, 750.0)).only(["trees"])).unwrap();
    let expected = [
        places.iter().filter(|it| places.kind(it).name == "village").count() as f32,
        part.get::<Instances>("trees").unwrap().len() as f32,
        whole.get::<Paths>("rivers").unwrap().iter().map(|it| it.length()).sum::<f64>().round() as f32,
        ground.values().fold(f32::MAX, f32::min),
        ground.values().fold(f32::MIN, f32::max),
    ];
    assert_eq!(Vec::from_iter(found[..5].iter().map(|it| it.value as f32)), expected);
    let land = ground.values().filter(|height| *height > 0.0).count() as f64 / ground.grid().len() as f64;
    assert!((found[5].value - land).abs() < 0.02 && (found[6].value + found[7].value - 1.0).abs() < 1e-5);
}

#[test]
fn one_that_cannot_be_judged_or_cannot_fail_is_refused_when_it_loads() {
    let finite = pipeline("size: Metres(9, 9)", "", r#""out": Noise(wavelength: 5)"#);
    for (assertion, words) in [
        (r#"measure: Lowest(of: "out")"#, "give a `least`"),
        (r#"measure: Lowest(of: "out"), least: 2, most: 1"#, "over `most`"),
        (r#"measure: Lowest(of: "oot"), least: 2"#, "did you mean `out`"),
        (r#"measure: Count(of: "out"), least: 2"#, "`instances` is needed"),
        ("measure: Land, most: 40", "from 0 to 1"),
        (r#"measure: Lowest(of: "out"), least: 2, area: ((20, 20), (30, 30))"#, "in the world"),
    ] {
        assert_refused(&asserting(&finite, &format!("\"a\": ({assertion})")), &["assertion `a`", words]);
    }
    let endless = finite.replace("Metres(9, 9)", "Endless");
    assert_refused(
        &asserting(&endless, r#""a": (measure: Lowest(of: "out"), least: 2)"#),
        &["give an `area`"],
    );
}

#[test]
fn the_command_fails_when_one_does() {
    let scratch = Scratch::new();
    assert_mentions(&scratch.run("test p.ron", 1).1, &["no `asserts`"]);
    let stages = r#""n": Noise(wavelength: 5), "out": Remap(input: "n", from: (-9, -8), to: (0, 0.1))"#;
    let low = r#""low": (measure: Highest(of: "out"), most: 0.1)"#;
    scratch.write("a.ron", &asserting(&pipeline("size: Metres(9, 9)", "", stages), low));
    assert_eq!(scratch.run("test a.ron", 0).0, "ok      low: 0.1\n");
    assert_eq!(
        scratch.run("test a.ron --seeds 1..3", 0),
        (String::new(), "Assertions that hold: all 3\n".to_owned())
    );
    assert_eq!(
        scratch.run("test a.ron --seeds 4 --set out.to[1]=2", 1).0,
        "FAILED  seed 4: low: 2 is over 0.1\n"
    );
}

#[test]
fn a_misspelt_kind_fails_the_command_though_its_count_is_in_bounds() {
    let scratch = Scratch::new();
    for (kind, status, words) in
        [("oak", 0, "hold"), ("oka", 1, "no seed that was judged has the kind `oka`")]
    {
        let few = format!(
            r#""few": (measure: Count(of: "trees", kind: "{kind}"), most: 999, area: ((0, 0), (9, 9)))"#
        );
        scratch.write("a.ron", &asserting(ISLE, &few));
        assert_mentions(&scratch.run("test a.ron", status).1, &[words]);
    }
}
