//! The settings of one kind of road.

use ecotone_core::{Colour, settings};

/// One kind of road.
#[settings]
pub(crate) struct Way {
    /// Its name in the output.
    pub(crate) kind: String,
    /// The kinds of place that it joins. Without any, all that no earlier way has.
    #[setting(default = [])]
    pub(crate) joins: Vec<String>,
    /// Its width, in metres.
    #[setting(default = 5, min = 0.2, max = 100)]
    pub(crate) width: f32,
    /// The most that it rises per metre.
    #[setting(default = 0.15, min = 0.01, max = 1)]
    pub(crate) grade: f32,
    /// The deepest cutting and the highest embankment that a route may count on, in metres.
    #[setting(default = 4, min = 0.5, max = 100)]
    pub(crate) earthworks: f32,
    /// The most short cuts that are added, where two neighbours would otherwise have a long way round.
    #[setting(default = 2, max = 100)]
    pub(crate) loops: u32,
    /// The deepest water that it fords, in metres. It bridges the rest.
    #[setting(default = 0.4, min = 0, max = 100)]
    pub(crate) ford: f32,
    /// Its colour in pictures.
    #[setting(default = r##""#c9b58c""##)]
    pub(crate) colour: Colour,
}

impl Way {
    /// Whether it joins the places of this kind, where no earlier way has.
    pub(crate) fn serves(&self, kind: &str) -> bool {
        self.joins.is_empty() || self.joins.iter().any(|own| own == kind)
    }
}
