//! The `LookupTable` stage.

use ecotone_core::{BiomeTable, Error, Job, Legend, Range, Result, Setup, Stage, settings};

/// A table over elevation, moisture and temperature, filled outward from each biome's point.
///
/// It holds the biomes that have a section. Previewed alone, it shows its slices by elevation.
#[settings]
pub(crate) struct LookupTable {
    /// The elevations that it spans. Each span counts as equally long when the table is filled.
    elevation: Range,
    /// The moistures that it spans.
    #[setting(default = (0, 1))]
    moisture: Range,
    /// The temperatures that it spans.
    #[setting(default = (-12, 30))]
    temperature: Range,
    /// Cells along each axis.
    #[setting(default = 32, min = 2, max = 128)]
    cells: u32,
}

/// Where a biome is most at home.
#[settings]
pub(crate) struct Home {
    /// Its elevation.
    elevation: f32,
    /// Its moisture.
    moisture: f32,
    /// Its temperature.
    temperature: f32,
}

impl Stage for LookupTable {
    type Output = BiomeTable;
    type Section = Home;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<BiomeTable>> {
        let ranges = [self.elevation, self.moisture, self.temperature]
            .map(|range| [range.min as f32, range.max as f32]);
        if let Some((axis, _)) = BiomeTable::AXES.iter().zip(ranges).find(|(_, [least, most])| least == most)
        {
            return Err(Error::new("it must be a range, such as `(0, 1)`").at(axis));
        }
        let (biomes, mut entries, mut homes) = (setup.biomes(), Vec::new(), Vec::new());
        for (biome, home) in biomes.iter().zip(setup.sections::<Self>(&biomes)?) {
            let Some(Home { elevation, moisture, temperature }) = home else { continue };
            let values = [elevation, moisture, temperature];
            homes.push(
                [0, 1, 2].map(|axis| (values[axis] - ranges[axis][0]) / (ranges[axis][1] - ranges[axis][0])),
            );
            entries.push(biome.clone());
        }
        if homes.is_empty() {
            return Err(Error::new("no biome has a section under this stage's name"));
        }
        // Growing from every point at one speed gives each cell to the nearest.
        let apart = |a: &[f32; 3], b: [f32; 3]| {
            (0..3).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum::<f32>().to_bits()
        };
        let nearest = |cell: [f32; 3]| {
            homes
                .iter()
                .zip(0..)
                .map(|(home, class)| (apart(home, cell), class))
                .min()
                .map_or(0, |(_, class)| class)
        };
        let legend = Legend::new(entries)?;
        let table = BiomeTable::new(legend.clone(), ranges, self.cells as usize, nearest);
        for (_, name) in (0..).zip(legend.names()).filter(|(class, _)| !table.classes().contains(class)) {
            setup.warn(
                Error::new(
                    "it gets no cell of the table: its point is outside it, or too near another biome's",
                )
                .in_biome(name),
            );
        }
        Ok(Job::area(move |_| Ok(table.clone())).with_legend(legend))
    }
}
