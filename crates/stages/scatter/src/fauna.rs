//! The `Fauna` stage.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use ecotone_core::math::libm;
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Handle, Input, Instance, Instances, Job, Judge, Key, Legend,
    Location, Look, Placing, Range, Reach, Rect, Result, Setup, Stage, Verdict, WorldInfo, register_stage,
    settings,
};
use ecotone_placement::{ClearOf, Clearance, Clearances, Habitats, Need, degrees, wrong_slope};
use ecotone_sampling::Sampler;

/// A turn that spreads points evenly over a disc, as a sunflower's seeds are: 2 - φ of a circle.
const GOLDEN_TURN: f32 = 0.381_966;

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
    /// The water and the roads to keep clear of.
    #[setting(default = ())]
    clear_of: ClearOf,
}

/// One kind of herd.
#[settings]
struct Herd {
    /// The animal's name in the output.
    kind: String,
    /// Where the herds are.
    home: Home,
    /// The share of those spots that have a herd.
    #[setting(default = 1, min = 0, max = 1)]
    chance: f32,
    /// How many animals a herd has, less those that find no room. With 1, it is a spawn point.
    #[setting(default = 1, min = 1, max = 500)]
    count: Range,
    /// How far from the herd's middle they stand, in metres, as the nearest and the farthest.
    #[setting(default = (0, 12), min = 0, max = 500)]
    spread: Range,
    /// What the herd's middle needs. Only a herd that needs `Water` stands in it.
    #[setting(default = [])]
    needs: Vec<Need>,
    /// The steepest ground that an animal stands on, in degrees.
    #[setting(default = 35, min = 0, max = 90)]
    slope: f32,
    /// An animal's length, in metres. That is its spacing, and twice its collision radius.
    #[setting(default = 1.5, min = 0.05, max = 50)]
    size: f32,
    /// Its colour in pictures.
    #[setting(default = r##""#8a6844""##)]
    colour: Colour,
}

/// Where herds are.
#[settings]
enum Home {
    /// All over their habitat, about this many metres apart.
    Every(#[setting(min = 4, max = 10000)] f64),
    /// Around the instances of another layer, such as dens.
    Around {
        /// The layer.
        layer: Input<Instances>,
        /// Its kind. Without this, any.
        kind: Option<String>,
    },
}

/// A herd's middle, its key and its name.
type Middle = (f64, f64, Key, String);

struct Keeper {
    herds: Vec<Herd>,
    /// Each herd's key, its number in the legend, its habitat, and the layer that it is around.
    plans: Vec<(Key, u16, Habitats, Option<Handle<Instances>>)>,
    legend: Legend,
    ground: Handle<Field>,
    clearances: Clearances,
    /// Animals are drawn this far beyond the area, as they may crowd those in it.
    margin: f64,
    world: WorldInfo,
}

impl Stage for Fauna {
    type Output = Instances;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let mut entries: BTreeMap<&str, Entry> = BTreeMap::new();
        for (index, herd) in self.herds.iter().enumerate() {
            check(herd, setup).map_err(|error| error.at(format!("herds[{index}]")))?;
            let entry = entries.entry(&herd.kind).or_insert_with(|| Entry::new(&herd.kind, herd.colour));
            entry.collision = entry.collision.max(herd.size / 2.0);
            (entry.width, entry.look) = (2.0 * entry.collision, Look::Animal);
        }
        let (legend, world) = (Legend::new(entries.into_values().collect())?, setup.world());
        let margin = self.herds.iter().map(|herd| f64::from(herd.size)).fold(0.0, f64::max);
        let exact = |metres: f64| Reach::metres(metres).plus_samples(1).at_step(world.step);
        let plan = |(index, herd): (usize, &Herd)| {
            let reach = exact(margin + herd.spread.max);
            let earlier = self.herds[..index].iter().filter(|other| other.kind == herd.kind).count();
            let habitat = Habitats::new(
                setup,
                &self.ground,
                self.clear_of.water(),
                std::slice::from_ref(&herd.needs),
                reach,
                true,
            );
            let layer = if let Home::Around { layer, .. } = &herd.home {
                Some(setup.read(layer, reach))
            } else {
                None
            };
            (
                setup.seed().key(&herd.kind).with(earlier as u64),
                legend.find(&herd.kind).unwrap_or(0),
                habitat,
                layer,
            )
        };
        let keeper = Keeper {
            plans: self.herds.iter().enumerate().map(plan).collect(),
            ground: setup.read(&self.ground, exact(margin)),
            clearances: Clearances::new(setup, &self.avoid, &self.clear_of, &legend, exact(margin)),
            legend: legend.clone(),
            herds: self.herds,
            margin,
            world,
        };
        Ok(Job::area(move |context| Ok(keeper.place(context))).with_legend(legend))
    }
}

fn check(herd: &Herd, setup: &Setup<'_>) -> Result<()> {
    if herd.kind.trim().is_empty() {
        return Err(Error::new("a kind needs a name").at("kind"));
    }
    if let Home::Around { layer, kind: Some(kind) } = &herd.home
        && setup.legend(layer).find(kind).is_none()
    {
        return Err(Error::unknown("kind", kind, setup.legend(layer).names()).at("home.kind"));
    }
    Need::check_all(&herd.needs, setup)
}

impl Keeper {
    fn place(&self, context: &Context<'_>) -> Instances {
        let area = self.world.extent().intersect(context.area().grow(self.margin));
        let (mut animals, mut names) = (Vec::new(), BTreeMap::new());
        if area.is_empty() {
            return Instances::new(self.legend.clone(), animals);
        }
        let (ground, clearance) = (context.get(self.ground), self.clearances.over(context, area));
        for (number, herd) in self.herds.iter().enumerate() {
            let middles = self.middles(number, context, area.grow(herd.spread.max));
            if let Some(spot) = context.asked() {
                context.answer(Verdict::of(&herd.kind, |verdict| {
                    self.footing(herd, spot, ground, &clearance, verdict);
                    self.explain_herd(number, spot, &middles, context, verdict);
                }));
            }
            for (x, y, key, name) in middles {
                for mut animal in
                    gather(herd, self.plans[number].1, x, y, key).filter(|it| area.contains(it.x, it.y))
                {
                    if let Some(z) =
                        self.footing(herd, [animal.x, animal.y], ground, &clearance, &mut Placing)
                    {
                        animal.z = z;
                        names.insert(animal.id, name.clone());
                        animals.push(animal);
                    }
                }
            }
        }
        // Of two that stand too close, the higher id goes, whether or not the other stays.
        let all = Instances::new(self.legend.clone(), animals);
        let has_room = |it: &&Instance| {
            let band = &all[all.partition_point(|other| other.y < it.y - self.margin)..];
            band.iter().take_while(|other| other.y <= it.y + self.margin).all(|other| {
                let (dx, dy, needed) =
                    (other.x - it.x, other.y - it.y, f64::from(it.spacing + other.spacing) / 2.0);
                other.id >= it.id || dx * dx + dy * dy >= needed * needed
            })
        };
        Instances::new(self.legend.clone(), all.iter().filter(has_room).copied().collect()).with_names(names)
    }

    /// The height of a spot that one of a herd's animals can stand on.
    fn footing(
        &self,
        herd: &Herd,
        [x, y]: [f64; 2],
        ground: &Field,
        clearance: &Clearance<'_>,
        judge: &mut impl Judge,
    ) -> Option<f32> {
        let swims =
            Need::any_water(&herd.needs) || herd.needs.iter().any(|need| matches!(need, Need::Undersea));
        let at = Location::new(x, y, ground.grid().step);
        let (z, [east, north]) = ground.surface_at(at);
        let is_wet = z < self.world.sea_level.unwrap_or(f32::MIN) || clearance.is_flooded(at, z);
        judge.require(swims == is_wet, || {
            if swims { "it needs water" } else { "it is in water" }.to_owned()
        })?;
        let (steepness, steepest) =
            (east * east + north * north, libm::tanf(herd.slope.min(89.0).to_radians()));
        let slopes = Range::new(0.0, herd.slope.min(89.0).into());
        judge.require(steepness <= steepest * steepest, || wrong_slope(degrees(steepness), slopes))?;
        clearance.keep_clear(x, y, herd.size / 2.0, judge)?;
        Some(z)
    }

    /// Names the herd that roams over a spot. If none does, says what keeps one from gathering there.
    fn explain_herd(
        &self,
        number: usize,
        [x, y]: [f64; 2],
        middles: &[Middle],
        context: &Context<'_>,
        verdict: &mut Verdict,
    ) {
        let herd @ Herd { spread, .. } = &self.herds[number];
        let roams = |middle: &&Middle| {
            (spread.min - 0.01..=spread.max + 0.01).contains(&libm::hypot(middle.0 - x, middle.1 - y))
        };
        match (middles.iter().find(roams), &herd.home) {
            (Some((.., name)), _) => verdict.notes.push(format!("the herd {name} roams here")),
            (None, Home::Every(_)) => {
                verdict.hear(herd.chance, || format!("its chance is {}", herd.chance));
                self.plans[number].2.over(context, context.area()).weigh(0, x, y, verdict);
                verdict.notes.push(format!("no herd has gathered within {} m", spread.max));
            }
            (None, Home::Around { layer, kind }) => verdict.hear(0.0, || {
                let home = kind.clone().unwrap_or(format!("`{}`", layer.name()));
                format!("no {home} with a herd is {} to {} m away", spread.min, spread.max)
            }),
        }
    }

    fn middles(&self, number: usize, context: &Context<'_>, area: Rect) -> Vec<Middle> {
        let (herd, (key, _, habitats, layer)) = (&self.herds[number], &self.plans[number]);
        let unnamed = |key: Key| format!("{} {:06x}", herd.kind, key.bits() >> 40);
        let mut middles: Vec<Middle> = match (&herd.home, layer.map(|layer| context.get(layer))) {
            (Home::Around { kind, .. }, Some(layer)) => (layer.iter())
                .filter(|it| {
                    area.contains(it.x, it.y) && kind.as_ref().is_none_or(|kind| *kind == layer.kind(it).name)
                })
                .map(|it| {
                    (
                        it.x,
                        it.y,
                        key.with(it.id),
                        layer.name(it).map_or_else(|| unnamed(key.with(it.id)), str::to_owned),
                    )
                })
                .collect(),
            (Home::Every(apart), _) => (Sampler::new(context.simd(), self.world.wrap)
                .fill(*key, Range::new(*apart, *apart), area)
                .iter())
            .map(|disc| (disc.x, disc.y, disc.key, unnamed(disc.key)))
            .collect(),
            (Home::Around { .. }, None) => Vec::new(),
        };
        let habitat = habitats.over(context, area);
        middles.retain(|(x, y, key, _)| {
            let fit = habitat.fit(0, *x, *y);
            key.with(0).unit() < herd.chance * fit.suits * fit.keeps
        });
        middles
    }
}

/// The animals of one herd, which mostly face one way.
fn gather(herd: &Herd, kind: u16, x: f64, y: f64, key: Key) -> impl Iterator<Item = Instance> {
    let count =
        Range::new(herd.count.min.round(), herd.count.max.round() + 1.0).at(key.with(1).unit()) as u32;
    let (near, far, facing) = (herd.spread.min as f32, herd.spread.max as f32, key.with(2).unit());
    (0..count).map(move |number| {
        let key = key.with(3).with(number.into());
        let [out, turn, yaw, scale] = [0, 1, 2, 3].map(|draw| key.with(draw).unit());
        let share = if count == 1 { 0.0 } else { (number as f32 + 0.99 * out) / count as f32 };
        let away = (near * near + share * (far * far - near * near)).sqrt();
        let (sin, cos) = libm::sincosf(TAU * (facing + number as f32 * GOLDEN_TURN + 0.2 * turn));
        let mut animal =
            Instance::new(key.bits() >> 1, kind, x + f64::from(away * cos), y + f64::from(away * sin), 0.0);
        (animal.spacing, animal.collision, animal.scale) = (herd.size, herd.size / 2.0, 0.8 + 0.2 * scale);
        animal.yaw = (360.0 * (facing + 0.4 * yaw)) % 360.0;
        animal
    })
}

register_stage!(replaceable: Fauna);
