//! Cuts valleys into the rock.
//!
//! Each spot is taken to rise toward its uneroded height in proportion to how far below that it is,
//! while its stream cuts it down at the rate `K A S²` (the stream-power law, for drained area `A`
//! and slope `S`). Where the two balance, `depth = k A S²`: a large stream flattens its bed, and
//! valleys are as deep as the land around them allows. That is solved exactly from the
//! outlets upward (Braun and Willett, 2013), and then the water is routed again.
//!
//! It runs from a coarse grid to the finest, so trunk valleys settle cheaply and each doubling adds side valleys.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Layer};
use ecotone_sampling::{Fractal, Noise, Warp, blur_whole};
use rayon::prelude::*;

use crate::erosion::land::Land;

/// The rounds of routing and cutting on each grid, from the finest.
const ROUNDS: [u64; 4] = [5, 10, 16, 24];
/// `k` for rock of hardness 1, per metre.
const ERODIBILITY: f32 = 0.05;
/// Square metres added to what each spot drains. They stand for slopes too short to hold a stream.
const HILLSLOPE: f32 = 900.0;
/// The share of the way to the balance that one round goes. More would leave the marks of its leanings.
const PACE: f32 = 0.45;

/// The metres of unevenness that all land is given.
const SWELL: f32 = 1.5;

/// Erodes the land, and returns the metres that each cell lost.
pub(crate) fn erode(land: &mut Land, strength: f32) -> Field {
    if strength == 0.0 {
        return land.rain.map(|_| 0.0);
    }
    // On ground that is quite level, water would follow the order of the cells.
    let (swell, sea) = (Noise::fbm(land.seed.key("swell"), 500.0, 6).field(land.grid, land.simd), land.sea);
    land.heights = land
        .field()
        .zip(&swell, |height, swell| height + SWELL * swell * smoothstep(0.0, 4.0, height - sea))
        .into_vec();
    level(land, strength, 0)
}

fn level(land: &mut Land, strength: f32, depth: usize) -> Field {
    let (grid, simd, uneroded) = (land.grid, land.simd, land.field());
    let seed = land.seed.child(&depth.to_string());
    let coarser = || {
        let has_coarser = depth + 1 < ROUNDS.len() && grid.width.min(grid.height) >= 32;
        has_coarser.then(|| level(&mut land.halved(), strength, depth + 1).cut(grid.into()))
    };
    let rock = || {
        // Rock that varies makes streams wander and join, where on even rock they would run side by side.
        let grain = Noise::new(seed.key("grain"), 14.0 * grid.step, 3, 2.03, 0.75, Fractal::Fbm);
        let (grain, step) = (grain.field(grid, simd).map(|grain| 1.0 + 0.75 * grain), grid.step as f32);
        let erodibility =
            |grain: f32, softness: f32| strength * ERODIBILITY * softness * grain * grain / (step * step);
        (
            grain.zip(&land.softness, erodibility).into_vec(),
            grain.zip(&land.repose, |grain, repose| repose * (0.55 + 0.45 * grain) / step).into_vec(),
            // The warp bends the coarser grid's straight runs.
            Warp::new(seed, 9.0 * grid.step, 2.2 * step, Default::default()).points(grid, simd),
        )
    };
    let (coarse, (erodibility, repose, points)) = rayon::join(coarser, rock);
    if let Some(coarse) = coarse {
        let sea = land.sea;
        land.heights.par_chunks_mut(grid.width).enumerate().for_each(|(number, row)| {
            for (height, [x, y]) in
                row.iter_mut().zip(points.row(number)).filter(|(height, _)| **height > sea)
            {
                let (x, y) = coarse.clamp(*x, *y);
                *height = (*height - coarse.sample(x, y).max(0.0)).max(sea);
            }
        });
    }
    drop(points);
    let (given, uneroded_mean) = (uneroded.to_vec(), blur_whole(&uneroded, 2.0 * grid.step, simd));
    // Each cell of the rim, with the nearest that is not.
    let inward = |index: usize, count: usize| index.max(1).min(count.saturating_sub(2));
    let rim = (0..grid.height).flat_map(|row| {
        let is_whole = row == 0 || row + 1 == grid.height;
        let cell = move |column: usize| {
            (row * grid.width + column, inward(row, grid.height) * grid.width + inward(column, grid.width))
        };
        (0..grid.width).step_by(if is_whole { 1 } else { grid.width.max(2) - 1 }).map(cell)
    });
    let rim: Vec<(usize, usize)> = rim.filter(|(cell, inner)| cell != inner).collect();
    let lowest = rim.iter().map(|(cell, _)| given[*cell]).fold(f32::MAX, f32::min).max(land.sea);
    for round in 0..ROUNDS[depth] {
        let drainage = land.drainage(round + 100 * depth as u64);
        let drained = land.drained(&drainage).into_vec();
        let mut balanced = given.clone();
        rim.iter().for_each(|(cell, _)| balanced[*cell] = land.heights[*cell]);
        for (cell, receiver) in drainage.downstream().rev() {
            let base = balanced[receiver].max(land.sea);
            let (above, run) = (given[cell] - base, drainage.distance(cell, receiver));
            if above > 0.0 {
                let rate = erodibility[cell] * (drained[cell] + HILLSLOPE) / (run * run);
                let rise = 2.0 * above / (1.0 + (1.0 + 4.0 * rate * above).sqrt());
                // A hard limit would leave planes that face the eight directions. This one is never quite reached.
                let excess = rise * repose[cell] / run;
                balanced[cell] = base + rise / (1.0 + excess * excess * excess * excess).sqrt().sqrt();
            }
        }
        // The land is taken to go on beyond the rim, so that is cut as deep as its neighbour, or it would stand as a wall.
        for (cell, inner) in rim.iter().copied() {
            balanced[cell] = (given[cell] - (given[inner] - balanced[inner])).max(lowest.min(given[cell]));
        }
        land.heights
            .iter_mut()
            .zip(balanced)
            .for_each(|(height, balanced)| *height += PACE * (balanced - *height));
        diffuse(land, &uneroded, &uneroded_mean);
    }
    uneroded.zip(&land.field(), |before, after| before - after)
}

/// Evens out what was cut, which widens valleys, and lets the soil creep.
fn diffuse(land: &mut Land, uneroded: &Field, uneroded_mean: &Field) {
    let (grid, simd, sea) = (land.grid, land.simd, land.sea);
    let heights = Field::new(grid, std::mem::take(&mut land.heights));
    let mean = blur_whole(&heights, 2.0 * grid.step, simd);
    let fields = [&heights, &mean, uneroded, uneroded_mean, &land.creep];
    let diffused = Field::combine(
        fields,
        simd,
        #[inline(always)]
        |[height, mean, before, mean_before, creep]| {
            let change = (mean - height) * creep + 0.5 * ((before - height) - (mean_before - mean));
            // The sea floor is left as it is, so that regions meet.
            height + change * smoothstep(sea - 2.0, sea, height)
        },
    );
    land.heights = diffused.into_vec();
}
