//! The tiles' entities. A tile is built hidden, in small steps over some frames. Tiles that take one another's place then
//! change over at once, so no hole shows.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use ecotone::{Level, ReadyTile, Tile};

use crate::art::{Art, add_mesh};

/// No step is begun after this much of a frame.
const BUDGET: Duration = Duration::from_micros(1000);
/// The most entities that one step spawns or despawns.
const ENTITIES: usize = 64;

/// The root of a tile, whose children are its meshes and its [`Thing`]s. For a physics engine, give those of ring 0 a height
/// field of `ready.heights`, and a mesh of `ready.solids`.
#[derive(Component, Clone, Debug)]
pub struct GroundTile {
    /// Which it is.
    pub tile: Tile,
    /// What it was built from.
    pub ready: Arc<ReadyTile>,
}

/// An instance.
#[derive(Component, Clone, Copy, Debug)]
pub struct Thing {
    /// Its place among the catalogue's kinds.
    pub kind: usize,
    /// As edits name it.
    pub id: u64,
    /// What it collides as. Only those of the nearest tiles have a shape.
    pub collider: ecotone::Collider,
}

enum Step {
    Meshes(Entity, GroundTile, Arc<Art>),
    /// With a batch's number, and its first instance that is still to come.
    Things(Entity, GroundTile, Arc<Art>, usize, usize),
    ChangeOver {
        coming: Vec<Entity>,
        going: Vec<Entity>,
    },
    Remove(Entity),
}

#[derive(Default)]
pub(crate) struct Scenery {
    pub(crate) art: Option<Arc<Art>>,
    steps: VecDeque<Step>,
    /// All that have been asked for and not hidden since.
    tiles: BTreeMap<Tile, Entity>,
    /// What changes over once the steps so far are done.
    coming: Vec<Entity>,
    going: Vec<Entity>,
}

pub(crate) fn position(level: &Level, ready: &ReadyTile) -> Vec3 {
    level.to_engine([ready.corner[0], ready.corner[1], 0.0]).into()
}

impl Scenery {
    pub(crate) fn show(&mut self, world: &mut World, level: &Level, tile: GroundTile) {
        let Some(art) = &self.art else { return };
        let place = Transform::from_translation(position(level, &tile.ready));
        let root = world.spawn((place, Visibility::Hidden, tile.clone())).id();
        self.tiles.insert(tile.tile, root);
        self.coming.push(root);
        self.steps.push_back(Step::Meshes(root, tile.clone(), art.clone()));
        self.steps.extend(
            (0..tile.ready.batches.len())
                .map(|batch| Step::Things(root, tile.clone(), art.clone(), batch, 0)),
        );
    }

    pub(crate) fn hide(&mut self, tile: Tile) {
        self.going.extend(self.tiles.remove(&tile));
    }

    pub(crate) fn pending(&self) -> usize {
        self.steps.len()
    }

    /// Takes steps for what is left of the budget, in a frame whose work began at `start`.
    pub(crate) fn work(&mut self, world: &mut World, start: Instant) {
        if !(self.coming.is_empty() && self.going.is_empty()) {
            let (coming, going) = (std::mem::take(&mut self.coming), std::mem::take(&mut self.going));
            self.steps.push_back(Step::ChangeOver { coming, going: going.clone() });
            self.steps.extend(going.into_iter().map(Step::Remove));
        }
        while let Some(step) = self.steps.pop_front() {
            if let Some(rest) = step.take(world) {
                self.steps.push_front(rest);
            }
            if start.elapsed() > BUDGET {
                break;
            }
        }
    }
}

impl Step {
    /// Returns what is left of it. The game may have despawned a tile, and then there is nothing to do.
    fn take(self, world: &mut World) -> Option<Self> {
        match self {
            Self::Meshes(root, GroundTile { ready, .. }, art) => {
                world.get_entity(root).ok()?;
                let all =
                    [(&ready.ground, &art.plain), (&ready.solids, &art.plain), (&ready.water, &art.water)];
                for (surface, material) in
                    all.into_iter().filter(|(surface, _)| !surface.triangles.is_empty())
                {
                    let mesh = add_mesh(world, surface);
                    let mut drawn =
                        world.spawn((Mesh3d(mesh), MeshMaterial3d(material.clone()), ChildOf(root)));
                    if *material == art.water {
                        drawn.insert(NotShadowCaster);
                    }
                }
                None
            }
            Self::Things(root, tile, art, number, first) => {
                world.get_entity(root).ok()?;
                spawn_things(world, root, &tile, &art, number, first);
                let is_left = first + ENTITIES < tile.ready.batches[number].ids.len();
                is_left.then(|| Self::Things(root, tile, art, number, first + ENTITIES))
            }
            Self::ChangeOver { coming, going } => {
                let changes = coming.into_iter().map(|root| (root, Visibility::Inherited));
                for (root, visibility) in
                    changes.chain(going.into_iter().map(|root| (root, Visibility::Hidden)))
                {
                    world.get_mut::<Visibility>(root).into_iter().for_each(|mut own| *own = visibility);
                }
                None
            }
            Self::Remove(root) => {
                let last: Vec<Entity> = world
                    .get::<Children>(root)
                    .into_iter()
                    .flat_map(|all| all.iter().rev().take(ENTITIES))
                    .collect();
                let is_bare = last.is_empty();
                last.into_iter()
                    .chain(is_bare.then_some(root))
                    .for_each(|entity| _ = world.try_despawn(entity));
                (!is_bare).then_some(Self::Remove(root))
            }
        }
    }
}

fn spawn_things(
    world: &mut World,
    root: Entity,
    GroundTile { tile, ready }: &GroundTile,
    art: &Art,
    number: usize,
    first: usize,
) {
    let batch = &ready.batches[number];
    let kind = &art.kinds[batch.kind];
    let (mesh, material) = &kind.models[usize::from(tile.ring > 0 || kind.is_undergrowth)];
    for (id, rows) in batch.ids.iter().zip(&batch.matrices).skip(first).take(ENTITIES) {
        let pose = Transform::from_matrix(
            Mat4::from_cols_array_2d(&[rows[0], rows[1], rows[2], [0.0, 0.0, 0.0, 1.0]]).transpose(),
        );
        let thing = Thing { kind: batch.kind, id: *id, collider: batch.collider };
        let parts = (thing, pose, Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()), ChildOf(root));
        match kind.is_undergrowth {
            true => world.spawn((parts, NotShadowCaster)),
            false => world.spawn(parts),
        };
    }
}
