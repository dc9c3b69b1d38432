//! Finds the first of a seed's worlds whose start is as the pipeline asks.
//!
//! Moving the origin would move every formula, drawing and file with it. Drawing the world again leaves those where they are.

use ecotone_core::{Field, Rect, Window};
use ecotone_engine::{Cache, Error, Executor, Graph, Result};
use ecotone_pipeline::{Files, Pipeline, StartNeed};

/// The most worlds that are tried.
const MAX_DRAWS: u32 = 300;
/// The most of them that may be refused for the last of several needs, which is the one that costs the most to judge.
const MAX_LATE_REFUSALS: u32 = 100;

pub(super) fn find(pipeline: Pipeline, files: &dyn Files, cache: &Cache) -> Result<Executor> {
    let needs = pipeline.start();
    // For each need, the worlds that were refused for it.
    let mut refusals = vec![0; needs.len()];
    let mut drawn = pipeline;
    while drawn.redraws < MAX_DRAWS
        && refusals.iter().skip(1).last().is_none_or(|count| *count < MAX_LATE_REFUSALS)
    {
        let executor = Executor::new(Graph::compile(drawn.clone(), files)?, cache.clone());
        match first_unmet(&executor, &needs)? {
            Some(number) => refusals[number] += 1,
            None => return Ok(executor),
        }
        drawn.redraws += 1;
    }
    // All that came as far as this one failed it.
    let number = refusals.iter().rposition(|count| *count > 0).unwrap_or_default();
    let message =
        format!("it is not met in any of the {} worlds that were tried for it; widen it", refusals[number]);
    Err(Error::Load(Vec::from_iter(drawn.start_problem(number, ecotone_core::Error::new(message)))))
}

fn first_unmet(executor: &Executor, needs: &[StartNeed]) -> Result<Option<usize>> {
    let world = executor.graph().world();
    let [x, y] = world.bounds.map_or([0.0; 2], |bounds| bounds.middle());
    for (number, need) in needs.iter().enumerate() {
        let port = executor.graph().port(&need.of)?;
        let window =
            Window::new(Rect::new(x, y, x + world.step, y + world.step).grow(need.around), world.step);
        executor.warm_up([port])?;
        let layers = executor.evaluate(&[port], world.step, window, None)?;
        let mut values = layers.iter().filter_map(|layer| layer.get()).flat_map(Field::values);
        if !values.all(|value| (need.within.min..=need.within.max).contains(&f64::from(value))) {
            return Ok(Some(number));
        }
    }
    Ok(None)
}
