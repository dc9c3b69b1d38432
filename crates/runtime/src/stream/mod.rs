//! Keeps the ground around moving foci made: nearest first, coarser with distance, within a memory budget.
//!
//! All decisions are made on the caller's thread, in [`Streamer::update`]. The workers only take tiles off a list.

mod rings;
mod settings;
mod streamer;
mod workers;

pub use rings::{Ring, Tile};
pub use settings::Streaming;
pub(crate) use settings::rimmed;
pub use streamer::{Event, Streamer};
