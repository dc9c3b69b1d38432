//! Types for a stage's settings.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::math::libm;
use crate::{Error, Field};

/// Another stage's output, written `"stage"` or `"stage.output"`. The loader checks its type.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Input<L> {
    name: String,
    #[serde(skip)]
    layer: PhantomData<fn() -> L>,
}

impl<L> Input<L> {
    /// The reference as the pipeline writes it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A number, or the name of a field that gives one at each spot.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Param {
    /// The same everywhere.
    Constant(f32),
    /// Another stage's field.
    Field(Input<Field>),
}

/// A text that may name the pipeline's numbers, as a formula does. It is written as a plain text in quotes.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Expression {
    /// What was written. [`Error::within`] points into it.
    pub text: String,
    /// The constants and the group's parameters that it names or nearly names, with the value of each that is a number.
    pub constants: BTreeMap<String, Option<f64>>,
}

/// Numbers from a least to a most, written `(2, 5)`, or `3` for one alone.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Range {
    /// The least.
    pub min: f64,
    /// The most; never under `min`.
    pub max: f64,
}

impl Range {
    /// The numbers from `min` to `max`.
    pub const fn new(min: f64, max: f64) -> Self {
        Self { min, max }
    }

    /// The least at `t` = 0, moving to the most at `t` = 1.
    #[inline]
    pub fn at(&self, t: f32) -> f64 {
        self.min + (self.max - self.min) * f64::from(t)
    }

    /// Whether `value` is in the range, ends included.
    #[inline]
    pub fn contains(&self, value: f64) -> bool {
        self.min <= value && value <= self.max
    }

    /// Words for a value outside the range, such as `41° is over 35°`, with digits enough to tell it from the end.
    pub fn missed_by(&self, value: f64, unit: &str) -> String {
        let (side, end) =
            if 2.0 * value < self.min + self.max { ("under", self.min) } else { ("over", self.max) };
        let fine = [10.0, 1.0].iter().filter(|limit| value.abs() < **limit).count();
        let is_clear = |decimals: &usize| (value - end).abs() * libm::exp10(*decimals as f64) >= 1.0;
        let parts = libm::exp10((fine..5).find(is_clear).unwrap_or(5) as f64);
        format!("{}{unit} is {side} {}{unit}", (value * parts).round() / parts + 0.0, end as f32)
    }
}

/// A length from west to east and one from south to north, written `(30, 20)`, or `30` for both.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Sides {
    /// From west to east.
    pub east: f64,
    /// From south to north.
    pub north: f64,
}

impl Sides {
    /// The lesser of the two.
    pub fn shorter(&self) -> f64 {
        self.east.min(self.north)
    }
}

impl From<f64> for Sides {
    fn from(both: f64) -> Self {
        Self { east: both, north: both }
    }
}

/// A file that a stage reads through [`Setup::load`](crate::Setup::load).
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Asset(PathBuf);

impl Asset {
    /// Its path, already joined to the folder of the file that names it.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The file beside it that has the same name and another extension.
    #[must_use]
    pub fn with_extension(&self, extension: &str) -> Self {
        Self(self.0.with_extension(extension))
    }
}

/// Red, green and blue in sRGB, written `"#4f7942"`, or `"#fa0"` for `"#ffaa00"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Colour(pub [u8; 3]);

impl FromStr for Colour {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = text.trim().strip_prefix('#').unwrap_or_default().chars();
        let digits: Option<Vec<u8>> = digits.map(|digit| Some(digit.to_digit(16)? as u8)).collect();
        match digits.as_deref() {
            Some(&[red, green, blue]) => Ok(Self([red, green, blue].map(|digit| 0x11 * digit))),
            Some(six @ [_, _, _, _, _, _]) => Ok(Self([0, 2, 4].map(|at| 0x10 * six[at] + six[at + 1]))),
            _ => Err(Error::new(format!("expected a colour such as \"#4f7942\", found {text:?}"))),
        }
    }
}

impl TryFrom<String> for Colour {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Colour> for String {
    fn from(Colour([red, green, blue]): Colour) -> Self {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}
