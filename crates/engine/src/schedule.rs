//! The planner: from what is wanted, backward to the exact block that each stage must make.
//!
//! A stage runs once for each step that it is read at, on the union of what its readers want. Blocks are exact, because
//! rounding each up to whole chunks would multiply the work along a chain. Planning stops at cached stages, which run on
//! grids of their own and have their inputs planned when they do.

use std::collections::BTreeMap;

use ecotone_core::host::Domain;
use ecotone_core::{Grid, Levels, Reach, Window};

use crate::error::Result;
use crate::graph::{Graph, Node, Port};
use crate::limits::MAX_SAMPLES;

/// A box of samples that a stage makes or reads. A flat one has no levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Block {
    pub(crate) grid: Grid,
    pub(crate) levels: Levels,
}

impl Block {
    pub(crate) fn flat(grid: Grid) -> Self {
        Self { grid, levels: Levels::none(grid.step) }
    }

    pub(crate) fn window(self) -> Window {
        Window::from(self.grid).with_heights(Some(self.levels.heights()))
    }

    fn grow(self, samples: usize) -> Self {
        Self { grid: self.grid.grow(samples), levels: self.levels.grow(samples) }
    }

    fn union(self, other: Self) -> Self {
        Self { grid: self.grid.union(other.grid), levels: self.levels.union(other.levels) }
    }

    /// Refuses a block of a stage's that is too large to hold.
    pub(crate) fn check_size(self, node: &Node) -> Result<()> {
        let Self { grid, levels } = self;
        if grid.len().saturating_mul(levels.count.max(1)) <= MAX_SAMPLES {
            return Ok(());
        }
        let levels = if levels.is_empty() { String::new() } else { format!(" x {}", levels.count) };
        Err(node.error(format!(
            "{} x {}{levels} samples of it are needed at once, over the limit of {MAX_SAMPLES}; a stage that reads it reaches too far for a step of {} m",
            grid.width, grid.height, grid.step
        )))
    }
}

/// What one reader wants of one port.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub(crate) port: Port,
    /// `None` for all of a region stage's result.
    pub(crate) block: Option<Block>,
}

impl Demand {
    /// What a request for a window wants of a port, when that is made at `step`.
    pub(crate) fn of_window(graph: &Graph, port: Port, window: Window, step: f64) -> Self {
        let cover = Grid::cover(window.area, step);
        // The extra sample keeps a point on the very rim inside the grid's area. Where rounding leaves no doubt, a
        // list does without it, and so need not be copied to be cut.
        let block = match window.heights_for(graph.heights(port)) {
            Some(heights) => Block { grid: cover.grow(1), levels: Levels::cover(heights, step) },
            None if cover.area() == window.area && !graph.layer(port).raster => Block::flat(cover),
            None => Block::flat(cover.grow(1)),
        };
        Self { port, block: Some(block) }
    }

    /// What a stage wants of each input to make a block. Inputs that have a reach get `padding` more samples.
    pub(crate) fn of_stage(graph: &Graph, node: &Node, own: Block, padding: usize) -> Vec<Self> {
        let of_read = |port: Port, reach: Reach| {
            // A stage may rely on an input with no reach being exactly its own grid.
            let padding = if reach == Reach::NONE { 0 } else { padding };
            let mut grid = reach.grid(own.grid)?;
            // Only a raster that is made on the spot may do without what is too small for its step.
            if let Domain::Tiles(tiles) = graph.node(port.stage).domain()
                && grid.step > tiles.coarsest_reader()
                && (node.is_cached() || node.layers.iter().any(|layer| !layer.raster))
            {
                grid = Grid::cover(grid.area(), tiles.coarsest_reader());
            }
            let levels = match graph.heights(port) {
                Some(_) if node.depth().is_some() => reach.levels(own.levels).grow(padding),
                // A flat stage sees all of an input's depth.
                Some(heights) => Levels::cover(heights, grid.step),
                None => Levels::none(grid.step),
            };
            Some(Block { grid: grid.grow(padding), levels })
        };
        node.reads.iter().map(|(port, reach)| Self { port: *port, block: of_read(*port, *reach) }).collect()
    }
}

/// A stage's number, and the bits of the step that it runs at.
pub(crate) type RunId = (usize, u64);

/// A stage has no more outputs than its mask of wanted ones has bits.
pub(crate) const MAX_OUTPUTS: usize = u8::BITS as usize;

/// One run of one stage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    /// The union of all that is wanted of it.
    pub(crate) block: Block,
    /// How many demands each output serves, so that it can be dropped after the last.
    pub(crate) readers: [u32; MAX_OUTPUTS],
}

/// The runs that some demands need.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    runs: BTreeMap<RunId, Run>,
}

impl Schedule {
    pub(crate) fn plan(graph: &Graph, demands: &[Demand], padding: usize) -> Self {
        let mut schedule = Self::default();
        demands.iter().for_each(|demand| schedule.add(graph, demand));
        // Every reader of a stage comes later in the order, so its block is complete by the time that it is reached.
        for (stage, node) in graph.in_order().rev().filter(|(_, node)| !node.is_cached()) {
            let blocks: Vec<Block> = schedule.runs_of(stage).map(|(_, run)| run.block).collect();
            for block in blocks {
                Demand::of_stage(graph, node, block, padding)
                    .iter()
                    .for_each(|demand| schedule.add(graph, demand));
            }
        }
        schedule
    }

    fn add(&mut self, graph: &Graph, Demand { port, block }: &Demand) {
        let Some(block) = block.map(|block| block.grow(graph.layer(*port).apron)) else { return };
        let id = (port.stage, block.grid.step.to_bits());
        let run = self.runs.entry(id).or_insert(Run { block, readers: [0; MAX_OUTPUTS] });
        run.block = run.block.union(block);
        run.readers[port.output] += 1;
    }

    /// A stage's runs, one for each step.
    pub(crate) fn runs_of(&self, stage: usize) -> impl Iterator<Item = (RunId, Run)> {
        self.runs.range((stage, 0)..(stage + 1, 0)).map(|(id, run)| (*id, *run))
    }

    /// Refuses a schedule that would hold too many samples at once, before any of it runs.
    pub(crate) fn check_limits(&self, graph: &Graph) -> Result<()> {
        for (stage, node) in graph.in_order().rev() {
            for (_, run) in self.runs_of(stage) {
                if (0..node.layers.len()).any(|output| run.wants(output) && node.layers[output].raster) {
                    run.block.check_size(node)?;
                }
            }
        }
        Ok(())
    }
}

impl Run {
    pub(crate) fn wants(&self, output: usize) -> bool {
        self.readers[output] > 0
    }

    /// A bit for each output that is read.
    pub(crate) fn wanted(&self) -> u8 {
        (0..MAX_OUTPUTS).fold(0, |bits, output| bits | u8::from(self.wants(output)) << output)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{compile, seeded, stages, text, windows};

    /// Every demand that a tree walk would make, with nothing shared.
    fn unshared(graph: &Graph, demand: Demand, all: &mut Vec<Demand>) {
        all.push(demand);
        let node = graph.node(demand.port.stage);
        if !node.is_cached() {
            for input in Demand::of_stage(graph, node, demand.block.unwrap(), 0) {
                unshared(graph, input, all);
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(96))]

        #[test]
        fn each_run_is_exactly_the_union_of_what_a_tree_walk_wants(stages in stages(), window in windows()) {
            let graph = compile(&text(&stages));
            let root = Demand::of_window(&graph, graph.port("out").unwrap(), window, window.grid.step);
            let mut all = Vec::new();
            unshared(&graph, root, &mut all);
            let mut expected: BTreeMap<RunId, Block> = BTreeMap::new();
            for (stage, block) in all.iter().map(|demand| (demand.port.stage, demand.block.unwrap())) {
                let union = expected.entry((stage, block.grid.step.to_bits())).or_insert(block);
                *union = union.union(block);
            }
            let planned = Schedule::plan(&graph, &[root], 0).runs.into_iter().map(|(id, run)| (id, run.block));
            prop_assert_eq!(planned.collect::<BTreeMap<_, _>>(), expected);
        }
    }

    #[test]
    fn a_block_that_is_too_large_is_refused_by_its_stage_s_name() {
        let graph = compile(r#""wide": Source(), "out": Smear(a: "wide", b: "wide", reach: 200)"#);
        let window = Window::new(ecotone_core::Rect::new(0.0, 0.0, 1.0, 1.0), 0.01);
        let root = Demand::of_window(&graph, graph.port("out").unwrap(), window, 0.01);
        let error = Schedule::plan(&graph, &[root], 0).check_limits(&graph).unwrap_err().to_string();
        assert!(error.starts_with("stage `wide`: 40103 x 40103 samples"), "{error}");
    }
}
