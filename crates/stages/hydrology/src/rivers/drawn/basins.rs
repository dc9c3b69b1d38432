//! Drawn lakes: by outline, whose beds are dug, or by level, which flood what lies under that.

use std::collections::BTreeSet;

use ecotone_core::math::signed_area;
use ecotone_core::{Context, Feature, Field, Geometry, Key, Path, Result, Vertex};
use ecotone_sampling::{distances_to, placed, resampled};

/// A lake with no `level` stands this many metres under the height that this share of its shore is below.
const FREEBOARD: f32 = 0.4;
const SHORE_SHARE: f32 = 0.15;
/// One with no `depth` is this many times as deep as the square root of its area, within these metres.
const DEPTH_PER_WIDTH: f32 = 0.025;
const DEPTHS: [f32; 2] = [1.0, 12.0];
/// A shore that is this many metres above or below the water is worth a word.
const HIGH_SHORE: f32 = 25.0;
/// The metres between the points of a shore.
const SHORE_SPACING: f64 = 3.0;

/// One drawn lake in a region.
pub(crate) struct Basin {
    feature: Feature,
    pub(crate) cells: Vec<usize>,
    pub(crate) level: f32,
    /// Whether the level was given. Otherwise a river that comes in lower brings it down.
    pub(super) is_fixed: bool,
    pub(crate) depth: f32,
    /// Whether water leaves it.
    pub(crate) drains: bool,
}

impl Basin {
    /// The error says why there can be no such lake.
    pub(super) fn new(
        feature: &Feature,
        [level, depth]: [Option<f32>; 2],
        ground: &Field,
        sea: f32,
    ) -> Result<Self> {
        let grid = ground.grid();
        let (x, y) = ground.clamp(feature.start()[0], feature.start()[1]);
        let first = grid.index((x / grid.step).round() as i64, (y / grid.step).round() as i64);
        let height = |cell: usize| ground.row(cell / grid.width)[cell % grid.width];

        let (cells, own_level, depth) = match level.filter(|_| feature.geometry() == Geometry::Point) {
            Some(level) if height(first) >= level => {
                return Err(feature.error(format!(
                    "stays dry: the ground there is at {:.1} m, and its `level` is {level}",
                    height(first)
                )));
            }
            Some(level) => {
                let cells = grid.flood(first, &mut vec![false; grid.len()], |cell| height(cell) < level);
                if let Some(leak) =
                    cells.iter().find(|cell| height(**cell) < sea || grid.neighbours(**cell).count() < 8)
                {
                    let [x, y] = grid.point(*leak);
                    return Err(feature.error(format!("stays dry: at a `level` of {level} it would run out at {x:.0},{y:.0}; lower that, or draw its outline")));
                }
                let depth = cells.iter().map(|cell| level - height(*cell)).fold(0.0, f32::max);
                (cells, level, depth)
            }
            None => {
                let distances = distances_to(feature, grid, grid.step);
                let mut cells: Vec<usize> =
                    placed(&distances, grid).filter(|(_, it)| *it < 0.0).map(|(cell, _)| cell).collect();
                cells.extend(cells.is_empty().then_some(first));
                let width = (cells.len() as f32).sqrt() * grid.step as f32;
                let level = level.unwrap_or_else(|| shore_level(feature, ground).max(sea));
                (cells, level, depth.unwrap_or((DEPTH_PER_WIDTH * width).clamp(DEPTHS[0], DEPTHS[1])))
            }
        };
        if own_level < sea {
            return Err(feature.error("is left out: its `level` is under the sea's"));
        }
        Ok(Self {
            feature: feature.clone(),
            cells,
            level: own_level,
            is_fixed: level.is_some(),
            depth,
            drains: false,
        })
    }

    /// Whether it has a drawn shore.
    pub(crate) fn is_dug(&self) -> bool {
        self.feature.geometry() != Geometry::Point
    }

    /// Lowers its cells to its bed.
    pub(super) fn dig(&self, heights: &mut [f32]) {
        for cell in self.cells.iter().filter(|_| self.is_dug()) {
            heights[*cell] = heights[*cell].min(self.level - self.depth);
        }
    }

    /// Its drawn shore, and that of each island. `kind` is a lake's number in the legend.
    pub(crate) fn shores(&self, kind: u16, key: Key) -> impl Iterator<Item = Path> {
        (0..).zip(self.feature.outlines()).map(move |(number, ring)| {
            let mut shore = shore_of(ring);
            // A closed line may run either way.
            if number == 0 && signed_area(ring) < 0.0 {
                shore.reverse();
            }
            for vertex in &mut shore {
                vertex.z = self.level;
                vertex.depth = self.depth;
            }
            let mut path = Path::new(key.with(self.feature.id()).with(number).bits() >> 1, kind, shore);
            path.encloses = true;
            path.dug = true;
            path
        })
    }

    /// Tells the user if its water stands far above or below its shore.
    pub(crate) fn judge_shore(&self, ground: &Field, context: &Context<'_>) {
        let gaps = shore_heights(&self.feature, ground).map(|height| height - self.level);
        if let Some(gap) = gaps
            .filter(|gap| gap.abs() > HIGH_SHORE && self.is_dug())
            .max_by(|a, b| a.abs().total_cmp(&b.abs()))
        {
            let side = if gap > 0.0 { "above" } else { "below" };
            context.report(self.feature.error(format!("has a shore {:.0} m {side} its water, and so a cliff; `Flats` before this stage gives it room", gap.abs())));
        }
    }
}

fn shore_of(ring: &[[f64; 2]]) -> Vec<Vertex> {
    let corners: Vec<Vertex> = ring.iter().map(|[x, y]| Vertex::new(*x, *y, 0.0, 0.0)).collect();
    let mut shore: Vec<Vertex> = corners.windows(2).flat_map(|edge| resampled(edge, SHORE_SPACING)).collect();
    shore.dedup();
    shore
}

fn shore_heights(feature: &Feature, ground: &Field) -> impl Iterator<Item = f32> {
    let shore = if feature.is_closed() { shore_of(&feature.outlines()[0]) } else { Vec::new() };
    shore.into_iter().map(|vertex| ground.clamp(vertex.x, vertex.y)).map(|(x, y)| ground.sample(x, y))
}

/// A level that is under most of a shore.
fn shore_level(feature: &Feature, ground: &Field) -> f32 {
    let mut heights: Vec<f32> = shore_heights(feature, ground).collect();
    let rank = (SHORE_SHARE * heights.len() as f32) as usize;
    *heights.select_nth_unstable_by(rank, f32::total_cmp).1 - FREEBOARD
}

/// Leaves out each lake that overlaps an earlier one, and says so.
pub(super) fn part(basins: &mut Vec<Basin>, context: &Context<'_>) {
    let mut taken = BTreeSet::new();
    basins.retain(|basin| {
        let is_apart = basin.cells.iter().all(|cell| !taken.contains(cell));
        match is_apart {
            true => taken.extend(basin.cells.iter().copied()),
            false => context.report(basin.feature.error("is left out: it overlaps another lake")),
        }
        is_apart
    });
}
