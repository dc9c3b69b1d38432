//! Changes one value in a file's text. Every other byte stays, a byte-order mark and line ends too.

use super::control::{Address, Step, Value};
use crate::error::{Error, Result};
use crate::settings::entries;
use crate::syntax::{Body, Node};
use crate::text::{decode, encode, spliced};

impl Address {
    /// As [`Address::rewrite`], for the file's bytes. They keep their encoding.
    pub fn rewrite_bytes(&self, bytes: &[u8], value: &Value) -> Result<Vec<u8>> {
        let (text, encoding) = decode(bytes).map_err(|reason| Error::file(&self.file, reason))?;
        Ok(encode(self.rewrite(&text, value)?, encoding))
    }

    /// The file's text with this value in place. A field that is left out is added, within its default.
    pub fn rewrite(&self, text: &str, value: &Value) -> Result<String> {
        let root = Node::parse(&self.file, text).map_err(|problem| Error::Invalid(vec![problem]))?;
        let (mut node, gone) = (&root, || Error::file(&self.file, "the setting is no longer in this file"));
        for (number, step) in self.steps.iter().enumerate() {
            node = match step {
                Step::Item(number) => node.items().get(*number).ok_or_else(gone)?,
                Step::Key(key) => {
                    entries(node, |_, _| ()).into_iter().find(|it| it.0 == *key).ok_or_else(gone)?.2
                }
                Step::Field(name, default) => match node.field(name) {
                    Some(inner) => inner,
                    None if number + 1 == self.steps.len() && *value == Value::None && default.is_none() => {
                        return Ok(text.to_owned());
                    }
                    None => {
                        let start = if number + 1 == self.steps.len() {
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
            (Value::None, _) => spliced(text, node.outer.clone(), "None"),
            (Value::Variant(name), _) if node.name() == Some(name) => text.to_owned(),
            _ => spliced(text, start..end, &value.to_ron()),
        })
    }
}

/// Where to put what, to give a record one more field: on a line of its own, if the last has one and ends in a comma.
pub(crate) fn addition(record: &Node, field: &str, text: &str) -> Option<(usize, String)> {
    let Body::Group { name, fields, values } = &record.body else { return None };
    let (content, end) = (&record.span.text.content, record.span.start + record.span.length);
    let Some((key, last)) = fields.last() else {
        let is_bare = name.length == record.span.length;
        return values
            .is_empty()
            .then(|| if is_bare { (end, format!("({field})")) } else { (end - 1, field.to_owned()) });
    };
    let lead = |at: usize| content[..at].rsplit('\n').next().filter(|lead| lead.trim().is_empty());
    Some(match (lead(key.start), lead(end - 1)) {
        (Some(indent), Some(closing)) if content[last.outer.end..].starts_with(',') => {
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            (end - 1 - closing.len(), format!("{indent}{field},{line_end}"))
        }
        _ => (last.outer.end, format!(", {field}")),
    })
}
