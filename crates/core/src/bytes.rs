//! The byte layout that layers are stored in: JSON for small parts, columns for numbers.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Collects a layer's bytes.
#[derive(Debug, Default)]
pub struct Writer(Vec<u8>);

/// The items that are turned into planes together, while they are in the cache.
pub(crate) const BATCH: usize = 256;

/// The room for a column of `N` bytes an item.
#[derive(Clone, Copy)]
pub(crate) struct Column<const N: usize> {
    start: usize,
    count: usize,
}

impl Writer {
    /// Writes a small value as JSON.
    ///
    /// # Panics
    /// If JSON cannot hold the value, as with a map whose keys are not text.
    pub fn value(&mut self, value: &impl Serialize) {
        let json = serde_json::to_vec(value).expect("a layer writes values that JSON can hold");
        self.0.extend((json.len() as u64).to_le_bytes());
        self.0.extend(json);
    }

    /// Writes `N` bytes of each item: all the first bytes, then all the second, and so on.
    /// Neighbouring numbers share their high bytes, so this order compresses well.
    pub fn column<T, const N: usize>(&mut self, items: &[T], bytes: impl Fn(&T) -> [u8; N]) {
        let column = self.reserve(items.len());
        self.fill(column, 0, items, bytes);
    }

    /// Leaves room for a column of `count` items.
    pub(crate) fn reserve<const N: usize>(&mut self, count: usize) -> Column<N> {
        let start = self.0.len();
        self.0.resize(start + N * count, 0);
        Column { start, count }
    }

    /// Makes sure that this many more bytes can be written without moving the rest.
    pub(crate) fn expect(&mut self, bytes: usize) {
        self.0.reserve(bytes);
    }

    /// Writes the items of a column from the one numbered `first`.
    #[inline(always)]
    pub(crate) fn fill<T, const N: usize>(
        &mut self,
        column: Column<N>,
        first: usize,
        items: &[T],
        bytes: impl Fn(&T) -> [u8; N],
    ) {
        // Four bytes at a time, because shifts of whole words are vectorised and picks of single bytes are not.
        let mut words = [0_u32; BATCH];
        for (first, items) in (first..).step_by(BATCH).zip(items.chunks(BATCH)) {
            for planes in (0..N).step_by(4).map(|plane| plane..N.min(plane + 4)) {
                for (word, item) in words.iter_mut().zip(items) {
                    let mut part = [0; 4];
                    part[..planes.len()].copy_from_slice(&bytes(item)[planes.clone()]);
                    *word = u32::from_le_bytes(part);
                }
                for plane in planes {
                    let own = &mut self.0[column.start + plane * column.count + first..][..items.len()];
                    own.iter_mut()
                        .zip(&words)
                        .for_each(|(byte, word)| *byte = (word >> (8 * (plane % 4))) as u8);
                }
            }
        }
    }

    /// All that was written.
    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// Reads what a [`Writer`] wrote, in the same order.
#[derive(Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Starts at the first byte.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| Error::new("the layer's data ends early"))
    }

    /// Reads what [`Writer::value`] wrote.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(self.json()?).map_err(Error::new)
    }

    pub(crate) fn json(&mut self) -> Result<&'a [u8]> {
        let length = self.column(1, u64::from_le_bytes)?[0];
        self.take(usize::try_from(length).map_err(Error::new)?)
    }

    /// Reads what [`Writer::column`] wrote for `count` items.
    pub fn column<T, const N: usize>(&mut self, count: usize, item: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
        let planes = self.take(count.saturating_mul(N))?;
        Ok((0..count).map(|index| item(std::array::from_fn(|plane| planes[plane * count + index]))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn a_column_is_the_first_byte_of_each_item_and_then_the_next() {
        for count in [0, 1, BATCH, 2 * BATCH + 7] {
            let items: Vec<u64> = (0..count as u64).map(|at| Key::default().with(at).bits()).collect();
            let bytes = |item: &u64| *item.to_le_bytes().first_chunk::<6>().unwrap();
            let mut writer = Writer::default();
            writer.column(&items, bytes);
            let plain: Vec<u8> =
                (0..6).flat_map(|plane| items.iter().map(move |it| bytes(it)[plane])).collect();
            assert_eq!(writer.0, plain);
        }
    }
}
