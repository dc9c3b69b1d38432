//! Circles and rectangles to keep clear of or near to, sorted into square buckets.

use ecotone_core::{Footprint, Rect};

/// An obstacle's x, y and collision radius, in metres.
pub(crate) type Circle = [f64; 3];

/// What can be an obstacle.
pub(crate) trait Bounded: Copy + Default {
    /// A circle that holds it.
    fn circle(&self) -> Circle;
}

impl Bounded for Circle {
    #[inline]
    fn circle(&self) -> Circle {
        *self
    }
}

impl Bounded for Footprint {
    fn circle(&self) -> Circle {
        let [x, y] = self.at([0.0; 2]);
        [x, y, self.radius()]
    }
}

/// Each obstacle is listed in every bucket from which it could be hit, so a query reads one bucket.
pub(crate) struct Obstacles<T = Circle> {
    area: Rect,
    per_metre: f64,
    columns: usize,
    /// Where each bucket's list starts in `items`, and then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Bounded> Obstacles<T> {
    /// For queries in `area`, with a radius up to `radius`.
    pub(crate) fn new(items: impl Iterator<Item = T> + Clone, area: Rect, radius: f64) -> Self {
        let count = items.clone().count();
        // About one obstacle to a bucket, unless each would then be listed in many.
        let side = (area.width() * area.height() / (count + 1) as f64).sqrt().max(2.0 * radius).max(1.0);
        let [columns, rows] = [area.width(), area.height()].map(|length| (length / side) as usize + 2);
        let mut obstacles =
            Self { area, per_metre: 1.0 / side, columns, starts: Vec::new(), items: Vec::new() };
        let each = |visit: &mut dyn FnMut(usize, T)| {
            for item in items.clone() {
                let [x, y, own] = item.circle();
                let (west, south) = obstacles.bucket(x - own - radius, y - own - radius);
                let (east, north) = obstacles.bucket(x + own + radius, y + own + radius);
                for row in south..=north.min(rows - 1) {
                    (west..=east.min(columns - 1)).for_each(|column| visit(row * columns + column, item));
                }
            }
        };
        // A counting sort: count each bucket, sum the counts to their ends, and fill each from its end back.
        let mut starts = vec![0_u32; columns * rows + 1];
        each(&mut |bucket, _| starts[bucket] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![T::default(); total as usize];
        each(&mut |bucket, item| {
            starts[bucket] -= 1;
            items[starts[bucket] as usize] = item;
        });
        obstacles.starts = starts;
        obstacles.items = items;
        obstacles
    }

    #[inline]
    fn bucket(&self, x: f64, y: f64) -> (usize, usize) {
        (
            ((x - self.area.x0) * self.per_metre) as u32 as usize,
            ((y - self.area.y0) * self.per_metre) as u32 as usize,
        )
    }

    #[inline]
    fn around(&self, x: f64, y: f64) -> &[T] {
        let (column, row) = self.bucket(x, y);
        let bucket = row * self.columns + column;
        &self.items[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    /// The most obstacles that one query may have to look through.
    pub(crate) fn crowding(&self) -> usize {
        self.starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0)
    }
}

impl Obstacles<Footprint> {
    /// Whether a circle in the area overlaps a footprint.
    pub(crate) fn hit(&self, x: f64, y: f64, radius: f64) -> bool {
        self.around(x, y).iter().any(|footprint| footprint.outside([x, y]) < radius)
    }
}

impl Obstacles {
    /// Whether a circle in the area overlaps an obstacle.
    #[inline]
    pub(crate) fn hit(&self, x: f64, y: f64, radius: f64) -> bool {
        self.around(x, y)
            .iter()
            .any(|[ox, oy, own]| (ox - x) * (ox - x) + (oy - y) * (oy - y) < (own + radius) * (own + radius))
    }

    /// The distance to the nearest centre, or 0 if that is `enough` or less. Beyond the radius that
    /// this was made for, it is some larger distance.
    pub(crate) fn distance(&self, x: f64, y: f64, enough: f64) -> f64 {
        let mut squares =
            self.around(x, y).iter().map(|[ox, oy, _]| (ox - x) * (ox - x) + (oy - y) * (oy - y));
        squares
            .try_fold(1e30, |least, square| (square > enough * enough).then(|| square.min(least)))
            .map_or(0.0, f64::sqrt)
    }
}
