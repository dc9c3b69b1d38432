//! A pipeline's parameters as controls, and writing one value back without touching the rest of its file.

mod control;
mod locate;
mod outline;
mod rewrite;
mod starter;

pub use control::{Address, Control, Group, Value};
pub use outline::outline;
pub(crate) use rewrite::addition;
pub use starter::{named_starter, starter};
