//! Whether a formula would leave a step where a wrapping world's edges join.
//!
//! Positions are wrapped before a formula sees them, so it always repeats. It is seamless if it also has the same value at
//! both edges, which is tried all along them, with inputs of every size.

use ecotone_core::math::libm;
use ecotone_core::{Error, Key, Result, WorldInfo};

use super::program::{LANES, Program, Source};

/// The runs of [`LANES`] spots that are tried along an edge.
const RUNS: usize = 64;
/// Inputs are tried at either sign, and at sizes from 10 to the first of these to 10 to the second.
const MAGNITUDES: [f64; 2] = [-2.0, 4.0];
/// Two values agree if they differ by less than this share of how far the formula swings between the edges, beyond rounding.
const TOLERANCE: f32 = 1e-4;
/// The lines across the world on which that swing is measured.
const LINES: u8 = 7;

pub(super) fn check(program: &Program, world: WorldInfo) -> Result<()> {
    let Some(bounds) = world.bounds else { return Ok(()) };
    for (axis, _, bytes) in &program.sources {
        let (name, side, period, length) = match (axis, world.wrap.x, world.wrap.y) {
            (Source::X, Some(period), _) => ("x", "world_width", period, bounds.height()),
            (Source::Y, _, Some(period)) => ("y", "world_height", period, bounds.width()),
            _ => continue,
        };
        let lines: Vec<Vec<f32>> = (0..=LINES)
            .map(|line| along_edge(program, *axis, period * f64::from(line) / f64::from(LINES), length))
            .collect();
        let ends = |spot: usize| (lines[0][spot], lines[usize::from(LINES)][spot]);
        let step = |spot: &usize| (ends(*spot).0 - ends(*spot).1).abs();
        let is_seam = |spot: &usize| {
            let swing = lines.iter().map(|line| (line[*spot] - lines[0][*spot]).abs()).fold(0.0, f32::max);
            step(spot) > TOLERANCE * swing + f32::EPSILON * 8.0 * lines[0][*spot].abs().max(1.0)
        };
        if let Some((near, far)) =
            (0..RUNS * LANES).filter(is_seam).max_by(|a, b| step(a).total_cmp(&step(b))).map(ends)
        {
            let message = format!(
                "the world wraps, and this would leave a seam: it can be {near} at {name} = 0 but {far} at {name} = {period}; keep it clear of the edges, or use what repeats, such as `sin(tau * {name} / {side})`"
            );
            return Err(Error::new(message).within(bytes.clone()));
        }
    }
    Ok(())
}

/// The formula's values where one axis is at `edge`, and the other runs from 0 to `length`.
fn along_edge(program: &Program, axis: Source, edge: f64, length: f64) -> Vec<f32> {
    let mut results = vec![0.0; RUNS * LANES];
    let mut registers = program.registers();
    for (first, run) in (0..).step_by(LANES).zip(results.chunks_mut(LANES)) {
        program.run(&mut registers, run, |source, values| {
            for (spot, value) in (first..).zip(values) {
                *value = match source {
                    Source::Input(input) => trial_value(Key::default().at(spot, input as i64)),
                    _ if source == axis => edge,
                    _ => length * spot as f64 / (RUNS * LANES) as f64,
                };
            }
        });
    }
    results
}

fn trial_value(key: Key) -> f64 {
    let [least, most] = MAGNITUDES;
    libm::exp10(least + (most - least) * f64::from(key.unit())).copysign(f64::from(key.with(0).unit()) - 0.5)
}
