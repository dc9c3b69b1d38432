//! What it costs to build a road through each cell.
//!
//! A cell's toll is what a metre through it costs, in metres of road over plain, level ground.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Field, Grid, Instance, Instances, Path, Result, Seed, Simd, Site, Vertex};
use ecotone_sampling::{KeepOut, Nearby, Noise, beside, resampled};

/// A road runs this many metres above the sea at least.
const CAUSEWAY: f32 = 0.8;
/// What each metre costs on top when it climbs at the full grade. It goes with the square of the climb.
pub(crate) const CLIMB_COST: f32 = 0.7;
/// The toll on a hillside that rises a metre per metre. It goes with the square of the slope.
const SLOPE_TOLL: f32 = 5.0;
/// How much noise varies the ground, which keeps roads on a plain from running straight.
const NOISE_STRENGTH: f32 = 0.6;
/// The length of that noise, in cells.
const NOISE_CELLS: f64 = 16.0;
/// The toll in a river, which makes crossings few and short. It fades out over [`RIVER_EDGE`] metres.
const RIVER_TOLL: f32 = 10.0;
const RIVER_EDGE: f32 = 3.0;
/// The toll beside a river, whose banks are cut after roads are graded. It fades out over [`RIVERSIDE`] metres.
const RIVERSIDE_TOLL: f32 = 2.5;
const RIVERSIDE: f32 = 16.0;
/// The toll at sea level. It fades out a metre higher.
const BEACH_TOLL: f32 = 2.0;
/// The toll in and around a place. Its own roads must pay this whichever way they come, and others keep off its skirt.
const PLACE_TOLL: f32 = 3.0;
/// No road comes within this many metres of a lake.
const LAKE_CLEARANCE: f32 = 4.0;
/// The most cells between the points by which a river is known. A road would slip between any that were further apart.
const RIVER_POINT_CELLS: f64 = 0.55;
/// Water counts as this many cells nearer than it is, because a road may pass anywhere in a cell.
const CELL_MARGIN: f32 = 0.75;
/// No route enters a footprint, but for within this many cells of its gate.
const GATE_CELLS: f32 = 1.1;
/// No route comes within this many metres of what it must keep out of, which leaves room for its earthworks.
const KEEP_OUT_MARGIN: f32 = 14.0;

pub(crate) struct CostSurface<'a> {
    pub(crate) grid: Grid,
    /// The ground, level within places.
    pub(crate) ground: Field,
    pub(crate) heights: Vec<f32>,
    /// What a metre through each cell costs; infinite in still water.
    pub(crate) tolls: Vec<f32>,
    pub(crate) places: &'a Instances,
    pub(crate) sea: f32,
    /// Every point of every river.
    river_points: Vec<Vertex>,
    /// Those by position. A site's id is its number in that list.
    river_index: Nearby,
}

impl<'a> CostSurface<'a> {
    pub(crate) fn new(
        ground: &Field,
        places: &'a Instances,
        waters: &[&Path],
        sea: f32,
        seed: Seed,
        simd: Simd,
    ) -> Result<Self> {
        let grid = ground.grid();
        let (lakes, rivers): (Vec<&Path>, Vec<&Path>) = waters.iter().partition(|path| path.encloses);
        let mut tolls = natural_tolls(ground, &rivers, &lakes, sea, seed, simd);
        let mut heights: Vec<f32> = ground.values().map(|height| height.max(sea + CAUSEWAY)).collect();
        for place in places.iter() {
            let radius = f64::from(place.collision);
            let footprint = places.footprint(place);
            let [gate_x, gate_y] = gate(places, place).point();
            for (cell, _) in grid.around(place.x, place.y, radius + grid.step) {
                let [x, y] = grid.point(cell);
                let is_at_gate =
                    length((x - gate_x) as f32, (y - gate_y) as f32) < GATE_CELLS * grid.step as f32;
                match footprint.map(|footprint| footprint.outside([x, y])) {
                    None if place.distance(x, y) < radius => heights[cell] = place.z,
                    Some(_) if is_at_gate => heights[cell] = place.z,
                    Some(outside) if outside < grid.step / 2.0 => tolls[cell] = f32::INFINITY,
                    _ => {}
                }
            }
            for (cell, _) in grid.around(place.x, place.y, 2.0 * radius + grid.step) {
                tolls[cell] += PLACE_TOLL;
            }
        }
        let river_points = points_of(&rivers, RIVER_POINT_CELLS * grid.step);
        let sites =
            (0..).zip(&river_points).map(|(number, point)| Site::new(number, 0, point.x, point.y, 0.0));
        let river_index = Nearby::new(sites.collect())?;
        let ground = Field::new(grid, heights.clone());
        Ok(Self { grid, ground, heights, tolls, places, sea, river_points, river_index })
    }

    /// Closes the cells in and beside some shapes.
    pub(crate) fn close(&mut self, keep_out: &KeepOut) {
        let distances = keep_out.distances(self.grid, KEEP_OUT_MARGIN.into());
        for (toll, outside) in self.tolls.iter_mut().zip(distances.iter().flat_map(Field::values)) {
            *toll = if outside < KEEP_OUT_MARGIN { f32::INFINITY } else { *toll };
        }
    }

    /// The cell nearest to a point.
    pub(crate) fn cell(&self, x: f64, y: f64) -> usize {
        let (x, y) = self.ground.clamp(x, y);
        let step = self.grid.step;
        self.grid.index((x / step).round() as i64, (y / step).round() as i64)
    }

    /// The number of the place whose level ground a point is on.
    pub(crate) fn place_at(&self, point: &Vertex) -> Option<usize> {
        // They are in order of northing.
        let reach = f64::from(self.places.legend().largest_collision()) + self.grid.step;
        let first = self.places.partition_point(|it| it.y < point.y - reach);
        let mut near = self.places[first..].iter().take_while(|it| it.y <= point.y + reach);
        let holds = |it: &Instance| match self.places.footprint(it) {
            Some(footprint) => footprint.outside(point.point()) <= 1.0,
            None => length((it.x - point.x) as f32, (it.y - point.y) as f32) <= it.collision,
        };
        Some(first + near.position(holds)?)
    }

    /// The nearest point of any river, and how many metres outside its edge a point is.
    pub(crate) fn river_near(&self, point: &Vertex) -> Option<(&Vertex, f32)> {
        let (site, away) = self.river_index.nearest([point.x, point.y], f64::MAX)?;
        let river = &self.river_points[site.id as usize];
        Some((river, away as f32 - river.width / 2.0))
    }
}

/// Where a place's road ends: at its middle, or at the middle of its footprint's +X side.
pub(crate) fn gate(places: &Instances, place: &Instance) -> Vertex {
    let [x, y] = places.footprint(place).map_or([place.x, place.y], |it| it.at([it.half_sides()[0], 0.0]));
    Vertex::new(x, y, place.z, 0.0)
}

/// The points of some rivers, with more along any that are over `spacing` metres apart.
fn points_of(rivers: &[&Path], spacing: f64) -> Vec<Vertex> {
    let points = rivers.iter().flat_map(|river| {
        match river.vertices.windows(2).any(|pair| pair[0].distance(&pair[1]) > spacing) {
            true => resampled(&river.vertices, spacing),
            false => river.vertices.to_vec(),
        }
    });
    points.collect()
}

/// Each cell's toll for its slope and the water near it. It is infinite in the sea, by lakes and on the grid's rim.
fn natural_tolls(
    ground: &Field,
    rivers: &[&Path],
    lakes: &[&Path],
    sea: f32,
    seed: Seed,
    simd: Simd,
) -> Vec<f32> {
    let grid = ground.grid();
    let heights = ground.to_vec();
    let margin = grid.step as f32 * CELL_MARGIN;
    let [to_river, to_lake] = [rivers, lakes]
        .map(|paths| beside(paths.iter().copied(), grid, RIVERSIDE + margin, simd).distances().to_vec());
    let noise = Noise::fbm(seed.key("going"), NOISE_CELLS * grid.step, 2).field(grid, simd).to_vec();
    let tolls = (0..grid.len()).map(|cell| {
        let [column, row] = [cell % grid.width, cell / grid.width];
        let on_rim = column == 0 || row == 0 || column + 1 == grid.width || row + 1 == grid.height;
        if on_rim || heights[cell] < sea || to_lake[cell] < LAKE_CLEARANCE + margin {
            return f32::INFINITY;
        }
        let [east, north] = [1, grid.width]
            .map(|offset| (heights[cell + offset] - heights[cell - offset]) / (2.0 * grid.step as f32));
        let slope = length(east, north);
        let roughness = 1.0 + NOISE_STRENGTH * noise[cell];
        let to_river = to_river[cell] - margin;
        let river = RIVER_TOLL * smoothstep(RIVER_EDGE, 0.0, to_river)
            + RIVERSIDE_TOLL * smoothstep(RIVERSIDE, RIVER_EDGE, to_river);
        let beach = BEACH_TOLL * smoothstep(1.0, 0.0, (heights[cell] - sea).min(1.0));
        roughness * roughness + SLOPE_TOLL * slope * slope + river + beach
    });
    tolls.collect()
}
