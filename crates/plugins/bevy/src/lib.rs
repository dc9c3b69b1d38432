//! Streams an Ecotone world in Bevy.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_ecotone::{Ecotone, EcotonePlugin, Focus};
//!
//! fn start(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.insert_resource(Ecotone::new(assets.load("endless.ron")));
//!     commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, 300.0, 0.0), Focus));
//!     commands.spawn((DirectionalLight::default(), Transform::from_xyz(1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y)));
//! }
//!
//! App::new().add_plugins((DefaultPlugins, EcotonePlugin)).add_systems(Startup, start).run();
//! ```
//!
//! Bevy's x, y and z are metres east, up and south of the level's floating origin.

mod art;
mod asset;
mod scenery;
mod streaming;

pub use asset::Pipeline;
use bevy::prelude::*;
pub use ecotone;
pub use scenery::{GroundTile, Thing};
pub use streaming::{Ecotone, EcotoneEvent, Floating, Focus};

/// Streams the world of the [`Ecotone`] resource, for as long as there is one.
pub struct EcotonePlugin;

/// The plugin's work, in [`PreUpdate`].
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct EcotoneSystems;

impl Plugin for EcotonePlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<Pipeline>()
            .register_asset_loader(asset::PipelineLoader)
            .add_message::<EcotoneEvent>()
            .add_systems(PreUpdate, (streaming::load, streaming::stream).chain().in_set(EcotoneSystems));
    }
}
