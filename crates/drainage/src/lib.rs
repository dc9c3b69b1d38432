//! Where water goes on a grid of heights: what erosion and rivers share.
//!
//! Each cell drains to its steepest neighbour, or across its flat. The cells that end in one pit form a basin. Basins are
//! then joined through their lowest passes, outward from the outlets, and the way from each pass down
//! to its pit is reversed (Cordonnier, Bovy and Braun, 2019). Unlike a priority flood, that sorts only
//! basins, never cells, and leads water along the floor of a hollow instead of straight across it.
//!
//! What looks at every cell is done in bands, on rayon's threads. Where the bands are cut changes nothing.

mod basins;
mod flats;
#[cfg(test)]
mod tests;
mod waves;

use std::f32::consts::FRAC_1_SQRT_2;

use ecotone_core::{Key, Simd};
use rayon::prelude::*;
pub use waves::Waves;

/// The eight neighbours: the change of column, of row, and one over the distance.
const AROUND: [(isize, isize, f32); 8] = [
    (1, 0, 1.0),
    (-1, 0, 1.0),
    (0, 1, 1.0),
    (0, -1, 1.0),
    (1, 1, FRAC_1_SQRT_2),
    (-1, 1, FRAC_1_SQRT_2),
    (1, -1, FRAC_1_SQRT_2),
    (-1, -1, FRAC_1_SQRT_2),
];

/// The most cells in a grid.
pub const MOST_CELLS: usize = 1 << 26;
/// The cells in a band, which fit a core's own cache. A grid of no more than this is drained on the caller's thread alone.
pub const BAND: usize = 1 << 16;

/// Finite heights in rows of `width`. Water leaves at the rim, and at any cell under `sea`.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a> {
    /// A height for each cell.
    pub heights: &'a [f32],
    /// The cells in a row.
    pub width: usize,
    /// The height under which a cell is an outlet.
    pub sea: f32,
}

impl Surface<'_> {
    /// The neighbours of a cell that is not on the rim, as [`AROUND`] lists them.
    fn around(&self, cell: usize) -> [usize; 8] {
        AROUND.map(|(east, north, _)| cell.wrapping_add_signed(north * self.width as isize + east))
    }

    /// Those of the cells from the `first` on that are their own receivers, and yet no outlets.
    fn pits(&self, first: usize, receivers: &[u32]) -> Vec<usize> {
        const RUN: usize = 32;
        let mut pits = Vec::new();
        for (start, receivers) in (first..).step_by(RUN).zip(receivers.chunks(RUN)) {
            let cells = || receivers.iter().zip(&self.heights[start..]).zip(start as u32..);
            // Few runs have one, which vectors are quick to see.
            let is_end =
                |((receiver, height), at): ((&u32, &f32), u32)| (*receiver == at) & (*height >= self.sea);
            if cells().fold(false, |any, cell| any | is_end(cell)) {
                let ends = cells().filter(|cell| is_end(*cell)).map(|(_, at)| at as usize);
                pits.extend(ends.filter(|at| !self.is_outlet(*at)));
            }
        }
        pits
    }

    fn is_outlet(&self, cell: usize) -> bool {
        let Self { heights, width, sea } = *self;
        heights[cell] < sea || cell < width || cell + width >= heights.len() || (cell + 1) % width <= 1
    }
}

/// A way from every cell to an outlet.
#[derive(Clone, Debug)]
pub struct Drainage {
    width: usize,
    receivers: Vec<u32>,
    /// The cells that are no outlets, each before its receiver.
    order: Vec<u32>,
}

impl Drainage {
    /// Routes water over a surface, and out of its hollows.
    ///
    /// Always taking the steepest of eight directions rules valleys along them. With a `leaning`,
    /// each cell favours some of the ways downhill, at random.
    ///
    /// # Panics
    /// Over [`MOST_CELLS`].
    pub fn new(surface: Surface<'_>, leaning: Option<Key>, simd: Simd) -> Self {
        Self::in_bands(surface, leaning, simd, BAND)
    }

    /// The same, with `band` cells in each band.
    fn in_bands(surface: Surface<'_>, leaning: Option<Key>, simd: Simd, band: usize) -> Self {
        assert!(surface.heights.len() <= MOST_CELLS, "the grid is too large to drain");
        let mut receivers = vec![0; surface.heights.len()];
        let route = |(number, receivers): (usize, &mut [u32])| {
            let first = number * band;
            simd.run(
                #[inline(always)]
                || match leaning {
                    Some(key) => steepest(surface, first, receivers, |at| scramble(at ^ key.bits() as u32)),
                    None => steepest(surface, first, receivers, |_| 0),
                },
            );
            flats::find(surface, first, receivers)
        };
        let level: Vec<Vec<usize>> = receivers.par_chunks_mut(band).enumerate().map(route).collect();
        let leanings = |at| leaning.map_or(0, |key| scramble(at ^ key.bits() as u32));
        flats::drain(surface, level.concat(), &mut receivers, leanings);
        basins::open(surface, &mut receivers, band);

        let mut donors = vec![0_u8; receivers.len()];
        receivers.iter().for_each(|receiver| donors[*receiver as usize] += 1);
        // An outlet counts itself, so it is never left without donors.
        let mut order = Vec::with_capacity(receivers.len());
        for first in 0..receivers.len() {
            let mut at = first;
            while at <= first && donors[at] == 0 {
                order.push(at as u32);
                at = receivers[at] as usize;
                donors[at] -= 1;
            }
        }
        Self { width: surface.width, receivers, order }
    }

    /// The neighbour that a cell drains to. An outlet's is itself.
    #[inline]
    pub fn receiver(&self, cell: usize) -> usize {
        self.receivers[cell] as usize
    }

    /// Each cell that is no outlet, with its receiver, after all the cells that drain to it.
    /// Reversed, it runs from the outlets upstream.
    pub fn downstream(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.order.iter().map(|cell| (*cell as usize, self.receiver(*cell as usize)))
    }

    /// The distance between a cell and its receiver, in cells.
    #[inline]
    pub fn distance(&self, cell: usize, receiver: usize) -> f32 {
        let apart = cell.abs_diff(receiver);
        if apart == 1 || apart == self.width { 1.0 } else { std::f32::consts::SQRT_2 }
    }

    /// Adds to each cell's amount those of all the cells upstream.
    pub fn accumulate(&self, mut amounts: Vec<f32>) -> Vec<f32> {
        self.downstream().for_each(|(cell, receiver)| amounts[receiver] += amounts[cell]);
        amounts
    }

    /// The heights with each hollow filled to where it spills.
    pub fn fill(&self, mut heights: Vec<f32>) -> Vec<f32> {
        for (cell, receiver) in self.downstream().rev() {
            heights[cell] = if heights[receiver] > heights[cell] { heights[receiver] } else { heights[cell] };
        }
        heights
    }
}

/// A 32-bit mixer ("lowbias32"), which unlike a key's is quick in vectors.
#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x7feb_352d);
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x846c_a68b);
    bits ^ (bits >> 16)
}

/// How many times its true slope a cell takes one of its eight ways to have, from 1 to about 2.
#[inline(always)]
fn favour(leanings: u32, way: usize) -> f32 {
    1.0 + 0.07 * (leanings >> (4 * way) & 15) as i32 as f32
}

/// Gives each cell from the `first` on its steepest way down, or the cell itself. `leanings` gives four bits for each way.
#[inline(always)]
fn steepest(
    Surface { heights, width, sea }: Surface<'_>,
    first: usize,
    receivers: &mut [u32],
    leanings: impl Fn(u32) -> u32,
) {
    receivers.iter_mut().zip(first as u32..).for_each(|(receiver, at)| *receiver = at);
    let end = first + receivers.len();
    for row in (first / width).max(1)..end.div_ceil(width).min(heights.len() / width - 1) {
        let start = first.max(row * width + 1);
        let count = end.min((row + 1) * width - 1).saturating_sub(start);
        if count == 0 {
            continue;
        }
        let (own, best) = (&heights[start..][..count], &mut receivers[start - first..][..count]);
        let mut around = [own; 8];
        for (others, (east, north, _)) in around.iter_mut().zip(AROUND) {
            *others = &heights[start.wrapping_add_signed(north * width as isize + east)..][..count];
        }
        for column in 0..count {
            let (at, mut change) = ((start + column) as u32, 0);
            let (bits, mut strongest) = (leanings(at), if own[column] < sea { f32::INFINITY } else { 0.0 });
            for way in 0..8 {
                let (east, north, nearness) = AROUND[way];
                let pull = (own[column] - around[way][column]) * nearness * favour(bits, way);
                change = if pull > strongest { north as i32 * width as i32 + east as i32 } else { change };
                strongest = if pull > strongest { pull } else { strongest };
            }
            best[column] = at.wrapping_add_signed(change);
        }
    }
}
