//! `--to gltf`: the whole scene as one GLB file, and each volume as one. glTF's x, y and z are metres east, up and south.

mod glb;
mod model;
mod simplify;
mod terrain;
mod volume;

use std::collections::BTreeMap;

use ecotone_core::Colour;
use ecotone_engine::{About, Error, ModelFile, Result};
use ecotone_runtime::scenery::{Face, Shape};
use ecotone_store::file_stem;
pub(crate) use glb::to_y_up;
use glb::{Glb, Primitive, linear};
use serde_json::json;

use crate::instances::{InstanceLayer, Kind};
use crate::note::{Note, code, list, tidy};
use crate::options::{Instancing, Options};
use crate::out::OutputFolder;
use crate::scene::Scene;

const SCENE: &str = "world.glb";
/// Up to this many instances are plain nodes, which every reader shows, unless the user says otherwise.
const MAX_DEFAULT_NODES: usize = 20_000;
/// Each plain node takes about 2 kB of memory while the file is made.
const MAX_NODES: usize = 2_000_000;
/// The world's steps along the square of one instanced node, which a reader draws or skips whole.
const BATCH: f64 = 1024.0;

/// Refuses what would otherwise fail only after the world is made.
pub(crate) fn check(options: &Options, about: &About) -> Result<()> {
    for (key, file) in about.models.iter().filter_map(|(key, model)| Some((key, model.gltf.as_ref()?))) {
        put_model(&mut Glb::default(), key, file)?;
    }
    match options.tolerance.filter(|metres| !(0.0..=1e6).contains(metres)) {
        Some(metres) => Err(Error::Request(format!("the tolerance is from 0 to 1000000 m, not {metres}"))),
        None => Ok(()),
    }
}

fn put_model(glb: &mut Glb, name: &str, file: &ModelFile) -> Result<usize> {
    model::put(glb, name, file.bytes())
        .map_err(|reason| Error::Request(format!("the glTF model of `{name}` cannot be used: {reason}")))
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    note.say("x, y and z are metres east, up and south, from the world's own origin. Nothing is padded, and the files of neighbouring areas meet.");
    let layers = note.uncrowded(scene);
    if scene.ground.is_some() || !layers.is_empty() || scene.volumes.is_empty() {
        let mut glb = Glb::default();
        note.say(format!(
            "Open `{SCENE}`. Give the camera a far limit of {:.0} m or more.",
            2.0 * (scene.window.area.width() + scene.window.area.height())
        ));
        if let Some(ground) = &scene.ground {
            let (tolerance, triangles) = terrain::put_ground(&mut glb, ground, scene.options.tolerance);
            terrain::put_water(&mut glb, ground, [0.0; 2]);
            terrain::put_horizon(&mut glb, ground);
            note.say(format!("Its ground has {triangles} triangles, within {} m of every sample; `--tolerance` changes that.", tidy(tolerance)));
        }
        for (name, surface) in &scene.volumes {
            let nodes = volume::put(&mut glb, surface, name, scene.ground.as_ref(), [0.0; 2]);
            glb.group(name, nodes);
        }
        put_bridges(&mut glb, scene, [0.0; 2]);
        put_instances(&mut glb, scene, &layers, note)?;
        glb.write(out, SCENE)?;
    }
    for (name, surface) in &scene.volumes {
        let (mut glb, file) = (Glb::default(), file_stem(name) + ".glb");
        volume::put(&mut glb, surface, name, None, [0.0; 2]);
        glb.write(out, &file)?;
        note.say(format!("{} is the whole surface of that volume, alone.", code(file)));
    }
    Ok(())
}

/// Writes what an engine's terrain cannot hold: the water, the bridges, and what volumes have under the ground.
pub(crate) fn write_beside(
    scene: &Scene,
    out: &OutputFolder,
    note: &mut Note,
    origin: [f64; 2],
    how: &str,
) -> Result<()> {
    let (mut files, [mut water, mut bridges]): (Vec<String>, [Glb; 2]) = Default::default();
    let mut write = |glb: Glb, file: String| match glb.count("nodes") {
        0 => Ok(()),
        _ => glb.write(out, &file).map(|()| files.push(file)),
    };
    terrain::put_water(&mut water, scene.ground(), origin);
    write(water, "water.glb".to_owned())?;
    put_bridges(&mut bridges, scene, origin);
    write(bridges, "bridges.glb".to_owned())?;
    for (name, surface) in &scene.volumes {
        let mut glb = Glb::default();
        volume::put(&mut glb, surface, name, Some(scene.ground()), origin);
        write(glb, file_stem(name) + ".glb")?;
    }
    if !files.is_empty() {
        note.say(format!("## Meshes\n\nThese fit the terrain: {}. {how}", list(files)));
    }
    Ok(())
}

pub(crate) fn write_stand_in(kind: &Kind, out: &OutputFolder, file: &str) -> Result<()> {
    let (mut glb, name) = (Glb::default(), format!("SM_{}", kind.identifier));
    let mesh = put_faces(&mut glb, &name, kind.stand_in());
    glb.node(&name, mesh, [0.0; 3]);
    glb.write(out, file)
}

/// A mesh with a material for each colour. The vertices' colours only shade it.
fn put_faces(glb: &mut Glb, name: &str, parts: Vec<(Colour, Vec<Face>)>) -> usize {
    let primitive = |(colour, faces): (Colour, Vec<Face>)| {
        let factor = linear(colour).map(|channel| f64::from(channel) / f64::from(u16::MAX));
        let shade = |face: &Face| {
            [face.exposure, face.exposure, face.exposure, 1.0].map(|it| (it * f32::from(u16::MAX)) as u16)
        };
        Primitive {
            positions: faces.iter().flat_map(|face| face.corners.map(Into::into)).collect(),
            normals: faces.iter().flat_map(|face| [face.normal.into(); 3]).collect(),
            colours: faces.iter().flat_map(|face| [shade(face); 3]).collect(),
            triangles: (0..faces.len() as u32)
                .map(|face| [0, 1, 2].map(|corner| 3 * face + corner))
                .collect(),
            material: glb.material(
                &format!("{name}_{}", &String::from(colour)[1..]),
                json!({"baseColorFactor": factor}),
            ),
            ..Primitive::default()
        }
    };
    let primitives: Vec<Primitive> = parts.into_iter().map(primitive).collect();
    glb.mesh(name, &primitives)
}

fn put_bridges(glb: &mut Glb, scene: &Scene, origin: [f64; 2]) {
    let mut nodes = Vec::new();
    for (paths, path) in scene.paths.iter().flat_map(|paths| paths.iter().map(move |path| (paths, path))) {
        let (entry, start) = (paths.kind(path), path.vertices[0]);
        if path.spans && path.length() > 0.01 && scene.window.area.contains(start.x, start.y) {
            let mesh = put_faces(
                glb,
                &entry.name,
                vec![(entry.colour, Shape::bridge(path, start.x, start.y).faces)],
            );
            nodes.push(glb.node(&entry.name, mesh, [start.x - origin[0], start.y - origin[1], 0.0]));
        }
    }
    glb.group("bridges", nodes);
}

fn put_instances(glb: &mut Glb, scene: &Scene, layers: &[&InstanceLayer], note: &mut Note) -> Result<()> {
    let count: usize = layers.iter().map(|layer| layer.count()).sum();
    let instancing = scene.options.instancing.unwrap_or(if count <= MAX_DEFAULT_NODES {
        Instancing::Nodes
    } else {
        Instancing::Instanced
    });
    if instancing == Instancing::Nodes && count > MAX_NODES {
        return Err(Error::Request(format!(
            "{count} instances are over the {MAX_NODES} that can be nodes; use --area or --only"
        )));
    }
    let (side, mut models) = (BATCH * scene.about.world.step, BTreeMap::new());
    for layer in layers {
        let mut nodes = Vec::new();
        for kind in &layer.kinds {
            let title = kind.entry.title();
            let mesh = match &kind.model.gltf {
                Some(file) if !models.contains_key(file.digest()) => {
                    *models.entry(file.digest()).or_insert(put_model(glb, &title, file)?)
                }
                Some(file) => models[file.digest()],
                None => put_faces(glb, &title, kind.stand_in()),
            };
            if instancing == Instancing::Nodes {
                nodes.extend(
                    kind.items
                        .iter()
                        .map(|it| glb.instance(layer.names.get(&it.id).unwrap_or(&title), mesh, it)),
                );
                continue;
            }
            for ([row, column], batch) in kind.squares(side) {
                nodes.push(glb.instances(
                    &format!("{title} {column}_{row}"),
                    mesh,
                    &batch,
                    [column as f64 * side, row as f64 * side, 0.0],
                ));
            }
        }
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
