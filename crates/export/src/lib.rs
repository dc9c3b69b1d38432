//! Worlds in other programs' formats.

mod array;
mod census;
mod export;
mod gltf;
mod godot;
mod ground;
mod instance_csv;
mod instances;
mod ledger;
mod maps;
mod masks;
mod note;
mod npy;
mod options;
mod out;
mod paint;
mod picture;
mod records;
mod rtin;
mod scene;
mod spill;
mod splines;
mod staging;
mod surface;
mod terrain;
mod unity;
mod unreal;

pub use export::{Export, Exported};
pub use ledger::exported_files;
pub use maps::{Green, MapExport, MapFormat, MapOptions};
pub use npy::NpyExport;
pub use options::{Instancing, Options, Target};
