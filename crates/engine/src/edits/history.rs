//! The list of edits that a world holds.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Edit;
use super::stroke::{Action, Stroke};
use crate::world::Port;

/// A list that any thread may read or change. The lock is never held while a stage runs.
#[derive(Default)]
pub(crate) struct History(RwLock<List>);

#[derive(Default)]
pub(super) struct List {
    pub(super) edits: Vec<(Edit, Stroke)>,
    /// For each id of each layer, whether each edit that names it adds it or removes it.
    ids: BTreeMap<(Port, u64), Vec<bool>>,
}

impl History {
    pub(super) fn read(&self) -> RwLockReadGuard<'_, List> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn write(&self) -> RwLockWriteGuard<'_, List> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl List {
    pub(super) fn push(&mut self, edit: Edit, stroke: Stroke) {
        if let Some(uses) = self.uses(&stroke) {
            uses.push(matches!(stroke.action, Action::Add(..)));
        }
        self.edits.push((edit, stroke));
    }

    pub(super) fn pop(&mut self) -> Option<(Edit, Stroke)> {
        self.edits.pop().inspect(|(_, stroke)| _ = self.uses(stroke).map(Vec::pop))
    }

    /// Whether the last edit that names an id adds it. `None` if none names it.
    pub(super) fn is_added(&self, port: Port, id: u64) -> Option<bool> {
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
