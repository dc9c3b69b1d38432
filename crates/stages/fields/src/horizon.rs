//! What a ground's horizon hides from each spot: the sky, and the sun.
//!
//! The horizon in one direction is the steepest rise to any of some samples along it. Those lie ever further apart, and at
//! the same offsets from every spot, so a whole row is worked on at once. Far ground is read in rings of coarser steps.

use std::f64::consts::{PI, TAU};

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Context, Error, Field, Grid, Handle, Input, Job, Reach, Result, Role, Setup, Simd, Stage, settings,
};

use crate::derivatives::from_differences;

/// A ring reaches across this many of its samples, and the next has a step this many times as coarse.
const RING_SAMPLES: f64 = 64.0;
const RING_RATIO: f64 = 4.0;
/// The directions in which the sky is sampled, and the times of day at which the sun is.
const DIRECTIONS: usize = 16;
/// Each sample along a direction lies this many times as far as the last. A lone sun's shadows need them closer.
const SKY_GROWTH: f64 = 1.3;
const SUN_GROWTH: f64 = 1.06;
/// A shadow's edge fades over this much rise per metre on either side: about a degree.
const PENUMBRA: f32 = 0.02;
/// The tilt of the Earth's axis, in degrees.
const OBLIQUITY: f64 = 23.44;

/// The ground between two distances from each spot, in metres, at one step.
struct Ring {
    ground: Handle<Field>,
    step: f64,
    distances: [f64; 2],
}

/// Rings out to a radius, from the nearest.
fn rings(setup: &mut Setup<'_>, ground: &Input<Field>, radius: f64) -> Vec<Ring> {
    let world = setup.world();
    let mut rings: Vec<Ring> = Vec::new();
    let mut wanted = world.step;
    loop {
        let near = rings.last().map_or(0.0, |ring| ring.distances[1]);
        if near >= radius {
            return rings;
        }
        let step = world.fit(wanted);
        let far = radius.min(RING_SAMPLES * wanted);
        let ground = setup.read(ground, Reach::metres(far).plus_samples(4).coarse(step));
        rings.push(Ring { ground, step, distances: [near, far] });
        wanted *= RING_RATIO;
    }
}

/// The rise per metre to the horizon from each sample, toward a bearing in radians.
fn horizon(context: &Context<'_>, rings: &[Ring], bearing: f64, growth: f64) -> Field {
    let grid = context.grid();
    let of_ring = |ring: &Ring| {
        let own = grid.undersampled(ring.step);
        steepest_rises(context.get(ring.ground), own, bearing, ring.distances, growth, context.simd())
            .resample(grid)
    };
    let higher =
        |a: Field, b: Field| Field::combine([&a, &b], context.simd(), |[a, b]| if b > a { b } else { a });
    rings.iter().map(of_ring).reduce(higher).unwrap_or_default()
}

/// The same within one ring. It is never under 0.
fn steepest_rises(
    ground: &Field,
    grid: Grid,
    bearing: f64,
    distances: [f64; 2],
    growth: f64,
    simd: Simd,
) -> Field {
    let (east, north) = libm::sincos(bearing);
    let [first, reach] = distances.map(|metres| (metres / grid.step).max(1.0));
    let margin = reach.ceil() as usize;
    let distances = std::iter::successors(Some(first), |steps: &f64| Some((steps * growth).max(steps + 1.0)));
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
    /// How far away ground can hide the sky, in metres.
    #[setting(default = 100, min = 0.001, max = 1000000)]
    radius: f64,
}

impl Stage for SkyView {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let rings = rings(setup, &self.input, self.radius);
        Ok(Job::area(move |context| {
            let (grid, simd) = (context.grid(), context.simd());
            let mut open = Field::new(grid, vec![0.0; grid.len()]);
            for direction in 0..DIRECTIONS {
                let bearing = TAU * direction as f64 / DIRECTIONS as f64;
                let rises = horizon(context, &rings, bearing, SKY_GROWTH);
                // A level patch gets the squared cosine of the horizon's angle (Dozier and Frew, 1990).
                open = Field::combine([&open, &rises], simd, |[open, rise]| open + 1.0 / (1.0 + rise * rise));
            }
            Ok(open.map(|open| open / DIRECTIONS as f32))
        }))
    }
}

/// Sun exposure: the direct sunlight that each spot gets, with its slope and the shadows of the land around.
///
/// It is 1 on open, level ground, and 0 in lasting shade. A slope that faces the sun gets more: many times more, if the sun is low.
#[settings]
pub(crate) struct Sunlight {
    /// The heights, in metres.
    input: Input<Field>,
    /// Where the sun stands.
    #[setting(default = "Day()")]
    sun: Sun,
    /// How far away ground can cast a shadow, in metres.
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
        let rings = rings(setup, &self.input, self.radius);
        let ground = setup.read(&self.input, Reach::samples(1));
        let suns = self.sun.directions();
        if suns.is_empty() {
            setup.warn(Error::new("the sun does not rise there on that day, so all is 0").at("sun"));
        }
        let on_level_ground = suns.iter().map(|[.., up]| up).sum::<f64>() as f32;
        Ok(Job::area(move |context| {
            let (grid, simd) = (context.grid(), context.simd());
            let run = 2.0 * grid.step as f32;
            let east_rises = from_differences(context.get(ground), grid, |east, _| east / run);
            let north_rises = from_differences(context.get(ground), grid, |_, north| north / run);
            let mut light = Field::new(grid, vec![0.0; grid.len()]);
            for sun in &suns {
                let bearing = libm::atan2(sun[0], sun[1]);
                let skyline = horizon(context, &rings, bearing, SUN_GROWTH);
                let [east, north, up] = sun.map(|share| share as f32);
                let sun_rise = up / (east * east + north * north).sqrt().max(1e-3);
                // A low sun has a narrower edge, or level ground would shade itself.
                let edge = PENUMBRA.min(sun_rise);
                let fields = [&light, &skyline, &east_rises, &north_rises];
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
