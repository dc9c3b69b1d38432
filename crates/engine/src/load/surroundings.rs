//! Builds one stage, and answers what it asks of the pipeline.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ecotone_core::host::{Host, StageKind};
use ecotone_core::shape::Shape;
use ecotone_core::{Legend, Reach, Seed, WorldInfo};
use serde_json::Value;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::document::Written;
use super::settings::Settings;
use super::syntax;
use crate::error::Problem;
use crate::files::asset;
use crate::run::guarded;
use crate::world::{Node, Port};
use crate::{Files, Request};

/// The pipeline as one stage sees it while it is built.
pub(super) struct Surroundings<'a> {
    pub(super) stage: &'a Written,
    pub(super) seed: Seed,
    pub(super) info: WorldInfo,
    pub(super) biomes: &'a Legend,
    pub(super) nodes: &'a [Option<Node>],
    pub(super) ports: &'a BTreeMap<String, Port>,
    pub(super) files: &'a dyn Files,
    /// A hash of all that the stage has been told. Whole files would not do: trees share a biome's with stamps.
    pub(super) seen: RefCell<Xxh3>,
}

impl Surroundings<'_> {
    /// A file counts by its bytes and not its path, so that a pipeline is the same one wherever it lies.
    fn see(&self, what: impl std::fmt::Debug) {
        let text = self.paths().fold(format!("{what:?};"), |text, path| {
            text.replace(&format!("{:?}", Value::from(path.to_string_lossy())), "file")
        });
        self.seen.borrow_mut().update(text.as_bytes());
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let all = self.stage.settings.iter().chain(self.stage.sections.values());
        all.flat_map(|settings| &settings.files).map(|(_, path)| path)
    }

    fn node(&self, input: &str) -> Option<&Node> {
        self.nodes[self.ports.get(input)?.stage].as_ref()
    }

    pub(super) fn problem(&self, error: &ecotone_core::Error) -> Option<Problem> {
        let section = error.biome().and_then(|biome| self.stage.sections.get(biome));
        Some(section.or(self.stage.settings.as_ref())?.problem(error))
    }

    /// The stage's node, and its warnings.
    pub(super) fn build(&self) -> ecotone_core::Result<(Node, Vec<ecotone_core::Error>)> {
        let refuse = |message: String| Err(ecotone_core::Error::new(message));
        let (Some(kind), Some(settings)) = (self.stage.kind, &self.stage.settings) else {
            return refuse("it was not read".to_owned());
        };
        let (work, built) = guarded(|| kind.build(&settings.value, self))?;
        match work.region() {
            Some(_) if self.info.wrap.any() => {
                return refuse("it needs the whole world at once, so the world cannot wrap".to_owned());
            }
            Some(_) if self.info.bounds.is_none() && self.info.regions.is_none() => {
                return refuse(
                    "it needs everything at once, so an endless `world` needs `regions`".to_owned(),
                );
            }
            Some(step) if !(1e-4..=1e9).contains(&step) => {
                return refuse(format!("it would run at a step of {step} m"));
            }
            _ => {}
        }
        match work.heights {
            Some(_) if work.region().is_some() => {
                return refuse("a region stage cannot have depth".to_owned());
            }
            Some(heights) => Request::check_heights(heights).map_err(ecotone_core::Error::new)?,
            None if kind.outputs().iter().any(|(_, layer)| layer.stacked) => {
                return refuse("it makes a layer with levels, but its job has no heights".to_owned());
            }
            None => {}
        }
        let mut reads = Vec::new();
        for read in built.reads {
            if !self.stage.links().any(|link| link.name == read.input) {
                return refuse(format!("it reads `{}`, which its settings do not name", read.input));
            }
            if read.reach == Reach::WHOLE && !self.is_region(&read.input) {
                return refuse(format!("it reads all of `{}`, which is not a region stage", read.input));
            }
            if read.reach == Reach::WHOLE && self.info.bounds.is_none() && work.region().is_none() {
                return refuse(format!("it reads all of `{}`, which has no end", read.input));
            }
            reads.push((self.ports[&read.input], read.reach));
        }
        let files = self.paths().cloned().collect();
        let links = self.stage.links().map(|link| self.ports[&link.name]).collect();
        self.see((kind.name(), self.seed, self.info, &settings.value));
        self.stage.links().for_each(|link| self.see(self.node(&link.name).map(|node| node.key)));
        let node = Node {
            name: self.stage.name.clone(),
            kind,
            work,
            reads,
            links,
            files,
            crowd: built.density.and_then(|(density, cause)| Some((density, self.problem(&cause)?))),
            key: self.seen.borrow().digest128(),
            result: Default::default(),
            nanoseconds: Default::default(),
        };
        Ok((node, built.warnings))
    }
}

impl Host for Surroundings<'_> {
    fn world(&self) -> WorldInfo {
        self.info
    }

    fn seed(&self) -> Seed {
        self.seed
    }

    fn legend(&self, input: &str) -> Legend {
        self.node(input).map(|node| node.work.legend(self.ports[input].output)).unwrap_or_default()
    }

    fn is_region(&self, input: &str) -> bool {
        self.node(input).is_some_and(|node| node.work.region().is_some())
    }

    fn heights(&self, input: &str) -> Option<[f64; 2]> {
        self.node(input)?.heights(self.ports[input].output)
    }

    fn biomes(&self) -> Legend {
        self.see(self.biomes);
        self.biomes.clone()
    }

    fn section(&self, biome: &str) -> Option<&Value> {
        self.stage.sections.get(biome).map(|section| &section.value).inspect(|value| self.see((biome, value)))
    }

    fn empty_section(&self) -> ecotone_core::Result<Value> {
        let shape = self.stage.kind.map_or(Shape::Nothing, StageKind::section);
        let mut problems = Vec::new();
        let read = Settings::read(&syntax::Node::empty(&shape), &shape, "left out".to_owned(), &mut problems);
        let reason = problems.first().map(|problem| problem.message.as_str()).unwrap_or_default();
        read.map(|settings| settings.value).ok_or_else(|| ecotone_core::Error::new(reason))
    }

    fn load(&self, path: &Path) -> ecotone_core::Result<Vec<u8>> {
        asset(self.files, path).inspect(|bytes| self.see(xxh3_128(bytes)))
    }
}
