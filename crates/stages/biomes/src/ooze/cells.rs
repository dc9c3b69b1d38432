//! Square and hexagonal cells, both numbered by column and row.

use ecotone_core::math::floor;
use ecotone_core::{Grid, Rect, Wrap, settings};

/// The shape of a cell.
#[settings]
#[derive(Copy, PartialEq)]
pub(crate) enum CellShape {
    /// Four neighbours each.
    Square,
    /// Six neighbours each, with a point toward the north.
    Hex,
}

pub(crate) struct Lattice {
    shape: CellShape,
    pub(crate) wrap: Wrap,
    width: f64,
    /// The distance between rows.
    height: f64,
}

impl Lattice {
    pub(crate) fn new(shape: CellShape, cell: f64, wrap: Wrap) -> Self {
        // Odd rows of hexagons are shifted half a cell east, so rows repeat in pairs.
        let pair = wrap.tiling_of_at_least([
            cell,
            if shape == CellShape::Hex { cell * 3.0_f64.sqrt() } else { 2.0 * cell },
        ]);
        Self { shape, wrap, width: pair.width, height: pair.height / 2.0 }
    }

    fn shift(&self, row: i64) -> f64 {
        if self.shape == CellShape::Hex { 0.5 * (row & 1) as f64 } else { 0.0 }
    }

    /// The cell whose middle is nearest.
    pub(crate) fn cell_at(&self, x: f64, y: f64) -> (i64, i64) {
        // Off the borders, where rounding could give a wrapping world's copies different cells.
        let (x, y) = (x + 1e-6 * self.width, y + 3e-6 * self.height);
        let in_row = |row: i64| {
            let column = floor(x / self.width - self.shift(row));
            let (dx, dy) = (
                x - (column as f64 + 0.5 + self.shift(row)) * self.width,
                y - (row as f64 + 0.5) * self.height,
            );
            (dx * dx + dy * dy, (column, row))
        };
        let below = floor(y / self.height - 0.5);
        let (south, north) = (in_row(below), in_row(below + 1));
        if south.0 < north.0 { south.1 } else { north.1 }
    }

    /// A block of cells that holds every point of an area.
    pub(crate) fn under(&self, area: Rect) -> Grid {
        Grid::cover(
            Rect::new(
                area.x0 / self.width,
                area.y0 / self.height,
                area.x1 / self.width,
                area.y1 / self.height,
            ),
            1.0,
        )
        .grow(1)
    }

    /// An area that holds every point of a block of cells.
    pub(crate) fn area(&self, cells: Grid) -> Rect {
        let Rect { x0, y0, x1, y1 } = cells.grow(2).area();
        Rect::new(x0 * self.width, y0 * self.height, x1 * self.width, y1 * self.height)
    }

    /// The steps to the neighbours of a cell in a row.
    pub(crate) fn steps(&self, row: i64) -> &'static [(i64, i64)] {
        match (self.shape, row & 1) {
            (CellShape::Square, _) => &[(1, 0), (0, 1), (-1, 0), (0, -1)],
            (CellShape::Hex, 0) => &[(1, 0), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1)],
            (CellShape::Hex, _) => &[(1, 0), (1, 1), (0, 1), (-1, 0), (0, -1), (1, -1)],
        }
    }
}
