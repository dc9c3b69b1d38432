//! The `Gullies` stage.
//!
//! Each size of gully is Gabor noise (Lagae and others, 2009): a sum of short ripples on a jittered
//! lattice, each with its crests along the fall line. Folding that at 0 turns its zero lines into
//! creases that run downhill and fork, between rounded ribs.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    Field, Grid, Input, Job, Key, Param, Reach, Rect, Result, Setup, Simd, Stage, Tiling, Weights, settings,
};
use ecotone_sampling::{Fractal, Noise};

/// A ripple's half length along the fall line and across it, in wavelengths.
const EXTENT: [f32; 2] = [1.35, 0.9];
/// Each size's wavelength, as a multiple of `spacing`, and its height for that length. A wave has two creases.
const SIZES: [(f64, f32); 2] = [(2.0, 0.13), (0.7, 0.075)];
const LANES: usize = 8;
/// No ripple starts this many metres under the sea, from where it would hardly reach the shore.
const DROWNED: f32 = 6.0;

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
            let coarse = grid.undersampled(lie_step);
            let (around, run) = (lie.view(coarse.grow(1)), 2.0 * coarse.step as f32);
            let slopes = Field::from_rows(coarse, |number, row| {
                let [south, middle, north] = [0, 1, 2].map(|offset| around.row(number + offset));
                for (at, slope) in row.iter_mut().enumerate() {
                    *slope =
                        (length(middle[at + 2] - middle[at], north[at + 1] - south[at + 1]) / run).min(0.9);
                }
            });
            let mut relief = Field::new(grid, vec![0.0; grid.len()]);
            // Samples too far apart to show a size would see it only as static.
            for size in sizes.iter().filter(|size| size.wavelength >= 3.9 * grid.step) {
                let waves = size.sum(lie, grid.undersampled(size.step), sea - DROWNED, simd).resample(grid);
                let height = size.height;
                relief = Field::combine([&relief, &waves], simd, |[sum, wave]| {
                    sum + height * ((wave * wave + 0.004).sqrt() - 0.3)
                });
            }
            let [depth, roughness] = [0, 1].map(|part| match biomes {
                Some(biomes) => context.get(biomes).mean(|class| amounts[usize::from(class)][part]),
                None => Field::new(grid, vec![amounts[amounts.len() - 1][part]; grid.len()]),
            });
            let (bumps, slopes) = (bumps.down_to(1.5 * grid.step).field(grid, simd), slopes.resample(grid));
            let fields =
                [context.get(ground), &relief, &slopes, &context.field(sediment), &bumps, &depth, &roughness];
            Ok(Field::combine(
                fields,
                simd,
                #[inline(always)]
                |[ground, relief, slope, sediment, bump, depth, roughness]| {
                    let bare = 1.0 - 0.8 * sediment.clamp(0.0, 1.0);
                    let gullies =
                        depth * relief * (slope - 0.08).max(0.0) * smoothstep(sea - 1.0, sea + 3.0, ground);
                    ground + bare * (gullies + roughness * bump * (1.0 + 2.2 * slope))
                },
            ))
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
    /// None starts on ground under `lowest`.
    fn sum(&self, ground: &Field, grid: Grid, lowest: f32, simd: Simd) -> Field {
        // Whole vectors may run past the end of a row, and add nothing there.
        let (mut sums, extent) = (vec![0.0_f32; grid.len() + LANES], f64::from(EXTENT[0]) * self.wavelength);
        let mut offsets: Vec<f32> = Vec::new();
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
            if ground.sample(x, y) < lowest {
                continue;
            }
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
            offsets.clear();
            offsets.extend((0..part.width).map(|column| (part.x(column) - x) as f32));
            offsets.resize(part.width.next_multiple_of(LANES), 2.0 * extent as f32);
            simd.run(
                #[inline(always)]
                || {
                    for row in 0..part.height {
                        let (dy, start) =
                            ((part.y(row) - y) as f32, grid.index(part.x0, part.y0 + row as i64));
                        let sums = sums[start..].as_chunks_mut::<LANES>().0;
                        for (sums, offsets) in sums.iter_mut().zip(offsets.as_chunks::<LANES>().0) {
                            // Copies, which the compiler knows not to overlap.
                            let (mut own, offsets) = (*sums, *offsets);
                            for at in 0..LANES {
                                own[at] += ripple.at(offsets[at], dy);
                            }
                            *sums = own;
                        }
                    }
                },
            );
        }
        sums.truncate(grid.len());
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
