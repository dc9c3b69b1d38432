//! A world that changes after it is made: the seed, plus an ordered list of edits.
//!
//! An [`Edit`] is what users write. `check` looks up its names and turns it into a `stroke`, which a [`History`] keeps in
//! its `list`. To make a window, the `editor` applies the strokes near it to the ground, the biomes, the `instances` and
//! the `volume`. `targets` says which outputs those are, by their roles, and how far a change spreads through the graph.
//!
//! Games use it through `ecotone::World`.

mod check;
mod edit;
mod editor;
mod history;
mod instances;
mod list;
mod stroke;
mod targets;
mod volume;

pub use edit::Edit;
pub use history::{Changes, History};
