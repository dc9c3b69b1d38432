//! The `Profiles` stage.

use ecotone_core::{Field, Grid, Input, Job, Param, Reach, Result, Role, Setup, Stage, Weights, settings};
use ecotone_sampling::{Fractal, Noise, blur};

/// Gives each biome hills of its own, and fades from one biome's to the next without a cliff.
#[settings]
pub(crate) struct Profiles {
    /// The biomes, from any layout. Their borders may be hard.
    biomes: Input<Weights>,
    /// The ground that the profiles are added to.
    #[setting(default = 0)]
    ground: Param,
    /// How far to each side of a border the fade reaches, in metres.
    #[setting(default = 160, min = 1, max = 1000000)]
    transition: f64,
    /// A multiple of every profile, such as a field that flattens them toward the shore.
    #[setting(default = 1)]
    strength: Param,
}

/// A biome's ground.
#[settings]
pub(crate) struct Profile {
    /// Metres by which it is raised.
    #[setting(default = 0, min = -100000, max = 100000)]
    base: f32,
    /// The most that its hills rise above that, and its hollows fall below, in metres.
    #[setting(default = 0, min = 0, max = 100000)]
    relief: f32,
    /// The width of its largest hills, in metres.
    #[setting(default = 400, min = 0.1)]
    wavelength: f64,
    /// How many ever finer layers they have.
    #[setting(default = 6, min = 1, max = 16)]
    octaves: u32,
    /// How they are shaped.
    #[setting(default = Fbm)]
    fractal: Fractal,
}

impl Stage for Profiles {
    type Output = Field;
    type Section = Profile;

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let (legend, world) = (setup.legend(&self.biomes), setup.world());
        let hills = |(name, profile): (&str, Option<Profile>)| {
            let Profile { base, relief, wavelength, octaves, fractal } = profile?;
            Some((
                base,
                relief,
                Noise::new(setup.seed().key(name), wavelength, octaves, 2.03, 0.47, fractal)
                    .wrapping(world.wrap),
            ))
        };
        let profiles: Vec<_> = legend.names().zip(setup.sections::<Self>(&legend)?).map(hills).collect();
        let step = world.fit(self.transition / 5.0);
        let biomes = setup.read(&self.biomes, Reach::metres(self.transition).plus_samples(3).coarse(step));
        let (ground, strength) = (setup.param(&self.ground), setup.param(&self.strength));
        Ok(Job::area(move |context| {
            let (grid, biomes) = (context.grid(), context.get(biomes));
            let mut sum = vec![0.0; grid.len()];
            for ((class, profile), _) in
                (0..).zip(&profiles).zip(biomes.present()).filter(|(_, present)| *present)
            {
                let Some((base, relief, noise)) = profile else { continue };
                let share =
                    blur(&biomes.share(class), grid.undersampled(step), self.transition, context.simd());
                // Where its share is 0 a biome adds exactly nothing, so only the part around the rest is made.
                let around =
                    share.bounds_of(|share| share != 0.0).map(|area| area.grow(2.0 * share.grid().step));
                let Some(part) = around
                    .map(|area| Grid::cover(area, grid.step).intersect(grid))
                    .filter(|part| !part.is_empty())
                else {
                    continue;
                };
                let (share, hills) =
                    (share.resample(part), noise.down_to(grid.step).field(part, context.simd()));
                for row in 0..part.height {
                    let start =
                        (row + (part.y0 - grid.y0) as usize) * grid.width + (part.x0 - grid.x0) as usize;
                    for (sum, (share, hill)) in
                        sum[start..].iter_mut().zip(share.row(row).iter().zip(hills.row(row)))
                    {
                        *sum += share * (base + relief * hill);
                    }
                }
            }
            let profiles =
                Field::new(grid, sum).zip(&context.field(strength), |profile, strength| profile * strength);
            Ok(profiles.zip(&context.field(ground), |profile, ground| ground + profile))
        }))
    }
}
