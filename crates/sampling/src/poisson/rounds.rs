//! The rounds of one size class, on blocks of 32 cells.
//!
//! Positions are 16-bit numbers in 1/8192 of a cell that wrap every eight cells. Neighbours are
//! under three cells apart, so their wrapped difference is their true one, anywhere in the world.

use ecotone_core::Key;

/// Six rounds cover 0.47 of the ground; twelve would reach 0.49 in twice the time.
pub(super) const ROUNDS: usize = 6;
/// Cells that a result depends on: two for the first round, and four for each later one.
pub(super) const REACH: usize = 4 * ROUNDS - 2;
pub(super) const UNITS: i32 = 8192;
pub(super) const LANES: usize = 32;
/// A block's cells and two more on each side.
const WINDOW: usize = LANES + 4;
/// The priority of an accepted disc. An empty cell's is 0.
pub(super) const ACCEPTED: i16 = i16::MAX;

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
pub(super) struct Block {
    pub(super) column: i64,
    pub(super) row: i64,
    /// Where its first cell is in the planes.
    pub(super) at: usize,
    pub(super) hash: [u32; LANES],
    /// A bit for each round in which the cell may still try.
    pub(super) rounds: Lanes,
    pub(super) spacing: [f32; LANES],
    pub(super) tag: [u32; LANES],
}

/// The candidate or accepted disc of each cell, with a border of empty cells.
#[derive(Default)]
pub(super) struct Planes {
    pub(super) stride: usize,
    pub(super) x: Vec<i16>,
    pub(super) y: Vec<i16>,
    pub(super) radius: Vec<i16>,
    /// All 0 between classes, so that only the blocks in use are ever touched.
    pub(super) priority: Vec<i16>,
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

/// Sparse blocks soon have none, and then need no test.
#[inline(always)]
fn has_candidate(priorities: &Lanes) -> bool {
    // Adding 1 wraps an accepted disc's priority to the least.
    priorities.iter().fold(0, |most, priority| priority.wrapping_add(1).max(most)) > 1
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
    pub(super) fn propose(&mut self, block: &Block, round: usize) {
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
        if round > 0 && has_candidate(&priority) {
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
    pub(super) fn accept(&mut self, block: &Block) {
        if !has_candidate(lanes(&self.priority, block.at)) {
            return;
        }
        let rivals = self.rivals(block.at, lanes(&self.x, block.at), lanes(&self.y, block.at));
        for (priority, rival) in self.priority[block.at..][..LANES].iter_mut().zip(rivals) {
            *priority = if *priority > rival { ACCEPTED } else { *priority };
        }
    }
}
