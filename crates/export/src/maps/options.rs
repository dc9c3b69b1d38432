//! The choices of an export of images.

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MapFormat {
    /// 16 bits, over a stated range.
    Png,
    /// A GeoTIFF of floats.
    Tiff,
    /// OpenEXR, of floats.
    Exr,
}

impl MapFormat {
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Tiff => "tif",
            Self::Exr => "exr",
        }
    }
}

/// Which way a normal map's green points in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Green {
    /// To the north: OpenGL's way, for Unity, Godot and Blender.
    Up,
    /// To the south: DirectX's way, for Unreal.
    Down,
}

/// The choices of a [`MapExport`](super::MapExport).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapOptions {
    /// The kind of file.
    pub format: MapFormat,
    /// The steps along a tile's side. Without this, each image is whole.
    pub tile: Option<usize>,
    /// Whether each image has a sample more to the east and the north, which it shares with the next, as terrains do.
    pub shared_edges: bool,
    /// Whether to add the ground's colour, unlit.
    pub colour: bool,
    /// Adds a normal map of the ground.
    pub normals: Option<Green>,
    /// Images to add, each with what its red, green, blue and alpha hold: a field, `weights.class`, or a number.
    pub packed: Vec<(String, Vec<String>)>,
    /// The values of black and of white in some fields' PNGs.
    pub ranges: Vec<(String, [f64; 2])>,
}

impl MapOptions {
    /// One whole image for each field and each class.
    pub fn new(format: MapFormat) -> Self {
        Self {
            format,
            tile: None,
            shared_edges: false,
            colour: false,
            normals: None,
            packed: Vec::new(),
            ranges: Vec::new(),
        }
    }
}
