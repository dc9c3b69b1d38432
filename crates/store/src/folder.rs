//! Reads a world folder.

use std::path::{Path, PathBuf};

use ecotone_core::host::LayerType;
use ecotone_core::{Instances, Look, Paths, Rect, Role, Window};
use ecotone_engine::{About, Claim, Error, Layers, ModelFile, Plan, Result, Source};

use crate::layout::{Layout, Part, attachment_path};
use crate::manifest::{self, Manifest};

/// A stored world. Through [`Source`], it gives the same bits as the pipeline that made it.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    layout: Layout,
    fingerprint: u128,
}

impl Folder {
    /// Opens what `ecotone generate` wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut manifest = Manifest::read(path)?;
        let plan = manifest.plan().map_err(|error| Error::file(&path.join(manifest::FILE), error))?;
        let has_rim = |name: &str| {
            manifest.layers.get(name).is_some_and(|layer| Plan::RIMMED.contains(&layer.as_str()))
        };
        let layout = Layout::new(path, plan.clone(), plan.rim(has_rim));
        if !manifest.complete {
            layout.check_whole(path)?;
            return Err(Error::file(
                path,
                "this world is incomplete: it has every chunk, but was not finished; generate it again to do that",
            ));
        }
        for (listed, extension) in manifest.attachments() {
            let file = attachment_path(path, listed, extension);
            let read = std::fs::read(&file).map(ModelFile::new).map_err(|error| Error::file(&file, error))?;
            if read != *listed {
                return Err(Error::file(&file, "it is damaged; generate the world again"));
            }
            *listed = read;
        }
        let fingerprint = u128::from_str_radix(&manifest.fingerprint, 16)
            .map_err(|_| Error::file(&path.join(manifest::FILE), "its fingerprint is damaged"))?;
        let mut folder = Self { path: path.to_owned(), manifest, layout, fingerprint };
        if folder.manifest.roles.is_none() {
            let outputs = folder.manifest.about.outputs.iter();
            let claims = outputs.filter_map(|name| Some((name.clone(), folder.unrecorded_claim(name)?)));
            folder.manifest.roles = Some(claims.collect());
        }
        Ok(folder)
    }

    /// Version 1 records no roles. Its rivers and its places are known by their legends, and the rest by their names.
    fn unrecorded_claim(&self, name: &str) -> Option<Claim> {
        let layer_type = self.layer_type(name).ok()?;
        if !layer_type.is::<Paths>() && !layer_type.is::<Instances>() {
            return Claim::plain(name, layer_type.name);
        }
        let first = self.layout.under(self.extent()).next()?;
        let layer = self.manifest.slot(&self.layout, &first, name).read(layer_type).ok()?;
        let role = match (layer.get::<Paths>(), layer.get::<Instances>()) {
            (Some(paths), _) => paths.legend().find("lake").map(|_| Role::Rivers),
            (_, things) => {
                things?.legend().iter().all(|kind| kind.look == Look::Label).then_some(Role::Places)
            }
        };
        role.map(Claim::declared)
    }

    /// The `World::fingerprint` of the world that it was made from.
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint
    }

    /// The edits that it was made with, if any, as the text of a file that `Loader::edits` reads.
    pub fn edits_to_ron(&self) -> Option<&str> {
        self.manifest.edits.as_ref().and_then(|file| str::from_utf8(file.bytes()).ok())
    }

    fn check(&self, outputs: &[String], window: Window) -> Result<()> {
        let stored @ Window { area, grid, .. } = self.layout.plan().window;
        if window.grid.step != grid.step {
            return Err(Error::file(
                &self.path,
                format!("it was stored at a step of {} m; for another, use its pipeline", grid.step),
            ));
        }
        let held = if outputs.iter().all(|name| self.has_rim(name)) { stored.closed().area } else { area };
        if !held.covers(window.area) {
            return Err(Error::file(
                &self.path,
                format!("it holds the area {area}, which does not cover {}", window.area),
            ));
        }
        for (name, [bottom, top]) in outputs.iter().filter_map(|name| Some((name, self.heights(name)?))) {
            if let Some([low, high]) = window.heights.filter(|[low, high]| *low < bottom || *high > top) {
                return Err(Error::file(
                    &self.path,
                    format!(
                        "it holds `{name}` at the heights {bottom},{top}, which do not cover {low},{high}"
                    ),
                ));
            }
        }
        Ok(())
    }
}

impl Source for Folder {
    fn about(&self) -> &About {
        &self.manifest.about
    }

    fn extent(&self) -> Rect {
        self.layout.plan().window.area
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        let unknown =
            || ecotone_core::Error::unknown("output", name, self.manifest.layers.keys().map(String::as_str));
        let stored = self.manifest.layers.get(name).ok_or_else(|| Error::Request(unknown().to_string()))?;
        LayerType::find(stored).ok_or_else(|| {
            Error::file(
                &self.path,
                format!("`{name}` has the layer type `{stored}`, which this program does not link"),
            )
        })
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.manifest.heights.get(name).copied()
    }

    fn claim(&self, name: &str) -> Option<Claim> {
        self.manifest.roles.as_ref()?.get(name).copied()
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        self.check(&plan.outputs, plan.window)
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        self.check(outputs, window)?;
        let part = |part: Part| {
            let shared = window.over(part.chunk.window.area.intersect(window.area));
            let read = |name: &String| {
                let layer = self.manifest.slot(&self.layout, &part, name).read(self.layer_type(name)?)?;
                Ok((name.clone(), layer.cut(shared)))
            };
            Ok(Layers::new(shared, outputs.iter().map(read).collect::<Result<Vec<_>>>()?))
        };
        Ok(Layers::stitch(window, self.layout.under(window.area).map(part).collect::<Result<_>>()?))
    }
}
