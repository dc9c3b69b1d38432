//! A world that changes after it is made: the seed, plus an ordered list of edits.
//!
//! An [`Edit`] is what users write. `check` looks up its names and turns it into a `stroke`, which a [`History`] keeps in
//! its `list`. To make a window, the `editor` applies the strokes near it to the ground, the biomes, the `water` and the
//! `volume`, and moves the `instances` and the `paths` with their `footing`. `targets` says which outputs those are, by
//! their roles, and how far a change spreads through the graph; `changes` tells a game.
//!
//! Games use it through `ecotone::World`.

mod changes;
mod check;
mod edit;
mod editor;
mod followed;
mod footing;
mod history;
mod instances;
mod list;
mod paths;
mod pools;
mod settled;
mod stroke;
mod targets;
mod volume;
mod water;

pub use changes::Changes;
pub use edit::Edit;
pub use history::History;
