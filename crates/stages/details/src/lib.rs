//! The `Details` stage.

use ecotone_core::{
    Colour, Error, Field, Input, Instances, Job, Look, Range, Result, Role, Setup, Stage, Weights,
    register_stage, settings,
};
use ecotone_placement::{ClearOf, Habit, Item, Mask, Member, Placer, Spacing, Terrain};

/// Scatters small things: ferns and mushrooms in the woods, grass and flowers in clearings.
///
/// Each kind has a distribution of its own, so spacing holds within a kind, and kinds overlap freely.
/// Unless an item says otherwise, `align` is 0.6, `wobble` 6 and `sink` 0.
///
/// A kind is several times quicker to lay if it has the same fixed spacing in every biome, and at most one item in each.
/// Changing its spacing in one biome then moves it in all.
#[settings]
pub(crate) struct Details {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The details that are found everywhere.
    #[setting(default = [])]
    items: Vec<Item>,
    /// With this, each biome's section adds details of its own.
    biomes: Option<Input<Weights>>,
    /// The field that tells woods from clearings, as the trees have it.
    forest: Option<Input<Field>>,
    /// The values of `forest` across a wood's edge, as the trees have them.
    #[setting(default = (-0.1, 0.15))]
    edge: Range,
    /// Instances to keep clear of, by collision radius.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water, the holes and the roads to keep clear of. Without this, the world's.
    #[setting(default = ())]
    clear_of: ClearOf,
}

/// A biome's details.
#[settings]
pub(crate) struct DetailsSection {
    /// What grows in the woods.
    #[setting(default = [])]
    forest: Vec<Item>,
    /// What grows in clearings.
    #[setting(default = [])]
    clearing: Vec<Item>,
    /// What grows in both.
    #[setting(default = [])]
    items: Vec<Item>,
}

const HABIT: Habit = Habit::new(Look::Tuft, Colour([0x78, 0x92, 0x48]), |_| 0.5).leaning(0.6, 6.0);

impl Stage for Details {
    type Output = Instances;
    type Section = DetailsSection;

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Undergrowth)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let terrain = Terrain::new(&self.ground, &self.avoid, &self.clear_of)
            .with_biomes(&self.biomes)
            .with_mask(&self.forest);
        let woods = Mask::between(self.edge.min, self.edge.max);
        let mut members = Member::list("items", self.items, None, None);
        for (biome, section) in terrain.sections::<Self>(setup)? {
            if self.forest.is_none() && !(section.forest.is_empty() && section.clearing.is_empty()) {
                return Err(Error::new(
                    "a biome has `forest` or `clearing` details, so name the field that tells them apart",
                )
                .at("forest"));
            }
            members.extend(Member::list("forest", section.forest, Some(biome), Some(woods)));
            members.extend(Member::list("clearing", section.clearing, Some(biome), Some(woods.inverted())));
            members.extend(Member::list("items", section.items, Some(biome), None));
        }
        Placer::job(setup, terrain, members, Spacing::WithinKind, HABIT)
    }
}

register_stage!(replaceable: Details);
