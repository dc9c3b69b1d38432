//! Where the rain on a level's slopes runs, in a bounded number of steps.
//!
//! Hollows are filled outward from the water that is already there, one cell for each sweep. Each cell then drains to a
//! lower neighbour, and counts toward all that it passes on its way, unless that way is longer than the sweeps. So nothing
//! depends on cells further off than a few times that, and yet a cell always has more water than those that drain to it.

use std::f32::consts::SQRT_2;

use ecotone_core::Simd;

use super::frame::Frame;

/// The least that water falls per metre.
pub(super) const MIN_FALL: f32 = 1.5e-4;
/// Over any height.
const UNREACHED: f32 = 1e30;
/// The change of column and of row to each neighbour, and its distance.
const AROUND: [(isize, isize, f32); 8] = [
    (1, 0, 1.0),
    (-1, 0, 1.0),
    (0, 1, 1.0),
    (0, -1, 1.0),
    (1, 1, SQRT_2),
    (-1, 1, SQRT_2),
    (1, -1, SQRT_2),
    (-1, -1, SQRT_2),
];
/// A cell takes each way down to be up to this many times as steep again as it is, at random, so that streams meet.
const LEANING: f32 = 1.1;

/// It takes one that brings it no nearer to an outlet to be this share as steep, so that few ways are too long.
const DETOUR: f32 = 0.25;

pub(super) struct Runoff {
    /// The cell that each drains to, or else itself.
    pub(super) receivers: Vec<u32>,
    /// The steps from each to an outlet, if those are no more than the sweeps; else 0.
    pub(super) hops: Vec<u8>,
    /// The cells that drain through each, and the sum of their rain.
    pub(super) counts: Vec<u16>,
    pub(super) rain: Vec<f32>,
}

/// Raises each cell that is within some sweeps of an outlet until it drains there. That is done for a margin around the tile.
///
/// Returns the sweep at which each came to its level, which is the fewest steps downhill from it to an outlet.
pub(super) fn fill(
    frame: &Frame,
    heights: &mut [f32],
    is_outlet: &[bool],
    sweeps: usize,
    margin: usize,
    simd: Simd,
) -> Vec<f32> {
    let (width, fall) = (frame.grid.width, MIN_FALL * frame.step);
    let start =
        heights.iter().zip(is_outlet).map(|(height, is_outlet)| if *is_outlet { *height } else { UNREACHED });
    let mut levels: Vec<f32> = start.collect();
    let mut next = levels.clone();
    let mut steps: Vec<f32> =
        is_outlet.iter().map(|is_outlet| if *is_outlet { 0.0 } else { UNREACHED }).collect();
    let lower = |a: f32, b: f32| if a < b { a } else { b };
    for left in (0..sweeps).rev() {
        let [columns, rows] = frame.zone(margin + left);
        let count = columns.len();
        simd.run(
            #[inline(always)]
            || {
                for first in rows.map(|row| row * width + columns.start) {
                    let [south, own, north] =
                        [first - width, first, first + width].map(|at| &levels[at - 1..][..count + 2]);
                    let (ground, next) = (&heights[first..][..count], &mut next[first..][..count]);
                    let steps = &mut steps[first..][..count];
                    for at in 0..count {
                        let beside = lower(lower(own[at], own[at + 2]), lower(south[at + 1], north[at + 1]));
                        let across = lower(lower(south[at], south[at + 2]), lower(north[at], north[at + 2]));
                        let spill = lower(own[at + 1], lower(beside + fall, across + SQRT_2 * fall));
                        next[at] = if spill > ground[at] { spill } else { ground[at] };
                        steps[at] = if next[at] < own[at + 1] { (sweeps - left) as f32 } else { steps[at] };
                    }
                }
            },
        );
        std::mem::swap(&mut levels, &mut next);
    }
    for cell in frame.cells(margin) {
        heights[cell] = if levels[cell] < UNREACHED / 2.0 { levels[cell] } else { heights[cell] };
    }
    steps
}

impl Runoff {
    /// Over filled heights, for a margin around the tile.
    pub(super) fn new(
        frame: &Frame,
        [heights, steps, rain]: [&[f32]; 3],
        is_outlet: &[bool],
        sweeps: usize,
        margin: usize,
    ) -> Self {
        let mut receivers = steepest(frame, heights, steps, is_outlet, margin + 1);
        uncross(frame, heights, &mut receivers, margin);
        let count = heights.len();
        let mut runoff =
            Self { receivers, hops: vec![0; count], counts: vec![0; count], rain: vec![0.0; count] };
        let mut way = Vec::with_capacity(sweeps + 1);
        for cell in frame.cells(margin).filter(|cell| !is_outlet[*cell]) {
            way.clear();
            let mut at = cell;
            while way.len() < sweeps && !is_outlet[at] {
                way.push(at);
                at = runoff.receivers[at] as usize;
            }
            if is_outlet[at] {
                runoff.hops[cell] = way.len() as u8;
                // The furthest stand for all that lies beyond them, so that streams grow on into that.
                let weight = if way.len() == sweeps { super::streams::KEPT } else { 1 };
                for passed in way.iter().chain([&at]) {
                    runoff.counts[*passed] += weight;
                    runoff.rain[*passed] += rain[cell];
                }
            }
        }
        runoff
    }
}

fn steepest(frame: &Frame, heights: &[f32], steps: &[f32], is_outlet: &[bool], margin: usize) -> Vec<u32> {
    let mut receivers: Vec<u32> = (0..heights.len() as u32).collect();
    let ([columns, rows], width) = (frame.zone(margin), frame.grid.width);
    for row in rows {
        for column in columns.clone().filter(|column| !is_outlet[row * width + column]) {
            let (cell, leanings) = (row * width + column, frame.key(column, row).bits().to_le_bytes());
            let mut best = (0.0, cell);
            for ((east, north, distance), leaning) in AROUND.into_iter().zip(leanings) {
                let other = cell.wrapping_add_signed(north * width as isize + east);
                let pull = (heights[cell] - heights[other])
                    * (1.0 + LEANING / 255.0 * f32::from(leaning))
                    * (1.0 / distance);
                let pull = pull * if steps[other] < steps[cell] { 1.0 } else { DETOUR };
                best = if pull > best.0 { (pull, other) } else { best };
            }
            receivers[cell] = best.1 as u32;
        }
    }
    receivers
}

/// Where both diagonals of a square are ways down, the one that ends higher turns to the other's end.
fn uncross(frame: &Frame, heights: &[f32], receivers: &mut [u32], margin: usize) {
    let (before, width) = (receivers.to_vec(), frame.grid.width);
    for cell in frame.cells(margin) {
        let end = before[cell] as usize;
        if end.abs_diff(cell).abs_diff(width) == 1 {
            let upright = if end > cell { cell + width } else { cell - width };
            let level = cell + end - upright;
            for [from, to] in [[upright, level], [level, upright]] {
                if before[from] as usize == to && heights[to] < heights[end] {
                    receivers[cell] = to as u32;
                }
            }
        }
    }
}
