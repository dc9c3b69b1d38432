//! Worlds in other programs' formats.

mod array;
mod export;
mod gltf;
mod godot;
mod ground;
mod instance_csv;
mod instances;
mod ledger;
mod maps;
mod note;
mod npy;
mod options;
mod out;
mod records;
mod scene;
mod staging;
mod surface;
mod unity;
mod unreal;

pub use export::{Export, Exported};
pub use ledger::exported_files;
pub use maps::{Green, MapExport, MapFormat, MapOptions};
pub use npy::NpyExport;
pub use options::{Instancing, Options, Target};
