//! The instances of an export, by kind, and the shapes that stand in for them.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::{Colour, Entry, Instance, Instances};
use ecotone_engine::{About, Model, Role};
use ecotone_runtime::scenery::ground::TerrainOutputs;
use ecotone_runtime::scenery::{Collider, Face, Shape};
use glam::{DVec3, Vec3};
use serde::Serialize;

use crate::census::{Census, Tally};

/// A kind with more instances than this gets the coarse stand-in.
const MAX_FINE: usize = 2000;

/// Gives out names of letters, digits and underscores, each once, as engines want for files and assets.
#[derive(Default)]
pub(crate) struct Identifiers(BTreeSet<String>);

impl Identifiers {
    pub(crate) fn of(&mut self, name: &str) -> String {
        let plain: String =
            name.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
        let plain = ecotone_store::file_stem(&plain).replace('%', "_");
        let numbered = (2..).map(|number: u32| format!("{plain}_{number}"));
        std::iter::once(plain.clone())
            .chain(numbered)
            .find(|it| self.0.insert(it.to_lowercase()))
            .unwrap_or_default()
    }
}

/// One output of instances.
pub(crate) struct InstanceLayer {
    pub(crate) name: String,
    /// Those that have an instance, and a shape or a model.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) in_volume: bool,
    /// Whether it is grass and the like, which a player walks through.
    pub(crate) is_undergrowth: bool,
}

pub(crate) struct Kind {
    /// Its place in its layer's legend.
    number: usize,
    pub(crate) entry: Entry,
    pub(crate) model: Model,
    /// Its output's name and its own, as no other kind in the export has them.
    pub(crate) identifier: String,
    pub(crate) tally: Tally,
    pub(crate) collider: Collider,
}

/// A layer's instances in one block.
pub(crate) struct Batch {
    /// Those of each of the layer's kinds, from south to north.
    pub(crate) items: Vec<Vec<Instance>>,
    pub(crate) names: BTreeMap<u64, String>,
}

impl InstanceLayer {
    pub(crate) fn new(
        name: &str,
        census: Census,
        roles: &TerrainOutputs,
        about: &About,
        identifiers: &mut Identifiers,
    ) -> Self {
        let is_undergrowth = roles.plays(name, Role::Undergrowth);
        let mut kinds = Vec::new();
        for (number, (entry, tally)) in
            census.legend.unwrap_or_default().iter().zip(census.tallies).enumerate()
        {
            let identifier = identifiers.of(format!("{name} {} {}", entry.name, entry.variant).trim_end());
            // A place is no object, unless the pipeline gives it a model. Its radius is that of its level ground.
            let is_place = roles.plays(name, Role::Places);
            let collider = Collider::new(entry, if is_place || is_undergrowth { 0.0 } else { tally.radius });
            let kind =
                Kind { number, entry: entry.clone(), model: about.model(entry), identifier, tally, collider };
            if tally.count > 0 && (!is_place || kind.model != Model::default()) {
                kinds.push(kind);
            }
        }
        Self { name: name.to_owned(), kinds, in_volume: census.in_volume, is_undergrowth }
    }

    /// Sorts some of its instances by kind.
    pub(crate) fn batch(&self, instances: &Instances) -> Batch {
        let mut items = vec![Vec::new(); instances.legend().len()];
        instances.iter().for_each(|it| items[usize::from(it.kind)].push(*it));
        let items = self.kinds.iter().map(|kind| std::mem::take(&mut items[kind.number])).collect();
        Batch { items, names: instances.names().clone() }
    }

    pub(crate) fn count(&self) -> usize {
        self.kinds.iter().map(|kind| kind.tally.count).sum()
    }
}

/// Where an instance's model has its origin: metres east, north and up.
pub(crate) fn foot(it: &Instance) -> DVec3 {
    DVec3::new(it.x, it.y, f64::from(it.z - it.sink))
}

/// One colour of a stand-in, as the import scripts read it: three numbers to a corner, three corners to a face.
#[derive(Serialize)]
pub(crate) struct Submesh {
    colour: Colour,
    points: Vec<f32>,
    normals: Vec<f32>,
}

impl Kind {
    /// Its stand-in's faces at scale 1, by colour.
    pub(crate) fn stand_in(&self) -> Vec<(Colour, Vec<Face>)> {
        let colour = self.entry.colour;
        let mut parts: BTreeMap<Option<u32>, Vec<Face>> = BTreeMap::new();
        for face in Shape::of_kind(&self.entry, self.tally.count <= MAX_FINE).faces {
            parts.entry(face.colour).or_default().push(face);
        }
        let own =
            |rgb: Option<u32>| rgb.map_or(colour, |rgb| Colour([16, 8, 0].map(|shift| (rgb >> shift) as u8)));
        parts.into_iter().map(|(rgb, faces)| (own(rgb), faces)).collect()
    }

    /// Its stand-in in an engine's axes, with the clockwise faces that Unity and Godot want.
    pub(crate) fn parts(&self, to_engine_axes: fn([f32; 3]) -> [f32; 3]) -> Vec<Submesh> {
        let short = |vector: Vec3| to_engine_axes(vector.to_array()).map(|part| (part * 1e4).round() / 1e4);
        let part = |(colour, faces): (Colour, Vec<Face>)| Submesh {
            colour,
            points: faces.iter().flat_map(|face| face.corners.into_iter().rev()).flat_map(short).collect(),
            normals: faces.iter().flat_map(|face| [face.normal; 3]).flat_map(short).collect(),
        };
        self.stand_in().into_iter().map(part).collect()
    }
}
