//! Which cells rivers run through.

use std::collections::BTreeMap;

use ecotone_core::{Field, Grid, Key, Simd};
use ecotone_drainage::{Drainage, Surface};

use crate::rivers::lakes::Lakes;

/// A side stream shorter than this, in metres or in cells, would look like a stub.
const SHORTEST: (f64, usize) = (70.0, 4);

/// Where a region's rain goes.
pub(crate) struct Catchments {
    pub(crate) grid: Grid,
    /// Hollows under sea level that the sea does not reach stand at its level here, so rivers run on through them.
    pub(crate) heights: Vec<f32>,
    /// The heights as they were given.
    pub(crate) ground: Vec<f32>,
    pub(crate) sea: f32,
    pub(crate) drainage: Drainage,
    /// The km² that drain through each cell.
    pub(crate) discharge: Vec<f32>,
}

/// What a river runs into.
#[derive(Clone, Copy)]
pub(crate) enum Mouth {
    /// The stem with this number, which is a lower one.
    River(usize),
    Lake(usize),
    Sea,
    Edge,
}

/// One river, from its head to where it joins a larger or ends.
pub(crate) struct Stem {
    /// Each cell's place and discharge, downstream. The last is the mouth's.
    pub(crate) cells: Vec<([f64; 2], f32)>,
    /// The lake that it leaves.
    pub(crate) source: Option<usize>,
    pub(crate) mouth: Mouth,
}

impl Catchments {
    pub(crate) fn new(ground: &Field, rain: &Field, sea: f32, key: Key, simd: Simd) -> Self {
        let (grid, mut heights) = (ground.grid(), ground.to_vec());
        let mut reached = vec![false; grid.len()];
        for first in 0..grid.len() {
            if heights[first] < sea && !reached[first] {
                let cells = grid.flood(first, &mut reached, |cell| heights[cell] < sea);
                if cells.iter().all(|cell| grid.neighbours(*cell).count() == 8) {
                    // A thousandth of its relief is kept, to lead water along its floor.
                    cells
                        .into_iter()
                        .for_each(|cell| heights[cell] = sea + 0.001 / (1.0 + sea - heights[cell]));
                }
            }
        }
        let drainage = Drainage::new(Surface { heights: &heights, width: grid.width, sea }, Some(key), simd);
        let area = (grid.step * grid.step / 1e6) as f32;
        let discharge = drainage.accumulate(rain.map(|rain| rain.clamp(0.0, 100.0) * area).to_vec());
        Self { grid, heights, ground: ground.to_vec(), sea, drainage, discharge }
    }

    /// The rivers, each after the one that it joins.
    pub(crate) fn stems(&self, lakes: &Lakes, source: f32) -> Vec<Stem> {
        let (grid, drainage) = (self.grid, &self.drainage);
        let mut flows: Vec<bool> = self.discharge.iter().map(|discharge| *discharge >= source).collect();
        let (mut leaves, mut below_lakes) = (BTreeMap::new(), vec![false; grid.len()]);
        for (number, lake) in lakes.all.iter().enumerate() {
            (flows[lake.outlet], below_lakes[lake.outlet]) = (true, true);
            leaves.insert(lake.outlet, number);
        }
        // For each cell, the one upstream whose river it carries on.
        let mut mains: Vec<usize> = (0..grid.len()).collect();
        let mut feeders = Vec::new();
        for (cell, receiver) in drainage.downstream() {
            if flows[cell] && (lakes.at(cell).is_none() || leaves.contains_key(&cell)) {
                flows[receiver] = true;
                below_lakes[receiver] |= below_lakes[cell];
                feeders.push(cell);
                if mains[receiver] == receiver || self.discharge[cell] > self.discharge[mains[receiver]] {
                    mains[receiver] = cell;
                }
            }
        }
        let (mut stems, mut stem_of) = (Vec::new(), BTreeMap::new());
        for last in feeders.into_iter().rev() {
            let end = drainage.receiver(last);
            let mouth = match lakes.at(end) {
                Some(lake) => Mouth::Lake(lake),
                None if self.heights[end] < self.sea => Mouth::Sea,
                None if drainage.receiver(end) == end => Mouth::Edge,
                None if mains[end] == last => continue,
                None => match stem_of.get(&end) {
                    Some(stem) => Mouth::River(*stem),
                    None => continue,
                },
            };
            let upstream =
                |cell: &usize| Some(mains[*cell]).filter(|main| main != cell && !leaves.contains_key(cell));
            let mut cells: Vec<usize> = std::iter::successors(Some(last), upstream).collect();
            cells.reverse();
            let from_lake = leaves.get(&cells[0]).copied();
            let long = cells.len() >= SHORTEST.1 && cells.len() as f64 * grid.step >= SHORTEST.0;
            // A stub stays if a lake drains through it, or if it is where larger waters meet.
            if long || below_lakes[last] || self.discharge[last] >= 2.0 * source {
                stem_of.extend(cells.iter().map(|cell| (*cell, stems.len())));
                let own = cells.iter().map(|cell| (grid.point(*cell), self.discharge[*cell]));
                let cells = own.chain([(grid.point(end), self.discharge[last])]).collect();
                stems.push(Stem { cells, source: from_lake, mouth });
            }
        }
        stems
    }
}
