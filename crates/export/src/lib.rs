//! Worlds in other programs' formats.

mod array;
mod glb;
mod gltf;
mod instances;
mod npy;
mod paths;

pub use gltf::GltfExport;
pub use npy::NpyExport;
