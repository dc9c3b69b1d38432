//! Tiled stages: run once for each tile of each level, kept, and stitched for their readers.
//!
//! A tile needs the tiles of the next coarser level that lie under it and its halo. Those are found for all missing
//! tiles of a level together, and held until that level is done. So each tile is made at most once for a reader, even
//! with no room in the cache; asking tile by tile would cost about four times as much for each further level.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecotone_core::host::{AnyLayer, Messages};
use ecotone_core::{Grid, Instances, Paths, Rect, Tile, Tiles, Window};
use rayon::prelude::*;

use super::state::{Executor, Task};
use crate::cache::StageResult;
use crate::error::Result;
use crate::graph::{Hasher, Port};
use crate::limits::MAX_TILES_IN_CHUNK;
use crate::schedule::{Block, Run};

/// The samples on each side that bicubic interpolation reads.
const INTERPOLATION_MARGIN: usize = 2;

/// Legacies are large, so a cascade makes many tiles in blocks of this many a side, and holds only one block's legacies.
const BLOCK: i64 = 8;

/// What is made of a tile. A cascade's are made and kept apart, since most tiles are needed for only one of them.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Outputs,
    Legacy,
}

/// The results of some tiles of one level.
struct Mosaic {
    tiles: Tiles,
    level: u32,
    /// By column and row.
    results: BTreeMap<[i64; 2], Arc<StageResult>>,
}

/// The samples of a level from which a grid can be made: the grid itself, or enough around it to interpolate.
fn source_grid(tiles: Tiles, level: u32, grid: Grid) -> Grid {
    match tiles.step(level) {
        step if step == grid.step => grid,
        step => Grid::cover(grid.area(), step).grow(INTERPOLATION_MARGIN),
    }
}

/// The samples of the next coarser level that a tile is given. `None` at the coarsest.
fn coarser_grid(tiles: Tiles, tile: &Tile) -> Option<Grid> {
    (tile.level + 1 < tiles.levels()).then(|| source_grid(tiles, tile.level + 1, tiles.grid(tile)))
}

impl Executor {
    /// The outputs that a run wants, cut from their tiles.
    pub(super) fn cut_tiles(&self, stage: usize, tiles: Tiles, run: Run) -> Result<Vec<Option<AnyLayer>>> {
        let node = self.graph().node(stage);
        let outputs = 0..node.layers.len();
        let Some((level, source)) = self.source_of(stage, tiles, run) else {
            let nothing = |output: usize| match node.layers[output].is::<Paths>() {
                true => AnyLayer::new(Paths::new(node.legend(output), Vec::new())),
                false => AnyLayer::new(Instances::new(node.legend(output), Vec::new())),
            };
            return Ok(outputs.map(nothing).map(Some).collect());
        };
        if tiles.over(level, source).nth(MAX_TILES_IN_CHUNK).is_some() {
            return Err(node.error(format!(
                "over {MAX_TILES_IN_CHUNK} tiles of it are needed at once; use a smaller area or chunk"
            )));
        }
        Block::flat(source).check_size(node)?;
        let mosaic = self.mosaic(stage, tiles, level, Part::Outputs, tiles.over(level, source))?;
        let cut = |output: usize| self.cut_mosaic(Port { stage, output }, &mosaic, run.block.grid.into());
        outputs.map(|output| run.wants(output).then(|| cut(output)).transpose()).collect()
    }

    /// The level and the samples whose tiles serve a run. `None` if it is too coarse to see anything of them.
    fn source_of(&self, stage: usize, tiles: Tiles, run: Run) -> Option<(u32, Grid)> {
        let (grid, layers) = (run.block.grid, &self.graph().node(stage).layers);
        let level = tiles.level_for(grid.step);
        let wants_points =
            layers.iter().enumerate().any(|(output, layer)| run.wants(output) && !layer.raster);
        let overhang = if wants_points { tiles.overhang(level) } else { 0 };
        (grid.step <= tiles.coarsest_reader())
            .then(|| (level, source_grid(tiles, level, grid).grow(overhang)))
    }

    /// What the finer level needs of a tile.
    fn handed_on(&self, stage: usize) -> Part {
        if self.graph().node(stage).job.is_cascade { Part::Legacy } else { Part::Outputs }
    }

    /// Makes the finest level of what a run needs that has at most `limit` tiles, and all above it.
    pub(super) fn make_tiles_ahead(&self, stage: usize, tiles: Tiles, run: Run, limit: usize) -> Result<()> {
        let Some((finest, source)) = self.source_of(stage, tiles, run) else { return Ok(()) };
        for level in finest..tiles.levels() {
            let needed: Vec<Tile> =
                tiles.over(level, source_grid(tiles, level, source)).take(limit + 1).collect();
            if needed.len() <= limit {
                let part = if level == finest { Part::Outputs } else { self.handed_on(stage) };
                return self.mosaic(stage, tiles, level, part, needed).map(drop);
            }
        }
        Ok(())
    }

    /// One output of a mosaic over a window, which the mosaic must cover.
    fn cut_mosaic(&self, port: Port, mosaic: &Mosaic, window: Window) -> Result<AnyLayer> {
        let source = source_grid(mosaic.tiles, mosaic.level, window.grid);
        // Each sample owns the square north-east of it, so the tiles' shares of this area hold every point once.
        let source_area = Rect { x1: source.x(source.width), y1: source.y(source.height), ..source.area() };
        let whole = Window::new(source_area, source.step);
        let overhang = if self.graph().layer(port).raster { 0 } else { mosaic.tiles.overhang(mosaic.level) };
        self.timed(port.stage, || {
            let share = |tile: Tile| {
                let layer = &mosaic.results.get(&[tile.column, tile.row])?.layers[port.output];
                Some(layer.cut(if overhang > 0 { whole } else { whole.intersect(tile.area) }))
            };
            let shares: Vec<AnyLayer> =
                mosaic.tiles.over(mosaic.level, source.grow(overhang)).filter_map(share).collect();
            let stitched = AnyLayer::stitch(&shares, whole);
            Ok(stitched.ok_or_else(|| ecotone_core::Error::new("no sample of it was asked for"))?.cut(window))
        })
    }

    /// Runs a tiled stage on the finest tile that holds a spot, to ask it about that spot.
    pub(super) fn ask_tile(&self, stage: usize, tiles: Tiles, spot @ [x, y]: [f64; 2]) -> Result<Messages> {
        let level = tiles.level_for(self.graph().world().step);
        let around = Grid::cover(Rect::new(x, y, x, y), tiles.step(level)).grow(1);
        let Some(tile) = tiles.over(level, around).find(|tile| tile.area.contains(x, y)) else {
            return Ok(Messages::default());
        };
        let coarser = self.coarser_mosaic(stage, tiles, &[tile])?;
        Ok(self.run_tile(stage, tiles, tile, Part::Outputs, coarser.as_ref(), Some(spot))?.1)
    }

    /// Some tiles of one level: from the cache, or else made now, in parallel. A tile may be named more than once.
    fn mosaic(
        &self,
        stage: usize,
        tiles: Tiles,
        level: u32,
        part: Part,
        wanted: impl IntoIterator<Item = Tile>,
    ) -> Result<Mosaic> {
        let node = self.graph().node(stage);
        let cache_key = |tile: &Tile| {
            Hasher::default()
                .number(node.key)
                .value(&(level, tile.column, tile.row, part == Part::Legacy))
                .finish()
        };
        let wanted: BTreeMap<[i64; 2], Tile> =
            wanted.into_iter().map(|tile| ([tile.column, tile.row], tile)).collect();

        let mut results = BTreeMap::new();
        let mut missing = Vec::new();
        for (place, tile) in wanted {
            match self.recall(stage, cache_key(&tile)) {
                Some(result) => _ = results.insert(place, result),
                None => missing.push(tile),
            }
        }

        let in_blocks =
            part == Part::Outputs && node.job.is_cascade && missing.len() > (BLOCK * BLOCK) as usize;
        let block_of =
            |tile: &Tile| in_blocks.then(|| [tile.row, tile.column].map(|at| at.div_euclid(BLOCK)));
        missing.sort_by_key(block_of);
        for block in missing.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let coarser = self.coarser_mosaic(stage, tiles, block)?;
            let make = |tile: &Tile| {
                let (layers, messages) = self.run_tile(stage, tiles, *tile, part, coarser.as_ref(), None)?;
                let result = StageResult { layers, reports: messages.reports, palette: node.palette };
                Ok(([tile.column, tile.row], self.cache().keep_stage_result(cache_key(tile), result)))
            };
            // The first goes alone, and leaves cached whatever earlier stages they all read.
            let (first, rest) = block.split_at(1);
            for batch in [first, rest] {
                results.extend(batch.par_iter().map(make).collect::<Result<Vec<_>>>()?);
            }
        }

        self.report(stage, results.values().flat_map(|result| result.reports.iter().cloned()));
        Ok(Mosaic { tiles, level, results })
    }

    /// What some tiles of one level need of the next coarser one. `None` if they need nothing.
    fn coarser_mosaic(&self, stage: usize, tiles: Tiles, finer: &[Tile]) -> Result<Option<Mosaic>> {
        let grids: Vec<Grid> = finer.iter().filter_map(|tile| coarser_grid(tiles, tile)).collect();
        let Some(level) = finer.first().filter(|_| !grids.is_empty()).map(|tile| tile.level + 1) else {
            return Ok(None);
        };
        let wanted: Vec<Tile> = grids.into_iter().flat_map(|grid| tiles.over(level, grid)).collect();
        self.mosaic(stage, tiles, level, self.handed_on(stage), wanted).map(Some)
    }

    /// Makes one tile with its halo, and returns it without.
    fn run_tile(
        &self,
        stage: usize,
        tiles: Tiles,
        tile: Tile,
        part: Part,
        coarser: Option<&Mosaic>,
        asked: Option<[f64; 2]>,
    ) -> Result<(Vec<AnyLayer>, Messages)> {
        let mut coarser_layers = Vec::new();
        if let Some((mosaic, grid)) = coarser.zip(coarser_grid(tiles, &tile)) {
            coarser_layers = match self.handed_on(stage) {
                Part::Legacy => (tiles.over(mosaic.level, grid))
                    .map(|tile| mosaic.results[&[tile.column, tile.row]].layers[0].clone())
                    .collect(),
                Part::Outputs => (0..self.graph().node(stage).layers.len())
                    .map(|output| self.cut_mosaic(Port { stage, output }, mosaic, grid.into()))
                    .collect::<Result<_>>()?,
            };
        }
        // A tile is the same for every reader, so its inputs are never those of one region alone.
        let block = Block::flat(tiles.grid(&tile));
        let inputs = self.inputs_of(stage, block, None)?;
        let wanted = if part == Part::Legacy { 0 } else { u8::MAX };
        let task = Task { wanted, asked, tile: Some(tile), coarser: &coarser_layers, ..Task::new(block) };
        let (layers, messages) = self.call(stage, task, &inputs)?;
        let kept = Window::new(tile.area, block.grid.step);
        let cut = |layer: &AnyLayer| match layer.layer_type().raster || tiles.overhang(tile.level) == 0 {
            true => layer.cut(kept),
            false => layer.clone(),
        };
        Ok((self.timed(stage, || Ok(layers.iter().map(cut).collect()))?, messages))
    }
}
