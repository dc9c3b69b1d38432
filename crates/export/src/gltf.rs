//! `--to gltf`: each volume's surface, as a GLB file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ecotone_core::{Layer, Legend, Volume};
use ecotone_engine::{Chunk, Error, Layers, Plan, Request, Result, Source};
use ecotone_mesh::Mesh;
use ecotone_store::file_stem;

use crate::glb::{Glb, Primitive, TOO_LARGE, linear};

/// The samples along a side of one node. It is fixed, so that the chunk size does not change the file.
const TILE: f64 = 128.0;
/// Nodes lie at multiples of this many steps, so that f32 holds their vertices exactly. Most lie at the origin.
const ANCHORS: f64 = 8192.0;
/// The most samples of plan that one file is tried for: its open ground alone would fill it.
const MOST_COLUMNS: usize = 76_000_000;

/// An export that takes the chunks of its own [plan](GltfExport::plan) in any order.
#[derive(Debug)]
pub struct GltfExport {
    folder: PathBuf,
    outputs: BTreeMap<String, Mutex<Surface>>,
}

#[derive(Debug, Default)]
struct Surface {
    legend: Legend,
    /// By row and column: each tile's anchor, and its primitives, whose materials are numbers in the legend.
    tiles: BTreeMap<[i64; 2], ([f64; 3], Vec<Primitive>)>,
    bytes: u64,
}

impl GltfExport {
    /// The plan for a request's volumes.
    pub fn plan(source: &dyn Source, request: &Request) -> Result<Plan> {
        let asked = source.plan(request)?;
        let is_volume =
            |name: &&String| source.layer_type(name).is_ok_and(|layer| layer.name == Volume::NAME);
        let volumes: Vec<&String> = asked.outputs.iter().filter(is_volume).collect();
        if volumes.is_empty() {
            return Err(Error::Request(
                "gltf takes the outputs that are volumes, and there are none".to_owned(),
            ));
        }
        if asked.window.grid.len() > MOST_COLUMNS {
            return Err(Error::Request(TOO_LARGE.to_owned()));
        }
        source.plan(&request.clone().only(volumes).chunk(TILE * asked.window.grid.step))
    }

    /// Starts an export of that plan into a folder, which is made if it is missing.
    pub fn create(folder: &Path, source: &dyn Source, plan: &Plan) -> Result<Self> {
        source.prepare(plan)?;
        std::fs::create_dir_all(folder).map_err(|error| Error::file(folder, error))?;
        let outputs = plan.outputs.iter().map(|name| (name.clone(), Mutex::default())).collect();
        Ok(Self { folder: folder.to_owned(), outputs })
    }

    /// Takes one chunk. Any thread may call this.
    pub fn add(&self, chunk: Chunk, layers: &Layers) -> Result<()> {
        for (name, surface) in &self.outputs {
            let volume: &Volume = layers.get(name)?;
            let (mesh, grid) = (Mesh::of(volume), volume.grid());
            let anchor = |index: i64| (index as f64 * TILE / ANCHORS).round() * ANCHORS * grid.step + 0.0;
            let anchor = [anchor(chunk.column), anchor(chunk.row), 0.0];
            let primitives = by_material(&mesh, anchor);
            let surface = &mut *surface.lock().unwrap_or_else(PoisonError::into_inner);
            surface.bytes +=
                primitives.iter().map(|it| 32 * it.positions.len() + 12 * it.triangles.len()).sum::<usize>()
                    as u64;
            if surface.bytes > u32::MAX.into() {
                return Err(Error::Request(TOO_LARGE.to_owned()));
            }
            surface.legend = mesh.legend;
            surface.tiles.insert([chunk.row, chunk.column], (anchor, primitives));
        }
        Ok(())
    }

    /// Writes the files, and returns their paths.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        let write = |(name, surface): (String, Mutex<Surface>)| {
            let Surface { legend, tiles, .. } = surface.into_inner().unwrap_or_else(PoisonError::into_inner);
            let (mut glb, mut materials) = (Glb::default(), BTreeMap::new());
            for ([row, column], (anchor, mut primitives)) in
                tiles.into_iter().filter(|(_, tile)| !tile.1.is_empty())
            {
                for Primitive { material, .. } in &mut primitives {
                    let entry = &legend[*material];
                    *material = *materials.entry(*material).or_insert_with(|| glb.material(&entry.name));
                }
                let name = format!("{name} {column}_{row}");
                let mesh = glb.mesh(&name, &primitives);
                glb.node(&name, mesh, anchor);
            }
            glb.write(&self.folder.join(file_stem(&name) + ".glb"))
        };
        self.outputs.into_iter().map(write).collect()
    }
}

/// A triangle takes the material that most of its corners have. Each corner keeps its own colour, so borders are soft.
fn by_material(mesh: &Mesh, anchor: [f64; 3]) -> Vec<Primitive> {
    let colours: Vec<[u16; 4]> = mesh.legend.iter().map(|entry| linear(entry.colour)).collect();
    let mut groups: BTreeMap<u16, Vec<[u32; 3]>> = BTreeMap::new();
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| mesh.vertices[corner as usize].material);
        groups.entry(if b == c { b } else { a }).or_default().push(*triangle);
    }
    let primitive = |(material, triangles): (u16, Vec<[u32; 3]>)| {
        let (mut primitive, mut numbers) = (Primitive::default(), vec![None; mesh.vertices.len()]);
        let mut number = |corner: u32| {
            *numbers[corner as usize].get_or_insert_with(|| {
                let vertex = mesh.vertices[corner as usize];
                primitive.positions.push([0, 1, 2].map(|axis| (vertex.position[axis] - anchor[axis]) as f32));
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
