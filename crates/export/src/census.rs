//! What is known of a whole output once its chunks have passed, in any order, though none of them is held.

use ecotone_core::host::AnyLayer;
use ecotone_core::{Field, Instance, Instances, Legend, Weights};
use ecotone_runtime::scenery::paint::cover;

/// The least and the most of no values.
const NONE: [f32; 2] = [f32::MAX, f32::MIN];

#[derive(Clone)]
pub(crate) struct Census {
    /// A field's least and most.
    pub(crate) extremes: [f32; 2],
    /// `None` for a field.
    pub(crate) legend: Option<Legend>,
    /// The [`cover`] of each class.
    pub(crate) covers: Vec<u64>,
    /// The instances of each kind.
    pub(crate) tallies: Vec<Tally>,
    pub(crate) in_volume: bool,
}

/// The instances of one kind.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub(crate) count: usize,
    /// The least and the most.
    pub(crate) scales: [f32; 2],
    /// The largest collision radius, at a scale of 1.
    pub(crate) radius: f32,
    /// Whether any leans with the ground.
    pub(crate) tilts: bool,
}

/// Adding 0 leaves no -0, so the order of the chunks cannot show.
fn widened([least, most]: [f32; 2], [low, high]: [f32; 2]) -> [f32; 2] {
    [least.min(low) + 0.0, most.max(high) + 0.0]
}

impl Default for Census {
    fn default() -> Self {
        Self { extremes: NONE, legend: None, covers: Vec::new(), tallies: Vec::new(), in_volume: false }
    }
}

impl Census {
    /// Of one chunk.
    pub(crate) fn of(layer: &AnyLayer) -> Self {
        let mut census = Self::default();
        if let Some(field) = layer.get::<Field>() {
            census.extremes = field.values().fold(NONE, |extremes, value| widened(extremes, [value; 2]));
        } else if let Some(weights) = layer.get::<Weights>() {
            census.legend = Some(weights.legend().clone());
            census.covers = vec![0; weights.legend().len()];
            for (class, share) in weights.mixes().values().flat_map(|mix| mix.iter()) {
                census.covers[usize::from(class)] += cover(share);
            }
        } else if let Some(instances) = layer.get::<Instances>() {
            census.legend = Some(instances.legend().clone());
            census.in_volume = instances.is_in_volume();
            census.tallies = vec![Tally::NONE; instances.legend().len()];
            instances.iter().for_each(|it| census.tallies[usize::from(it.kind)].add(Tally::of(it)));
        }
        census
    }

    /// Counts in another chunk of the same output.
    pub(crate) fn add(&mut self, other: Self) {
        self.extremes = widened(self.extremes, other.extremes);
        self.covers.resize(other.covers.len(), 0);
        self.covers.iter_mut().zip(other.covers).for_each(|(sum, more)| *sum += more);
        self.tallies.resize(other.tallies.len(), Tally::NONE);
        self.tallies.iter_mut().zip(other.tallies).for_each(|(sum, more)| sum.add(more));
        self.legend = other.legend;
        self.in_volume = other.in_volume;
    }
}

impl Tally {
    const NONE: Self = Self { count: 0, scales: NONE, radius: 0.0, tilts: false };

    fn of(it: &Instance) -> Self {
        let radius = if it.scale > 0.0 { it.collision / it.scale } else { 0.0 };
        Self { count: 1, scales: [it.scale; 2], radius, tilts: it.tilt != [0.0; 2] }
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.scales = widened(self.scales, other.scales);
        self.radius = self.radius.max(other.radius);
        self.tilts |= other.tilts;
    }
}
