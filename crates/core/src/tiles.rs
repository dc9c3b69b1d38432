//! The world-aligned tiles that a [tiled stage](crate::Job::tiled) runs on.

use std::ops::Range;

use crate::{Error, Grid, Key, Rect, Result, Wrap};

/// The most samples along a tile's side, its halo included: 256 MB of heights.
const MAX_SIDE: usize = 8192;
/// The most levels of detail. From a step of a millimetre, that many reach beyond any world.
const MAX_LEVELS: u32 = 40;
/// The steps, in metres, that a level may have. They are those that a [`Reach`](crate::Reach) may ask for.
const STEPS: std::ops::RangeInclusive<f64> = 1e-4..=1e9;

/// How a [tiled stage](crate::Job::tiled) divides the world.
///
/// Level 0 is the finest. Each further level has twice the step, and so tiles of twice the width.
///
/// ```
/// // Tiles of 512 m at a step of 4 m, of 1024 m at 8 m, and of 2048 m at 16 m.
/// let tiles = ecotone_core::Tiles::new(4.0, 128).with_halo(12).with_levels(3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiles {
    step: f64,
    samples: usize,
    halo: usize,
    /// That of the coarsest level, if it differs.
    first_halo: Option<usize>,
    /// In metres.
    overhang: f64,
    seen_up_to: f64,
    levels: u32,
    wrap: Wrap,
}

/// One tile of one level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// Its level of detail; 0 is the finest.
    pub level: u32,
    /// Its column; column 0 starts at the origin.
    pub column: i64,
    /// Its row.
    pub row: i64,
    /// The area that is kept of its result. The rest is its halo.
    pub area: Rect,
    /// The column and the row that it is a copy of, in a wrapping world.
    original: [i64; 2],
}

impl Tile {
    /// A key for this tile, which its copies in a wrapping world share.
    pub fn key(&self, key: Key) -> Key {
        key.with(self.level.into()).at(self.original[0], self.original[1])
    }
}

impl Tiles {
    /// One level of tiles, with this many samples a side at this step in metres, and no halo.
    ///
    /// In a wrapping world the step must divide the world, so take it from [`WorldInfo::fit`](crate::WorldInfo::fit).
    /// Tiles there are a little smaller if that makes a whole number of them fit.
    pub fn new(step: f64, samples: usize) -> Self {
        Self {
            step,
            samples,
            halo: 0,
            first_halo: None,
            overhang: 0.0,
            seen_up_to: f64::INFINITY,
            levels: 1,
            wrap: Wrap::default(),
        }
    }

    /// Each tile is made with this many more samples on each side, which are then thrown away.
    #[must_use]
    pub fn with_halo(self, samples: usize) -> Self {
        Self { halo: samples, ..self }
    }

    /// The coarsest level has this halo in place of the others'. With no coarser result to go by, it may have to see further.
    #[must_use]
    pub fn with_first_halo(self, samples: usize) -> Self {
        Self { first_halo: Some(samples), ..self }
    }

    /// A tile's paths and instances may reach this many metres, and two samples, beyond it. Readers get them from all the
    /// tiles that are so near, so only one tile need give each, and only one may give an instance.
    #[must_use]
    pub fn with_overhang(self, metres: f64) -> Self {
        Self { overhang: metres, ..self }
    }

    /// At a coarser step than this, in metres, its paths are left out, and so are its instances from the rasters that are made
    /// of them. They are too small to show there, and a map of a continent must not have to make them all.
    #[must_use]
    pub fn seen_up_to(self, step: f64) -> Self {
        Self { seen_up_to: step, ..self }
    }

    /// This many levels of detail. A wrapping world has only those whose step divides it.
    #[must_use]
    pub fn with_levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }
}

/// What the engine needs to run a tiled stage.
#[doc(hidden)]
impl Tiles {
    /// These tiles in a world, or why they cannot be used there.
    pub fn fitted(self, wrap: Wrap) -> Result<Self> {
        if !(0.0..=*STEPS.end()).contains(&self.overhang) || !(self.step..).contains(&self.seen_up_to) {
            return Err(Error::new(
                "tiles need an overhang of 0 m or more, and to be seen at their own step",
            ));
        }
        let halo = self.halo.max(self.first_halo.unwrap_or_default());
        if self.samples == 0 || self.samples.saturating_add(halo.saturating_mul(2)) > MAX_SIDE {
            return Err(Error::new(format!("a tile with its halo has from 1 to {MAX_SIDE} samples a side")));
        }
        if !(1..=MAX_LEVELS).contains(&self.levels) {
            return Err(Error::new(format!("tiles have from 1 to {MAX_LEVELS} levels")));
        }
        if let Some(step) =
            [0, self.levels - 1].map(|level| self.step(level)).iter().find(|it| !STEPS.contains(it))
        {
            return Err(Error::new(format!("it would run at a step of {step} m")));
        }
        match (0..self.levels).take_while(|level| wrap.is_divided_by(self.step(*level))).count() {
            0 => Err(Error::new(format!("its step of {} m does not divide the wrapping world", self.step))),
            levels => Ok(Self { levels: levels as u32, wrap, ..self }),
        }
    }

    pub fn levels(&self) -> u32 {
        self.levels
    }

    /// Metres between the samples of a level.
    pub fn step(&self, level: u32) -> f64 {
        self.step * (1_u64 << level) as f64
    }

    /// The level that serves a reader: the coarsest that is at least as fine as its step, or else the finest.
    pub fn level_for(&self, step: f64) -> u32 {
        (1..self.levels).take_while(|level| self.step(*level) <= step).last().unwrap_or(0)
    }

    /// The samples that a tile is made on: those that surround its area, and its halo.
    pub fn grid(&self, tile: &Tile) -> Grid {
        let halo = self.first_halo.filter(|_| tile.level + 1 == self.levels).unwrap_or(self.halo);
        Grid::cover(tile.area, self.step(tile.level)).grow(halo)
    }

    /// The samples of a level by which a tile's paths and instances may reach beyond it.
    pub fn overhang(&self, level: u32) -> usize {
        if self.overhang > 0.0 { (self.overhang / self.step(level)).ceil() as usize + 2 } else { 0 }
    }

    /// See [`Tiles::seen_up_to`].
    pub fn coarsest_reader(&self) -> f64 {
        self.seen_up_to
    }

    /// The tiles that hold any sample of a grid, a row at a time from the south. The grid has the level's step.
    pub fn over(&self, level: u32, grid: Grid) -> impl Iterator<Item = Tile> + use<> {
        let step = self.step(level);
        let across = Axis::new(self.samples, self.wrap.x, step);
        let along = Axis::new(self.samples, self.wrap.y, step);
        let columns = across.tiles(grid.x0, grid.width);
        along.tiles(grid.y0, grid.height).flat_map(move |row| {
            columns.clone().map(move |column| {
                let [x0, x1] = [column, column + 1].map(|edge| across.start(edge) as f64 * step);
                let [y0, y1] = [row, row + 1].map(|edge| along.start(edge) as f64 * step);
                let original = [across.original(column), along.original(row)];
                Tile { level, column, row, area: Rect::new(x0, y0, x1, y1), original }
            })
        })
    }
}

/// One axis of one level: every run of `samples` samples is shared as evenly as it can be among `tiles` tiles.
///
/// Without wrapping that is one tile to a run. With it, the run is the world's side, so that the tiles repeat with it.
#[derive(Clone, Copy)]
struct Axis {
    samples: i128,
    tiles: i128,
    wraps: bool,
}

impl Axis {
    fn new(tile_samples: usize, period: Option<f64>, step: f64) -> Self {
        let samples = period.map_or(tile_samples as u64, |period| (period / step).round() as u64);
        Self {
            samples: samples.into(),
            tiles: samples.div_ceil(tile_samples as u64).into(),
            wraps: period.is_some(),
        }
    }

    /// A tile's first sample.
    fn start(&self, tile: i64) -> i64 {
        (i128::from(tile) * self.samples).div_euclid(self.tiles) as i64
    }

    /// The last tile that starts at or before a sample.
    fn holding(&self, sample: i64) -> i64 {
        ((i128::from(sample) + 1) * self.tiles - 1).div_euclid(self.samples) as i64
    }

    fn tiles(&self, first: i64, count: usize) -> Range<i64> {
        if count == 0 { 0..0 } else { self.holding(first)..self.holding(first + count as i64 - 1) + 1 }
    }

    fn original(&self, tile: i64) -> i64 {
        if self.wraps { tile.rem_euclid(self.tiles as i64) } else { tile }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_is_in_one_tile_and_tiles_repeat_with_the_world() {
        // 61 is prime, so no tile size divides it.
        let tiles = Tiles::new(0.5, 8).with_levels(9).fitted(Wrap { x: Some(61.0), y: None }).unwrap();
        assert_eq!(tiles.levels(), 2);
        let grid = Grid { step: 1.0, x0: -130, y0: -9, width: 260, height: 20 };
        let all: Vec<Tile> = tiles.over(1, grid).collect();
        for [x, y] in (0..grid.len()).map(|at| grid.point(at)) {
            let holders: Vec<&Tile> = all.iter().filter(|tile| tile.area.contains(x, y)).collect();
            let copy = tiles.over(1, Grid::cover(Rect::new(x + 61.0, y, x + 61.0, y), 1.0)).next().unwrap();
            assert_eq!(holders.len(), 1, "{x}, {y}");
            assert_eq!(copy.area.x0, holders[0].area.x0 + 61.0);
            assert_eq!(copy.key(Key::default()), holders[0].key(Key::default()));
            assert!((7.0..=8.0).contains(&copy.area.width()));
        }
    }
}
