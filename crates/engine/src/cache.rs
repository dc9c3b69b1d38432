//! The one cache: region results, tiles and finished outputs share a budget of bytes.

use std::hash::RandomState;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clru::{CLruCache, WeightScale};
use ecotone_core::Window;
use ecotone_core::bytes::{Reader, Writer};
use ecotone_core::host::{AnyLayer, LayerType};

use crate::error::Result;

const DEFAULT_BUDGET: usize = 256 << 20;
/// What an entry costs beside its layers' data: its key, its place in the list, and the layers' headers.
const ENTRY_OVERHEAD: usize = 512;
/// Only this many of the latest entries are searched for an output that covers a window, so that a miss stays quick.
const MAX_SEARCHED: usize = 4096;

/// Somewhere that region results outlast the program, such as `ecotone::CacheFolder`.
pub trait Archive: Send + Sync {
    /// The bytes that were written under `key`. An entry that is there but damaged is an error.
    fn read(&self, key: u128) -> Result<Option<Vec<u8>>>;

    /// Whether something was written under `key`.
    fn has(&self, key: u128) -> bool {
        self.read(key).is_ok_and(|bytes| bytes.is_some())
    }

    /// Keeps bytes under `key`, for as long as it has room.
    fn write(&self, key: u128, bytes: &[u8]) -> Result<()>;
}

/// What one stage made of one region or tile.
pub(crate) struct StageResult {
    pub(crate) layers: Vec<AnyLayer>,
    /// What it reported, so that a later run can say it again.
    pub(crate) reports: Vec<String>,
    /// The [palette](crate::Node::palette) that its legends were coloured by.
    pub(crate) palette: u128,
}

impl StageResult {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let layers: Vec<Vec<u8>> = self.layers.iter().map(AnyLayer::encode).collect();
        let lengths: Vec<usize> = layers.iter().map(Vec::len).collect();
        let mut writer = Writer::default();
        writer.value(&(&self.reports, self.palette.to_le_bytes(), lengths));
        layers.iter().for_each(|layer| writer.column(layer, |byte| [*byte]));
        writer.finish()
    }

    /// `None` unless the bytes hold a layer of each of these types.
    pub(crate) fn decode(bytes: &[u8], types: &[LayerType]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let (reports, palette, lengths): (Vec<String>, [u8; 16], Vec<usize>) = reader.value().ok()?;
        let mut layers = Vec::new();
        for (layer_type, length) in types.iter().zip(lengths) {
            layers.push(layer_type.decode(&reader.column(length, |[byte]| byte).ok()?).ok()?);
        }
        (layers.len() == types.len()).then(|| Self { layers, reports, palette: u128::from_le_bytes(palette) })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// By the stage's key and the place.
    Stage(u128),
    /// By the output's fingerprint, and the bits of its window's edges, step and heights.
    Output(u128, [u64; 7]),
}

enum Content {
    Stage(Arc<StageResult>),
    Output(Window, AnyLayer),
}

struct Entry {
    content: Content,
    /// Counted once, because a layer may have to be encoded for it.
    bytes: usize,
}

struct ByBytes;

impl WeightScale<Slot, Entry> for ByBytes {
    fn weight(&self, _: &Slot, entry: &Entry) -> usize {
        entry.bytes
    }
}

type Entries = CLruCache<Slot, Entry, RandomState, ByBytes>;

/// At most half of the range, so that the sum of the budget and one more entry cannot overflow.
fn budget(bytes: usize) -> NonZero<usize> {
    NonZero::new(bytes.min(usize::MAX / 2)).unwrap_or(NonZero::<usize>::MIN)
}

/// Costly results, kept under a hash of all that they follow from: in memory, and in an [`Archive`] if it is given one.
///
/// Clones share them, so a pipeline that is loaded again after a change redoes only the stages that the change reaches.
/// A finite world also holds on to its own region results, whatever the budget, since every chunk needs them.
#[derive(Clone)]
pub struct Cache {
    entries: Arc<Mutex<Entries>>,
    archive: Option<Arc<dyn Archive>>,
    keeps_outputs: bool,
}

/// 256 MB of memory, and no archive.
impl Default for Cache {
    fn default() -> Self {
        Self::new(DEFAULT_BUDGET)
    }
}

impl Cache {
    /// A cache that drops the least recently used results to stay within `bytes` of memory.
    pub fn new(bytes: usize) -> Self {
        let entries = Arc::new(Mutex::new(Entries::with_scale(budget(bytes), ByBytes)));
        Self { entries, archive: None, keeps_outputs: false }
    }

    /// Changes the bytes that it and its clones stay within.
    pub fn set_budget(&self, bytes: usize) {
        self.entries().resize(budget(bytes));
    }

    /// Also keeps region results in `archive`.
    #[must_use]
    pub fn with_archive(self, archive: impl Archive + 'static) -> Self {
        Self { archive: Some(Arc::new(archive)), ..self }
    }

    /// Also keeps each chunk of each output that is asked for, within the same budget. That suits a tool which comes
    /// back to the same places after each change, as the viewer does; a bake would only fill it.
    #[must_use]
    pub fn with_outputs(self) -> Self {
        Self { keeps_outputs: true, ..self }
    }

    /// The bytes of the results that it holds in memory.
    pub fn bytes(&self) -> usize {
        self.entries().weight()
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn insert(&self, slot: Slot, content: Content, bytes: usize) {
        // One that is larger than the whole budget is not kept, and drives nothing out.
        self.entries().put_with_weight(slot, Entry { content, bytes: bytes + ENTRY_OVERHEAD }).ok();
    }

    pub(crate) fn archive(&self) -> Option<&dyn Archive> {
        self.archive.as_deref()
    }

    pub(crate) fn stage_result(&self, key: u128) -> Option<Arc<StageResult>> {
        match &self.entries().get(&Slot::Stage(key))?.content {
            Content::Stage(result) => Some(Arc::clone(result)),
            Content::Output(..) => None,
        }
    }

    pub(crate) fn keep_stage_result(&self, key: u128, result: StageResult) -> Arc<StageResult> {
        let result = Arc::new(result);
        self.insert(
            Slot::Stage(key),
            Content::Stage(Arc::clone(&result)),
            result.layers.iter().map(AnyLayer::bytes).sum(),
        );
        result
    }
}

/// What `World` needs to keep outputs here.
#[doc(hidden)]
impl Cache {
    pub fn keeps_outputs(&self) -> bool {
        self.keeps_outputs
    }

    /// A kept part of the output with this fingerprint that covers a window. It is not cut to it.
    pub fn output(&self, fingerprint: u128, window: Window) -> Option<AnyLayer> {
        let mut entries = self.entries();
        let (slot, layer) = entries.iter().take(MAX_SEARCHED).find_map(|(slot, entry)| {
            let (Slot::Output(own, _), Content::Output(kept, layer)) = (slot, &entry.content) else {
                return None;
            };
            let covers = *own == fingerprint
                && kept.heights == window.heights
                && kept.area.covers(window.area)
                && (!layer.layer_type().raster || kept.grid.holds(window.grid));
            covers.then(|| (*slot, layer.clone()))
        })?;
        // This marks it as just used.
        entries.get(&slot);
        Some(layer)
    }

    pub fn keep_output(&self, fingerprint: u128, window: Window, layer: &AnyLayer) {
        let Window { area, grid, heights, .. } = window;
        let [bottom, top] = heights.unwrap_or([f64::NAN; 2]);
        let place = [area.x0, area.y0, area.x1, area.y1, grid.step, bottom, top].map(f64::to_bits);
        self.insert(Slot::Output(fingerprint, place), Content::Output(window, layer.clone()), layer.bytes());
    }
}

#[cfg(test)]
mod tests {
    use ecotone_core::{Field, Grid, Rect};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn result(samples: usize) -> StageResult {
        let grid = Grid { step: 1.0, x0: 0, y0: 0, width: samples, height: 1 };
        let layers = vec![AnyLayer::new(Field::new(grid, vec![samples as f32; samples]))];
        StageResult { layers, reports: vec![format!("{samples}")], palette: u128::MAX - samples as u128 }
    }

    proptest! {
        #![proptest_config(seeded(128))]

        /// Against a plain list that has the least recently used first.
        #[test]
        fn it_holds_the_latest_results_that_fit(
            budget in 0_usize..12_000,
            uses in prop::collection::vec((0_u128..8, prop::option::of(0_usize..1500)), 0..60),
        ) {
            let cache = Cache::new(budget);
            let mut list: Vec<(u128, usize)> = Vec::new();
            let size = |samples: usize| 4 * samples + ENTRY_OVERHEAD;
            for (key, samples) in uses {
                let held = list.iter().position(|(own, _)| *own == key);
                match samples {
                    None => {
                        let expected = held.map(|at| list.remove(at));
                        list.extend(expected);
                        let found = cache.stage_result(key).map(|result| result.reports[0].parse().unwrap());
                        prop_assert_eq!(found, expected.map(|(_, samples)| samples));
                    }
                    Some(samples) => {
                        cache.keep_stage_result(key, result(samples));
                        if size(samples) < budget {
                            held.map(|at| list.remove(at));
                            list.push((key, samples));
                        }
                        // The library counts one more for each entry.
                        while list.iter().map(|(_, samples)| size(*samples) + 1).sum::<usize>() > budget {
                            list.remove(0);
                        }
                    }
                }
                prop_assert_eq!(cache.bytes(), list.iter().map(|(_, samples)| size(*samples)).sum::<usize>());
                prop_assert!(cache.bytes() <= budget);
            }
        }

        #[test]
        fn a_result_decodes_whole_or_not_at_all(samples in 0_usize..40, missing in 1_usize..60) {
            let (bytes, types) = (result(samples).encode(), [LayerType::of::<Field>(); 2]);
            prop_assert_eq!(&StageResult::decode(&bytes, &types[..1]).unwrap().encode(), &bytes);
            prop_assert!(StageResult::decode(&bytes[..bytes.len() - missing], &types[..1]).is_none());
            prop_assert!(StageResult::decode(&bytes, &types).is_none());
        }
    }

    #[test]
    fn an_output_serves_only_the_windows_that_it_covers() {
        let (cache, window) = (Cache::default(), Window::new(Rect::new(0.0, 0.0, 8.0, 8.0), 1.0));
        cache.keep_output(1, window, &AnyLayer::new(Field::from_fn(window.grid, |x, _| x as f32)));
        let inner = Rect::new(2.0, 2.0, 6.0, 8.0);
        assert!(cache.output(1, window.over(inner)).is_some());
        assert!(cache.output(2, window.over(inner)).is_none());
        assert!(cache.output(1, window.over(inner.grow(1.0))).is_none());
        assert!(cache.output(1, Window::new(inner, 2.0)).is_none());
        assert!(cache.output(1, window.with_heights(Some([0.0, 1.0]))).is_none());
    }
}
