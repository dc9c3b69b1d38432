//! A pipeline and all that it includes, merged into one table of named parts.
//!
//! A pipeline overrules those that it includes, and no others. Each part remembers which files gave it or set a value in
//! it, so that two unrelated includes that disagree are an error, and their order decides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ecotone_core::Error;

use crate::files::path_identity;
use crate::identity::{inherit_known_as, known_as};
use crate::set::Set;
use crate::span::{Problem, Span};
use crate::syntax::Node;

/// The most stages, and likewise the most of each other kind of part.
pub(crate) const MAX_PARTS: usize = 2048;

/// A stage, an output, a biome, a constant, a group, a model or an assertion; or under an empty name, the seed or the `world`.
pub(crate) struct Part {
    /// Where its name is written.
    pub(crate) key: Span,
    pub(crate) node: Node,
    /// The values to put in it, in order. They wait until constants and groups are written out.
    pub(crate) sets: Vec<(Set, Target)>,
    /// Where the part that it replaces is written, if there is one.
    pub(crate) replaced: Option<Span>,
    /// Each pipeline that defines it and that none has overruled, and where it is written for that one.
    definitions: Vec<(PathBuf, Span)>,
    /// Likewise each that sets a value in it.
    overrides: Vec<Override>,
}

/// One entry of a pipeline's `set`.
struct Override {
    origin: Origin,
    key: Span,
    target: Target,
}

/// The pipeline file that something comes from.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) path: PathBuf,
    /// Its own path, and those of all that it includes.
    pub(crate) includes: BTreeSet<PathBuf>,
}

impl Origin {
    fn overrules(&self, path: &Path) -> bool {
        self.includes.contains(path)
    }
}

/// What a value was set in.
#[derive(Clone)]
pub(crate) struct Target {
    /// The pipeline's field, and the name of the part in that.
    pub(crate) field: &'static str,
    pub(crate) name: String,
    /// In a biome, the stage whose section it is.
    pub(crate) section: String,
    /// The rest of the path, within the stage or the section.
    pub(crate) rest: String,
}

impl Target {
    /// Whether another in the same part is this one, or lies within its value.
    fn holds(&self, other: &Self) -> bool {
        self.section == other.section && other.rest.strip_prefix(&self.rest).is_some_and(is_boundary)
    }

    /// Whether the two may be one value. An item goes by its number or its name, so any two in one list may.
    fn overlaps(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|it| it.rest.split('[').next().unwrap_or_default());
        self.section == other.section && a.strip_prefix(b).or(b.strip_prefix(a)).is_some_and(is_boundary)
    }
}

/// Whether what is left of a path starts between two of its names.
pub(crate) fn is_boundary(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(['.', '[', '/'])
}

impl Part {
    pub(crate) fn new(origin: &Origin, key: &Span, node: &Node) -> Self {
        let definitions = vec![(origin.path.clone(), key.clone())];
        Self {
            key: key.clone(),
            node: node.clone(),
            sets: Vec::new(),
            replaced: None,
            definitions,
            overrides: Vec::new(),
        }
    }

    /// Takes the place of an earlier part of its name, keeping a record of all that `origin` does not overrule.
    fn inherit(&mut self, earlier: Self, origin: &Origin) {
        self.replaced = Some(earlier.key.clone());
        inherit_known_as(&mut self.node, &earlier.node);
        // If both list one biome file, what has been set in it holds.
        if earlier.is_written_in_file_of(&self.key) {
            self.sets = earlier.sets;
            self.overrides = earlier.overrides;
        } else {
            self.overrides
                .extend(earlier.overrides.into_iter().filter(|it| !origin.overrules(&it.origin.path)));
        }
        for (path, key) in earlier.definitions {
            if !origin.overrules(&path) || self.is_written_in_file_of(&key) {
                self.definitions.push((path, key));
            }
        }
    }

    /// Two places that disagree on it, if the order of the includes would decide between them.
    fn clash(&self) -> Option<[&Span; 2]> {
        self.defined_twice().or_else(|| self.set_by_a_stranger()).or_else(|| self.set_twice())
    }

    fn defined_twice(&self) -> Option<[&Span; 2]> {
        let (_, rival) = self.definitions.iter().find(|(_, key)| !self.is_written_in_file_of(key))?;
        Some([&self.key, rival])
    }

    /// By a pipeline that includes none of those that define it.
    fn set_by_a_stranger(&self) -> Option<[&Span; 2]> {
        let is_stranger =
            |it: &&Override| self.definitions.iter().all(|(path, _)| !it.origin.overrules(path));
        Some([&self.overrides.iter().find(is_stranger)?.key, &self.key])
    }

    fn set_twice(&self) -> Option<[&Span; 2]> {
        self.overrides.iter().enumerate().find_map(|(number, later)| {
            let is_rival = |it: &&Override| {
                !later.origin.overrules(&it.origin.path) && it.target.overlaps(&later.target)
            };
            Some([&later.key, &self.overrides[..number].iter().find(is_rival)?.key])
        })
    }

    fn is_written_in_file_of(&self, key: &Span) -> bool {
        path_identity(&self.key.text.path) == path_identity(&key.text.path)
    }

    /// Whether it is `"name": None`, which removes an included part.
    fn is_removal(&self) -> bool {
        self.key.start != self.node.span.start && self.node.span.as_str() == "None"
    }
}

/// The parts of a pipeline and of all that it includes.
#[derive(Default)]
pub(crate) struct Parts {
    /// By field, then by name.
    fields: BTreeMap<&'static str, BTreeMap<String, Part>>,
    pub(crate) problems: Vec<Problem>,
}

impl Parts {
    /// What a field holds, in order of name.
    pub(crate) fn of(&self, field: &str) -> impl Iterator<Item = (&String, &Part)> + use<'_> {
        self.fields.get(field).into_iter().flatten().filter(|(_, part)| !part.is_removal())
    }

    /// The seed, or the `world`.
    pub(crate) fn lone(&self, field: &str) -> Option<&Part> {
        self.fields.get(field)?.get("")
    }

    pub(crate) fn all_mut(&mut self, field: &str) -> impl Iterator<Item = &mut Part> + use<'_> {
        self.fields
            .get_mut(field)
            .into_iter()
            .flat_map(BTreeMap::values_mut)
            .filter(|part| !part.is_removal())
    }

    /// Notes that some pipeline has a field, even if that is empty.
    pub(crate) fn declare(&mut self, field: &'static str) {
        self.fields.entry(field).or_default();
    }

    pub(crate) fn is_declared(&self, field: &str) -> bool {
        self.fields.contains_key(field)
    }

    /// Adds a part, in place of any of its name. `None` if there are too many to go on.
    pub(crate) fn define(
        &mut self,
        origin: &Origin,
        field: &'static str,
        name: String,
        mut part: Part,
    ) -> Option<()> {
        let all = self.fields.entry(field).or_default();
        // An included stage that has been renamed is still overruled by its old name.
        let was_called_so = |it: &Part| {
            known_as(&it.node).is_some_and(|former| former == name) && !it.is_written_in_file_of(&part.key)
        };
        let is_new_stage = field == "stages" && !all.contains_key(&name) && known_as(&part.node).is_none();
        let renamed = is_new_stage.then(|| all.iter().find(|(_, it)| was_called_so(it))).flatten();
        let name = renamed.map_or(name.clone(), |(own, _)| own.clone());
        match all.remove(&name) {
            Some(earlier) => part.inherit(earlier, origin),
            None if part.is_removal() => {
                let fault = Error::unknown("name", &name, all.keys().map(String::as_str));
                self.problems
                    .push(part.key.problem(format!("`{field}`: there is nothing to remove: {fault}")));
                return Some(());
            }
            None if all.len() == MAX_PARTS => {
                self.problems
                    .push(part.key.problem(format!("`{field}`: this is over the limit of {MAX_PARTS}")));
                return None;
            }
            None => {}
        }
        all.insert(name, part);
        Some(())
    }

    /// Hands a value to the part that its path starts in. `origin` is the pipeline that sets it, unless it was typed.
    pub(crate) fn add_set(&mut self, set: Set, origin: Option<&Origin>) {
        let Ok(target) = set.target(self).map_err(|error| self.problems.push(set.problem(&error))) else {
            return;
        };
        let Some(part) = self.fields.get_mut(target.field).and_then(|all| all.get_mut(&target.name)) else {
            return;
        };
        if let Some(origin) = origin {
            part.overrides.retain(|it| !(origin.overrules(&it.origin.path) && target.holds(&it.target)));
            part.overrides.push(Override {
                origin: origin.clone(),
                key: set.key.clone(),
                target: target.clone(),
            });
        }
        part.sets.push((set, target));
    }

    /// Adds a problem for each part on which two unrelated pipelines disagree.
    pub(crate) fn report_clashes(&mut self) {
        for (field, all) in &self.fields {
            for [own, rival] in all.values().filter_map(Part::clash) {
                self.problems.push(own.problem(format!(
                    "`{field}`: {} gives this too, and neither pipeline includes the other; give it in one that includes both",
                    rival.place()
                )));
            }
        }
    }
}
