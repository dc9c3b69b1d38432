//! The long profile: the height of each river's surface.
//!
//! A surface never rises downstream, stays under its banks, and never sinks under its base level, which is the lake or
//! the sea that it comes to at last. Two sweeps make confluences agree. From the side streams down, each river is
//! lowered under all that join it. From the trunks up, each mouth is then brought down to what it ends in.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Vertex};

use crate::rivers::course::Course;
use crate::rivers::lakes::Lakes;
use crate::rivers::network::{Mouth, Stem};
use crate::rivers::polyline::{heading, height_at, position};

/// A bank's height is read this many metres beyond the water's edge.
const BANK_OFFSET: f64 = 1.0;
/// The surface lies this many metres under the lower bank, plus a share of the river's depth.
const FREEBOARD: f32 = 0.25;
const FREEBOARD_PER_DEPTH: f32 = 0.3;
/// The most points of an outflow that are taken to lie in its lake.
const MAX_POINTS_IN_LAKE: usize = 12;
/// It keeps the lake's level for this many more, which take it past the shore.
const POINTS_PAST_SHORE: usize = 2;
/// The passes that round the steps in a surface.
const SMOOTHING: usize = 6;
/// The points over which a river comes down to the level of what it ends in.
const MOUTH_POINTS: usize = 12;

/// Sets the height of every point of each stem's course.
pub(crate) fn level(courses: &mut [Course], stems: &[Stem], lakes: &Lakes, ground: &Field, sea: f32) {
    let bases = base_levels(stems, lakes, sea);
    let mut ceilings: Vec<Vec<f32>> =
        courses.iter().map(|course| under_banks(&course.line, ground)).collect();
    for (number, stem) in stems.iter().enumerate().rev() {
        let Course { line, confluence } = &mut courses[number];
        let mut levels = std::mem::take(&mut ceilings[number]);
        let mut fixed = 0;
        if let Some(lake) = stem.source {
            let lake_level = lakes.all[lake].level;
            fixed = points_at_lake_level(line, lake_level, ground);
            levels[..fixed].fill(lake_level);
        }
        descend(&mut levels, fixed);
        for (vertex, level) in line.iter_mut().zip(levels) {
            vertex.z = level.max(bases[number]);
        }
        if let (Mouth::River(main), Some(last)) = (stem.mouth, line.last()) {
            let ceiling = &mut ceilings[main][*confluence];
            *ceiling = ceiling.min(last.z);
        }
    }

    for (number, stem) in stems.iter().enumerate() {
        let Course { line, confluence } = &courses[number];
        let level = match stem.mouth {
            Mouth::River(main) => courses[main].line[*confluence].z,
            Mouth::Lake(_) | Mouth::Sea => bases[number],
            Mouth::Edge => line[line.len() - 1].z,
        };
        lower_mouth(&mut courses[number].line, level);
    }
}

fn base_levels(stems: &[Stem], lakes: &Lakes, sea: f32) -> Vec<f32> {
    let mut bases: Vec<f32> = Vec::new();
    for stem in stems {
        bases.push(match stem.mouth {
            Mouth::River(main) => bases[main],
            Mouth::Lake(lake) => lakes.all[lake].level,
            Mouth::Sea | Mouth::Edge => sea,
        });
    }
    bases
}

/// The highest that the surface can be at each point: a little under the lowest of its middle and its two banks.
fn under_banks(line: &[Vertex], ground: &Field) -> Vec<f32> {
    let ceilings = line.iter().enumerate().map(|(at, vertex)| {
        let left = heading(line, at, 1).perp();
        let to_bank = f64::from(vertex.width) / 2.0 + BANK_OFFSET;
        let heights = [-to_bank, 0.0, to_bank].map(|out| height_at(ground, position(vertex) + left * out));
        heights.into_iter().fold(f32::MAX, f32::min) - FREEBOARD - FREEBOARD_PER_DEPTH * vertex.depth
    });
    ceilings.collect()
}

/// How many of an outflow's first points keep the level of its lake.
fn points_at_lake_level(line: &[Vertex], level: f32, ground: &Field) -> usize {
    let first = line.iter().take(MAX_POINTS_IN_LAKE);
    let in_lake = first.take_while(|vertex| height_at(ground, position(vertex)) < level).count();
    (in_lake + POINTS_PAST_SHORE).min(line.len() - 1)
}

/// Lowers all `levels` but the first `fixed` until none is above the one before, and rounds the steps.
fn descend(levels: &mut [f32], fixed: usize) {
    for pass in 0..=SMOOTHING {
        let before = levels.to_vec();
        for at in fixed.max(1)..levels.len() {
            let mean = match before.get(at + 1) {
                Some(next) if pass > 0 => (before[at - 1] + next) / 2.0,
                _ => f32::MAX,
            };
            // Smoothing may only lower it, or it would leave its banks.
            levels[at] = before[at].min(mean).min(levels[at - 1]);
        }
    }
}

/// Brings a river's last stretch down to the level of what it ends in.
fn lower_mouth(line: &mut [Vertex], level: f32) {
    let drop = line[line.len() - 1].z - level;
    let stretch = line.len().min(MOUTH_POINTS) - 1;
    let mut below = level;
    for (from_mouth, vertex) in line.iter_mut().rev().enumerate() {
        let share = smoothstep(stretch as f32, 0.0, from_mouth as f32);
        vertex.z = if from_mouth == 0 { level } else { (vertex.z - drop * share).max(below) };
        below = vertex.z;
    }
}
