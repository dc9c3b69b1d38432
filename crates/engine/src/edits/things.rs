//! What edits do to instances.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::host::AnyLayer;
use ecotone_core::math::{floor, length};
use ecotone_core::{Field, Grid, Instance, Instances, Layer, Look, Mix, Rect, Weights, Window};

use super::editor::Editor;
use super::stroke::{self, Action, PAINTED, Stroke};
use crate::Result;
use crate::world::Port;

/// The metres of northing that share a list, so that an edit looks through few instances.
const STRIP: f64 = 4.0;

/// By layer and biome: what would grow around the strokes that paint it, if it were everywhere. That depends on
/// no edit, so one stroke changes nothing under another.
pub(super) type Regrown = BTreeMap<(Port, u16), Instances>;

/// The ground where edits touch it.
pub(super) struct Lie {
    before: Field,
    after: Field,
    /// `None` unless some things stand on the ground.
    opened: Option<Field>,
}

impl Lie {
    /// The ground under an instance, before and after the edits. `None` where they do not come near it.
    fn under(&self, it: &Instance) -> Option<(f32, f32)> {
        let is_near = self.before.grid().area().contains(it.x, it.y);
        is_near.then(|| (self.before.sample(it.x, it.y), self.after.sample(it.x, it.y)))
    }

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
            None => before == after || it.z < before.min(after) - 3.0 * self.before.grid().step as f32,
        })
    }
}

impl Editor<'_> {
    pub(super) fn regrown(&self, ports: &[Port], window: Window) -> Result<Regrown> {
        let ports: Vec<Port> =
            ports.iter().copied().filter(|port| self.roles.regrows(self.world, *port)).collect();
        let class =
            |stroke: &Stroke| if let Action::Paint(class) = stroke.action { Some(class) } else { None };
        let mut regrown = Regrown::new();
        for painted in self.strokes.iter().filter_map(class).collect::<BTreeSet<_>>() {
            let Some(area) = self.around(window.area, |stroke| class(stroke) == Some(painted)) else {
                continue;
            };
            let lens = |reader: Option<usize>, port: Port, layer: AnyLayer| match layer.get::<Weights>() {
                Some(own) if Some(port) == self.roles.biomes && self.roles.sees_edits(reader) => {
                    AnyLayer::new(Weights::new(own.legend().clone(), own.mixes().map(|_| Mix::pure(painted))))
                }
                _ => layer,
            };
            let layers = self.world.evaluate(
                &ports,
                self.world.about.world.step,
                window.intersect(area),
                Some(&lens),
            )?;
            regrown.extend(
                ports
                    .iter()
                    .zip(layers)
                    .filter_map(|(port, it)| Some(((*port, painted), it.get().cloned()?))),
            );
        }
        Ok(regrown)
    }

    /// The ground that the instances among some layers of a window lie on. `None` if there are none, or no edit touches it.
    pub(super) fn lie(&self, layers: &[AnyLayer], window: Window) -> Result<Option<Lie>> {
        let things: Vec<&Instances> = layers.iter().filter_map(AnyLayer::get).collect();
        if things.is_empty() {
            return Ok(None);
        }
        let grid = Grid::cover(window.area, self.world.about.world.step).grow(1);
        let Some(before) = self.touched_ground(grid, 3)? else { return Ok(None) };
        let on_ground = things.iter().any(|layer| !layer.is_in_volume());
        let opened = on_ground.then(|| self.opened(before.grid())).transpose()?;
        Ok(Some(Lie { after: stroke::ground(&before, &self.strokes), opened, before }))
    }

    pub(super) fn instances(
        &self,
        port: Port,
        before: &Instances,
        regrown: &Regrown,
        lie: Option<&Lie>,
        window: Window,
    ) -> Result<Instances> {
        let (step, in_volume) = (self.world.about.world.step, before.is_in_volume());
        let follow = |it: &Instance| lie.filter(|_| !in_volume).map_or(*it, |lie| lie.follow(*it));
        let strip = |y: f64| floor(y / STRIP);
        let mut strips: BTreeMap<i64, Vec<Instance>> = (before.chunk_by(|a, b| strip(a.y) == strip(b.y)))
            .map(|run| (strip(run[0].y), run.iter().map(follow).collect()))
            .collect();
        // What edits have added, with whether its height was given, and what they have removed. Paint spares both.
        let (mut added, mut removed) = (BTreeMap::new(), BTreeMap::<u64, Vec<&Stroke>>::new());
        let mark = |it: &Instance| (it.id, it.x.to_bits());
        for stroke in &self.strokes {
            let share = |it: &Instance| stroke.share(it.x, it.y);
            let mut remove = |goes: &dyn Fn(&Instance) -> bool| {
                let area = stroke.area().grow(step);
                let near = strips.range_mut(strip(area.y0)..=strip(area.y1));
                near.map(|(_, all)| all.extract_if(.., |it| goes(it)).count()).sum::<usize>()
            };
            let born: Vec<Instance> = match stroke.action {
                Action::Hollow(z) if in_volume => {
                    let radius = stroke.radius;
                    remove(&|it| f64::from(length((share(it) * radius) as f32, it.z - z)) < radius + step);
                    continue;
                }
                Action::Paint(class) => {
                    let Some(grown) = regrown.get(&(port, class)) else { continue };
                    remove(&|it| share(it) < PAINTED && !added.contains_key(&mark(it)));
                    let first = grown.partition_point(|it| it.y < stroke.area().y0);
                    let near = grown[first..].iter().take_while(|it| it.y <= stroke.area().y1);
                    let was_removed = |it: &Instance| {
                        removed
                            .get(&it.id)
                            .is_some_and(|all| all.iter().any(|by| by.share(it.x, it.y) <= 1.0))
                    };
                    near.filter(|it| share(it) < PAINTED && !was_removed(it)).map(follow).collect()
                }
                Action::Add(own, mut it, placed)
                    if own == port && window.area.contains(stroke.x, stroke.y) =>
                {
                    (it.x, it.y) = (stroke.x, stroke.y);
                    if let Some(ground) = self.roles.ground.filter(|_| !placed) {
                        let spot = Grid::cover(Rect::new(it.x, it.y, it.x, it.y), step);
                        it.z = stroke::ground(&self.plain(ground, spot.into())?, &self.strokes)
                            .sample(it.x, it.y);
                    }
                    added.insert(mark(&it), placed);
                    vec![it]
                }
                Action::Remove(own, id) if own == port => {
                    removed.entry(id).or_default().push(stroke);
                    if remove(&|it| it.id == id && share(it) <= 1.0) > 0 {
                        self.found.borrow_mut().insert(stroke.number);
                    }
                    continue;
                }
                _ if stroke.moves_ground() && !in_volume => {
                    // A ball that misses the ground leaves the grass over it.
                    let is_missed = |it: &Instance| {
                        let heights = lie.and_then(|lie| lie.under(it));
                        matches!(stroke.action, Action::Crater(_))
                            && heights.is_none_or(|(before, after)| before == after)
                    };
                    remove(&|it| share(it) < 1.0 && before.kind(it).look == Look::Tuft && !is_missed(it));
                    continue;
                }
                _ => continue,
            };
            born.into_iter().for_each(|it| strips.entry(strip(it.y)).or_default().push(it));
        }
        let own = regrown.iter().filter(|((own, _), _)| *own == port).map(|(_, layer)| layer);
        let stands = |it: &Instance| {
            lie.is_none_or(|lie| lie.bears(it, in_volume)) || added.get(&mark(it)) == Some(&true)
        };
        let after =
            Instances::new(before.legend().clone(), strips.into_values().flatten().filter(stands).collect());
        let heights = window.heights_for(self.world.nodes[port.stage].heights(port.output));
        Ok(after
            .with_names(own.chain([before]).flat_map(|layer| layer.names().clone()).collect())
            .in_volume(in_volume)
            .cut(window.with_heights(heights)))
    }
}
