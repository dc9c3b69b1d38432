//! The `Gullies` stage.
//!
//! Each size of gully is Gabor noise with its crests along the fall line. Folding that at 0 turns its zero lines
//! into creases that run downhill and fork, between rounded ribs. The finer ones are steered by the walls of the larger, so they branch from those. The constants were tuned by eye.

mod gabor;

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    Context, Field, Grid, Handle, Input, Job, Param, ParamHandle, Reach, Result, Role, Setup, Simd, Stage,
    Weights, settings,
};
use ecotone_sampling::{Fractal, Noise, blur};
use gabor::GaborNoise;

/// One size of gully.
struct Octave {
    /// As a multiple of `spacing`. A wave has two creases.
    wavelength: f64,
    /// As a share of the wavelength.
    height: f32,
}

const OCTAVES: [Octave; 2] =
    [Octave { wavelength: 2.6, height: 0.12 }, Octave { wavelength: 0.9, height: 0.06 }];
/// The finer octave takes the larger one's walls to be this many times as steep as they are.
const BRANCHING: f32 = 3.0;
/// Gullies die out where the ground stands this many metres above that around it, for each metre of `spacing`: on a crest.
const CREST_HEIGHT: f32 = 0.09;
/// The metres by which old channels sink into level sediment and low scarps cross it, and their sizes as multiples of `spacing`.
const CHANNEL_DEPTH: f32 = 0.55;
const SCARP_HEIGHT: f32 = 0.7;
const PLAIN_WAVELENGTH: f64 = 11.0;
/// An octave with fewer samples than this to a wavelength would show only as static, and is left out.
const MIN_SAMPLES_PER_WAVE: f64 = 3.9;
/// The fold is `√(wave² + this)`, which rounds the bottom of a crease.
const CREASE_ROUNDING: f32 = 0.004;
/// Taken off the folded wave, so that creases sink and ribs rise.
const FOLD_OFFSET: f32 = 0.3;
/// How far from a sample the ground can steer its gullies, as a multiple of `spacing`.
const STEERING_REACH: f64 = 13.0;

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

/// Adds what is too fine for erosion: gullies that run down each slope, each biome's roughness, and old channels
/// and low scarps on level sediment.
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

    const VERSION: Option<u32> = Some(2);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let world = setup.world();
        let seed = setup.seed();
        let legend = self.biomes.as_ref().map(|biomes| setup.legend(biomes)).unwrap_or_default();
        let sections = setup.sections::<Self>(&legend)?;
        let octaves = std::array::from_fn(|octave| {
            GaborNoise::new(seed, octave as u64, OCTAVES[octave].wavelength * self.spacing, world)
        });
        let bumps = Noise::new(seed.key("bumps"), 0.9 * self.spacing, 4, 2.1, 0.52, Fractal::Fbm);
        let plains = Noise::fbm(seed.key("plains"), PLAIN_WAVELENGTH * self.spacing, 3).wrapping(world.wrap);
        let broad_step = world.fit(self.spacing / 2.0);
        let broad_reach = Reach::metres(STEERING_REACH * self.spacing).plus_samples(12).coarse(broad_step);
        let relief = FineRelief {
            broad_ground: setup.read(&self.ground, broad_reach),
            broad_step,
            ground: setup.read(&self.ground, Reach::NONE),
            sediment: setup.param(&self.sediment),
            biomes: self.biomes.as_ref().map(|biomes| setup.read(biomes, Reach::NONE)),
            depth: PerBiome::new(setup.param(&self.depth), &sections, |section| section.depth),
            roughness: PerBiome::new(setup.param(&self.roughness), &sections, |section| section.roughness),
            octaves,
            plains,
            spacing: self.spacing,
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
    /// Its zero lines are old channels, and two of its contours are scarps.
    plains: Noise,
    spacing: f64,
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
            &self.plains.field(grid.undersampled(self.broad_step), simd).resample(grid),
        ];
        let sea = self.sea;
        Field::combine(
            fields,
            simd,
            #[inline(always)]
            |[ground, crease, slope, sediment, bump, depth, roughness, plain]| {
                let bare = 1.0 - BURIED_SHARE * sediment.clamp(0.0, 1.0);
                let ashore = smoothstep(sea - FADE_UNDER_SEA, sea + FADE_ABOVE_SEA, ground);
                let gullies = depth * crease * (slope - MIN_SLOPE).max(0.0) * ashore;
                let bumps = roughness * bump * (1.0 + BUMPS_PER_SLOPE * slope);
                let scarps = smoothstep(0.3, 0.335, plain + 0.03 * bump)
                    + smoothstep(-0.42, -0.39, plain + 0.03 * bump)
                    - 1.0;
                let relics = SCARP_HEIGHT * scarps - CHANNEL_DEPTH * smoothstep(0.05, 0.01, plain.abs());
                let level = smoothstep(MIN_SLOPE, 0.02, slope)
                    * (sediment / 1.5).clamp(0.0, 1.0)
                    * ashore
                    * (8.0 * roughness).min(1.0);
                ground + bare * (gullies + bumps) + level * relics
            },
        )
    }

    /// The sum of the folded octaves, in metres, before it is scaled by slope and depth.
    fn creases(&self, broad_ground: &Field, grid: Grid, simd: Simd) -> Field {
        let lowest = self.sea - MAX_KERNEL_DEPTH;
        let folded = |octave: usize, steering: &Field, grid: Grid| {
            let noise = &self.octaves[octave];
            let height = OCTAVES[octave].height * noise.wavelength as f32;
            match noise.wavelength >= MIN_SAMPLES_PER_WAVE * grid.step {
                true => Field::combine([&noise.field(steering, grid, lowest, simd)], simd, |[wave]| {
                    height * ((wave * wave + CREASE_ROUNDING).sqrt() - FOLD_OFFSET)
                }),
                false => Field::new(grid, vec![0.0; grid.len()]),
            }
        };
        let larger = folded(0, broad_ground, grid);
        if self.octaves[0].wavelength < MIN_SAMPLES_PER_WAVE * grid.step {
            return larger;
        }
        let broad = grid.undersampled(self.broad_step);
        let around = Grid::cover(broad.area().grow(self.octaves[1].reach()), broad.step).grow(2);
        let walls =
            [&broad_ground.view(around), &folded(0, broad_ground, around), &slopes(broad_ground, around)];
        let steering =
            Field::combine(walls, simd, |[ground, crease, slope]| ground + BRANCHING * crease * slope);

        let height = CREST_HEIGHT * self.spacing as f32;
        let mean = blur(broad_ground, broad, 2.0 * self.spacing, simd);
        let below_crest = broad_ground
            .view(broad)
            .zip(&mean, |ground, mean| smoothstep(height, -0.2 * height, ground - mean));
        let fields = [&larger, &folded(1, &steering, grid), &below_crest.resample(grid)];
        Field::combine(fields, simd, |[larger, finer, share]| share * (larger + finer))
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
