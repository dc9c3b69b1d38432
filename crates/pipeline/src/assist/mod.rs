//! Help for an editor: completion, documentation and definitions, in files that need not be RON yet.
//!
//! `loose` reads any text as a tree. `symbols` gathers the names that a pipeline's files define, and `expect` walks down to
//! the cursor beside the shapes that `#[settings]` recorded. `complete` and `look_up` answer from those. Places are bytes.

mod complete;
mod expect;
mod file_shapes;
mod look_up;
mod loose;
mod symbols;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use complete::{Suggestion, SuggestionKind};
use ecotone_core::host::StageKind;
use symbols::{Document, Symbols};
pub use symbols::{FileKind, read_text};

use crate::files::Files;
use crate::groups::Vocabulary;

/// Some bytes of a file's [text](read_text).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: PathBuf,
    /// The bytes.
    pub bytes: Range<usize>,
}

/// Answers questions about one file of a pipeline.
pub struct Assistant<'a> {
    files: &'a dyn Files,
    document: Document,
    symbols: Symbols,
    vocabulary: Vocabulary,
}

impl<'a> Assistant<'a> {
    /// `file` is the one pipeline itself, or one that they all name. `None` if that cannot be read.
    pub fn new(
        files: &'a dyn Files,
        kinds: &[&'static StageKind],
        pipelines: &[PathBuf],
        file: &Path,
    ) -> Option<Self> {
        let mut vocabulary = Vocabulary::new(kinds);
        let symbols = Symbols::gather(files, pipelines, &mut vocabulary);
        Some(Self { files, document: Document::read(files, file)?, symbols, vocabulary })
    }

    /// Whether a pipeline is a file, or names it: directly, or through what it includes.
    pub fn reaches(files: &dyn Files, pipeline: &Path, file: &Path) -> bool {
        Symbols::gather(files, &[pipeline.to_owned()], &mut Vocabulary::new(&[])).has_read(file)
    }
}
