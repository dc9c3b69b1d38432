//! From chains of cells to smooth, winding rivers whose surfaces only fall.

use std::f64::consts::TAU;

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{Field, Key, Path, Vertex};
use ecotone_sampling::{Noise, resampled, smoothed};

use crate::rivers::Rivers;
use crate::rivers::lakes::Lakes;
use crate::rivers::network::{Mouth, Stem};

/// The widest river, in metres.
const WIDEST: f32 = 400.0;
/// A meander's length in river widths (Leopold and Wolman, 1960, found 10 to 14), and what small streams add, in metres.
const WAVELENGTH: (f64, f64) = (11.0, 22.0);

pub(crate) fn lay(
    settings: &Rivers,
    ground: &Field,
    lakes: &Lakes,
    stems: &[Stem],
    sea: f32,
    key: Key,
) -> Vec<Path> {
    let height = |x: f64, y: f64| {
        let (x, y) = ground.clamp(x, y);
        ground.sample(x, y)
    };
    let spacing = (ground.grid().step / 2.0).max(2.5);
    // Larger rivers are shaped first, so that each side stream can end on the one that it joins.
    let (mut courses, mut joints) = (Vec::<Vec<Vertex>>::new(), Vec::new());
    for (number, stem) in stems.iter().enumerate() {
        let line = stem.cells.iter().map(|([x, y], discharge)| {
            let discharge = discharge.max(0.3 * settings.source);
            let mut vertex =
                Vertex::new(*x, *y, height(*x, *y), (settings.width * discharge.sqrt()).min(WIDEST));
            vertex.depth = settings.depth * libm::powf(discharge, 0.4);
            vertex
        });
        let line = resampled(&smoothed(line.collect(), 4), spacing);
        let mut line = meander(line, settings.meander, key.with(number as u64), &height);
        joints.push(if let Mouth::River(main) = stem.mouth { join(&mut line, &courses[main]) } else { 0 });
        let mut line = resampled(&line, spacing);
        if stem.source.is_none() {
            // A river grows from nothing.
            for (at, vertex) in line.iter_mut().enumerate() {
                let share = 0.3 + 0.7 * smoothstep(0.0, 24.0, at as f32);
                (vertex.width, vertex.depth) = (vertex.width * share, vertex.depth * share);
            }
        }
        courses.push(line);
    }

    // The water that each ends in, which it can stand no lower than.
    let mut bases: Vec<f32> = Vec::new();
    for stem in stems {
        bases.push(match stem.mouth {
            Mouth::River(main) => bases[main],
            Mouth::Lake(lake) => lakes.all[lake].level,
            Mouth::Sea | Mouth::Edge => sea,
        });
    }
    // Side streams are levelled first, because a river must lie as low as all that join it.
    let mut ceilings: Vec<Vec<f32>> = courses.iter().map(|line| banks(line, &height)).collect();
    for (number, stem) in stems.iter().enumerate().rev() {
        let mut tops = std::mem::take(&mut ceilings[number]);
        let line = &mut courses[number];
        let held = stem.source.map_or(0, |lake| {
            // It keeps the lake's level until it is past the shore.
            let level = lakes.all[lake].level;
            let afloat = line.iter().take(12).take_while(|it| height(it.x, it.y) < level).count();
            let held = (afloat + 2).min(line.len() - 1);
            tops[..held].fill(level);
            held
        });
        fall(line, &tops, held, bases[number]);
        if let (Mouth::River(main), Some(last)) = (stem.mouth, courses[number].last()) {
            let top = &mut ceilings[main][joints[number].max(1)];
            *top = top.min(last.z);
        }
    }
    let mut paths: Vec<Path> = Vec::new();
    for (number, (stem, mut line)) in stems.iter().zip(courses).enumerate() {
        let (to, level) = match stem.mouth {
            Mouth::River(main) => ("river", paths[main].vertices[joints[number].max(1)].z),
            Mouth::Lake(_) => ("lake", bases[number]),
            Mouth::Sea => ("sea", sea),
            Mouth::Edge => ("edge", line[line.len() - 1].z),
        };
        settle(&mut line, level);
        let [x, y] = stem.cells[0].0.map(f64::to_bits);
        let mut path = Path::new(key.with(x).with(y).bits() >> 1, 0, line);
        path.ends = [if stem.source.is_some() { "lake" } else { "spring" }, to].map(str::to_owned);
        paths.push(path);
    }
    paths
}

/// The unit vector downstream at a point, taken over `span` points to each side.
fn heading(line: &[Vertex], at: usize, span: usize) -> [f64; 2] {
    let (a, b) = (line[at.saturating_sub(span)], line[(at + span).min(line.len() - 1)]);
    [b.x - a.x, b.y - a.y].map(|part| part / a.distance(&b).max(1e-9))
}

/// Swings a river from side to side, as far as the ground beside it stays near its own level.
fn meander(line: Vec<Vertex>, strength: f32, key: Key, height: &impl Fn(f64, f64) -> f32) -> Vec<Vertex> {
    let (mood, spacing) = (Noise::fbm(key, 1.3, 2), line[0].distance(&line[1]));
    let mut turns = 0.0;
    let phases: Vec<(f64, f64)> = (line.iter())
        .map(|vertex| {
            let wavelength = (WAVELENGTH.0 * f64::from(vertex.width) + WAVELENGTH.1).max(8.0 * spacing);
            turns += spacing / wavelength * f64::from(1.0 + 0.8 * mood.at(turns, 0.0));
            (turns, wavelength)
        })
        .collect();
    // How far each point can go to the left and to the right.
    let rooms = [1.0, -1.0].map(|side: f64| {
        let room = |(at, vertex): (usize, &Vertex)| {
            let ([east, north], most) = (heading(&line, at, 4), 0.3 * phases[at].1 * f64::from(strength));
            let is_level = |part: &u32| {
                let out = side * most * f64::from(*part) / 8.0;
                let rise = height(vertex.x - north * out, vertex.y + east * out) - vertex.z;
                (-0.5..0.9 + 0.6 * vertex.depth).contains(&rise)
            };
            let (before, after) = (line[at.saturating_sub(8)], line[(at + 8).min(line.len() - 1)]);
            let flatness =
                smoothstep(0.1, 0.02, (before.z - after.z) / before.distance(&after).max(1e-9) as f32);
            let room = most * (1..=8).take_while(is_level).count() as f64 / 8.0 * f64::from(flatness);
            Vertex::new(room, 0.0, 0.0, 0.0)
        };
        smoothed(line.iter().enumerate().map(room).collect(), 24)
    });
    let swing = |(at, vertex): (usize, &Vertex)| {
        let ((turns, wavelength), [east, north]) = (phases[at], heading(&line, at, 8));
        let from_end = at.min(line.len() - 1 - at) as f64 * spacing / wavelength;
        let share = f64::from(smoothstep(0.0, 0.5, from_end as f32) * (0.72 + 0.55 * mood.at(turns, 9.0)));
        let (left, right, wave) = (rooms[0][at].x, rooms[1][at].x, libm::sin(TAU * turns));
        let half = share * (left + right) / 2.0;
        // Shifting along the valley at twice the pace rounds each bend into a loop.
        let (out, along) =
            (share * (left - right) / 2.0 + half * wave, -0.3 * half * libm::sin(2.0 * TAU * turns));
        let mut vertex = *vertex;
        (vertex.x, vertex.y) = (vertex.x + east * along - north * out, vertex.y + north * along + east * out);
        vertex
    };
    smoothed(line.iter().enumerate().map(swing).collect(), 2)
}

/// Ends a side stream on a point of its river, and returns that point's number.
fn join(line: &mut Vec<Vertex>, main: &[Vertex]) -> usize {
    let nearest = |vertex: &Vertex| {
        let each = main.iter().enumerate().skip(1).map(|(at, other)| (vertex.distance(other), at));
        each.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0))
    };
    // The river has moved since their cells met, so the stream may reach it sooner.
    let touches = |vertex: &Vertex| {
        let (away, at) = nearest(vertex);
        away < f64::from(main[at].width + vertex.width) / 2.0 + 3.0
    };
    let last = line.iter().skip(1).position(touches).map_or(line.len() - 1, |at| at + 1);
    line.truncate(last + 1);
    let (mut end, (_, joint)) = (line[last], nearest(&line[last]));
    (end.x, end.y) = (main[joint].x, main[joint].y);
    line.push(end);
    *line = smoothed(resampled(line, main[0].distance(&main[1]).max(1.0)), 3);
    joint
}

/// The highest that the surface can be at each point: a little under the lower bank.
fn banks(line: &[Vertex], height: &impl Fn(f64, f64) -> f32) -> Vec<f32> {
    let top = |(at, vertex): (usize, &Vertex)| {
        let ([east, north], out) = (heading(line, at, 1), f64::from(vertex.width) / 2.0 + 1.0);
        let lowest = [-out, 0.0, out].map(|out| height(vertex.x - north * out, vertex.y + east * out));
        lowest.into_iter().fold(f32::MAX, f32::min) - 0.25 - 0.3 * vertex.depth
    };
    line.iter().enumerate().map(top).collect()
}

/// Sets a surface that keeps to the first `held` of `tops`, and stays under the others and above `base`.
fn fall(line: &mut [Vertex], tops: &[f32], held: usize, base: f32) {
    let mut levels = tops.to_vec();
    for pass in 0..7 {
        let before = levels.clone();
        for at in held.max(1)..levels.len() {
            // Evening out may only lower it, or it would leave its banks.
            let even = before
                .get(at + 1)
                .filter(|_| pass > 0)
                .map_or(f32::MAX, |next| (before[at - 1] + next) / 2.0);
            levels[at] = before[at].min(even).min(levels[at - 1]);
        }
    }
    line.iter_mut().zip(levels).for_each(|(vertex, level)| vertex.z = level.max(base));
}

/// Brings a river's last stretch down to the level of what it ends in.
fn settle(line: &mut [Vertex], level: f32) {
    let (drop, count) = (line[line.len() - 1].z - level, line.len().min(12) - 1);
    let mut below = level;
    for (back, vertex) in line.iter_mut().rev().enumerate() {
        let share = smoothstep(count as f32, 0.0, back as f32);
        vertex.z = if back == 0 { level } else { (vertex.z - drop * share).max(below) };
        below = vertex.z;
    }
}
