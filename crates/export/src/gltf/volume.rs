//! A volume's surface as glTF nodes.

use std::collections::BTreeMap;

use ecotone_runtime::{Mesh, MeshVertex};
use glam::DVec3;
use serde_json::json;

use super::glb::{Glb, Primitive, linear};
use crate::ground::Ground;
use crate::out::cells;
use crate::surface::VolumeMesh;

/// A vertex within this share of a step of the ground is on it.
const ON_GROUND: f64 = 0.4;

/// Adds a surface's nodes, without the triangles that `ground` already shows. `origin` is the world's point that is the file's.
pub(super) fn put(
    glb: &mut Glb,
    surface: &VolumeMesh,
    name: &str,
    ground: Option<&Ground>,
    origin: [f64; 2],
) -> Vec<usize> {
    let (mut materials, mut nodes) = (BTreeMap::new(), Vec::new());
    for ([row, column], ([x, y], mesh)) in &surface.tiles {
        let shown: Vec<bool> =
            mesh.vertices.iter().map(|it| ground.is_some_and(|ground| shows(ground, it))).collect();
        let own =
            mesh.triangles.iter().filter(|corners| !corners.iter().all(|corner| shown[*corner as usize]));
        let mut primitives = by_material(mesh, own, DVec3::new(*x, *y, 0.0));
        for Primitive { material, .. } in &mut primitives {
            let entry = &mesh.legend[*material];
            *material = *materials.entry(*material).or_insert_with(|| glb.material(&entry.name, json!({})));
        }
        if !primitives.is_empty() {
            let name = format!("{name} {column}_{row}");
            let mesh = glb.mesh(&name, &primitives);
            nodes.push(glb.node(&name, mesh, [x - origin[0], y - origin[1], 0.0]));
        }
    }
    nodes
}

/// Whether a vertex is on the ground, and clear of the cells that are cut out of that.
fn shows(ground: &Ground, MeshVertex { position: [x, y, z], normal, .. }: &MeshVertex) -> bool {
    let (grid, (x, y)) = (ground.grid(), ground.heights.clamp(*x, *y));
    let apart = (z - f64::from(ground.heights.sample(x, y))).abs() * f64::from(normal[2].max(0.2));
    let [column, row] =
        [x - grid.x(0), y - grid.y(0)].map(|at| ((at / grid.step) as usize).saturating_sub(1));
    let around = cells(4, 4)
        .map(|[east, north]| [(column + east).min(grid.width - 1), (row + north).min(grid.height - 1)]);
    normal[2] > 0.0
        && apart <= ON_GROUND * grid.step
        && !around.into_iter().any(|point| ground.is_hole(point))
}

/// A triangle takes the material that most of its corners have. Each corner keeps its own colour, so borders are soft.
fn by_material<'a>(
    mesh: &Mesh,
    triangles: impl Iterator<Item = &'a [u32; 3]>,
    anchor: DVec3,
) -> Vec<Primitive> {
    let colours: Vec<[u16; 4]> = mesh.legend.iter().map(|entry| linear(entry.colour)).collect();
    let mut groups: BTreeMap<u16, Vec<[u32; 3]>> = BTreeMap::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| mesh.vertices[corner as usize].material);
        groups.entry(if b == c { b } else { a }).or_default().push(*triangle);
    }
    let primitive = |(material, triangles): (u16, Vec<[u32; 3]>)| {
        let (mut primitive, mut numbers) = (Primitive::default(), vec![None; mesh.vertices.len()]);
        let mut number = |corner: u32| {
            *numbers[corner as usize].get_or_insert_with(|| {
                let vertex = mesh.vertices[corner as usize];
                primitive.positions.push((DVec3::from(vertex.position) - anchor).as_vec3().into());
                primitive.colours.push(colours[usize::from(vertex.material)]);
                primitive.normals.push(vertex.normal);
                primitive.normals.len() as u32 - 1
            })
        };
        let triangles = triangles.into_iter().map(|triangle| triangle.map(&mut number)).collect();
        Primitive { triangles, material: material.into(), ..primitive }
    };
    groups.into_iter().map(primitive).collect()
}
