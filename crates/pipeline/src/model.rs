//! What draws each kind of thing in the user's game.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ecotone_core::shape::Setting;
use ecotone_core::{Asset, Entry, Error, settings};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::files::Files;
use crate::gltf::self_contained;
use crate::parts::{Part, Parts};
use crate::settings::Settings;
use crate::span::{Problem, Span};

/// One entry of a pipeline's `models`. It never changes the world, only what exports say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// A prefab's path in a Unity project.
    pub unity: Option<String>,
    /// A static mesh's path in an Unreal project.
    pub unreal: Option<String>,
    /// A mesh's or a scene's path in a Godot project.
    pub godot: Option<String>,
    /// A GLB file.
    pub gltf: Option<ModelFile>,
}

impl Model {
    /// This, with what it lacks taken from another.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            unity: self.unity.or(other.unity),
            unreal: self.unreal.or(other.unreal),
            godot: self.godot.or(other.godot),
            gltf: self.gltf.or(other.gltf),
        }
    }
}

/// A model's bytes, or those of another file that a world folder keeps. Only their digest is serialised.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ModelFile {
    digest: String,
    #[serde(skip)]
    bytes: Arc<[u8]>,
}

impl ModelFile {
    /// A file with these bytes.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { digest: format!("{:032x}", xxh3_128(&bytes)), bytes: bytes.into() }
    }

    /// A hash of the bytes, in hexadecimal.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl PartialEq for ModelFile {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl fmt::Debug for ModelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.digest)
    }
}

/// The keys of `models` that can stand for a kind, the closest first.
pub fn model_keys(entry: &Entry) -> impl Iterator<Item = String> {
    let variant = (!entry.variant.is_empty()).then(|| entry.title());
    variant.into_iter().chain([entry.name.clone()])
}

/// What draws one kind.
#[settings]
pub(crate) struct Paths {
    /// A prefab, such as `"Assets/Trees/Oak.prefab"`.
    unity: Option<String>,
    /// A static mesh, such as `"/Game/Trees/SM_Oak.SM_Oak"`.
    unreal: Option<String>,
    /// A mesh or a scene, such as `"res://trees/oak.glb"`.
    godot: Option<String>,
    /// A GLB or a glTF file.
    gltf: Option<Asset>,
}

/// A pipeline's `models` by key, each with where that was written.
pub(crate) fn read(
    parts: &Parts,
    files: &dyn Files,
    problems: &mut Vec<Problem>,
) -> BTreeMap<String, (Model, Span)> {
    let one = |(key, Part { key: span, node, .. }): (&String, &Part)| {
        let settings = Settings::read(node, &Paths::shape(), format!("model `{key}`"), problems)?;
        let model = settings.parse::<Paths>().and_then(|it| it.load(files));
        let model = model.map_err(|error| problems.push(settings.problem(&error))).ok()?;
        Some((key.clone(), (model, span.clone())))
    };
    parts.of("models").filter_map(one).collect()
}

impl Paths {
    fn load(self, files: &dyn Files) -> Result<Model, Error> {
        let Self { unity, unreal, godot, gltf } = self;
        for (field, path) in [("unity", &unity), ("unreal", &unreal), ("godot", &godot)] {
            path.as_deref().map_or(Ok(()), check_path).map_err(|error| error.at(field))?;
        }
        let file = |named: Asset| self_contained(files, named.path()).map(ModelFile::new);
        let gltf = gltf.map(file).transpose().map_err(|error| error.at("gltf"))?;
        Ok(Model { unity, unreal, godot, gltf })
    }
}

/// Refuses what cannot be an asset's path, such as one whose `\t` has become a tab.
pub(crate) fn check_path(path: &str) -> Result<(), Error> {
    match path.trim().is_empty() || path.contains(char::is_control) {
        true => Err(Error::new("expected a path, with / between its folders")),
        false => Ok(()),
    }
}
