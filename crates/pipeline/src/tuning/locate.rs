//! Finds the address of a value from its place in a file.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::control::{Address, Step};
use crate::span::Span;
use crate::syntax::{Body, Node};

/// Each file as it is written, which is parsed when it is first asked about.
#[derive(Default)]
pub(super) struct Locator(RefCell<BTreeMap<PathBuf, Option<Node>>>);

impl Locator {
    pub(super) fn address(&self, Span { text, start, length, .. }: &Span) -> Address {
        let mut roots = self.0.borrow_mut();
        let root =
            roots.entry(text.path.clone()).or_insert_with(|| Node::parse(&text.path, &text.content).ok());
        let mut address = Address { file: text.path.clone(), steps: Vec::new() };
        let mut node = root.as_ref();
        while let Some(outer) = node.filter(|node| node.span.bytes() != (*start..start + length)) {
            let holds = |child: &Node| child.outer.contains(start);
            let named = match &outer.body {
                Body::Map(pairs) => pairs
                    .iter()
                    .find(|(_, value)| holds(value))
                    .and_then(|(key, value)| Some((Step::Key(key.text()?), value))),
                Body::Group { fields, .. } => fields
                    .iter()
                    .find(|(_, value)| holds(value))
                    .map(|(key, value)| (Step::Field(key.as_str().to_owned(), None), value)),
                _ => None,
            };
            let numbered = || {
                outer
                    .items()
                    .iter()
                    .position(holds)
                    .map(|number| (Step::Item(number), &outer.items()[number]))
            };
            node = named.or_else(numbered).map(|(step, child)| {
                address.steps.push(step);
                child
            });
        }
        address
    }
}
