//! A tile's meshes: its ground with a skirt, its water, and its caves and bridges.

use ecotone_core::{Colour, Paths, Rect, Volume};
use glam::{DVec3, Vec3, vec3};

use super::{Axes, Surface};
use crate::Mesh;
use crate::scenery::Shape;
use crate::scenery::colour::{SEA, encoded, ramp};
use crate::scenery::ground::{GridPoint, Ground};

/// A tile's neighbour may have another step, and lie lower along their edge. A skirt that hangs from that edge fills the crack.
/// It is this many steps deep, and this share of the tile's relief more.
const SKIRT_STEPS: f32 = 6.0;
const SKIRT_RELIEF: f32 = 0.5;
/// Over caves it must end within their roofs.
const SHORT_SKIRT_STEPS: f32 = 3.0;
/// Water has its deepest colour, and hides its bed, at these metres.
const DEEP: f32 = 25.0;
const MURKY: f32 = 2.5;

/// A tile's samples, in the order of its buffers: a row at a time along the engine's two level axes.
pub(super) struct Samples<'a> {
    pub(super) ground: &'a Ground,
    pub(super) axes: Axes,
    /// Its south-west one among the ground's.
    pub(super) first: GridPoint,
    pub(super) counts: [usize; 2],
}

impl Samples<'_> {
    /// The ground's sample at a place in the buffers.
    fn point(&self, at: usize) -> GridPoint {
        let [columns, rows] = self.counts;
        let row = if self.axes.runs_south() { rows - 1 - at / columns } else { at / columns };
        [self.first[0] + at % columns, self.first[1] + row]
    }

    /// The place in the buffers of a sample, counted from the tile's south-west.
    fn place(&self, [east, north]: [usize; 2]) -> usize {
        let [columns, rows] = self.counts;
        east + columns * if self.axes.runs_south() { rows - 1 - north } else { north }
    }

    pub(super) fn points(&self) -> impl Iterator<Item = GridPoint> {
        (0..self.counts[0] * self.counts[1]).map(|at| self.point(at))
    }

    /// Where its first is, in the world.
    pub(super) fn corner(&self) -> DVec3 {
        let [column, row] = self.point(0);
        DVec3::new(self.ground.grid().x(column), self.ground.grid().y(row), 0.0)
    }

    fn position(&self, [column, row]: GridPoint, height: f32) -> Vec3 {
        let ([x0, y0], step) = (self.point(0), self.ground.grid().step);
        vec3(((column - x0) as f64 * step) as f32, ((row as f64 - y0 as f64) * step) as f32, height)
    }

    /// Each cell's south-west sample, and the places of its corners, counter-clockwise from the south-east. The diagonal
    /// from that is the one of the engines' height colliders.
    fn cells(&self) -> impl Iterator<Item = (GridPoint, [usize; 4])> {
        let [across, along] = self.counts.map(|count| count - 1);
        (0..across * along).map(move |at| {
            let [x, y] = [at % across, at / across];
            let corners = [[x + 1, y], [x + 1, y + 1], [x, y + 1], [x, y]].map(|corner| self.place(corner));
            let [a, b, c, d] = corners;
            (self.point(d), if self.axes.runs_south() { [d, a, b, c] } else { corners })
        })
    }

    /// Its first vertices are the samples, in order.
    pub(super) fn ground(&self, has_caves: bool) -> Surface {
        let (ground, mut surface) = (self.ground, Surface::default());
        let add = |surface: &mut Surface, point: GridPoint, drop: f32| {
            let position = self.position(point, ground.height(point) - drop);
            surface.vertex(self.axes, position, ground.normal(point), Colour(ground.colour(point)), 1.0)
        };
        self.points().for_each(|point| _ = add(&mut surface, point, 0.0));
        for (_, corners) in self.cells().filter(|(cell, _)| !ground.is_open(*cell)) {
            surface.quad(self.axes, corners.map(|at| at as u32));
        }

        let heights = self.points().map(|point| ground.height(point));
        let [low, high] = heights.fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it), high.max(it)]);
        let step = ground.grid().step as f32;
        let depth = if has_caves {
            SHORT_SKIRT_STEPS * step
        } else {
            SKIRT_STEPS * step + SKIRT_RELIEF * (high - low)
        };
        let rim = self.rim();
        let hem: Vec<u32> = rim.iter().map(|at| add(&mut surface, self.point(*at), depth)).collect();
        for (from, to) in (0..rim.len()).map(|from| (from, (from + 1) % rim.len())) {
            if !ground.is_hole(self.point(rim[from])) && !ground.is_hole(self.point(rim[to])) {
                surface.quad(self.axes, [hem[from], hem[to], rim[to] as u32, rim[from] as u32]);
            }
        }
        surface
    }

    /// The places of the samples around its edge, counter-clockwise from above.
    fn rim(&self) -> Vec<usize> {
        let [across, along] = self.counts.map(|count| count - 1);
        let south = (0..across).map(|x| [x, 0]);
        let east = (0..along).map(|y| [across, y]);
        let north = (0..across).map(|x| [across - x, along]);
        let west = (0..along).map(|y| [0, along - y]);
        south.chain(east).chain(north).chain(west).map(|sample| self.place(sample)).collect()
    }

    /// It is clear at the shore, and bluer and denser with depth.
    pub(super) fn water(&self) -> Surface {
        let (ground, mut surface) = (self.ground, Surface::default());
        let mut numbers = vec![None; self.counts[0] * self.counts[1]];
        for (_, corners) in self.cells().filter(|(cell, _)| ground.is_wet(*cell)) {
            let corners = corners.map(|at| {
                *numbers[at].get_or_insert_with(|| {
                    let point = self.point(at);
                    let depth = ground.depth(point);
                    let colour = Colour(encoded(ramp(&SEA[1..], (depth / DEEP).sqrt())));
                    let opacity = 0.55 + 0.4 * (depth / MURKY).min(1.0);
                    surface.vertex(
                        self.axes,
                        self.position(point, ground.water_level(point)),
                        [0.0, 0.0, 1.0],
                        colour,
                        opacity,
                    )
                })
            });
            surface.quad(self.axes, corners);
        }
        surface
    }

    /// Adds what a volume has under the ground and in its holes.
    pub(super) fn add_caves(&self, volume: &Volume, surface: &mut Surface) {
        let (mesh, corner) = (Mesh::of(volume), self.corner());
        let shown: Vec<bool> =
            mesh.vertices.iter().map(|it| self.ground.shows(it.position.into(), it.normal)).collect();
        let mut numbers = vec![None; mesh.vertices.len()];
        for triangle in mesh.triangles.iter().filter(|corners| !corners.iter().all(|at| shown[*at as usize]))
        {
            let corners = triangle.map(|at| {
                *numbers[at as usize].get_or_insert_with(|| {
                    let vertex = mesh.vertices[at as usize];
                    let position = (DVec3::from(vertex.position) - corner).as_vec3();
                    surface.vertex(
                        self.axes,
                        position,
                        vertex.normal,
                        mesh.legend[usize::from(vertex.material)].colour,
                        1.0,
                    )
                })
            });
            surface.triangles.push(self.axes.wound(corners));
        }
    }

    /// Adds each length of a bridge that starts in an area.
    pub(super) fn add_bridges(&self, paths: &Paths, area: Rect, surface: &mut Surface) {
        let corner = self.corner();
        for path in paths.iter().filter(|path| path.spans) {
            for pair in path.vertices.windows(2).filter(|pair| area.contains(pair[0].x, pair[0].y)) {
                let length = ecotone_core::Path::new(path.id, path.kind, pair.to_vec());
                surface.add_shape(
                    self.axes,
                    &Shape::bridge(&length, corner.x, corner.y),
                    paths.kind(path).colour,
                );
            }
        }
    }
}
