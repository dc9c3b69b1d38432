//! How far edits let water run, and the same result in any window.
//!
//! Water runs only over moved ground, but a chain of strokes can be of any length. So it has a reach, and is settled on
//! world-aligned tiles, each with that much around it. Only the strokes that join those in the window are made, since the
//! rest cannot bear on them. [`pools`](crate::pools) does the settling.

use ecotone_core::{Field, Grid, Layer, Rect};
use ecotone_engine::Result;

use crate::editor::Editor;
use crate::pools::{Basin, FULL_REACH};
use crate::settled::Block;
use crate::stroke::{self, Stroke};

/// The samples along a tile's side. A wrapping world's own sides are a multiple of only the second.
const TILE: usize = 256;
const WRAPPING_TILE: usize = 64;
/// The world's steps that water runs at least. Near a wider stroke, it runs far enough to cross that.
const MIN_REACH: f64 = 128.0;
/// The most. A stroke that it could not cross in these moves its water with the ground.
const MAX_REACH: f64 = 2048.0;
/// Water that stands less than this many metres above the sea's level is the sea.
const SEA_TOLERANCE: f32 = 0.01;
/// Strokes within this many samples of one another are taken to join.
const JOIN: usize = 2;

/// The widest radius, in the world's steps, that leaves the reach at its least.
pub(crate) const NARROW: f64 = MIN_REACH * FULL_REACH as f64 / 2.0;

/// More metres than there can be between a stroke of some radius and another that shares a block with it.
pub(crate) fn furthest_effect(radius: f64, step: f64) -> f64 {
    (2 * TILE) as f64 * step + 3.0 * (MIN_REACH * radius / NARROW).min(MAX_REACH * step)
}

impl Editor<'_> {
    /// The water's depths after the strokes, given them before.
    pub(crate) fn water(&self, depths: &Field) -> Result<Field> {
        let grid = depths.grid();
        let Some(touched) = self.around(grid.grow(1).area(), Stroke::moves_ground) else {
            return Ok(depths.clone());
        };
        let mut parts = vec![depths.clone()];
        for (tile, part) in tiles(Grid::cover(touched, grid.step).intersect(grid), self.tile_side()) {
            if self.around(part.grow(1).area(), Stroke::moves_ground).is_some() {
                let reach = (self.reach_near(tile.area(), 1.0) / grid.step).ceil() as usize;
                let joined = self.joined(part.area(), tile.grow(reach).area(), grid.step);
                let block = Grid::cover(joined, grid.step).grow(JOIN).intersect(tile.grow(reach + 1));
                let block = Block { grid: block, reach, strokes: self.earthworks_in(block.grow(1).area()) };
                parts.push(self.settled.get_or_make(block, |block| self.settle(block))?.view(part));
            }
        }
        Ok(Field::stitch(&Vec::from_iter(&parts), grid.into()))
    }

    /// An area outside which making or undoing a stroke leaves the water as it is, when that is made at `step`.
    pub(crate) fn spill_area(&self, stroke: &Stroke, step: f64) -> Rect {
        if self.targets.pooled.is_none() || !stroke.moves_ground() {
            return stroke.area();
        }
        let tile = (self.tile_side() + JOIN) as f64 * step;
        let limit = stroke
            .area()
            .grow(tile + self.reach_near(stroke.area().grow(tile), 2.0).max(self.reach_of(stroke)));
        // A wide stroke lengthens the reach around it, also for strokes that it does not join.
        let is_wide = self.reach_of(stroke) > MIN_REACH * self.step();
        let others = self.earthworks_in(limit).into_iter().filter(|_| is_wide);
        let own = others.fold(stroke.area(), |area, other| area.union(other.area().intersect(limit)));
        self.joined(own, limit, step)
    }

    /// Whether water may come into an area from the strokes that join it.
    pub(crate) fn is_near_water(&self, area: Rect) -> Result<bool> {
        let Some(water) = self.targets.pooled else { return Ok(false) };
        let step = self.step();
        let tile = self.tile_side() as f64 * step;
        let joined = self.joined(area, area.grow(tile + self.reach_near(area.grow(tile), 1.0)), step);
        let depths: Field = self.plain(water, Grid::cover(joined, step).grow(JOIN).into())?;
        Ok(self.executor.graph().world().sea_level.is_some() || depths.values().any(|depth| depth > 0.0))
    }

    fn tile_side(&self) -> usize {
        if self.executor.graph().world().wrap.any() { WRAPPING_TILE } else { TILE }
    }

    fn is_vast(&self, stroke: &Stroke) -> bool {
        2.0 * stroke.radius / f64::from(FULL_REACH) > MAX_REACH * self.step()
    }

    /// The metres that water runs near a stroke.
    fn reach_of(&self, stroke: &Stroke) -> f64 {
        let across = if self.is_vast(stroke) || !stroke.moves_ground() {
            0.0
        } else {
            2.0 * stroke.radius / f64::from(FULL_REACH)
        };
        across.max(MIN_REACH * self.step())
    }

    /// The longest reach among the strokes that lie within so many `times` their own of an area.
    fn reach_near(&self, area: Rect, times: f64) -> f64 {
        let wrap = self.executor.graph().world().wrap;
        let near = self
            .earthworks
            .iter()
            .filter(|it| it.copies(area.grow(times * self.reach_of(it)), wrap).next().is_some());
        near.map(|stroke| self.reach_of(stroke)).fold(MIN_REACH * self.step(), f64::max)
    }

    /// An area grown over every stroke that joins it, directly or not, as far as a limit.
    fn joined(&self, mut area: Rect, limit: Rect, step: f64) -> Rect {
        let mut apart = self.earthworks_in(limit);
        apart.retain(|stroke| stroke.moves_ground() && !self.is_vast(stroke));
        loop {
            let count = apart.len();
            apart.retain(|stroke| {
                let joins = stroke.touches(area.grow((JOIN + 1) as f64 * step));
                if joins {
                    area = area.union(stroke.area().intersect(limit));
                }
                !joins
            });
            if apart.len() == count {
                return area;
            }
            // A chain that was drawn toward the area then takes one more sweep, not one for each stroke.
            apart.reverse();
        }
    }

    fn settle(&self, Block { grid, reach, strokes }: &Block) -> Result<Field> {
        let ports: Vec<_> = self.targets.ground.into_iter().chain(self.targets.pooled).collect();
        let [ground, depths] = &self.plain_all::<Field>(&ports, (*grid).into())?[..] else {
            unreachable!("a stroke that moves the ground is refused where there is none");
        };
        let sea = self.executor.graph().world().sea_level.unwrap_or(f32::MIN);
        let after = stroke::ground(ground, strokes);

        // Vast strokes move the water's surface as they do the ground, and the rest start from there.
        let vast: Vec<Stroke> = strokes.iter().copied().filter(|stroke| self.is_vast(stroke)).collect();
        let before = stroke::ground(ground, &vast);
        let surfaces = stroke::ground(&ground.zip(depths, |ground, depth| ground + depth), &vast);
        let moved = before.zip(ground, |before, ground| (before != ground).then_some(before));
        let moved =
            moved.zip(&surfaces, |before, surface| before.map(|before| (surface.max(sea) - before).max(0.0)));
        // The sea does not rise with its floor.
        let is_sea = ground.zip(depths, |ground, depth| ground < sea && ground + depth < sea + SEA_TOLERANCE);
        let sea_depths = before.zip(&is_sea, |before, is_sea| is_sea.then_some((sea - before).max(0.0)));
        let moved = moved.zip(&sea_depths, |moved, at_sea| moved.map(|moved| at_sea.unwrap_or(moved)));
        let depths = moved.zip(depths, |moved, depth| moved.unwrap_or(depth));
        Ok(Basin::new([&before, &after], &depths, sea).settled(*reach))
    }
}

/// Each tile that a grid touches, with their shared part.
fn tiles(grid: Grid, side: usize) -> impl Iterator<Item = (Grid, Grid)> {
    let starts = move |first: i64, count: usize| {
        (first - first.rem_euclid(side as i64)..first + count as i64).step_by(side)
    };
    let row = move |y0| {
        starts(grid.x0, grid.width).map(move |x0| Grid { x0, y0, width: side, height: side, ..grid })
    };
    let tiles = starts(grid.y0, grid.height).flat_map(row).map(move |tile| (tile, tile.intersect(grid)));
    tiles.filter(|(_, part)| !part.is_empty())
}
