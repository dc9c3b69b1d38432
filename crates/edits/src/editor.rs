//! Makes one window of an edited world.
//!
//! Flat rasters that follow from the ground, the water or the biomes are made again from the edited ones. Everything else is
//! made as if there were no edits, and then patched. That keeps each edit's effect small: a scatter that saw the
//! new ground would shuffle its neighbours for hundreds of metres.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Field, Grid, Instances, Layer, Paths, Rect, Volume, Weights, Window};
use ecotone_engine::{Error, Executor, Port, Result};

use crate::followed::Followed;
use crate::settled::Settled;
use crate::stroke::{self, Stroke};
use crate::targets::Targets;

/// Strokes this many steps beyond a change's spread are gathered too: more than any margin that the editor reads.
const GATHERING_MARGIN: f64 = 8.0;

pub(crate) struct Editor<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) targets: Targets<'a>,
    /// Those near the window, in order, with the copies that a wrapping world has.
    pub(crate) strokes: Vec<Stroke>,
    /// Every earthwork in the world, in order. Water and paths feel those from afar.
    pub(crate) earthworks: Rc<[Stroke]>,
    /// The numbers of the removals that met their instance.
    pub(crate) removals_met: RefCell<BTreeSet<usize>>,
    pub(crate) settled: &'a Settled,
    /// If it has a whole list of edits: that list's revision, and the paths that have followed it.
    pub(crate) followed: Option<(u64, &'a Followed)>,
}

impl<'a> Editor<'a> {
    /// One that has every stroke of a list which can change some ports in an area.
    pub(crate) fn new(
        executor: &'a Executor,
        settled: &'a Settled,
        list: impl Iterator<Item = Stroke> + Clone,
        ports: &[Port],
        area: Rect,
        step: f64,
    ) -> Self {
        let targets = Targets::of(executor.graph());
        let near = area.grow(margin(&targets, ports, step));
        let wrap = executor.graph().world().wrap;
        Self {
            strokes: list.clone().flat_map(|stroke| stroke.copies(near, wrap)).collect(),
            earthworks: list.filter(Stroke::is_earthwork).collect(),
            removals_met: RefCell::default(),
            settled,
            followed: None,
            executor,
            targets,
        }
    }

    /// One for the ground and the water in another area.
    pub(crate) fn over(&self, area: Rect) -> Self {
        Self {
            executor: self.executor,
            targets: self.targets.clone(),
            strokes: self.earthworks_in(area.grow(margin(&self.targets, &[], self.step()))),
            earthworks: Rc::clone(&self.earthworks),
            removals_met: RefCell::default(),
            settled: self.settled,
            followed: None,
        }
    }

    /// The earthworks in any area, in order, with their copies.
    pub(crate) fn earthworks_in(&self, area: Rect) -> Vec<Stroke> {
        self.earthworks
            .iter()
            .flat_map(|stroke| stroke.copies(area, self.executor.graph().world().wrap))
            .collect()
    }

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

    /// Runs the stages again, and hands them the edited ground, water and biomes.
    fn remake(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let hook = |reader: Option<usize>, port: Port, layer: AnyLayer| {
            Ok(match (layer.get::<Field>(), layer.get::<Weights>()) {
                _ if !self.targets.sees_edits(reader) => layer,
                (Some(ground), _) if Some(port) == self.targets.ground => {
                    AnyLayer::new(stroke::ground(ground, &self.strokes))
                }
                (Some(depths), _) if Some(port) == self.targets.pooled => AnyLayer::new(self.water(depths)?),
                (_, Some(biomes)) if Some(port) == self.targets.biomes => {
                    AnyLayer::new(stroke::biomes(biomes, &self.strokes))
                }
                _ => layer,
            })
        };
        self.executor.evaluate(ports, step, window, Some(&hook))
    }

    /// Makes the ports without edits, and then changes each by its own rule.
    fn patch(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let regrown = self.regrown(ports, window)?;
        let unedited = self.executor.evaluate(ports, step, window, None)?;
        let instances: Vec<&Instances> = unedited.iter().filter_map(AnyLayer::get).collect();
        let on_ground = instances.iter().any(|layer| !layer.is_in_volume());
        let footing = match instances.is_empty() {
            true => None,
            false => self.footing(Grid::cover(window.area, self.step()), on_ground)?,
        };
        let mut layers = Vec::new();
        for (port, layer) in ports.iter().zip(unedited) {
            layers.push(
                match (layer.get::<Paths>(), layer.get::<Field>(), layer.get::<Volume>(), layer.get()) {
                    (Some(paths), ..) if self.targets.follows_ground(*port) => {
                        AnyLayer::new(self.paths(*port, paths)?)
                    }
                    // No stroke reaches it here.
                    _ if self.strokes.is_empty() || self.targets.is_remade(*port) => layer,
                    (_, Some(holes), ..) if Some(*port) == self.targets.holes => {
                        AnyLayer::new(holes.zip(&self.opened(holes.grid())?, f32::max))
                    }
                    (_, _, Some(volume), _) => AnyLayer::new(self.volume(*port, volume)?),
                    (.., Some(instances)) => {
                        AnyLayer::new(self.instances(*port, instances, &regrown, footing.as_ref(), window)?)
                    }
                    _ => layer,
                },
            );
        }
        Ok(layers)
    }

    /// One layer as it is with no edits.
    pub(crate) fn plain<L: Layer>(&self, port: Port, window: Window) -> Result<L> {
        self.plain_all(&[port], window).map(|mut layers| layers.remove(0))
    }

    /// The same for several of one type.
    pub(crate) fn plain_all<L: Layer>(&self, ports: &[Port], window: Window) -> Result<Vec<L>> {
        self.executor.warm_up(ports.iter().copied())?;
        self.executor.evaluate(ports, window.grid.step, window, None)?.iter().map(typed).collect()
    }

    /// One layer with the edits.
    pub(crate) fn edited<L: Layer>(&self, port: Port, window: Window) -> Result<L> {
        self.executor.warm_up([port])?;
        typed(&self.make(&[port], window, window.grid.step)?[0])
    }

    /// The smallest area around the strokes that pass a test and reach into `area`.
    pub(crate) fn around(&self, area: Rect, test: impl Fn(&Stroke) -> bool) -> Option<Rect> {
        let areas = self.strokes.iter().filter(|stroke| test(stroke)).map(Stroke::area);
        areas.filter(|own| !own.intersect(area).is_empty()).reduce(|a, b| a.union(b))
    }

    /// The ground before any edit, on the part of a grid that edits move or hollow. `None` if there is no such part.
    pub(crate) fn touched_ground(&self, grid: Grid, margin: usize) -> Result<Option<Field>> {
        let around = self.around(grid.grow(1 + margin).area(), Stroke::is_earthwork);
        let part = around.map(|area| Grid::cover(area, grid.step).grow(margin).intersect(grid));
        let part = part.filter(|part| !part.is_empty()).zip(self.targets.ground);
        part.map(|(part, port)| self.plain(port, part.into())).transpose()
    }
}

/// The metres around an area in which strokes bear on some ports, or on the water that their instances stand in.
fn margin(targets: &Targets<'_>, ports: &[Port], step: f64) -> f64 {
    let spreads = ports.iter().chain(&targets.water).filter_map(|port| targets.max_spread(*port, step));
    spreads.fold(0.0, f64::max) + GATHERING_MARGIN * step
}

fn typed<L: Layer>(layer: &AnyLayer) -> Result<L> {
    layer.get().cloned().ok_or_else(|| Error::Request(format!("expected a {}", L::NAME)))
}
