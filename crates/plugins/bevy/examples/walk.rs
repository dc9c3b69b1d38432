//! A walk through an endless world, in which the player can fell trees and dig, save and load.
//!
//! `cargo run --release --manifest-path crates/plugins/Cargo.toml -p bevy_ecotone --example walk`
//!
//! W and S walk, A and D turn, and Shift runs. F fells, G digs and U undoes. F5 saves, and F9 loads.
//! Saving a file in `pipelines/` reloads the world.

use std::path::{Path, PathBuf};

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_ecotone::ecotone::{Edit, Level};
use bevy_ecotone::{Ecotone, EcotonePlugin, Focus};

/// Metres.
pub const EYES: f32 = 1.65;
const REACH: f64 = 8.0;
/// Metres and radians a second.
const WALKING: f32 = 5.0;
const RUNNING: f32 = 15.0;
const TURNING: f32 = 1.8;
const HAZE: Color = Color::srgb(0.68, 0.78, 0.9);

/// The file of a saved game: the player's east and north on one line, and then the edits.
#[derive(Resource)]
pub struct Save(pub PathBuf);

fn main() -> AppExit {
    let pipelines = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../pipelines");
    game(&pipelines, Path::new("walk.save")).run()
}

/// The whole game, with its assets in a folder.
pub fn game(assets: &Path, save: &Path) -> App {
    let mut app = App::new();
    let assets = AssetPlugin {
        file_path: assets.to_string_lossy().into_owned(),
        watch_for_changes_override: Some(true),
        ..default()
    };
    app.add_plugins((DefaultPlugins.set(assets), EcotonePlugin))
        .insert_resource(ClearColor(HAZE))
        .insert_resource(Save(save.to_owned()))
        .add_systems(Startup, start)
        .add_systems(Update, (walk, act));
    app
}

fn start(mut commands: Commands, assets: Res<AssetServer>) {
    commands.insert_resource(Ecotone::new(assets.load("endless.ron")));
    let fog = DistanceFog { color: HAZE, falloff: FogFalloff::Exponential { density: 0.0006 }, ..default() };
    let lens = Projection::Perspective(PerspectiveProjection { far: 4000.0, fov: 1.0, ..default() });
    let skylight = AmbientLight { brightness: 450.0, ..default() };
    commands.spawn((Camera3d::default(), Tonemapping::None, lens, fog, skylight, Focus));
    let sun = DirectionalLight { illuminance: 2600.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(0.6, 0.9, 0.7).looking_at(Vec3::ZERO, Vec3::Y)));
}

/// Moves a player along the ground, unless that is not there yet. It says whether it did.
pub fn stride(level: &Level, player: &mut Transform, by: Vec3) -> bool {
    let to = player.translation + by;
    let [x, y, _] = level.to_world(to.into());
    let ground = level.ground(x, y).filter(|ground| ground.is_exact);
    ground.inspect(|ground| player.translation = to.with_y(ground.height + EYES)).is_some()
}

fn walk(
    ecotone: Res<Ecotone>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut player: Single<&mut Transform, With<Focus>>,
) {
    let held = |more: KeyCode, less: KeyCode| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    player.rotate_y(held(KeyCode::KeyA, KeyCode::KeyD) * TURNING * time.delta_secs());
    let pace = if keys.pressed(KeyCode::ShiftLeft) { RUNNING } else { WALKING };
    let by = player.forward() * held(KeyCode::KeyW, KeyCode::KeyS) * pace * time.delta_secs();
    if let Some(level) = ecotone.level() {
        stride(level, &mut player, by);
    }
}

fn act(
    mut ecotone: ResMut<Ecotone>,
    keys: Res<ButtonInput<KeyCode>>,
    save: Res<Save>,
    mut player: Single<&mut Transform, With<Focus>>,
) -> Result {
    let Some(level) = ecotone.level_mut() else { return Ok(()) };
    let [x, y, _] = level.to_world(player.translation.into());
    if keys.just_pressed(KeyCode::KeyF)
        && let Some(tree) = level.nearest(x, y, REACH, Some("trees"))
    {
        let it = tree.instance;
        level.edit(Edit::Remove { layer: tree.layer.to_owned(), id: it.id, at: (it.x, it.y) });
    }
    let [east, north, _] = level.to_world((player.translation + 4.0 * player.forward()).into());
    if keys.just_pressed(KeyCode::KeyG)
        && let Some(ground) = level.ground(east, north)
    {
        level.edit(Edit::Dig { at: (east, north), z: ground.height.into(), radius: 2.0 });
    }
    if keys.just_pressed(KeyCode::KeyU) {
        level.undo();
    }
    if keys.just_pressed(KeyCode::F5) {
        std::fs::write(&save.0, format!("{x} {y}\n{}", level.saved_edits()))?;
    }
    if keys.just_pressed(KeyCode::F9) && save.0.exists() {
        let text = std::fs::read_to_string(&save.0)?;
        let (spot, edits) = text.split_once('\n').ok_or("the saved game is cut short")?;
        let (east, north) = spot.split_once(' ').ok_or("the saved game is damaged")?;
        player.translation =
            level.to_engine([east.parse()?, north.parse()?, player.translation.y.into()]).into();
        ecotone.load_edits(edits.to_owned());
    }
    Ok(())
}
