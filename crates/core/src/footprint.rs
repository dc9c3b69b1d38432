//! The rectangle of ground that a building or a structure takes.

use crate::Instance;
use crate::math::libm;

/// A turned rectangle. Lengths are in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Footprint {
    middle: [f64; 2],
    /// The unit vector along its own x.
    axis: [f64; 2],
    /// Half its side along its own x, and along its own y.
    half: [f64; 2],
}

impl Footprint {
    /// One with some sides along its own x and y, turned by `yaw` degrees counter-clockwise.
    pub fn new(middle: [f64; 2], yaw: f32, sides: [f64; 2]) -> Self {
        let (sine, cosine) = libm::sincos(f64::from(yaw).to_radians());
        Self { middle, axis: [cosine, sine], half: sides.map(|side| side / 2.0) }
    }

    /// That of an instance whose kind has these sides at scale 1.
    pub(crate) fn of(instance: &Instance, sides: [f32; 2]) -> Self {
        Self::new([instance.x, instance.y], instance.yaw, sides.map(|side| f64::from(side * instance.scale)))
    }

    /// Half its side along its own x, and along its own y.
    pub fn half_sides(&self) -> [f64; 2] {
        self.half
    }

    /// The distance from its middle to a corner.
    pub fn radius(&self) -> f64 {
        libm::hypot(self.half[0], self.half[1])
    }

    /// Where a spot lies that is so far from its middle along its own x and y.
    pub fn at(&self, [forward, left]: [f64; 2]) -> [f64; 2] {
        let ([x, y], [cosine, sine]) = (self.middle, self.axis);
        [x + forward * cosine - left * sine, y + forward * sine + left * cosine]
    }

    /// The reverse of [`Footprint::at`].
    #[inline]
    fn offset(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let ([east, north], [cosine, sine]) = ([x - self.middle[0], y - self.middle[1]], self.axis);
        [east * cosine + north * sine, north * cosine - east * sine]
    }

    /// Its corners, counter-clockwise from the front left one.
    pub fn corners(&self) -> [[f64; 2]; 4] {
        let [forward, left] = self.half;
        [[forward, left], [-forward, left], [-forward, -left], [forward, -left]].map(|corner| self.at(corner))
    }

    /// How far outside it a spot is. That is under 0 within it.
    #[inline]
    pub fn outside(&self, spot: [f64; 2]) -> f64 {
        let offset = self.offset(spot);
        let [forward, left] = [0, 1].map(|axis| offset[axis].abs() - self.half[axis]);
        if forward > 0.0 && left > 0.0 { (forward * forward + left * left).sqrt() } else { forward.max(left) }
    }

    /// Whether two overlap, as they do unless a side of one has all of the other beyond it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let parts = |one: &Self, other: &Self| {
            let corners = other.corners().map(|corner| one.offset(corner));
            let sides = [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)];
            sides
                .into_iter()
                .any(|(axis, sign)| corners.iter().all(|corner| sign * corner[axis] >= one.half[axis]))
        };
        !parts(self, other) && !parts(other, self)
    }
}
