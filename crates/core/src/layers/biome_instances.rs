//! Named stretches of one biome.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, Writer};
use crate::{Grid, Layer, Legend, Raster, Result, Seed, Window};

/// One contiguous stretch of a biome: this forest, not forests in general.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BiomeInstance {
    /// The same in every run and from every side; never 0.
    pub id: u64,
    /// Its biome's number in the layer's legend.
    pub class: u16,
    /// Its generated name.
    pub name: String,
    /// The mean of its sites, in metres east and north.
    pub centroid: [f64; 2],
    /// The mean height of its sites, if it lies underground.
    pub height: Option<f64>,
    /// What it picked from each of its biome's groups of options.
    pub choices: BTreeMap<String, String>,
    /// The share of spots that are used by items that go by it.
    pub density: f32,
    /// The instances whose sites' cells touch its own, by id. On the blended map, a short border may differ.
    pub borders: Vec<Border>,
}

impl BiomeInstance {
    /// A seed of its own, for a game's further choices.
    pub fn seed(&self) -> Seed {
        Seed::new(&self.id.to_string())
    }
}

/// A neighbouring instance, which may lie outside the area.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Border {
    /// Its id.
    pub id: u64,
    /// Its biome's number in the layer's legend.
    pub class: u16,
    /// Its name.
    pub name: String,
}

impl From<&BiomeInstance> for Border {
    fn from(instance: &BiomeInstance) -> Self {
        Self { id: instance.id, class: instance.class, name: instance.name.clone() }
    }
}

/// Which instance of a biome each sample belongs to.
#[derive(Clone, Debug)]
pub struct BiomeInstances {
    legend: Legend,
    ids: Raster<u64>,
    known: Arc<BTreeMap<u64, BiomeInstance>>,
}

impl BiomeInstances {
    /// Each sample's id, or 0 for none, and at least the instances that those name.
    pub fn new(legend: Legend, ids: Raster<u64>, instances: impl IntoIterator<Item = BiomeInstance>) -> Self {
        Self {
            legend,
            ids,
            known: Arc::new(instances.into_iter().map(|instance| (instance.id, instance)).collect()),
        }
    }

    /// The biomes' names and colours.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// Each sample's instance id; 0 where there is none.
    pub fn ids(&self) -> &Raster<u64> {
        &self.ids
    }

    /// The instance at the sample nearest to a point in metres. Panics as [`Raster::at`] does.
    #[track_caller]
    pub fn at(&self, x: f64, y: f64) -> Option<&BiomeInstance> {
        self.known.get(&self.ids.nearest(x, y))
    }

    /// The instances that hold a sample, by id.
    pub fn present(&self) -> Vec<&BiomeInstance> {
        let ids: BTreeSet<u64> = self.ids.runs().1.into_iter().copied().collect();
        ids.iter().filter_map(|id| self.known.get(id)).collect()
    }
}

impl Layer for BiomeInstances {
    const NAME: &'static str = "biome instances";
    const RASTER: bool = true;

    fn cut(&self, Window { grid, .. }: Window) -> Self {
        let held = self.ids.grid().holds(grid) || grid.is_empty();
        Self { ids: if held { self.ids.view(grid) } else { self.ids.extend(grid) }, ..self.clone() }
    }

    fn stitch(parts: &[&Self], window: Window) -> Self {
        let ids = Raster::join(parts.iter().map(|part| &part.ids), window.grid);
        Self::new(parts[0].legend.clone(), ids, parts.iter().flat_map(|part| part.present()).cloned())
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        self.ids.verify_grid(grid)?;
        self.legend.verify(self.known.values().map(|instance| instance.class))
    }

    fn bytes(&self) -> usize {
        self.ids.held_bytes()
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.legend]
    }

    fn encode(&self, writer: &mut Writer) {
        let (lengths, ids) = self.ids.runs();
        writer.value(&(&self.legend, self.ids.grid(), lengths.len(), self.present()));
        writer.column(&lengths, |length| length.to_le_bytes());
        writer.column(&ids, |id| id.to_le_bytes());
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, grid, count, instances): (Legend, Grid, usize, Vec<BiomeInstance>) = reader.value()?;
        let (lengths, ids) =
            (reader.column(count, u16::from_le_bytes)?, reader.column(count, u64::from_le_bytes)?);
        Ok(Self::new(legend, Raster::from_runs(grid, &lengths, |run| ids[run])?, instances))
    }
}
