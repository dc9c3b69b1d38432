//! The part of a world that an export has gathered.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecotone_core::{Paths, Window};
use ecotone_engine::{About, Result};

use crate::instances::{Batch, InstanceLayer};
use crate::options::Options;
use crate::spill::{Block, Spill};
use crate::surface::VolumeMesh;
use crate::terrain::Terrain;

/// What a target makes its files from.
pub(crate) struct Scene {
    pub(crate) about: About,
    pub(crate) options: Options,
    pub(crate) window: Window,
    /// Whether the user chose the outputs.
    pub(crate) chosen: bool,
    pub(crate) spill: Arc<Spill>,
    pub(crate) terrain: Option<Terrain>,
    pub(crate) instance_layers: Vec<InstanceLayer>,
    /// The fields that are no part of the terrain.
    pub(crate) masks: Vec<String>,
    pub(crate) paths: BTreeMap<String, Paths>,
    pub(crate) volumes: BTreeMap<String, VolumeMesh>,
}

impl Scene {
    pub(crate) fn terrain(&self) -> &Terrain {
        self.terrain.as_ref().expect("an export for an engine is refused without ground")
    }

    /// The terrain, if it is not at the world's own step, so that instances would float over it or sink in.
    pub(crate) fn resampled_terrain(&self) -> Option<&Terrain> {
        self.terrain.as_ref().filter(|terrain| terrain.grid.step != self.about.world.step)
    }

    /// Reads a layer's instances in one block, if it has any there. They stand on the exported ground.
    pub(crate) fn batch(&self, layer: &InstanceLayer, block: Block) -> Result<Option<Batch>> {
        let Some(instances) = self.spill.instances(&layer.name, block)? else { return Ok(None) };
        let mut batch = layer.batch(&instances);
        if let Some(terrain) = self.resampled_terrain().filter(|_| !layer.in_volume) {
            let heights = terrain.heights_under(self.spill.square(block).intersect(self.window.area))?;
            for it in batch.items.iter_mut().flatten() {
                let (x, y) = heights.clamp(it.x, it.y);
                it.z = heights.sample(x, y);
            }
        }
        Ok(Some(batch))
    }

    /// Reads a layer's instances a block at a time, from the south-west.
    pub(crate) fn batches<'a>(
        &'a self,
        layer: &'a InstanceLayer,
    ) -> impl Iterator<Item = Result<(Block, Batch)>> + 'a {
        let read = |block: Block| self.batch(layer, block).map(|batch| batch.map(|batch| (block, batch)));
        self.spill.blocks(&layer.name).into_iter().filter_map(move |block| read(block).transpose())
    }
}
