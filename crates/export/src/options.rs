//! The choices of an export.

/// What reads an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Any reader of GLB files.
    Gltf,
    /// Unity's terrains.
    Unity,
    /// Unreal's landscapes and PCG.
    Unreal,
    /// Godot 4, with Terrain3D or without.
    Godot,
}

/// How a GLB file holds instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Instancing {
    /// With `EXT_mesh_gpu_instancing`, which not every reader knows.
    Instanced,
    /// As a node each.
    Nodes,
}

/// The choices of an [`Export`](crate::Export). Those that are `None` go by the world's size.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What reads it.
    pub target: Target,
    /// The steps along the side of a Unity terrain or a Terrain3D region, or the most along an Unreal landscape's.
    pub tile: Option<usize>,
    /// The most paints on a Unity terrain or an Unreal component.
    pub layers: Option<usize>,
    /// How many metres glTF's ground may lie above or below a sample.
    pub tolerance: Option<f64>,
    /// How glTF holds instances.
    pub instancing: Option<Instancing>,
}

impl Options {
    /// The usual choices for a target.
    pub fn new(target: Target) -> Self {
        Self { target, tile: None, layers: None, tolerance: None, instancing: None }
    }
}
