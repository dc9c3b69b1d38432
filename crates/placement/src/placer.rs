//! From a stage's members to its job.

use std::collections::BTreeMap;

use ecotone_core::{
    Context, Error, Field, Handle, Input, Instance, Instances, Job, Key, Legend, Placing, Reach, Rect,
    Result, Setup, Stage, Weights, WorldInfo,
};
use ecotone_sampling::{Disc, Sampler, SizeClass};

use crate::cover::{Cover, Laying};
use crate::members::{check, densest, legend, needs};
use crate::offers::{Pass, UNSUITED};
use crate::patch::{Singles, Squares};
use crate::rules::{Rules, Surroundings};
use crate::survey::{Survey, Surveyor};
use crate::{ClearOf, Clearances, Habit, Habitats, Member, Need};

/// Discs are laid in tiles of about this many of the smallest cells a side, which bounds the work space.
const TILE_CELLS: f64 = 2048.0;

/// The layers that a placing stage reads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Terrain<'a> {
    /// The heights to stand on.
    pub ground: &'a Input<Field>,
    /// What members' biome numbers refer to.
    pub biomes: Option<&'a Input<Weights>>,
    /// What members' masks read.
    pub mask: Option<&'a Input<Field>>,
    /// The instances to keep clear of.
    pub avoid: &'a [Input<Instances>],
    /// The water and the paths to keep clear of.
    pub clear_of: &'a ClearOf,
}

impl<'a> Terrain<'a> {
    /// Ground with no biomes and no mask.
    pub fn new(ground: &'a Input<Field>, avoid: &'a [Input<Instances>], clear_of: &'a ClearOf) -> Self {
        Self { ground, biomes: None, mask: None, avoid, clear_of }
    }

    /// Gives it [biomes](Terrain::biomes).
    #[must_use]
    pub fn with_biomes(self, biomes: impl Into<Option<&'a Input<Weights>>>) -> Self {
        Self { biomes: biomes.into(), ..self }
    }

    /// Gives it a [mask](Terrain::mask).
    #[must_use]
    pub fn with_mask(self, mask: impl Into<Option<&'a Input<Field>>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// The stage's section from each of the terrain's biomes that has one, with the biome's number.
    pub fn sections<S: Stage>(&self, setup: &Setup<'_>) -> Result<Vec<(u16, S::Section)>> {
        let biomes = self.biomes.map(|biomes| setup.legend(biomes)).unwrap_or_default();
        Ok((0..)
            .zip(setup.sections::<S>(&biomes)?)
            .filter_map(|(biome, section)| Some((biome, section?)))
            .collect())
    }
}

/// Between which instances of a layer the spacing holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spacing {
    /// Between any two, so that kinds share the ground by weight.
    Shared,
    /// Between two of one kind, so that each kind has a distribution of its own.
    WithinKind,
}

/// A placing stage's work.
pub struct Placer {
    pub(crate) members: Vec<Member>,
    pub(crate) rules: Vec<Rules>,
    pub(crate) passes: Vec<Pass>,
    pub(crate) covers: Vec<Cover>,
    pub(crate) spacing: Spacing,
    legend: Legend,
    world: WorldInfo,
    /// Metres beyond the area in which instances are also made.
    margin: f64,
    habitats: Option<Habitats>,

    ground: Handle<Field>,
    biomes: Option<Handle<Weights>>,
    /// With its name.
    mask: Option<(Handle<Field>, String)>,
    clearances: Clearances,
    surveyors: Vec<Surveyor>,
    /// Which surveyor each class goes by, if any.
    surveyor_of: BTreeMap<SizeClass, usize>,
    smallest_cell: f64,
}

impl Placer {
    /// The job that scatters `members` over `terrain`.
    pub fn job(
        setup: &mut Setup<'_>,
        terrain: Terrain<'_>,
        members: Vec<Member>,
        spacing: Spacing,
        habit: Habit,
    ) -> Result<Job<Instances>> {
        let (world, seed) = (setup.world(), setup.seed());
        let biomes = terrain.biomes.map(|biomes| setup.legend(biomes)).unwrap_or_default();
        if members.is_empty() {
            setup.warn(Error::new(
                "it has nothing to place: neither it nor a biome's section under its name lists an item",
            ));
        }
        for member in &members {
            check(member, setup).map_err(|error| member.blame(error, &biomes))?;
        }
        let (legend, variants) = legend(&members, &habit)?;
        let rules = members
            .iter()
            .zip(variants)
            .map(|(member, variants)| Rules::new(member, &habit, world, seed, variants));
        let rules: Vec<Rules> = rules.collect();
        // Which instance is a square's only one depends on all of that square.
        let margin = rules
            .iter()
            .filter_map(|rules| rules.squares.as_ref())
            .filter(|squares| squares.single)
            .map(Squares::side)
            .fold(0.0, f64::max);
        let needs: Vec<Vec<Need>> =
            members.iter().map(|member| needs(member, &members, terrain, spacing)).collect();
        let needy: Vec<bool> = members
            .iter()
            .zip(&needs)
            .map(|(member, needs)| needs.len() > usize::from(member.item.height.is_some()))
            .collect();
        let needs = needy.contains(&true).then_some(needs);

        let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (number, member) in members.iter().enumerate() {
            groups
                .entry(if spacing == Spacing::Shared { "" } else { &member.item.kind })
                .or_default()
                .push(number);
        }
        if let Some((density, member)) = densest(&members, groups.values(), terrain) {
            let cause = Error::new(format!("a spacing of {} m", member.item.spacing.min)).at("spacing");
            setup.estimate(density, member.blame(cause, &biomes));
        }
        // A kind's clusters are the same in every biome that gives them the same size, so they cross borders.
        let keys: Vec<Key> =
            members.iter().map(|member| seed.child("clusters").key(&member.item.kind)).collect();
        let (mut passes, mut covers) = (Vec::new(), Vec::new());
        for (name, chosen) in &groups {
            let (key, needy) = (seed.child("discs").key(name), chosen.iter().any(|at| needy[*at]));
            match Cover::all(key, &members, &keys, chosen, biomes.len(), world.wrap)
                .filter(|_| spacing == Spacing::WithinKind)
            {
                Some(kind) => covers.extend(kind),
                None => passes.push(Pass::new(
                    key,
                    &members,
                    &keys,
                    chosen,
                    needy,
                    biomes.len().max(1),
                    world.wrap,
                )),
            }
        }

        // Covers go by the close survey, which is the first, as the smallest classes do.
        let mut reaches =
            BTreeMap::from_iter(covers.first().map(|_| (Surveyor::close_class(world), 0.0_f64)));
        for pass in &passes {
            for (class, reach) in pass.classes(&members, |_, _| true).reaches(world.wrap) {
                reaches.entry(class).and_modify(|most| *most = most.max(reach)).or_insert(reach);
            }
        }
        let reaches: Vec<(SizeClass, f64)> = reaches.into_iter().collect();
        let (mut surveyors, mut surveyor_of) = (Vec::new(), BTreeMap::new());
        for group in reaches.chunk_by(|a, b| Surveyor::step(a.0, world) == Surveyor::step(b.0, world)) {
            let reach = group.iter().map(|(_, reach)| *reach).fold(0.0, f64::max);
            if let Some(surveyor) =
                Surveyor::new(setup, terrain, needs.as_deref(), group[0].0, reach + margin)
            {
                surveyor_of.extend(group.iter().map(|(class, _)| (*class, surveyors.len())));
                surveyors.push(surveyor);
            }
        }

        let exact = |reach: Reach| reach.plus_metres(margin).at_step(world.step);
        let widest = members.iter().map(|member| member.item.spacing.max).fold(0.0, f64::max);
        let placer = Self {
            clearances: Clearances::new(setup, terrain.avoid, terrain.clear_of, &legend, exact(Reach::NONE)),
            ground: setup.read(terrain.ground, exact(Reach::samples(1))),
            biomes: terrain.biomes.map(|input| setup.read(input, exact(Reach::NONE))),
            mask: terrain.mask.map(|input| (setup.read(input, exact(Reach::NONE)), input.name().to_owned())),
            habitats: needs.map(|needs| {
                Habitats::new(
                    setup,
                    terrain.ground,
                    terrain.clear_of.water(),
                    &needs,
                    exact(Reach::NONE),
                    true,
                )
            }),
            rules,
            margin,

            smallest_cell: (passes
                .iter()
                .flat_map(|pass| pass.classes(&members, |_, _| true).reaches(world.wrap).last()))
            .fold(f64::MAX, |least, (class, _)| least.min(class.cell())),
            legend: legend.clone(),
            world,
            members,
            passes,
            covers,
            spacing,
            surveyors,
            surveyor_of,
        };
        Ok(Job::area(move |context| placer.place(context)).with_legend(legend).with_sight(widest))
    }

    fn place(&self, context: &Context<'_>) -> Result<Instances> {
        let area = self.world.extent().intersect(context.area().grow(self.margin));
        let mut instances = Vec::new();
        if area.is_empty() || self.members.is_empty() {
            return Ok(Instances::new(self.legend.clone(), instances));
        }
        let around = Surroundings {
            ground: context.get(self.ground),
            biomes: self.biomes.map(|handle| context.get(handle)),
            mask: self.mask.as_ref().map(|(handle, name)| (context.get(*handle), name.as_str())),
            sea: self.world.sea_level.map(f64::from),
            clearance: self.clearances.over(context, area),
            habitat: self.habitats.as_ref().map(|habitats| habitats.over(context, area)),
        };
        let surveys: Vec<Survey<'_>> =
            self.surveyors.iter().map(|surveyor| surveyor.survey(context)).collect();
        let (mut sampler, mut singles) = (Sampler::new(context.simd(), self.world.wrap), Singles::default());
        let own = context.area();
        let mut judge = |discs: &[Disc], instances: &mut Vec<Instance>| {
            for disc in discs {
                let number = (disc.tag & !UNSUITED) as usize;
                let rules = &self.rules[number];
                match (rules.judge(&self.members[number], disc, &around, &mut Placing), &rules.squares) {
                    (Some(instance), Some(squares)) if squares.single => singles.add(squares, instance),
                    (Some(instance), _) if own.contains(disc.x, disc.y) => instances.push(instance),
                    _ => {}
                }
            }
        };
        for (tile, pass) in tiles(area, TILE_CELLS * self.smallest_cell)
            .flat_map(|tile| self.passes.iter().map(move |pass| (tile, pass)))
        {
            let survey = |class: SizeClass| self.surveyor_of.get(&class).map(|at| &surveys[*at]);
            judge(&pass.sample(&self.members, &self.rules, tile, &mut sampler, survey), &mut instances);
        }
        if !self.covers.is_empty() {
            let laying = Laying {
                covers: &self.covers,
                members: &self.members,
                rules: &self.rules,
                survey: &surveys[0],
                area,
            };
            judge(&laying.clustered(&mut sampler), &mut instances);
            // Covers are most of a world, so each strip is judged and sorted while it is in the cache.
            let (mut others, mut strip) = (Vec::new(), Vec::new());
            Instance::extend_sorted(&mut others, &std::mem::take(&mut instances));
            let mut others = &others[..];
            laying.spread(|bounds, discs| {
                around.fetch(bounds, discs);
                strip.clear();
                judge(discs, &mut strip);
                let (within, beyond) = others.split_at(others.partition_point(|it| it.y < bounds.y1));
                strip.extend_from_slice(within);
                if instances.len() + strip.len() > instances.capacity() {
                    // Room for the rest of the area at this rate. Pages that stay untouched cost nothing, and moving does.
                    let strips = (area.y1 - bounds.y0) / surveys[0].spots.grid().step;
                    instances.reserve((1.5 * strips * strip.len() as f64) as usize);
                }
                Instance::extend_sorted(&mut instances, &strip);
                others = beyond;
            });
            instances.extend_from_slice(others);
        }
        instances.extend(singles.winners());
        let instances = Instances::new(self.legend.clone(), instances);
        if let Some(spot) = context.asked() {
            self.explain(spot, &around, &instances, &mut sampler)
                .into_iter()
                .for_each(|it| context.answer(it));
        }
        Ok(instances)
    }
}

/// An area in equal parts, none wider than `side`.
fn tiles(area: Rect, side: f64) -> impl Iterator<Item = Rect> {
    let [columns, rows] = [area.width(), area.height()].map(|length| (length / side) as u64 + 1);
    let edge = |from: f64, to: f64, part: u64, parts: u64| {
        if part == parts { to } else { from + (to - from) * part as f64 / parts as f64 }
    };
    let (x, y) =
        (move |column| edge(area.x0, area.x1, column, columns), move |row| edge(area.y0, area.y1, row, rows));
    (0..rows).flat_map(move |row| {
        (0..columns).map(move |column| Rect::new(x(column), y(row), x(column + 1), y(row + 1)))
    })
}
