//! Checks each value of a pipeline and its biomes on its own.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::host::StageKind;
use ecotone_core::shape::{Setting, Shape};
use ecotone_core::{Colour, Error, Role, Seed, WorldInfo};

use crate::assertion::Assertion;
use crate::error::Result;
use crate::files::{Files, read_asset};
use crate::format::{MAX_PIPELINE_BYTES, open};
use crate::groups::{Expanded, Placed};
use crate::include::compose;
use crate::link::Link;
use crate::model::{self, Model};
use crate::parts::{Part, Parts};
use crate::set::Set;
use crate::settings::{Settings, duplicate};
use crate::span::{Problem, Span};
use crate::syntax::Body;
use crate::texture::{self, TextureArt};
use crate::world::{StartNeed, WorldSettings};
use crate::written_out::WrittenOut;

/// One stage of the pipeline, or of a use of a group. Its parts are `None` where they have a fault.
#[derive(Clone)]
pub struct StageSpec {
    /// Its name in the pipeline. In a group, the use's comes first: `north/eroded`.
    pub name: String,
    /// The name that its seed follows from, which a rename leaves as it was.
    pub known_as: String,
    /// The uses of groups that it lies within, from the outermost: each one's name, and its group's.
    pub within: Vec<[String; 2]>,
    /// Its kind.
    pub kind: Option<&'static StageKind>,
    /// Its own settings.
    pub settings: Option<Settings>,
    /// Its section from each biome that has one.
    pub sections: BTreeMap<String, Settings>,
    /// What is wrong if it reads sections: it has none, and some that match no stage would fit it.
    pub stray_sections: Option<Error>,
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
    /// How many of the seed's worlds have been passed over for their [start](Pipeline::start).
    pub redraws: u32,
    world: Option<Settings>,
    /// Each biome's colour.
    pub biomes: BTreeMap<String, Colour>,
    /// The stages, in order of the names that they are known as.
    pub stages: Vec<StageSpec>,
    /// What the outputs of each use of a group stand for. One may stand for another.
    pub aliases: BTreeMap<String, String>,
    /// What those uses are given and give, which need only exist and have the right layer types.
    pub group_links: Vec<Link>,
    /// Each output's name, and the stage output that it stands for.
    pub outputs: Vec<(String, Link)>,
    /// The outputs that are stated to have each role. They may be the pipeline's own, or its stages'.
    pub roles: BTreeMap<Role, Vec<Link>>,
    /// The `models` by key, each with where that was written.
    pub models: BTreeMap<String, (Model, Span)>,
    /// The `textures` by name, likewise.
    pub textures: BTreeMap<String, (TextureArt, Span)>,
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
        let (parts, is_whole) = compose(&open(files, path, MAX_PIPELINE_BYTES)?, files, sets);
        Ok(match is_whole {
            true => Self::judge(&WrittenOut::new(parts, kinds), files),
            false => Self { problems: parts.problems, ..Self::default() },
        })
    }

    pub(crate) fn judge(written: &WrittenOut, files: &dyn Files) -> Self {
        let parts = &written.parts;
        let mut pipeline = Self { problems: parts.problems.clone(), ..Self::default() };
        if written.is_whole {
            pipeline.seed_and_world(parts);
            pipeline.stages(written);
            written.trials.iter().for_each(|trial| pipeline.unused_group(trial));
            pipeline.outputs(parts);
            pipeline.roles(parts);
            pipeline.models = model::read(parts, files, &mut pipeline.problems);
            pipeline.textures = texture::read(parts, &mut pipeline.problems);
            pipeline.assertions(parts);
            pipeline.colours(written);
            pipeline.check_section_files(files);
        }
        pipeline
    }

    /// The world that a seed gives, and the samples along a chunk's side. `None` if the `world` field could not be read.
    pub fn world(&self, seed: Seed) -> Option<Result<(WorldInfo, usize), Problem>> {
        let written = self.world.as_ref()?;
        let resolved = written.parse::<WorldSettings>().and_then(|world| world.resolve(seed.child("world")));
        Some(resolved.map_err(|error| written.problem(&error)))
    }

    /// What must hold at the world's start.
    pub fn start(&self) -> Vec<StartNeed> {
        self.world
            .iter()
            .filter_map(|world| world.parse::<WorldSettings>().ok())
            .flat_map(|it| it.start)
            .collect()
    }

    /// A complaint about one of those, by its number.
    pub fn start_problem(&self, number: usize, error: Error) -> Option<Problem> {
        Some(self.world.as_ref()?.problem(&error.at(format!("start[{number}]"))))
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

    fn settings(&mut self, stage: &Placed) -> Option<Settings> {
        Settings::read(
            &stage.node,
            &stage.kind?.settings(),
            format!("stage `{}`", stage.name),
            &mut self.problems,
        )
    }

    fn stages(&mut self, WrittenOut { expanded, sections, .. }: &WrittenOut) {
        for (number, (stage, stray_sections)) in
            expanded.stages.iter().zip(sections.strays(&expanded.stages)).enumerate()
        {
            let settings = self.settings(stage);
            let section = |(biome, node): (&String, _)| {
                let owner = format!("biome `{biome}`, stage `{}`", stage.name);
                Some((
                    biome.clone(),
                    Settings::read(node, sections.shapes[number].as_ref()?, owner, &mut self.problems)?,
                ))
            };
            let uses = stage.within.iter().map(|number| &expanded.uses[*number]);
            let spec = StageSpec {
                name: stage.name.clone(),
                known_as: stage.known_as.clone(),
                within: uses.map(|it| [it.placed.name.clone(), it.group.name.clone()]).collect(),
                kind: stage.kind,
                settings,
                sections: sections.nodes[number].iter().filter_map(section).collect(),
                stray_sections,
            };
            self.stages.push(spec);
        }
        self.aliases = expanded.aliases.clone();
        self.group_links = expanded.links.clone();
        self.warnings.extend(sections.warnings.iter().cloned());
        self.warn_of_shared_seeds(expanded);
    }

    /// A new stage that takes the name which another had would be its twin.
    fn warn_of_shared_seeds(&mut self, expanded: &Expanded) {
        let all = || expanded.stages.iter().chain(expanded.uses.iter().map(|it| &it.placed));
        let stated: BTreeMap<&str, &str> = all()
            .filter(|it| it.is_known_as_stated)
            .map(|it| (it.known_as.as_str(), it.name.as_str()))
            .collect();
        for stage in all().filter(|stage| !stage.is_known_as_stated) {
            self.warnings.extend(stated.get(stage.known_as.as_str()).map(|other| {
                stage.key.problem(format!(
                    "stage `{}`: `{other}` is known as this too, so they share a seed and biome sections; give this one a `known_as`, the same if that is meant",
                    stage.name
                ))
            }));
        }
    }

    /// Judges its settings, and that what they name is there. The stand-ins for its inputs have no name.
    fn unused_group(&mut self, trial: &Expanded) {
        let mut links = trial.links.clone();
        links.extend(
            trial.stages.iter().filter_map(|stage| self.settings(stage)).flat_map(|settings| settings.links),
        );
        for link in
            links.iter().filter(|link| link.name.contains('/') && !trial.aliases.contains_key(&link.name))
        {
            if trial.maker(&link.name).is_none() {
                let names = trial.stages.iter().map(|stage| stage.name.as_str());
                self.problems.push(link.problem(Error::unknown("input", &link.name, names)));
            }
        }
    }

    fn assertions(&mut self, parts: &Parts) {
        for (name, Part { node, .. }) in parts.of("asserts") {
            let settings =
                Settings::read(node, &Assertion::shape(), format!("assertion `{name}`"), &mut self.problems);
            self.assertions.extend(settings.map(|settings| (name.clone(), settings)));
        }
    }

    fn colours(&mut self, written: &WrittenOut) {
        for (name, node) in &written.colours {
            let colour = Settings::read(node, &Shape::Colour, format!("biome `{name}`"), &mut self.problems);
            self.biomes.extend(colour.and_then(|colour| Some((name.clone(), colour.parse().ok()?))));
        }
    }

    /// A stage reads only the files of the biomes that this seed uses, but another seed may need the rest.
    fn check_section_files(&mut self, files: &dyn Files) {
        for section in self.stages.iter().flat_map(|stage| stage.sections.values()) {
            for (field, path) in &section.files {
                self.problems.extend(read_asset(files, path).err().map(|it| section.problem(&it.at(field))));
            }
        }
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
            self.outputs
                .extend(Link::read(value, owner, &mut self.problems).map(|link| (name.clone(), link)));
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
}
