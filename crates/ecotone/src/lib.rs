//! Turns a RON pipeline and a seed into a game world: the same bits in any area, chunk size, order,
//! thread count and instruction set.
//!
//! ```
//! use ecotone::{Field, Instances, Rect, Request, Source, World};
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
//!
//! let world = World::load("pipelines/hills.ron")?;
//! let layers = world.generate(&Request::area(Rect::new(0.0, 0.0, 256.0, 256.0)))?;
//! let height: &Field = layers.get("height")?;
//! let trees: &Instances = layers.get("trees")?;
//!
//! assert!(trees.iter().all(|tree| tree.x > 255.0 || tree.y > 255.0 || tree.z == height.sample(tree.x, tree.y)));
//! # Ok::<(), ecotone::Error>(())
//! ```
//!
//! A [`World`] can be shared between threads. [`Loader`] changes the seed or reads embedded files,
//! [`Folder`] reads a world that `ecotone generate` stored, and [`Streamer`] follows a player through either.
//! A [`Level`] is all that a running game needs: tiles ready to draw, queries and edits. [`Probe`], [`Search`] and [`Diff`] question them.
//! All but the first two are cargo features, on by default: `store`, `runtime` and `questions`.
//!
//! To write a stage, see `ecotone_core`.

#[cfg(feature = "runtime")]
mod level;
#[cfg(feature = "questions")]
mod questions;
#[cfg(feature = "store")]
mod store;
mod world;

pub use ecotone_core::{
    BiomeInstance, BiomeInstances, BiomeTable, Border, Cell, Cells, Colour, Entry, Feature, Field, Footprint,
    Geometry, Grid, Instance, Instances, Layer, Legend, Levels, Look, Mix, Path, Paths, Points, Pool,
    Property, Raster, Rect, Regions, Season, Seasons, Seed, Shapes, Simd, Site, Sites, Stack, Verdict,
    Vertex, Volume, Weights, Window, WorldInfo, Wrap,
};
pub use ecotone_edits::{Changes, Edit};
pub use ecotone_engine::{
    About, Archive, Cache, Chunk, Claim, Error, Layers, Monitor, Plan, Progress, Registry, Request, Result,
    Role, Roles, Source,
};
pub use ecotone_pipeline::{
    Assertion, Disk, Embedded, Files, Measure, Model, ModelFile, Problem, Renaming, TextureArt, TexturePaths,
};
#[cfg(feature = "runtime")]
pub use ecotone_runtime::scenery::{Collider, Solid};
#[cfg(feature = "runtime")]
pub use ecotone_runtime::{
    Axes, Batch, Catalogue, Detail, Event, Kind, Mesh, MeshVertex, Paint, ReadyTile, Ring, Streamer,
    Streaming, Surface, Tile,
};
#[cfg(feature = "store")]
pub use ecotone_store::{CacheFolder, Folder, Shard};
#[cfg(feature = "runtime")]
pub use level::{Bundle, GroundPoint, Level, LevelEvent, Nearest, Recipe};
#[cfg(feature = "questions")]
pub use questions::{
    Census, Conditions, Counts, Diff, Difference, Finding, Found, Probe, Reading, Samples, Search, Status,
    Stratum,
};
#[cfg(feature = "store")]
pub use store::{FolderWriter, save_edits};
pub use world::{Loader, StageInfo, World};
// Naming a crate is what links its stages.
use {
    ecotone_biome_pool as _, ecotone_biomes as _, ecotone_caves as _, ecotone_details as _,
    ecotone_drawing as _, ecotone_fields as _, ecotone_hydrology as _, ecotone_poisson as _,
    ecotone_rocks as _, ecotone_scatter as _, ecotone_settlements as _, ecotone_stamping as _,
    ecotone_trees as _, ecotone_voronoi as _,
};
