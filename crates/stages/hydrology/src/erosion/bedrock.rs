//! Cuts valleys into the rock.
//!
//! Each spot is taken to rise toward its uneroded height in proportion to how far below that it is,
//! while its stream cuts it down at the rate `K A S²` (the stream-power law, for drained area `A`
//! and slope `S`). Where the two balance, `depth = k A S²`: a large stream flattens its bed, and
//! valleys are as deep as the land around them allows. That is solved exactly from the
//! outlets upward (Braun and Willett, 2013), as far as the [`Restraint`] allows, and then the water is routed again.
//!
//! It runs from a coarse grid to the finest, so trunk valleys settle cheaply and each doubling adds side valleys.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Grid, Layer, Raster, Result, Seed};
use ecotone_drainage::Drainage;
use ecotone_sampling::{Column, Fractal, Noise, Warp, blur_part, blur_whole};
use rayon::prelude::*;

use crate::erosion::restraint::Restraint;
use crate::erosion::terrain::Terrain;
use crate::progress::Progress;

/// The rounds of routing and cutting on each grid, from the finest.
const ROUNDS: [u64; 4] = [5, 10, 16, 24];
/// `k` for rock of hardness 1, per metre.
const ERODIBILITY: f32 = 0.05;
/// Square metres added to what each spot drains. They stand for slopes too short to hold a stream.
const HILLSLOPE: f32 = 900.0;
/// The share of the way to the balance that one round goes. More would leave the marks of its leanings.
const PACE: f32 = 0.45;

/// Beside a valley that is cut as deep as it may be, the cut lessens by this much for each metre of run.
const VALLEY_SIDE: f32 = 0.22;
/// Where the mask is under this, it holds streams up too, so that none is dammed where it enters untouched ground.
const MASK_HOLDS_BELOW: f32 = 0.25;

/// From this `creep` on, tops are rounded: some times over, to the mean within this many metres, or cells if that is less.
const ROUNDING_CREEP: f32 = 0.3;
const ROUNDING_PASSES: usize = 3;
const TOP_RADIUS: f64 = 44.0;
const MAX_TOP_CELLS: f64 = 16.0;

/// The metres of unevenness that all land is given.
const SWELL: f32 = 1.5;

/// It fades in over this many metres above the sea.
const SWELL_FADE: f32 = 4.0;
/// A grid with fewer cells than this along a side has no coarser one.
const MIN_SIDE_TO_HALVE: usize = 32;
/// The rows that one thread takes at a time.
const BAND_ROWS: usize = 64;
/// About the share of a grid's time that the coarser ones take: they have a quarter of the cells and twice the rounds.
const COARSER_SHARE: f32 = 0.4;

/// Erodes the terrain, and returns the metres that each cell lost.
pub(crate) fn erode(
    terrain: &mut Terrain,
    strength: f32,
    restraint: Restraint,
    progress: Progress<'_>,
) -> Result<Field> {
    if restraint.depth == 0.0 {
        return Ok(terrain.rain.map(|_| 0.0));
    }
    // On ground that is quite level, streams would run straight.
    let swell = Noise::fbm(terrain.seed.key("swell"), 500.0, 6).field(terrain.grid, terrain.simd);
    let sea = terrain.sea;
    let unevenness = SWELL * restraint.scale();
    terrain.heights = terrain
        .field()
        .zip(&swell, |height, swell| height + unevenness * swell * smoothstep(0.0, SWELL_FADE, height - sea))
        .into_vec();
    let cut = erode_level(terrain, strength, restraint, 0, progress)?;
    round_tops(terrain);
    Ok(cut)
}

/// Where soil creeps freely it rounds whole hilltops, and leaves the valleys as they are.
fn round_tops(terrain: &mut Terrain) {
    let shares = terrain.creep.map(|creep| smoothstep(ROUNDING_CREEP, 1.0, creep));
    if shares.values().all(|share| share == 0.0) {
        return;
    }
    let radius = TOP_RADIUS.min(MAX_TOP_CELLS * terrain.grid.step);
    for _ in 0..ROUNDING_PASSES {
        let mean = blur_whole(&terrain.field(), radius, terrain.simd);
        for ((height, mean), share) in terrain.heights.iter_mut().zip(mean.values()).zip(shares.values()) {
            *height -= share * (*height - mean.max(terrain.sea + SWELL_FADE)).max(0.0);
        }
    }
}

/// As [`erode`], on the grid that has been halved `level` times. It starts from what the next coarser grid lost.
fn erode_level(
    terrain: &mut Terrain,
    strength: f32,
    restraint: Restraint,
    level: usize,
    progress: Progress<'_>,
) -> Result<Field> {
    progress.at(0.0)?;
    let grid = terrain.grid;
    let uneroded = terrain.field();
    let seed = terrain.seed.child(&level.to_string());
    let has_coarser = level + 1 < ROUNDS.len() && grid.width.min(grid.height) >= MIN_SIDE_TO_HALVE;
    let (coarse_cut, (rock, warped)) = rayon::join(
        || {
            has_coarser.then(|| {
                erode_level(
                    &mut terrain.halved(),
                    strength,
                    restraint,
                    level + 1,
                    progress.part(0.0, COARSER_SHARE),
                )
                .map(|cut| cut.cut(grid.into()))
            })
        },
        || {
            // The warp bends the coarser grid's straight runs.
            let warp = Warp::new(seed, 9.0 * grid.step, 2.2 * grid.step as f32, Default::default());
            (Rock::new(terrain, strength, restraint, seed), warp.points(grid, terrain.simd))
        },
    );
    let progress = progress.part(COARSER_SHARE, 1.0);
    if let Some(coarse_cut) = coarse_cut.transpose()? {
        progress.at(0.0)?;
        inherit(terrain, &coarse_cut, &warped);
    }
    drop(warped);

    let uneroded_heights = uneroded.to_vec();
    let uneroded_mean = blur_whole(&uneroded, 2.0 * grid.step, terrain.simd);
    let rim = rim(grid);
    let rounds = ROUNDS[level];
    for round in 0..rounds {
        progress.at(round as f32 / rounds as f32)?;
        let drainage = terrain.drainage(round + 100 * level as u64);
        progress.at((round as f32 + 0.5) / rounds as f32)?;
        let balanced = balance(terrain, &drainage, &uneroded_heights, &rock, restraint, &rim);
        diffuse(terrain, balanced, &uneroded, &uneroded_mean);
    }
    Ok(uneroded.zip(&terrain.field(), |before, after| before - after))
}

/// The rock of each cell, with lengths along the ground counted in cells.
struct Rock {
    /// `k`.
    erodibility: Vec<f32>,
    /// The cells of run for each metre of rise on the steepest hillside.
    repose: Vec<f32>,
    softness: Vec<f32>,
    /// The share of the deepest cut that the mask allows.
    exposure: Vec<f32>,
    /// See [`Restraint::ceilings`].
    ceilings: Vec<f32>,
    /// The beds, and the height of their base.
    beds: Option<(Column, Vec<f32>)>,
}

impl Rock {
    fn new(terrain: &Terrain, strength: f32, restraint: Restraint, seed: Seed) -> Self {
        let step = terrain.grid.step as f32;
        // Rock that varies makes streams wander and join, where on even rock they would run side by side.
        let grain = Noise::new(seed.key("grain"), 14.0 * terrain.grid.step, 3, 2.03, 0.75, Fractal::Fbm);
        let grain = grain.field(terrain.grid, terrain.simd).map(|grain| 1.0 + 0.75 * grain);
        let erodibility = grain.zip(&terrain.softness, |grain, softness| {
            strength * ERODIBILITY * softness * grain * grain / (step * step)
        });
        let repose = grain.zip(&terrain.repose, |grain, repose| repose * (0.55 + 0.45 * grain) / step);
        Self {
            erodibility: erodibility.into_vec(),
            repose: repose.into_vec(),
            softness: grain.zip(&terrain.softness, |grain, softness| softness * grain * grain).into_vec(),
            ceilings: restraint.ceilings(terrain).into_vec(),
            beds: terrain.beds.as_ref().map(|(column, base)| (column.clone(), base.to_vec())),
            exposure: terrain.mask.map(|mask| (mask / MASK_HOLDS_BELOW).min(1.0)).into_vec(),
        }
    }
}

/// Lowers the land by what a coarser grid lost, read at each cell's `warped` position.
fn inherit(terrain: &mut Terrain, coarse_cut: &Field, warped: &Raster<[f64; 2]>) {
    let sea = terrain.sea;
    terrain.heights.par_chunks_mut(terrain.grid.width).enumerate().for_each(|(number, row)| {
        for (height, [x, y]) in row.iter_mut().zip(warped.row(number)).filter(|(height, _)| **height > sea) {
            let (x, y) = coarse_cut.clamp(*x, *y);
            *height = (*height - coarse_cut.sample(x, y).max(0.0)).max(sea);
        }
    });
}

/// Each cell of a grid's rim, with the nearest that is not on it.
fn rim(grid: Grid) -> Vec<(usize, usize)> {
    let inward = |index: usize, count: usize| index.max(1).min(count.saturating_sub(2));
    let mut rim = Vec::new();
    for row in 0..grid.height {
        let is_all_rim = row == 0 || row + 1 == grid.height;
        for column in (0..grid.width).step_by(if is_all_rim { 1 } else { grid.width.max(2) - 1 }) {
            let cell = row * grid.width + column;
            let inner = inward(row, grid.height) * grid.width + inward(column, grid.width);
            if cell != inner {
                rim.push((cell, inner));
            }
        }
    }
    rim
}

/// The heights at which uplift and cutting balance, if the water keeps to `drainage`.
fn balance(
    terrain: &Terrain,
    drainage: &Drainage,
    uneroded: &[f32],
    rock: &Rock,
    restraint: Restraint,
    rim: &[(usize, usize)],
) -> Vec<f32> {
    let (drained, (waves, mut balanced)) =
        rayon::join(|| terrain.drained(drainage).into_vec(), || (drainage.waves(), uneroded.to_vec()));
    for &(cell, _) in rim {
        balanced[cell] = terrain.heights[cell];
    }
    let mut lanes = Lanes::default();
    terrain.simd.run(
        #[inline(always)]
        || {
            for cells in waves.iter().flat_map(|wave| wave.chunks(LANES)) {
                for (lane, cell) in cells.iter().map(|cell| *cell as usize).enumerate().take(LANES) {
                    let receiver = drainage.receiver(cell);
                    let base = balanced[receiver].max(terrain.sea);
                    lanes.base[lane] = base;
                    lanes.uneroded[lane] = uneroded[cell];
                    lanes.uneroded_below[lane] = uneroded[receiver];
                    lanes.run[lane] = drainage.distance(cell, receiver);
                    lanes.drained[lane] = drained[cell];
                    // A stream steepens as it climbs through a hard bed, which makes a waterfall, and so does the hillside.
                    lanes.hardness[lane] = match &rock.beds {
                        Some((column, bases)) => column.hardness(base - bases[cell]).0,
                        None => 1.0,
                    };
                    lanes.erodibility[lane] = rock.erodibility[cell];
                    lanes.repose[lane] = rock.repose[cell];
                    lanes.softness[lane] = rock.softness[cell];
                    lanes.ceiling[lane] = rock.ceilings[cell];
                    lanes.exposure[lane] = rock.exposure[cell];
                }
                for (cell, height) in cells.iter().zip(lanes.balanced(restraint, terrain.grid.step as f32)) {
                    balanced[*cell as usize] = height;
                }
            }
        },
    );
    // The land is taken to go on beyond the rim, so that is cut as deep as its neighbour, or it would stand as a wall.
    let lowest = rim.iter().map(|(cell, _)| uneroded[*cell]).fold(f32::MAX, f32::min).max(terrain.sea);
    for &(cell, inner) in rim {
        let depth = uneroded[inner] - balanced[inner];
        balanced[cell] = (uneroded[cell] - depth).max(lowest.min(uneroded[cell]));
    }
    balanced
}

/// The cells that are balanced together.
const LANES: usize = 8;

/// What some cells' balance goes by. Most are as in [`Rock`]. Spare lanes keep what they last had.
#[derive(Default)]
struct Lanes {
    /// The balanced height of its receiver, or the sea's.
    base: [f32; LANES],
    uneroded: [f32; LANES],
    /// Its receiver's.
    uneroded_below: [f32; LANES],
    /// The cells to its receiver.
    run: [f32; LANES],
    drained: [f32; LANES],
    hardness: [f32; LANES],
    erodibility: [f32; LANES],
    repose: [f32; LANES],
    softness: [f32; LANES],
    ceiling: [f32; LANES],
    exposure: [f32; LANES],
}

impl Lanes {
    #[inline(always)]
    fn balanced(&self, restraint: Restraint, step: f32) -> [f32; LANES] {
        // Hidden from the compiler, which would otherwise keep each lane in a register of its own.
        let own = std::hint::black_box(self);
        let mut heights = [0.0; LANES];
        for (at, height) in heights.iter_mut().enumerate() {
            let (base, run, hardness) = (own.base[at], own.run[at], own.hardness[at]);
            // The depth is `above - rise`, so this is the positive root of `above - rise = rate * rise²`.
            let above = own.uneroded[at] - base;
            let rate =
                own.erodibility[at] * (own.drained[at] + HILLSLOPE) / (run * run * hardness * hardness);
            let rise = 2.0 * above / (1.0 + (1.0 + 4.0 * rate * above).sqrt());
            // A hard limit would leave planes that face the eight directions. This one is never quite reached.
            let excess = rise * own.repose[at] / (run * hardness.sqrt().sqrt());
            let free = base + rise / (1.0 + excess * excess * excess * excess).sqrt().sqrt();

            let beside_valley = own.uneroded_below[at] - base - VALLEY_SIDE * run * step;
            let deepest = restraint.deepest(own.drained[at], own.softness[at]).max(beside_valley);
            let cut = free.max(own.uneroded[at] - deepest.min(own.ceiling[at]) * own.exposure[at]);
            *height = if above > 0.0 { cut } else { own.uneroded[at] };
        }
        std::hint::black_box(heights)
    }
}

/// Moves the land toward its `balanced` heights. Then it evens out what was cut, which widens valleys, and lets the soil creep.
fn diffuse(terrain: &mut Terrain, mut balanced: Vec<f32>, uneroded: &Field, uneroded_mean: &Field) {
    let Terrain { grid, simd, sea, .. } = *terrain;
    let band_cells = BAND_ROWS * grid.width;
    balanced.par_chunks_mut(band_cells).zip(terrain.heights.par_chunks(band_cells)).for_each(
        |(balanced, heights)| {
            for (balanced, height) in balanced.iter_mut().zip(heights) {
                *balanced = height + PACE * (*balanced - height);
            }
        },
    );
    let moved = Field::new(grid, balanced);
    terrain.heights.par_chunks_mut(band_cells).enumerate().for_each(|(number, heights)| {
        let band =
            Grid { y0: grid.y0 + (number * BAND_ROWS) as i64, height: heights.len() / grid.width, ..grid };
        let mean = blur_part(&moved, band, 2.0 * grid.step, simd);
        let diffused = Field::combine(
            [&mean, &moved, uneroded, uneroded_mean, &terrain.creep],
            simd,
            #[inline(always)]
            |[mean, height, before, mean_before, creep]| {
                let change = (mean - height) * creep + 0.5 * ((before - height) - (mean_before - mean));
                // The sea floor is left as it is, so that regions meet.
                height + change * smoothstep(sea - 2.0, sea, height)
            },
        );
        heights.copy_from_slice(&diffused.into_vec());
    });
}
