//! The part of a world that an export has gathered.

use std::collections::BTreeMap;

use ecotone_core::{Paths, Window};
use ecotone_engine::About;

use crate::ground::Ground;
use crate::instances::InstanceLayer;
use crate::options::Options;
use crate::surface::VolumeMesh;

/// What a target makes its files from.
pub(crate) struct Scene {
    pub(crate) about: About,
    pub(crate) options: Options,
    pub(crate) window: Window,
    /// Whether the user chose the outputs.
    pub(crate) chosen: bool,
    pub(crate) ground: Option<Ground>,
    pub(crate) instance_layers: Vec<InstanceLayer>,
    pub(crate) paths: Vec<Paths>,
    pub(crate) volumes: BTreeMap<String, VolumeMesh>,
}

impl Scene {
    pub(crate) fn ground(&self) -> &Ground {
        self.ground.as_ref().expect("an export for an engine is refused without ground")
    }
}
