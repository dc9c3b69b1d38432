//! The ground and the water that things stand on and in, before and after the edits.

use ecotone_core::{Field, Grid, Instance};
use ecotone_engine::Result;

use crate::editor::Editor;
use crate::stroke;

/// An instance in a volume stands if it lies this many steps under the ground that an edit moves.
const SAFE_DEPTH: f32 = 3.0;
/// What stood in water drowns when that grows this many times as deep. On dry ground, any water is too much.
const DROWNING: f32 = 2.0;

/// It covers only the part of a grid that edits touch.
pub(crate) struct Footing {
    /// The heights before and after.
    grounds: [Field; 2],
    /// The depths likewise. `None` where there is no water, or nothing stands on the ground.
    waters: Option<[Field; 2]>,
    /// Where the surface is broken. `None` unless some instances stand on the ground.
    opened: Option<Field>,
}

impl Footing {
    fn sample(fields: &[Field; 2], x: f64, y: f64) -> Option<[f32; 2]> {
        fields[0].grid().area().contains(x, y).then(|| fields.each_ref().map(|field| field.sample(x, y)))
    }

    /// The ground's height at a point, before and after the edits. `None` where they do not come near it.
    pub(crate) fn ground(&self, x: f64, y: f64) -> Option<[f32; 2]> {
        Self::sample(&self.grounds, x, y)
    }

    /// The height of the water's surface after the edits, if a point is in water.
    pub(crate) fn surface(&self, x: f64, y: f64) -> Option<f32> {
        let ([_, ground], [_, depth]) = self.ground(x, y).zip(Self::sample(self.waters.as_ref()?, x, y))?;
        (depth > 0.0).then_some(ground + depth)
    }

    /// An instance moved up or down with the ground. One that stood exactly on it still does.
    pub(crate) fn follow(&self, mut it: Instance) -> Instance {
        if let Some([before, after]) = self.ground(it.x, it.y) {
            it.z = if it.z == before { after } else { it.z + (after - before) };
        }
        it
    }

    /// Whether what an instance stands on is still there.
    pub(crate) fn bears(&self, it: &Instance, in_volume: bool) -> bool {
        let step = self.grounds[0].grid().step as f32;
        self.ground(it.x, it.y).is_none_or(|[before, after]| {
            match self.opened.as_ref().filter(|_| !in_volume) {
                Some(opened) => opened.sample(it.x, it.y) == 0.0,
                None => before == after || it.z < before.min(after) - SAFE_DEPTH * step,
            }
        })
    }

    /// Whether an instance on the ground is drowned, or stood in water and is left dry.
    pub(crate) fn is_out_of_its_element(&self, it: &Instance) -> bool {
        let depths = self.waters.as_ref().and_then(|waters| Self::sample(waters, it.x, it.y));
        depths.is_some_and(|[before, after]| after > DROWNING * before || (before > 0.0 && after == 0.0))
    }
}

impl Editor<'_> {
    /// The footing on a grid of the world's step, for things of which some are `on_ground`. `None` if no edit touches it.
    pub(crate) fn footing(&self, grid: Grid, on_ground: bool) -> Result<Option<Footing>> {
        let Some(before) = self.touched_ground(grid.grow(1), 3)? else { return Ok(None) };
        let grid = before.grid();
        let after = stroke::ground(&before, &self.strokes);
        let mut footing = Footing { grounds: [before, after], waters: None, opened: None };
        if on_ground {
            footing.opened = Some(self.opened(grid)?);
            let sea = self.executor.graph().world().sea_level;
            footing.waters = match self.targets.water {
                Some(water) => Some([self.plain(water, grid.into())?, self.edited(water, grid.into())?]),
                None => sea
                    .map(|sea| footing.grounds.each_ref().map(|it| it.map(|height| (sea - height).max(0.0)))),
            };
        }
        Ok(Some(footing))
    }
}
