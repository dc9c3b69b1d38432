//! Writes out a pipeline's constants and its uses of groups, and applies its `set`s, which leaves plain stages.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use ecotone_core::Error;
use ecotone_core::host::StageKind;
use ecotone_core::shape::{Setting, Shape};

use super::arguments::Binder;
use super::definition::Definition;
use super::vocabulary::{Meaning, Vocabulary};
use crate::constants::{Bindings, Copier};
use crate::identity::{AnyStage, BIOME_SECTION, is_common, known_as, take_common};
use crate::link::Link;
use crate::parts::{MAX_PARTS, Parts};
use crate::set::{Set, split};
use crate::settings::{Settings, duplicate};
use crate::span::Span;
use crate::syntax::{DEFAULT, Node};
use crate::world::WorldSettings;

/// The most groups that a stage may lie within.
const MAX_NESTING: usize = 16;
const UNLINKED: &str = " If it is a stage of your own, run the program that links its crate, not the plain `ecotone`. Rust drops a \
    crate that no source names, even one in Cargo.toml, so that program needs the line `use your_crate as _;`, and the \
    crate needs `register_stage!`.";

/// A stage, or a use of a group, with its names.
#[derive(Clone)]
pub(crate) struct Placed {
    /// Such as `north/eroded`.
    pub(crate) name: String,
    /// The same, of the names that it and its groups are known as.
    pub(crate) known_as: String,
    /// Whether it says what it is known as.
    pub(crate) is_known_as_stated: bool,
    /// Where its name is written.
    pub(crate) key: Span,
    /// Its settings.
    pub(crate) node: Node,
    /// `None` for a use, and for a stage that is at fault.
    pub(crate) kind: Option<&'static StageKind>,
    /// The keys that its sections may have in a biome, the closest first.
    pub(crate) section_keys: Vec<String>,
    /// The uses that it lies within, by number, from the outermost.
    pub(crate) within: Vec<usize>,
}

/// One use of a group.
pub(crate) struct Use {
    pub(crate) placed: Placed,
    pub(crate) group: Arc<Definition>,
    /// The values of its inputs and parameters.
    pub(crate) arguments: Rc<Bindings>,
}

/// A pipeline's stages, or those of a group that it does not use, which are judged all the same.
#[derive(Default)]
pub(crate) struct Expanded {
    pub(crate) stages: Vec<Placed>,
    pub(crate) uses: Vec<Use>,
    /// What `use` and `use.output` stand for.
    pub(crate) aliases: BTreeMap<String, String>,
    /// Each use's inputs and outputs, which must name layers of the right types.
    pub(crate) links: Vec<Link>,
}

/// Some `set`s, each with what is left of its path.
pub(super) type Sets<'a> = Vec<(&'a Set, &'a str)>;

struct Expander<'a> {
    vocabulary: &'a Vocabulary,
    constants: &'a Rc<Bindings>,
    copier: &'a mut Copier,
    done: Expanded,
}

impl Expanded {
    /// The stages of a pipeline. Its other parts, but for its biomes, have their constants and `set`s put in where they are.
    pub(crate) fn new(
        parts: &mut Parts,
        vocabulary: &Vocabulary,
        constants: &Rc<Bindings>,
        copier: &mut Copier,
    ) -> Self {
        for field in ["world", "outputs", "roles", "models", "textures", "asserts"] {
            for part in parts.all_mut(field) {
                copier.resolve(&part.node, constants).into_iter().for_each(|node| part.node = node);
            }
        }
        for world in parts.all_mut("world") {
            for (set, target) in &world.sets {
                set.apply(&mut world.node, Some(&WorldSettings::shape()), &target.rest, copier, constants);
            }
        }
        let mut expander = Expander { vocabulary, constants, copier, done: Self::default() };
        for (name, part) in parts.of("stages") {
            let sets = part.sets.iter().map(|(set, target)| (set, target.rest.as_str())).collect();
            expander.stage(None, name, &part.key, &part.node, sets);
        }
        expander.finish()
    }

    /// A group's stages as they would be in a use that gives it nothing but stand-ins for its inputs.
    pub(crate) fn trial(
        group: &Definition,
        vocabulary: &Vocabulary,
        constants: &Rc<Bindings>,
        copier: &mut Copier,
    ) -> Self {
        let required = group.parameters.iter().filter(|it| it.is_required());
        let inputs: String = required.map(|input| format!("{}: \"\", ", input.name)).collect();
        let mut expander = Expander { vocabulary, constants, copier, done: Self::default() };
        if let Ok(node) = Node::parse(Path::new(DEFAULT), &format!("{}({inputs})", group.name)) {
            expander.stage(None, &group.name, &group.span, &node, Vec::new());
        }
        expander.finish()
    }

    /// The stage that makes an output, through any aliases.
    pub(crate) fn maker(&self, name: &str) -> Option<usize> {
        let names = std::iter::successors(Some(name), |name| self.aliases.get(*name).map(String::as_str));
        let name = names.take(self.aliases.len() + 1).last()?;
        let find = |name: &str| self.stages.iter().position(|stage| stage.name == name);
        find(name).or_else(|| find(name.rsplit_once('.')?.0))
    }
}

impl Expander<'_> {
    fn finish(mut self) -> Expanded {
        // A use's name stands for its first output in a biome too.
        for Use { placed, .. } in &self.done.uses {
            if let Some(stage) = self
                .done
                .maker(&placed.name)
                .filter(|it| self.done.stages[*it].name.starts_with(&placed.name))
            {
                let keys = &mut self.done.stages[stage].section_keys;
                if let Some(key) = placed.section_keys.first().filter(|_| !keys.is_empty()) {
                    keys.insert(1, key.clone());
                }
            }
        }
        // Stages are numbered in this order, so a new name moves nothing.
        self.done.stages.sort_by(|a, b| (&a.known_as, &a.name).cmp(&(&b.known_as, &b.name)));
        let mut names = BTreeMap::new();
        for placed in self.done.stages.iter().chain(self.done.uses.iter().map(|it| &it.placed)) {
            if let Some(first) = names.insert(&placed.name, &placed.key) {
                self.copier.fail::<()>(&placed.key, format!("`stages`: {}", duplicate(&placed.name, first)));
            }
        }
        self.done
    }

    /// Adds one entry of `stages`: the pipeline's, or that of the use with a number.
    fn stage(
        &mut self,
        within: Option<usize>,
        own_name: &str,
        key: &Span,
        written: &Node,
        mut sets: Sets<'_>,
    ) -> Option<()> {
        let outer = within.map(|number| &self.done.uses[number]);
        let bindings = Rc::clone(outer.map_or(self.constants, |outer| &outer.arguments));
        let is_in_library = outer.is_some_and(|outer| outer.group.is_built_in);
        let key = Span { trace: bindings.trace.clone(), ..key.clone() };
        self.copier.charge(within.map_or(0, |_| written.size()), &key)?;
        if self.done.stages.len() + self.done.uses.len() >= MAX_PARTS {
            self.copier.fail::<()>(
                &key,
                format!("with its groups written out, the pipeline is over the limit of {MAX_PARTS} stages"),
            );
            self.copier.give_up();
            return None;
        }

        // Setting the whole stage undoes all before it, and may change its kind.
        let mut node = self.copier.resolve(written, &bindings)?;
        if let Some(last) = sets.iter().rposition(|(_, rest)| rest.is_empty()) {
            sets[last].0.apply(&mut node, Some(&Shape::Nothing), "", self.copier, self.constants);
            sets.drain(..=last);
        }
        let name = format!("{}{own_name}", bindings.scope.prefix);
        let meaning = self.meaning(&name, &node, is_in_library);
        let shape = if let Some(Meaning::Kind(kind)) = meaning { Some(kind.settings()) } else { None };
        let mut common = take_common(&mut node, shape.as_ref());
        for (set, rest) in
            sets.extract_if(.., |(_, rest)| is_common(rest.trim_start_matches('.'), shape.as_ref()))
        {
            set.apply(&mut common, Some(&AnyStage::shape()), rest, self.copier, self.constants);
        }

        let mut placed = self.named(within, own_name, key, node, &common);
        match meaning {
            Some(Meaning::Kind(kind)) => {
                sets.iter().for_each(|(set, rest)| {
                    set.apply(&mut placed.node, shape.as_ref(), rest, self.copier, self.constants)
                });
                placed.kind = Some(kind);
            }
            Some(Meaning::Group(group)) if self.use_group(&placed, &group, sets).is_some() => return Some(()),
            _ => {}
        }
        self.done.stages.push(placed);
        Some(())
    }

    fn meaning(&mut self, stage: &str, node: &Node, is_in_library: bool) -> Option<Meaning> {
        let Some(name) = node.name().filter(|name| !name.is_empty()) else {
            let message =
                format!("stage `{stage}`: expected a kind such as `Noise(..)`, found {}", node.brief());
            return self.copier.fail(&node.span, message);
        };
        let meanings = self.vocabulary.meanings(name, is_in_library);
        let fault = match &meanings[..] {
            [meaning] => return Some(meaning.clone()),
            [] => {
                let is_first = self.done.stages.iter().all(|stage| stage.kind.is_some());
                self.vocabulary.unknown(name) + if is_first { UNLINKED } else { "" }
            }
            _ => {
                let package = |it: &Meaning| if let Meaning::Kind(kind) = it { kind.package() } else { "" };
                let crates: Vec<&str> = meanings.iter().map(package).collect();
                format!("more than one linked crate has a kind called `{name}`: `{}`", crates.join("`, `"))
            }
        };
        self.copier.fail(node.head(), format!("stage `{stage}`: {fault}"))
    }

    /// Works out a stage's names from its own, its groups', and its `common` fields.
    fn named(
        &mut self,
        within: Option<usize>,
        own_name: &str,
        key: Span,
        node: Node,
        common: &Node,
    ) -> Placed {
        let outer = within.map(|number| &self.done.uses[number].placed);
        let under = |outer: Option<&String>, own: &str| {
            outer.map_or_else(|| own.to_owned(), |outer| format!("{outer}/{own}"))
        };
        let name = under(outer.map(|it| &it.name), own_name);
        let read =
            Settings::read(common, &AnyStage::shape(), format!("stage `{name}`"), &mut self.copier.problems);
        let (stated, section) = read
            .and_then(|it| it.parse::<AnyStage>().ok())
            .map(|it| (it.known_as, it.biome_section))
            .unwrap_or_default();
        let known_as = stated.as_deref().unwrap_or(own_name);

        // Its key under each of the use's, and then alone, which serves every use.
        let mut section_keys = Vec::new();
        let own_key = if common.field(BIOME_SECTION).is_some() { section.as_deref() } else { Some(known_as) };
        if let Some(own) = own_key.filter(|_| outer.is_none_or(|outer| !outer.section_keys.is_empty())) {
            section_keys.extend(
                outer.iter().flat_map(|outer| &outer.section_keys).map(|outer| under(Some(outer), own)),
            );
            section_keys.push(own.to_owned());
        }
        Placed {
            known_as: under(outer.map(|it| &it.known_as), known_as),
            is_known_as_stated: stated.is_some(),
            within: outer.iter().flat_map(|outer| outer.within.iter().copied()).chain(within).collect(),
            name,
            key,
            node,
            kind: None,
            section_keys,
        }
    }

    /// Adds a use, and the group's stages. `None` if the use itself is at fault.
    fn use_group(&mut self, placed: &Placed, group: &Arc<Definition>, mut sets: Sets<'_>) -> Option<()> {
        let outer: Vec<&Arc<Definition>> =
            placed.within.iter().map(|number| &self.done.uses[*number].group).collect();
        let path: Vec<&str> = outer.iter().copied().chain([group]).map(|group| group.name.as_str()).collect();
        if outer.iter().any(|outer| Arc::ptr_eq(outer, group)) {
            return self.copier.fail(
                placed.node.head(),
                format!("the group `{}` would hold itself: {}", group.name, path.join(" -> ")),
            );
        }
        if outer.len() == MAX_NESTING {
            return self
                .copier
                .fail(placed.node.head(), format!("groups are nested over the limit of {MAX_NESTING} deep"));
        }
        self.copier.charge(group.parameters.len() + group.outputs.len(), &placed.key)?;
        let inner_sets: Sets<'_> = sets.extract_if(.., |(_, rest)| rest.starts_with('/')).collect();
        let binder = Binder { placed, group, vocabulary: self.vocabulary, constants: self.constants };
        let arguments = Rc::new(binder.bind(&sets, self.copier, &mut self.done.links)?);
        let number = self.done.uses.len();
        self.done.uses.push(Use {
            placed: placed.clone(),
            group: Arc::clone(group),
            arguments: Rc::clone(&arguments),
        });

        let mut sets_by_stage = self.hand_down(group, inner_sets);
        for (name, key, stage) in &group.stages {
            self.stage(
                Some(number),
                name,
                key,
                stage,
                sets_by_stage.remove(name.as_str()).unwrap_or_default(),
            );
        }
        for (place, (output, _, written)) in group.outputs.iter().enumerate() {
            let Some(node) = self.copier.resolve(written, &arguments) else { continue };
            let owner = format!("group `{}`, output `{output}`", group.name);
            let Some(link) = Link::read(&node, owner, &mut self.copier.problems) else { continue };
            let suffixes = [format!(".{output}")].into_iter().chain((place == 0).then(String::new));
            for suffix in suffixes {
                self.done
                    .aliases
                    .entry(placed.known_as.clone() + &suffix)
                    .or_insert_with(|| link.name.clone());
                self.done.aliases.insert(placed.name.clone() + &suffix, link.name.clone());
            }
            self.done.links.push(link);
        }
        Some(())
    }

    /// Sorts the `set`s whose paths go on into a group by the stage that they name.
    fn hand_down<'s, 'g>(&mut self, group: &'g Definition, sets: Sets<'s>) -> BTreeMap<&'g str, Sets<'s>> {
        let former =
            group.stages.iter().filter_map(|(name, _, stage)| Some((known_as(stage)?, name.as_str())));
        let names: BTreeMap<String, &str> =
            former.chain(group.stages.iter().map(|(name, ..)| (name.clone(), name.as_str()))).collect();
        let mut by_stage: BTreeMap<&str, Sets<'_>> = BTreeMap::new();
        for (set, rest) in sets {
            let (name, rest) = split(&rest[1..], names.keys().map(String::as_str));
            match names.get(name) {
                Some(stage) => by_stage.entry(stage).or_default().push((set, rest)),
                None => self.copier.problems.push(set.problem(&Error::unknown(
                    "stage",
                    name,
                    names.values().copied(),
                ))),
            }
        }
        by_stage
    }
}
