//! Cuts the ground down to a level's streams.
//!
//! Each link gives the cells near it its distance, and adds its measures to means that lean to the nearest. The ground sinks
//! along the streams and rises between them by as much, so it keeps its mean height, and crests stand where two valleys
//! meet. Much of a coarse level's rise is left to the finer ones, so that even a gentle stream among mountains has walls.
//! Distances are from curves and not from cells, so no direction of the grid shows.

use ecotone_core::Simd;
use ecotone_core::math::{lerp, smoothstep};
use glam::Vec2;

use super::frame::Frame;
use super::link::{Channel, Link, Mouth};

/// The cells within which a stream shapes the ground, and within which it is a cell's own.
pub(super) const REACH: usize = 5;
const NEAR: usize = 2;
/// The cells of a row that are worked on together: all within [`REACH`] of a link, and all within [`NEAR`].
const LANES: usize = 16;
const NEAR_LANES: usize = 8;
/// The columns and the rows that are added on each side of the grid, so that no link's cells need be cut off.
const PADDING: usize = 10;
/// The cells from a stream at which its valley's side crosses the uncut ground. It is their mean distance.
pub(super) const MEAN_DISTANCE: f32 = 1.8;
/// A flood plain's half width, in river widths, where the river is free to wind.
const PLAIN_WIDTHS: f32 = 8.0;
/// The most of that, in cells, that one level lays out. The rest is the coarser levels' work.
const MAX_PLAIN: f32 = 1.2;
/// The ground stands this many metres above the water beside it, and rises from there by at least this per metre.
const BANK: f32 = 0.5;
const MIN_RISE: f32 = 0.0015;
/// A level is taken to cut this share of what the coarser one did.
const COARSER_CUT: f32 = 0.7;
/// The share of what is owed to the land between valleys that it rises by, at the coarsest levels and the finest, and the
/// metres between cells at which it is halfway.
const RISING: [f32; 2] = [0.0, 0.8];
const RISING_STEP: f32 = 2000.0;
/// The most that one level raises it by, in cells.
const STEEPEST_WALL: f32 = 1.6;
/// The share that slides off of what is steeper than hillsides can stand.
const SLUMP: f32 = 0.8;
/// A weight at which a mean counts for half. It fades the means out at the edge of their reach.
const FAINT: f32 = 2e-4;

/// What each cell sees of the streams. The lists are padded.
pub(super) struct Valleys {
    stride: usize,
    /// The squared cells to the nearest, and its number.
    squares: Vec<f32>,
    nearest: Vec<u32>,
    /// The sum of the weights, and the weighted sums of the floor, of this level's cut, and of the ground over the floor.
    sums: [Vec<f32>; 4],
    /// How far within a flood plain it is, from 0 to 1.
    plains: Vec<f32>,
    /// The greatest discharge that passes it, less with distance.
    discharges: Vec<f32>,
}

/// A link as a straight line, in cells from the first of the cells around it.
#[derive(Clone, Copy)]
struct Stroke {
    start: Vec2,
    run: Vec2,
    per_square: f32,
}

impl Stroke {
    /// For a cell: the share of the way along at which it is nearest, and the squared distance.
    #[inline(always)]
    fn nearest(&self, column: f32, row: f32) -> (f32, f32) {
        let [east, north] = [column - self.start.x, row - self.start.y];
        let t = (east * self.run.x + north * self.run.y) * self.per_square;
        let t = if t < 0.0 { 0.0 } else { t };
        let t = if t > 1.0 { 1.0 } else { t };
        let [east, north] = [east - t * self.run.x, north - t * self.run.y];
        (t, east * east + north * north)
    }
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn lanes<T, const N: usize>(values: &mut [T], first: usize) -> &mut [T; N] {
    values[first..].first_chunk_mut().expect("the lists are padded")
}

impl Valleys {
    /// From links, each with the metres by which this level has lowered its two ends.
    pub(super) fn new(
        frame: &Frame,
        links: &[(Link, [f32; 2])],
        ground: &[f32],
        channel: &Channel,
        simd: Simd,
    ) -> Self {
        let stride = frame.grid.width + 2 * PADDING;
        let filled = |value: f32| vec![value; stride * (frame.grid.height + 2 * PADDING)];
        let mut valleys = Self {
            stride,
            squares: filled((REACH * REACH) as f32),
            nearest: vec![0; filled(0.0).len()],
            sums: [(); 4].map(|()| filled(0.0)),
            plains: filled(0.0),
            discharges: filled(0.0),
        };
        simd.run(
            #[inline(always)]
            || {
                for (number, (link, cuts)) in (0..).zip(links) {
                    if frame.holds(frame.grid, link.from.spot) {
                        valleys.add_near(frame, link, number, channel);
                        valleys.add_far(frame, link, *cuts, ground);
                    }
                }
            },
        );
        valleys
    }

    /// A link as seen from the corner of the cells within a reach of it, that corner's place in the lists, and their rows.
    #[inline(always)]
    fn stroke(&self, frame: &Frame, link: &Link, reach: usize) -> (Stroke, usize, usize) {
        let ((place, beyond), run) = (frame.locate(link.from.spot), link.chord(frame).clamp_length_max(2.0));
        let corner = beyond.min(beyond + run).floor() - (reach - 1) as f32;
        let rows = (beyond.y.max(beyond.y + run.y) - corner.y) as usize + reach + 1;
        let first = place + corner.as_i64vec2() + PADDING as i64;
        let stroke = Stroke { start: beyond - corner, run, per_square: 1.0 / run.length_squared().max(1e-9) };
        (stroke, first.y as usize * self.stride + first.x as usize, rows)
    }

    #[inline(always)]
    fn add_near(&mut self, frame: &Frame, link: &Link, number: u32, channel: &Channel) {
        let (stroke, first, rows) = self.stroke(frame, link, NEAR);
        let discharge = if link.is_bank() { 0.0 } else { link.from.discharge };
        let half =
            (PLAIN_WIDTHS * channel.width(discharge) * link.winding(frame) / frame.step).min(MAX_PLAIN);
        let (fullness, edge) = (smoothstep(0.6, 1.0, half), half + 0.8);
        for row in 0..rows {
            let first = first + row * self.stride;
            let mut squares = *lanes::<_, NEAR_LANES>(&mut self.squares, first);
            let mut nearest = *lanes::<_, NEAR_LANES>(&mut self.nearest, first);
            let mut plains = *lanes::<_, NEAR_LANES>(&mut self.plains, first);
            let mut discharges = *lanes::<_, NEAR_LANES>(&mut self.discharges, first);
            for at in 0..NEAR_LANES {
                let (_, square) = stroke.nearest(at as f32, row as f32);
                nearest[at] = if square < squares[at] { number } else { nearest[at] };
                squares[at] = if square < squares[at] { square } else { squares[at] };
                let within = edge - square.sqrt();
                plains[at] = larger(plains[at], fullness * if within > 1.0 { 1.0 } else { within });
                let share = larger(1.0 - square / (NEAR * NEAR) as f32, 0.0);
                let share = share * share * share * share;
                discharges[at] = larger(discharges[at], discharge * share * share * share);
            }
            *lanes(&mut self.squares, first) = squares;
            *lanes(&mut self.nearest, first) = nearest;
            *lanes(&mut self.plains, first) = plains;
            *lanes(&mut self.discharges, first) = discharges;
        }
    }

    #[inline(always)]
    fn add_far(&mut self, frame: &Frame, link: &Link, cuts: [f32; 2], ground: &[f32]) {
        let (stroke, first, rows) = self.stroke(frame, link, REACH);
        let floors = [link.from.floor, link.to.floor];
        let mut over = [
            frame.sample(ground, link.from.spot) - floors[0],
            frame.sample(ground, link.to.spot) - floors[1],
        ];
        if link.mouth == Mouth::Sea {
            over[1] = 0.0;
        }
        let length = stroke.run.length();
        for row in 0..rows {
            let first = first + row * self.stride;
            let mut squares = *lanes::<_, LANES>(&mut self.squares, first);
            let [totals, all_floors, all_cuts, excesses] = &mut self.sums;
            let (mut total, mut floor) =
                (*lanes::<_, LANES>(totals, first), *lanes::<_, LANES>(all_floors, first));
            let (mut cut, mut excess) =
                (*lanes::<_, LANES>(all_cuts, first), *lanes::<_, LANES>(excesses, first));
            for at in 0..LANES {
                let (t, square) = stroke.nearest(at as f32, row as f32);
                let nearness = larger(1.0 - square * (1.0 / (REACH * REACH) as f32), 0.0) / (square + 0.12);
                let weight = length * nearness * nearness;
                squares[at] = if square < squares[at] { square } else { squares[at] };
                total[at] += weight;
                floor[at] += weight * lerp(floors[0], floors[1], t);
                cut[at] += weight * lerp(cuts[0], cuts[1], t);
                excess[at] += weight * lerp(over[0], over[1], t);
            }
            *lanes(&mut self.squares, first) = squares;
            (*lanes(totals, first), *lanes(all_floors, first)) = (total, floor);
            (*lanes(all_cuts, first), *lanes(excesses, first)) = (cut, excess);
        }
    }

    fn row<'a, T>(&self, values: &'a [T], row: usize) -> &'a [T] {
        &values[(row + PADDING) * self.stride + PADDING..][..self.stride - 2 * PADDING]
    }

    fn unpadded<T: Copy>(&self, values: &[T]) -> Vec<T> {
        let rows = 0..values.len() / self.stride - 2 * PADDING;
        rows.map(|row| self.row(values, row)).collect::<Vec<_>>().concat()
    }

    /// For each cell: its squared cells to the nearest link, how far within a flood plain it is, and the discharge by it.
    pub(super) fn measures(&self) -> [Vec<f32>; 3] {
        [&self.squares, &self.plains, &self.discharges].map(|values| self.unpadded(values))
    }

    /// The number of each cell's nearest link, if one is near.
    pub(super) fn nearest(&self) -> Vec<u32> {
        self.unpadded(&self.nearest)
    }

    /// Cuts them into the ground. `cuts` are the metres that the coarser level cut around each cell, and become this one's.
    /// The land between them rises by a share of what is `owed` to it, and the rest stays so.
    pub(super) fn cut(
        &self,
        frame: &Frame,
        ground: &mut [f32],
        cuts: &mut [f32],
        owed: &mut [f32],
        steepest: f32,
        simd: Simd,
    ) {
        let (sea, step) = (frame.sea(), frame.step);
        let rate = lerp(
            RISING[0],
            RISING[1],
            (RISING_STEP / (step + RISING_STEP)).max(1.0 / (frame.level + 1) as f32),
        );
        for (row, heights) in ground.chunks_exact_mut(frame.grid.width).enumerate() {
            let [total, floor, cut, excess] =
                self.sums.each_ref().map(|sums| &self.row(sums, row)[..heights.len()]);
            let [squares, plains] =
                [&self.squares, &self.plains].map(|values| &self.row(values, row)[..heights.len()]);
            let cuts = &mut cuts[row * heights.len()..][..heights.len()];
            let owed = &mut owed[row * heights.len()..][..heights.len()];
            simd.run(
                #[inline(always)]
                || {
                    for (at, height) in heights.iter_mut().enumerate() {
                        let (away, share) = (squares[at].sqrt(), 1.0 / (total[at] + FAINT));
                        // Out of any stream's reach the ground must rise too, or there would be a basin on the crest.
                        let (cut, excess) =
                            ((cut[at] + FAINT * COARSER_CUT * cuts[at]) * share, excess[at] * share);
                        cuts[at] = cut;
                        let due = larger(owed[at], 0.0) + cut;
                        let walls = rate * due / (1.0 + rate * due / (STEEPEST_WALL * step));
                        owed[at] = due - walls;
                        // A headland rises by no more than it stands above the sea, or the coast would be all cliffs.
                        let side = (walls * profile(away) / profile(MEAN_DISTANCE) - cut)
                            .min(larger(*height - sea, 0.0));
                        // What is left between the ground and the floor is put right close to the stream.
                        let close = larger(1.0 - away / 2.4, 0.0);
                        let valley = *height + side - (excess - cut) * close * close;
                        let bank = floor[at] / larger(total[at], 1e-20) + BANK + MIN_RISE * step * away;
                        let held = lerp(valley, larger(valley, bank), smoothstep(2.2, 0.8, away));
                        let talus = bank + steepest * step * away;
                        let held = held - larger(held - talus, 0.0) * SLUMP * total[at] * share;
                        *height = lerp(held, bank, plains[at] * plains[at] * (3.0 - 2.0 * plains[at]));
                    }
                },
            );
        }
    }
}

/// The height of a valley's side at some cells from its stream. It levels off toward the reach.
#[inline(always)]
fn profile(away: f32) -> f32 {
    away * (1.0 - away / (2.1 * REACH as f32))
}
