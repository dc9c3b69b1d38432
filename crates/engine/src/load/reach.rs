//! Refuses a chain of stages whose reaches add up to more than a chunk can hold.

use std::collections::BTreeMap;

use ecotone_core::{Grid, Rect};

use crate::world::{Node, Port};

/// The most samples of a raster that may be needed beyond each side of an area.
const MOST_REACH: usize = 4096;

/// The first stage that reads too far, what it reads, and why that is too far. `order` has each stage after its inputs.
pub(super) fn too_far(nodes: &[Node], order: &[usize], step: f64) -> Option<(usize, Port, String)> {
    let point = |step: f64| Grid::cover(Rect::new(0.0, 0.0, 0.0, 0.0), step);
    // What each stage must make, at each step, for some stage to make one point.
    let mut needed: Vec<BTreeMap<u64, Grid>> = vec![BTreeMap::new(); nodes.len()];
    for (stage, node) in order.iter().rev().map(|stage| (*stage, &nodes[*stage])) {
        let own = point(node.work.region().unwrap_or(step));
        let others =
            std::mem::take(&mut needed[stage]).into_values().filter(|_| node.work.region().is_none());
        for own in others.chain([own]) {
            for (port, grid) in node.reads.iter().filter_map(|(port, reach)| Some((*port, reach.grid(own)?)))
            {
                let (source, samples) = (&nodes[port.stage], grid.width / 2);
                if samples > MOST_REACH && source.layer(port.output).raster {
                    let message = format!(
                        "with the stages that read this one, it needs `{}` {:.0} m beyond an area; that is {samples} samples at {} m, over the limit of {MOST_REACH}",
                        source.name,
                        samples as f64 * grid.step,
                        grid.step
                    );
                    return Some((stage, port, message));
                }
                let held = needed[port.stage].entry(grid.step.to_bits()).or_insert(grid);
                *held = held.union(grid);
            }
        }
    }
    None
}
