//! Swings a river from side to side.
//!
//! Each point is moved across the valley by a sine of the distance along it, whose wavelength goes with the river's
//! width. The swing fills the room between the valley's sides, so a river winds on a floodplain and runs straight in a
//! gorge. Only the wavelength has a source; the other constants were tuned by eye.

use std::f64::consts::TAU;

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{Field, Key, Vertex};
use ecotone_sampling::{Nearby, Noise, smoothed};

use crate::rivers::polyline::{heading, height_at, position};

/// A meander's length in river widths. Leopold and Wolman (1960) found 10 to 14.
const WAVELENGTH_IN_WIDTHS: f64 = 11.0;
/// The metres added to that, so that brooks do not wriggle.
const EXTRA_WAVELENGTH: f64 = 22.0;
/// The fewest points that draw one meander.
const MIN_POINTS_PER_WAVE: f64 = 8.0;
/// The share by which noise varies the number of meanders in a stretch.
const FREQUENCY_NOISE: f32 = 0.8;
/// The length of that noise, in meanders.
const NOISE_WAVELENGTH: f64 = 1.3;
/// The row of the noise that varies the amplitude. It is far from row 0, which varies the frequency.
const AMPLITUDE_ROW: f64 = 9.0;

/// The widest swing to each side, in wavelengths, at a strength of 1.
const MAX_AMPLITUDE: f64 = 0.3;
/// The share of its room that a meander takes on average, and how much noise varies that.
const MEAN_FILL: f32 = 0.72;
const FILL_NOISE: f32 = 0.55;
/// The swing dies away over this many wavelengths toward each end and each drawn point, which stay put.
const END_TAPER: f32 = 0.5;
/// How far points shift along the valley, as a share of the amplitude. That rounds each bend into a loop.
const LOOPING: f64 = 0.3;

/// The heights that are tried on each side of a point, to find its room.
const PROBES: u32 = 8;
/// A river swings onto ground at most this many metres below its own.
const MAX_DROP: f32 = 0.5;
/// It swings into ground this many metres above its own, plus a share of its depth.
const MAX_RISE: f32 = 0.9;
const RISE_PER_DEPTH: f32 = 0.6;
/// A river that falls this much per metre runs straight.
const STRAIGHT_SLOPE: f32 = 0.1;
/// One that falls this little takes all its room.
const WINDING_SLOPE: f32 = 0.02;
/// The valley's slope and direction are taken over this many points to each side.
const VALLEY_SPAN: usize = 8;
/// The direction across which the room is measured is taken over this many.
const PROBE_SPAN: usize = 4;
/// The passes of smoothing that keep the room from jumping between points.
const ROOM_SMOOTHING: usize = 24;

/// The sine at one point of a river.
#[derive(Clone, Copy)]
struct Wave {
    /// The meanders since the river's head.
    phase: f64,
    /// In metres.
    length: f64,
}

/// A line of evenly spaced points, swung as far as the ground beside it stays near its own level.
pub(crate) fn meander(
    line: &[Vertex],
    strength: f32,
    key: Key,
    ground: &Field,
    pins: &Nearby,
) -> Vec<Vertex> {
    let noise = Noise::fbm(key, NOISE_WAVELENGTH, 2);
    let spacing = line[0].distance(&line[1]);
    let waves = waves(line, spacing, &noise);
    let [left, right] = [1.0, -1.0].map(|side| room_along(line, &waves, side, strength, ground));

    let mut swung = line.to_vec();
    for (at, (vertex, wave)) in swung.iter_mut().zip(&waves).enumerate() {
        let to_pin = pins.nearest(vertex.point(), wave.length).map_or(f64::MAX, |(_, distance)| distance);
        let from_end = (at.min(line.len() - 1 - at) as f64 * spacing).min(to_pin) / wave.length;
        let fill = MEAN_FILL + FILL_NOISE * noise.at(wave.phase, AMPLITUDE_ROW);
        let fill = f64::from(smoothstep(0.0, END_TAPER, from_end as f32) * fill);
        let middle = fill * (left[at] - right[at]) / 2.0;
        let amplitude = fill * (left[at] + right[at]) / 2.0;

        let across = middle + amplitude * libm::sin(TAU * wave.phase);
        let along = -LOOPING * amplitude * libm::sin(2.0 * TAU * wave.phase);
        let downstream = heading(line, at, VALLEY_SPAN);
        (vertex.x, vertex.y) = (position(vertex) + downstream * along + downstream.perp() * across).into();
    }
    smoothed(swung, 2)
}

fn waves(line: &[Vertex], spacing: f64, noise: &Noise) -> Vec<Wave> {
    let mut phase = 0.0;
    let mut waves = Vec::with_capacity(line.len());
    for vertex in line {
        let length = WAVELENGTH_IN_WIDTHS * f64::from(vertex.width) + EXTRA_WAVELENGTH;
        let length = length.max(MIN_POINTS_PER_WAVE * spacing);
        phase += spacing / length * f64::from(1.0 + FREQUENCY_NOISE * noise.at(phase, 0.0));
        waves.push(Wave { phase, length });
    }
    waves
}

/// The metres that each point can move to one `side`: 1 is the left, and -1 the right.
fn room_along(line: &[Vertex], waves: &[Wave], side: f64, strength: f32, ground: &Field) -> Vec<f64> {
    let rooms = waves.iter().enumerate().map(|(at, wave)| {
        let widest = MAX_AMPLITUDE * wave.length * f64::from(strength);
        room(line, at, side, widest, ground)
    });
    // `smoothed` takes a line, so each value goes in as an x.
    let rooms = rooms.map(|room| Vertex::new(room, 0.0, 0.0, 0.0)).collect();
    smoothed(rooms, ROOM_SMOOTHING).into_iter().map(|vertex| vertex.x).collect()
}

/// The metres of level ground to one side of a point, up to `widest`. They count for less where the river is steep.
fn room(line: &[Vertex], at: usize, side: f64, widest: f64, ground: &Field) -> f64 {
    let vertex = &line[at];
    let left = heading(line, at, PROBE_SPAN).perp();
    let level = -MAX_DROP..MAX_RISE + RISE_PER_DEPTH * vertex.depth;
    let level_probes = (1..=PROBES).take_while(|probe| {
        let out = side * widest * f64::from(*probe) / f64::from(PROBES);
        level.contains(&(height_at(ground, position(vertex) + left * out) - vertex.z))
    });

    let upstream = line[at.saturating_sub(VALLEY_SPAN)];
    let downstream = line[(at + VALLEY_SPAN).min(line.len() - 1)];
    let slope = (upstream.z - downstream.z) / upstream.distance(&downstream).max(1e-9) as f32;
    let flatness = smoothstep(STRAIGHT_SLOPE, WINDING_SLOPE, slope);
    widest * level_probes.count() as f64 / f64::from(PROBES) * f64::from(flatness)
}
