//! The mix of biomes at any position: a Voronoi diagram of the lattice's points, with soft borders.
//!
//! A biome whose nearest point is `d` away weighs `(1 - (d - d₀) / blend)²`, where `d₀` is the distance to the nearest
//! point of all, and nothing beyond `d₀ + blend`. Distances are in cells.

use std::collections::BTreeMap;

use ecotone_core::Mix;
use ecotone_core::math::floor;
use glam::Vec3;

use crate::deep::lattice::{Cell, Lattice};

/// The most neighbourhoods that are kept. At a coarse step, every sample has one to itself.
const MAX_CACHED: usize = 4096;
/// Stands for a blend of 0, which could not be divided by.
const MIN_BLEND: f32 = 1e-6;

/// The biomes at one position.
#[derive(Clone, Copy, Default)]
pub(crate) struct Blended {
    pub(crate) mix: Mix,
    /// For each biome of the mix in turn, the cell of its nearest point.
    pub(crate) cells: [Cell; 4],
}

/// The point of one of the 27 cells at and around a cell.
struct Neighbour {
    /// In cells, from the middle one's corner.
    position: Vec3,
    class: u16,
    cell: Cell,
}

/// A biome's nearest point.
#[derive(Clone, Copy)]
struct Contender {
    class: u16,
    /// Its weight, before that is squared.
    nearness: f32,
    cell: Cell,
}

pub(crate) struct Blender<'a> {
    lattice: &'a Lattice,
    blend: f32,
    neighbourhoods: BTreeMap<Cell, Box<[Neighbour; 27]>>,
    /// Work space.
    contenders: Vec<Contender>,
}

impl<'a> Blender<'a> {
    /// `blend` is the width of borders, in cells.
    pub(crate) fn new(lattice: &'a Lattice, blend: f32) -> Self {
        Self { lattice, blend: blend.max(MIN_BLEND), neighbourhoods: BTreeMap::new(), contenders: Vec::new() }
    }

    /// The biomes at a position in metres, once it is moved by `shift` cells.
    pub(crate) fn at(&mut self, metres: [f64; 3], shift: [f32; 3]) -> Blended {
        let position = [0, 1, 2].map(|axis| metres[axis] / self.lattice.size[axis] + f64::from(shift[axis]));
        let cell = position.map(floor);
        let within = Vec3::from([0, 1, 2].map(|axis| (position[axis] - cell[axis] as f64) as f32));
        self.find_contenders(cell, within);

        let contenders = &self.contenders[..];
        if let [only] = contenders {
            return Blended { mix: Mix::pure(only.class), cells: [only.cell; 4] };
        }
        let mix = Mix::new(contenders.iter().map(|it| (it.class, it.nearness * it.nearness)));
        let mut cells = [Cell::default(); 4];
        for (nearest, (class, _)) in cells.iter_mut().zip(mix.iter()) {
            *nearest = contenders.iter().find(|it| it.class == class).map_or(cell, |it| it.cell);
        }
        Blended { mix, cells }
    }

    /// Lists the biomes that have a weight at a position `within` a cell.
    #[inline]
    fn find_contenders(&mut self, cell: Cell, within: Vec3) {
        if self.neighbourhoods.len() > MAX_CACHED {
            self.neighbourhoods.clear();
        }
        let neighbours = self.neighbourhoods.entry(cell).or_insert_with(|| neighbourhood(self.lattice, cell));
        let distances: [f32; 27] = std::array::from_fn(|at| neighbours[at].position.distance(within));
        let nearest = distances.into_iter().fold(f32::MAX, f32::min);

        // Each biome goes by its own nearest point, so that a run of points weighs no more than one.
        self.contenders.clear();
        for (neighbour, distance) in neighbours.iter().zip(distances) {
            if distance <= nearest + self.blend {
                let nearness = 1.0 - (distance - nearest) / self.blend;
                let contender = Contender { class: neighbour.class, nearness, cell: neighbour.cell };
                match self.contenders.iter_mut().find(|held| held.class == neighbour.class) {
                    Some(held) if nearness > held.nearness => *held = contender,
                    None if nearness > 0.0 => self.contenders.push(contender),
                    _ => {}
                }
            }
        }
    }
}

fn neighbourhood(lattice: &Lattice, middle: Cell) -> Box<[Neighbour; 27]> {
    Box::new(std::array::from_fn(|at| {
        let offset = [at % 3, at / 3 % 3, at / 9].map(|offset| offset as i64 - 1);
        let cell = [0, 1, 2].map(|axis| middle[axis] + offset[axis]);
        let point = lattice.point(cell);
        let corner = Vec3::from(offset.map(|offset| offset as f32));
        Neighbour { position: corner + point.within, class: point.biome.class, cell }
    }))
}
