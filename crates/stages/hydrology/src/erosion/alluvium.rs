//! What rivers do with the rock that they cut: valley floors, fans and filled hollows. And lake basins.

use ecotone_core::math::{length, libm, smoothstep};
use ecotone_core::{Field, Grid, Rect};
use ecotone_sampling::{Noise, blur_whole};

use crate::erosion::land::Land;

/// The square metres that a stream must drain to move its own sediment about.
const STREAM: f32 = 12_000.0;
/// The deepest hollow that is filled to its brim, in metres, when `deposition` is 1.
const SILT: f32 = 12.0;

/// Planes and buries the valley bottoms, given the metres `cut` from each cell. Returns the sediment's depth.
pub(crate) fn lay(land: &mut Land, cut: &Field, deposition: f32) -> Field {
    if deposition == 0.0 {
        return cut.map(|_| 0.0);
    }
    let (grid, step) = (land.grid, land.grid.step as f32);
    let drainage = land.drainage(1);
    let drained = land.drained(&drainage).into_vec();
    let load = drainage.accumulate(cut.map(|cut| cut.max(0.0) * step * step).into_vec());
    // A stream drops its load until it is steep enough to carry it: steeper for more load and less water.
    let grade = |cell: usize| {
        let area = drained[cell] + STREAM;
        (0.004 + 0.03 * deposition * (load[cell] / area).sqrt() * libm::powf(STREAM / area, 0.5)).min(0.16)
    };
    let (mut beds, mut falls) = (land.heights.clone(), vec![0.0; grid.len()]);
    let mut streams = Vec::new();
    for (cell, receiver) in drainage.downstream().rev().filter(|(cell, _)| drained[*cell] > STREAM) {
        let (base, run) = (beds[receiver].max(land.sea), step * drainage.distance(cell, receiver));
        // It has no more to drop than its catchment has lost, so on a plain it builds no bank.
        let most = deposition * (load[cell] / drained[cell]).min(SILT);
        beds[cell] = (base + grade(cell) * run).clamp(beds[cell], beds[cell] + most);
        falls[cell] = falls[receiver] + ((beds[cell] - base) / run - falls[receiver]) * (run / 40.0).min(1.0);
        streams.push(cell);
    }

    let sway = Noise::fbm(land.seed.key("floors"), 170.0, 3).field(grid, land.simd).into_vec();
    let softness = land.softness.to_vec();
    let size = |cell: usize| libm::powf(drained[cell] / 1e6, 0.4);
    let (heights, sea) = (&land.heights[..], land.sea);
    // A gentle river swings from side to side, and planes a floor between bluffs.
    let plane = || {
        let mut ceilings = heights.to_vec();
        for cell in streams.iter().copied() {
            let (bed, fall) = (beds[cell], smoothstep(0.11, 0.015, falls[cell]));
            let half = 34.0 * deposition * size(cell).min(3.0) * softness[cell].sqrt().min(1.5) * fall;
            let reach = 2.0 * half + 60.0;
            if half > 0.5 * step {
                spread(
                    land,
                    &mut ceilings,
                    &sway,
                    cell,
                    reach,
                    #[inline(always)]
                    |ceiling, away, sway, _| {
                        let beyond = (away - half * (1.0 + 0.9 * sway)).max(0.0);
                        let bluff =
                            0.42 * beyond * beyond / (beyond + 14.0) * reach / (reach - away).max(0.01);
                        ceiling.min(bed + 0.5 + 0.025 * away + bluff)
                    },
                );
            }
        }
        ceilings
    };
    // What it dropped spreads as a cone, as far as the valley lets it.
    let heap = || {
        let mut cones = vec![f32::MIN; grid.len()];
        for cell in streams.iter().copied().filter(|cell| beds[*cell] - heights[*cell] > 0.2) {
            let (bed, slope) = (beds[cell], 1.25 * grade(cell));
            let reach = (45.0 + 150.0 * size(cell)).min(220.0) * deposition.sqrt();
            spread(
                land,
                &mut cones,
                &sway,
                cell,
                reach,
                #[inline(always)]
                |held, away, sway, height| {
                    let cone = bed
                        - slope * away * (1.0 + 0.5 * sway)
                        - 0.03 * away * away / (reach - away).max(0.01);
                    // Waves spread what reaches the sea.
                    let under = (sea - height).max(0.0);
                    held.max(cone - under * under / (under + 2.0))
                },
            );
        }
        cones
    };
    let (ceilings, cones) = rayon::join(plane, heap);
    let planed =
        Field::new(grid, land.heights.iter().zip(&ceilings).map(|(height, low)| height - low).collect());
    let before = land.field();
    let buried = Field::new(grid, ceilings.iter().zip(&cones).map(|(low, cone)| low.max(*cone)).collect());
    // Blurring the change rounds the edges of floors and fans, and leaves the rest sharp.
    let change = buried.zip(&before, |after, before| after - before);
    let touched =
        blur_whole(&change.map(|change| smoothstep(0.0, 0.5, change.abs())), 3.0 * grid.step, land.simd);
    let rounded = blur_whole(&buried, 3.0 * grid.step, land.simd).zip(&buried, |mean, own| mean - own);
    land.heights =
        buried.zip(&rounded.zip(&touched, |change, share| change * share), |a, b| a + b).into_vec();

    for round in 2..4 {
        fill_hollows(land, SILT * deposition / 2.0, round);
    }
    // A planed floor has a thin cover too.
    let cover =
        planed.zip(&land.slopes(), |planed, slope| planed + planed.min(1.0) * smoothstep(0.12, 0.04, slope));
    let gained = land.field().zip(&before, |after, before| after - before);
    gained.zip(&cover.zip(&planed, |cover, planed| cover - planed), |gained, cover| gained.max(0.0) + cover)
}

/// Changes the values within `reach` metres of a cell, given each one's distance, its `sway` and the land's height there.
#[inline(always)]
fn spread(
    land: &Land,
    values: &mut [f32],
    sway: &[f32],
    cell: usize,
    reach: f32,
    change: impl Fn(f32, f32, f32, f32) -> f32,
) {
    let (grid, [x, y]) = (land.grid, land.grid.point(cell));
    let part = Grid::cover(Rect::new(x, y, x, y).grow(reach.into()), grid.step).intersect(grid);
    let offsets: Vec<f32> = (0..part.width).map(|column| (part.x(column) - x) as f32).collect();
    land.simd.run(
        #[inline(always)]
        || {
            for row in 0..part.height {
                let (first, north, count) =
                    (grid.index(part.x0, part.y0 + row as i64), (part.y(row) - y) as f32, offsets.len());
                let (values, sway, heights) =
                    (&mut values[first..][..count], &sway[first..][..count], &land.heights[first..][..count]);
                for at in 0..count {
                    let (held, away) = (values[at], length(offsets[at], north));
                    let changed = change(held, away, sway[at], heights[at]);
                    values[at] = if away < reach { changed } else { held };
                }
            }
        },
    );
}

/// Fills hollows with ground that slopes gently to where they spill, `most` metres deep at most.
fn fill_hollows(land: &mut Land, most: f32, round: u64) {
    let (drainage, mut filled) = (land.drainage(round), land.heights.clone());
    let rise = 0.003 * land.grid.step as f32;
    let mut brims = filled.clone();
    for (cell, receiver) in drainage.downstream().rev() {
        brims[cell] = brims[cell].max(brims[receiver]);
        // The slope eases as it climbs over the brim, or a long way out would build a plateau.
        let eased = rise / (1.0 + 12.0 * (filled[receiver] - brims[receiver]));
        filled[cell] = filled[cell].max(filled[receiver] + eased * drainage.distance(cell, receiver));
    }
    let filled = Field::new(land.grid, filled);
    let depths = filled.zip(&land.field(), |filled, height| filled - height);
    // Neighbours whose ways out differ in length would otherwise stand a step apart.
    let even = blur_whole(&filled, 3.0 * land.grid.step, land.simd).zip(&filled, |mean, own| mean - own);
    let change = depths.zip(&even, |depth, even| (depth + even.clamp(-depth, depth)).min(most));
    land.heights.iter_mut().zip(change.into_vec()).for_each(|(height, change)| *height += change);
}

/// Lowers some stretches of valley, `density` in each km² of land. The water that stands there then
/// has the valley's own contours for a shore.
pub(crate) fn scoop_basins(land: &mut Land, density: f32) {
    let (grid, key) = (land.grid, land.seed.key("basins").at(land.grid.x0, land.grid.y0));
    let cells = land.heights.iter().filter(|height| **height >= land.sea).count();
    let count = (density * (cells as f64 * grid.step * grid.step / 1e6) as f32 + key.unit()) as usize;
    let drainage = land.drainage(4);
    let drained = land.drained(&drainage).into_vec();
    let slopes = blur_whole(&land.slopes(), (24.0 * grid.step).min(90.0), land.simd).into_vec();
    let mut spots: Vec<usize> = (0..grid.len())
        .filter(|at| drained[*at] > 8e4 && slopes[*at] < 0.3 && land.heights[*at] > land.sea + 7.0)
        .collect();
    spots.sort_by_key(|at| key.with(*at as u64));
    let outline = Noise::fbm(land.seed.key("basin outlines"), 110.0, 3).field(grid, land.simd).into_vec();
    let (mut taken, mut scoops) = (Vec::<[f64; 2]>::new(), vec![0.0_f32; grid.len()]);
    for at in spots {
        let ([x, y], size) = (grid.point(at), key.with(at as u64).with(0).unit());
        if taken.len() == count || taken.iter().any(|[a, b]| length((a - x) as f32, (b - y) as f32) < 750.0) {
            continue;
        }
        // It follows the river, as a trough left by ice does.
        let downstream = std::iter::successors(Some(at), |at| Some(drainage.receiver(*at)));
        let trough: Vec<usize> =
            downstream.take(((120.0 + 260.0 * f64::from(size)) / grid.step) as usize + 1).collect();
        let (radius, last) = (150.0 + 90.0 * size, trough[trough.len() - 1]);
        let [end_x, end_y] = grid.point(last);
        let inland = grid.area().grow(-f64::from(radius)).contains(end_x, end_y);
        if inland && grid.around(end_x, end_y, radius.into()).all(|(at, _)| land.heights[at] > land.sea) {
            taken.push([x, y]);
            for (number, cell) in trough.iter().enumerate().step_by(trough.len().div_ceil(12)) {
                // Its floor falls less than the valley's, so that the water reaches up it.
                let along = number as f32 / trough.len() as f32;
                let depth = 7.0
                    + 7.0 * size
                    + (0.7 * (1.0 - along) * (land.heights[at] - land.heights[last])).min(12.0);
                let [x, y] = grid.point(*cell);
                for (at, [east, north]) in grid.around(x, y, radius.into()) {
                    let away = length(east, north) / radius * (1.8 + 0.8 * outline[at]);
                    scoops[at] = scoops[at].max(depth * smoothstep(1.0, 0.0, away));
                }
            }
        }
    }
    // A trough is a row of bowls, with ribs between them until it is blurred.
    let (sea, scoops) = (land.sea, blur_whole(&Field::new(grid, scoops), 45.0, land.simd));
    // Ground that sank under the sea would make a bay.
    land.heights
        .iter_mut()
        .zip(scoops.into_vec())
        .for_each(|(height, scoop)| *height = (*height - scoop).max(height.min(sea + 0.5)));
}
