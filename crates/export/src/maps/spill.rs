//! Chunks that wait on disk, so that memory holds only the image that is being written.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_core::{Field, Grid, Legend, Weights};

pub(super) struct Spill(Mutex<Contents>);

struct Contents {
    file: File,
    outputs: BTreeMap<String, Output>,
}

struct Output {
    layer: LayerType,
    /// Each one's samples, and the start and the length of its bytes.
    chunks: Vec<(Grid, u64, usize)>,
    /// A field's least and most.
    extremes: [f32; 2],
    legend: Option<Legend>,
}

/// The extremes of no values.
const NONE: [f32; 2] = [f32::MAX, f32::MIN];

/// Adding 0 leaves no -0, so the order of the chunks cannot show.
fn widened([least, most]: [f32; 2], [low, high]: [f32; 2]) -> [f32; 2] {
    [least.min(low) + 0.0, most.max(high) + 0.0]
}

impl Spill {
    pub(super) fn new(file: File) -> Self {
        Self(Mutex::new(Contents { file, outputs: BTreeMap::new() }))
    }

    pub(super) fn add(&self, name: &str, grid: Grid, layer: &AnyLayer) -> io::Result<()> {
        let bytes = layer.encode();
        let values = layer.get::<Field>().into_iter().flat_map(Field::values);
        let extremes = values.fold(NONE, |extremes, value| widened(extremes, [value; 2]));
        let Contents { file, outputs } = &mut *self.contents();
        let start = file.seek(SeekFrom::End(0))?;
        let legend = layer.get::<Weights>().map(|weights| weights.legend().clone());
        let output = outputs.entry(name.to_owned()).or_insert(Output {
            layer: layer.layer_type(),
            chunks: Vec::new(),
            extremes,
            legend,
        });
        output.chunks.push((grid, start, bytes.len()));
        output.extremes = widened(output.extremes, extremes);
        file.write_all(&bytes)
    }

    pub(super) fn extremes(&self, name: &str) -> [f32; 2] {
        self.contents().outputs.get(name).map_or(NONE, |output| output.extremes)
    }

    /// `None` for a field.
    pub(super) fn legend(&self, name: &str) -> Option<Legend> {
        self.contents().outputs.get(name)?.legend.clone()
    }

    /// Some samples of an output.
    pub(super) fn read(&self, name: &str, grid: Grid) -> io::Result<AnyLayer> {
        let missing = || io::Error::other(format!("the export was not given all of `{name}`"));
        let Contents { file, outputs } = &mut *self.contents();
        let output = outputs.get(name).ok_or_else(missing)?;
        let mut parts = Vec::new();
        for (_, start, length) in output.chunks.iter().filter(|(own, ..)| !own.intersect(grid).is_empty()) {
            let mut bytes = vec![0; *length];
            file.seek(SeekFrom::Start(*start))?;
            file.read_exact(&mut bytes)?;
            parts.push(output.layer.decode(&bytes).map_err(io::Error::other)?);
        }
        AnyLayer::stitch(&parts, grid.into()).ok_or_else(missing)
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
