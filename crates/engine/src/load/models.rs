//! Reads a pipeline's `models`.

use std::collections::BTreeMap;

use ecotone_core::shape::Setting;
use ecotone_core::{Asset, Error, Instances, nearest_name, settings};
use serde::Deserialize;

use super::compose::{Composed, Part};
use super::settings::Settings;
use crate::error::{Problem, Spot};
use crate::files::asset;
use crate::models::keys;
use crate::{Files, Model, ModelFile, world};

/// What draws one kind.
#[settings]
struct Paths {
    /// A prefab, such as `"Assets/Trees/Oak.prefab"`.
    unity: Option<String>,
    /// A static mesh, such as `"/Game/Trees/SM_Oak.SM_Oak"`.
    unreal: Option<String>,
    /// A mesh or a scene, such as `"res://trees/oak.glb"`.
    godot: Option<String>,
    /// A GLB file.
    gltf: Option<Asset>,
}

/// By key, with where that was written.
pub(crate) type Models = BTreeMap<String, (Model, Spot)>;

pub(super) fn read(whole: &Composed, files: &dyn Files, problems: &mut Vec<Problem>) -> Models {
    let one = |(key, Part { key: spot, node, .. }): (&String, &Part)| {
        let settings = Settings::read(node, &Paths::shape(), format!("model `{key}`"), problems)?;
        let model = Paths::deserialize(&settings.value).map_err(Error::new).and_then(|it| it.load(files));
        let model = model.map_err(|error| problems.push(settings.problem(&error))).ok()?;
        Some((key.clone(), (model, spot.clone())))
    };
    whole.parts("models").filter_map(one).collect()
}

impl Paths {
    fn load(self, files: &dyn Files) -> Result<Model, Error> {
        let Self { unity, unreal, godot, gltf } = self;
        for (field, path) in [("unity", &unity), ("unreal", &unreal), ("godot", &godot)] {
            if path.as_ref().is_some_and(|path| path.trim().is_empty() || path.contains(char::is_control)) {
                return Err(Error::new("expected a path, with / between its folders").at(field));
            }
        }
        let file = |named: Asset| match asset(files, named.path())? {
            bytes if bytes.starts_with(b"glTF") => Ok(ModelFile::new(bytes)),
            _ => Err(Error::new(format!(
                "{} is not a GLB file; save it as binary glTF",
                named.path().display()
            ))),
        };
        let gltf = gltf.map(file).transpose().map_err(|error| error.at("gltf"))?;
        Ok(Model { unity, unreal, godot, gltf })
    }
}

/// Another seed may place kinds that this one does not, so only a near miss is worth a word.
pub(super) fn near_misses(models: &Models, nodes: &[world::Node]) -> Vec<Problem> {
    let mut known = Vec::new();
    for node in nodes {
        for output in (0..node.kind.outputs().len()).filter(|at| node.layer(*at).is::<Instances>()) {
            known.extend(node.work.legend(output).iter().flat_map(keys));
        }
    }
    let warn =
        |(key, (_, spot)): (&String, &(Model, Spot))| {
            let nearest = nearest_name(key, known.iter().map(String::as_str))?;
            Some(spot.problem(format!(
                "model `{key}` is not used: there is no such kind; did you mean `{nearest}`?"
            )))
        };
    models.iter().filter(|(key, _)| !known.contains(key)).filter_map(warn).collect()
}
