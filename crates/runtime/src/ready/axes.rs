//! The axes of the engines.

use std::ops::Neg;

/// What x, y and z mean in a tile's buffers. All are in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axes {
    /// East, north and up, with front faces counter-clockwise.
    #[default]
    World,
    /// East, up and south, with front faces counter-clockwise, as in Bevy.
    Gltf,
    /// East, up and south, with front faces clockwise.
    Godot,
    /// East, up and north, with front faces clockwise.
    Unity,
}

impl Axes {
    /// A vector of the world's in these axes.
    pub fn from_world<T: Neg<Output = T>>(self, [east, north, up]: [T; 3]) -> [T; 3] {
        match self {
            Self::World => [east, north, up],
            Self::Gltf | Self::Godot => [east, up, -north],
            Self::Unity => [east, up, north],
        }
    }

    /// A vector of these axes in the world's.
    pub fn to_world<T: Neg<Output = T>>(self, [x, y, z]: [T; 3]) -> [T; 3] {
        match self {
            Self::World => [x, y, z],
            Self::Gltf | Self::Godot => [x, -z, y],
            Self::Unity => [x, z, y],
        }
    }

    /// Whether its second level axis points south, so that a tile's rows start in the north.
    pub(crate) fn runs_south(self) -> bool {
        matches!(self, Self::Gltf | Self::Godot)
    }

    /// A triangle that is counter-clockwise from its front, as the engine wants it.
    pub(crate) fn wound(self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if matches!(self, Self::Godot | Self::Unity) { [a, c, b] } else { [a, b, c] }
    }
}
