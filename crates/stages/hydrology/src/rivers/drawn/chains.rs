//! The cells of drawn rivers, as a forest whose roots are the sea, the edge and lakes that nothing leaves.
//!
//! A river that is drawn to end on dry land goes on from there as water would: down the slope, and out of each hollow by
//! its lowest pass. So does the outflow of a lake.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use ecotone_core::math::{libm, sortable};
use ecotone_core::{Context, Feature, Field, Grid, Result};
use ecotone_sampling::clipped;

use super::{Basin, spread};

/// The points that are tried along a line, to each cell.
const POINTS_PER_CELL: f64 = 4.0;
/// Rivers that meet share a few cells. One that has no more than this many left has ended there.
const OVERLAP: usize = 8;
/// The most metres that a lake's outflow cuts through. A lake that lies deeper in the land has none.
const MAX_BREACH: f32 = 15.0;
/// A way out takes the ground within this many metres of its own upstream to be this many metres higher, so that it does not
/// run back beside that.
const BACKFLOW_REACH: f64 = 150.0;
const BACKFLOW_RISE: f32 = 100.0;
/// A river that must cut this many metres into the ground is worth a word.
const DEEP_CUT: f32 = 25.0;

/// A cell, or a numbered lake.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    Cell(usize),
    Lake(usize),
}

pub(super) struct Chains {
    pub(super) grid: Grid,
    pub(super) sea: f32,
    /// What each node drains to.
    pub(super) next: BTreeMap<Node, Node>,
    /// The lake of each cell that is in one.
    lakes: BTreeMap<usize, usize>,
    /// The last cell of each line, some of which drain to nothing yet.
    ends: Vec<usize>,
    /// See [`Guides`](super::Guides).
    pub(super) heads: BTreeMap<usize, f32>,
    pub(super) spots: BTreeMap<usize, [f64; 2]>,
}

/// In metres.
pub(super) fn length_of(river: &Feature) -> f64 {
    river.outlines()[0]
        .windows(2)
        .map(|pair| libm::hypot(pair[1][0] - pair[0][0], pair[1][1] - pair[0][1]))
        .sum()
}

impl Chains {
    pub(super) fn new(grid: Grid, sea: f32, basins: &[Basin]) -> Self {
        let lakes = basins
            .iter()
            .enumerate()
            .flat_map(|(lake, basin)| basin.cells.iter().map(move |cell| (*cell, lake)));
        Self {
            grid,
            sea,
            lakes: lakes.collect(),
            next: BTreeMap::new(),
            ends: Vec::new(),
            heads: BTreeMap::new(),
            spots: BTreeMap::new(),
        }
    }

    pub(super) fn node(&self, cell: usize) -> Node {
        self.lakes.get(&cell).map_or(Node::Cell(cell), |lake| Node::Lake(*lake))
    }

    /// Whether water leaves the land at a cell.
    pub(super) fn is_outlet(&self, cell: usize, height: f32) -> bool {
        height < self.sea || self.grid.neighbours(cell).count() < 8
    }

    /// A node, and all that it drains through.
    fn downstream(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |node| self.next.get(node).copied())
    }

    /// Adds each part of a drawn river that is in the region.
    pub(super) fn lay(&mut self, river: &Feature, inflow: f32, ground: &Field, context: &Context<'_>) {
        let height = |cell: usize| ground.row(cell / self.grid.width)[cell % self.grid.width];
        let mut chains = Vec::new();
        for part in clipped(&river.outlines()[0], self.grid.area()) {
            let mut cells = self.cells_along(&part);
            // It starts at its first cell inland, and ends at the first outlet after that.
            let start = cells.iter().take_while(|(cell, _)| self.is_outlet(*cell, height(*cell))).count();
            let entry = cells[0].1;
            cells.drain(..start);
            cells.truncate(
                cells
                    .iter()
                    .position(|(cell, _)| self.is_outlet(*cell, height(*cell)))
                    .map_or(usize::MAX, |at| at + 1),
            );
            if let Some((_, spot)) = cells.first_mut().filter(|_| start <= 2) {
                *spot = entry;
            }
            judge_cut(river, cells.iter().map(|(cell, spot)| (*spot, height(*cell))), context);
            chains.push(cells);
        }
        for cells in chains.into_iter().filter(|cells| cells.len() > 1) {
            if !self.lakes.contains_key(&cells[0].0) {
                *self.heads.entry(cells[0].0).or_default() += inflow;
            }
            let laid = self.link(&cells);
            if cells.len() - laid > OVERLAP {
                let [x, y] = cells[laid].1;
                context.report(river.error(format!("ends early, at {x:.0},{y:.0}: its water has a way on from there already, and rivers do not fork")));
            }
        }
    }

    /// The cells that a line passes through, each a neighbour of the last, with the point of the line that is nearest to
    /// each. Where it comes back to a cell, the loop is left out.
    fn cells_along(&self, line: &[[f64; 2]]) -> Vec<(usize, [f64; 2])> {
        let grid = self.grid;
        let mut cells: Vec<(usize, [f64; 2])> = Vec::new();
        let mut seen = BTreeSet::new();
        for point in spread(line, grid.step / POINTS_PER_CELL) {
            let cell =
                grid.index((point[0] / grid.step).round() as i64, (point[1] / grid.step).round() as i64);
            if seen.insert(cell) {
                cells.push((cell, point));
            }
            while let Some((last, _)) = cells.pop_if(|(last, _)| *last != cell) {
                seen.remove(&last);
            }
            let [x, y] = grid.point(cell);
            let away = |[east, north]: [f64; 2]| libm::hypot(east - x, north - y);
            if let Some((_, spot)) = cells[1..].last_mut().filter(|(_, spot)| away(point) < away(*spot)) {
                *spot = point;
            }
        }
        cells
    }

    /// Has each of some cells drain to the next, until one has a way on already. Returns the number of the last.
    fn link(&mut self, cells: &[(usize, [f64; 2])]) -> usize {
        let mut passed = BTreeSet::new();
        for (at, pair) in cells.windows(2).enumerate() {
            let [from, to] = [pair[0].0, pair[1].0].map(|cell| self.node(cell));
            // A line that grazes a shore may leave its lake and come back.
            let comes_back = |lake: Node| cells[at + 1..].iter().any(|(cell, _)| self.node(*cell) == lake);
            if from == to || passed.iter().any(|lake| comes_back(*lake)) {
                continue;
            }
            if matches!(from, Node::Lake(_)) && comes_back(from) {
                passed.insert(from);
                continue;
            }
            // The last few cells of a side stream give way to the river that it ends on.
            let is_taken = self.next.contains_key(&from)
                && (matches!(from, Node::Lake(_)) || self.downstream(from).nth(OVERLAP).is_some());
            if is_taken || self.downstream(to).any(|node| node == from) {
                self.ends.push(pair[0].0);
                return at;
            }
            self.next.insert(from, to);
            for (cell, spot) in pair {
                self.spots.entry(*cell).or_insert(*spot);
            }
        }
        self.ends.push(cells[cells.len() - 1].0);
        cells.len() - 1
    }

    /// Gives a way out to each river that ends on dry land, and to each lake that has none and does not lie too deep.
    pub(super) fn lead_out(
        &mut self,
        heights: &[f32],
        basins: &[Basin],
        context: &Context<'_>,
    ) -> Result<()> {
        for end in std::mem::take(&mut self.ends) {
            context.progress(0.0)?;
            if self.node(end) == Node::Cell(end) && !self.is_outlet(end, heights[end]) {
                self.spill(Node::Cell(end), &[end], f32::MAX, heights);
            }
        }
        for (lake, basin) in basins.iter().enumerate() {
            context.progress(0.0)?;
            if basin.cells.iter().all(|cell| !self.is_outlet(*cell, f32::MAX)) {
                self.spill(Node::Lake(lake), &basin.cells, basin.level + MAX_BREACH, heights);
            }
        }
        Ok(())
    }

    /// The cells near the rivers that drain to some others. The band narrows toward those, which leaves a way out of them.
    fn beside_upstream(&self, cells: &[usize]) -> BTreeSet<usize> {
        let mut band = BTreeSet::new();
        let mut front: Vec<(usize, u32)> = cells.iter().map(|cell| (*cell, 0)).collect();
        let mut seen: BTreeSet<usize> = cells.iter().copied().collect();
        while let Some((cell, hops)) = front.pop() {
            let drains_here = |other: &usize| self.next.get(&Node::Cell(*other)) == Some(&self.node(cell));
            let donors = self.grid.neighbours(cell).filter(drains_here).filter(|other| seen.insert(*other));
            front.extend(donors.map(|other| (other, hops + 1)));
            let reach = (f64::from(hops) * self.grid.step / 2.0).min(BACKFLOW_REACH);
            // The circles overlap widely, so few need be drawn.
            if hops > 0 && hops % (1 + (reach / self.grid.step / 2.0) as u32) == 0 {
                let [x, y] = self.grid.point(cell);
                band.extend(self.grid.around(x, y, reach).map(|(other, _)| other));
            }
        }
        band
    }

    /// Floods from a node's cells, the lowest ground first, and links it along the way by which it first reached an outlet or
    /// other drawn water. It gives up at ground over `highest`.
    fn spill(&mut self, from: Node, cells: &[usize], highest: f32, heights: &[f32]) {
        if self.next.contains_key(&from) {
            return;
        }
        let shunned = self.beside_upstream(cells);
        let height = |cell: usize| heights[cell] + if shunned.contains(&cell) { BACKFLOW_RISE } else { 0.0 };
        let mut came_from: BTreeMap<usize, usize> = cells.iter().map(|cell| (*cell, *cell)).collect();
        // Of equally low cells the one that was seen first, so that level ground is crossed by the shortest way.
        let mut shore: BinaryHeap<_> = cells.iter().map(|cell| Reverse((0, 0, *cell))).collect();
        let end = loop {
            let Some(Reverse((_, _, cell))) = shore.pop() else { return };
            let node = self.node(cell);
            if node != from {
                let is_water = self.next.contains_key(&node) || node != Node::Cell(cell);
                if is_water && self.downstream(node).any(|other| other == from) {
                    continue;
                } else if is_water {
                    break cell;
                } else if height(cell) > highest {
                    return;
                } else if self.is_outlet(cell, heights[cell]) {
                    break cell;
                }
            }
            for other in self.grid.neighbours(cell) {
                let turn = came_from.len();
                came_from.entry(other).or_insert_with(|| {
                    shore.push(Reverse((sortable(height(other)), turn, other)));
                    cell
                });
            }
        };
        let mut cell = end;
        while came_from[&cell] != cell {
            self.next.insert(self.node(came_from[&cell]), self.node(cell));
            cell = came_from[&cell];
        }
    }
}

/// Tells the user if a river must cut deep to keep from climbing. It is given each spot and the ground's height there.
fn judge_cut(river: &Feature, spots: impl Iterator<Item = ([f64; 2], f32)>, context: &Context<'_>) {
    let cuts = spots.scan(f32::MAX, |lowest, (spot, height)| {
        *lowest = lowest.min(height);
        Some((height - *lowest, spot))
    });
    if let Some((cut, [x, y])) = cuts.filter(|(cut, _)| *cut > DEEP_CUT).max_by(|a, b| a.0.total_cmp(&b.0)) {
        context.report(river.error(format!(
            "cuts {cut:.0} m deep at {x:.0},{y:.0} to keep running downhill; check that it is drawn downstream, or give it room with `Valleys`"
        )));
    }
}
