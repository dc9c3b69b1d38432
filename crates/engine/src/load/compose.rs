//! Lays a pipeline over those that it includes, so that the rest of loading sees one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ecotone_core::Error;

use super::file::{self, MOST_PIPELINE_BYTES, list, top};
use super::set::Set;
use super::settings::{beside, duplicate, entries};
use super::syntax::Node;
use crate::Files;
use crate::error::{Problem, Spot};
use crate::files::plain;

const FIELDS: [&str; 10] =
    ["version", "seed", "world", "stages", "outputs", "biomes", "models", "asserts", "include", "set"];
/// The most pipelines that one may include, directly or not.
const MOST_INCLUDES: usize = 64;
/// The most stages, and likewise outputs, biomes, models and assertions.
const MOST_PARTS: usize = 2048;

/// A stage, an output, a biome, a model or an assertion; or under an empty name, the seed or the `world`.
pub(crate) struct Part {
    /// Where its name is written.
    pub(crate) key: Spot,
    pub(crate) node: Node,
    /// A biome's number in the list that it is written in, unless it has a file of its own.
    pub(crate) in_place: Option<usize>,
    /// The pipelines that give it and that no other has overruled.
    givers: Vec<PathBuf>,
    /// Where another of those gives it differently.
    rival: Option<Spot>,
}

/// The parts of a pipeline and of all that it includes.
#[derive(Default)]
pub(crate) struct Composed {
    /// By field, then by name.
    parts: BTreeMap<&'static str, BTreeMap<String, Part>>,
    pub(crate) problems: Vec<Problem>,
}

impl Composed {
    /// `None` for a pipeline that cannot be judged further.
    pub(crate) fn read(root: &Node, files: &dyn Files, sets: &[Set]) -> (Self, Option<()>) {
        let mut composer = Composer { files, whole: Self::default(), read: BTreeMap::new() };
        let read = composer.pipeline(root).and_then(|_| composer.whole.finish(root, sets));
        (composer.whole, read)
    }

    /// What a field holds, in order of name.
    pub(crate) fn parts(&self, field: &str) -> impl Iterator<Item = (&String, &Part)> + use<'_> {
        self.parts.get(field).into_iter().flatten().filter(|(_, part)| !part.is_removal())
    }

    /// The seed, or the `world`.
    pub(crate) fn lone(&self, field: &str) -> Option<&Part> {
        self.parts.get(field)?.get("")
    }

    pub(super) fn node_mut(&mut self, field: &str, name: &str) -> Option<&mut Node> {
        Some(&mut self.parts.get_mut(field)?.get_mut(name)?.node)
    }

    fn finish(&mut self, root: &Node, sets: &[Set]) -> Option<()> {
        let missing: Vec<_> = FIELDS[1..5].iter().filter(|field| !self.parts.contains_key(*field)).collect();
        let lack = |field| root.spot.problem(format!("`Pipeline` is missing its field `{field}`"));
        self.problems.extend(missing.iter().map(lack));
        missing.is_empty().then_some(())?;
        for (field, part) in
            self.parts.iter().flat_map(|(field, all)| all.values().map(move |it| (field, it)))
        {
            if let Some(Problem { path, line, .. }) = part.rival.as_ref().map(|rival| rival.problem("")) {
                self.problems.push(part.key.problem(format!(
                    "`{field}`: {}:{line} gives this too; give it in a pipeline that includes both, or rename one",
                    path.display()
                )));
            }
        }
        if self.problems.is_empty() && self.parts("outputs").next().is_none() {
            let spot = &root.field("outputs").unwrap_or(root).spot;
            self.problems.push(spot.problem("`outputs`: name at least one, such as {\"height\": \"hills\"}"));
        }
        sets.iter().for_each(|set| set.apply(self));
        Some(())
    }
}

impl Part {
    fn is_removal(&self) -> bool {
        self.key.start != self.node.spot.start && self.node.spot.as_str() == "None"
    }
}

struct Composer<'a> {
    files: &'a dyn Files,
    whole: Composed,
    /// For each pipeline, all that it includes; `None` while those are being read.
    read: BTreeMap<PathBuf, Option<BTreeSet<PathBuf>>>,
}

/// The pipeline that is being laid.
struct Giver {
    path: PathBuf,
    includes: BTreeSet<PathBuf>,
}

impl Composer<'_> {
    fn fail<T>(&mut self, spot: &Spot, message: String) -> Option<T> {
        self.whole.problems.push(spot.problem(message));
        None
    }

    /// Returns its own path and those of all that it includes.
    fn pipeline(&mut self, root: &Node) -> Option<BTreeSet<PathBuf>> {
        let fields = top(root, "Pipeline", &FIELDS, &FIELDS[..1], &mut self.whole.problems)?;
        let mut giver = Giver { path: plain(&root.spot.text.path), includes: BTreeSet::new() };
        self.read.insert(giver.path.clone(), None);
        for node in fields.get("include").map_or(&[][..], |it| list(it, "include", &mut self.whole.problems))
        {
            giver.includes.extend(self.include(node)?);
        }
        for (field, node) in FIELDS.into_iter().filter_map(|field| Some((field, *fields.get(field)?))) {
            let mut faults = Vec::new();
            let mut named =
                || entries(node, |spot, said| faults.push(spot.problem(format!("`{field}`: {said}"))));
            match field {
                "version" | "include" => {}
                "seed" | "world" => self.give(&giver, field, String::new(), &node.spot, node, None)?,
                "biomes" => self.biomes(&giver, node)?,
                "set" => named().into_iter().for_each(|it| Set::written(it).apply(&mut self.whole)),
                _ => {
                    self.whole.parts.entry(field).or_default();
                    for (name, key, node) in named() {
                        self.give(&giver, field, name, key, node, None)?;
                    }
                }
            }
            self.whole.problems.extend(faults);
        }
        giver.includes.insert(giver.path.clone());
        self.read.insert(giver.path, Some(giver.includes.clone()));
        Some(giver.includes)
    }

    fn include(&mut self, node: &Node) -> Option<BTreeSet<PathBuf>> {
        let Some(path) = node.text().map(|written| beside(&node.spot, &written)) else {
            return self
                .fail(&node.spot, format!("`include`: expected a path in quotes, found {}", node.brief()));
        };
        match self.read.get(&plain(&path)) {
            Some(Some(includes)) => Some(includes.clone()),
            Some(None) => {
                self.fail(&node.spot, format!("`include`: {} would include itself", path.display()))
            }
            None if self.read.len() > MOST_INCLUDES => self
                .fail(&node.spot, format!("`include`: this is over the limit of {MOST_INCLUDES} pipelines")),
            None => self.open(node, "include", &path).and_then(|root| self.pipeline(&root)),
        }
    }

    fn open(&mut self, node: &Node, field: &str, path: &Path) -> Option<Node> {
        match file::parse(self.files, path, MOST_PIPELINE_BYTES) {
            Ok(parsed) => parsed.map_err(|problem| self.whole.problems.push(problem)).ok(),
            Err(reason) => {
                self.fail(&node.spot, format!("`{field}`: cannot read {}: {reason}", path.display()))
            }
        }
    }

    /// Each is a file's path, or is written in place.
    fn biomes(&mut self, giver: &Giver, node: &Node) -> Option<()> {
        let (items, mut names) = (list(node, "biomes", &mut self.whole.problems), BTreeMap::new());
        if let Some(extra) = items.get(MOST_PARTS) {
            return self.fail(&extra.spot, format!("`biomes`: this is over the limit of {MOST_PARTS}"));
        }
        for (number, item) in items.iter().enumerate() {
            let (biome, in_place) = match item.text() {
                Some(written) => (self.open(item, "biomes", &beside(&item.spot, &written)), None),
                None => (Some(item.clone()), Some(number)),
            };
            let Some((biome, (name, key))) = biome.and_then(|it| self.name(&it).map(|name| (it, name)))
            else {
                continue;
            };
            match names.insert(name.clone(), key.clone()) {
                Some(first) => _ = self.fail::<()>(&key, format!("biomes: {}", duplicate(&name, &first))),
                None => self.give(giver, "biomes", name, &key, &biome, in_place)?,
            }
        }
        Some(())
    }

    fn name(&mut self, biome: &Node) -> Option<(String, Spot)> {
        let known = ["name", "colour", "sections", "version"];
        let node = top(biome, "Biome", &known, &known[..2], &mut self.whole.problems)?["name"];
        let name = node.text().filter(|name| !name.trim().is_empty()).map(|name| (name, node.spot.clone()));
        name.or_else(|| {
            self.fail(&node.spot, format!("`name`: expected a name in quotes, found {}", node.brief()))
        })
    }

    /// A pipeline overrules those that it includes, and no others.
    fn give(
        &mut self,
        giver: &Giver,
        field: &'static str,
        name: String,
        key: &Spot,
        node: &Node,
        in_place: Option<usize>,
    ) -> Option<()> {
        let givers = vec![giver.path.clone()];
        let mut part = Part { key: key.clone(), node: node.clone(), in_place, givers, rival: None };
        let all = self.whole.parts.entry(field).or_default();
        match all.remove(&name) {
            // Both list one biome file, and what the first has `set` in it holds.
            Some(mut old) if plain(&old.key.text.path) == plain(&key.text.path) => {
                old.givers.append(&mut part.givers);
                part = old;
            }
            Some(old) => {
                part.givers.extend(old.givers.into_iter().filter(|path| !giver.includes.contains(path)));
                part.rival = (part.givers.len() > 1).then_some(old.key);
            }
            None if part.is_removal() => {
                let fault = Error::unknown("name", &name, all.keys().map(String::as_str));
                self.fail::<()>(key, format!("`{field}`: there is nothing to remove: {fault}"));
                return Some(());
            }
            None if all.len() == MOST_PARTS => {
                return self.fail(key, format!("`{field}`: this is over the limit of {MOST_PARTS}"));
            }
            None => {}
        }
        all.insert(name, part);
        Some(())
    }
}
