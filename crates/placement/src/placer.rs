//! From a stage's members to its job.

use std::collections::BTreeMap;

use ecotone_core::{
    Context, Entry, Error, Field, Grid, Handle, Input, Instances, Job, Legend, Reach, Rect, Result, Setup,
    Stage, Weights,
};
use ecotone_sampling::{Sampler, SizeClass};

use crate::obstacles::Obstacles;
use crate::offers::Pass;
use crate::rules::{Rules, Surroundings};
use crate::survey::{Survey, Surveyor};
use crate::{Habit, Member};

/// The most cells that one size class may need for one request: about 3 GB of work space.
const MOST_CELLS: usize = 1 << 27;

/// The layers that a placing stage reads.
#[derive(Clone, Copy, Debug)]
pub struct Terrain<'a> {
    /// The heights to stand on.
    pub ground: &'a Input<Field>,
    /// What members' biome numbers refer to.
    pub biomes: Option<&'a Input<Weights>>,
    /// What members' masks read.
    pub mask: Option<&'a Input<Field>>,
    /// The instances to keep clear of.
    pub avoid: &'a [Input<Instances>],
}

impl Terrain<'_> {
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
pub enum Spacing {
    /// Between any two, so that kinds share the ground by weight.
    Shared,
    /// Between two of one kind, so that each kind has a distribution of its own.
    WithinKind,
}

/// A placing stage's work.
pub struct Placer {
    members: Vec<Member>,
    rules: Vec<Rules>,
    passes: Vec<Pass>,
    legend: Legend,
    bounds: Option<Rect>,
    largest_collision: f64,
    ground: Handle<Field>,
    biomes: Option<Handle<Weights>>,
    mask: Option<Handle<Field>>,
    avoid: Vec<Handle<Instances>>,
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
            check(member).map_err(|error| member.blame(error, &biomes))?;
        }
        let (legend, variants) = legend(&members, &habit)?;
        let rules = members
            .iter()
            .zip(variants)
            .map(|(member, variants)| Rules::new(member, &habit, world.sea_level, variants));

        let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (number, member) in members.iter().enumerate() {
            groups
                .entry(if spacing == Spacing::Shared { "" } else { &member.item.kind })
                .or_default()
                .push(number);
        }
        // A kind's clusters are the same in every biome that gives them the same size, so they cross borders.
        let patch_key = |number: usize| seed.child("clusters").key(&members[number].item.kind);
        let passes: Vec<Pass> = groups
            .iter()
            .map(|(name, chosen)| {
                Pass::new(seed.child("discs").key(name), &members, chosen, biomes.len().max(1), patch_key)
            })
            .collect();

        let mut reaches: BTreeMap<SizeClass, f64> = BTreeMap::new();
        for pass in &passes {
            for (class, reach) in pass.classes(&members, |_, _| true).reaches() {
                reaches.entry(class).and_modify(|most| *most = most.max(reach)).or_insert(reach);
            }
        }
        let reaches: Vec<(SizeClass, f64)> = reaches.into_iter().collect();
        let (mut surveyors, mut surveyor_of) = (Vec::new(), BTreeMap::new());
        for group in
            reaches.chunk_by(|a, b| Surveyor::step(a.0, world.step) == Surveyor::step(b.0, world.step))
        {
            let reach = group.iter().map(|(_, reach)| *reach).fold(0.0, f64::max);
            if let Some(surveyor) = Surveyor::new(setup, terrain, group[0].0, reach) {
                surveyor_of.extend(group.iter().map(|(class, _)| (*class, surveyors.len())));
                surveyors.push(surveyor);
            }
        }

        let largest =
            |legend: &Legend| legend.iter().map(|entry| f64::from(entry.collision)).fold(0.0, f64::max);
        let exact = |reach: Reach| reach.at_step(world.step);
        let avoid = terrain.avoid.iter().map(|input| {
            let touching = largest(&legend) + largest(&setup.legend(input));
            setup.read(input, exact(Reach::metres(touching).plus_samples(1)))
        });
        let placer = Self {
            avoid: avoid.collect(),
            ground: setup.read(terrain.ground, exact(Reach::samples(1))),
            biomes: terrain.biomes.map(|input| setup.read(input, exact(Reach::NONE))),
            mask: terrain.mask.map(|input| setup.read(input, exact(Reach::NONE))),
            rules: rules.collect(),
            largest_collision: largest(&legend),
            smallest_cell: reaches.first().map_or(f64::MAX, |(class, _)| class.cell()),
            legend: legend.clone(),
            bounds: world.bounds,
            members,
            passes,
            surveyors,
            surveyor_of,
        };
        Ok(Job::area(move |context| placer.place(context)).with_legend(legend))
    }

    fn place(&self, context: &Context<'_>) -> Result<Instances> {
        let area = self.bounds.map_or(context.area(), |bounds| bounds.intersect(context.area()));
        let mut instances = Vec::new();
        if area.is_empty() || self.members.is_empty() {
            return Ok(Instances::new(self.legend.clone(), instances));
        }
        if Grid::cover(area, self.smallest_cell).len() > MOST_CELLS {
            return Err(Error::new(format!(
                "its smallest spacing needs over {MOST_CELLS} cells in {:.0} x {:.0} m; use a smaller chunk or a wider spacing",
                area.width(),
                area.height()
            )));
        }
        let avoided: Vec<&Instances> = self.avoid.iter().map(|handle| context.get(*handle)).collect();
        let around = Surroundings {
            ground: context.get(self.ground),
            biomes: self.biomes.map(|handle| context.get(handle)),
            mask: self.mask.map(|handle| context.get(handle)),
            obstacles: Obstacles::new(&avoided, area, self.largest_collision),
        };
        let surveys: Vec<Survey> = self.surveyors.iter().map(|surveyor| surveyor.survey(context)).collect();
        let mut sampler = Sampler::new(context.simd());
        for pass in &self.passes {
            let discs = pass.sample(&self.members, &self.rules, area, &mut sampler, |class| {
                self.surveyor_of.get(&class).map(|at| &surveys[*at])
            });
            instances.extend(discs.iter().filter_map(|disc| {
                self.rules[disc.tag as usize].judge(&self.members[disc.tag as usize], disc, &around).ok()
            }));
        }
        Ok(Instances::new(self.legend.clone(), instances))
    }
}

fn check(member: &Member) -> Result<()> {
    let item = &member.item;
    if item.kind.trim().is_empty() {
        return Err(Error::new("a kind needs a name").at("kind"));
    }
    if !item.variants.is_empty() && item.variants.values().all(|weight| *weight == 0.0) {
        return Err(Error::new("at least one variant needs a weight above 0").at("variants"));
    }
    match &item.cluster {
        Some(cluster) if cluster.radius.max > 4.0 * cluster.spacing.min => {
            Err(Error::new("clusters over four times as wide in radius as their spacing merge into one")
                .at("cluster.radius"))
        }
        _ => Ok(()),
    }
}

/// Each variant's number in a legend, and its weight.
type Variants = Vec<(u16, f32)>;

/// An entry for each kind and variant, in order of name, and each member's variants.
fn legend(members: &[Member], habit: &Habit) -> Result<(Legend, Vec<Variants>)> {
    fn variants(member: &Member) -> Vec<((&str, &str), f32)> {
        let kind = member.item.kind.as_str();
        let named: Vec<_> =
            member.item.variants.iter().map(|(name, weight)| ((kind, name.as_str()), *weight)).collect();
        if named.is_empty() { vec![((kind, ""), 1.0)] } else { named }
    }
    let mut entries: BTreeMap<(&str, &str), Entry> = BTreeMap::new();
    for member @ Member { item, .. } in members {
        for (name, _) in variants(member) {
            let entry = entries.entry(name).or_insert_with(|| {
                let mut entry = Entry::new(name.0, item.colour.unwrap_or(habit.colour));
                (entry.variant, entry.width) = (name.1.to_owned(), item.width.unwrap_or((habit.width)(item)));
                entry
            });
            entry.collision = entry.collision.max(item.collision * item.scale.max as f32);
        }
    }
    let numbers: BTreeMap<(&str, &str), u16> = entries.keys().copied().zip(0..=u16::MAX).collect();
    let legend = Legend::new(entries.into_values().collect())?;
    let numbered =
        |member| variants(member).into_iter().map(|(name, weight)| (numbers[&name], weight)).collect();
    Ok((legend, members.iter().map(numbered).collect()))
}
