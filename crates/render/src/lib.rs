//! Pictures of worlds: a shaded map with a legend and a scale, one layer alone, a view from a camera,
//! a section through the underground, or a sheet of several.

mod canvas;
mod frame;
mod hillshade;
mod labels;
mod lines;
mod map;
mod margin;
mod picture;
mod season;
mod section;
mod sheet;
mod slices;
mod view;

pub use canvas::Canvas;
pub use frame::preview_plan;
pub use margin::{Key, Map, rounded, scale_bar};
pub use picture::Picture;
pub use season::Seasonal;
pub use section::{Cut, Section};
pub use sheet::{sheet, thumbnail};
pub use view::{Camera, Scene};
