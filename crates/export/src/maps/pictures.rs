//! Which images an export has, and what each one's channels hold.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::host::AnyLayer;
use ecotone_core::{Field, Grid, Legend, Raster, Weights};
use ecotone_engine::{About, Error, Plan, Request, Result, Source};
use ecotone_runtime::scenery::ground::{Ground, TerrainOutputs};
use glam::Vec3;

use super::options::{Green, MapOptions};
use crate::masks::grey_range;
use crate::spill::Spill;

/// Black and white for what lies between them already.
const UNIT: [f64; 2] = [0.0, 1.0];

/// What one channel holds.
#[derive(Clone)]
enum Channel {
    Constant(f32),
    Field(String),
    /// An output, and the name of one of its classes.
    Class(String, String),
}

/// What was asked for.
pub(super) struct Catalogue {
    /// The outputs that get images of their own.
    wanted: Vec<String>,
    packed: Vec<(String, Vec<Channel>)>,
    /// For the colour and the normals, each with the outputs that it needs.
    terrain: Vec<(Shading, TerrainOutputs)>,
}

#[derive(Clone, Copy)]
enum Shading {
    Colour,
    Normals(Green),
}

/// One image.
pub(super) struct Picture<'a> {
    pub(super) name: String,
    /// The values of black and of white in each channel of a PNG.
    pub(super) ranges: Vec<[f64; 2]>,
    content: Content<'a>,
}

enum Content<'a> {
    Channels(Vec<Channel>),
    Terrain(Shading, &'a TerrainOutputs),
}

fn refuse<T>(message: impl ToString) -> Result<T> {
    Err(Error::Request(message.to_string()))
}

impl Channel {
    fn parse(source: &dyn Source, name: &str) -> Result<Self> {
        let is_weights = |name: &str| source.layer_type(name).is_ok_and(|layer| layer.is::<Weights>());
        let class = name
            .rmatch_indices('.')
            .map(|(at, _)| (&name[..at], &name[at + 1..]))
            .find(|(output, _)| is_weights(output));
        match (source.layer_type(name), class, name.parse()) {
            (Ok(layer), ..) if layer.is::<Field>() => Ok(Self::Field(name.to_owned())),
            (_, Some((output, class)), _) => {
                source.legend_of(output).iter().try_for_each(|legend| check_class(legend, class))?;
                Ok(Self::Class(output.to_owned(), class.to_owned()))
            }
            (Ok(layer), ..) => refuse(format!(
                "`{name}` has the layer type `{}`; a channel takes a field, or a class as `{name}.CLASS`",
                layer.name
            )),
            (Err(_), _, Ok(value)) if (0.0..=1.0).contains(&value) => Ok(Self::Constant(value)),
            (Err(_), _, Ok(_)) => refuse(format!("a channel that is a number is from 0 to 1, not {name}")),
            (Err(error), ..) => Err(error),
        }
    }

    fn output(&self) -> Option<&str> {
        match self {
            Self::Constant(_) => None,
            Self::Field(output) | Self::Class(output, _) => Some(output),
        }
    }

    /// A mask keeps its values, and any other field is stretched over its own.
    fn range(&self, spill: &Spill, options: &MapOptions) -> Result<[f64; 2]> {
        let Self::Field(name) = self else { return Ok(UNIT) };
        let extremes = spill.census(name).extremes;
        let [least, most] = extremes.map(f64::from);
        match options.ranges.iter().rfind(|(own, _)| own == name) {
            Some((_, [low, high])) if least < *low || most > *high => refuse(format!(
                "`{name}` runs from {} to {}, so the range {low},{high} would cut it off",
                least as f32, most as f32
            )),
            Some((_, stated)) => Ok(*stated),
            None => Ok(grey_range(extremes)),
        }
    }

    fn values(&self, layers: &BTreeMap<String, AnyLayer>, grid: Grid) -> Option<Field> {
        match self {
            Self::Constant(value) => Some(Field::new(grid, vec![*value; grid.len()])),
            Self::Field(output) => layers.get(output)?.get::<Field>().cloned(),
            Self::Class(output, class) => {
                let weights: &Weights = layers.get(output)?.get()?;
                Some(weights.share(weights.legend().find(class)?))
            }
        }
    }
}

fn check_class(legend: &Legend, class: &str) -> Result<()> {
    legend
        .find(class)
        .map_or_else(|| refuse(ecotone_core::Error::unknown("class", class, legend.names())), |_| Ok(()))
}

impl Catalogue {
    pub(super) fn new(
        source: &dyn Source,
        asked: &Plan,
        wanted: Vec<String>,
        options: &MapOptions,
    ) -> Result<Self> {
        let mut catalogue = Self { wanted, packed: Vec::new(), terrain: Vec::new() };
        for (name, channels) in &options.packed {
            if catalogue.wanted.contains(name) {
                return refuse(format!(
                    "an output is called `{name}`, so give the packed image another name"
                ));
            }
            if !(3..=4).contains(&channels.len()) {
                return refuse(format!("`{name}` needs three or four channels; write 0 for an empty one"));
            }
            catalogue.packed.push((
                name.clone(),
                channels.iter().map(|it| Channel::parse(source, it)).collect::<Result<_>>()?,
            ));
        }
        for shading in
            options.colour.then_some(Shading::Colour).into_iter().chain(options.normals.map(Shading::Normals))
        {
            // The world's own ground, whichever outputs were chosen; failing that, one among those.
            let whole = source.plan(&Request::area(asked.window.area))?;
            let terrain = TerrainOutputs::new(source, &whole, false)
                .or_else(|_| TerrainOutputs::new(source, asked, true))?;
            if !terrain.has_ground() {
                return refuse(
                    "a colour or a normal map needs a ground among the outputs, such as a field called `height`",
                );
            }
            catalogue
                .terrain
                .push((shading, if matches!(shading, Shading::Colour) { terrain } else { terrain.bare() }));
        }
        let outputs = catalogue.outputs();
        let fields = || {
            outputs
                .iter()
                .copied()
                .filter(|name| source.layer_type(name).is_ok_and(|layer| layer.is::<Field>()))
        };
        match options.ranges.iter().find(|(name, _)| fields().all(|own| own != name)) {
            Some((name, _)) => refuse(ecotone_core::Error::unknown("field", name, fields())),
            None => Ok(catalogue),
        }
    }

    /// All that its images are made from.
    pub(super) fn outputs(&self) -> BTreeSet<&str> {
        let packed = self.packed.iter().flat_map(|(_, channels)| channels).filter_map(Channel::output);
        let terrain = self.terrain.iter().flat_map(|(_, terrain)| terrain.names());
        self.wanted.iter().map(String::as_str).chain(packed).chain(terrain).collect()
    }

    /// Its images, once every chunk has been seen.
    pub(super) fn pictures(&self, spill: &Spill, options: &MapOptions) -> Result<Vec<Picture<'_>>> {
        let mut listed = Vec::new();
        for output in &self.wanted {
            let class = |class: &str| {
                (format!("{output}.{class}"), vec![Channel::Class(output.clone(), class.to_owned())])
            };
            match spill.census(output).legend {
                Some(legend) => listed.extend(legend.names().map(class)),
                None => listed.push((output.clone(), vec![Channel::Field(output.clone())])),
            }
        }
        let mut pictures = Vec::new();
        for (name, channels) in listed.into_iter().chain(self.packed.iter().cloned()) {
            for channel in &channels {
                if let Channel::Class(output, class) = channel {
                    check_class(&spill.census(output).legend.unwrap_or_default(), class)?;
                }
            }
            let ranges =
                channels.iter().map(|channel| channel.range(spill, options)).collect::<Result<_>>()?;
            pictures.push(Picture { name, ranges, content: Content::Channels(channels) });
        }
        pictures.extend(self.terrain.iter().map(|(shading, terrain)| Picture {
            name: if matches!(shading, Shading::Colour) { "colour" } else { "normal" }.to_owned(),
            ranges: vec![UNIT; 3],
            content: Content::Terrain(*shading, terrain),
        }));
        Ok(pictures)
    }
}

impl Picture<'_> {
    pub(super) fn is_colour(&self) -> bool {
        matches!(self.content, Content::Terrain(Shading::Colour, _))
    }

    pub(super) fn outputs(&self) -> BTreeSet<&str> {
        match &self.content {
            Content::Channels(channels) => channels.iter().filter_map(Channel::output).collect(),
            Content::Terrain(_, terrain) => terrain.names().collect(),
        }
    }

    /// Its channels on a grid, given its outputs there. A colour is in sRGB, from 0 to 1.
    pub(super) fn channels(
        &self,
        layers: &BTreeMap<String, AnyLayer>,
        grid: Grid,
        about: &About,
    ) -> Vec<Field> {
        let (shading, terrain) = match &self.content {
            Content::Channels(channels) => {
                return channels.iter().filter_map(|channel| channel.values(layers, grid)).collect();
            }
            Content::Terrain(shading, terrain) => (*shading, terrain),
        };
        let Some(ground) = Ground::new(terrain, about.world.sea_level, grid, layers) else {
            return Vec::new();
        };
        let pixels = Raster::from_rows(grid, |row, pixels| {
            for (column, pixel) in pixels.iter_mut().enumerate() {
                *pixel = match shading {
                    Shading::Colour => ground.colour([column, row]).map(|byte| f32::from(byte) / 255.0),
                    Shading::Normals(green) => {
                        let [east, north] = ground.slope([column, row]);
                        let normal = Vec3::new(-east, if green == Green::Up { -north } else { north }, 1.0);
                        (normal.normalize_or(Vec3::Z) / 2.0 + 0.5).into()
                    }
                };
            }
        });
        (0..3).map(|channel| pixels.map(|pixel: [f32; 3]| pixel[channel])).collect()
    }
}
