//! Fits the maze's ways to the ground.
//!
//! Each junction gets a height from the ground around it alone, so all ways that meet there agree. A way is then a
//! winding line between two junctions, lowered wherever it would break its roof. An entrance is such a line from the
//! best of some mouths on the ground.

use std::f64::consts::{PI, TAU};

use ecotone_core::math::{lerp, libm};
use ecotone_core::{Field, Key, Range, Vertex};
use glam::{DVec2, Vec2};

use crate::bore::HEADROOM;
use crate::maze::{Junction, Maze, Way, purpose};

/// The metres of rock over a tunnel, beyond any cover.
const ROOF: f32 = 4.0;
/// The metres beside a tunnel's wall in which the ground counts as over it, and that it keeps from the world's edge.
const SIDE_MARGIN: f64 = 2.0;

/// The fall per metre allowed for between a junction and the low ground around it.
const JUNCTION_GRADE: f32 = 0.3;
/// The fall per metre at which a way dives, from a mouth or under low ground.
const DIVE_GRADE: f32 = 0.55;
/// The fall per metre beyond which a way spirals.
const MAX_GRADE: f32 = 0.65;

/// The points around a junction at which the ground is read.
const RING_POINTS: u32 = 12;
/// Their distances from it by turns, in cells.
const RING_RADII: [f64; 2] = [0.25, 0.5];
/// The most that a junction lies under its storey at random, as a share of the gap between storeys.
const DEPTH_JITTER: f32 = 0.2;

/// A spiral's radius, in cells.
const SPIRAL_RADIUS: f64 = 0.2;
/// The most turns that one makes, which bounds its vertices under a cliff of any height.
const MAX_TURNS: f64 = 64.0;
/// About the metres between a way's vertices.
const VERTEX_SPACING: f64 = 3.0;
/// The shortest that a way is taken to be, in metres, so that it can be divided by.
const MIN_LENGTH: f64 = 1e-3;

/// How a way winds sideways, as shares of its length.
const WINDING: [Wave; 3] = [
    Wave { draw: 0, cycles: 0.8, amplitude: 0.11 },
    Wave { draw: 1, cycles: 1.9, amplitude: 0.05 },
    Wave { draw: 2, cycles: 4.3, amplitude: 0.02 },
];
/// How it swells and narrows, as a share of the range of widths.
const SWELLING: Wave = Wave { draw: 3, cycles: 2.7, amplitude: 0.4 };
/// How much narrower it is halfway than at its ends, as a share of that range.
const WAIST: f64 = 0.35;
/// How its floor rises and falls, in metres.
const UNDULATION: Wave = Wave { draw: 4, cycles: 1.4, amplitude: 2.0 };

/// The mouths that are tried for each entrance.
const MOUTHS: u64 = 32;
/// The least distance from a junction to a mouth, and how much further one may be, in cells.
const MIN_MOUTH_DISTANCE: f64 = 0.45;
const MOUTH_DISTANCE_SPREAD: f64 = 0.5;
/// The metres that a mouth's floor lies under the ground.
const MOUTH_DEPTH: f32 = 0.4;
/// The metres, beyond the widest tunnel, that a mouth keeps from the world's edge.
const MOUTH_MARGIN: f64 = 4.0;
/// The rise per metre over a mouth beyond which a steeper hillside scores no better.
const BEST_RISE: f32 = 0.9;
/// How much the part of a slope that does not face the junction counts against a mouth.
const SKEW_PENALTY: f32 = 0.5;
/// The metres above the sea that the ground must be where an entrance breaks it.
const FREEBOARD: f32 = 1.0;

/// A sine along a way, with a random phase, which fades out at both ends so that those stay where they are.
struct Wave {
    /// What is mixed into the way's key for the phase.
    draw: u64,
    cycles: f64,
    amplitude: f64,
}

impl Wave {
    /// Its value at a share `t` of the way along.
    fn at(&self, key: Key, t: f64) -> f64 {
        let phase = f64::from(key.with(self.draw).unit());
        self.amplitude * (libm::sin(PI * t) * libm::sin(TAU * (self.cycles * t + phase)))
    }
}

/// The stage's settings of these names.
#[derive(Clone, Copy)]
pub(crate) struct Dimensions {
    pub(crate) depth: f32,
    pub(crate) gap: f32,
    pub(crate) width: Range,
}

/// What lies over the whole width of a tunnel at a spot.
struct Overburden {
    lowest_ground: f32,
    /// In metres.
    thickest_cover: f32,
}

/// A place on the ground where an entrance could start.
struct Mouth {
    vertex: Vertex,
    /// Higher is better.
    score: f32,
}

/// The maze, and the ground of one area.
pub(crate) struct Digger<'a> {
    pub(crate) maze: &'a Maze,
    pub(crate) dimensions: Dimensions,
    pub(crate) ground: &'a Field,
    pub(crate) cover: Option<&'a Field>,
}

impl Digger<'_> {
    /// The floor of a way between two junctions.
    pub(crate) fn tunnel(&self, from: Junction, way: Way, to: Junction) -> Vec<Vertex> {
        let key = self.maze.key(from).with(purpose::WAY + way as u64);
        let mut line = self.line(key, self.junction(from), self.junction(to));
        let limits: Vec<f32> = line.iter().map(|it| self.max_floor(it.x, it.y)).collect();
        lower(&mut line, &limits);
        line
    }

    /// The floor of the best way in to a junction, if any mouth around it is clear.
    pub(crate) fn entrance(&self, junction: Junction) -> Option<Vec<Vertex>> {
        let key = self.maze.key(junction).with(purpose::ENTRANCE);
        let end = self.junction(junction);
        let inside = self.maze.world.extent().grow(-self.dimensions.width.max - MOUTH_MARGIN);
        let mut mouths: Vec<Mouth> = (0..MOUTHS)
            .map(|number| self.mouth(key, number, end))
            .filter(|mouth| inside.contains(mouth.vertex.x, mouth.vertex.y))
            .collect();
        mouths.sort_by(|a, b| b.score.total_cmp(&a.score));
        mouths.into_iter().find_map(|mouth| self.way_in(key, mouth.vertex, end))
    }

    /// One of the mouths that lie evenly around `end`, each at a random distance.
    fn mouth(&self, key: Key, number: u64, end: Vertex) -> Mouth {
        let (north, east) = libm::sincos(TAU * number as f64 / MOUTHS as f64);
        let outward = DVec2::new(east, north);
        let cells_away = MIN_MOUTH_DISTANCE + MOUTH_DISTANCE_SPREAD * f64::from(key.with(number).unit());
        let away = self.maze.longer_side() * cells_away;
        let at = DVec2::new(end.x, end.y) + away * outward;
        let (z, gradient) = self.ground.surface(at.x, at.y);
        let gradient = Vec2::from(gradient);

        // A mouth looks best in a slope that rises squarely over it, and the way in should be gentle.
        let rise_inward = -gradient.dot(outward.as_vec2());
        let skew = gradient.length() - rise_inward;
        let grade = (z - end.z).abs() / away as f32;
        Mouth {
            vertex: Vertex::new(at.x, at.y, z - MOUTH_DEPTH, end.width),
            score: rise_inward.min(BEST_RISE) - SKEW_PENALTY * skew - grade,
        }
    }

    /// The floor from a mouth to `end`. `None` if it would break the ground under cover or by the sea.
    fn way_in(&self, key: Key, mouth: Vertex, end: Vertex) -> Option<Vec<Vertex>> {
        let mut line = self.line(key, mouth, end);
        // It has no roof until it has had room to dive under one.
        let limits: Vec<f32> = (line.iter())
            .map(|it| self.max_floor(it.x, it.y).max(mouth.z - DIVE_GRADE * mouth.distance(it) as f32))
            .collect();
        lower(&mut line, &limits);
        let is_sound = line.iter().all(|it| it.z <= self.max_floor(it.x, it.y) || self.may_break_ground(it));
        is_sound.then_some(line)
    }

    fn may_break_ground(&self, at: &Vertex) -> bool {
        let Overburden { lowest_ground, thickest_cover } = self.overburden(at.x, at.y);
        thickest_cover == 0.0 && self.maze.world.sea_level.is_none_or(|sea| lowest_ground > sea + FREEBOARD)
    }

    /// Reads three by three points across the widest tunnel.
    fn overburden(&self, x: f64, y: f64) -> Overburden {
        let radius = self.dimensions.width.max / 2.0 + SIDE_MARGIN;
        let mut over = Overburden { lowest_ground: f32::MAX, thickest_cover: 0.0 };
        for y in [y - radius, y, y + radius] {
            for x in [x - radius, x, x + radius] {
                over.lowest_ground = over.lowest_ground.min(self.ground.sample(x, y));
                over.thickest_cover = over.thickest_cover.max(self.cover.map_or(0.0, |it| it.sample(x, y)));
            }
        }
        over
    }

    /// The highest that a floor can be and keep its roof.
    fn max_floor(&self, x: f64, y: f64) -> f32 {
        let over = self.overburden(x, y);
        over.lowest_ground - over.thickest_cover - ROOF - HEADROOM * self.dimensions.width.max as f32
    }

    /// A junction's floor and width.
    fn junction(&self, junction: Junction) -> Vertex {
        let Dimensions { depth, gap, width } = self.dimensions;
        let [x, y] = self.maze.position(junction);
        let mut top_storey = self.max_floor(x, y).min(self.ground.sample(x, y) - depth);
        // It lies low enough to be reached from under the low ground around it.
        for point in 0..RING_POINTS {
            let radius = self.maze.shorter_side() * RING_RADII[point as usize % 2];
            let (north, east) = libm::sincos(f64::from(point) * TAU / f64::from(RING_POINTS));
            let floor_there = self.max_floor(x + radius * east, y + radius * north);
            top_storey = top_storey.min(floor_there + JUNCTION_GRADE * radius as f32);
        }
        let key = self.maze.key(junction);
        let z = top_storey - gap * (junction.storey as f32 + DEPTH_JITTER * key.with(purpose::DEPTH).unit());
        // Junctions take the wider half of the widths.
        Vertex::new(x, y, z, width.at(0.5 + 0.5 * key.with(purpose::WIDTH).unit()) as f32)
    }

    /// A winding line from one end to the other, with its floor about straight between theirs. One that would be
    /// too steep makes whole turns of a spiral instead.
    fn line(&self, key: Key, a: Vertex, b: Vertex) -> Vec<Vertex> {
        let widths = self.dimensions.width;
        let inside = self.maze.world.extent().grow(-widths.max / 2.0 - SIDE_MARGIN);
        let start = DVec2::new(a.x, a.y);
        let chord = DVec2::new(b.x, b.y) - start;
        let length = a.distance(&b).max(MIN_LENGTH);

        let radius = SPIRAL_RADIUS * self.maze.shorter_side();
        let length_needed = f64::from((a.z - b.z).abs() / MAX_GRADE);
        let turns =
            if length_needed > length { (length_needed / (TAU * radius)).ceil().min(MAX_TURNS) } else { 0.0 };
        let parts = ((length + turns * TAU * radius) / VERTEX_SPACING) as u32 + 2;

        let inner = (1..parts).map(|part| {
            let t = f64::from(part) / f64::from(parts);
            // Along the chord and to its left, as shares of its length.
            let (sin, cos) = libm::sincos(TAU * turns * t);
            let along = t + (1.0 - cos) * radius / length;
            let aside = match turns > 0.0 {
                true => sin * radius / length,
                false => WINDING.iter().map(|wave| wave.at(key, t)).sum(),
            };
            let at = start + along * chord + aside * chord.perp();
            let swelling = (widths.max - widths.min) * (SWELLING.at(key, t) - WAIST * libm::sin(PI * t));
            let width = f64::from(lerp(a.width, b.width, t as f32)) + swelling;
            Vertex::new(
                at.x.max(inside.x0).min(inside.x1),
                at.y.max(inside.y0).min(inside.y1),
                lerp(a.z, b.z, t as f32) + UNDULATION.at(key, t) as f32,
                width.clamp(widths.min, widths.max) as f32,
            )
        });
        [a].into_iter().chain(inner).chain([b]).collect()
    }
}

/// Lowers a line's inner vertices to their limits, with even grades down to them where its ends allow.
fn lower(line: &mut [Vertex], limits: &[f32]) {
    let last = line.len() - 1;
    for at in 1..last {
        line[at].z = line[at].z.min(limits[at]);
    }
    // Each inner vertex with the one before it, in a sweep forward and then in one back.
    let sweeps = (1..last).map(|at| (at, at - 1)).chain((1..last).rev().map(|at| (at, at + 1)));
    // Each dip is widened until its sides have the diving grade.
    for (at, before) in sweeps.clone().filter(|(_, before)| ![0, last].contains(before)) {
        let run = line[at].distance(&line[before]) as f32;
        line[at].z = line[at].z.min(line[before].z + DIVE_GRADE * run);
    }
    // The ends do not move, so that may leave a drop beside one. It is eased to 45 degrees, as far as the limits allow.
    for (at, before) in sweeps {
        let run = line[at].distance(&line[before]) as f32;
        line[at].z = line[at].z.max(line[before].z - run).min(limits[at]);
    }
}
