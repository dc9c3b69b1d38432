//! A world in a running game, for any engine. Loading and edits happen on the `steward`'s thread, and tiles on the streamer's.

mod queries;
mod recipe;
mod session;
mod steward;

pub use queries::{GroundPoint, Nearest};
pub use recipe::{Bundle, Recipe};
pub use session::{Level, LevelEvent};
