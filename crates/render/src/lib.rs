//! Pictures of worlds: a shaded map with a legend and a scale, one layer alone, or a view from a camera.

mod canvas;
mod colour;
mod labels;
mod lines;
mod map;
mod margin;
mod slices;
mod view;

pub use canvas::{Canvas, preview_plan};
pub use view::{Camera, Scene};
