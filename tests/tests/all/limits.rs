//! Each stated limit refuses what is past it, and says where.

use ecotone::{Embedded, Loader, Rect, Request, Source, World};
use ecotone_testkit::from_text;

use crate::command::Scratch;
use crate::{assert_mentions, assert_refused, biome, pipeline};

fn endless(stages: &str) -> String {
    pipeline("size: Endless", "", stages)
}

const NOISE: &str = r#""out": Noise(wavelength: 9),"#;

#[test]
fn a_file_may_be_only_so_large_and_so_deep() {
    let padded = |size: usize| endless(NOISE) + &" ".repeat(size - endless(NOISE).len());
    from_text(&padded(1 << 20)).unwrap();
    assert_refused(&padded((1 << 20) + 1), &["over the limit of 1 MiB"]);
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path("huge")).unwrap().set_len((1 << 31) + 1).unwrap();
    scratch.write("image.ron", &endless(r#""out": Heightmap(path: "huge", range: (0, 1))"#));
    for (line, words) in [("huge", "1 MiB"), ("p.ron --edits huge", "256 MiB"), ("image.ron", "field `path`")]
    {
        assert_mentions(&scratch.run(&format!("check {line}"), 1).1, &[words, "over the limit"]);
    }
    for depth in [33, 100_000] {
        let nested = format!(r#""out": Noise(wavelength: {}{})"#, "[".repeat(depth), "]".repeat(depth));
        assert_refused(&endless(&nested), &["pipeline.ron:3:", "limit of 32 deep"]);
    }
}

#[test]
fn there_may_be_only_so_many_stages_includes_and_octaves() {
    let stages =
        |count: usize| (1..count).map(|at| NOISE.replace("out", &at.to_string())).collect::<String>() + NOISE;
    from_text(&endless(&stages(2048))).unwrap();
    assert_refused(&endless(&stages(2049)), &["`stages`", "limit of 2048"]);
    assert_refused(&endless(r#""out": Noise(wavelength: 9, octaves: 99)"#), &["field `octaves`", "at most"]);

    let link = |at: usize| format!("Pipeline(version: 1, include: [\"{}\"])", at + 1);
    let texts: Vec<_> =
        (0..66).map(|at| (at.to_string(), if at < 65 { link(at) } else { endless(NOISE) })).collect();
    let files: Vec<_> = texts.iter().map(|(path, text)| (path.as_str(), text.as_bytes())).collect();
    let load = |first: &str| Loader::new().files(&Embedded(&files)).load(first).map(drop);
    load("1").unwrap();
    assert_mentions(&load("0").unwrap_err().to_string(), &["`include`", "limit of 64"]);
}

#[test]
fn reaches_add_up_along_a_chain() {
    let chain = |links: usize| {
        let warp = |at: usize| {
            format!(r#""{}": Warp(input: "{at}", east: "0", north: "0", distance: 1000),"#, at + 1)
        };
        let stages = (0..links).map(warp).collect::<String>() + &NOISE.replace("out", "0");
        endless(&stages.replace(&format!("\"{links}\":"), "\"out\":"))
    };
    from_text(&chain(4)).unwrap();
    assert_refused(&chain(5), &["stage `1`, field `input`", "limit of 4096"]);
}

#[test]
fn instances_are_estimated_for_what_is_held_at_once() {
    let dense = r#""n": Noise(wavelength: 9), "out": Scatter(ground: "n", items: [(kind: "moss", spacing: 0.05)]),
        "trees": Scatter(ground: "n", avoid: ["out"], items: [(kind: "oak", spacing: 9)])"#;
    let world: World = from_text(&endless(dense)).unwrap();
    let request = |side: f64| Request::area(Rect::new(0.0, 0.0, side, side));
    world.generate(&request(2.0)).unwrap();
    let words = ["stage `out`, field `items[0].spacing`", "over the limit of 50 million"];
    for request in [request(1000.0), request(1000.0).chunk(10.0), request(1000.0).only(["trees"])] {
        assert_mentions(&world.generate(&request).unwrap_err().to_string(), &words);
    }
    let finite = from_text(&pipeline("size: Metres(900, 900)", "", dense)).unwrap();
    assert_mentions(&finite.warnings()[0].to_string(), &words);
    let one_chunk = request(1e5).chunk(1e5).only(["n"]);
    assert_mentions(&world.plan(&one_chunk).unwrap_err().to_string(), &["smaller chunk"]);
    world.prepare(&world.plan(&request(1000.0).chunk(10.0)).unwrap()).unwrap();
}

#[test]
fn what_would_fit_is_not_refused_for_its_estimate() {
    let rare = r#""n": Noise(wavelength: 40), "out": Scatter(ground: "n", items: [(kind: "moss", spacing: 0.1, height: (0.6, 9))])"#;
    let world = from_text(&endless(rare)).unwrap();
    let plan = world.plan(&Request::area(Rect::new(0.0, 0.0, 2000.0, 2000.0))).unwrap();
    world.prepare(&plan.in_one_piece()).unwrap();
}

#[test]
fn work_out_of_all_proportion_is_refused_at_once() {
    let single = r#""n": Noise(wavelength: 9), "out": Scatter(ground: "n", items: [(kind: "moss", spacing: 0.3),
        (kind: "altar", spacing: 9, patch: (size: 4000, single: true))])"#;
    assert_refused(&endless(single), &["field `items[1].patch.size`", "stage of its own"]);
    let coarse = r#""pool": BiomePool(), "sites": PoissonSites(pool: "pool"), "out": Voronoi(sites: "sites", resolution: 5000)"#;
    assert_refused(
        &pipeline("size: Endless", &biome("lea", r#""sites": (size: 40)"#), coarse),
        &["field `resolution`", "640 m"],
    );
}

#[test]
fn an_endless_world_has_only_so_many_sites_at_once() {
    let text = |size: &str| {
        let stages = r#""pool": BiomePool(), "out": PoissonSites(pool: "pool")"#;
        pipeline("size: Endless", &biome("lea", &format!(r#""out": (size: {size})"#)), stages)
    };
    assert_refused(&text("(50, 1000000)"), &["biome `lea`", "field `size`", "1/200"]);
    let refusal =
        from_text(&text("50")).unwrap().generate(&Request::area(crate::square(1e5)).step(1e3)).unwrap_err();
    assert_mentions(&refusal.to_string(), &["field `size`", "million sites"]);
}
