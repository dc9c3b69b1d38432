//! Where a world lies on the Earth, if it is made from a survey.

use serde::{Deserialize, Serialize};

/// From a world's metres to a map's coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Georeference {
    /// The map's x and y at the world's origin.
    pub origin: [f64; 2],
    /// What a metre east adds to x, and what a metre north adds to y.
    pub per_metre: [f64; 2],
    /// What those coordinates mean, if the survey says.
    pub system: Option<CoordinateSystem>,
}

/// A coordinate reference system, in the form that a file gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CoordinateSystem {
    /// A GeoTIFF's three tags of keys.
    GeoKeys {
        /// Each key: its number, the tag that holds its value, a count, and the value or its place in that tag.
        keys: Vec<[u16; 4]>,
        /// `GeoDoubleParamsTag`.
        doubles: Vec<f64>,
        /// `GeoAsciiParamsTag`.
        text: String,
    },
    /// Well-known text, as in a `.prj` file.
    Wkt(String),
}

impl Georeference {
    /// `None` unless its numbers are finite.
    pub fn new(origin: [f64; 2], per_metre: [f64; 2], system: Option<CoordinateSystem>) -> Option<Self> {
        let doubles =
            if let Some(CoordinateSystem::GeoKeys { doubles, .. }) = &system { &doubles[..] } else { &[] };
        let is_finite = origin.iter().chain(&per_metre).chain(doubles).all(|number| number.is_finite());
        is_finite.then_some(Self { origin, per_metre, system })
    }

    /// Whether two put the world in one place, as the tiles of one survey do: to 50 m, and a hundredth in scale.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let along = |axis: usize| {
            let metres = (self.origin[axis] - other.origin[axis]) / self.per_metre[axis];
            metres.abs() <= 50.0 && (other.per_metre[axis] / self.per_metre[axis] - 1.0).abs() <= 0.01
        };
        along(0) && along(1)
    }

    /// The map's x and y at a spot of the world.
    pub fn on_map(&self, spot: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] + spot[axis] * self.per_metre[axis])
    }
}
