//! The `Scatter` stage.

use ecotone_core::{
    Colour, Field, Input, Instances, Job, Look, Range, Result, Setup, Stage, Weights, settings,
};
use ecotone_placement::{ClearOf, Habit, Item, Mask, Member, Placer, Spacing, Terrain};

/// Scatters anything. Items share the ground by weight, and keep their spacing from one another.
#[settings]
pub(crate) struct Scatter {
    /// The heights to stand on.
    ground: Input<Field>,
    /// What to scatter everywhere.
    #[setting(default = [])]
    items: Vec<Item>,
    /// With this, each biome's section adds items of its own.
    biomes: Option<Input<Weights>>,
    /// A field that thins the items.
    mask: Option<Input<Field>>,
    /// The mask's values from where nothing stands to where everything does.
    #[setting(default = (0, 1))]
    edge: Range,
    /// Instances to keep clear of, by collision radius.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water, the holes and the roads to keep clear of. Without this, the world's.
    #[setting(default = ())]
    clear_of: ClearOf,
}

/// What a biome adds.
#[settings]
pub(crate) struct ScatterSection {
    /// What to scatter in this biome.
    items: Vec<Item>,
}

const HABIT: Habit = Habit::new(Look::Bush, Colour([0x5c, 0x4a, 0x36]), usual_width);

/// What stands far apart is wide enough to show on a map, and ground cover is not.
fn usual_width(item: &Item) -> f32 {
    (0.6 * item.spacing.at(0.5) as f32).clamp(0.5, 2.0).max(2.0 * item.collision)
}

impl Stage for Scatter {
    type Output = Instances;
    type Section = ScatterSection;

    const VERSION: Option<u32> = Some(2);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let terrain = Terrain::new(&self.ground, &self.avoid, &self.clear_of)
            .with_biomes(&self.biomes)
            .with_mask(&self.mask);
        let mask = Some(Mask::between(self.edge.min, self.edge.max));
        let mut members = Member::list("items", self.items, None, mask);
        for (biome, section) in terrain.sections::<Self>(setup)? {
            members.extend(Member::list("items", section.items, Some(biome), mask));
        }
        Placer::job(setup, terrain, members, Spacing::Shared, HABIT)
    }
}
