//! RON as a tree that remembers where each value was written.
//!
//! `ron::Value` loses names and positions. A borrowed `RawValue` has both, so the tree is built by
//! asking ron to split each value into raw children.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ecotone_core::shape::Shape;
use ron::value::RawValue;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::constants::Scope;
use crate::slips::cure;
use crate::span::{Problem, Span, Text};

pub(crate) const BACKSLASH: &str = "in a text, a backslash starts an escape; write `/` between folders";
/// What stands for the file of a default.
pub(crate) const DEFAULT: &str = "(the default)";
/// The most brackets that a value may lie within.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) span: Span,
    /// Its bytes, with any `Some(..)` around it.
    pub(crate) outer: Range<usize>,
    pub(crate) body: Body,
    /// What the names in a text mean. It is given when [constants](crate::constants) are put in.
    pub(crate) scope: Option<Arc<Scope>>,
    /// Whether it is written somewhere other than where it now stands: in a `set`, a constant or an argument.
    pub(crate) is_moved: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// A number, a text or a character.
    Literal,
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
    /// `Name`, `Name(a, b)`, `Name(key: value)`, or the last two with an empty name.
    Group {
        name: Span,
        values: Vec<Node>,
        fields: Vec<(Span, Node)>,
    },
}

/// How much of a file becomes a tree.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    All,
    /// Its lists are left empty. A tree takes some thirty times the memory of its text, and a list may have millions of items.
    OutsideLists,
}

impl Node {
    /// Parses a whole file.
    pub(crate) fn parse(path: &Path, content: &str) -> Result<Self, Problem> {
        Self::parse_to(path, content, Depth::All)
    }

    /// Parses a file as far as `depth` says.
    pub(crate) fn parse_to(path: &Path, content: &str, depth: Depth) -> Result<Self, Problem> {
        let content =
            content.strip_prefix('\u{feff}').unwrap_or(content).replace("\r\n", "\n").replace('\r', "\n");
        let text = Text::new(path, content);
        let raw: &RawValue = ron::from_str(&text.content).map_err(|error| {
            let at = error.span.end;
            let line: usize = text.content.split_inclusive('\n').take(at.line - 1).map(str::len).sum();
            let column: usize = text.content[line..].chars().take(at.col - 1).map(char::len_utf8).sum();
            Span { text: Arc::clone(&text), start: line + column, length: 0, trace: None }.problem(
                match error.code {
                    ron::Error::InvalidEscape(_) => BACKSLASH.to_owned(),
                    ron::Error::ExceededRecursionLimit => too_deep(),
                    code => {
                        let written = text.content[line..].lines().next().unwrap_or_default();
                        format!(
                            "this is not RON: {}",
                            cure(written, column).unwrap_or_else(|| code.to_string())
                        )
                    }
                },
            )
        })?;
        Self::split(&text, raw, 0, depth)
    }

    /// The items of a list that was [left unread](Depth::OutsideLists), one at a time.
    pub(crate) fn read_items(&self) -> Result<impl Iterator<Item = Result<Self, Problem>>, Problem> {
        let raws: Vec<&RawValue> =
            ron::from_str(self.span.as_str()).map_err(|error| unreadable(&self.span, error))?;
        Ok(raws.into_iter().map(|raw| Self::split(&self.span.text, raw, 2, Depth::All)))
    }

    fn split(text: &Arc<Text>, raw: &RawValue, depth: usize, how_far: Depth) -> Result<Self, Problem> {
        let span_of = |part: &str| {
            let start = part.as_ptr().addr() - text.content.as_ptr().addr();
            Span { text: Arc::clone(text), start, length: part.len(), trace: None }
        };
        let written = raw.trim().get_ron();
        let span = span_of(written);
        if depth > MAX_DEPTH {
            return Err(span.problem(too_deep()));
        }
        let unreadable = |error| unreadable(&span, error);
        let each = |raws: Vec<&RawValue>| {
            raws.into_iter()
                .map(|raw| Self::split(text, raw, depth + 1, how_far))
                .collect::<Result<Vec<_>, _>>()
        };
        let (name, rest) = written
            .split_at(written.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(written.len()));
        let is_literal = rest.starts_with(['"', '#', '\'', '-', '+', '.'])
            || name.starts_with(|c: char| c.is_ascii_digit());
        let body = if is_literal || ["NaN", "inf"].contains(&name) {
            Body::Literal
        } else if written.starts_with('[') && how_far == Depth::OutsideLists {
            Body::List(Vec::new())
        } else if written.starts_with('[') {
            Body::List(each(ron::from_str(written).map_err(unreadable)?)?)
        } else if written.starts_with('{') {
            let Children::<&RawValue> { keys, values } = ron::from_str(written).map_err(unreadable)?;
            Body::Map(each(keys)?.into_iter().zip(each(values)?).collect())
        } else {
            let Children::<&str> { keys, values } =
                ron::from_str(if rest.is_empty() { "()" } else { rest }).map_err(unreadable)?;
            let mut values = each(values)?;
            if name == "Some" && values.len() == 1 {
                return Ok(Self { outer: span.start..span.start + span.length, ..values.remove(0) });
            }
            let fields = keys.iter().map(|key| span_of(key)).zip(values.drain(..keys.len())).collect();
            Body::Group { name: span_of(name), values, fields }
        };
        Ok(Self { outer: span.start..span.start + span.length, span, body, scope: None, is_moved: false })
    }

    /// A list, a map or else a record, with nothing in it.
    pub(crate) fn empty(shape: &Shape) -> Self {
        let span = |text: &str| Span::whole(Path::new(DEFAULT), text);
        let (span, body) = match shape {
            Shape::List(_) => (span("[]"), Body::List(Vec::new())),
            Shape::Map(_) => (span("{}"), Body::Map(Vec::new())),
            _ => (span("()"), Body::Group { name: span(""), values: Vec::new(), fields: Vec::new() }),
        };
        Self { outer: 0..span.length, span, body, scope: None, is_moved: false }
    }

    /// The value of a record's field.
    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        let Body::Group { fields, .. } = &self.body else { return None };
        fields.iter().find(|(key, _)| key.as_str() == name).map(|(_, value)| value)
    }

    /// The name before its brackets, which may be empty.
    pub(crate) fn name(&self) -> Option<&str> {
        if let Body::Group { name, .. } = &self.body { Some(name.as_str()) } else { None }
    }

    /// Where to point at all of it: at its name, if it has one.
    pub(crate) fn head(&self) -> &Span {
        match &self.body {
            Body::Group { name, .. } if name.length > 0 => name,
            _ => &self.span,
        }
    }

    /// A list's items, or a record's unnamed values.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.body {
            Body::List(items) | Body::Group { values: items, .. } => items,
            _ => &[],
        }
    }

    /// The values directly within it, without their keys.
    pub(crate) fn children(&self) -> Vec<&Self> {
        match &self.body {
            Body::Literal => Vec::new(),
            Body::List(items) => items.iter().collect(),
            Body::Map(pairs) => pairs.iter().map(|(_, value)| value).collect(),
            Body::Group { values, fields, .. } => {
                values.iter().chain(fields.iter().map(|(_, value)| value)).collect()
            }
        }
    }

    /// How many values it holds at any depth, with itself. A long text counts as one for each line's worth.
    pub(crate) fn size(&self) -> usize {
        let own = if matches!(self.body, Body::Literal) { self.span.length.div_ceil(100) } else { 1 };
        own + self.children().into_iter().map(Self::size).sum::<usize>()
    }

    /// Whether it is a name with no brackets.
    pub(crate) fn is_bare(&self) -> bool {
        self.name() == Some(self.span.as_str())
    }

    /// The output that a text names. In a group, that is one of the group's own stages.
    pub(crate) fn link_name(&self) -> Option<String> {
        Some(self.scope.as_ref().map_or("", |scope| &scope.prefix).to_owned() + &self.text()?)
    }

    /// What tells it apart in a list.
    pub(crate) fn title(&self) -> Option<String> {
        ["kind", "name"].into_iter().find_map(|field| self.field(field)?.text())
    }

    /// The value of a quoted text.
    pub(crate) fn text(&self) -> Option<String> {
        ron::from_str(self.span.as_str()).ok()
    }

    pub(crate) fn number(&self) -> Option<f64> {
        ron::from_str(self.span.as_str()).ok()
    }

    /// The start of what was written, for messages.
    pub(crate) fn brief(&self) -> String {
        let line = self.span.as_str().lines().next().unwrap_or_default();
        let start: String = line.chars().take(40).collect();
        format!("`{start}{}`", if start.len() < self.span.length { "…" } else { "" })
    }
}

fn unreadable(span: &Span, error: ron::error::SpannedError) -> Problem {
    span.problem(format!("this cannot be read here: {}", error.code))
}

fn too_deep() -> String {
    format!("brackets are nested over the limit of {MAX_DEPTH} deep")
}

/// What is between a pair of brackets. `keys` is empty for a tuple.
struct Children<'a, K> {
    keys: Vec<K>,
    values: Vec<&'a RawValue>,
}

impl<'a, K: Deserialize<'a>> Deserialize<'a> for Children<'a, K> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self { keys: Vec::new(), values: Vec::new() })
    }
}

impl<'a, K: Deserialize<'a>> Visitor<'a> for Children<'a, K> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("brackets")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut values: A) -> Result<Self, A::Error> {
        while let Some(value) = values.next_element()? {
            self.values.push(value);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = entries.next_entry()? {
            self.keys.push(key);
            self.values.push(value);
        }
        Ok(self)
    }
}
