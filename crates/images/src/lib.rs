//! Elevation files, read at their full depth and their true size, and painted maps.
//!
//! A file is read in four steps:
//!
//! 1. `formats` decodes its samples as they are stored, with what the file says of itself. They are data, so gamma and
//!    colour profiles are ignored.
//! 2. `georeference` turns it north up, and works out a pixel's size on the ground.
//! 3. `heights` makes one height of each pixel's channels, or `colours` one colour.
//! 4. `voids` finds the pixels that have no height, and `fill` gives them one.

mod colours;
mod fill;
mod formats;
mod georeference;
mod heights;
mod image;
mod pixels;
mod read;
mod tile;
mod voids;

pub use colours::Colours;
pub use formats::Raw;
pub use georeference::{MapPlace, PixelSize};
pub use heights::{Calibration, Encoding, Heights};
pub use image::{Image, Samples};
pub use tile::Tile;
