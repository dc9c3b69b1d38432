//! Lakes: those that a river runs through, in wet country, and those that rivers end in.
//!
//! A lake is born whole at the level at which it is about a cell across, with its final shore. Finer levels treat that
//! shore as they do a stream: the ground comes down to it, and new streams end on it.

use std::sync::Arc;

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{Key, Rect};
use glam::Vec2;

use super::course::LONGEST;
use super::frame::{Frame, Spot, signed, turned};
use super::link::{Channel, Link, Mouth, Node};

/// The shares of the way along a link at which its lake starts and ends.
const ENDS: [f32; 2] = [0.17, 0.9];
/// The least and the most of its half width, as shares of the link's length.
const HALF_WIDTH: [f32; 2] = [0.06, 0.24];
/// No other stream comes within this share of that length of its middle line.
const CLEARANCE: f32 = 0.5;
/// The chance of a lake on a link that suits one, and what it is multiplied by in a hollow of the given ground.
const CHANCE: f32 = 0.012;
const HOLLOW_FAVOUR: f32 = 8.0;
/// A lake has an outlet from the first of these rains on, and always from the second.
pub(super) const WET: [f32; 2] = [0.25, 0.5];
/// The metres between cells at which lakes are born on rivers.
const STEPS: std::ops::RangeInclusive<f32> = 100.0..=20_000.0;
/// A link that falls by more than this per metre holds none, nor one that is fewer than this many widths long.
const STEEPEST: f32 = 0.05;
const MIN_WIDTHS: f32 = 25.0;
/// The widest that a lake with no outlet reaches from its middle, in cells.
const MAX_RADIUS: f32 = 0.42;
/// The corners that a shore starts with.
const CORNERS: usize = 6;
/// How far the middle of each side of a shore moves, as a share of that side, each time that the sides are halved.
const RAGGEDNESS: f32 = 0.24;
/// The most times that they are.
const MAX_HALVINGS: u64 = 9;
/// The depth of a lake that is a metre long. It grows with the square root of that.
const DEPTH: f32 = 0.3;

#[derive(Clone)]
pub(super) struct Lake {
    pub(super) key: Key,
    /// Anticlockwise, and not closed.
    pub(super) shore: Arc<[Spot]>,
    pub(super) bounds: Rect,
    /// As in a [`Node`].
    pub(super) water: f32,
    pub(super) floor: f32,
    /// In metres.
    pub(super) depth: f32,
    /// The discharge that leaves it, if a river does.
    pub(super) outflow: Option<f32>,
}

impl Lake {
    /// Makes a ragged shore through some corners, which are in cells from a node.
    fn new(frame: &Frame, key: Key, at: &Node, mut shore: Vec<Vec2>, outflow: Option<f32>) -> Self {
        let across = shore[0].distance(shore[shore.len() / 2]) * frame.step;
        let finest = frame.step / (1_u64 << frame.level) as f32;
        let halvings = (1..MAX_HALVINGS)
            .find(|count| across / (1_u64 << count) as f32 <= finest)
            .unwrap_or(MAX_HALVINGS);
        for round in 0..halvings {
            // The last two rounds only smooth it.
            let raggedness = if round + 2 < halvings { RAGGEDNESS } else { 0.0 };
            let corner = |at: usize| shore[at % shore.len()];
            let sides = (shore.len()..2 * shore.len()).flat_map(|at| {
                let [before, from, to, after] = [at - 1, at, at + 1, at + 2].map(corner);
                let aside = raggedness * signed(key.with(round).with(at as u64)) * (to - from).perp();
                [from, (9.0 * (from + to) - before - after) / 16.0 + aside]
            });
            shore = sides.collect();
        }
        let shore: Arc<[Spot]> = shore.iter().map(|offset| frame.moved(at.spot, *offset)).collect();
        let corners =
            [Spot::min, Spot::max].map(|pick| frame.point(shore.iter().copied().fold(shore[0], pick)));
        let bounds = Rect::between(corners[0], corners[1]);
        Self { key, shore, bounds, water: at.water, floor: at.floor, depth: DEPTH * across.sqrt(), outflow }
    }

    /// One with no outlet around a node, of an area in m² or as near to that as its cell has room for.
    pub(super) fn terminal(frame: &Frame, at: &Node, area: f32) -> Self {
        let key = frame.spot_key(at.spot).with(frame.level.into());
        let radius = ((area / std::f32::consts::PI).sqrt() / frame.step).clamp(0.1, MAX_RADIUS);
        let first = 6.3 * key.unit();
        let corner = |number: u8| {
            let reach = lerp(0.45, 1.0, key.with(number.into()).unit());
            radius
                * reach
                * turned(Vec2::X, first + f32::from(number) * std::f32::consts::TAU / CORNERS as f32)
        };
        Self::new(frame, key, at, (0..CORNERS as u8).map(corner).collect(), None)
    }

    /// A node on its shore.
    pub(super) fn node(&self, spot: Spot, heading: Vec2) -> Node {
        Node {
            spot,
            heading,
            water: self.water,
            floor: self.floor,
            discharge: self.outflow.unwrap_or(f32::MAX),
        }
    }

    /// The point of its shore that is nearest to a spot.
    pub(super) fn landing(&self, frame: &Frame, from: Spot) -> Spot {
        let away = |spot: &&Spot| frame.between(from, **spot).length_squared().to_bits();
        *self.shore.iter().min_by_key(away).unwrap_or(&from)
    }

    /// The part of its shore that is in the grid, as links of about a cell.
    pub(super) fn banks(&self, frame: &Frame) -> Vec<Link> {
        let (mut banks, count) = (Vec::new(), self.shore.len());
        // Stretches of the shore, by their first point and their count of sides. A long one is halved.
        let mut stretches: Vec<[usize; 2]> =
            (0..CORNERS).map(|corner| [corner * count / CORNERS, count / CORNERS]).collect();
        while let Some([first, sides]) = stretches.pop() {
            let start = self.shore[first];
            let run = frame.between(start, self.shore[(first + sides) % count]);
            if sides > 1 && run.length() > LONGEST {
                stretches.extend([[first, sides / 2], [first + sides / 2, sides / 2]]);
                continue;
            }
            let parts = (run.length() / LONGEST) as u32 + 1;
            let spot = |part: u32| frame.moved(start, run * (part as f32 / parts as f32));
            for part in (0..parts).filter(|part| frame.holds(frame.grid, spot(*part))) {
                let [from, to] = [part, part + 1].map(|part| self.node(spot(part), Vec2::ZERO));
                banks.push(Link::new(self.key, from, to, Mouth::Lake));
            }
        }
        banks
    }

    /// Visits each cell that is within its shore.
    pub(super) fn each_cell(&self, frame: &Frame, mut visit: impl FnMut(usize)) {
        let grid = frame.grid;
        // The row and the first column beyond each crossing.
        let mut crossings = Vec::new();
        for (from, to) in self.shore.iter().zip(self.shore.iter().cycle().skip(1)) {
            let [(start, beyond), (end, _)] = [from, to].map(|spot| frame.locate(*spot));
            let run = frame.between(*from, *to);
            for row in (start.y.min(end.y) + 1).max(0)..(start.y.max(end.y) + 1).min(grid.height as i64) {
                let east = beyond.x + run.x * ((row - start.y) as f32 - beyond.y) / run.y;
                crossings.push((
                    row as usize,
                    (start.x + east.ceil() as i64).clamp(0, grid.width as i64) as usize,
                ));
            }
        }
        crossings.sort_unstable();
        for [(row, first), (_, end)] in crossings.as_chunks().0 {
            (*first..*end).for_each(|column| visit(row * grid.width + column));
        }
    }
}

/// Where rivers run through lakes.
pub(super) struct Damming<'a> {
    pub(super) frame: &'a Frame,
    pub(super) channel: &'a Channel,
    /// The stage's `lakes`.
    pub(super) abundance: f32,
    pub(super) rain: &'a [f32],
    /// What this level adds to the given ground. A hollow is where that is under 0.
    pub(super) detail: &'a [f32],
}

impl Damming<'_> {
    /// Puts lakes on some of a coarser level's links, which then stop at the one shore and go on from the other.
    pub(super) fn dam(&self, links: &mut Vec<Link>, lakes: &mut Vec<Lake>) {
        let suited =
            (0..links.len()).filter(|at| self.suits(&links[*at]) && self.has_room(&links[*at], links, lakes));
        for at in suited.collect::<Vec<usize>>() {
            let (lake, [inflow, outflow]) = self.flood(&links[at]);
            links[at] = inflow;
            links.push(outflow);
            lakes.push(lake);
        }
    }

    fn suits(&self, link: &Link) -> bool {
        let frame = self.frame;
        let luck = link.key.with(8).with(frame.level.into()).unit();
        if luck >= self.abundance * CHANCE * HOLLOW_FAVOUR || !STEPS.contains(&frame.step) {
            return false;
        }
        let (length, fall) = (link.chord(frame).length() * frame.step, link.from.water - link.to.water);
        let middle = frame.moved(link.from.spot, link.chord(frame) / 2.0);
        let favour = if frame.sample(self.detail, middle) < -fall { HOLLOW_FAVOUR } else { 1.0 };
        luck < self.abundance * CHANCE * favour * smoothstep(WET[0], WET[1], frame.sample(self.rain, middle))
            && link.mouth == Mouth::River
            && !link.leaves_lake
            && link.from.discharge >= self.channel.source
            && link.to.water > frame.sea() + 1.0
            && fall < STEEPEST * length
            && length > (MIN_WIDTHS * self.channel.width(link.to.discharge)).max(frame.step)
    }

    fn has_room(&self, link: &Link, links: &[Link], lakes: &[Lake]) -> bool {
        let (frame, chord) = (self.frame, link.chord(self.frame));
        let is_near = |offset: Vec2| {
            let along = (offset.dot(chord) / chord.length_squared()).clamp(0.35, 0.7);
            offset.distance(along * chord) < CLEARANCE * chord.length()
        };
        let crowds = |other: &Link| {
            let from = frame.between(link.from.spot, other.from.spot);
            from.abs().max_element() < 1.2 * chord.length() + 2.0 * LONGEST && {
                let to = frame.between(link.from.spot, other.to.spot);
                [from, (from + to) / 2.0, to]
                    .into_iter()
                    .any(|it| it != Vec2::ZERO && it != chord && is_near(it))
            }
        };
        let around =
            Rect::between(frame.point(link.from.spot), frame.point(link.to.spot)).grow(frame.grid.step);
        !links.iter().any(|other| other.from.spot != link.from.spot && crowds(other))
            && lakes.iter().all(|lake| lake.bounds.intersect(around).is_empty())
    }

    /// A link's lake, and its parts above and below that. The upper takes all of the fall.
    fn flood(&self, link: &Link) -> (Lake, [Link; 2]) {
        let (frame, chord, key) = (self.frame, link.chord(self.frame), link.key.with(9));
        let corner = |number: u64, along: f32, side: f32| {
            let half = lerp(HALF_WIDTH[0], HALF_WIDTH[1], key.with(number).unit());
            let along = along + 0.1 * side * signed(key.with(number + 8));
            lerp(ENDS[0], ENDS[1], along) * chord + side * half * chord.perp()
        };
        let corners: [_; CORNERS] =
            [(0.0, 0.0), (0.3, -1.0), (0.7, -1.0), (1.0, 0.0), (0.7, 1.0), (0.3, 1.0)];
        let corners = (0..).zip(corners).map(|(number, (along, side))| corner(number, along, side)).collect();
        let level = Node { spot: link.from.spot, ..link.to };
        let lake = Lake::new(frame, key, &level, corners, Some(link.to.discharge));
        let [inlet, outlet] =
            [0, lake.shore.len() / 2].map(|at| lake.node(lake.shore[at], chord.normalize()));
        let inflow = Link { mouth: Mouth::Lake, ..link.parted(inlet)[0] };
        (lake, [inflow, Link { leaves_lake: true, ..link.parted(outlet)[1] }])
    }
}
