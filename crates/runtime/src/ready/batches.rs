//! A tile's instances by kind, thinned with distance.

use ecotone_core::{Field, Instance, Instances, Key};
use ecotone_engine::Layers;
use glam::{DVec3, Mat3, Vec3};

use super::catalogue::InstanceLayer;
use super::{Axes, Catalogue, Detail};
use crate::scenery::Collider;

/// The instances of one kind in a tile. There is at least one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// Its place among the catalogue's kinds.
    pub kind: usize,
    /// Their ids, as edits name them.
    pub ids: Vec<u64>,
    /// For each, the three rows of its matrix, from the tile's corner.
    pub matrices: Vec<[[f32; 4]; 3]>,
    /// What each collides as. Only the nearest tiles have any.
    pub collider: Collider,
}

/// `distance` is the least at which the tile is seen, which is 0 for the nearest.
pub(super) fn batches(
    layers: &Layers,
    catalogue: &Catalogue,
    detail: &Detail,
    corner: DVec3,
    distance: f64,
) -> Vec<Batch> {
    let heights: Option<&Field> = layers.get(catalogue.ground()).ok().filter(|_| distance > 0.0);
    let mut batches = Vec::new();
    for layer in &catalogue.layers {
        let Ok(instances) = layers.get::<Instances>(&layer.name) else { continue };
        let mut by_kind = vec![Vec::new(); layer.kinds.len()];
        for it in instances.iter().filter(|it| is_seen(it, instances.kind(it).width, detail.sight, distance))
        {
            // A coarser ground lies a little higher or lower.
            let mut seated = *it;
            seated.z = heights.map_or(it.z, |heights| heights.sample(it.x, it.y));
            by_kind[usize::from(it.kind)].push(seated);
        }
        for (kind, items) in layer.kinds.iter().zip(by_kind).filter(|(_, items)| !items.is_empty()) {
            batches.extend(kind.map(|kind| Batch {
                kind,
                ids: items.iter().map(|it| it.id).collect(),
                matrices: items.iter().map(|it| matrix(it, corner, detail.axes)).collect(),
                collider: Collider::new(
                    &catalogue.kinds[kind].entry,
                    if distance > 0.0 { 0.0 } else { radius(layer, &items) },
                ),
            }));
        }
    }
    batches
}

/// Beyond its sight, a kind keeps as many to a square of the screen. The draw goes by id, so one that is seen from afar is
/// still there from nearer.
fn is_seen(it: &Instance, width: f32, sight: f64, distance: f64) -> bool {
    let reach = sight * f64::from(width.max(1.0) * it.scale);
    f64::from(Key::default().with(it.id).unit()) * distance * distance <= reach * reach
}

/// Their collision radius at a scale of 1.
fn radius(layer: &InstanceLayer, items: &[Instance]) -> f32 {
    let solid = items.iter().filter(|it| it.scale > 0.0 && !layer.is_undergrowth && !layer.is_places);
    solid.map(|it| it.collision / it.scale).fold(0.0, f32::max)
}

fn matrix(it: &Instance, corner: DVec3, axes: Axes) -> [[f32; 4]; 3] {
    let turned = Mat3::from_cols_array_2d(&it.axes()) * it.scale;
    // The model is in the engine's axes too, so each of those goes to the world's, is turned, and comes back.
    let columns = [Vec3::X, Vec3::Y, Vec3::Z]
        .map(|axis| axes.from_world((turned * Vec3::from(axes.to_world(axis.into()))).into()));
    let foot = DVec3::new(it.x, it.y, f64::from(it.z - it.sink)) - corner;
    let place = axes.from_world(foot.as_vec3().into());
    [0, 1, 2].map(|row| [columns[0][row], columns[1][row], columns[2][row], place[row]])
}
