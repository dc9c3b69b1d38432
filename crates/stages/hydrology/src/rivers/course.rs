//! From chains of cells to smooth, winding rivers, seen from above.
//!
//! A channel's size follows hydraulic geometry: its width goes with the square root of the discharge, and its depth
//! with the power of 0.4. The line is smoothed, swung into meanders, and ended on the river that it joins.

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{Field, Key, Result, Site, Vertex};
use ecotone_sampling::{Nearby, resampled, smoothed};

use crate::progress::Progress;
use crate::rivers::drawn::Guides;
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
/// A loop is at least this many widths long, and is looked for up to this many points downstream.
const MIN_LOOP_WIDTHS: f64 = 3.0;
const MAX_LOOP_POINTS: usize = 96;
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

/// The end of a side stream that reached its river sooner than its cells did. A stream that ran into that takes it over.
#[derive(Default)]
struct Remnant {
    line: Vec<Vertex>,
    /// The stem that it leads to.
    river: usize,
}

/// The course of each stem. A stem comes after the one that it joins, so it can end on that one's final line.
pub(crate) fn trace(
    stems: &mut [Stem],
    channel: &Channel,
    Guides { ground, pins, .. }: &Guides,
    key: Key,
    progress: Progress<'_>,
) -> Result<Vec<Course>> {
    let spacing = (ground.grid().step / 2.0).max(MIN_SPACING);
    let pins = &Nearby::new(pins.iter().map(|[x, y]| Site::new(0, 0, *x, *y, 0.0)).collect())?;
    let mut courses = Vec::<Course>::new();
    let mut remnants = Vec::<Remnant>::new();
    let count = stems.len();
    for (number, stem) in stems.iter_mut().enumerate() {
        if number % STEMS_PER_REPORT == 0 {
            progress.at(number as f32 / count as f32)?;
        }
        let line =
            resampled(&off_the_grid(through_cells(stem, channel, ground), |at| stem.is_drawn[at]), spacing);
        let mut line = meander(&line, channel.meander, key.with(number as u64), ground, pins);
        cut_off_loops(&mut line);
        let (mut confluence, mut remnant) = (0, Remnant::default());
        if let Mouth::River(main) = &mut stem.mouth {
            while let Some(further) = take_over(&mut line, number, &mut remnants[*main], &courses[*main].line)
            {
                *main = further;
            }
            (confluence, remnant.line) = join(&mut line, &courses[*main].line);
            remnant.river = *main;
        }
        remnants.push(remnant);
        let mut line = resampled(&line, spacing);
        if stem.is_spring {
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

/// Smooths the steps from cell to cell. The points of a drawn river have none, and stay.
fn off_the_grid(cells: Vec<Vertex>, is_drawn: impl Fn(usize) -> bool) -> Vec<Vertex> {
    let mut line = smoothed(cells.clone(), GRID_SMOOTHING);
    for (at, (vertex, cell)) in line.iter_mut().zip(cells).enumerate() {
        if is_drawn(at) {
            (vertex.x, vertex.y) = (cell.x, cell.y);
        }
    }
    line
}

/// Where a river swings into its own channel, it breaks through the neck and leaves the loop out.
fn cut_off_loops(line: &mut Vec<Vertex>) {
    let mut at = 0;
    while at < line.len() {
        let spacing = line[0].distance(&line[1]).max(MIN_SPACING);
        let reach = f64::from(line[at].width).max(0.75 * spacing);
        // Its next points are near because they are next, so a loop is at least a few times as long as that.
        let later =
            at + (MIN_LOOP_WIDTHS * reach / spacing) as usize + 2..line.len().min(at + MAX_LOOP_POINTS);
        if let Some(neck) = later.rev().find(|other| line[at].distance(&line[*other]) < reach) {
            line.drain(at + 1..neck);
        }
        at += 1;
    }
}

fn taper_to_spring(line: &mut [Vertex]) {
    for (at, vertex) in line.iter_mut().enumerate() {
        let share = SPRING_SIZE + SPRING_GROWTH * smoothstep(0.0, SPRING_POINTS, at as f32);
        vertex.width *= share;
        vertex.depth *= share;
    }
}

/// If a numbered stream ends at its river's remnant, and not at the river, it goes on along that. Returns where it then leads.
fn take_over(
    line: &mut Vec<Vertex>,
    number: usize,
    remnant: &mut Remnant,
    river: &[Vertex],
) -> Option<usize> {
    let end = *line.last().filter(|_| remnant.line.len() > 1 && remnant.river != number)?;
    let [(to_remnant, at), (to_river, _)] = [&remnant.line, river].map(|other| nearest(other, &end));
    (to_remnant < to_river).then(|| {
        line.extend(remnant.line.drain(at..).map(|mut vertex| {
            (vertex.width, vertex.depth) = (end.width, end.depth);
            vertex
        }));
        std::mem::replace(&mut remnant.river, number)
    })
}

/// Ends a side stream on a point of its river. Returns that point's number, and what was cut off the stream.
fn join(line: &mut Vec<Vertex>, main: &[Vertex]) -> (usize, Vec<Vertex>) {
    // The river has moved since their cells met, so the stream may reach it sooner.
    let first_touch = line.iter().skip(1).position(|vertex| {
        let (distance, at) = nearest(main, vertex);
        distance < f64::from(main[at].width + vertex.width) / 2.0 + CONFLUENCE_GAP
    });
    let last = first_touch.map_or(line.len() - 1, |at| at + 1);
    let rest = line.split_off(last + 1);

    let mut end = line[last];
    let (_, confluence) = nearest(main, &end);
    end.x = main[confluence].x;
    end.y = main[confluence].y;
    line.push(end);
    *line = smoothed(resampled(line, main[0].distance(&main[1]).max(1.0)), CONFLUENCE_SMOOTHING);
    (confluence, rest)
}

/// The distance to the nearest of a river's points but its first, and that point's number.
fn nearest(river: &[Vertex], vertex: &Vertex) -> (f64, usize) {
    let distances = river.iter().enumerate().skip(1).map(|(at, other)| (vertex.distance(other), at));
    distances.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0))
}
