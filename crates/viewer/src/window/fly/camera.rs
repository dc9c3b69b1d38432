//! Where the fly-through looks from.

use ecotone::Rect;
use ecotone_core::math::libm;
use glam::{DVec3, Vec3, vec3};

/// Half the view's height at 1 m ahead, for 45 degrees from bottom to top.
pub(super) const HALF_HEIGHT: f32 = 0.414;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Camera {
    /// Metres east, north and up.
    pub(super) eye: DVec3,
    /// Radians clockwise from north.
    pub(super) bearing: f32,
    /// Radians above the horizon.
    pub(super) pitch: f32,
}

impl Camera {
    /// Looks north and down on an area that is at a height of 0.
    pub(super) fn over(area: Rect) -> Self {
        let ([x, y], far) = (area.middle(), 0.8 * area.height());
        Self { eye: DVec3::new(x, y - far, 0.5 * far), bearing: 0.0, pitch: -libm::atanf(0.5) }
    }

    /// To the right, up the picture, and ahead.
    pub(super) fn axes(&self) -> [Vec3; 3] {
        let ((east, north), (up, level)) = (libm::sincosf(self.bearing), libm::sincosf(self.pitch));
        axes(vec3(east * level, north * level, up))
    }

    pub(super) fn turn(&mut self, right: f32, up: f32) {
        (self.bearing, self.pitch) = (self.bearing + right, (self.pitch + up).clamp(-1.55, 1.55));
    }

    /// The point at an offset from the eye.
    pub(super) fn at(&self, offset: Vec3) -> DVec3 {
        self.eye + offset.as_dvec3()
    }

    /// A point's offset from the eye, which is small enough for an f32 however far the world's origin is.
    pub(super) fn offset(&self, point: [f64; 3]) -> Vec3 {
        (DVec3::from(point) - self.eye).as_vec3()
    }

    /// Where the ray through a point of the picture first meets the ground. The point counts half heights from the middle.
    pub(super) fn pick(&self, [x, y]: [f32; 2], top: impl Fn(f64, f64) -> Option<f32>) -> Option<[f64; 2]> {
        let [right, up, ahead] = self.axes();
        let ray = (ahead + right * (x * HALF_HEIGHT) + up * (y * HALF_HEIGHT)).normalize();
        let distances =
            std::iter::successors(Some(0.5_f32), |far| Some(1.001 * far + 0.01)).take_while(|far| *far < 1e6);
        let mut points = distances.map(|far| self.at(ray * far));
        points
            .find(|point| top(point.x, point.y).is_some_and(|top| point.z <= top.into()))
            .map(|point| [point.x, point.y])
    }
}

/// The right and the up of a direction that is not plumb, and that direction.
pub(super) fn axes(ahead: Vec3) -> [Vec3; 3] {
    let right = ahead.cross(Vec3::Z).normalize();
    [right, right.cross(ahead), ahead]
}

#[cfg(test)]
mod tests {
    use super::{Camera, Rect};

    #[test]
    fn the_middle_of_the_picture_is_the_middle_of_the_area_even_far_from_the_origin() {
        let camera = Camera::over(Rect::new(2e7, -400.0, 2e7 + 600.0, 0.0));
        let [x, y] = camera.pick([0.0, 0.0], |_, _| Some(0.0)).unwrap();
        assert!((x - 2e7 - 300.0).abs() < 0.01 && (y + 200.0).abs() < 0.5, "{x} {y}");
        let [east, north] = camera.pick([0.5, 0.5], |_, _| Some(0.0)).unwrap();
        assert!(east > x + 50.0 && north > y + 50.0);
        assert_eq!(camera.pick([0.0, 2.0], |_, _| Some(0.0)), None);
    }
}
