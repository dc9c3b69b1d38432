//! The cheapest way over the grid.
//!
//! It is an A* search, but each cell keeps the heading and the road's height of the best way to
//! it. A bend then has a cost, which makes a climb a few long switchbacks and not a zigzag, and the
//! road may leave the ground by a cutting or an embankment. Not keeping a way for each heading is 40
//! times less work, and can miss the very cheapest.
//!
//! A cell does keep a way for each of a few distances from the ground. Straight up a slope is cheapest
//! until the cutting is too deep to go on, and that dead end must not shut out the winding way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ecotone_core::math::length;

use crate::roads::country::Country;
use crate::roads::outlook::Outlook;

/// What a right angle costs, in cells of level road.
const BEND: f32 = 7.0;
/// The cosine of the sharpest bend in one move, and of a hairpin, which only a slope too steep for wider turns may have.
const SHARPEST: [f32; 2] = [-0.35, -0.85];
/// What a hairpin costs on top, in cells of level road.
const HAIRPIN: f32 = 30.0;
/// The ways that a cell keeps: the first lies on the ground, and each next one further from it.
const WAYS: usize = 4;
const UNSEEN: u32 = u32::MAX;

/// A step to a cell up to three away. There are 40.
struct Move {
    offset: [isize; 2],
    heading: [f32; 2],
    metres: f32,
    /// The cells that it passes over, with the share of the way at each.
    over: Vec<(isize, f32)>,
}

#[derive(Clone, Copy)]
struct Label {
    cost: f32,
    z: f32,
    /// The label before; its own, at a start.
    from: u32,
    /// The move that came here.
    by: u8,
    settled: bool,
}

/// What a cell is to one search.
#[derive(Clone, Copy)]
pub(crate) enum Spot {
    Open,
    Barred,
    /// The route may end here, at this height.
    Goal(f32),
}

pub(crate) struct Search<'a> {
    country: &'a Country<'a>,
    moves: Vec<Move>,
    /// [`WAYS`] for each cell.
    labels: Vec<Label>,
    seen: Vec<usize>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(country: &'a Country<'a>) -> Self {
        let (row, step) = (country.grid.width as isize, country.grid.step as f32);
        let offsets = (-3..=3_isize).flat_map(|north| (-3..=3_isize).map(move |east| [east, north]));
        // The long moves along the axes let a road that has left the ground come back to it by a whole way.
        let is_wanted = |offset: &[isize; 2]| offset.iter().any(|part| part % 2 != 0);
        let moves = offsets.filter(is_wanted).map(|offset @ [east, north]| {
            let (cells, parts) = (length(east as f32, north as f32), east.abs().max(north.abs()));
            let over = |part: isize| {
                let share = part as f32 / parts as f32;
                (
                    (north as f32 * share).round() as isize * row + (east as f32 * share).round() as isize,
                    share,
                )
            };
            Move {
                offset,
                heading: offset.map(|part| part as f32 / cells),
                metres: cells * step,
                over: (1..parts).map(over).collect(),
            }
        });
        let blank = Label { cost: 0.0, z: 0.0, from: UNSEEN, by: 0, settled: false };
        Self {
            country,
            moves: moves.collect(),
            labels: vec![blank; WAYS * country.grid.len()],
            seen: Vec::new(),
        }
    }

    /// The cells of a route from one of `starts`, each a cell, a height and a cost so far, to a goal.
    /// It keeps to `grade`, and within `earthworks` metres of the ground.
    pub(crate) fn route(
        &mut self,
        starts: &[(usize, f32, f32)],
        spot: impl Fn(usize) -> Spot,
        outlook: &Outlook,
        grade: f32,
        earthworks: f32,
    ) -> Option<Vec<usize>> {
        let (Country { grid, heights, tolls, .. }, labels) = (self.country, &mut self.labels);
        // One long move must be able to make up the distance between two ways.
        let earthworks = earthworks.min(2.8 * (WAYS - 1) as f32 * grade * grid.step as f32);
        self.seen.drain(..).for_each(|at| (labels[at].from, labels[at].settled) = (UNSEEN, false));
        // Costs are never negative, so their bits sort as they do.
        let entry = |label: usize, cost: f32| {
            cost.is_finite().then(|| Reverse(u64::from(cost.to_bits()) << 32 | label as u64))
        };
        let mut front = BinaryHeap::new();
        for (cell, z, cost) in starts.iter().copied() {
            labels[WAYS * cell] = Label { cost, z, from: (WAYS * cell) as u32, by: u8::MAX, settled: false };
            self.seen.push(WAYS * cell);
            front.extend(entry(WAYS * cell, cost + outlook.from(cell % grid.width, cell / grid.width)));
        }
        while let Some(own) = front.pop().map(|Reverse(entry)| entry as u32) {
            let (cell, here) = (own as usize / WAYS, labels[own as usize]);
            if std::mem::replace(&mut labels[own as usize].settled, true) {
                continue;
            }
            if matches!(spot(cell), Spot::Goal(_)) {
                let back = |at: &usize| Some(labels[*at].from as usize).filter(|from| from != at);
                let mut cells: Vec<usize> =
                    std::iter::successors(Some(own as usize), back).map(|at| at / WAYS).collect();
                cells.reverse();
                return Some(cells);
            }
            let (before, column, row) =
                (self.moves.get(usize::from(here.by)), cell % grid.width, cell / grid.width);
            let rise = |offset: usize| heights.get(cell + offset).map_or(0.0, |it| it - heights[cell]);
            let sharpest = SHARPEST[usize::from(length(rise(1), rise(grid.width)) > 0.8 * earthworks)];
            for (number, Move { offset, heading, metres, over }) in self.moves.iter().enumerate() {
                let straight =
                    before.map_or(1.0, |it| it.heading[0] * heading[0] + it.heading[1] * heading[1]);
                let (column, row) =
                    (column.wrapping_add_signed(offset[0]), row.wrapping_add_signed(offset[1]));
                if straight < sharpest || column >= grid.width || row >= grid.height {
                    continue;
                }
                let next = row * grid.width + column;
                let (wanted, room) = match spot(next) {
                    _ if labels[WAYS * next].settled => continue,
                    Spot::Open => (heights[next], earthworks),
                    Spot::Goal(z) => (z, 0.1),
                    Spot::Barred => continue,
                };
                let z = wanted.clamp(here.z - grade * metres, here.z + grade * metres);
                let (mut toll, mut deepest) = (tolls[next], (z - wanted).abs());
                let way = (0..WAYS - 1)
                    .filter(|way| deepest * (WAYS - 1) as f32 > *way as f32 * earthworks)
                    .count();
                let label = WAYS * next + way;
                if deepest > room || labels[WAYS * next..=label].iter().any(|label| label.settled) {
                    continue;
                }
                for (offset, share) in over {
                    let at = cell.wrapping_add_signed(*offset);
                    toll += if matches!(spot(at), Spot::Open) { tolls[at] } else { f32::INFINITY };
                    deepest = deepest.max((here.z + (z - here.z) * share - heights[at]).abs());
                }
                let climb = (z - here.z) / (grade * metres);
                let each = toll / (over.len() + 1) as f32 + 0.7 * climb * climb + 0.45 * deepest * deepest;
                let bend =
                    BEND * (1.0 - straight).max(0.0) + if straight < SHARPEST[0] { HAIRPIN } else { 0.0 };
                let cost = here.cost + metres * each + bend * grid.step as f32;
                // A cell that it passes over may be half a step to one side, and so higher or lower.
                if cost.is_finite()
                    && deepest <= 1.6 * earthworks
                    && (labels[label].from == UNSEEN || cost < labels[label].cost)
                {
                    self.seen.push(label);
                    labels[label] = Label { cost, z, from: own, by: number as u8, settled: false };
                    front.extend(entry(label, cost + outlook.from(column, row)));
                }
            }
        }
        None
    }
}
