//! Which of a world's outputs an edit acts on, and how far the change carries.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ecotone_core::{Field, Grid, Instances, Layer, Rect, Volume, Weights};

use super::stroke::{Action, Stroke};
use crate::World;
use crate::world::Port;

/// The outputs that edits know by name.
pub(super) struct Roles {
    pub(super) ground: Option<Port>,
    pub(super) biomes: Option<Port>,
    pub(super) water: Option<Port>,
    pub(super) holes: Option<Port>,
    /// The first, if there are several.
    pub(super) volume: Option<Port>,
    /// For each stage, whether the ground follows from it. Those see no edit, so painting leaves the ground alone.
    before_ground: Vec<bool>,
    carried: RefCell<BTreeMap<(Port, Port, u64), Option<f64>>>,
}

impl Roles {
    pub(super) fn of(world: &World) -> Self {
        let named = |name: &str, layer: &str| {
            world.outputs.get(name).copied().filter(|port| world.layer(*port).name == layer)
        };
        let (ground, mut before_ground) = (named("height", Field::NAME), vec![false; world.nodes.len()]);
        ground.inspect(|port| before_ground[port.stage] = true);
        for stage in world.order.iter().rev() {
            if before_ground[*stage] {
                world.nodes[*stage].reads.iter().for_each(|(port, _)| before_ground[port.stage] = true);
            }
        }
        Self {
            ground,
            biomes: named("biomes", Weights::NAME),
            water: named("water", Field::NAME),
            holes: named("holes", Field::NAME),
            volume: world.outputs.values().copied().find(|port| world.layer(*port).is::<Volume>()),
            before_ground,
            carried: RefCell::default(),
        }
    }

    /// Whether a stage, or with `None` the request itself, reads edited layers.
    pub(super) fn sees_edits(&self, reader: Option<usize>) -> bool {
        reader.is_none_or(|stage| !self.before_ground[stage])
    }

    /// How many metres the declared reaches carry a change to `source` on its way to `port`. `None` if it never gets there.
    fn carry(&self, world: &World, source: Option<Port>, port: Port, step: f64) -> Option<f64> {
        let (source, node) = (source?, &world.nodes[port.stage]);
        if port == source || self.before_ground[port.stage] || node.work.region().is_some() {
            return (port == source).then_some(0.0);
        }
        if let Some(known) = self.carried.borrow().get(&(source, port, step.to_bits())) {
            return *known;
        }
        let through = node.reads.iter().filter_map(|(input, reach)| {
            let read = reach.grid(Grid { step, x0: 0, y0: 0, width: 1, height: 1 })?.grow(1);
            Some(read.area().x1 + self.carry(world, Some(source), *input, read.step)?)
        });
        let metres = through.reduce(f64::max);
        self.carried.borrow_mut().insert((source, port, step.to_bits()), metres);
        metres
    }

    /// How far a change to the ground or the biomes carries, if the port is made again from them.
    pub(super) fn farthest(&self, world: &World, port: Port, step: f64) -> Option<f64> {
        let is_flat = world.layer(port).raster && world.nodes[port.stage].work.heights.is_none();
        let sources = [self.ground, self.biomes].into_iter().filter(|_| is_flat);
        sources.filter_map(|source| self.carry(world, source, port, step)).reduce(f64::max)
    }

    pub(super) fn is_remade(&self, world: &World, port: Port) -> bool {
        self.farthest(world, port, world.about.world.step).is_some()
    }

    /// Whether a port holds things on the ground that go by the biomes.
    pub(super) fn regrows(&self, world: &World, port: Port) -> bool {
        world.layer(port).is::<Instances>()
            && world.nodes[port.stage].work.heights.is_none()
            && self.carry(world, self.biomes, port, world.about.world.step).is_some()
    }

    /// An area outside which a stroke changes nothing of a port, when rasters are made at `step`.
    pub(super) fn changed(&self, world: &World, stroke: &Stroke, port: Port, step: f64) -> Option<Rect> {
        let (layer, is_remade) = (world.layer(port), self.is_remade(world, port));
        let (is_instances, is_volume) = (layer.is::<Instances>(), layer.is::<Volume>());
        let is_holes = Some(port) == self.holes && self.volume.is_some();
        let patched = |holds: bool| (holds && !is_remade).then_some(0.0);
        let carried = match stroke.action {
            Action::Add(own, ..) | Action::Remove(own, _) => patched(own == port),
            Action::Paint(_) if is_remade => self.carry(world, self.biomes, port, step),
            Action::Paint(_) => patched(self.regrows(world, port)),
            Action::Hollow(_) => patched(is_instances || is_volume || is_holes),
            _ if is_remade => self.carry(world, self.ground, port, step),
            _ => patched(is_instances || is_volume || is_holes || Some(port) == self.water),
        };
        // Instances interpolate between samples. A volume's densities reach three, and it holds one beyond its box.
        // Digging opens the ground two beyond its ball.
        let steps = if is_volume || matches!(stroke.action, Action::Hollow(_)) { 5.0 } else { 2.0 };
        let rim = steps * if layer.raster { step } else { world.about.world.step };
        Some(stroke.area().grow(carried? + rim))
    }
}
