//! What pictures, exports and games share: the ground with its colours and paints, and the shapes that stand in for instances.

mod built;
mod collider;
pub mod colour;
pub mod ground;
pub mod paint;
mod shapes;

pub use collider::{Collider, Solid};
pub use shapes::{Face, Shape};
