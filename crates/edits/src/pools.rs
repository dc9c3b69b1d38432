//! Water finding its level on one grid of edited ground.
//!
//! Three steps give the depths on the ground that has moved.
//!
//! 1. **Carrying.** Where the ground is raised, water keeps its surface. Where it is lowered, water keeps its depth.
//! 2. **Draining.** What then stands above the level at which it could spill away does so. A shallow sheet is left, so a stream
//!    runs on down the side of a pit. Beside unmoved water, which keeps its level, the surface falls away as a rapid.
//! 3. **Filling.** Each hollow that any water touches fills to where it would spill, and no higher than that water stood.
//!
//! No dry ground beside a pool lies under its level, so there is never a wall.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use ecotone_core::math::{smoothstep, sortable};
use ecotone_core::{Field, Grid};

/// Water thins out over the rest of its reach from this share of it on.
pub(crate) const FULL_REACH: f32 = 0.8;
/// The metres of water that are left running over ground that has drained.
const SHEET: f32 = 0.4;
/// The fall of a rapid for each metre of run.
const RAPID_SLOPE: f32 = 0.3;

/// The heights and the depths of one grid.
pub(crate) struct Basin {
    grid: Grid,
    before: Vec<f32>,
    after: Vec<f32>,
    old_depths: Vec<f32>,
    /// The depths before any hollow fills.
    depths: Vec<f32>,
    sea: f32,
}

/// A depth of water after its ground has moved, if none flows. The sea fills all that is under its level.
fn carried(depth: f32, [before, after]: [f32; 2], sea: f32) -> f32 {
    let kept = if after > before && depth > 0.0 { before + depth - after } else { depth };
    if after == before { depth } else { kept.max(sea - after).max(0.0) }
}

impl Basin {
    pub(crate) fn new([before, after]: [&Field; 2], depths: &Field, sea: f32) -> Self {
        let grid = before.grid();
        let [before, after, old_depths] = [before, after, depths].map(Field::to_vec);
        let depths =
            (0..grid.len()).map(|at| carried(old_depths[at], [before[at], after[at]], sea)).collect();
        Self { grid, before, after, old_depths, depths, sea }
    }

    /// The depths once water has run up to `reach` samples from where it was.
    pub(crate) fn settled(&self, reach: usize) -> Field {
        let mut depths = self.depths.clone();
        if depths.iter().any(|depth| *depth > 0.0) {
            let spills = self.spills();
            for (at, rapid) in self.rapids().into_iter().enumerate().filter(|(at, _)| self.is_moved(*at)) {
                depths[at] =
                    depths[at].min((spills[at].max(rapid).max(self.sea) - self.after[at]).max(SHEET));
            }
            let is_hollow = |at: usize| self.after[at] < spills[at];
            let mut reached = vec![false; self.grid.len()];
            let mut is_wet = vec![false; self.grid.len()];
            for first in 0..self.grid.len() {
                if !reached[first] && is_hollow(first) {
                    let hollow = self.grid.flood(first, &mut reached, is_hollow);
                    let mut pool =
                        Pool { basin: self, spills: &spills, is_wet: &mut is_wet, depths: &mut depths };
                    pool.fill(hollow, reach);
                }
            }
        }
        Field::new(self.grid, depths)
    }

    /// Whether a sample has moved, and is not on the grid's rim. What lies beyond that is taken to be as it was.
    fn is_moved(&self, at: usize) -> bool {
        self.after[at] != self.before[at] && self.grid.neighbours(at).count() == 8
    }

    /// The height of the ground or the water at a sample, as the water beside it finds it.
    fn top(&self, at: usize) -> f32 {
        match self.after[at] < self.before[at] {
            true => (self.before[at] + self.old_depths[at]).max(self.sea),
            false => self.after[at] + self.depths[at],
        }
    }

    /// The level at which the water on a sample stood, if it has any.
    fn source(&self, at: usize) -> Option<f32> {
        (self.depths[at] > 0.0).then(|| if self.old_depths[at] > 0.0 { self.top(at) } else { self.sea })
    }

    /// The height of the highest rapid from unmoved water at each sample that has any.
    fn rapids(&self) -> Vec<f32> {
        let is_wet = |at: &usize| self.depths[*at] > 0.0;
        let is_running = |at: &usize| is_wet(at) && self.is_moved(*at);
        let mut heights = vec![f32::MIN; self.grid.len()];
        let mut front = BinaryHeap::new();
        for at in (0..self.grid.len()).filter(|at| is_wet(at) && !self.is_moved(*at)) {
            heights[at] = self.top(at);
            front.extend(
                self.grid
                    .neighbours(at)
                    .any(|other| is_running(&other))
                    .then_some((sortable(heights[at]), at)),
            );
        }
        while let Some((_, at)) = front.pop() {
            for other in self.grid.neighbours(at).filter(is_running) {
                let run = if [1, self.grid.width].contains(&at.abs_diff(other)) { 1.0 } else { SQRT_2 };
                let height = heights[at] - RAPID_SLOPE * run * self.grid.step as f32;
                if height > heights[other].max(self.after[other]) {
                    heights[other] = height;
                    front.push((sortable(height), other));
                }
            }
        }
        heights
    }

    /// The lowest level at which water on each moved sample could get out to an unmoved one; `f32::MIN` at those. This is a
    /// priority flood (Barnes, Lehman and Mulla, 2014).
    fn spills(&self) -> Vec<f32> {
        let mut is_waiting: Vec<bool> = (0..self.grid.len()).map(|at| self.is_moved(at)).collect();
        let mut spills = vec![f32::MIN; self.grid.len()];
        let mut front = BinaryHeap::new();
        for moved in (0..self.grid.len()).filter(|at| is_waiting[*at]) {
            let outlets = self.grid.neighbours(moved).filter(|other| !is_waiting[*other]);
            front.extend(outlets.map(|outlet| Reverse((sortable(self.top(outlet)), outlet))));
        }
        while let Some(Reverse((_, at))) = front.pop() {
            let level = if spills[at] == f32::MIN { self.top(at) } else { spills[at] };
            for other in self.grid.neighbours(at) {
                if std::mem::take(&mut is_waiting[other]) {
                    spills[other] = level.max(self.after[other]);
                    front.push(Reverse((sortable(spills[other]), other)));
                }
            }
        }
        spills
    }
}

/// What filling a hollow works on.
struct Pool<'a> {
    basin: &'a Basin,
    spills: &'a [f32],
    is_wet: &'a mut [bool],
    depths: &'a mut [f32],
}

impl Pool<'_> {
    /// Lets the water in and around a hollow spread through it, a ring of samples at a time.
    fn fill(&mut self, hollow: Vec<usize>, reach: usize) {
        let Basin { grid, after, .. } = self.basin;
        let source_by = |at: usize| {
            grid.neighbours(at).chain([at]).filter_map(|it| self.basin.source(it)).reduce(f32::max)
        };
        let Some(highest) = hollow.iter().filter_map(|at| source_by(*at)).reduce(f32::max) else { return };
        let level = highest.min(self.spills[hollow[0]]);
        let is_under = |at: &usize| after[*at] < level && after[*at] < self.spills[*at];

        let mut ring: Vec<usize> =
            hollow.into_iter().filter(is_under).filter(|at| source_by(*at).is_some()).collect();
        ring.iter().for_each(|at| self.is_wet[*at] = true);
        for distance in 0..reach {
            let share = smoothstep(1.0, FULL_REACH, distance as f32 / reach as f32);
            for &at in &ring {
                self.depths[at] = self.depths[at].max(share * (level - after[at]));
            }
            let around = ring.iter().flat_map(|at| grid.neighbours(*at)).filter(is_under);
            ring = around.filter(|at| !std::mem::replace(&mut self.is_wet[*at], true)).collect();
        }
    }
}
