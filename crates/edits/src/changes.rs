//! Where making or undoing one edit changes a world.

use std::collections::BTreeMap;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Paths, Rect, Window};
use ecotone_engine::{Port, Result};

use crate::editor::Editor;
use crate::stroke::{Stroke, shifts};

/// Where making or undoing one edit changed a world. Outside these areas, no bit moved.
#[derive(Clone, Debug)]
pub struct Changes {
    pub(crate) stroke: Stroke,
    /// Where the water may have changed, at the world's own step.
    spill: Rect,
    areas: BTreeMap<String, Rect>,
    heights: Option<[f64; 2]>,
}

impl Changes {
    /// Each output that may have changed, and where, at the world's own step. In a wrapping world, the copies of
    /// an area change with it. A path that has moved counts from end to end.
    pub fn areas(&self) -> impl Iterator<Item = (&str, Rect)> {
        self.areas.iter().map(|(name, area)| (name.as_str(), *area))
    }

    /// The bottom and the top of the change to outputs with depth, if it is known to be less than all of them.
    pub fn heights(&self) -> Option<[f64; 2]> {
        self.heights
    }

    /// The editor must have the strokes around this one.
    pub(crate) fn new(editor: Editor<'_>, stroke: Stroke) -> Self {
        let graph = editor.targets.graph;
        let step = editor.step();
        let spill = editor.spill_area(&stroke, step);
        let is_dry = spill != stroke.area() && matches!(editor.is_near_water(spill), Ok(false));
        let spill = if is_dry { stroke.area() } else { spill };

        let mut changes = Self { stroke, spill, areas: BTreeMap::new(), heights: None };
        let mut is_deep = false;
        for (name, port) in graph.outputs() {
            let mut area = changes.area(&editor, *port, step);
            if let Some(own) = area.filter(|_| editor.targets.follows_ground(*port)) {
                area = whole_paths(&editor, *port, own).unwrap_or(Some(graph.world().extent()));
            }
            is_deep |= area.is_some() && graph.heights(*port).is_some();
            changes.areas.extend(area.map(|area| (name.clone(), area)));
        }
        changes.heights = is_deep.then(|| editor.changed_heights(&stroke)).flatten();
        changes
    }

    /// Where a port changed, when rasters are made at `step`.
    fn area(&self, editor: &Editor<'_>, port: Port, step: f64) -> Option<Rect> {
        let own = editor.targets.changed_area(&self.stroke, port, step)?;
        if !editor.targets.goes_by_water(port) {
            return Some(own);
        }
        let is_own_step = step == editor.step() || !editor.targets.graph.layer(port).raster;
        let spill = if is_own_step { self.spill } else { editor.spill_area(&self.stroke, step) };
        Some(own.union(spill.grow(own.x1 - self.stroke.area().x1)))
    }

    /// The parts of a port's `layer` in a window that have to be made again: one for each copy of the stroke.
    pub(crate) fn windows(
        &self,
        editor: &Editor<'_>,
        port: Port,
        layer: &AnyLayer,
        window: Window,
    ) -> Vec<Window> {
        let graph = editor.targets.graph;
        let wrap = graph.world().wrap;
        let Some(changed) = self.area(editor, port, window.grid.step) else { return Vec::new() };
        if let Some(paths) = layer.get::<Paths>() {
            let is_moved = paths.iter().any(|path| shifts(changed, path.bounds(), wrap).next().is_some());
            return Vec::from_iter(is_moved.then_some(window));
        }

        // The changed heights were worked out for the world's own step.
        let changed_heights = self.heights.filter(|_| window.grid.step == graph.world().step);
        let heights = window.heights_for(graph.heights(port)).map(|[bottom, top]| {
            let [low, high] = changed_heights.unwrap_or([bottom, top]);
            [bottom.max(low), top.min(high)]
        });
        if heights.is_some_and(|[bottom, top]| bottom >= top) {
            return Vec::new();
        }

        let copies = shifts(changed, window.area, wrap).map(|[east, north]| {
            Rect::new(changed.x0 + east, changed.y0 + north, changed.x1 + east, changed.y1 + north)
        });
        let parts = copies.map(|copy| window.over(copy.intersect(window.area)).with_heights(heights));
        parts.filter(|part| !part.area.is_empty()).collect()
    }
}

/// The box around those of a port's paths that touch an area, if any does.
fn whole_paths(editor: &Editor<'_>, port: Port, area: Rect) -> Result<Option<Rect>> {
    let paths: Paths = editor.plain(port, Window::new(area, editor.step()))?;
    Ok(paths.iter().map(|path| path.bounds().grow(editor.step())).reduce(|a, b| a.union(b)))
}
