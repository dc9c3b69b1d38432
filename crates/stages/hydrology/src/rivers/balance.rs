//! The water balance: how high the water stands in each hollow.
//!
//! A lake evaporates in proportion to its area, so its inflow can keep only so large a one. A hollow that is no larger
//! fills and overflows. Otherwise the water stands lower. If that is only a little under the rim, its outflow is taken to
//! have cut down to it. If it is far under, the hollow is a sink: its rivers end there, and those beyond go without.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use ecotone_core::Result;
use ecotone_core::math::sortable;

use crate::progress::Progress;
use crate::rivers::catchments::{Catchments, LIFT};

/// Water stands this many metres under where its hollow would spill, as its outlet has cut down that far.
const FREEBOARD: f32 = 0.3;
/// The most metres further that an outlet cuts. The banks that `Water` gives it have room for no more.
const MAX_BREACH: f32 = 6.0;
/// A sink can uncover hollows within its own, and starve others. After this many rounds, the rest cut outlets.
const MAX_ROUNDS: usize = 24;
/// A hollow must hold this many metres of water at its deepest.
pub(crate) const MIN_DEPTH: f32 = 0.5;

/// The settings that decide which hollows hold lakes.
pub(crate) struct Climate {
    /// The km² that must drain into each km² of lake.
    pub(crate) evaporation: f32,
    /// The smallest lake, in m².
    pub(crate) least_lake: f32,
    /// The km² that drain through a spring.
    pub(crate) source: f32,
}

impl Climate {
    /// How many cells of lake a discharge keeps.
    fn cells_kept(&self, discharge: f32, catchments: &Catchments) -> usize {
        let cell_km2 = catchments.grid.step * catchments.grid.step / 1e6;
        if self.evaporation == 0.0 {
            usize::MAX
        } else {
            (f64::from(discharge / self.evaporation) / cell_km2) as usize
        }
    }

    /// Whether a discharge keeps a lake that is large enough to show, or is a river, which must have one to end in.
    pub(crate) fn keeps_a_lake(&self, discharge: f32, catchments: &Catchments) -> bool {
        self.cells_kept(discharge, catchments) >= self.least_cells(catchments) || discharge >= self.source
    }

    /// How many cells the smallest lake has.
    pub(crate) fn least_cells(&self, catchments: &Catchments) -> usize {
        (f64::from(self.least_lake) / (catchments.grid.step * catchments.grid.step)).ceil() as usize
    }
}

/// Gives the catchments their sinks, and returns the level of the still water at each cell of the other hollows.
/// Elsewhere it is no higher than the ground.
pub(crate) fn settle(
    catchments: &mut Catchments,
    climate: &Climate,
    progress: Progress<'_>,
) -> Result<Vec<f32>> {
    let mut round = 0;
    loop {
        progress.at(round as f32 / MAX_ROUNDS as f32)?;
        let brims = brims(catchments);
        let mut levels = brims.clone();
        let mut sinks = Vec::new();
        for hollow in hollows(catchments, &brims) {
            let brim = brims[hollow[0]];
            let level = balanced_level(catchments, &hollow, climate).unwrap_or(brim);
            if brim - level > MAX_BREACH && round < MAX_ROUNDS {
                sinks.push(bottom(catchments, &hollow));
            } else {
                hollow.iter().for_each(|cell| levels[*cell] = level);
            }
        }
        if sinks.is_empty() {
            return Ok(levels);
        }
        catchments.add_sinks(sinks);
        round += 1;
    }
}

/// The level at each cell if every hollow is full.
fn brims(Catchments { filled, sea, .. }: &Catchments) -> Vec<f32> {
    // A river soon cuts through a rim that barely stands above the sea, and leaves a lagoon.
    filled
        .iter()
        .map(|filled| Some(filled - FREEBOARD).filter(|level| *level > sea + 1.0).unwrap_or(*sea))
        .collect()
}

/// The cells of each stretch of water at some levels, its westernmost of its southernmost row first.
pub(crate) fn hollows(catchments: &Catchments, levels: &[f32]) -> Vec<Vec<usize>> {
    let Catchments { grid, heights, ground, sea, .. } = catchments;
    let is_wet = |cell: usize| ground[cell] < levels[cell] && heights[cell] >= *sea;
    let mut reached = vec![false; grid.len()];
    let mut hollows = Vec::new();
    for first in 0..grid.len() {
        if !reached[first] && is_wet(first) {
            hollows.push(grid.flood(first, &mut reached, is_wet));
        }
    }
    hollows
}

/// The level at which a hollow's lake is as large as its inflow keeps, unless it keeps all of it. None is under the sea's.
fn balanced_level(catchments: &Catchments, hollow: &[usize], climate: &Climate) -> Option<f32> {
    let inflow = hollow.iter().map(|cell| catchments.discharge[*cell]).fold(0.0, f32::max);
    let kept = climate.cells_kept(inflow, catchments);
    let mut floor: Vec<f32> = hollow.iter().map(|cell| catchments.ground[*cell]).collect();
    (kept < floor.len()).then(|| floor.select_nth_unstable_by(kept, f32::total_cmp).1.max(catchments.sea))
}

/// A hollow's lowest cell. Of a level floor, it is the one nearest to the middle.
fn bottom(Catchments { grid, ground, .. }: &Catchments, hollow: &[usize]) -> usize {
    let lowest = hollow.iter().map(|cell| ground[*cell]).fold(f32::MAX, f32::min);
    let floor: Vec<usize> = hollow.iter().copied().filter(|cell| ground[*cell] == lowest).collect();
    let middle =
        [0, 1].map(|axis| floor.iter().map(|cell| grid.point(*cell)[axis]).sum::<f64>() / floor.len() as f64);
    floor.into_iter().min_by_key(|cell| nearness(grid.point(*cell), middle)).unwrap_or(hollow[0])
}

/// Bits that sort as the distances between points do.
fn nearness([ax, ay]: [f64; 2], [bx, by]: [f64; 2]) -> u64 {
    ((ax - bx) * (ax - bx) + (ay - by) * (ay - by)).to_bits()
}

/// No outlet cuts below the lake that it runs to, or its river would have to climb. The `levels` must have those of the sinks.
pub(crate) fn hold_above_next_lake(catchments: &Catchments, levels: &mut [f32]) {
    let mut bases = vec![f32::MIN; levels.len()];
    catchments.sinks.iter().for_each(|sink| bases[*sink] = levels[*sink]);
    for (cell, receiver) in catchments.drainage.downstream().rev() {
        levels[cell] = levels[cell].max(bases[receiver].min(catchments.filled[cell] - FREEBOARD));
        bases[cell] = if catchments.ground[cell] < levels[cell] { levels[cell] } else { bases[receiver] };
    }
}

/// The cells and the level of the lake that rises from a sink until it evaporates all that it gets, or would reach an
/// outlet or a cell that is `taken`. It is never smaller than the smallest lake.
pub(crate) fn terminal_lake(
    catchments: &Catchments,
    sink: usize,
    climate: &Climate,
    is_taken: impl Fn(usize) -> bool,
) -> (Vec<usize>, f32) {
    let Catchments { grid, ground, filled, drainage, discharge, sea, .. } = catchments;
    let size = climate.cells_kept(discharge[sink], catchments).max(climate.least_cells(catchments));

    // The lowest cell on the shore is flooded next. Of equals it is the nearest, so that a level floor gets a round lake.
    let turn =
        |cell: usize| Reverse((sortable(filled[cell]), nearness(grid.point(cell), grid.point(sink)), cell));
    let mut shore = BinaryHeap::from([turn(sink)]);
    let mut seen = BTreeSet::from([sink]);
    // Each cell, with the level at which the lake got to it.
    let mut flooded = Vec::new();
    let mut level = filled[sink];
    while let Some(Reverse((_, _, cell))) = shore.pop() {
        level = level.max(filled[cell]);
        let is_full = flooded.len() >= size && level > sea + 2.0 * LIFT;
        if cell != sink && (is_full || is_taken(cell) || drainage.receiver(cell) == cell) {
            break;
        }
        flooded.push((cell, level));
        shore.extend(grid.neighbours(cell).filter(|other| seen.insert(*other)).map(turn));
    }
    // What lies beyond the last pass has not been filled. A level floor has no pass, and is flooded only so far.
    let level = (level - FREEBOARD).max(ground[sink] + MIN_DEPTH).max(*sea);
    let cells = flooded
        .into_iter()
        .filter(|(cell, reached_at)| *reached_at < level.max(sea + 2.0 * LIFT) || *cell == sink);
    (cells.map(|(cell, _)| cell).collect(), level)
}
