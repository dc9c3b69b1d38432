//! The meshes and materials of one world: the user's own, or stand-ins.

use std::collections::BTreeMap;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use ecotone::{Catalogue, Kind, Surface};

/// What draws one instance.
pub(crate) type Model = (Handle<Mesh>, Handle<StandardMaterial>);

pub(crate) struct Art {
    /// It shows the colours of a mesh's vertices.
    pub(crate) plain: Handle<StandardMaterial>,
    pub(crate) water: Handle<StandardMaterial>,
    pub(crate) kinds: Vec<KindArt>,
}

pub(crate) struct KindArt {
    /// From near, and from far.
    pub(crate) models: [Model; 2],
    pub(crate) is_undergrowth: bool,
}

impl Art {
    pub(crate) fn new(world: &mut World, catalogue: &Catalogue, own: &BTreeMap<String, Model>) -> Self {
        let mut materials = world.resource_mut::<Assets<StandardMaterial>>();
        let plain =
            materials.add(StandardMaterial { perceptual_roughness: 1.0, reflectance: 0.1, ..default() });
        let water = materials.add(StandardMaterial {
            perceptual_roughness: 0.2,
            alpha_mode: AlphaMode::Blend,
            ..default()
        });
        let art = |kind: &Kind| {
            let named = own.get(&kind.entry.title()).or(own.get(&kind.entry.name));
            let model = |surface: &Surface| {
                named.cloned().unwrap_or_else(|| (add_mesh(world, surface), plain.clone()))
            };
            KindArt {
                models: kind.stand_ins.each_ref().map(model),
                is_undergrowth: catalogue.is_undergrowth(&kind.layer),
            }
        };
        Self { kinds: catalogue.kinds.iter().map(art).collect(), plain, water }
    }
}

pub(crate) fn add_mesh(world: &mut World, surface: &Surface) -> Handle<Mesh> {
    // A gamma of 2 stands in for sRGB's curve, as it does where these colours were mixed.
    let colours = surface
        .colours
        .iter()
        .map(|[red, green, blue, opacity]| [red * red, green * green, blue * blue, *opacity]);
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, surface.positions.clone())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, surface.normals.clone())
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours.collect::<Vec<_>>())
        .with_inserted_indices(Indices::U32(surface.triangles.as_flattened().to_vec()));
    world.resource_mut::<Assets<Mesh>>().add(mesh)
}
