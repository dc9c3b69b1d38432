//! Drawn ground that found things must leave alone.

use ecotone_core::{Field, Geometry, Grid, Range, Result, Selection, Setup, Shapes};

use crate::distances_to_any;

/// The metres around a point that has no property `radius`.
const POINT_RADIUS: f64 = 40.0;
const RADII: Range = Range::new(0.0, 1e4);

/// A stage's setting `keep_out`.
pub struct KeepOut {
    shapes: Shapes,
    /// How many metres each reaches beyond its outline.
    radii: Vec<f64>,
}

impl KeepOut {
    /// It holds nothing if the setting is left out.
    pub fn new(setup: &mut Setup<'_>, selection: Option<&Selection>) -> Result<Self> {
        let shapes = setup.optional_shapes(selection, "keep_out")?;
        let radii = shapes.iter().map(|feature| match feature.geometry() {
            Geometry::Point => Ok(feature.number("radius", RADII)?.unwrap_or(POINT_RADIUS)),
            _ => Ok(0.0),
        });
        Ok(Self { radii: radii.collect::<Result<_>>().map_err(|error| error.at("keep_out"))?, shapes })
    }

    /// The metres from it to each sample, up to `reach`, and under 0 within it. `None` if it holds nothing.
    pub fn distances(&self, grid: Grid, reach: f64) -> Option<Field> {
        let largest = self.radii.iter().copied().reduce(f64::max)?;
        Some(distances_to_any(&self.shapes, grid, reach, largest, |place| self.radii[place]))
    }
}
