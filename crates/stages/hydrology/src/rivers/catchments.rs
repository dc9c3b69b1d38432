//! Routes a region's rain.

use ecotone_core::{Field, Grid, Key, Result, Simd};
use ecotone_drainage::{Drainage, Surface};

use crate::progress::Progress;

/// Where a region's rain goes.
pub(crate) struct Catchments {
    pub(crate) grid: Grid,
    /// Hollows under sea level that the sea does not reach stand at its level here, so rivers run on through them.
    pub(crate) heights: Vec<f32>,
    /// The heights as they were given.
    pub(crate) ground: Vec<f32>,
    pub(crate) sea: f32,
    pub(crate) drainage: Drainage,
    /// The km² that drain through each cell.
    pub(crate) discharge: Vec<f32>,
}

impl Catchments {
    pub(crate) fn new(
        ground: &Field,
        rain: &Field,
        sea: f32,
        key: Key,
        simd: Simd,
        progress: Progress<'_>,
    ) -> Result<Self> {
        progress.at(0.0)?;
        let grid = ground.grid();
        let mut heights = ground.to_vec();
        lift_inland_hollows(grid, &mut heights, sea);
        progress.at(0.4)?;
        let drainage = Drainage::new(Surface { heights: &heights, width: grid.width, sea }, Some(key), simd);
        let cell_km2 = (grid.step * grid.step / 1e6) as f32;
        let discharge = drainage.accumulate(rain.map(|rain| rain.clamp(0.0, 100.0) * cell_km2).to_vec());
        Ok(Self { grid, heights, ground: ground.to_vec(), sea, drainage, discharge })
    }
}

/// Lifts to just above the sea each stretch of ground that is under its level but does not touch the grid's rim.
fn lift_inland_hollows(grid: Grid, heights: &mut [f32], sea: f32) {
    let mut reached = vec![false; grid.len()];
    for first in 0..grid.len() {
        if heights[first] < sea && !reached[first] {
            let cells = grid.flood(first, &mut reached, |cell| heights[cell] < sea);
            if cells.iter().all(|cell| grid.neighbours(*cell).count() == 8) {
                // Its relief is kept within a millimetre, to lead water along its floor.
                for cell in cells {
                    heights[cell] = sea + 0.001 / (1.0 + sea - heights[cell]);
                }
            }
        }
    }
}
