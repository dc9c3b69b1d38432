//! What edits do to instances.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::host::AnyLayer;
use ecotone_core::math::{floor, length};
use ecotone_core::{Field, Grid, Instance, Instances, Layer, Mix, Rect, Weights, Window};
use ecotone_engine::{Port, Result, Role};

use crate::editor::Editor;
use crate::footing::Footing;
use crate::stroke::{self, Action, Addition, PAINTED, Stroke};

/// The steps along the side of a square of ground that is made for the additions in it.
const GROUND_SQUARE: f64 = 32.0;
/// The metres of northing that share a list, so that an edit looks through few instances.
const STRIP: f64 = 4.0;

/// By layer and biome: what would grow around the strokes that paint it, if it were everywhere. That depends on
/// no edit, so one stroke changes nothing under another.
pub(crate) type Regrown = BTreeMap<(Port, u16), Instances>;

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
                    Ok(AnyLayer::new(Weights::new(
                        own.legend().clone(),
                        own.mixes().map(|_| Mix::pure(painted)),
                    )))
                }
                _ => Ok(layer),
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
        let is_undergrowth = self.targets.graph.role_of(port) == Some(Role::Undergrowth);
        let earthworks: Vec<Stroke> = self.strokes.iter().copied().filter(Stroke::moves_ground).collect();
        let mut squares = BTreeMap::new();
        for stroke in &self.strokes {
            match stroke.action {
                Action::Hollow(z) if in_volume => population.dig(stroke, z),
                Action::Paint(class) => {
                    regrown.get(&(port, class)).into_iter().for_each(|grown| population.paint(stroke, grown))
                }
                Action::Add(own, addition) if own == port && window.area.contains(stroke.x, stroke.y) => {
                    let z = if addition.has_height {
                        addition.z
                    } else {
                        self.ground_at(stroke, &earthworks, &mut squares)?
                    };
                    population.add(stroke, Addition { z, ..addition }, before);
                }
                Action::Remove(own, id) if own == port && population.remove_by_id(stroke, id) => {
                    self.removals_met.borrow_mut().insert(stroke.number);
                }
                _ if stroke.moves_ground() && is_undergrowth && !in_volume => population.clear(stroke),
                _ => {}
            }
        }

        // What has lost the ground under it goes, and so does what is drowned. An addition stays if it has a height of its
        // own, and may be put in water that is there already.
        let Population { strips, added, .. } = population;
        let stands = |it: &Instance| {
            let Some(footing) = footing else { return true };
            let is_flooded = !in_volume && footing.is_out_of_its_element(it);
            if footing.bears(it, in_volume) && !is_flooded {
                return true;
            }
            added.get(&identity(it)).is_some_and(|&(number, has_height)| {
                let is_moved_since =
                    earthworks.iter().any(|later| later.number > number && later.share(it.x, it.y) < 1.0);
                has_height || (footing.bears(it, in_volume) && !is_moved_since)
            })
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

    /// The edited ground's height under a stroke. `squares` keeps the ground that has been made so far.
    fn ground_at(
        &self,
        stroke: &Stroke,
        earthworks: &[Stroke],
        squares: &mut BTreeMap<[i64; 2], Field>,
    ) -> Result<f32> {
        let Some(ground) = self.targets.ground else { return Ok(0.0) };
        let side = GROUND_SQUARE * self.step();
        let square = [stroke.x, stroke.y].map(|at| floor(at / side));
        let heights = match squares.entry(square) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let [x, y] = square.map(|number| number as f64 * side);
                let grid = Grid::cover(Rect::new(x, y, x + side, y + side), self.step()).grow(1);
                unknown.insert(stroke::ground(&self.plain(ground, grid.into())?, earthworks))
            }
        };
        Ok(heights.sample(stroke.x, stroke.y))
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
    /// What edits have added, with the edit's number and whether it gave a height. Paint spares these.
    added: BTreeMap<(u64, u64), (usize, bool)>,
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

    /// Adds an instance of one of a layer's kinds, at this copy of its stroke.
    fn add(&mut self, stroke: &Stroke, addition: Addition, layer: &Instances) {
        let mut it = Instance::new(addition.id, addition.class, stroke.x, stroke.y, addition.z);
        it.yaw = addition.yaw;
        it.scale = addition.scale;
        it.collision = layer.kind(&it).collision;
        self.added.insert(identity(&it), (stroke.number, addition.has_height));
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

    /// Moved earth is bare.
    fn clear(&mut self, stroke: &Stroke) {
        // A ball that misses the ground leaves the grass over it.
        let is_missed = |it: &Instance| {
            let heights = self.footing.and_then(|footing| footing.ground(it.x, it.y));
            matches!(stroke.action, Action::Crater(_))
                && heights.is_none_or(|[before, after]| before == after)
        };
        Self::remove(&mut self.strips, stroke.area().grow(self.step), |it| {
            stroke.share(it.x, it.y) < 1.0 && !is_missed(it)
        });
    }
}

fn settle(footing: Option<&Footing>, it: Instance) -> Instance {
    footing.map_or(it, |footing| footing.follow(it))
}
