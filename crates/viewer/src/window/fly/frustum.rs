//! What the camera and the sun can see.

use glam::Vec3;

/// Points are offsets from the camera's eye.
pub(super) struct Frustum {
    /// To the right, up the picture, and ahead.
    pub(super) axes: [Vec3; 3],
    pub(super) centre: Vec3,
    /// Half the picture's width and height: in metres for the sun, and at 1 m ahead for the camera.
    pub(super) half: [f32; 2],
    /// The camera's pixels across an instance 1 m wide, at 1 m.
    pub(super) focal: f32,
    pub(super) is_sun: bool,
}

/// How far a point is outside a box, along each axis.
pub(super) fn gap([low, high]: [Vec3; 2], point: Vec3) -> Vec3 {
    (low - point).max(point - high).max(Vec3::ZERO)
}

impl Frustum {
    /// The metres from the camera to a box. `None` if this frustum sees none of it.
    pub(super) fn distance(&self, bounds @ [low, high]: [Vec3; 2]) -> Option<f32> {
        let (middle, radius) = (low.midpoint(high) - self.centre, low.distance(high) / 2.0);
        let [right, up, ahead] = self.axes.map(|axis| axis.dot(middle));
        let scale = if self.is_sun { 1.0 } else { ahead + radius };
        let is_seen = scale > 0.0
            && right.abs() - radius <= scale * self.half[0]
            && up.abs() - radius <= scale * self.half[1];
        is_seen.then(|| gap(bounds, Vec3::ZERO).length())
    }
}
