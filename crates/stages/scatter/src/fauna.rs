//! The `Fauna` stage.
//!
//! Herds' centres are Poisson discs, or the instances of another layer, thinned by chance and by habitat. Each animal
//! around a centre then needs footing of its own. Last, of two animals that overlap, the one with the higher id goes.

use std::collections::BTreeMap;

use ecotone_core::math::libm;
use ecotone_core::{
    Context, Entry, Field, Handle, Input, Instances, Job, Judge, Key, Legend, Location, Look, Placing, Range,
    Reach, Rect, Result, Setup, Stage, Verdict, WorldInfo, settings,
};
use ecotone_placement::{
    ClearOf, Clearance, Clearances, Habitats, LegendBuilder, Metric, NEEDS_WATER, Need, degrees, hear_chance,
    thin, wrong_slope,
};
use ecotone_sampling::Sampler;

use crate::herd::{Centre, Herd, Home};

/// The steepest ground that any animal stands on, in degrees. The tangent of 90 is of no use as a limit.
const MAX_SLOPE: f32 = 89.0;
/// Metres by which a probe may miss a herd's spread and still name the herd, since positions are rounded.
const PROBE_TOLERANCE: f64 = 0.01;

/// Places herds of animals, and lone spawn points: by habitat, or around dens.
///
/// An animal's `name` says which herd it is in. Around a named place, that is the place's name.
#[settings]
pub(crate) struct Fauna {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The herds.
    herds: Vec<Herd>,
    /// Instances to keep clear of, by collision radius.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water, the holes and the roads to keep clear of. Without this, the world's.
    #[setting(default = ())]
    clear_of: ClearOf,
}

impl Stage for Fauna {
    type Output = Instances;
    type Section = ();

    const VERSION: Option<u32> = Some(2);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let mut kinds = LegendBuilder::default();
        for (index, herd) in self.herds.iter().enumerate() {
            herd.check(setup).map_err(|error| error.at(format!("herds[{index}]")))?;
            let entry = kinds.add(Entry::new(&herd.kind, herd.colour), herd.collision());
            entry.width = 2.0 * entry.collision;
            entry.look = Look::Animal;
        }
        let legend = kinds.build()?;

        let world = setup.world();
        let margin = self.herds.iter().map(|herd| f64::from(herd.size)).fold(0.0, f64::max);
        let reach = Reach::metres(margin).plus_samples(1).at_step(world.step);
        let placer = HerdPlacer {
            herds: (0..self.herds.len()).map(|index| self.plan(index, setup, &legend, reach)).collect(),
            ground: setup.read(&self.ground, reach),
            clearances: Clearances::new(setup, &self.avoid, &self.clear_of, &legend, reach),
            legend: legend.clone(),
            margin,
            world,
        };
        Ok(Job::area(move |context| Ok(placer.place(context))).with_legend(legend))
    }
}

impl Fauna {
    /// Declares what a numbered herd's centres go by, given how far out its animals are drawn.
    fn plan(&self, index: usize, setup: &mut Setup<'_>, legend: &Legend, reach: Reach) -> HerdPlan {
        let herd = &self.herds[index];
        let reach = reach.plus_metres(herd.spread.max);
        let needs = std::slice::from_ref(&herd.needs);
        // Only herds of its own kind are counted, so that listing another kind does not move it.
        let earlier = self.herds[..index].iter().filter(|other| other.kind == herd.kind).count();
        HerdPlan {
            key: setup.seed().key(&herd.kind).with(earlier as u64),
            kind: legend.find(&herd.kind).unwrap_or(0),
            habitat: Habitats::new(setup, &self.ground, self.clear_of.water(), needs, reach, true),
            source: match &herd.home {
                Home::Every(apart) => Source::Discs { spacing: *apart },
                Home::Around { layer, kind } => {
                    Source::Layer { layer: setup.read(layer, reach), kind: kind.clone() }
                }
            },
            herd: herd.clone(),
        }
    }
}

/// A [`Home`] with its input declared.
enum Source {
    Discs { spacing: f64 },
    Layer { layer: Handle<Instances>, kind: Option<String> },
}

/// One kind of herd, ready to be placed.
struct HerdPlan {
    herd: Herd,
    key: Key,
    /// Its number in the legend.
    kind: u16,
    /// It holds this herd's needs alone, as thing 0.
    habitat: Habitats,
    source: Source,
}

impl HerdPlan {
    /// The centres in `area` at which a herd has gathered.
    fn centres(&self, context: &Context<'_>, area: Rect, world: WorldInfo) -> Vec<Centre> {
        let mut centres = Vec::new();
        match &self.source {
            Source::Discs { spacing } => {
                let mut sampler = Sampler::new(context.simd(), world.wrap);
                for disc in sampler.fill(self.key, Range::new(*spacing, *spacing), area) {
                    let name = self.herd.default_name(disc.key);
                    centres.push(Centre { x: disc.x, y: disc.y, key: disc.key, name });
                }
            }
            Source::Layer { layer, kind } => {
                let layer = context.get(*layer);
                for den in layer.iter().filter(|it| area.contains(it.x, it.y)) {
                    if kind.as_ref().is_none_or(|kind| *kind == layer.kind(den).name) {
                        let key = self.key.with(den.id);
                        let name = layer.name(den).map_or_else(|| self.herd.default_name(key), str::to_owned);
                        centres.push(Centre { x: den.x, y: den.y, key, name });
                    }
                }
            }
        }
        let habitat = self.habitat.over(context, area);
        centres.retain(|centre| {
            let fit = habitat.fit(0, centre.x, centre.y);
            centre.key.with(0).unit() < self.herd.chance * fit.suits * fit.keeps
        });
        centres
    }

    /// Names the herd that roams over a spot. If none does, says what keeps one from gathering there.
    fn explain(&self, [x, y]: [f64; 2], centres: &[Centre], context: &Context<'_>, verdict: &mut Verdict) {
        let Herd { spread, home, chance, .. } = &self.herd;
        let roamed = spread.min - PROBE_TOLERANCE..=spread.max + PROBE_TOLERANCE;
        let roaming = centres.iter().find(|centre| roamed.contains(&libm::hypot(centre.x - x, centre.y - y)));
        match (roaming, home) {
            (Some(centre), _) => verdict.notes.push(format!("the herd {} roams here", centre.name)),
            (None, Home::Every(_)) => {
                hear_chance(*chance, verdict);
                self.habitat.over(context, context.area()).weigh(0, x, y, verdict);
                verdict.notes.push(format!("no herd has gathered within {} m", spread.max));
            }
            (None, Home::Around { layer, kind }) => verdict.hear(0.0, || {
                let home = kind.clone().unwrap_or(format!("`{}`", layer.name()));
                format!("no {home} with a herd is {} to {} m away", spread.min, spread.max)
            }),
        }
    }
}

/// The stage's work.
struct HerdPlacer {
    herds: Vec<HerdPlan>,
    legend: Legend,
    ground: Handle<Field>,
    clearances: Clearances,
    /// The largest animal's size. Animals are drawn this far beyond the area, as they may crowd those in it.
    margin: f64,
    world: WorldInfo,
}

impl HerdPlacer {
    fn place(&self, context: &Context<'_>) -> Instances {
        let area = self.world.extent().intersect(context.area().grow(self.margin));
        if area.is_empty() {
            return Instances::new(self.legend.clone(), Vec::new());
        }
        let footing = Footing {
            ground: context.get(self.ground),
            clearance: self.clearances.over(context, area),
            sea: self.world.sea_level.unwrap_or(f32::MIN),
        };
        let mut animals = Vec::new();
        let mut names = BTreeMap::new();
        for plan @ HerdPlan { herd, .. } in &self.herds {
            let centres = plan.centres(context, area.grow(herd.spread.max), self.world);
            if let Some(spot) = context.asked() {
                context.answer(Verdict::of(&herd.kind, |verdict| {
                    footing.height(herd, spot, verdict);
                    plan.explain(spot, &centres, context, verdict);
                }));
            }
            for centre in &centres {
                for mut animal in herd.animals(plan.kind, centre).filter(|it| area.contains(it.x, it.y)) {
                    if let Some(z) = footing.height(herd, [animal.x, animal.y], &mut Placing) {
                        animal.z = z;
                        names.insert(animal.id, centre.name.clone());
                        animals.push(animal);
                    }
                }
            }
        }
        let animals = thin(&animals, self.margin, Metric::Plan, |a, b| a.id < b.id);
        Instances::new(self.legend.clone(), animals).with_names(names)
    }
}

/// What decides whether one animal can stand at a spot.
struct Footing<'a> {
    ground: &'a Field,
    clearance: Clearance<'a>,
    sea: f32,
}

impl Footing<'_> {
    /// The height of a spot, if one of a herd's animals can stand on it.
    fn height(&self, herd: &Herd, [x, y]: [f64; 2], judge: &mut impl Judge) -> Option<f32> {
        let at = Location::new(x, y, self.ground.grid().step);
        let (z, [east, north]) = self.ground.surface_at(at);

        let swims = herd.swims();
        // One that only states a height under the sea may be in it or out.
        let is_at_sea = z < self.sea && (swims || !Need::allow_sea(&herd.needs, self.sea));
        let is_wet = is_at_sea || self.clearance.is_flooded(at, z);
        judge.require(swims == is_wet, || if swims { NEEDS_WATER } else { "it is in water" }.to_owned())?;

        let max_slope = herd.slope.min(MAX_SLOPE);
        let max_rise = libm::tanf(max_slope.to_radians());
        let steepness = east * east + north * north;
        judge.require(steepness <= max_rise * max_rise, || {
            wrong_slope(degrees(steepness), Range::new(0.0, max_slope.into()))
        })?;

        self.clearance.keep_clear(x, y, herd.collision(), judge)?;
        Some(z)
    }
}
