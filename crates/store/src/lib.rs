//! World folders: a manifest, and one compressed file for each output of each chunk. And the disk cache.
//!
//! `docs/formats.md` describes the layout.

mod cache;
mod chunk;
mod files;
mod folder;
mod layout;
mod manifest;
mod occupant;
mod origin;
mod packing;
mod shard;
mod writer;

pub use cache::{CacheFolder, with_usual_folder};
pub use files::{
    Pending, Whole, file_stem, flush, flush_folder, make_folder, remove_file, rewrite, write_whole,
};
pub use folder::Folder;
pub use origin::Origin;
pub use shard::Shard;
pub use writer::{FolderWriter, PREVIEW};
