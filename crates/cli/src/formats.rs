//! The formats of `export`, and the flags that only some of them take.

use clap::{Args, ValueEnum};
use ecotone_export::{Green, Instancing, MapFormat, MapOptions, Options, Target};

use crate::values::{named_range, number, packing};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    /// NumPy arrays for rasters, CSV for instances
    Npy,
    /// A GLB scene with textured ground, water and instances, and a mesh of each volume
    Gltf,
    /// RAW tiles, splat and detail maps, instances, and an editor script
    Unity,
    /// A heightmap, weight maps, tables of instances, and an editor script
    Unreal,
    /// Meshes or Terrain3D maps, MultiMesh buffers, and an import script
    Godot,
    /// A 16-bit image of each field and class
    Png,
    /// The same in floats, with their pixel size and an imported DEM's place on Earth
    #[value(alias = "tif", alias = "geotiff")]
    Tiff,
    /// The same in floats
    Exr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Normals {
    /// Green points north, for Unity, Godot and Blender
    Opengl,
    /// Green points south, for Unreal
    Directx,
}

/// What writes a format.
pub(crate) enum Exporter {
    Npy,
    Engine(Options),
    Maps(MapOptions),
}

#[derive(Clone, Copy, ValueEnum)]
enum Instances {
    /// With EXT_mesh_gpu_instancing, for three.js and Blender
    Instanced,
    /// A node each, for any reader
    Nodes,
}

// What only some formats take.
#[derive(Args)]
pub(crate) struct FormatFlags {
    /// Steps along a tile of an image, a Unity terrain or a Terrain3D region, or the most along an Unreal landscape [default: by the area; an image is whole]
    #[arg(long, value_name = "STEPS")]
    tile: Option<usize>,
    /// The most paints on a Unity terrain or an Unreal component; the rarest become the nearest in colour [default: 8]
    #[arg(long, value_name = "N")]
    layers: Option<usize>,
    /// How far glTF's ground may lie from a sample; more gives fewer triangles [default: by the area]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = number)]
    tolerance: Option<f64>,
    /// How glTF holds instances [default: nodes, if they are few]
    #[arg(long, value_name = "HOW", ignore_case = true)]
    instances: Option<Instances>,
    /// Give each image one more row and column, which it shares with the next, as terrains do: 1025 for 1024 steps
    #[arg(long)]
    shared_edges: bool,
    /// Add an image of the ground's colour, unlit
    #[arg(long, alias = "color")]
    colour: bool,
    /// Add a normal map of the ground
    #[arg(long, value_name = "CONVENTION", alias = "normal", ignore_case = true)]
    normals: Option<Normals>,
    /// Add an image whose channels are fields, classes or numbers, such as masks=wet,textures.rock,0; may be repeated
    #[arg(long, value_name = "NAME=R,G,B[,A]", value_parser = packing)]
    pack: Vec<(String, Vec<String>)>,
    /// A field's black and white in a PNG, so that several exports agree; may be repeated [default: 0,1 for a mask, or its least and most]
    #[arg(long, value_name = "FIELD=LOW,HIGH", value_parser = named_range)]
    range: Vec<(String, [f64; 2])>,
}

impl FormatFlags {
    /// The error names a flag that the format does not take.
    pub(crate) fn exporter(&self, format: Format) -> Result<Exporter, &'static str> {
        let exporter = match format {
            Format::Npy => Exporter::Npy,
            Format::Gltf => self.engine(Target::Gltf),
            Format::Unity => self.engine(Target::Unity),
            Format::Unreal => self.engine(Target::Unreal),
            Format::Godot => self.engine(Target::Godot),
            Format::Png => self.maps(MapFormat::Png),
            Format::Tiff => self.maps(MapFormat::Tiff),
            Format::Exr => self.maps(MapFormat::Exr),
        };
        let is_for_maps = self.shared_edges || self.colour || self.normals.is_some() || !self.pack.is_empty();
        if self.tile.is_some() && matches!(format, Format::Npy | Format::Gltf) {
            Err("--tile is for unity, unreal, godot, png, tiff and exr")
        } else if self.layers.is_some() && !matches!(format, Format::Unity | Format::Unreal) {
            Err("--layers is for unity and unreal")
        } else if (self.tolerance.is_some() || self.instances.is_some()) && !matches!(format, Format::Gltf) {
            Err("--tolerance and --instances are for gltf")
        } else if is_for_maps && !matches!(exporter, Exporter::Maps(_)) {
            Err("--shared-edges, --colour, --normals and --pack are for png, tiff and exr")
        } else if !self.range.is_empty() && !matches!(format, Format::Png) {
            Err("--range is for png")
        } else {
            Ok(exporter)
        }
    }

    fn engine(&self, target: Target) -> Exporter {
        let mut options = Options::new(target);
        options.tile = self.tile;
        options.layers = self.layers;
        options.tolerance = self.tolerance;
        options.instancing = self.instances.map(|how| match how {
            Instances::Instanced => Instancing::Instanced,
            Instances::Nodes => Instancing::Nodes,
        });
        Exporter::Engine(options)
    }

    fn maps(&self, format: MapFormat) -> Exporter {
        let mut options = MapOptions::new(format);
        options.tile = self.tile;
        options.shared_edges = self.shared_edges;
        options.colour = self.colour;
        options.normals = self.normals.map(|convention| match convention {
            Normals::Opengl => Green::Up,
            Normals::Directx => Green::Down,
        });
        options.packed = self.pack.clone();
        options.ranges = self.range.clone();
        Exporter::Maps(options)
    }
}
