//! The answer to a request.

use std::collections::BTreeMap;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Layer, Window};

use crate::error::{Error, Result};

/// Named layers of one area.
#[derive(Clone, Debug)]
pub struct Layers {
    window: Window,
    layers: BTreeMap<String, AnyLayer>,
}

impl Layers {
    /// Layers that are already cut to `window`.
    pub fn new(window: Window, layers: impl IntoIterator<Item = (String, AnyLayer)>) -> Self {
        Self { window, layers: layers.into_iter().collect() }
    }

    /// Joins parts that hold the same names and together make up `window`.
    pub fn stitch(window: Window, parts: Vec<Self>) -> Self {
        let mut pieces: BTreeMap<String, Vec<AnyLayer>> = BTreeMap::new();
        for (name, layer) in parts.into_iter().flat_map(|part| part.layers) {
            pieces.entry(name).or_default().push(layer);
        }
        Self::new(
            window,
            pieces.into_iter().filter_map(|(name, pieces)| Some((name, AnyLayer::stitch(&pieces, window)?))),
        )
    }

    /// Puts a newer part of some of these layers in place of what they hold there.
    #[doc(hidden)]
    pub fn patch(&mut self, part: &Self) {
        for (name, layer) in self.layers.iter_mut() {
            part.layers.get(name).into_iter().for_each(|newer| layer.patch(self.window, newer, part.window));
        }
    }

    /// The area, and the rasters' samples in it.
    pub fn window(&self) -> Window {
        self.window
    }

    /// About how much memory they keep alive.
    pub fn bytes(&self) -> usize {
        self.layers.values().map(AnyLayer::bytes).sum()
    }

    /// The layer with this name and type.
    pub fn get<L: Layer>(&self, name: &str) -> Result<&L> {
        let unknown = || ecotone_core::Error::unknown("output", name, self.layers.keys().map(String::as_str));
        let layer = self.layers.get(name).ok_or_else(|| Error::Request(unknown().to_string()))?;
        let found = layer.layer_type().name;
        layer.get().ok_or_else(|| {
            Error::Request(format!("`{name}` has the layer type `{found}`, not `{}`", L::NAME))
        })
    }

    /// As [`Layers::get`], for an output that there may be none of, such as the one that plays a role.
    pub fn get_optional<L: Layer>(&self, name: Option<&str>) -> Result<Option<&L>> {
        name.map(|name| self.get(name)).transpose()
    }

    /// Each layer, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &AnyLayer)> {
        self.layers.iter().map(|(name, layer)| (name.as_str(), layer))
    }
}
