//! A stretch of a stream, and the size of its channel.

use ecotone_core::Key;
use ecotone_core::math::{lerp, libm, smoothstep};
use glam::Vec2;

use super::frame::{Frame, Spot};

/// The widest river, in metres, short of its estuary.
const MAX_WIDTH: f32 = 500.0;
/// An estuary is this many times as wide as its river. It opens as the water falls by this many river depths to the sea.
const ESTUARY_WIDTH: f32 = 3.2;
const ESTUARY_DEPTHS: f32 = 0.3;
/// It spreads its silt there, and keeps this share of its depth.
const ESTUARY_SHOAL: f32 = 0.2;
/// The widest of all, in metres.
pub(super) const WIDEST: f32 = 1000.0;
/// Depth grows with the discharge to this power.
const DEPTH_EXPONENT: f32 = 0.3;
/// A river winds freely where it falls by the first of these per metre, and not at all by the second.
const WINDING_SLOPES: [f32; 2] = [0.004, 0.03];

/// One end of a [`Link`].
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) spot: Spot,
    /// The way that the stream runs there, of length 1.
    pub(super) heading: Vec2,
    /// The height of the water, which is final.
    pub(super) water: f32,
    /// The height of the valley's floor as this level has it. It comes down to the water over the finer levels.
    pub(super) floor: f32,
    /// The km² of usual rain that drain through it.
    pub(super) discharge: f32,
}

impl Node {
    /// The heights and the discharge that are a share of the way to another's, and never beyond either's.
    pub(super) fn toward(&self, other: &Self, share: f32) -> Self {
        let between = |a: f32, b: f32| lerp(a, b, share).clamp(a.min(b), a.max(b));
        Self {
            water: between(self.water, other.water),
            floor: between(self.floor, other.floor),
            discharge: between(self.discharge, other.discharge),
            ..*self
        }
    }
}

/// What a link runs into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mouth {
    /// Another link, which starts where this ends.
    River,
    Lake,
    Sea,
    /// That of a finite world.
    Edge,
}

/// A curve about a cell long. Neither height rises along it, and its discharge never shrinks.
///
/// It holds all that its own refinement needs, so links know one another only by the spots that they share.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) key: Key,
    pub(super) from: Node,
    pub(super) to: Node,
    pub(super) mouth: Mouth,
    pub(super) leaves_lake: bool,
    pub(super) has_meandered: bool,
}

impl Link {
    pub(super) fn new(key: Key, from: Node, to: Node, mouth: Mouth) -> Self {
        Self { key, from, to, mouth, leaves_lake: false, has_meandered: false }
    }

    /// Whether it stands for a part of a lake's shore, and is no stream.
    pub(super) fn is_bank(&self) -> bool {
        self.from.heading == Vec2::ZERO
    }

    /// The cells from its start to its end.
    pub(super) fn chord(&self, frame: &Frame) -> Vec2 {
        frame.between(self.from.spot, self.to.spot)
    }

    /// From 0 where it is too steep to wind to 1 where it is free to.
    pub(super) fn winding(&self, frame: &Frame) -> f32 {
        let slope = (self.from.water - self.to.water) / (self.chord(frame).length() * frame.step).max(1e-3);
        // A large river is held to its valley by a gentler fall than a brook is.
        let power = slope * (1.0 + self.from.discharge).sqrt().sqrt();
        smoothstep(WINDING_SLOPES[1], WINDING_SLOPES[0], power)
    }

    /// The cells from its start to a share of the way along it, and the heading there. It is the cubic that is nearest to
    /// an arc of a circle.
    pub(super) fn curve(&self, frame: &Frame, t: f32) -> (Vec2, Vec2) {
        let chord = self.chord(frame);
        let length = chord.length();
        let straightness = (self.from.heading + self.to.heading).dot(chord) / (2.0 * length).max(1e-9);
        let handle = 2.0 * length / (1.0 + straightness.max(-0.25));
        let [start, end] = [self.from.heading, self.to.heading].map(|heading| heading * handle);
        let [square, cube] = [3.0 * chord - 2.0 * start - end, start + end - 2.0 * chord];
        let heading = (start + t * (2.0 * square + 3.0 * t * cube)).normalize_or(self.from.heading);
        (t * (start + t * (square + t * cube)), heading)
    }

    /// Its parts above and below a node.
    pub(super) fn parted(&self, node: Node) -> [Self; 2] {
        [
            Self { key: self.key.with(0), to: node, mouth: Mouth::River, ..*self },
            Self { key: self.key.with(1), from: node, leaves_lake: false, ..*self },
        ]
    }
}

/// The settings that size a channel, by hydraulic geometry.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    /// The km² that drain through a spring.
    pub(super) source: f32,
    /// The width and the depth of a river that drains 1 km², in metres.
    pub(super) width: f32,
    pub(super) depth: f32,
    /// The strength of meanders.
    pub(super) meander: f32,
}

impl Channel {
    /// In metres. It goes with the square root of the discharge, less so as it nears the widest.
    pub(super) fn width(&self, discharge: f32) -> f32 {
        let width = self.width * discharge.sqrt();
        MAX_WIDTH / (1.0 + MAX_WIDTH / width.max(1e-3))
    }

    /// The width and the depth at a node, with the taper of a spring and the flare of an estuary.
    pub(super) fn section(&self, node: &Node, sea: f32) -> [f32; 2] {
        let depth = self.depth * libm::powf(node.discharge, DEPTH_EXPONENT);
        let grown = lerp(0.35, 1.0, smoothstep(self.source, 2.0 * self.source, node.discharge));
        let tide = 1.0 - ((node.water - sea) / (ESTUARY_DEPTHS * depth)).clamp(0.0, 1.0).sqrt();
        let width = self.width(node.discharge) * grown * lerp(1.0, ESTUARY_WIDTH, tide * tide);
        [width.min(WIDEST), depth * grown * lerp(1.0, ESTUARY_SHOAL, tide)]
    }
}
