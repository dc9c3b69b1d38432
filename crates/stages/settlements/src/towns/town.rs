//! The settings of one kind of settlement.

use ecotone_core::{Range, settings};
use ecotone_placement::Prop;

/// One kind of settlement.
#[settings]
pub(crate) struct Town {
    /// The kind of place that it grows from. That place's level ground is its square.
    pub(crate) kind: String,
    /// How far its buildings reach from the square, in metres.
    #[setting(default = (90, 120), min = 10, max = 1500)]
    pub(crate) radius: Range,
    /// The distance between side streets, in metres.
    #[setting(default = (48, 70), min = 20, max = 1000)]
    pub(crate) blocks: Range,
    /// The width of its streets, in metres.
    #[setting(default = 3.6, min = 1, max = 30)]
    pub(crate) street: f32,
    /// The most that a street rises per metre.
    #[setting(default = 0.15, min = 0.01, max = 1)]
    pub(crate) grade: f32,
    /// The metres between two buildings, from on the square to at the edge.
    #[setting(default = (1.5, 12), min = 0, max = 200)]
    pub(crate) gaps: Range,
    /// Its kinds of building. Each needs a `footprint`, and has its +X toward its street.
    #[setting(default = r##"[
        (item: (kind: "church", footprint: (22, 10), look: Church, colour: "#5f636b"), most: 1, zone: (0, 0.6)),
        (item: (kind: "townhouse", footprint: (10, 7.5), look: Townhouse, colour: "#96513a", weight: 2, scale: (0.9, 1.1)), zone: (0, 0.45)),
        (item: (kind: "house", footprint: (7, 11), look: House, colour: "#a85f42", scale: (0.85, 1.1))),
        (item: (kind: "cottage", footprint: (5.4, 8.4), look: House, colour: "#8f7b52", scale: (0.9, 1.15)), zone: (0.3, 1)),
        (item: (kind: "barn", footprint: (8.5, 13), look: Barn, colour: "#6d6258", weight: 0.7, scale: (0.85, 1.15)), zone: (0.55, 1)),
    ]"##)]
    pub(crate) buildings: Vec<Building>,
    /// How far the garden behind a building may reach, in metres.
    #[setting(default = 22, min = 0, max = 200)]
    pub(crate) gardens: f64,
    /// How far its fields reach beyond its radius, in metres.
    #[setting(default = 170, min = 0, max = 3000)]
    pub(crate) fields: f64,
    /// About the width of a field, in metres.
    #[setting(default = 55, min = 15, max = 1000)]
    pub(crate) field: f64,
    /// The kinds of field. Each takes one at random, so list one twice to have more of it.
    #[setting(default = r#"["pasture", "pasture", "wheat", "ploughland"]"#)]
    pub(crate) crops: Vec<String>,
}

/// One kind of building.
#[settings]
pub(crate) struct Building {
    /// What it is.
    pub(crate) item: Prop,
    /// Where it may stand, from 0 on the square to 1 at the edge.
    #[setting(default = (0, 1), min = 0, max = 1)]
    pub(crate) zone: Range,
    /// The most that a settlement has. Such kinds choose first, as near the square as they fit.
    #[setting(min = 1, max = 1000)]
    pub(crate) most: Option<u32>,
}
