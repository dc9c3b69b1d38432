//! The cells of one size class: what they are offered, what larger discs bar, and what they end up with.

use std::ops::Range;

use ecotone_core::{Grid, Key, Rect, Simd, Tiling, Wrap};

use super::rounds::{Block, DARTS, LANES, Planes, REACH, UNITS, bits_where, each_bit};
use super::{Disc, Portion, SizeClass};

const NO_BLOCK: u32 = u32::MAX;

/// One row of a class's cells, to be offered discs.
pub struct Row<'a> {
    lattice: &'a mut Lattice,
    number: usize,
    key: Key,
    simd: Simd,
}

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
    let bits = u64::from(hash).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 29)).wrapping_mul(0x94d0_49bb_1331_11eb);
    let bits = bits ^ (bits >> 32);
    [bits as u16, (bits >> 16) as u16, (bits >> 32) as u16, (bits >> 48) as u16]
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
        let (row, limit) = (line_hash(self.key), (f64::from(most) * 1.001 * 4_294_967_296.0) as u32);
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
                        let mut left = (hashes[lane] >> 8) as i32 as f32 / 16_777_216.0;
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
        let (run, lane) = (offset / LANES, offset % LANES);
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
    disc: u32,
    run: u32,
    row: u32,
    lanes: u32,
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
        (self.class, self.key, self.tiling, self.cells) = (class, key, tiling, cells);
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
            let (key, first) = (self.row_key(number), self.blocks.len());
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
        let (fronts, per_metre) =
            (first.row..=last.row + 2 * (DARTS + 1), (f64::from(UNITS / 2) / self.cells.step) as f32);
        self.planes.fit([self.cells.x0, self.cells.y0], self.runs);
        simd.run(
            #[inline(always)]
            || {
                self.bar(discs);
                let (live, starts) = self.live();
                // The rounds move north together, each two rows behind the one before it, which is as far
                // as a round looks. So the rows in use stay in the cache from the first round to the last.
                for front in fronts {
                    for round in 0..DARTS + 2 {
                        let Some(&[from, to, ..]) = starts.get(front.wrapping_sub(2 * round)..) else {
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
        let (mut live, mut starts, mut count) = (vec![0; self.blocks.len() + 1], vec![0], 0);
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
        const BATCH: usize = 256;
        /// In cells, more than the radius of any disc of this class.
        const WIDEST: f64 = 1.01;
        let (cells, mut bars, mut count) = (self.cells, vec![Bar::default(); BATCH + self.cells.height], 0);
        let scale = [1.0 / self.tiling.width, 1.0 / self.tiling.height, 0.5 / cells.step];
        let place = |disc: &Disc| [disc.x * scale[0], disc.y * scale[1], f64::from(disc.spacing) * scale[2]];
        for (disc, number) in discs.iter().zip(0..) {
            let [x, y, radius] = place(disc);
            let around = |centre: f64, count: usize| {
                let clamp = |cell: f64| (cell as i32).clamp(0, count as i32) as usize;
                clamp(centre - radius - WIDEST)..clamp(centre + radius + WIDEST + 1.0)
            };
            let (columns, rows) =
                (around(x - cells.x0 as f64, cells.width), around(y - cells.y0 as f64, cells.height));
            for (run, near) in runs_over(columns) {
                let open = &self.open[run * cells.height..][rows.clone()];
                for (open, row) in open.iter().zip(rows.start as u32..) {
                    bars[count] = Bar { disc: number, run: run as u32, row, lanes: open & near };
                    count += usize::from(open & near != 0);
                }
                if count >= BATCH {
                    self.apply(&bars[..std::mem::take(&mut count)], |number| place(&discs[number]));
                }
            }
        }
        self.apply(&bars[..count], |number| place(&discs[number]));
    }

    /// `place` gives a numbered disc's x, y and radius, in cells.
    #[inline(always)]
    fn apply(&mut self, bars: &[Bar], place: impl Fn(usize) -> [f64; 3]) {
        let (cells, per_metre) = (self.cells, (0.5 / self.cells.step) as f32);
        for Bar { disc, run, row, lanes } in bars {
            let (run, row, [x, y, radius]) = (*run as usize, *row as usize, place(*disc as usize));
            let block = &mut self.blocks[self.slots[row * self.runs + run] as usize];
            // The thousandth of a cell outweighs the rounding of f32.
            let (radius, south) =
                (radius as f32 * 1.000_001 + 0.001, ((cells.y0 + row as i64) as f64 - y) as f32);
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
        let (block, tiling, cells) = (&self.blocks[number], self.tiling, self.cells);
        let (row, row_key) = (cells.y0 + block.row as i64, self.row_key(block.row).with(u64::MAX));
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
