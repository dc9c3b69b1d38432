//! The ground, textured, and its water.

use ecotone_core::Colour;
use ecotone_runtime::scenery::colour::encoded;
use glam::vec3;
use rayon::prelude::*;
use serde_json::json;

use super::glb::{self, Glb, Primitive};
use super::simplify::Rtin;
use crate::ground::{GridPoint, Ground, bed, corners};
use crate::out::{cells, png};

/// Unless the user gives a tolerance, it is the least that leaves the ground this many vertices.
const MAX_VERTICES: usize = 2_000_000;
/// The share of a step by which water may be off its level.
const WATER_TOLERANCE: f32 = 0.02;

/// A square's triangles, from its south-west corner.
fn primitive(
    ground: &Ground,
    corner: GridPoint,
    points: &[GridPoint],
    triangles: Vec<[u32; 3]>,
    height: impl Fn(GridPoint) -> f32,
) -> Primitive {
    let position = |point: &GridPoint| {
        let [x, y] = [0, 1].map(|axis| ((point[axis] - corner[axis]) as f64 * ground.grid().step) as f32);
        [x, y, height(*point)]
    };
    Primitive { positions: points.iter().map(position).collect(), triangles, ..Primitive::default() }
}

fn put(
    glb: &mut Glb,
    ground: &Ground,
    name: &str,
    [column, row]: GridPoint,
    primitive: Primitive,
    origin: [f64; 2],
) -> usize {
    let (mesh, grid) = (glb.mesh(name, &[primitive]), ground.grid());
    glb.node(name, mesh, [grid.x(column) - origin[0], grid.y(row) - origin[1], 0.0])
}

/// Adds the ground, and returns its tolerance in metres and its count of triangles.
pub(super) fn put_ground(glb: &mut Glb, ground: &Ground, tolerance: Option<f64>) -> (f64, usize) {
    let rtin = Rtin::new(ground.cells(), |point| ground.height(point), |cell| !ground.is_open(cell));
    let rounds = std::iter::successors(Some(0.01), |it| Some(it * 10.0))
        .take(8)
        .flat_map(|it| [it, 2.0 * it, 5.0 * it]);
    let mut ladder = std::iter::once(0.0).chain(rounds);
    let tolerance =
        tolerance.or_else(|| ladder.find(|it| rtin.vertices(*it as f32) <= MAX_VERTICES)).unwrap_or(1e6);
    let tile = |square: [usize; 2]| {
        let (corner, (points, triangles)) =
            (square.map(|at| at * rtin.side), rtin.mesh(square, tolerance as f32));
        // There is a texel on each sample, from the north.
        let [width, height] = [0, 1].map(|axis| rtin.side.min(ground.cells()[axis] - corner[axis]) + 1);
        let texels =
            cells(width, height).map(|[x, y]| ground.colour([corner[0] + x, corner[1] + height - 1 - y]));
        let uv = |[x, y]: &GridPoint| {
            [
                ((x - corner[0]) as f32 + 0.5) / width as f32,
                1.0 - ((y - corner[1]) as f32 + 0.5) / height as f32,
            ]
        };
        let normal = |point: &GridPoint| {
            let [east, north] = ground.slope(*point);
            vec3(-east, -north, 1.0).normalize().into()
        };
        let bare = primitive(ground, corner, &points, triangles, |point| ground.height(point));
        let (normals, uvs) = (points.iter().map(normal).collect(), vec![points.iter().map(uv).collect()]);
        (square, corner, Primitive { normals, uvs, ..bare }, png(width, &texels.collect::<Vec<_>>()))
    };
    let squares: Vec<_> = cells(rtin.squares[0], rtin.squares[1]).collect();
    let tiles: Vec<_> =
        squares.into_par_iter().map(tile).filter(|tile| !tile.2.triangles.is_empty()).collect();
    // Linear, with mipmaps, and clamped to the edge, by the specification's numbers.
    let sampler =
        glb.push("samplers", json!({"magFilter": 9729, "minFilter": 9987, "wrapS": 33071, "wrapT": 33071}));
    let (triangles, mut nodes) = (tiles.iter().map(|tile| tile.2.triangles.len()).sum(), Vec::new());
    for ([column, row], corner, primitive, picture) in tiles {
        let (name, image) = (format!("ground {column}_{row}"), glb.image(&picture, "image/png"));
        let texture = glb.push("textures", json!({"sampler": sampler, "source": image}));
        let material = glb.material(&name, json!({"baseColorTexture": {"index": texture}}));
        nodes.push(put(glb, ground, &name, corner, Primitive { material, ..primitive }, [0.0; 2]));
    }
    glb.group("ground", nodes);
    (tolerance, triangles)
}

/// Adds the surface of the sea, the lakes and the rivers.
pub(super) fn put_water(glb: &mut Glb, ground: &Ground, origin: [f64; 2]) {
    let ([across, along], is_wet) = (ground.cells(), |point: GridPoint| ground.depth(point) > 0.0);
    let top = |point: GridPoint| ground.height(point) + ground.depth(point);
    // At a dry sample, the water beside it goes on under the bank, so the shore lies where the ground rises out of it.
    let level = |point @ [column, row]: GridPoint| {
        if is_wet(point) {
            return top(point);
        }
        let around = cells(3, 3).map(|[x, y]| [(column + x).saturating_sub(1), (row + y).saturating_sub(1)]);
        around.filter(|other| is_wet(*other)).map(top).fold(ground.height(point), f32::min)
    };
    let keeps = |cell @ [column, row]: GridPoint| {
        column < across && row < along && corners(cell).into_iter().any(is_wet)
    };
    let (rtin, mut material, mut nodes) = (Rtin::new([across, along], level, keeps), None, Vec::new());
    for square @ [column, row] in cells(rtin.squares[0], rtin.squares[1]) {
        let (points, triangles) = rtin.mesh(square, WATER_TOLERANCE * ground.grid().step as f32);
        if !triangles.is_empty() {
            let material = *material.get_or_insert_with(|| {
                let surface = json!({"baseColorFactor": [0.03, 0.17, 0.28, 0.45], "metallicFactor": 0, "roughnessFactor": 0.15});
                glb.push("materials", json!({"name": "water", "alphaMode": "BLEND", "pbrMetallicRoughness": surface}))
            });
            let (corner, normals) = (square.map(|at| at * rtin.side), vec![[0.0, 0.0, 1.0]; points.len()]);
            let primitive =
                Primitive { material, normals, ..primitive(ground, corner, &points, triangles, level) };
            nodes.push(put(glb, ground, &format!("water {column}_{row}"), corner, primitive, origin));
        }
    }
    glb.group("water", nodes);
}

/// Walls in the water at the area's edge, or the sky would show through it there.
pub(super) fn put_horizon(glb: &mut Glb, ground: &Ground) {
    let (grid, [across, along], mut walls) = (ground.grid(), ground.cells(), Primitive::default());
    // Clockwise from above, so that they face inward, and an outside view sees past them.
    let sides: [Vec<GridPoint>; 4] = [
        (0..=along).map(|row| [0, row]).collect(),
        (0..=across).map(|column| [column, along]).collect(),
        (0..=along).rev().map(|row| [across, row]).collect(),
        (0..=across).rev().map(|column| [column, 0]).collect(),
    ];
    for pair in sides.iter().flat_map(|side| side.windows(2)) {
        if pair.iter().any(|point| ground.depth(*point) > 0.0) {
            let first = walls.positions.len() as u32;
            for (point, share) in [(pair[0], 0.0), (pair[1], 0.0), (pair[1], 1.0), (pair[0], 1.0)] {
                let ([x, y], depth) = (point.map(|at| (at as f64 * grid.step) as f32), ground.depth(point));
                walls.positions.push([x, y, ground.height(point) + share * depth]);
                walls.colours.push(glb::linear(Colour(encoded(bed(depth)))));
                walls.normals.push([0.0, 0.0, 1.0]);
            }
            walls
                .triangles
                .extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner)));
        }
    }
    if !walls.triangles.is_empty() {
        walls.material = glb.material("horizon", json!({}));
        put(glb, ground, "horizon", [0, 0], walls, [0.0; 2]);
    }
}
