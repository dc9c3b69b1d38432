//! A world that changes after it is made: the seed, plus an ordered list of edits.

mod editor;
mod history;
mod list;
mod roles;
mod solid;
mod stroke;
mod things;

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::host::AnyLayer;
use ecotone_core::math::floor;
use ecotone_core::{Rect, Window};
use editor::Editor;
pub(crate) use history::History;
use history::List;
pub use list::Edit;
use rayon::prelude::*;
use roles::Roles;
use stroke::{Action, Stroke};

use crate::world::Port;
use crate::{Error, Files, Layers, Result, Source, World};

/// Where making or undoing one edit changed a world. Outside these areas, no bit moved.
#[derive(Clone, Debug)]
pub struct Changes {
    stroke: Stroke,
    areas: BTreeMap<String, Rect>,
    heights: Option<[f64; 2]>,
}

impl Changes {
    /// Each output that may have changed, and where, at the world's own step. In a wrapping world, the copies of
    /// an area change with it.
    pub fn areas(&self) -> impl Iterator<Item = (&str, Rect)> {
        self.areas.iter().map(|(name, area)| (name.as_str(), *area))
    }

    /// The bottom and the top of the change to outputs with depth, if it is known to be less than all of them.
    pub fn heights(&self) -> Option<[f64; 2]> {
        self.heights
    }
}

impl World {
    /// Adds an edit to the end of the list. Later requests see it, and [`World::refresh`] brings
    /// earlier answers up to date.
    pub fn apply(&self, edit: Edit) -> Result<Changes> {
        let mut list = self.history.write();
        let stroke = Stroke::new(&edit, self, &list).map_err(|error| {
            let field = error.field().map(|field| format!(", field `{field}`")).unwrap_or_default();
            Error::Request(format!("`{edit}`{field}: {error}"))
        })?;
        list.push(edit, stroke);
        drop(list);
        Ok(self.changes(stroke))
    }

    /// Takes the last edit off the list, if there is one.
    pub fn undo(&self) -> Option<(Edit, Changes)> {
        let (edit, stroke) = self.history.write().pop()?;
        Some((edit, self.changes(stroke)))
    }

    /// The edits, in order.
    pub fn edits(&self) -> Vec<Edit> {
        self.history.read().edits.iter().map(|(edit, _)| edit.clone()).collect()
    }

    /// The edits as the text of a file that [`Loader::edits`](crate::Loader::edits) reads.
    pub fn edits_to_ron(&self) -> String {
        list::to_ron(self.edits().iter())
    }

    /// Brings layers that this world made up to date with a change, making only the changed areas again.
    /// Returns whether it touched them.
    pub fn refresh(&self, layers: &mut Layers, changes: &Changes) -> Result<bool> {
        let (window, roles) = (layers.window(), Roles::of(self));
        let mut groups: Vec<(Window, Vec<String>)> = Vec::new();
        for (name, _) in layers.iter() {
            let (port, stroke, step) = (self.port(name)?, changes.stroke, window.grid.step);
            let Some(own) = roles.changed(self, &stroke, port, step) else { continue };
            let heights = window.heights_for(self.heights(name)).map(|[bottom, top]| {
                let [low, high] =
                    changes.heights.filter(|_| step == self.about.world.step).unwrap_or([bottom, top]);
                [bottom.max(low), top.min(high)]
            });
            let margin = own.x1 - stroke.area().x1;
            for copy in stroke.copies(window.area.grow(margin), self.about.world.wrap) {
                let part = window.over(copy.area().grow(margin).intersect(window.area)).with_heights(heights);
                match groups.iter_mut().find(|(own, _)| *own == part) {
                    _ if part.area.is_empty() || heights.is_some_and(|[bottom, top]| bottom >= top) => {}
                    Some((_, names)) => names.push(name.to_owned()),
                    None => groups.push((part, vec![name.to_owned()])),
                }
            }
        }
        for (part, names) in &groups {
            layers.patch(&self.piece(names, *part)?);
        }
        Ok(!groups.is_empty())
    }

    /// The places in [`World::edits`] of the removals whose instance does not exist, as after a change to the seed or
    /// the pipeline. They do nothing, and stay in the list. With an area, only those in it are looked at.
    pub fn stale_edits(&self, area: Option<Rect>) -> Result<Vec<usize>> {
        let step = self.about.world.step;
        let mut groups: BTreeMap<(Port, [i64; 2]), Vec<Stroke>> = BTreeMap::new();
        for (_, stroke) in self.history.read().edits.iter() {
            if let Action::Remove(port, _) = stroke.action
                && area.is_none_or(|area| area.contains(stroke.x, stroke.y))
            {
                let square = [stroke.x, stroke.y].map(|at| floor(at / (256.0 * step)));
                groups.entry((port, square)).or_default().push(*stroke);
            }
        }
        self.ready(groups.keys().map(|(port, _)| *port))?;
        let missed = |((port, _), strokes): ((Port, _), Vec<Stroke>)| {
            let area = strokes.iter().fold(strokes[0].area(), |area, stroke| area.union(stroke.area()));
            let editor = self.editor(&[port], area, step);
            editor.make(&[port], Window::new(area.grow(step), step), step)?;
            let found = editor.found.into_inner();
            Ok(strokes.iter().map(|stroke| stroke.number).filter(|number| !found.contains(number)).collect())
        };
        let groups: Vec<_> = groups.into_iter().collect();
        // The first makes any region that all of them need.
        let (first, rest) = groups.split_at(groups.len().min(1));
        let mut stale = first.iter().cloned().map(missed).collect::<Result<Vec<Vec<usize>>>>()?.concat();
        stale.extend(rest.par_iter().cloned().map(missed).collect::<Result<Vec<Vec<usize>>>>()?.concat());
        stale.sort_unstable();
        Ok(stale)
    }

    pub(crate) fn read_edits(&self, files: &dyn Files, path: &Path) -> Result<()> {
        let (mut list, mut problems) = (self.history.write(), Vec::new());
        for (edit, written) in list::read(files, path)? {
            match Stroke::new(&edit, self, &list) {
                Ok(stroke) => list.push(edit, stroke),
                Err(error) => problems.push(written.problem(&error)),
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(Error::Load(problems)) }
    }

    /// The ports in a window, all made at `step`, with the edits.
    pub(crate) fn edited(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let is_edited = !self.history.read().edits.is_empty();
        match is_edited
            .then(|| self.editor(ports, window.area, step))
            .filter(|editor| !editor.strokes.is_empty())
        {
            Some(editor) => editor.make(ports, window, step),
            None => self.evaluate(ports, step, window, None),
        }
    }

    fn editor(&self, ports: &[Port], area: Rect, step: f64) -> Editor<'_> {
        let roles = Roles::of(self);
        let carried = ports.iter().filter_map(|port| roles.farthest(self, *port, step)).fold(0.0, f64::max);
        let (near, list) = (area.grow(carried + 8.0 * step), self.history.read());
        let strokes =
            list.edits.iter().flat_map(|(_, stroke)| stroke.copies(near, self.about.world.wrap)).collect();
        Editor { world: self, roles, strokes, found: Default::default() }
    }

    fn changes(&self, stroke: Stroke) -> Changes {
        let (roles, step) = (Roles::of(self), self.about.world.step);
        let area =
            |(name, port): (&String, &Port)| Some((name.clone(), roles.changed(self, &stroke, *port, step)?));
        let areas: BTreeMap<String, Rect> = self.outputs.iter().filter_map(area).collect();
        let is_deep = areas.keys().any(|name| self.heights(name).is_some());
        let heights = is_deep.then(|| self.editor(&[], stroke.area(), step).span(&stroke)).flatten();
        Changes { stroke, areas, heights }
    }
}
