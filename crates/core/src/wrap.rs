//! Worlds that repeat, and lattices that fit them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::math::floor;
use crate::{Key, Rect};

/// The metres after which a world repeats, along each axis that wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wrap {
    /// From west to east.
    pub x: Option<f64>,
    /// From south to north.
    pub y: Option<f64>,
}

impl Wrap {
    /// Whether either axis wraps.
    pub fn any(&self) -> bool {
        self.x.is_some() || self.y.is_some()
    }

    /// Whether a whole number of steps makes up each side that wraps.
    pub(crate) fn is_divided_by(&self, step: f64) -> bool {
        let mut counts = [self.x, self.y].into_iter().flatten().map(|period| period / step);
        counts.all(|count| count >= 0.5 && (count - count.round()).abs() < 1e-6)
    }

    /// Cells of `size` metres; along an axis that wraps, the nearest size that divides it.
    pub fn tiling(&self, size: f64) -> Tiling {
        self.fitted([size; 2], f64::round)
    }

    /// Cells of a width and a height; along an axis that wraps, the next larger size that divides it.
    /// They are smaller only if the world is.
    pub fn tiling_of_at_least(&self, size: [f64; 2]) -> Tiling {
        self.fitted(size, f64::floor)
    }

    fn fitted(&self, size: [f64; 2], whole: fn(f64) -> f64) -> Tiling {
        let fit = |period: Option<f64>, size: f64| match period {
            Some(period) => {
                let count = whole(period / size).max(1.0);
                (period / count, Some(count as i64))
            }
            None => (size, None),
        };
        let ((width, columns), (height, rows)) = (fit(self.x, size[0]), fit(self.y, size[1]));
        Tiling { width, height, columns, rows }
    }
}

/// A world-aligned lattice of cells that repeats with the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiling {
    /// A cell's width in metres.
    pub width: f64,
    /// A cell's height in metres.
    pub height: f64,
    columns: Option<i64>,
    rows: Option<i64>,
}

impl Tiling {
    /// The column that `column` is a copy of.
    #[inline(always)]
    pub fn column(&self, column: i64) -> i64 {
        self.columns.map_or(column, |count| column.rem_euclid(count))
    }

    /// The row that `row` is a copy of.
    #[inline(always)]
    pub fn row(&self, row: i64) -> i64 {
        self.rows.map_or(row, |count| row.rem_euclid(count))
    }

    /// A cell's key, which its copies share.
    #[inline(always)]
    pub fn key(&self, key: Key, column: i64, row: i64) -> Key {
        key.at(self.column(column), self.row(row))
    }

    /// The column and the row that hold a point.
    #[inline]
    pub fn cell(&self, x: f64, y: f64) -> (i64, i64) {
        (floor(x / self.width), floor(y / self.height))
    }

    /// The columns and the rows that touch an area.
    pub fn cells(&self, area: Rect) -> (Range<i64>, Range<i64>) {
        let ((west, south), (east, north)) = (self.cell(area.x0, area.y0), self.cell(area.x1, area.y1));
        (west..east + 1, south..north + 1)
    }

    /// Each cell that touches an area, a row at a time from the south, with its key and a point in
    /// it. The point strays from the middle by up to `jitter` of the way to the edge.
    pub fn points(self, key: Key, area: Rect, jitter: f64) -> impl Iterator<Item = (Key, f64, f64)> {
        let (columns, rows) = self.cells(area);
        rows.flat_map(move |row| columns.clone().map(move |column| (column, row))).map(
            move |(column, row)| {
                let key = self.key(key, column, row);
                let within = |axis: u64| 0.5 + (f64::from(key.with(axis).unit()) - 0.5) * jitter;
                (
                    key.with(2),
                    (column as f64 + within(0)) * self.width,
                    (row as f64 + within(1)) * self.height,
                )
            },
        )
    }
}
