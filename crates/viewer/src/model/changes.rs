//! A project's unsaved changes: making, undoing and saving them.
//!
//! They are a list that is applied to the files in order. A control that is moved again replaces its earlier change,
//! unless parts have been added or removed since, after which its address may have meant something else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ecotone::{Error, Result};
use ecotone_drawing::geojson::Document;
use ecotone_pipeline::tuning::{Address, Control, Value};

use super::overlay::{Change, save};
use super::project::Project;

/// The most steps that can be undone.
const MAX_UNDO: usize = 200;

/// How to take back one step.
pub(super) enum Undo {
    /// The changes before it, and the control that it moved, if that is all that it did.
    Changes(Vec<Change>, Option<Address>),
    /// A drawing's file, and its text before. This outlasts a save.
    Drawing(PathBuf, String),
}

impl Project {
    fn applies(&self, change: &Change) -> bool {
        self.versions.get(change.address.file()) == Some(&change.version)
    }

    /// The number of the first change that the controls' addresses still hold for.
    fn first_current(&self) -> usize {
        self.request.changes.iter().rposition(|it| it.value.is_structural()).map_or(0, |last| last + 1)
    }

    pub(super) fn change_at(&self, address: &Address) -> Option<&Change> {
        let first = if *address == Address::whole(address.file()) { 0 } else { self.first_current() };
        self.request.changes[first..].iter().rfind(|it| it.address == *address && self.applies(it))
    }

    /// A control's unsaved value, if it has one.
    pub fn unsaved_value(&self, control: &Control) -> Option<&Value> {
        self.change_at(&control.address).map(|it| &it.value)
    }

    /// Its value before it was moved.
    pub fn saved_value(&self, control: &Control) -> Option<Value> {
        self.change_at(&control.address).map_or(&control.value, |it| &it.was).clone()
    }

    /// Moves a control. The world follows, and the file does at [`Project::save`].
    pub fn set(&mut self, control: &Control, value: Value) {
        if self.begin_step((!value.is_structural()).then_some(&control.address)) {
            self.change(&control.address, value, control.value.clone());
        }
    }

    /// Makes some changes as one step, such as [removing](Value::Remove) a control's entry.
    pub fn apply(&mut self, changes: impl IntoIterator<Item = (Address, Value)>) {
        if self.begin_step(None) {
            changes.into_iter().for_each(|(address, value)| self.change(&address, value, None));
        }
    }

    /// Notes how to undo what comes next, unless it only moves the same control further. False while the controls are
    /// those from before a part was added or removed.
    fn begin_step(&mut self, moved: Option<&Address>) -> bool {
        let goes_on = matches!(self.undos.last(), Some(Undo::Changes(_, Some(last))) if Some(last) == moved);
        if !self.has_stale_controls && !goes_on {
            self.remember(Undo::Changes(self.request.changes.clone(), moved.cloned()));
        }
        !self.has_stale_controls
    }

    pub(super) fn remember(&mut self, undo: Undo) {
        self.redos.clear();
        self.undos.push(undo);
        self.undos.drain(..self.undos.len().saturating_sub(MAX_UNDO));
    }

    pub(super) fn change(&mut self, address: &Address, value: Value, was: Option<Value>) {
        let Some(version) = self.versions.get(address.file()).copied() else { return };
        let was = self.change_at(address).map_or(was, |earlier| earlier.was.clone());
        let first = if *address == Address::whole(address.file()) { 0 } else { self.first_current() };
        let mut current = self.request.changes.split_off(first);
        current.retain(|it| value.is_structural() || !address.holds(&it.address));
        self.request.changes.append(&mut current);
        self.has_stale_controls |= value.is_structural();
        if was.as_ref() != Some(&value) {
            self.request.changes.push(Change { address: address.clone(), value, was, version });
        }
        self.reload();
    }

    /// Whether there is a step to undo, and one to redo.
    pub fn can_undo_and_redo(&self) -> [bool; 2] {
        [!self.undos.is_empty(), !self.redos.is_empty()]
    }

    /// Takes back the last step. Those in a drawing can be undone after a save too.
    pub fn undo(&mut self) {
        let redo = self.undos.pop().and_then(|undo| self.restore(undo));
        self.redos.extend(redo);
    }

    /// Takes the step that was last undone again.
    pub fn redo(&mut self) {
        let undo = self.redos.pop().and_then(|redo| self.restore(redo));
        self.undos.extend(undo);
    }

    /// Returns how to go back again.
    fn restore(&mut self, undo: Undo) -> Option<Undo> {
        match undo {
            Undo::Changes(changes, _) => {
                let left = std::mem::replace(&mut self.request.changes, changes);
                self.has_stale_controls = true;
                self.reload();
                Some(Undo::Changes(left, None))
            }
            Undo::Drawing(file, text) => {
                let document = Document::parse(text.as_bytes()).ok()?;
                self.replace_drawing(&file, document).map(|left| Undo::Drawing(file, left))
            }
        }
    }

    /// Forgets the steps that can no longer be undone, once the files have changed. A drawing's are kept through a save.
    pub(super) fn forget_steps(&mut self, keep_drawings: bool) {
        for steps in [&mut self.undos, &mut self.redos] {
            steps.retain(|step| keep_drawings && matches!(step, Undo::Drawing(..)));
        }
    }

    /// How many unsaved values are in effect.
    pub fn unsaved(&self) -> usize {
        self.request.changes.iter().filter(|it| self.applies(it)).count()
    }

    /// The files that changed on disk under unsaved values. Those values are set aside: not in effect, and not saved.
    pub fn overtaken(&self) -> BTreeSet<&Path> {
        self.request.changes.iter().filter(|it| !self.applies(it)).map(|it| it.address.file()).collect()
    }

    /// Puts the values that were set aside into effect again, in the files as they are now, or else forgets them.
    /// One whose setting is gone is forgotten either way, and the end of a range that was not moved follows the file.
    pub fn settle(&mut self, apply: bool) {
        let all = self.groups.iter().flat_map(|group| &group.controls).flat_map(Control::all);
        let mut controls: BTreeMap<&Address, Option<Value>> =
            all.map(|it| (&it.address, it.value.clone())).collect();
        let seed = Address::seed(self.request.path());
        controls.insert(&seed, None);
        // The bytes of each file that has had parts added or removed, with the changes so far.
        let mut restructured = BTreeMap::<PathBuf, Vec<u8>>::new();
        self.request.changes.retain_mut(|it| {
            match (self.versions.get(it.address.file()), controls.get(&it.address)) {
                (Some(version), _) if *version == it.version => true,
                (Some(version), _) if apply && it.address == Address::whole(it.address.file()) => {
                    it.version = *version;
                    merge_drawing(it).is_some()
                }
                (Some(version), _)
                    if apply
                        && (it.value.is_structural() || restructured.contains_key(it.address.file())) =>
                {
                    let file = it.address.file();
                    let bytes = restructured
                        .entry(file.to_owned())
                        .or_insert_with(|| std::fs::read(file).unwrap_or_default());
                    it.version = *version;
                    it.address.rewrite_bytes(bytes, &it.value).map(|changed| *bytes = changed).is_ok()
                }
                (Some(version), Some(now)) if apply => {
                    if let (Value::Range(ends), Some(Value::Range(was)), Some(Value::Range(now))) =
                        (&mut it.value, &it.was, now)
                    {
                        *ends = [0, 1].map(|end| if ends[end] == was[end] { now[end] } else { ends[end] });
                    }
                    (it.version, it.was) = (*version, now.clone());
                    true
                }
                _ => false,
            }
        });
        self.has_stale_controls = true;
        self.forget_steps(false);
        self.reload();
    }

    /// Forgets every unsaved value.
    pub fn revert(&mut self) {
        self.request.changes.clear();
        self.has_stale_controls = true;
        self.forget_steps(false);
        self.reload();
    }

    /// Writes the unsaved values into their files, and nothing else. A file that has changed on disk since its controls
    /// were moved is left alone, and is the error; the other files are still saved.
    pub fn save(&mut self) -> Result<()> {
        if self.request.path.is_none() {
            return Err(Error::Request(
                "the built-in island has no files; open a pipeline to save values".to_owned(),
            ));
        }
        let overtaken = self
            .overtaken()
            .first()
            .map(|file| Error::file(file, "it has changed on disk, so it was not saved"));
        let (mut done, all) = (overtaken.map_or(Ok(()), Err), self.request.changes.clone());
        let applying: Vec<&Change> = all.iter().filter(|it| self.applies(it)).collect();
        for file in applying.iter().map(|it| it.address.file()).collect::<BTreeSet<_>>() {
            let own: Vec<&Change> = applying.iter().copied().filter(|it| it.address.file() == file).collect();
            match save(file, &own) {
                Ok(version) => {
                    self.request
                        .changes
                        .retain(|it| (it.address.file(), it.version) != (file, own[0].version));
                    self.versions.insert(file.to_owned(), version);
                }
                Err(error) => done = Err(error),
            }
        }
        self.request.saves += 1;
        self.forget_steps(true);
        self.reload();
        done
    }
}

/// Makes a change to a drawing anew in its file as that is now, so that the shapes which changed on disk are kept too.
fn merge_drawing(change: &mut Change) -> Option<()> {
    let (Value::Text(after), Some(Value::Text(before))) = (&change.value, &change.was) else { return None };
    let [before, after] = [before, after].map(|text| Document::parse(text.as_bytes()).ok());
    let mut now = Document::parse(&std::fs::read(change.address.file()).ok()?).ok()?;
    let was = now.text();
    now.merge(&before?, &after?);
    (change.value, change.was) = (Value::Text(now.text()), Some(Value::Text(was)));
    Some(())
}
