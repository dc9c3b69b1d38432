//! What a ground's first and second derivatives say of it: how steep it is, which way it faces, and how it bends.

use ecotone_core::math::{length, libm};
use ecotone_core::{Field, Grid, Input, Job, Param, Raster, Reach, Result, Role, Setup, Stage, settings};
use ecotone_sampling::blur;

use crate::filters::step_for;

/// Ground that rises by less than this in a metre is all but level, and faces no way in particular.
const LEVEL: f32 = 0.02;

/// A value for each sample of a grid, from the differences across it toward the east and the north, two steps each.
pub(crate) fn from_differences<T: Copy + Default>(
    ground: &Field,
    grid: Grid,
    value: impl Fn(f32, f32) -> T,
) -> Raster<T> {
    let ground = ground.view(grid.grow(1));
    Raster::from_rows(grid, |number, row| {
        let [south, middle, north] = [0, 1, 2].map(|offset| ground.row(number + offset));
        for (column, sample) in row.iter_mut().enumerate() {
            *sample = value(middle[column + 2] - middle[column], north[column + 1] - south[column + 1]);
        }
    })
}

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
            let run = 2.0 * context.grid().step as f32;
            Ok(from_differences(context.get(input), context.grid(), |east, north| {
                libm::atanf(length(east, north) / run).to_degrees()
            }))
        }))
    }
}

/// The way that a slope faces.
///
/// `bearing` is downhill, in degrees clockwise from north, and 0 on level ground. It jumps from 360 to 0, so make masks
/// of `facing`: that is 1 on slopes that face `toward`, -1 on those that face away, and fades to 0 on level ground.
#[settings]
pub(crate) struct Aspect {
    /// The heights, in metres.
    input: Input<Field>,
    /// The compass bearing that `facing` goes by; 180 is south.
    #[setting(default = 180)]
    toward: Param,
}

impl Stage for Aspect {
    type Output = (Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["bearing", "facing"];
    const ROLES: &'static [Option<Role>] = &[None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let input = setup.read(&self.input, Reach::samples(1));
        let toward = setup.param(&self.toward);
        Ok(Job::area(move |context| {
            let run = 2.0 * context.grid().step as f32;
            // Subtracting from 0 leaves no -0, which would turn level ground to the south.
            let falls = from_differences(context.get(input), context.grid(), |east, north| {
                [0.0 - east / run, 0.0 - north / run]
            });
            let bearing = |[east, north]: [f32; 2]| (libm::atan2f(east, north).to_degrees() + 360.0) % 360.0;
            let facing = |[east, north]: [f32; 2], toward: f32| {
                let (sine, cosine) = libm::sincosf(toward.to_radians());
                (east * sine + north * cosine) / length(east, north).max(LEVEL)
            };
            Ok((
                if context.wants(0) { falls.map(bearing) } else { Field::default() },
                if context.wants(1) { falls.zip(&context.field(toward), facing) } else { Field::default() },
            ))
        }))
    }
}

/// How a ground bends: above 0 on crests and lips, and under 0 in gullies and at the feet of slopes.
///
/// It is the slope that the ground loses across `radius`, so most values lie between -1 and 1 at any scale.
#[settings]
pub(crate) struct Curvature {
    /// The heights, in metres.
    input: Input<Field>,
    /// The size of the shapes that count, in metres. Finer ones are smoothed away. On a survey, make it over twice a pixel.
    #[setting(default = 8, min = 0.001, max = 100000)]
    radius: f64,
    /// The direction in which it is measured.
    #[setting(default = Mean)]
    along: Direction,
}

/// A direction on a slope.
#[settings]
#[derive(Copy)]
enum Direction {
    /// The mean of all directions.
    Mean,
    /// Down the slope, which finds ledges and their feet.
    Profile,
    /// Along the contour, which finds spurs and gullies.
    Contour,
}

impl Direction {
    /// The second derivative of the heights in this direction, by Zevenbergen and Thorne's differences (1987).
    /// `rows` run from the south, with a sample `step` metres apart.
    fn second_derivative(self, [south, middle, north]: [&[f32]; 3], step: f32) -> f32 {
        let area = step * step;
        let east_east = ((middle[0] - middle[1]) + (middle[2] - middle[1])) / area;
        let north_north = ((south[1] - middle[1]) + (north[1] - middle[1])) / area;
        let east_north = ((north[2] - north[0]) - (south[2] - south[0])) / (4.0 * area);
        let mean = (east_east + north_north) / 2.0;

        // Down a slope it differs from the mean by as much as it does the other way along the contour.
        let east = (middle[2] - middle[0]) / (2.0 * step);
        let north = (north[1] - south[1]) / (2.0 * step);
        let excess =
            (east * east - north * north) * (east_east - north_north) / 2.0 + 2.0 * east * north * east_north;
        let excess = excess / (east * east + north * north).max(LEVEL * LEVEL);
        match self {
            Self::Mean => mean,
            Self::Profile => mean + excess,
            Self::Contour => mean - excess,
        }
    }
}

impl Stage for Curvature {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        // Second differences magnify rounding, so the radius spans few samples.
        let step = step_for(setup.world(), self.radius, 8.0);
        let input = setup.read(&self.input, Reach::metres(self.radius).plus_samples(4).coarse(step));
        Ok(Job::area(move |context| {
            let grid = context.grid().undersampled(step);
            let smooth = blur(context.get(input), grid.grow(1), self.radius, context.simd());
            let curvature = Field::from_rows(grid, |number, row| {
                for (column, value) in row.iter_mut().enumerate() {
                    let around = [0, 1, 2].map(|offset| &smooth.row(number + offset)[column..column + 3]);
                    *value =
                        0.0 - self.radius as f32 * self.along.second_derivative(around, grid.step as f32);
                }
            });
            Ok(curvature.resample(context.grid()))
        }))
    }
}
