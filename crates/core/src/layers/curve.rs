//! Plane geometry of lines and rings. A ring's last point is its first again.

use crate::math::libm;

type Point = [f64; 2];

/// A curve strays at most about this many metres from the straight stretches that stand for it.
const TOLERANCE: f64 = 0.05;
/// The most stretches between two drawn points.
const MAX_STRETCHES: f64 = 32.0;

/// A ring's area, which is above 0 if it runs counter-clockwise.
pub fn signed_area(ring: &[Point]) -> f64 {
    ring.windows(2).map(|edge| turn(ring[0], edge[0], edge[1])).sum::<f64>() / 2.0
}

/// Twice the area of a triangle, which is above 0 if the third point lies left of the way from the first to the second.
fn turn(a: Point, b: Point, c: Point) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// Whether a point lies within a ring, by the even-odd rule.
pub(crate) fn holds(ring: &[Point], point: Point) -> bool {
    let is_crossed = |edge: &&[Point]| {
        let [starts_below, ends_below] = [0, 1].map(|end| edge[end][1] <= point[1]);
        starts_below != ends_below && (turn(edge[0], edge[1], point) > 0.0) == starts_below
    };
    ring.windows(2).filter(is_crossed).count() % 2 == 1
}

/// A point at which two edges of some rings cross, if any do. Edges that only touch do not count.
pub(crate) fn crossing(rings: &[Vec<Point>]) -> Option<Point> {
    // A sweep from west to east compares each edge only with those that start before it ends.
    let eastward =
        |edge: &[Point]| if edge[0][0] <= edge[1][0] { [edge[0], edge[1]] } else { [edge[1], edge[0]] };
    let mut edges: Vec<[Point; 2]> = rings.iter().flat_map(|ring| ring.windows(2)).map(eastward).collect();
    edges.sort_by(|a, b| a[0][0].total_cmp(&b[0][0]));
    for (number, &[a, b]) in edges.iter().enumerate() {
        for &[c, d] in edges[number + 1..].iter().take_while(|other| other[0][0] < b[0]) {
            let [from, to] = [turn(c, d, a), turn(c, d, b)];
            if from * to < 0.0 && turn(a, b, c) * turn(a, b, d) < 0.0 {
                return Some([0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * from / (from - to)));
            }
        }
    }
    None
}

/// The centripetal Catmull-Rom spline through some points, which has no cusp or loop between two of them (Yuksel,
/// Schaefer and Keyser, 2011). A ring stays one.
pub(crate) fn curved(points: &[Point]) -> Vec<Point> {
    let last = points.len() - 1;
    if last < 2 {
        return points.to_vec();
    }
    // An open line is taken to go straight on beyond each end.
    let beyond = |end: Point, inner: Point| [0, 1].map(|axis| 2.0 * end[axis] - inner[axis]);
    let [before, after] = match points[0] == points[last] {
        true => [points[last - 1], points[1]],
        false => [beyond(points[0], points[1]), beyond(points[last], points[last - 1])],
    };
    let padded = [&[before], points, &[after]].concat();
    let mut curve: Vec<Point> =
        padded.windows(4).flat_map(|four| span([four[0], four[1], four[2], four[3]])).collect();
    curve.push(points[last]);
    curve
}

/// The points of the spline from the second of four points up to, but not including, the third.
fn span([a, b, c, d]: [Point; 4]) -> impl Iterator<Item = Point> {
    let [first, middle, third] =
        [[a, b], [b, c], [c, d]].map(|[from, to]| libm::hypot(to[0] - from[0], to[1] - from[1]).sqrt());
    // The cubic's terms along each axis, from its Hermite form.
    let terms = [0, 1].map(|axis| {
        let [a, b, c, d] = [a, b, c, d].map(|point| point[axis]);
        let leaving = c - b + middle * ((b - a) / first - (c - a) / (first + middle));
        let arriving = c - b + middle * ((d - c) / third - (d - b) / (middle + third));
        [b, leaving, 3.0 * (c - b) - 2.0 * leaving - arriving, leaving + arriving - 2.0 * (c - b)]
    });
    // A chord strays by an eighth of the second derivative, times the square of its share of the span.
    let [east, north] =
        terms.map(|[_, _, square, cube]| (2.0 * square).abs().max((2.0 * square + 6.0 * cube).abs()));
    let stretches = (libm::hypot(east, north) / (8.0 * TOLERANCE)).sqrt().ceil().clamp(1.0, MAX_STRETCHES);
    (0..stretches as u32).map(move |stretch| {
        let t = f64::from(stretch) / stretches;
        terms.map(|[start, linear, square, cube]| start + t * (linear + t * (square + t * cube)))
    })
}
