//! Two worlds compared.

use std::collections::BTreeSet;
use std::fs;

use ecotone::{Diff, Edit, Instances, Rect, Request, Source, Status, World};
use ecotone_testkit::from_text;

use crate::command::Scratch;
use crate::island::ISLE;
use crate::{assert_mentions, pipeline, repository, reseeded, square, values};

fn wood(spacing: f64) -> String {
    let stages = format!(
        r#""out": Noise(wavelength: 50), "trees": Scatter(ground: "out", items: [(kind: "a|sh", spacing: {spacing}), (kind: "oak", spacing: 9)])"#
    );
    pipeline("size: Metres(200, 150)", "", &stages)
        .replace(r#"{"out": "out"}"#, r#"{"height": "out", "trees": "trees"}"#)
}

#[test]
fn only_what_a_change_reaches_differs_and_its_counts_are_true() {
    let [before, after] = [4.0, 4.3].map(|spacing| from_text(&wood(spacing)).unwrap());
    let diff = Diff::between(&before, &after, &Request::default()).unwrap();
    assert_eq!(
        (&diff.outputs["height"].status, &diff.outputs["trees"].status),
        (&Status::Same, &Status::Changed)
    );
    let [old, new] = [&before, &after].map(|world| {
        let layers = world.generate(&Request::default()).unwrap();
        let trees: &Instances = layers.get("trees").unwrap();
        BTreeSet::from_iter(
            trees.iter().filter(|it| trees.kind(it).name == "a|sh").map(|it| (it.id, it.x.to_bits())),
        )
    });
    let counts = diff.outputs["trees"].kinds["a|sh"];
    assert_eq!(
        [counts.before, counts.added, counts.removed].map(|it| it as usize),
        [old.len(), (&new - &old).len(), (&old - &new).len()]
    );
    assert_mentions(&diff.to_string(), &["1 of 2 outputs changed", r"a\|sh: ", "The same: height."]);
    assert_eq!(
        Diff::between(&before, &after, &Request::default().chunk(17.0)).unwrap().to_string(),
        diff.to_string()
    );
}

#[test]
fn a_local_change_is_found_where_it_is_and_at_its_size() {
    let [before, after] = [(); 2].map(|()| from_text(&wood(4.0)).unwrap());
    assert!(Diff::between(&before, &after, &Request::default()).unwrap().is_same());
    after.apply(Edit::Raise { at: (60.0, 70.0), radius: 10.0, by: 3.0 }).unwrap();
    let diff = Diff::between(&before, &after, &Request::default().chunk(64.0)).unwrap();
    let [old, new] =
        [&before, &after].map(|world| values(&world.generate(&Request::default()).unwrap(), "height"));
    let changes: Vec<f32> =
        old.iter().zip(new).map(|(old, new)| (new - old).abs()).filter(|it| *it > 0.0).collect();
    let (samples, bounds) = (diff.outputs["height"].samples.unwrap(), diff.outputs["height"].bounds.unwrap());
    assert_eq!((samples.all, samples.changed as usize, samples.at), (30_000, changes.len(), [60.0, 70.0]));
    assert!(
        (samples.largest - 3.0).abs() < 1e-4
            && (samples.mean - changes.iter().sum::<f32>() / changes.len() as f32).abs() < 1e-4
    );
    assert_eq!(bounds, Rect::new(51.0, 61.0, 69.0, 79.0));
    assert!(diff.outputs["trees"].kinds.values().all(|it| it.altered > 0 && it.added + it.removed == 0));
}

#[test]
fn every_layer_type_is_the_same_as_itself_and_differs_with_the_seed() {
    let caves =
        |seed: u32| ecotone::Loader::new().seed(seed).load(repository("pipelines/caves.ron")).unwrap();
    let isle = |seed: u32| from_text(&reseeded(ISLE, seed)).unwrap();
    let cases: [(&dyn Fn(u32) -> World, Request); 2] = [
        (&isle, Request::default().step(4.0)),
        (&caves, Request::area(square(24.0)).only(["underground", "caverns", "depths"])),
    ];
    for (load, request) in cases {
        let [first, twin, other] = [1, 1, 2].map(load);
        // An edit far away hides from the shortcut that the two are one world.
        twin.apply(Edit::Raise { at: (500.0, 500.0), radius: 1.0, by: 0.0 }).unwrap();
        assert_ne!(first.fingerprint_of("height"), twin.fingerprint_of("height"));
        let same = Diff::between(&first, &twin, &request).unwrap();
        assert!(same.is_same(), "{same}");
        let diff = Diff::between(&first, &other, &request).unwrap();
        assert!(diff.outputs.values().all(|it| it.status == Status::Changed), "{diff}");
        assert_eq!(diff.remarks, ["The seed went from 1 to 2."]);
    }
}

#[test]
fn the_command_compares_a_folder_with_a_pipeline_and_draws_it() {
    let scratch = Scratch::new();
    fs::write(scratch.path("a.ron"), wood(4.0)).unwrap();
    fs::write(scratch.path("b.ron"), wood(5.0).replace(r#""height": "out""#, r#""ground": "out""#)).unwrap();
    scratch.run("generate a.ron --out w --chunk 64", 0);
    assert_mentions(&scratch.run("diff w a.ron", 0).0, &["0 of 2 outputs changed"]);
    let same = fs::read(scratch.path("diff.png")).unwrap();
    let table = scratch.run("diff w b.ron --out d/d.png", 0).0;
    assert_mentions(
        &table,
        &[
            "| ground |  | a new output |",
            "| height |  | no longer an output |",
            "| trees | 0,0 to 200,150 | ",
        ],
    );
    assert_eq!(table, scratch.run("diff a.ron b.ron", 0).0);
    assert!(fs::read(scratch.path("d/d.png")).unwrap().len() > same.len());
    assert_mentions(&scratch.run("diff a.ron b.ron --json", 0).0, &[r#""status": "removed""#]);
    assert_mentions(&scratch.run("diff p.ron p.ron", 1).1, &["endless", "--area"]);
}
