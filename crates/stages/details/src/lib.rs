//! The `Details` stage.

use ecotone_core::{
    Colour, Error, Field, Input, Instances, Job, Look, Range, Result, Setup, Stage, Weights, register_stage,
    settings,
};
use ecotone_placement::{ClearOf, Habit, Item, Mask, Member, Placer, Spacing, Terrain};

/// Scatters each biome's small things: ferns and mushrooms in the woods, grass and flowers in clearings.
///
/// Each kind has a distribution of its own, so spacing holds within a kind, and kinds overlap freely.
/// Unless an item says otherwise, `align` is 0.6, `wobble` 6 and `sink` 0.
///
/// A kind is several times quicker to lay if it has the same fixed spacing in every biome, and at most one item in each.
/// Changing its spacing in one biome then moves it in all.
#[settings]
pub struct Details {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The biomes, whose sections list the details.
    biomes: Input<Weights>,
    /// The field that tells woods from clearings, as the trees have it.
    forest: Option<Input<Field>>,
    /// The values of `forest` across a wood's edge, as the trees have them.
    #[setting(default = (-0.1, 0.15))]
    edge: Range,
    /// Instances to keep clear of, by collision radius.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water and the roads to keep clear of.
    #[setting(default = ())]
    clear_of: ClearOf,
}

/// A biome's details.
#[settings]
pub struct DetailsSection {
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

const HABIT: Habit = Habit {
    align: 0.6,
    wobble: 6.0,
    sink: 0.0,
    look: Look::Tuft,
    colour: Colour([0x78, 0x92, 0x48]),
    width: |_| 0.5,
};

impl Stage for Details {
    type Output = Instances;
    type Section = DetailsSection;

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let terrain = Terrain {
            ground: &self.ground,
            biomes: Some(&self.biomes),
            mask: self.forest.as_ref(),
            avoid: &self.avoid,
            clear_of: &self.clear_of,
        };
        let woods = Mask::between(self.edge.min, self.edge.max);
        let mut members = Vec::new();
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

register_stage!(Details);
