//! How far each spot is from paths or a mask, and how high above them.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{
    Error, Field, Grid, Input, Job, Param, Paths, Reach, Result, Role, Selection, Setup, Stage, settings,
};
use ecotone_sampling::{beside, distances_to_any, signed_distances};

/// The most samples that a mask's distance may reach across.
const MAX_SAMPLES: f64 = 2048.0;

/// The metres to the edge of the nearest river, lake or road, of a drawn shape, or of a mask. It is under 0 within one.
#[settings]
pub(crate) struct Distance {
    /// The paths.
    #[setting(default = [])]
    paths: Vec<Input<Paths>>,
    /// Drawn shapes. Lines and points have no width.
    shapes: Option<Selection>,
    /// Any field. The spots where it is over `above` are the mask, to within half a step.
    mask: Option<Input<Field>>,
    /// The value at the mask's edge. Without this, 0.5.
    above: Option<Param>,
    /// The distance at which it stops, in metres. From paths, it is worked out 16 times to this, and interpolated.
    #[setting(default = 100, min = 0.1, max = 100000)]
    reach: f32,
    /// Metres between the spots at which the mask is read, to save time. Parts narrower than this may be missed.
    /// Without this, the world's step.
    #[setting(min = 0, max = 100000)]
    resolution: Option<f64>,
}

impl Stage for Distance {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let world = setup.world();
        let reach = Reach::metres(self.reach.into()).plus_samples(3);
        let step = world.fit(f64::from(self.reach) / 16.0);
        let paths: Vec<_> = self.paths.iter().map(|input| setup.read(input, reach.coarse(step))).collect();

        let mask_step = world.fit(self.resolution.unwrap_or_default().max(world.step));
        let mask_reach = reach.plus_samples(1).coarse(mask_step);
        let mask = self.mask.as_ref().map(|mask| setup.read(mask, mask_reach));
        let (level, levels) = match &self.above {
            Some(Param::Field(levels)) => (0.0, Some(setup.read(levels, mask_reach))),
            Some(Param::Constant(level)) => (*level, None),
            None => (0.5, None),
        };
        if mask.is_some() && f64::from(self.reach) > MAX_SAMPLES * mask_step {
            let enough = (f64::from(self.reach) / MAX_SAMPLES).ceil();
            let message = format!(
                "this is over the limit of {MAX_SAMPLES} samples of the mask; give a `resolution` of {enough} m or more"
            );
            return Err(Error::new(message).at("reach"));
        }
        let shapes = setup.optional_shapes(self.shapes.as_ref(), "shapes")?;
        if mask.is_none() && paths.is_empty() && self.shapes.is_none() {
            setup.warn(Error::new("it has no `paths`, `shapes` or `mask` to measure from"));
        }

        Ok(Job::area(move |context| {
            let grid = context.grid();
            let all = paths.iter().flat_map(|paths| context.get(*paths).iter());
            let near = beside(all, grid.undersampled(step), self.reach, context.simd());
            let mut from_lines = near.distances().resample(grid).map(|distance| distance.min(self.reach));
            if !shapes.is_empty() {
                from_lines = from_lines
                    .zip(&distances_to_any(&shapes, grid, self.reach.into(), 0.0, |_| 0.0), f32::min);
            }
            let Some(mask) = mask.map(|mask| context.get(mask)) else { return Ok(from_lines) };
            let is_inside = match levels {
                Some(levels) => mask.zip(context.get(levels), |value, level| value > level),
                None => mask.map(|value| value > level),
            };
            let from_mask =
                signed_distances(&is_inside, grid.undersampled(mask_step), self.reach).resample(grid);
            Ok(from_mask.zip(&from_lines, |a, b| if a < b { a.max(-self.reach) } else { b }))
        }))
    }
}

/// The ground's height above the nearest river or lake, in metres. It finds flood plains, and the dry terraces over them.
///
/// It is under 0 on a bed, and where the ground falls away below the nearest water.
#[settings]
pub(crate) struct HeightAbove {
    /// The heights.
    input: Input<Field>,
    /// The rivers and the lakes, or any other paths.
    #[setting(default = [], default_to = [Rivers])]
    paths: Vec<Input<Paths>>,
    /// How far it looks for them, in metres. Over the last quarter of this, the result fades to `most`.
    #[setting(default = 300, min = 0.1, max = 100000)]
    reach: f32,
    /// The height at which it stops, which is also its value far from any path.
    #[setting(default = 100, min = 0)]
    most: f32,
}

impl Stage for HeightAbove {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        if self.paths.is_empty() {
            return Err(
                Error::new("the world has no rivers before this stage, so name some paths").at("paths")
            );
        }
        let step = setup.world().fit(f64::from(self.reach) / 32.0);
        let reach = Reach::metres(self.reach.into()).plus_samples(3).coarse(step);
        let paths: Vec<_> = self.paths.iter().map(|input| setup.read(input, reach)).collect();
        let ground = setup.read(&self.input, Reach::NONE);
        Ok(Job::area(move |context| {
            let grid = context.grid();
            let coarse = grid.undersampled(step);
            let all = paths.iter().flat_map(|paths| context.get(*paths).iter());
            // Levels are weighted before they are interpolated, so that the samples out of reach have no say.
            let mut weights = vec![0.0; coarse.len()];
            let mut levels = weights.clone();
            for (at, near) in beside(all, coarse, self.reach, context.simd()).iter() {
                weights[at] = smoothstep(self.reach, 0.75 * self.reach, near.outside);
                levels[at] = weights[at] * near.z;
            }
            let [weights, levels] =
                [weights, levels].map(|values| bilinear(&Field::new(coarse, values), grid));
            Ok(Field::combine(
                [context.get(ground), &weights, &levels],
                context.simd(),
                |[ground, weight, level]| {
                    let above = ground - level / weight;
                    if weight > 0.0 && above < self.most { lerp(self.most, above, weight) } else { self.most }
                },
            ))
        }))
    }
}

/// A cubic would overshoot to weights under 0.
fn bilinear(field: &Field, grid: Grid) -> Field {
    if field.grid() == grid { field.clone() } else { Field::from_fn(grid, |x, y| field.sample(x, y)) }
}
