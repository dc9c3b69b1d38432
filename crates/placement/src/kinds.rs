//! What every placing stage does with its kinds: gathers them from biomes, checks them, and numbers them.

use std::collections::BTreeMap;

use ecotone_core::math::length;
use ecotone_core::{Entry, Error, Input, Instances, Key, Legend, Result, Setup, Sides, Stage};

/// The stage's section from each of `biomes` that has one, with the biome's number.
pub fn biome_sections<S: Stage>(setup: &Setup<'_>, biomes: &Legend) -> Result<Vec<(u16, S::Section)>> {
    let numbered = (0..).zip(setup.sections::<S>(biomes)?);
    Ok(numbered.filter_map(|(biome, section)| Some((biome, section?))).collect())
}

/// Warns that neither a stage's settings nor its sections list an item.
pub fn warn_of_no_items(setup: &mut Setup<'_>) {
    setup.warn(Error::new(
        "it has nothing to place: neither it nor a biome's section under its name lists an item",
    ));
}

/// Refuses a blank name, in a field called `kind`.
pub fn check_kind_name(kind: &str) -> Result<()> {
    if kind.trim().is_empty() { Err(Error::new("a kind needs a name").at("kind")) } else { Ok(()) }
}

/// Refuses a kind that `layer` cannot hold.
pub fn check_kind_in(setup: &Setup<'_>, layer: &Input<Instances>, kind: &str) -> Result<()> {
    let legend = setup.legend(layer);
    match legend.find(kind) {
        Some(_) => Ok(()),
        None => Err(Error::unknown("kind", kind, legend.names())),
    }
}

/// The collision radius of a kind with a footprint, at scale 1.
pub fn half_diagonal(footprint: Sides) -> f32 {
    length(footprint.east as f32, footprint.north as f32) / 2.0
}

/// A footprint as an [`Entry`] holds it.
pub fn footprint_sides(footprint: Option<Sides>) -> Option<[f32; 2]> {
    footprint.map(|sides| [sides.east as f32, sides.north as f32])
}

/// The id of the instance that has this key. Its top bit is clear, so it also fits a signed integer.
#[inline(always)]
pub fn instance_id(key: Key) -> u64 {
    key.bits() >> 1
}

/// Makes the legend of a layer whose kinds may each be listed several times, as by several biomes.
///
/// ```
/// use ecotone_core::{Colour, Entry};
/// use ecotone_placement::LegendBuilder;
///
/// let mut kinds = LegendBuilder::default();
/// for (name, collision) in [("pine", 0.5), ("oak", 1.0), ("pine", 2.0)] {
///     kinds.add(Entry::new(name, Colour([0, 99, 0])), collision);
/// }
/// let legend = kinds.build().unwrap();
/// assert_eq!(legend.names().collect::<Vec<_>>(), ["oak", "pine"]);
/// assert_eq!(legend[1].collision, 2.0);
/// ```
#[derive(Clone, Debug, Default)]
pub struct LegendBuilder {
    /// By name and variant.
    entries: BTreeMap<(String, String), Entry>,
    /// A kind that was listed with two different footprints.
    at_odds: Option<String>,
}

impl LegendBuilder {
    /// Lists a kind whose instances have a collision radius of up to `collision` metres, and returns its entry.
    /// The first listing of a name and variant says how it looks, and the largest radius counts.
    pub fn add(&mut self, entry: Entry, collision: f32) -> &mut Entry {
        let footprint = entry.footprint;
        let entry = self.entries.entry((entry.name.clone(), entry.variant.clone())).or_insert(entry);
        if entry.footprint != footprint {
            self.at_odds = Some(entry.name.clone());
        }
        entry.collision = entry.collision.max(collision);
        entry
    }

    /// The entries in order of name and variant, so that the order of the listings changes no number.
    pub fn build(self) -> Result<Legend> {
        if let Some(kind) = self.at_odds {
            return Err(Error::new(format!(
                "`{kind}` is listed with two different footprints; give each its own kind"
            )));
        }
        Legend::new(self.entries.into_values().collect())
    }
}
