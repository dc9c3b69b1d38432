//! One layer of one chunk, as a file.

use std::path::{Path, PathBuf};

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_engine::{Chunk, Error, Result};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{file_stem, write_whole};

pub(crate) const FOLDER: &str = "chunks";
pub(crate) const EXTENSION: &str = "chunk";
/// The last byte is the format's version.
const MAGIC: &[u8; 8] = b"ECOTONE\x01";

pub(crate) fn path(world: &Path, output: &str, chunk: &Chunk) -> PathBuf {
    world.join(FOLDER).join(format!("{}.{}_{}.{EXTENSION}", file_stem(output), chunk.column, chunk.row))
}

/// `stamp` seeds the checksum, so that a chunk of another world does not pass for this one's.
/// Returns the file's size.
pub(crate) fn write(path: &Path, layer: &AnyLayer, stamp: u64) -> Result<u64> {
    let plain = layer.encode();
    if u32::try_from(plain.len()).is_err() {
        return Err(Error::file(path, "it would hold over 4 GB; use a smaller chunk"));
    }
    let packed = lz4_flex::compress_prepend_size(&plain);
    let bytes = [&MAGIC[..], &xxh3_64_with_seed(&packed, stamp).to_le_bytes(), &packed].concat();
    write_whole(path, &bytes).map(|_| bytes.len() as u64)
}

pub(crate) fn read(path: &Path, layer_type: LayerType, stamp: u64) -> Result<AnyLayer> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    let packed = bytes
        .strip_prefix(MAGIC)
        .and_then(<[u8]>::split_first_chunk)
        .filter(|(sum, packed)| u64::from_le_bytes(**sum) == xxh3_64_with_seed(packed, stamp))
        .map(|(_, packed)| packed)
        .ok_or_else(|| {
            Error::file(path, "the chunk is damaged, or belongs elsewhere; generate the world again")
        })?;
    let plain = lz4_flex::decompress_size_prepended(packed).map_err(|error| Error::file(path, error))?;
    layer_type.decode(&plain).map_err(|error| Error::file(path, error))
}
