//! Instances as MultiMesh buffers, one for each block, which Godot draws or hides whole.

use ecotone_core::Instance;
use ecotone_engine::Result;
use ecotone_runtime::scenery::Collider;
use glam::DVec3;
use serde::Serialize;

use crate::gltf::to_y_up;
use crate::instances::{Submesh, foot};
use crate::note::{Note, tidy};
use crate::out::OutputFolder;
use crate::scene::Scene;

#[derive(Serialize)]
pub(super) struct KindIndex<'a> {
    name: &'a str,
    layer: &'a str,
    model: &'a str,
    width: f32,
    collider: Collider,
    batch_side: f64,
    buffer: String,
    /// In the buffer's order.
    batches: Vec<BatchIndex>,
    parts: Vec<Submesh>,
}

#[derive(Serialize)]
struct BatchIndex {
    /// Its block's column and row.
    name: String,
    position: [f64; 3],
    count: usize,
}

pub(super) fn write<'a>(
    scene: &'a Scene,
    out: &OutputFolder,
    note: &mut Note,
    origin: [f64; 2],
) -> Result<Vec<KindIndex<'a>>> {
    let mut all = Vec::new();
    for layer in &scene.instance_layers {
        let mut kinds = Vec::new();
        for kind in &layer.kinds {
            let index = KindIndex {
                name: &kind.identifier,
                layer: &layer.name,
                model: kind.model.godot.as_deref().unwrap_or_default(),
                width: kind.entry.width,
                collider: kind.collider,
                batch_side: scene.spill.side,
                buffer: format!("instances/{}.bin", kind.identifier),
                batches: Vec::new(),
                parts: kind.parts(to_y_up),
            };
            kinds.push((out.start(&index.buffer)?, index));
        }
        for read in scene.batches(layer) {
            let (block @ [row, column], batch) = read?;
            let [x, y] = scene.spill.square(block).middle();
            let position = to_y_up([x - origin[0], y - origin[1], 0.0]).map(tidy);
            for ((file, index), items) in
                kinds.iter_mut().zip(batch.items).filter(|(_, items)| !items.is_empty())
            {
                let floats = items.iter().flat_map(|it| matrix(it, DVec3::new(x, y, 0.0))).flatten();
                file.append(&floats.flat_map(f32::to_le_bytes).collect::<Vec<u8>>())?;
                index.batches.push(BatchIndex {
                    name: format!("{column}_{row}"),
                    position,
                    count: items.len(),
                });
            }
        }
        all.extend(kinds.into_iter().map(|(_, index)| index));
    }
    let kinds = scene.instance_layers.iter().flat_map(|layer| &layer.kinds);
    note.stand_ins("godot", kinds.filter(|kind| kind.model.godot.is_none()));
    Ok(all)
}

/// The three rows of an instance's matrix, from its batch's position.
fn matrix(it: &Instance, middle: DVec3) -> [[f32; 4]; 3] {
    let [east, north, up] = it.axes().map(|axis| to_y_up(axis).map(|part| part * it.scale));
    let place = to_y_up((foot(it) - middle).as_vec3().to_array());
    [0, 1, 2].map(|row| [east[row], up[row], -north[row], place[row]])
}
