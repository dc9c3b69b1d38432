//! Rectangles in metres, and grids of samples on the world's lattice.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::math::floor;

/// Within this share of a step, a position counts as on the lattice, so 0.3 m is three steps of 0.1 m.
const SNAP: f64 = 1e-6;

/// The sample at or before `position`, and the share of a step beyond it.
#[inline(always)]
pub(crate) fn split(position: f64, step: f64) -> (i64, f32) {
    let steps = position / step;
    let index = floor(steps + SNAP);
    let beyond = steps - index as f64;
    (index, if beyond > SNAP { beyond as f32 } else { 0.0 })
}

/// The sample at or after `position`.
pub(crate) fn next_sample(position: f64, step: f64) -> i64 {
    let (index, beyond) = split(position, step);
    index + i64::from(beyond > 0.0)
}

/// Where a point lies among the samples of some step. Finding that once saves time when it is read in several rasters.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The column and the row at or before it.
    pub(crate) sample: [i64; 2],
    /// Its share of a step beyond those.
    pub(crate) beyond: [f32; 2],
}

impl Location {
    /// That of a point in metres, for rasters of this step and no other.
    #[inline(always)]
    pub fn new(x: f64, y: f64, step: f64) -> Self {
        let ((west, u), (south, v)) = (split(x, step), split(y, step));
        Self { sample: [west, south], beyond: [u, v] }
    }
}

/// A half-open area in metres: it holds `x0 <= x < x1` and `y0 <= y < y1`. x runs east and y north.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    /// The west edge.
    pub x0: f64,
    /// The south edge.
    pub y0: f64,
    /// The east edge, which is outside.
    pub x1: f64,
    /// The north edge, which is outside.
    pub y1: f64,
}

impl Rect {
    /// The area from a south-west to a north-east corner.
    pub const fn new(x0: f64, y0: f64, x1: f64, y1: f64) -> Self {
        Self { x0, y0, x1, y1 }
    }

    /// The area that has two points at opposite corners.
    pub fn between([ax, ay]: [f64; 2], [bx, by]: [f64; 2]) -> Self {
        Self::new(ax.min(bx), ay.min(by), ax.max(bx), ay.max(by))
    }

    /// The extent from west to east.
    pub fn width(&self) -> f64 {
        self.x1 - self.x0
    }

    /// The extent from south to north.
    pub fn height(&self) -> f64 {
        self.y1 - self.y0
    }

    /// Whether it holds no point.
    pub fn is_empty(&self) -> bool {
        !(self.x0 < self.x1 && self.y0 < self.y1)
    }

    /// Whether it holds the point.
    #[inline]
    pub fn contains(&self, x: f64, y: f64) -> bool {
        self.x0 <= x && x < self.x1 && self.y0 <= y && y < self.y1
    }

    /// The area with `margin` metres added on each side.
    #[must_use]
    pub fn grow(&self, margin: f64) -> Self {
        Self::new(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)
    }

    /// The smallest area that holds both.
    #[must_use]
    pub fn union(&self, other: Self) -> Self {
        Self::new(self.x0.min(other.x0), self.y0.min(other.y0), self.x1.max(other.x1), self.y1.max(other.y1))
    }

    /// The x and y of its middle.
    pub fn middle(&self) -> [f64; 2] {
        [(self.x0 + self.x1) / 2.0, (self.y0 + self.y1) / 2.0]
    }

    /// Whether all of another lies in it.
    pub fn covers(&self, other: Self) -> bool {
        self.intersect(other) == other
    }

    /// What the two areas share, which may be empty.
    #[must_use]
    pub fn intersect(&self, other: Self) -> Self {
        Self::new(self.x0.max(other.x0), self.y0.max(other.y0), self.x1.min(other.x1), self.y1.min(other.y1))
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x0, self.y0, self.x1, self.y1)
    }
}

/// A block of samples at whole multiples of a step. Row 0 is the southernmost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// Metres between samples.
    pub step: f64,
    /// The first column, in steps from the origin.
    pub x0: i64,
    /// The first row, in steps from the origin.
    pub y0: i64,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Grid {
    fn between(step: f64, [x0, y0]: [i64; 2], [x1, y1]: [i64; 2]) -> Self {
        Self { step, x0, y0, width: (x1 - x0).max(0) as usize, height: (y1 - y0).max(0) as usize }
    }

    fn end(&self) -> [i64; 2] {
        [self.x0 + self.width as i64, self.y0 + self.height as i64]
    }

    /// The samples that lie in `area`.
    pub fn within(area: Rect, step: f64) -> Self {
        let next = |position| next_sample(position, step);
        Self::between(step, [area.x0, area.y0].map(next), [area.x1, area.y1].map(next))
    }

    /// The fewest samples that surround `area`, so that any point of it can be interpolated.
    pub fn cover(area: Rect, step: f64) -> Self {
        let first = [area.x0, area.y0].map(|position| split(position, step).0);
        Self::between(step, first, [area.x1, area.y1].map(|position| next_sample(position, step) + 1))
    }

    /// The area from the first sample to the last.
    pub fn area(&self) -> Rect {
        let [x1, y1] = self.end().map(|end| (end - 1) as f64 * self.step);
        Rect::new(self.x(0), self.y(0), x1, y1)
    }

    /// The x of a column, in metres.
    #[inline(always)]
    pub fn x(&self, column: usize) -> f64 {
        (self.x0 + column as i64) as f64 * self.step
    }

    /// The y of a row, in metres.
    #[inline(always)]
    pub fn y(&self, row: usize) -> f64 {
        (self.y0 + row as i64) as f64 * self.step
    }

    /// Where the sample at a column and a row, counted from the world's origin, comes in a list of
    /// the grid's samples. It must be one of them.
    #[inline(always)]
    pub fn index(&self, column: i64, row: i64) -> usize {
        (row - self.y0) as usize * self.width + (column - self.x0) as usize
    }

    /// The x and y of the sample at a place in that list, in metres.
    #[inline(always)]
    pub fn point(&self, index: usize) -> [f64; 2] {
        [self.x(index % self.width), self.y(index / self.width)]
    }

    /// The places in that list of the up to eight samples next to one.
    #[inline]
    pub fn neighbours(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let (width, height, column, row) = (self.width, self.height, index % self.width, index / self.width);
        let span = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
        let all = span(row, height)
            .flat_map(move |row| span(column, width).map(move |column| row * width + column));
        all.filter(move |other| *other != index)
    }

    /// The places of the samples that are joined to `first` through neighbours that pass a test and
    /// are not yet `reached`, which they then are.
    pub fn flood(&self, first: usize, reached: &mut [bool], test: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut joined, mut next) = (vec![first], 0);
        reached[first] = true;
        while let Some(index) = joined.get(next).copied() {
            for other in self.neighbours(index) {
                if !reached[other] && test(other) {
                    reached[other] = true;
                    joined.push(other);
                }
            }
            next += 1;
        }
        joined
    }

    /// The samples within `radius` metres of a point: each one's place in that list, and its offset from the point.
    #[inline]
    pub fn around(&self, x: f64, y: f64, radius: f64) -> impl Iterator<Item = (usize, [f32; 2])> + use<> {
        let (grid, part) =
            (*self, Self::cover(Rect::new(x, y, x, y).grow(radius), self.step).intersect(*self));
        let row = move |row: usize| {
            let (first, dy) = (grid.index(part.x0, part.y0 + row as i64), part.y(row) - y);
            (0..part.width).filter_map(move |column| {
                let dx = part.x(column) - x;
                (dx * dx + dy * dy < radius * radius).then_some((first + column, [dx as f32, dy as f32]))
            })
        };
        (0..part.height).flat_map(row)
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.width.saturating_mul(self.height)
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The grid with more samples on each side.
    #[must_use]
    pub fn grow(&self, samples: usize) -> Self {
        let margin = samples as i64;
        Self::between(self.step, [self.x0 - margin, self.y0 - margin], self.end().map(|end| end + margin))
    }

    /// A grid of a coarser step from which [`Field::resample`](crate::Field::resample) can make this
    /// one; or this one, if it is as coarse already.
    #[must_use]
    pub fn undersampled(&self, step: f64) -> Self {
        if step > self.step { Self::cover(self.area(), step).grow(2) } else { *self }
    }

    /// For each of this grid's columns, and for each of its rows: the two of a surrounding grid's that it lies
    /// between, and its share of the way. One that lies on one of them lies between that and the next, if there is one.
    pub fn among(&self, other: Self) -> [Vec<([usize; 2], f32)>; 2] {
        let taps = |position: f64, first: i64, count: usize| {
            let (index, beyond) = split(position, other.step);
            ([0, 1].map(|offset| (index + offset - first).clamp(0, count as i64 - 1) as usize), beyond)
        };
        [
            (0..self.width).map(|column| taps(self.x(column), other.x0, other.width)).collect(),
            (0..self.height).map(|row| taps(self.y(row), other.y0, other.height)).collect(),
        ]
    }

    /// The smallest grid that holds this one and another of the same step.
    #[must_use]
    pub fn union(&self, other: Self) -> Self {
        let ([ax, ay], [bx, by]) = (self.end(), other.end());
        Self::between(self.step, [self.x0.min(other.x0), self.y0.min(other.y0)], [ax.max(bx), ay.max(by)])
    }

    /// The samples shared with another grid of the same step.
    #[must_use]
    pub fn intersect(&self, other: Self) -> Self {
        let ([ax, ay], [bx, by]) = (self.end(), other.end());
        Self::between(self.step, [self.x0.max(other.x0), self.y0.max(other.y0)], [ax.min(bx), ay.min(by)])
    }

    /// Whether every sample of `other` is one of this grid's.
    pub fn holds(&self, other: Self) -> bool {
        self.step == other.step && self.union(other) == *self
    }
}

/// The part of a layer that is wanted. Rasters go by its grid, and other layers by its area.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// The area wanted.
    pub area: Rect,
    /// The samples wanted.
    pub grid: Grid,
    /// The bottom and the top, which is outside, of what is wanted of a layer with depth. Without
    /// this, the range of the stage that makes it.
    pub heights: Option<[f64; 2]>,
}

impl Window {
    /// An area, and the samples that lie in it.
    pub fn new(area: Rect, step: f64) -> Self {
        Self { area, grid: Grid::within(area, step), heights: None }
    }

    /// Another area, at this window's step and heights.
    #[must_use]
    pub fn over(&self, area: Rect) -> Self {
        Self::new(area, self.grid.step).with_heights(self.heights)
    }

    /// The window with one more column of samples to the east, and one more row to the north.
    #[must_use]
    pub fn closed(&self) -> Self {
        let Self { area, grid, .. } = *self;
        self.over(Rect { x1: grid.x(grid.width + 1), y1: grid.y(grid.height + 1), ..area })
    }

    /// The window with these heights.
    #[must_use]
    pub fn with_heights(self, heights: Option<[f64; 2]>) -> Self {
        Self { heights, ..self }
    }

    /// The heights wanted of a layer, given its own if it has depth.
    pub fn heights_for(&self, own: Option<[f64; 2]>) -> Option<[f64; 2]> {
        own.map(|own| self.heights.unwrap_or(own))
    }

    /// The part that lies in `area`.
    #[must_use]
    pub fn intersect(&self, area: Rect) -> Self {
        Self {
            area: self.area.intersect(area),
            grid: self.grid.intersect(Grid::within(area, self.grid.step)),
            heights: self.heights,
        }
    }
}

impl From<Grid> for Window {
    fn from(grid: Grid) -> Self {
        Self { area: grid.area(), grid, heights: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_is_half_open_on_both_sides_of_the_origin() {
        let grid = Grid::within(Rect::new(-2.0, -0.001, 2.0, 0.001), 1.0);
        assert_eq!((grid.x0, grid.width, grid.y0, grid.height), (-2, 4, 0, 1));
        assert_eq!(split(-0.001, 1.0).0, -1);
    }

    #[test]
    fn covering_a_grid_gives_it_back_at_awkward_steps() {
        for step in [0.1, 0.3, 0.25, 7.0] {
            for x0 in [-1_000_003, -3, 0, 7, 80_000_001] {
                let grid = Grid { step, x0, y0: -x0, width: 13, height: 1 };
                assert_eq!(Grid::cover(grid.area(), step), grid);
            }
        }
    }
}
