//! Lake basins, scooped out of valley floors.
//!
//! Stream power leaves no hollows, so some stretches of valley are lowered afterwards. Each is a trough that follows
//! the river, as one left by ice does: a row of bowls, blurred into one. The water that stands there then has the
//! valley's own contours for a shore. The constants were tuned by eye, and lengths are in metres.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Field, Key, Result};
use ecotone_drainage::Drainage;
use ecotone_sampling::{Noise, blur_whole};

use crate::erosion::terrain::Terrain;
use crate::progress::Progress;

/// The square metres that must drain through a trough's head.
const MIN_AREA: f32 = 8e4;
/// The most that the land around its head may rise per metre, on average.
const MAX_SLOPE: f32 = 0.3;
/// That average is over this many cells, or [`MAX_SLOPE_RADIUS`] if that is less.
const SLOPE_CELLS: f64 = 24.0;
const MAX_SLOPE_RADIUS: f64 = 90.0;
/// The least height of its head above the sea.
const MIN_ALTITUDE: f32 = 7.0;
/// The least distance between the heads of two troughs.
const MIN_SPACING: f32 = 750.0;

/// The length of the smallest trough, and what the largest adds.
const MIN_LENGTH: f64 = 120.0;
const EXTRA_LENGTH: f64 = 260.0;
/// How far the smallest reaches from its river, and what the largest adds.
const MIN_RADIUS: f32 = 150.0;
const EXTRA_RADIUS: f32 = 90.0;
/// The depth of the smallest, and what the largest adds.
const MIN_DEPTH: f32 = 7.0;
const EXTRA_DEPTH: f32 = 7.0;
/// The share of the valley's fall that is dug away at the head, so that the water reaches up the trough.
const LEVELLING: f32 = 0.7;
/// The most depth that this adds.
const MAX_LEVELLING: f32 = 12.0;

/// The most bowls in a trough.
const MAX_BOWLS: usize = 12;
/// The trough's radius over a bowl's, and how much noise varies that. It is never under 1, so a bowl ends in reach.
const NARROWING: f32 = 1.8;
const NARROWING_NOISE: f32 = 0.8;
/// The length of the bends in a bowl's outline.
const OUTLINE_WAVELENGTH: f64 = 110.0;
/// The radius of the blur that removes the ribs between bowls.
const BLUR_RADIUS: f64 = 45.0;
/// No ground is lowered to less than this above the sea, where it would make a bay.
const MIN_FLOOR: f32 = 0.5;

/// Lowers some stretches of valley, `density` in each km² of land, by a share of their full depth.
pub(crate) fn scoop(terrain: &mut Terrain, density: f32, share: f32, progress: Progress<'_>) -> Result<()> {
    let grid = terrain.grid;
    let key = terrain.seed.key("basins").at(grid.x0, grid.y0);
    let land_cells = terrain.heights.iter().filter(|height| **height >= terrain.sea).count();
    let land_km2 = (land_cells as f64 * grid.step * grid.step / 1e6) as f32;
    // Rounded up or down at random, so that small regions have the right density too.
    let wanted = (density * land_km2 + key.unit()) as usize;

    let drainage = terrain.drainage(4);
    progress.at(0.4)?;
    let heads = candidate_heads(terrain, &drainage, key);
    let outline = Noise::fbm(terrain.seed.key("basin outlines"), OUTLINE_WAVELENGTH, 3);
    let outline = outline.field(grid, terrain.simd).into_vec();
    progress.at(0.8)?;

    let mut taken = Vec::<[f64; 2]>::new();
    let mut depths = vec![0.0_f32; grid.len()];
    for head in heads {
        if taken.len() == wanted {
            break;
        }
        let [x, y] = grid.point(head);
        if taken.iter().any(|other| length((other[0] - x) as f32, (other[1] - y) as f32) < MIN_SPACING) {
            continue;
        }
        let trough = Trough::new(head, key.with(head as u64).with(0).unit(), &drainage, grid.step);
        if trough.ends_inland(terrain) {
            taken.push([x, y]);
            trough.dig(terrain, &outline, &mut depths);
        }
    }

    let depths = blur_whole(&Field::new(grid, depths), BLUR_RADIUS, terrain.simd);
    for (height, depth) in terrain.heights.iter_mut().zip(depths.into_vec()) {
        *height = (*height - share * depth).max(height.min(terrain.sea + MIN_FLOOR));
    }
    Ok(())
}

/// The cells at which a trough could start, in a random order.
fn candidate_heads(terrain: &Terrain, drainage: &Drainage, key: Key) -> Vec<usize> {
    let drained = terrain.drained(drainage).into_vec();
    let radius = (SLOPE_CELLS * terrain.grid.step).min(MAX_SLOPE_RADIUS);
    let slopes = blur_whole(&terrain.slopes(), radius, terrain.simd).into_vec();
    let mut heads: Vec<usize> = (0..terrain.grid.len())
        .filter(|&cell| drained[cell] > MIN_AREA && slopes[cell] < MAX_SLOPE)
        .filter(|&cell| terrain.heights[cell] > terrain.sea + MIN_ALTITUDE)
        .collect();
    heads.sort_by_key(|cell| key.with(*cell as u64));
    heads
}

struct Trough {
    /// The river's cells, downstream. There is at least one.
    cells: Vec<usize>,
    /// From 0, the smallest, to 1.
    size: f32,
    radius: f32,
}

impl Trough {
    fn new(head: usize, size: f32, drainage: &Drainage, step: f64) -> Self {
        let count = ((MIN_LENGTH + EXTRA_LENGTH * f64::from(size)) / step) as usize + 1;
        let downstream = std::iter::successors(Some(head), |cell| Some(drainage.receiver(*cell)));
        Self { cells: downstream.take(count).collect(), size, radius: MIN_RADIUS + EXTRA_RADIUS * size }
    }

    fn foot(&self) -> usize {
        self.cells[self.cells.len() - 1]
    }

    /// Whether its lower end is clear of the sea and the grid's edge, either of which would drain it.
    fn ends_inland(&self, terrain: &Terrain) -> bool {
        let grid = terrain.grid;
        let [x, y] = grid.point(self.foot());
        grid.area().grow(-f64::from(self.radius)).contains(x, y)
            && grid.around(x, y, self.radius.into()).all(|(cell, _)| terrain.heights[cell] > terrain.sea)
    }

    /// Deepens `depths` to its bowls.
    fn dig(&self, terrain: &Terrain, outline: &[f32], depths: &mut [f32]) {
        let fall = terrain.heights[self.cells[0]] - terrain.heights[self.foot()];
        for (number, middle) in self.cells.iter().enumerate().step_by(self.cells.len().div_ceil(MAX_BOWLS)) {
            let along = number as f32 / self.cells.len() as f32;
            let levelling = (LEVELLING * (1.0 - along) * fall).min(MAX_LEVELLING);
            let depth = MIN_DEPTH + EXTRA_DEPTH * self.size + levelling;
            let [x, y] = terrain.grid.point(*middle);
            for (cell, [east, north]) in terrain.grid.around(x, y, self.radius.into()) {
                let to_rim =
                    length(east, north) / self.radius * (NARROWING + NARROWING_NOISE * outline[cell]);
                depths[cell] = depths[cell].max(depth * smoothstep(1.0, 0.0, to_rim));
            }
        }
    }
}
