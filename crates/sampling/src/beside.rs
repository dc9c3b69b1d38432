//! What paths are like beside each sample of a grid: what rivers and roads are carved by.

use ecotone_core::math::{length, lerp};
use ecotone_core::{Field, Grid, Path, Rect, Vertex};

/// The paths near one sample. Lengths are in metres.
///
/// The measures are means that lean heavily to the nearest stretch. Those of the nearest alone would
/// jump halfway between two stretches, and leave a step in the ground.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Beside {
    /// How far outside the nearest path's edge it is, up to the reach. It is under 0 on a path, and
    /// within one that encloses an area.
    pub outside: f32,
    /// The paths' height.
    pub z: f32,
    /// Their width.
    pub width: f32,
    /// Their depth.
    pub depth: f32,
}

/// The samples of a grid that are near paths.
#[derive(Clone, Debug)]
pub struct Corridor {
    grid: Grid,
    reach: f32,
    /// For each sample, one more than its place in `near`, or 0. Most of a chunk is far from any path.
    slots: Vec<u32>,
    /// Each such sample's place in the grid's list, what it sees, and the sum of the weights so far.
    near: Vec<(u32, Beside, f32)>,
}

impl Corridor {
    /// Each sample within the reach, by its place in the grid's list, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Beside)> {
        self.near.iter().map(|(at, beside, _)| (*at as usize, beside))
    }

    /// [`Beside::outside`] at every sample.
    pub fn distances(&self) -> Field {
        let mut distances = vec![self.reach; self.grid.len()];
        self.iter().for_each(|(at, beside)| distances[at] = beside.outside);
        Field::new(self.grid, distances)
    }

    #[inline]
    fn entry(&mut self, at: usize) -> &mut (u32, Beside, f32) {
        if self.slots[at] == 0 {
            self.near.push((at as u32, Beside { outside: self.reach, ..Beside::default() }, 0.0));
            self.slots[at] = self.near.len() as u32;
        }
        &mut self.near[self.slots[at] as usize - 1]
    }
}

/// The paths, in a fixed order, as seen from each sample that is within `reach` metres of their edges.
pub fn beside<'a>(paths: impl IntoIterator<Item = &'a Path>, grid: Grid, reach: f32) -> Corridor {
    let mut corridor = Corridor { grid, reach, slots: vec![0; grid.len()], near: Vec::new() };
    let mut outlines = Vec::new();
    for path in paths {
        outlines.extend(path.encloses.then_some(path));
        for pair in path.vertices.windows(2) {
            let (a, b) = (pair[0], pair[1]);
            let around = Rect::between([a.x, a.y], [b.x, b.y]);
            let part = Grid::cover(around.grow(f64::from(reach + a.width.max(b.width) / 2.0)), grid.step)
                .intersect(grid);
            let (run_x, run_y) = ((b.x - a.x) as f32, (b.y - a.y) as f32);
            let per_square = 1.0 / (run_x * run_x + run_y * run_y).max(1e-12);
            for row in (0..part.height).filter(|_| part.width > 0) {
                let (first, dy) = (grid.index(part.x0, part.y0 + row as i64), (part.y(row) - a.y) as f32);
                for column in 0..part.width {
                    let dx = (part.x(column) - a.x) as f32;
                    let t = ((dx * run_x + dy * run_y) * per_square).clamp(0.0, 1.0);
                    let (away, width) = (length(dx - t * run_x, dy - t * run_y), lerp(a.width, b.width, t));
                    let outside = away - width / 2.0;
                    if outside < reach {
                        let (_, held, total) = corridor.entry(first + column);
                        let nearness = 1.0 / (away * away + 0.5);
                        let weight = nearness * nearness * nearness * (reach - outside);
                        *total += weight;
                        // A running mean is exact where all agree, so a lake's level stays its own.
                        let share = weight / total.max(f32::MIN_POSITIVE);
                        held.z = lerp(held.z, lerp(a.z, b.z, t), share);
                        held.width = lerp(held.width, width, share);
                        held.depth = lerp(held.depth, lerp(a.depth, b.depth, t), share);
                        held.outside = held.outside.min(outside);
                    }
                }
            }
        }
    }
    for path in outlines {
        each_within(&path.vertices, grid, |at| {
            let (_, held, _) = corridor.entry(at);
            (held.outside, held.z) = (-held.outside.abs(), path.vertices[0].z);
        });
    }
    corridor
}

/// Visits the samples inside an outline, by the even-odd rule.
fn each_within(outline: &[Vertex], grid: Grid, mut visit: impl FnMut(usize)) {
    let (south, north) = outline.iter().fold((f64::MAX, f64::MIN), |(a, b), it| (it.y.min(a), it.y.max(b)));
    for row in (0..grid.height).filter(|row| (south..=north).contains(&grid.y(*row))) {
        let y = grid.y(row);
        let crossing = |pair: &[Vertex]| {
            let (a, b) = (pair[0], pair[1]);
            ((a.y <= y) != (b.y <= y)).then(|| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y))
        };
        let mut crossings: Vec<f64> = outline.windows(2).filter_map(crossing).collect();
        crossings.sort_by(f64::total_cmp);
        for pair in crossings.chunks_exact(2) {
            let span = Grid::within(Rect::new(pair[0], y, pair[1], y + grid.step), grid.step).intersect(grid);
            (0..span.width)
                .for_each(|column| visit(row * grid.width + (span.x0 - grid.x0) as usize + column));
        }
    }
}
