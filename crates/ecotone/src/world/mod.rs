//! The facade: a [`World`] joins a graph, its executor and its edits, and a [`Loader`] makes one from files.

mod facade;
mod loader;
mod source;
mod start;

pub use facade::{StageInfo, World};
pub use loader::Loader;
