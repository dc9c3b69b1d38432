//! What a pipeline's `asserts` say of its world.

use ecotone_core::{Rect, settings};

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
}
