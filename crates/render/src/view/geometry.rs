//! The ground, the instances and the bridges of a view, and their triangles.

use ecotone_core::{Colour, Field, Look, Raster};
use ecotone_runtime::scenery::Shape;
use ecotone_runtime::scenery::colour::{encoded, hex, linear};
use glam::{Mat3, Vec3, vec3};
use rayon::prelude::*;

use super::raster::Framebuffer;

/// The samples along a side of a patch of ground that is drawn at one level of detail.
const PATCH: usize = 64;
/// The paint of the ground, which is lit from where it is.
pub(crate) const GROUND: u32 = 0;

/// The shape that stands in for one instance.
pub(crate) struct StandIn {
    pub(crate) foot: Vec3,
    pub(crate) axes: Mat3,
    pub(crate) width: f32,
    pub(crate) colour: Colour,
    pub(crate) look: Look,
    pub(crate) variant: u8,
}

/// All that there is to draw. Points are in metres from `origin`.
pub(crate) struct Geometry {
    pub(crate) heights: Field,
    pub(crate) depths: Option<Field>,
    pub(crate) colours: Option<Raster<[u8; 3]>>,
    /// Whether the colours already show rock and sand.
    pub(crate) textured: bool,
    pub(crate) stand_ins: Vec<StandIn>,
    pub(crate) bridges: Vec<(Shape, Colour)>,
    /// For each look, each variant, coarse and fine.
    pub(crate) shapes: Vec<(Look, Vec<[Shape; 2]>)>,
    pub(crate) origin: [f64; 2],
    pub(crate) sea: Option<f32>,
    pub(crate) sun: Vec3,
}

impl Geometry {
    /// The ground's height and the water's depth at a point of the world, or at the nearest that is held.
    pub(crate) fn under(&self, x: f64, y: f64) -> (f32, f32) {
        let (x, y) = self.heights.clamp(x, y);
        let height = self.heights.sample(x, y);
        let sea = || self.sea.map_or(0.0, |sea| (sea - height).max(0.0));
        (height, self.depths.as_ref().map_or_else(sea, |depths| depths.sample(x, y)))
    }

    pub(crate) fn draw(&self, framebuffer: &Framebuffer) {
        let grid = self.heights.grid();
        let [across, along] = [grid.width, grid.height].map(|count| (count - 1).div_ceil(PATCH));
        (0..across * along)
            .into_par_iter()
            .for_each(|at| self.draw_patch(framebuffer, at % across * PATCH, at / across * PATCH));
        self.stand_ins.par_iter().for_each(|stand_in| {
            let Some(pixel_size) = framebuffer
                .projection
                .pixel_size(stand_in.foot + Vec3::Z * stand_in.width, 2.1 * stand_in.width)
            else {
                return;
            };
            if let Some((_, variants)) = self.shapes.iter().find(|(look, _)| *look == stand_in.look) {
                let shape =
                    &variants[usize::from(stand_in.variant)][usize::from(stand_in.width > 26.0 * pixel_size)];
                self.draw_shape(
                    framebuffer,
                    shape,
                    stand_in.foot,
                    stand_in.axes,
                    stand_in.width,
                    stand_in.colour,
                );
            }
        });
        for (shape, colour) in &self.bridges {
            self.draw_shape(framebuffer, shape, Vec3::ZERO, Mat3::IDENTITY, 1.0, *colour);
        }
    }

    /// A face's paint is its colour, and in the lowest byte, from 1 up, how squarely it faces the sun.
    fn draw_shape(
        &self,
        framebuffer: &Framebuffer,
        shape: &Shape,
        foot: Vec3,
        axes: Mat3,
        scale: f32,
        colour: Colour,
    ) {
        let (origin, own) = (framebuffer.projection.local(foot), linear(colour));
        let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| {
            framebuffer.projection.local(framebuffer.projection.origin + axis * 1024.0) * (scale / 1024.0)
        });
        let sun = axes.transpose() * self.sun;
        for face in &shape.faces {
            let [red, green, blue] =
                encoded(face.colour.map_or(own, hex).map(|channel| channel * face.exposure));
            let facing = 1 + (254.0 * face.normal.dot(sun).max(0.0)) as u8;
            let corner =
                |at: usize| origin + x * face.corners[at].x + y * face.corners[at].y + z * face.corners[at].z;
            framebuffer
                .draw([corner(0), corner(1), corner(2)], u32::from_be_bytes([red, green, blue, facing]));
        }
    }

    /// Draws the top of the ground and the water, with as many samples as show.
    fn draw_patch(&self, framebuffer: &Framebuffer, column: usize, row: usize) {
        let grid = self.heights.grid();
        let point = |column: usize, row: usize| {
            let (column, row) = (column.min(grid.width - 1), row.min(grid.height - 1));
            let top = self.heights.row(row)[column]
                + self.depths.as_ref().map_or(0.0, |depths| depths.row(row)[column]);
            vec3(
                (grid.x(column) - self.origin[0]) as f32,
                (grid.y(row) - self.origin[1]) as f32,
                top.max(self.sea.unwrap_or(top)),
            )
        };
        let centre = point(column + PATCH / 2, row + PATCH / 2);
        let radius = (0..81)
            .map(|at| point(column + at % 9 * 8, row + at / 9 * 8).distance(centre))
            .fold(0.0, f32::max);
        let Some(pixel_size) = framebuffer.projection.pixel_size(centre, 1.3 * radius) else { return };
        let stride = 1 << ((2.5 * pixel_size / grid.step as f32) as usize).clamp(1, PATCH).ilog2();
        // A skirt around the patch hides the gaps beside a coarser one.
        let side = PATCH / stride + 3;
        let corner = |at: usize| {
            let inner = [at % side, at / side].map(|index| index.clamp(1, side - 2));
            let drop =
                if inner == [at % side, at / side] { 0.0 } else { 2.0 * stride as f32 * grid.step as f32 };
            framebuffer.projection.local(
                point(column + (inner[0] - 1) * stride, row + (inner[1] - 1) * stride) - Vec3::Z * drop,
            )
        };
        let corners: Vec<Vec3> = (0..side * side).map(corner).collect();
        for at in (0..side * (side - 1)).filter(|at| at % side != side - 1) {
            framebuffer.draw([corners[at], corners[at + 1], corners[at + side + 1]], GROUND);
            framebuffer.draw([corners[at], corners[at + side + 1], corners[at + side]], GROUND);
        }
    }
}
