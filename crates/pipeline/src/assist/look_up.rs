//! What the word at a cursor is, and where it is defined.

use std::ops::Range;

use ecotone_core::shape::Shape;

use super::expect::{Cursor, Expect};
use super::symbols::{FileKind, Symbol};
use super::{Assistant, Place};
use crate::reference;
use crate::set::split;

/// The most lines of a value that are shown.
const MAX_LINES: usize = 12;

impl Symbol {
    /// Its value as a block of Markdown.
    pub(super) fn shown(&self) -> String {
        let lines: Vec<&str> = self.written.lines().take(MAX_LINES).collect();
        let rest = if self.written.lines().count() > MAX_LINES { "\n…" } else { "" };
        format!("```ron\n{}{rest}\n```", lines.join("\n").replace("```", "` ` `"))
    }
}

impl Assistant<'_> {
    /// The documentation of what is at a byte, in Markdown, and the bytes that it is about.
    pub fn hover(&self, at: usize) -> Option<(String, Range<usize>)> {
        let cursor = self.cursor(at);
        let word = cursor.word?;
        let name = self.document.word(word);
        let of_field = || {
            let (around, expect) = cursor.around.as_ref().filter(|_| cursor.value.is_none())?;
            self.fields(expect, around).into_iter().find(|field| field.name == name).map(|field| field.doc)
        };
        let of_word = || match cursor.value.as_ref()? {
            Expect::Stage => reference::article(&name, &self.vocabulary).map(|article| article.text),
            Expect::Shaped(Shape::Choice { variants, .. }) => {
                variants.iter().find(|it| it.name == name).map(|it| it.doc.to_owned())
            }
            _ => None,
        };
        let of_symbol = || self.symbol(&cursor, at).map(|symbol| symbol.shown());
        let doc = of_field().or_else(of_word).or_else(of_symbol).unwrap_or(cursor.doc.clone());
        (!doc.is_empty()).then(|| (doc, word.head.clone()))
    }

    /// Where the stage, the constant, the group, the biome or the file that is named at a byte is.
    pub fn definition(&self, at: usize) -> Option<Place> {
        let cursor = self.cursor(at);
        let file = || {
            // A large image is refused for its size, but is there.
            let is_there = |path: &_| {
                self.files
                    .read(path, 0)
                    .err()
                    .is_none_or(|error| error.kind() == std::io::ErrorKind::FileTooLarge)
            };
            let path = self
                .document
                .beside(cursor.word?)
                .filter(|path| path.extension().is_some() && is_there(path))?;
            Some(Place { path, bytes: 0..0 })
        };
        self.symbol(&cursor, at).map(|symbol| symbol.place).or_else(file)
    }

    /// The pipeline's stage that is named at a byte: its name, and where it is defined. A biome file, which others may share, has none.
    pub fn stage(&self, at: usize) -> Option<(String, Place)> {
        let cursor = self.cursor(at);
        let symbol = self.symbol(&cursor, at).filter(|_| self.document.kind() != Some(FileKind::Biome))?;
        // The cursor must be on the name, and not on an output or an inner stage after it.
        (at <= cursor.word?.head.start + 1 + symbol.name.len()).then_some(())?;
        self.symbols
            .stages
            .iter()
            .any(|stage| stage.place == symbol.place)
            .then_some((symbol.name, symbol.place))
    }

    fn symbol(&self, cursor: &Cursor<'_>, at: usize) -> Option<Symbol> {
        let word = cursor.word?;
        let name = self.document.word(word);
        let among =
            |symbols: &[Symbol], name: &str| symbols.iter().find(|symbol| symbol.name == name).cloned();
        let stage = || {
            let stages = self.stages_at(cursor);
            let former = || stages.iter().filter_map(|stage| Some((stage.known_as.as_deref()?, stage)));
            let (name, _) =
                split(&name, stages.iter().map(|it| it.name.as_str()).chain(former().map(|it| it.0)));
            among(&stages, name).or_else(|| former().find(|it| it.0 == name).map(|it| it.1.clone()))
        };
        match (&cursor.value, cursor.around.as_ref().map(|(_, expect)| expect)) {
            (Some(_), _) if !self.document.is_text(word) => {
                among(&self.values_at(cursor), &name).or_else(|| among(&self.symbols.groups, &name))
            }
            (Some(Expect::Shaped(Shape::Expression)), _) => {
                among(&self.formula_names(cursor), &self.document.text[self.word_around(at)])
            }
            (Some(Expect::Outputs | Expect::Shaped(Shape::Input(_) | Shape::Param)), _)
            | (None, Some(Expect::Stages)) => stage(),
            (None, Some(Expect::Sections)) => {
                self.section_keys().into_iter().find(|it| it.0 == name).map(|it| it.2.clone())
            }
            _ if self.document.is_text(word) => among(&self.symbols.biomes, &name),
            _ => None,
        }
    }
}
