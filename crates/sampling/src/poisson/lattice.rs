//! The rounds of one size class, on blocks of 32 cells.
//!
//! Positions are 16-bit numbers in 1/8192 of a cell that wrap every eight cells. Neighbours are
//! under three cells apart, so their wrapped difference is their true one, anywhere in the world.

use ecotone_core::math::floor;
use ecotone_core::{Grid, Key, Rect, Simd};

use super::{Disc, Portion, SizeClass};

/// Six rounds cover 0.47 of the ground; twelve would reach 0.49 in twice the time.
pub(super) const ROUNDS: usize = 6;
/// Cells that a result depends on: two for the first round, and four for each later one.
pub(super) const REACH: usize = 4 * ROUNDS - 2;
pub(super) const UNITS: i32 = 8192;
const LANES: usize = 32;
/// A block's cells and two more on each side.
const WINDOW: usize = LANES + 4;
/// The priority of an accepted disc. An empty cell's is 0.
const ACCEPTED: i16 = i16::MAX;
const NO_BLOCK: u32 = u32::MAX;

type Lanes = [i16; LANES];

/// What a cell's candidates are drawn from. Its key's own bits decide what it is offered, so they are stirred.
#[inline(always)]
pub(super) fn cell_hash(key: Key) -> u32 {
    (key.bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// A round's candidate in a cell: its offsets east and north in units, and its priority.
#[inline(always)]
pub(super) fn candidate(hash: u32, round: usize) -> (i16, i16, i16) {
    unpack(scramble(hash, round))
}

#[inline(always)]
fn scramble(hash: u32, round: usize) -> u32 {
    // Wellons' "lowbias32" mixer.
    let z = hash.wrapping_add((round as u32).wrapping_mul(0x9e37_79b9));
    let z = (z ^ (z >> 16)).wrapping_mul(0x7feb_352d);
    let z = (z ^ (z >> 15)).wrapping_mul(0x846c_a68b);
    z ^ (z >> 16)
}

#[inline(always)]
fn unpack(z: u32) -> (i16, i16, i16) {
    let (low, high) = (z as u16, (z >> 16) as u16);
    (((low & 0x7ff) << 2) as i16, ((high & 0x7ff) << 2) as i16, (((low >> 11) << 5 | high >> 11) + 1) as i16)
}

/// Thirty-two cells of a row, of which at least one was offered a disc.
#[derive(Clone)]
struct Block {
    column: i64,
    row: i64,
    /// Where its first cell is in the planes.
    at: usize,
    hash: [u32; LANES],
    /// A bit for each round in which the cell may still try.
    rounds: Lanes,
    spacing: [f32; LANES],
    tag: [u32; LANES],
}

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

    /// The row's cells. Cell `column` spans from `column` to `column + 1` times [`SizeClass::cell`].
    #[inline]
    pub fn columns(&self) -> std::ops::Range<i64> {
        self.lattice.cells.x0..self.lattice.cells.x0 + self.lattice.cells.width as i64
    }

    /// The y of the row's middle, in metres.
    #[inline]
    pub fn y(&self) -> f64 {
        self.lattice.cells.y(self.number) + self.lattice.cells.step / 2.0
    }

    /// Random bits for a cell, to decide what to offer it.
    #[inline(always)]
    pub fn key(&self, column: i64) -> Key {
        self.key.with(column as u64)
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

/// The candidate or accepted disc of each cell, with a border of empty cells.
#[derive(Default)]
struct Planes {
    stride: usize,
    x: Vec<i16>,
    y: Vec<i16>,
    radius: Vec<i16>,
    /// All 0 between classes, so that only the blocks in use are ever touched.
    priority: Vec<i16>,
}

#[inline(always)]
fn lanes<const N: usize>(plane: &[i16], at: usize) -> &[i16; N] {
    plane[at..].first_chunk().expect("the planes have a border")
}

/// The square over 65536, rounded down: one instruction in each vector set.
#[inline(always)]
fn square(value: i16) -> i16 {
    ((i32::from(value) * i32::from(value)) >> 16) as i16
}

impl Planes {
    /// For each disc, the highest priority among the neighbours that it touches.
    #[inline(always)]
    fn rivals(&self, at: usize, x: &Lanes, y: &Lanes) -> Lanes {
        let radius: &Lanes = lanes(&self.radius, at);
        let mut highest = [0; LANES];
        for row in 0..5 {
            let start = at + row * self.stride - 2 * self.stride - 2;
            let (xs, ys) = (lanes::<WINDOW>(&self.x, start), lanes::<WINDOW>(&self.y, start));
            let (radii, priorities) =
                (lanes::<WINDOW>(&self.radius, start), lanes::<WINDOW>(&self.priority, start));
            // A disc is not its own rival.
            let own = if row == 2 { 0 } else { -1 };
            for lane in 0..LANES {
                let touched = |other: usize| {
                    // Squares round down and a tie counts as a touch, so no pair is ever too close.
                    let (dx, dy) = (x[lane].wrapping_sub(xs[other]), y[lane].wrapping_sub(ys[other]));
                    let apart = square(dx).wrapping_add(square(dy))
                        > square(i16::wrapping_add(radius[lane], radii[other]));
                    priorities[other] & i16::from(apart).wrapping_sub(1)
                };
                let sides =
                    touched(lane).max(touched(lane + 1)).max(touched(lane + 3).max(touched(lane + 4)));
                highest[lane] = highest[lane].max(sides).max(touched(lane + 2) & own);
            }
        }
        highest
    }

    /// Writes a round's candidates, but for those that touch an accepted disc.
    #[inline(always)]
    fn propose(&mut self, block: &Block, round: usize) {
        // `array::map` is not inlined, and would run without the vector instructions.
        let (mut x, mut y): (Lanes, Lanes) = (*lanes(&self.x, block.at), *lanes(&self.y, block.at));
        let mut priority: Lanes = *lanes(&self.priority, block.at);
        let west = (block.column as i16).wrapping_mul(UNITS as i16);
        let south = (block.row as i16).wrapping_mul(UNITS as i16);
        let mut drawn = [0; LANES];
        for (drawn, hash) in drawn.iter_mut().zip(&block.hash) {
            *drawn = scramble(*hash, round);
        }
        // Masks, because a branch here would keep the loop from being vectorised.
        for lane in 0..LANES {
            let (east, north, rank) = unpack(drawn[lane]);
            let west = west.wrapping_add((lane as i16).wrapping_mul(UNITS as i16));
            let held = i16::from(priority[lane] == ACCEPTED).wrapping_neg();
            let allowed = ((block.rounds[lane] >> round) & 1).wrapping_neg();
            x[lane] = (x[lane] & held) | (west.wrapping_add(east) & !held);
            y[lane] = (y[lane] & held) | (south.wrapping_add(north) & !held);
            priority[lane] = (ACCEPTED & held) | (rank & allowed);
        }
        if round > 0 {
            let rivals = self.rivals(block.at, &x, &y);
            for lane in 0..LANES {
                priority[lane] = if rivals[lane] == ACCEPTED { 0 } else { priority[lane] };
            }
        }
        self.x[block.at..][..LANES].copy_from_slice(&x);
        self.y[block.at..][..LANES].copy_from_slice(&y);
        self.priority[block.at..][..LANES].copy_from_slice(&priority);
    }

    /// Accepts the candidates that outrank all they touch. Doing so in place is safe: whatever
    /// touches a winner has lost to it already.
    #[inline(always)]
    fn accept(&mut self, block: &Block) {
        let rivals = self.rivals(block.at, lanes(&self.x, block.at), lanes(&self.y, block.at));
        for (priority, rival) in self.priority[block.at..][..LANES].iter_mut().zip(rivals) {
            *priority = if *priority > rival { ACCEPTED } else { *priority };
        }
    }
}

/// The cells of one class over one area.
pub(super) struct Lattice {
    class: SizeClass,
    key: Key,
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
        key: Key,
        area: Rect,
        offer: &mut impl FnMut(&mut Row<'_>),
    ) {
        (self.class, self.key, self.cells) = (class, key, Grid::cover(area, class.cell()).grow(REACH));
        let runs = self.cells.width.div_ceil(LANES);
        self.planes.stride = (runs + 1) * LANES;
        self.blocks.clear();
        self.slots.clear();
        self.slots.resize(runs * self.cells.height, NO_BLOCK);
        for number in 0..self.cells.height {
            let key = key.with((self.cells.y0 + number as i64) as u64);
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
        let (x, y, radius) =
            (disc.x / cells.step, disc.y / cells.step, f64::from(disc.spacing) / cells.step / 2.0);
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
        let unit = self.cells.step / f64::from(UNITS);
        let metres = |cell: i64, wrapped: i16| {
            (cell * i64::from(UNITS) + i64::from(i32::from(wrapped) & (UNITS - 1))) as f64 * unit
        };
        for block in &self.blocks {
            let priorities = &mut self.planes.priority[block.at..][..LANES];
            let mut accepted =
                (0..LANES).fold(0_u32, |bits, lane| bits | u32::from(priorities[lane] == ACCEPTED) << lane);
            priorities.fill(0);
            let row_key = self.key.with(block.row as u64);
            while accepted != 0 {
                let lane = accepted.trailing_zeros() as usize;
                accepted &= accepted - 1;
                let column = block.column + lane as i64;
                let x = metres(column, self.planes.x[block.at + lane]);
                let y = metres(block.row, self.planes.y[block.at + lane]);
                if area.contains(x, y) {
                    let key = row_key.with(column as u64).with(1);
                    discs.push(Disc { x, y, spacing: block.spacing[lane], tag: block.tag[lane], key });
                }
            }
        }
    }
}
