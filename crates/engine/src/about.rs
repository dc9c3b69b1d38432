//! What is known of a world without making any of it.

use std::collections::BTreeMap;

use ecotone_core::{Entry, Georeference, Rect, WorldInfo};
use ecotone_pipeline::{Model, TextureArt, model_keys};
use serde::{Deserialize, Serialize};

/// What a [`Source`](crate::Source) holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct About {
    /// The seed, as text.
    pub seed: String,
    /// The world's bounds, step and sea.
    pub world: WorldInfo,
    /// The area that a request takes unless it names one.
    pub area: Option<Rect>,
    /// The step that a request takes unless it names one.
    pub step: f64,
    /// The samples along a chunk's side.
    pub chunk: usize,
    /// The outputs' names, in order.
    pub outputs: Vec<String>,
    /// The pipeline's `models`. [`About::model`] finds a kind's.
    #[serde(default)]
    pub models: BTreeMap<String, Model>,
    /// The pipeline's `textures`, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub textures: BTreeMap<String, TextureArt>,
    /// Where it lies on the Earth, if its ground comes from a survey that says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub georeference: Option<Georeference>,
}

impl About {
    pub(crate) fn new(seed: String, world: WorldInfo, chunk: usize, outputs: Vec<String>) -> Self {
        Self {
            seed,
            world,
            area: world.bounds,
            step: world.step,
            chunk,
            outputs,
            models: BTreeMap::new(),
            textures: BTreeMap::new(),
            georeference: None,
        }
    }

    /// A kind's models: for each engine, the one given for `kind/variant`, or else for `kind`.
    pub fn model(&self, entry: &Entry) -> Model {
        model_keys(entry).filter_map(|key| self.models.get(&key).cloned()).fold(Model::default(), Model::or)
    }
}
