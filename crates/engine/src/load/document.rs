//! Checks each value of a pipeline and its biomes on its own.

use std::collections::BTreeMap;

use ecotone_core::host::StageKind;
use ecotone_core::shape::{Setting, Shape};
use ecotone_core::{Colour, Error, nearest_name};

use super::compose::{Composed, Part};
use super::extent::WorldSettings;
use super::models::{self, Models};
use super::set::Set;
use super::settings::{Link, Settings, duplicate, entries};
use super::syntax::{Body, Node};
use crate::error::{Problem, Spot};
use crate::files::asset;
use crate::{Assertion, Files};

const UNLINKED: &str = " If it is a stage of your own, run the program that links its crate, not the plain `ecotone`. Rust drops a \
    crate that no source names, even one in Cargo.toml, so that program needs the line `use your_crate as _;`, and the \
    crate needs `register_stage!`.";

/// One entry of `stages`. Its parts are `None` where they have a fault.
pub(crate) struct Written {
    pub(crate) name: String,
    pub(crate) kind: Option<&'static StageKind>,
    pub(crate) settings: Option<Settings>,
    /// Its section from each biome that has one.
    pub(crate) sections: BTreeMap<String, Settings>,
}

impl Written {
    pub(crate) fn links(&self) -> impl Iterator<Item = &Link> {
        self.settings.iter().chain(self.sections.values()).flat_map(|settings| &settings.links)
    }
}

/// All that the files say. Lists are in order of name, so that the order in a file means nothing.
#[derive(Default)]
pub(crate) struct Document {
    pub(crate) seed: Option<String>,
    pub(crate) world: Option<Settings>,
    pub(crate) biomes: BTreeMap<String, Colour>,
    pub(crate) stages: Vec<Written>,
    pub(crate) outputs: Vec<(String, Link)>,
    pub(crate) models: Models,
    pub(crate) assertions: Vec<(String, Settings)>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) warnings: Vec<Problem>,
}

impl Document {
    pub(crate) fn read(root: &Node, files: &dyn Files, sets: &[Set]) -> Self {
        let (mut whole, read) = Composed::read(root, files, sets);
        let mut document = Self { problems: std::mem::take(&mut whole.problems), ..Self::default() };
        read.and_then(|()| document.pipeline(&whole, files));
        // A stage reads only the files of the biomes that this seed uses, but another seed may need the rest.
        for section in document.stages.iter().flat_map(|stage| stage.sections.values()) {
            for (field, path) in &section.files {
                document.problems.extend(asset(files, path).err().map(|it| section.problem(&it.at(field))));
            }
        }
        document
    }

    fn fail(&mut self, spot: &Spot, message: impl std::fmt::Display) {
        self.problems.push(spot.problem(message));
    }

    fn pipeline(&mut self, whole: &Composed, files: &dyn Files) -> Option<()> {
        let (seed, world) = (&whole.lone("seed")?.node, &whole.lone("world")?.node);
        self.seed = seed
            .text()
            .or_else(|| seed.number().filter(|n| !n.is_nan()).map(|_| seed.spot.as_str().to_owned()));
        if self.seed.is_none() {
            self.fail(
                &seed.spot,
                format!("`seed`: expected a number or a text in quotes, found {}", seed.brief()),
            );
        }
        self.world = Settings::read(world, &WorldSettings::shape(), "`world`".to_owned(), &mut self.problems);
        let kinds = StageKind::all();
        for (name, Part { node, .. }) in whole.parts("stages") {
            let kind = self.kind(name, node, &kinds);
            let settings = kind.and_then(|kind| {
                Settings::read(node, &kind.settings(), format!("stage `{name}`"), &mut self.problems)
            });
            self.stages.push(Written { name: name.clone(), kind, settings, sections: BTreeMap::new() });
        }
        self.outputs(whole);
        self.models = models::read(whole, files, &mut self.problems);
        for (name, Part { node, .. }) in whole.parts("asserts") {
            let settings =
                Settings::read(node, &Assertion::shape(), format!("assertion `{name}`"), &mut self.problems);
            self.assertions.extend(settings.map(|settings| (name.clone(), settings)));
        }
        let section = |stage: &Written| stage.kind.map(StageKind::section).filter(|it| *it != Shape::Nothing);
        let shapes: Vec<Option<Shape>> = self.stages.iter().map(section).collect();
        whole.parts("biomes").for_each(|(name, biome)| _ = self.biome(name, &biome.node, &shapes));
        Some(())
    }

    fn kind(&mut self, stage: &str, node: &Node, kinds: &[&'static StageKind]) -> Option<&'static StageKind> {
        let name = match &node.body {
            Body::Group { name, .. } if name.length > 0 => name,
            _ => {
                self.fail(
                    &node.spot,
                    format!("stage `{stage}`: expected a kind such as `Noise(..)`, found {}", node.brief()),
                );
                return None;
            }
        };
        let matching: Vec<_> = kinds.iter().filter(|kind| kind.name() == name.as_str()).collect();
        let fault = match matching[..] {
            [kind] => return Some(kind),
            [] => {
                let hint = nearest_name(name.as_str(), kinds.iter().map(|kind| kind.name()))
                    .map_or("`ecotone stages` lists them.".to_owned(), |it| format!("did you mean `{it}`?"));
                let is_first = self.stages.iter().all(|stage| stage.kind.is_some());
                Error::new(format!(
                    "unknown kind `{}`; {hint}{}",
                    name.as_str(),
                    if is_first { UNLINKED } else { "" }
                ))
            }
            _ => Error::new(format!("more than one linked crate has a kind called `{}`", name.as_str())),
        };
        self.fail(name, format!("stage `{stage}`: {fault}"));
        None
    }

    fn outputs(&mut self, whole: &Composed) {
        let mut folded: BTreeMap<String, &Spot> = BTreeMap::new();
        for (name, Part { key: spot, node: value, .. }) in whole.parts("outputs") {
            let owner = format!("output `{name}`");
            if let Some(first) = folded.insert(name.to_lowercase(), spot) {
                self.fail(
                    spot,
                    format!(
                        "{owner}: outputs become file names, so letter case aside: {}",
                        duplicate(name, first)
                    ),
                );
            }
            match value.text() {
                Some(target) => self.outputs.push((
                    name.clone(),
                    Link { name: target, layer: None, spot: value.spot.clone(), owner },
                )),
                None => self.fail(
                    &value.spot,
                    format!("{owner}: expected a stage's name in quotes, found {}", value.brief()),
                ),
            }
        }
    }

    /// `shapes` has that of each stage's section, if it takes one.
    fn biome(&mut self, name: &str, node: &Node, shapes: &[Option<Shape>]) -> Option<()> {
        let owner = format!("biome `{name}`");
        let colour =
            Settings::read(node.field("colour")?, &Shape::Colour, owner.clone(), &mut self.problems)?;
        self.biomes.insert(name.to_owned(), colour.value.as_str()?.parse().ok()?);
        for (key, spot, section) in
            entries(node.field("sections")?, |spot, message| self.fail(spot, format!("{owner}: {message}")))
        {
            let stage = self.stages.binary_search_by(|stage| stage.name.cmp(&key)).ok();
            if let Some((stage, shape)) = stage.and_then(|at| Some((at, shapes[at].as_ref()?))) {
                let settings =
                    Settings::read(section, shape, format!("{owner}, stage `{key}`"), &mut self.problems);
                self.stages[stage].sections.extend(settings.map(|settings| (name.to_owned(), settings)));
                continue;
            }
            // A shared biome file may hold sections for other pipelines, so only a near miss is worth a word.
            let takers = self.stages.iter().zip(shapes).filter(|(_, shape)| shape.is_some());
            let reason = match nearest_name(&key, takers.map(|(stage, _)| stage.name.as_str())) {
                Some(nearest) => format!("there is no such stage that takes one; did you mean `{nearest}`?"),
                None if stage.is_some_and(|at| self.stages[at].kind.is_some()) => {
                    "that stage takes none".to_owned()
                }
                None => continue,
            };
            self.warnings.push(spot.problem(format!("{owner}: section `{key}` is not used: {reason}")));
        }
        Some(())
    }
}
