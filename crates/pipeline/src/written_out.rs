//! A pipeline with all that stands for something else written out. Its values have not been judged yet.

use std::rc::Rc;
use std::sync::Arc;

use ecotone_core::host::StageKind;

use crate::constants::{Bindings, Copier};
use crate::groups::{Definition, Expanded, Meaning, Vocabulary};
use crate::parts::{Part, Parts};
use crate::sections::Sections;
use crate::syntax::Node;

pub(crate) struct WrittenOut {
    /// Its `stages` and its `biomes` are still as they were written, and its problems include those found here.
    pub(crate) parts: Parts,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) constants: Rc<Bindings>,
    pub(crate) expanded: Expanded,
    /// One for each of its groups that nothing uses.
    pub(crate) trials: Vec<Expanded>,
    pub(crate) sections: Sections,
    /// Each biome's name and colour.
    pub(crate) colours: Vec<(String, Node)>,
    /// Whether it is all there, and did not stop at a limit.
    pub(crate) is_whole: bool,
}

impl WrittenOut {
    pub(crate) fn new(mut parts: Parts, kinds: &[&'static StageKind]) -> Self {
        let mut copier = Copier::default();
        let mut vocabulary = Vocabulary::new(kinds);
        for (name, part) in parts.of("groups") {
            let definition = Definition::read(name, &part.node, &mut copier.problems);
            vocabulary
                .own
                .insert(name.clone(), definition.map_or(Meaning::Faulty, |it| Meaning::Group(Arc::new(it))));
        }
        let constants = Rc::new(copier.constants(&parts));
        let expanded = Expanded::new(&mut parts, &vocabulary, &constants, &mut copier);
        let sections = Sections::new(&parts, &expanded, &constants, &mut copier);

        let colour = |(name, biome): (&String, &Part)| {
            Some((name.clone(), copier.resolve(biome.node.field("colour")?, &constants)?))
        };
        let colours = parts.of("biomes").filter_map(colour).collect();

        let mut trials: Vec<Expanded> = Vec::new();
        for meaning in vocabulary.own.values() {
            let uses = || trials.iter().chain([&expanded]).flat_map(|it| &it.uses);
            if let Meaning::Group(group) = meaning
                && !uses().any(|it| Arc::ptr_eq(&it.group, group))
            {
                trials.push(Expanded::trial(group, &vocabulary, &constants, &mut copier));
            }
        }
        let is_whole = !copier.is_spent();
        parts.problems.extend(copier.problems);
        Self { parts, vocabulary, constants, expanded, trials, sections, colours, is_whole }
    }
}
