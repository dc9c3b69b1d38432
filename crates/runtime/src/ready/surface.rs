//! A mesh in the buffers that engines take.

use ecotone_core::Colour;
use glam::Vec3;

use super::Axes;
use crate::scenery::Shape;

/// Triangles. It may have none.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// From its tile's corner, or its instance's foot.
    pub positions: Vec<[f32; 3]>,
    /// One for each position.
    pub normals: Vec<[f32; 3]>,
    /// Likewise: red, green and blue in sRGB, and the opacity, from 0 to 1.
    pub colours: Vec<[f32; 4]>,
    /// Places among the positions.
    pub triangles: Vec<[u32; 3]>,
}

impl Surface {
    /// Adds a vertex that is given in the world's axes, and returns its number.
    pub(crate) fn vertex(
        &mut self,
        axes: Axes,
        position: Vec3,
        normal: [f32; 3],
        Colour(colour): Colour,
        opacity: f32,
    ) -> u32 {
        let [red, green, blue] = colour.map(|channel| f32::from(channel) / 255.0);
        self.positions.push(axes.from_world(position.into()));
        self.normals.push(axes.from_world(normal));
        self.colours.push([red, green, blue, opacity]);
        self.positions.len() as u32 - 1
    }

    /// Adds two triangles between corners that run counter-clockwise.
    pub(crate) fn quad(&mut self, axes: Axes, [a, b, c, d]: [u32; 4]) {
        self.triangles.extend([[a, b, c], [a, c, d]].map(|corners| axes.wound(corners)));
    }

    /// Adds a shape, whose faces have `colour` unless they have their own.
    pub(crate) fn add_shape(&mut self, axes: Axes, shape: &Shape, colour: Colour) {
        for face in &shape.faces {
            let own = face.colour.map_or(colour.0, |rgb| [16, 8, 0].map(|shift| (rgb >> shift) as u8));
            let shaded = Colour(own.map(|channel| (f32::from(channel) * face.exposure.sqrt()) as u8));
            let corners =
                face.corners.map(|corner| self.vertex(axes, corner, face.normal.into(), shaded, 1.0));
            self.triangles.push(axes.wound(corners));
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        40 * self.positions.capacity() + 12 * self.triangles.capacity()
    }
}
