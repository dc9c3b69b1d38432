//! What a stage tells a placer besides its members: the layers to read, and where spacing holds.

use ecotone_core::{Field, Input, Instances, Result, Setup, Stage, Weights};

use crate::clearance::ClearOf;
use crate::kinds::biome_sections;

/// The layers that a placing stage reads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Terrain<'a> {
    /// The heights to stand on.
    pub ground: &'a Input<Field>,
    /// What members' biome numbers refer to.
    pub biomes: Option<&'a Input<Weights>>,
    /// What members' masks read.
    pub mask: Option<&'a Input<Field>>,
    /// A multiple of every instance's scale, from a fifth to 1.
    pub growth: Option<&'a Input<Field>>,
    /// The instances to keep clear of.
    pub avoid: &'a [Input<Instances>],
    /// The water and the paths to keep clear of.
    pub clear_of: &'a ClearOf,
}

impl<'a> Terrain<'a> {
    /// Ground with no biomes and no mask.
    pub fn new(ground: &'a Input<Field>, avoid: &'a [Input<Instances>], clear_of: &'a ClearOf) -> Self {
        Self { ground, biomes: None, mask: None, growth: None, avoid, clear_of }
    }

    /// Gives it [biomes](Terrain::biomes).
    #[must_use]
    pub fn with_biomes(self, biomes: impl Into<Option<&'a Input<Weights>>>) -> Self {
        Self { biomes: biomes.into(), ..self }
    }

    /// Gives it a [mask](Terrain::mask).
    #[must_use]
    pub fn with_mask(self, mask: impl Into<Option<&'a Input<Field>>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// Gives it a [growth](Terrain::growth).
    #[must_use]
    pub fn with_growth(self, growth: impl Into<Option<&'a Input<Field>>>) -> Self {
        Self { growth: growth.into(), ..self }
    }

    /// The stage's section from each of the terrain's biomes that has one, with the biome's number.
    pub fn sections<S: Stage>(&self, setup: &Setup<'_>) -> Result<Vec<(u16, S::Section)>> {
        let biomes = self.biomes.map(|biomes| setup.legend(biomes)).unwrap_or_default();
        biome_sections::<S>(setup, &biomes)
    }
}

/// Between which instances of a layer the spacing holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spacing {
    /// Between any two, so that kinds share the ground by weight.
    Shared,
    /// Between two of one kind, so that each kind has a distribution of its own.
    WithinKind,
}
