//! Routes a region's rain.

use ecotone_core::{Field, Grid, Key, Simd};
use ecotone_drainage::{Drainage, Surface};

use crate::rivers::drawn::Guides;

/// The most metres above the sea that an inland hollow under its level is lifted to.
pub(crate) const LIFT: f32 = 0.001;
/// Lower than any ground. It stands for the sea's level in a world with none, so that a sink can lie under it.
const ABYSS: f32 = -1e20;

/// Where a region's rain goes.
pub(crate) struct Catchments {
    pub(crate) grid: Grid,
    /// Hollows under sea level that the sea does not reach stand at its level here, so rivers run on through them.
    pub(crate) heights: Vec<f32>,
    /// The heights as they were given.
    pub(crate) ground: Vec<f32>,
    pub(crate) sea: f32,
    /// The cells inland at which water ends.
    pub(crate) sinks: Vec<usize>,
    pub(crate) drainage: Drainage,
    /// The km² that drain through each cell.
    pub(crate) discharge: Vec<f32>,
    /// The heights with each hollow filled to where it spills.
    pub(crate) filled: Vec<f32>,
    /// The km² that each cell adds.
    runoff: Vec<f32>,
    leaning: Option<Key>,
    simd: Simd,
}

impl Catchments {
    /// With every hollow overflowing, but for the drawn lakes that nothing leaves. `edge` is the x and the y of a finite world's last samples.
    pub(crate) fn new(
        guides: &Guides,
        edge: Option<[f64; 2]>,
        rain: &Field,
        sea: f32,
        leaning: Option<Key>,
        simd: Simd,
    ) -> Self {
        let ground = &guides.burned;
        let grid = ground.grid();
        let ground = &edge.map_or_else(|| ground.clone(), |edge| open_at(edge, ground));
        let mut heights = ground.to_vec();
        lift_inland_hollows(grid, &mut heights, sea);
        let cell_km2 = (grid.step * grid.step / 1e6) as f32;
        let mut runoff = rain.map(|rain| rain.clamp(0.0, 100.0) * cell_km2).to_vec();
        guides.heads.iter().for_each(|(cell, inflow)| runoff[*cell] += inflow);
        let drainage = Drainage::new(Surface { heights: &heights, width: grid.width, sea }, leaning, simd);
        let mut catchments = Self {
            discharge: drainage.accumulate(runoff.clone()),
            filled: drainage.fill(heights.clone()),
            ground: ground.to_vec(),
            sinks: Vec::new(),
            grid,
            heights,
            sea,
            drainage,
            runoff,
            leaning,
            simd,
        };
        let closed: Vec<usize> = guides
            .basins
            .iter()
            .filter(|basin| !basin.drains)
            .flat_map(|basin| basin.cells.iter().copied())
            .collect();
        if !closed.is_empty() {
            catchments.add_sinks(closed);
        }
        catchments
    }

    /// Routes the rain again, with more cells at which it ends.
    pub(crate) fn add_sinks(&mut self, sinks: Vec<usize>) {
        self.sinks.extend(sinks);
        let mut drained = self.heights.clone();
        self.sinks.iter().for_each(|sink| drained[*sink] = 2.0 * ABYSS);
        let surface = Surface { heights: &drained, width: self.grid.width, sea: self.sea.max(ABYSS) };
        self.drainage = Drainage::new(surface, self.leaning, self.simd);
        self.discharge = self.drainage.accumulate(self.runoff.clone());
        self.filled = self.drainage.fill(self.heights.clone());
    }
}

/// The ground with its rim no higher than the world's own edge, which may lie up to a cell within it. Otherwise the land
/// beyond the world would hold in a lake, which would end there in a wall of water.
fn open_at([east, north]: [f64; 2], ground: &Field) -> Field {
    Field::from_fn(ground.grid(), |x, y| match x > east || y > north {
        true => ground.nearest(x, y).min(ground.sample(x.min(east), y.min(north))),
        false => ground.nearest(x, y),
    })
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
                    heights[cell] = sea + LIFT / (1.0 + sea - heights[cell]);
                }
            }
        }
    }
}
