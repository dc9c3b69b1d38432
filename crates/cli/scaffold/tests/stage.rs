//! The three tests that a stage should have: the promise, a property, and a snapshot.

// This links the stage.
use my_stage as _;

use ecotone::{Field, Rect, Request, Source, World};
use ecotone_testkit::{assert_layers_snapshot, conformance};

const AREA: Rect = Rect::new(0.0, 0.0, 300.0, 300.0);

fn load() -> ecotone::Result<World> {
    World::load("example.ron")
}

#[test]
fn it_keeps_the_promise() {
    conformance(load, AREA).unwrap();
}

#[test]
fn most_farmed_ground_is_on_a_tread() {
    let layers = load().unwrap().generate(&Request::area(AREA).only(["height", "farmed"])).unwrap();
    let [height, farmed] = ["height", "farmed"].map(|name| layers.get::<Field>(name).unwrap());
    let heights: Vec<f32> = height
        .values()
        .zip(farmed.values())
        .filter(|(_, farmed)| *farmed == 1.0)
        .map(|(height, _)| height)
        .collect();
    let level =
        heights.iter().filter(|height| (*height / 4.0 - (*height / 4.0).round()).abs() < 1e-4).count();
    assert!((0.62..0.78).contains(&(level as f32 / heights.len() as f32)), "{level} of {}", heights.len());
}

/// After a change that you mean, run `cargo insta review`, or `INSTA_UPDATE=always cargo test`.
#[test]
fn snapshot() {
    assert_layers_snapshot!("example", &load().unwrap().generate(&Request::area(AREA)).unwrap());
}
