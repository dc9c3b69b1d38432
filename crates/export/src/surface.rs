//! A volume's surface, gathered as a mesh for each tile. The meshes wait on disk.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use ecotone_core::{Grid, Legend};
use ecotone_engine::{Chunk, Error, Result};
use ecotone_runtime::{Mesh, MeshVertex};
use glam::DVec3;

use crate::out::GLB_TOO_LARGE;
use crate::spill::{Slot, Spill};

/// Nodes lie at multiples of this many steps, so that f32 holds their vertices exactly. Most lie at the origin.
const ANCHORS: f64 = 8192.0;
/// The most samples of plan that one file is tried for: its open ground alone would fill it.
const MAX_COLUMNS: usize = 76_000_000;

#[derive(Default)]
pub(crate) struct VolumeMesh {
    /// By row and column.
    pub(crate) tiles: BTreeMap<[i64; 2], SurfaceTile>,
    bytes: u64,
}

pub(crate) struct SurfaceTile {
    /// The volume's samples in it.
    pub(crate) grid: Grid,
    pub(crate) anchor: DVec3,
    pub(crate) legend: Legend,
    vertices: Slot,
    triangles: Slot,
    bytes: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SurfaceVertex {
    /// From its tile's anchor.
    pub(crate) position: [f32; 3],
    pub(crate) normal: [f32; 3],
    pub(crate) material: u32,
}

impl VolumeMesh {
    /// The samples along a side of one node. It is fixed, so that the chunk size does not change the file.
    pub(crate) const TILE: f64 = 128.0;

    pub(crate) fn check(grid: Grid) -> Result<()> {
        if grid.len() > MAX_COLUMNS { Err(Error::Request(GLB_TOO_LARGE.to_owned())) } else { Ok(()) }
    }

    /// It fails as soon as no file could hold them all.
    pub(crate) fn add(&mut self, chunk: Chunk, tile: SurfaceTile) -> Result<()> {
        self.bytes += tile.bytes;
        self.tiles.insert([chunk.row, chunk.column], tile);
        if self.bytes > u32::MAX.into() { Err(Error::Request(GLB_TOO_LARGE.to_owned())) } else { Ok(()) }
    }
}

impl SurfaceTile {
    /// Puts away the mesh of a chunk that is one tile.
    pub(crate) fn new(chunk: Chunk, mesh: Mesh, spill: &Spill) -> Result<Self> {
        let grid = chunk.window.grid;
        let nearest =
            |index: i64| (index as f64 * VolumeMesh::TILE / ANCHORS).round() * ANCHORS * grid.step + 0.0;
        let anchor = DVec3::new(nearest(chunk.column), nearest(chunk.row), 0.0);
        let compact = |it: &MeshVertex| SurfaceVertex {
            position: (DVec3::from(it.position) - anchor).as_vec3().into(),
            normal: it.normal,
            material: it.material.into(),
        };
        let vertices: Vec<SurfaceVertex> = mesh.vertices.iter().map(compact).collect();
        Ok(Self {
            grid,
            anchor,
            vertices: spill.put(bytemuck::cast_slice(&vertices))?,
            triangles: spill.put(bytemuck::cast_slice(&mesh.triangles))?,
            bytes: (32 * vertices.len() + 12 * mesh.triangles.len()) as u64,
            legend: mesh.legend,
        })
    }

    pub(crate) fn read(&self, spill: &Spill) -> Result<(Vec<SurfaceVertex>, Vec<[u32; 3]>)> {
        Ok((values(&spill.get(self.vertices)?), values(&spill.get(self.triangles)?)))
    }
}

fn values<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}
