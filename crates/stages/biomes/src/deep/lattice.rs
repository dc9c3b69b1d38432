//! Points underground, one in each cell of a jittered lattice, each with a biome.

use ecotone_core::{Key, Range, Tiling, Wrap};
use glam::Vec3;

use crate::identity::Identity;

/// A point keeps this share of its cell from each wall, so that no two are very close.
const MARGIN: f32 = 0.1;
/// The share of the cell that it may lie in.
const JITTER: f32 = 0.8;

/// A column, a row and a level.
pub(crate) type Cell = [i64; 3];

/// One deep biome.
pub(crate) struct Biome {
    /// Its number in the legend.
    pub(crate) class: u16,
    pub(crate) weight: f32,
    pub(crate) heights: Range,
    pub(crate) identity: Identity,
}

impl Biome {
    /// The metres by which a height is outside its own.
    fn misfit(&self, z: f64) -> f64 {
        (self.heights.min - z).max(z - self.heights.max).max(0.0)
    }
}

pub(crate) struct Point<'a> {
    /// In shares of the way across its cell.
    pub(crate) within: Vec3,
    pub(crate) biome: &'a Biome,
}

pub(crate) struct Lattice {
    key: Key,
    tiling: Tiling,
    /// A cell's metres along each axis.
    pub(crate) size: [f64; 3],
    biomes: Vec<Biome>,
}

impl Lattice {
    /// Its cells are about `spacing` metres wide, and `thickness` high.
    pub(crate) fn new(key: Key, wrap: Wrap, spacing: f64, thickness: f64, biomes: Vec<Biome>) -> Self {
        let tiling = wrap.tiling(spacing);
        Self { key, tiling, size: [tiling.width, tiling.height, thickness], biomes }
    }

    /// The cell that a cell is a copy of, in a wrapping world.
    pub(crate) fn wrapped(&self, [column, row, level]: Cell) -> Cell {
        [self.tiling.column(column), self.tiling.row(row), level]
    }

    /// A cell's key. Draws 0 to 2 place its point, 3 picks its biome, and 4 makes an instance's id.
    pub(crate) fn key(&self, [column, row, level]: Cell) -> Key {
        self.tiling.key(self.key.with(level as u64), column, row)
    }

    /// A cell's point. Its biome is drawn by weight from those that fit its height best.
    pub(crate) fn point(&self, cell: Cell) -> Point<'_> {
        let key = self.key(cell);
        let within = Vec3::from([0, 1, 2].map(|axis| MARGIN + JITTER * key.with(axis).unit()));
        let z = (cell[2] as f64 + f64::from(within.z)) * self.size[2];
        let best = self.biomes.iter().map(|biome| biome.misfit(z)).fold(f64::MAX, f64::min);
        let weights =
            self.biomes.iter().map(|biome| if biome.misfit(z) == best { biome.weight } else { 0.0 });
        Point { within, biome: &self.biomes[key.with(3).pick(weights).unwrap_or(0)] }
    }
}
