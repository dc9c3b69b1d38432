//! The instances of an export, by kind, and the shapes that stand in for them.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::math::floor;
use ecotone_core::{Colour, Entry, Field, Instance, Instances, Key, Look};
use ecotone_engine::{About, Model};
use ecotone_runtime::scenery::{Face, Shape};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use serde::Serialize;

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

/// Instances by the row and the column of a square.
pub(crate) type Batches<'a> = BTreeMap<[i64; 2], Vec<&'a Instance>>;

/// One output of instances.
pub(crate) struct InstanceLayer {
    pub(crate) name: String,
    /// Those that have an instance, and a shape or a model.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) names: BTreeMap<u64, String>,
    pub(crate) in_volume: bool,
}

pub(crate) struct Kind {
    pub(crate) entry: Entry,
    pub(crate) model: Model,
    /// Its output's name and its own, as no other kind in the export has them.
    pub(crate) identifier: String,
    /// From south to north.
    pub(crate) items: Vec<Instance>,
}

impl InstanceLayer {
    /// Of an output's chunks, of which there is at least one.
    pub(crate) fn new(
        name: &str,
        parts: Vec<Instances>,
        about: &About,
        identifiers: &mut Identifiers,
    ) -> Self {
        let kind = |entry: &Entry| {
            let identifier = identifiers.of(format!("{name} {} {}", entry.name, entry.variant).trim_end());
            Kind { entry: entry.clone(), model: about.model(entry), identifier, items: Vec::new() }
        };
        let (mut kinds, mut names): (Vec<Kind>, _) =
            (parts[0].legend().iter().map(kind).collect(), BTreeMap::new());
        let in_volume = parts[0].is_in_volume();
        for part in parts {
            part.iter().for_each(|it| kinds[usize::from(it.kind)].items.push(*it));
            names.extend(part.names().clone());
        }
        kinds.retain(|kind| !kind.items.is_empty());
        kinds.par_iter_mut().for_each(|kind| kind.items.sort_unstable_by(Instance::order));
        Self { name: name.to_owned(), kinds, names, in_volume }
    }

    /// Puts those that stand on the ground on another step's.
    pub(crate) fn seat(&mut self, heights: &Field) {
        for it in self.kinds.iter_mut().filter(|_| !self.in_volume).flat_map(|kind| &mut kind.items) {
            let (x, y) = heights.clamp(it.x, it.y);
            it.z = heights.sample(x, y);
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.kinds.iter().map(|kind| kind.items.len()).sum()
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
    /// Its instances in each square of a lattice that is `side` metres wide.
    pub(crate) fn squares(&self, side: f64) -> Batches<'_> {
        self.batches(|it| [it.y, it.x].map(|at| floor(at / side)))
    }

    /// Its instances in each square that `square` names.
    pub(crate) fn batches(&self, square: impl Fn(&Instance) -> [i64; 2]) -> Batches<'_> {
        let mut batches = Batches::new();
        self.items.iter().for_each(|it| batches.entry(square(it)).or_default().push(it));
        batches
    }

    /// Its stand-in's faces at scale 1, by colour.
    pub(crate) fn stand_in(&self) -> Vec<(Colour, Vec<Face>)> {
        let Entry { look, width, colour, .. } = self.entry;
        let look = if look == Look::Label { Look::Spike } else { look };
        let width = if width > 0.0 && self.entry.look != Look::Label { width } else { 1.0 };
        let mut parts: BTreeMap<Option<u32>, Vec<Face>> = BTreeMap::new();
        for face in Shape::new(look, self.items.len() <= MAX_FINE, Key::default()).faces {
            let (part, [a, b, c]) =
                (parts.entry(face.colour).or_default(), face.corners.map(|it| it * width));
            part.push(Face { corners: [a, b, c], ..face });
            // A blade has no thickness, and engines draw only the front of a face.
            part.extend((look == Look::Tuft).then_some(Face { corners: [a, c, b], ..face }));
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
