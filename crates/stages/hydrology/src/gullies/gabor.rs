//! Gabor noise (Lagae and others, 2009) that is steered by the ground.
//!
//! It is a sum of kernels, one in each cell of a jittered lattice. A kernel is a short wave in an elliptical window,
//! with its crests along the fall line. So the sum's zero lines run downhill and fork, as gullies do.
//! The constants were tuned by eye.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Grid, Key, Rect, Seed, Simd, Tiling, WorldInfo};
use ecotone_sampling::Noise;
use glam::Vec2;

/// A window's half length along the fall line, in wavelengths.
const HALF_LENGTH: f32 = 1.35;
/// Its half width, in wavelengths.
const HALF_WIDTH: f32 = 0.9;
/// The wavelengths between kernels.
const KERNEL_SPACING: f64 = 0.85;
/// The noise is summed at this many samples to a wavelength, and interpolated between them.
const SAMPLES_PER_WAVE: f64 = 6.0;
/// Ground that rises this little per metre has no fall line to follow, and no kernel.
const MIN_SLOPE: f32 = 0.03;
/// A kernel has its full amplitude from this slope on.
const FULL_SLOPE: f32 = 0.1;
const MAX_AMPLITUDE: f32 = 1.3;
/// The range of the tangent of a kernel's random turn off the fall line: about 24 degrees each way.
const VEER: f32 = 0.9;
/// The fewest waves that a kernel has to a wavelength, and the most that chance adds.
const MIN_FREQUENCY: f32 = 0.45;
const EXTRA_FREQUENCY: f32 = 0.85;
/// The size of the patches with and without gullies, in wavelengths.
const PATCH_SIZE: f64 = 3.5;
/// The values of their noise at which a slope is quite smooth, and fully gullied.
const SMOOTH_PATCH: f32 = -0.25;
const GULLIED_PATCH: f32 = 0.5;
/// The samples that are summed together.
const LANES: usize = 8;

/// The noise of one wavelength.
pub(crate) struct GaborNoise {
    key: Key,
    /// In metres.
    pub(crate) wavelength: f64,
    /// Leaves some slopes smooth. Gullies on all of them would look like fur.
    patches: Noise,
    lattice: Tiling,
    /// Metres between the samples at which it is summed.
    step: f64,
}

impl GaborNoise {
    pub(crate) fn new(seed: Seed, octave: u64, wavelength: f64, world: WorldInfo) -> Self {
        Self {
            key: seed.key("gullies").with(octave),
            wavelength,
            patches: Noise::fbm(seed.key("patches").with(octave), PATCH_SIZE * wavelength, 1)
                .wrapping(world.wrap),
            lattice: world.wrap.tiling(KERNEL_SPACING * wavelength),
            step: world.fit(wavelength / SAMPLES_PER_WAVE),
        }
    }

    /// The metres beyond a grid from which the ground steers it.
    pub(crate) fn reach(&self) -> f64 {
        f64::from(HALF_LENGTH) * self.wavelength
            + self.lattice.width.max(self.lattice.height)
            + 3.0 * self.step
    }

    /// The noise on a grid. No kernel lies on ground under `min_height`.
    pub(crate) fn field(&self, ground: &Field, grid: Grid, min_height: f32, simd: Simd) -> Field {
        self.sum(ground, grid.undersampled(self.step), min_height, simd).resample(grid)
    }

    fn sum(&self, ground: &Field, grid: Grid, min_height: f32, simd: Simd) -> Field {
        // Whole vectors may run past the end of a row, and add nothing there.
        let mut sums = vec![0.0_f32; grid.len() + LANES];
        let mut offsets: Vec<f32> = Vec::new();
        let reach = f64::from(HALF_LENGTH) * self.wavelength;
        let near = grid.area().grow(reach);
        let (west, south) = self.lattice.cell(near.x0, near.y0);
        let (east, north) = self.lattice.cell(near.x1, near.y1);
        for row in south..=north {
            for column in west..=east {
                if let Some(kernel) = self.kernel(column, row, ground, min_height) {
                    kernel.add_to(&mut sums, grid, reach, &mut offsets, simd);
                }
            }
        }
        sums.truncate(grid.len());
        Field::new(grid, sums)
    }

    /// The kernel of a cell of the lattice, unless the ground there is too low or too level.
    #[inline]
    fn kernel(&self, column: i64, row: i64, ground: &Field, min_height: f32) -> Option<Kernel> {
        // Each byte of the cell's key is one draw from 0 to 1.
        let draws = self.lattice.key(self.key, column, row).bits().to_le_bytes();
        let [u, v, phase, frequency, veer, ..] = draws.map(|byte| f32::from(byte) / 256.0);
        let x = (column as f64 + f64::from(u)) * self.lattice.width;
        let y = (row as f64 + f64::from(v)) * self.lattice.height;
        if ground.sample(x, y) < min_height {
            return None;
        }
        let gradient = gradient(ground, x, y);
        let slope = gradient.length();
        if slope <= MIN_SLOPE {
            return None;
        }
        let uphill = gradient + VEER * (veer - 0.5) * gradient.perp();
        let patch = smoothstep(SMOOTH_PATCH, GULLIED_PATCH, self.patches.at(x, y));
        Some(Kernel {
            centre: [x, y],
            uphill: uphill / (uphill.length() * self.wavelength as f32),
            phase,
            frequency: MIN_FREQUENCY + EXTRA_FREQUENCY * frequency,
            amplitude: smoothstep(MIN_SLOPE, FULL_SLOPE, slope) * MAX_AMPLITUDE * patch,
        })
    }
}

/// The rise per metre toward the east and the north, over two samples.
fn gradient(ground: &Field, x: f64, y: f64) -> Vec2 {
    let step = ground.grid().step;
    let east = ground.sample(x + step, y) - ground.sample(x - step, y);
    let north = ground.sample(x, y + step) - ground.sample(x, y - step);
    Vec2::new(east, north) / (2.0 * step as f32)
}

struct Kernel {
    centre: [f64; 2],
    /// In wavelengths for each metre.
    uphill: Vec2,
    /// In waves.
    phase: f32,
    /// Waves to a wavelength.
    frequency: f32,
    amplitude: f32,
}

impl Kernel {
    /// Adds it to the samples within `reach` metres. `offsets` is work space.
    #[inline]
    fn add_to(&self, sums: &mut [f32], grid: Grid, reach: f64, offsets: &mut Vec<f32>, simd: Simd) {
        let [x, y] = self.centre;
        let part = Grid::cover(Rect::new(x, y, x, y).grow(reach), grid.step).intersect(grid);
        if part.is_empty() {
            return;
        }
        offsets.clear();
        offsets.extend((0..part.width).map(|column| (part.x(column) - x) as f32));
        // The spare lanes lie outside the window.
        offsets.resize(part.width.next_multiple_of(LANES), 2.0 * reach as f32);
        simd.run(
            #[inline(always)]
            || {
                for row in 0..part.height {
                    let north = (part.y(row) - y) as f32;
                    let first = grid.index(part.x0, part.y0 + row as i64);
                    let sums = sums[first..].as_chunks_mut::<LANES>().0;
                    for (sums, offsets) in sums.iter_mut().zip(offsets.as_chunks::<LANES>().0) {
                        // Copies, which the compiler knows not to overlap.
                        let mut own = *sums;
                        let offsets = *offsets;
                        for at in 0..LANES {
                            own[at] += self.at(Vec2::new(offsets[at], north));
                        }
                        *sums = own;
                    }
                }
            },
        );
    }

    /// Its value at an offset in metres from its centre.
    #[inline(always)]
    fn at(&self, offset: Vec2) -> f32 {
        // Adding and taking away 1.5 x 2^23 rounds to a whole number with any instruction set.
        const ROUNDER: f32 = 12_582_912.0;
        let along = offset.dot(self.uphill);
        let across = self.uphill.perp_dot(offset);
        // Squared, this stands in for Gabor's Gaussian, and unlike that it ends.
        let window = 1.0
            - along * along * (1.0 / (HALF_LENGTH * HALF_LENGTH))
            - across * across * (1.0 / (HALF_WIDTH * HALF_WIDTH));
        let window = if window > 0.0 { window } else { 0.0 };
        let waves = across * self.frequency + self.phase;
        let part = waves - ((waves + ROUNDER) - ROUNDER);
        // Two parabolas stand in for a sine.
        self.amplitude * window * window * part * (8.0 - 16.0 * part.abs())
    }
}
