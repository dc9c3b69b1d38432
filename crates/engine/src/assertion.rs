//! What a pipeline's `asserts` say of its world.

use ecotone_core::{Error, Field, Instances, Layer, Paths, Rect, Weights, settings};

use crate::{Source, World};

/// Something that must hold for a world. `ecotone test` judges it.
#[settings]
#[derive(PartialEq)]
#[non_exhaustive]
pub struct Assertion {
    /// What is measured.
    pub measure: Measure,
    /// The least that it may be.
    pub least: Option<f64>,
    /// The most that it may be.
    pub most: Option<f64>,
    /// The south-west and north-east corners of the area that is measured. Without this, all of a finite world.
    #[setting(min = -1000000000, max = 1000000000)]
    area: Option<((f64, f64), (f64, f64))>,
}

/// A number that a world has. `of` names an output, or a stage.
#[settings]
#[derive(PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// The share of the area in which the output `height` is above the sea, from 0 to 1.
    Land,
    /// The share of the land on which a biome is the heaviest of the output `biomes`, from 0 to 1.
    #[non_exhaustive]
    Share {
        /// The biome's name.
        biome: String,
    },
    /// How many instances there are.
    #[non_exhaustive]
    Count {
        /// The instances.
        of: String,
        /// This kind alone.
        kind: Option<String>,
    },
    /// The metres of the paths that reach into the area.
    #[non_exhaustive]
    Length {
        /// The paths.
        of: String,
        /// This kind alone.
        kind: Option<String>,
    },
    /// A field's lowest sample.
    #[non_exhaustive]
    Lowest {
        /// The field.
        of: String,
    },
    /// A field's highest sample.
    #[non_exhaustive]
    Highest {
        /// The field.
        of: String,
    },
}

impl Assertion {
    /// The area that it names.
    pub fn area(&self) -> Option<Rect> {
        self.area.map(|((x0, y0), (x1, y1))| Rect::new(x0, y0, x1, y1))
    }

    /// Refuses one that cannot be judged or cannot fail. Returns a warning about one that is probably misspelt.
    pub(crate) fn check(&self, world: &World) -> Result<Option<Error>, Error> {
        let is_share = matches!(self.measure, Measure::Land | Measure::Share { .. });
        match (self.least, self.most) {
            (None, None) => return Err(Error::new("give a `least`, a `most` or both")),
            (Some(least), Some(most)) if least > most => {
                return Err(Error::new("it is over `most`").at("least"));
            }
            _ => {}
        }
        for (field, bound) in [("least", self.least), ("most", self.most)] {
            if is_share && bound.is_some_and(|bound| !(0.0..=1.0).contains(&bound)) {
                return Err(Error::new("a share is from 0 to 1").at(field));
            }
        }
        match self.area().or(world.about().area) {
            None => return Err(Error::new("the world is endless, so give an `area`")),
            Some(area) if area.intersect(world.extent()).is_empty() => {
                return Err(Error::new("it must run from south-west to north-east, in the world").at("area"));
            }
            Some(_) => {}
        }
        let layer = |name: &str, wanted: &str| match world.layer_type(name).map_err(Error::new)?.name {
            found if found == wanted => Ok(world.legend_of(name).unwrap_or_default()),
            found => {
                Err(Error::new(format!("`{name}` has the layer type `{found}`, but `{wanted}` is needed")))
            }
        };
        let (of, wanted, kind) = match &self.measure {
            Measure::Land => {
                return layer("height", Field::NAME).map(|_| None).map_err(|it| it.at("measure"));
            }
            Measure::Share { biome } => {
                let own = layer("biomes", Weights::NAME).map_err(|error| error.at("measure"))?;
                let known = || own.names().chain(world.biomes().names());
                let unknown = || Error::unknown("biome", biome, known()).at("measure.biome");
                return known().any(|name| name == biome).then_some(None).ok_or_else(unknown);
            }
            Measure::Count { of, kind } => (of, Instances::NAME, kind.as_deref()),
            Measure::Length { of, kind } => (of, Paths::NAME, kind.as_deref()),
            Measure::Lowest { of } | Measure::Highest { of } => (of, Field::NAME, None),
        };
        let legend = layer(of, wanted).map_err(|error| error.at("measure.of"))?;
        let Some(kind) = kind.filter(|kind| legend.find(kind).is_none()) else { return Ok(None) };
        let unknown = Error::unknown("kind", kind, legend.names());
        match world.biomes().is_empty() {
            true => Err(unknown.at("measure.kind")),
            // Another seed may pick biomes that have it.
            false => Ok(Some(Error::new(format!("with this seed: {unknown}")).at("measure.kind"))),
        }
    }
}
