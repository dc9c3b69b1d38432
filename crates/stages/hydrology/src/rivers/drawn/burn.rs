//! Heights that make rain follow the drawn rivers.
//!
//! Going downstream, each cell is put under all the ground beside it and under all that drains to it. Going back up, each
//! is lifted above what it drains to, since a lake's level or the sea's may be higher. Dykes hold in those that were lifted.

use std::collections::BTreeMap;

use super::Basin;
use super::chains::{Chains, Node};

/// The least fall from one cell to the next, in metres. It is several times what an `f32` can tell apart at 4000 m.
const FALL: f32 = 0.002;
/// A trench lies this many metres under the ground beside it.
const TRENCH: f32 = 0.5;

/// The heights with trenches, and with each lake level at its surface. It settles the lakes' levels and whether they drain.
pub(super) fn burn(chains: &Chains, basins: &mut [Basin], heights: &[f32]) -> Vec<f32> {
    let grid = chains.grid;
    let own_level = |node: Node| match node {
        Node::Cell(cell) if heights[cell] < chains.sea => chains.sea,
        Node::Cell(cell) => {
            let beside = grid.neighbours(cell).filter(|other| chains.node(*other) == Node::Cell(*other));
            (beside.map(|other| heights[other]).fold(heights[cell], f32::min) - TRENCH).max(chains.sea)
        }
        Node::Lake(lake) => basins[lake].level,
    };
    let is_fixed = |node: Node| matches!(node, Node::Lake(lake) if basins[lake].is_fixed);
    let nodes = chains.next.iter().flat_map(|(from, to)| [*from, *to]);
    let mut levels: BTreeMap<Node, f32> = nodes.map(|node| (node, own_level(node))).collect();

    let order = downstream_order(&chains.next);
    for (from, to) in order.iter().filter(|(_, to)| !is_fixed(*to)) {
        levels.insert(*to, levels[to].min(levels[from] - FALL).max(chains.sea));
    }
    for (from, to) in order.iter().rev() {
        levels.insert(*from, levels[from].max(levels[to] + FALL));
    }

    let mut burned = heights.to_vec();
    let mut cells = Vec::new();
    for (lake, basin) in basins.iter_mut().enumerate() {
        basin.level = levels.get(&Node::Lake(lake)).copied().unwrap_or(basin.level);
        basin.drains = chains.next.contains_key(&Node::Lake(lake));
        cells.extend(basin.cells.iter().map(|cell| (*cell, basin.level)));
    }
    cells.extend(levels.iter().filter_map(|(node, level)| match node {
        Node::Cell(cell) if heights[*cell] >= chains.sea => Some((*cell, *level)),
        _ => None,
    }));
    for (cell, level) in &cells {
        for other in grid.neighbours(*cell).filter(|other| heights[*other] >= chains.sea) {
            burned[other] = burned[other].max(level + TRENCH);
        }
    }
    cells.into_iter().for_each(|(cell, level)| burned[cell] = level);
    burned
}

/// Each node with the one that it drains to, after all that drain to it. This is Kahn's algorithm.
fn downstream_order(next: &BTreeMap<Node, Node>) -> Vec<(Node, Node)> {
    let mut donors = BTreeMap::<Node, usize>::new();
    next.values().for_each(|to| *donors.entry(*to).or_default() += 1);
    let mut ready: Vec<Node> = next.keys().copied().filter(|node| !donors.contains_key(node)).collect();
    let mut order = Vec::new();
    while let Some(from) = ready.pop() {
        if let Some(to) = next.get(&from) {
            order.push((from, *to));
            let waiting = donors.entry(*to).or_default();
            *waiting -= 1;
            ready.extend((*waiting == 0).then_some(*to));
        }
    }
    order
}
