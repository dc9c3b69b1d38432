//! The quadtree that divides the ground around some foci.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use ecotone_core::{Rect, Window};
use ecotone_engine::{Error, Plan, Request, Result, Source};

const MAX_RINGS: usize = 20;
/// The most tiles from the focus to a ring's edge.
const MAX_ACROSS: f64 = 64.0;

/// Metres east and north.
pub(crate) type Focus = [f64; 2];

/// The detail of the ground out to some distance.
#[derive(Clone, Debug)]
pub struct Ring {
    radius: f64,
    step: f64,
    only: Vec<String>,
}

impl Ring {
    /// Out to `radius` metres, rasters have a sample every `step` metres.
    ///
    /// The first ring has every output. The others have the flat fields and class weights, because instances
    /// cost as much at any step.
    pub fn new(radius: f64, step: f64) -> Self {
        Self { radius, step, only: Vec::new() }
    }

    /// Gives it these outputs instead.
    #[must_use]
    pub fn only(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: names.into_iter().map(Into::into).collect(), ..self }
    }
}

/// One square of a ring's lattice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Tile {
    /// Its ring's number; the nearest is 0.
    pub ring: usize,
    /// Its column; column 0 starts at the origin.
    pub column: i64,
    /// Its row.
    pub row: i64,
}

impl Tile {
    /// The four of the next finer ring that lie in it.
    fn quarters(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|at| Self {
            ring: self.ring - 1,
            column: 2 * self.column + at % 2,
            row: 2 * self.row + at / 2,
        })
    }

    /// For each finer ring, the tiles from the first that lies in it to the last, and the rows of those that do.
    pub(crate) fn finer(self) -> impl Iterator<Item = (RangeInclusive<Self>, Range<i64>)> {
        (0..self.ring).map(move |ring| {
            let span = |at: i64| at << (self.ring - ring)..(at + 1) << (self.ring - ring);
            let (columns, rows) = (span(self.column), span(self.row));
            (
                Self { ring, column: columns.start, row: rows.start }..=Self {
                    ring,
                    column: columns.end - 1,
                    row: rows.end - 1,
                },
                rows,
            )
        })
    }
}

pub(crate) struct Rings {
    side: f64,
    extent: Rect,
    /// Each ring's radius, and a plan that gives its step and outputs.
    rings: Vec<(f64, Plan)>,
}

impl Rings {
    pub(crate) fn new(source: &dyn Source, side: f64, asked: &[Ring]) -> Result<Self> {
        let refuse = |message: String| Err(Error::Request(message));
        if !(1..=MAX_RINGS).contains(&asked.len()) {
            return refuse(format!("a streamer has from 1 to {MAX_RINGS} rings, not {}", asked.len()));
        }
        if !(side > 0.0 && side.is_finite()) {
            return refuse(format!("a tile cannot be {side} m a side"));
        }
        let mut rings = Self { side, extent: source.extent(), rings: Vec::new() };
        for (number, Ring { radius, step, only }) in asked.iter().enumerate() {
            let (inner, side) = (rings.rings.last().map_or(0.0, |ring| ring.0), rings.side(number));
            if !(*radius > inner && *radius <= MAX_ACROSS * side) {
                return refuse(format!(
                    "ring {number}: its radius of {radius} m must be over {inner} m, and at most {MAX_ACROSS} of its {side} m tiles"
                ));
            }
            let usual = source.about().outputs.iter().filter(|name| number == 0 || source.has_rim(name));
            let outputs = if only.is_empty() { usual.cloned().collect() } else { only.clone() };
            if outputs.is_empty() {
                return refuse(format!("ring {number}: there is no flat raster, so name its outputs"));
            }
            let request =
                Request::area(Rect::new(0.0, 0.0, side, side)).only(outputs).step(*step).chunk(side);
            let plan = source.plan(&request).and_then(|plan| {
                // With no outputs this makes nothing, but a folder still refuses a step that it lacks.
                let window = Window::new(source.about().area.unwrap_or(plan.window.area), *step);
                source.prepare(&Plan::new(window, Vec::new(), plan.chunk)).map(|()| plan)
            });
            let plan = plan.map_err(|error| Error::Request(format!("ring {number}: {error}")))?;
            rings.rings.push((*radius, plan));
        }
        Ok(rings)
    }

    fn side(&self, ring: usize) -> f64 {
        self.side * f64::from(1_u32 << ring)
    }

    /// The part of a tile's square that the source holds.
    pub(crate) fn area(&self, Tile { ring, column, row }: Tile) -> Rect {
        let [x0, y0, x1, y1] = [column, row, column + 1, row + 1].map(|edge| edge as f64 * self.side(ring));
        Rect::new(x0, y0, x1, y1).intersect(self.extent)
    }

    pub(crate) fn plan(&self, tile: Tile) -> Plan {
        let usual = &self.rings[tile.ring].1;
        Plan::new(Window::new(self.area(tile), usual.window.grid.step), usual.outputs.clone(), usual.chunk)
    }

    /// The tile of each ring that a point is in, from the finest.
    pub(crate) fn under(&self, [x, y]: [f64; 2]) -> impl Iterator<Item = Tile> {
        (0..self.rings.len()).map(move |ring| {
            let [column, row] = [x, y].map(|at| (at / self.side(ring)).floor() as i64);
            Tile { ring, column, row }
        })
    }

    /// From a tile to the nearest of some foci.
    pub(crate) fn distance(&self, tile: Tile, foci: &[Focus]) -> f64 {
        let area = self.area(tile);
        let squared = |[x, y]: &Focus| {
            let [east, north] =
                [(area.x0 - x).max(x - area.x1).max(0.0), (area.y0 - y).max(y - area.y1).max(0.0)];
            east * east + north * north
        };
        foci.iter().map(squared).fold(f64::INFINITY, f64::min).sqrt()
    }

    /// The outermost ring's tiles that come within its radius.
    pub(crate) fn roots(&self, foci: &[Focus]) -> Vec<Tile> {
        let (ring, reach) = (self.rings.len() - 1, self.rings[self.rings.len() - 1].0);
        let span = |at: f64| {
            ((at - reach) / self.side(ring)).floor() as i64..=((at + reach) / self.side(ring)).floor() as i64
        };
        let around = |[x, y]: Focus| {
            span(y).flat_map(move |row| span(x).map(move |column| Tile { ring, column, row }))
        };
        let all: BTreeSet<Tile> = foci.iter().copied().flat_map(around).collect();
        all.into_iter()
            .filter(|tile| !self.area(*tile).is_empty() && self.distance(*tile, foci) < reach)
            .collect()
    }

    /// The quarters of a tile that comes within the next finer ring; otherwise none.
    pub(crate) fn divide(&self, tile: Tile, foci: &[Focus]) -> Vec<Tile> {
        if tile.ring == 0 || self.distance(tile, foci) >= self.rings[tile.ring - 1].0 {
            return Vec::new();
        }
        tile.quarters().into_iter().filter(|quarter| !self.area(*quarter).is_empty()).collect()
    }

    /// The tiles that should be shown, nearest first. They cover the ground once.
    pub(crate) fn wanted(&self, foci: &[Focus]) -> Vec<Tile> {
        let (mut open, mut wanted) = (self.roots(foci), Vec::new());
        while let Some(tile) = open.pop() {
            let quarters = self.divide(tile, foci);
            wanted.extend(quarters.is_empty().then_some((self.distance(tile, foci), tile)));
            open.extend(quarters);
        }
        wanted.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        wanted.into_iter().map(|(_, tile)| tile).collect()
    }
}
