//! One layer of one chunk, as a file.

use std::path::Path;

use ecotone_core::Grid;
use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_engine::{Error, Result};

use crate::Pending;
use crate::packing::{pack, unpack};

pub(crate) fn write(path: &Path, layer: &AnyLayer, stamp: u64) -> Result<()> {
    let bytes = pack(&layer.encode(), stamp)
        .ok_or_else(|| Error::file(path, "it would hold over 4 GB; use a smaller chunk"))?;
    store(path, &bytes)
}

/// Writes a file in the chunks' folder.
pub(crate) fn store(path: &Path, bytes: &[u8]) -> Result<()> {
    match Pending::shared(path, bytes)?.finish() {
        // Another program finished the world, and cleared away what was half written.
        Err(_) if std::fs::read(path).is_ok_and(|there| there == bytes) => Ok(()),
        finished => finished.map(drop),
    }
}

pub(crate) fn read(path: &Path, layer_type: LayerType, grid: Grid, stamp: u64) -> Result<AnyLayer> {
    let bytes = std::fs::read(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => {
            Error::file(path, "it is missing, so the world is incomplete; generate it again")
        }
        _ => Error::file(path, error),
    })?;
    let plain = unpack(&bytes, stamp).ok_or_else(|| {
        Error::file(path, "the chunk is damaged, or belongs elsewhere; generate the world again")
    })?;
    layer_type
        .decode(&plain)
        .and_then(|layer| layer.verify(grid).map(|()| layer))
        .map_err(|error| Error::file(path, error))
}
