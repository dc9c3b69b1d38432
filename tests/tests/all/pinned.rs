//! Every bit that each built-in stage makes, pinned in `tests/pinned.txt`.
//!
//! Each digest stands beside the key that its result is cached under. `ECOTONE_PIN=1` writes the file again, but never
//! puts another digest beside the same key: a stage whose output moves must raise its `VERSION`.

use std::fs;

use ecotone::{Rect, Request, Source, World};
use ecotone_testkit::from_text;
use xxhash_rust::xxh3::Xxh3;

use crate::conformance::{everything, layouts};
use crate::drawn::DRAWN;
use crate::island::ISLE;
use crate::underground::DEEP;
use crate::{repository, square};

/// Small worlds that hold every kind of stage between them, each with the area that is pinned.
fn worlds() -> [(&'static str, World, Rect); 8] {
    [
        ("endless", everything("Endless"), square(100.0)),
        ("finite", everything("Metres(400, 300)"), Rect::new(200.0, 100.0, 420.0, 320.0)),
        ("layouts", layouts("Endless"), square(100.0)),
        ("wrapping", layouts("Metres(256, 192), wrap: Both"), square(100.0)),
        ("isle", from_text(ISLE), Rect::new(256.0, 256.0, 1024.0, 1024.0)),
        (
            "drained",
            from_text(&crate::pipeline("size: Endless, sea_level: 0", "", crate::drainage::SETTLED)),
            Rect::new(-700.0, -700.0, 700.0, 700.0),
        ),
        ("drawn", from_text(DRAWN), Rect::new(64.0, 64.0, 896.0, 704.0)),
        ("deep", from_text(DEEP), Rect::new(0.0, 0.0, 192.0, 128.0)),
    ]
    .map(|(name, world, area)| (name, world.unwrap(), area))
}

/// A line for each stage: its kind, where it is, its key, and a digest of all its outputs at full detail and at a coarse step.
fn lines(name: &str, world: &World, area: Rect) -> Vec<String> {
    let request = Request::area(area).only(world.stages().flat_map(|stage| stage.outputs));
    let results = [request.clone(), request.step(5.0)].map(|request| world.generate(&request).unwrap());
    let mut lines = Vec::new();
    for stage in world.stages().filter(|stage| stage.kind.name() != "Centred") {
        let mut digest = Xxh3::new();
        for (output, layer) in results.iter().flat_map(|layers| layers.iter()) {
            if stage.outputs.iter().any(|own| own == output) {
                digest.update(&layer.encode());
            }
        }
        let place = format!("{name}/{}", stage.name.replace(' ', "-"));
        assert!(stage.kind.version().is_some(), "{} has no version", stage.kind.name());
        let key = world.fingerprint_of(&stage.outputs[0]).unwrap() as u32;
        lines.push(format!("{} {place} {key:08x} {:016x}\n", stage.kind.name(), digest.digest()));
    }
    lines
}

#[test]
fn every_stage_makes_the_bits_that_are_pinned() {
    let mut found: Vec<String> =
        worlds().iter().flat_map(|(name, world, area)| lines(name, world, *area)).collect();
    found.sort();
    let path = repository("tests/pinned.txt");
    let pinned = fs::read_to_string(&path).unwrap();
    let moved = Vec::from_iter(found.iter().filter(|line| {
        let (keyed, _) = line.rsplit_once(' ').unwrap();
        pinned.contains(keyed) && !pinned.contains(*line)
    }));
    assert!(moved.is_empty(), "these moved under the same key, so raise their `VERSION`: {moved:#?}");
    if std::env::var_os("ECOTONE_PIN").is_some() {
        fs::write(&path, found.concat()).unwrap();
    }
    assert_eq!(found.concat(), fs::read_to_string(path).unwrap());
}
