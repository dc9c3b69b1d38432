//! Chunks that wait on disk, so that memory holds only the tile that is being written.
//!
//! Each chunk is cut along a lattice of small blocks, so a tile reads little more than itself, whatever the chunks were.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_core::math::floor;
use ecotone_core::{Grid, Instances, Layer, Rect, Window};
use ecotone_engine::{Error, Result};

use crate::census::Census;
use crate::out::OutputFolder;

/// The samples along a block of a raster, and the world's own steps along one of instances.
const BLOCK: usize = 256;

/// A block's row and column, so that they sort from the south-west.
pub(crate) type Block = [i64; 2];

/// Where some bytes lie in the file.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    start: u64,
    length: usize,
}

pub(crate) struct Spill {
    file: Mutex<File>,
    outputs: Mutex<BTreeMap<String, Output>>,
    /// The metres along a block of instances.
    pub(crate) side: f64,
    /// The export's, to name in errors.
    folder: PathBuf,
}

struct Output {
    layer: LayerType,
    /// The pieces of each block that holds anything.
    blocks: BTreeMap<Block, Vec<Slot>>,
    census: Census,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn blocks_between([south, west]: Block, [north, east]: Block) -> impl Iterator<Item = Block> {
    (south..=north).flat_map(move |row| (west..=east).map(move |column| [row, column]))
}

/// The blocks that some samples lie in, each with its share of them.
fn blocks_of(grid: Grid) -> impl Iterator<Item = (Block, Grid)> {
    let side = BLOCK as i64;
    let last = [grid.y0 + grid.height as i64 - 1, grid.x0 + grid.width as i64 - 1];
    let [first, last] = [[grid.y0, grid.x0], last].map(|corner| corner.map(|at| at.div_euclid(side)));
    let square = move |[row, column]: Block| Grid {
        x0: column * side,
        y0: row * side,
        width: BLOCK,
        height: BLOCK,
        ..grid
    };
    blocks_between(first, last)
        .map(move |block| (block, square(block).intersect(grid)))
        .filter(|(_, part)| !part.is_empty())
}

impl Spill {
    pub(crate) fn new(out: &OutputFolder, world_step: f64) -> Result<Self> {
        Ok(Self {
            file: Mutex::new(out.scratch()?),
            outputs: Mutex::default(),
            side: BLOCK as f64 * world_step,
            folder: out.path().to_owned(),
        })
    }

    /// Takes a chunk of a flat raster or of instances.
    pub(crate) fn add(&self, name: &str, window: Window, layer: &AnyLayer) -> Result<()> {
        let mut pieces = Vec::new();
        if let Some(instances) = layer.get::<Instances>() {
            for block in self.blocks_near(window.area) {
                let piece = instances.cut(Window::new(self.square(block), window.grid.step));
                if !piece.is_empty() {
                    pieces.push((block, self.put(&AnyLayer::new(piece).encode())?));
                }
            }
        } else {
            for (block, part) in blocks_of(window.grid) {
                pieces.push((block, self.put(&layer.cut(part.into()).encode())?));
            }
        }
        let census = Census::of(layer);
        let mut outputs = locked(&self.outputs);
        let empty = Output { layer: layer.layer_type(), blocks: BTreeMap::new(), census: Census::default() };
        let output = outputs.entry(name.to_owned()).or_insert(empty);
        output.census.add(census);
        pieces.into_iter().for_each(|(block, slot)| output.blocks.entry(block).or_default().push(slot));
        Ok(())
    }

    pub(crate) fn census(&self, name: &str) -> Census {
        locked(&self.outputs).get(name).map(|output| output.census.clone()).unwrap_or_default()
    }

    /// Some samples of a raster.
    pub(crate) fn read(&self, name: &str, grid: Grid) -> Result<AnyLayer> {
        let mut parts = Vec::new();
        for (block, _) in blocks_of(grid) {
            parts.extend(self.pieces(name, block)?);
        }
        let whole = AnyLayer::stitch(&parts, grid.into()).map(|whole| whole.cut(grid.into()));
        whole.ok_or_else(|| self.error(format!("the export was not given all of `{name}`")))
    }

    /// The blocks that hold an output's instances.
    pub(crate) fn blocks(&self, name: &str) -> Vec<Block> {
        locked(&self.outputs)
            .get(name)
            .map(|output| output.blocks.keys().copied().collect())
            .unwrap_or_default()
    }

    /// The blocks of instances that may reach into an area, with room for rounding.
    pub(crate) fn blocks_near(&self, area: Rect) -> impl Iterator<Item = Block> + use<> {
        let Rect { x0, y0, x1, y1 } = area.grow(1e-6 * self.side);
        let [first, last] = [[y0, x0], [y1, x1]].map(|corner| corner.map(|at| floor(at / self.side)));
        blocks_between(first, last)
    }

    /// The ground under a block of instances.
    pub(crate) fn square(&self, [row, column]: Block) -> Rect {
        let [x0, y0, x1, y1] = [column, row, column + 1, row + 1].map(|edge| edge as f64 * self.side);
        Rect::new(x0, y0, x1, y1)
    }

    /// An output's instances in one block, if it has any there.
    pub(crate) fn instances(&self, name: &str, block: Block) -> Result<Option<Instances>> {
        let window = Window::new(self.square(block), self.side);
        Ok(AnyLayer::stitch(&self.pieces(name, block)?, window).and_then(|all| all.get().cloned()))
    }

    /// Keeps any bytes.
    pub(crate) fn put(&self, bytes: &[u8]) -> Result<Slot> {
        let put = |file: &mut File| -> io::Result<Slot> {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes).map(|()| Slot { start, length: bytes.len() })
        };
        put(&mut locked(&self.file)).map_err(|error| self.error(error))
    }

    pub(crate) fn get(&self, Slot { start, length }: Slot) -> Result<Vec<u8>> {
        let (mut bytes, mut file) = (vec![0; length], locked(&self.file));
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|error| self.error(error))
    }

    fn pieces(&self, name: &str, block: Block) -> Result<Vec<AnyLayer>> {
        let listed =
            locked(&self.outputs).get(name).and_then(|it| Some((it.layer, it.blocks.get(&block)?.clone())));
        let Some((layer, slots)) = listed else { return Ok(Vec::new()) };
        slots
            .into_iter()
            .map(|slot| layer.decode(&self.get(slot)?).map_err(|error| self.error(error)))
            .collect()
    }

    fn error(&self, error: impl std::fmt::Display) -> Error {
        Error::file(&self.folder, error)
    }
}
