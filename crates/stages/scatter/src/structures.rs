//! The `Structures` stage.

use std::collections::BTreeMap;

use ecotone_core::math::libm;
use ecotone_core::{
    Entry, Error, Field, Footprint, Input, Instance, Instances, Job, Key, Look, Range, Reach, Result, Setup,
    Stage, settings,
};
use ecotone_placement::{Prop, Props};

/// A part may stick out of its site by this many metres before there is a warning.
const OVERHANG: f64 = 0.5;

/// Builds a named arrangement, such as a camp, a farmyard or a stone circle, on each site of that kind.
///
/// The sites come from `Places`, `Scatter` or `Singles`. Give their kinds a `footprint`: the whole is then chosen,
/// levelled by `Earthworks` and avoided as one rectangle, and a road ends at the middle of its +X side.
#[settings]
pub(crate) struct Structures {
    /// The finished heights.
    ground: Input<Field>,
    /// The sites.
    sites: Input<Instances>,
    /// The parts of each structure, under the kind of its sites.
    structures: BTreeMap<String, Vec<Part>>,
}

/// One thing in a structure, or a row or a ring of them. It moves, turns and scales with the site.
#[settings]
struct Part {
    /// What it is.
    item: Prop,
    /// Where it is, in metres along the site's x and y.
    #[setting(default = (0, 0), min = -2000, max = 2000, labels = ["x", "y"])]
    at: (f64, f64),
    /// The degrees counter-clockwise that it is turned from the site's +X, or in a row, from along that, or in a ring, from
    /// facing the middle.
    #[setting(default = 0, min = -360, max = 360)]
    turn: Range,
    /// How many there are in its row or ring.
    #[setting(default = 1, min = 1, max = 1000)]
    count: u32,
    /// The other end of a row that starts at `at`. Each stands in the middle of an equal share of that.
    #[setting(min = -2000, max = 2000, labels = ["x", "y"])]
    to: Option<(f64, f64)>,
    /// The radius of a ring around `at`, in metres.
    #[setting(min = 0, max = 2000)]
    ring: Option<f64>,
    /// The chance that each is there.
    #[setting(default = 1, min = 0, max = 1)]
    chance: f32,
    /// The most metres that each strays along each axis.
    #[setting(default = 0, min = 0, max = 100)]
    stray: f64,
}

impl Part {
    /// Where each one is along the site's x and y, and its yaw there before its `turn`.
    fn poses(&self) -> impl Iterator<Item = ([f64; 2], f64)> {
        let (x, y) = self.at;
        (0..self.count).map(move |number| {
            let share = (f64::from(number) + 0.5) / f64::from(self.count);
            match (self.to, self.ring) {
                (Some((to_x, to_y)), _) => (
                    [x + (to_x - x) * share, y + (to_y - y) * share],
                    libm::atan2(to_y - y, to_x - x).to_degrees(),
                ),
                (_, Some(radius)) => {
                    let (sine, cosine) = libm::sincos(std::f64::consts::TAU * share);
                    ([x + radius * cosine, y + radius * sine], 360.0 * share + 180.0)
                }
                _ => ([x, y], 0.0),
            }
        })
    }

    /// The most metres from the site's middle to one's.
    fn reach(&self) -> f64 {
        self.poses().map(|([x, y], _)| libm::hypot(x, y)).fold(0.0, f64::max) + 2.0 * self.stray
    }

    fn check(&self, site: &Entry, setup: &mut Setup<'_>, field: &str) -> Result<()> {
        if (self.to.is_some() && self.ring.is_some())
            || (self.count > 1 && self.to.is_none() && self.ring.is_none())
        {
            return Err(
                Error::new("several stand in a row or in a ring; give one of `to` and `ring`").at(field)
            );
        }
        let outside = |spot: [f64; 2]| match site.footprint {
            Some(sides) => Footprint::new([0.0; 2], 0.0, sides.map(f64::from)).outside(spot),
            None => libm::hypot(spot[0], spot[1]) - f64::from(site.collision),
        };
        if self.poses().any(|(spot, _)| outside(spot) > OVERHANG) {
            let warning = format!(
                "this lies outside what a `{}` levels and keeps clear; give that kind a larger `footprint`",
                site.name
            );
            setup.warn(Error::new(warning).at(field));
        }
        Ok(())
    }
}

/// A site of a larger scale than this is built at this one.
const MAX_SCALE: f32 = 4.0;

impl Stage for Structures {
    type Output = Instances;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let kinds = setup.legend(&self.sites);
        let mut listed = Vec::new();
        // Each structure's key, and the number of its first prop.
        let mut firsts = BTreeMap::new();
        for (name, parts) in &self.structures {
            let site = kinds.find(name).ok_or_else(|| {
                Error::unknown("kind of site", name, kinds.names()).at(format!("structures.{name}"))
            })?;
            firsts.insert(name.clone(), (setup.seed().key(name), listed.len()));
            for (index, part) in parts.iter().enumerate() {
                let field = format!("structures.{name}[{index}]");
                part.check(&kinds[usize::from(site)], setup, &field)?;
                listed.push((format!("{field}.item"), part.item.clone()));
            }
        }
        let props = Props::new(listed, Look::Rock, MAX_SCALE)?;
        let reach =
            f64::from(MAX_SCALE) * self.structures.values().flatten().map(Part::reach).fold(0.0, f64::max);
        let world = setup.world();
        let sites = setup.read(&self.sites, Reach::metres(reach).plus_samples(1));
        let ground = setup.read(&self.ground, Reach::NONE.at_step(world.step));

        let legend = props.legend().clone();
        let job = Job::area(move |context| {
            let area = context.area().intersect(world.extent());
            let sites = context.get(sites);
            let mut instances = Vec::new();
            let mut names = BTreeMap::new();
            for site in sites.iter() {
                let kind = &sites.kind(site).name;
                let Some((parts, (key, first))) = self.structures.get(kind).zip(firsts.get(kind)) else {
                    continue;
                };
                for (index, part) in parts.iter().enumerate() {
                    let built =
                        build(site, part, &props, first + index, key.with(site.id).with(index as u64));
                    for mut instance in built.filter(|it| area.contains(it.x, it.y)) {
                        instance.z = context.get(ground).sample(instance.x, instance.y);
                        names.extend(sites.name(site).map(|name| (instance.id, name.to_owned())));
                        instances.push(instance);
                    }
                }
            }
            Ok(Instances::new(props.legend().clone(), instances).with_names(names))
        });
        Ok(job.with_legend(legend))
    }
}

/// The instances of one part on a site, but for their heights. `prop` is its item's number.
fn build(
    site: &Instance,
    part: &Part,
    props: &Props,
    prop: usize,
    key: Key,
) -> impl Iterator<Item = Instance> {
    let frame = Footprint::new([site.x, site.y], site.yaw, [0.0; 2]);
    let scale = site.scale.min(MAX_SCALE);
    (0..).zip(part.poses()).filter_map(move |(number, (spot, yaw))| {
        let key = key.with(number);
        let stray = |axis: usize| part.stray * f64::from(2.0 * key.with(5 + axis as u64).unit() - 1.0);
        let spot = frame.at([0, 1].map(|axis| f64::from(scale) * (spot[axis] + stray(axis))));
        let mut instance =
            props.instance(prop, key, spot, site.yaw + (yaw + part.turn.at(key.with(4).unit())) as f32);
        let own = instance.scale;
        props.resize(&mut instance, prop, own * scale);
        (key.with(3).unit() < part.chance).then_some(instance)
    })
}
