//! Pictures of worlds: a shaded map with a legend and a scale, or one layer alone.

mod canvas;
mod colour;
mod labels;
mod map;
mod margin;
mod slices;

pub use canvas::{Canvas, preview_plan};
