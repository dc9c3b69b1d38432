//! Worlds in other programs' formats.

mod instances;
mod npy;

pub use npy::NpyExport;
