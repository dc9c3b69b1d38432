//! Drawn shapes on a grid: which samples lie within them, and how far the rest are.

use ecotone_core::{Feature, Field, Grid, Rect, Shapes};

/// The metres from a feature to each sample of the part of `grid` that it is near, up to `reach`. They are under 0 within
/// a closed one.
pub fn distances_to(feature: &Feature, grid: Grid, reach: f64) -> Field {
    let part = Grid::cover(feature.bounds().grow(reach), grid.step).intersect(grid);
    let mut squares = vec![reach * reach; part.len()];
    for outline in feature.outlines() {
        // A point is a stretch of no length.
        for (a, b) in outline.iter().zip(&outline[usize::from(outline.len() > 1)..]) {
            add_stretch(*a, *b, part, reach, &mut squares);
        }
    }
    let mut distances: Vec<f32> = squares.into_iter().map(|square| square.sqrt() as f32).collect();
    if feature.is_closed() {
        let edges = feature.outlines().iter().flat_map(|ring| ring.windows(2)).map(|edge| [edge[0], edge[1]]);
        each_within(edges, part, |column, row| distances[row * part.width + column] *= -1.0);
    }
    Field::new(part, distances)
}

/// The same at every sample, for the nearest of some shapes. `radius` gives how many metres each one reaches beyond its
/// outline, by its place among them, and none is over `largest`.
pub fn distances_to_any(
    shapes: &Shapes,
    grid: Grid,
    reach: f64,
    largest: f64,
    radius: impl Fn(usize) -> f64,
) -> Field {
    let mut least = vec![reach as f32; grid.len()];
    // A step further, so that a distance that is cut off is plainly beyond the reach.
    let far = reach + grid.step;
    for (place, feature) in shapes.near(grid.area().grow(far + largest)) {
        let radius = radius(place);
        for (at, distance) in placed(&distances_to(feature, grid, far + radius), grid) {
            least[at] = least[at].min(distance - radius as f32).max(-reach as f32);
        }
    }
    Field::new(grid, least)
}

/// Each value of a field that covers part of a grid, with its place in that grid's list.
pub fn placed(part: &Field, grid: Grid) -> impl Iterator<Item = (usize, f32)> {
    let own = part.grid();
    (0..own.height)
        .filter(move |_| own.width > 0)
        .flat_map(move |row| (grid.index(own.x0, own.y0 + row as i64)..).zip(part.row(row).iter().copied()))
}

/// Lowers each squared distance within the reach of a straight stretch to that from it.
fn add_stretch(a: [f64; 2], b: [f64; 2], grid: Grid, reach: f64, squares: &mut [f64]) {
    let part = Grid::cover(Rect::between(a, b).grow(reach), grid.step).intersect(grid);
    let [east, north] = [b[0] - a[0], b[1] - a[1]];
    let per_square = 1.0 / (east * east + north * north).max(f64::MIN_POSITIVE);
    let offsets: Vec<f64> = (0..part.width).map(|column| part.x(column) - a[0]).collect();
    for row in (0..part.height).filter(|_| part.width > 0) {
        let dy = part.y(row) - a[1];
        for (square, dx) in squares[grid.index(part.x0, part.y0 + row as i64)..].iter_mut().zip(&offsets) {
            let t = ((dx * east + dy * north) * per_square).clamp(0.0, 1.0);
            let [dx, dy] = [dx - t * east, dy - t * north];
            *square = square.min(dx * dx + dy * dy);
        }
    }
}

/// Visits the column and the row of each sample within the rings that some edges make, by the even-odd rule.
pub(crate) fn each_within(
    edges: impl Iterator<Item = [[f64; 2]; 2]>,
    grid: Grid,
    mut visit: impl FnMut(usize, usize),
) {
    // The row and the x of each crossing.
    let mut crossings: Vec<(usize, f64)> = Vec::new();
    for [a, b] in edges {
        let rows = Grid::cover(Rect::between(a, b), grid.step).grow(1).intersect(grid);
        let first = (rows.y0 - grid.y0) as usize;
        for row in first..first + rows.height {
            let y = grid.y(row);
            if (a[1] <= y) != (b[1] <= y) {
                crossings.push((row, a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1])));
            }
        }
    }
    crossings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    for [(row, from), (_, to)] in crossings.as_chunks().0 {
        let y = grid.y(*row);
        let span = Grid::within(Rect::new(*from, y, *to, y + grid.step), grid.step).intersect(grid);
        (0..span.width).for_each(|column| visit((span.x0 - grid.x0) as usize + column, *row));
    }
}

/// The parts of a line that lie in an area or on its rim.
pub fn clipped(line: &[[f64; 2]], area: Rect) -> Vec<Vec<[f64; 2]>> {
    let mut parts: Vec<Vec<[f64; 2]>> = Vec::new();
    for (a, b) in line.iter().zip(&line[1..]) {
        // The shares of the way from `a` to `b` at which it enters and leaves, as Liang and Barsky find them.
        let [mut enters, mut leaves] = [0.0_f64, 1.0];
        for (axis, [low, high]) in [[area.x0, area.x1], [area.y0, area.y1]].into_iter().enumerate() {
            let run = b[axis] - a[axis];
            if run != 0.0 {
                let [one, other] = [low, high].map(|edge| (edge - a[axis]) / run);
                enters = enters.max(one.min(other));
                leaves = leaves.min(one.max(other));
            } else if !(low..=high).contains(&a[axis]) {
                leaves = 0.0;
            }
        }
        let at = |t: f64| if t == 1.0 { *b } else { [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * t) };
        match parts.last_mut() {
            _ if enters >= leaves => {}
            Some(part) if part.last() == Some(&at(enters)) => part.push(at(leaves)),
            _ => parts.push(vec![at(enters), at(leaves)]),
        }
    }
    parts
}
