//! Places in a text as the protocol counts them: lines from 0, and columns in UTF-16 code units.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) struct Position {
    line: usize,
    character: usize,
}

/// A text, and the byte at which each line starts.
pub(crate) struct Lines {
    text: String,
    starts: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(text: String) -> Self {
        let ends = text.match_indices(['\r', '\n']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Self { starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect(), text }
    }

    /// The byte so far along a line, by some width of each character. It stops at the line's end.
    fn along(&self, line: usize, mut columns: usize, width: fn(char) -> usize) -> usize {
        let mut at = self.starts.get(line).copied().unwrap_or(self.text.len());
        for c in self.text[at..].chars().take_while(|c| !['\r', '\n'].contains(c)) {
            let Some(left) = columns.checked_sub(width(c)) else { break };
            columns = left;
            at += c.len_utf8();
        }
        at
    }

    pub(crate) fn byte(&self, position: Position) -> usize {
        self.along(position.line, position.character, char::len_utf16)
    }

    /// The bytes that a problem is about. Its line and column count from 1, in characters.
    pub(crate) fn bytes(&self, problem: &ecotone::Problem) -> Range<usize> {
        let [start, end] = [0, problem.length]
            .map(|further| self.along(problem.line - 1, problem.column - 1 + further, |_| 1));
        start..end
    }

    pub(crate) fn range(&self, bytes: Range<usize>) -> Value {
        let position = |at: usize| {
            let line = self.starts.partition_point(|start| *start <= at) - 1;
            Position {
                line,
                character: self.text.get(self.starts[line]..at).unwrap_or_default().encode_utf16().count(),
            }
        };
        json!({"start": position(bytes.start), "end": position(bytes.end)})
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}
