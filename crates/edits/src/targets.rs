//! Which of a world's outputs an edit acts on, and how far the change spreads.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ecotone_core::{Grid, Instances, Paths, Rect, Volume};
use ecotone_engine::{Graph, Port, Role};

use crate::stroke::{Action, Stroke};

/// The steps beyond a stroke in which a flat layer can change, since instances interpolate between samples.
const FLAT_MARGIN: f64 = 2.0;
/// The same for a volume, whose densities reach three steps and which holds one beyond its box; and for digging, which
/// opens the ground two steps beyond its ball.
pub(crate) const VOLUME_MARGIN: f64 = 5.0;

/// The outputs that edits act on.
#[derive(Clone)]
pub(crate) struct Targets<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) ground: Option<Port>,
    pub(crate) biomes: Option<Port>,
    pub(crate) water: Option<Port>,
    /// The water, unless the pipeline works that out from the ground. It is then left to find its level.
    pub(crate) pooled: Option<Port>,
    pub(crate) holes: Option<Port>,
    pub(crate) volume: Option<Port>,
    /// For each stage, whether the ground follows from it. Those see no edit, so painting leaves the ground alone.
    before_ground: Vec<bool>,
    /// What [`Targets::spread`] has found, by source, port and step. Without it, a graph of diamonds takes for ever.
    spreads: RefCell<BTreeMap<(Port, Port, u64), Option<f64>>>,
}

impl<'a> Targets<'a> {
    pub(crate) fn of(graph: &'a Graph) -> Self {
        // An edit that needs a role which two layers could play has been refused.
        let holder = |role: Role| graph.holder(role).ok().flatten();
        let ground = holder(Role::Ground);
        let mut targets = Self {
            graph,
            ground,
            biomes: holder(Role::Biomes),
            water: holder(Role::Water),
            pooled: None,
            holes: holder(Role::Holes),
            volume: graph.roles().get(Role::Volume).map(|output| graph.outputs()[output]),
            before_ground: graph.upstream(ground.map(|port| port.stage), |_| false),
            spreads: RefCell::default(),
        };
        targets.pooled =
            targets.water.filter(|water| targets.spread(ground, *water, graph.world().step).is_none());
        targets
    }

    /// Whether a stage, or with `None` the request itself, reads edited layers.
    pub(crate) fn sees_edits(&self, reader: Option<usize>) -> bool {
        reader.is_none_or(|stage| !self.before_ground[stage])
    }

    /// How many metres the declared reaches spread a change to `source` on its way to `port`. `None` if it never gets
    /// there. Cached stages stop it, so that an edit never costs an erosion.
    fn spread(&self, source: Option<Port>, port: Port, step: f64) -> Option<f64> {
        let source = source?;
        let node = self.graph.node(port.stage);
        if port == source {
            return Some(0.0);
        }
        if self.before_ground[port.stage] || node.is_cached() {
            return None;
        }
        if let Some(known) = self.spreads.borrow().get(&(source, port, step.to_bits())) {
            return *known;
        }
        let through_inputs = node.reads.iter().filter_map(|(input, reach)| {
            // What is read for the one sample at the origin ends as far east as the input reaches.
            let read = reach.grid(Grid { step, x0: 0, y0: 0, width: 1, height: 1 })?.grow(1);
            Some(read.area().x1 + self.spread(Some(source), *input, read.step)?)
        });
        let metres = through_inputs.reduce(f64::max);
        self.spreads.borrow_mut().insert((source, port, step.to_bits()), metres);
        metres
    }

    /// How far a change to the ground, the water or the biomes spreads, if the port is made again from them.
    pub(crate) fn max_spread(&self, port: Port, step: f64) -> Option<f64> {
        let is_flat_raster = self.graph.layer(port).raster && self.graph.node(port.stage).depth().is_none();
        let sources = [self.ground, self.pooled, self.biomes].into_iter().filter(|_| is_flat_raster);
        sources.filter_map(|source| self.spread(source, port, step)).reduce(f64::max)
    }

    /// Whether a port is made again from the edited ground, water and biomes. Every other is made without edits, and patched.
    pub(crate) fn is_remade(&self, port: Port) -> bool {
        self.max_spread(port, self.graph.world().step).is_some()
    }

    /// Whether a port holds instances on the ground that go by the biomes.
    pub(crate) fn regrows(&self, port: Port) -> bool {
        self.graph.layer(port).is::<Instances>()
            && self.graph.node(port.stage).depth().is_none()
            && self.spread(self.biomes, port, self.graph.world().step).is_some()
    }

    /// Whether a port holds paths that lie on the ground. Any may, unless their stage says that they have no role.
    pub(crate) fn follows_ground(&self, port: Port) -> bool {
        let node = self.graph.node(port.stage);
        let is_apart =
            self.graph.role_of(port).is_none() && node.kind.roles().get(port.output) == Some(&None);
        self.graph.layer(port).is::<Paths>() && node.depth().is_none() && !is_apart
    }

    /// Whether a port changes wherever the water does.
    pub(crate) fn goes_by_water(&self, port: Port) -> bool {
        let is_on_ground =
            self.graph.layer(port).is::<Instances>() && self.graph.node(port.stage).depth().is_none();
        let is_made_from_it =
            self.is_remade(port) && self.spread(self.pooled, port, self.graph.world().step).is_some();
        is_on_ground || is_made_from_it || self.follows_ground(port)
    }

    /// An area outside which a stroke changes nothing of a port, when rasters are made at `step`. Water that it lets into
    /// other strokes, and the rest of the paths that it moves, lie beyond that.
    pub(crate) fn changed_area(&self, stroke: &Stroke, port: Port, step: f64) -> Option<Rect> {
        let spread = match stroke.action {
            _ if !self.is_remade(port) => self.is_patched_by(stroke, port).then_some(0.0),
            Action::Paint(_) => self.spread(self.biomes, port, step),
            _ if stroke.moves_ground() => [self.ground, self.pooled]
                .into_iter()
                .filter_map(|source| self.spread(source, port, step))
                .reduce(f64::max),
            _ => None,
        }?;
        let layer = self.graph.layer(port);
        let is_deep = layer.is::<Volume>() || matches!(stroke.action, Action::Hollow(_));
        let steps = if is_deep { VOLUME_MARGIN } else { FLAT_MARGIN };
        let margin = steps * if layer.raster { step } else { self.graph.world().step };
        Some(stroke.area().grow(spread + margin))
    }

    fn is_patched_by(&self, stroke: &Stroke, port: Port) -> bool {
        let layer = self.graph.layer(port);
        let is_holes = Some(port) == self.holes && self.volume.is_some();
        let is_dug = layer.is::<Instances>() || layer.is::<Volume>() || is_holes;
        match stroke.action {
            Action::Add(own, ..) | Action::Remove(own, _) => own == port,
            Action::Paint(_) => self.regrows(port),
            Action::Hollow(_) | Action::Shift(_) | Action::Flatten(_) | Action::Crater(_) => {
                is_dug || self.follows_ground(port)
            }
        }
    }
}
