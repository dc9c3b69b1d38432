//! Compressed bytes that show whether they are whole: what chunks and cache entries are stored as.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The last byte is the format's version.
const MAGIC: &[u8; 8] = b"ECOTONE\x01";

/// `stamp` seeds the checksum, so that a file from elsewhere does not pass for this one. `None` over 4 GB.
pub(crate) fn pack(plain: &[u8], stamp: u64) -> Option<Vec<u8>> {
    u32::try_from(plain.len()).ok()?;
    let packed = lz4_flex::compress_prepend_size(plain);
    Some([&MAGIC[..], &xxh3_64_with_seed(&packed, stamp).to_le_bytes(), &packed].concat())
}

/// `None` if the bytes are damaged, or were packed with another stamp.
pub(crate) fn unpack(bytes: &[u8], stamp: u64) -> Option<Vec<u8>> {
    let (sum, packed) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    (u64::from_le_bytes(*sum) == xxh3_64_with_seed(packed, stamp))
        .then(|| lz4_flex::decompress_size_prepended(packed).ok())?
}
