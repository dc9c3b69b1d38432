//! Follows a pipeline's includes, and lays each pipeline over those that it includes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::files::{Files, path_identity};
use crate::format::{self, MAX_PIPELINE_BYTES, list, top};
use crate::parts::{MAX_PARTS, Origin, Part, Parts};
use crate::set::Set;
use crate::settings::{beside, duplicate, entries};
use crate::span::Span;
use crate::syntax::{BACKSLASH, Node};

/// A pipeline's fields, in the order that they are merged. `set` is last, because it changes what the rest define.
const FIELDS: [&str; 14] = [
    "version",
    "seed",
    "world",
    "constants",
    "groups",
    "stages",
    "outputs",
    "roles",
    "biomes",
    "models",
    "textures",
    "asserts",
    "include",
    "set",
];
/// The fields that a pipeline, or one that it includes, must have.
const REQUIRED: [&str; 4] = ["seed", "world", "stages", "outputs"];
/// The most pipelines that one may include, directly or not.
const MAX_INCLUDES: usize = 64;

/// The parts of a pipeline with its includes and `sets`, and whether they are whole enough to be judged further.
pub(crate) fn compose(root: &Node, files: &dyn Files, sets: &[Set]) -> (Parts, bool) {
    let mut composer = Composer { files, parts: Parts::default(), read: BTreeMap::new() };
    let is_whole = composer.pipeline(root).is_some() && composer.has_required_fields(root);
    let mut parts = composer.parts;
    if is_whole {
        parts.report_clashes();
        if parts.problems.is_empty() && parts.of("outputs").next().is_none() {
            let span = &root.field("outputs").unwrap_or(root).span;
            parts
                .problems
                .push(span.problem("`outputs`: name at least one, such as {\"height\": \"hills\"}"));
        }
        sets.iter().for_each(|set| parts.add_set(set.clone(), None));
    }
    (parts, is_whole)
}

struct Composer<'a> {
    files: &'a dyn Files,
    parts: Parts,
    /// For each pipeline, all that it includes; `None` while those are being read.
    read: BTreeMap<PathBuf, Option<BTreeSet<PathBuf>>>,
}

impl Composer<'_> {
    fn fail<T>(&mut self, span: &Span, message: String) -> Option<T> {
        self.parts.problems.push(span.problem(message));
        None
    }

    fn has_required_fields(&mut self, root: &Node) -> bool {
        let missing: Vec<&str> =
            REQUIRED.into_iter().filter(|field| !self.parts.is_declared(field)).collect();
        for field in &missing {
            self.fail::<()>(&root.span, format!("`Pipeline` is missing its field `{field}`"));
        }
        missing.is_empty()
    }

    /// Merges what a pipeline includes, and then its own fields. Returns its path and those of all that it includes.
    fn pipeline(&mut self, root: &Node) -> Option<BTreeSet<PathBuf>> {
        let fields = top(root, "Pipeline", &FIELDS, &["version"], &mut self.parts.problems)?;
        let path = path_identity(&root.span.text.path);
        self.read.insert(path.clone(), None);

        let earlier_problems = self.parts.problems.len();
        let included =
            fields.get("include").map_or(&[][..], |it| list(it, "include", &mut self.parts.problems));
        (self.parts.problems.len() == earlier_problems).then_some(())?;
        let mut origin = Origin { includes: BTreeSet::from([path.clone()]), path };
        for node in included {
            origin.includes.extend(self.include(node)?);
        }

        for (field, node) in FIELDS.into_iter().filter_map(|field| Some((field, *fields.get(field)?))) {
            self.field(&origin, field, node)?;
        }
        self.read.insert(origin.path, Some(origin.includes.clone()));
        Some(origin.includes)
    }

    fn field(&mut self, origin: &Origin, field: &'static str, node: &Node) -> Option<()> {
        match field {
            "version" | "include" => {}
            "seed" | "world" => {
                self.parts.define(origin, field, String::new(), Part::new(origin, &node.span, node))?
            }
            "biomes" => self.biomes(origin, node)?,
            "set" => {
                for (path, key, value) in self.entries(field, node) {
                    self.parts.add_set(Set::written(path, key, value), Some(origin));
                }
            }
            _ => {
                self.parts.declare(field);
                for (name, key, value) in self.entries(field, node) {
                    // A group may have a file of its own.
                    let file =
                        value.text().filter(|_| field == "groups").map(|path| beside(&value.span, &path));
                    let value =
                        file.map_or_else(|| Some(value.clone()), |path| self.open(value, field, &path))?;
                    // Two pipelines that name one such file then agree, as they do on a biome's.
                    let key = if value.span.text.path == key.text.path { key } else { &value.span };
                    self.parts.define(origin, field, name, Part::new(origin, key, &value))?;
                }
            }
        }
        Some(())
    }

    fn entries<'n>(&mut self, field: &str, map: &'n Node) -> Vec<(String, &'n Span, &'n Node)> {
        entries(map, |span, message| _ = self.fail::<()>(span, format!("`{field}`: {message}")))
    }

    fn include(&mut self, node: &Node) -> Option<BTreeSet<PathBuf>> {
        let Some(path) = node.text().map(|written| beside(&node.span, &written)) else {
            return self
                .fail(&node.span, format!("`include`: expected a path in quotes, found {}", node.brief()));
        };
        match self.read.get(&path_identity(&path)) {
            Some(Some(includes)) => Some(includes.clone()),
            Some(None) => {
                self.fail(&node.span, format!("`include`: {} would include itself", path.display()))
            }
            None if self.read.len() > MAX_INCLUDES => self
                .fail(&node.span, format!("`include`: this is over the limit of {MAX_INCLUDES} pipelines")),
            None => self.open(node, "include", &path).and_then(|root| self.pipeline(&root)),
        }
    }

    fn open(&mut self, node: &Node, field: &str, path: &Path) -> Option<Node> {
        match format::parse(self.files, path, MAX_PIPELINE_BYTES) {
            Err(_) if path.to_string_lossy().contains(char::is_control) => {
                self.fail(&node.span, format!("`{field}`: {BACKSLASH}"))
            }
            Ok(parsed) => parsed.map_err(|problem| self.parts.problems.push(problem)).ok(),
            Err(reason) => {
                self.fail(&node.span, format!("`{field}`: cannot read {}: {reason}", path.display()))
            }
        }
    }

    /// Each is a file's path, or is written in place.
    fn biomes(&mut self, origin: &Origin, node: &Node) -> Option<()> {
        let (items, mut names) = (list(node, "biomes", &mut self.parts.problems), BTreeMap::new());
        if let Some(extra) = items.get(MAX_PARTS) {
            return self.fail(&extra.span, format!("`biomes`: this is over the limit of {MAX_PARTS}"));
        }
        for item in items {
            let biome = match item.text() {
                Some(written) => self.open(item, "biomes", &beside(&item.span, &written)),
                None => Some(item.clone()),
            };
            let Some((biome, (name, key))) = biome.and_then(|it| self.name(&it).map(|name| (it, name)))
            else {
                continue;
            };
            match names.insert(name.clone(), key.clone()) {
                Some(first) => _ = self.fail::<()>(&key, format!("biomes: {}", duplicate(&name, &first))),
                None => self.parts.define(origin, "biomes", name, Part::new(origin, &key, &biome))?,
            }
        }
        Some(())
    }

    fn name(&mut self, biome: &Node) -> Option<(String, Span)> {
        let known = ["name", "colour", "sections", "version"];
        let node = top(biome, "Biome", &known, &known[..2], &mut self.parts.problems)?["name"];
        let name = node.text().filter(|name| !name.trim().is_empty()).map(|name| (name, node.span.clone()));
        name.or_else(|| {
            self.fail(&node.span, format!("`name`: expected a name in quotes, found {}", node.brief()))
        })
    }
}
