//! How much of a world is made ready, and out to where.

use std::sync::Arc;

use ecotone_engine::{Error, Plan, Result, Source};

use super::{Axes, Catalogue, ReadyTile};
use crate::stream::{Ring, Streamer, Streaming, Tile, rimmed};

/// The cells along every tile. An engine takes a mesh of so many in well under a millisecond.
const CELLS: f64 = 64.0;
/// A ring reaches this many of its own tiles from a focus.
const REACH: f64 = 1.5;
/// The samples around a tile that its normals and its shores need.
const MARGIN: usize = 1;
/// A ring's step is twice the last's, so this many reach 50,000 km at a step of 1 m.
const MAX_RINGS: u32 = 20;

/// The choices of what is streamed. Distances are in metres from the nearest focus.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detail {
    /// The axes of the tiles' buffers.
    pub axes: Axes,
    /// How far there is ground.
    pub view: f64,
    /// How far there are instances. They cost as much to make at any distance.
    pub things: f64,
    /// All of a kind are there out to this many times their width away, and beyond that ever fewer.
    pub sight: f64,
    /// The most bytes of tiles to hold.
    pub budget: usize,
    /// How many threads make tiles. 0 is all cores but one.
    pub threads: usize,
}

impl Default for Detail {
    fn default() -> Self {
        Self { axes: Axes::World, view: 3000.0, things: 700.0, sight: 60.0, budget: 192 << 20, threads: 0 }
    }
}

impl Detail {
    /// Refuses what no world could be streamed with.
    pub fn check(&self) -> Result<()> {
        for (name, value, least) in
            [("view", self.view, 1.0), ("things", self.things, 0.0), ("sight", self.sight, 1.0)]
        {
            if !(least..=1e7).contains(&value) {
                return Err(Error::Request(format!("`{name}` is from {least} to 10000000, not {value}")));
            }
        }
        match self.threads {
            0..=1024 => Ok(()),
            threads => Err(Error::Request(format!("`threads` is at most 1024, not {threads}"))),
        }
    }

    /// Starts to stream a world whose catalogue was made for the same axes.
    pub fn start(
        self,
        source: Arc<dyn Source + Send>,
        catalogue: Arc<Catalogue>,
    ) -> Result<Streamer<ReadyTile>> {
        self.check()?;
        let step = source.about().step;
        // Where each ring begins.
        let inner = move |ring: usize| {
            if ring == 0 { 0.0 } else { REACH * CELLS * step * f64::from(1_u32 << (ring - 1)) }
        };
        let rings = (0..MAX_RINGS as usize).take_while(|ring| inner(*ring) < self.view).map(|ring| {
            let has_things = inner(ring) < self.things;
            Ring::new(inner(ring + 1).min(self.view), step * f64::from(1_u32 << ring)).only(outputs(
                &catalogue,
                ring == 0,
                has_things,
            ))
        });
        let streaming = Streaming::new(CELLS * step, rings).budget(self.budget);
        let streaming = if self.threads > 0 { streaming.threads(self.threads) } else { streaming };
        let make = move |source: &dyn Source, tile: Tile, plan: &Plan| {
            let ready = ReadyTile::new(rimmed(source, plan, MARGIN)?, &catalogue, &self, inner(tile.ring));
            let bytes = ready.bytes();
            Ok((ready, bytes))
        };
        streaming.start_making(source, Box::new(make))
    }
}

/// Only the nearest ring has undergrowth, and caves with their mouths and their contents.
fn outputs(catalogue: &Catalogue, is_nearest: bool, has_things: bool) -> Vec<String> {
    let terrain = catalogue
        .terrain
        .names()
        .filter(|name| is_nearest || catalogue.terrain.holes.as_deref() != Some(name));
    let layers = catalogue
        .layers
        .iter()
        .filter(|layer| has_things && (is_nearest || !(layer.is_undergrowth || layer.is_deep)));
    let volumes = catalogue.volumes.iter().filter(|_| is_nearest);
    let roads = catalogue.roads.iter().filter(|_| is_nearest || has_things);
    let others = layers.map(|layer| &layer.name).chain(volumes).chain(roads).chain(&catalogue.biomes);
    terrain.map(str::to_owned).chain(others.cloned()).collect()
}
