//! `--to gltf`: the whole scene as one GLB file, and each volume as one. glTF's x, y and z are metres east, up and south.

mod container;
mod glb;
mod instances;
mod model;
mod parts;
mod terrain;
mod volume;

use container::Glb;
use ecotone_core::Colour;
use ecotone_engine::{About, Error, ModelFile, Result};
use ecotone_runtime::scenery::{Face, Shape};
use ecotone_store::file_stem;
pub(crate) use glb::to_y_up;
use glb::{Meshes, Primitive, linear};
use serde::Serialize;
use serde_json::json;

use crate::instances::{Identifiers, Kind};
use crate::masks;
use crate::note::{Note, code, list, tidy};
use crate::options::Options;
use crate::out::OutputFolder;
use crate::scene::Scene;

const SCENE: &str = "world.glb";

/// A file of meshes that fit an engine's terrain, as the import scripts read it.
#[derive(Serialize)]
pub(crate) struct MeshIndex {
    name: String,
    pub(crate) file: String,
    /// Whether a player can stand on it.
    solid: bool,
}

/// Refuses what would otherwise fail only after the world is made.
pub(crate) fn check(options: &Options, about: &About) -> Result<()> {
    for (key, file) in about.models.iter().filter_map(|(key, model)| Some((key, model.gltf.as_ref()?))) {
        put_model(&mut Glb::trial(), key, file)?;
    }
    match options.tolerance.filter(|metres| !(0.0..=1e6).contains(metres)) {
        Some(metres) => Err(Error::Request(format!("the tolerance is from 0 to 1000000 m, not {metres}"))),
        None => Ok(()),
    }
}

fn put_model(glb: &mut Glb, name: &str, file: &ModelFile) -> Result<Meshes> {
    model::put(glb, name, file.bytes())
        .map_err(|reason| Error::Request(format!("the glTF model of `{name}` cannot be used: {reason}")))
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    note.say("x, y and z are metres east, up and south, from the world's own origin. Nothing is padded, and the files of neighbouring areas meet.");
    let layers = note.uncrowded(scene);
    if scene.terrain.is_some() || !layers.is_empty() || scene.volumes.is_empty() {
        let mut glb = Glb::new(out);
        note.say(format!(
            "Open `{SCENE}`. Give the camera a far limit of {:.0} m or more.",
            2.0 * (scene.window.area.width() + scene.window.area.height())
        ));
        if let Some(terrain) = &scene.terrain {
            let (tolerance, triangles) = terrain::put_ground(&mut glb, terrain, scene.options.tolerance)?;
            terrain::put_water(&mut glb, terrain, [0.0; 2])?;
            terrain::put_horizon(&mut glb, terrain)?;
            note.say(format!("Its ground has {triangles} triangles, within {} m of every sample; `--tolerance` changes that.", tidy(tolerance)));
        }
        for volume in &scene.volumes {
            let nodes = volume::put(&mut glb, &scene.spill, volume, scene.terrain.as_ref(), [0.0; 2])?;
            glb.group(volume.0, nodes);
        }
        put_bridges(&mut glb, scene, [0.0; 2]);
        instances::put(&mut glb, scene, &layers, note)?;
        glb.write(out, SCENE)?;
    }
    for volume in &scene.volumes {
        let (mut glb, file) = (Glb::new(out), file_stem(volume.0) + ".glb");
        volume::put(&mut glb, &scene.spill, volume, None, [0.0; 2])?;
        glb.write(out, &file)?;
        note.say(format!("{} is the whole surface of that volume, alone.", code(file)));
    }
    masks::write(scene, out, note, [0.0; 2]).map(drop)
}

/// Writes what an engine's terrain cannot hold: the water, the bridges, and what volumes have under the ground.
pub(crate) fn write_beside(
    scene: &Scene,
    out: &OutputFolder,
    note: &mut Note,
    origin: [f64; 2],
) -> Result<Vec<MeshIndex>> {
    let (mut written, mut identifiers) = (Vec::new(), Identifiers::default());
    let mut write = |glb: Glb, name: &str, solid: bool| {
        let mesh = MeshIndex { name: identifiers.of(name), file: file_stem(name) + ".glb", solid };
        match glb.count("nodes") {
            0 => Ok(()),
            _ => glb.write(out, &mesh.file).map(|()| written.push(mesh)),
        }
    };
    let mut water = Glb::new(out);
    terrain::put_water(&mut water, scene.terrain(), origin)?;
    write(water, "water", false)?;
    let mut bridges = Glb::new(out);
    put_bridges(&mut bridges, scene, origin);
    write(bridges, "bridges", true)?;
    for volume in &scene.volumes {
        let mut glb = Glb::new(out);
        volume::put(&mut glb, &scene.spill, volume, Some(scene.terrain()), origin)?;
        write(glb, volume.0, true)?;
    }
    if !written.is_empty() {
        note.say(format!(
            "## Meshes\n\nThe script puts these on the terrain: {}.",
            list(written.iter().map(|it| &it.file))
        ));
    }
    Ok(written)
}

pub(crate) fn write_stand_in(kind: &Kind, out: &OutputFolder, file: &str) -> Result<()> {
    let (mut glb, name) = (Glb::new(out), format!("SM_{}", kind.identifier));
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
    for (paths, path) in scene.paths.values().flat_map(|paths| paths.iter().map(move |path| (paths, path))) {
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
