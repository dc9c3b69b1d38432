//! The cells of one size class: what they are offered, what larger discs bar, and what they end up with.

use ecotone_core::math::floor;
use ecotone_core::{Grid, Key, Rect, Simd, Tiling, Wrap};

use super::rounds::{ACCEPTED, Block, LANES, Planes, REACH, ROUNDS, UNITS, candidate, cell_hash};
use super::{Disc, Portion, SizeClass};

const NO_BLOCK: u32 = u32::MAX;

/// One row of a class's cells, to be offered discs.
pub struct Row<'a> {
    lattice: &'a mut Lattice,
    number: usize,
    key: Key,
}

impl Row<'_> {
    /// The size class that is being placed.
    #[inline]
    pub fn class(&self) -> SizeClass {
        self.lattice.class
    }

    /// The row's cells. Cell `column` spans from `column` to `column + 1` times [`Row::cell_width`].
    #[inline]
    pub fn columns(&self) -> std::ops::Range<i64> {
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

    /// Offers a cell one of some portions of this row's class, or none, by their chances. The tag is
    /// the portion's member. The low 16 bits of the cell's key are left for the caller.
    #[inline(always)]
    pub fn offer_one(&mut self, column: i64, portions: &[Portion]) {
        let key = self.key(column);
        let mut left = key.unit();
        for portion in portions {
            left -= portion.chance;
            if left < 0.0 {
                return self.offer(column, portion.spacing((key.bits() >> 16) as u16), portion.member as u32);
            }
        }
    }

    /// Offers a cell a disc of this row's class, in place of any that it was offered before.
    #[inline(always)]
    pub fn offer(&mut self, column: i64, spacing: f32, tag: u32) {
        debug_assert!(self.columns().contains(&column));
        debug_assert!(f64::from(spacing) <= self.class().spacings().max);
        let hash = cell_hash(self.key(column));
        let offset = (column - self.lattice.cells.x0) as usize;
        let (block, lane) = (self.lattice.block(offset / LANES, self.number), offset % LANES);
        (block.hash[lane], block.spacing[lane], block.tag[lane]) = (hash, spacing, tag);
        block.rounds[lane] = (1 << ROUNDS) - 1;
    }
}

/// The cells of one class over one area.
pub(super) struct Lattice {
    class: SizeClass,
    key: Key,
    tiling: Tiling,
    /// The cells in use. Its step is their size before any stretching.
    cells: Grid,
    blocks: Vec<Block>,
    /// For each run of 32 cells, its number in `blocks`.
    slots: Vec<u32>,
    planes: Planes,
}

impl Default for Lattice {
    fn default() -> Self {
        Self {
            class: SizeClass::of(1.0),
            key: Key::default(),
            tiling: Wrap::default().tiling(1.0),
            cells: Grid::within(Rect::new(0.0, 0.0, 0.0, 0.0), 1.0),
            blocks: Vec::new(),
            slots: Vec::new(),
            planes: Planes::default(),
        }
    }
}

impl Lattice {
    /// Lays out the cells that decide the discs in `area`, and takes the offers for them.
    pub(super) fn lay(
        &mut self,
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
        (self.class, self.key, self.tiling, self.cells) = (class, key, tiling, cells.grow(REACH));
        let runs = self.cells.width.div_ceil(LANES);
        self.planes.stride = (runs + 1) * LANES;
        self.blocks.clear();
        self.slots.clear();
        self.slots.resize(runs * self.cells.height, NO_BLOCK);
        for number in 0..self.cells.height {
            let key = key.with(tiling.row(self.cells.y0 + number as i64) as u64);
            offer(&mut Row { lattice: self, number, key });
        }
        let Planes { stride, x, y, radius, priority } = &mut self.planes;
        let length = (self.cells.height + 5) * *stride;
        if x.len() < length && !self.blocks.is_empty() {
            [x, y, radius, priority].into_iter().for_each(|plane| *plane = vec![0; length]);
        }
    }

    #[inline(always)]
    fn block(&mut self, run: usize, row: usize) -> &mut Block {
        let slot = &mut self.slots[row * self.cells.width.div_ceil(LANES) + run];
        if *slot == NO_BLOCK {
            *slot = self.blocks.len() as u32;
            self.blocks.push(Block {
                column: self.cells.x0 + (run * LANES) as i64,
                row: self.cells.y0 + row as i64,
                at: (row + 2) * self.planes.stride + (run + 1) * LANES,
                hash: [0; LANES],
                rounds: [0; LANES],
                spacing: [0.0; LANES],
                tag: [0; LANES],
            });
        }
        &mut self.blocks[*slot as usize]
    }

    /// Runs the rounds, keeping clear of the discs of larger classes.
    pub(super) fn settle(&mut self, simd: Simd, larger: &[Disc]) {
        if self.blocks.is_empty() {
            return;
        }
        simd.run(
            #[inline(always)]
            || {
                for disc in larger {
                    self.bar(disc);
                }
                let per_metre = (f64::from(UNITS / 2) / self.cells.step) as f32;
                for block in &self.blocks {
                    let radii = &mut self.planes.radius[block.at..][..LANES];
                    for (radius, spacing) in radii.iter_mut().zip(block.spacing) {
                        *radius = (spacing * per_metre) as i16 + 1;
                    }
                }
                // The rounds move north together, each two rows behind the step before it, which is as far
                // as a step looks. So the rows in use stay in the cache from the first round to the last.
                let mut next = [0; 2 * ROUNDS];
                let (first, last) = (self.blocks[0].row, self.blocks[self.blocks.len() - 1].row);
                for front in first..=last + 4 * ROUNDS as i64 {
                    for (step, next) in next.iter_mut().enumerate() {
                        while let Some(block) =
                            self.blocks.get(*next).filter(|block| block.row + 2 * step as i64 <= front)
                        {
                            if step % 2 == 0 {
                                self.planes.propose(block, step / 2)
                            } else {
                                self.planes.accept(block)
                            }
                            *next += 1;
                        }
                    }
                }
            },
        );
    }

    /// Takes from the cells around a larger disc the rounds in which they would touch it.
    #[inline(always)]
    fn bar(&mut self, disc: &Disc) {
        let cells = self.cells;
        let (x, y, radius) = (
            disc.x / self.tiling.width,
            disc.y / self.tiling.height,
            f64::from(disc.spacing) / cells.step / 2.0,
        );
        let around = |centre: f64, first: i64, count: usize| {
            let clamp = |cell: i64| (cell - first).clamp(0, count as i64) as usize;
            clamp(floor(centre - radius - 1.01))..clamp(floor(centre + radius + 1.01) + 1)
        };
        let (columns, runs) = (around(x, cells.x0, cells.width), cells.width.div_ceil(LANES));
        // The thousandth of a cell outweighs the rounding of f32.
        let (radius_with_slack, per_metre) = (radius as f32 * 1.000_001 + 0.001, (0.5 / cells.step) as f32);
        for row in around(y, cells.y0, cells.height) {
            let dy = ((cells.y0 + row as i64) as f64 - y) as f32;
            for column in columns.clone() {
                let (slot, lane) = (self.slots[row * runs + column / LANES], column % LANES);
                let Some(block) = self.blocks.get_mut(slot as usize).filter(|block| block.rounds[lane] != 0)
                else {
                    continue;
                };
                let dx = ((cells.x0 + column as i64) as f64 - x) as f32;
                let needed = radius_with_slack + block.spacing[lane] * per_metre;
                let mut clear = 0;
                // Eight rounds fill a vector; the mask holds only the real ones.
                for round in 0..8 {
                    let (east, north, _) = candidate(block.hash[lane], round);
                    let (dx, dy) =
                        (dx + f32::from(east) / UNITS as f32, dy + f32::from(north) / UNITS as f32);
                    clear |= i32::from(dx * dx + dy * dy > needed * needed) << round;
                }
                block.rounds[lane] &= clear as i16;
            }
        }
    }

    /// Adds the accepted discs that lie in `area`, and empties the planes.
    pub(super) fn collect(&mut self, area: Rect, discs: &mut Vec<Disc>) {
        let tiling = self.tiling;
        let cells = |cell: i64, wrapped: i16| {
            cell as f64 + f64::from(i32::from(wrapped) & (UNITS - 1)) / f64::from(UNITS)
        };
        for block in &self.blocks {
            let priorities = &mut self.planes.priority[block.at..][..LANES];
            let mut accepted =
                (0..LANES).fold(0_u32, |bits, lane| bits | u32::from(priorities[lane] == ACCEPTED) << lane);
            priorities.fill(0);
            let row_key = self.key.with(tiling.row(block.row) as u64);
            while accepted != 0 {
                let lane = accepted.trailing_zeros() as usize;
                accepted &= accepted - 1;
                let column = block.column + lane as i64;
                let x = cells(column, self.planes.x[block.at + lane]) * tiling.width;
                let y = cells(block.row, self.planes.y[block.at + lane]) * tiling.height;
                if area.contains(x, y) {
                    let key = row_key.with(tiling.column(column) as u64).with(1);
                    discs.push(Disc { x, y, spacing: block.spacing[lane], tag: block.tag[lane], key });
                }
            }
        }
    }
}
