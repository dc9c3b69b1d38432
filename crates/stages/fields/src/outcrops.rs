//! The `Outcrops` stage. Its constants were tuned by eye.
//!
//! Where rock is bare, and where scree lies under that, is decided on a coarse grid. Ledges and blocks are then cut at full detail.

use ecotone_core::math::{lerp, libm, smoothstep};
use ecotone_core::{Field, Grid, Input, Job, Param, Reach, Result, Role, Setup, Stage, settings};
use ecotone_sampling::{Column, Fractal, Geology, Noise};
use glam::Vec2;

/// The metres between the spots at which slopes are judged.
const BROAD_STEP: f64 = 6.0;
/// The share by which noise of this wavelength moves the slope at which soil gives way to rock.
const PATCHINESS: f32 = 0.5;
const PATCH_SIZE: f64 = 110.0;
/// Scree gathers from the rock at these many broad samples uphill.
const SCREE_SOURCES: [f32; 4] = [2.0, 4.0, 7.0, 10.0];
/// It rests from the first of these rises per metre, and fully from the second.
const SCREE_SLOPES: [f32; 2] = [0.16, 0.4];
/// The metres that it is piled up by, and the share of the finer relief that it buries.
const SCREE_DEPTH: f32 = 1.2;
const BURIED_SHARE: f32 = 0.8;
/// The width of the largest blocks that joints part, and their height, in metres.
const BLOCK_SIZE: f64 = 26.0;
const BLOCK_HEIGHT: f32 = 1.3;
/// The metres by which the beds waver, so that no ledge is ruled.
const WAVER: f32 = 3.0;

/// Bares the rock on steep ground, with ledges along its hard beds and blocks between its joints, and lays scree under it.
///
/// `bare` is 1 on that rock, for the `bare` of `Textures`. `scree` is 1 on the scree, for its paint and its boulders.
#[settings]
pub(crate) struct Outcrops {
    /// The heights, best after `Gullies`.
    ground: Input<Field>,
    /// The beds.
    geology: Geology,
    /// About the slope, in degrees, on which soil no longer holds. A hard bed shows on less.
    #[setting(default = 40, min = 5, max = 85)]
    slope: f32,
    /// How far ledges and blocks stand out; at 0 the ground is left as it is, and nothing is bared.
    #[setting(default = 1, min = 0, max = 2)]
    strength: Param,
}

impl Stage for Outcrops {
    type Output = (Field, Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "bare", "scree"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (world, seed) = (setup.world(), setup.seed());
        let (column, base) = self.geology.declare(setup, Reach::NONE)?;
        let step = world.fit(BROAD_STEP);
        let ground = setup.read(&self.ground, Reach::NONE);
        let broad = setup.read(&self.ground, Reach::samples(SCREE_SOURCES[3] as usize + 5).coarse(step));
        let (strength, steepest) = (setup.param(&self.strength), libm::tanf(self.slope.to_radians()));
        let patches = Noise::fbm(seed.key("patches"), PATCH_SIZE, 3).wrapping(world.wrap);
        let blocks =
            Noise::new(seed.key("blocks"), BLOCK_SIZE, 4, 2.2, 0.5, Fractal::Ridged).wrapping(world.wrap);
        Ok(Job::area(move |context| {
            let (grid, simd, ground, broad) =
                (context.grid(), context.simd(), context.get(ground), context.get(broad));
            let inner = grid.undersampled(step).grow(SCREE_SOURCES[3] as usize);
            let steepness = steepness(broad, inner, steepest)
                .zip(&patches.field(inner, simd), |own, patch| own * (1.0 + PATCHINESS * patch));
            let none = Field::new(grid, vec![0.0; grid.len()]);
            if steepness.values().all(|steepness| steepness < LEAST_STEEPNESS) {
                return Ok((ground.clone(), none.clone(), none));
            }

            let scree = scree(broad, &steepness, grid.undersampled(step)).resample(grid);
            let fields = [
                steepness.resample(grid),
                scree,
                broad.resample(grid),
                blocks.down_to(1.5 * grid.step).field(grid, simd),
            ];
            let [base, strength] = [base, strength].map(|param| context.field(param));
            let [mut heights, mut bare, mut covered] = [ground.to_vec(), none.to_vec(), none.into_vec()];
            for row in 0..grid.height {
                let [steepness, scree, smooth, blocks] = fields.each_ref().map(|field| field.row(row));
                for (at, cell) in (row * grid.width..).take(grid.width).enumerate() {
                    if steepness[at] < LEAST_STEEPNESS && scree[at] <= 0.0 {
                        continue;
                    }
                    let strength = strength.row(row)[at].clamp(0.0, 2.0);
                    let above_base = heights[cell] - base.row(row)[at] + WAVER * blocks[at];
                    let (share, lift) = outcrop(&column, steepness[at], above_base, blocks[at]);
                    bare[cell] = share * strength.min(1.0);
                    covered[cell] = scree[at].clamp(0.0, 1.0) * (1.0 - share) * strength.min(1.0);
                    let buried = lerp(heights[cell], smooth[at] + SCREE_DEPTH, BURIED_SHARE * covered[cell]);
                    heights[cell] = buried + strength * lift;
                }
            }
            Ok((Field::new(grid, heights), Field::new(grid, bare), Field::new(grid, covered)))
        }))
    }
}

/// No rock shows under this share of the slope on which soil holds. Interpolation cannot take a lesser share up to it.
const LEAST_STEEPNESS: f32 = 0.4;

/// How bare a spot is, and the metres by which its ledges and blocks move it.
#[inline]
fn outcrop(column: &Column, steepness: f32, above_base: f32, block: f32) -> (f32, f32) {
    let rugged = smoothstep(0.62, 1.15, steepness);
    if rugged == 0.0 {
        return (0.0, 0.0);
    }
    let ledge = column.lift(above_base);
    let (hardness, _) = column.hardness(above_base + rugged * ledge);
    let bare = rugged.min(0.25)
        * 4.0
        * smoothstep(0.85, 1.15, steepness * hardness.clamp(0.4, 4.0).sqrt().sqrt() + 0.15 * block);
    (bare, rugged * (0.7 * ledge + BLOCK_HEIGHT * block))
}

/// The rise per metre toward the east and the north.
fn gradient(ground: &Field, x: i64, y: i64) -> Vec2 {
    Vec2::new(ground.at(x + 1, y) - ground.at(x - 1, y), ground.at(x, y + 1) - ground.at(x, y - 1))
        / (2.0 * ground.grid().step as f32)
}

/// The slope, as a share of the `steepest` on which soil holds.
fn steepness(ground: &Field, grid: Grid, steepest: f32) -> Field {
    Field::from_rows(grid, |row, values| {
        values
            .iter_mut()
            .zip(grid.x0..)
            .for_each(|(value, x)| *value = gradient(ground, x, grid.y0 + row as i64).length() / steepest);
    })
}

/// How much scree lies at each sample: that goes by the steepest ground straight uphill of it.
fn scree(ground: &Field, steepness: &Field, grid: Grid) -> Field {
    Field::from_rows(grid, |row, values| {
        let y = grid.y0 + row as i64;
        for (value, x) in values.iter_mut().zip(grid.x0..) {
            let rise = gradient(ground, x, y);
            let rests = smoothstep(SCREE_SLOPES[0], SCREE_SLOPES[1], rise.length())
                * smoothstep(1.05, 0.8, steepness.at(x, y));
            if rests == 0.0 {
                continue;
            }
            let above = SCREE_SOURCES.map(|samples| (rise.normalize_or_zero() * samples).round());
            let shed = above
                .map(|offset| smoothstep(0.95, 1.3, steepness.at(x + offset.x as i64, y + offset.y as i64)));
            *value = rests * (0.6 * shed.iter().sum::<f32>()).min(1.0);
        }
    })
}
