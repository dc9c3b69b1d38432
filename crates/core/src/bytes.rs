//! The byte layout that layers are stored in: JSON for small parts, columns for numbers.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Collects a layer's bytes.
#[derive(Debug, Default)]
pub struct Writer(Vec<u8>);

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
        let packed: Vec<[u8; N]> = items.iter().map(bytes).collect();
        for plane in 0..N {
            self.0.extend(packed.iter().map(|item| item[plane]));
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
        let length = self.column(1, u64::from_le_bytes)?[0];
        serde_json::from_slice(self.take(usize::try_from(length).map_err(Error::new)?)?).map_err(Error::new)
    }

    /// Reads what [`Writer::column`] wrote for `count` items.
    pub fn column<T, const N: usize>(&mut self, count: usize, item: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
        let planes = self.take(count.saturating_mul(N))?;
        Ok((0..count).map(|index| item(std::array::from_fn(|plane| planes[plane * count + index]))).collect())
    }
}
