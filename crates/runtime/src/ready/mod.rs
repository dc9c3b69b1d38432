//! Tiles that are ready to draw and to collide with. All their work is done on the streamer's threads, in the engine's own
//! axes, so that a game only hands buffers on.

mod axes;
mod batches;
mod catalogue;
mod detail;
mod meshes;
mod surface;
mod tile;

pub use axes::Axes;
pub use batches::Batch;
pub use catalogue::{Catalogue, Kind, Paint};
pub use detail::Detail;
pub use surface::Surface;
pub use tile::ReadyTile;
