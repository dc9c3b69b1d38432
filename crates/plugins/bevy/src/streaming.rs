//! The resource that a game sets up and asks, and the systems that follow its foci.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use ecotone::{Axes, Detail, Level, LevelEvent, Recipe};

use crate::art::Art;
use crate::asset::Pipeline;
use crate::scenery::{GroundTile, Scenery, position};

/// The world is made around each entity that has this. When the origin moves, so does that entity's root.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Focus;

/// A root entity that keeps its place in the world when the origin moves.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Floating;

/// Each of the level's events, after the plugin has acted on it.
#[derive(Message, Clone, Debug)]
pub struct EcotoneEvent(pub LevelEvent);

/// The world that is streamed. Remove it, and its tiles go.
#[derive(Resource)]
pub struct Ecotone {
    /// In place of the pipeline's own. Like the other fields, set it before the resource is inserted.
    pub seed: Option<String>,
    /// What is streamed. Its axes are always Bevy's.
    pub detail: Detail,
    /// The world's point, east and north, that Bevy's origin is at first.
    pub origin: [f64; 2],
    /// The origin moves whenever the first focus is this many metres from it. With `None` it stays.
    pub drift: Option<f64>,
    /// Your own meshes, by `kind` or `kind/variant`.
    pub models: BTreeMap<String, (Handle<Mesh>, Handle<StandardMaterial>)>,
    pipeline: Handle<Pipeline>,
    is_outdated: bool,
    saved_edits: Option<String>,
    level: Option<Level>,
    scenery: Scenery,
    frame_cost: Duration,
}

impl Ecotone {
    /// With the usual settings.
    pub fn new(pipeline: Handle<Pipeline>) -> Self {
        Self {
            seed: None,
            detail: Detail::default(),
            origin: [0.0; 2],
            drift: Some(Level::USUAL_DRIFT),
            models: BTreeMap::new(),
            pipeline,
            is_outdated: true,
            saved_edits: None,
            level: None,
            scenery: Scenery::default(),
            frame_cost: Duration::ZERO,
        }
    }

    /// The level, for queries, once the pipeline's files have been read.
    pub fn level(&self) -> Option<&Level> {
        self.level.as_ref()
    }

    /// The same, for edits. The plugin calls its `update`.
    pub fn level_mut(&mut self) -> Option<&mut Level> {
        self.level.as_mut()
    }

    /// Puts what [`Level::saved_edits`] gave in place of the present edits. The world loads anew.
    pub fn load_edits(&mut self, edits: String) {
        self.saved_edits = Some(edits);
        self.is_outdated = true;
    }

    /// How many loads, edits, tiles and steps in building them are still to come.
    pub fn pending(&self) -> usize {
        usize::from(self.is_outdated) + self.level.as_ref().map_or(0, Level::pending) + self.scenery.pending()
    }

    /// How much of the last frame the plugin took.
    pub fn frame_cost(&self) -> Duration {
        self.frame_cost
    }

    fn open(&mut self, mut recipe: Recipe) -> ecotone::Result<()> {
        self.is_outdated = false;
        recipe.seed = self.seed.clone();
        recipe.edits = self.saved_edits.take();
        if let Some(level) = &mut self.level {
            level.reload(recipe);
        } else {
            self.detail.axes = Axes::Gltf;
            self.level.insert(Level::open(recipe, self.detail)?).set_origin(self.origin, self.drift);
        }
        Ok(())
    }
}

/// Opens the level once its pipeline is there, and reloads it when that changes.
pub(crate) fn load(
    ecotone: Option<ResMut<Ecotone>>,
    pipelines: Res<Assets<Pipeline>>,
    mut changes: MessageReader<AssetEvent<Pipeline>>,
    tiles: Query<Entity, With<GroundTile>>,
    mut commands: Commands,
) {
    // These are of a world that has been removed or replaced.
    if ecotone.as_ref().is_none_or(|ecotone| ecotone.level.is_none()) {
        tiles.iter().for_each(|tile| commands.entity(tile).despawn());
    }
    let Some(mut ecotone) = ecotone else { return };
    let id = ecotone.pipeline.id();
    ecotone.is_outdated |= changes.read().filter(|change| change.is_modified(id)).count() > 0;
    if let Some(Pipeline(recipe)) = pipelines.get(id).filter(|_| ecotone.is_outdated)
        && let Err(error) = ecotone.open(recipe.clone())
    {
        error!("{error}");
        commands.write_message(EcotoneEvent(LevelEvent::Failed(error)));
    }
}

/// It has the whole world to itself, so that what it spawns counts against its budget at once.
pub(crate) fn stream(world: &mut World, foci: &mut QueryState<Entity, With<Focus>>) {
    let start = Instant::now();
    let foci: Vec<Entity> = foci.iter(world).collect();
    world.try_resource_scope(|world, mut ecotone: Mut<Ecotone>| {
        let Ecotone { level: Some(level), scenery, models, frame_cost, .. } = &mut *ecotone else { return };
        let spots =
            foci.iter().map(|focus| level.to_world(place_of(world, *focus).into())).map(|[x, y, _]| [x, y]);
        for event in level.update(&spots.collect::<Vec<_>>()) {
            match &event {
                LevelEvent::Loaded => {
                    scenery.art = level.catalogue().map(|all| Arc::new(Art::new(world, all, models)))
                }
                LevelEvent::Shift(by) => shift(world, level, &foci, Vec3::from(*by)),
                LevelEvent::Hide(tile) => scenery.hide(*tile),
                LevelEvent::Show(tile, ready) => {
                    scenery.show(world, level, GroundTile { tile: *tile, ready: ready.clone() })
                }
                LevelEvent::Failed(error) => error!("{error}"),
                _ => {}
            }
            world.write_message(EcotoneEvent(event));
        }
        scenery.work(world, start);
        *frame_cost = start.elapsed();
    });
}

fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |entity| world.get::<ChildOf>(*entity).map(ChildOf::parent))
}

/// Its `GlobalTransform` is a frame behind, which after a shift or a jump is far off.
fn place_of(world: &World, entity: Entity) -> Vec3 {
    let transforms = lineage(world, entity).filter_map(|entity| world.get::<Transform>(entity));
    transforms.fold(Vec3::ZERO, |point, transform| transform.transform_point(point))
}

fn shift(world: &mut World, level: &Level, foci: &[Entity], by: Vec3) {
    let floating: Vec<Entity> = world.query_filtered::<Entity, With<Floating>>().iter(world).collect();
    let roots: BTreeSet<Entity> =
        foci.iter().chain(&floating).filter_map(|entity| lineage(world, *entity).last()).collect();
    for root in roots {
        world.get_mut::<Transform>(root).into_iter().for_each(|mut own| own.translation += by);
    }
    for (tile, mut own) in world.query::<(&GroundTile, &mut Transform)>().iter_mut(world) {
        own.translation = position(level, &tile.ready);
    }
}
