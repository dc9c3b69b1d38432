//! A tile's buffers as Godot's arrays. Each is copied only when it is asked for, so that the node can spread that over frames.

use std::sync::Arc;

use ecotone::{ReadyTile, Solid, Surface};
use godot::classes::mesh::ArrayType;
use godot::obj::IndexEnum;
use godot::prelude::*;

#[derive(GodotClass)]
#[class(no_init)]
pub(crate) struct EcotoneTile {
    pub(crate) ready: Arc<ReadyTile>,
}

#[godot_api]
impl EcotoneTile {
    /// All that is small: `corner`, `step`, `samples`, `paints`, and the count of `batches`.
    #[func]
    fn describe(&self) -> VarDictionary {
        let tile = &self.ready;
        vdict! {
            "corner" => &PackedFloat64Array::from(tile.corner),
            "step" => tile.step,
            "samples" => Vector2i::new(tile.samples[0] as i32, tile.samples[1] as i32),
            "paints" => &PackedInt32Array::from_iter(tile.paints.iter().map(|paint| *paint as i32)),
            "batches" => tile.batches.len() as i64,
        }
    }

    #[func]
    fn ground(&self) -> VarArray {
        arrays(&self.ready.ground, false)
    }

    #[func]
    fn water(&self) -> VarArray {
        arrays(&self.ready.water, true)
    }

    #[func]
    fn solids(&self) -> VarArray {
        arrays(&self.ready.solids, true)
    }

    /// The corners of some of the triangles of `solids`, to collide with. It is empty after the last.
    #[func]
    fn solid_faces(&self, first: u32, count: u32) -> PackedVector3Array {
        let Surface { positions, triangles, .. } = &self.ready.solids;
        let corners = triangles.iter().skip(first as usize).take(count as usize).flatten();
        corners.map(|corner| Vector3::from_array(positions[*corner as usize])).collect::<Vec<_>>().into()
    }

    /// In steps, since a height map may only be scaled evenly.
    #[func]
    fn heights(&self) -> PackedFloat32Array {
        self.ready.heights.iter().map(|height| height / self.ready.step as f32).collect::<Vec<_>>().into()
    }

    #[func]
    fn splats(&self) -> Array<PackedByteArray> {
        self.ready.splats.iter().map(|splat| PackedByteArray::from(splat.as_flattened())).collect()
    }

    /// Its `kind`, its `ids`, its MultiMesh `buffer`, and its collider's `shape` and `size`.
    #[func]
    fn batch(&self, number: u32) -> VarDictionary {
        let Some(batch) = self.ready.batches.get(number as usize) else { return VarDictionary::new() };
        let [length, width, height] = batch.collider.size;
        vdict! {
            "kind" => batch.kind as i64,
            "ids" => &PackedInt64Array::from(Vec::from_iter(batch.ids.iter().map(|id| id.cast_signed()))),
            "buffer" => &PackedFloat32Array::from(batch.matrices.as_flattened().as_flattened()),
            "shape" => match batch.collider.shape {
                Solid::None => "",
                Solid::Cylinder => "cylinder",
                Solid::Box => "box",
            },
            "size" => Vector3::new(length, height, width),
        }
    }
}

/// What `ArrayMesh.add_surface_from_arrays` takes. It is empty for a surface with no triangle.
pub(crate) fn arrays(surface: &Surface, has_colours: bool) -> VarArray {
    let mut arrays = VarArray::new();
    if surface.triangles.is_empty() {
        return arrays;
    }
    arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
    let vectors = |all: &[[f32; 3]]| {
        PackedVector3Array::from(Vec::from_iter(all.iter().copied().map(Vector3::from_array)))
    };
    let indices = Vec::from_iter(surface.triangles.as_flattened().iter().map(|index| index.cast_signed()));
    arrays.set(ArrayType::VERTEX.to_index(), &vectors(&surface.positions).to_variant());
    arrays.set(ArrayType::NORMAL.to_index(), &vectors(&surface.normals).to_variant());
    arrays.set(ArrayType::INDEX.to_index(), &PackedInt32Array::from(indices).to_variant());
    if has_colours {
        let colours =
            Vec::from_iter(surface.colours.iter().map(|[r, g, b, a]| Color::from_rgba(*r, *g, *b, *a)));
        arrays.set(ArrayType::COLOR.to_index(), &PackedColorArray::from(colours).to_variant());
    }
    arrays
}
