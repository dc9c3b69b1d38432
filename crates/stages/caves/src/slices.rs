//! The kernels that make one level of a volume: its openings, then its densities, then its materials.
//!
//! They run through `Simd::run`, so they must be inlined. Each cuts its lists to one length before its loop, which
//! lets the compiler drop the bounds checks and vectorise.

use ecotone_core::{Field, Raster, Volume};

use crate::bore::Bore;
use crate::columns::Columns;
use crate::noises::RockNoise;
use crate::rock::Geology;

/// The metres of soil on level ground, and of what lies on a cave's floor.
const SOIL: f32 = 1.6;
/// The cosine of the steepest slope that holds soil, which is about 40 degrees.
const MIN_SOIL_FLATNESS: f32 = 0.77;
/// A wall is a floor where its opening grows by more than this per metre upward: up to a slope of about 53 degrees.
const MIN_FLOOR_FLATNESS: f32 = 0.6;
/// The metres by which natural caves are narrowed right under the roof.
const MAX_TAPER: f32 = 3.0;
/// How much less that is for each metre further down.
const TAPER_RATE: f32 = 0.3;
/// One over the peak of `u (1 - u⁴)`, so that a notch's deepest point is as deep as was asked.
const NOTCH_GAIN: f32 = 1.87;
/// The metres into the rock beyond which a cave's wall stops counting toward the density.
const WALL_RANGE: f32 = 3.0;
/// How steeply a wall's distance is made to grow beyond that, per metre.
const FAR_WALL_GAIN: f32 = 100.0;

/// What the levels of one run share.
pub(crate) struct Slicer<'a> {
    pub(crate) columns: &'a Columns,
    pub(crate) bores: &'a [Bore],
    /// For each biome.
    pub(crate) geologies: &'a [Geology],
    pub(crate) noise: RockNoise,
    /// The metres of rock that natural caves leave under the surface.
    pub(crate) roof: f32,
    /// The metres that a wall may stray.
    pub(crate) roughness: f32,
}

impl Slicer<'_> {
    /// The openings of caves and tunnels together at one height, given the natural ones and the walls' noise.
    #[inline(always)]
    pub(crate) fn openings(&self, z: f32, natural: Vec<f32>, noise: &[f32]) -> Vec<f32> {
        let Self { columns, roof, roughness, .. } = *self;
        let mut openings = natural;
        let count = openings.len();
        let ground = &columns.ground[..count];
        let flatness = &columns.flatness[..count];
        let cover = &columns.cover[..count];
        let noise = &noise[..count];

        // Natural caves dwindle toward the roof, which would otherwise cut them flat.
        for at in 0..count {
            let under_roof = (ground[at] - z - cover[at]) * flatness[at] - roof;
            let taper = (MAX_TAPER - TAPER_RATE * under_roof).clamp(0.0, MAX_TAPER);
            openings[at] = (openings[at] - taper).min(under_roof - roughness);
        }
        // Tunnels may break the roof.
        for bore in self.bores.iter().filter(|bore| bore.reaches(z)) {
            bore.open(columns.grid, &mut openings, |_| z);
        }
        // All walls are uneven, but none cuts into the cover.
        for at in 0..count {
            let max_opening = if cover[at] > 0.0 { ground[at] - z - cover[at] } else { f32::MAX };
            openings[at] = (openings[at] + roughness * noise[at].clamp(-1.0, 1.0)).min(max_opening);
        }
        openings
    }

    /// The densities at one height: the metres into the rock from the ground or from a cave's wall, whichever is nearer.
    #[inline(always)]
    pub(crate) fn density(&self, z: f32, openings: &[f32]) -> Field {
        let Columns { grid, ground, flatness, notch, fold, .. } = self.columns;
        let step = grid.step as f32;
        let mut depths: Vec<f32> =
            ground.iter().zip(flatness).map(|(ground, flatness)| (ground - z) * flatness).collect();
        let beds = self.noise.beds(z);
        for (at, notch) in notch.iter().enumerate().filter(|(_, notch)| **notch > 0.0) {
            // A notch deepens toward the hard bed over it.
            let up = self.columns.softness(&beds, z, fold[at]).min(1.0);
            depths[at] -= notch * NOTCH_GAIN * up * (1.0 - up * up * up * up);
        }
        for (depth, opening) in depths.iter_mut().zip(openings) {
            // Far walls count for nothing, or at a coarse step they would move the ground's surface.
            let wall = -opening + FAR_WALL_GAIN * (-opening - WALL_RANGE).max(0.0);
            *depth = Volume::quantise(depth.min(wall), step);
        }
        Field::new(*grid, depths)
    }

    /// The materials at one height, given each sample's biome, and the openings there and a level higher.
    #[inline(always)]
    pub(crate) fn materials(
        &self,
        z: f32,
        biomes: &[u16],
        openings: [&[f32]; 2],
        density: &Field,
    ) -> Raster<u16> {
        let columns = self.columns;
        let grid = columns.grid;
        let step = grid.step as f32;
        let beds = self.noise.beds(z);
        let mut parts = vec![0_u32; grid.width];
        Raster::from_rows(
            grid,
            #[inline(always)]
            |row, materials| {
                let [ground, flatness, fold, here, above] =
                    [&columns.ground, &columns.flatness, &columns.fold, openings[0], openings[1]]
                        .map(|all| &all[row * grid.width..][..grid.width]);
                let parts = &mut parts[..grid.width];
                let density = &density.row(row)[..grid.width];
                // First, with no branch, which part of the ground each sample is.
                for at in 0..grid.width {
                    let is_floor = (here[at] > -SOIL) & (above[at] - here[at] > MIN_FLOOR_FLATNESS * step);
                    let is_soil = ((ground[at] - z) * flatness[at] < SOIL.max(step))
                        & (flatness[at] > MIN_SOIL_FLATNESS);
                    let rock = if is_soil {
                        Geology::SOIL
                    } else {
                        Geology::ROCK + u32::from(self.columns.softness(&beds, z, fold[at]) < 1.0)
                    };
                    parts[at] = if density[at] > 0.0 {
                        rock + Geology::FLOOR * u32::from(is_floor)
                    } else {
                        Geology::AIR
                    };
                }
                // Then what its biome makes that part of.
                for ((material, biome), part) in
                    materials.iter_mut().zip(&biomes[row * grid.width..]).zip(parts)
                {
                    *material =
                        self.geologies[usize::from(*biome)].materials[*part as usize % Geology::PARTS];
                }
            },
        )
    }
}
