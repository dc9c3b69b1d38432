//! From a route to a road: a smooth line, its heights, and its crossings.
//!
//! The heights, or vertical alignment, balance cut and fill. The highest line under the ground that keeps the grade is
//! all cutting, and the lowest over it is all embankment. The road is their mean, lifted over water, and held to the
//! heights that can still reach its ends. The mean of two lines that keep the grade keeps it, and so do the greater and
//! the lesser of two.

use std::ops::{Range, RangeInclusive};

use ecotone_core::Vertex;
use ecotone_sampling::{resampled, smoothed};

use crate::roads::cost_surface::CostSurface;
use crate::roads::way::Way;

/// The cells between a road's points.
const SPACING: f64 = 0.375;
/// The passes of smoothing that round a route's corners.
const LINE_SMOOTHING: usize = 9;
/// The passes that take small bumps out of the ground under it.
const GROUND_SMOOTHING: usize = 16;
/// The share of the grade that is used: a hair under the limit, so that rounding cannot take it over.
const GRADE_SHARE: f32 = 0.995;
/// A height that binds nothing, in metres.
const UNBOUNDED: f32 = 1e30;

/// A point within this many spacings of a river is wet. Over a half, no river slips between two points.
const WET_SPACINGS: f32 = 0.7;
/// Wet points up to this many apart are one crossing.
const MAX_WET_GAP: usize = 3;
/// A bridge's deck is this many metres above the water, where the grade allows.
const HEADROOM: f32 = 1.6;
/// A road that cannot get down to this many metres above the water bridges what it could have forded.
const MAX_FORD_HEIGHT: f32 = 0.7;
/// A crossing runs on this many metres beyond the water, and then until a bank of [`BANK_SLOPE`] would meet it.
const MIN_ABUTMENT: f32 = 1.0;
const BANK_SLOPE: f32 = 0.5;
/// The most metres that the bank adds.
const MAX_BANK_WIDTH: f32 = 12.0;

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

impl Road {
    /// In metres, seen from above.
    pub(crate) fn length(&self) -> f64 {
        self.line.windows(2).map(|pair| pair[0].distance(&pair[1])).sum()
    }
}

/// The points of a road that are in one river.
struct WetStretch {
    points: RangeInclusive<usize>,
    /// The height of the water.
    level: f32,
    is_fordable: bool,
}

/// The road along a route whose two ends have their heights. `None` if smoothing has left it too
/// short to climb between them.
pub(crate) fn build(route: &[Vertex], way: &Way, surface: &CostSurface<'_>) -> Option<Road> {
    let line = rounded(route, surface);
    let mut pins = pins_in_places(&line, surface);
    for end in [0, line.len() - 1] {
        pins[end] = Some(line[end].z);
    }
    graded(line, &pins, way, surface)
}

/// The metres between a road's points.
pub(crate) fn spacing(surface: &CostSurface<'_>) -> f64 {
    SPACING * surface.grid.step
}

/// A route with its corners rounded, and its points evenly spread.
pub(crate) fn rounded(route: &[Vertex], surface: &CostSurface<'_>) -> Vec<Vertex> {
    resampled(&smoothed(resampled(route, spacing(surface)), LINE_SMOOTHING), spacing(surface))
}

/// The road along a line, some of whose points must have given heights. `None` if those need more than the grade.
pub(crate) fn graded(
    mut line: Vec<Vertex>,
    pins: &[Option<f32>],
    way: &Way,
    surface: &CostSurface<'_>,
) -> Option<Road> {
    for vertex in &mut line {
        let (x, y) = surface.ground.clamp(vertex.x, vertex.y);
        vertex.z = surface.ground.sample(x, y);
        vertex.width = way.width;
    }
    let stretches = wet_stretches(&line, spacing(surface), way, surface)?;
    let heights = align(&line, pins, &stretches, way.grade, surface.sea)?;
    for (vertex, height) in line.iter_mut().zip(heights) {
        vertex.z = height;
    }
    Some(Road { crossings: crossings(&line, &stretches, surface), line })
}

/// The height of each point that is on the level ground of a place.
pub(crate) fn pins_in_places(line: &[Vertex], surface: &CostSurface<'_>) -> Vec<Option<f32>> {
    line.iter().map(|point| surface.place_at(point).map(|place| surface.places[place].z)).collect()
}

/// The metres from a point to the edge of the nearest river.
fn to_river(point: &Vertex, surface: &CostSurface<'_>) -> f32 {
    surface.river_near(point).map_or(f32::MAX, |(_, outside)| outside)
}

fn wet_stretches(
    line: &[Vertex],
    spacing: f64,
    way: &Way,
    surface: &CostSurface<'_>,
) -> Option<Vec<WetStretch>> {
    let wet: Vec<usize> =
        (0..line.len()).filter(|at| to_river(&line[*at], surface) < WET_SPACINGS * spacing as f32).collect();
    let stretches = wet.chunk_by(|a, b| b - a <= MAX_WET_GAP).map(|run| {
        let (river, _) = surface.river_near(&line[run[run.len() / 2]])?;
        Some(WetStretch {
            points: run[0]..=run[run.len() - 1],
            level: river.z,
            is_fordable: river.depth <= way.ford,
        })
    });
    stretches.collect()
}

/// The road's height at each point of a line that lies on the ground. `None` if the `pins` need more than the grade.
fn align(
    line: &[Vertex],
    pins: &[Option<f32>],
    stretches: &[WetStretch],
    grade: f32,
    sea: f32,
) -> Option<Vec<f32>> {
    let rises: Vec<f32> =
        line.windows(2).map(|pair| GRADE_SHARE * grade * pair[0].distance(&pair[1]) as f32).collect();
    let highest = highest_under(pins.iter().map(|pin| pin.unwrap_or(UNBOUNDED)), &rises);
    let lowest = lowest_over(pins.iter().map(|pin| pin.unwrap_or(-UNBOUNDED)), &rises);
    if lowest.iter().zip(&highest).any(|(lowest, highest)| lowest > highest) {
        return None;
    }

    let mut ground: Vec<f32> =
        smoothed(line.to_vec(), GROUND_SMOOTHING).iter().map(|vertex| vertex.z).collect();
    let mut floors = vec![sea; line.len()];
    for WetStretch { points, level, is_fordable } in stretches {
        ground[points.clone()].fill(*level);
        floors[points.clone()].fill(level + if *is_fordable { 0.0 } else { HEADROOM });
    }
    let cut = highest_under(ground.iter().copied(), &rises);
    let filled = lowest_over(ground.iter().copied(), &rises);
    let floors = lowest_over(floors.into_iter(), &rises);
    let heights = (0..line.len())
        .map(|at| ((cut[at] + filled[at]) / 2.0).max(floors[at]).clamp(lowest[at], highest[at]));
    Some(heights.collect())
}

/// The bridge or the ford over each wet stretch of a graded line.
fn crossings(
    line: &[Vertex],
    stretches: &[WetStretch],
    surface: &CostSurface<'_>,
) -> Vec<(Range<usize>, Crossing)> {
    let last = line.len() - 1;
    let mut crossings: Vec<(Range<usize>, Crossing)> = Vec::new();
    for WetStretch { points, level, is_fordable } in stretches {
        let is_ashore = |at: &usize| {
            let bank = ((line[*at].z - level) / BANK_SLOPE).min(MAX_BANK_WIDTH);
            to_river(&line[*at], surface) > MIN_ABUTMENT + bank
        };
        let from = (0..*points.start()).rev().find(is_ashore).unwrap_or(0);
        let from = from.max(crossings.last().map_or(0, |(before, _)| before.end));
        let to = (points.end() + 1..=last).find(is_ashore).unwrap_or(last);
        if from < to {
            let fords = *is_fordable && line[*points.start()].z < level + MAX_FORD_HEIGHT;
            crossings.push((from..to, if fords { Crossing::Ford } else { Crossing::Bridge }));
        }
    }
    crossings
}

/// The highest line under `heights` that changes by no more than `rises` between points.
fn highest_under(heights: impl Iterator<Item = f32>, rises: &[f32]) -> Vec<f32> {
    let mut heights: Vec<f32> = heights.collect();
    for (at, rise) in rises.iter().enumerate() {
        heights[at + 1] = heights[at + 1].min(heights[at] + rise);
    }
    for (at, rise) in rises.iter().enumerate().rev() {
        heights[at] = heights[at].min(heights[at + 1] + rise);
    }
    heights
}

/// The lowest such line over them.
fn lowest_over(heights: impl Iterator<Item = f32>, rises: &[f32]) -> Vec<f32> {
    highest_under(heights.map(|height| -height), rises).into_iter().map(|height| -height).collect()
}
