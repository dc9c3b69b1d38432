//! The noise that all biomes' rock shares. Wavelengths set how broad each feature looks.

use ecotone_core::{Field, Grid, Key, Levels, Simd, Stack, Wrap};
use ecotone_sampling::{Noise, Noise3};

use crate::strata::{Beds, FOLD};

/// The wavelength of the stretches of cliff that have overhangs, in metres.
const OVERHANG_WAVELENGTH: f64 = 45.0;
/// The wavelength of the beds' folds, in metres.
const FOLD_WAVELENGTH: f64 = 260.0;
/// The wavelength of the bulges in natural caves, across and upward, in metres.
const LUMP_WAVELENGTH: [f64; 2] = [17.0, 13.0];
/// The metres that a wall bulges where that noise is 1.
const LUMP_SIZE: f32 = 2.6;
/// The wavelength of the fine unevenness of all walls, across and upward, in metres.
const ROUGHNESS_WAVELENGTH: [f64; 2] = [6.0, 5.0];

/// The source of those fields.
#[derive(Clone, Copy)]
pub(crate) struct RockNoise {
    pub(crate) key: Key,
    pub(crate) wrap: Wrap,
}

impl RockNoise {
    /// High where a cliff may have overhangs.
    pub(crate) fn overhangs(&self, grid: Grid, simd: Simd) -> Field {
        Noise::fbm(self.key.with(0), OVERHANG_WAVELENGTH, 3).wrapping(self.wrap).field(grid, simd)
    }

    /// The metres that the beds are lifted.
    pub(crate) fn fold(&self, grid: Grid, simd: Simd) -> Field {
        let noise = Noise::fbm(self.key.with(1), FOLD_WAVELENGTH, 3).wrapping(self.wrap);
        noise.field(grid, simd).map(|fold| FOLD * fold)
    }

    /// The metres by which the walls and roofs of natural caves bulge.
    pub(crate) fn lumps(&self, grid: Grid, levels: Levels, simd: Simd) -> Stack<Field> {
        let [across, upward] = LUMP_WAVELENGTH;
        let noise = Noise3::new(self.key.with(2), across, upward, 1, self.wrap).stack(grid, levels, simd);
        noise.map(levels, |slice| slice.map(|lump| LUMP_SIZE * lump))
    }

    /// The unevenness of all walls, from about -1 to 1.
    pub(crate) fn roughness(&self, grid: Grid, levels: Levels, simd: Simd) -> Stack<Field> {
        let [across, upward] = ROUGHNESS_WAVELENGTH;
        Noise3::new(self.key.with(3), across, upward, 2, self.wrap).stack(grid, levels, simd)
    }

    /// The beds that a level at the height `z` cuts.
    #[inline]
    pub(crate) fn beds(&self, z: f32) -> Beds {
        Beds::new(self.key, z)
    }
}
