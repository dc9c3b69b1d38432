//! The cheapest route over the grid.
//!
//! It is an A* search, but each label keeps the heading and the road's height of the best route to
//! it. A bend then has a cost, which makes a climb a few long switchbacks and not a zigzag, and the
//! road may leave the ground by a cutting or an embankment. Not keeping a label for each heading is 40
//! times less work, and can miss the very cheapest.
//!
//! A cell does keep a label for each of a few tiers of distance from the ground. Straight up a slope is cheapest
//! until the cutting is too deep to go on, and that dead end must not shut out the winding route.
//!
//! Costs are in metres of level road. A move costs `length × (toll + a climb² + b earthworks²) + bend`, where `climb`
//! is the share of the grade that it uses and `earthworks` is the furthest that it gets from the ground.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ecotone_core::math::{length, lerp};
use ecotone_core::{Grid, Result};
use glam::Vec2;

use crate::roads::cost_surface::{CLIMB_COST, CostSurface};
use crate::roads::heuristic::Heuristic;

/// `b`: what each metre of road costs on top in a cutting or on an embankment of one metre.
const EARTHWORKS_COST: f32 = 0.45;
/// What a right angle costs, in cells of level road.
const BEND_COST: f32 = 7.0;
/// What a hairpin costs on top, in cells of level road.
const HAIRPIN_COST: f32 = 30.0;
/// The cosine of the sharpest bend that is no hairpin: about 110 degrees.
const SHARPEST_BEND: f32 = -0.35;
/// The cosine of the sharpest hairpin: about 150 degrees.
const SHARPEST_HAIRPIN: f32 = -0.85;
/// Hairpins are allowed where one cell rises by this share of the earthworks, which leaves no room for wider turns.
const HAIRPIN_RISE: f32 = 0.8;

/// The labels that a cell keeps: the first lies on the ground, and each next one further from it.
const TIERS: usize = 4;
/// Tiers are at most the climb over this many cells apart, so that a move of three can get from one to the next.
const MAX_TIER_CELLS: f32 = 2.8;
/// A cell that a move passes over may be half a step to one side, and so higher or lower.
/// There, the road may be this many times the earthworks from the ground.
const PASSING_SLACK: f32 = 1.6;
/// A route must come within this many metres of its goal's height.
const GOAL_TOLERANCE: f32 = 0.1;
/// The labels that are settled between two checks for cancellation.
const LABELS_PER_CHECK: usize = 1 << 14;
const UNSEEN: u32 = u32::MAX;

/// What a cell is to one search.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Open,
    Blocked,
    /// The route may end here, at this height.
    Goal(f32),
}

/// Where a route may begin.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub(crate) cell: usize,
    pub(crate) z: f32,
    /// What it costs to begin here.
    pub(crate) cost: f32,
}

/// What one search is to find.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub(crate) starts: &'a [Start],
    /// For each cell.
    pub(crate) access: &'a [Access],
    pub(crate) heuristic: &'a Heuristic,
    /// The most rise per metre.
    pub(crate) grade: f32,
    /// The most metres between the road and the ground.
    pub(crate) earthworks: f32,
}

/// A step to a cell up to three away.
struct Move {
    /// In columns and rows.
    offset: [isize; 2],
    heading: Vec2,
    metres: f32,
    /// The cells that it passes over, as changes of index, with the share of the way at each.
    over: Vec<(isize, f32)>,
}

impl Move {
    /// The 40 moves that have an odd part. The long ones along the axes let a road that has left the ground
    /// come back to it by a whole tier.
    fn all(grid: Grid) -> Vec<Self> {
        let offsets = (-3..=3_isize).flat_map(|north| (-3..=3_isize).map(move |east| [east, north]));
        offsets
            .filter(|offset| offset.iter().any(|part| part % 2 != 0))
            .map(|offset| Self::new(offset, grid))
            .collect()
    }

    fn new(offset @ [east, north]: [isize; 2], grid: Grid) -> Self {
        let cells = Vec2::new(east as f32, north as f32);
        let parts = east.abs().max(north.abs());
        let over = (1..parts).map(|part| {
            let share = part as f32 / parts as f32;
            let passed = cells * share;
            (passed.y.round() as isize * grid.width as isize + passed.x.round() as isize, share)
        });
        Self {
            offset,
            heading: cells / cells.length(),
            metres: cells.length() * grid.step as f32,
            over: over.collect(),
        }
    }
}

/// The best route so far to one tier of one cell.
#[derive(Clone, Copy)]
struct Label {
    cost: f32,
    /// The road's height.
    z: f32,
    /// The label before; its own, at a start.
    from: u32,
    /// The number of the move that came here; no move's, at a start.
    by: u8,
    settled: bool,
}

/// The labels that wait to be settled, the lowest estimate first.
#[derive(Default)]
struct Frontier(BinaryHeap<Reverse<u64>>);

impl Frontier {
    /// A label from which no goal can be reached is dropped.
    #[inline]
    fn push(&mut self, label: usize, estimate: f32) {
        if estimate.is_finite() {
            // Costs are never negative, so their bits sort as they do.
            self.0.push(Reverse(u64::from(estimate.to_bits()) << 32 | label as u64));
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        self.0.pop().map(|Reverse(entry)| entry as u32 as usize)
    }
}

/// Work space for any number of searches over one surface.
pub(crate) struct Search<'a> {
    surface: &'a CostSurface<'a>,
    moves: Vec<Move>,
    /// [`TIERS`] for each cell.
    labels: Vec<Label>,
    /// The labels that the last search wrote. Only those need clearing.
    seen: Vec<usize>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(surface: &'a CostSurface<'a>) -> Self {
        let blank = Label { cost: 0.0, z: 0.0, from: UNSEEN, by: 0, settled: false };
        let labels = vec![blank; TIERS * surface.grid.len()];
        Self { surface, moves: Move::all(surface.grid), labels, seen: Vec::new() }
    }

    /// The cells of a route from a start to a goal, if there is one. It stops when `check` fails.
    pub(crate) fn route(
        &mut self,
        mut query: Query<'_>,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Option<Vec<usize>>> {
        let grid = self.surface.grid;
        query.earthworks =
            query.earthworks.min(MAX_TIER_CELLS * (TIERS - 1) as f32 * query.grade * grid.step as f32);
        for label in self.seen.drain(..) {
            self.labels[label].from = UNSEEN;
            self.labels[label].settled = false;
        }
        let mut frontier = Frontier::default();
        for &Start { cell, z, cost } in query.starts {
            let label = TIERS * cell;
            self.labels[label] = Label { cost, z, from: label as u32, by: u8::MAX, settled: false };
            self.seen.push(label);
            frontier.push(label, cost + query.heuristic.cost_from(cell % grid.width, cell / grid.width));
        }

        let mut settled = 0;
        while let Some(label) = frontier.pop() {
            if std::mem::replace(&mut self.labels[label].settled, true) {
                continue;
            }
            if settled % LABELS_PER_CHECK == 0 {
                check()?;
            }
            settled += 1;
            if matches!(query.access[label / TIERS], Access::Goal(_)) {
                return Ok(Some(self.cells_to(label)));
            }
            self.expand(label, query, &mut frontier);
        }
        Ok(None)
    }

    /// Tries every move from a settled label.
    #[inline(always)]
    fn expand(&mut self, from: usize, query: Query<'_>, frontier: &mut Frontier) {
        let Query { access, heuristic, grade, earthworks, .. } = query;
        let CostSurface { grid, heights, tolls, .. } = self.surface;
        let labels = &mut self.labels[..];
        let here = labels[from];
        let cell = from / TIERS;
        let [column, row] = [cell % grid.width, cell / grid.width];
        let last_move = self.moves.get(usize::from(here.by));
        let sharpest = sharpest_turn(self.surface, cell, earthworks);

        for (number, step) in self.moves.iter().enumerate() {
            let cosine = last_move.map_or(1.0, |last| last.heading.dot(step.heading));
            let column = column.wrapping_add_signed(step.offset[0]);
            let row = row.wrapping_add_signed(step.offset[1]);
            if cosine < sharpest || column >= grid.width || row >= grid.height {
                continue;
            }

            // The road gets as near to the ground, or the goal, as its grade allows. What is left decides the tier.
            let next = row * grid.width + column;
            let (target, tolerance) = match access[next] {
                _ if labels[TIERS * next].settled => continue,
                Access::Open => (heights[next], earthworks),
                Access::Goal(z) => (z, GOAL_TOLERANCE),
                Access::Blocked => continue,
            };
            let max_rise = grade * step.metres;
            let z = target.clamp(here.z - max_rise, here.z + max_rise);
            let mut off_ground = (z - target).abs();
            let label = TIERS * next + tier(off_ground, earthworks);
            // A route that got here first, and no further from the ground, is better in both ways.
            if off_ground > tolerance || labels[TIERS * next..=label].iter().any(|label| label.settled) {
                continue;
            }

            let mut toll = tolls[next];
            for &(offset, share) in &step.over {
                let passed = cell.wrapping_add_signed(offset);
                toll += if matches!(access[passed], Access::Open) { tolls[passed] } else { f32::INFINITY };
                off_ground = off_ground.max((lerp(here.z, z, share) - heights[passed]).abs());
            }
            let climb = (z - here.z) / max_rise;
            let per_metre = toll / (step.over.len() + 1) as f32
                + CLIMB_COST * climb * climb
                + EARTHWORKS_COST * off_ground * off_ground;
            let cost = here.cost + step.metres * per_metre + bend_cost(cosine) * grid.step as f32;

            if cost.is_finite()
                && off_ground <= PASSING_SLACK * earthworks
                && (labels[label].from == UNSEEN || cost < labels[label].cost)
            {
                self.seen.push(label);
                labels[label] = Label { cost, z, from: from as u32, by: number as u8, settled: false };
                frontier.push(label, cost + heuristic.cost_from(column, row));
            }
        }
    }

    /// The cells of the route that ends in a label, from its start.
    fn cells_to(&self, label: usize) -> Vec<usize> {
        let backward = std::iter::successors(Some(label), |label| {
            Some(self.labels[*label].from as usize).filter(|from| from != label)
        });
        let mut cells: Vec<usize> = backward.map(|label| label / TIERS).collect();
        cells.reverse();
        cells
    }
}

/// The cosine of the sharpest turn that a road may make in a cell.
#[inline(always)]
fn sharpest_turn(CostSurface { grid, heights, .. }: &CostSurface<'_>, cell: usize, earthworks: f32) -> f32 {
    let rise = |offset: usize| heights.get(cell + offset).map_or(0.0, |other| other - heights[cell]);
    if length(rise(1), rise(grid.width)) > HAIRPIN_RISE * earthworks {
        SHARPEST_HAIRPIN
    } else {
        SHARPEST_BEND
    }
}

/// Tier 0 is right on the ground. The others share the metres up to `earthworks` evenly.
#[inline(always)]
fn tier(off_ground: f32, earthworks: f32) -> usize {
    (0..TIERS - 1).filter(|tier| off_ground * (TIERS - 1) as f32 > *tier as f32 * earthworks).count()
}

/// What a turn with this cosine costs, in cells of level road.
#[inline(always)]
fn bend_cost(cosine: f32) -> f32 {
    BEND_COST * (1.0 - cosine).max(0.0) + if cosine < SHARPEST_BEND { HAIRPIN_COST } else { 0.0 }
}
