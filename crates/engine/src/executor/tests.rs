use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecotone_core::{Field, Grid, Rect, Window};
use proptest::prelude::*;

use crate::testing::{Pyramid, compile, seeded, stages, text, windows};
use crate::{Cache, Error, Executor, Layers, Monitor, Plan, Result};

fn make(executor: &Executor, name: &str, window: Window) -> Result<Layers> {
    executor.piece(&[name.to_owned()], window, &|ports, step, window| {
        executor.evaluate(ports, step, window, None)
    })
}

fn field(executor: &Executor, name: &str, window: Window) -> Field {
    make(executor, name, window).unwrap().get::<Field>(name).unwrap().clone()
}

/// An executor that counts the runs of the stage `out`. It has to run on one thread.
fn counting(executor: Executor) -> (Executor, Arc<AtomicUsize>) {
    let (runs, was_running) = (Arc::new(AtomicUsize::new(0)), AtomicUsize::new(0));
    let counted = Arc::clone(&runs);
    let monitor = Monitor::with_listener(move |monitor| {
        let running = monitor.progress().stages.iter().filter(|(stage, _)| stage == "out").count();
        counted.fetch_add(
            running.saturating_sub(was_running.swap(running, Ordering::Relaxed)),
            Ordering::Relaxed,
        );
    });
    (executor.with_monitor(monitor), runs)
}

/// A `Pyramid` at one level with no tiles at all: each level is made in one piece, with room to spare.
fn plain_pyramid(executor: &Executor, grid: Grid, halo: u32, levels: u32) -> Field {
    let padded = grid.grow(halo as usize);
    let coarser_grid = Grid::cover(padded.area(), 2.0 * grid.step).grow(2);
    let coarser = (levels > 1).then(|| plain_pyramid(executor, coarser_grid, halo, levels - 1));
    let input = field(executor, "a", Window::from(padded).closed());
    Pyramid::level(padded, halo, &input, coarser.as_ref()).view(grid)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn chunks_in_any_order_and_under_any_budget_make_up_the_whole(
        stages in stages(),
        window in windows(),
        chunk in 5_usize..20,
        budget in prop::sample::select(vec![0, 20_000, 1 << 24]),
    ) {
        let whole = field(&Executor::new(compile(&text(&stages)), Cache::default()), "out", window);
        let executor = Executor::new(compile(&text(&stages)), Cache::new(budget));
        let plan = Plan::new(window, vec!["out".to_owned()], chunk);
        executor.prepare(&plan).unwrap();
        let chunks: Vec<_> = plan.chunks().collect();
        let parts = chunks.iter().rev().map(|chunk| make(&executor, "out", chunk.window).unwrap());
        let stitched = Layers::stitch(window, parts.collect());
        prop_assert_eq!(stitched.get::<Field>("out").unwrap().to_vec(), whole.to_vec());
        prop_assert!(executor.cache().bytes() <= budget);
    }

    #[test]
    fn tiles_give_what_one_piece_a_level_would(
        window in windows(),
        samples in 1_u32..20,
        halo in 0_u32..5,
        levels in 1_u32..5,
        level in 0_u32..4,
    ) {
        let stages = format!(r#""a": Source(), "out": Pyramid(a: "a", samples: {samples}, halo: {halo}, levels: {levels})"#);
        let executor = Executor::new(compile(&stages), Cache::default());
        let level = level % levels;
        let step = Pyramid::STEP * f64::from(1 << level);
        let window = Window::new(window.area.grow(step), step);
        let plain = plain_pyramid(&executor, window.grid, halo, levels - level);
        prop_assert_eq!(field(&executor, "out", window).to_vec(), plain.to_vec());
    }
}

#[test]
fn a_tile_is_made_once_and_many_levels_cost_little_even_with_no_cache() {
    let stages = r#""a": Source(), "out": Pyramid(a: "a", samples: 16, halo: 4, levels: 20)"#;
    let window = Window::new(Rect::new(-8.0, -8.0, 8.0, 8.0), 2.0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (budget, second_time) in [(1 << 24, 0), (0, 1)] {
        let (executor, runs) = counting(Executor::new(compile(stages), Cache::new(budget)));
        pool.install(|| field(&executor, "out", window));
        // Four tiles meet at the origin, on every level.
        assert_eq!(runs.swap(0, Ordering::Relaxed), 4 * 20);
        pool.install(|| field(&executor, "out", window));
        assert_eq!(runs.load(Ordering::Relaxed), second_time * 4 * 20);
    }
}

#[test]
fn a_run_that_is_cancelled_inside_a_stage_leaves_nothing_in_the_cache() {
    let (stages, window) =
        (r#""a": Source(), "out": Mean(a: "a")"#, Window::new(Rect::new(0.0, 0.0, 4.0, 4.0), 1.0));
    let executor = Executor::new(compile(stages), Cache::default());
    let monitor = Monitor::with_listener(|monitor| {
        if monitor.progress().stages.contains(&("out".to_owned(), 0.3)) {
            assert_eq!(monitor.progress().to_string(), "out 30%");
            monitor.cancel();
        }
    });
    assert!(matches!(
        make(&executor.clone().with_monitor(monitor.clone()), "out", window),
        Err(Error::Cancelled)
    ));
    assert_eq!((monitor.progress().stages, executor.cache().bytes()), (Vec::new(), 0));
    let fresh = Executor::new(compile(stages), Cache::default());
    assert_eq!(field(&executor, "out", window).to_vec(), field(&fresh, "out", window).to_vec());
}
