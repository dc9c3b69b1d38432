//! A world as it looks at a time of year.

use std::collections::BTreeMap;

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    BiomeInstances, Colour, Entry, Field, Grid, Instances, Key, Legend, Look, Mix, Raster, Season, Seasons,
    Weights, Window,
};
use ecotone_engine::{About, Claim, Error, Layers, Monitor, Plan, Request, Result, Role, Source};
use ecotone_sampling::Noise;

const SNOW: Colour = Colour([0xf2, 0xf5, 0xf8]);
const STRAW: Colour = Colour([0xa8, 0x96, 0x62]);
const TWIGS: Colour = Colour([0x6b, 0x5c, 0x4c]);

/// Another source, coloured for a time of year, for pictures. The ground's colours gain snow and dead grass,
/// and instances change their colours and looks, or are hidden. Nothing moves.
pub struct Seasonal<'a> {
    source: &'a dyn Source,
    time: f64,
    seasons: Seasons,
    ground: Option<String>,
    biomes: Option<String>,
    textures: Option<String>,
    biome_instances: Option<String>,
}

impl<'a> Seasonal<'a> {
    /// `source` at `time`, in years from midwinter. It needs an output of seasons.
    pub fn new(source: &'a dyn Source, time: f64) -> Result<Self> {
        let (about, step) = (source.about(), source.about().step);
        let (x, y) = about.area.map_or((0.0, 0.0), |area| (area.x0, area.y0));
        let probe = ecotone_core::Rect::new(x, y, x + step, y + step);
        let all = source.plan(&Request::area(about.area.map_or(probe, |area| area.intersect(probe))))?;
        let roles = source.roles_in(&all);
        let name = roles.output(Role::Seasons).ok_or_else(|| {
            Error::Request("a season needs an output from a `Seasons` stage, and there is none".to_owned())
        })?;
        Ok(Self {
            seasons: source.piece(std::slice::from_ref(&name), all.window)?.get::<Seasons>(&name)?.clone(),
            ground: roles.relief(),
            biomes: roles.output(Role::Biomes),
            textures: roles.output(Role::Textures),
            biome_instances: roles.output(Role::BiomeInstances),
            source,
            time,
        })
    }

    /// The samples that the state is read from: those of the window and a ring around it, where the source has one.
    fn around(&self, window: Window) -> Window {
        let (about, wider) = (self.about(), Grid::cover(window.area, window.grid.step).grow(2).area());
        window.over(about.area.map_or(wider, |held| held.union(window.area).intersect(wider)))
    }
}

impl Source for Seasonal<'_> {
    fn about(&self) -> &About {
        self.source.about()
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.source.layer_type(name)
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.source.heights(name)
    }

    fn has_any_step(&self) -> bool {
        self.source.has_any_step()
    }

    /// Without what a season adds to it.
    fn legend_of(&self, name: &str) -> Option<Legend> {
        self.source.legend_of(name)
    }

    fn claim(&self, name: &str) -> Option<Claim> {
        self.source.claim(name)
    }

    fn monitor(&self) -> Option<&Monitor> {
        self.source.monitor()
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        self.source.prepare(plan)
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        let (layers, around) = (self.source.piece(outputs, window)?, self.around(window));
        if around.grid.is_empty() {
            return Ok(layers);
        }
        let names: Vec<String> =
            [&self.ground, &self.biomes, &self.biome_instances].into_iter().flatten().cloned().collect();
        let support = self.source.piece(&names, around)?;
        let mut painter = SeasonPainter {
            seasonal: self,
            ground: support.get_optional(self.ground.as_deref())?,
            biomes: support.get_optional(self.biomes.as_deref())?,
            biome_instances: support.get_optional(self.biome_instances.as_deref())?,
            drifts: Noise::fbm(Key::default(), 110.0, 4).down_to(window.grid.step),
            states: BTreeMap::new(),
        };
        let repaint = |(name, layer): (&str, &AnyLayer)| {
            let is_ground = [&self.textures, &self.biomes].iter().any(|role| role.as_deref() == Some(name));
            let repainted = match (layer.get::<Weights>(), layer.get::<Instances>()) {
                (Some(weights), _) if is_ground => painter.ground(weights).map(AnyLayer::new),
                (_, Some(instances)) if !instances.is_in_volume() => {
                    painter.instances(instances).map(AnyLayer::new)
                }
                _ => Ok(layer.clone()),
            };
            Ok((name.to_owned(), repainted.map_err(|error| Error::Request(error.to_string()))?))
        };
        Ok(Layers::new(window, layers.iter().map(repaint).collect::<Result<Vec<_>>>()?))
    }
}

struct SeasonPainter<'a> {
    seasonal: &'a Seasonal<'a>,
    ground: Option<&'a Field>,
    biomes: Option<&'a Weights>,
    biome_instances: Option<&'a BiomeInstances>,
    drifts: Noise,
    /// By biome and instance.
    states: BTreeMap<(u16, u64), Season>,
}

impl SeasonPainter<'_> {
    fn mix(&self, x: f64, y: f64) -> Mix {
        let (x, y) = self.biomes.map_or((x, y), |biomes| biomes.mixes().clamp(x, y));
        self.biomes.map_or(Mix::pure(0), |biomes| biomes.mixes().nearest(x, y))
    }

    /// The state of a biome at a point: that of its instance there, if it has one.
    fn state(&mut self, class: u16, x: f64, y: f64) -> &Season {
        let biome = self.biomes.map_or("", |biomes| &biomes.legend()[usize::from(class)].name);
        let own = |biome_instances: &BiomeInstances| {
            let (x, y) = biome_instances.ids().clamp(x, y);
            biome_instances
                .at(x, y)
                .filter(|it| biome_instances.legend()[usize::from(it.class)].name == biome)
                .map(|it| it.id)
        };
        let (id, Seasonal { seasons, time, .. }) =
            (self.biome_instances.and_then(own).unwrap_or(0), self.seasonal);
        self.states.entry((class, id)).or_insert_with(|| seasons.state(biome, id, *time))
    }

    /// The height at a point, as the snow line sees it, and the rise per metre.
    fn height_and_slope(&self, x: f64, y: f64) -> (f32, f32) {
        let Some(ground) = self.ground else { return (0.0, 0.0) };
        let (step, at) = (ground.grid().step, |x: f64, y: f64| {
            let (x, y) = ground.clamp(x, y);
            ground.sample(x, y)
        });
        let [east, north] = [(step, 0.0), (0.0, step)]
            .map(|(dx, dy)| (at(x + dx, y + dy) - at(x - dx, y - dy)) / (2.0 * step as f32));
        // Snow lasts lower on slopes that face north.
        (at(x, y) + 16.0 * self.drifts.at(x, y) - 30.0 * north.clamp(-0.6, 0.6), length(east, north))
    }

    fn ground(&mut self, weights: &Weights) -> ecotone_core::Result<Weights> {
        let (own, first) = (weights.legend(), weights.legend().len() as u16);
        let added = [Entry::new("snow", SNOW), Entry::new("dead grass", STRAW)];
        let legend = Legend::new(own.iter().cloned().chain(added).collect())?;
        let green = |class: u16| {
            let Colour([red, green, blue]) = own[usize::from(class)].colour;
            smoothstep(0.0, 12.0, f32::from(green) - f32::from(red.max(blue)))
        };
        let mixes = Raster::from_fn(weights.mixes().grid(), |x, y| {
            let (mix, (height, steepness), mut snow, mut dead) =
                (weights.mixes().nearest(x, y), self.height_and_slope(x, y), 0.0, 0.0);
            for (class, share) in self.mix(x, y).iter() {
                let state = self.state(class, x, y);
                snow += share * state.snow_line.map_or(0.0, |line| smoothstep(-5.0, 5.0, height - line));
                dead += share
                    * state
                        .leaf_fall
                        .max(0.55 * state.turned * f32::from(state.foliage.0[0] > state.foliage.0[1]));
            }
            let faded = mix.lerp(Mix::pure(first + 1), 0.7 * dead * mix.mean(green));
            faded.lerp(Mix::pure(first), snow * smoothstep(1.3, 0.8, steepness))
        });
        Ok(Weights::new(legend, mixes))
    }

    fn instances(&mut self, instances: &Instances) -> ecotone_core::Result<Instances> {
        let (mut entries, mut numbers, mut shown) =
            (instances.legend().to_vec(), BTreeMap::new(), Vec::new());
        for instance in instances.iter() {
            let (own, key, (height, _)) = (
                instances.kind(instance),
                Key::default().with(instance.id).with(9),
                self.height_and_slope(instance.x, instance.y),
            );
            let state =
                self.state(self.mix(instance.x, instance.y).draw(key.bits() as u16), instance.x, instance.y);
            let (snowy, bare) =
                (state.snow_line.is_some_and(|line| height > line), key.unit() < state.leaf_fall);
            let (colour, look) = match own.look {
                _ if !state.shows(&own.name) => continue,
                Look::Tuft if snowy => continue,
                Look::Tuft if bare && !state.flowers.contains_key(&own.name) => (STRAW, own.look),
                Look::Broadleaf | Look::Bush if bare => (TWIGS, Look::Bare),
                Look::Broadleaf | Look::Bush => {
                    // Trees turn one by one, in a few shades.
                    let mut turning = state.clone();
                    turning.turned *= 1.0 - 0.2 * (key.with(0).bits() % 4) as f32;
                    (turning.tint(own.colour), own.look)
                }
                Look::Conifer | Look::Rock if snowy => {
                    (Colour(own.colour.0.map(|it| it + (255 - it) / 4)), own.look)
                }
                _ => (own.colour, own.look),
            };
            let mut instance = *instance;
            instance.kind =
                *numbers.entry((instance.kind, colour.0, look == own.look)).or_insert_with(|| {
                    let mut entry = own.clone();
                    (entry.colour, entry.look) = (colour, look);
                    entries.push(entry);
                    (entries.len() - 1) as u16
                });
            shown.push(instance);
        }
        Ok(Instances::new(Legend::new(entries)?, shown).with_names(instances.names().clone()))
    }
}
