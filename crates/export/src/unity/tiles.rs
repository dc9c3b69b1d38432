//! The files of one Unity terrain.

use std::collections::BTreeMap;
use std::fmt::Write;

use ecotone_core::{Instance, Rect};
use ecotone_engine::Result;
use ecotone_runtime::scenery::ground::{Ground, corners};
use ecotone_runtime::scenery::paint::commonest;
use glam::DVec3;
use serde::Serialize;

use super::{Route, to_unity_axes};
use crate::ground::HeightEncoding;
use crate::instances::foot;
use crate::note::tidy;
use crate::out::{OutputFolder, cells};
use crate::paint::Merged;
use crate::picture::png;
use crate::scene::Scene;
use crate::terrain::Tile;

/// The most of one kind that Unity draws in one cell of a detail map.
pub(super) const MAX_IN_CELL: u8 = 16;

#[derive(Default, Serialize)]
pub(super) struct TileIndex {
    name: String,
    pub(super) position: [f64; 3],
    /// Places among the export's paints, those that cover most first, and among its kinds.
    paints: Vec<usize>,
    details: Vec<usize>,
    holes: bool,
    /// The details that found no room.
    #[serde(skip)]
    pub(super) overflow: usize,
    #[serde(skip)]
    pub(super) merged: Merged,
}

pub(super) struct Tiles<'a> {
    pub(super) scene: &'a Scene,
    pub(super) out: &'a OutputFolder,
    /// The cells along each, padding included.
    pub(super) side: usize,
    pub(super) layer_limit: usize,
    pub(super) encoding: HeightEncoding,
    /// The world's point that is Unity's origin.
    pub(super) origin: [f64; 2],
    /// Of each layer of instances.
    pub(super) routes: Vec<Route>,
}

impl Tiles<'_> {
    pub(super) fn write(&self, tile: Tile) -> Result<TileIndex> {
        let (terrain, side) = (self.scene.terrain(), self.side);
        let corner =
            DVec3::new(terrain.grid.x(tile.first[0]), terrain.grid.y(tile.first[1]), self.encoding.bottom);
        let position =
            to_unity_axes([corner.x - self.origin[0], corner.y - self.origin[1], corner.z]).map(tidy);
        let mut index = TileIndex { name: tile.name(), position, ..TileIndex::default() };

        let ground = terrain.read(tile.first, tile.cells)?;
        let heights = cells(side + 1, side + 1)
            .flat_map(|at| self.encoding.sample(ground.height(tile.point(at))).to_le_bytes());
        self.out.write(&format!("heights/height_{}.raw", index.name), &heights.collect::<Vec<u8>>())?;
        let solid: Vec<_> =
            self.pixels().map(|at| [if ground.is_open(tile.point(at)) { 0 } else { u8::MAX }]).collect();
        index.holes = solid.contains(&[0]);
        if index.holes {
            self.out.write(&format!("holes/holes_{}.png", index.name), &png(side, &solid))?;
        }
        self.write_splats(tile, &ground, &mut index)?;
        drop(ground);
        self.write_instances(tile, corner, &mut index)?;
        Ok(index)
    }

    /// A RAW file starts in the south, and a picture in the north.
    fn pixels(&self) -> impl Iterator<Item = [usize; 2]> {
        cells(self.side, self.side).map(|[x, y]| [x, self.side - 1 - y])
    }

    fn write_splats(&self, tile: Tile, ground: &Ground, index: &mut TileIndex) -> Result<()> {
        let palette = &self.scene.terrain().palette;
        let covers = palette.covers_of(tile.pixels().map(|point| ground.mix(point)));
        let layers = palette.keeping(commonest(&covers, self.layer_limit));
        // Unity's shaders put the first and the last texel on the terrain's very edges.
        let texel = |at: [usize; 2]| {
            let [u, v] = at.map(|at| at as f32 / (self.side - 1) as f32);
            let [a, b, c, d] = corners(tile.point(at)).map(|corner| ground.mix(corner));
            layers.shares(a.lerp(c, v).lerp(b.lerp(d, v), u))
        };
        let texels: Vec<_> = self.pixels().map(texel).collect();
        for number in 0..covers.len().div_ceil(4) {
            let channels =
                [0, 1, 2, 3].map(|at| layers.paints.iter().position(|paint| *paint == 4 * number + at));
            if channels.iter().any(Option::is_some) {
                let splat: Vec<_> = texels
                    .iter()
                    .map(|shares| channels.map(|layer| layer.map_or(0, |layer| shares.of(layer))))
                    .collect();
                self.out
                    .write(&format!("splats/splat{number}_{}.png", index.name), &png(self.side, &splat))?;
            }
        }
        index.merged = Merged::of(&covers, &layers.paints);
        index.paints = layers.paints;
        Ok(())
    }

    fn write_instances(&self, tile: Tile, corner: DVec3, index: &mut TileIndex) -> Result<()> {
        let (scene, side) = (self.scene, self.side);
        let step = scene.window.grid.step;
        let table = self.out.start(&format!("instances/instances_{}.csv", index.name))?;
        table.append(b"kind,id,x,y,z,qx,qy,qz,qw,scale\n")?;
        let (area, mut first_kind) = (self.claim(tile), 0);
        for (layer, route) in scene.instance_layers.iter().zip(&self.routes) {
            let mut counts: BTreeMap<usize, Vec<[u8; 1]>> = BTreeMap::new();
            for block in scene.spill.blocks_near(area) {
                let mut rows = String::new();
                let kinds = scene.batch(layer, block)?.into_iter().flat_map(|batch| batch.items).enumerate();
                let all = kinds.flat_map(|(kind, items)| items.into_iter().map(move |it| (kind, it)));
                for (kind, it) in all.filter(|(_, it)| area.contains(it.x, it.y)) {
                    let place = (foot(&it) - corner).to_array();
                    if *route == Route::Detail {
                        let [x, y, _] = place.map(|at| ((at / step) as usize).min(side - 1));
                        let [count] = &mut counts.entry(kind).or_insert_with(|| vec![[0]; side * side])
                            [(side - 1 - y) * side + x];
                        if *count < MAX_IN_CELL { *count += 1 } else { index.overflow += 1 }
                    } else {
                        add_row(&mut rows, first_kind + kind, &it, place);
                    }
                }
                if !rows.is_empty() {
                    table.append(rows.as_bytes())?;
                }
            }
            for (kind, counts) in counts {
                self.out.write(
                    &format!("details/{}_{}.png", layer.kinds[kind].identifier, index.name),
                    &png(side, &counts),
                )?;
                index.details.push(first_kind + kind);
            }
            first_kind += layer.kinds.len();
        }
        Ok(())
    }

    /// The ground whose instances are a tile's. The outer ones also take what lies between the area's edge and their samples.
    fn claim(&self, tile: Tile) -> Rect {
        let (terrain, area) = (self.scene.terrain(), self.scene.window.area);
        let [west, south] = tile.first;
        let [east, north] = tile.point(tile.cells);
        Rect::new(
            if west == 0 { area.x0 } else { terrain.grid.x(west) },
            if south == 0 { area.y0 } else { terrain.grid.y(south) },
            if east == terrain.cells()[0] { area.x1 } else { terrain.grid.x(east) },
            if north == terrain.cells()[1] { area.y1 } else { terrain.grid.y(north) },
        )
    }
}

fn add_row(rows: &mut String, kind: usize, it: &Instance, place: [f64; 3]) {
    let [x, y, z] = to_unity_axes(place);
    // Unity's axes are the world's in a mirror, so a turn about each goes the other way.
    let [a, b, c, w] = it.rotation();
    let [a, b, c] = to_unity_axes([a, b, c]).map(|part| 0.0 - part);
    writeln!(rows, "{kind},{},{x:.4},{y:.4},{z:.4},{a:.6},{b:.6},{c:.6},{w:.6},{}", it.id, it.scale).ok();
}
