//! A cell's random bits, at less cost than a [`Key`] for each.
//!
//! Each column and each row has a well-mixed hash. A cell's is one multiplication of those, which is vectorised, and
//! only the cells that are offered a disc go on to mix it further.

use ecotone_core::Key;

/// The random bits of a column, or of a row.
pub(super) fn line_hash(key: Key) -> u32 {
    (key.bits() >> 32) as u32
}

/// What decides whether a cell is offered anything. Most cells of a sparse class need no more than this multiplication.
#[inline(always)]
pub(super) fn cell_hash(column: u32, row: u32) -> u32 {
    (column ^ row).wrapping_mul(0x846c_a68b)
}

/// A cell's other draws: two for its darts, one for its spacing and one for the caller.
#[inline(always)]
pub(super) fn draws(hash: u32) -> [u16; 4] {
    // Multiplying carries bits upward, and each shift folds them back down.
    let bits = u64::from(hash).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 29)).wrapping_mul(0x94d0_49bb_1331_11eb);
    let bits = bits ^ (bits >> 32);
    [bits as u16, (bits >> 16) as u16, (bits >> 32) as u16, (bits >> 48) as u16]
}
