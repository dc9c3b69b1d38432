//! One thing, and how far it is from a spot.

use std::fmt;

use ecotone_core::math::libm;
use ecotone_core::{Instance, Instances};
use serde::Serialize;

/// An instance, a path, a site or a spot of a biome.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The output that holds it.
    pub output: String,
    /// Its kind, or its biome.
    pub kind: String,
    /// What to call it, such as `village Little Marn` or `boulder 8f3a`.
    pub title: String,
    /// Its id, in decimal digits. It is a text because JSON's readers round large numbers.
    pub id: Option<String>,
    /// Metres east of the origin.
    pub x: f64,
    /// Metres north of the origin.
    pub y: f64,
    /// Its height, if it is underground.
    pub z: Option<f64>,
    /// Metres from the spot that was asked about, seen from above.
    pub distance: f64,
}

impl Found {
    pub(crate) fn new(output: &str, kind: &str, [x, y]: [f64; 2], from: [f64; 2]) -> Self {
        let (output, kind) = (output.to_owned(), kind.to_owned());
        Self {
            output,
            title: kind.clone(),
            kind,
            id: None,
            x,
            y,
            z: None,
            distance: libm::hypot(x - from[0], y - from[1]),
        }
    }

    pub(crate) fn known_as(self, id: u64, title: String) -> Self {
        Self { id: Some(id.to_string()), title, ..self }
    }

    /// The nearest of a layer's instances that passes a test.
    pub(crate) fn instance(
        output: &str,
        layer: &Instances,
        from @ [x, y]: [f64; 2],
        test: impl Fn(&Instance) -> bool,
    ) -> Option<Self> {
        let it = layer
            .iter()
            .filter(|it| test(it))
            .min_by(|a, b| a.distance(x, y).total_cmp(&b.distance(x, y)))?;
        let found =
            Self::new(output, &layer.kind(it).name, [it.x, it.y], from).known_as(it.id, layer.title(it));
        Some(Self { z: layer.is_in_volume().then_some(it.z.into()), ..found })
    }

    /// Nearer ones first, and then by position, so that the order of chunks never decides.
    pub(crate) fn order(&self, other: &Self) -> std::cmp::Ordering {
        let key = |it: &Self| [it.distance, it.y, it.x];
        key(self)
            .partial_cmp(&key(other))
            .unwrap_or(std::cmp::Ordering::Equal)
            .then(self.output.cmp(&other.output))
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spot =
            [self.x, self.y].into_iter().chain(self.z).map(|at| ((at * 100.0).round() / 100.0).to_string());
        write!(f, "{} at {}, {:.1} m away", self.title, Vec::from_iter(spot).join(","), self.distance)?;
        self.id.iter().try_for_each(|id| write!(f, " (id {id})"))
    }
}
