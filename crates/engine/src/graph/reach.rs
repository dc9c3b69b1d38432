//! Refuses a chain of stages whose reaches add up to more than a chunk can hold.

use std::collections::BTreeMap;

use ecotone_core::host::Domain;
use ecotone_core::{Grid, Rect};

use super::node::{Node, Port};
use crate::limits::MAX_REACH;

/// The first stage that reads too far, what it reads, and why that is too far. `order` has each stage after its inputs.
///
/// This plans backward as a request would, from a single point of every stage.
pub(super) fn too_far(nodes: &[Node], order: &[usize], world_step: f64) -> Option<(usize, Port, String)> {
    let point = |step: f64| Grid::cover(Rect::new(0.0, 0.0, 0.0, 0.0), step);
    // What each stage must make for its readers, by the bits of the step.
    let mut demanded: Vec<BTreeMap<u64, Grid>> = vec![BTreeMap::new(); nodes.len()];
    for stage in order.iter().rev().copied() {
        let node = &nodes[stage];
        // A cached stage runs on grids of its own, so a chain starts afresh there.
        let grids: Vec<Grid> = match node.domain() {
            Domain::Area => demanded[stage].values().copied().chain([point(world_step)]).collect(),
            Domain::Tiles(tiles) => (0..tiles.levels()).map(|level| point(tiles.step(level))).collect(),
            Domain::Region(step) => vec![point(step)],
        };
        for own in grids {
            for (port, reach) in &node.reads {
                let Some(read) = reach.grid(own) else { continue };
                let source = &nodes[port.stage];
                let samples = read.width / 2;
                if samples > MAX_REACH && source.layers[port.output].raster {
                    let message = format!(
                        "with the stages that read this one, it needs `{}` {:.0} m beyond an area; that is {samples} samples at {} m, over the limit of {MAX_REACH}",
                        source.name,
                        samples as f64 * read.step,
                        read.step
                    );
                    return Some((stage, *port, message));
                }
                let union = demanded[port.stage].entry(read.step.to_bits()).or_insert(read);
                *union = union.union(read);
            }
        }
    }
    None
}
