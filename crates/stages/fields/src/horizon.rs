//! What a ground's horizon hides from each spot: the sky, and the sun.
//!
//! The horizon in one direction is the steepest rise to any of some samples along it. Those lie ever further apart, and at
//! the same offsets from every spot, so a whole row is worked on at once.

use std::f64::consts::{PI, TAU};

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{Field, Grid, Input, Job, Reach, Result, Role, Setup, Simd, Stage, settings};

use crate::derivatives::from_differences;
use crate::filters::step_for;

/// The most samples that a horizon is looked for across. Beyond them, the ground is read at a coarser step.
const MAX_SAMPLES: f64 = 256.0;
/// The directions in which the sky is sampled, and the times of day at which the sun is.
const DIRECTIONS: usize = 16;
/// Each sample along a direction lies this many times as far as the last. A lone sun's shadows need them closer.
const SKY_GROWTH: f64 = 1.3;
const SUN_GROWTH: f64 = 1.04;
/// A shadow's edge fades over this much rise per metre on either side: about a degree.
const PENUMBRA: f32 = 0.02;
/// The tilt of the Earth's axis, in degrees.
const OBLIQUITY: f64 = 23.44;

/// The rise per metre to the horizon from each sample of a grid, toward a bearing in radians. It is never under 0.
fn horizon(ground: &Field, grid: Grid, bearing: f64, radius: f64, growth: f64, simd: Simd) -> Field {
    let (east, north) = libm::sincos(bearing);
    let reach = (radius / grid.step).max(1.0);
    let margin = reach.ceil() as usize;
    let distances = std::iter::successors(Some(1.0), |steps: &f64| Some((steps * growth).max(steps + 1.0)));
    let offsets: Vec<([usize; 2], f32)> = distances
        .take_while(|steps| *steps < reach)
        .chain([reach])
        .map(|steps| {
            let offset = [east, north].map(|share| (share * steps).round());
            let metres = (offset[0] * offset[0] + offset[1] * offset[1]).sqrt() * grid.step;
            (offset.map(|samples| (margin as f64 + samples) as usize), (1.0 / metres) as f32)
        })
        .collect();
    let around = ground.view(grid.grow(margin));
    simd.run(
        #[inline(always)]
        || {
            Field::from_rows(
                grid,
                #[inline(always)]
                |number, row| {
                    let own = &around.row(number + margin)[margin..];
                    for ([column, rows], per_metre) in &offsets {
                        let far = &around.row(number + rows)[*column..];
                        for (steepest, (far, own)) in row.iter_mut().zip(far.iter().zip(own)) {
                            let rise = (far - own) * per_metre;
                            *steepest = if rise > *steepest { rise } else { *steepest };
                        }
                    }
                },
            )
        },
    )
}

/// Ambient occlusion: the share of an overcast sky's light that reaches each spot, from 0 in a slot to 1 in the open.
#[settings]
pub(crate) struct SkyView {
    /// The heights, in metres.
    input: Input<Field>,
    /// How far away ground can hide the sky, in metres. Over 256 steps, it reads the ground at a coarser step.
    #[setting(default = 100, min = 0.001, max = 1000000)]
    radius: f64,
}

impl Stage for SkyView {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let step = step_for(setup.world(), self.radius, MAX_SAMPLES);
        let input = setup.read(&self.input, Reach::metres(self.radius).plus_samples(4).coarse(step));
        Ok(Job::area(move |context| {
            let (grid, simd) = (context.grid().undersampled(step), context.simd());
            let mut open = Field::new(grid, vec![0.0; grid.len()]);
            for direction in 0..DIRECTIONS {
                let bearing = TAU * direction as f64 / DIRECTIONS as f64;
                let rises = horizon(context.get(input), grid, bearing, self.radius, SKY_GROWTH, simd);
                // A level patch gets the squared cosine of the horizon's angle (Dozier and Frew, 1990).
                open = Field::combine([&open, &rises], simd, |[open, rise]| open + 1.0 / (1.0 + rise * rise));
            }
            Ok(open.resample(context.grid()).map(|open| (open / DIRECTIONS as f32).clamp(0.0, 1.0)))
        }))
    }
}

/// Sun exposure: the direct sunlight that each spot gets, with its slope and the shadows of the land around.
///
/// It is 1 on open, level ground, more on slopes that face the sun, and 0 in lasting shade.
#[settings]
pub(crate) struct Sunlight {
    /// The heights, in metres.
    input: Input<Field>,
    /// Where the sun stands.
    #[setting(default = "Day()")]
    sun: Sun,
    /// How far away ground can cast a shadow, in metres. Over 256 steps, shadows are worked out at a coarser step.
    #[setting(default = 500, min = 0.001, max = 1000000)]
    radius: f64,
}

/// The sun's place in the sky.
#[settings]
enum Sun {
    /// Along its path through one day.
    Day {
        /// Degrees north of the equator; under 0, south of it.
        #[setting(default = 45, min = -90, max = 90)]
        latitude: f64,
        /// The time of year there, from 0 at midwinter through 0.5 at midsummer to 1.
        #[setting(default = 0.25, min = 0, max = 1)]
        season: f64,
    },
    /// In one place.
    At {
        /// Degrees clockwise from north.
        bearing: f64,
        /// Degrees above the horizon.
        #[setting(min = 1, max = 90)]
        height: f64,
    },
}

impl Sun {
    /// Unit vectors toward it, east, north and up, at even times while it is up.
    fn directions(&self) -> Vec<[f64; 3]> {
        match *self {
            Self::At { bearing, height } => {
                let (east, north) = libm::sincos(bearing.to_radians());
                let (up, out) = libm::sincos(height.to_radians());
                vec![[east * out, north * out, up]]
            }
            Self::Day { latitude, season } => {
                let declination = -OBLIQUITY.copysign(latitude).to_radians() * libm::cos(TAU * season);
                let (sin_latitude, cos_latitude) = libm::sincos(latitude.to_radians());
                let (sin_declination, cos_declination) = libm::sincos(declination);
                // The hour angle of sunset, by the sunrise equation.
                let cos_sunset = -sin_latitude * sin_declination / (cos_latitude * cos_declination);
                let sunset = if cos_sunset <= -1.0 { PI } else { libm::acos(cos_sunset.min(1.0)) };
                let at_time = |time: usize| {
                    let (sin_hour, cos_hour) =
                        libm::sincos(sunset * ((2 * time + 1) as f64 / DIRECTIONS as f64 - 1.0));
                    [
                        -cos_declination * sin_hour,
                        cos_latitude * sin_declination - sin_latitude * cos_declination * cos_hour,
                        sin_latitude * sin_declination + cos_latitude * cos_declination * cos_hour,
                    ]
                };
                (0..DIRECTIONS).map(at_time).filter(|[.., up]| *up > 1e-6).collect()
            }
        }
    }
}

impl Stage for Sunlight {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let step = step_for(setup.world(), self.radius, MAX_SAMPLES);
        let around = setup.read(&self.input, Reach::metres(self.radius).plus_samples(4).coarse(step));
        let ground = setup.read(&self.input, Reach::samples(1));
        let suns = self.sun.directions();
        let on_level_ground = suns.iter().map(|[.., up]| up).sum::<f64>() as f32;
        Ok(Job::area(move |context| {
            let (grid, simd) = (context.grid(), context.simd());
            let run = 2.0 * grid.step as f32;
            let east_rises = from_differences(context.get(ground), grid, |east, _| east / run);
            let north_rises = from_differences(context.get(ground), grid, |_, north| north / run);
            let mut light = Field::new(grid, vec![0.0; grid.len()]);
            for sun in &suns {
                let bearing = libm::atan2(sun[0], sun[1]);
                let skyline = horizon(
                    context.get(around),
                    grid.undersampled(step),
                    bearing,
                    self.radius,
                    SUN_GROWTH,
                    simd,
                );
                let [east, north, up] = sun.map(|share| share as f32);
                let sun_rise = up / (east * east + north * north).sqrt().max(1e-3);
                // A low sun has a narrower edge, or level ground would shade itself.
                let edge = PENUMBRA.min(sun_rise);
                let fields = [&light, &skyline.resample(grid), &east_rises, &north_rises];
                light = Field::combine(fields, simd, |[light, skyline, east_rise, north_rise]| {
                    let incidence = (up - east * east_rise - north * north_rise)
                        / (1.0 + east_rise * east_rise + north_rise * north_rise).sqrt();
                    let lit = smoothstep(edge, -edge, skyline - sun_rise);
                    light + if incidence > 0.0 { lit * incidence / on_level_ground } else { 0.0 }
                });
            }
            Ok(light)
        }))
    }
}
