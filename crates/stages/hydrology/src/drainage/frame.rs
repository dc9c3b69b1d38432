//! One tile's cells, and positions that are exact among them.
//!
//! Neighbouring tiles must agree to the bit, and so must the copies of a wrapping world. So positions are whole numbers,
//! and a float only ever measures from a nearby cell or position: never from the origin or a tile's corner.

use std::ops::Range;

use ecotone_core::math::lerp;
use ecotone_core::{Field, Grid, Key, Tiling, WorldInfo};
use glam::{I64Vec2, Vec2};

/// A position, in 2 to the minus [`FRACTION_BITS`] of the finest level's cells.
pub(super) type Spot = I64Vec2;
const FRACTION_BITS: u32 = 12;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The tile and its halo.
    pub(super) grid: Grid,
    /// The tile alone.
    pub(super) own: Grid,
    pub(super) level: u32,
    /// Metres between cells.
    pub(super) step: f32,
    pub(super) world: WorldInfo,
    pub(super) tiling: Tiling,
    key: Key,
    /// The lattice of spots.
    spots: Tiling,
    spot_key: Key,
}

impl Frame {
    pub(super) fn new(grid: Grid, own: Grid, level: u32, world: WorldInfo, key: Key) -> Self {
        let [tiling, spots] =
            [0, level + FRACTION_BITS].map(|bits| world.wrap.tiling(grid.step / (1_u64 << bits) as f64));
        let step = grid.step as f32;
        Self { grid, own, level, step, world, tiling, key: key.with(level.into()), spots, spot_key: key }
    }

    fn bits(&self) -> u32 {
        self.level + FRACTION_BITS
    }

    fn side(&self) -> f32 {
        (1_u64 << self.bits()) as f32
    }

    /// The sea's level, or one that nothing is under.
    pub(super) fn sea(&self) -> f32 {
        self.world.sea_level.unwrap_or(-1e30)
    }

    /// A cell's column and row in the world.
    pub(super) fn place(&self, cell: usize) -> I64Vec2 {
        I64Vec2::new(
            self.grid.x0 + (cell % self.grid.width) as i64,
            self.grid.y0 + (cell / self.grid.width) as i64,
        )
    }

    pub(super) fn spot(&self, cell: usize) -> Spot {
        self.place(cell) << self.bits()
    }

    /// The key of the cell at a column and a row of the grid, which its copies share.
    #[inline(always)]
    pub(super) fn key(&self, column: usize, row: usize) -> Key {
        self.tiling.key(self.key, self.grid.x0 + column as i64, self.grid.y0 + row as i64)
    }

    pub(super) fn cell_key(&self, cell: usize) -> Key {
        self.key(cell % self.grid.width, cell / self.grid.width)
    }

    /// A spot's key, which is the same at every level.
    pub(super) fn spot_key(&self, spot: Spot) -> Key {
        self.spots.key(self.spot_key, spot.x, spot.y)
    }

    /// The cells from one spot to another.
    #[inline(always)]
    pub(super) fn between(&self, from: Spot, to: Spot) -> Vec2 {
        (to - from).as_vec2() / self.side()
    }

    /// The spot that is some cells from another.
    #[inline(always)]
    pub(super) fn moved(&self, spot: Spot, cells: Vec2) -> Spot {
        spot + (cells * self.side()).as_i64vec2()
    }

    /// The grid's column and row to the south-west of a spot, and the share of a cell beyond those.
    #[inline(always)]
    pub(super) fn locate(&self, spot: Spot) -> (I64Vec2, Vec2) {
        let place = spot >> self.bits();
        (place - I64Vec2::new(self.grid.x0, self.grid.y0), self.between(place << self.bits(), spot))
    }

    /// Whether a spot is in the square of one of a grid's cells.
    pub(super) fn holds(&self, grid: Grid, spot: Spot) -> bool {
        let place = (spot >> self.bits()) - I64Vec2::new(grid.x0, grid.y0);
        (0..grid.width as i64).contains(&place.x) && (0..grid.height as i64).contains(&place.y)
    }

    /// In metres.
    pub(super) fn point(&self, spot: Spot) -> [f64; 2] {
        (spot.as_dvec2() * (self.grid.step / f64::from(self.side()))).into()
    }

    /// Some values for each cell, interpolated at a spot. Beyond the grid its edge continues.
    #[inline(always)]
    pub(super) fn sample(&self, values: &[f32], spot: Spot) -> f32 {
        let (place, beyond) = self.locate(spot);
        let (width, height) = (self.grid.width, self.grid.height);
        let at = place.y.clamp(0, height as i64 - 2) as usize * width
            + place.x.clamp(0, width as i64 - 2) as usize;
        let [south, north] = [at, at + width].map(|at| lerp(values[at], values[at + 1], beyond.x));
        lerp(south, north, beyond.y)
    }

    /// The columns and the rows that are within some cells of the tile, but never the grid's rim.
    pub(super) fn zone(&self, margin: usize) -> [Range<usize>; 2] {
        let inset = ((self.own.x0 - self.grid.x0) as usize).saturating_sub(margin).max(1);
        [self.grid.width, self.grid.height].map(|side| inset..side - inset)
    }

    /// Each cell of a [zone](Frame::zone), a row at a time.
    pub(super) fn cells(&self, margin: usize) -> impl Iterator<Item = usize> + use<> {
        let ([columns, rows], width) = (self.zone(margin), self.grid.width);
        rows.flat_map(move |row| row * width + columns.start..row * width + columns.end)
    }

    /// A value for each cell of the tile and a margin around it.
    pub(super) fn field(&self, margin: usize, value: impl Fn(usize) -> f32) -> Field {
        let grid = self.own.grow(margin);
        Field::from_rows(grid, |row, values| {
            let cells = self.grid.index(grid.x0, grid.y0 + row as i64)..;
            values.iter_mut().zip(cells).for_each(|(own, cell)| *own = value(cell));
        })
    }

    /// The rise per metre at a cell that is not on the rim.
    #[inline(always)]
    pub(super) fn slope(&self, heights: &[f32], cell: usize) -> f32 {
        let [east, north] =
            [1, self.grid.width].map(|offset| heights[cell + offset] - heights[cell - offset]);
        Vec2::new(east, north).length() / (2.0 * self.step)
    }
}

/// From -1 to 1.
#[inline(always)]
pub(super) fn signed(key: Key) -> f32 {
    2.0 * key.unit() - 1.0
}

/// A direction, turned to the left by some radians.
pub(super) fn turned(direction: Vec2, angle: f32) -> Vec2 {
    let (sine, cosine) = ecotone_core::math::libm::sincosf(angle);
    Vec2::new(cosine, sine).rotate(direction)
}
