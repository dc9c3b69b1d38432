//! What can be typed at a cursor.

use std::collections::BTreeSet;
use std::ops::Range;

use ecotone_core::shape::Shape;
use ecotone_core::{Field, Layer};

use super::Assistant;
use super::expect::{Cursor, Expect};
use super::loose::Loose;
use super::symbols::Symbol;
use crate::groups::Meaning;
use crate::reference;

/// Something that can be typed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its name.
    pub label: String,
    /// What to type for it, with any quotes or colon.
    pub text: String,
    /// What it is.
    pub kind: SuggestionKind,
    /// Its documentation, in Markdown.
    pub doc: String,
}

/// What a [`Suggestion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SuggestionKind {
    /// A kind of stage, or a group.
    Kind,
    /// A record's field.
    Field,
    /// One of a choice's variants, or a word of a formula.
    Word,
    /// A stage or one of its outputs.
    Stage,
    /// A biome.
    Biome,
    /// A constant, or a group's input or parameter.
    Constant,
}

impl Suggestion {
    fn new(kind: SuggestionKind, label: impl Into<String>, doc: impl Into<String>) -> Self {
        let label = label.into();
        // Rust's escapes are RON's.
        let text = if matches!(kind, SuggestionKind::Stage | SuggestionKind::Biome) {
            format!("{label:?}")
        } else {
            label.clone()
        };
        Self { label, text, kind, doc: doc.into() }
    }

    fn of(kind: SuggestionKind, symbol: &Symbol) -> Self {
        Self::new(kind, &symbol.name, symbol.shown())
    }
}

impl Assistant<'_> {
    /// What can be typed at a byte, and the bytes that it would take the place of.
    pub fn complete(&self, at: usize) -> (Vec<Suggestion>, Range<usize>) {
        let cursor = self.cursor(at);
        let is_text = cursor.word.is_some_and(|word| self.document.is_text(word));
        let mut bytes = cursor.word.map_or(at..at, |word| word.head.clone());
        // A text that is not closed has taken in the rest of its line.
        if is_text && (bytes.len() == 1 || !self.document.text[bytes.clone()].ends_with(['"', '#'])) {
            bytes.end = at;
        }
        let mut suggestions = match (&cursor.value, &cursor.around) {
            (Some(Expect::Shaped(Shape::Expression)), _) if is_text => {
                return (self.formula_words(&cursor), self.word_around(at));
            }
            (Some(expect), _) => self.values(expect, &cursor),
            (None, Some((around, expect))) => self.keys(around, expect, &cursor),
            (None, None) => Vec::new(),
        };
        let mut seen = BTreeSet::new();
        suggestions.retain(|it| (!is_text || it.text.starts_with('"')) && seen.insert(it.text.clone()));
        (suggestions, bytes)
    }

    /// The keys that some brackets can have, and do not have yet.
    fn keys(&self, around: &Loose, expect: &Expect, cursor: &Cursor<'_>) -> Vec<Suggestion> {
        let mut keys: Vec<Suggestion> = match expect {
            Expect::Sections => {
                let key = |(key, _, stage): (String, _, &Symbol)| {
                    Suggestion::new(SuggestionKind::Stage, key, stage.shown())
                };
                self.section_keys().into_iter().map(key).collect()
            }
            Expect::Sets => {
                let paths = |stage: &Symbol| {
                    let fields = self.fields_of(&Expect::Stage, &stage.kind).into_iter();
                    fields
                        .map(|it| {
                            Suggestion::new(
                                SuggestionKind::Stage,
                                format!("{}.{}", stage.name, it.name),
                                it.doc,
                            )
                        })
                        .collect::<Vec<_>>()
                };
                self.symbols.stages.iter().flat_map(paths).collect()
            }
            Expect::Shaped(Shape::Map(_)) => self.biomes(cursor),
            _ => self
                .fields(expect, around)
                .into_iter()
                .map(|it| Suggestion::new(SuggestionKind::Field, it.name, it.doc))
                .collect(),
        };
        let written = around.entries.iter().filter_map(|entry| Some(&entry.key.as_ref()?.0));
        let (own, others): (Vec<&Loose>, _) =
            written.partition(|key| cursor.word.is_some_and(|word| word.head == key.head));
        keys.retain(|key| others.iter().all(|other| self.document.word(other) != key.label));
        if own.is_empty() {
            keys.iter_mut().for_each(|key| key.text += ": ");
        }
        keys
    }

    fn values(&self, expect: &Expect, cursor: &Cursor<'_>) -> Vec<Suggestion> {
        let word = |label: &str, doc: &str| Suggestion::new(SuggestionKind::Word, label, doc);
        let mut values = match expect {
            Expect::File => return ["Pipeline", "Biome", "Group"].map(|name| word(name, "")).into(),
            Expect::Stage => {
                let articles =
                    self.vocabulary.names().filter_map(|name| reference::article(name, &self.vocabulary));
                return articles
                    .map(|it| Suggestion::new(SuggestionKind::Kind, it.name, it.summary))
                    .collect();
            }
            Expect::Outputs => self.outputs(None, cursor),
            Expect::Shaped(Shape::Input(layer)) => self.outputs(Some(layer), cursor),
            Expect::Shaped(Shape::Param) => self.outputs(Some(Field::NAME), cursor),
            Expect::Shaped(Shape::Text) => self.biomes(cursor),
            Expect::Shaped(Shape::Bool) => vec![word("true", ""), word("false", "")],
            Expect::Shaped(Shape::Choice { variants, .. }) => {
                variants.iter().map(|it| word(it.name, it.doc)).collect()
            }
            _ => Vec::new(),
        };
        values.extend(
            self.values_at(cursor).iter().map(|value| Suggestion::of(SuggestionKind::Constant, value)),
        );
        values
    }

    /// The biomes, in a field whose description speaks of them.
    fn biomes(&self, cursor: &Cursor<'_>) -> Vec<Suggestion> {
        let biomes = self.symbols.biomes.iter().filter(|_| cursor.doc.to_lowercase().contains("biome"));
        biomes.map(|biome| Suggestion::new(SuggestionKind::Biome, &biome.name, "")).collect()
    }

    /// The stages' outputs that have a layer type, or may have.
    fn outputs(&self, layer: Option<&str>, cursor: &Cursor<'_>) -> Vec<Suggestion> {
        let mut suggestions = Vec::new();
        for stage in self.stages_at(cursor) {
            let outputs = self.outputs_of(&stage.kind, false, 0);
            let first = (String::new(), outputs.first().and_then(|(_, layer)| *layer));
            for (output, own) in [first].into_iter().chain(outputs) {
                if layer.zip(own).is_none_or(|(layer, own)| layer == own) {
                    let name = if output.is_empty() {
                        stage.name.clone()
                    } else {
                        format!("{}.{output}", stage.name)
                    };
                    suggestions.push(Suggestion::new(SuggestionKind::Stage, name, stage.shown()));
                }
            }
        }
        suggestions
    }

    /// The name of each output of a kind or a group, and its layer type if that can be told.
    fn outputs_of(
        &self,
        kind: &str,
        is_in_library: bool,
        depth: usize,
    ) -> Vec<(String, Option<&'static str>)> {
        match self.vocabulary.meanings(kind, is_in_library).first() {
            Some(Meaning::Kind(kind)) => {
                kind.outputs().into_iter().map(|(name, layer)| (name.to_owned(), Some(layer.name))).collect()
            }
            Some(Meaning::Group(group)) if depth < 2 => {
                let layer = |named: String| {
                    let (stage, output) = named.split_once('.').unwrap_or((&named, ""));
                    let kind = group.stages.iter().find(|(name, ..)| name == stage)?.2.name()?;
                    let outputs = self.outputs_of(kind, group.is_built_in, depth + 1);
                    outputs.into_iter().find(|(name, _)| output.is_empty() || name == output)?.1
                };
                group
                    .outputs
                    .iter()
                    .map(|(name, _, node)| (name.clone(), node.text().and_then(layer)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Its stage's inputs, the constants, and the words that the stage's description lists.
    fn formula_words(&self, cursor: &Cursor<'_>) -> Vec<Suggestion> {
        let mut words: Vec<Suggestion> = self
            .formula_names(cursor)
            .iter()
            .map(|it| Suggestion::of(SuggestionKind::Constant, it))
            .collect();
        if let Some(Meaning::Kind(kind)) =
            cursor.around.as_ref().and_then(|(stage, _)| self.meaning(&self.document.word(stage)))
            && let Shape::Record(record) = kind.settings()
        {
            let listed = record.doc.split("\n\n").filter(|paragraph| paragraph.starts_with("- "));
            for code in listed.flat_map(|list| list.split('`').skip(1).step_by(2)) {
                let name = code.split('(').next().unwrap_or_default();
                if name.chars().all(|c| c.is_alphanumeric() || c == '_')
                    && !["inputs", "constants"].contains(&name)
                {
                    words.push(Suggestion::new(SuggestionKind::Word, name, format!("`{code}`")));
                }
            }
        }
        words
    }

    /// What a formula can name, the nearest first.
    pub(super) fn formula_names(&self, cursor: &Cursor<'_>) -> Vec<Symbol> {
        let inputs = cursor.around.iter().flat_map(|(stage, _)| self.document.symbols(stage, "inputs"));
        inputs.chain(self.values_at(cursor)).collect()
    }

    /// The letters and digits on both sides of a byte.
    pub(super) fn word_around(&self, at: usize) -> Range<usize> {
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let (before, after) = self.document.text.split_at_checked(at).unwrap_or_default();
        before.trim_end_matches(is_letter).len()
            ..before.len() + after.len() - after.trim_start_matches(is_letter).len()
    }
}
