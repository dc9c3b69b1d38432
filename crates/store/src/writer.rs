//! Writes a world folder, alone or beside other programs.
//!
//! No lock is taken, since network file systems may have none. Every file is the same whoever writes it, and
//! takes its name only once it is whole.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ecotone_core::Rect;
use ecotone_engine::{Chunk, Error, Layers, Monitor, Plan, Result, Source};
use rayon::prelude::*;

use crate::files::PARTIAL;
use crate::layout::{self, Layout, Part, model_path};
use crate::manifest::{self, Manifest, Origin};
use crate::{Pending, Shard, chunk, make_folder, remove_file};

/// The name of a world folder's picture.
pub const PREVIEW: &str = "preview.png";

/// A world folder that is being written. It reads as whole only after [`FolderWriter::finish`].
pub struct FolderWriter<'a> {
    path: PathBuf,
    world: &'a dyn Source,
    manifest: Manifest,
    layout: Layout,
    replaced: Option<String>,
}

impl<'a> FolderWriter<'a> {
    /// Starts a folder for a plan, or takes up one that was started for the same world and plan.
    /// Another Ecotone world that is there is replaced; no other file ever is.
    pub fn create(path: impl AsRef<Path>, origin: Origin<'a>, plan: &Plan) -> Result<Self> {
        let mut writer = Self::new(path.as_ref(), origin, plan)?;
        if writer.stored()?.is_none_or(|stored| stored.difference(&writer.manifest).is_some()) {
            // Whatever can fail without a chunk does so before the old world is touched.
            writer.world.prepare(plan)?;
            if let Some(mut old) = writer.stored()? {
                writer.replaced = old.difference(&writer.manifest);
                // Its chunks go while the manifest is still theirs, so that a kill leaves none under the new one.
                old.complete = false;
                old.pending(&writer.path)?.finish()?;
                writer.layout.remove(&[layout::CHUNK, layout::MODEL, PARTIAL])?;
                remove_file(&writer.path.join(PREVIEW))?;
            }
            make_folder(&writer.path)?;
            writer.manifest.pending(&writer.path)?.finish()?;
        }
        Ok(writer)
    }

    /// As [`FolderWriter::create`], for a folder that other programs may be writing too. It refuses another world.
    pub fn join(path: impl AsRef<Path>, origin: Origin<'a>, plan: &Plan) -> Result<Self> {
        let writer = Self::new(path.as_ref(), origin, plan)?;
        if writer.stored()?.is_none() {
            make_folder(&writer.path)?;
            writer.manifest.pending(&writer.path)?.offer()?;
        }
        writer.check_still_ours()?;
        Ok(writer)
    }

    fn new(path: &Path, origin: Origin<'a>, plan: &Plan) -> Result<Self> {
        let world = origin.source;
        let layout = Layout::new(path, plan.clone(), plan.rim(|name| world.has_rim(name)));
        Ok(Self {
            path: path.to_owned(),
            world,
            manifest: Manifest::new(origin, plan)?,
            layout,
            replaced: None,
        })
    }

    /// The manifest that is there, or `None` if the names that a world needs are free.
    fn stored(&self) -> Result<Option<Manifest>> {
        let taken =
            [manifest::FILE, layout::FOLDER, PREVIEW].into_iter().find(|name| self.path.join(name).exists());
        let refuse = |name: &str, reason: Error| {
            let message = format!(
                "it holds `{name}` but no Ecotone world, so nothing was written; choose another folder ({reason})"
            );
            Error::file(&self.path, message)
        };
        taken.map(|name| Manifest::read(&self.path).map_err(|reason| refuse(name, reason))).transpose()
    }

    /// Returns whether the folder is marked whole.
    fn check_still_ours(&self) -> Result<bool> {
        let stored = Manifest::read(&self.path)?;
        match stored.difference(&self.manifest) {
            None => Ok(stored.complete),
            Some(difference) => Err(Error::file(
                &self.path,
                format!(
                    "it holds a world made with {difference}, and two worlds are never mixed; remove it or choose another folder"
                ),
            )),
        }
    }

    fn test(&self, shard: Option<Shard>) -> impl Fn(&Chunk) -> bool + Copy + Send {
        let (total, together) =
            (self.layout.plan().chunks().len(), self.manifest.about.world.regions.is_some());
        move |chunk| shard.is_none_or(|shard| shard.has(self.layout.number(chunk), total, together))
    }

    /// What the world that it replaced was made with, such as another seed, if it replaced one.
    pub fn replaced(&self) -> Option<&str> {
        self.replaced.as_deref()
    }

    /// How many chunks a shard has, or the whole plan.
    pub fn count(&self, shard: Option<Shard>) -> usize {
        self.layout.plan().chunks().filter(self.test(shard)).count()
    }

    /// Stores the chunks of a shard, or all, on rayon's threads. It makes only what is missing or damaged, but hands
    /// every chunk to `take`. Returns how many chunks it had to work on.
    pub fn bake(&self, shard: Option<Shard>, take: &(dyn Fn(&Layers) + Sync)) -> Result<usize> {
        let (plan, parts) = (self.layout.plan(), || self.layout.parts(self.test(shard)));
        self.world.monitor().inspect(|monitor| monitor.expect_chunks(self.count(shard)));
        let lacks = |part: &Part| part.outputs.iter().any(|name| !self.layout.path(part, name).exists());
        if let Some(area) =
            parts().filter(lacks).map(|part| part.chunk.window.area).reduce(|a, b| Rect::union(&a, b))
        {
            if self.check_still_ours()? {
                self.manifest.pending(&self.path)?.finish()?;
            }
            self.world.prepare(&Plan::new(plan.window.over(area), plan.outputs.clone(), plan.chunk))?;
        }
        make_folder(&self.layout.folder)?;
        let store = |part: Part| {
            self.world.monitor().map(Monitor::check).transpose()?;
            let (layers, was_whole) = self.fill(&part)?;
            if !part.is_rim() {
                take(&layers);
                self.world.monitor().inspect(|monitor| monitor.finish_chunk());
            }
            Ok((!was_whole).then(|| self.layout.number(&part.chunk)))
        };
        let made: Result<BTreeSet<usize>> =
            parts().par_bridge().map(store).filter_map(Result::transpose).collect();
        Ok(made?.len())
    }

    /// A part's layers, and whether all were stored already.
    fn fill(&self, part: &Part) -> Result<(Layers, bool)> {
        let place = |name: &str| (self.layout.path(part, name), self.manifest.stamp(name, &part.chunk));
        let (mut layers, mut missing) = (Vec::new(), Vec::new());
        for name in part.outputs {
            let (path, stamp) = place(name);
            match chunk::read(&path, self.world.layer_type(name)?, part.chunk.window.grid, stamp) {
                Ok(layer) => layers.push((name.clone(), layer)),
                Err(_) => missing.push(name.clone()),
            }
        }
        if !missing.is_empty() {
            let made = self.world.piece(&missing, part.chunk.window)?;
            self.check_still_ours()?;
            for (name, layer) in made.iter() {
                let (path, stamp) = place(name);
                chunk::write(&path, layer, stamp)?;
                layers.push((name.to_owned(), layer.clone()));
            }
        }
        Ok((Layers::new(part.chunk.window, layers), missing.is_empty()))
    }

    /// How many of the plan's chunks are not stored yet.
    pub fn missing(&self) -> Result<usize> {
        self.layout.missing()
    }

    /// Stores the world's picture, and returns its path.
    pub fn write_preview(&self, png: &[u8]) -> Result<PathBuf> {
        self.check_still_ours()?;
        Pending::shared(&self.path.join(PREVIEW), png)?.finish()
    }

    /// Marks the folder whole, if every chunk is stored. Returns the chunks' size in bytes.
    pub fn finish(mut self) -> Result<u64> {
        self.layout.check_whole(&self.path)?;
        self.check_still_ours()?;
        for model in self.manifest.about.models.values().filter_map(|model| model.gltf.as_ref()) {
            chunk::store(&model_path(&self.path, model), model.bytes())?;
        }
        self.manifest.complete = true;
        self.manifest.pending(&self.path)?.finish()?;
        self.layout.remove(&[PARTIAL])?;
        self.layout.bytes()
    }
}
