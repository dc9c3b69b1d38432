//! The simple solid that a player bumps into in place of an instance.

use ecotone_core::{Entry, Look};
use glam::Vec3;
use serde::Serialize;

use super::Shape;

/// It stands on the instance's origin, and is scaled and turned with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Collider {
    /// Its form.
    pub shape: Solid,
    /// Metres along its own x, across that, and up. A cylinder's first two are its diameter.
    pub size: [f32; 3],
}

/// The form of a [`Collider`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Solid {
    /// Nothing: a player walks through.
    #[default]
    None,
    /// An upright cylinder.
    Cylinder,
    /// A box.
    Box,
}

impl Collider {
    /// For a kind with a collision radius at a scale of 1. It is as tall as the kind's stand-in.
    ///
    /// The radius of a house or a fence only keeps others away, and a cylinder of it would bar the street, so they get boxes.
    pub fn new(entry: &Entry, radius: f32) -> Self {
        use Look::{Barn, Church, Fence, Hedge, House, Tent, Tower, Townhouse, Wall};
        let corners = Shape::of_kind(entry, false).faces.into_iter().flat_map(|face| face.corners);
        let reach = corners.fold(Vec3::ZERO, |reach, corner| reach.max(corner.abs().with_z(corner.z)));
        let is_built =
            matches!(entry.look, Barn | Church | Fence | Hedge | House | Tent | Tower | Townhouse | Wall);
        let (shape, [length, width]) = match entry.footprint {
            _ if radius <= 0.0 => return Self::default(),
            Some(sides) => (Solid::Box, sides),
            None if is_built => (Solid::Box, [2.0 * reach.x, 2.0 * reach.y]),
            None => (Solid::Cylinder, [2.0 * radius; 2]),
        };
        // To a millimetre, so that rounding in the instances' scales does not make each export differ.
        Self { shape, size: [length, width, reach.z].map(|metres| (metres * 1e3).round().max(1.0) / 1e3) }
    }
}
