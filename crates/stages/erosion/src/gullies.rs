//! The `Gullies` stage.
//!
//! Each size of gully is Gabor noise (Lagae and others, 2009): a sum of short ripples on a jittered
//! lattice, each with its crests along the fall line. Folding that at 0 turns its zero lines into
//! creases that run downhill and fork, between rounded ribs.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    Field, Grid, Input, Job, Key, Mix, Param, Reach, Rect, Result, Setup, Simd, Stage, Tiling, Weights,
    settings,
};
use ecotone_sampling::{Fractal, Noise};

/// A ripple's half length along the fall line and across it, in wavelengths.
const EXTENT: [f32; 2] = [1.35, 0.9];
/// Each size's wavelength, as a multiple of `spacing`, and its height for that length. A wave has two creases.
const SIZES: [(f64, f32); 2] = [(2.0, 0.13), (0.7, 0.075)];

/// Adds what is too fine for erosion: gullies that run down each slope, and each biome's roughness.
#[settings]
pub struct Gullies {
    /// The heights.
    ground: Input<Field>,
    /// With this, a biome's section takes the place of `depth` and `roughness`.
    biomes: Option<Input<Weights>>,
    /// Metres between the larger gullies.
    #[setting(default = 20, min = 0.5, max = 10000)]
    spacing: f64,
    /// How deep they are. At 1, on a slope of 30 degrees, about a fifteenth of their spacing.
    #[setting(default = 1, min = 0, max = 10)]
    depth: f32,
    /// The height of small bumps, in metres. Slopes have up to three times this.
    #[setting(default = 0.15, min = 0, max = 100)]
    roughness: f32,
    /// The metres of sediment, such as `Erosion` gives. One metre smooths most of the bumps away.
    #[setting(default = 0, min = 0)]
    sediment: Param,
}

/// A biome's fine relief.
#[settings]
pub struct GulliesSection {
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

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let (world, seed) = (setup.world(), setup.seed());
        let legend = self.biomes.as_ref().map(|biomes| setup.legend(biomes)).unwrap_or_default();
        let own = |section: Option<GulliesSection>| {
            let (depth, roughness) = section.map_or((None, None), |it| (it.depth, it.roughness));
            [depth.unwrap_or(self.depth), roughness.unwrap_or(self.roughness)]
        };
        let amounts: Vec<[f32; 2]> =
            setup.sections::<Self>(&legend)?.into_iter().chain([None]).map(own).collect();
        let sizes = [0, 1].map(|size| {
            let wavelength = SIZES[size].0 * self.spacing;
            Ripples {
                key: seed.key("gullies").with(size as u64),
                wavelength,
                height: SIZES[size].1 * wavelength as f32,
                patches: Noise::fbm(seed.key("patches").with(size as u64), 3.5 * wavelength, 1)
                    .wrapping(world.wrap),
                lattice: world.wrap.tiling(0.85 * wavelength),
                step: world.fit(wavelength / 6.0),
            }
        });
        let bumps = Noise::new(seed.key("bumps"), 0.9 * self.spacing, 4, 2.1, 0.45, Fractal::Fbm)
            .wrapping(world.wrap);
        let lie_step = world.fit(self.spacing / 2.0);
        let lie =
            setup.read(&self.ground, Reach::metres(7.0 * self.spacing).plus_samples(5).coarse(lie_step));
        let (ground, sediment) = (setup.read(&self.ground, Reach::NONE), setup.param(&self.sediment));
        let biomes = self.biomes.as_ref().map(|biomes| setup.read(biomes, Reach::NONE));
        let sea = world.sea_level.unwrap_or(f32::MIN);

        Ok(Job::area(move |context| {
            let (grid, simd, lie) = (context.grid(), context.simd(), context.get(lie));
            let slopes = Field::from_fn(grid.undersampled(lie_step), |x, y| {
                let [east, north] = gradient(lie, x, y);
                length(east, north).min(0.9)
            });
            let mut relief = Field::new(grid, vec![0.0; grid.len()]);
            // Samples too far apart to show a size would see it only as static.
            for size in sizes.iter().filter(|size| size.wavelength >= 3.9 * grid.step) {
                let waves = size.sum(lie, grid.undersampled(size.step), simd).resample(grid);
                relief =
                    relief.zip(&waves, |sum, wave| sum + size.height * ((wave * wave + 0.004).sqrt() - 0.3));
            }
            let fields = [context.get(ground), &relief, &slopes.resample(grid), &context.field(sediment)]
                .map(Field::clone);
            let bumps = bumps.down_to(1.5 * grid.step).field(grid, simd);
            let mixes = biomes.map(|biomes| context.get(biomes).mixes());
            Ok(Field::from_rows(grid, |number, row| {
                let ([ground, relief, slopes, sediment], bumps) =
                    (fields.each_ref().map(|it| it.row(number)), bumps.row(number));
                let (mixes, mut last) =
                    (mixes.map(|mixes| mixes.row(number)), (None, amounts[amounts.len() - 1]));
                for (at, height) in row.iter_mut().enumerate() {
                    let mix: Option<Mix> = mixes.map(|mixes| mixes[at]);
                    if let Some(mix) = mix.filter(|_| mix != last.0) {
                        let mean = |part: usize| mix.mean(|class| amounts[usize::from(class)][part]);
                        last = (Some(mix), [mean(0), mean(1)]);
                    }
                    let ([depth, roughness], slope) = (last.1, slopes[at]);
                    let bare = 1.0 - 0.8 * sediment[at].clamp(0.0, 1.0);
                    let gullies = depth
                        * relief[at]
                        * (slope - 0.08).max(0.0)
                        * smoothstep(sea - 1.0, sea + 3.0, ground[at]);
                    *height = ground[at] + bare * (gullies + roughness * bumps[at] * (1.0 + 2.2 * slope));
                }
            }))
        }))
    }
}

/// The rise per metre toward the east and the north, over two samples.
fn gradient(ground: &Field, x: f64, y: f64) -> [f32; 2] {
    let step = ground.grid().step;
    [
        ground.sample(x + step, y) - ground.sample(x - step, y),
        ground.sample(x, y + step) - ground.sample(x, y - step),
    ]
    .map(|rise| rise / (2.0 * step as f32))
}

/// The ripples of one size.
struct Ripples {
    key: Key,
    wavelength: f64,
    height: f32,
    /// Leaves some slopes smooth. Gullies on all of them would look like fur.
    patches: Noise,
    lattice: Tiling,
    /// Metres between the spots at which they are summed.
    step: f64,
}

impl Ripples {
    fn sum(&self, ground: &Field, grid: Grid, simd: Simd) -> Field {
        let (mut sums, extent) = (vec![0.0_f32; grid.len()], f64::from(EXTENT[0]) * self.wavelength);
        let near = grid.area().grow(extent);
        let (first, last) = (self.lattice.cell(near.x0, near.y0), self.lattice.cell(near.x1, near.y1));
        for (column, row) in
            (first.1..=last.1).flat_map(|row| (first.0..=last.0).map(move |column| (column, row)))
        {
            let [u, v, phase, pitch, veer, ..] = self
                .lattice
                .key(self.key, column, row)
                .bits()
                .to_le_bytes()
                .map(|byte| f32::from(byte) / 256.0);
            let (x, y) = (
                (column as f64 + f64::from(u)) * self.lattice.width,
                (row as f64 + f64::from(v)) * self.lattice.height,
            );
            let [east, north] = gradient(ground, x, y);
            let slope = length(east, north);
            if slope <= 0.03 {
                continue;
            }
            let veer = 0.9 * (veer - 0.5);
            let (east, north) = (east - veer * north, north + veer * east);
            let [east, north] =
                [east, north].map(|part| part / (length(east, north) * self.wavelength as f32));
            let height = smoothstep(0.03, 0.1, slope) * 1.3 * smoothstep(-0.45, 0.5, self.patches.at(x, y));
            let ripple = Ripple { east, north, phase, pitch: 0.7 + 0.6 * pitch, height };
            let part = Grid::cover(Rect::new(x, y, x, y).grow(extent), grid.step).intersect(grid);
            if part.is_empty() {
                continue;
            }
            let offsets: Vec<f32> = (0..part.width).map(|column| (part.x(column) - x) as f32).collect();
            simd.run(
                #[inline(always)]
                || {
                    for row in 0..part.height {
                        let (dy, start) =
                            ((part.y(row) - y) as f32, grid.index(part.x0, part.y0 + row as i64));
                        for (sum, dx) in sums[start..][..part.width].iter_mut().zip(&offsets) {
                            *sum += ripple.at(*dx, dy);
                        }
                    }
                },
            );
        }
        Field::new(grid, sums)
    }
}

struct Ripple {
    /// Uphill, in wavelengths for each metre.
    east: f32,
    north: f32,
    phase: f32,
    /// Waves to a wavelength.
    pitch: f32,
    height: f32,
}

impl Ripple {
    #[inline(always)]
    fn at(&self, dx: f32, dy: f32) -> f32 {
        // Adding and taking away 1.5 x 2^23 rounds to a whole number with any instruction set.
        const ROUNDER: f32 = 12_582_912.0;
        let (along, across) = (dx * self.east + dy * self.north, dy * self.east - dx * self.north);
        let inside = 1.0
            - along * along * (1.0 / (EXTENT[0] * EXTENT[0]))
            - across * across * (1.0 / (EXTENT[1] * EXTENT[1]));
        let inside = if inside > 0.0 { inside } else { 0.0 };
        let turns = across * self.pitch + self.phase;
        let part = turns - ((turns + ROUNDER) - ROUNDER);
        // Two parabolas stand in for a sine.
        self.height * inside * inside * part * (8.0 - 16.0 * part.abs())
    }
}
