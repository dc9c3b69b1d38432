//! What readers get of a level.

use std::collections::BTreeMap;

use ecotone_core::{Field, Key, Legend, Path, Paths, Simd, Vertex};
use ecotone_sampling::blur;

use super::frame::{Frame, Spot};
use super::level::{Given, Level};
use super::link::{Channel, Link, Mouth, Node};
use crate::soil;

/// A coarser level shows only the rivers that drain this many of its cells.
const VISIBLE_CELLS: f32 = 250.0;
/// At the finest level a river's points are about its width apart, but at least this many metres.
const MIN_SPACING: f32 = 4.0;
/// The fewest points of a lake's shore.
const MIN_SHORE_POINTS: usize = 12;
/// The metres of sediment on a flood plain, and the most in a hollow that was filled.
const PLAIN_SEDIMENT: f32 = 3.0;
const MAX_FILL: f32 = 12.0;

pub(super) type Outputs = (Field, Field, Field, Field, Paths, Paths);

pub(super) fn of(level: &Level, channel: &Channel, legend: &Legend, simd: Simd) -> Outputs {
    let frame = &level.frame;
    // Blurred over the next cells, so that no single one shows.
    let soft = |field: &Field| blur(field, frame.own, 2.0 * frame.grid.step, simd);
    let flow = frame.field(1, |cell| soil::flow(level.drained(cell)));
    let index = flow.zip(&frame.field(1, |cell| soil::log_slope(level.slope(cell))), soil::wetness_index);
    let sediment =
        frame.field(1, |cell| PLAIN_SEDIMENT * level.plains[cell] + level.filled[cell].min(MAX_FILL));
    (
        frame.field(0, |cell| level.height(cell)),
        soft(&flow),
        soft(&sediment),
        soft(&index).map(soil::wetness),
        Paths::new(legend.clone(), Pieces::new(level, channel).paths()),
        Paths::new(legend.clone(), lakes(level)),
    )
}

/// What [`of`] would give where there is only sea.
pub(super) fn of_open_sea(frame: &Frame, given: &Given, legend: &Legend) -> Outputs {
    let wetness = soil::wetness(soil::wetness_index(0.0, soil::log_slope(0.0)));
    let (none, no_paths) = (frame.field(0, |_| 0.0), Paths::new(legend.clone(), Vec::new()));
    (
        frame.field(0, |cell| given.ground[cell]),
        none.clone(),
        none,
        frame.field(0, |_| wetness),
        no_paths.clone(),
        no_paths,
    )
}

/// An id for what has a key and starts at a spot. The copies in a wrapping world share the one, but not the other.
fn id(key: Key, spot: Spot) -> u64 {
    key.at(spot.x, spot.y).bits() >> 1
}

fn lakes(level: &Level) -> Vec<Path> {
    let frame = &level.frame;
    let near = level.lakes.iter().filter(|lake| !lake.bounds.intersect(frame.own.grow(1).area()).is_empty());
    let outlines = near.map(|lake| {
        // A coarser level has a point for every cell or so.
        let across = lake.bounds.width().max(lake.bounds.height()) / frame.grid.step;
        let wanted = if frame.level == 0 { usize::MAX } else { (4.0 * across) as usize + MIN_SHORE_POINTS };
        let shore = lake
            .shore
            .iter()
            .step_by(1 << (lake.shore.len() / wanted).max(1).ilog2())
            .chain(&lake.shore[..1])
            .map(|spot| {
                let [x, y] = frame.point(*spot);
                let mut vertex = Vertex::new(x, y, lake.water, 0.0);
                vertex.depth = lake.depth;
                vertex
            });
        let mut path = Path::new(id(lake.key, lake.shore[0]), 1, shore.collect());
        path.encloses = true;
        path
    });
    outlines.collect()
}

/// The links that are large enough to be rivers, by the spots at which they meet. They are joined into pieces, each of
/// which goes on through the confluences at which it is the larger, as far as the edge of its tile.
struct Pieces<'a> {
    frame: &'a Frame,
    channel: &'a Channel,
    /// The link that starts at each spot of the tile.
    starting: BTreeMap<[i64; 2], &'a Link>,
    /// The largest of those that end at each spot.
    ending: BTreeMap<[i64; 2], &'a Link>,
}

impl<'a> Pieces<'a> {
    fn new(level: &'a Level, channel: &'a Channel) -> Self {
        let frame = &level.frame;
        let least = if frame.level == 0 { 0.0 } else { VISIBLE_CELLS * frame.step * frame.step / 1e6 };
        let mut pieces = Self { frame, channel, starting: BTreeMap::new(), ending: BTreeMap::new() };
        for link in level.links().filter(|link| link.from.discharge >= channel.source.max(least)) {
            if frame.holds(frame.own, link.from.spot) {
                pieces.starting.insert(link.from.spot.into(), link);
            }
            let largest = pieces.ending.entry(link.to.spot.into()).or_insert(link);
            *largest = if link.to.discharge > largest.to.discharge { link } else { largest };
        }
        pieces
    }

    /// The link that a piece goes on with.
    fn after(&self, link: &Link) -> Option<&'a Link> {
        let end = link.to.spot.to_array();
        self.starting
            .get(&end)
            .copied()
            .filter(|_| link.mouth == Mouth::River && std::ptr::eq(self.ending[&end], link))
    }

    fn paths(&self) -> Vec<Path> {
        let above = |link: &Link| {
            self.ending.get(&link.from.spot.to_array()).filter(|above| above.mouth == Mouth::River)
        };
        let firsts = self
            .starting
            .values()
            .filter(|link| above(link).is_none_or(|it| !self.frame.holds(self.frame.own, it.from.spot)));
        let pieces = firsts.map(|first| {
            let links: Vec<&Link> = std::iter::successors(Some(*first), |link| self.after(link)).collect();
            let last = links[links.len() - 1];
            let mut line: Vec<Vertex> = links.iter().flat_map(|link| self.points(link)).collect();
            line.push(self.vertex(&last.to));
            let mut path = Path::new(id(first.key, first.from.spot), 0, line);
            let from = match (first.leaves_lake, above(first)) {
                (true, _) => "lake",
                (_, Some(_)) => "river",
                _ => "spring",
            };
            let to = match last.mouth {
                Mouth::River => "river",
                Mouth::Lake => "lake",
                Mouth::Sea => "sea",
                Mouth::Edge => "edge",
            };
            path.ends = [from, to].map(str::to_owned);
            path
        });
        pieces.collect()
    }

    /// Those of a link, but for its last.
    fn points(&self, link: &Link) -> impl Iterator<Item = Vertex> {
        let frame = self.frame;
        let spacing = self.channel.width(link.from.discharge).max(MIN_SPACING);
        let count = if frame.level == 0 {
            (link.chord(frame).length() * frame.step / spacing).clamp(1.0, 64.0).round()
        } else {
            1.0
        };
        (0..count as u32).map(move |number| {
            let t = number as f32 / count;
            let spot = frame.moved(link.from.spot, link.curve(frame, t).0);
            self.vertex(&Node { spot, ..link.from.toward(&link.to, t) })
        })
    }

    fn vertex(&self, node: &Node) -> Vertex {
        let ([x, y], [width, depth]) =
            (self.frame.point(node.spot), self.channel.section(node, self.frame.sea()));
        let mut vertex = Vertex::new(x, y, node.water, width);
        vertex.depth = depth;
        vertex
    }
}
