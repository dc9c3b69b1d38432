//! Why a file could not be read.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::span::Problem;

/// The most problems that one error lists. More would only hide the first.
pub(crate) const MAX_PROBLEMS: usize = 100;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or rewritten.
#[derive(Clone, Debug)]
pub enum Error {
    /// Faults in its text, or in that of a file that it names.
    Invalid(Vec<Problem>),
    /// It has no text to point at.
    File {
        /// The file.
        path: PathBuf,
        /// What happened.
        message: String,
    },
}

impl Error {
    /// The first of some problems, in order of place.
    pub fn invalid(mut problems: Vec<Problem>) -> Self {
        problems.sort_by(|a, b| (&a.path, a.line, a.column).cmp(&(&b.path, b.line, b.column)));
        // A fault in a group or a constant is met at every use, and one is enough to show.
        let fault = |it: &Problem| {
            (
                it.path.clone(),
                it.line,
                it.column,
                it.message.split_once(": ").map(|(_, fault)| fault.to_owned()),
            )
        };
        problems
            .dedup_by(|a, b| a == b || (!a.notes.is_empty() && !b.notes.is_empty() && fault(a) == fault(b)));
        problems.truncate(MAX_PROBLEMS);
        Self::Invalid(problems)
    }

    pub(crate) fn file(path: &Path, message: impl fmt::Display) -> Self {
        Self::File { path: path.to_owned(), message: message.to_string() }
    }
}
