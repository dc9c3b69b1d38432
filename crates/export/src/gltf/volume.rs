//! A volume's surface as glTF nodes.

use std::collections::BTreeMap;

use ecotone_core::Legend;
use ecotone_engine::Result;
use glam::Vec3;
use serde_json::json;

use super::container::Glb;
use super::glb::{Primitive, linear};
use crate::out::in_order;
use crate::spill::Spill;
use crate::surface::{SurfaceTile, SurfaceVertex, VolumeMesh};
use crate::terrain::Terrain;

/// Adds a surface's nodes, without the triangles that `terrain` already shows. `origin` is the world's point that is the file's.
pub(super) fn put(
    glb: &mut Glb,
    spill: &Spill,
    (name, surface): (&String, &VolumeMesh),
    terrain: Option<&Terrain>,
    origin: [f64; 2],
) -> Result<Vec<usize>> {
    let (mut materials, mut nodes) = (BTreeMap::new(), Vec::new());
    in_order(
        &surface.tiles,
        |(_, tile)| primitives(spill, tile, terrain),
        |([row, column], tile), mut primitives| {
            for Primitive { material, .. } in &mut primitives {
                let entry = &tile.legend[*material];
                *material =
                    *materials.entry(*material).or_insert_with(|| glb.material(&entry.name, json!({})));
            }
            if !primitives.is_empty() {
                let name = format!("{name} {column}_{row}");
                let mesh = glb.mesh(&name, &primitives);
                nodes.push(glb.node(
                    &name,
                    mesh,
                    [tile.anchor.x - origin[0], tile.anchor.y - origin[1], 0.0],
                ));
            }
            glb.check()
        },
    )?;
    Ok(nodes)
}

fn primitives(spill: &Spill, tile: &SurfaceTile, terrain: Option<&Terrain>) -> Result<Vec<Primitive>> {
    let (vertices, mut triangles) = tile.read(spill)?;
    if let Some(terrain) = terrain {
        let first =
            [tile.grid.x0 - terrain.grid.x0, tile.grid.y0 - terrain.grid.y0].map(|at| at.max(0) as usize);
        let ground = terrain.read(first, [tile.grid.width, tile.grid.height])?;
        let is_shown =
            |it: &SurfaceVertex| ground.shows(tile.anchor + Vec3::from(it.position).as_dvec3(), it.normal);
        let shown: Vec<bool> = vertices.iter().map(is_shown).collect();
        triangles.retain(|corners| !corners.iter().all(|corner| shown[*corner as usize]));
    }
    Ok(by_material(&tile.legend, &vertices, &triangles))
}

/// A triangle takes the material that most of its corners have. Each corner keeps its own colour, so borders are soft.
fn by_material(legend: &Legend, vertices: &[SurfaceVertex], triangles: &[[u32; 3]]) -> Vec<Primitive> {
    let colours: Vec<[u16; 4]> = legend.iter().map(|entry| linear(entry.colour)).collect();
    let mut groups: BTreeMap<u32, Vec<[u32; 3]>> = BTreeMap::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| vertices[corner as usize].material);
        groups.entry(if b == c { b } else { a }).or_default().push(*triangle);
    }
    let primitive = |(material, triangles): (u32, Vec<[u32; 3]>)| {
        let (mut primitive, mut numbers) = (Primitive::default(), vec![None; vertices.len()]);
        let mut number = |corner: u32| {
            *numbers[corner as usize].get_or_insert_with(|| {
                let vertex = vertices[corner as usize];
                primitive.positions.push(vertex.position);
                primitive.colours.push(colours[vertex.material as usize]);
                primitive.normals.push(vertex.normal);
                primitive.normals.len() as u32 - 1
            })
        };
        let triangles = triangles.into_iter().map(|triangle| triangle.map(&mut number)).collect();
        Primitive { triangles, material: material as usize, ..primitive }
    };
    groups.into_iter().map(primitive).collect()
}
