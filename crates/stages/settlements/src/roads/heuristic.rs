//! The search's heuristic: about what the rest of a route will cost from each cell.
//!
//! It is Dijkstra's algorithm from the goals, on a coarser grid. Unlike a straight line, that knows of lakes and hills.
//! It covers only a window, which keeps the search within that too.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ecotone_core::Grid;
use ecotone_core::math::lerp;

use crate::roads::cost_surface::{CLIMB_COST, CostSurface};

/// The cells along the side of a block.
pub(crate) const BLOCK: usize = 3;
/// The share of a block's climb that is counted. Cuttings and embankments may spare a road the rest.
const CLIMB_SHARE: f32 = 0.7;

/// The cost surface in blocks of cells, each with the least toll among them, and their mean height.
pub(crate) struct Blocks {
    cells: Grid,
    grid: Grid,
    tolls: Vec<f32>,
    heights: Vec<f32>,
}

impl Blocks {
    pub(crate) fn new(surface: &CostSurface<'_>) -> Self {
        let cells = surface.grid;
        let [width, height] = [cells.width, cells.height].map(|count| count.div_ceil(BLOCK));
        let grid = Grid { step: cells.step * BLOCK as f64, x0: 0, y0: 0, width, height };
        let mut blocks =
            Self { cells, grid, tolls: vec![f32::INFINITY; grid.len()], heights: vec![0.0; grid.len()] };
        for (cell, (toll, height)) in surface.tolls.iter().zip(&surface.heights).enumerate() {
            let block = blocks.block_of(cell);
            blocks.tolls[block] = toll.min(blocks.tolls[block]);
            blocks.heights[block] += height / (BLOCK * BLOCK) as f32;
        }
        blocks
    }

    fn block_of(&self, cell: usize) -> usize {
        cell / self.cells.width / BLOCK * self.grid.width + cell % self.cells.width / BLOCK
    }

    /// The heuristic for routes of some grade that stay in a window of the cells, and end in one of some in it.
    pub(crate) fn toward(&self, goals: impl Iterator<Item = usize>, grade: f32, window: Grid) -> Heuristic {
        let [west, south] =
            [window.x0 - self.cells.x0, window.y0 - self.cells.y0].map(|cell| cell as usize / BLOCK);
        let [width, height] = [window.width, window.height].map(|count| count.div_ceil(BLOCK) + 1);
        let grid =
            Grid { x0: west as i64, y0: south as i64, width, height, ..self.grid }.intersect(self.grid);
        let own = |all: &[f32]| -> Vec<f32> {
            (south..south + grid.height)
                .flat_map(|row| &all[row * self.grid.width + west..][..grid.width])
                .copied()
                .collect()
        };
        let [tolls, heights] = [own(&self.tolls), own(&self.heights)];
        let block_of = |cell: usize| {
            let block = self.block_of(cell);
            grid.index((block % self.grid.width) as i64, (block / self.grid.width) as i64)
        };

        let mut costs = vec![f32::INFINITY; grid.len()];
        // Costs are never negative, so their bits sort as they do.
        let mut front: BinaryHeap<_> = goals.map(|cell| Reverse((0, block_of(cell) as u32))).collect();
        front.iter().for_each(|Reverse((_, block))| costs[*block as usize] = 0.0);
        while let Some(Reverse((cost, block))) = front.pop() {
            let (cost, block) = (f32::from_bits(cost), block as usize);
            if cost > costs[block] {
                continue;
            }
            for other in grid.neighbours(block) {
                let is_straight = [1, grid.width].contains(&block.abs_diff(other));
                let metres = grid.step as f32 * if is_straight { 1.0 } else { std::f32::consts::SQRT_2 };
                // The metres that its climb takes at the grade, and what the search charges for them.
                let climb = CLIMB_SHARE * (heights[block] - heights[other]).abs() / grade;
                let cost =
                    cost + metres.max(climb) * tolls[other] + CLIMB_COST * climb * climb / metres.max(climb);
                if cost < costs[other] {
                    costs[other] = cost;
                    front.push(Reverse((cost.to_bits(), other as u32)));
                }
            }
        }
        Heuristic { grid, costs }
    }
}

/// The cost from each block to the nearest goal.
pub(crate) struct Heuristic {
    grid: Grid,
    costs: Vec<f32>,
}

impl Heuristic {
    /// The cost from a cell, which is infinite if water parts it from every goal, or it lies outside the window.
    #[inline]
    pub(crate) fn cost_from(&self, column: usize, row: usize) -> f32 {
        let column = column.wrapping_sub(self.grid.x0 as usize * BLOCK);
        let row = row.wrapping_sub(self.grid.y0 as usize * BLOCK);
        if column / BLOCK >= self.grid.width || row / BLOCK >= self.grid.height {
            return f32::INFINITY;
        }
        let own = self.costs[row / BLOCK * self.grid.width + column / BLOCK];
        // Steps from block to block would draw routes along their edges.
        let between = |cell: usize, count: usize| {
            let past = cell.saturating_sub(BLOCK / 2);
            (past / BLOCK, (past / BLOCK + 1).min(count - 1), (past % BLOCK) as f32 / BLOCK as f32)
        };
        let (west, east, u) = between(column, self.grid.width);
        let (south, north, v) = between(row, self.grid.height);
        let along = |row: usize| {
            lerp(self.costs[row * self.grid.width + west], self.costs[row * self.grid.width + east], u)
        };
        let mean = lerp(along(south), along(north), v);
        if mean.is_finite() { mean } else { own }
    }
}
