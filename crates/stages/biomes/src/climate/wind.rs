//! The `Wind` stage, and the look upwind that rain shadows share.

use ecotone_core::math::libm;
use ecotone_core::{Context, Field, Grid, Handle, Input, Job, Reach, Result, Role, Setup, Stage, settings};

/// Samples of the ground along each line upwind.
const STEPS: usize = 16;
/// Degrees to each side of the wind that are also looked along, so that shelter has soft sides.
const FAN: [f64; 3] = [-14.0, 0.0, 14.0];

/// The ground upwind of each spot, on a coarse grid, out to a fixed distance.
pub(crate) struct Upwind {
    pub(crate) ground: Handle<Field>,
    pub(crate) step: f64,
    distance: f64,
    lines: [(f64, f64); 3],
    sea: f32,
}

impl Upwind {
    /// `from` is a compass bearing in degrees.
    pub(crate) fn new(setup: &mut Setup<'_>, ground: &Input<Field>, from: f64, distance: f64) -> Self {
        let step = setup.world().fit(distance / 24.0);
        let ground = setup.read(ground, Reach::metres(distance).plus_samples(4).coarse(step));
        let lines = FAN.map(|turn| libm::sincos((from + turn).to_radians()));
        Self { ground, step, distance, lines, sea: setup.world().sea_level.unwrap_or(f32::MIN) }
    }

    /// The mean over the fan of the greatest `shelter`, which is given how far the ground upwind
    /// rises above a spot, and its distance in metres.
    pub(crate) fn greatest(
        &self,
        context: &Context<'_>,
        grid: Grid,
        shelter: impl Fn(f32, f32) -> f32,
    ) -> Field {
        let surface = context.get(self.ground).map(|height| height.max(self.sea));
        Field::from_fn(grid, |x, y| {
            let own = surface.sample(x, y);
            let along = |(east, north): &(f64, f64)| {
                let distances = (1..=STEPS).map(|step| self.distance * step as f64 / STEPS as f64);
                distances
                    .map(|away| shelter(surface.sample(x + east * away, y + north * away) - own, away as f32))
                    .fold(f32::MIN, f32::max)
            };
            self.lines.iter().map(along).sum::<f32>() / FAN.len() as f32
        })
    }
}

/// Exposure to the wind, from 0 in the lee of high ground, through 0.5 on a plain, to 1 on a windward crest.
///
/// It goes by the steepest angle to the ground upwind (Winstral, Elder and Davis, 2002).
#[settings]
pub(crate) struct Wind {
    /// The heights.
    ground: Input<Field>,
    /// The compass bearing that the wind comes from: 0 is north, and 270 west.
    #[setting(default = 270, min = 0, max = 360)]
    from: f64,
    /// How far upwind the ground gives shelter, in metres.
    #[setting(default = 400, min = 1, max = 1000000)]
    reach: f64,
    /// The angle to the ground upwind, in degrees, that takes exposure to 0.15; its negative gives 0.85.
    #[setting(default = 8, min = 0.01, max = 80)]
    angle: f32,
}

impl Stage for Wind {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let (upwind, rise) =
            (Upwind::new(setup, &self.ground, self.from, self.reach), libm::tanf(self.angle.to_radians()));
        Ok(Job::area(move |context| {
            let shelter =
                upwind.greatest(context, context.grid().undersampled(upwind.step), |above, away| {
                    above / away / rise
                });
            Ok(shelter
                .resample(context.grid())
                .map(|shelter| 0.5 - 0.5 * shelter / (1.0 + shelter * shelter).sqrt()))
        }))
    }
}
