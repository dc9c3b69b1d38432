//! Stages that smooth and bend a field.

use ecotone_core::{Field, Input, Job, Param, Reach, Result, Setup, Stage, WorldInfo, settings};
use ecotone_sampling::blur;

/// The step at which a radius spans at most so many samples: the world's own, doubled as often as that takes.
pub(crate) fn step_for(world: WorldInfo, radius: f64, samples: f64) -> f64 {
    let mut step = world.step;
    while radius > samples * step {
        step *= 2.0;
    }
    world.fit(step)
}

/// Smooths a field with a bell curve.
#[settings]
pub(crate) struct Blur {
    /// The field.
    input: Input<Field>,
    /// Where the curve reaches 0, in metres. Over 64 steps, the input is read at a coarser step,
    /// so that the cost stays level; features finer than that step are then sampled, not averaged.
    #[setting(min = 0, max = 1000000)]
    radius: f64,
}

impl Stage for Blur {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let step = step_for(setup.world(), self.radius, 64.0);
        let input = setup.read(&self.input, Reach::metres(self.radius).plus_samples(3).coarse(step));
        Ok(Job::area(move |context| {
            Ok(blur(context.get(input), context.grid().undersampled(step), self.radius, context.simd())
                .resample(context.grid()))
        }))
    }
}

/// Bends a field by reading it from shifted spots.
#[settings]
pub(crate) struct Warp {
    /// The field.
    input: Input<Field>,
    /// The shift toward the east, from -1 to 1. Noise suits it.
    east: Param,
    /// The shift toward the north, from -1 to 1.
    north: Param,
    /// The metres that a shift of 1 stands for.
    #[setting(min = 0, max = 1000000)]
    distance: f64,
}

impl Stage for Warp {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input =
            setup.read(&self.input, Reach::metres(self.distance).plus_samples(1).coarse(setup.world().step));
        let shifts = [&self.east, &self.north].map(|shift| setup.param(shift));
        Ok(Job::area(move |context| {
            let (input, grid, [east, north]) =
                (context.get(input), context.grid(), shifts.map(|shift| context.field(shift)));
            Ok(Field::from_rows(grid, |number, row| {
                for (column, value) in row.iter_mut().enumerate() {
                    let [dx, dy] = [&east, &north]
                        .map(|shift| f64::from(shift.row(number)[column].clamp(-1.0, 1.0)) * self.distance);
                    *value = input.sample(grid.x(column) + dx, grid.y(number) + dy);
                }
            }))
        }))
    }
}
