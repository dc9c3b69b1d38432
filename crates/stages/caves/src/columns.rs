//! What is the same at every height of a volume, and so is worked out once for each column.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Field, Grid, Simd};

use crate::bore::Bore;
use crate::forms::SOLID;
use crate::noises::RockNoise;
use crate::strata::Beds;

/// The rise per metre at which overhangs start, which is 40 degrees, and that at which they are whole.
const OVERHANG_SLOPES: [f32; 2] = [0.84, 1.25];
/// The values of the overhangs' noise over which they fade in. Being under 0, they give most cliffs some.
const OVERHANG_NOISE: [f32; 2] = [-0.45, -0.05];
/// A tunnel's wall that comes within this many metres of the ground moves its surface a little.
const HOLE_MARGIN: f32 = 2.0;
/// From this many steps off the ground, the air has one density.
const SKY_STEPS: f32 = 3.1;

/// A value of each for each sample of the grid in turn.
pub(crate) struct Columns {
    pub(crate) grid: Grid,
    pub(crate) ground: Vec<f32>,
    /// The cosine of the slope, which turns depth into distance.
    pub(crate) flatness: Vec<f32>,
    /// The metres of rock that nothing cuts into.
    pub(crate) cover: Vec<f32>,
    /// The metres that soft beds are cut back.
    pub(crate) notch: Vec<f32>,
    /// The metres that the beds are lifted.
    pub(crate) fold: Vec<f32>,
    /// The pipeline's own beds, if it gives any.
    pub(crate) beds: Option<ecotone_sampling::Column>,
}

impl Columns {
    /// `ground` reaches two samples beyond `grid`. `overhang` is the deepest notch, in metres.
    pub(crate) fn new(
        grid: Grid,
        ground: &Field,
        cover: &Field,
        overhang: f32,
        noise: RockNoise,
        simd: Simd,
    ) -> Self {
        let slopes = slopes(ground, grid);
        let notches = slopes.zip(&noise.overhangs(grid, simd), |slope, noise| {
            overhang
                * smoothstep(OVERHANG_SLOPES[0], OVERHANG_SLOPES[1], slope)
                * smoothstep(OVERHANG_NOISE[0], OVERHANG_NOISE[1], noise)
        });
        Self {
            grid,
            ground: ground.view(grid).to_vec(),
            flatness: slopes.map(|slope| 1.0 / (1.0 + slope * slope).sqrt()).to_vec(),
            notch: notches.zip(cover, |notch, cover| if cover > 0.0 { 0.0 } else { notch }).to_vec(),
            cover: cover.to_vec(),
            fold: noise.fold(grid, simd).to_vec(),
            beds: None,
        }
    }

    /// As [`Beds::softness`], at a height. `usual` are the beds there where the pipeline gives none.
    #[inline(always)]
    pub(crate) fn softness(&self, usual: &Beds, z: f32, fold: f32) -> f32 {
        match self.beds.as_ref().map(|beds| beds.hardness(z - fold)) {
            Some((..1.0, up)) => up,
            Some(_) => 1.0,
            None => usual.softness(fold),
        }
    }

    /// 1 where a tunnel or a notch may make the volume's top differ from the ground, and 0 elsewhere.
    /// `roughness` is the metres that a wall may stray.
    pub(crate) fn holes(&self, bores: &[Bore], roughness: f32) -> Field {
        let mut at_ground = vec![SOLID; self.grid.len()];
        bores.iter().for_each(|bore| bore.open(self.grid, &mut at_ground, |at| self.ground[at]));
        for (opening, notch) in at_ground.iter_mut().zip(&self.notch) {
            *opening = f32::from(*opening > -HOLE_MARGIN - roughness || *notch > 0.0);
        }
        Field::new(self.grid, at_ground)
    }

    /// The height above which every density is that of open air.
    pub(crate) fn sky_height(&self) -> f32 {
        let clearance = SKY_STEPS * self.grid.step as f32;
        let heights =
            self.ground.iter().zip(&self.flatness).map(|(ground, flatness)| ground + clearance / flatness);
        heights.fold(f32::MIN, f32::max)
    }
}

/// The rise per metre at each sample, by central differences over four steps.
fn slopes(ground: &Field, grid: Grid) -> Field {
    Field::from_rows(grid, |row, slopes| {
        let y = grid.y0 + row as i64;
        for (x, slope) in (grid.x0..).zip(slopes) {
            let east = ground.at(x + 2, y) - ground.at(x - 2, y);
            let north = ground.at(x, y + 2) - ground.at(x, y - 2);
            *slope = length(east, north) / (4.0 * grid.step as f32);
        }
    })
}
