//! All that a stage author needs: layers, seeds, grids and the [`Stage`] trait.
//!
//! This crate does no I/O and knows no stage by name. Start at [`Stage`].

extern crate self as ecotone_core;

pub mod bytes;
mod cascade;
mod error;
mod footprint;
mod geometry;
mod georeference;
pub mod host;
mod job;
mod layers;
mod legend;
mod levels;
pub mod math;
mod reach;
mod regions;
mod role;
mod seed;
mod selection;
mod setup;
pub mod shape;
mod simd;
mod stage;
mod tiles;
mod values;
mod verdict;
mod wrap;

pub use cascade::Legacy;
/// Makes a documented struct or enum loadable from RON.
///
/// The one definition drives loading, defaults, range checks, `ecotone stages` and the reference
/// page, so each named field needs a doc comment. `#[setting(..)]` on a field takes:
///
/// - `default = VALUE`, written as in a pipeline. Quote RON that is not also Rust: `default = "{}"`.
/// - `min = N` and `max = N`, which bound every number in the field, inclusively.
/// - `default_to = [Rivers, Roads]`, on a list of inputs or an optional one. Where it is left out, it is the world's layers
///   that have those [`Role`]s, but for any that would make a cycle. With `unless = "water"`, that holds only where the
///   field `water` beside it is left out too, and gets no such default.
/// - `confers = Rivers`, on an input: what a pipeline names there has that role, unless its stage declares otherwise.
/// - `labels = ["x", "y"]`, on a pair or a list of pairs: what the viewer calls the two parts.
///
/// A field without a default is required, unless it is an `Option`.
pub use ecotone_macros::settings;
pub use error::{Error, Result, nearest_name};
pub use footprint::Footprint;
pub use geometry::{Grid, Location, Rect, Window};
pub use georeference::{CoordinateSystem, Georeference};
pub use job::{Context, Job};
pub use layers::{
    BiomeInstance, BiomeInstances, BiomeTable, Border, Calendar, Cell, Cells, Feature, Field, Geometry,
    Instance, Instances, Layer, Mix, Path, Paths, Point, Points, Pool, Property, Raster, Season, Seasons,
    Shapes, Site, Sites, Slice, Stack, Vertex, Volume, Weights,
};
pub use legend::{Entry, Legend, Look};
pub use levels::Levels;
pub use reach::Reach;
pub use regions::Regions;
pub use role::Role;
pub use seed::{Key, Seed};
pub use selection::Selection;
pub use setup::{Handle, ParamHandle, Setup, WorldInfo};
pub use simd::Simd;
pub use stage::{Outputs, Stage};
pub use tiles::{Tile, Tiles};
pub use values::{Asset, Colour, Expression, Input, Param, Range, Sides};
pub use verdict::{Judge, Placing, Verdict};
pub use wrap::{Tiling, Wrap};
