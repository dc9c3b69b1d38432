//! The `Trees` stage.

use ecotone_core::{
    Colour, Field, Input, Instances, Job, Look, Range, Result, Setup, Stage, Weights, register_stage,
    settings,
};
use ecotone_placement::{ClearOf, Habit, Item, Mask, Member, Placer, Spacing, Terrain};

/// Scatters trees, mixed where biomes blend, with clearings from a mask.
///
/// Unless an item says otherwise, `align` is 0, `wobble` 2 and `sink` 0.2.
#[settings]
pub(crate) struct Trees {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The species that are found everywhere.
    #[setting(default = [])]
    items: Vec<Item>,
    /// With this, each biome's section adds species of its own.
    biomes: Option<Input<Weights>>,
    /// A field, such as noise, that is high in woods and low in clearings. Without this, there are no clearings.
    forest: Option<Input<Field>>,
    /// The values of `forest` across a wood's edge, from the clearing to the full wood. Trees thin and shorten over it.
    #[setting(default = (-0.1, 0.15))]
    edge: Range,
    /// The multiple of their scale that the outermost trees have.
    #[setting(default = 0.5, min = 0.01, max = 1)]
    edge_scale: f32,
    /// A multiple of the trees' scale, from a fifth to 1, for young stands and the stunted trees of the heights.
    growth: Option<Input<Field>>,
    /// The share of a wood's density that is left in clearings as lone trees, of the stage's own `items`.
    #[setting(default = 0, min = 0, max = 1)]
    strays: f32,
    /// Instances to keep clear of, by collision radius.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water, the holes and the roads to keep clear of. Without this, the world's.
    #[setting(default = ())]
    clear_of: ClearOf,
}

/// A biome's trees.
#[settings]
pub(crate) struct TreesSection {
    /// The species, which share the woods by weight.
    items: Vec<Item>,
    /// The share of a wood's density that is left in clearings, as lone trees.
    #[setting(default = 0, min = 0, max = 1)]
    strays: f32,
}

const HABIT: Habit =
    Habit::new(Look::Broadleaf, Colour([0x3d, 0x66, 0x33]), |item| 1.5 * item.spacing.at(0.5) as f32)
        .leaning(0.0, 2.0)
        .sunk(0.2);

impl Stage for Trees {
    type Output = Instances;
    type Section = TreesSection;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let terrain = Terrain::new(&self.ground, &self.avoid, &self.clear_of)
            .with_biomes(&self.biomes)
            .with_mask(&self.forest)
            .with_growth(&self.growth);
        let woods = Mask::between(self.edge.min, self.edge.max).shrinking_to(self.edge_scale);
        let mut members = Member::list("items", self.items, None, Some(woods.with_strays(self.strays)));
        for (biome, section) in terrain.sections::<Self>(setup)? {
            members.extend(Member::list(
                "items",
                section.items,
                Some(biome),
                Some(woods.with_strays(section.strays)),
            ));
        }
        Placer::job(setup, terrain, members, Spacing::Shared, HABIT)
    }
}

register_stage!(replaceable: Trees);
