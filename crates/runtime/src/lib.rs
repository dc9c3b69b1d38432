//! A world made ready to draw, for any engine: tiles around a moving focus, the meshes of volumes, and the colours and
//! shapes that stand in for a game's own art.
//!
//! Vectors are `glam`'s, with x east, y north and z up. Whatever reaches a file uses only its scalar types (`Vec3`,
//! `DVec3`, `Mat3`) and `libm`'s trigonometry, so that it has the same bits on every processor.

mod mesh;
mod ready;
pub mod scenery;
mod stream;

pub use mesh::{Mesh, MeshVertex};
pub use ready::{Axes, Batch, Catalogue, Detail, Kind, Paint, ReadyTile, Surface};
pub use stream::{Event, Ring, Streamer, Streaming, Tile};
