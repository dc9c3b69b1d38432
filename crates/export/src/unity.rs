//! `--to unity`: a grid of terrains. Unity's x, y and z are metres east, up and north.

use std::fmt::Write;

use ecotone_core::{Colour, Grid, Instance};
use ecotone_engine::{Error, Result};
use glam::DVec3;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::gltf;
use crate::ground::{Ground, HeightEncoding, corners, is_far, share_of};
use crate::instances::{Batches, Identifiers, InstanceLayer, Kind, Submesh, foot};
use crate::note::{Note, code, list, numbers, tidy};
use crate::out::{INDEX, OutputFolder, cells, png};
use crate::records::line;
use crate::scene::Scene;

const SCRIPT: &str = "EcotoneImport.cs";
/// A layer of more instances than this would make a scene too slow as objects.
const MAX_OBJECTS: usize = 50_000;
/// The most of one kind that Unity draws in one cell of a detail map.
const MAX_IN_CELL: u8 = 16;

/// The cells along a terrain's side. Unity has heights for 4096, but no detail map of that size.
pub(crate) fn side(grid: Grid, asked: Option<usize>) -> Result<usize> {
    let side = asked.unwrap_or(grid.width.max(grid.height).next_power_of_two().clamp(32, 1024));
    match side.is_power_of_two() && (32..=2048).contains(&side) {
        true => Ok(side),
        false => {
            Err(Error::Request(format!("--tile for Unity is a power of two from 32 to 2048, not {side}")))
        }
    }
}

fn to_unity_axes<T>([east, north, up]: [T; 3]) -> [T; 3] {
    [east, up, north]
}

/// How Unity holds a kind.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Route {
    Tree,
    Detail,
    Object,
}

fn route(layer: &InstanceLayer, note: &mut Note) -> Route {
    match layer.name.as_str() {
        _ if layer.in_volume => Route::Object,
        "trees" => Route::Tree,
        "details" => Route::Detail,
        _ if layer.count() <= MAX_OBJECTS => Route::Object,
        name => {
            let name = code(name);
            note.warnings.push(format!(
                "{name} has over {MAX_OBJECTS} instances, so they become terrain trees, which do not tilt"
            ));
            Route::Tree
        }
    }
}

#[derive(Serialize)]
struct KindIndex<'a> {
    name: &'a str,
    route: Route,
    prefab: &'a str,
    scales: [f32; 2],
    parts: Vec<Submesh>,
}

#[derive(Default, Serialize)]
struct TileIndex {
    name: String,
    position: [f64; 3],
    /// Places among the export's paints, and among its kinds.
    paints: Vec<usize>,
    details: Vec<usize>,
    holes: bool,
    #[serde(skip)]
    overflow: usize,
}

#[derive(Serialize)]
struct Index<'a> {
    #[serde(flatten)]
    head: serde_json::Value,
    paints: Vec<PaintIndex>,
    kinds: Vec<KindIndex<'a>>,
    tiles: &'a [TileIndex],
}

#[derive(Serialize)]
struct PaintIndex {
    name: String,
    colour: Colour,
}

struct Tiles<'a> {
    ground: &'a Ground,
    out: &'a OutputFolder,
    side: usize,
    encoding: HeightEncoding,
    /// The world's point that is Unity's origin.
    origin: [f64; 2],
    kinds: Vec<(&'a Kind, Route, Batches<'a>)>,
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    let (ground, side) = (scene.ground(), side(scene.window.grid, scene.options.tile)?);
    let (grid, [across, along]) = (ground.grid(), ground.cells().map(|cells| cells.div_ceil(side)));
    let (area, length) = (grid.area(), tidy(side as f64 * grid.step));
    let origin = if is_far(area) { [area.x0, area.y0] } else { [0.0; 2] };
    // Whole metres, to be typed exactly. The spare one below is for trees that are sunk into the lowest ground.
    let bottom = f64::from(ground.range[0]).floor() - 1.0;
    let height = ((f64::from(ground.range[1]) - bottom) * 65536.0 / 65535.0).floor() + 1.0;

    let square = |it: &Instance| {
        [(it.y - area.y0, along), (it.x - area.x0, across)]
            .map(|(at, count)| ((at / length) as i64).clamp(0, count as i64 - 1))
    };
    let mut kinds = Vec::new();
    for layer in &scene.instance_layers {
        let route = route(layer, note);
        kinds.extend(layer.kinds.iter().map(|kind| (kind, route, kind.batches(square))));
    }
    let tiles = Tiles {
        ground,
        out,
        side,
        encoding: HeightEncoding { bottom, step: height / 65536.0 },
        origin,
        kinds,
    };
    let squares: Vec<_> = cells(across, along).collect();
    let written = squares.into_par_iter().map(|square| tiles.write(square)).collect::<Result<Vec<_>>>()?;
    if let overflow @ 1.. = written.iter().map(|tile| tile.overflow).sum::<usize>() {
        note.warnings.push(format!("{overflow} details are left out, since Unity draws at most {MAX_IN_CELL} of a kind in a cell; a finer --step has room for them"));
    }

    let mut identifiers = Identifiers::default();
    let paints: Vec<_> = ground
        .paints
        .iter()
        .map(|it| PaintIndex { name: identifiers.of(&it.name), colour: it.colour })
        .collect();
    let size = [length, height, length];
    note.say(format!(
        "## Import\n\n1. Keep this folder outside `Assets`, and copy `{SCRIPT}` into `Assets/Editor`.\n\
         2. Choose **Tools > Ecotone > Import World**, and pick this folder.\n\n\
         Unity's x, y and z are metres east, up and north. Its origin is the world's {}.",
        numbers(origin)
    ));
    note.say(format!("## By hand\n\nThere are {across} x {along} terrains. `X_Z` in a file's name counts them east and north from 0."));
    let [x, y, z] = written[0].position;
    note.table(
        ["Setting", "Value"],
        [
            [
                "Import Raw".to_owned(),
                format!(
                    "`heights/height_X_Z.raw`; depth 16 bit, resolution {}, byte order Windows, no flip",
                    side + 1
                ),
            ],
            ["Terrain size".to_owned(), numbers(size)],
            [
                "Position".to_owned(),
                format!("{} + {length} X, {}, {} + {length} Z", tidy(x), tidy(y), tidy(z)),
            ],
            ["Control texture and detail resolution".to_owned(), side.to_string()],
            [
                "Layers, four to each `splats/splatN_X_Z.png`".to_owned(),
                list(paints.iter().map(|it| &it.name)),
            ],
        ],
    );
    let spare = [across * side - ground.cells()[0], along * side - ground.cells()[1]]
        .map(|cells| cells as f64 * grid.step);
    note.say(format!(
        "All terrains share one height range, in steps of {:.2} mm, and neighbours share their edge. {}",
        1000.0 * tiles.encoding.step,
        if spare == [0.0; 2] { "Nothing is padded.".to_owned() } else {
            format!("The last ones are padded by {} m to the east and {} m to the north; the padding repeats the edge, and is cut away as holes.", tidy(spare[0]), tidy(spare[1]))
        }
    ));
    note.stand_ins("unity", tiles.kinds.iter().map(|it| it.0).filter(|kind| kind.model.unity.is_none()));
    gltf::write_beside(
        scene,
        out,
        note,
        origin,
        "Unity needs the glTFast package for them, and then a turn of 180 degrees about y.",
    )?;

    let kinds = tiles.kinds.iter().map(|(kind, route, _)| KindIndex {
        name: &kind.identifier,
        route: *route,
        prefab: kind.model.unity.as_deref().unwrap_or_default(),
        scales: kind
            .items
            .iter()
            .fold([f32::MAX, 0.0], |[least, most], it| [least.min(it.scale), it.scale.max(most)]),
        parts: kind.parts(to_unity_axes),
    });
    let head =
        json!({"format": "ecotone unity", "version": 1, "origin": origin, "cells": side, "size": size});
    out.write(SCRIPT, include_bytes!("../scripts/EcotoneImport.cs"))?;
    out.write(INDEX, line(&Index { head, paints, kinds: kinds.collect(), tiles: &written }).as_bytes())
}

impl Tiles<'_> {
    fn write(&self, [column, row]: [usize; 2]) -> Result<TileIndex> {
        let (ground, side, grid) = (self.ground, self.side, self.ground.grid());
        let (name, corner) =
            (format!("{column}_{row}"), [grid.x(column * side), grid.y(row * side), self.encoding.bottom]);
        let position =
            to_unity_axes([corner[0] - self.origin[0], corner[1] - self.origin[1], corner[2]]).map(tidy);
        let point = |[x, y]: [usize; 2]| [column * side + x, row * side + y];
        // A RAW file starts in the south, and a picture in the north.
        let pixels = || cells(side, side).map(|[x, y]| [x, side - 1 - y]);
        let heights = cells(side + 1, side + 1)
            .flat_map(|at| self.encoding.sample(ground.height(point(at))).to_le_bytes());
        self.out.write(&format!("heights/height_{name}.raw"), &heights.collect::<Vec<u8>>())?;

        // Unity's shaders put the first and the last texel on the terrain's very edges.
        let texel = |at: [usize; 2]| {
            let [u, v] = at.map(|at| at as f32 / (side - 1) as f32);
            let [a, b, c, d] = corners(point(at)).map(|corner| ground.mix(corner));
            ground.shares(a.lerp(c, v).lerp(b.lerp(d, v), u))
        };
        let (shares, mut present): (Vec<_>, _) =
            (pixels().map(texel).collect(), vec![false; ground.paints.len()]);
        shares.as_flattened().iter().for_each(|(paint, share)| present[*paint] |= *share > 0);
        for (number, _) in present.chunks(4).enumerate().filter(|(_, four)| four.contains(&true)) {
            let splat: Vec<_> =
                shares.iter().map(|it| [0, 1, 2, 3].map(|at| share_of(it, 4 * number + at))).collect();
            self.out.write(&format!("splats/splat{number}_{name}.png"), &png(side, &splat))?;
        }

        let solid: Vec<_> =
            pixels().map(|at| [if ground.is_open(point(at)) { 0 } else { u8::MAX }]).collect();
        let paints = (0..present.len()).filter(|paint| present[*paint]).collect();
        let mut index =
            TileIndex { name, position, paints, holes: solid.contains(&[0]), ..TileIndex::default() };
        if index.holes {
            self.out.write(&format!("holes/holes_{}.png", index.name), &png(side, &solid))?;
        }
        self.write_instances([row as i64, column as i64], corner, &mut index)?;
        Ok(index)
    }

    fn write_instances(&self, square: [i64; 2], corner: [f64; 3], index: &mut TileIndex) -> Result<()> {
        let (mut table, side) = ("kind,id,x,y,z,qx,qy,qz,qw,scale\n".to_owned(), self.side);
        let local = |it: &Instance| (foot(it) - DVec3::from(corner)).to_array();
        for (number, (kind, route, batches)) in self.kinds.iter().enumerate() {
            let Some(batch) = batches.get(&square) else { continue };
            if *route == Route::Detail {
                let mut counts = vec![[0]; side * side];
                for it in batch {
                    let [x, y, _] =
                        local(it).map(|at| ((at / self.ground.grid().step) as usize).min(side - 1));
                    let [count] = &mut counts[(side - 1 - y) * side + x];
                    if *count < MAX_IN_CELL { *count += 1 } else { index.overflow += 1 }
                }
                self.out
                    .write(&format!("details/{}_{}.png", kind.identifier, index.name), &png(side, &counts))?;
                index.details.push(number);
                continue;
            }
            for it in batch {
                // Unity's axes are the world's in a mirror, so a turn about each goes the other way.
                let ([x, y, z], [a, b, c, w]) = (to_unity_axes(local(it)), it.rotation());
                let [a, b, c] = to_unity_axes([a, b, c]).map(|part| 0.0 - part);
                writeln!(
                    table,
                    "{number},{},{x:.4},{y:.4},{z:.4},{a:.6},{b:.6},{c:.6},{w:.6},{}",
                    it.id, it.scale
                )
                .ok();
            }
        }
        self.out.write(&format!("instances/instances_{}.csv", index.name), table.as_bytes())
    }
}
