//! Stores a [`World`]: its areas in a folder, and its edits in a file.

use std::path::{Path, PathBuf};

use ecotone_engine::{Layers, Plan, Result};
use ecotone_store::{Origin, Shard, write_whole};

use crate::world::World;

/// Writes a world's edits to a file, which keeps its old text until the new is whole.
pub fn save_edits(world: &World, path: impl AsRef<Path>) -> Result<()> {
    write_whole(path.as_ref(), world.edits_to_ron().as_bytes()).map(drop)
}

/// A world folder that is being written. It reads as whole only after [`FolderWriter::finish`].
pub struct FolderWriter<'a>(ecotone_store::FolderWriter<'a>);

impl Origin for World {
    fn pipeline(&self) -> &str {
        self.name()
    }

    fn fingerprint(&self) -> u128 {
        World::fingerprint(self)
    }

    fn key_of(&self, output: &str) -> Result<u128> {
        Ok(self.history.key_of(self.graph(), self.graph().port(output)?))
    }

    fn palette_of(&self, output: &str) -> Result<u128> {
        Ok(self.graph().node(self.graph().port(output)?.stage).palette)
    }

    fn edits(&self) -> Option<String> {
        self.history.fingerprint().map(|_| self.edits_to_ron())
    }
}

impl<'a> FolderWriter<'a> {
    /// Starts a folder for a plan, or updates one that has the same pipeline file name, seed, area and step. Only the
    /// outputs that a change reaches are made again. It refuses any other world.
    pub fn create(path: impl AsRef<Path>, world: &'a World, plan: &Plan) -> Result<Self> {
        ecotone_store::FolderWriter::create(path, world, plan).map(Self)
    }

    /// As [`FolderWriter::create`], but another Ecotone world is replaced. No other file ever is.
    pub fn replace(path: impl AsRef<Path>, world: &'a World, plan: &Plan) -> Result<Self> {
        ecotone_store::FolderWriter::replace(path, world, plan).map(Self)
    }

    /// As [`FolderWriter::create`], for a folder that other programs may be writing too. It refuses a world that differs at all.
    pub fn join(path: impl AsRef<Path>, world: &'a World, plan: &Plan) -> Result<Self> {
        ecotone_store::FolderWriter::join(path, world, plan).map(Self)
    }

    /// What it stores: the plan that it was given, and any other outputs that the folder had.
    pub fn plan(&self) -> &Plan {
        self.0.plan()
    }

    /// The outputs that are made again, if it updates an earlier draft of its world.
    pub fn updated(&self) -> Option<&[String]> {
        self.0.updated()
    }

    /// What the world that it replaced was made with, such as another seed, if it replaced one.
    pub fn replaced(&self) -> Option<&str> {
        self.0.replaced()
    }

    /// How many chunks a shard has, or the whole plan.
    pub fn count(&self, shard: Option<Shard>) -> usize {
        self.0.count(shard)
    }

    /// Stores the chunks of a shard, or all, on rayon's threads. It makes only what is missing or damaged, but hands
    /// every chunk to `take`. Returns how many chunks it had to work on.
    pub fn bake(&self, shard: Option<Shard>, take: &(dyn Fn(&Layers) + Sync)) -> Result<usize> {
        self.0.bake(shard, take)
    }

    /// How many of the plan's chunks are not stored yet.
    pub fn missing(&self) -> Result<usize> {
        self.0.missing()
    }

    /// Stores the world's picture, and returns its path.
    pub fn write_preview(&self, png: &[u8]) -> Result<PathBuf> {
        self.0.write_preview(png)
    }

    /// Flushes the chunks and marks the folder whole, if every one is stored. Returns their size in bytes.
    pub fn finish(self) -> Result<u64> {
        self.0.finish()
    }
}
