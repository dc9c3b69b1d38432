//! The simple shapes that stand in for instances. Each is about 1 wide, and stands on the origin.

use std::f32::consts::{PI, TAU};

use ecotone_core::math::libm;
use ecotone_core::{Entry, Key, Look, Path};
use glam::{Vec3, vec3};

pub(super) const BARK: Option<u32> = Some(0x6b5844);
pub(super) const PLASTER: Option<u32> = Some(0xe2d8c2);

/// One triangle. Its corners run counter-clockwise, seen from outside.
pub struct Face {
    /// East, north and up.
    pub corners: [Vec3; 3],
    /// The unit vector that it is lit by.
    pub normal: Vec3,
    /// Without this, the instance's own.
    pub colour: Option<u32>,
    /// The share of the light that gets to it through the rest of the shape.
    pub exposure: f32,
}

/// A stand-in for an instance.
#[derive(Default)]
pub struct Shape {
    /// Its triangles.
    pub faces: Vec<Face>,
}

impl Shape {
    /// `fine` is for instances many pixels wide. `key` picks one of many alike.
    pub fn new(look: Look, fine: bool, key: Key) -> Self {
        let mut shape = Self::default();
        let draw = |number: u64| key.with(number).unit();
        let around =
            |turn: f32, radius: f32, z: f32| vec3(radius * libm::cosf(turn), radius * libm::sinf(turn), z);
        match look {
            Look::Broadleaf if fine => {
                shape.lathe(vec3(0.0, 0.0, -0.1), &[(0.05, 0.0), (0.032, 0.2), (0.022, 0.9)], 7, BARK, key);
                for number in 0..26 {
                    let up = number as f32 / 25.0;
                    let out = 0.37 * (1.0 - up * up).sqrt() * (0.75 + 0.35 * draw(number));
                    let size = 0.13 + 0.07 * draw(number + 50);
                    shape.ball(
                        around(2.4 * number as f32, out, 0.56 + 0.55 * up),
                        vec3(size, size, 0.8 * size),
                        6,
                        key.with(number),
                    );
                }
                shape.ball(vec3(0.0, 0.0, 0.78), vec3(0.3, 0.3, 0.3), 6, key);
                shape.shade_within(vec3(0.0, 0.0, 0.72), 0.5);
            }
            Look::Broadleaf => {
                shape.lathe(Vec3::ZERO, &[(0.04, 0.0), (0.0, 0.9)], 3, BARK, key);
                shape.ball(vec3(0.0, 0.0, 0.8), vec3(0.52, 0.52, 0.44), 6, key);
                shape.shade_within(vec3(0.0, 0.0, 0.72), 0.55);
            }
            Look::Conifer => {
                let (tiers, sides) = if fine { (9, 9) } else { (2, 5) };
                shape.lathe(vec3(0.0, 0.0, -0.2), &[(0.045, 0.0), (0.0, 2.6)], sides / 2 + 1, BARK, key);
                for tier in 0..tiers {
                    let up = tier as f32 / tiers as f32;
                    let outline = [
                        (0.52 * (1.0 - 0.92 * up), 0.0),
                        (0.0, (4.2 / tiers as f32 + 0.2).min(2.3 * (1.0 - up) + 0.1)),
                    ];
                    shape.lathe(vec3(0.0, 0.0, 0.65 + 2.3 * up), &outline, sides, None, key.with(tier));
                }
                shape
                    .faces
                    .iter_mut()
                    .for_each(|face| face.exposure = (0.62 + 0.17 * face.corners[0].z).min(1.0));
            }
            Look::Bush => {
                for number in 0..if fine { 5 } else { 1 } {
                    let (out, size) = if fine { (0.25 * draw(number).sqrt(), 0.28) } else { (0.0, 0.5) };
                    shape.ball(
                        around(2.4 * number as f32, out, 0.2),
                        vec3(size, size, 0.34),
                        5,
                        key.with(number),
                    );
                }
                shape.shade_within(Vec3::ZERO, 0.5);
            }
            Look::Tuft => {
                for number in 0..if fine { 22 } else { 4 } {
                    let (turn, half) = (2.4 * number as f32, if fine { 0.022 } else { 0.11 });
                    let (foot, side) =
                        (around(turn, 0.75 * draw(number).sqrt(), -0.05), around(turn * 3.0, half, 0.0));
                    let tip = foot + around(turn, 0.25, 0.4 + 0.45 * draw(number + 50));
                    shape.faces.push(Face {
                        corners: [foot - side, foot + side, tip],
                        normal: (Vec3::Z + side * (0.4 / half)).normalize(),
                        colour: None,
                        exposure: 1.0,
                    });
                }
            }
            Look::House => shape.house(),
            Look::Townhouse => shape.townhouse(),
            Look::Barn => shape.barn(),
            Look::Church => shape.church(),
            Look::Tower => shape.tower(),
            Look::Tent => shape.tent(),
            Look::Fence => shape.fence(),
            Look::Wall => shape.wall(),
            Look::Lamp => shape.lamp(),
            Look::Hedge => {
                for number in 0..if fine { 4 } else { 2 } {
                    let (x, half) = if fine {
                        (0.25 * number as f32 - 0.375, 0.24)
                    } else {
                        (0.5 * number as f32 - 0.25, 0.42)
                    };
                    shape.ball(
                        vec3(x, 0.0, 0.16),
                        vec3(half, 0.2, 0.24 + 0.1 * draw(number)),
                        5,
                        key.with(number),
                    );
                }
                shape.shade_within(Vec3::ZERO, 0.55);
            }
            Look::Animal => {
                shape.ball(vec3(0.0, 0.0, 0.48), vec3(0.4, 0.17, 0.18), 6, key);
                shape.ball(vec3(0.42, 0.0, 0.66), vec3(0.14, 0.08, 0.12), 5, key);
                for (x, y) in [(0.24, 0.08), (0.24, -0.08), (-0.24, 0.08), (-0.24, -0.08)] {
                    shape.block(vec3(x, y, 0.18), vec3(0.025, 0.025, 0.22), None);
                }
            }
            Look::Spike => {
                let outline = [(0.5, 0.0), (0.3, 0.9), (0.17, 2.3), (0.0, 4.0)];
                shape.lathe(vec3(0.0, 0.0, -0.4), &outline, if fine { 6 } else { 3 }, None, key);
            }
            Look::Mushroom => {
                shape.lathe(vec3(0.0, 0.0, -0.1), &[(0.13, 0.0), (0.08, 0.9)], 5, PLASTER, key);
                shape.lathe(
                    vec3(0.0, 0.0, 0.7),
                    &[(0.0, 0.05), (0.5, 0.0), (0.36, 0.22), (0.0, 0.34)],
                    8,
                    None,
                    key,
                );
            }
            Look::Bare => {
                shape.lathe(vec3(0.0, 0.0, -0.1), &[(0.05, 0.0), (0.03, 0.3), (0.0, 1.25)], 4, None, key);
                for number in 0..if fine { 40 } else { 9 } {
                    let (turn, up) = (2.4 * number as f32, draw(number));
                    let (foot, half) = (Vec3::Z * (0.28 + 0.55 * up), if fine { 0.009 } else { 0.025 });
                    let tip = foot + around(turn, 0.5 - 0.35 * up * up, 0.15 + 0.3 * draw(number + 50));
                    let ring = [0.0, 2.1, 4.2].map(|turn| foot + around(turn, half, half * turn));
                    shape.band(&ring, &[tip; 3], None);
                }
            }
            Look::Label => {}
            _ => shape.ball(vec3(0.0, 0.0, 0.16), vec3(0.56, 0.44, 0.38), if fine { 7 } else { 4 }, key),
        }
        shape
    }

    /// A kind's stand-in in metres at a scale of 1, for an engine, which draws only the front of a face.
    pub fn of_kind(Entry { look, width, .. }: &Entry, fine: bool) -> Self {
        let width = if *width > 0.0 && *look != Look::Label { *width } else { 1.0 };
        let look = if *look == Look::Label { Look::Spike } else { *look };
        let mut faces = Vec::new();
        for face in Self::new(look, fine, Key::default()).faces {
            let [a, b, c] = face.corners.map(|it| it * width);
            faces.push(Face { corners: [a, b, c], ..face });
            // A blade has no thickness.
            faces.extend((look == Look::Tuft).then_some(Face { corners: [a, c, b], ..face }));
        }
        Self { faces }
    }

    /// A deck between two parapets, in metres from a point.
    pub fn bridge(path: &Path, x: f64, y: f64) -> Self {
        let mut shape = Self::default();
        for pair in path.vertices.windows(2) {
            let [a, b] = [pair[0], pair[1]].map(|it| vec3((it.x - x) as f32, (it.y - y) as f32, it.z));
            let (left, half) = (Vec3::Z.cross(b - a).normalize_or_zero(), pair[0].width / 2.0);
            for (from, to, top) in [(-half, half, 0.05), (half, half + 0.2, 0.9), (-half - 0.2, -half, 0.9)] {
                let ring = |z: f32| {
                    [a + left * from, b + left * from, b + left * to, a + left * to]
                        .map(|it| it + Vec3::Z * z)
                };
                shape.band(&ring(-0.45), &ring(top), None);
                shape.quad(ring(top), None);
            }
        }
        shape
    }

    pub(super) fn face(&mut self, corners: [Vec3; 3], colour: Option<u32>) {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        if normal.length() > 1e-7 {
            self.faces.push(Face { corners, normal: normal.normalize(), colour, exposure: 1.0 });
        }
    }

    pub(super) fn quad(&mut self, [a, b, c, d]: [Vec3; 4], colour: Option<u32>) {
        self.face([a, b, c], colour);
        self.face([a, c, d], colour);
    }

    /// The sides and the top of a box.
    pub(super) fn block(&mut self, centre: Vec3, half: Vec3, colour: Option<u32>) {
        let ring = |up: f32| {
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| centre + vec3(x, y, up) * half)
        };
        self.band(&ring(-1.0), &ring(1.0), colour);
        self.quad(ring(1.0), colour);
    }

    /// Joins two rings that run counter-clockwise, seen from above.
    pub(super) fn band(&mut self, lower: &[Vec3], upper: &[Vec3], colour: Option<u32>) {
        for (at, next) in (0..lower.len()).map(|at| (at, (at + 1) % lower.len())) {
            self.quad([lower[at], lower[next], upper[next], upper[at]], colour);
        }
    }

    /// Turns an outline of radii and heights about an upright axis, a little unevenly.
    fn lathe(&mut self, foot: Vec3, outline: &[(f32, f32)], sides: u64, colour: Option<u32>, key: Key) {
        let ring = |(number, (radius, z)): (i64, &(f32, f32))| {
            let corner = |side: u64| {
                let (sin, cos) =
                    libm::sincosf(TAU * ((side as f32 + 0.5 * number as f32) / sides as f32 + key.unit()));
                let [out, up] = [0, 1].map(|draw| key.at(side as i64, number).with(draw).unit() - 0.5);
                foot + vec3(cos, sin, 0.0) * (radius * (1.0 + 0.4 * out)) + Vec3::Z * (z + 0.3 * up * radius)
            };
            (0..sides).map(corner).collect::<Vec<_>>()
        };
        let rings: Vec<_> = (0..).zip(outline).map(ring).collect();
        rings.windows(2).for_each(|pair| self.band(&pair[0], &pair[1], colour));
    }

    fn ball(&mut self, centre: Vec3, radii: Vec3, sides: u64, key: Key) {
        let (mut ball, rings) = (Self::default(), sides.div_ceil(2).max(3));
        let outline: Vec<_> = (0..=rings)
            .map(|ring| libm::sincosf(PI * ring as f32 / rings as f32))
            .map(|(sin, cos)| (sin.max(0.0), -cos))
            .collect();
        ball.lathe(Vec3::ZERO, &outline, sides, None, key);
        for face in ball.faces {
            self.face(face.corners.map(|it| centre + it * radii), None);
        }
    }

    /// Lights leaves as one soft mass, darker within and underneath.
    fn shade_within(&mut self, centre: Vec3, radius: f32) {
        for face in self.faces.iter_mut().filter(|face| face.colour.is_none()) {
            let out = (face.corners[0] + face.corners[1] + face.corners[2]) * (1.0 / 3.0) - centre;
            face.normal = (face.normal + out.normalize_or_zero() * 0.9 + Vec3::Z * 0.3).normalize_or_zero();
            face.exposure = (0.5 + (0.42 * out.length() + 0.25 * out.z) / radius).min(1.0);
        }
    }
}
