//! Makes one window of an edited world.
//!
//! Flat rasters that follow from the ground or the biomes are made again from the edited ones. Everything else is
//! made as if there were no edits, and then patched. That keeps each edit's effect small: a scatter that saw the
//! new ground would shuffle its neighbours for hundreds of metres.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Field, Grid, Instances, Layer, Rect, Volume, Weights, Window};
use ecotone_engine::{Error, Executor, Port, Result};

use crate::stroke::{self, Action, Stroke};
use crate::targets::Targets;

pub(crate) struct Editor<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) targets: Targets<'a>,
    /// In order, with the copies that a wrapping world has.
    pub(crate) strokes: Vec<Stroke>,
    /// The numbers of the removals that met their instance.
    pub(crate) removals_met: RefCell<BTreeSet<usize>>,
}

impl Editor<'_> {
    /// The ports in a window, all made at `step`.
    pub(crate) fn make(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let needs_remaking = |port: &Port| self.targets.is_remade(*port) && self.touches(*port, window, step);
        let (remade, patched): (Vec<Port>, Vec<Port>) = ports.iter().partition(|port| needs_remaking(port));
        let mut remade = self.remake(&remade, window, step)?.into_iter();
        let mut patched = self.patch(&patched, window, step)?.into_iter();
        Ok(ports
            .iter()
            .filter_map(|port| if needs_remaking(port) { remade.next() } else { patched.next() })
            .collect())
    }

    /// The world's own step.
    pub(crate) fn step(&self) -> f64 {
        self.executor.graph().world().step
    }

    fn touches(&self, port: Port, window: Window, step: f64) -> bool {
        let mut changed =
            self.strokes.iter().filter_map(|stroke| self.targets.changed_area(stroke, port, step));
        changed.any(|area| !area.intersect(window.area).is_empty())
    }

    /// Runs the stages again, and hands them the edited ground and biomes.
    fn remake(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let hook = |reader: Option<usize>, port: Port, layer: AnyLayer| match (
            layer.get::<Field>(),
            layer.get::<Weights>(),
        ) {
            _ if !self.targets.sees_edits(reader) => layer,
            (Some(ground), _) if Some(port) == self.targets.ground => {
                AnyLayer::new(stroke::ground(ground, &self.strokes))
            }
            (_, Some(biomes)) if Some(port) == self.targets.biomes => {
                AnyLayer::new(stroke::biomes(biomes, &self.strokes))
            }
            _ => layer,
        };
        self.executor.evaluate(ports, step, window, Some(&hook))
    }

    /// Makes the ports without edits, and then changes each by its own rule.
    fn patch(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let regrown = self.regrown(ports, window)?;
        let unedited = self.executor.evaluate(ports, step, window, None)?;
        let footing = self.footing(&unedited, window)?;
        let mut layers = Vec::new();
        for (port, layer) in ports.iter().zip(unedited) {
            layers.push(match (layer.get::<Field>(), layer.get::<Volume>(), layer.get::<Instances>()) {
                // No stroke reaches it here.
                _ if self.targets.is_remade(*port) => layer,
                (Some(depths), ..) if Some(*port) == self.targets.water => AnyLayer::new(self.water(depths)?),
                (Some(holes), ..) if Some(*port) == self.targets.holes => {
                    AnyLayer::new(holes.zip(&self.opened(holes.grid())?, f32::max))
                }
                (_, Some(volume), _) => AnyLayer::new(self.volume(*port, volume)?),
                (.., Some(instances)) => {
                    AnyLayer::new(self.instances(*port, instances, &regrown, footing.as_ref(), window)?)
                }
                _ => layer,
            });
        }
        Ok(layers)
    }

    /// One layer as it is with no edits.
    pub(crate) fn plain<L: Layer>(&self, port: Port, window: Window) -> Result<L> {
        self.executor.warm_up([port])?;
        let layer = self.executor.evaluate(&[port], window.grid.step, window, None)?.pop();
        layer
            .and_then(|layer| layer.get().cloned())
            .ok_or_else(|| Error::Request(format!("expected a {}", L::NAME)))
    }

    /// The smallest area around the strokes that pass a test and reach into `area`.
    pub(crate) fn around(&self, area: Rect, test: impl Fn(&Stroke) -> bool) -> Option<Rect> {
        let areas = self.strokes.iter().filter(|stroke| test(stroke)).map(Stroke::area);
        areas.filter(|own| !own.intersect(area).is_empty()).reduce(|a, b| a.union(b))
    }

    /// The ground before any edit, on the part of a grid that edits move or hollow. `None` if there is no such part.
    pub(crate) fn touched_ground(&self, grid: Grid, margin: usize) -> Result<Option<Field>> {
        let is_earthwork =
            |stroke: &Stroke| stroke.moves_ground() || matches!(stroke.action, Action::Hollow(_));
        let around = self.around(grid.grow(1 + margin).area(), is_earthwork);
        let part = around.map(|area| Grid::cover(area, grid.step).grow(margin).intersect(grid));
        let part = part.filter(|part| !part.is_empty()).zip(self.targets.ground);
        part.map(|(part, port)| self.plain(port, part.into())).transpose()
    }

    /// Water keeps its surface, and the sea fills what is lowered under it.
    fn water(&self, depths: &Field) -> Result<Field> {
        let Some(before) = self.touched_ground(depths.grid(), 0)? else { return Ok(depths.clone()) };
        let (after, sea) = (stroke::ground(&before, &self.strokes), self.executor.graph().world().sea_level);
        let surfaces = before
            .zip(depths, |ground, depth| if depth > 0.0 { ground + depth } else { sea.unwrap_or(f32::MIN) });
        let changed = after.zip(&before, |after, before| (after != before).then_some(after));
        let changed = changed.zip(&surfaces, |after, surface| after.map(|after| (surface - after).max(0.0)));
        let patch = changed.zip(depths, |changed, depth| changed.unwrap_or(depth));
        Ok(Field::stitch(&[depths, &patch], depths.grid().into()))
    }
}
