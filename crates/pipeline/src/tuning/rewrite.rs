//! Changes, adds or removes one value in a file's text. Every other byte stays, a byte-order mark and line ends too.

use std::ops::Range;

use super::control::{Address, Step, Value};
use crate::error::{Error, Result};
use crate::settings::entries;
use crate::syntax::{Body, Node};
use crate::text::{decode, encode, spliced};

impl Address {
    /// As [`Address::rewrite`], for the file's bytes. They keep their encoding.
    pub fn rewrite_bytes(&self, bytes: &[u8], value: &Value) -> Result<Vec<u8>> {
        if let (Value::Text(whole), []) = (value, &self.steps[..]) {
            return Ok(whole.clone().into_bytes());
        }
        let (text, encoding) = decode(bytes).map_err(|reason| Error::file(&self.file, reason))?;
        Ok(encode(self.rewrite(&text, value)?, encoding))
    }

    /// The file's text with this value in place. A field that is left out is added, within its default.
    pub fn rewrite(&self, text: &str, value: &Value) -> Result<String> {
        let root = Node::parse(&self.file, text).map_err(|problem| Error::Invalid(vec![problem]))?;
        let (mut node, gone) = (&root, || Error::file(&self.file, "the setting is no longer in this file"));
        // Where its name starts, in a map.
        let mut key_start = None;
        for (number, step) in self.steps.iter().enumerate() {
            key_start = None;
            node = match step {
                Step::Item(number) => node.items().get(*number).ok_or_else(gone)?,
                Step::Key(key) => {
                    let (_, name, inner) =
                        entries(node, |_, _| ()).into_iter().find(|it| it.0 == *key).ok_or_else(gone)?;
                    key_start = Some(name.start);
                    inner
                }
                Step::Field(name, default) => match node.field(name) {
                    Some(inner) => inner,
                    None if number + 1 == self.steps.len() && *value == Value::None && default.is_none() => {
                        return Ok(text.to_owned());
                    }
                    None => {
                        let start = if number + 1 == self.steps.len() && !matches!(value, Value::Append(_)) {
                            "None"
                        } else {
                            default.as_deref().ok_or_else(gone)?
                        };
                        let (at, added) =
                            addition(node, &format!("{name}: {start}"), text).ok_or_else(gone)?;
                        return self.rewrite(&spliced(text, at..at, &added), value);
                    }
                },
            };
        }
        let (start, end) = (node.span.start, node.span.start + node.span.length);
        Ok(match (value, node.items()) {
            // Each end alone, which keeps what is between them, and how an end that has not moved is spelt.
            (Value::Range(ends), written @ [_, _]) => {
                let moved = written.iter().zip(ends).rev().filter(|(node, end)| node.number() != Some(**end));
                moved.fold(text.to_owned(), |text, (node, end)| {
                    spliced(&text, node.outer.clone(), &end.to_string())
                })
            }
            (Value::Append(item), _) => {
                let (at, added) = appended(node, item, text).ok_or_else(gone)?;
                spliced(text, at..at, &added)
            }
            (Value::Remove, _) => spliced(
                text,
                with_separator(
                    &node.span.text.content,
                    key_start.unwrap_or(node.outer.start)..node.outer.end,
                ),
                "",
            ),
            (Value::None, _) => spliced(text, node.outer.clone(), "None"),
            (Value::Variant(name), _) if node.name() == Some(name) => text.to_owned(),
            _ => spliced(text, start..end, &value.to_ron()),
        })
    }
}

/// Where to put what, to give a record one more field: on a line of its own, if the last has one and ends in a comma.
pub(crate) fn addition(record: &Node, field: &str, text: &str) -> Option<(usize, String)> {
    let Body::Group { name, fields, values } = &record.body else { return None };
    let end = record.span.start + record.span.length;
    let Some((key, last)) = fields.last() else {
        let is_bare = name.length == record.span.length;
        return values
            .is_empty()
            .then(|| if is_bare { (end, format!("({field})")) } else { (end - 1, field.to_owned()) });
    };
    Some(after(record, key.start..last.outer.end, field, text))
}

/// The same for one more item of a list or a map.
fn appended(list: &Node, item: &str, text: &str) -> Option<(usize, String)> {
    let last = match &list.body {
        Body::List(items) => items.last().map(|last| last.outer.clone()),
        Body::Map(pairs) => pairs.last().map(|(key, last)| key.span.start..last.outer.end),
        _ => return None,
    };
    Some(last.map_or_else(|| (list.span.start + 1, item.to_owned()), |last| after(list, last, item, text)))
}

/// Where to put what, so that `new` comes after the `last` of the parts within some brackets.
fn after(outer: &Node, last: Range<usize>, new: &str, text: &str) -> (usize, String) {
    let (content, end) = (&outer.span.text.content, outer.span.start + outer.span.length);
    match (indent(content, last.start), indent(content, end - 1)) {
        (Some(indent), Some(closing)) if content[last.end..].starts_with(',') => {
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            (end - 1 - closing.len(), format!("{indent}{new},{line_end}"))
        }
        _ => (last.end, format!(", {new}")),
    }
}

/// What comes before a byte on its line, if that is only white space.
fn indent(content: &str, at: usize) -> Option<&str> {
    content[..at].rsplit('\n').next().filter(|lead| lead.trim().is_empty())
}

/// An item's bytes with the comma that parts it from the others, and with its lines if it has them to itself.
fn with_separator(content: &str, item: Range<usize>) -> Range<usize> {
    let Some(comma) = comma_after(content, item.end) else {
        let before = content[..item.start].trim_end_matches(' ');
        return before.strip_suffix(',').map_or(item.start, str::len)..item.end;
    };
    let rest = content[comma + 1..].trim_start_matches([' ', '\t']);
    let end = content.len() - rest.len();
    match indent(content, item.start) {
        Some(indent) if rest.starts_with('\n') => item.start - indent.len()..end + 1,
        _ => item.start..end,
    }
}

/// Where the next comma is, if only white space and comments come before it.
fn comma_after(content: &str, at: usize) -> Option<usize> {
    let rest = content[at..].trim_start();
    let at = content.len() - rest.len();
    match rest.as_bytes() {
        [b',', ..] => Some(at),
        [b'/', b'/', ..] => comma_after(content, at + rest.find('\n')?),
        [b'/', b'*', ..] => comma_after(content, at + rest.find("*/")? + 2),
        _ => None,
    }
}
