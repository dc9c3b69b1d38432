//! Lays a pipeline over those that it includes, so that the rest of loading sees one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ecotone_core::Error;

use super::file::{self, MOST_PIPELINE_BYTES, list, top};
use super::set::{Set, Target};
use super::settings::{beside, duplicate, entries};
use super::syntax::{BACKSLASH, Node};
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
    /// Each pipeline that gives it and that none has overruled, and where it is written for that one.
    givers: Vec<(PathBuf, Spot)>,
    /// Likewise those that set a value in it.
    setters: Vec<Setter>,
}

struct Setter {
    giver: Giver,
    key: Spot,
    target: Target,
}

/// A pipeline, as it is being laid.
#[derive(Clone)]
struct Giver {
    path: PathBuf,
    /// Its own path, and those of all that it includes.
    within: BTreeSet<PathBuf>,
}

/// What tells whether two paths are of one file.
fn identity(path: &Path) -> PathBuf {
    plain(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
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
        for (field, all) in &self.parts {
            for [own, rival] in all.values().filter_map(Part::clash) {
                let Problem { path, line, .. } = rival.problem("");
                self.problems.push(own.problem(format!(
                    "`{field}`: {}:{line} gives this too, and neither pipeline includes the other; give it in one that includes both",
                    path.display()
                )));
            }
        }
        if self.problems.is_empty() && self.parts("outputs").next().is_none() {
            let spot = &root.field("outputs").unwrap_or(root).spot;
            self.problems.push(spot.problem("`outputs`: name at least one, such as {\"height\": \"hills\"}"));
        }
        sets.iter().for_each(|set| _ = set.apply(self));
        Some(())
    }
}

impl Part {
    /// Two places that disagree on it, if the order of the includes would decide between them.
    fn clash(&self) -> Option<[&Spot; 2]> {
        let written = self.givers.iter().map(|(_, key)| key).find(|key| !self.is_at(key));
        let is_stranger = |it: &&Setter| self.givers.iter().all(|(path, _)| !it.giver.within.contains(path));
        let set_twice = self.setters.iter().enumerate().find_map(|(at, later)| {
            let is_rival = |it: &&Setter| {
                !later.giver.within.contains(&it.giver.path) && it.target.overlaps(&later.target)
            };
            Some([&later.key, &self.setters[..at].iter().find(is_rival)?.key])
        });
        let stranger = self.setters.iter().find(is_stranger).map(|it| [&it.key, &self.key]);
        written.map(|key| [&self.key, key]).or(stranger).or(set_twice)
    }

    fn is_at(&self, key: &Spot) -> bool {
        identity(&self.key.text.path) == identity(&key.text.path)
    }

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

impl Composer<'_> {
    fn fail<T>(&mut self, spot: &Spot, message: String) -> Option<T> {
        self.whole.problems.push(spot.problem(message));
        None
    }

    /// Returns its own path and those of all that it includes.
    fn pipeline(&mut self, root: &Node) -> Option<BTreeSet<PathBuf>> {
        let fields = top(root, "Pipeline", &FIELDS, &FIELDS[..1], &mut self.whole.problems)?;
        let (path, before) = (identity(&root.spot.text.path), self.whole.problems.len());
        self.read.insert(path.clone(), None);
        let included =
            fields.get("include").map_or(&[][..], |it| list(it, "include", &mut self.whole.problems));
        (self.whole.problems.len() == before).then_some(())?;
        let mut giver = Giver { within: BTreeSet::from([path.clone()]), path };
        for node in included {
            giver.within.extend(self.include(node)?);
        }
        for (field, node) in FIELDS.into_iter().filter_map(|field| Some((field, *fields.get(field)?))) {
            let mut faults = Vec::new();
            let mut named =
                || entries(node, |spot, said| faults.push(spot.problem(format!("`{field}`: {said}"))));
            match field {
                "version" | "include" => {}
                "seed" | "world" => self.give(&giver, field, String::new(), &node.spot, node, None)?,
                "biomes" => self.biomes(&giver, node)?,
                "set" => named().into_iter().for_each(|it| _ = self.set(&giver, it)),
                _ => {
                    self.whole.parts.entry(field).or_default();
                    for (name, key, node) in named() {
                        self.give(&giver, field, name, key, node, None)?;
                    }
                }
            }
            self.whole.problems.extend(faults);
        }
        self.read.insert(giver.path, Some(giver.within.clone()));
        Some(giver.within)
    }

    fn set(&mut self, giver: &Giver, written: (String, &Spot, &Node)) -> Option<()> {
        let (key, target) = (written.1.clone(), Set::written(written).apply(&mut self.whole)?);
        let setters = &mut self.whole.parts.get_mut(target.field)?.get_mut(&target.name)?.setters;
        setters.retain(|it| !(giver.within.contains(&it.giver.path) && target.holds(&it.target)));
        setters.push(Setter { giver: giver.clone(), key, target });
        Some(())
    }

    fn include(&mut self, node: &Node) -> Option<BTreeSet<PathBuf>> {
        let Some(path) = node.text().map(|written| beside(&node.spot, &written)) else {
            return self
                .fail(&node.spot, format!("`include`: expected a path in quotes, found {}", node.brief()));
        };
        match self.read.get(&identity(&path)) {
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
            Err(_) if path.to_string_lossy().contains(char::is_control) => {
                self.fail(&node.spot, format!("`{field}`: {BACKSLASH}"))
            }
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
        let givers = vec![(giver.path.clone(), key.clone())];
        let mut part = Part { key: key.clone(), node: node.clone(), in_place, givers, setters: Vec::new() };
        let all = self.whole.parts.entry(field).or_default();
        match all.remove(&name) {
            Some(old) => {
                let is_overruled = |path: &PathBuf| giver.within.contains(path);
                let stays = |(path, key): &&(PathBuf, Spot)| !is_overruled(path) || part.is_at(key);
                let givers: Vec<_> = old.givers.iter().filter(stays).cloned().collect();
                part.givers.extend(givers);
                // If both list one biome file, what has been set in it holds.
                if old.is_at(key) {
                    (part.node, part.setters) = (old.node, old.setters);
                } else {
                    part.setters.extend(old.setters.into_iter().filter(|it| !is_overruled(&it.giver.path)));
                }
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
