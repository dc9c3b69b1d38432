//! A volume's surface, gathered as a mesh for each tile.

use std::collections::BTreeMap;

use ecotone_core::Grid;
use ecotone_engine::{Chunk, Error, Result};
use ecotone_runtime::Mesh;

use crate::out::GLB_TOO_LARGE;

/// Nodes lie at multiples of this many steps, so that f32 holds their vertices exactly. Most lie at the origin.
const ANCHORS: f64 = 8192.0;
/// The most samples of plan that one file is tried for: its open ground alone would fill it.
const MAX_COLUMNS: usize = 76_000_000;

#[derive(Default)]
pub(crate) struct VolumeMesh {
    /// By row and column: each tile's anchor, and its mesh.
    pub(crate) tiles: BTreeMap<[i64; 2], ([f64; 2], Mesh)>,
    bytes: u64,
}

impl VolumeMesh {
    /// The samples along a side of one node. It is fixed, so that the chunk size does not change the file.
    pub(crate) const TILE: f64 = 128.0;

    pub(crate) fn check(grid: Grid) -> Result<()> {
        if grid.len() > MAX_COLUMNS { Err(Error::Request(GLB_TOO_LARGE.to_owned())) } else { Ok(()) }
    }

    /// Takes the mesh of a chunk that is one tile.
    pub(crate) fn add(&mut self, chunk: Chunk, mesh: Mesh) -> Result<()> {
        self.bytes += (32 * mesh.vertices.len() + 12 * mesh.triangles.len()) as u64;
        if self.bytes > u32::MAX.into() {
            return Err(Error::Request(GLB_TOO_LARGE.to_owned()));
        }
        let anchor = |index: i64| {
            (index as f64 * Self::TILE / ANCHORS).round() * ANCHORS * chunk.window.grid.step + 0.0
        };
        self.tiles.insert([chunk.row, chunk.column], ([chunk.column, chunk.row].map(anchor), mesh));
        Ok(())
    }
}
