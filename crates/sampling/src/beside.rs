//! What paths are like beside each sample of a grid: what rivers and roads are carved by.
//!
//! Each segment visits the samples within its reach, and adds its height, width and depth at the nearest point to a
//! weighted mean there. This is inverse-distance weighting: at a distance `d`, the weight is `1 / (d² + ½)³`, times the
//! metres left to the end of the reach, so that a segment's say fades to nothing before it is cut off.

use ecotone_core::math::{length, lerp};
use ecotone_core::{Field, Grid, Path, Rect, Simd, Vertex};

use crate::outlines::each_within;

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

/// The samples of a row that are worked on together.
const LANES: usize = 8;

/// Square metres added to a squared distance, which keep the weight finite on a path.
const SOFTENING: f32 = 0.5;
/// An offset in metres that is beyond any reach, and whose square is still finite.
const OUT_OF_REACH: f32 = 1e15;
/// The least that a segment's squared length is taken to be, in square metres, so that it can be divided by.
const MIN_SQUARE: f32 = 1e-12;

/// A straight stretch of a path.
#[derive(Clone, Copy)]
struct Segment {
    a: Vertex,
    b: Vertex,
    /// Metres from `a` to `b`.
    east: f32,
    north: f32,
    /// One over its squared length.
    per_square: f32,
}

impl Segment {
    #[inline(always)]
    fn new(a: Vertex, b: Vertex) -> Self {
        let east = (b.x - a.x) as f32;
        let north = (b.y - a.y) as f32;
        Self { a, b, east, north, per_square: 1.0 / (east * east + north * north).max(MIN_SQUARE) }
    }

    /// For an offset from `a`: the share of the way along at which the segment is nearest, and the metres to there.
    #[inline(always)]
    fn nearest(&self, dx: f32, dy: f32) -> (f32, f32) {
        let t = ((dx * self.east + dy * self.north) * self.per_square).clamp(0.0, 1.0);
        (t, length(dx - t * self.east, dy - t * self.north))
    }
}

/// What some samples of a row see, as in [`Beside`].
#[derive(Clone, Debug)]
struct Run {
    /// The first one's place in the grid's list.
    first: usize,
    outside: [f32; LANES],
    z: [f32; LANES],
    width: [f32; LANES],
    depth: [f32; LANES],
    /// The sum of the weights so far.
    total: [f32; LANES],
}

impl Run {
    /// Samples that have seen no path.
    #[inline(always)]
    fn new(first: usize, reach: f32) -> Self {
        let none = [0.0; LANES];
        Self { first, outside: [reach; LANES], z: none, width: none, depth: none, total: none }
    }

    /// Adds a segment to each sample's means, given their offsets east and north from its start.
    ///
    /// It chooses between values and never branches, so that the loop is one vector's work.
    #[inline(always)]
    fn add(&mut self, segment: &Segment, east: [f32; LANES], north: f32, reach: f32) {
        let Segment { a, b, .. } = segment;
        for (at, east) in east.into_iter().enumerate() {
            let (t, away) = segment.nearest(east, north);
            let width = lerp(a.width, b.width, t);
            let outside = away - width / 2.0;
            let nearness = 1.0 / (away * away + SOFTENING);
            let (nearness, room) = if outside < reach { (nearness, reach - outside) } else { (0.0, 0.0) };
            let weight = nearness * nearness * nearness * room;

            // A running mean is exact where all agree, so a lake's level stays its own.
            self.total[at] += weight;
            let share =
                weight / if self.total[at] > f32::MIN_POSITIVE { self.total[at] } else { f32::MIN_POSITIVE };
            self.z[at] = lerp(self.z[at], lerp(a.z, b.z, t), share);
            self.width[at] = lerp(self.width[at], width, share);
            self.depth[at] = lerp(self.depth[at], lerp(a.depth, b.depth, t), share);
            self.outside[at] = if outside < self.outside[at] { outside } else { self.outside[at] };
        }
    }
}

/// The samples of a grid that are near paths.
#[derive(Clone, Debug)]
pub struct Corridor {
    grid: Grid,
    reach: f32,
    /// For each run of samples, one more than its place in `runs`, or 0. Most of a chunk is far from any path.
    slots: Vec<u32>,
    runs: Vec<Run>,
}

impl Corridor {
    /// Each sample within the reach, by its place in the grid's list, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Beside)> {
        self.runs.iter().flat_map(move |Run { first, outside, z, width, depth, .. }| {
            let beside =
                |at: usize| Beside { outside: outside[at], z: z[at], width: width[at], depth: depth[at] };
            (0..LANES).filter(move |at| outside[*at] < self.reach).map(move |at| (first + at, beside(at)))
        })
    }

    /// [`Beside::outside`] at every sample.
    pub fn distances(&self) -> Field {
        let mut distances = vec![self.reach; self.grid.len()];
        self.iter().for_each(|(at, beside)| distances[at] = beside.outside);
        Field::new(self.grid, distances)
    }

    /// A row's numbered run, which is made when it is first asked for.
    #[inline(always)]
    fn run(&mut self, number: usize, row: usize) -> &mut Run {
        let slot = &mut self.slots[row * self.grid.width.div_ceil(LANES) + number];
        if *slot == 0 {
            self.runs.push(Run::new(row * self.grid.width + number * LANES, self.reach));
            *slot = self.runs.len() as u32;
        }
        &mut self.runs[*slot as usize - 1]
    }

    /// Adds one straight stretch of a path. `offsets` is work space.
    #[inline(always)]
    fn add(&mut self, a: Vertex, b: Vertex, offsets: &mut Vec<f32>) {
        let Self { grid, reach, .. } = *self;
        let around =
            Rect::between([a.x, a.y], [b.x, b.y]).grow(f64::from(reach + a.width.max(b.width) / 2.0));
        let part = Grid::cover(around, grid.step).intersect(grid);
        if part.is_empty() {
            return;
        }
        let west = (part.x0 - grid.x0) as usize;
        let south = (part.y0 - grid.y0) as usize;
        // Every row has the same offsets east. They fill whole runs, which may end beyond the grid's last column.
        let columns = west / LANES * LANES..(west + part.width).next_multiple_of(LANES);
        offsets.clear();
        offsets.extend(columns.map(|column| match column < grid.width {
            true => (grid.x(column) - a.x) as f32,
            false => OUT_OF_REACH,
        }));
        let segment = Segment::new(a, b);
        for row in south..south + part.height {
            let north = (grid.y(row) - a.y) as f32;
            for (number, east) in (west / LANES..).zip(offsets.as_chunks::<LANES>().0) {
                // It works on copies, which the compiler knows not to overlap.
                let held = self.run(number, row);
                let mut run = held.clone();
                run.add(&segment, *east, north, reach);
                *held = run;
            }
        }
    }

    /// Puts the samples inside an outline within its edge, and at its level. Those on an island are put outside again.
    fn fill(&mut self, path: &Path) {
        let sign = if path.is_island() { 1.0 } else { -1.0 };
        let Vertex { z, depth, .. } = path.vertices[0];
        let edges = path.vertices.windows(2).map(|edge| [edge[0].point(), edge[1].point()]);
        each_within(edges, self.grid, |column, row| {
            let run = self.run(column / LANES, row);
            let at = column % LANES;
            run.outside[at] = sign * run.outside[at].abs();
            run.z[at] = z;
            run.depth[at] = depth;
        });
    }
}

/// The paths, in a fixed order, as seen from each sample that is within `reach` metres of their edges.
pub fn beside<'a>(paths: impl IntoIterator<Item = &'a Path>, grid: Grid, reach: f32, simd: Simd) -> Corridor {
    let slots = vec![0; grid.width.div_ceil(LANES) * grid.height];
    let mut corridor = Corridor { grid, reach, slots, runs: Vec::new() };
    let mut offsets = Vec::new();
    let mut outlines = Vec::new();
    for path in paths {
        outlines.extend(path.encloses.then_some(path));
        simd.run(
            #[inline(always)]
            || {
                for pair in path.vertices.windows(2) {
                    corridor.add(pair[0], pair[1], &mut offsets);
                }
            },
        );
    }
    // Last, since these need the distance to the nearest edge of all.
    outlines.sort_by_cached_key(|path| path.is_island());
    outlines.into_iter().for_each(|path| corridor.fill(path));
    corridor
}

#[cfg(test)]
mod tests {
    use ecotone_core::Key;

    use super::*;

    #[test]
    fn each_sample_sees_what_a_plain_sum_over_every_stretch_gives() {
        let vertex = |number: u8| {
            let luck = |part: u64| Key::default().with(number.into()).with(part).unit();
            Vertex::new(
                f64::from(number) * 7.3 - 40.0,
                f64::from(luck(0)) * 20.0,
                luck(1) * 9.0,
                1.0 + luck(2) * 4.0,
            )
        };
        let (path, reach) = (Path::new(1, 0, (0..12).map(vertex).collect()), 6.0);
        let grid = Grid::within(Rect::new(-29.0, -15.0, 32.0, 35.0), 1.0);
        for simd in Simd::available() {
            let mut found = vec![None; grid.len()];
            beside([&path], grid, reach, simd).iter().for_each(|(at, beside)| found[at] = Some(beside));
            assert!((500..2500).contains(&found.iter().flatten().count()));
            for (at, found) in found.into_iter().enumerate() {
                let ([x, y], mut least, mut sums) = (grid.point(at), f32::MAX, [0.0; 3]);
                for pair in path.vertices.windows(2) {
                    let [east, north] = Path::new(0, 0, pair.to_vec()).nearest(x, y);
                    let foot = Vertex::new(east, north, 0.0, 0.0);
                    let t = (pair[0].distance(&foot) / pair[0].distance(&pair[1])) as f32;
                    let (away, width) = (
                        length((x - east) as f32, (y - north) as f32),
                        lerp(pair[0].width, pair[1].width, t),
                    );
                    let (outside, square) = (away - width / 2.0, away * away + 0.5);
                    let weight = (reach - outside).max(0.0) / (square * square * square);
                    least = least.min(outside);
                    sums = [
                        sums[0] + weight,
                        sums[1] + weight * lerp(pair[0].z, pair[1].z, t),
                        sums[2] + weight * width,
                    ];
                }
                assert_eq!(found.is_some(), least < reach);
                if let Some(found) = found {
                    let errors =
                        [found.outside - least, found.z - sums[1] / sums[0], found.width - sums[2] / sums[0]];
                    assert!(errors.iter().all(|error| error.abs() < 0.002), "{x}, {y}: {errors:?}");
                }
            }
        }
    }
}
