//! The edits of one world: making and undoing them, and making areas with them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ecotone_core::host::AnyLayer;
use ecotone_core::math::floor;
use ecotone_core::{Rect, Window};
use ecotone_engine::{Error, Executor, Graph, Hasher, Layers, Port, Result, Role};
use ecotone_pipeline::{Files, Problem, read_edits};
use rayon::prelude::*;

use crate::changes::Changes;
use crate::check::check;
use crate::edit::Edit;
use crate::editor::Editor;
use crate::followed::Followed;
use crate::list::EditList;
use crate::settled::Settled;
use crate::stroke::{Action, Stroke};
use crate::targets::Targets;

/// Removals from one layer in a square of this many steps are tried together.
const REMOVAL_SQUARE: f64 = 256.0;

/// An ordered list of edits to one graph, which any thread may read or change. Every executor that it is given must run
/// that graph. Its lock is never held while a stage runs.
#[derive(Default)]
pub struct History {
    list: RwLock<EditList>,
    settled: Settled,
    followed: Followed,
}

/// The list itself.
impl History {
    /// Reads a file of edits, and reports every fault in it. It comes with a warning if they were saved from another world.
    pub fn load(graph: &Graph, files: &dyn Files, path: &Path) -> Result<(Self, Option<Problem>)> {
        let targets = Targets::of(graph);
        let step = graph.world().step;
        let mut list = EditList::default();
        let take = |edit: Edit| check(&edit, &targets, &list).map(|stroke| list.push(&edit, stroke, step));
        let saved_from = read_edits(files, path, take)?;
        let own = format!("{:032x}", graph.fingerprint());
        let warning = saved_from.filter(|world| world.value != own).map(|world| {
            world.problem(&ecotone_core::Error::new(format!(
                "these edits were saved from another world, so they may not fit; the seed, the pipeline or a stage has changed. This one is \"{own}\""
            )))
        });
        Ok((Self { list: RwLock::new(list), ..Self::default() }, warning))
    }

    /// Adds an edit to the end of the list.
    pub fn apply(&self, executor: &Executor, edit: Edit) -> Result<Changes> {
        let step = executor.graph().world().step;
        let mut list = self.write();
        let stroke = check(&edit, &Targets::of(executor.graph()), &list).map_err(|error| {
            let field = error.field().map(|field| format!(", field `{field}`")).unwrap_or_default();
            Error::Request(format!("`{edit}`{field}: {error}"))
        })?;
        list.push(&edit, stroke, step);
        drop(list);
        Ok(self.changes(executor, stroke))
    }

    /// Takes the last edit off the list, if there is one.
    pub fn undo(&self, executor: &Executor) -> Option<(Edit, Changes)> {
        let (edit, stroke) = self.write().pop(executor.graph().world().step)?;
        Some((edit, self.changes(executor, stroke)))
    }

    /// The edits, in order.
    pub fn edits(&self) -> Vec<Edit> {
        self.read().edits().collect()
    }

    /// The text of a file that [`History::load`] reads.
    pub fn to_ron(&self, graph: &Graph) -> String {
        self.read().to_ron(graph.fingerprint())
    }

    /// A hash of the edits. `None` if there are none.
    pub fn fingerprint(&self) -> Option<u128> {
        self.read().fingerprint()
    }

    /// [`Graph::key_of`], with the edits that reach the port, if any do, and all that they act on.
    pub fn key_of(&self, graph: &Graph, port: Port) -> u128 {
        let targets = Targets::of(graph);
        let reaches = |stroke: &Stroke| targets.changed_area(stroke, port, graph.world().step).is_some();
        let Some(edits) = self.read().fingerprint_where(reaches) else { return graph.key_of(port) };
        let mut hasher = Hasher::default();
        for target in
            [Some(port), targets.ground, targets.biomes, targets.water, targets.holes, targets.volume]
        {
            hasher.number(target.map_or(0, |target| graph.key_of(target)));
        }
        hasher.text(graph.role_of(port).map_or("", Role::name)).number(edits).finish()
    }

    /// A number that every edit and every undo raises. If it is the same after some work, that work saw one list.
    pub fn revision(&self) -> u64 {
        self.read().revision()
    }

    fn read(&self) -> RwLockReadGuard<'_, EditList> {
        self.list.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, EditList> {
        self.list.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// It looks only at the strokes that bear on this one, so that a long run of edits takes linear time.
    fn changes(&self, executor: &Executor, stroke: Stroke) -> Changes {
        let world = executor.graph().world();
        let strokes = if stroke.moves_ground() {
            self.read().earthworks_around(stroke.area(), world)
        } else {
            Vec::new()
        };
        Changes::new(
            Editor::new(executor, &self.settled, strokes.into_iter(), &[], stroke.area(), world.step),
            stroke,
        )
    }
}

/// Making areas.
impl History {
    /// Makes some outputs over one window, with the edits.
    pub fn piece(&self, executor: &Executor, outputs: &[String], window: Window) -> Result<Layers> {
        executor.piece(outputs, window, &|ports, step, window| self.evaluate(executor, ports, step, window))
    }

    /// Brings layers up to date with a change, making only the changed areas again. Returns whether it touched them.
    pub fn refresh(&self, executor: &Executor, layers: &mut Layers, changes: &Changes) -> Result<bool> {
        // At another step than the world's, the strokes have to be joined anew.
        let (area, step) = (changes.stroke.area(), executor.graph().world().step);
        let editor = match layers.window().grid.step == step {
            true => Editor::new(executor, &self.settled, std::iter::empty(), &[], area, step),
            false => self.editor(executor, &[], area, step),
        };
        // Outputs that changed in the same window are made together, and share what they read.
        let mut groups: Vec<(Window, Vec<String>)> = Vec::new();
        for (name, layer) in layers.iter() {
            for part in changes.windows(&editor, executor.graph().port(name)?, layer, layers.window()) {
                match groups.iter_mut().find(|(own, _)| *own == part) {
                    Some((_, names)) => names.push(name.to_owned()),
                    None => groups.push((part, vec![name.to_owned()])),
                }
            }
        }
        for (part, names) in &groups {
            layers.patch(&self.piece(executor, names, *part)?);
        }
        Ok(!groups.is_empty())
    }

    /// The places in the list of the removals whose instance does not exist. With an area, only those in it are looked at.
    pub fn stale(&self, executor: &Executor, area: Option<Rect>) -> Result<Vec<usize>> {
        let side = REMOVAL_SQUARE * executor.graph().world().step;
        let mut groups: BTreeMap<(Port, [i64; 2]), Vec<Stroke>> = BTreeMap::new();
        for stroke in self.read().strokes() {
            if let Action::Remove(port, _) = stroke.action
                && area.is_none_or(|area| area.contains(stroke.x, stroke.y))
            {
                let square = [stroke.x, stroke.y].map(|at| floor(at / side));
                groups.entry((port, square)).or_default().push(stroke);
            }
        }
        executor.warm_up(groups.keys().map(|(port, _)| *port))?;

        // The first goes alone, and makes any region that all of them need.
        let groups: Vec<_> = groups.into_iter().collect();
        let (first, rest) = groups.split_at(groups.len().min(1));
        let mut stale = Vec::new();
        for batch in [first, rest] {
            let missed = batch.par_iter().map(|((port, _), removals)| self.missed(executor, *port, removals));
            stale.extend(missed.collect::<Result<Vec<_>>>()?.concat());
        }
        stale.sort_unstable();
        Ok(stale)
    }

    /// The numbers of those of some removals that meet no instance.
    fn missed(&self, executor: &Executor, port: Port, removals: &[Stroke]) -> Result<Vec<usize>> {
        let step = executor.graph().world().step;
        let area = removals.iter().fold(removals[0].area(), |area, stroke| area.union(stroke.area()));
        let editor = self.editor(executor, &[port], area, step);
        editor.make(&[port], Window::new(area.grow(step), step), step)?;
        let met = editor.removals_met.into_inner();
        Ok(removals.iter().map(|stroke| stroke.number).filter(|number| !met.contains(number)).collect())
    }

    /// The ports in a window, all made at `step`.
    fn evaluate(
        &self,
        executor: &Executor,
        ports: &[Port],
        step: f64,
        window: Window,
    ) -> Result<Vec<AnyLayer>> {
        let is_edited = self.read().len() > 0;
        match is_edited {
            true => self.editor(executor, ports, window.area, step).make(ports, window, step),
            false => executor.evaluate(ports, step, window, None),
        }
    }

    /// See [`Editor::new`].
    fn editor<'a>(&'a self, executor: &'a Executor, ports: &[Port], area: Rect, step: f64) -> Editor<'a> {
        let list = self.read();
        let editor = Editor::new(executor, &self.settled, list.strokes(), ports, area, step);
        Editor { followed: Some((list.revision(), &self.followed)), ..editor }
    }
}
