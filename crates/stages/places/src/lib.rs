//! The `Places` stage.

use std::collections::BTreeMap;

use ecotone_core::math::{length, libm, smoothstep};
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Grid, Handle, Input, Instance, Instances, Job, Key, Legend, Look,
    Paths, Range, Reach, Rect, Result, Setup, Stage, register_stage, settings,
};
use ecotone_placement::{Habitats, Need, invent_name};
use ecotone_sampling::beside;

const MOST_SAMPLES: usize = 1 << 24;
/// Metres of dry ground around a place, which leave room for a river's banks.
const DRY_MARGIN: f32 = 16.0;

/// The rise per metre that no road is expected to get across.
const CLIFF: f32 = 0.8;

/// Chooses the spots of settlements, ruins, dens and the like, by count, and names them.
///
/// Each stands on dry, gentle ground, which `Earthworks` levels. Its `collision` is its radius, so
/// scatter that avoids this stage leaves it clear. Too few spots are reported. This needs a whole
/// finite world, or a region of an endless one, at once.
#[settings]
pub struct Places {
    /// The heights.
    ground: Input<Field>,
    /// The rivers and lakes to stay out of.
    #[setting(default = [])]
    waters: Vec<Input<Paths>>,
    /// The kinds of place. Earlier ones choose first.
    kinds: Vec<Place>,
    /// Whether they keep to the largest stretch of land that no sea or cliff divides, where roads can join them.
    #[setting(default = true)]
    mainland: bool,
    /// Metres between the spots that are tried.
    #[setting(default = 8, min = 0.5, max = 10000)]
    resolution: f64,
}

/// One kind of place.
#[settings]
struct Place {
    /// Its name in the output.
    kind: String,
    /// How many there are in the world, or in each region.
    #[setting(min = 0, max = 2000)]
    count: Range,
    /// Its radius, in metres.
    #[setting(min = 1, max = 2000)]
    radius: Range,
    /// Two places stand at least the mean of their spacings apart, in metres.
    #[setting(default = 300, min = 0, max = 1000000)]
    spacing: f32,
    /// The steepest that its ground may be before it is levelled, in degrees. Flatter spots are likelier.
    #[setting(default = 8, min = 0.1, max = 60)]
    slope: f32,
    /// Its habitat. Spots that suit it better are likelier.
    #[setting(default = [])]
    needs: Vec<Need>,
    /// Patterns for names, in which `{}` stands for an invented word, such as `"Ruins of {}"`.
    #[setting(default = [])]
    names: Vec<String>,
    /// Its colour in pictures.
    #[setting(default = r##""#f0e6c8""##)]
    colour: Colour,
}

struct Chooser {
    settings: Places,
    legend: Legend,
    ground: Handle<Field>,
    waters: Vec<Handle<Paths>>,
    habitats: Habitats,
    sea: f32,
    extent: Rect,
    /// Each kind's key.
    keys: Vec<Key>,
}

impl Stage for Places {
    type Output = Instances;
    type Section = ();

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        setup.world().check_region(self.resolution, MOST_SAMPLES).map_err(|error| error.at("resolution"))?;
        for (index, place) in self.kinds.iter().enumerate() {
            let blame = |error: Error| error.at(format!("kinds[{index}]"));
            Need::check_all(&place.needs, setup).map_err(blame)?;
            if place.kind.trim().is_empty()
                || self.kinds[..index].iter().any(|other| other.kind == place.kind)
            {
                return Err(blame(Error::new("each kind needs a name of its own").at("kind")));
            }
        }
        let entry = |place: &Place| {
            let mut entry = Entry::new(&place.kind, place.colour);
            (entry.collision, entry.width, entry.look) =
                (place.radius.max as f32, 2.0 * place.radius.max as f32, Look::Label);
            entry
        };
        let legend = Legend::new(self.kinds.iter().map(entry).collect())?;
        let needs: Vec<Vec<Need>> = self.kinds.iter().map(|place| place.needs.clone()).collect();
        let chooser = Chooser {
            ground: setup.read(&self.ground, Reach::NONE),
            waters: self.waters.iter().map(|input| setup.read(input, Reach::NONE)).collect(),
            habitats: Habitats::new(setup, &self.ground, None, &needs, Reach::NONE, true),
            sea: setup.world().sea_level.unwrap_or(f32::MIN),
            extent: setup.world().extent(),
            keys: self.kinds.iter().map(|place| setup.seed().key(&place.kind)).collect(),
            legend: legend.clone(),
            settings: self,
        };
        Ok(Job::region(chooser.settings.resolution, move |context| Ok(chooser.choose(context)))
            .with_legend(legend))
    }
}

impl Chooser {
    fn choose(&self, context: &Context<'_>) -> Instances {
        let (grid, heights) = (context.grid(), context.get(self.ground).to_vec());
        let (dry, habitat) = (self.dry_land(context, &heights), self.habitats.over(context, grid.area()));
        let (mut places, mut names) = (Vec::<Instance>::new(), BTreeMap::new());
        for (number, (place, key)) in self.settings.kinds.iter().zip(&self.keys).enumerate() {
            let key = key.at(grid.x0, grid.y0);
            let (least, most) = (place.count.min.round() as usize, place.count.max.round() as usize);
            let wanted = least + (key.bits() % (most - least + 1) as u64) as usize;
            let steepest = libm::tanf(place.slope.to_radians());
            // Each spot waits a random time, shorter the better it suits, and they are tried in that order.
            let waiting = |at: usize| {
                let ([x, y], key) = (grid.point(at), key.with(at as u64));
                let radius = place.radius.at(key.with(1).unit()) as f32;
                let fit = habitat.fit(number, x, y);
                let slope = (fit.suits * fit.keeps > 0.0).then(|| slope(grid, &heights, at, radius))??;
                let weight = fit.suits * fit.keeps * smoothstep(steepest, 0.3 * steepest, slope);
                (weight > 0.0).then(|| (-libm::logf(1.0 - key.unit()) / (weight * weight), at, radius))
            };
            let mut spots: Vec<_> = (0..grid.len()).filter(|at| dry[*at]).filter_map(waiting).collect();
            spots.sort_by(|a, b| a.0.total_cmp(&b.0));
            let before = places.len();
            for (_, at, radius) in spots {
                if places.len() - before == wanted {
                    break;
                }
                let ([x, y], key) = (grid.point(at), key.with(at as u64));
                let apart = |other: &Instance| {
                    let needed =
                        ((place.spacing + other.spacing) / 2.0).max(2.0 * (radius + other.collision));
                    length((other.x - x) as f32, (other.y - y) as f32) > needed + 0.01
                };
                if places.iter().all(apart) && grid.around(x, y, radius.into()).all(|(at, _)| dry[at]) {
                    let (sum, count) = (grid.around(x, y, radius.into()))
                        .fold((0.0, 0.0), |(sum, count), (at, _)| {
                            (sum + f64::from(heights[at]), count + 1.0)
                        });
                    let mut instance =
                        Instance::new(key.bits() >> 1, number as u16, x, y, (sum / count) as f32);
                    (instance.spacing, instance.collision) = (place.spacing, radius);
                    instance.yaw = 360.0 * key.with(2).unit();
                    let mut tries =
                        (0..20).map(|attempt| invent_name(key.with(3).with(attempt), &place.names));
                    let fresh = tries.clone().find(|name| names.values().all(|taken| taken != name));
                    names.extend(fresh.or(tries.next()).map(|name| (instance.id, name)));
                    places.push(instance);
                }
            }
            if places.len() - before < least {
                context.report(format!(
                    "only {} spots in {} suit `{}`, of the {least} asked for",
                    places.len() - before,
                    grid.area().intersect(self.extent),
                    place.kind
                ));
            }
        }
        Instances::new(self.legend.clone(), places).with_names(names)
    }

    /// Whether each sample is on land that places may use, and well clear of water.
    fn dry_land(&self, context: &Context<'_>, heights: &[f32]) -> Vec<bool> {
        let (grid, margin) = (context.grid(), DRY_MARGIN + context.grid().step as f32);
        let mut land: Vec<bool> = heights.iter().map(|height| *height > self.sea + 0.5).collect();
        if self.settings.mainland {
            for (at, is_land) in land.iter_mut().enumerate() {
                *is_land &= slope(grid, heights, at, grid.step as f32).is_some_and(|slope| slope < CLIFF);
            }
            let (mut reached, mut largest) = (vec![false; grid.len()], Vec::new());
            for first in 0..grid.len() {
                if land[first] && !reached[first] {
                    largest = std::cmp::max_by_key(
                        grid.flood(first, &mut reached, |at| land[at]),
                        largest,
                        Vec::len,
                    );
                }
            }
            land.fill(false);
            largest.into_iter().for_each(|at| land[at] = true);
        }
        let waters = beside(self.waters.iter().flat_map(|paths| context.get(*paths).iter()), grid, margin);
        land.into_iter()
            .zip(waters.distances().values())
            .map(|(land, water)| land && water >= margin)
            .collect()
    }
}

/// The steepest rise or fall per metre from a sample to a circle around it. `None` if that leaves the grid.
fn slope(grid: Grid, heights: &[f32], at: usize, radius: f32) -> Option<f32> {
    let far = (f64::from(radius) / grid.step).ceil() as usize;
    let (column, row, near) = (at % grid.width, at / grid.width, (7 * far).div_ceil(10));
    (column.min(row) > far && column + far + 1 < grid.width && row + far + 1 < grid.height).then(|| {
        let offsets = [far, far * grid.width, near * (grid.width + 1), near * (grid.width - 1)];
        let rises = offsets
            .into_iter()
            .flat_map(|offset| [at + offset, at - offset])
            .map(|other| (heights[other] - heights[at]).abs());
        rises.fold(0.0, f32::max) / (far as f64 * grid.step) as f32
    })
}

register_stage!(Places);
