//! Which junctions the tunnels join.
//!
//! Each storey is a binary-tree maze on a jittered grid: every junction leads east or north, and in the last column or
//! row, the way that it still can. That joins them all with no view beyond one cell, so any area can be made alone.
//! Spare ways add loops, and ramps join each storey to the next.

use std::ops::Range;

use ecotone_core::{Key, Rect, Tiling, WorldInfo, Wrap};

/// The narrowest cell, in metres.
const MIN_SPACING: f64 = 20.0;
/// The share of its cell's width that a junction keeps from each edge, and the share between that it may lie in.
const INSET: f64 = 0.15;
const JITTER: f64 = 0.7;
/// The share of junctions that have a ramp down.
const RAMP_CHANCE: f32 = 0.16;
/// One over the plastic number and over its square. Their multiples are spread evenly in two dimensions.
const PLASTIC_STEPS: [f64; 2] = [0.754_877_666, 0.569_840_291];

/// What is mixed into a junction's key for each of its draws.
pub(crate) mod purpose {
    pub(super) const X: u64 = 0;
    pub(super) const Y: u64 = 1;
    pub(super) const DIRECTION: u64 = 2;
    pub(super) const LOOP: u64 = 3;
    pub(super) const RAMP: u64 = 4;
    pub(crate) const DEPTH: u64 = 5;
    pub(crate) const WIDTH: u64 = 6;
    pub(crate) const ENTRANCE: u64 = 7;
    /// Plus the way's number.
    pub(crate) const WAY: u64 = 10;
}

/// Where tunnels meet. There is one in each cell of each storey.
#[derive(Clone, Copy)]
pub(crate) struct Junction {
    column: i64,
    row: i64,
    /// Counted from the top.
    pub(crate) storey: i64,
}

/// One of the ways that a junction can have. Their numbers go into keys and ids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    East = 0,
    North = 1,
    /// Down a storey, to a cell that is diagonally next.
    Ramp = 2,
    Entrance = 3,
}

impl Way {
    /// Its number in the stage's legend.
    pub(crate) fn kind(self) -> u16 {
        match self {
            Self::East | Self::North => 0,
            Self::Ramp => 1,
            Self::Entrance => 2,
        }
    }
}

/// The stage's settings of these names.
pub(crate) struct Layout {
    pub(crate) spacing: f64,
    pub(crate) storeys: u32,
    pub(crate) loops: f32,
    pub(crate) entrances: f64,
}

/// The junctions of a world, and the ways between them.
pub(crate) struct Maze {
    layout: Layout,
    pub(crate) world: WorldInfo,
    tiling: Tiling,
    /// A finite world's columns and rows.
    size: Option<[i64; 2]>,
    key: Key,
}

impl Maze {
    pub(crate) fn new(layout: Layout, world: WorldInfo, key: Key) -> Self {
        let sides = world.bounds.map(|bounds| [bounds.width(), bounds.height()]);
        // Cells divide a finite world, at least two each way.
        let spacing =
            sides.into_iter().flatten().fold(layout.spacing, |spacing, side| spacing.min(side / 2.0));
        let whole_cells = Wrap { x: sides.map(|[x, _]| x), y: sides.map(|[_, y]| y) };
        let tiling = whole_cells.tiling(spacing.max(MIN_SPACING));
        let size =
            sides.map(|[x, y]| [x / tiling.width, y / tiling.height].map(|count| count.round() as i64));
        Self { layout, world, tiling, size, key }
    }

    /// Of a cell, in metres.
    pub(crate) fn longer_side(&self) -> f64 {
        self.tiling.width.max(self.tiling.height)
    }

    /// Of a cell, in metres.
    pub(crate) fn shorter_side(&self) -> f64 {
        self.tiling.width.min(self.tiling.height)
    }

    /// The columns and the rows of the cells that touch an area.
    pub(crate) fn cells(&self, area: Rect) -> (Range<i64>, Range<i64>) {
        self.tiling.cells(area)
    }

    /// A cell's junctions, from the top.
    pub(crate) fn junctions_in(&self, column: i64, row: i64) -> impl Iterator<Item = Junction> {
        let all = (0..self.layout.storeys.into()).map(move |storey| Junction { column, row, storey });
        all.filter(|junction| self.exists(*junction))
    }

    /// A junction's random bits, which its copies in a wrapping world share.
    pub(crate) fn key(&self, Junction { column, row, storey }: Junction) -> Key {
        self.tiling.key(self.key.with(storey as u64), column, row)
    }

    /// The id of a way's path. Copies in a wrapping world are paths of their own.
    pub(crate) fn id(&self, Junction { column, row, storey }: Junction, way: Way) -> u64 {
        self.key.with(storey as u64).at(column, row).with(way as u64).bits() >> 1
    }

    /// A junction's x and y.
    pub(crate) fn position(&self, junction: Junction) -> [f64; 2] {
        let key = self.key(junction);
        let [east, north] = [purpose::X, purpose::Y].map(|draw| JITTER * f64::from(key.with(draw).unit()));
        [
            (junction.column as f64 + INSET + east) * self.tiling.width,
            (junction.row as f64 + INSET + north) * self.tiling.height,
        ]
    }

    fn exists(&self, junction: Junction) -> bool {
        let [x, y] = self.position(junction);
        junction.storey < self.layout.storeys.into() && self.world.extent().contains(x, y)
    }

    /// The ways that start at a junction, each with its other end.
    pub(crate) fn ways(&self, from: Junction) -> impl Iterator<Item = (Way, Junction)> {
        let Junction { column, row, storey } = from;
        let key = self.key(from);
        // Its cell within the world, if this is a copy.
        let home = [self.tiling.column(column), self.tiling.row(row)];
        let [is_last_column, is_last_row] =
            [0, 1].map(|axis| self.size.is_some_and(|size| home[axis] + 1 == size[axis]));

        let leads_east = !is_last_column && (is_last_row || key.with(purpose::DIRECTION).unit() < 0.5);
        let leads_both = key.with(purpose::LOOP).unit() < self.layout.loops;
        // The first cell always has a ramp, so that the storeys are joined in the smallest world.
        let has_ramp = home == [0, 0] || key.with(purpose::RAMP).unit() < RAMP_CHANCE;
        let ramp_end = Junction {
            column: column + ramp_step(home[0], is_last_column),
            row: row + ramp_step(home[1], is_last_row),
            storey: storey + 1,
        };
        let ways = [
            (leads_east || leads_both).then_some((Way::East, Junction { column: column + 1, ..from })),
            (!leads_east || leads_both).then_some((Way::North, Junction { row: row + 1, ..from })),
            has_ramp.then_some((Way::Ramp, ramp_end)),
        ];
        ways.into_iter().flatten().filter(|(_, to)| self.exists(*to))
    }

    /// Whether a junction looks for a way out. Those that do are spread more evenly than random ones would be.
    pub(crate) fn leads_out(&self, Junction { column, row, storey }: Junction) -> bool {
        let turn = self.tiling.column(column) as f64 * PLASTIC_STEPS[0]
            + self.tiling.row(row) as f64 * PLASTIC_STEPS[1];
        storey == 0 && turn.rem_euclid(1.0) < self.layout.entrances
    }
}

/// The cells that a ramp moves along one axis: onward, or back from the last cell unless that is the only one.
fn ramp_step(index: i64, is_last: bool) -> i64 {
    if is_last { -i64::from(index > 0) } else { 1 }
}
