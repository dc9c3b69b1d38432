//! The ground, textured, and its water.

use ecotone_core::Colour;
use ecotone_engine::Result;
use ecotone_runtime::scenery::colour::encoded;
use ecotone_runtime::scenery::ground::{GridPoint, Ground, bed};
use serde_json::json;

use super::container::Glb;
use super::glb::{self, Primitive};
use crate::out::in_order;
use crate::picture::png;
use crate::rtin::Rtin;
use crate::terrain::{Terrain, Tile};

/// The cells along one node.
const SIDE: usize = 1024;
/// Unless the user gives a tolerance, it is the least that leaves the ground this many vertices.
const MAX_VERTICES: usize = 2_000_000;
/// The share of a step by which water may be off its level.
const WATER_TOLERANCE: f32 = 0.02;

/// Triangles between some of a tile's samples, from its south-west corner.
fn primitive(
    step: f64,
    points: &[GridPoint],
    triangles: Vec<[u32; 3]>,
    height: impl Fn(GridPoint) -> f32,
) -> Primitive {
    let position = |point: &GridPoint| {
        let [x, y] = point.map(|at| (at as f64 * step) as f32);
        [x, y, height(*point)]
    };
    Primitive { positions: points.iter().map(position).collect(), triangles, ..Primitive::default() }
}

fn put(
    glb: &mut Glb,
    terrain: &Terrain,
    name: &str,
    [column, row]: GridPoint,
    primitive: Primitive,
    origin: [f64; 2],
) -> usize {
    let mesh = glb.mesh(name, &[primitive]);
    glb.node(name, mesh, [terrain.grid.x(column) - origin[0], terrain.grid.y(row) - origin[1], 0.0])
}

/// The least round tolerance that keeps within the budget of vertices.
fn least_tolerance(terrain: &Terrain) -> Result<f64> {
    let rounds = std::iter::successors(Some(0.01), |it| Some(it * 10.0))
        .take(8)
        .flat_map(|it| [it, 2.0 * it, 5.0 * it]);
    let ladder: Vec<f64> = std::iter::once(0.0).chain(rounds).collect();
    let count = |tile: &Tile| {
        let ground = terrain.read(tile.first, tile.cells)?;
        let rtin = tile.triangulation(&ground);
        Ok(ladder.iter().map(|tolerance| rtin.vertices(*tolerance as f32)).collect::<Vec<_>>())
    };
    let mut totals = vec![0; ladder.len()];
    in_order(terrain.tiles(SIDE), count, |_, counts| {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        Ok(())
    })?;
    Ok(totals.iter().position(|total| *total <= MAX_VERTICES).map_or(1e6, |rung| ladder[rung]))
}

/// A tile's mesh, and its texture, which has a texel on each sample.
fn ground_tile(terrain: &Terrain, tile: Tile, tolerance: f64) -> Result<(Primitive, Vec<u8>)> {
    let ground = terrain.read(tile.first, tile.cells)?;
    let (points, triangles) = tile.triangulation(&ground).mesh(tolerance as f32);
    let [width, height] = tile.cells.map(|cells| cells + 1);
    let uv = |[x, y]: &GridPoint| [(*x as f32 + 0.5) / width as f32, 1.0 - (*y as f32 + 0.5) / height as f32];
    let primitive = Primitive {
        normals: points.iter().map(|point| ground.normal(tile.point(*point))).collect(),
        uvs: vec![points.iter().map(uv).collect()],
        ..primitive(terrain.grid.step, &points, triangles, |point| ground.height(tile.point(point)))
    };
    Ok((primitive, png(width, &tile.pixels().map(|point| ground.colour(point)).collect::<Vec<_>>())))
}

/// Adds the ground, and returns its tolerance in metres and its count of triangles.
pub(super) fn put_ground(glb: &mut Glb, terrain: &Terrain, tolerance: Option<f64>) -> Result<(f64, usize)> {
    let tolerance = tolerance.map_or_else(|| least_tolerance(terrain), Ok)?;
    // Linear, with mipmaps, and clamped to the edge, by the specification's numbers.
    let sampler =
        glb.push("samplers", json!({"magFilter": 9729, "minFilter": 9987, "wrapS": 33071, "wrapT": 33071}));
    let (mut triangles, mut nodes) = (0, Vec::new());
    in_order(
        terrain.tiles(SIDE),
        |tile| ground_tile(terrain, *tile, tolerance),
        |tile, (primitive, picture)| {
            if !primitive.triangles.is_empty() {
                let name = format!("ground {}", tile.name());
                let image = glb.image(&picture, "image/png");
                let texture = glb.push("textures", json!({"sampler": sampler, "source": image}));
                let material = glb.material(&name, json!({"baseColorTexture": {"index": texture}}));
                triangles += primitive.triangles.len();
                nodes.push(put(
                    glb,
                    terrain,
                    &name,
                    tile.first,
                    Primitive { material, ..primitive },
                    [0.0; 2],
                ));
            }
            glb.check()
        },
    )?;
    glb.group("ground", nodes);
    Ok((tolerance, triangles))
}

fn water_tile(terrain: &Terrain, tile: Tile) -> Result<Primitive> {
    let ground = terrain.read(tile.first, tile.cells)?;
    let level = |point: GridPoint| ground.water_level(tile.point(point));
    let is_wet = |cell: GridPoint| ground.is_wet(tile.point(cell));
    let (points, triangles) =
        Rtin::new(tile.cells, level, is_wet).mesh(WATER_TOLERANCE * terrain.grid.step as f32);
    Ok(Primitive {
        normals: vec![[0.0, 0.0, 1.0]; points.len()],
        ..primitive(terrain.grid.step, &points, triangles, level)
    })
}

/// Adds the surface of the sea, the lakes and the rivers.
pub(super) fn put_water(glb: &mut Glb, terrain: &Terrain, origin: [f64; 2]) -> Result<()> {
    let (mut material, mut nodes) = (None, Vec::new());
    in_order(
        terrain.tiles(SIDE),
        |tile| water_tile(terrain, *tile),
        |tile, primitive| {
            if !primitive.triangles.is_empty() {
                let material = *material.get_or_insert_with(|| {
                let surface = json!({"baseColorFactor": [0.03, 0.17, 0.28, 0.45], "metallicFactor": 0, "roughnessFactor": 0.15});
                glb.push("materials", json!({"name": "water", "alphaMode": "BLEND", "pbrMetallicRoughness": surface}))
            });
                let name = format!("water {}", tile.name());
                nodes.push(put(glb, terrain, &name, tile.first, Primitive { material, ..primitive }, origin));
            }
            glb.check()
        },
    )?;
    glb.group("water", nodes);
    Ok(())
}

/// Walls in the water at the area's edge, or the sky would show through it there.
pub(super) fn put_horizon(glb: &mut Glb, terrain: &Terrain) -> Result<()> {
    let [across, along] = terrain.cells();
    // Clockwise from above, so that they face inward, and an outside view sees past them.
    let sides: [Vec<GridPoint>; 4] = [
        (0..=along).map(|row| [0, row]).collect(),
        (0..=across).map(|column| [column, along]).collect(),
        (0..=along).rev().map(|row| [across, row]).collect(),
        (0..=across).rev().map(|column| [column, 0]).collect(),
    ];
    let mut walls = Primitive::default();
    for side in &sides {
        for start in (0..side.len() - 1).step_by(SIDE) {
            let points = &side[start..side.len().min(start + SIDE + 1)];
            let ends = [points[0], points[points.len() - 1]];
            let ground = terrain
                .read(ends[0].min(ends[1]), [0, 1].map(|axis| ends[0][axis].abs_diff(ends[1][axis])))?;
            let wet = points.windows(2).filter(|pair| pair.iter().any(|point| ground.depth(*point) > 0.0));
            wet.for_each(|pair| add_wall(&mut walls, &ground, pair[0], pair[1]));
        }
    }
    if !walls.triangles.is_empty() {
        walls.material = glb.material("horizon", json!({}));
        put(glb, terrain, "horizon", [0, 0], walls, [0.0; 2]);
    }
    Ok(())
}

fn add_wall(walls: &mut Primitive, ground: &Ground, from: GridPoint, to: GridPoint) {
    let first = walls.positions.len() as u32;
    for (point, share) in [(from, 0.0), (to, 0.0), (to, 1.0), (from, 1.0)] {
        let [x, y] = point.map(|at| (at as f64 * ground.grid().step) as f32);
        let depth = ground.depth(point);
        walls.positions.push([x, y, ground.height(point) + share * depth]);
        walls.colours.push(glb::linear(Colour(encoded(bed(depth)))));
        walls.normals.push([0.0, 0.0, 1.0]);
    }
    walls.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner)));
}
