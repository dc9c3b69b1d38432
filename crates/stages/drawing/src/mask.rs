//! The `Mask` stage.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Error, Field, Geometry, Input, Job, Paths, Range, Reach, Result, Role, Selection, Setup, Stage, settings,
};
use ecotone_sampling::{Noise, PathsOfKinds, beside, distances_to, placed};

use crate::{WIDTHS, for_each};

/// The largest bends of a ragged edge are this many times as long as they are deep.
pub(crate) const BEND_LENGTH: f64 = 5.0;

/// 1 within drawn shapes or on paths, and 0 elsewhere.
///
/// A shape's properties `value` and `width` stand in for the settings. Where shapes overlap, the largest value counts.
#[settings]
pub(crate) struct Mask {
    /// The shapes.
    shapes: Option<Selection>,
    /// Paths, such as roads, lakes or the plots of `Settlements`.
    #[setting(default = [])]
    paths: Vec<Input<Paths>>,
    /// The kinds of those paths that count. Without any, all.
    #[setting(default = [])]
    kinds: Vec<String>,
    /// The mask's value within a shape.
    #[setting(default = 1, min = 0)]
    value: f32,
    /// The width of a line, and the diameter of a point, in metres.
    #[setting(default = 10, min = 0, max = 100000)]
    width: f64,
    /// The metres beyond an edge over which it fades to 0.
    #[setting(default = 0, min = 0, max = 10000)]
    soft: f32,
    /// The most metres by which edges wander outward. All that was drawn stays within them.
    #[setting(default = 0, min = 0, max = 10000)]
    ragged: f32,
}

impl Stage for Mask {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        if self.shapes.is_none() && self.paths.is_empty() {
            return Err(Error::new("give it `shapes` or `paths`"));
        }
        let shapes = setup.optional_shapes(self.shapes.as_ref(), "shapes")?;
        // Each shape's value, and how far it reaches beyond its outline.
        let brushes = for_each(&shapes, |feature| {
            let value =
                feature.number("value", Range::new(0.0, 1e9))?.map_or(self.value, |value| value as f32);
            let width = feature.number("width", WIDTHS)?.unwrap_or(self.width);
            Ok((value, if feature.geometry() == Geometry::Polygon { 0.0 } else { width / 2.0 }))
        })?;
        let widest = brushes.iter().map(|(_, radius)| *radius).fold(0.0, f64::max);
        let reach = f64::from(self.soft + self.ragged) + 1.0;
        let paths = PathsOfKinds::new(setup, &self.paths, &self.kinds, Reach::metres(reach).plus_samples(1))?;
        let fray = Noise::fbm(setup.seed().key("edges"), BEND_LENGTH * f64::from(self.ragged.max(1.0)), 4)
            .wrapping(setup.world().wrap);

        Ok(Job::area(move |context| {
            let grid = context.grid();
            let mut mask = vec![0.0_f32; grid.len()];
            let mut paint = |at: usize, outside: f32, value: f32| {
                let [x, y] = grid.point(at);
                let is_near_edge = self.ragged > 0.0 && outside > 0.0 && outside < reach as f32;
                let wander =
                    if is_near_edge { self.ragged * (0.5 + fray.at(x, y)).clamp(0.0, 1.0) } else { 0.0 };
                let share =
                    if outside <= wander { 1.0 } else { 1.0 - smoothstep(0.0, self.soft, outside - wander) };
                mask[at] = mask[at].max(value * share);
            };
            for (place, feature) in shapes.near(grid.area().grow(reach + widest)) {
                let (value, radius) = brushes[place];
                // A closed line is a ring, and not what lies within it.
                let is_line = feature.geometry() == Geometry::Line;
                for (at, distance) in placed(&distances_to(feature, grid, reach + radius), grid) {
                    paint(at, if is_line { distance.abs() } else { distance } - radius as f32, value);
                }
            }
            let near = beside(paths.get(context).map(|(_, path)| path), grid, reach as f32, context.simd());
            near.iter().for_each(|(at, path)| paint(at, path.outside, self.value));
            Ok(Field::new(grid, mask))
        }))
    }
}
