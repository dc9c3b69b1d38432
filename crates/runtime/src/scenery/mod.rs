//! What pictures and exports share: which output is what, the colours of ground, and the shapes that stand in
//! for instances.

pub mod colour;
pub mod roles;
mod shapes;

pub use shapes::{Face, Shape};
