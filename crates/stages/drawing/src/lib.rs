//! A designer's drawing, and the stages that turn its shapes into fields.
//!
//! | Module | Stages | Does |
//! | --- | --- | --- |
//! | `drawing` | `Drawing` | reads the shapes, through [`geojson`], and puts them in the world's metres, by `coordinates` and `earth` |
//! | `mask` | `Mask` | 1 within shapes or paths |
//! | `biomes` | `DrawnBiomes` | biomes by polygon |
//! | `uplands` | `Ridges`, `Plateaus` | raises the ground to drawn heights |
//! | `valleys` | `Valleys` | lowers it to a floor that runs downhill |
//! | `flats` | `Flats` | levels it |
//!
//! The last two see the ground under a whole shape through an `overview`. Rivers, places, roads, stamps and instances take
//! shapes in their own crates. A constant that gives no source or reason was tuned by eye.

mod biomes;
mod coordinates;
mod drawing;
mod earth;
mod flats;
pub mod geojson;
mod mask;
mod overview;
mod uplands;
mod valleys;

pub use coordinates::Frame;
use ecotone_core::{Feature, Range, Result, Shapes};

/// The heights and the widths that a shape's properties may give, in metres.
const HEIGHTS: Range = Range::new(-1e5, 1e5);
const WIDTHS: Range = Range::new(0.0, 1e5);

/// Something for each of the shapes in a stage's setting `shapes`, in their order.
fn for_each<T>(shapes: &Shapes, make: impl FnMut(&Feature) -> Result<T>) -> Result<Vec<T>> {
    shapes.iter().map(make).collect::<Result<_>>().map_err(|error| error.at("shapes"))
}

ecotone_core::register_stage!(replaceable: biomes::DrawnBiomes, drawing::Drawing, flats::Flats, mask::Mask);
ecotone_core::register_stage!(replaceable: uplands::Plateaus, uplands::Ridges, valleys::Valleys);
