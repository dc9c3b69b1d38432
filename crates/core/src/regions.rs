//! How an endless world is divided for the stages that need everything at once.

use serde::{Deserialize, Serialize};

use crate::math::floor;
use crate::{Key, Rect};

/// A region's edges lie within this share of the mean size from those of a square lattice.
const STRAY: f64 = 0.36;

/// Rectangles of random sizes that tile the plane, with no edge running on past two of them.
///
/// Each square of a lattice holds one dividing line, upright and level by turns as on a chessboard.
/// The four lines around a lattice corner form a pinwheel, which encloses that corner's region.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regions {
    size: f64,
    /// Edges lie at multiples of this, in metres.
    snap: f64,
    key: Key,
}

impl Regions {
    #[doc(hidden)]
    pub fn new(size: f64, snap: f64, key: Key) -> Self {
        Self { size, snap, key }
    }

    /// The mean side of a region, in metres.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// A rectangle that no region is larger than.
    pub(crate) fn largest(&self) -> Rect {
        let side = (1.0 + 2.0 * STRAY) * self.size + self.snap;
        Rect::new(0.0, 0.0, side, side)
    }

    fn around(&self, column: i64, row: i64) -> Rect {
        let line = |along: i64, column: i64, row: i64| {
            let share = 0.5 + STRAY * (2.0 * f64::from(self.key.at(column, row).unit()) - 1.0);
            floor((along as f64 + share) * self.size / self.snap) as f64 * self.snap
        };
        let odd = (column + row).rem_euclid(2);
        Rect::new(
            line(column - 1, column - 1, row - 1 + odd),
            line(row - 1, column - odd, row - 1),
            line(column, column, row - odd),
            line(row, column - 1 + odd, row),
        )
    }

    /// The regions that hold any point of `area` or of its rim.
    pub fn over(self, area: Rect) -> impl Iterator<Item = Rect> {
        let span = move |from: f64, to: f64| floor(from / self.size)..=floor(to / self.size) + 1;
        span(area.y0, area.y1)
            .flat_map(move |row| span(area.x0, area.x1).map(move |column| self.around(column, row)))
            .filter(move |it| it.x0 <= area.x1 && area.x0 < it.x1 && it.y0 <= area.y1 && area.y0 < it.y1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    #[test]
    fn each_point_is_in_exactly_one_region() {
        let key = Seed::new("1").key("test");
        let regions = Regions::new(1000.0, 64.0, key);
        let all: Vec<Rect> = regions.over(Rect::new(-5000.0, -5000.0, 5000.0, 5000.0)).collect();
        for draw in 0..5000 {
            let [x, y] = [0, 1].map(|axis| (key.at(draw, axis).bits() % 312) as f64 * 32.0 - 4992.0);
            let holders: Vec<Rect> = all.iter().copied().filter(|it| it.contains(x, y)).collect();
            assert_eq!(holders.len(), 1);
            assert_eq!(holders, regions.over(Rect::new(x, y, x, y)).collect::<Vec<_>>());
        }
    }
}
