//! Compressed bytes that show whether they are whole: what chunks and cache entries are stored as.

use lz4_flex::block::{compress_into, get_maximum_output_size};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The last byte is the format's version.
const MAGIC: &[u8; 8] = b"ECOTONE\x01";

/// `stamp` seeds the checksum, so that a file from elsewhere does not pass for this one. `None` over 4 GB.
pub(crate) fn pack(plain: &[u8], stamp: u64) -> Option<Vec<u8>> {
    let size = u32::try_from(plain.len()).ok()?.to_le_bytes();
    let mut bytes = vec![0; MAGIC.len() + 8 + size.len() + get_maximum_output_size(plain.len())];
    let (head, packed) = bytes.split_at_mut(MAGIC.len() + 8);
    packed[..size.len()].copy_from_slice(&size);
    let length = size.len() + compress_into(plain, &mut packed[size.len()..]).ok()?;
    head.copy_from_slice(&[*MAGIC, xxh3_64_with_seed(&packed[..length], stamp).to_le_bytes()].concat());
    bytes.truncate(MAGIC.len() + 8 + length);
    Some(bytes)
}

/// `None` if the bytes are damaged, or were packed with another stamp.
pub(crate) fn unpack(bytes: &[u8], stamp: u64) -> Option<Vec<u8>> {
    let (sum, packed) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    (u64::from_le_bytes(*sum) == xxh3_64_with_seed(packed, stamp)).then(|| decompress(packed))?
}

/// Whether bytes may be whole under some stamp, or in another version of the format.
pub(crate) fn may_be_whole(bytes: &[u8]) -> bool {
    match bytes.strip_prefix(MAGIC) {
        Some(rest) => rest.get(8..).and_then(decompress).is_some(),
        None => bytes.len() > MAGIC.len() && bytes.starts_with(&MAGIC[..MAGIC.len() - 1]),
    }
}

fn decompress(packed: &[u8]) -> Option<Vec<u8>> {
    let size = u32::from_le_bytes(*packed.first_chunk()?) as usize;
    // LZ4 cannot shrink anything further than this, so a greater size is not worth memory.
    let plain = (size / 256 <= packed.len()).then(|| lz4_flex::decompress_size_prepended(packed).ok())?;
    plain.filter(|plain| plain.len() == size)
}
