//! The ground as tiles that need nothing but Godot: a mesh with its LODs, heights to collide with, and splat maps.
//!
//! The LODs share the finest one's vertices, as Godot wants. Each has every sample of its tile's outline, so there is no crack
//! between any two.

use ecotone_engine::Result;
use ecotone_runtime::scenery::ground::{GridPoint, Ground};
use ecotone_runtime::scenery::paint::{USUAL_LAYERS, commonest};
use serde::Serialize;

use crate::gltf::to_y_up;
use crate::note::{Note, tidy};
use crate::out::{OutputFolder, in_order};
use crate::paint::Merged;
use crate::picture::png;
use crate::terrain::{Terrain, Tile};

pub(super) const SHADER: &str = "ground/ground.gdshader";
/// The cells along a tile.
const SIDE: usize = 256;
/// How far each LOD may lie from a sample, in steps.
const TOLERANCES: [f64; 4] = [0.1, 0.4, 1.6, 6.4];

#[derive(Serialize)]
pub(super) struct TileIndex {
    name: String,
    /// Of its north-west corner.
    position: [f64; 3],
    cells: [usize; 2],
    /// Little-endian, in turn: its positions and its normals as three floats each, each LOD's indices as 32-bit integers,
    /// and a float for each sample's height in steps, from the north-west, which is NaN in a hole.
    file: String,
    vertices: usize,
    lods: Vec<Lod>,
    /// Places among the export's paints, four to each splat map.
    paints: Vec<usize>,
    splats: Vec<String>,
    #[serde(skip)]
    merged: Merged,
}

#[derive(Serialize)]
struct Lod {
    /// The most metres that it lies from a sample.
    error: f64,
    indices: usize,
}

pub(super) fn write(
    terrain: &Terrain,
    out: &OutputFolder,
    note: &mut Note,
    origin: [f64; 2],
) -> Result<Vec<TileIndex>> {
    let mut tiles = Vec::new();
    in_order(
        terrain.tiles(SIDE),
        |tile| write_tile(terrain, *tile, out, origin),
        |_, tile| {
            tiles.extend(tile);
            Ok(())
        },
    )?;
    Merged::report(
        tiles.iter().map(|tile| tile.merged),
        &format!("A mesh of ground keeps {USUAL_LAYERS} paints"),
        note,
    );
    out.write(SHADER, include_bytes!("../../scripts/godot/ground.gdshader"))?;
    Ok(tiles)
}

/// `None` for one that is all hole.
fn write_tile(
    terrain: &Terrain,
    tile: Tile,
    out: &OutputFolder,
    origin: [f64; 2],
) -> Result<Option<TileIndex>> {
    let ground = terrain.read(tile.first, tile.cells)?;
    let (bytes, vertices, lods) = mesh(&ground, tile);
    if vertices == 0 {
        return Ok(None);
    }
    let name = tile.name();
    let file = format!("ground/tile_{name}.bin");
    out.write(&file, &bytes)?;

    let covers = terrain.palette.covers_of(tile.pixels().map(|point| ground.mix(point)));
    let layers = terrain.palette.keeping(commonest(&covers, USUAL_LAYERS));
    let texels: Vec<_> = tile.pixels().map(|point| layers.shares(ground.mix(point))).collect();
    let mut splats = Vec::new();
    for number in 0..layers.paints.len().div_ceil(4) {
        let splat: Vec<_> =
            texels.iter().map(|shares| [0, 1, 2, 3].map(|at| shares.of(4 * number + at))).collect();
        splats.push(format!("ground/splat{number}_{name}.png"));
        out.write(&splats[number], &png(tile.cells[0] + 1, &splat))?;
    }
    let [west, north] = tile.point([0, tile.cells[1]]);
    let position =
        to_y_up([terrain.grid.x(west) - origin[0], terrain.grid.y(north) - origin[1], 0.0]).map(tidy);
    let merged = Merged::of(&covers, &layers.paints);
    Ok(Some(TileIndex {
        name,
        position,
        cells: tile.cells,
        file,
        vertices,
        lods,
        paints: layers.paints,
        splats,
        merged,
    }))
}

/// A tile's file, its count of vertices, and its LODs.
fn mesh(ground: &Ground, tile: Tile) -> (Vec<u8>, usize, Vec<Lod>) {
    let (step, rtin) = (ground.grid().step, tile.triangulation(ground));
    let levels = TOLERANCES.map(|steps| rtin.mesh((steps * step) as f32));
    let points = &levels[0].0;
    let position = |[x, y]: &GridPoint| {
        let [east, south] = [*x, tile.cells[1] - y].map(|at| (at as f64 * step) as f32);
        [east, ground.height(tile.point([*x, *y])), south]
    };
    let normals = points.iter().map(|point| to_y_up(ground.normal(tile.point(*point))));
    let mut bytes: Vec<u8> =
        points.iter().map(position).chain(normals).flatten().flat_map(f32::to_le_bytes).collect();

    let slot = |[x, y]: GridPoint| y * (SIDE + 1) + x;
    let mut numbers = vec![0_u32; slot([SIDE; 2]) + 1];
    (0..).zip(points).for_each(|(number, point)| numbers[slot(*point)] = number);
    let mut lods: Vec<Lod> = Vec::new();
    for ((own, triangles), steps) in levels.iter().zip(TOLERANCES) {
        // Godot refuses a LOD that is no simpler than its mesh.
        if lods.last().is_none_or(|finer| 3 * triangles.len() < finer.indices) {
            // Its front faces run clockwise.
            let corners = triangles.iter().flat_map(|corners| corners.iter().rev());
            bytes.extend(corners.flat_map(|corner| numbers[slot(own[*corner as usize])].to_le_bytes()));
            lods.push(Lod { error: tidy(steps * step), indices: 3 * triangles.len() });
        }
    }
    let heights = tile
        .pixels()
        .map(|point| if ground.is_hole(point) { f32::NAN } else { ground.height(point) / step as f32 });
    bytes.extend(heights.flat_map(f32::to_le_bytes));
    (bytes, points.len(), lods)
}
