//! The surface of a volume, as triangles.
//!
//! The surface nets algorithm puts one vertex in each cell that the surface crosses, and joins four around each
//! edge that it crosses. Each edge belongs to one sample, so boxes that share no sample share no triangle.

use std::collections::BTreeMap;

use ecotone_core::{Legend, Volume};
use fast_surface_nets::ndshape::{ConstShape3u32, Shape};
use fast_surface_nets::{SurfaceNetsBuffer, surface_nets};
use glam::{DVec3, I64Vec3, Vec3};

/// Samples along the side of a block that is extracted at once. Blocks lie on the world's lattice, so that the
/// library's rounding is the same in any box.
const BLOCK: i64 = 30;
const SIDE: u32 = BLOCK as u32 + 2;
/// A vertex lies at a whole number of these parts of a step, which f32 holds exactly out to 16,384 steps.
const PARTS: f32 = 1024.0;

type Block = ConstShape3u32<SIDE, SIDE, SIDE>;

/// One corner of some triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshVertex {
    /// Metres east, north and up.
    pub position: [f64; 3],
    /// The unit vector out of the rock.
    pub normal: [f32; 3],
    /// The number of the rock's material in the mesh's legend.
    pub material: u16,
}

/// The surface in one box of a volume.
///
/// The meshes of neighbouring boxes meet exactly: a vertex on their border has the same position and normal in both.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// The materials' names and colours.
    pub legend: Legend,
    /// The vertices. Those on the box's rim lie up to a step outside it.
    pub vertices: Vec<MeshVertex>,
    /// Numbers in `vertices`, counter-clockwise seen from the air.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The surface of a volume.
    pub fn of(volume: &Volume) -> Self {
        let (grid, levels) = (volume.grid(), volume.levels());
        let boxes = [(grid.x0, grid.width), (grid.y0, grid.height), (levels.first, levels.count)].map(
            |(first, count)| {
                let (end, mut spans) = (first + count as i64, Vec::new());
                let mut start = first;
                while start < end {
                    spans.push(start..end.min((start.div_euclid(BLOCK) + 1) * BLOCK));
                    start = (start.div_euclid(BLOCK) + 1) * BLOCK;
                }
                spans
            },
        );
        let mut mesher = Mesher {
            volume,
            mesh: Self { legend: volume.legend().clone(), ..Self::default() },
            numbers: BTreeMap::new(),
            distances: vec![0.0; Block {}.usize()],
            nets: Default::default(),
        };
        for z in &boxes[2] {
            for y in &boxes[1] {
                boxes[0].iter().for_each(|x| mesher.add([x, y, z]));
            }
        }
        mesher.mesh
    }
}

struct Mesher<'a> {
    volume: &'a Volume,
    mesh: Mesh,
    /// Each cell's vertex.
    numbers: BTreeMap<[i64; 3], u32>,
    /// The library's distances are negative inside.
    distances: Vec<f32>,
    /// For a block, and for one cell.
    nets: [SurfaceNetsBuffer; 2],
}

impl Mesher<'_> {
    /// Adds the triangles of some samples that lie in one block.
    fn add(&mut self, spans: [&std::ops::Range<i64>; 3]) {
        let origin = spans.map(|span| span.start.div_euclid(BLOCK) * BLOCK - 1);
        let first = [0, 1, 2].map(|axis| (spans[axis].start - 1 - origin[axis]) as u32);
        let last = [0, 1, 2].map(|axis| (spans[axis].end - origin[axis]) as u32);
        let mut sides = [false; 2];
        for z in first[2]..=last[2] {
            let slice = self.volume.density().at(origin[2] + i64::from(z));
            for y in first[1]..=last[1] {
                let row = slice.row((origin[1] + i64::from(y) - slice.grid().y0) as usize);
                let row =
                    &row[(spans[0].start - 1 - slice.grid().x0) as usize..][..=(last[0] - first[0]) as usize];
                for (distance, density) in
                    self.distances[Block {}.linearize([first[0], y, z]) as usize..].iter_mut().zip(row)
                {
                    (*distance, sides[usize::from(*density > 0.0)]) = (-density, true);
                }
            }
        }
        if sides != [true; 2] {
            return;
        }
        let [block, single] = &mut self.nets;
        surface_nets(&self.distances, &Block {}, first, last, block);
        let mut numbers = vec![None; block.positions.len()];
        let mut number = |index: u32| {
            *numbers[index as usize].get_or_insert_with(|| {
                let cell = [0, 1, 2]
                    .map(|axis| origin[axis] + i64::from(block.surface_points[index as usize][axis]));
                *self.numbers.entry(cell).or_insert_with(|| {
                    self.mesh.vertices.push(vertex(self.volume, cell, single));
                    self.mesh.vertices.len() as u32 - 1
                })
            })
        };
        self.mesh
            .triangles
            .extend(block.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(&mut number)));
    }
}

/// A cell's vertex, extracted from that cell alone, so that it is the same from either side of a border.
fn vertex(volume: &Volume, [x, y, z]: [i64; 3], nets: &mut SurfaceNetsBuffer) -> MeshVertex {
    let corners: [[i64; 3]; 8] =
        std::array::from_fn(|at| [x + at as i64 % 2, y + at as i64 / 2 % 2, z + at as i64 / 4]);
    let distances = corners.map(|[x, y, z]| -volume.density().at(z).at(x, y));
    surface_nets(&distances, &ConstShape3u32::<2, 2, 2> {}, [0; 3], [1; 3], nets);
    // Strictly inside its cell, it coincides with no other.
    let within =
        nets.positions[0].map(|share| f64::from((share * PARTS).round().clamp(1.0, PARTS - 1.0) / PARTS));
    let gradient = Vec3::from(nets.normals[0]);
    // `normalize` multiplies by a reciprocal, which rounds twice.
    let normal = if gradient.length() > 1e-12 { gradient / gradient.length() } else { Vec3::Z };
    let solid = corners.into_iter().zip(distances).filter(|(_, distance)| *distance < 0.0);
    let shallowest = solid.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(corner, _)| corner);
    MeshVertex {
        position: ((I64Vec3::new(x, y, z).as_dvec3() + DVec3::from(within)) * volume.grid().step).into(),
        normal: normal.into(),
        material: shallowest.map_or(Volume::AIR, |[x, y, z]| volume.materials().at(z).at(x, y)),
    }
}
