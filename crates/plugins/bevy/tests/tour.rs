//! Plays the example. Usage: `tour walk ASSETS SAVE`, and then `tour return ASSETS SAVE SCREENSHOT`. It prints what
//! `tests/plugins/compare.py` reads.
//!
//! The first walks 2 km, fells a tree, digs and saves. The second loads that, finds both edits, and changes a biome's file.

#[allow(dead_code)]
#[path = "../examples/walk.rs"]
mod walk;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bevy::input::ButtonState;
use bevy::input::keyboard::{Key, KeyboardInput, NativeKey};
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy_ecotone::ecotone::{Edit, Level, LevelEvent};
use bevy_ecotone::{Ecotone, EcotoneEvent, Focus, GroundTile, Thing};

const WALK: f64 = 2000.0;
/// Metres in each frame.
const STRIDE: f32 = 0.6;

type Act = Box<dyn FnMut(&mut World) -> bool + Send + Sync>;

/// Each act is tried once a frame, until it says that it is done.
#[derive(Resource)]
struct Acts(Vec<Act>);

fn level(world: &World) -> &Level {
    world.resource::<Ecotone>().level().unwrap()
}

fn player(world: &mut World) -> Mut<'_, Transform> {
    world.query_filtered::<&mut Transform, With<Focus>>().single_mut(world).unwrap()
}

fn here(world: &mut World) -> [f64; 3] {
    let eyes = player(world).translation;
    level(world).to_world(eyes.into())
}

fn once(act: impl Fn(&mut World) + Send + Sync + 'static) -> Act {
    Box::new(move |world| {
        act(world);
        true
    })
}

fn frames(mut count: usize) -> Act {
    Box::new(move |_| {
        count -= 1;
        count == 0
    })
}

fn settle() -> Act {
    Box::new(|world| world.resource::<Ecotone>().pending() == 0)
}

fn press(key_code: KeyCode) -> [Act; 3] {
    let send = move |world: &mut World| {
        for state in [ButtonState::Pressed, ButtonState::Released] {
            let logical_key = Key::Unidentified(NativeKey::Unidentified);
            world.write_message(KeyboardInput {
                key_code,
                logical_key,
                state,
                text: None,
                repeat: false,
                window: Entity::PLACEHOLDER,
            });
        }
    };
    [once(send), frames(3), settle()]
}

/// A software renderer takes seconds for a frame, so it draws only the picture.
fn draw(is_active: bool) -> Act {
    once(move |world| {
        world.query::<&mut Camera>().iter_mut(world).for_each(|mut camera| camera.is_active = is_active)
    })
}

fn stand() -> Act {
    let start = Instant::now();
    Box::new(move |world| {
        let is_standing = world
            .resource::<Ecotone>()
            .level()
            .and_then(|level| level.ground(0.0, 0.0))
            .is_some_and(|it| it.is_exact);
        is_standing.then(|| println!("The player stood after {:.1?}", start.elapsed())).is_some()
    })
}

fn go_east() -> Act {
    let (mut costs, mut waits) = (Vec::new(), 0);
    Box::new(move |world| {
        let mut own = *player(world);
        waits += usize::from(!walk::stride(level(world), &mut own, Vec3::X * STRIDE));
        *player(world) = own;
        costs.push(world.resource::<Ecotone>().frame_cost());
        let [x, y, z] = here(world);
        assert!(own.translation.x.abs() < 600.0, "the origin has not followed");
        if costs.len() % 40 == 0 {
            println!("ground {x} {y} {}", z as f32 - walk::EYES);
        }
        if x >= WALK {
            costs.sort();
            println!(
                "Over {} frames, {waits} of them waiting, 99% took {:.2?} or less",
                costs.len(),
                costs[costs.len() * 99 / 100]
            );
        }
        x >= WALK
    })
}

/// From the entities, as they are drawn.
fn print_tile(world: &mut World) {
    let [x, y, _] = here(world);
    let (mut tiles, mut things) =
        (world.query::<(&GroundTile, &Children)>(), world.query::<(&Thing, &GlobalTransform)>());
    let (tile, children) = tiles.iter(world).find(|(tile, _)| tile.ready.area().contains(x, y)).unwrap();
    let area = tile.ready.area();
    println!("area {} {} {} {}", area.x0, area.y0, area.x1, area.y1);
    for (thing, pose) in things.iter_many(world, children.iter()) {
        let [x, y, z] = level(world).to_world(pose.translation().into());
        println!(
            "instance {} {} {x} {y} {z}",
            level(world).catalogue().unwrap().kinds[thing.kind].layer,
            thing.id
        );
    }
}

fn go_to_a_tree(world: &mut World) {
    let [x, y, z] = here(world);
    let tree = level(world).nearest(x, y, 600.0, Some("trees")).unwrap().instance;
    player(world).translation = level(world).to_engine([tree.x, tree.y - 1.0, z]).into();
}

fn find_the_edits(world: &mut World) {
    let edits = level(world).world().unwrap().edits();
    let [Edit::Remove { id, .. }, Edit::Dig { at: (x, y), z, .. }] = edits[..] else { panic!("{edits:?}") };
    assert!(f64::from(level(world).ground(x, y).unwrap().height) < z - 1.5, "the pit is gone");
    assert!(world.query::<&Thing>().iter(world).all(|thing| thing.id != id), "the tree is back");
    println!("The stump and the pit are there");
}

fn first_visit() -> Vec<Act> {
    let mut acts = vec![
        stand(),
        settle(),
        go_east(),
        settle(),
        frames(2),
        once(print_tile),
        once(go_to_a_tree),
        frames(2),
        settle(),
    ];
    acts.extend([KeyCode::KeyF, KeyCode::KeyG, KeyCode::F5].into_iter().flat_map(press));
    acts
}

fn second_visit(assets: PathBuf, picture: PathBuf) -> Vec<Act> {
    let mut acts: Vec<Act> = vec![Box::new(|world| world.resource::<Ecotone>().level().is_some())];
    acts.extend(press(KeyCode::F9));
    let step_back = |world: &mut World| {
        let mut own = player(world);
        own.translation += Vec3::new(3.0, 0.0, 9.0);
        own.rotation = Quat::from_rotation_x(-0.1);
    };
    let shoot = move |world: &mut World| {
        _ = world.spawn(Screenshot::primary_window()).observe(save_to_disk(picture.clone()))
    };
    let is_shot = |world: &mut World| world.query::<&Screenshot>().iter(world).next().is_none();
    let rename = move |_: &mut World| {
        let text = std::fs::read_to_string(assets.join("climates/taiga.ron")).unwrap();
        std::fs::write(assets.join("climates/taiga.ron"), text.replace("\"needles\"", "\"old needles\""))
            .unwrap();
    };
    let is_reloaded = |world: &mut World| {
        level(world).catalogue().unwrap().paints.iter().any(|it| it.entry.name == "old needles")
    };
    acts.extend([
        once(find_the_edits),
        once(step_back),
        frames(2),
        settle(),
        draw(true),
        frames(6),
        once(shoot),
        Box::new(is_shot),
    ]);
    acts.extend([
        draw(false),
        once(rename),
        Box::new(is_reloaded),
        once(|world| assert_eq!(level(world).world().unwrap().edits().len(), 2)),
    ]);
    acts
}

fn play(world: &mut World) {
    let frame = Instant::now();
    world.resource_scope(|world, mut acts: Mut<Acts>| match acts.0.first_mut().map(|act| act(world)) {
        Some(is_done) => drop(acts.0.drain(..usize::from(is_done))),
        None => drop(world.write_message(AppExit::Success)),
    });
    // A game would wait for its display.
    std::thread::sleep(Duration::from_millis(10).saturating_sub(frame.elapsed()));
}

fn main() -> AppExit {
    let words: Vec<String> = std::env::args().collect();
    let mut acts = vec![draw(false)];
    acts.extend(if words[1] == "walk" {
        first_visit()
    } else {
        second_visit((&words[2]).into(), (&words[4]).into())
    });
    let watch = |mut events: MessageReader<EcotoneEvent>| {
        assert!(events.read().all(|event| !matches!(event.0, LevelEvent::Failed(_))))
    };
    walk::game(Path::new(&words[2]), Path::new(&words[3]))
        .insert_resource(Acts(acts))
        .add_systems(PostStartup, |mut ecotone: ResMut<Ecotone>| ecotone.drift = Some(500.0))
        .add_systems(Last, (play, watch))
        .run()
}
