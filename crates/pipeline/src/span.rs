//! Places in files, and problems that point at them.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file's text, without a byte-order mark.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) path: PathBuf,
    pub(crate) content: String,
    /// Where each line starts.
    lines: Vec<usize>,
}

impl Text {
    pub(crate) fn new(path: &Path, content: String) -> Arc<Self> {
        let lines = [0].into_iter().chain(content.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(Self { path: path.to_owned(), content, lines })
    }
}

/// A stretch of a file, in bytes.
#[derive(Clone, Debug)]
pub struct Span {
    pub(crate) text: Arc<Text>,
    pub(crate) start: usize,
    pub(crate) length: usize,
    /// What brought it here, if it is part of a constant, an argument or a group.
    pub(crate) trace: Option<Arc<Trace>>,
}

/// A place that uses something which is written elsewhere. Its own span may have a trace in turn.
#[derive(Debug)]
pub(crate) struct Trace {
    pub(crate) at: Span,
    pub(crate) note: String,
}

impl Span {
    /// All of a text that is in no file.
    pub(crate) fn whole(path: &Path, content: &str) -> Self {
        Self { text: Text::new(path, content.to_owned()), start: 0, length: content.len(), trace: None }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text.content[self.start..][..self.length]
    }

    pub(crate) fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.length
    }

    /// Some of its bytes.
    pub(crate) fn part(&self, bytes: Range<usize>) -> Self {
        Self { start: self.start + bytes.start, length: bytes.len(), ..self.clone() }
    }

    /// Its file and line, for a message.
    pub(crate) fn place(&self) -> String {
        let Problem { path, line, .. } = self.bare_problem("");
        format!("{}:{line}", path.display())
    }

    /// A problem that points at it, with a note for each use that led there.
    pub fn problem(&self, message: impl fmt::Display) -> Problem {
        let traces = std::iter::successors(self.trace.as_deref(), |trace| trace.at.trace.as_deref());
        Problem {
            notes: traces.map(|trace| trace.at.bare_problem(&trace.note)).collect(),
            ..self.bare_problem(message)
        }
    }

    fn bare_problem(&self, message: impl fmt::Display) -> Problem {
        let number = self.text.lines.partition_point(|start| *start <= self.start);
        let (lead, after) =
            (&self.text.content[self.text.lines[number - 1]..self.start], &self.text.content[self.start..]);
        // A long line is shown around the fault.
        let shown_lead = lead[lead.char_indices().nth_back(99).map_or(0, |(at, _)| at)..].trim_start();
        let rest: String = after.chars().take(100).take_while(|c| *c != '\n').collect();
        let marked = self.as_str().chars().take(rest.chars().count()).count().max(1);
        let line = format!("{shown_lead}{rest}").replace(char::is_control, " ");
        Problem {
            path: self.text.path.clone(),
            line: number,
            column: lead.chars().count() + 1,
            length: marked,
            message: message.to_string(),
            notes: Vec::new(),
            excerpt: format!(
                "    {line}\n    {}{}",
                " ".repeat(shown_lead.chars().count()),
                "^".repeat(marked)
            ),
        }
    }
}

/// An error or a warning about one place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// How many characters of that line it is about.
    pub length: usize,
    /// What is wrong.
    pub message: String,
    /// Where the constant or the group that it lies in is used, from the innermost use out.
    pub notes: Vec<Problem>,
    excerpt: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}:{}: {}\n{}",
            self.path.display(),
            self.line,
            self.column,
            self.message,
            self.excerpt
        )?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}
