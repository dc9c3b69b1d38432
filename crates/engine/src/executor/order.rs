//! The order in which a pass runs its stages, chosen so that few results wait for their readers at once.
//!
//! It is depth first from the outputs, and of a stage's inputs it makes the one with the longest chain behind it first, as
//! compilers do to spare registers (Sethi and Ullman, 1970). So a mask is made just before the stage that reads it, and is not
//! held through all that makes the ground.

use std::cmp::Reverse;

use crate::graph::Graph;

/// Every stage, each after all that it reads in a pass. A cached stage reads nothing there.
pub(super) fn run_order(graph: &Graph) -> Vec<usize> {
    let inputs = |stage: usize| {
        let node = graph.node(stage);
        node.reads.iter().filter(|_| !node.is_cached()).map(|(port, _)| port.stage)
    };
    let mut depths = vec![0_usize; graph.nodes().len()];
    for (stage, _) in graph.in_order() {
        depths[stage] = inputs(stage).map(|input| depths[input] + 1).max().unwrap_or(0);
    }

    // An output is held to the end. So what is only cut from the cache comes last, and before that the lists, which may be huge.
    let mut outputs: Vec<_> = graph.outputs().values().collect();
    outputs.sort_by_key(|port| {
        (graph.node(port.stage).is_cached(), !graph.layer(**port).raster, Reverse(depths[port.stage]))
    });
    let others = graph.in_order().rev().map(|(stage, _)| stage);

    // The top of the stack goes first. A stage is on it once to have its inputs put above it, and once to run.
    let mut stack: Vec<(usize, bool)> =
        outputs.into_iter().map(|port| port.stage).chain(others).rev().map(|stage| (stage, false)).collect();
    let (mut order, mut is_seen) = (Vec::new(), vec![false; depths.len()]);
    while let Some((stage, is_ready)) = stack.pop() {
        if is_ready {
            order.push(stage);
        } else if !std::mem::replace(&mut is_seen[stage], true) {
            stack.push((stage, true));
            let first = stack.len();
            stack.extend(inputs(stage).map(|input| (input, false)));
            stack[first..].sort_by_key(|(input, _)| depths[*input]);
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{compile, seeded, stages, text};

    proptest! {
        #![proptest_config(seeded(96))]

        #[test]
        fn each_stage_runs_once_and_after_what_it_reads(stages in stages()) {
            let graph = compile(&text(&stages));
            let mut has_run = vec![false; graph.nodes().len()];
            for stage in run_order(&graph) {
                let node = graph.node(stage);
                prop_assert!(node.is_cached() || node.reads.iter().all(|(port, _)| has_run[port.stage]));
                prop_assert!(!std::mem::replace(&mut has_run[stage], true));
            }
            prop_assert!(!has_run.contains(&false));
        }
    }

    #[test]
    fn a_shallow_input_waits_for_a_deep_one_on_either_side() {
        for inputs in [r#"a: "mask", b: "deep""#, r#"a: "deep", b: "mask""#] {
            let graph = compile(&format!(
                r#""mask": Source(), "base": Source(), "deep": Smear(a: "base", b: "base", reach: 1), "out": Smear({inputs}, reach: 1)"#
            ));
            let names: Vec<&str> =
                run_order(&graph).into_iter().map(|stage| &graph.node(stage).name[..]).collect();
            assert_eq!(names, ["base", "deep", "mask", "out"]);
        }
    }
}
