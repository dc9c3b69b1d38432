//! Points underground, one in each cell of a lattice: their biomes, their blend, and the instances that they form.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::math::floor;
use ecotone_core::{BiomeInstance, Border, Key, Mix, Range, Tiling, Wrap};

use crate::regions::identity::Identity;

/// An instance stays within a block of this many cells a side, so that each can be found from any side.
const DISTRICT: i64 = 6;

/// A column, a row and a level.
pub(crate) type Cell = [i64; 3];

/// One deep biome.
pub(crate) struct Kind {
    pub(crate) class: u16,
    pub(crate) weight: f32,
    pub(crate) heights: Range,
    pub(crate) identity: Identity,
}

pub(crate) struct Lattice {
    key: Key,
    tiling: Tiling,
    /// A cell's metres along each axis.
    size: [f64; 3],
    blend: f32,
    kinds: Vec<Kind>,
}

impl Lattice {
    pub(crate) fn new(
        key: Key,
        wrap: Wrap,
        [spacing, thickness]: [f64; 2],
        blend: f32,
        kinds: Vec<Kind>,
    ) -> Self {
        let tiling = wrap.tiling(spacing);
        Self { key, tiling, size: [tiling.width, tiling.height, thickness], blend, kinds }
    }

    /// The cell that a cell is a copy of, in a wrapping world.
    fn home(&self, [column, row, level]: Cell) -> Cell {
        [self.tiling.column(column), self.tiling.row(row), level]
    }

    fn key(&self, [column, row, level]: Cell) -> Key {
        self.tiling.key(self.key.with(level as u64), column, row)
    }

    /// A cell's point, as shares of the way across it, and its biome.
    fn point(&self, cell: Cell) -> ([f32; 3], &Kind) {
        let key = self.key(cell);
        let within = [0, 1, 2].map(|axis| 0.1 + 0.8 * key.with(axis).unit());
        let z = (cell[2] as f64 + f64::from(within[2])) * self.size[2];
        let off = |kind: &Kind| (kind.heights.min - z).max(z - kind.heights.max).max(0.0);
        let least = self.kinds.iter().map(off).fold(f64::MAX, f64::min);
        let weights = self.kinds.iter().map(|kind| if off(kind) == least { kind.weight } else { 0.0 });
        (within, &self.kinds[key.with(3).pick(weights).unwrap_or(0)])
    }

    pub(crate) fn blender(&self) -> Blender<'_> {
        Blender { lattice: self, known: BTreeMap::new(), found: Vec::new() }
    }
}

/// The points of a cell and the 26 around it: each one's place from that cell's corner, its biome and its cell.
type Around = [([f32; 3], u16, Cell); 27];

pub(crate) struct Blender<'a> {
    lattice: &'a Lattice,
    known: BTreeMap<Cell, Box<Around>>,
    /// The biomes near the last point, each with its weight and its nearest cell.
    found: Vec<(u16, f32, Cell)>,
}

impl Blender<'_> {
    /// The mix at a point in metres that is shifted by shares of a cell, and each of its biomes' nearest cell.
    pub(crate) fn at(&mut self, point: [f64; 3], shift: [f32; 3]) -> (Mix, [Cell; 4]) {
        let lattice = self.lattice;
        let place = [0, 1, 2].map(|axis| point[axis] / lattice.size[axis] + f64::from(shift[axis]));
        let own = place.map(floor);
        let [x, y, z] = [0, 1, 2].map(|axis| (place[axis] - own[axis] as f64) as f32);
        // At a coarse step, every sample has a cell to itself.
        if self.known.len() > 4096 {
            self.known.clear();
        }
        let around: &Around = self.known.entry(own).or_insert_with(|| {
            Box::new(std::array::from_fn(|at| {
                let offset = [at % 3, at / 3 % 3, at / 9].map(|offset| offset as i64 - 1);
                let cell = [0, 1, 2].map(|axis| own[axis] + offset[axis]);
                let (within, kind) = lattice.point(cell);
                ([0, 1, 2].map(|axis| offset[axis] as f32 + within[axis]), kind.class, cell)
            }))
        });
        let distances: [f32; 27] = std::array::from_fn(|at| {
            let [a, b, c] = around[at].0;
            ((a - x) * (a - x) + (b - y) * (b - y) + (c - z) * (c - z)).sqrt()
        });
        let (nearest, blend) = (distances.into_iter().fold(f32::MAX, f32::min), lattice.blend.max(1e-6));
        // Each biome goes by its own nearest point, so that a run of points weighs no more than one.
        let found = &mut self.found;
        found.clear();
        for ((_, class, cell), distance) in around.iter().zip(distances).filter(|it| it.1 <= nearest + blend)
        {
            let weight = 1.0 - (distance - nearest) / blend;
            match found.iter_mut().find(|(held, ..)| held == class) {
                Some(held) if weight > held.1 => *held = (*class, weight, *cell),
                None if weight > 0.0 => found.push((*class, weight, *cell)),
                _ => {}
            }
        }
        if let [(class, _, cell)] = found[..] {
            return (Mix::pure(class), [cell; 4]);
        }
        let mix = Mix::new(found.iter().map(|(class, weight, _)| (*class, weight * weight)));
        let mut cells = [Cell::default(); 4];
        for (cell, (class, _)) in cells.iter_mut().zip(mix.iter()) {
            *cell = found.iter().find(|(held, ..)| *held == class).map_or(own, |held| held.2);
        }
        (mix, cells)
    }
}

/// Finds instances as they are asked for.
pub(crate) struct Instancer<'a> {
    lattice: &'a Lattice,
    owners: BTreeMap<Cell, u64>,
    /// Each instance, without its borders, and its cells.
    instances: BTreeMap<u64, (BiomeInstance, BTreeSet<Cell>)>,
}

fn neighbours(cell: Cell) -> impl Iterator<Item = Cell> {
    (0..6).map(move |at| std::array::from_fn(|axis| cell[axis] + i64::from(axis == at / 2) * [-1, 1][at % 2]))
}

impl<'a> Instancer<'a> {
    pub(crate) fn new(lattice: &'a Lattice) -> Self {
        Self { lattice, owners: BTreeMap::new(), instances: BTreeMap::new() }
    }

    /// The instances that have been found, with their borders.
    pub(crate) fn finish(mut self) -> Vec<BiomeInstance> {
        let used: Vec<u64> = self.instances.keys().copied().collect();
        let whole = |id: u64| {
            let (mut instance, cells) = self.instances[&id].clone();
            let others: BTreeSet<u64> =
                cells.into_iter().flat_map(neighbours).map(|cell| self.owner(cell)).collect();
            let others = others.iter().filter(|other| **other != id);
            instance.borders = others.map(|other| Border::from(&self.instances[other].0)).collect();
            instance
        };
        used.into_iter().map(whole).collect()
    }

    /// The id of a cell's instance.
    pub(crate) fn owner(&mut self, cell: Cell) -> u64 {
        let (lattice, first) = (self.lattice, self.lattice.home(cell));
        if let Some(id) = self.owners.get(&first) {
            return *id;
        }
        let district = |cell: Cell| cell.map(|index| (index + DISTRICT / 2).div_euclid(DISTRICT));
        let (kind, mut cells, mut open) = (lattice.point(first).1, BTreeSet::from([first]), vec![first]);
        while let Some(cell) = open.pop() {
            let near = neighbours(cell)
                .filter(|next| lattice.home(*next) == *next && district(*next) == district(first));
            open.extend(
                near.filter(|next| lattice.point(*next).1.class == kind.class && cells.insert(*next)),
            );
        }
        let id = (lattice.key(*cells.first().unwrap_or(&first)).with(4).bits() >> 1).max(1);
        let mean = |axis: usize| {
            let sum: f64 =
                cells.iter().map(|cell| cell[axis] as f64 + f64::from(lattice.point(*cell).0[axis])).sum();
            sum / cells.len() as f64 * lattice.size[axis]
        };
        let mut instance = kind.identity.instance(id, kind.class);
        (instance.centroid, instance.height) = ([mean(0), mean(1)], Some(mean(2)));
        self.owners.extend(cells.iter().map(|cell| (*cell, id)));
        self.instances.insert(id, (instance, cells));
        id
    }
}
