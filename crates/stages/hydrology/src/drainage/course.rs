//! Redraws a coarser level's streams for a finer one.
//!
//! Each link is halved, and its middle moves aside toward lower ground. That stops near a river's own size, where it is
//! swung into one meander, and from then on it is only rounded. No link is ever joined or parted from another, so a river
//! that once reached the sea always does.

use ecotone_core::math::{lerp, smoothstep};
use glam::Vec2;

use super::crowding;
use super::frame::{Frame, Spot, signed, turned};
use super::link::{Channel, Link, Mouth, Node};

/// The longest link, in cells.
pub(super) const LONGEST: f32 = 1.5;
/// The furthest that a link's middle moves aside, as a share of its length.
const WANDER: f32 = 0.2;
/// A stream that falls this much per metre keeps closer to the fall line, and has only this share of that.
const STEEP: f32 = 0.1;
const STEEP_FREEDOM: f32 = 0.15;
/// A link has no room where another stream is the first of these shares of its length away, and all that it needs by the second.
const ROOM: [f32; 2] = [0.2, 0.65];
/// With none, it moves away by this share of its length.
const SHOVE: f32 = 0.14;
/// The spots that are tried for it.
const TRIES: u64 = 3;
/// The most that its heading turns, in radians.
const VEER: f32 = 0.3;
/// A meander's length in river widths, as Leopold and Wolman (1960) found it, and the metres that keep brooks from wriggling.
const WAVELENGTH_IN_WIDTHS: f32 = 11.0;
const EXTRA_WAVELENGTH: f32 = 22.0;
/// A link becomes a meander when it is first no longer than this many.
const MEANDER_LINK: f32 = 1.7;
/// The radians by which a meander crosses its valley, at the least and the most.
const SWING: [f32; 2] = [0.25, 1.75];
/// The least and the most of a link's fall that its upper half takes.
const UPPER_FALL: [f32; 2] = [0.25, 0.85];
/// The cells within which a mouth that is left ashore looks for the sea.
const SEA_SEARCH: f32 = 1.4;

pub(super) struct Redrawing<'a> {
    pub(super) frame: &'a Frame,
    pub(super) channel: &'a Channel,
    /// This level's ground before its valleys are cut, and the ground by which the coast goes.
    pub(super) ground: &'a [f32],
    pub(super) coast: &'a [f32],
}

impl Redrawing<'_> {
    /// The parts of some links.
    pub(super) fn redraw(&self, links: Vec<Link>) -> Vec<Link> {
        let mut parts = Vec::with_capacity(3 * links.len());
        for (away, link) in crowding::of(self.frame, &links).into_iter().zip(links) {
            self.halve(link, away, &mut parts);
            let further = parts
                .last_mut()
                .filter(|last| last.mouth == Mouth::Sea)
                .and_then(|last| self.out_to_sea(last));
            parts.extend(further);
        }
        parts
    }

    /// `away` is the cells to its middle from another stream that is near.
    fn halve(&self, mut link: Link, away: Option<Vec2>, parts: &mut Vec<Link>) {
        let frame = self.frame;
        let chord = link.chord(frame);
        if chord.length() <= LONGEST {
            return parts.push(link);
        }
        let wavelength = WAVELENGTH_IN_WIDTHS * self.channel.width(link.from.discharge) + EXTRA_WAVELENGTH;
        let (mut offset, mut heading) = link.curve(frame, 0.5);
        if !link.has_meandered {
            link.key = link.key.with(2);
            let meanders = chord.length() * frame.step / wavelength;
            let slope = (link.from.floor - link.to.floor) / (chord.length() * frame.step);
            let room = away.map_or(1.0, |away| smoothstep(ROOM[0], ROOM[1], away.length() / chord.length()));
            let freedom = room * lerp(1.0, STEEP_FREEDOM, smoothstep(0.0, STEEP, slope));
            offset += SHOVE * (1.0 - room) * chord.length() * away.unwrap_or_default().normalize_or_zero();
            offset += self.wander(&link, offset, freedom);
            heading = turned(heading, freedom * VEER * signed(link.key.with(3)));
            if meanders <= MEANDER_LINK {
                heading = self.swing(&mut link, offset, heading, room);
            }
        }

        let spot = frame.moved(link.from.spot, offset);
        let [above, here, below] =
            [link.from.spot, spot, link.to.spot].map(|spot| frame.sample(self.ground, spot));
        let fall = if above > below && !link.has_meandered { (above - here) / (above - below) } else { 0.5 };
        let least = if link.mouth == Mouth::Sea { 0.6 } else { UPPER_FALL[0] };
        let mut middle = link.from.toward(&link.to, fall.clamp(least, UPPER_FALL[1]));
        (middle.spot, middle.heading) = (spot, heading);
        if link.mouth == Mouth::Sea && self.is_offshore(spot) {
            (middle.water, middle.floor) = (link.to.water, link.to.floor);
            return self.halve(Link { mouth: Mouth::Sea, ..link.parted(middle)[0] }, away, parts);
        }
        link.parted(middle).into_iter().for_each(|half| self.halve(half, away, parts));
    }

    /// The cells by which a link's middle moves: the lowest of a few spots to its sides, on land if one is.
    fn wander(&self, link: &Link, middle: Vec2, freedom: f32) -> Vec2 {
        let (frame, chord) = (self.frame, link.chord(self.frame));
        let tries = (0..TRIES).map(|number| {
            let [across, along] = [4, 5].map(|axis| signed(link.key.with(axis).with(number)));
            let aside = freedom * WANDER * (across * chord.perp() + 0.4 * along * chord);
            let spot = frame.moved(link.from.spot, middle + aside);
            let is_at_sea = link.mouth != Mouth::Sea && self.is_offshore(spot);
            // The valley that the coarser level cut is always the lowest, so what is nearest to that is held back.
            let fall = (link.from.floor - link.to.floor) * (0.8 * freedom * WANDER * along - across.abs());
            (if is_at_sea { f32::MAX } else { frame.sample(self.ground, spot) + fall }, aside)
        });
        tries.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec2::ZERO, |(_, aside)| aside)
    }

    /// Turns a link's ends to the left, and returns its middle's heading, turned to the right. Every link does the same,
    /// so their meanders join smoothly.
    fn swing(&self, link: &mut Link, middle: Vec2, heading: Vec2, room: f32) -> Vec2 {
        let frame = self.frame;
        let strength = room * self.channel.meander * link.winding(frame);
        let angle = |spot| (strength * lerp(SWING[0], SWING[1], frame.spot_key(spot).unit())).min(SWING[1]);
        for node in [&mut link.from, &mut link.to] {
            node.heading = turned(node.heading, angle(node.spot));
        }
        link.has_meandered = true;
        turned(heading, -angle(frame.moved(link.from.spot, middle)))
    }

    fn is_offshore(&self, spot: Spot) -> bool {
        self.frame.sample(self.coast, spot) < self.frame.sea()
    }

    /// The finer coast may leave a mouth ashore. Then a tidal reach takes it on toward the deepest water ahead.
    fn out_to_sea(&self, last: &mut Link) -> Option<Link> {
        let (frame, end) = (self.frame, last.to);
        let ways =
            (-3..=3).map(|turn| turned(end.heading, 0.55 * turn as f32 + 0.1 * signed(last.key.with(6))));
        let ahead = ways.map(|way| (way, frame.moved(end.spot, SEA_SEARCH * way)));
        let depth = |spot| frame.sample(self.coast, spot);
        let (heading, spot) = ahead
            .filter(|(_, spot)| !self.is_offshore(end.spot) && depth(*spot) < depth(end.spot))
            .min_by(|a, b| depth(a.1).total_cmp(&depth(b.1)))?;
        last.mouth = Mouth::River;
        let to = Node { spot, heading, ..end };
        Some(Link { has_meandered: last.has_meandered, ..Link::new(last.key.with(7), end, to, Mouth::Sea) })
    }
}
