//! The opening of a tunnel around its path: an arch over a flat floor.

use ecotone_core::math::lerp;
use ecotone_core::{Grid, Path, Rect, Vertex};
use glam::Vec3;

/// A tunnel's height, as a share of its width.
pub(crate) const HEADROOM: f32 = 0.85;
/// Metres beyond a tunnel's wall out to which its opening is known.
pub(crate) const MARGIN: f32 = 4.5;
/// The least that a stretch's squared length is taken to be, in square metres, so that it can be divided by.
const MIN_SQUARE: f32 = 1e-6;

/// A straight stretch of a tunnel, and the samples near it.
pub(crate) struct Bore {
    ends: [Vertex; 2],
    part: Grid,
    /// The lowest and the highest that it bears on.
    span: [f32; 2],
}

/// The stretches of some tunnels that bear on a grid.
pub(crate) fn bores<'a>(paths: impl Iterator<Item = &'a Path>, grid: Grid) -> Vec<Bore> {
    let pairs = paths.flat_map(|path| path.vertices.windows(2));
    pairs.filter_map(|pair| Bore::new(pair[0], pair[1], grid)).collect()
}

impl Bore {
    /// `None` if it bears on no sample of `grid`.
    fn new(a: Vertex, b: Vertex, grid: Grid) -> Option<Self> {
        let width = a.width.max(b.width);
        let around = Rect::between([a.x, a.y], [b.x, b.y]).grow(f64::from(width / 2.0 + MARGIN));
        let part = Grid::within(around, grid.step).intersect(grid);
        let span = [a.z.min(b.z) - MARGIN, a.z.max(b.z) + HEADROOM * width + MARGIN];
        (!part.is_empty()).then_some(Self { ends: [a, b], part, span })
    }

    pub(crate) fn reaches(&self, z: f32) -> bool {
        self.span[0] <= z && z <= self.span[1]
    }

    /// Raises the openings of `grid`'s samples to this stretch's, at the height that `z` gives each by its place.
    ///
    /// The opening is that of a capsule around an axis above the path, cut off below by the plane of the floor.
    #[inline(always)]
    pub(crate) fn open(&self, grid: Grid, openings: &mut [f32], z: impl Fn(usize) -> f32) {
        let Self { ends: [a, b], part, .. } = *self;
        let run = Vec3::new((b.x - a.x) as f32, (b.y - a.y) as f32, b.z - a.z);
        let per_square = 1.0 / run.length_squared().max(MIN_SQUARE);
        let per_plan_square = 1.0 / run.truncate().length_squared().max(MIN_SQUARE);
        let radius = (a.width + b.width) / 4.0;
        // The axis is this far over the floor, which puts the crown at the headroom.
        let axis_height = (2.0 * HEADROOM - 1.0) * radius;
        // The floor keeps its grade a little past each end, or the next stretch would cut steps in it.
        let overrun = radius * per_plan_square.sqrt();
        for row in 0..part.height {
            let first = grid.index(part.x0, part.y0 + row as i64);
            let north = (part.y(row) - a.y) as f32;
            for (column, opening) in openings[first..][..part.width].iter_mut().enumerate() {
                let up = z(first + column) - a.z;
                let offset = Vec3::new((part.x(column) - a.x) as f32, north, up - axis_height);
                let t = (offset.dot(run) * per_square).clamp(0.0, 1.0);
                let arch = lerp(a.width, b.width, t) / 2.0 - (offset - t * run).length();
                let t_in_plan = offset.truncate().dot(run.truncate()) * per_plan_square;
                let floor = up - run.z * t_in_plan.clamp(-overrun, 1.0 + overrun);
                *opening = opening.max(arch.min(floor));
            }
        }
    }
}
