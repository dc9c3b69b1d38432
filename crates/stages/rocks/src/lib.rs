//! The `Rocks` stage.

use ecotone_core::{
    Colour, Field, Input, Instances, Job, Look, Result, Setup, Stage, Weights, register_stage, settings,
};
use ecotone_placement::{ClearOf, Habit, Item, Member, Placer, Spacing, Terrain};

/// Scatters rocks, alone and in clusters, tilted and sunk to the slope.
///
/// Unless an item says otherwise, `align` is 0.8, `wobble` 14 and `sink` 0.3.
#[settings]
pub(crate) struct Rocks {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The rocks that are found everywhere.
    #[setting(default = [])]
    items: Vec<Item>,
    /// With this, each biome's section adds rocks of its own.
    biomes: Option<Input<Weights>>,
    /// Instances to keep clear of, by collision radius.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water, the holes and the roads to keep clear of. Without this, the world's.
    #[setting(default = ())]
    clear_of: ClearOf,
}

/// A biome's rocks.
#[settings]
pub(crate) struct RocksSection {
    /// The rocks. One with a `cluster` lies in clusters, and the others alone.
    items: Vec<Item>,
}

const HABIT: Habit =
    Habit::new(Look::Rock, Colour([0x8d, 0x8a, 0x84]), |item| (2.0 * item.collision).max(0.5))
        .leaning(0.8, 14.0)
        .sunk(0.3);

impl Stage for Rocks {
    type Output = Instances;
    type Section = RocksSection;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let terrain = Terrain::new(&self.ground, &self.avoid, &self.clear_of).with_biomes(&self.biomes);
        let mut members = Member::list("items", self.items, None, None);
        for (biome, section) in terrain.sections::<Self>(setup)? {
            members.extend(Member::list("items", section.items, Some(biome), None));
        }
        Placer::job(setup, terrain, members, Spacing::Shared, HABIT)
    }
}

register_stage!(replaceable: Rocks);
