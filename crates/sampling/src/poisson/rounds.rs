//! The rounds of one size class, on blocks of 32 cells.
//!
//! This is dart throwing made parallel. All cells take each round at once, and read only what the last round left, so
//! no order among them matters. A cell's whole state is one number, its **priority**:
//!
//! | Priority | The cell | In the next round |
//! | --- | --- | --- |
//! | 0 | is empty | throws a dart, which becomes a claim if it touches no claim or disc |
//! | a dart's rank | holds a claim | is accepted if it outranks all that it touches, and is emptied otherwise |
//! | [`ACCEPTED`] | holds a disc | stays, since nothing outranks it |
//!
//! Either way, a cell needs only the highest priority that it touches. So one kernel with no branch serves all three.
//!
//! Positions are 16-bit numbers in 1/8192 of a cell that wrap every eight cells. Neighbours are
//! under three cells apart, so their wrapped difference is their true one, anywhere in the world.

use std::hint::black_box;

/// The rounds in which darts are thrown. One more settles the last of them.
pub(super) const DARTS: usize = 7;
/// The cells that a round looks away on each side. A class's spacings are under this many.
pub(super) const ROUND_REACH: usize = 2;
/// Cells that a result depends on: those of each round but the first, which tests nothing.
pub(super) const REACH: usize = ROUND_REACH * DARTS;
/// The units of position in a cell's side.
pub(super) const UNITS: i32 = 8192;
/// The cells in a block. Their 16-bit numbers fill the widest vector.
pub(super) const LANES: usize = 32;
/// The side of the square of cells that a round reads, which has the cell itself in the middle.
const SIDE: usize = 2 * ROUND_REACH + 1;
/// A block's cells, and those that a round reads on each side.
const WINDOW: usize = LANES + 2 * ROUND_REACH;
/// The rows that the planes hold, which outnumber those between the first round and the last.
const RING: usize = 32;
/// Up to this many cells of a block are quicker one by one than all together.
const MAX_OPEN_ONE_BY_ONE: u32 = 3;
/// The same for cells that have only to be carried into the next round, which costs less.
const MAX_CHANGED_ONE_BY_ONE: u32 = 12;
/// The priority of an accepted disc. An empty cell's is 0, and a claim's is between.
const ACCEPTED: i16 = i16::MAX;
/// From one dart of a cell to the next, in 1/65536 of it. This is Roberts' R2 sequence, which spreads them
/// evenly, so they find gaps sooner than random ones would.
const STRIDES: [u16; 2] = [49_471, 37_345];
/// Adding 2²³ to an `f32` leaves the nearest whole number in its low bits, in any vector set. This adds one more, so
/// that a radius is never rounded down.
const ROUND_UP: f32 = 8_388_609.0;

type Lanes = [i16; LANES];

/// A round's dart in a cell with these random bits: its offsets east and north in units, and its priority.
#[inline(always)]
pub(super) fn dart([east, north]: [u16; 2], round: usize) -> (i16, i16, i16) {
    let round = round as u16;
    // The top 11 bits of the sequence, as units.
    let offset =
        |random: u16, stride: u16| (random.wrapping_add(round.wrapping_mul(stride)) >> 5 << 2) as i16;
    // A hash of the cell and the round. Its top 14 bits, raised a little, lie between 0 and `ACCEPTED`.
    let rank =
        (east.wrapping_mul(0x6a09) ^ north).wrapping_mul(round.wrapping_mul(0x3c6e).wrapping_add(0x9e37));
    (offset(east, STRIDES[0]), offset(north, STRIDES[1]), (rank >> 2) as i16 + 2)
}

/// Thirty-two cells of a row, of which at least one was offered a disc.
#[derive(Clone, Default)]
pub(super) struct Block {
    /// Its first cell, counted from the lattice's.
    pub(super) column: usize,
    pub(super) row: usize,
    /// A bit for each cell that may still change.
    pub(super) open: u32,
    /// A bit for each cell that the last round may have changed.
    changed: u32,
    /// Each cell's random bits for its darts, east and north.
    pub(super) random: [[u16; LANES]; 2],
    /// A bit for each dart that the cell may throw.
    pub(super) darts: Lanes,
    pub(super) spacing: [f32; LANES],
    pub(super) tag: [u32; LANES],
}

impl Block {
    #[inline(always)]
    pub(super) fn new(column: usize, row: usize) -> Self {
        Self { column, row, ..Self::default() }
    }

    /// Offers a cell a disc.
    #[inline(always)]
    pub(super) fn put(&mut self, lane: usize, random: [u16; 2], spacing: f32, tag: u32) {
        [self.random[0][lane], self.random[1][lane]] = random;
        self.spacing[lane] = spacing;
        self.tag[lane] = tag;
        self.darts[lane] = (1 << DARTS) - 1;
        self.open |= 1 << lane;
    }

    /// Takes from a cell the darts within `needed` of a point, given the cell's offset from that. All are in cells.
    #[inline(always)]
    pub(super) fn bar(&mut self, lane: usize, [dx, dy]: [f32; 2], needed: f32) {
        // The offsets that `dart` gives. Eight fill a vector, if the compiler cannot treat each as its own constant.
        let rounds: &[i32; 8] = black_box(&[0, 1, 2, 3, 4, 5, 6, 7]);
        let east = i32::from(self.random[0][lane]);
        let north = i32::from(self.random[1][lane]);
        let mut clear = [0_u8; 8];
        for at in 0..8 {
            let offset = |random: i32, stride: u16| {
                ((random + rounds[at] * i32::from(stride)) & 0xffe0) as f32 / 65_536.0
            };
            let dx = dx + offset(east, STRIDES[0]);
            let dy = dy + offset(north, STRIDES[1]);
            clear[at] = u8::from(dx * dx + dy * dy > needed * needed);
        }
        self.darts[lane] &= i16::from(gather(*black_box(&clear)));
        self.open &= !(u32::from(self.darts[lane] == 0) << lane);
    }
}

/// The claim or accepted disc of each cell in the rows being worked on, with a border of empty cells.
#[derive(Default)]
pub(super) struct Planes {
    /// The cells in a row, with a block of border at each end. Rows are reused in a ring.
    stride: usize,
    /// The lattice's first column and row, in units.
    origin: [i16; 2],
    x: Vec<i16>,
    y: Vec<i16>,
    radius: Vec<i16>,
    /// After the even rounds and after the odd ones. All 0 between classes, so that only the blocks in use are touched.
    priority: [Vec<i16>; 2],
}

/// Some cells of a plane as an array, whose length the compiler knows.
#[inline(always)]
fn lanes<const N: usize>(plane: &[i16], at: usize) -> &[i16; N] {
    plane[at..].first_chunk().expect("the planes have a border")
}

/// The lanes that pass a test, as bits.
#[inline(always)]
pub(super) fn bits_where(test: impl Fn(usize) -> bool) -> u32 {
    let mut flags = [0_u8; LANES];
    for (lane, flag) in flags.iter_mut().enumerate() {
        *flag = u8::from(test(lane));
    }
    // Hidden from the compiler, which would otherwise take the vectors apart to gather the bits.
    let [a, b, c, d] = black_box(&flags).as_chunks().0 else { return 0 };
    u32::from_le_bytes([gather(*a), gather(*b), gather(*c), gather(*d)])
}

/// Eight bytes that are 0 or 1, as bits.
#[inline(always)]
fn gather(flags: [u8; 8]) -> u8 {
    // The product has each byte's bit at a place of its own in the top byte.
    (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// The numbers of the bits that are set.
#[inline(always)]
pub(super) fn each_bit(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// All ones if two discs touch, given their offsets and the sum of their radii.
#[inline(always)]
fn touch(dx: i16, dy: i16, radii: i16) -> i16 {
    // The square over 65536 is one instruction in each vector set. It rounds down and a tie counts as a
    // touch, so no pair is ever too close.
    let square = |value: i16| ((i32::from(value) * i32::from(value)) >> 16) as i16;
    i16::from(square(dx).wrapping_add(square(dy)) > square(radii)).wrapping_sub(1)
}

/// A cell's next priority, given the one that it has, that of its dart or 0, and the highest that it touches.
#[inline(always)]
fn outcome(held: i16, dart: i16, rival: i16) -> i16 {
    // Masks, because a branch here would keep loops from being vectorised.
    let mask = |holds: bool| i16::from(holds).wrapping_neg();
    (ACCEPTED & mask(held > rival)) | (dart & mask((held | rival) == 0))
}

impl Planes {
    /// Readies them for a lattice with this first column and row, and this many blocks in a row.
    pub(super) fn fit(&mut self, first: [i64; 2], runs: usize) {
        self.origin = first.map(|cell| (cell as i16).wrapping_mul(UNITS as i16));
        self.stride = (runs + 2) * LANES;
        let Self { stride, x, y, radius, priority: [even, odd], .. } = self;
        if x.len() < RING * *stride {
            [x, y, radius, even, odd].into_iter().for_each(|plane| *plane = vec![0; RING * *stride]);
        }
    }

    /// Where a block's first cell is, `north` rows from its own.
    #[inline(always)]
    fn at(&self, block: &Block, north: isize) -> usize {
        block.row.wrapping_add_signed(north) % RING * self.stride + LANES + block.column
    }

    /// Where a cell's dart lands, and its priority, which is 0 if the cell may not throw it.
    #[inline(always)]
    fn thrown(&self, block: &Block, lane: usize, round: usize) -> (i16, i16, i16) {
        let (east, north, rank) = dart([block.random[0][lane], block.random[1][lane]], round);
        let edge = |origin: i16, cell: i16| origin.wrapping_add(cell.wrapping_mul(UNITS as i16));
        // A block starts at a whole number of wraps.
        (
            edge(self.origin[0], lane as i16).wrapping_add(east),
            edge(self.origin[1], block.row as i16).wrapping_add(north),
            rank & ((block.darts[lane] >> round) & 1).wrapping_neg(),
        )
    }

    /// The first round, in which every dart is a claim. `per_metre` turns a spacing into a radius.
    #[inline(always)]
    pub(super) fn start(&mut self, block: &mut Block, per_metre: f32) {
        let at = self.at(block, 0);
        let [mut x, mut y, mut priority, mut radius] = [[0; LANES]; 4];
        for lane in 0..LANES {
            (x[lane], y[lane], priority[lane]) = self.thrown(block, lane, 0);
            radius[lane] = (block.spacing[lane] * per_metre + ROUND_UP).to_bits() as i16;
        }
        self.radius[at..][..LANES].copy_from_slice(&radius);
        self.put(at, 0, [x, y, priority]);
        block.changed = block.open;
    }

    #[inline(always)]
    fn put(&mut self, at: usize, round: usize, [x, y, priority]: [Lanes; 3]) {
        self.x[at..][..LANES].copy_from_slice(&x);
        self.y[at..][..LANES].copy_from_slice(&y);
        self.priority[round % 2][at..][..LANES].copy_from_slice(&priority);
    }

    /// A later round. A claim is accepted if it outranks all that it touches, and is dropped otherwise. An empty
    /// cell's dart becomes a claim if it touches nothing. So each cell makes one test, of one or the other.
    #[inline(always)]
    pub(super) fn advance(&mut self, block: &mut Block, round: usize) {
        let open = block.open;
        if open.count_ones() > MAX_OPEN_ONE_BY_ONE || block.changed.count_ones() > MAX_CHANGED_ONE_BY_ONE {
            self.advance_all(block, round);
        } else {
            for lane in each_bit(block.changed) {
                self.advance_one(block, lane, round);
            }
        }
        block.changed = open;
    }

    /// A round for all of a block's cells at once.
    #[inline(always)]
    fn advance_all(&mut self, block: &mut Block, round: usize) {
        let at = self.at(block, 0);
        let before = &self.priority[1 - round % 2];
        let held: &Lanes = lanes(before, at);
        let radius: &Lanes = lanes(&self.radius, at);

        // Where each cell is tested: at its claim or disc, or if it is empty, at its new dart.
        let mut x: Lanes = *lanes(&self.x, at);
        let mut y: Lanes = *lanes(&self.y, at);
        let mut priority: Lanes = [0; LANES];
        for lane in 0..LANES {
            let (east, north, rank) = self.thrown(block, lane, round);
            let empty = i16::from(held[lane] == 0).wrapping_neg();
            x[lane] = (x[lane] & !empty) | (east & empty);
            y[lane] = (y[lane] & !empty) | (north & empty);
            priority[lane] = rank;
        }

        // The highest priority that each touches. Each of the 24 neighbours is the same lanes, shifted.
        let mut rivals = [0; LANES];
        for north in -(ROUND_REACH as isize)..=ROUND_REACH as isize {
            let start = self.at(block, north) - ROUND_REACH;
            let xs = lanes::<WINDOW>(&self.x, start);
            let ys = lanes::<WINDOW>(&self.y, start);
            let radii = lanes::<WINDOW>(&self.radius, start);
            let priorities = lanes::<WINDOW>(before, start);
            for east in 0..SIDE {
                // A disc is not its own rival.
                if (east, north) == (ROUND_REACH, 0) {
                    continue;
                }
                for lane in 0..LANES {
                    let dx = x[lane].wrapping_sub(xs[lane + east]);
                    let dy = y[lane].wrapping_sub(ys[lane + east]);
                    let touched = touch(dx, dy, radius[lane].wrapping_add(radii[lane + east]));
                    rivals[lane] = rivals[lane].max(priorities[lane + east] & touched);
                }
            }
        }

        for lane in 0..LANES {
            priority[lane] = outcome(held[lane], priority[lane], rivals[lane]);
        }
        block.open = bits_where(|lane| is_open(priority[lane], block.darts[lane], round));
        self.put(at, round, [x, y, priority]);
    }

    /// As [`Planes::advance_all`], for one cell.
    #[inline(always)]
    fn advance_one(&mut self, block: &mut Block, lane: usize, round: usize) {
        let at = self.at(block, 0) + lane;
        let before = &self.priority[1 - round % 2];
        let held = before[at];
        let (mut x, mut y, rank) = self.thrown(block, lane, round);
        if held != 0 {
            x = self.x[at];
            y = self.y[at];
        }
        let mut rival = 0;
        // A disc needs no test, and nor does an empty cell with no dart.
        if held != ACCEPTED && (held | rank) != 0 {
            for north in -(ROUND_REACH as isize)..=ROUND_REACH as isize {
                let start = self.at(block, north) + lane - ROUND_REACH;
                let mut priorities: [i16; SIDE] = *lanes(before, start);
                // A claim is not its own rival.
                priorities[ROUND_REACH] &= if north == 0 { 0 } else { -1 };
                if priorities != [0; SIDE] {
                    let [xs, ys, radii]: [&[i16; SIDE]; 3] =
                        [lanes(&self.x, start), lanes(&self.y, start), lanes(&self.radius, start)];
                    for east in 0..SIDE {
                        let dx = x.wrapping_sub(xs[east]);
                        let dy = y.wrapping_sub(ys[east]);
                        let touched = touch(dx, dy, self.radius[at].wrapping_add(radii[east]));
                        rival = rival.max(priorities[east] & touched);
                    }
                }
            }
        }
        let priority = outcome(held, rank, rival);
        self.x[at] = x;
        self.y[at] = y;
        self.priority[round % 2][at] = priority;
        block.open &= !(u32::from(!is_open(priority, block.darts[lane], round)) << lane);
    }

    /// After the last round: empties a block's cells, and visits each that has a disc, with its offsets in units.
    #[inline(always)]
    pub(super) fn finish(&mut self, block: &Block, mut visit: impl FnMut(usize, [i16; 2])) {
        let at = self.at(block, 0);
        let last: &Lanes = lanes(&self.priority[DARTS % 2], at);
        for lane in each_bit(bits_where(|lane| last[lane] == ACCEPTED)) {
            visit(lane, [self.x[at + lane] & (UNITS as i16 - 1), self.y[at + lane] & (UNITS as i16 - 1)]);
        }
        self.priority.iter_mut().for_each(|plane| plane[at..][..LANES].fill(0));
    }
}

/// Whether a cell has a claim, or is empty and has darts left after a round.
#[inline(always)]
fn is_open(priority: i16, darts: i16, round: usize) -> bool {
    (priority != ACCEPTED) & (priority | darts >> (round + 1) != 0)
}
