//! Rivers that cross a region's edge.
//!
//! Two neighbours route the same ground, with a wide margin, so their rivers take the same cells across the edge. Each
//! keeps its rivers from meandering there, and ends its own parts on the point at which those cells cross.

use ecotone_core::math::lerp;
use ecotone_core::{Key, Path, Rect, Vertex};

use crate::rivers::network::Stem;

/// Within this many cells of the edge a river keeps to its cells, and ends on their crossing.
const NEAR_CELLS: f64 = 3.0;
/// The water at a crossing is lowered to a multiple of this many metres, so that both sides give it one height.
const LEVEL_STEP: f32 = 0.25;

pub(crate) struct Border {
    region: Rect,
    near: f64,
    /// Where the stems' cells cross the edge.
    crossings: Vec<[f64; 2]>,
}

impl Border {
    pub(crate) fn new(region: Rect, step: f64, stems: &[Stem]) -> Self {
        let mut border = Self { region, near: NEAR_CELLS * step, crossings: Vec::new() };
        let links = stems.iter().flat_map(|stem| stem.cells.windows(2)).map(|pair| [pair[0].0, pair[1].0]);
        let crossing = links.filter(|[from, to]| border.holds(*from) != border.holds(*to));
        border.crossings =
            crossing.map(|[from, to]| [0, 1].map(|axis| (from[axis] + to[axis]) / 2.0)).collect();
        border
    }

    fn holds(&self, [x, y]: [f64; 2]) -> bool {
        self.region.contains(x, y)
    }

    /// The stems' cells that are near the edge.
    pub(crate) fn pins(&self, stems: &[Stem]) -> Vec<[f64; 2]> {
        let [outer, inner] = [self.near, -self.near].map(|metres| self.region.grow(metres));
        let cells = stems.iter().flat_map(|stem| &stem.cells).map(|(point, _)| *point);
        cells.filter(|[x, y]| outer.contains(*x, *y) && !inner.contains(*x, *y)).collect()
    }

    /// The parts of a river that are in the region.
    pub(crate) fn within(&self, river: &Path) -> Vec<Path> {
        let all = &river.vertices;
        let (mut parts, mut first) = (Vec::new(), 0);
        for run in all.chunk_by(|a, b| self.holds(a.point()) == self.holds(b.point())) {
            let end = first + run.len();
            let entry = (first > 0).then(|| self.crossing(&all[first - 1], &all[first]));
            let exit = (end < all.len()).then(|| self.crossing(&all[end - 1], &all[end]));
            // A crossing may lie a little up or down the river, and the line must not double back to it.
            let is_clear = |(at, vertex): &(usize, &Vertex)| {
                let is_end = (*at == 0 && entry.is_none()) || (*at + 1 == run.len() && exit.is_none());
                is_end || entry.iter().chain(&exit).all(|end| end.distance(vertex) > self.near / NEAR_CELLS)
            };
            let own = run.iter().enumerate().filter(is_clear).map(|(_, vertex)| *vertex);
            let mut line: Vec<Vertex> = entry.into_iter().chain(own).chain(exit).collect();
            if self.holds(run[0].point()) && line.len() > 1 {
                (1..line.len()).for_each(|at| line[at].z = line[at].z.min(line[at - 1].z));
                let mut part =
                    Path::new(Key::default().with(river.id).with(first as u64).bits() >> 1, river.kind, line);
                let end = |crossing: Option<Vertex>, own: &String| {
                    crossing.map_or(own.clone(), |_| "river".to_owned())
                };
                part.ends = [end(entry, &river.ends[0]), end(exit, &river.ends[1])];
                parts.push(part);
            }
            first = end;
        }
        parts
    }

    /// The point between two others that are on different sides of the edge.
    fn crossing(&self, above: &Vertex, below: &Vertex) -> Vertex {
        let mut vertex = *below;
        let away = |[x, y]: &[f64; 2]| {
            Vertex::new(*x, *y, 0.0, 0.0).distance(above) + Vertex::new(*x, *y, 0.0, 0.0).distance(below)
        };
        let nearest = self.crossings.iter().min_by(|a, b| away(a).total_cmp(&away(b)));
        [vertex.x, vertex.y] =
            nearest.filter(|point| away(point) < 2.0 * self.near).copied().unwrap_or(below.point());
        vertex.z = (lerp(above.z, below.z, 0.5) / LEVEL_STEP).floor() * LEVEL_STEP;
        vertex
    }
}
