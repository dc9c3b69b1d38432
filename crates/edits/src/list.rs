//! The list of checked edits.

use std::collections::BTreeMap;

use ecotone_engine::{Hasher, Port};

use crate::edit::Edit;
use crate::stroke::{Action, Stroke};

/// Raise this whenever the same edits come to give another world, as a stage raises its `VERSION`.
const EDITS_VERSION: u32 = 1;

#[derive(Default)]
pub(crate) struct EditList {
    entries: Vec<Entry>,
    /// For each id of each layer, whether each edit that names it adds it or removes it.
    ids: BTreeMap<(Port, u64), Vec<bool>>,
    /// How many times it has changed.
    revision: u64,
}

struct Entry {
    edit: Edit,
    stroke: Stroke,
    /// A hash of this edit and all before it, so that a long list is never hashed again.
    fingerprint: u128,
}

impl EditList {
    pub(crate) fn push(&mut self, edit: Edit, stroke: Stroke) {
        if let Some(uses) = self.uses(&stroke) {
            uses.push(matches!(stroke.action, Action::Add(..)));
        }
        let earlier = self.fingerprint().unwrap_or(EDITS_VERSION.into());
        let fingerprint = Hasher::default().number(earlier).value(&edit).finish();
        self.entries.push(Entry { edit, stroke, fingerprint });
        self.revision += 1;
    }

    pub(crate) fn pop(&mut self) -> Option<(Edit, Stroke)> {
        let Entry { edit, stroke, .. } = self.entries.pop()?;
        self.uses(&stroke).map(Vec::pop);
        self.revision += 1;
        Some((edit, stroke))
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.entries.iter().map(|entry| &entry.edit)
    }

    pub(crate) fn strokes(&self) -> impl Iterator<Item = Stroke> {
        self.entries.iter().map(|entry| entry.stroke)
    }

    /// `None` if it is empty.
    pub(crate) fn fingerprint(&self) -> Option<u128> {
        self.entries.last().map(|entry| entry.fingerprint)
    }

    /// A hash of the edits that pass a test. `None` if none does.
    pub(crate) fn fingerprint_where(&self, test: impl Fn(&Stroke) -> bool) -> Option<u128> {
        let mut passing = self.entries.iter().filter(|entry| test(&entry.stroke)).peekable();
        passing.peek()?;
        Some(
            passing
                .fold(Hasher::default().number(EDITS_VERSION), |hasher, it| hasher.value(&it.edit))
                .finish(),
        )
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether the last edit that names an id adds it. `None` if none names it.
    pub(crate) fn is_added(&self, port: Port, id: u64) -> Option<bool> {
        self.ids.get(&(port, id))?.last().copied()
    }

    fn uses(&mut self, stroke: &Stroke) -> Option<&mut Vec<bool>> {
        let key = match stroke.action {
            Action::Add(port, instance, _) => (port, instance.id),
            Action::Remove(port, id) => (port, id),
            _ => return None,
        };
        Some(self.ids.entry(key).or_default())
    }
}
