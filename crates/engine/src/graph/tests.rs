use proptest::prelude::*;
use proptest::sample::Index;

use super::Graph;
use crate::testing::{Spec, compile, lines, name, seeded, stages, text, try_compile};

/// For each place in the list, whether its stage follows from the one at `changed`, found by one sweep down the list.
fn follows_from(stages: &[Spec], changed: usize) -> Vec<bool> {
    let mut follows = Vec::new();
    for (place, spec) in stages.iter().enumerate() {
        follows.push(place == changed || spec.inputs().iter().any(|input| follows[*input]));
    }
    follows
}

fn number(graph: &Graph, stages: &[Spec], place: usize) -> usize {
    graph.port(&format!("{}.", name(stages, place))).unwrap().stage
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn each_stage_comes_after_its_inputs(stages in stages()) {
        let graph = compile(&text(&stages));
        let order: Vec<&str> = graph.in_order().map(|(_, node)| node.name.as_str()).collect();
        let rank = |place: usize| order.iter().position(|own| *own == name(&stages, place)).unwrap();
        for (place, spec) in stages.iter().enumerate() {
            prop_assert!(spec.inputs().iter().all(|input| rank(*input) < rank(place)));
        }
    }

    #[test]
    fn upstream_and_downstream_agree_with_a_plain_sweep(stages in stages(), pick in any::<Index>()) {
        let (graph, picked) = (compile(&text(&stages)), pick.index(stages.len()));
        let downstream = graph.downstream([number(&graph, &stages, picked)], |_| false);
        let upstream = graph.upstream([number(&graph, &stages, picked)], |_| false);
        for place in 0..stages.len() {
            prop_assert_eq!(downstream[number(&graph, &stages, place)], follows_from(&stages, picked)[place]);
            prop_assert_eq!(upstream[number(&graph, &stages, place)], follows_from(&stages, place)[picked]);
        }
    }

    #[test]
    fn a_change_moves_the_keys_that_it_reaches_and_no_others(stages in stages(), pick in any::<Index>()) {
        let (mut changed, picked) = (stages.clone(), pick.index(stages.len()));
        changed[picked] = Spec::Source { salt: 99 };
        let (before, after) = (compile(&text(&stages)), compile(&text(&changed)));
        for (place, follows) in follows_from(&stages, picked).into_iter().enumerate() {
            let stage = number(&before, &stages, place);
            prop_assert_eq!(before.node(stage).key != after.node(stage).key, follows);
        }
        prop_assert_ne!(before.fingerprint(), after.fingerprint());
    }

    #[test]
    fn how_a_pipeline_is_written_is_no_part_of_its_fingerprint(stages in stages()) {
        let reversed: Vec<String> = lines(&stages).into_iter().rev().collect();
        let respelt = reversed.join("// a comment\n").replace("salt: 0", "colour: None").replace(", coarse: 0", ".0");
        prop_assert_eq!(compile(&respelt).fingerprint(), compile(&text(&stages)).fingerprint());
    }

    #[test]
    fn a_loop_is_refused_with_its_stages(stages in stages()) {
        // The first stage is made to read the last.
        let mut all = lines(&stages);
        all[0] = format!("{:?}: Mean(a: \"out\"),", name(&stages, 0));
        match try_compile(&all.concat()) {
            Ok(_) => prop_assert!(!follows_from(&stages, 0)[stages.len() - 1]),
            Err(error) => prop_assert!(error.to_string().contains("cycle") && error.to_string().contains("out -> ")),
        }
    }
}

#[test]
fn a_colour_moves_the_palette_and_only_the_keys_of_stages_with_no_version() {
    let [red, blue] = ["#ff0000", "#0000ff"].map(|colour| {
        compile(&format!(
            r#""a": Source(colour: "{colour}"), "b": Smear(a: "a", b: "a", reach: 1), "out": Mean(a: "b")"#
        ))
    });
    let moved: Vec<_> =
        red.nodes().zip(blue.nodes()).map(|(a, b)| (a.key != b.key, a.palette != b.palette)).collect();
    assert_eq!(moved, [(false, true), (false, true), (true, true)]);
}

#[test]
fn swapping_two_inputs_moves_the_key() {
    let [one, other] = [["a", "b"], ["b", "a"]].map(|[a, b]| {
        compile(&format!(r#""a": Source(), "b": Source(), "out": Smear(a: "{a}", b: "{b}", reach: 1)"#))
    });
    assert_ne!(one.node(2).key, other.node(2).key);
}

#[test]
fn the_wrapping_variant_leaves_out_what_refuses_it_and_all_after_that() {
    let graph = compile(
        r#""a": Source(), "b": Mean(a: "a"), "c": Smear(a: "a", b: "a", reach: 1), "out": Smear(a: "b", b: "c", reach: 1)"#,
    );
    let wrapped = graph.wrapped().unwrap();
    assert!(wrapped.world().wrap.x.is_some() && wrapped.world().wrap.y.is_some());
    assert_eq!(wrapped.nodes().map(|node| node.name.as_str()).collect::<Vec<_>>(), ["a", "c"]);
}
