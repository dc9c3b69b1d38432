//! Keeps the ground around a moving focus made: nearest first, coarser with distance, within a memory budget.
//!
//! All decisions are made on the caller's thread, in [`Streamer::update`]. The workers only take tiles off a list.

mod rings;
mod settings;
mod streamer;
mod workers;

pub use rings::{Ring, Tile};
pub use settings::Streaming;
pub use streamer::{Event, Streamer};
