//! The whole terrain of an export. It lies on disk, and is read a tile at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecotone_core::{Field, Grid, Rect};
use ecotone_engine::{About, Result};
use ecotone_runtime::scenery::ground::{GridPoint, Ground, HOLE, TerrainOutputs};
use ecotone_runtime::scenery::paint::Palette;

use crate::out::cells;
use crate::rtin::Rtin;
use crate::spill::Spill;

/// The samples that are read around a tile, for its slopes, its shores and the mouths of its caves.
const MARGIN: usize = 4;

pub(crate) struct Terrain {
    spill: Arc<Spill>,
    roles: TerrainOutputs,
    heights: String,
    sea: Option<f32>,
    /// The area's samples and their rim.
    pub(crate) grid: Grid,
    pub(crate) palette: Palette,
    /// The lowest and the highest sample.
    pub(crate) range: [f32; 2],
    pub(crate) has_holes: bool,
}

/// One square of a lattice that starts at the terrain's south-west corner, cut off at its far edges.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    /// Its column and row in the lattice.
    pub(crate) square: [usize; 2],
    pub(crate) first: GridPoint,
    /// Its cells, across and along.
    pub(crate) cells: [usize; 2],
}

impl Tile {
    /// The terrain's sample that is so many from this tile's first.
    pub(crate) fn point(&self, [east, north]: [usize; 2]) -> GridPoint {
        [self.first[0] + east, self.first[1] + north]
    }

    /// Its samples as a picture's pixels, from the north-west.
    pub(crate) fn pixels(&self) -> impl Iterator<Item = GridPoint> + use<> {
        let tile @ Self { cells: [across, along], .. } = *self;
        cells(across + 1, along + 1).map(move |[east, down]| tile.point([east, along - down]))
    }

    /// Its heights without its holes, ready to mesh.
    pub(crate) fn triangulation(self, ground: &Ground) -> Rtin<impl Fn(GridPoint) -> bool> {
        Rtin::new(
            self.cells,
            |point| ground.height(self.point(point)),
            move |cell| !ground.is_open(self.point(cell)),
        )
    }

    pub(crate) fn name(&self) -> String {
        format!("{}_{}", self.square[0], self.square[1])
    }
}

impl Terrain {
    /// Once all chunks are in. `None` if the outputs have no ground.
    pub(crate) fn new(spill: &Arc<Spill>, roles: &TerrainOutputs, about: &About, grid: Grid) -> Option<Self> {
        let heights = roles.heights.clone()?;
        let paint = roles.paint.as_ref().map(|name| spill.census(name)).unwrap_or_default();
        Some(Self {
            spill: Arc::clone(spill),
            roles: roles.clone(),
            sea: about.world.sea_level,
            grid,
            palette: Palette::new(paint.legend, paint.covers),
            range: spill.census(&heights).extremes,
            has_holes: roles.holes.as_ref().is_some_and(|name| spill.census(name).extremes[1] >= HOLE),
            heights,
        })
    }

    /// The cells between its samples, across and along.
    pub(crate) fn cells(&self) -> [usize; 2] {
        [self.grid.width - 1, self.grid.height - 1]
    }

    /// It in squares of so many cells, a row at a time from the south-west.
    pub(crate) fn tiles(&self, side: usize) -> Vec<Tile> {
        let all = self.cells();
        let tile = |square: [usize; 2]| {
            let first = square.map(|at| at * side);
            Tile { square, first, cells: [0, 1].map(|axis| side.min(all[axis] - first[axis])) }
        };
        cells(all[0].div_ceil(side), all[1].div_ceil(side)).map(tile).collect()
    }

    /// Reads the samples around so many cells north-east of one. Those beyond its edge read as the edge.
    pub(crate) fn read(&self, first: GridPoint, [width, height]: [usize; 2]) -> Result<Ground> {
        let [x0, y0] = [0, 1].map(|axis| first[axis].min(self.cells()[axis]) as i64);
        let wanted = Grid { x0: self.grid.x0 + x0, y0: self.grid.y0 + y0, width, height, ..self.grid };
        let held = wanted.grow(MARGIN + 1).intersect(self.grid);
        let read = |name: &str| Ok((name.to_owned(), self.spill.read(name, held)?));
        let layers = self.roles.names().map(read).collect::<Result<BTreeMap<_, _>>>()?;
        Ok(Ground::new(&self.roles, self.sea, self.grid, &layers).expect("its heights are a field"))
    }

    /// Reads the heights alone, around an area that lies partly on it.
    pub(crate) fn heights_under(&self, area: Rect) -> Result<Field> {
        let held = Grid::cover(area, self.grid.step).grow(1).intersect(self.grid);
        Ok(self.spill.read(&self.heights, held)?.get().cloned().expect("its heights are a field"))
    }
}
