//! The highest and the lowest values within a disc, which image processing calls dilation and erosion.

use ecotone_core::{Error, Field, Grid, Input, Job, Reach, Result, Role, Setup, Simd, Stage, settings};

use crate::filters::step_for;

/// The most steps that a field may grow or shrink by. The time for each sample goes with this.
const MAX_STEPS: f64 = 1024.0;

/// `f32::max` may give either of 0 and -0, by platform.
#[inline(always)]
fn higher(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// The highest value within `radius` metres of each sample of a grid.
///
/// A disc is a stack of chords. Each row of the field is widened a sample at a time, and whenever it is as wide as the
/// chord some rows away, it is laid over the result there.
fn dilate(field: &Field, grid: Grid, radius: f64, simd: Simd) -> Field {
    let steps = radius / grid.step + 1e-9;
    let reach = steps as usize;
    let source = field.view(grid.grow(reach));
    let mut highest = vec![f32::MIN; grid.len()];
    let mut widened = Vec::new();
    let mut next = Vec::new();
    simd.run(
        #[inline(always)]
        || {
            for number in (0..source.grid().height).filter(|_| !grid.is_empty()) {
                // Each of its values is the highest within `half` samples of one, so it loses one at each end as that grows.
                widened.clear();
                widened.extend_from_slice(source.row(number));
                let mut half = 0;
                for away in (0..=reach).rev() {
                    let rows = [number.wrapping_sub(reach + away), (number + away).wrapping_sub(reach)];
                    for row in rows.into_iter().filter(|row| *row < grid.height) {
                        while half < (steps * steps - (away * away) as f64).sqrt() as usize {
                            next.resize(widened.len() - 2, 0.0);
                            for (value, ((a, b), c)) in
                                next.iter_mut().zip(widened.iter().zip(&widened[1..]).zip(&widened[2..]))
                            {
                                *value = higher(higher(*a, *b), *c);
                            }
                            std::mem::swap(&mut widened, &mut next);
                            half += 1;
                        }
                        for (value, chord) in
                            highest[row * grid.width..][..grid.width].iter_mut().zip(&widened[reach - half..])
                        {
                            *value = higher(*value, *chord);
                        }
                    }
                }
            }
        },
    );
    Field::new(grid, highest)
}

/// As [`dilate`], with the lowest.
fn erode(field: &Field, grid: Grid, radius: f64, simd: Simd) -> Field {
    dilate(&field.map(|value| -value), grid, radius, simd).map(|value| -value)
}

fn job(
    setup: &mut Setup<'_>,
    input: &Input<Field>,
    by: f64,
    filter: fn(&Field, Grid, f64, Simd) -> Field,
) -> Result<Job<Field>> {
    let step = setup.world().step;
    if by > MAX_STEPS * step {
        let message = format!(
            "this is over the limit of {MAX_STEPS} steps; `Distance` with a `resolution` reaches further"
        );
        return Err(Error::new(message).at("by"));
    }
    let input = setup.read(input, Reach::metres(by).plus_samples(3).coarse(step));
    Ok(Job::area(move |context| {
        let grid = context.grid().undersampled(step);
        Ok(filter(context.get(input), grid, by, context.simd()).resample(context.grid()))
    }))
}

/// Widens a mask, or any field's high parts: each spot gets the highest value nearby.
#[settings]
pub(crate) struct Grow {
    /// The field.
    input: Input<Field>,
    /// Metres, up to 1024 steps.
    #[setting(min = 0)]
    by: f64,
}

impl Stage for Grow {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        job(setup, &self.input, self.by, dilate)
    }
}

/// Narrows a mask, or any field's high parts: each spot gets the lowest value nearby.
#[settings]
pub(crate) struct Shrink {
    /// The field.
    input: Input<Field>,
    /// Metres, up to 1024 steps.
    #[setting(min = 0)]
    by: f64,
}

impl Stage for Shrink {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        job(setup, &self.input, self.by, erode)
    }
}

/// How rugged the land is around each spot.
///
/// `relief` is the metres from the lowest ground nearby to the highest. `position` is where the spot lies between those:
/// 0 on a valley's floor, 1 on a crest, and a half on level ground.
#[settings]
pub(crate) struct LocalRelief {
    /// The heights.
    input: Input<Field>,
    /// How far it looks, in metres. Over 64 steps, it reads the ground at a coarser step.
    #[setting(default = 100, min = 0.001, max = 1000000)]
    radius: f64,
}

impl Stage for LocalRelief {
    type Output = (Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["relief", "position"];
    const ROLES: &'static [Option<Role>] = &[None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let step = step_for(setup.world(), self.radius, 64.0);
        let around = setup.read(&self.input, Reach::metres(self.radius).plus_samples(3).coarse(step));
        let ground = setup.read(&self.input, Reach::NONE);
        Ok(Job::area(move |context| {
            let (grid, simd) = (context.grid(), context.simd());
            let [lowest, highest] = [erode, dilate].map(|filter| {
                filter(context.get(around), grid.undersampled(step), self.radius, simd).resample(grid)
            });
            let relief = highest.zip(&lowest, |highest, lowest| higher(0.0, highest - lowest));
            let position =
                Field::combine([context.get(ground), &lowest, &relief], simd, |[ground, lowest, relief]| {
                    if relief > 0.0 { ((ground - lowest) / relief).clamp(0.0, 1.0) } else { 0.5 }
                });
            Ok((relief, position))
        }))
    }
}
