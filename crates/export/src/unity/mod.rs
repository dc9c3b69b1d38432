//! `--to unity`: a grid of terrains. Unity's x, y and z are metres east, up and north.

mod tiles;

use ecotone_core::Grid;
use ecotone_engine::{Error, Result};
use ecotone_runtime::scenery::Collider;
use serde::Serialize;
use serde_json::json;
use tiles::{MAX_IN_CELL, TileIndex, Tiles};
use xxhash_rust::xxh3::xxh3_64;

use crate::ground::{HeightEncoding, is_far};
use crate::instances::{Identifiers, InstanceLayer, Submesh};
use crate::note::{Note, code, list, numbers, tidy};
use crate::out::{INDEX, OutputFolder, in_order};
use crate::paint::{Merged, PaintIndex, layer_limit};
use crate::records::line;
use crate::scene::Scene;
use crate::{gltf, masks, paint, splines};

const SCRIPT: &str = "EcotoneImport.cs";
/// The parts of one class, which the user gets as one file.
const SOURCE: &str = concat!(
    include_str!("../../scripts/unity/Import.cs"),
    "\n",
    include_str!("../../scripts/unity/Formats.cs"),
    "\n",
    include_str!("../../scripts/unity/Art.cs"),
    "\n",
    include_str!("../../scripts/unity/Terrains.cs"),
    "\n",
    include_str!("../../scripts/unity/Meshes.cs"),
);
/// A layer of more instances than this would make a scene too slow as objects.
const MAX_OBJECTS: usize = 50_000;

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
        _ if layer.is_undergrowth => Route::Detail,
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
    layer: &'a str,
    route: Route,
    prefab: &'a str,
    scales: [f32; 2],
    /// For details: whether they lean with the ground, and what keeps two kinds in one cell off the same spots.
    tilts: bool,
    seed: u16,
    collider: Collider,
    parts: Vec<Submesh>,
}

#[derive(Serialize)]
struct Index<'a> {
    #[serde(flatten)]
    head: serde_json::Value,
    paints: Vec<PaintIndex>,
    kinds: Vec<KindIndex<'a>>,
    tiles: Vec<TileIndex>,
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    let terrain = scene.terrain();
    let area = terrain.grid.area();
    let origin = if is_far(area) { [area.x0, area.y0] } else { [0.0; 2] };
    // Whole metres, to be typed exactly. The spare one below is for trees that are sunk into the lowest ground.
    let bottom = f64::from(terrain.range[0]).floor() - 1.0;
    let height = ((f64::from(terrain.range[1]) - bottom) * 65536.0 / 65535.0).floor() + 1.0;
    let tiles = Tiles {
        scene,
        out,
        side: side(scene.window.grid, scene.options.tile)?,
        layer_limit: layer_limit(scene.options.layers)?,
        encoding: HeightEncoding { bottom, step: height / 65536.0 },
        origin,
        routes: scene.instance_layers.iter().map(|layer| route(layer, note)).collect(),
    };
    let mut written = Vec::new();
    in_order(
        terrain.tiles(tiles.side),
        |tile| tiles.write(*tile),
        |_, tile| {
            written.push(tile);
            Ok(())
        },
    )?;
    if let overflow @ 1.. = written.iter().map(|tile| tile.overflow).sum::<usize>() {
        note.warnings.push(format!("{overflow} details are left out, since Unity draws at most {MAX_IN_CELL} of a kind in a cell; a finer --step has room for them"));
    }
    let rule = format!("A terrain keeps {} layers (`--layers`)", tiles.layer_limit);
    Merged::report(written.iter().map(|tile| tile.merged), &rule, note);

    let paints = paint::index(&terrain.palette, &scene.about, &mut Identifiers::default(), |art| &art.unity);
    let length = tidy(tiles.side as f64 * terrain.grid.step);
    let size = [length, height, length];
    explain(&tiles, size, written[0].position, &paints, note);
    let head = json!({
        "format": "ecotone unity",
        "version": 1,
        "origin": origin,
        "cells": tiles.side,
        "size": size,
        "meshes": gltf::write_beside(scene, out, note, origin)?,
        "masks": masks::write(scene, out, note, origin)?,
        "splines": splines::write(scene, out, |[x, y, z]| to_unity_axes([x - origin[0], y - origin[1], z]))?,
    });
    out.write(SCRIPT, SOURCE.as_bytes())?;
    out.write(
        INDEX,
        line(&Index { head, paints, kinds: kinds(scene, &tiles.routes), tiles: written }).as_bytes(),
    )
}

fn kinds<'a>(scene: &'a Scene, routes: &[Route]) -> Vec<KindIndex<'a>> {
    let layers = scene.instance_layers.iter().zip(routes);
    let all = layers.flat_map(|(layer, route)| {
        layer.kinds.iter().map(|kind| KindIndex {
            name: &kind.identifier,
            layer: &layer.name,
            route: *route,
            prefab: kind.model.unity.as_deref().unwrap_or_default(),
            scales: kind.tally.scales,
            tilts: kind.tally.tilts,
            seed: xxh3_64(kind.identifier.as_bytes()) as u16,
            collider: kind.collider,
            parts: kind.parts(to_unity_axes),
        })
    });
    all.collect()
}

/// The steps, and the numbers for one who imports by hand.
fn explain(tiles: &Tiles<'_>, size: [f64; 3], [x, y, z]: [f64; 3], paints: &[PaintIndex], note: &mut Note) {
    let (terrain, side, length) = (tiles.scene.terrain(), tiles.side, size[0]);
    let [across, along] = terrain.cells().map(|cells| cells.div_ceil(side));
    note.say(format!(
        "## Import\n\n1. Keep this folder outside `Assets`, and copy `{SCRIPT}` into `Assets/Editor`.\n\
         2. Choose **Tools > Ecotone > Import World**, and pick this folder. Do the same after each later export.\n\n\
         Unity's x, y and z are metres east, up and north. Its origin is the world's {}.",
        numbers(tiles.origin)
    ));
    note.say(format!("## By hand\n\nThere are {across} x {along} terrains. `X_Z` in a file's name counts them east and north from 0."));
    let raw = format!(
        "`heights/height_X_Z.raw`; depth 16 bit, resolution {}, byte order Windows, no flip",
        side + 1
    );
    let settings = [
        ("Import Raw", raw),
        ("Terrain size", numbers(size)),
        ("Position", format!("{x} + {length} X, {y}, {z} + {length} Z")),
        ("Control texture and detail resolution", side.to_string()),
        ("Layers, four to each `splats/splatN_X_Z.png`", list(paints.iter().map(|it| &it.name))),
    ];
    note.table(["Setting", "Value"], settings.map(|(setting, value)| [setting.to_owned(), value]));
    let spare =
        terrain.cells().map(|cells| tidy((cells.next_multiple_of(side) - cells) as f64 * terrain.grid.step));
    let padding = match spare {
        [0.0, 0.0] => "Nothing is padded.".to_owned(),
        [east, north] => format!(
            "The last ones are padded by {east} m to the east and {north} m to the north; the padding repeats the edge, and is cut away as holes."
        ),
    };
    note.say(format!(
        "All terrains share one height range, in steps of {:.2} mm, and neighbours share their edge. {padding}",
        1000.0 * tiles.encoding.step
    ));
    let kinds = tiles.scene.instance_layers.iter().flat_map(|layer| &layer.kinds);
    note.stand_ins("unity", kinds.filter(|kind| kind.model.unity.is_none()));
}
