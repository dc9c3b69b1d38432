//! Biomes from bands of one field, or of two.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Error, Field, Handle, Input, Job, Legend, Mix, Raster, Reach, Result, Role, Setup, Stage, Weights,
    settings,
};

/// The values between bands, in rising order, and how widely two bands mix at each.
struct Limits {
    values: Vec<f32>,
    blend: f32,
}

impl Limits {
    fn new(values: Vec<f32>, blend: f32) -> Result<Self> {
        match values.windows(2).find(|pair| pair[0] >= pair[1]) {
            Some(pair) => {
                Err(Error::new(format!("the limits must rise, but {} follows {}", pair[1], pair[0])))
            }
            None => Ok(Self { values, blend }),
        }
    }

    /// The band of a value that is clear of every blend. Most are, and this takes no division.
    #[inline]
    fn sole(&self, value: f32) -> Option<usize> {
        let band = self.values.iter().filter(|limit| **limit <= value).count();
        let is_above = band.checked_sub(1).is_none_or(|below| value >= self.values[below] + self.blend / 2.0);
        let is_below = self.values.get(band).is_none_or(|limit| value <= limit - self.blend / 2.0);
        (is_above && is_below).then_some(band)
    }

    /// Each band that a value is in, with its share.
    fn shares(&self, value: f32) -> impl Iterator<Item = (usize, f32)> + Clone {
        let above = move |limit: &f32| smoothstep(limit - self.blend / 2.0, limit + self.blend / 2.0, value);
        let first = self.values.partition_point(|limit| above(limit) == 1.0);
        let last = self.values.partition_point(|limit| above(limit) > 0.0);
        (first..=last).map(move |band| {
            (
                band,
                band.checked_sub(1).map_or(1.0, |below| above(&self.values[below]))
                    - self.values.get(band).map_or(0.0, above),
            )
        })
    }
}

/// The pipeline's biomes that have one of some names.
fn legend_of<'a>(setup: &Setup<'_>, names: impl Iterator<Item = &'a str> + Clone) -> Result<Legend> {
    Legend::new(
        setup.biomes().iter().filter(|biome| names.clone().any(|name| name == biome.name)).cloned().collect(),
    )
}

fn number(setup: &Setup<'_>, legend: &Legend, name: &str) -> Result<u16> {
    legend.find(name).ok_or_else(|| Error::unknown("biome", name, setup.biomes().names()))
}

/// Lays out biomes by bands of a field, such as sea, beach, lowland and snow by height.
#[settings]
pub(crate) struct Bands {
    /// The field.
    input: Input<Field>,
    /// The bands, from the lowest.
    bands: Vec<Band>,
    /// The span of values over which two bands mix.
    #[setting(default = 0, min = 0)]
    blend: f32,
    /// Metres between the spots at which it is worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0, max = 100000)]
    resolution: f64,
}

/// One band. It has a `biome` or a `layout`.
#[settings]
struct Band {
    /// The value at which it ends. The last band has none.
    below: Option<f32>,
    /// The biome that fills it.
    biome: Option<String>,
    /// Another layout that fills it, such as a Whittaker table.
    layout: Option<Input<Weights>>,
}

enum Filling {
    Biome(u16),
    /// A layout, and each of its biomes' numbers here.
    Layout(Handle<Weights>, Vec<u16>),
}

impl Stage for Bands {
    type Output = Weights;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Biomes)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Weights>> {
        let values: Vec<f32> = self.bands.iter().map_while(|band| band.below).collect();
        if values.len() + 1 != self.bands.len() {
            return Err(
                Error::new("every band but the last needs `below`, and the last has none").at("bands")
            );
        }
        let limits = Limits::new(values, self.blend).map_err(|error| error.at("bands"))?;
        let layouts: Vec<Legend> =
            self.bands.iter().flat_map(|band| &band.layout).map(|layout| setup.legend(layout)).collect();
        let legend = legend_of(
            setup,
            self.bands
                .iter()
                .filter_map(|band| band.biome.as_deref())
                .chain(layouts.iter().flat_map(Legend::names)),
        )?;
        let resolution = setup.world().fit(self.resolution);
        let reach = Reach::samples(2).coarse(resolution);
        let mut fillings = Vec::new();
        for (index, band) in self.bands.iter().enumerate() {
            let filling = match (&band.biome, &band.layout) {
                (Some(biome), None) => {
                    number(setup, &legend, biome).map(Filling::Biome).map_err(|error| error.at("biome"))
                }
                (None, Some(layout)) => {
                    let numbers = setup
                        .legend(layout)
                        .names()
                        .map(|name| number(setup, &legend, name))
                        .collect::<Result<_>>();
                    numbers.map(|numbers| Filling::Layout(setup.read(layout, reach), numbers))
                }
                _ => Err(Error::new("a band has a `biome` or a `layout`, and not both")),
            };
            fillings.push(filling.map_err(|error| error.at(format!("bands[{index}]")))?);
        }
        let (input, own_legend) = (setup.read(&self.input, reach), legend.clone());
        let job = Job::area(move |context| {
            let (input, mut parts) = (context.get(input), Vec::new());
            let mixes = Raster::from_fn(context.grid().undersampled(resolution), |x, y| {
                parts.clear();
                for (band, share) in limits.shares(input.nearest(x, y)) {
                    match &fillings[band] {
                        Filling::Biome(class) => parts.push((*class, share)),
                        Filling::Layout(layout, numbers) => {
                            let mix = context.get(*layout).mixes().nearest(x, y);
                            parts.extend(
                                mix.iter().map(|(class, part)| (numbers[usize::from(class)], part * share)),
                            );
                        }
                    }
                }
                Mix::summed(parts.iter().copied())
            });
            Ok(Weights::new(own_legend.clone(), mixes).resample(context.grid()))
        });
        Ok(job.with_legend(legend))
    }
}

/// Lays out biomes by a table of heat and moisture bands, as in Whittaker's diagram.
///
/// The names are those of the pipeline's biomes, so the cold corner can be ice or lava.
#[settings]
pub(crate) struct Whittaker {
    /// The temperatures.
    temperature: Input<Field>,
    /// The moistures.
    moisture: Input<Field>,
    /// The temperatures between the table's columns, rising.
    heat: Vec<f32>,
    /// The moistures between the table's rows, rising.
    wet: Vec<f32>,
    /// A row of biomes for each moisture band, from dry to wet. Each runs from cold to hot.
    table: Vec<Vec<String>>,
    /// The spans of temperature and of moisture over which two bands mix.
    #[setting(default = (1.5, 0.05), min = 0, labels = ["temperature", "moisture"])]
    blend: (f32, f32),
    /// Metres between the spots at which it is worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0, max = 100000)]
    resolution: f64,
}

impl Stage for Whittaker {
    type Output = Weights;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Biomes)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Weights>> {
        let (columns, rows) = (self.heat.len() + 1, self.wet.len() + 1);
        let heat = Limits::new(self.heat, self.blend.0).map_err(|error| error.at("heat"))?;
        let wet = Limits::new(self.wet, self.blend.1).map_err(|error| error.at("wet"))?;
        if self.table.len() != rows {
            return Err(Error::new(format!(
                "`wet` makes {rows} bands, but the table has {} rows",
                self.table.len()
            ))
            .at("table"));
        }
        let legend = legend_of(setup, self.table.iter().flatten().map(String::as_str))?;
        let mut classes = Vec::new();
        for (row, names) in self.table.iter().enumerate() {
            if names.len() != columns {
                return Err(Error::new(format!(
                    "`heat` makes {columns} bands, but this row has {} biomes",
                    names.len()
                ))
                .at(format!("table[{row}]")));
            }
            for (column, name) in names.iter().enumerate() {
                classes.push(
                    number(setup, &legend, name)
                        .map_err(|error| error.at(format!("table[{row}][{column}]")))?,
                );
            }
        }
        let (resolution, own_legend) = (setup.world().fit(self.resolution), legend.clone());
        let [temperature, moisture] = [&self.temperature, &self.moisture]
            .map(|field| setup.read(field, Reach::samples(2).coarse(resolution)));
        let job = Job::area(move |context| {
            let temperature = context.get(temperature).view(context.grid().undersampled(resolution));
            let (mut parts, moisture) = (Vec::new(), context.get(moisture).view(temperature.grid()));
            let mixes = Raster::from_rows(temperature.grid(), |number, mixes| {
                for (mix, (degrees, moisture)) in
                    mixes.iter_mut().zip(temperature.row(number).iter().zip(moisture.row(number)))
                {
                    if let Some((row, column)) = wet.sole(*moisture).zip(heat.sole(*degrees)) {
                        *mix = Mix::pure(classes[row * columns + column]);
                        continue;
                    }
                    parts.clear();
                    for (row, wetness) in wet.shares(*moisture) {
                        parts.extend(
                            heat.shares(*degrees)
                                .map(|(column, warmth)| (classes[row * columns + column], wetness * warmth)),
                        );
                    }
                    *mix = Mix::summed(parts.iter().copied());
                }
            });
            Ok(Weights::new(own_legend.clone(), mixes).resample(context.grid()))
        });
        Ok(job.with_legend(legend))
    }
}
