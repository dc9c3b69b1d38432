//! What stages make and read.

#![cfg_attr(target_family = "wasm", allow(unsafe_code, reason = "see `register!`"))]

pub(crate) mod any;
mod bicubic;
mod biome_instances;
pub(crate) mod curve;
mod feature;
mod field;
mod instances;
mod layout;
mod mix;
mod order;
mod paths;
mod points;
mod raster;
mod seasons;
mod shapes;
mod stack;
mod table;
mod volume;
mod weights;

pub use biome_instances::{BiomeInstance, BiomeInstances, Border};
pub use feature::{Feature, Geometry, Property};
pub use field::Field;
pub use instances::{Instance, Instances};
pub use layout::{Cell, Cells, Pool, Site, Sites};
pub use mix::Mix;
pub use paths::{Path, Paths, Vertex};
pub use points::{Point, Points};
pub use raster::Raster;
pub use seasons::{Calendar, Season, Seasons};
pub use shapes::Shapes;
pub use stack::{Slice, Stack};
pub use table::BiomeTable;
pub use volume::Volume;
pub use weights::Weights;

use crate::bytes::{Reader, Writer};
use crate::host::AnyLayer;
use crate::{Grid, Legend, Rect, Result, Window};

/// A type of data that passes between stages. Register a new one with [`register_layer!`](crate::register_layer).
///
/// A chunk is only a crop, so cutting a layer into parts and stitching them must give it back. For records of
/// your own, [`Points`] does all this.
pub trait Layer: Clone + Send + Sync + 'static {
    /// The type's name in messages and in world folders.
    const NAME: &'static str;

    /// Whether it is sampled at the step that is asked for. Other layers are made at the world's step.
    const RASTER: bool = false;

    /// Whether it is a raster with levels. The stage that makes one needs [`Job::with_heights`](crate::Job::with_heights).
    const STACKED: bool = false;

    /// Whether all that it [encodes](Layer::encode) is one [`Writer::value`]. Exports then write that JSON as a file.
    const JSON: bool = false;

    /// The samples that a raster keeps beyond a window on each side. Its stage is asked for those too.
    const APRON: usize = 0;

    /// The part that lies in `window`.
    #[must_use]
    fn cut(&self, window: Window) -> Self;

    /// Joins the parts, of which there is at least one, that together make up `window`.
    fn stitch(parts: &[&Self], window: Window) -> Self;

    /// Puts `part`, which is what lies in `hole`, in place of what this layer of `window` has there.
    /// Only a volume and instances are given a hole of fewer heights than they hold.
    fn patch(&mut self, window: Window, part: &Self, hole: Window) {
        let (Rect { x0, y0, x1, y1 }, hole) = (window.area, hole.area);
        let rest = [
            Rect::new(x0, y0, x1, hole.y0),
            Rect::new(x0, hole.y0, hole.x0, hole.y1),
            Rect::new(hole.x1, hole.y0, x1, hole.y1),
            Rect::new(x0, hole.y1, x1, y1),
        ];
        let kept: Vec<Self> = rest
            .into_iter()
            .filter(|area| !area.is_empty())
            .map(|area| self.cut(window.over(area)))
            .collect();
        *self = Self::stitch(&kept.iter().chain([part]).collect::<Vec<_>>(), window);
    }

    /// Refuses a layer that is not a sound answer to a request for `grid`.
    fn verify(&self, _grid: Grid) -> Result<()> {
        Ok(())
    }

    /// A built-in layer of the same window, such as a [`Field`] or [`Instances`], that pictures, probes and diffs
    /// show in place of this one. Without it, they cannot look inside a type of your own.
    fn stand_in(&self) -> Option<AnyLayer> {
        None
    }

    /// Each copy of its legend that it holds. When only colours have changed, a cached or stored layer gets its new
    /// ones through this, and is not made again.
    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        Vec::new()
    }

    /// About how much memory it keeps alive. Without this, the length of its encoding.
    fn bytes(&self) -> usize {
        let mut writer = Writer::default();
        self.encode(&mut writer);
        writer.finish().len()
    }

    /// Writes the layer without loss. Equal layers write equal bytes.
    fn encode(&self, writer: &mut Writer);

    /// Reads what [`Layer::encode`] wrote.
    fn decode(reader: &mut Reader<'_>) -> Result<Self>;
}

crate::register_layer!(Field, Weights, Instances, Paths, Pool, Sites, Cells, BiomeTable, BiomeInstances);
crate::register_layer!(Seasons, Shapes, Volume, Stack<Field>, Stack<Weights>, Stack<BiomeInstances>);
