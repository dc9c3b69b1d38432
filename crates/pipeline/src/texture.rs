//! What draws each of the ground's textures in the user's game.

use std::collections::BTreeMap;

use ecotone_core::shape::Setting;
use ecotone_core::{Error, settings};
use serde::Serialize;

use crate::model::check_path;
use crate::parts::{Part, Parts};
use crate::settings::Settings;
use crate::span::{Problem, Span};

/// The assets that draw one of the ground's textures. They never change the world, only what exports say.
#[settings]
#[derive(PartialEq, Serialize)]
#[non_exhaustive]
pub struct TextureArt {
    /// The metres after which its pictures repeat.
    #[setting(default = 4, min = 0.01, max = 100000)]
    pub size: f32,
    /// Its pictures in a Unity project. The `albedo` may be a terrain layer instead, which is used as it is.
    pub unity: Option<TexturePaths>,
    /// Its pictures in an Unreal project.
    pub unreal: Option<TexturePaths>,
    /// Its pictures in a Godot project.
    pub godot: Option<TexturePaths>,
}

/// A texture's pictures, by their paths in one engine's project.
#[settings]
#[derive(PartialEq, Serialize)]
#[non_exhaustive]
pub struct TexturePaths {
    /// Its colour, such as `"Assets/Ground/Grass.png"`, `"/Game/Ground/T_Grass"` or `"res://ground/grass.png"`.
    pub albedo: String,
    /// Its normal map.
    pub normal: Option<String>,
}

/// A pipeline's `textures` by name, each with where that was written.
pub(crate) fn read(parts: &Parts, problems: &mut Vec<Problem>) -> BTreeMap<String, (TextureArt, Span)> {
    let one = |(name, Part { key, node, .. }): (&String, &Part)| {
        let settings = Settings::read(node, &TextureArt::shape(), format!("texture `{name}`"), problems)?;
        let art = settings.parse::<TextureArt>().and_then(TextureArt::checked);
        let art = art.map_err(|error| problems.push(settings.problem(&error))).ok()?;
        Some((name.clone(), (art, key.clone())))
    };
    parts.of("textures").filter_map(one).collect()
}

impl TextureArt {
    fn checked(self) -> Result<Self, Error> {
        for (engine, paths) in [("unity", &self.unity), ("unreal", &self.unreal), ("godot", &self.godot)] {
            let mut all = paths.iter().flat_map(|it| [&it.albedo].into_iter().chain(&it.normal));
            all.try_for_each(|path| check_path(path)).map_err(|error| error.at(engine))?;
        }
        Ok(self)
    }
}
