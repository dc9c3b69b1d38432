//! The hollows that hold water, and their shores.

use ecotone_core::{Key, Path, Vertex};
use ecotone_sampling::{resampled, smoothed};

use crate::rivers::catchments::Catchments;

/// Water stands this many metres under where its hollow would spill, as its outlet has cut down that far.
const FREEBOARD: f32 = 0.3;
/// A hollow must hold this many metres of water at its deepest.
const MIN_DEPTH: f32 = 0.5;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Lake {
    pub(crate) level: f32,
    /// The cell of it that most of its water leaves from.
    pub(crate) outlet: usize,
    /// Its westernmost cell of its southernmost row.
    first: usize,
}

pub(crate) struct Lakes {
    pub(crate) all: Vec<Lake>,
    /// Each cell's number in `all`.
    numbers: Vec<u32>,
}

/// The hollows that are deep enough to hold a lake of `min_area` square metres.
pub(crate) fn find(catchments: &Catchments, min_area: f32) -> Lakes {
    let Catchments { grid, heights, ground, drainage, discharge, sea } = catchments;
    let filled = drainage.fill(heights.clone());
    // A river soon cuts through a rim that barely stands above the sea, and leaves a lagoon.
    let level =
        |cell: usize| Some(filled[cell] - FREEBOARD).filter(|level| *level > sea + 1.0).unwrap_or(*sea);
    let is_wet = |cell: usize| ground[cell] < level(cell) && heights[cell] >= *sea;
    let mut lakes = Lakes { all: Vec::new(), numbers: vec![NONE; grid.len()] };
    let mut reached = vec![false; grid.len()];
    for first in 0..grid.len() {
        if reached[first] || !is_wet(first) {
            continue;
        }
        // Wet neighbours spill at one height.
        let cells = grid.flood(first, &mut reached, is_wet);
        let level = level(first);
        let deep = cells.iter().any(|cell| ground[*cell] <= level - MIN_DEPTH);

        if deep && cells.len() as f64 * grid.step * grid.step >= f64::from(min_area) {
            cells.iter().for_each(|cell| lakes.numbers[*cell] = lakes.all.len() as u32);
            let leaving = cells.iter().copied().filter(|cell| !returns(catchments, &lakes, *cell, &filled));
            let outlet = leaving.max_by(|a, b| discharge[*a].total_cmp(&discharge[*b])).unwrap_or(first);
            lakes.all.push(Lake { level, outlet, first });
        }
    }
    lakes
}

/// Whether water from a lake's cell comes to another of its cells.
fn returns(Catchments { drainage, .. }: &Catchments, lakes: &Lakes, cell: usize, filled: &[f32]) -> bool {
    let next = |at: &usize| {
        Some(drainage.receiver(*at)).filter(|next| next != at && filled[*next] > filled[cell] - 0.002)
    };
    std::iter::successors(next(&cell), next).any(|at| lakes.numbers[at] == lakes.numbers[cell])
}

impl Lakes {
    pub(crate) fn at(&self, cell: usize) -> Option<usize> {
        Some(self.numbers[cell]).filter(|number| *number != NONE).map(|number| number as usize)
    }

    /// Each lake's outer shore, counter-clockwise. Ground within it that stands above the level is an island.
    pub(crate) fn outlines(&self, catchments: &Catchments, key: Key) -> Vec<Path> {
        let outline = |(number, lake): (usize, &Lake)| {
            let shore =
                resampled(&smoothed(self.shore(catchments, number), 2), catchments.grid.step.max(2.0));
            let level = shore.into_iter().map(|it| Vertex::new(it.x, it.y, lake.level, 0.0));
            let mut path = Path::new(key.with(1).with(lake.first as u64).bits() >> 1, 1, level.collect());
            path.encloses = true;
            path
        };
        self.all.iter().enumerate().map(outline).collect()
    }

    /// Walks around a lake with the water on the left, over each pair of a wet cell and a dry one beside it.
    fn shore(&self, Catchments { grid, ground: heights, .. }: &Catchments, number: usize) -> Vec<Vertex> {
        let (Lake { level, first, .. }, row) = (self.all[number], grid.width as isize);
        // South, east, north and west. No wet cell is on the grid's rim.
        let toward = |cell: usize, side: usize| cell.wrapping_add_signed([-row, 1, row, -1][side % 4]);
        let (mut wet, mut side, mut points) = (first, 0, Vec::new());
        loop {
            let dry = toward(wet, side);
            let share =
                f64::from((level - heights[wet]) / (heights[dry] - heights[wet]).max(1e-6)).clamp(0.05, 0.95);
            let ([x, y], [to_x, to_y]) = (grid.point(wet), grid.point(dry));
            points.push(Vertex::new(x + (to_x - x) * share, y + (to_y - y) * share, level, 0.0));
            if (wet, side) == (first, 0) && points.len() > 1 {
                return points;
            }
            let (ahead, across) = (toward(wet, side + 1), toward(dry, side + 1));
            (wet, side) = match [across, ahead].map(|cell| self.at(cell) == Some(number)) {
                [true, _] => (across, (side + 3) % 4),
                [_, true] => (ahead, side),
                _ => (wet, (side + 1) % 4),
            };
        }
    }
}
