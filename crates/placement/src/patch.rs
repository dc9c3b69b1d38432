//! Rules for square patches of the world.

use std::collections::BTreeMap;

use ecotone_core::{Instance, Key, Reach, Tiling, Wrap, settings};

/// More metres than a point in a square can lie outside it by rounding.
const ROUNDING: f64 = 0.01;

/// Rules for each square of a world-aligned lattice. It has a size of its own, because the chunk size never changes the world.
#[settings]
#[non_exhaustive]
pub struct Patch {
    /// A square's side, in metres.
    #[setting(min = 1, max = 4000)]
    pub size: f64,
    /// The share of squares in which the kind appears.
    #[setting(default = 1, min = 0, max = 1)]
    pub chance: f32,
    /// Whether a square holds at most one. Each chunk then works through the whole of the squares that it
    /// touches, so keep large squares apart from dense kinds.
    #[setting(default = false)]
    pub single: bool,
}

/// A member's [`Patch`], on its world.
pub(crate) struct PatchGrid {
    tiling: Tiling,
    key: Key,
    chance: f32,
    pub(crate) single: bool,
}

impl PatchGrid {
    /// `key` is the kind's, so that biomes that share a kind share its squares.
    pub(crate) fn new(patch: &Patch, wrap: Wrap, key: Key) -> Self {
        Self { tiling: wrap.tiling(patch.size), key, chance: patch.chance, single: patch.single }
    }

    /// The reach that holds the whole of each square that an area touches, on some grids.
    pub(crate) fn reach<'a>(grids: impl Iterator<Item = &'a Self>) -> Reach {
        let mut sides: Vec<[f64; 2]> = grids.map(|grid| [grid.tiling.width, grid.tiling.height]).collect();
        sides.dedup();
        match sides[..] {
            [] => Reach::NONE,
            [sides] => Reach::whole_cells(sides).plus_metres(ROUNDING),
            _ => Reach::metres(sides.into_iter().flatten().fold(0.0, f64::max)),
        }
    }

    /// How far from an instance another in its square can be.
    fn side(&self) -> f64 {
        self.tiling.width.max(self.tiling.height)
    }

    /// Whether the kind appears in the square that holds a point.
    pub(crate) fn allows(&self, x: f64, y: f64) -> bool {
        let (column, row) = self.tiling.cell(x, y);
        self.tiling.key(self.key, column, row).unit() < self.chance
    }
}

/// Keeps, of the instances that compete for each square, the one with the lowest id.
#[derive(Default)]
pub(crate) struct Singles(BTreeMap<(Key, i64, i64), Instance>);

impl Singles {
    pub(crate) fn add(&mut self, grid: &PatchGrid, instance: Instance) {
        let (column, row) = grid.tiling.cell(instance.x, instance.y);
        // Members of one kind compete only if their squares are of one size.
        let lattice = grid.key.with(grid.side().to_bits());
        let held = self.0.entry((lattice, column, row)).or_insert(instance);
        if instance.id < held.id {
            *held = instance;
        }
    }

    pub(crate) fn winners(self) -> impl Iterator<Item = Instance> {
        self.0.into_values()
    }
}
