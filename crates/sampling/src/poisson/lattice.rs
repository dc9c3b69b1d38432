//! The cells of one size class: what they are offered, what larger discs bar, and what they end up with.
//!
//! Most cells of a sparse class are offered nothing. So each row is split into **runs** of 32 cells, and only a run with
//! an offer gets a [`Block`]. A class goes through three steps: [`Lattice::lay`] takes the offers, [`Lattice::bar`]
//! takes away the darts that would touch larger discs, and [`Lattice::settle`] runs the rounds.

use std::ops::Range;

use ecotone_core::{Grid, Key, Rect, Simd, Tiling, Wrap};

use super::class::SizeClass;
use super::disc::Disc;
use super::hashes::{cell_hash, draws, line_hash};
use super::portions::Portion;
use super::rounds::{Block, DARTS, LANES, Planes, REACH, ROUND_REACH, UNITS, bits_where, each_bit};

/// The slot of a run that was offered nothing.
const NO_BLOCK: u32 = u32::MAX;
/// How many values a cell's hash can have, and how many its top 24 bits can, which an `f32` holds exactly.
const HASHES: f64 = 4_294_967_296.0;
const SHORT_HASHES: f32 = 16_777_216.0;
/// A factor on a sum of chances that outweighs its rounding.
const CHANCE_ROUNDING: f64 = 1.001;
/// The steps that a block goes through: a round for each dart, one that settles the last, and its collection.
const STEPS: usize = DARTS + 2;
/// The bars that are listed before they are applied.
const BAR_BATCH: usize = 256;
/// In cells, more than the radius of any disc of the class being placed.
const MAX_RADIUS: f64 = 1.01;
/// A factor on a larger disc's radius, and cells added to it, that outweigh the rounding of `f32`.
const RADIUS_ROUNDING: f32 = 1.000_001;
const RADIUS_SLACK: f32 = 0.001;

/// One row of a class's cells, to be offered discs.
pub struct Row<'a> {
    lattice: &'a mut Lattice,
    number: usize,
    key: Key,
    simd: Simd,
}

impl Row<'_> {
    /// The size class that is being placed.
    #[inline]
    pub fn class(&self) -> SizeClass {
        self.lattice.class
    }

    /// The row's cells. Cell `column` spans from `column` to `column + 1` times [`Row::cell_width`].
    #[inline]
    pub fn columns(&self) -> Range<i64> {
        self.lattice.cells.x0..self.lattice.cells.x0 + self.lattice.cells.width as i64
    }

    /// The y of the row's middle, in metres.
    #[inline]
    pub fn y(&self) -> f64 {
        ((self.lattice.cells.y0 + self.number as i64) as f64 + 0.5) * self.lattice.tiling.height
    }

    /// The width of a cell, in metres.
    #[inline]
    pub fn cell_width(&self) -> f64 {
        self.lattice.tiling.width
    }

    /// Random bits for a cell, to decide what to offer it.
    #[inline(always)]
    pub fn key(&self, column: i64) -> Key {
        self.key.with(self.lattice.tiling.column(column) as u64)
    }

    /// Offers each of some cells one of a list of portions of this row's class, or none, by their chances. The tag is
    /// the portion's member. `list` is given 16 random bits, and the chances in what it gives sum to `most` or less.
    #[inline(always)]
    pub fn offer_among<'p>(&mut self, columns: Range<i64>, most: f32, list: impl Fn(u16) -> &'p [Portion]) {
        // A cell's hash, as a share of all hashes, is its draw. One over `most` can pick nothing, so a whole run is
        // first sifted by one comparison of vectors.
        let limit = (f64::from(most) * CHANCE_ROUNDING * HASHES) as u32;
        let row = line_hash(self.key);
        let offsets =
            (columns.start - self.lattice.cells.x0) as usize..(columns.end - self.lattice.cells.x0) as usize;
        self.simd.run(
            #[inline(always)]
            || {
                for (run, within) in runs_over(offsets) {
                    let mut hashes = self.lattice.hashes[run];
                    hashes.iter_mut().for_each(|hash| *hash = cell_hash(*hash, row));
                    let hits = within & bits_where(|lane| hashes[lane] <= limit);
                    if hits == 0 {
                        continue;
                    }
                    let block = self.lattice.block(run, self.number);
                    for lane in each_bit(hits) {
                        let mut left = (hashes[lane] >> 8) as i32 as f32 / SHORT_HASHES;
                        let [east, north, size, own] = draws(hashes[lane]);
                        for portion in list(own) {
                            left -= portion.chance;
                            if left < 0.0 {
                                block.put(lane, [east, north], portion.spacing(size), portion.member as u32);
                                break;
                            }
                        }
                    }
                }
            },
        );
    }

    /// Offers a cell a disc of this row's class, in place of any that it was offered before.
    #[inline(always)]
    pub fn offer(&mut self, column: i64, spacing: f32, tag: u32) {
        debug_assert!(f64::from(spacing) <= self.class().spacings().max);
        let offset = (column - self.lattice.cells.x0) as usize;
        let run = offset / LANES;
        let lane = offset % LANES;
        let [east, north, ..] = draws(cell_hash(self.lattice.hashes[run][lane], line_hash(self.key)));
        self.lattice.block(run, self.number).put(lane, [east, north], spacing, tag);
    }
}

/// Each run of 32 cells that some columns touch, with a bit for each of those in it.
#[inline(always)]
fn runs_over(columns: Range<usize>) -> impl Iterator<Item = (usize, u32)> {
    (columns.start / LANES..columns.end.div_ceil(LANES)).map(move |run| {
        let below = |column: usize| ((1_u64 << column.saturating_sub(run * LANES).min(LANES)) - 1) as u32;
        (run, below(columns.end) & !below(columns.start))
    })
}

/// Some cells of one run that a larger disc may touch.
#[derive(Clone, Copy, Default)]
struct Bar {
    /// The larger disc's number.
    disc: u32,
    run: u32,
    row: u32,
    /// A bit for each of the cells.
    lanes: u32,
}

/// Turns a disc's metres into a lattice's cells.
#[derive(Clone, Copy)]
struct ToCells([f64; 3]);

impl ToCells {
    /// A disc's x, y and radius, in cells.
    #[inline(always)]
    fn of(self, disc: &Disc) -> [f64; 3] {
        [disc.x * self.0[0], disc.y * self.0[1], f64::from(disc.spacing) * self.0[2]]
    }
}

/// Which of `count` cells along one axis can hold a disc that touches a larger one. All lengths are in cells.
#[inline(always)]
fn cells_near(centre: f64, radius: f64, count: usize) -> Range<usize> {
    let [start, end] = [centre - radius - MAX_RADIUS, centre + radius + MAX_RADIUS + 1.0];
    (start as i32).clamp(0, count as i32) as usize..(end as i32).clamp(0, count as i32) as usize
}

/// The cells of one class over one area.
pub(super) struct Lattice {
    class: SizeClass,
    key: Key,
    tiling: Tiling,
    /// The cells in use. Its step is their size before any stretching.
    cells: Grid,
    /// Each column's [`line_hash`].
    hashes: Vec<[u32; LANES]>,
    /// The blocks in a row.
    runs: usize,
    blocks: Vec<Block>,
    /// For each run of 32 cells, its number in `blocks`.
    slots: Vec<u32>,
    /// For each run, from south to north and then eastward: its cells that were offered a disc and are not wholly barred.
    open: Vec<u32>,
    planes: Planes,
}

impl Default for Lattice {
    fn default() -> Self {
        Self {
            class: SizeClass::of(1.0),
            key: Key::default(),
            tiling: Wrap::default().tiling(1.0),
            cells: Grid::within(Rect::new(0.0, 0.0, 0.0, 0.0), 1.0),
            hashes: Vec::new(),
            runs: 0,
            blocks: Vec::new(),
            slots: Vec::new(),
            open: Vec::new(),
            planes: Planes::default(),
        }
    }
}

impl Lattice {
    /// Lays out the cells that decide the discs in `area`, and takes the offers for them.
    pub(super) fn lay(
        &mut self,
        simd: Simd,
        class: SizeClass,
        tiling: Tiling,
        key: Key,
        area: Rect,
        offer: &mut impl FnMut(&mut Row<'_>),
    ) {
        let (columns, rows) = tiling.cells(area);
        let cells = Grid {
            step: class.cell(),
            x0: columns.start,
            y0: rows.start,
            width: columns.count(),
            height: rows.count(),
        };
        let cells = cells.grow(REACH);
        self.class = class;
        self.key = key;
        self.tiling = tiling;
        self.cells = cells;
        self.runs = cells.width.div_ceil(LANES);
        let hash = |column: i64| line_hash(key.with(0).with(tiling.column(column) as u64));
        self.hashes = (cells.x0..)
            .step_by(LANES)
            .take(self.runs)
            .map(|first| std::array::from_fn(|lane| hash(first + lane as i64)))
            .collect();
        self.blocks.clear();
        self.slots.clear();
        self.slots.resize(self.runs * cells.height, NO_BLOCK);
        self.open.clear();
        self.open.resize(self.slots.len(), 0);
        for number in 0..cells.height {
            let key = self.row_key(number);
            let first = self.blocks.len();
            offer(&mut Row { lattice: self, number, key, simd });
            for block in &self.blocks[first..] {
                self.open[block.column / LANES * cells.height + number] = block.open;
            }
        }
    }

    #[inline(always)]
    fn row_key(&self, number: usize) -> Key {
        self.key.with(1).with(self.tiling.row(self.cells.y0 + number as i64) as u64)
    }

    /// A run's block, which is made when it is first asked for.
    #[inline(always)]
    fn block(&mut self, run: usize, row: usize) -> &mut Block {
        let slot = &mut self.slots[row * self.runs + run];
        if *slot == NO_BLOCK {
            *slot = self.blocks.len() as u32;
            self.blocks.push(Block::new(run * LANES, row));
        }
        &mut self.blocks[*slot as usize]
    }

    /// Runs the rounds, keeping clear of `discs`, and adds to those the new ones that lie in `area`.
    pub(super) fn settle(&mut self, simd: Simd, area: Rect, discs: &mut Vec<Disc>) {
        let (Some(first), Some(last)) = (self.blocks.first(), self.blocks.last()) else { return };
        let fronts = first.row..=last.row + ROUND_REACH * (STEPS - 1);
        // Turns a spacing in metres into a radius in units.
        let per_metre = (f64::from(UNITS / 2) / self.cells.step) as f32;
        self.planes.fit([self.cells.x0, self.cells.y0], self.runs);
        simd.run(
            #[inline(always)]
            || {
                self.bar(discs);
                let (live, starts) = self.live();
                // The rounds move north together, each two rows behind the one before it, which is as far
                // as a round looks. So the rows in use stay in the cache from the first round to the last.
                for front in fronts {
                    for round in 0..STEPS {
                        let Some(&[from, to, ..]) = starts.get(front.wrapping_sub(ROUND_REACH * round)..)
                        else {
                            continue;
                        };
                        for number in live[from..to].iter().map(|number| *number as usize) {
                            match round {
                                0 => self.planes.start(&mut self.blocks[number], per_metre),
                                1..=DARTS => self.planes.advance(&mut self.blocks[number], round),
                                _ => self.collect(number, area, discs),
                            }
                        }
                    }
                }
            },
        );
    }

    /// The numbers of the blocks that have a dart to throw, and where each row's start among those.
    #[inline(always)]
    fn live(&self) -> (Vec<u32>, Vec<usize>) {
        // Every slot is written, and the count moves on only past a live one. That needs no branch, and one spare place.
        let mut live = vec![0; self.blocks.len() + 1];
        let mut starts = vec![0];
        let mut count = 0;
        for (row, slots) in self.slots.chunks(self.runs).enumerate() {
            for (run, slot) in slots.iter().enumerate() {
                live[count] = *slot;
                count += usize::from(self.open[run * self.cells.height + row] != 0);
            }
            starts.push(count);
        }
        (live, starts)
    }

    /// Takes from the cells around some larger discs the darts that would touch them.
    #[inline(always)]
    fn bar(&mut self, discs: &[Disc]) {
        // Which cells are near a disc is hard to predict, and their blocks are seldom in the cache. So they are listed
        // without a branch, and then fetched many at once.
        let cells = self.cells;
        let to_cells = ToCells([1.0 / self.tiling.width, 1.0 / self.tiling.height, 0.5 / cells.step]);
        // A batch can overflow by one column of runs.
        let mut bars = vec![Bar::default(); BAR_BATCH + cells.height];
        let mut count = 0;
        for (disc, number) in discs.iter().zip(0..) {
            let [x, y, radius] = to_cells.of(disc);
            let columns = cells_near(x - cells.x0 as f64, radius, cells.width);
            let rows = cells_near(y - cells.y0 as f64, radius, cells.height);
            for (run, near) in runs_over(columns) {
                let open = &self.open[run * cells.height..][rows.clone()];
                for (open, row) in open.iter().zip(rows.start as u32..) {
                    bars[count] = Bar { disc: number, run: run as u32, row, lanes: open & near };
                    count += usize::from(open & near != 0);
                }
                if count >= BAR_BATCH {
                    self.apply(&bars[..count], discs, to_cells);
                    count = 0;
                }
            }
        }
        self.apply(&bars[..count], discs, to_cells);
    }

    /// Tests each dart of the cells in some bars against the bar's disc.
    #[inline(always)]
    fn apply(&mut self, bars: &[Bar], discs: &[Disc], to_cells: ToCells) {
        let cells = self.cells;
        // Turns a spacing in metres into a radius in cells.
        let per_metre = (0.5 / cells.step) as f32;
        for Bar { disc, run, row, lanes } in bars {
            let run = *run as usize;
            let row = *row as usize;
            let [x, y, radius] = to_cells.of(&discs[*disc as usize]);
            let radius = radius as f32 * RADIUS_ROUNDING + RADIUS_SLACK;
            let south = ((cells.y0 + row as i64) as f64 - y) as f32;
            let block = &mut self.blocks[self.slots[row * self.runs + run] as usize];
            for lane in each_bit(*lanes) {
                // Rounded for each cell, since where a run starts depends on the area.
                let west = ((cells.x0 + (run * LANES + lane) as i64) as f64 - x) as f32;
                block.bar(lane, [west, south], radius + block.spacing[lane] * per_metre);
            }
            self.open[run * cells.height + row] = block.open;
        }
    }

    /// Adds the discs of a numbered block that lie in `area`.
    #[inline(always)]
    fn collect(&mut self, number: usize, area: Rect, discs: &mut Vec<Disc>) {
        let Self { tiling, cells, .. } = *self;
        let block = &self.blocks[number];
        let row = cells.y0 + block.row as i64;
        let row_key = self.row_key(block.row).with(u64::MAX);
        self.planes.finish(
            block,
            #[inline(always)]
            |lane, [east, north]| {
                let column = cells.x0 + (block.column + lane) as i64;
                let x = (column as f64 + f64::from(east) / f64::from(UNITS)) * tiling.width;
                let y = (row as f64 + f64::from(north) / f64::from(UNITS)) * tiling.height;
                if area.contains(x, y) {
                    let key = row_key.with(tiling.column(column) as u64);
                    discs.push(Disc { x, y, spacing: block.spacing[lane], tag: block.tag[lane], key });
                }
            },
        );
    }
}
