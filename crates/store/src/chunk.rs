//! One layer of one chunk, as a file.
//!
//! A chunk is stored without its colours, which the manifest has, so that changing one rewrites no chunk. A layer that
//! may hold colours outside its legend is stored as it is, under a stamp that they are part of.

use std::path::{Path, PathBuf};

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_core::{Grid, Legend};
use ecotone_engine::{Error, Result};

use crate::Pending;
use crate::packing::{pack, unpack};

/// The place for one chunk file, and what ties the file to it.
pub(crate) struct Slot<'a> {
    pub(crate) path: PathBuf,
    pub(crate) grid: Grid,
    /// The stamp of a file without colours, and the legend that gives them back. Version 1 has no such files.
    pub(crate) colourless: Option<(u64, &'a Legend)>,
    /// The stamp of a file with its colours.
    pub(crate) coloured: u64,
}

impl Slot<'_> {
    pub(crate) fn write(&self, layer: AnyLayer) -> Result<()> {
        let colourless = self
            .colourless
            .and_then(|(stamp, legend)| Some((stamp, layer.recoloured(&legend.colourless())?)));
        let (stamp, layer) = colourless.unwrap_or((self.coloured, layer));
        let plain = layer.encode();
        drop(layer);
        let bytes = pack(&plain, stamp)
            .ok_or_else(|| Error::file(&self.path, "it would hold over 4 GB; use a smaller chunk"))?;
        store(&self.path, &bytes)
    }

    pub(crate) fn read(&self, layer_type: LayerType) -> Result<AnyLayer> {
        let bytes = std::fs::read(&self.path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => {
                Error::file(&self.path, "it is missing, so the world is incomplete; generate it again")
            }
            _ => Error::file(&self.path, error),
        })?;
        let damaged = || {
            Error::file(&self.path, "the chunk is damaged, or belongs elsewhere; generate the world again")
        };
        let (plain, legend) = self.unpack(&bytes).ok_or_else(damaged)?;
        let layer = layer_type.decode(&plain).and_then(|layer| layer.verify(self.grid).map(|()| layer));
        let layer = layer.map_err(|error| Error::file(&self.path, error))?;
        match legend {
            Some(legend) => layer.recoloured(legend).ok_or_else(damaged),
            None => Ok(layer),
        }
    }

    /// Whether its file is there, whole, and its own.
    pub(crate) fn is_filled(&self) -> bool {
        std::fs::read(&self.path).is_ok_and(|bytes| self.unpack(&bytes).is_some())
    }

    /// The layer's encoding, and the legend to colour it with if it needs one. `None` if the bytes are not this slot's.
    fn unpack(&self, bytes: &[u8]) -> Option<(Vec<u8>, Option<&Legend>)> {
        let colourless =
            self.colourless.and_then(|(stamp, legend)| Some((unpack(bytes, stamp)?, Some(legend))));
        colourless.or_else(|| Some((unpack(bytes, self.coloured)?, None)))
    }

    /// Whether a file that suits this slot can suit another.
    pub(crate) fn is_like(&self, other: &Slot<'_>) -> bool {
        self.colourless.map(|(stamp, _)| stamp) == other.colourless.map(|(stamp, _)| stamp)
    }
}

/// Writes a file in the chunks' folder. They are flushed together at the end, which is far quicker.
pub(crate) fn store(path: &Path, bytes: &[u8]) -> Result<()> {
    match Pending::shared(path, bytes)?.close().finish() {
        // Another program finished the world, and cleared away what was half written.
        Err(_) if std::fs::read(path).is_ok_and(|there| there == bytes) => Ok(()),
        finished => finished.map(drop),
    }
}
