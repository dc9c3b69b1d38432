//! Carries instance ids from the coarse grid to the samples.
//!
//! Weights can be interpolated, but ids cannot. So the eight coarse nodes around a sample vote. Each names the instance
//! that the sample's heaviest biome has at that node, if it is there at all, and counts with its trilinear weight.
//! A sample's instance is then always one of its own biome.

use ecotone_core::{Mix, Raster, Stack};

/// The id of no instance.
const NONE: u64 = 0;

/// Each biome of a coarse node's mix, with the id of its instance there. Spare places have an id of 0.
pub(crate) type NodeIds = [(u16, u64); 4];

/// The id at each sample of the slice at height `z`, whose biomes are `mixes`.
pub(crate) fn ids(nodes: &Stack<Raster<NodeIds>>, mixes: &Raster<Mix>, z: f64) -> Raster<u64> {
    let (slices, up) = nodes.around(z);
    let [columns, rows] = mixes.grid().among(slices[0].grid());
    Raster::from_rows(mixes.grid(), |row, ids| {
        let (node_rows, north) = rows[row];
        let node_rows: [&[NodeIds]; 4] = std::array::from_fn(|at| slices[at / 2].row(node_rows[at % 2]));
        // Samples side by side mostly have the same biome and the same nodes, and so share a ballot.
        let mut last: Option<Ballot> = None;
        for ((id, mix), &(node_columns, east)) in ids.iter_mut().zip(mixes.row(row)).zip(&columns) {
            let class = mix.dominant();
            let ballot = match &last {
                Some(ballot) if ballot.class == class && ballot.columns == node_columns => ballot,
                _ => last.insert(Ballot::new(class, node_columns, &node_rows)),
            };
            *id = ballot.unanimous.unwrap_or_else(|| ballot.winner([east, north, up]));
        }
    })
}

/// The votes of eight nodes for one biome.
struct Ballot {
    class: u16,
    /// The western and the eastern column of the nodes.
    columns: [usize; 2],
    /// Each node's id. Bit 0 of its number is set for the eastern ones, bit 1 for the northern and bit 2 for the upper.
    votes: [u64; 8],
    /// The result, if no two nodes name different instances.
    unanimous: Option<u64>,
}

impl Ballot {
    /// `rows` are the southern and the northern of the lower slice, then those of the upper.
    fn new(class: u16, columns: [usize; 2], rows: &[&[NodeIds]; 4]) -> Self {
        let votes: [u64; 8] = std::array::from_fn(|node| {
            let ids = &rows[node / 2][columns[node % 2]];
            ids.iter().find(|(own, _)| *own == class).map_or(NONE, |(_, id)| *id)
        });
        let highest = votes.into_iter().fold(NONE, u64::max);
        let unanimous = votes.iter().all(|id| *id == NONE || *id == highest).then_some(highest);
        Self { class, columns, votes, unanimous }
    }

    /// The id with the most weight at a sample that is these shares of the way east, north and up.
    fn winner(&self, shares: [f32; 3]) -> u64 {
        let ids = self.votes.into_iter().filter(|id| *id != NONE);
        ids.max_by(|a, b| self.tally(*a, shares).total_cmp(&self.tally(*b, shares))).unwrap_or(NONE)
    }

    fn tally(&self, id: u64, shares: [f32; 3]) -> f32 {
        (0..8).filter(|node| self.votes[*node] == id).map(|node| trilinear_weight(node, shares)).sum()
    }
}

/// The product of a sample's distances from the node opposite this one, along each axis.
fn trilinear_weight(node: usize, shares: [f32; 3]) -> f32 {
    let opposite = !node;
    (0..3).map(|axis| ((opposite >> axis & 1) as f32 - shares[axis]).abs()).product()
}
