//! The `Gullies` stage.
//!
//! Each size of gully is Gabor noise with its crests along the fall line. Folding that at 0 turns its zero lines
//! into creases that run downhill and fork, between rounded ribs. The constants were tuned by eye.

mod gabor;

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    Context, Field, Grid, Handle, Input, Job, Param, ParamHandle, Reach, Result, Role, Setup, Simd, Stage,
    Weights, settings,
};
use ecotone_sampling::{Fractal, Noise};
use gabor::GaborNoise;

/// One size of gully.
struct Octave {
    /// As a multiple of `spacing`. A wave has two creases.
    wavelength: f64,
    /// As a share of the wavelength.
    height: f32,
}

const OCTAVES: [Octave; 2] =
    [Octave { wavelength: 2.0, height: 0.13 }, Octave { wavelength: 0.7, height: 0.075 }];
/// An octave with fewer samples than this to a wavelength would show only as static, and is left out.
const MIN_SAMPLES_PER_WAVE: f64 = 3.9;
/// The fold is `√(wave² + this)`, which rounds the bottom of a crease.
const CREASE_ROUNDING: f32 = 0.004;
/// Taken off the folded wave, so that creases sink and ribs rise.
const FOLD_OFFSET: f32 = 0.3;
/// How far from a sample the ground can steer its gullies, as a multiple of `spacing`.
const STEERING_REACH: f64 = 7.0;

/// Gullies deepen with the slope from this rise per metre on.
const MIN_SLOPE: f32 = 0.08;
/// Neither gullies nor bumps grow beyond this slope.
const MAX_SLOPE: f32 = 0.9;
/// What a slope of 1 adds to the bumps, as a multiple of `roughness`. At [`MAX_SLOPE`] they are three times as high.
const BUMPS_PER_SLOPE: f32 = 2.2;
/// The share of all relief that a metre of sediment buries.
const BURIED_SHARE: f32 = 0.8;
/// Gullies fade in from this many metres under the sea to that many above it.
const FADE_UNDER_SEA: f32 = 1.0;
const FADE_ABOVE_SEA: f32 = 3.0;
/// No kernel lies this many metres under the sea, from where it would hardly reach the shore.
const MAX_KERNEL_DEPTH: f32 = 6.0;

/// Adds what is too fine for erosion: gullies that run down each slope, and each biome's roughness.
#[settings]
pub(crate) struct Gullies {
    /// The heights.
    ground: Input<Field>,
    /// With this, a biome's section takes the place of `depth` and `roughness`.
    biomes: Option<Input<Weights>>,
    /// Metres between the larger gullies.
    #[setting(default = 20, min = 0.5, max = 10000)]
    spacing: f64,
    /// How deep they are. At 1, on a slope of 30 degrees, about a fifteenth of their spacing.
    #[setting(default = 1, min = 0, max = 10)]
    depth: Param,
    /// The height of small bumps, in metres. Slopes have up to three times this.
    #[setting(default = 0.15, min = 0, max = 100)]
    roughness: Param,
    /// The metres of sediment, such as `Erosion` gives. One metre smooths most of the bumps away.
    #[setting(default = 0, min = 0)]
    sediment: Param,
}

/// A biome's fine relief.
#[settings]
pub(crate) struct GulliesSection {
    /// In place of the stage's `depth`.
    #[setting(min = 0, max = 10)]
    depth: Option<f32>,
    /// In place of the stage's `roughness`.
    #[setting(min = 0, max = 100)]
    roughness: Option<f32>,
}

impl Stage for Gullies {
    type Output = Field;
    type Section = GulliesSection;

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let world = setup.world();
        let seed = setup.seed();
        let legend = self.biomes.as_ref().map(|biomes| setup.legend(biomes)).unwrap_or_default();
        let sections = setup.sections::<Self>(&legend)?;
        let octaves = std::array::from_fn(|octave| {
            GaborNoise::new(seed, octave as u64, OCTAVES[octave].wavelength * self.spacing, world)
        });
        let bumps = Noise::new(seed.key("bumps"), 0.9 * self.spacing, 4, 2.1, 0.45, Fractal::Fbm);
        let broad_step = world.fit(self.spacing / 2.0);
        let broad_reach = Reach::metres(STEERING_REACH * self.spacing).plus_samples(5).coarse(broad_step);
        let relief = FineRelief {
            broad_ground: setup.read(&self.ground, broad_reach),
            broad_step,
            ground: setup.read(&self.ground, Reach::NONE),
            sediment: setup.param(&self.sediment),
            biomes: self.biomes.as_ref().map(|biomes| setup.read(biomes, Reach::NONE)),
            depth: PerBiome::new(setup.param(&self.depth), &sections, |section| section.depth),
            roughness: PerBiome::new(setup.param(&self.roughness), &sections, |section| section.roughness),
            octaves,
            bumps: bumps.wrapping(world.wrap),
            sea: world.sea_level.unwrap_or(f32::MIN),
        };
        Ok(Job::area(move |context| Ok(relief.add_to_ground(context))))
    }
}

/// A setting that each biome's section may replace.
struct PerBiome {
    default: ParamHandle,
    by_class: Vec<Option<f32>>,
}

impl PerBiome {
    fn new(
        default: ParamHandle,
        sections: &[Option<GulliesSection>],
        own: fn(&GulliesSection) -> Option<f32>,
    ) -> Self {
        Self { default, by_class: sections.iter().map(|section| section.as_ref().and_then(own)).collect() }
    }

    fn field(&self, biomes: Option<&Weights>, context: &Context<'_>) -> Field {
        let of_class = |class: u16, default: f32| self.by_class[usize::from(class)].unwrap_or(default);
        match (biomes, self.default) {
            (None, default) => context.field(default),
            (Some(biomes), ParamHandle::Constant(default)) => biomes.mean(|class| of_class(class, default)),
            (Some(biomes), default) => biomes
                .mixes()
                .zip(&context.field(default), |mix, default| mix.mean(|class| of_class(class, default))),
        }
    }
}

/// The stage, ready to run.
struct FineRelief {
    /// The ground at `broad_step` metres, whose slopes steer the gullies.
    broad_ground: Handle<Field>,
    broad_step: f64,
    ground: Handle<Field>,
    sediment: ParamHandle,
    biomes: Option<Handle<Weights>>,
    depth: PerBiome,
    roughness: PerBiome,
    octaves: [GaborNoise; OCTAVES.len()],
    bumps: Noise,
    sea: f32,
}

impl FineRelief {
    fn add_to_ground(&self, context: &Context<'_>) -> Field {
        let grid = context.grid();
        let simd = context.simd();
        let broad_ground = context.get(self.broad_ground);
        let biomes = self.biomes.map(|biomes| context.get(biomes));
        let fields = [
            context.get(self.ground),
            &self.creases(broad_ground, grid, simd),
            &slopes(broad_ground, grid.undersampled(self.broad_step)).resample(grid),
            &context.field(self.sediment),
            &self.bumps.down_to(1.5 * grid.step).field(grid, simd),
            &self.depth.field(biomes, context),
            &self.roughness.field(biomes, context),
        ];
        let sea = self.sea;
        Field::combine(
            fields,
            simd,
            #[inline(always)]
            |[ground, crease, slope, sediment, bump, depth, roughness]| {
                let bare = 1.0 - BURIED_SHARE * sediment.clamp(0.0, 1.0);
                let ashore = smoothstep(sea - FADE_UNDER_SEA, sea + FADE_ABOVE_SEA, ground);
                let gullies = depth * crease * (slope - MIN_SLOPE).max(0.0) * ashore;
                let bumps = roughness * bump * (1.0 + BUMPS_PER_SLOPE * slope);
                ground + bare * (gullies + bumps)
            },
        )
    }

    /// The sum of the folded octaves, in metres, before it is scaled by slope and depth.
    fn creases(&self, broad_ground: &Field, grid: Grid, simd: Simd) -> Field {
        let mut sum = Field::new(grid, vec![0.0; grid.len()]);
        for (noise, octave) in self.octaves.iter().zip(OCTAVES) {
            if noise.wavelength >= MIN_SAMPLES_PER_WAVE * grid.step {
                let waves = noise.field(broad_ground, grid, self.sea - MAX_KERNEL_DEPTH, simd);
                let height = octave.height * noise.wavelength as f32;
                sum = Field::combine([&sum, &waves], simd, |[sum, wave]| {
                    sum + height * ((wave * wave + CREASE_ROUNDING).sqrt() - FOLD_OFFSET)
                });
            }
        }
        sum
    }
}

/// The rise per metre at each sample, by central differences, up to [`MAX_SLOPE`].
fn slopes(ground: &Field, grid: Grid) -> Field {
    let around = ground.view(grid.grow(1));
    let run = 2.0 * grid.step as f32;
    Field::from_rows(grid, |number, row| {
        let [south, middle, north] = [0, 1, 2].map(|offset| around.row(number + offset));
        for (at, slope) in row.iter_mut().enumerate() {
            *slope =
                (length(middle[at + 2] - middle[at], north[at + 1] - south[at + 1]) / run).min(MAX_SLOPE);
        }
    })
}
