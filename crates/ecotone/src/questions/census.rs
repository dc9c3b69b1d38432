//! A coarse count of a world's land and biomes, to choose seeds by.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ecotone_core::{BiomeInstances, Field, Rect, Stack, Weights};
use ecotone_engine::{Error, Request, Result, Role, Source};
use serde::Serialize;

use super::lookup::{is, shore};
use super::probe::Reading;

/// About how many samples lie along the area's longer side.
const SAMPLES: f64 = 256.0;

/// The shares of land and of each biome in an area.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Census {
    /// The world's seed.
    pub seed: String,
    /// The share of the area in which the output `height` is above the sea. With no sea, 1.
    pub land: f32,
    /// The share of the land on which each biome of the output `biomes` is the heaviest.
    pub biomes: BTreeMap<String, f32>,
    /// The other biomes that are somewhere in the first output of 3D biomes or their instances.
    pub underground: BTreeSet<String>,
}

/// What a [`Census`] must show.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Conditions {
    /// The least and the most share of land.
    pub land: Option<[f32; 2]>,
    /// The biomes that must be on the land, or underground.
    pub biomes: Vec<String>,
}

impl Conditions {
    /// Whether a census meets them all.
    pub fn are_met(&self, census: &Census) -> bool {
        self.land.is_none_or(|[least, most]| (least..=most).contains(&census.land))
            && self
                .biomes
                .iter()
                .all(|biome| census.biomes.contains_key(biome) || census.underground.contains(biome))
    }
}

impl Census {
    /// Counts about 256 samples a side of an area, or of all of a finite world. A folder gives those that it stores.
    pub fn of(source: &dyn Source, area: Option<Rect>) -> Result<Self> {
        let (about, shore) = (source.about(), shore(source));
        let biomes = source.roles().output(Role::Biomes);
        let biomes = biomes.as_ref();
        if about.world.sea_level.is_some() && shore.is_none() {
            return Err(Error::Request(
                "telling land from sea needs a field output called `height`".to_owned(),
            ));
        }
        let mut census = Self {
            seed: about.seed.clone(),
            land: 1.0,
            biomes: BTreeMap::new(),
            underground: BTreeSet::new(),
        };
        let is_deep =
            |name: &&String| is::<Stack<Weights>>(source, name) || is::<Stack<BiomeInstances>>(source, name);
        let deep = about.outputs.iter().find(is_deep);
        let mut request =
            Request::default().only(shore.iter().map(|(ground, _)| ground).chain(biomes).chain(deep));
        request.area = area;
        let area = source.plan(&request)?.window.area;
        if request.only.is_empty() {
            return Ok(census);
        }
        let coarse = about.step * (area.width().max(area.height()) / SAMPLES / about.step).ceil();
        request.step = source.has_any_step().then_some(coarse);
        let layers = source.generate(&request)?;
        let count = layers.window().grid.len();
        let is_land: Vec<bool> = match &shore {
            Some((ground, sea)) => {
                layers.get::<Field>(ground)?.values().map(|height| height > *sea).collect()
            }
            None => vec![true; count],
        };
        let land = is_land.iter().filter(|it| **it).count();
        census.land = land as f32 / count.max(1) as f32;
        if let Some(weights) = biomes.map(|name| layers.get::<Weights>(name)).transpose()? {
            let mut counts = vec![0_usize; weights.legend().len()];
            let on_land = weights.mixes().values().zip(is_land).filter(|(_, is_land)| *is_land);
            on_land.for_each(|(mix, _)| counts[usize::from(mix.dominant())] += 1);
            let present = weights.legend().names().zip(counts).filter(|(_, count)| *count > 0);
            census.biomes.extend(present.map(|(name, count)| (name.to_owned(), count as f32 / land as f32)));
        }
        for (_, layer) in layers.iter() {
            let named = layer.get::<Stack<BiomeInstances>>().map(|stack| {
                (
                    stack.legend(),
                    BTreeSet::from_iter(stack.slices().iter().flat_map(|it| it.present()).map(|it| it.class)),
                )
            });
            let mixed = layer.get::<Stack<Weights>>().map(|stack| {
                (
                    stack.legend(),
                    BTreeSet::from_iter(
                        stack.slices().iter().flat_map(|it| it.mixes().values()).map(|it| it.dominant()),
                    ),
                )
            });
            if let Some((legend, classes)) = named.or(mixed) {
                let names = classes.into_iter().map(|class| legend[usize::from(class)].name.clone());
                census.underground.extend(names.filter(|name| !census.biomes.contains_key(name)));
            }
        }
        Ok(census)
    }
}

/// The shares, without the seed.
impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}% land", 100.0 * self.land)?;
        if !self.biomes.is_empty() {
            write!(f, ": {}", Reading::Shares(self.biomes.clone()))?;
        }
        let deep = Vec::from_iter(self.underground.iter().map(String::as_str)).join(", ");
        if deep.is_empty() { Ok(()) } else { write!(f, "; underground: {deep}") }
    }
}
