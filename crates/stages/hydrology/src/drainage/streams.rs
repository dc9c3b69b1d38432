//! The streams that are born at a level: each cell that enough others drain through becomes a link.
//!
//! Its floor is the ground as it stands. Its water lies lower, as the stream-power law has it: the more that drains through,
//! and the softer the rock, the less of the ground's rise it climbs. The finer levels cut the valley down to that.

use std::collections::BTreeMap;

use ecotone_core::math::lerp;
use glam::Vec2;

use super::frame::{Frame, Spot, signed};
use super::lakes::Lake;
use super::link::{Link, Mouth, Node};
use super::runoff::{MIN_FALL, Runoff};
use super::valleys::MEAN_DISTANCE;

/// The cells that must drain through a stream.
pub(super) const KEPT: u16 = 4;
/// The furthest that a node lies from its cell along each axis, in cells.
const JITTER: f32 = 0.36;
/// The share of the way to the line between its neighbours that it then moves.
const EASING: f32 = 0.6;
/// The share of its last link by which a stream runs on into the sea.
const OFFSHORE: f32 = 0.12;
/// How much of the ground's rise the smallest stream cuts away for each part that it climbs, at a `strength` of 1.
const CUTTING: f32 = 1.25;
/// That at the coarsest levels, where each adds to the last's before much is cut, and the metres between cells from which it holds.
const BROAD_CUTTING: f32 = 1.2;
const BROAD_STEP: f32 = 16000.0;
/// The metres between cells at which streams cut half of that. Finer ones cut ever less, so gullies never outdo their valleys.
const HILLSLOPE: f32 = 520.0;
/// That grows with the cells that it drains, less so from one over this many times the fewest.
const SATURATION: f32 = 0.15;
/// The least and the most that chance multiplies it by.
const VIGOUR: [f32; 2] = [0.7, 1.5];
/// The share of the cut that is still due at a stream's foot that each step up it keeps.
const INHERITED: f32 = 0.8;
/// On level ground too, a stream cuts this many metres for each metre between cells, at a `strength` of 1.
const LEAST_CUT: f32 = 0.006;

/// What a cell's water has reached, if it goes no further at this level.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outlet {
    None,
    Sea,
    Edge,
    /// The link or the lake's bank with this number.
    Link(u32),
    /// The inside of a lake. The cells of its bank are in the way of any stream.
    OpenWater,
    /// A hollow that becomes a lake with no outlet.
    Sink,
}

pub(super) struct Birth<'a> {
    pub(super) frame: &'a Frame,
    pub(super) heights: &'a [f32],
    pub(super) coast: &'a [f32],
    pub(super) runoff: &'a Runoff,
    pub(super) outlets: &'a [Outlet],
    pub(super) links: &'a [(Link, [f32; 2])],
    /// The stage's `strength` over the hardness.
    pub(super) softness: &'a [f32],
    /// The most rise per metre of a hillside.
    pub(super) steepest: f32,
    pub(super) evaporation: f32,
}

impl Birth<'_> {
    /// The new links in a margin around the tile, and the lakes that some of them end in.
    pub(super) fn streams(&self, margin: usize) -> (Vec<Link>, Vec<Lake>) {
        let Runoff { receivers, hops, counts, .. } = self.runoff;
        let mut cells: Vec<usize> =
            self.frame.cells(margin).filter(|cell| hops[*cell] > 0 && counts[*cell] >= KEPT).collect();
        cells.sort_by_key(|cell| hops[*cell]);
        // For each cell, the one above it that brings the most water; and the number of its own link.
        let mut donors = vec![usize::MAX; hops.len()];
        for cell in &cells {
            let donor = &mut donors[receivers[*cell] as usize];
            *donor =
                if counts.get(*donor).is_some_and(|count| *count >= counts[*cell]) { *donor } else { *cell };
        }
        // All the branches of one stream cut alike, and unlike their neighbours.
        let mut vigours = vec![0.0; hops.len()];
        let mut numbers = vec![usize::MAX; hops.len()];

        let (mut links, mut lakes) = (Vec::<Link>::new(), BTreeMap::new());
        for cell in cells {
            let receiver = receivers[cell] as usize;
            let spot = self.eased(cell, donors[cell], receiver);
            let (mut to, mouth) = match self.outlet(receiver, spot, cell, &mut lakes) {
                Some(end) => end,
                None if numbers[receiver] == usize::MAX => continue,
                None => (links[numbers[receiver]].from, Mouth::River),
            };
            let luck = self.frame.cell_key(cell).with(5).unit();
            vigours[cell] =
                if hops[cell] == 1 { lerp(VIGOUR[0], VIGOUR[1], luck * luck) } else { vigours[receiver] };
            let way = |from: Spot, to: Spot| self.frame.between(from, to).normalize_or_zero();
            let out = way(spot, to.spot);
            if donors[receiver] != cell || self.outlets[receiver] != Outlet::None {
                to.heading = (out + 0.2 * to.heading).normalize_or(Vec2::X);
            }
            let inflow = if donors[cell] == usize::MAX { out } else { way(self.spot(donors[cell]), spot) };
            let from = self.node(cell, spot, (inflow + out).normalize_or(to.heading), &to, vigours[cell]);
            if donors[receiver] != cell || self.outlets[receiver] != Outlet::None {
                to.discharge = from.discharge;
            }
            to.discharge = to.discharge.min(1.3 * from.discharge);
            numbers[cell] = links.len();
            links.push(Link::new(self.frame.cell_key(cell).with(1), from, to, mouth));
        }
        (links, lakes.into_values().collect())
    }

    /// A cell's spot, drawn toward the line between its neighbours on the stream. Without that, gullies would wriggle from cell to cell.
    fn eased(&self, cell: usize, donor: usize, receiver: usize) -> Spot {
        let (frame, spot) = (self.frame, self.spot(cell));
        if donor == usize::MAX {
            return spot;
        }
        let pull = frame.between(spot, self.spot(donor)) + frame.between(spot, self.spot(receiver));
        Some(frame.moved(spot, EASING / 2.0 * pull))
            .filter(|eased| frame.sample(self.coast, *eased) > frame.sea())
            .unwrap_or(spot)
    }

    fn spot(&self, cell: usize) -> Spot {
        let key = self.frame.cell_key(cell);
        let spot = self
            .frame
            .moved(self.frame.spot(cell), JITTER * Vec2::new(signed(key.with(2)), signed(key.with(3))));
        if self.frame.sample(self.coast, spot) > self.frame.sea() { spot } else { self.frame.spot(cell) }
    }

    /// Where a stream ends that comes from a spot in the cell `last` to a cell that is an outlet.
    fn outlet(
        &self,
        cell: usize,
        from: Spot,
        last: usize,
        lakes: &mut BTreeMap<usize, Lake>,
    ) -> Option<(Node, Mouth)> {
        let frame = self.frame;
        let open = |height: f32, inland: f32| {
            let spot = frame.moved(frame.spot(cell), inland * frame.between(frame.spot(cell), from));
            Node { spot, heading: Vec2::ZERO, water: height, floor: height, discharge: f32::MAX }
        };
        match self.outlets[cell] {
            Outlet::None | Outlet::OpenWater => None,
            Outlet::Sea => {
                // Just beyond the coast, so that the streams which come to one cell of the sea stay apart.
                let [depth, height] =
                    [frame.sea() - self.coast[cell], (self.coast[last] - frame.sea()).max(0.0)];
                Some((
                    open(frame.sea(), (depth / (depth + height) - OFFSHORE).clamp(OFFSHORE, 0.6)),
                    Mouth::Sea,
                ))
            }
            Outlet::Edge => Some((open(self.heights[cell], 0.0), Mouth::Edge)),
            Outlet::Sink => {
                let area = self.runoff.rain[cell] * frame.step * frame.step / self.evaporation;
                let middle = open(self.heights[cell], 0.0);
                let lake = lakes.entry(cell).or_insert_with(|| Lake::terminal(frame, &middle, area));
                Some((lake.node(lake.landing(frame, from), Vec2::ZERO), Mouth::Lake))
            }
            Outlet::Link(number) => {
                let link = &self.links[number as usize].0;
                let [above, below] =
                    [link.from.spot, link.to.spot].map(|spot| frame.between(from, spot).length());
                Some(match link.is_bank() {
                    true => (link.from, Mouth::Lake),
                    false if link.mouth == Mouth::River && below < 1.2 * above => (link.to, Mouth::River),
                    false => (link.from, Mouth::River),
                })
            }
        }
    }

    /// A cell's node, above the one that it drains to.
    fn node(&self, cell: usize, spot: Spot, heading: Vec2, below: &Node, vigour: f32) -> Node {
        let (frame, Runoff { counts, rain, .. }) = (self.frame, self.runoff);
        let fall = MIN_FALL * frame.step * frame.between(spot, below.spot).length();
        let floor = frame.sample(self.heights, spot).max(below.floor + fall);

        let cutting = lerp(CUTTING, BROAD_CUTTING, (frame.step / BROAD_STEP).min(1.0)) * frame.step
            / (frame.step + HILLSLOPE);
        let drained = (rain[cell] + 0.3 * f32::from(counts[cell])) / (1.3 * f32::from(KEPT));
        let power = self.softness[cell] * vigour * drained / (1.0 + SATURATION * drained);
        let due = INHERITED * (below.floor - below.water)
            + (floor - below.floor) * (1.0 - 1.0 / (1.0 + cutting * power));
        // No valley is cut whose sides would be too steep.
        let slope = frame.slope(self.heights, cell);
        let room = (self.steepest * self.steepest - slope * slope).max(0.02).sqrt();
        let due = due
            .max(LEAST_CUT * self.softness[cell] * frame.step.min(1000.0))
            .min(room * MEAN_DISTANCE * frame.step);

        let discharge = (rain[cell] * frame.step * frame.step / 1e6).min(below.discharge);
        Node { spot, heading, water: (floor - due).max(below.water + fall).min(floor), floor, discharge }
    }
}
