//! Circles to keep clear of or near to, sorted into square buckets.

use ecotone_core::Rect;

/// An obstacle's x, y and collision radius, in metres.
pub(crate) type Circle = [f64; 3];

/// Each obstacle is listed in every bucket from which it could be hit, so a query reads one bucket.
pub(crate) struct Obstacles {
    area: Rect,
    per_metre: f64,
    columns: usize,
    /// Where each bucket's list starts in `circles`, and then where the last one ends.
    starts: Vec<u32>,
    circles: Vec<Circle>,
}

impl Obstacles {
    /// For queries in `area`, with a radius up to `radius`.
    pub(crate) fn new(circles: impl Iterator<Item = Circle> + Clone, area: Rect, radius: f64) -> Self {
        let count = circles.clone().count();
        // About one obstacle to a bucket, unless each would then be listed in many.
        let side = (area.width() * area.height() / (count + 1) as f64).sqrt().max(2.0 * radius).max(1.0);
        let [columns, rows] = [area.width(), area.height()].map(|length| (length / side) as usize + 2);
        let mut obstacles =
            Self { area, per_metre: 1.0 / side, columns, starts: Vec::new(), circles: Vec::new() };
        let each = |visit: &mut dyn FnMut(usize, Circle)| {
            for circle @ [x, y, own] in circles.clone() {
                let (west, south) = obstacles.bucket(x - own - radius, y - own - radius);
                let (east, north) = obstacles.bucket(x + own + radius, y + own + radius);
                for row in south..=north.min(rows - 1) {
                    (west..=east.min(columns - 1)).for_each(|column| visit(row * columns + column, circle));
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
        let mut circles = vec![[0.0; 3]; total as usize];
        each(&mut |bucket, circle| {
            starts[bucket] -= 1;
            circles[starts[bucket] as usize] = circle;
        });
        (obstacles.starts, obstacles.circles) = (starts, circles);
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
    fn around(&self, x: f64, y: f64) -> &[Circle] {
        let (column, row) = self.bucket(x, y);
        let bucket = row * self.columns + column;
        &self.circles[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    /// The most obstacles that one query may have to look through.
    pub(crate) fn crowding(&self) -> usize {
        self.starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0)
    }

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
