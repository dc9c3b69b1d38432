//! What is at one spot, and why.

use std::collections::BTreeMap;
use std::fmt;

use ecotone_core::host::AnyLayer;
use ecotone_core::{
    BiomeInstances, Cells, Field, Grid, Instances, Legend, Paths, Pool, Rect, Site, Sites, Stack, Verdict,
    Volume, Weights,
};
use ecotone_engine::{Request, Result, Source};
use serde::Serialize;

use super::found::Found;
use super::lookup::{check_spot, is, square};

/// The steps around a spot in which instances and paths are looked for.
const NEAR: f64 = 32.0;
/// The most steps around it in which sites are.
const FAR: f64 = 8192.0;
/// The steps above and below a given height in which a cave's things count.
const BAND: f64 = 4.0;

/// Each output's reading at one spot, by name. It serialises as that map.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Probe {
    /// The readings.
    pub readings: BTreeMap<String, Reading>,
}

/// What one output has at a spot.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Reading {
    /// A field's value, bilinear between samples.
    Number(f32),
    /// The share of each class that is present.
    Shares(BTreeMap<String, f32>),
    /// The biome instance there.
    #[non_exhaustive]
    BiomeInstance {
        /// Its name.
        name: String,
        /// Its biome.
        biome: String,
        /// Its id, in decimal digits.
        id: String,
        /// What it picked from its biome's options.
        choices: BTreeMap<String, String>,
    },
    /// Instances, paths, sites or cells.
    #[non_exhaustive]
    Things {
        /// The nearest within 32 steps; of sites and cells, within two of their largest size.
        nearest: Option<Found>,
        /// Why each kind can or cannot stand there, as [`Source::explain`] says.
        kinds: Vec<Verdict>,
    },
    /// A volume at a given height.
    #[non_exhaustive]
    Voxel {
        /// Above 0 in solid ground.
        density: f32,
        /// The material of the nearest sample on the same side of the surface.
        material: String,
    },
    /// An output with levels, from the top down, when no height is given.
    Column(Vec<Stratum>),
    /// Words for what has no value at a spot.
    Text(String),
}

/// The samples of a column that have one material, biome or value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stratum {
    /// What they have.
    pub name: String,
    /// The highest one's height.
    pub top: f64,
    /// The lowest one's.
    pub bottom: f64,
}

impl Probe {
    /// Reads some outputs, or all if none is named, at an x and y. Outputs with depth are read at `height`, or else all the way down.
    pub fn at(
        source: &dyn Source,
        spot @ [x, y]: [f64; 2],
        height: Option<f64>,
        outputs: &[String],
    ) -> Result<Self> {
        let (about, extent) = (source.about(), source.extent());
        check_spot(source, spot)?;
        let (step, samples) = (about.step, Grid::cover(Rect::new(x, y, x, y), about.step));
        let cell = Rect { x1: samples.x(samples.width), y1: samples.y(samples.height), ..samples.area() };
        let mut groups: Vec<(Request, Vec<&String>)> = Vec::new();
        let mut probe = Self::default();
        for name in if outputs.is_empty() { &about.outputs } else { outputs } {
            let is_raster = source.layer_type(name)?.raster;
            let mut request = Request::area(match is_raster {
                true if source.has_rim(name) => cell,
                true => cell.intersect(extent),
                false => square(source, spot, NEAR * about.world.step),
            });
            if let Some(([bottom, top], z)) = source.heights(name).zip(height) {
                if !(bottom..top).contains(&z) {
                    let words = format!("it is made for heights from {bottom} to {top} m");
                    probe.readings.insert(name.clone(), Reading::Text(words));
                    continue;
                }
                request = request.heights(bottom.max(z - BAND * step), top.min(z + BAND * step));
            }
            match groups
                .iter_mut()
                .find(|(own, _)| (own.area, own.heights) == (request.area, request.heights))
            {
                Some((_, names)) => names.push(name),
                None => groups.push((request, vec![name])),
            }
        }
        for (request, names) in groups {
            for (name, layer) in source.generate(&request.clone().only(names))?.iter() {
                let mut reading = read(name, &widened(source, name, spot, layer)?.shown(), spot, height);
                if let Reading::Things { kinds, .. } = &mut reading
                    && is::<Instances>(source, name)
                {
                    *kinds = source.explain(name, spot, request.heights)?;
                }
                probe.readings.insert(name.to_owned(), reading);
            }
        }
        Ok(probe)
    }
}

fn sites(layer: &AnyLayer) -> Option<(&Legend, Vec<&Site>)> {
    let of_cells =
        layer.get::<Cells>().map(|cells| (cells.legend(), cells.iter().map(|it| &it.site).collect()));
    of_cells.or(layer.get::<Sites>().map(|sites| (sites.legend(), sites.iter().collect())))
}

/// Sites lie far apart, so a layer of them is made again over a wider area.
fn widened(source: &dyn Source, name: &str, spot: [f64; 2], layer: &AnyLayer) -> Result<AnyLayer> {
    let Some((legend, _)) = sites(layer) else { return Ok(layer.clone()) };
    let (largest, step) =
        (legend.iter().map(|entry| entry.width).fold(0.0, f32::max), source.about().world.step);
    let area = square(source, spot, (2.0 * f64::from(largest)).clamp(NEAR * step, FAR * step));
    let wide = source.generate(&Request::area(area).only([name]))?;
    Ok(wide.iter().next().map_or(layer, |(_, wide)| wide).clone())
}

fn read(name: &str, layer: &AnyLayer, spot @ [x, y]: [f64; 2], height: Option<f64>) -> Reading {
    let things = |nearest: Option<Found>| Reading::Things { nearest, kinds: Vec::new() };
    if let Some(field) = layer.get::<Field>() {
        let (x, y) = field.clamp(x, y);
        Reading::Number(field.sample(x, y))
    } else if let Some(weights) = layer.get::<Weights>() {
        let (x, y) = weights.mixes().clamp(x, y);
        let named = |(class, share): (u16, f32)| (weights.legend()[usize::from(class)].name.clone(), share);
        Reading::Shares(weights.sample(x, y).iter().map(named).collect())
    } else if let Some(named) = layer.get::<BiomeInstances>() {
        let (x, y) = named.ids().clamp(x, y);
        named.at(x, y).map_or(Reading::Text("none".to_owned()), |it| Reading::BiomeInstance {
            name: it.name.clone(),
            biome: named.legend()[usize::from(it.class)].name.clone(),
            id: it.id.to_string(),
            choices: it.choices.clone(),
        })
    } else if let Some(instances) = layer.get::<Instances>() {
        things(Found::instance(name, instances, spot, |_| true))
    } else if let Some(paths) = layer.get::<Paths>() {
        let found = paths.iter().map(|path| {
            let (kind, [from, to]) = (&paths.kind(path).name, &path.ends);
            let title = if from.is_empty() || to.is_empty() {
                kind.clone()
            } else {
                format!("{kind} from {from} to {to}")
            };
            Found::new(name, kind, path.nearest(x, y), spot).known_as(path.id, title)
        });
        things(found.min_by(Found::order))
    } else if let Some((legend, sites)) = sites(layer) {
        let found = sites.into_iter().map(|site| {
            let biome = &legend[usize::from(site.class)].name;
            Found::new(name, biome, [site.x, site.y], spot).known_as(site.id, format!("a site of {biome}"))
        });
        things(found.min_by(Found::order))
    } else if let Some(Pool(legend)) = layer.get::<Pool>() {
        Reading::Text(legend.names().collect::<Vec<_>>().join(", "))
    } else {
        let deep = layer.get().map(|volume| in_volume(volume, spot, height));
        deep.or_else(|| in_stack::<Field>(name, layer, spot, height))
            .or_else(|| in_stack::<Weights>(name, layer, spot, height))
            .or_else(|| in_stack::<BiomeInstances>(name, layer, spot, height))
            .unwrap_or_else(|| {
                Reading::Text(format!("a layer of {}, with no value at one spot", layer.layer_type().name))
            })
    }
}

fn in_volume(volume: &Volume, [x, y]: [f64; 2], height: Option<f64>) -> Reading {
    let material =
        |z: f64| volume.legend()[usize::from(volume.materials().nearest(z).nearest(x, y))].name.clone();
    let levels = volume.levels();
    match height {
        Some(z) => {
            let (density, ([under, over], t)) = (volume.sample(x, y, z), volume.materials().around(z));
            let corners = [(under, 1.0 - t), (over, t)].into_iter().flat_map(|(slice, share)| {
                let (materials, u, v) = slice.corners(x, y);
                materials
                    .into_iter()
                    .zip([(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v].map(|it| it * share))
            });
            let alike = corners.filter(|(material, _)| (*material != Volume::AIR) == (density > 0.0));
            let nearest =
                alike.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Volume::AIR, |(material, _)| material);
            Reading::Voxel { density, material: volume.legend()[usize::from(nearest)].name.clone() }
        }
        None => column((0..levels.count).map(|level| (levels.z(level), material(levels.z(level))))),
    }
}

fn in_stack<S: ecotone_core::Slice>(
    name: &str,
    layer: &AnyLayer,
    spot: [f64; 2],
    height: Option<f64>,
) -> Option<Reading> {
    let stack = layer.get::<Stack<S>>()?;
    let readings = stack.slices().iter().enumerate().map(|(level, slice)| {
        (stack.levels().z(level), read(name, &AnyLayer::new(slice.clone()), spot, None))
    });
    let brief = |reading: Reading| match reading {
        Reading::Shares(shares) => {
            shares.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().0
        }
        Reading::BiomeInstance { name, .. } => name,
        other => other.to_string(),
    };
    match height {
        Some(z) => {
            readings.min_by(|a, b| (a.0 - z).abs().total_cmp(&(b.0 - z).abs())).map(|(_, reading)| reading)
        }
        None => Some(column(readings.map(|(z, reading)| (z, brief(reading))))),
    }
}

/// From samples in rising order.
fn column(samples: impl Iterator<Item = (f64, String)>) -> Reading {
    let samples: Vec<_> = samples.collect();
    let stratum = |run: &[(f64, String)]| Stratum {
        name: run[0].1.clone(),
        top: run[run.len() - 1].0,
        bottom: run[0].0,
    };
    Reading::Column(samples.chunk_by(|a, b| a.1 == b.1).rev().map(stratum).collect())
}

/// One line, and then an indented one for each kind or stratum.
impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => write!(f, "{value}"),
            Self::Shares(shares) => {
                let mut shares: Vec<_> = shares.iter().collect();
                shares.sort_by(|a, b| b.1.total_cmp(a.1));
                let words = shares.iter().map(|(name, share)| {
                    format!("{name} {:.*}%", usize::from(**share < 0.01), 100.0 * **share)
                });
                f.write_str(&words.collect::<Vec<_>>().join(", "))
            }
            Self::BiomeInstance { name, biome, id, choices } => {
                write!(f, "{name}, an instance of {biome} (id {id})")?;
                choices.iter().try_for_each(|(group, option)| write!(f, "; {group}: {option}"))
            }
            Self::Things { nearest, kinds } => {
                match nearest {
                    Some(found) => write!(f, "nearest is {found}")?,
                    None => f.write_str("none nearby")?,
                }
                kinds
                    .iter()
                    .filter(|it| !it.is_foreign)
                    .try_for_each(|verdict| write!(f, "\n  {verdict}"))?;
                match Vec::from_iter(kinds.iter().filter(|it| it.is_foreign).map(|it| it.kind.as_str())) {
                    foreign if foreign.is_empty() => Ok(()),
                    foreign => write!(f, "\n  only in other biomes: {}", foreign.join(", ")),
                }
            }
            Self::Voxel { density, material } => write!(f, "{material}, density {density}"),
            Self::Column(strata) => {
                f.write_str("from the top down")?;
                strata.iter().try_for_each(|it| write!(f, "\n  {} to {} m: {}", it.top, it.bottom, it.name))
            }
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl Probe {
    /// The readings as people want them: values first, then what is nearby, then what is not.
    pub fn in_order(&self) -> Vec<(&str, &Reading)> {
        let mut all: Vec<_> = self.readings.iter().map(|(name, reading)| (name.as_str(), reading)).collect();
        all.sort_by_key(|(_, reading)| match reading {
            Reading::Things { nearest: Some(_), .. } => 1,
            Reading::Things { kinds, .. } if !kinds.is_empty() => 2,
            Reading::Things { .. } | Reading::Text(_) => 3,
            _ => 0,
        });
        all
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.in_order().into_iter().try_for_each(|(name, reading)| writeln!(f, "{name}: {reading}"))
    }
}
