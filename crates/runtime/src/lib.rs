//! A world made ready to draw, for any engine: tiles around a moving focus, the meshes of volumes, and the colours and
//! shapes that stand in for a game's own art.

mod mesh;
pub mod scenery;
mod stream;

pub use mesh::{Mesh, MeshVertex};
pub use stream::{Event, Ring, Streamer, Streaming, Tile};
