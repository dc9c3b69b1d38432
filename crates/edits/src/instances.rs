//! What edits do to instances.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::host::AnyLayer;
use ecotone_core::math::{floor, length};
use ecotone_core::{Field, Grid, Instance, Instances, Layer, Look, Mix, Rect, Weights, Window};
use ecotone_engine::{Port, Result};

use crate::editor::Editor;
use crate::stroke::{self, Action, PAINTED, Stroke};

/// An instance in a volume stands if it lies this many steps under the ground that an edit moves.
const SAFE_DEPTH: f32 = 3.0;
/// The metres of northing that share a list, so that an edit looks through few instances.
const STRIP: f64 = 4.0;

/// By layer and biome: what would grow around the strokes that paint it, if it were everywhere. That depends on
/// no edit, so one stroke changes nothing under another.
pub(crate) type Regrown = BTreeMap<(Port, u16), Instances>;

/// The ground that instances stand on, where edits touch it.
pub(crate) struct Footing {
    before: Field,
    after: Field,
    /// `None` unless some instances stand on the ground.
    opened: Option<Field>,
}

impl Footing {
    /// The ground under an instance, before and after the edits. `None` where they do not come near it.
    fn under(&self, it: &Instance) -> Option<(f32, f32)> {
        let is_near = self.before.grid().area().contains(it.x, it.y);
        is_near.then(|| (self.before.sample(it.x, it.y), self.after.sample(it.x, it.y)))
    }

    /// An instance moved up or down with the ground. One that stood exactly on it still does.
    fn follow(&self, mut it: Instance) -> Instance {
        if let Some((before, after)) = self.under(&it) {
            it.z = if it.z == before { after } else { it.z + (after - before) };
        }
        it
    }

    /// Whether what an instance stands on is still there.
    fn bears(&self, it: &Instance, in_volume: bool) -> bool {
        self.under(it).is_none_or(|(before, after)| match self.opened.as_ref().filter(|_| !in_volume) {
            Some(opened) => opened.sample(it.x, it.y) == 0.0,
            None => before == after || it.z < before.min(after) - SAFE_DEPTH * self.before.grid().step as f32,
        })
    }
}

impl Editor<'_> {
    /// Grows each painted biome around its strokes, for the ports that go by the biomes.
    pub(crate) fn regrown(&self, ports: &[Port], window: Window) -> Result<Regrown> {
        let ports: Vec<Port> = ports.iter().copied().filter(|port| self.targets.regrows(*port)).collect();
        let class =
            |stroke: &Stroke| if let Action::Paint(class) = stroke.action { Some(class) } else { None };
        let mut regrown = Regrown::new();
        for painted in self.strokes.iter().filter_map(class).collect::<BTreeSet<_>>() {
            let Some(area) = self.around(window.area, |stroke| class(stroke) == Some(painted)) else {
                continue;
            };
            let hook = |reader: Option<usize>, port: Port, layer: AnyLayer| match layer.get::<Weights>() {
                Some(own) if Some(port) == self.targets.biomes && self.targets.sees_edits(reader) => {
                    AnyLayer::new(Weights::new(own.legend().clone(), own.mixes().map(|_| Mix::pure(painted))))
                }
                _ => layer,
            };
            let layers = self.executor.evaluate(&ports, self.step(), window.intersect(area), Some(&hook))?;
            regrown.extend(
                ports
                    .iter()
                    .zip(layers)
                    .filter_map(|(port, it)| Some(((*port, painted), it.get().cloned()?))),
            );
        }
        Ok(regrown)
    }

    /// The ground that the instances among some layers of a window stand on. `None` if there are none, or no edit touches it.
    pub(crate) fn footing(&self, layers: &[AnyLayer], window: Window) -> Result<Option<Footing>> {
        let instances: Vec<&Instances> = layers.iter().filter_map(AnyLayer::get).collect();
        if instances.is_empty() {
            return Ok(None);
        }
        let grid = Grid::cover(window.area, self.step()).grow(1);
        let Some(before) = self.touched_ground(grid, 3)? else { return Ok(None) };
        let on_ground = instances.iter().any(|layer| !layer.is_in_volume());
        let opened = on_ground.then(|| self.opened(before.grid())).transpose()?;
        Ok(Some(Footing { after: stroke::ground(&before, &self.strokes), opened, before }))
    }

    /// A layer of instances after the strokes, each in its turn.
    pub(crate) fn instances(
        &self,
        port: Port,
        before: &Instances,
        regrown: &Regrown,
        footing: Option<&Footing>,
        window: Window,
    ) -> Result<Instances> {
        let in_volume = before.is_in_volume();
        let mut population = Population::new(before, footing.filter(|_| !in_volume), self.step());
        for stroke in &self.strokes {
            match stroke.action {
                Action::Hollow(z) if in_volume => population.dig(stroke, z),
                Action::Paint(class) => {
                    regrown.get(&(port, class)).into_iter().for_each(|grown| population.paint(stroke, grown))
                }
                Action::Add(own, instance, has_height)
                    if own == port && window.area.contains(stroke.x, stroke.y) =>
                {
                    population.add(self.place(instance, stroke, has_height)?, has_height);
                }
                Action::Remove(own, id) if own == port && population.remove_by_id(stroke, id) => {
                    self.removals_met.borrow_mut().insert(stroke.number);
                }
                _ if stroke.moves_ground() && !in_volume => population.clear_tufts(stroke, before),
                _ => {}
            }
        }

        // What has lost the ground under it goes, unless an edit gave it a height of its own.
        let Population { strips, added, .. } = population;
        let stands = |it: &Instance| {
            footing.is_none_or(|footing| footing.bears(it, in_volume))
                || added.get(&identity(it)) == Some(&true)
        };
        let after =
            Instances::new(before.legend().clone(), strips.into_values().flatten().filter(stands).collect());
        let sources =
            regrown.iter().filter(|((own, _), _)| *own == port).map(|(_, layer)| layer).chain([before]);
        let heights = window.heights_for(self.executor.graph().heights(port));
        Ok(after
            .with_names(sources.flat_map(|layer| layer.names().clone()).collect())
            .in_volume(in_volume)
            .cut(window.with_heights(heights)))
    }

    /// An added instance, at this copy of its stroke, and on the edited ground unless it has a height.
    fn place(&self, mut it: Instance, stroke: &Stroke, has_height: bool) -> Result<Instance> {
        it.x = stroke.x;
        it.y = stroke.y;
        if let Some(ground) = self.targets.ground.filter(|_| !has_height) {
            let cell = Grid::cover(Rect::new(it.x, it.y, it.x, it.y), self.step());
            it.z = stroke::ground(&self.plain(ground, cell.into())?, &self.strokes).sample(it.x, it.y);
        }
        Ok(it)
    }
}

/// Tells an instance from its copies in a wrapping world.
fn identity(it: &Instance) -> (u64, u64) {
    (it.id, it.x.to_bits())
}

fn strip_of(y: f64) -> i64 {
    floor(y / STRIP)
}

/// One layer's instances while strokes change them.
struct Population<'a> {
    strips: BTreeMap<i64, Vec<Instance>>,
    /// What edits have added, with whether its height was given. Paint spares these.
    added: BTreeMap<(u64, u64), bool>,
    /// The removals of each id. Paint does not bring these back.
    removed: BTreeMap<u64, Vec<Stroke>>,
    /// The ground that they follow. `None` in a volume.
    footing: Option<&'a Footing>,
    step: f64,
}

impl<'a> Population<'a> {
    fn new(before: &Instances, footing: Option<&'a Footing>, step: f64) -> Self {
        // A layer is in order of northing.
        let runs = before.chunk_by(|a, b| strip_of(a.y) == strip_of(b.y));
        let strips = runs
            .map(|run| (strip_of(run[0].y), run.iter().map(|it| settle(footing, *it)).collect()))
            .collect();
        Self { strips, added: BTreeMap::new(), removed: BTreeMap::new(), footing, step }
    }

    fn insert(&mut self, it: Instance) {
        self.strips.entry(strip_of(it.y)).or_default().push(it);
    }

    fn add(&mut self, it: Instance, has_height: bool) {
        self.added.insert(identity(&it), has_height);
        self.insert(it);
    }

    /// Removes those near a stroke that pass a test, and counts them.
    fn remove(
        strips: &mut BTreeMap<i64, Vec<Instance>>,
        near: Rect,
        goes: impl Fn(&Instance) -> bool,
    ) -> usize {
        let strips = strips.range_mut(strip_of(near.y0)..=strip_of(near.y1));
        strips.map(|(_, strip)| strip.extract_if(.., |it| goes(it)).count()).sum()
    }

    /// Returns whether it was there.
    fn remove_by_id(&mut self, stroke: &Stroke, id: u64) -> bool {
        self.removed.entry(id).or_default().push(*stroke);
        let is_meant = |it: &Instance| it.id == id && stroke.share(it.x, it.y) <= 1.0;
        Self::remove(&mut self.strips, stroke.area().grow(self.step), is_meant) > 0
    }

    /// Removes what clung to the rock that a ball, with its middle at `z`, takes away.
    fn dig(&mut self, stroke: &Stroke, z: f32) {
        let reach = stroke.radius + self.step;
        Self::remove(&mut self.strips, stroke.area().grow(self.step), |it| {
            let across = (stroke.share(it.x, it.y) * stroke.radius) as f32;
            f64::from(length(across, it.z - z)) < reach
        });
    }

    /// Puts what the painted biome grows in place of what was generated there.
    fn paint(&mut self, stroke: &Stroke, grown: &Instances) {
        let is_painted = |it: &Instance| stroke.share(it.x, it.y) < PAINTED;
        let area = stroke.area();
        Self::remove(&mut self.strips, area.grow(self.step), |it| {
            is_painted(it) && !self.added.contains_key(&identity(it))
        });

        let first = grown.partition_point(|it| it.y < area.y0);
        for it in grown[first..].iter().take_while(|it| it.y <= area.y1).filter(|it| is_painted(it)) {
            let mut removals = self.removed.get(&it.id).into_iter().flatten();
            if !removals.any(|removal| removal.share(it.x, it.y) <= 1.0) {
                self.insert(settle(self.footing, *it));
            }
        }
    }

    /// Moved earth is bare: grass and flowers go, and trees and rocks stay.
    fn clear_tufts(&mut self, stroke: &Stroke, layer: &Instances) {
        // A ball that misses the ground leaves the grass over it.
        let is_missed = |it: &Instance| {
            let heights = self.footing.and_then(|footing| footing.under(it));
            matches!(stroke.action, Action::Crater(_))
                && heights.is_none_or(|(before, after)| before == after)
        };
        Self::remove(&mut self.strips, stroke.area().grow(self.step), |it| {
            stroke.share(it.x, it.y) < 1.0 && layer.kind(it).look == Look::Tuft && !is_missed(it)
        });
    }
}

fn settle(footing: Option<&Footing>, it: Instance) -> Instance {
    footing.map_or(it, |footing| footing.follow(it))
}
