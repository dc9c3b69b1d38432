//! Writes a world folder, alone or beside other programs.
//!
//! No lock is taken, since network file systems may have none. Every file is the same whoever writes it, and
//! takes its name only once it is whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ecotone_core::Rect;
use ecotone_engine::{Batch, Chunk, Error, Layers, Monitor, Plan, Result};
use rayon::prelude::*;

use crate::chunk::{self, Slot};
use crate::files::PARTIAL;
use crate::layout::{CHUNK, EDITS, Layout, MODEL, Part, attachment_path};
use crate::manifest::{self, Manifest};
use crate::occupant::Occupant;
use crate::packing::may_be_whole;
use crate::{Origin, Pending, Shard, make_folder, remove_file};

/// The name of a world folder's picture.
pub const PREVIEW: &str = "preview.png";

/// A world folder that is being written. It reads as whole only after [`FolderWriter::finish`].
pub struct FolderWriter<'a> {
    path: PathBuf,
    world: &'a dyn Origin,
    manifest: Manifest,
    /// The manifest's file while the folder is incomplete.
    text: String,
    layout: Layout,
    replaced: Option<String>,
    updated: Option<Vec<String>>,
}

/// Starting.
impl<'a> FolderWriter<'a> {
    /// Starts a folder for a plan, or updates one that has the same pipeline file name, seed, area and step. It refuses
    /// any other.
    pub fn create(path: impl AsRef<Path>, world: &'a dyn Origin, plan: &Plan) -> Result<Self> {
        let mut writer = Self::new(path.as_ref(), world, plan)?;
        let occupant = Occupant::of(&writer.path, &writer.layout)?;
        if let Occupant::World(stored) = &occupant {
            if let Some(difference) = stored.other_world(&writer.manifest) {
                return Err(writer.refusal(&format!("a world made with {difference}")));
            }
            writer = Self::new(path.as_ref(), world, &with_stored_outputs(plan, stored, world))?;
        }
        writer.check_mendable(&occupant)?;
        writer.take_over(&occupant)?;
        Ok(writer)
    }

    /// As [`FolderWriter::create`], but another Ecotone world is replaced. No other file ever is.
    pub fn replace(path: impl AsRef<Path>, world: &'a dyn Origin, plan: &Plan) -> Result<Self> {
        let mut writer = Self::new(path.as_ref(), world, plan)?;
        let occupant = Occupant::of(&writer.path, &writer.layout)?;
        if let Occupant::World(stored) = &occupant {
            writer.replaced = stored.other_world(&writer.manifest);
        }
        writer.take_over(&occupant)?;
        Ok(writer)
    }

    /// As [`FolderWriter::create`], for a folder that other programs may be writing too. It refuses a world that differs at all.
    pub fn join(path: impl AsRef<Path>, world: &'a dyn Origin, plan: &Plan) -> Result<Self> {
        let mut writer = Self::new(path.as_ref(), world, plan)?;
        match Occupant::of(&writer.path, &writer.layout)? {
            Occupant::Nothing => writer.start()?,
            Occupant::World(_) => {}
            unknown @ Occupant::Unknown => {
                writer.check_mendable(&unknown)?;
                writer.take_over(&unknown)?;
            }
        }
        writer.check_still_ours()?;
        Ok(writer)
    }

    fn new(path: &Path, world: &'a dyn Origin, plan: &Plan) -> Result<Self> {
        let layout = Layout::new(path, plan.clone(), plan.rim(|name| world.has_rim(name)));
        let manifest = Manifest::new(world, plan)?;
        let text = manifest.text(false);
        Ok(Self { path: path.to_owned(), world, manifest, text, layout, replaced: None, updated: None })
    }

    fn refusal(&self, occupant: &str) -> Error {
        let message = format!(
            "it holds {occupant}, and two worlds are never mixed; choose another folder, or give --replace to delete that one"
        );
        Error::file(&self.path, message)
    }

    /// Every chunk file's slot, with its part and its output.
    fn slots(&self) -> impl Iterator<Item = (Slot<'_>, Part<'_>, &String)> {
        let parts = self.layout.parts(|_| true);
        let files = parts.flat_map(|part| part.outputs.iter().map(move |output| (part, output)));
        files.map(|(part, output)| (self.manifest.slot(&self.layout, &part, output), part, output))
    }

    /// With no manifest to ask, the chunks tell whether they are this world's. One that may be another's is enough to refuse.
    fn check_mendable(&self, occupant: &Occupant) -> Result<()> {
        if !matches!(occupant, Occupant::Unknown) {
            return Ok(());
        }
        let mut others = self.layout.files(&[CHUNK])?;
        for (slot, ..) in self.slots() {
            if slot.is_filled() {
                others.remove(&slot.path);
            }
        }
        match others.iter().any(|file| fs::read(file).is_ok_and(|bytes| may_be_whole(&bytes))) {
            true => {
                Err(self
                    .refusal("a world whose manifest cannot be read, and whose chunks another command made"))
            }
            false => Ok(()),
        }
    }

    /// Makes the folder this world's, and keeps the chunks that still hold.
    fn take_over(&mut self, occupant: &Occupant) -> Result<()> {
        let stored = if let Occupant::World(stored) = occupant { Some(stored) } else { None };
        if stored.is_some_and(|stored| stored.difference(&self.manifest).is_none()) {
            return Ok(());
        }
        let is_cut_alike = stored.is_none_or(|stored| stored.about.chunk == self.manifest.about.chunk);
        let mut changed = BTreeSet::new();
        for (slot, part, output) in self.slots() {
            let holds = stored.is_none_or(|stored| stored.slot(&self.layout, &part, output).is_like(&slot));
            if !(holds && is_cut_alike && slot.path.exists()) {
                changed.insert(output);
            }
        }
        let changed: Vec<String> = changed.into_iter().cloned().collect();

        // Whatever can fail without a chunk does so before the old world is touched. It may take minutes, in which
        // another program may start the folder, or other shards fill it.
        self.world.prepare(&Plan::new(self.plan().window, changed.clone(), self.plan().chunk))?;
        if matches!(occupant, Occupant::Nothing) {
            return self.start();
        }
        self.pending_manifest(false)?.finish()?;
        let mut stale = self.layout.files(&[CHUNK])?;
        for (slot, _, output) in self.slots() {
            if !changed.contains(output) || slot.is_filled() {
                stale.remove(&slot.path);
            }
        }
        stale.iter().chain([&self.path.join(PREVIEW)]).try_for_each(|file| remove_file(file))?;
        self.updated = Some(changed).filter(|_| stored.is_some() && self.replaced.is_none());
        Ok(())
    }

    /// Gives a folder its first manifest. Of programs that do so at once, the first has the folder.
    fn start(&self) -> Result<()> {
        make_folder(&self.path)?;
        self.pending_manifest(false)?.offer()?;
        self.check_still_ours().map(drop)
    }

    fn pending_manifest(&self, complete: bool) -> Result<Pending> {
        Pending::shared(&self.path.join(manifest::FILE), self.manifest.text(complete).as_bytes())
    }

    /// Returns whether the folder is marked whole.
    fn check_still_ours(&self) -> Result<bool> {
        if fs::read(self.path.join(manifest::FILE)).is_ok_and(|bytes| bytes == self.text.as_bytes()) {
            return Ok(false);
        }
        let stored = Manifest::read(&self.path)?;
        match stored.difference(&self.manifest) {
            None => Ok(stored.complete),
            Some(difference) => Err(self.refusal(&format!("a world made with {difference}"))),
        }
    }
}

/// Asking for some outputs never loses the others that are stored, so those are brought up to date too.
fn with_stored_outputs(plan: &Plan, stored: &Manifest, world: &dyn Origin) -> Plan {
    let mut outputs = BTreeSet::from_iter(&plan.outputs);
    if plan.outputs != world.about().outputs {
        outputs.extend(stored.layers.keys().filter(|name| world.layer_type(name).is_ok()));
    }
    // Outputs with depth need the smaller chunks.
    let chunk =
        if outputs.len() > plan.outputs.len() { plan.chunk.min(stored.about.chunk) } else { plan.chunk };
    Plan::new(plan.window, outputs.into_iter().cloned().collect(), chunk)
}

/// Filling.
impl FolderWriter<'_> {
    /// What it stores: the plan that it was given, and any other outputs that it keeps.
    pub fn plan(&self) -> &Plan {
        self.layout.plan()
    }

    /// The outputs that are made again, if it updates an earlier draft of its world.
    pub fn updated(&self) -> Option<&[String]> {
        self.updated.as_deref()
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
                self.pending_manifest(false)?.finish()?;
            }
            let is_lacking = |name: &&String| {
                parts().any(|part| part.outputs.contains(name) && !self.layout.path(&part, name).exists())
            };
            let outputs = plan.outputs.iter().filter(is_lacking).cloned().collect();
            self.world.prepare(&Plan::new(plan.window.over(area), outputs, plan.chunk))?;
        }
        make_folder(&self.layout.folder)?;
        let store = |group: Vec<Part>| {
            let batch = self.batch(&group);
            let mut made = Vec::new();
            for part in group {
                self.world.monitor().map(Monitor::check).transpose()?;
                let was_whole = self.fill(&part, &batch, take)?;
                if !part.is_rim() {
                    self.world.monitor().inspect(|monitor| monitor.finish_chunk());
                }
                made.extend((!was_whole).then(|| self.layout.number(&part.chunk)));
            }
            Ok(made)
        };
        let groups = self.layout.groups(self.world, self.test(shard));
        let made: Vec<Vec<usize>> = groups.par_bridge().map(store).collect::<Result<_>>()?;
        Ok(made.into_iter().flatten().collect::<BTreeSet<_>>().len())
    }

    /// Makes together the files that a group of parts lacks.
    fn batch(&self, group: &[Part]) -> Batch<'_, dyn Origin + '_> {
        let (mut outputs, mut chunks) = (BTreeSet::new(), Vec::new());
        for part in group {
            let mut lacking =
                part.outputs.iter().filter(|name| !self.layout.path(part, name).exists()).peekable();
            chunks.extend(lacking.peek().map(|_| part.chunk));
            outputs.extend(lacking.cloned());
        }
        Batch::new(self.world, &Vec::from_iter(outputs), &chunks)
    }

    /// Hands a part's layers to `take`, and stores those that are missing. Returns whether all were stored already.
    fn fill(&self, part: &Part, batch: &Batch<'_, dyn Origin + '_>, take: &dyn Fn(&Layers)) -> Result<bool> {
        let slot = |name: &str| self.manifest.slot(&self.layout, part, name);
        let (mut layers, mut missing) = (Vec::new(), Vec::new());
        for name in part.outputs {
            match slot(name).read(self.world.layer_type(name)?) {
                Ok(layer) => layers.push((name.clone(), layer)),
                Err(_) => missing.push(name.clone()),
            }
        }
        let mut made = Vec::new();
        if !missing.is_empty() {
            let piece = batch.piece(&missing, part.chunk.window)?;
            made.extend(piece.iter().map(|(name, layer)| (name.to_owned(), layer.clone())));
            self.check_still_ours()?;
        }
        layers.extend(made.iter().cloned());
        let layers = Layers::new(part.chunk.window, layers);
        if !part.is_rim() {
            take(&layers);
        }
        drop(layers);
        // Each is let go as it is written, so the largest has the most room for its bytes if it goes last.
        made.sort_by_cached_key(|(_, layer)| layer.bytes());
        made.into_iter().try_for_each(|(name, layer)| slot(&name).write(layer))?;
        Ok(missing.is_empty())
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

    /// Flushes the chunks and marks the folder whole, if every one is stored. Returns their size in bytes.
    pub fn finish(mut self) -> Result<u64> {
        self.layout.check_whole(&self.path)?;
        self.check_still_ours()?;
        let mut unused = self.layout.files(&[CHUNK, MODEL, EDITS, PARTIAL])?;
        for (file, extension) in self.manifest.attachments() {
            let path = attachment_path(&self.path, file, extension);
            if !fs::read(&path).is_ok_and(|there| there == file.bytes()) {
                chunk::store(&path, file.bytes())?;
            }
            unused.remove(&path);
        }
        self.slots().for_each(|(slot, ..)| _ = unused.remove(&slot.path));
        unused.iter().try_for_each(|file| remove_file(file))?;
        self.layout.flush()?;
        self.pending_manifest(true)?.finish()?;
        self.layout.bytes()
    }
}
