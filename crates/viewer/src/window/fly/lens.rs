//! What the camera and the sun can see.

use ecotone_runtime::scenery::V3;

/// Points are offsets from the camera's eye.
pub(super) struct Lens {
    /// To the right, up the picture, and ahead.
    pub(super) axes: [V3; 3],
    pub(super) centre: V3,
    /// Half the picture's width and height: in metres for the sun, and at 1 m ahead for the camera.
    pub(super) half: [f32; 2],
    /// The camera's pixels across a thing 1 m wide, at 1 m.
    pub(super) focal: f32,
    pub(super) is_sun: bool,
}

/// How far a point is outside a box, along each axis.
pub(super) fn gap([low, high]: [V3; 2], point: V3) -> V3 {
    let [low, high, point] = [low, high, point].map(<[f32; 3]>::from);
    [0, 1, 2].map(|axis| (low[axis] - point[axis]).max(point[axis] - high[axis]).max(0.0)).into()
}

impl Lens {
    /// The metres from the camera to a box. `None` if this lens sees none of it.
    pub(super) fn distance(&self, bounds @ [low, high]: [V3; 2]) -> Option<f32> {
        let (middle, radius) = ((low + high) * 0.5 - self.centre, (high - low).length() / 2.0);
        let [right, up, ahead] = self.axes.map(|axis| axis.dot(middle));
        let scale = if self.is_sun { 1.0 } else { ahead + radius };
        let is_seen = scale > 0.0
            && right.abs() - radius <= scale * self.half[0]
            && up.abs() - radius <= scale * self.half[1];
        is_seen.then(|| gap(bounds, V3::default()).length())
    }
}
