//! From files to a [`World`]: parse, check each value, order the stages, then build each.

pub(crate) mod compose;
mod document;
pub(crate) mod extent;
pub(crate) mod file;
mod graph;
mod models;
mod reach;
mod set;
pub(crate) mod settings;
mod surroundings;
pub(crate) mod syntax;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use document::Document;
use ecotone_core::{Entry, Legend, Seed};
use extent::WorldSettings;
use serde::Deserialize;
use set::Set;
use surroundings::Surroundings;

use crate::error::Problem;
use crate::world::{Node, Port};
use crate::{About, Assertion, Cache, Disk, Error, Files, Result, World};

/// Loads a pipeline with another seed or other values, or from somewhere other than the file system.
#[derive(Clone)]
pub struct Loader<'a> {
    seed: Option<String>,
    sets: Vec<Set>,
    files: &'a dyn Files,
    edits: Option<PathBuf>,
    cache: Option<Cache>,
}

impl Default for Loader<'_> {
    fn default() -> Self {
        Self { seed: None, sets: Vec::new(), files: &Disk, edits: None, cache: None }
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

    /// Keeps region stages' results in `cache`. Without this, each world has a [`Cache::default`] of its own.
    #[must_use]
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Loads and judges the whole pipeline, stages that no output needs included.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<World> {
        let root = file::open(self.files, path.as_ref(), file::MOST_PIPELINE_BYTES)?;
        let mut document = Document::read(&root, self.files, &self.sets);
        let ports = graph::ports(&document.stages);
        let order = graph::order(&mut document, &ports);
        let world = self.build(document, ports, order).map_err(Error::load)?;
        self.edits.iter().try_for_each(|edits| world.read_edits(self.files, edits))?;
        Ok(world)
    }

    fn build(
        &self,
        document: Document,
        ports: BTreeMap<String, Port>,
        order: Vec<usize>,
    ) -> Result<World, Vec<Problem>> {
        let Document { seed, world, biomes, stages, outputs, models, assertions, mut problems, mut warnings } =
            document;
        let (Some(seed_text), Some(world), true) = (self.seed.clone().or(seed), world, problems.is_empty())
        else {
            return Err(problems);
        };
        let seed = Seed::new(&seed_text);
        let in_world = |error: ecotone_core::Error| vec![world.problem(&error)];
        let settings = WorldSettings::deserialize(&world.value).map_err(ecotone_core::Error::new);
        let (info, chunk) =
            settings.and_then(|settings| settings.resolve(seed.child("world"))).map_err(in_world)?;
        let biomes = Legend::new(biomes.into_iter().map(|(name, colour)| Entry::new(name, colour)).collect())
            .map_err(in_world)?;

        let mut nodes: Vec<Option<Node>> = stages.iter().map(|_| None).collect();
        for number in &order {
            let stage = &stages[*number];
            // What reads a faulty stage cannot be judged; everything else still is.
            if stage.links().all(|link| nodes[ports[&link.name].stage].is_some()) {
                let seed = seed.child("stages").child(&stage.name);
                let host = Surroundings {
                    stage,
                    seed,
                    info,
                    biomes: &biomes,
                    nodes: &nodes,
                    ports: &ports,
                    files: self.files,
                    seen: RefCell::default(),
                };
                match host.build() {
                    Ok((node, said)) => {
                        warnings.extend(said.iter().filter_map(|said| host.problem(said)));
                        nodes[*number] = Some(node);
                    }
                    Err(error) => problems.extend(host.problem(&error)),
                }
            }
        }
        let Some(nodes) = nodes.into_iter().collect::<Option<Vec<Node>>>() else { return Err(problems) };
        if let Some((stage, port, message)) = reach::too_far(&nodes, &order, info.step) {
            let link = stages[stage].links().find(|link| ports[&link.name] == port);
            return Err(Vec::from_iter(
                link.map(|link| link.spot.problem(format!("{}: {message}", link.owner))),
            ));
        }
        // A smaller area can still be made, so this is no error.
        if let Some(bounds) = info.bounds {
            let sides = [bounds.width(), bounds.height()].map(|side| side.min(chunk as f64 * info.step));
            warnings.extend(nodes.iter().filter_map(|node| node.crowding(sides)));
        }
        let outputs: BTreeMap<String, Port> =
            outputs.into_iter().map(|(name, link)| (name, ports[&link.name])).collect();
        let mut about = About::new(seed_text, info, chunk, outputs.keys().cloned().collect());
        warnings.extend(models::near_misses(&models, &nodes));
        about.models.extend(models.into_iter().map(|(key, (model, _))| (key, model)));
        let cache = self.cache.clone().unwrap_or_default();
        let mut world = World::new(about, nodes, order, ports, outputs, warnings, cache);
        world.biomes = biomes;
        for (name, settings) in assertions {
            let read = Assertion::deserialize(&settings.value).map_err(ecotone_core::Error::new);
            match read.and_then(|assertion| Ok((assertion.check(&world)?, assertion))) {
                Ok((warning, assertion)) => {
                    world.warnings.extend(warning.map(|warning| settings.problem(&warning)));
                    world.assertions.insert(name, assertion);
                }
                Err(error) => problems.push(settings.problem(&error)),
            }
        }
        if problems.is_empty() { Ok(world) } else { Err(problems) }
    }
}
