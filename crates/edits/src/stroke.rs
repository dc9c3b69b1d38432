//! Edits with their names looked up, and what each does to the ground and the biomes.

use ecotone_core::math::{floor, length, lerp, smoothstep};
use ecotone_core::{Field, Grid, Mix, Raster, Rect, Weights, Wrap};
use ecotone_engine::Port;

/// The share of its radius out to which `Flatten` leaves the ground level.
const LEVEL_SHARE: f32 = 0.6;
/// The share of a painted radius within which the new biome is the heavier.
pub(crate) const PAINTED: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    /// Raises the ground by this many metres in the middle.
    Shift(f32),
    /// Levels the ground at a height.
    Flatten(f32),
    /// Digs a ball at a height, in a world with no volume.
    Crater(f32),
    /// Digs a ball at a height, in the volume.
    Hollow(f32),
    /// Paints the biome of this class.
    Paint(u16),
    Add(Port, Addition),
    Remove(Port, u64),
}

/// An instance to add, in fewer bytes than one takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Addition {
    pub(crate) id: u64,
    pub(crate) class: u16,
    /// Whether `z` was given. If not, it stands on the ground.
    pub(crate) has_height: bool,
    pub(crate) z: f32,
    pub(crate) yaw: f32,
    pub(crate) scale: f32,
}

/// A checked edit: one stroke of a round brush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stroke {
    /// Its place in the world's list.
    pub(crate) number: usize,
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) radius: f64,
    pub(crate) action: Action,
}

impl Stroke {
    /// The square around it.
    pub(crate) fn area(&self) -> Rect {
        Rect::new(self.x, self.y, self.x, self.y).grow(self.radius)
    }

    /// The share of its radius at which a point lies, seen from above.
    pub(crate) fn share(&self, x: f64, y: f64) -> f64 {
        ((x - self.x) * (x - self.x) + (y - self.y) * (y - self.y)).sqrt() / self.radius
    }

    /// It and its copies in a wrapping world, where they reach into an area.
    pub(crate) fn copies(self, area: Rect, wrap: Wrap) -> impl Iterator<Item = Self> {
        shifts(self.area(), area, wrap).map(move |[east, north]| Self {
            x: self.x + east,
            y: self.y + north,
            ..self
        })
    }

    /// Whether the square around it reaches into an area.
    pub(crate) fn touches(&self, area: Rect) -> bool {
        !self.area().intersect(area).is_empty()
    }

    pub(crate) fn moves_ground(&self) -> bool {
        matches!(self.action, Action::Shift(_) | Action::Flatten(_) | Action::Crater(_))
    }

    /// Whether it moves the ground or hollows the volume.
    pub(crate) fn is_earthwork(&self) -> bool {
        self.moves_ground() || matches!(self.action, Action::Hollow(_))
    }

    /// Each sample that it covers: its place in the grid's list, and the share of the radius at which it lies.
    pub(crate) fn samples(&self, grid: Grid) -> impl Iterator<Item = (usize, f32)> + use<> {
        let radius = self.radius as f32;
        grid.around(self.x, self.y, self.radius)
            .map(move |(at, [east, north])| (at, (length(east, north) / radius).min(1.0)))
    }

    /// What is left of a height at a share of the radius, when a ball is dug with its middle at `z`.
    pub(crate) fn cut(&self, z: f32, height: f32, share: f32) -> f32 {
        let half = self.radius as f32 * (1.0 - share * share).sqrt();
        if (height - z).abs() < half { z - half } else { height }
    }

    /// What becomes of a height at a share of the radius.
    pub(crate) fn moved(&self, height: f32, share: f32) -> f32 {
        let inside = 1.0 - share * share;
        match self.action {
            Action::Shift(by) => height + by * inside * inside,
            Action::Flatten(level) => lerp(level, height, smoothstep(LEVEL_SHARE, 1.0, share)),
            Action::Crater(z) => self.cut(z, height, share),
            _ => height,
        }
    }
}

/// The metres east and north by which each copy of `own` that reaches into `area` lies from it. Unless the world wraps,
/// the only copy is itself.
pub(crate) fn shifts(own: Rect, area: Rect, wrap: Wrap) -> impl Iterator<Item = [f64; 2]> {
    let along = |least: f64, most: f64, period: Option<f64>| {
        let turns = match period {
            Some(period) => -floor(-least / period)..floor(most / period) + 1,
            None => 0..i64::from(least <= 0.0 && 0.0 <= most),
        };
        turns.map(move |turn| turn as f64 * period.unwrap_or(0.0))
    };
    let row = move |north| along(area.x0 - own.x1, area.x1 - own.x0, wrap.x).map(move |east| [east, north]);
    along(area.y0 - own.y1, area.y1 - own.y0, wrap.y).flat_map(row)
}

/// The ground after some strokes.
pub(crate) fn ground(before: &Field, strokes: &[Stroke]) -> Field {
    let (grid, mut heights) = (before.grid(), before.to_vec());
    for stroke in strokes.iter().filter(|stroke| stroke.moves_ground()) {
        stroke.samples(grid).for_each(|(at, share)| heights[at] = stroke.moved(heights[at], share));
    }
    Field::new(grid, heights)
}

/// The biomes after some strokes.
pub(crate) fn biomes(before: &Weights, strokes: &[Stroke]) -> Weights {
    let (grid, mut mixes) = (before.mixes().grid(), before.mixes().to_vec());
    for stroke in strokes {
        let Action::Paint(class) = stroke.action else { continue };
        for (at, share) in stroke.samples(grid) {
            mixes[at] = Mix::pure(class).lerp(mixes[at], smoothstep(2.0 * PAINTED as f32 - 1.0, 1.0, share));
        }
    }
    Weights::new(before.legend().clone(), Raster::new(grid, mixes))
}
