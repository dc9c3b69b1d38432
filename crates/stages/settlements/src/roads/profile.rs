//! From a route to a road: a smooth line, its heights, and its crossings.

use std::ops::Range;

use ecotone_core::Vertex;
use ecotone_sampling::{resampled, smoothed};

use crate::roads::Way;
use crate::roads::country::Country;

/// A bridge's deck is this many metres above the water, where the grade allows.
const HEADROOM: f32 = 1.6;

/// How a river is crossed. The order is the legend's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Crossing {
    Bridge,
    Ford,
}

pub(crate) struct Road {
    pub(crate) line: Vec<Vertex>,
    /// The segments of each crossing, in order.
    pub(crate) crossings: Vec<(Range<usize>, Crossing)>,
}

/// The road along a route whose two ends have their heights. `None` if smoothing has left it too
/// short to climb between them, or has moved it into the sea.
pub(crate) fn build(route: &[Vertex], way: &Way, country: &Country<'_>) -> Option<Road> {
    let spacing = 0.375 * country.grid.step;
    let mut line = resampled(&smoothed(resampled(route, spacing), 9), spacing);
    let last = line.len() - 1;
    let mut pins: Vec<Option<f32>> =
        line.iter().map(|it| country.place_at(it).map(|place| place.z)).collect();
    (pins[0], pins[last]) = (Some(line[0].z), Some(line[last].z));
    for vertex in &mut line {
        let (x, y) = country.ground.clamp(vertex.x, vertex.y);
        (vertex.z, vertex.width) = (country.ground.sample(x, y), way.width);
    }
    let mut wanted: Vec<f32> = smoothed(line.clone(), 16).iter().map(|vertex| vertex.z).collect();

    let outside = |at: usize| country.river_near(&line[at]).map_or(f32::MAX, |(_, outside)| outside);
    let is_wet = |at: &usize| outside(*at) < 0.7 * spacing as f32;
    let wet: Vec<usize> = (0..=last).filter(is_wet).collect();
    let (mut floors, mut rivers) = (vec![country.sea; line.len()], Vec::new());
    for run in wet.chunk_by(|a, b| b - a <= 3) {
        let (river, _) = country.river_near(&line[run[run.len() / 2]])?;
        let (span, fords) = (run[0]..=run[run.len() - 1], river.depth <= way.ford);
        wanted[span.clone()].fill(river.z);
        floors[span.clone()].fill(river.z + if fords { 0.0 } else { HEADROOM });
        rivers.push((span, river.z, fords));
    }

    // A hair under the limit, so that rounding cannot take it over.
    let rises: Vec<f32> =
        line.windows(2).map(|pair| 0.995 * way.grade * pair[0].distance(&pair[1]) as f32).collect();
    let [highest, lowest] =
        [1.0, -1.0].map(|up: f32| within(pins.iter().map(|pin| pin.unwrap_or(up * 1e30)), &rises, up));
    if lowest.iter().zip(&highest).any(|(lowest, highest)| lowest > highest) {
        return None;
    }
    // The mean of two lines that keep the grade keeps it, and so do the greater and the lesser of two.
    let [cut, filled] = [1.0, -1.0].map(|up| within(wanted.iter().copied(), &rises, up));
    let floors = within(floors.into_iter(), &rises, -1.0);
    let levels: Vec<f32> = (0..=last)
        .map(|at| ((cut[at] + filled[at]) / 2.0).max(floors[at]).clamp(lowest[at], highest[at]))
        .collect();

    let mut crossings: Vec<(Range<usize>, Crossing)> = Vec::new();
    for (span, water, fords) in rivers {
        // It runs on to where the bank has risen to meet it.
        let is_ashore = |at: &usize| outside(*at) > 1.0 + ((levels[*at] - water) / 0.5).min(12.0);
        let from = (0..*span.start()).rev().find(is_ashore).unwrap_or(0);
        let to = (span.end() + 1..=last).find(is_ashore).unwrap_or(last);
        let from = from.max(crossings.last().map_or(0, |(before, _)| before.end));
        let kind =
            if fords && levels[*span.start()] < water + 0.7 { Crossing::Ford } else { Crossing::Bridge };
        crossings.extend((from < to).then_some((from..to, kind)));
    }
    line.iter_mut().zip(levels).for_each(|(vertex, level)| vertex.z = level);
    Some(Road { line, crossings })
}

/// The highest line under `levels` that changes by no more than `rises` between points; with `up` at -1, the lowest over them.
fn within(levels: impl Iterator<Item = f32>, rises: &[f32], up: f32) -> Vec<f32> {
    let mut levels: Vec<f32> = levels.map(|level| up * level).collect();
    for (at, rise) in rises.iter().enumerate() {
        levels[at + 1] = levels[at + 1].min(levels[at] + rise);
    }
    for (at, rise) in rises.iter().enumerate().rev() {
        levels[at] = levels[at].min(levels[at + 1] + rise);
    }
    levels.into_iter().map(|level| up * level).collect()
}
