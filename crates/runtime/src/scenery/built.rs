//! The shapes that stand in for what people build. The longer side of each is 1, and its front is toward +X. Roofs, and
//! all of a fence, a wall or a tower, have the instance's own colour. Walls reach under the ground, in case that falls away.

use glam::{Vec3, vec3};

use super::shapes::{BARK, PLASTER, Shape};

const STONE: Option<u32> = Some(0xb4ad9f);
const BOARDS: Option<u32> = Some(0x8a6a48);
const GLASS: Option<u32> = Some(0x3c4650);
const DOOR: Option<u32> = Some(0x54402e);
const FLAME: Option<u32> = Some(0xffe2a0);
/// How far a door or a window stands out from its wall, and a roof from its walls.
const PROUD: f32 = 0.006;
const EAVES: f32 = 0.04;

impl Shape {
    /// A box between two opposite corners.
    fn between(&mut self, low: Vec3, high: Vec3, colour: Option<u32>) {
        self.block((low + high) / 2.0, (high - low).abs() / 2.0, colour);
    }

    /// Walls of some half sides, under a roof whose ridge runs along x or y. `middle` has the eaves' height.
    fn gabled(
        &mut self,
        middle: Vec3,
        [forward, across]: [f32; 2],
        ridge: Vec3,
        pitch: f32,
        walls: Option<u32>,
    ) {
        let half = vec3(forward, across, 0.0);
        self.between(middle.with_z(-0.12) - half, middle + half, walls);
        let down = Vec3::Z.cross(ridge);
        let [length, span] = [ridge, down].map(|axis| half.dot(axis.abs()));
        let top = middle + Vec3::Z * (pitch * span);
        for side in [1.0, -1.0] {
            let along = ridge * side * (length + EAVES);
            let eave = middle + down * side * (span + EAVES) - Vec3::Z * (pitch * EAVES);
            let tiles = [top - along, top + along, eave + along, eave - along];
            self.quad(tiles.map(|it| it + Vec3::Z * (2.0 * PROUD)), None);
            self.quad([eave - along, eave + along, top + along, top - along], BARK);
            let end = ridge * side * length;
            self.face(
                [middle + end - down * side * span, middle + end + down * side * span, top + end],
                walls,
            );
        }
    }

    /// Openings of one size in the front wall at `x` and in the back one, at some y and a height.
    fn fronts(&mut self, x: f32, ys: &[f32], z: f32, [width, height]: [f32; 2], colour: Option<u32>) {
        ys.iter()
            .for_each(|y| self.block(vec3(0.0, *y, z), vec3(x + PROUD, width / 2.0, height / 2.0), colour));
    }

    /// The same in both side walls.
    fn flanks(&mut self, y: f32, xs: &[f32], z: f32, [width, height]: [f32; 2]) {
        xs.iter()
            .for_each(|x| self.block(vec3(*x, 0.0, z), vec3(width / 2.0, y + PROUD, height / 2.0), GLASS));
    }

    fn door(&mut self, x: f32, y: f32, [width, height]: [f32; 2]) {
        self.between(vec3(x - PROUD, y - width / 2.0, 0.0), vec3(x + PROUD, y + width / 2.0, height), DOOR);
    }

    pub(super) fn house(&mut self) {
        self.gabled(vec3(0.0, 0.0, 0.3), [0.29, 0.47], Vec3::Y, 0.9, PLASTER);
        self.block(vec3(0.0, 0.0, -0.04), vec3(0.293, 0.473, 0.085), STONE);
        self.block(vec3(-0.08, 0.26, 0.52), vec3(0.035, 0.035, 0.12), STONE);
        self.door(0.294, -0.06, [0.1, 0.2]);
        self.fronts(0.29, &[-0.3, 0.13, 0.32], 0.16, [0.08, 0.09], GLASS);
        self.flanks(0.47, &[0.0], 0.17, [0.08, 0.09]);
    }

    pub(super) fn townhouse(&mut self) {
        self.gabled(vec3(0.0, 0.0, 0.58), [0.47, 0.35], Vec3::X, 1.05, PLASTER);
        self.block(vec3(0.0, 0.0, 0.08), vec3(0.473, 0.353, 0.2), STONE);
        self.block(vec3(0.0, 0.0, 0.29), vec3(0.48, 0.36, 0.012), BARK);
        self.block(vec3(-0.2, 0.12, 0.9), vec3(0.04, 0.04, 0.14), STONE);
        self.door(0.474, -0.17, [0.12, 0.22]);
        self.fronts(0.474, &[0.13], 0.16, [0.2, 0.11], GLASS);
        self.fronts(0.47, &[-0.2, 0.0, 0.2], 0.44, [0.09, 0.13], GLASS);
        self.fronts(0.47, &[0.0], 0.69, [0.08, 0.1], GLASS);
        self.flanks(0.35, &[-0.22, 0.22], 0.44, [0.09, 0.13]);
    }

    pub(super) fn barn(&mut self) {
        self.gabled(vec3(0.0, 0.0, 0.28), [0.3, 0.47], Vec3::Y, 0.7, BOARDS);
        self.block(vec3(0.0, 0.0, -0.03), vec3(0.303, 0.473, 0.09), STONE);
        self.door(0.304, 0.0, [0.26, 0.23]);
    }

    pub(super) fn church(&mut self) {
        self.gabled(vec3(-0.09, 0.0, 0.3), [0.38, 0.2], Vec3::X, 1.1, PLASTER);
        self.flanks(0.2, &[-0.36, -0.19, -0.02, 0.15], 0.17, [0.05, 0.14]);
        self.between(vec3(0.27, -0.11, -0.1), vec3(0.49, 0.11, 0.72), PLASTER);
        self.door(0.49, 0.0, [0.08, 0.14]);
        for half in [vec3(0.11 + PROUD, 0.025, 0.045), vec3(0.025, 0.11 + PROUD, 0.045)] {
            self.block(vec3(0.38, 0.0, 0.62), half, GLASS);
        }
        let foot = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| vec3(0.38 + 0.125 * x, 0.125 * y, 0.72));
        self.band(&foot, &[vec3(0.38, 0.0, 1.15); 4], None);
    }

    pub(super) fn tower(&mut self) {
        self.between(vec3(-0.46, -0.46, -0.4), vec3(0.46, 0.46, 1.5), None);
        self.between(vec3(-0.5, -0.5, 1.45), vec3(0.5, 0.5, 1.62), None);
        for (x, y) in [-0.4, 0.0, 0.4]
            .into_iter()
            .flat_map(|x| [-0.4, 0.0, 0.4].map(|y| (x, y)))
            .filter(|spot| *spot != (0.0, 0.0))
        {
            self.block(vec3(x, y, 1.68), vec3(0.1, 0.1, 0.07), None);
        }
        self.fronts(0.46, &[0.0], 1.05, [0.07, 0.2], GLASS);
        self.flanks(0.46, &[0.0], 0.8, [0.07, 0.2]);
    }

    pub(super) fn tent(&mut self) {
        for side in [1.0, -1.0] {
            let [top, foot, along] =
                [vec3(0.0, 0.0, 0.55), vec3(0.0, 0.4 * side, -0.02), vec3(0.5 * side, 0.0, 0.0)];
            self.quad([top - along, top + along, foot + along, foot - along], None);
            self.face(
                [along + foot.with_y(-foot.y), along + foot, along + top],
                if side > 0.0 { DOOR } else { None },
            );
        }
    }

    pub(super) fn fence(&mut self) {
        for x in [-0.485, 0.0, 0.485] {
            self.block(vec3(x, 0.0, 0.12), vec3(0.015, 0.015, 0.2), None);
        }
        for z in [0.13, 0.26] {
            self.block(vec3(0.0, 0.0, z), vec3(0.5, 0.008, 0.016), None);
        }
    }

    pub(super) fn wall(&mut self) {
        self.between(vec3(-0.5, -0.1, -0.2), vec3(0.5, 0.1, 0.56), None);
        for x in [-0.33, 0.0, 0.33] {
            self.block(vec3(x, 0.0, 0.61), vec3(0.1, 0.1, 0.05), None);
        }
    }

    pub(super) fn lamp(&mut self) {
        self.between(vec3(-0.06, -0.06, -0.2), vec3(0.06, 0.06, 3.3), None);
        self.between(vec3(0.0, -0.03, 3.15), vec3(0.5, 0.03, 3.22), None);
        self.block(vec3(0.42, 0.0, 2.95), vec3(0.12, 0.12, 0.17), FLAME);
    }
}
