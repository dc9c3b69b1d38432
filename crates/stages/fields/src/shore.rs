//! The `Shore` stage. Its constants were tuned by eye.

use ecotone_core::math::{length, lerp, smoothstep};
use ecotone_core::{Error, Field, Input, Job, Param, Reach, Result, Role, Setup, Stage, settings};
use ecotone_sampling::{Noise, blur};

/// The samples across the `reach` at which the sea around a shore is judged.
const BROAD_SAMPLES: f64 = 12.0;
/// A shore with the first of these shares of sea around it is sheltered, and one with the second is quite exposed.
const EXPOSURE: [f32; 2] = [0.4, 0.56];
/// The metres that the waves cut back into exposed rock, and the highest cliff that they leave.
const RETREAT: f32 = 45.0;
const MAX_CLIFF: f32 = 22.0;
/// The depth of the platform that they leave in front of it, and the share of its height over which the cliff rises.
const PLATFORM_DEPTH: f32 = 1.2;
const CLIFF_RUN: f32 = 0.16;
/// A beach reaches this many metres above and below the sea, and has this share of the slope that the ground had.
const BEACH_HEIGHT: f32 = 4.0;
const BEACH_SLOPE: f32 = 0.35;

/// Cuts cliffs where the sea meets hard, exposed land, and lays beaches in its bays and along soft shores.
///
/// `beach` is 1 on those, for `Textures`. It moves the coast, so it goes before `Rivers`, `Places` and `Roads`.
#[settings]
pub(crate) struct Shore {
    /// The heights.
    ground: Input<Field>,
    /// Under a half, there are only beaches. From 2 on, every headland has cliffs.
    #[setting(default = 1, min = 0)]
    hardness: Param,
    /// The metres around a shore by which it is a headland or a bay.
    #[setting(default = 300, min = 10, max = 5000)]
    reach: f64,
}

impl Stage for Shore {
    type Output = (Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "beach"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let world = setup.world();
        let sea = world.sea_level.ok_or_else(|| Error::new("the `world` needs a `sea_level`"))?;
        let step = world.fit(self.reach / BROAD_SAMPLES);
        let (ground, hardness) = (setup.read(&self.ground, Reach::NONE), setup.param(&self.hardness));
        let broad = setup.read(&self.ground, Reach::metres(self.reach).plus_samples(4).coarse(step));
        let coves = Noise::fbm(setup.seed().key("coves"), 0.4 * self.reach, 4).wrapping(world.wrap);
        Ok(Job::area(move |context| {
            let (grid, simd, ground, broad) =
                (context.grid(), context.simd(), context.get(ground), context.get(broad));
            if ground.values().all(|height| !(-BEACH_HEIGHT..2.0 * MAX_CLIFF).contains(&(height - sea))) {
                return Ok((ground.clone(), ground.map(|_| 0.0)));
            }
            let coarse = grid.undersampled(step);
            let exposure = blur(&broad.map(|height| f32::from(height < sea)), coarse, self.reach, simd);
            let slopes = Field::from_rows(coarse, |row, slopes| {
                for (slope, (x, y)) in
                    slopes.iter_mut().zip((coarse.x0..).map(|x| (x, coarse.y0 + row as i64)))
                {
                    *slope = length(
                        broad.at(x + 1, y) - broad.at(x - 1, y),
                        broad.at(x, y + 1) - broad.at(x, y - 1),
                    ) / (2.0 * coarse.step as f32);
                }
            });
            let coves = coves.down_to(grid.step).field(grid, simd);
            let exposure = exposure.resample(grid);
            let rockiness = Field::combine(
                [&exposure, &context.field(hardness), &coves],
                simd,
                |[exposure, hardness, cove]| {
                    smoothstep(EXPOSURE[0], EXPOSURE[1], exposure + 0.1 * cove + 0.08 * hardness.min(3.0))
                        * smoothstep(0.5, 1.2, hardness)
                },
            );
            let heights = Field::combine(
                [ground, &rockiness, &slopes.resample(grid), &coves],
                simd,
                |[ground, rockiness, slope, cove]| {
                    let cliff = (rockiness * RETREAT * (1.0 + 0.6 * cove) * slope.max(0.0)).min(MAX_CLIFF);
                    ground + shift(ground - sea, cliff, rockiness)
                },
            );
            let beach =
                Field::combine([&heights, &rockiness, &exposure], simd, |[height, rockiness, exposure]| {
                    smoothstep(1.9, 0.9, (height - sea).abs())
                        * smoothstep(0.6, 0.3, rockiness)
                        * smoothstep(0.05, 0.2, exposure)
                });
            Ok((heights, beach))
        }))
    }
}

/// The metres by which ground at some height above the sea moves, where the waves cut a `cliff` of some height.
#[inline(always)]
fn shift(height: f32, cliff: f32, rockiness: f32) -> f32 {
    let beach =
        height * (BEACH_SLOPE - 1.0) * smoothstep(BEACH_HEIGHT, 0.0, height.abs()) * (1.0 - rockiness);
    let platform = lerp(-PLATFORM_DEPTH, -0.2, (height / cliff.max(0.1)).clamp(0.0, 1.0)).min(height);
    let cut = smoothstep(cliff * (1.0 + CLIFF_RUN), cliff * (1.0 - CLIFF_RUN), height)
        * smoothstep(1.0, 3.0, cliff);
    beach * (1.0 - cut) + cut * (platform - height)
}
