//! Checks each value of a pipeline and its biomes on its own.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::host::StageKind;
use ecotone_core::shape::{Setting, Shape};
use ecotone_core::{Colour, Error, Role, Seed, WorldInfo, nearest_name};

use crate::assertion::Assertion;
use crate::error::Result;
use crate::files::{Files, read_asset};
use crate::format::{MAX_PIPELINE_BYTES, open};
use crate::include::compose;
use crate::model::{self, Model};
use crate::parts::{Part, Parts};
use crate::set::Set;
use crate::settings::{Link, Settings, duplicate, entries};
use crate::span::{Problem, Span};
use crate::syntax::{Body, Node};
use crate::world::WorldSettings;

const UNLINKED: &str = " If it is a stage of your own, run the program that links its crate, not the plain `ecotone`. Rust drops a \
    crate that no source names, even one in Cargo.toml, so that program needs the line `use your_crate as _;`, and the \
    crate needs `register_stage!`.";

/// One entry of `stages`. Its parts are `None` where they have a fault.
#[derive(Clone)]
pub struct StageSpec {
    /// Its name in the pipeline.
    pub name: String,
    /// Its kind.
    pub kind: Option<&'static StageKind>,
    /// Its own settings.
    pub settings: Option<Settings>,
    /// Its section from each biome that has one.
    pub sections: BTreeMap<String, Settings>,
}

impl StageSpec {
    /// Its own settings, and then its sections.
    pub fn all_settings(&self) -> impl Iterator<Item = &Settings> {
        self.settings.iter().chain(self.sections.values())
    }

    /// Every output that its settings and sections name.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.all_settings().flat_map(|settings| &settings.links)
    }

    /// The stage's complaint, at the field or the biome's section that it blames.
    pub fn problem(&self, error: &Error) -> Option<Problem> {
        let section = error.biome().and_then(|biome| self.sections.get(biome));
        Some(section.or(self.settings.as_ref())?.problem(error))
    }
}

/// All that a pipeline's files say. Lists are in order of name, so that the order in a file means nothing.
///
/// One with [problems](Pipeline::problems) still holds all that could be read, so that its links can be judged too.
#[derive(Clone, Default)]
pub struct Pipeline {
    /// The seed, as text.
    pub seed: Option<String>,
    world: Option<Settings>,
    /// Each biome's colour.
    pub biomes: BTreeMap<String, Colour>,
    /// The stages.
    pub stages: Vec<StageSpec>,
    /// Each output's name, and the stage output that it stands for.
    pub outputs: Vec<(String, Link)>,
    /// The outputs that are stated to have each role. They may be the pipeline's own, or its stages'.
    pub roles: BTreeMap<Role, Vec<Link>>,
    /// The `models` by key, each with where that was written.
    pub models: BTreeMap<String, (Model, Span)>,
    /// Each [`Assertion`] by name.
    pub assertions: Vec<(String, Settings)>,
    /// What is wrong.
    pub problems: Vec<Problem>,
    /// What is allowed but probably not meant.
    pub warnings: Vec<Problem>,
}

impl Pipeline {
    /// Reads a pipeline with its includes and biomes, puts `sets` in, and checks each value against the shapes of `kinds`.
    /// It fails only if the file itself is not RON; other faults are in [`Pipeline::problems`].
    pub fn read(files: &dyn Files, path: &Path, kinds: &[&'static StageKind], sets: &[Set]) -> Result<Self> {
        let (mut parts, is_whole) = compose(&open(files, path, MAX_PIPELINE_BYTES)?, files, kinds, sets);
        let mut pipeline = Self { problems: std::mem::take(&mut parts.problems), ..Self::default() };
        if is_whole {
            pipeline.seed_and_world(&parts);
            pipeline.stages(&parts, kinds);
            pipeline.outputs(&parts);
            pipeline.roles(&parts);
            pipeline.models = model::read(&parts, files, &mut pipeline.problems);
            pipeline.assertions(&parts);
            pipeline.biomes(&parts);
            pipeline.check_section_files(files);
        }
        Ok(pipeline)
    }

    /// The world that a seed gives, and the samples along a chunk's side. `None` if the `world` field could not be read.
    pub fn world(&self, seed: Seed) -> Option<Result<(WorldInfo, usize), Problem>> {
        let written = self.world.as_ref()?;
        let resolved = written.parse::<WorldSettings>().and_then(|world| world.resolve(seed.child("world")));
        Some(resolved.map_err(|error| written.problem(&error)))
    }

    fn fail(&mut self, span: &Span, message: impl std::fmt::Display) {
        self.problems.push(span.problem(message));
    }

    fn seed_and_world(&mut self, parts: &Parts) {
        if let Some(Part { node, .. }) = parts.lone("seed") {
            let digits =
                node.number().filter(|number| !number.is_nan()).map(|_| node.span.as_str().to_owned());
            self.seed = node.text().or(digits);
            if self.seed.is_none() {
                let found = node.brief();
                self.fail(
                    &node.span,
                    format!("`seed`: expected a number or a text in quotes, found {found}"),
                );
            }
        }
        if let Some(Part { node, .. }) = parts.lone("world") {
            self.world =
                Settings::read(node, &WorldSettings::shape(), "`world`".to_owned(), &mut self.problems);
        }
    }

    fn stages(&mut self, parts: &Parts, kinds: &[&'static StageKind]) {
        // Finding a kind's name builds its whole shape, so do that once.
        let kinds: Vec<(&str, &'static StageKind)> = kinds.iter().map(|kind| (kind.name(), *kind)).collect();
        for (name, Part { node, .. }) in parts.of("stages") {
            let kind = self.kind(name, node, &kinds);
            let settings = kind.and_then(|kind| {
                Settings::read(node, &kind.settings(), format!("stage `{name}`"), &mut self.problems)
            });
            self.stages.push(StageSpec { name: name.clone(), kind, settings, sections: BTreeMap::new() });
        }
    }

    fn assertions(&mut self, parts: &Parts) {
        for (name, Part { node, .. }) in parts.of("asserts") {
            let settings =
                Settings::read(node, &Assertion::shape(), format!("assertion `{name}`"), &mut self.problems);
            self.assertions.extend(settings.map(|settings| (name.clone(), settings)));
        }
    }

    fn biomes(&mut self, parts: &Parts) {
        let section =
            |stage: &StageSpec| stage.kind.map(StageKind::section).filter(|it| *it != Shape::Nothing);
        let shapes: Vec<Option<Shape>> = self.stages.iter().map(section).collect();
        parts.of("biomes").for_each(|(name, biome)| _ = self.biome(name, &biome.node, &shapes));
    }

    /// A stage reads only the files of the biomes that this seed uses, but another seed may need the rest.
    fn check_section_files(&mut self, files: &dyn Files) {
        for section in self.stages.iter().flat_map(|stage| stage.sections.values()) {
            for (field, path) in &section.files {
                self.problems.extend(read_asset(files, path).err().map(|it| section.problem(&it.at(field))));
            }
        }
    }

    fn kind(
        &mut self,
        stage: &str,
        node: &Node,
        kinds: &[(&str, &'static StageKind)],
    ) -> Option<&'static StageKind> {
        let name = match &node.body {
            Body::Group { name, .. } if name.length > 0 => name,
            _ => {
                self.fail(
                    &node.span,
                    format!("stage `{stage}`: expected a kind such as `Noise(..)`, found {}", node.brief()),
                );
                return None;
            }
        };
        let matching: Vec<_> =
            kinds.iter().filter(|(own, _)| *own == name.as_str()).map(|(_, kind)| *kind).collect();
        let fault = match matching[..] {
            [kind] => return Some(kind),
            [] => {
                let hint = nearest_name(name.as_str(), kinds.iter().map(|(own, _)| *own))
                    .map_or("`ecotone stages` lists them.".to_owned(), |it| format!("did you mean `{it}`?"));
                let is_first = self.stages.iter().all(|stage| stage.kind.is_some());
                Error::new(format!(
                    "unknown kind `{}`; {hint}{}",
                    name.as_str(),
                    if is_first { UNLINKED } else { "" }
                ))
            }
            _ => {
                let crates: Vec<&str> = matching.iter().map(|kind| kind.package()).collect();
                let (name, crates) = (name.as_str(), crates.join("`, `"));
                Error::new(format!("more than one linked crate has a kind called `{name}`: `{crates}`"))
            }
        };
        self.fail(name, format!("stage `{stage}`: {fault}"));
        None
    }

    fn outputs(&mut self, parts: &Parts) {
        let mut folded: BTreeMap<String, &Span> = BTreeMap::new();
        for (name, Part { key: span, node: value, .. }) in parts.of("outputs") {
            let owner = format!("output `{name}`");
            if let Some(first) = folded.insert(name.to_lowercase(), span) {
                self.fail(
                    span,
                    format!(
                        "{owner}: outputs become file names, so letter case aside: {}",
                        duplicate(name, first)
                    ),
                );
            }
            match value.text() {
                Some(target) => {
                    self.outputs.push((name.clone(), Link::new(target, None, value.span.clone(), owner)))
                }
                None => self.fail(
                    &value.span,
                    format!("{owner}: expected a stage's name in quotes, found {}", value.brief()),
                ),
            }
        }
    }

    /// Each is a name, or a list of them.
    fn roles(&mut self, parts: &Parts) {
        for (name, Part { key, node, .. }) in parts.of("roles") {
            let Some(role) = Role::ALL.into_iter().find(|role| role.name() == name) else {
                self.fail(
                    key,
                    format!("`roles`: {}", Error::unknown("role", name, Role::ALL.map(Role::name))),
                );
                continue;
            };
            let one = Shape::Input(role.layer());
            let shape = if matches!(node.body, Body::List(_)) { Shape::List(Box::new(one)) } else { one };
            let Some(read) = Settings::read(node, &shape, format!("role `{name}`"), &mut self.problems)
            else {
                continue;
            };
            if let Some(second) = read.links.get(1).filter(|_| !role.is_shared()) {
                self.problems.push(second.problem("only one layer can have it"));
            }
            self.roles.insert(role, read.links);
        }
    }

    /// `shapes` has that of each stage's section, if it takes one.
    fn biome(&mut self, name: &str, node: &Node, shapes: &[Option<Shape>]) -> Option<()> {
        let owner = format!("biome `{name}`");
        let colour =
            Settings::read(node.field("colour")?, &Shape::Colour, owner.clone(), &mut self.problems)?;
        self.biomes.insert(name.to_owned(), colour.value.as_str()?.parse().ok()?);
        for (key, span, section) in
            entries(node.field("sections")?, |span, message| self.fail(span, format!("{owner}: {message}")))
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
            self.warnings.push(span.problem(format!("{owner}: section `{key}` is not used: {reason}")));
        }
        Some(())
    }
}
