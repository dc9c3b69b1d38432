//! What pictures and exports share: the colours of ground, and the shapes that stand in for instances.

mod built;
pub mod colour;
mod shapes;

pub use shapes::{Face, Shape};
