//! World folders: a manifest, and one compressed file for each output of each chunk.
//!
//! `docs/formats.md` describes the layout.

mod chunk;
mod files;
mod folder;
mod manifest;
mod writer;

pub use files::{Pending, file_stem, write_whole};
pub use folder::Folder;
pub use writer::FolderWriter;
