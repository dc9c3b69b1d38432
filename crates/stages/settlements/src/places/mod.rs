//! The `Places` stage.

mod country;

use std::collections::BTreeMap;

use country::{Country, slope};

use ecotone_core::math::libm;
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Handle, Input, Instance, Instances, Job, Key, Legend, Look, Paths,
    Placing, Range, Reach, Rect, Result, Setup, Stage, Verdict, register_stage, settings,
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
pub(crate) struct Places {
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

    const VERSION: Option<u32> = Some(1);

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

impl Place {
    /// Its radius if it stands at a sample.
    fn radius_at(&self, key: Key, at: usize) -> f32 {
        self.radius.at(key.with(at as u64).with(1).unit()) as f32
    }
}

impl Chooser {
    fn choose(&self, context: &Context<'_>) -> Instances {
        let (grid, heights) = (context.grid(), context.get(self.ground).to_vec());
        let (dry, habitat) = (self.dry_land(context, &heights), self.habitats.over(context, grid.area()));
        let steepest = self.settings.kinds.iter().map(|place| libm::tanf(place.slope.to_radians())).collect();
        let country = Country { grid, heights: &heights, dry, habitat, steepest, legend: &self.legend };
        let (mut places, mut names) = (Vec::<Instance>::new(), BTreeMap::new());
        for (number, (place, key)) in self.settings.kinds.iter().zip(&self.keys).enumerate() {
            let key = key.at(grid.x0, grid.y0);
            let (least, most) = (place.count.min.round() as usize, place.count.max.round() as usize);
            let wanted = least + (key.bits() % (most - least + 1) as u64) as usize;
            // Each spot waits a random time, shorter the better it suits, and they are tried in that order.
            let waiting = |at: usize| {
                let (key, radius) = (key.with(at as u64), place.radius_at(key, at));
                let weight = country.weight(number, place, at, radius, &mut Placing)?;
                Some((-libm::logf(1.0 - key.unit()) / (weight * weight), at, radius))
            };
            let mut spots: Vec<_> =
                (0..grid.len()).filter(|at| country.dry[*at]).filter_map(waiting).collect();
            spots.sort_by(|a, b| a.0.total_cmp(&b.0));
            let before = places.len();
            for (_, at, radius) in spots {
                if places.len() - before == wanted {
                    break;
                }
                let ([x, y], key) = (grid.point(at), key.with(at as u64));
                if country.has_room(place, at, radius, places.iter(), &mut Placing).is_some() {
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
        let places = Instances::new(self.legend.clone(), places).with_names(names);
        context.asked().inspect(|spot| self.explain(*spot, &country, &places, context));
        places
    }

    /// Answers for the sample nearest to a spot, as no other is tried.
    fn explain(&self, [x, y]: [f64; 2], country: &Country<'_>, places: &Instances, context: &Context<'_>) {
        let grid = country.grid;
        let at = grid.index((x / grid.step).round() as i64, (y / grid.step).round() as i64);
        for (number, (place, key)) in self.settings.kinds.iter().zip(&self.keys).enumerate() {
            let radius = place.radius_at(key.at(grid.x0, grid.y0), at);
            let others =
                places.iter().filter(|it| [it.x, it.y] != grid.point(at) || usize::from(it.kind) != number);
            context.answer(Verdict::of(&place.kind, |verdict| {
                country.has_room(place, at, radius, others, verdict);
                country.weight(number, place, at, radius, verdict);
                let count = places.iter().filter(|it| usize::from(it.kind) == number).count();
                verdict.notes.push(format!("{count} are chosen among all such spots"));
            }));
        }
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
        let waters = beside(
            self.waters.iter().flat_map(|paths| context.get(*paths).iter()),
            grid,
            margin,
            context.simd(),
        );
        land.into_iter()
            .zip(waters.distances().values())
            .map(|(land, water)| land && water >= margin)
            .collect()
    }
}

register_stage!(replaceable: Places);
