//! One layer of one chunk, as a file.

use std::path::{Path, PathBuf};

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_engine::{Chunk, Error, Result};

use crate::packing::{pack, unpack};
use crate::{file_stem, write_whole};

pub(crate) const FOLDER: &str = "chunks";
pub(crate) const EXTENSION: &str = "chunk";

pub(crate) fn path(world: &Path, output: &str, chunk: &Chunk) -> PathBuf {
    world.join(FOLDER).join(format!("{}.{}_{}.{EXTENSION}", file_stem(output), chunk.column, chunk.row))
}

/// Returns the file's size.
pub(crate) fn write(path: &Path, layer: &AnyLayer, stamp: u64) -> Result<u64> {
    let bytes = pack(&layer.encode(), stamp)
        .ok_or_else(|| Error::file(path, "it would hold over 4 GB; use a smaller chunk"))?;
    write_whole(path, &bytes).map(|_| bytes.len() as u64)
}

pub(crate) fn read(path: &Path, layer_type: LayerType, stamp: u64) -> Result<AnyLayer> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    let plain = unpack(&bytes, stamp).ok_or_else(|| {
        Error::file(path, "the chunk is damaged, or belongs elsewhere; generate the world again")
    })?;
    layer_type.decode(&plain).map_err(|error| Error::file(path, error))
}
