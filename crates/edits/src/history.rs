//! The edits of one world: making and undoing them, and making areas with them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ecotone_core::host::AnyLayer;
use ecotone_core::math::floor;
use ecotone_core::{Rect, Window};
use ecotone_engine::{Error, Executor, Graph, Hasher, Layers, Port, Result};
use ecotone_pipeline::Files;
use rayon::prelude::*;

use crate::check::check;
use crate::edit::{self, Edit};
use crate::editor::Editor;
use crate::list::EditList;
use crate::stroke::{Action, Stroke};
use crate::targets::Targets;

/// Strokes this many steps beyond a change's spread are gathered too: more than any margin that the editor reads.
const GATHERING_MARGIN: f64 = 8.0;
/// Removals from one layer in a square of this many steps are tried together.
const REMOVAL_SQUARE: f64 = 256.0;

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

/// An ordered list of edits to one graph, which any thread may read or change. Every executor that it is given must run
/// that graph. Its lock is never held while a stage runs.
#[derive(Default)]
pub struct History(RwLock<EditList>);

/// The list itself.
impl History {
    /// Reads a file of edits, and reports every fault in it.
    pub fn load(graph: &Graph, files: &dyn Files, path: &Path) -> Result<Self> {
        let targets = Targets::of(graph);
        let mut list = EditList::default();
        let mut problems = Vec::new();
        for (edit, written) in edit::read(files, path)? {
            match check(&edit, &targets, &list) {
                Ok(stroke) => list.push(edit, stroke),
                Err(error) => problems.push(written.problem(&error)),
            }
        }
        if problems.is_empty() { Ok(Self(RwLock::new(list))) } else { Err(Error::Load(problems)) }
    }

    /// Adds an edit to the end of the list.
    pub fn apply(&self, executor: &Executor, edit: Edit) -> Result<Changes> {
        let mut list = self.write();
        let stroke = check(&edit, &Targets::of(executor.graph()), &list).map_err(|error| {
            let field = error.field().map(|field| format!(", field `{field}`")).unwrap_or_default();
            Error::Request(format!("`{edit}`{field}: {error}"))
        })?;
        list.push(edit, stroke);
        drop(list);
        Ok(self.changes(executor, stroke))
    }

    /// Takes the last edit off the list, if there is one.
    pub fn undo(&self, executor: &Executor) -> Option<(Edit, Changes)> {
        let (edit, stroke) = self.write().pop()?;
        Some((edit, self.changes(executor, stroke)))
    }

    /// The edits, in order.
    pub fn edits(&self) -> Vec<Edit> {
        self.read().edits().cloned().collect()
    }

    /// The text of a file that [`History::load`] reads.
    pub fn to_ron(&self) -> String {
        edit::to_ron(self.read().edits())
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
        hasher.number(edits).finish()
    }

    /// A number that every edit and every undo raises. If it is the same after some work, that work saw one list.
    pub fn revision(&self) -> u64 {
        self.read().revision()
    }

    fn read(&self) -> RwLockReadGuard<'_, EditList> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, EditList> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn changes(&self, executor: &Executor, stroke: Stroke) -> Changes {
        let graph = executor.graph();
        let step = graph.world().step;
        let targets = Targets::of(graph);
        let mut areas = BTreeMap::new();
        let mut is_deep = false;
        for (name, port) in graph.outputs() {
            if let Some(area) = targets.changed_area(&stroke, *port, step) {
                areas.insert(name.clone(), area);
                is_deep |= graph.heights(*port).is_some();
            }
        }
        let heights = is_deep
            .then(|| self.editor(executor, &[], stroke.area(), step).changed_heights(&stroke))
            .flatten();
        Changes { stroke, areas, heights }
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
        let targets = Targets::of(executor.graph());
        // Outputs that changed in the same window are made together, and share what they read.
        let mut groups: Vec<(Window, Vec<String>)> = Vec::new();
        for (name, _) in layers.iter() {
            for part in changed_windows(&targets, targets.graph.port(name)?, layers.window(), changes) {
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
        match is_edited.then(|| self.editor(executor, ports, window.area, step)) {
            Some(editor) if !editor.strokes.is_empty() => editor.make(ports, window, step),
            _ => executor.evaluate(ports, step, window, None),
        }
    }

    /// An editor that has every stroke which can change some ports in an area.
    fn editor<'a>(&self, executor: &'a Executor, ports: &[Port], area: Rect, step: f64) -> Editor<'a> {
        let targets = Targets::of(executor.graph());
        let spread = ports.iter().filter_map(|port| targets.max_spread(*port, step)).fold(0.0, f64::max);
        let near = area.grow(spread + GATHERING_MARGIN * step);
        let strokes = self
            .read()
            .strokes()
            .flat_map(|stroke| stroke.copies(near, executor.graph().world().wrap))
            .collect();
        Editor { executor, targets, strokes, removals_met: Default::default() }
    }
}

/// The parts of a window in which a port changed: one for each copy of the stroke.
fn changed_windows(targets: &Targets<'_>, port: Port, window: Window, changes: &Changes) -> Vec<Window> {
    let world = targets.graph.world();
    let stroke = changes.stroke;
    let Some(changed) = targets.changed_area(&stroke, port, window.grid.step) else { return Vec::new() };

    // The changed heights were worked out for the world's own step.
    let changed_heights = changes.heights.filter(|_| window.grid.step == world.step);
    let heights = window.heights_for(targets.graph.heights(port)).map(|[bottom, top]| {
        let [low, high] = changed_heights.unwrap_or([bottom, top]);
        [bottom.max(low), top.min(high)]
    });
    if heights.is_some_and(|[bottom, top]| bottom >= top) {
        return Vec::new();
    }

    let margin = changed.x1 - stroke.area().x1;
    let copies = stroke.copies(window.area.grow(margin), world.wrap);
    let parts =
        copies.map(|copy| window.over(copy.area().grow(margin).intersect(window.area)).with_heights(heights));
    parts.filter(|part| !part.area.is_empty()).collect()
}
