//! Worlds in other programs' formats.

mod instances;
mod npy;
mod paths;

pub use npy::NpyExport;
