//! Leads water out of closed basins.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use ecotone_core::math::sortable;
use rayon::prelude::*;

use crate::Surface;

const NONE: u32 = u32::MAX;
/// Marks a basin's number, where a cell's could be.
const BASIN: u32 = 1 << 31;
/// Borders are sought in runs of this many cells. Of equal passes, the one that is found first counts.
const RUN: usize = 32;
/// A band remembers the lowest way between this many pairs of basins.
const REMEMBERED: usize = 1024;

/// The lowest way between two basins.
#[derive(Clone, Copy)]
struct Pass {
    height: f32,
    /// A cell of each, the lower-numbered basin's first.
    cells: [u32; 2],
    /// The lower-numbered basin.
    basin: u32,
    /// The next pass of each basin's list.
    next: [u32; 2],
}

/// Changes `receivers` so that no cell but an outlet is its own.
pub(crate) fn open(surface: Surface<'_>, receivers: &mut [u32], band: usize) {
    let (labels, count) = label(surface, receivers, band);
    if count == 1 {
        return;
    }
    let (passes, firsts) = passes(surface, &labels, count, band);
    // Prim's tree from the outlets. It reaches each basin over the lowest pass that leads out of it.
    let mut reached = vec![false; count];
    let mut front = BinaryHeap::new();
    let mut basin = 0;
    loop {
        reached[basin] = true;
        for (side, first) in firsts[basin].into_iter().enumerate() {
            let mut number = first;
            while let Some(pass) = passes.get(number as usize) {
                let (inside, outside) = (pass.cells[1 - side], pass.cells[side]);
                if !reached[labels[inside as usize] as usize] {
                    front.push(Reverse((sortable(pass.height), inside, outside)));
                }
                number = pass.next[side];
            }
        }
        let mut ways = std::iter::from_fn(|| front.pop());
        let Some(Reverse((_, mut cell, mut toward))) =
            ways.find(|Reverse((_, inside, _))| !reached[labels[*inside as usize] as usize])
        else {
            return;
        };
        basin = labels[cell as usize] as usize;
        while cell != toward {
            (toward, cell) = (cell, std::mem::replace(&mut receivers[cell as usize], toward));
        }
    }
}

/// Each cell's basin, and how many there are. All that drains to an outlet is basin 0.
fn label(surface: Surface<'_>, receivers: &[u32], band: usize) -> (Vec<u32>, usize) {
    let bands = || receivers.par_chunks(band).enumerate().map(|(number, own)| (number * band, own));
    let pits: Vec<Vec<usize>> = bands().map(|(first, own)| surface.pits(first, own)).collect();
    let mut count = 1;
    let numbered: Vec<(usize, Vec<usize>)> = (pits.into_iter())
        .map(|pits| {
            count += pits.len();
            (count - pits.len(), pits)
        })
        .collect();

    let mut ends = vec![0; receivers.len()];
    ends.par_chunks_mut(band).zip(bands()).zip(numbered).for_each(|((ends, (first, own)), (basin, pits))| {
        for ((end, receiver), at) in ends.iter_mut().zip(own).zip(first as u32..) {
            *end = if *receiver == at { BASIN } else { *receiver };
        }
        pits.into_iter().zip(basin as u32..).for_each(|(pit, basin)| ends[pit - first] = BASIN | basin);
        jump(first, ends);
    });

    // What still points anywhere points to a cell at the edge of another band.
    let edge = band.min(surface.width + 1);
    for border in (band..ends.len()).step_by(band) {
        (border - edge..ends.len().min(border + edge)).for_each(|at| follow(at, &mut ends));
    }
    let label = |end: &u32| (if *end < BASIN { ends[*end as usize] } else { *end }) - BASIN;
    let labels = ends.par_iter().with_min_len(band).map(label).collect();
    (labels, count)
}

/// Pointer jumping: each cell of a band skips to where its target points, until all have a basin or point out of the band.
///
/// Unlike following each trail, that has no branch to mispredict. Sweeping both ways takes each step's whole run at once.
fn jump(first: usize, ends: &mut [u32]) {
    let count = ends.len();
    let mut jump = |at: usize| {
        let target = (ends[at] as usize).wrapping_sub(first);
        ends[at] = ends[std::hint::select_unpredictable(target < count, target, at)];
        (ends[at] as usize).wrapping_sub(first) < count
    };
    loop {
        (0..count).for_each(|at| _ = jump(at));
        if !(0..count).rev().fold(false, |any, at| any | jump(at)) {
            return;
        }
    }
}

/// Gives a cell its basin, and so each that it points through.
fn follow(mut at: usize, ends: &mut [u32]) {
    let mut basin = ends[at];
    while basin < BASIN {
        basin = ends[basin as usize];
    }
    while ends[at] < BASIN {
        at = std::mem::replace(&mut ends[at], basin) as usize;
    }
}

/// The passes, and for each basin the first that leads to a higher-numbered one and to a lower.
fn passes(surface: Surface<'_>, labels: &[u32], count: usize, band: usize) -> (Vec<Pass>, Vec<[u32; 2]>) {
    // A pair across the end of a row is two rim cells, which are both of basin 0.
    let (end, band) = (labels.len() - surface.width - 1, band.next_multiple_of(RUN));
    let of_band = |number: usize| ways(surface, labels, number * band..end.min((number + 1) * band));
    let ways: Vec<Vec<Way>> = (0..end.div_ceil(band)).into_par_iter().map(of_band).collect();

    let (mut passes, mut firsts) = (Vec::<Pass>::new(), vec![[NONE; 2]; count]);
    'ways: for Way { height, cells, basins: [low, high] } in ways.into_iter().flatten() {
        // The higher-numbered basin's list is searched, because basin 0 borders very many.
        let mut number = firsts[high as usize][1];
        while let Some(pass) = passes.get_mut(number as usize) {
            if pass.basin == low {
                if height < pass.height {
                    (pass.height, pass.cells) = (height, cells);
                }
                continue 'ways;
            }
            number = pass.next[1];
        }
        let number = passes.len() as u32;
        let next = [(low, 0), (high, 1)]
            .map(|(basin, side)| std::mem::replace(&mut firsts[basin as usize][side], number));
        passes.push(Pass { height, cells, basin: low, next });
    }
    (passes, firsts)
}

/// A step from one basin to another.
#[derive(Clone, Copy)]
struct Way {
    height: f32,
    /// The lower-numbered basin's comes first in each.
    cells: [u32; 2],
    basins: [u32; 2],
}

/// The ways from some cells to the east and the north. Most that are not the lowest between their basins are left out.
fn ways(Surface { heights, width, .. }: Surface<'_>, labels: &[u32], cells: Range<usize>) -> Vec<Way> {
    let mut ways = Vec::<Way>::new();
    // By a hash of two basins, the place of the last way between them.
    let mut places = [NONE; REMEMBERED];
    let mut offer = |a: usize, b: usize| {
        let (a, b) = if labels[a] < labels[b] { (a, b) } else { (b, a) };
        let height = if heights[a] > heights[b] { heights[a] } else { heights[b] };
        let way = Way { height, cells: [a as u32, b as u32], basins: [labels[a], labels[b]] };
        let place =
            &mut places[(labels[a] as usize).wrapping_mul(41).wrapping_add(labels[b] as usize) % REMEMBERED];
        match ways.get_mut(*place as usize).filter(|last| last.basins == way.basins) {
            Some(last) if height < last.height => *last = way,
            Some(_) => {}
            None => {
                *place = ways.len() as u32;
                ways.push(way);
            }
        }
    };
    for first in cells.clone().step_by(RUN) {
        let own = &labels[first..cells.end.min(first + RUN)];
        for step in [1, width - 1, width, width + 1] {
            let pairs = || own.iter().zip(&labels[first + step..]);
            // Most runs lie within one basin, which vectors are quick to see.
            if pairs().fold(0, |any, (a, b)| any | (a ^ b)) != 0 {
                let mut parted =
                    pairs().zip(0..).fold(0_u32, |bits, ((a, b), at)| bits | u32::from(a != b) << at);
                while parted != 0 {
                    let at = first + parted.trailing_zeros() as usize;
                    offer(at, at + step);
                    parted &= parted - 1;
                }
            }
        }
    }
    ways
}
