//! The hollows that hold water, and their shores.

use ecotone_core::{Grid, Key, Path, Rect, Vertex};
use ecotone_sampling::{resampled, smoothed};

use crate::rivers::balance::{Climate, MIN_DEPTH, hold_above_next_lake, hollows, terminal_lake};
use crate::rivers::catchments::Catchments;
use crate::rivers::drawn::Guides;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Lake {
    pub(crate) level: f32,
    /// The metres of water at its deepest.
    depth: f32,
    /// The cell of it that most of its water leaves from, if any does.
    pub(crate) outlet: Option<usize>,
    /// Its westernmost cell of its southernmost row.
    first: usize,
}

pub(crate) struct Lakes {
    pub(crate) all: Vec<Lake>,
    /// Each cell's number in `all`.
    numbers: Vec<u32>,
}

/// The drawn lakes, in their order. Then those in the sinks, and those of the water at some `levels` that are deep and large enough.
pub(crate) fn find(
    catchments: &Catchments,
    mut levels: Vec<f32>,
    climate: &Climate,
    guides: &Guides,
) -> Lakes {
    let Catchments { grid, ground, discharge, .. } = catchments;
    let mut lakes = Lakes { all: Vec::new(), numbers: vec![NONE; grid.len()] };
    for basin in &guides.basins {
        let number = lakes.add(&basin.cells, basin.level, ground);
        lakes.all[number].depth = basin.depth;
        lakes.all[number].outlet = basin.drains.then(|| outlet(catchments, &lakes, &basin.cells));
    }
    let (wet, dry): (Vec<usize>, Vec<usize>) = catchments
        .sinks
        .iter()
        .filter(|sink| lakes.at(**sink).is_none())
        .partition(|sink| climate.keeps_a_lake(discharge[**sink], catchments));
    wet.into_iter().for_each(|sink| lakes.add_terminal(catchments, sink, climate));
    let terminal: Vec<(usize, f32)> =
        (0..grid.len()).filter_map(|cell| Some((cell, lakes.all[lakes.at(cell)?].level))).collect();
    terminal.iter().for_each(|(cell, level)| levels[*cell] = *level);
    hold_above_next_lake(catchments, &mut levels);
    terminal.iter().for_each(|(cell, _)| levels[*cell] = f32::MIN);

    for cells in hollows(catchments, &levels) {
        // Wet neighbours spill at one height.
        let level = levels[cells[0]];
        if cells.len() >= climate.least_cells(catchments)
            && cells.iter().any(|cell| ground[*cell] <= level - MIN_DEPTH)
            && cells.iter().all(|cell| guides.dry.get(*cell) != Some(&true))
        {
            let number = lakes.add(&cells, level, ground);
            lakes.all[number].outlet = Some(outlet(catchments, &lakes, &cells));
        }
    }

    // A lake's outflow is a river however little it carries, so it too must have something to end in.
    if !dry.is_empty() {
        let mut outflows = vec![0.0; grid.len()];
        lakes.all.iter().filter_map(|lake| lake.outlet).for_each(|outlet| outflows[outlet] = 1.0);
        let outflows = catchments.drainage.accumulate(outflows);
        dry.into_iter()
            .filter(|sink| outflows[*sink] > 0.0)
            .for_each(|sink| lakes.add_terminal(catchments, sink, climate));
    }
    lakes
}

/// The one of a lake's cells that most of its water leaves from.
fn outlet(catchments: &Catchments, lakes: &Lakes, cells: &[usize]) -> usize {
    let discharge = &catchments.discharge;
    let leaving = cells.iter().copied().filter(|cell| !returns(catchments, lakes, *cell));
    leaving.max_by(|a, b| discharge[*a].total_cmp(&discharge[*b])).unwrap_or(cells[0])
}

/// Whether water from a lake's cell comes to another of its cells.
fn returns(Catchments { drainage, filled, .. }: &Catchments, lakes: &Lakes, cell: usize) -> bool {
    let next = |at: &usize| {
        Some(drainage.receiver(*at)).filter(|next| next != at && filled[*next] > filled[cell] - 0.002)
    };
    std::iter::successors(next(&cell), next).any(|at| lakes.numbers[at] == lakes.numbers[cell])
}

impl Lakes {
    fn add_terminal(&mut self, catchments: &Catchments, sink: usize, climate: &Climate) {
        let (cells, level) = terminal_lake(catchments, sink, climate, |cell| self.at(cell).is_some());
        self.add(&cells, level, &catchments.ground);
    }

    /// Adds a lake with no outlet, and returns its number.
    fn add(&mut self, cells: &[usize], level: f32, ground: &[f32]) -> usize {
        cells.iter().for_each(|cell| self.numbers[*cell] = self.all.len() as u32);
        let depth = cells.iter().map(|cell| level - ground[*cell]).fold(0.0, f32::max);
        self.all.push(Lake {
            level,
            depth,
            outlet: None,
            first: cells.iter().copied().fold(usize::MAX, usize::min),
        });
        self.all.len() - 1
    }

    pub(crate) fn at(&self, cell: usize) -> Option<usize> {
        Some(self.numbers[cell]).filter(|number| *number != NONE).map(|number| number as usize)
    }

    /// Where each is deepest.
    fn deepest(&self, catchments: &Catchments) -> Vec<[f64; 2]> {
        let mut cells: Vec<usize> = self.all.iter().map(|lake| lake.first).collect();
        for (cell, lake) in (0..self.numbers.len()).filter_map(|cell| Some((cell, self.at(cell)?))) {
            cells[lake] =
                if catchments.ground[cell] < catchments.ground[cells[lake]] { cell } else { cells[lake] };
        }
        cells.into_iter().map(|cell| catchments.grid.point(cell)).collect()
    }

    /// Each lake's outer shore, counter-clockwise. Ground within it that stands above the level is an island.
    /// With a `region`, only those that are deepest within that.
    pub(crate) fn outlines(
        &self,
        catchments: &Catchments,
        guides: &Guides,
        region: Option<Rect>,
        key: Key,
    ) -> Vec<Path> {
        let deepest = region.map(|region| (region, self.deepest(catchments)));
        let is_own = |number: &usize| {
            deepest.as_ref().is_none_or(|(region, all)| region.contains(all[*number][0], all[*number][1]))
        };
        let drawn_beds = if guides.basins.is_empty() { Vec::new() } else { guides.ground.to_vec() };
        let outline = |(number, lake): (usize, &Lake)| {
            // A drawn lake is level where the rain is routed.
            let bed = if number < guides.basins.len() { &drawn_beds } else { &catchments.ground };
            let shore = resampled(
                &smoothed(self.shore(catchments.grid, bed, number), 2),
                catchments.grid.step.max(2.0),
            );
            let level = shore.into_iter().map(|it| {
                let mut vertex = Vertex::new(it.x, it.y, lake.level, 0.0);
                vertex.depth = lake.depth;
                vertex
            });
            let mut path = Path::new(key.with(1).with(lake.first as u64).bits() >> 1, 1, level.collect());
            path.encloses = true;
            path
        };
        let dug = |number: usize| guides.basins.get(number).filter(|basin| basin.is_dug());
        let found = self
            .all
            .iter()
            .enumerate()
            .filter(|(number, _)| dug(*number).is_none() && is_own(number))
            .map(outline);
        found
            .chain(
                (0..guides.basins.len())
                    .filter(is_own)
                    .filter_map(dug)
                    .flat_map(|basin| basin.shores(1, key)),
            )
            .collect()
    }

    /// Walks around a lake with the water on the left, over each pair of a wet cell and a dry one beside it.
    fn shore(&self, grid: Grid, heights: &[f32], number: usize) -> Vec<Vertex> {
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
