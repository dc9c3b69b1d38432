//! Leads water out of closed basins.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ecotone_core::math::sortable;

use crate::Surface;

const NONE: u32 = u32::MAX;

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
pub(crate) fn open(surface: Surface<'_>, receivers: &mut [u32]) {
    let (labels, count) = label(surface, receivers);
    if count == 1 {
        return;
    }
    let (passes, firsts) = passes(surface, &labels, count);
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
fn label(surface @ Surface { heights, .. }: Surface<'_>, receivers: &[u32]) -> (Vec<u32>, usize) {
    // Pointer jumping: each cell skips to where its target points, until all point to their ends. Unlike following each
    // trail, that has no branch to mispredict. Sweeping both ways takes each step's whole run at once.
    let mut ends = receivers.to_vec();
    let mut jump = |at: usize| {
        let end = ends[ends[at] as usize];
        std::mem::replace(&mut ends[at], end) ^ end
    };
    loop {
        (0..heights.len()).for_each(|at| _ = jump(at));
        if (0..heights.len()).rev().fold(0, |moved, at| moved | jump(at)) == 0 {
            break;
        }
    }
    let (mut labels, mut count) = (vec![0; heights.len()], 1);
    for pit in (0..heights.len()).filter(|at| ends[*at] as usize == *at && !surface.is_outlet(*at)) {
        labels[pit] = count;
        count += 1;
    }
    ends.iter_mut().for_each(|end| *end = labels[*end as usize]);
    (ends, count as usize)
}

/// The passes, and for each basin the first that leads to a higher-numbered one and to a lower.
fn passes(
    Surface { heights, width, .. }: Surface<'_>,
    labels: &[u32],
    count: usize,
) -> (Vec<Pass>, Vec<[u32; 2]>) {
    let (mut passes, mut firsts) = (Vec::<Pass>::new(), vec![[NONE; 2]; count]);
    let mut offer = |a: usize, b: usize| {
        let (a, b) = if labels[a] < labels[b] { (a, b) } else { (b, a) };
        let (low, high, cells) = (labels[a] as usize, labels[b], [a as u32, b as u32]);
        let height = if heights[a] > heights[b] { heights[a] } else { heights[b] };
        // The higher-numbered basin's list is searched, because basin 0 borders very many.
        let mut number = firsts[high as usize][1];
        while let Some(pass) = passes.get_mut(number as usize) {
            if pass.basin as usize == low {
                if height < pass.height {
                    (pass.height, pass.cells) = (height, cells);
                }
                return;
            }
            number = pass.next[1];
        }
        let number = passes.len() as u32;
        let next = [(low, 0), (high as usize, 1)]
            .map(|(basin, side)| std::mem::replace(&mut firsts[basin][side], number));
        passes.push(Pass { height, cells, basin: low as u32, next });
    };
    // A pair across the end of a row is two rim cells, which are both of basin 0.
    let (end, steps) = (labels.len() - width - 1, [1, width - 1, width, width + 1]);
    for run in (0..end).step_by(32).map(|first| first..end.min(first + 32)) {
        // Most runs lie within one basin, which is quick to see.
        let is_parted = |step: &usize| labels[run.clone()] != labels[run.start + step..run.end + step];
        for step in steps.into_iter().filter(is_parted) {
            run.clone().filter(|at| labels[*at] != labels[at + step]).for_each(|at| offer(at, at + step));
        }
    }
    (passes, firsts)
}
