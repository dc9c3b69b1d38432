//! A lookup table from climate to biome.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, Writer};
use crate::{Error, Grid, Layer, Legend, Result, Window};

/// Which biome suits each elevation, moisture and temperature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BiomeTable {
    legend: Legend,
    ranges: [[f32; 2]; 3],
    side: usize,
    classes: Arc<[u16]>,
}

impl BiomeTable {
    /// The names of the three axes, in the order that every method takes them.
    pub const AXES: [&'static str; 3] = ["elevation", "moisture", "temperature"];

    /// A table of `side` cells along each axis's range. `class` is given a cell's middle, from 0 to 1 on each axis.
    pub fn new(legend: Legend, ranges: [[f32; 2]; 3], side: usize, class: impl Fn([f32; 3]) -> u16) -> Self {
        let middle = |at: usize| {
            [at / side / side, at / side % side, at % side].map(|cell| (cell as f32 + 0.5) / side as f32)
        };
        Self { legend, ranges, side, classes: (0..side * side * side).map(|at| class(middle(at))).collect() }
    }

    /// The biomes' names and colours.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The least and the most on each axis.
    pub fn ranges(&self) -> [[f32; 2]; 3] {
        self.ranges
    }

    /// Each cell's biome.
    pub fn classes(&self) -> &[u16] {
        &self.classes
    }

    /// The biome for an elevation, a moisture and a temperature. Values beyond a range count as its end.
    pub fn class(&self, values: [f32; 3]) -> u16 {
        let cell = |(value, [least, most]): (f32, [f32; 2])| {
            (((value - least) / (most - least) * self.side as f32) as usize).min(self.side - 1)
        };
        self.classes[values.into_iter().zip(self.ranges).map(cell).fold(0, |at, cell| at * self.side + cell)]
    }
}

impl Layer for BiomeTable {
    const NAME: &'static str = "biome table";
    const JSON: bool = true;

    fn cut(&self, _: Window) -> Self {
        self.clone()
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        parts[0].clone()
    }

    fn verify(&self, _: Grid) -> Result<()> {
        if self.side == 0 {
            Err(Error::new("the table has no cells"))
        } else {
            self.legend.verify(self.classes.iter().copied())
        }
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.legend]
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(self);
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        reader.value()
    }
}
