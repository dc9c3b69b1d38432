//! A coarse view of the ground under all of a shape, from any area that it reaches.

use std::collections::BTreeMap;

use ecotone_core::{Context, Feature, Field, Handle, Input, Reach, Setup, Shapes};

/// The ground under the whole of each shape that is near an area. Shapes of about one size share a read of it, so a small
/// one is seen finely however large the others are.
pub(crate) struct Overview {
    /// The world's step.
    step: f64,
    reach: f64,
    samples: f64,
    /// By how many times that step is doubled.
    reads: BTreeMap<u32, Handle<Field>>,
}

impl Overview {
    /// For shapes that change the ground up to `reach` metres from their boxes. Each is seen with at most so many
    /// `samples` across it and that reach, and at least half of them. Every chunk pays for their square, so they should be few.
    pub(crate) fn new(
        setup: &mut Setup<'_>,
        ground: &Input<Field>,
        shapes: &Shapes,
        reach: f64,
        samples: f64,
    ) -> Self {
        let mut overview = Self { step: setup.world().step, reach, samples, reads: BTreeMap::new() };
        let mut largest = BTreeMap::<u32, f64>::new();
        for feature in shapes.iter() {
            let held = largest.entry(overview.class_of(feature)).or_default();
            *held = held.max(size(feature) + reach);
        }
        for (class, metres) in largest {
            let reach = Reach::metres(metres).plus_samples(2).coarse(overview.step_of(class));
            overview.reads.insert(class, setup.read(ground, reach));
        }
        overview
    }

    fn step_of(&self, class: u32) -> f64 {
        self.step * (1_u64 << class) as f64
    }

    fn class_of(&self, feature: &Feature) -> u32 {
        (0..62).find(|class| size(feature) + self.reach <= self.samples * self.step_of(*class)).unwrap_or(62)
    }

    /// The ground around one of the shapes, which must lie within the reach of the area.
    pub(crate) fn under<'a>(&self, feature: &Feature, context: &'a Context<'_>) -> &'a Field {
        context.get(self.reads[&self.class_of(feature)])
    }
}

/// The longer side of a shape's box, in metres.
fn size(feature: &Feature) -> f64 {
    feature.bounds().width().max(feature.bounds().height())
}
