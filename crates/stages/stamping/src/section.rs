//! A biome's section for the stage.

use ecotone_core::{Range, settings};

use crate::shapes::Shape;

/// A biome's landform.
#[settings]
#[derive(Default)]
pub(crate) struct StampsSection {
    /// The height of the ground between stamps, in metres.
    #[setting(default = 0, min = -100000, max = 100000)]
    pub(crate) base: f32,
    /// The height of small bumps, in metres.
    #[setting(default = 0, min = 0, max = 1000)]
    pub(crate) roughness: f32,
    /// The distance between stamps, as a share of their size. Under 1, they overlap.
    #[setting(default = 0.4, min = 0.1, max = 100)]
    pub(crate) spacing: f64,
    /// The stamps, which share the biome by weight.
    #[setting(default = [])]
    pub(crate) stamps: Vec<Stamp>,
}

/// One landform to scatter.
#[settings]
pub(crate) struct Stamp {
    /// What it looks like.
    pub(crate) shape: Shape,
    /// Its width, in metres.
    #[setting(min = 4, max = 100000)]
    pub(crate) size: Range,
    /// Its height, in metres. The wide ones tend to be the tall ones.
    #[setting(min = 0, max = 100000)]
    pub(crate) height: Range,
    /// How common it is beside the biome's other stamps.
    #[setting(default = 1, min = 0, max = 1000000)]
    pub(crate) weight: f32,
    /// Its turn, in degrees counter-clockwise. Dunes need a narrow range, as they share one wind.
    #[setting(default = (0, 360), min = -360, max = 360)]
    pub(crate) turn: Range,
    /// How it joins the biome's other stamps.
    #[setting(default = Max)]
    pub(crate) blend: BlendMode,
}

/// How a stamp joins those around it. They apply in this order.
#[settings]
#[derive(Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BlendMode {
    /// The highest wins, with a rounded join; of hollows, the deepest.
    Max,
    /// It is added on top.
    Add,
    /// It is dug out, upside down.
    Subtract,
    /// It takes the place of what is beneath, fading in from its rim.
    Replace,
}
