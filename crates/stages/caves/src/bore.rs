//! The opening of a tunnel around its path: an arch over a flat floor.

use ecotone_core::math::lerp;
use ecotone_core::{Grid, Path, Rect, Vertex};

/// A tunnel's height, as a share of its width.
pub(crate) const HEADROOM: f32 = 0.85;
/// Metres beyond a tunnel's wall out to which its opening is known.
pub(crate) const MARGIN: f32 = 4.5;

/// A straight stretch of a tunnel, and the samples near it.
pub(crate) struct Bore {
    ends: [Vertex; 2],
    part: Grid,
    /// The lowest and the highest that it bears on.
    span: [f32; 2],
}

/// The stretches of some tunnels that bear on a grid.
pub(crate) fn bores<'a>(paths: impl Iterator<Item = &'a Path>, grid: Grid) -> Vec<Bore> {
    let bore = |pair: &[Vertex]| {
        let (a, b, width) = (pair[0], pair[1], pair[0].width.max(pair[1].width));
        let around = Rect::between([a.x, a.y], [b.x, b.y]);
        let part = Grid::within(around.grow(f64::from(width / 2.0 + MARGIN)), grid.step).intersect(grid);
        let span = [a.z.min(b.z) - MARGIN, a.z.max(b.z) + HEADROOM * width + MARGIN];
        (!part.is_empty()).then_some(Bore { ends: [a, b], part, span })
    };
    paths.flat_map(|path| path.vertices.windows(2)).filter_map(bore).collect()
}

impl Bore {
    pub(crate) fn reaches(&self, z: f32) -> bool {
        self.span[0] <= z && z <= self.span[1]
    }

    /// Raises the openings of `grid`'s samples to this stretch's, at the height that `z` gives each by its place.
    #[inline(always)]
    pub(crate) fn open(&self, grid: Grid, openings: &mut [f32], z: impl Fn(usize) -> f32) {
        let ([a, b], part) = (self.ends, self.part);
        let run = [(b.x - a.x) as f32, (b.y - a.y) as f32, b.z - a.z];
        let (level_square, radius) = (run[0] * run[0] + run[1] * run[1], (a.width + b.width) / 4.0);
        let per_square = 1.0 / (level_square + run[2] * run[2]).max(1e-6);
        let (per_level_square, centre) = (1.0 / level_square.max(1e-6), (2.0 * HEADROOM - 1.0) * radius);
        // The floor keeps its grade a little past each end, or the next stretch would cut steps in it.
        let past = radius * per_level_square.sqrt();
        for row in 0..part.height {
            let (first, dy) = (grid.index(part.x0, part.y0 + row as i64), (part.y(row) - a.y) as f32);
            for (column, opening) in openings[first..][..part.width].iter_mut().enumerate() {
                let (dx, up) = ((part.x(column) - a.x) as f32, z(first + column) - a.z);
                let along = dx * run[0] + dy * run[1];
                let t = ((along + (up - centre) * run[2]) * per_square).clamp(0.0, 1.0);
                let [x, y, z] = [dx - t * run[0], dy - t * run[1], up - centre - t * run[2]];
                let arch = lerp(a.width, b.width, t) / 2.0 - (x * x + y * y + z * z).sqrt();
                let floor = up - run[2] * (along * per_level_square).clamp(-past, 1.0 + past);
                *opening = opening.max(arch.min(floor));
            }
        }
    }
}
