//! From chains of cells to smooth, winding rivers, seen from above.
//!
//! A channel's size follows hydraulic geometry: its width goes with the square root of the discharge, and its depth
//! with the power of 0.4. The line is smoothed, swung into meanders, and ended on the river that it joins.

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{Field, Key, Result, Vertex};
use ecotone_sampling::{resampled, smoothed};

use crate::progress::Progress;
use crate::rivers::meander::meander;
use crate::rivers::network::{Mouth, Stem};
use crate::rivers::polyline::height_at;

/// The widest river, in metres.
const MAX_WIDTH: f32 = 400.0;
/// Depth grows with the discharge to this power.
const DEPTH_EXPONENT: f32 = 0.4;
/// A lake's outflow may carry very little. It is sized for at least this share of a spring's discharge.
const MIN_DISCHARGE_SHARE: f32 = 0.3;
/// Points are half a cell apart, but at least this many metres.
const MIN_SPACING: f64 = 2.5;
/// The passes of smoothing that hide the grid's eight directions.
const GRID_SMOOTHING: usize = 4;
/// The passes that round a side stream's turn into its river.
const CONFLUENCE_SMOOTHING: usize = 3;
/// A side stream has reached its river when their banks are this many metres apart.
const CONFLUENCE_GAP: f64 = 3.0;
/// A river's share of its full size at its spring, and the rest, which it gains over [`SPRING_POINTS`].
const SPRING_SIZE: f32 = 0.3;
const SPRING_GROWTH: f32 = 0.7;
const SPRING_POINTS: f32 = 24.0;
/// The rivers that are shaped between two reports of progress.
const STEMS_PER_REPORT: usize = 16;

/// The settings that shape a channel.
pub(crate) struct Channel {
    /// The km² that drain through a spring.
    pub(crate) source: f32,
    /// The width and the depth of a river that drains 1 km², in metres.
    pub(crate) width: f32,
    pub(crate) depth: f32,
    /// The strength of meanders.
    pub(crate) meander: f32,
}

/// One river's points, downstream.
pub(crate) struct Course {
    pub(crate) line: Vec<Vertex>,
    /// If it ends in a river, the point of that river that it ends on. This is never the first.
    pub(crate) confluence: usize,
}

/// The course of each stem. A stem comes after the one that it joins, so it can end on that one's final line.
pub(crate) fn trace(
    stems: &[Stem],
    channel: &Channel,
    ground: &Field,
    key: Key,
    progress: Progress<'_>,
) -> Result<Vec<Course>> {
    let spacing = (ground.grid().step / 2.0).max(MIN_SPACING);
    let mut courses = Vec::<Course>::new();
    for (number, stem) in stems.iter().enumerate() {
        if number % STEMS_PER_REPORT == 0 {
            progress.at(number as f32 / stems.len() as f32)?;
        }
        let line = resampled(&smoothed(through_cells(stem, channel, ground), GRID_SMOOTHING), spacing);
        let mut line = meander(&line, channel.meander, key.with(number as u64), ground);
        let confluence = match stem.mouth {
            Mouth::River(main) => join(&mut line, &courses[main].line),
            _ => 0,
        };
        let mut line = resampled(&line, spacing);
        if stem.source.is_none() {
            taper_to_spring(&mut line);
        }
        courses.push(Course { line, confluence: confluence.max(1) });
    }
    Ok(courses)
}

/// A point on the ground at each of a stem's cells, with the channel's width and depth.
fn through_cells(stem: &Stem, channel: &Channel, ground: &Field) -> Vec<Vertex> {
    let vertices = stem.cells.iter().map(|&([x, y], discharge)| {
        let discharge = discharge.max(MIN_DISCHARGE_SHARE * channel.source);
        let width = (channel.width * discharge.sqrt()).min(MAX_WIDTH);
        let mut vertex = Vertex::new(x, y, height_at(ground, [x, y].into()), width);
        vertex.depth = channel.depth * libm::powf(discharge, DEPTH_EXPONENT);
        vertex
    });
    vertices.collect()
}

fn taper_to_spring(line: &mut [Vertex]) {
    for (at, vertex) in line.iter_mut().enumerate() {
        let share = SPRING_SIZE + SPRING_GROWTH * smoothstep(0.0, SPRING_POINTS, at as f32);
        vertex.width *= share;
        vertex.depth *= share;
    }
}

/// Ends a side stream on a point of its river, and returns that point's number.
fn join(line: &mut Vec<Vertex>, main: &[Vertex]) -> usize {
    // The river has moved since their cells met, so the stream may reach it sooner.
    let first_touch = line.iter().skip(1).position(|vertex| {
        let (distance, at) = nearest(main, vertex);
        distance < f64::from(main[at].width + vertex.width) / 2.0 + CONFLUENCE_GAP
    });
    let last = first_touch.map_or(line.len() - 1, |at| at + 1);
    line.truncate(last + 1);

    let mut end = line[last];
    let (_, confluence) = nearest(main, &end);
    end.x = main[confluence].x;
    end.y = main[confluence].y;
    line.push(end);
    *line = smoothed(resampled(line, main[0].distance(&main[1]).max(1.0)), CONFLUENCE_SMOOTHING);
    confluence
}

/// The distance to the nearest of a river's points but its first, and that point's number.
fn nearest(river: &[Vertex], vertex: &Vertex) -> (f64, usize) {
    let distances = river.iter().enumerate().skip(1).map(|(at, other)| (vertex.distance(other), at));
    distances.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0))
}
