//! The instances underground: connected components of cells with one biome, found as they are asked for.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::{BiomeInstance, Border};

use crate::deep::lattice::{Cell, Lattice};

/// An instance stays within a block of this many cells a side, so that each can be found from any side.
const BLOCK: i64 = 6;

struct Component {
    /// Without its borders.
    instance: BiomeInstance,
    cells: BTreeSet<Cell>,
}

pub(crate) struct Components<'a> {
    lattice: &'a Lattice,
    ids: BTreeMap<Cell, u64>,
    by_id: BTreeMap<u64, Component>,
}

impl<'a> Components<'a> {
    pub(crate) fn new(lattice: &'a Lattice) -> Self {
        Self { lattice, ids: BTreeMap::new(), by_id: BTreeMap::new() }
    }

    /// The id of a cell's instance. It is never 0.
    pub(crate) fn id_of(&mut self, cell: Cell) -> u64 {
        let lattice = self.lattice;
        let cell = lattice.wrapped(cell);
        if let Some(id) = self.ids.get(&cell) {
            return *id;
        }
        let biome = lattice.point(cell).biome;
        let cells = flood(lattice, cell, biome.class);
        // Its lowest cell is the same whichever one was asked for.
        let id = (lattice.key(*cells.first().unwrap_or(&cell)).with(4).bits() >> 1).max(1);
        let [x, y, z] = centroid(lattice, &cells);
        let mut instance = biome.identity.instance(id, biome.class);
        instance.centroid = [x, y];
        instance.height = Some(z);
        self.ids.extend(cells.iter().map(|cell| (*cell, id)));
        self.by_id.insert(id, Component { instance, cells });
        id
    }

    /// The instances that have been asked for, with their borders.
    pub(crate) fn into_instances(mut self) -> Vec<BiomeInstance> {
        // Looking for borders finds further instances, which are not wanted.
        let asked_for: Vec<u64> = self.by_id.keys().copied().collect();
        asked_for.into_iter().map(|id| self.with_borders(id)).collect()
    }

    fn with_borders(&mut self, id: u64) -> BiomeInstance {
        let cells = self.by_id[&id].cells.clone();
        let mut others: BTreeSet<u64> =
            cells.into_iter().flat_map(neighbours).map(|cell| self.id_of(cell)).collect();
        others.remove(&id);
        let mut instance = self.by_id[&id].instance.clone();
        instance.borders = others.iter().map(|other| Border::from(&self.by_id[other].instance)).collect();
        instance
    }
}

/// The six cells that share a face with a cell.
fn neighbours([x, y, z]: Cell) -> [Cell; 6] {
    [[x - 1, y, z], [x + 1, y, z], [x, y - 1, z], [x, y + 1, z], [x, y, z - 1], [x, y, z + 1]]
}

fn block_of(cell: Cell) -> [i64; 3] {
    cell.map(|index| (index + BLOCK / 2).div_euclid(BLOCK))
}

/// The cells of a biome that are joined to `first`, within its block and not across the seam of a wrapping world.
fn flood(lattice: &Lattice, first: Cell, class: u16) -> BTreeSet<Cell> {
    let mut cells = BTreeSet::from([first]);
    let mut open = vec![first];
    while let Some(cell) = open.pop() {
        for next in neighbours(cell) {
            let in_block = lattice.wrapped(next) == next && block_of(next) == block_of(first);
            if in_block && lattice.point(next).biome.class == class && cells.insert(next) {
                open.push(next);
            }
        }
    }
    cells
}

/// The mean of some cells' points, in metres.
fn centroid(lattice: &Lattice, cells: &BTreeSet<Cell>) -> [f64; 3] {
    [0, 1, 2].map(|axis| {
        let positions =
            cells.iter().map(|cell| cell[axis] as f64 + f64::from(lattice.point(*cell).within[axis]));
        positions.sum::<f64>() / cells.len() as f64 * lattice.size[axis]
    })
}
