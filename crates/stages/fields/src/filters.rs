//! Stages that read a field around each spot.

use ecotone_core::math::libm;
use ecotone_core::{Field, Input, Job, Param, Paths, Reach, Result, Role, Setup, Stage, settings};
use ecotone_sampling::{beside, blur};

/// The steepness of a height field, in degrees.
#[settings]
pub(crate) struct Slope {
    /// The heights, in metres.
    input: Input<Field>,
}

impl Stage for Slope {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.input, Reach::samples(1));
        Ok(Job::area(move |context| {
            let (input, run) =
                (context.get(input).view(context.grid().grow(1)), 2.0 * context.grid().step as f32);
            Ok(Field::from_rows(context.grid(), |number, row| {
                let (south, middle, north) =
                    (input.row(number), input.row(number + 1), input.row(number + 2));
                for (column, slope) in row.iter_mut().enumerate() {
                    let (dx, dy) =
                        (middle[column + 2] - middle[column], north[column + 1] - south[column + 1]);
                    *slope = libm::atanf((dx * dx + dy * dy).sqrt() / run).to_degrees();
                }
            }))
        }))
    }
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
        let mut step = setup.world().step;
        while self.radius > 64.0 * step {
            step *= 2.0;
        }
        let step = setup.world().fit(step);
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

/// The metres to the edge of the nearest river, lake or road. It is under 0 within one.
#[settings]
pub(crate) struct Distance {
    /// The paths.
    paths: Vec<Input<Paths>>,
    /// The distance at which it stops, in metres. It is worked out 16 times to this, and interpolated.
    #[setting(default = 100, min = 0.1, max = 100000)]
    reach: f32,
}

impl Stage for Distance {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let step = setup.world().fit(f64::from(self.reach) / 16.0);
        let reach = Reach::metres(self.reach.into()).plus_samples(3).coarse(step);
        let paths: Vec<_> = self.paths.iter().map(|input| setup.read(input, reach)).collect();
        Ok(Job::area(move |context| {
            let all = paths.iter().flat_map(|paths| context.get(*paths).iter());
            let near = beside(all, context.grid().undersampled(step), self.reach, context.simd());
            Ok(near.distances().resample(context.grid()).map(|distance| distance.min(self.reach)))
        }))
    }
}
