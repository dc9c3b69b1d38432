//! From files to a [`World`].

use std::path::{Path, PathBuf};

use ecotone_edits::History;
use ecotone_engine::{Cache, Error, Executor, Graph, Registry, Result};
use ecotone_pipeline::{Disk, Files, Overlaid, Pipeline, Renaming, Set};

use super::facade::World;
use super::start;

/// Loads a pipeline with another seed or other values, or from somewhere other than the file system.
#[derive(Clone)]
pub struct Loader<'a> {
    name: Option<String>,
    seed: Option<String>,
    sets: Vec<Set>,
    files: &'a dyn Files,
    edits: Option<PathBuf>,
    cache: Option<Cache>,
    registry: Option<Registry>,
    seeks_start: bool,
}

impl Default for Loader<'_> {
    fn default() -> Self {
        Self {
            name: None,
            seed: None,
            sets: Vec::new(),
            files: &Disk,
            edits: None,
            cache: None,
            registry: None,
            seeks_start: true,
        }
    }
}

impl<'a> Loader<'a> {
    /// A loader that reads the file system and keeps the pipeline's own seed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the pipeline's seed. A number and its digits are the same seed.
    #[must_use]
    pub fn seed(self, seed: impl ToString) -> Self {
        Self { seed: Some(seed.to_string()), ..self }
    }

    /// Names the pipeline, in place of its file's name. A world folder is updated only by a pipeline of the same name.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Puts a value, written as in a pipeline, in place of the one at a path such as `"hills.wavelength"`,
    /// `"trees.items[oak].spacing"`, `"meadow:trees.strays"` or `"world.step"`. A text needs no quotes.
    #[must_use]
    pub fn set(mut self, path: impl Into<String>, value: impl ToString) -> Self {
        self.sets.push(Set::typed(path.into(), value.to_string()));
        self
    }

    /// Reads the pipeline, and every file that it names, from `files`.
    #[must_use]
    pub fn files(self, files: &'a dyn Files) -> Self {
        Self { files, ..self }
    }

    /// Applies a file of edits, such as [`World::edits_to_ron`] gives the text of.
    #[must_use]
    pub fn edits(self, path: impl Into<PathBuf>) -> Self {
        Self { edits: Some(path.into()), ..self }
    }

    /// Keeps costly results in `cache`. Without this, each world has a [`Cache::default`] of its own.
    #[must_use]
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Lets the pipeline name these kinds of stage. Without this, it can name every kind that the program links.
    #[must_use]
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Takes the seed's first world whatever its start is like, so that loading makes no land. That suits an editor, which only
    /// judges the files.
    #[must_use]
    pub fn without_start(self) -> Self {
        Self { seeks_start: false, ..self }
    }

    /// Loads and judges the whole pipeline, stages that no output needs included.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<World> {
        let registry = self.registry.clone().unwrap_or_default();
        let mut pipeline = Pipeline::read(self.files, path.as_ref(), registry.kinds(), &self.sets)?;
        pipeline.seed = self.seed.clone().or(pipeline.seed);
        let cache = self.cache.clone().unwrap_or_default();
        let executor = match self.seeks_start {
            true => start::find(pipeline, self.files, &cache)?,
            false => Executor::new(Graph::compile(pipeline, self.files)?, cache),
        };
        let (history, warning) = match &self.edits {
            Some(edits) => History::load(executor.graph(), self.files, edits)?,
            None => (History::default(), None),
        };
        let file_name = || path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(World::new(self.name.clone().unwrap_or_else(file_name), executor, history, warning))
    }

    /// The pipeline's file with a stage renamed, and known as its old name. Nothing is written. It fails unless the world stays the same.
    pub fn rename(&self, path: impl AsRef<Path>, old: &str, new: &str) -> Result<Renaming> {
        self.rename_in(path.as_ref(), path.as_ref(), old, new)
    }

    /// As [`Loader::rename`], for a stage that is defined in another `file`: one that the pipeline includes, or a group's.
    pub fn rename_in(&self, path: &Path, file: &Path, old: &str, new: &str) -> Result<Renaming> {
        let before = self.load(path)?.fingerprint();
        let renaming = Renaming::new(
            self.files,
            path,
            file,
            self.registry.clone().unwrap_or_default().kinds(),
            old,
            new,
        )?;
        let renamed = Overlaid::new(self.files).with(file, renaming.bytes.clone());
        let reason = match self.clone().files(&renamed).load(path) {
            Ok(after) if after.fingerprint() == before => return Ok(renaming),
            Ok(_) => "the world would change".to_owned(),
            Err(error) => format!("it would no longer load: {error}"),
        };
        Err(Error::file(path, format!("`{old}` cannot be called `{new}`, because {reason}")))
    }
}

impl World {
    /// Loads a pipeline file. [`Loader`] has more choices.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load(path)
    }
}
