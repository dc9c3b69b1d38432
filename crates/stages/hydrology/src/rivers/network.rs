//! Which cells rivers run through.
//!
//! The cells that carry enough water form a tree. At each confluence the larger branch carries on as the same river,
//! so the tree falls into main stems, each from a spring or a lake to its mouth.

use std::collections::BTreeMap;

use crate::rivers::catchments::Catchments;
use crate::rivers::drawn::Guides;
use crate::rivers::lakes::Lakes;

/// A side stream shorter than this many metres, or this many cells, would look like a stub.
const MIN_LENGTH: f64 = 70.0;
const MIN_CELLS: usize = 4;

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
    /// For each of those, whether its place was drawn.
    pub(crate) is_drawn: Vec<bool>,
    /// The lake that it leaves.
    pub(crate) source: Option<usize>,
    /// Whether it starts from nothing, and not from a lake or at a drawn width.
    pub(crate) is_spring: bool,
    pub(crate) mouth: Mouth,
}

/// The tree of the cells that carry a river.
struct Channels {
    /// Each of them, after all that drain to it.
    cells: Vec<usize>,
    /// For each cell of the grid, the one upstream whose river it carries on; or else itself.
    main_donors: Vec<usize>,
    /// For each cell of the grid, whether a lake drains through it.
    drains_lake: Vec<bool>,
    /// For each cell of the grid, whether a drawn river does.
    is_drawn: Vec<bool>,
    /// The lake of each cell that is an outlet.
    outlets: BTreeMap<usize, usize>,
}

impl Channels {
    /// A river starts where `source` km² drain through a cell, and at each lake's outlet and where one is drawn. It ends in a lake.
    fn new(catchments: &Catchments, lakes: &Lakes, guides: &Guides, source: f32) -> Self {
        let Catchments { grid, drainage, discharge, .. } = catchments;
        let mut flows: Vec<bool> = discharge.iter().map(|discharge| *discharge >= source).collect();
        let mut drains_lake = vec![false; grid.len()];
        let mut outlets = BTreeMap::new();
        for (number, outlet) in
            lakes.all.iter().enumerate().filter_map(|(number, lake)| Some((number, lake.outlet?)))
        {
            flows[outlet] = true;
            drains_lake[outlet] = true;
            outlets.insert(outlet, number);
        }
        let mut is_drawn = vec![false; grid.len()];
        let drawn_outlets = lakes.all[..guides.basins.len()].iter().filter_map(|lake| lake.outlet);
        for head in guides.heads.keys().copied().chain(drawn_outlets) {
            flows[head] = true;
            is_drawn[head] = true;
        }
        let mut main_donors: Vec<usize> = (0..grid.len()).collect();
        let mut cells = Vec::new();
        for (cell, receiver) in drainage.downstream() {
            if flows[cell] && (lakes.at(cell).is_none() || outlets.contains_key(&cell)) {
                flows[receiver] = true;
                drains_lake[receiver] |= drains_lake[cell];
                is_drawn[receiver] |= is_drawn[cell];
                cells.push(cell);
                // A drawn river carries on past any found one.
                let claim = |donor: usize| (is_drawn[donor], discharge[donor]);
                if main_donors[receiver] == receiver || claim(cell) > claim(main_donors[receiver]) {
                    main_donors[receiver] = cell;
                }
            }
        }
        Self { cells, main_donors, drains_lake, is_drawn, outlets }
    }

    /// The cells of the main stem that ends at `last`, downstream.
    fn main_stem(&self, last: usize) -> Vec<usize> {
        let upstream = std::iter::successors(Some(last), |cell| {
            let donor = self.main_donors[*cell];
            (donor != *cell && !self.outlets.contains_key(cell)).then_some(donor)
        });
        let mut cells: Vec<usize> = upstream.collect();
        cells.reverse();
        cells
    }
}

/// The rivers, each after the one that it joins. `source` is the km² that drain through a spring.
pub(crate) fn stems(catchments: &Catchments, lakes: &Lakes, guides: &Guides, source: f32) -> Vec<Stem> {
    let Catchments { grid, heights, sea, drainage, discharge, .. } = catchments;
    let channels = Channels::new(catchments, lakes, guides, source);
    let spot = |cell: usize| guides.spots.get(&cell).copied().unwrap_or_else(|| grid.point(cell));
    let mut stems = Vec::new();
    let mut stem_of_cell = BTreeMap::new();
    for &last in channels.cells.iter().rev() {
        let end = drainage.receiver(last);
        let mouth = match lakes.at(end) {
            Some(lake) => Mouth::Lake(lake),
            None if heights[end] < *sea => Mouth::Sea,
            None if drainage.receiver(end) == end => Mouth::Edge,
            // The same river goes on, so no stem ends here.
            None if channels.main_donors[end] == last => continue,
            None => match stem_of_cell.get(&end) {
                Some(stem) => Mouth::River(*stem),
                // What it joins was left out as a stub.
                None => continue,
            },
        };
        let cells = channels.main_stem(last);
        let is_long = cells.len() >= MIN_CELLS && cells.len() as f64 * grid.step >= MIN_LENGTH;
        // A stub stays if it is drawn, if a lake drains through it, or if it is where larger waters meet.
        if is_long || channels.is_drawn[last] || channels.drains_lake[last] || discharge[last] >= 2.0 * source
        {
            stem_of_cell.extend(cells.iter().map(|cell| (*cell, stems.len())));
            let source = channels.outlets.get(&cells[0]).copied();
            let own = cells.iter().map(|cell| (spot(*cell), discharge[*cell]));
            stems.push(Stem {
                cells: own.chain([(spot(end), discharge[last])]).collect(),
                is_drawn: cells.iter().chain([&end]).map(|cell| guides.spots.contains_key(cell)).collect(),
                is_spring: source.is_none()
                    && guides.heads.get(&cells[0]).is_none_or(|inflow| *inflow == 0.0),
                source,
                mouth,
            });
        }
    }
    stems
}
