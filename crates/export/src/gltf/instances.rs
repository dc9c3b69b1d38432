//! Instances as glTF nodes.

use std::collections::BTreeMap;

use ecotone_core::Instance;
use ecotone_engine::Result;

use super::container::Glb;
use super::glb::Meshes;
use super::{put_faces, put_model};
use crate::instances::{InstanceLayer, Kind};
use crate::note::Note;
use crate::options::Instancing;
use crate::scene::Scene;
use crate::spill::Block;

/// Up to this many instances are plain nodes, which every reader shows, unless the user says otherwise.
const MAX_DEFAULT_NODES: usize = 20_000;
/// The blocks along the square of one instanced node, which a reader draws or skips whole.
const SQUARE: i64 = 4;

pub(super) fn put(glb: &mut Glb, scene: &Scene, layers: &[&InstanceLayer], note: &mut Note) -> Result<()> {
    let count: usize = layers.iter().map(|layer| layer.count()).sum();
    let usual = if count <= MAX_DEFAULT_NODES { Instancing::Nodes } else { Instancing::Instanced };
    let instancing = scene.options.instancing.unwrap_or(usual);
    let mut models = BTreeMap::new();
    for layer in layers {
        let meshes =
            layer.kinds.iter().map(|kind| put_kind(glb, kind, &mut models)).collect::<Result<Vec<_>>>()?;
        let nodes = match instancing {
            Instancing::Nodes => put_each(glb, scene, layer, &meshes)?,
            Instancing::Instanced => put_squares(glb, scene, layer, &meshes)?,
        };
        glb.group(&layer.name, nodes);
    }
    if count > 0 {
        note.say(match instancing {
            Instancing::Nodes => format!("Its {count} instances are plain nodes."),
            Instancing::Instanced => format!(
                "Its {count} instances use `EXT_mesh_gpu_instancing`, which three.js and Blender 4 read. For Godot or Bevy, export with `--instances nodes`."
            ),
        });
    }
    note.stand_ins(
        "gltf",
        layers.iter().flat_map(|layer| &layer.kinds).filter(|kind| kind.model.gltf.is_none()),
    );
    Ok(())
}

/// `models` are those that the file has already, by their digests.
fn put_kind<'a>(glb: &mut Glb, kind: &'a Kind, models: &mut BTreeMap<&'a str, Meshes>) -> Result<Meshes> {
    let title = kind.entry.title();
    let Some(file) = &kind.model.gltf else {
        return Ok(Meshes { levels: vec![put_faces(glb, &title, kind.stand_in())], collision: None });
    };
    if !models.contains_key(file.digest()) {
        models.insert(file.digest(), put_model(glb, &title, file)?);
    }
    Ok(models[file.digest()].clone())
}

fn put_each(glb: &mut Glb, scene: &Scene, layer: &InstanceLayer, meshes: &[Meshes]) -> Result<Vec<usize>> {
    let mut nodes = Vec::new();
    for read in scene.batches(layer) {
        let (_, batch) = read?;
        for ((kind, meshes), items) in layer.kinds.iter().zip(meshes).zip(&batch.items) {
            let title = kind.entry.title();
            nodes.extend(
                items
                    .iter()
                    .flat_map(|it| glb.instance(batch.names.get(&it.id).unwrap_or(&title), meshes, it)),
            );
        }
        glb.check()?;
    }
    Ok(nodes)
}

fn put_squares(glb: &mut Glb, scene: &Scene, layer: &InstanceLayer, meshes: &[Meshes]) -> Result<Vec<usize>> {
    let mut squares: BTreeMap<[i64; 2], Vec<Block>> = BTreeMap::new();
    for block in scene.spill.blocks(&layer.name) {
        squares.entry(block.map(|at| at.div_euclid(SQUARE))).or_default().push(block);
    }
    let mut nodes = Vec::new();
    for ([row, column], blocks) in squares {
        let mut all: Vec<Vec<Instance>> = vec![Vec::new(); layer.kinds.len()];
        for block in blocks {
            let items = scene.batch(layer, block)?.into_iter().flat_map(|batch| batch.items);
            all.iter_mut().zip(items).for_each(|(all, more)| all.extend(more));
        }
        let corner = scene.spill.square([row * SQUARE, column * SQUARE]);
        for ((kind, meshes), items) in
            layer.kinds.iter().zip(meshes).zip(all).filter(|(_, items)| !items.is_empty())
        {
            let name = format!("{} {column}_{row}", kind.entry.title());
            nodes.extend(glb.instances(&name, meshes, &items, [corner.x0, corner.y0, 0.0]));
        }
        glb.check()?;
    }
    Ok(nodes)
}
