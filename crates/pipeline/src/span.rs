//! Places in files, and problems that point at them.

use std::fmt;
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
}

impl Span {
    /// All of a text that is in no file.
    pub(crate) fn whole(path: &Path, content: &str) -> Self {
        Self { text: Text::new(path, content.to_owned()), start: 0, length: content.len() }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text.content[self.start..][..self.length]
    }

    /// A problem that points at it.
    pub fn problem(&self, message: impl fmt::Display) -> Problem {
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
            message: message.to_string(),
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
    /// What is wrong.
    pub message: String,
    excerpt: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}\n{}", self.path.display(), self.line, self.column, self.message, self.excerpt)
    }
}
