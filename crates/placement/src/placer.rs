//! From a stage's members to its job, and from an area to its instances.

use ecotone_core::{
    Context, Error, Field, Handle, Instance, Instances, Job, Legend, Placing, Reach, Rect, Result, Setup,
    Weights, WorldInfo,
};
use ecotone_sampling::{Disc, Sampler};

use crate::clearance::Clearances;
use crate::coarse::{CoarseInputs, CoarseMaps};
use crate::cover::CoverPass;
use crate::explain::Probe;
use crate::facing::Declared;
use crate::habitat::Habitats;
use crate::item::{Habit, Member};
use crate::kinds::warn_of_no_items;
use crate::members::{MemberNeeds, check, check_singles, densest, legend};
use crate::need::Need;
use crate::patch::{PatchGrid, Singles};
use crate::plan::{Plan, groups};
use crate::rules::{Environment, Population, member_of};
use crate::terrain::{Spacing, Terrain};

/// Discs are laid in tiles of about this many of the smallest cells a side, which bounds the work space.
const TILE_CELLS: f64 = 2048.0;
/// The strips of ground cover between two reports of progress. One strip is too little work to be worth a lock.
const STRIPS_PER_REPORT: usize = 32;
/// Room is reserved for this multiple of the cover that the rest of an area is expected to hold. Pages that stay
/// untouched cost nothing, and moving a list does.
const SPARE_CAPACITY: f64 = 1.5;

/// A placing stage's work.
pub struct Placer {
    population: Population,
    plan: Plan,
    spacing: Spacing,
    legend: Legend,
    world: WorldInfo,
    /// How far beyond the area the rivals for its squares are made.
    margin: Reach,
    /// The most metres along a tile's side.
    tile_side: f64,
    /// What candidates are chosen by.
    coarse: CoarseInputs,
    /// What they are judged by.
    exact: ExactInputs,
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
        let world = setup.world();
        let biomes = terrain.biomes.map(|biomes| setup.legend(biomes)).unwrap_or_default();
        if members.is_empty() {
            warn_of_no_items(setup);
        }
        for member in &members {
            check(&member.item, setup).map_err(|error| member.blame(error, &biomes))?;
        }
        groups(&members, spacing)
            .values()
            .try_for_each(|group| check_singles(&members, group, &biomes, world.extent()))?;
        let (legend, variants) = legend(&members, &habit)?;
        if let Some((density, member)) = densest(&members, groups(&members, spacing).values(), terrain) {
            let cause = Error::new(format!("a spacing of {} m", member.item.spacing.min)).at("spacing");
            setup.estimate(density, member.blame(cause, &biomes));
        }

        let population = Population::new(members, variants, &habit, world, setup.seed());
        let members = &population.members;
        let needs = MemberNeeds::new(members, terrain, spacing);
        let plan = Plan::new(members, &needs, spacing, biomes.len(), world, setup.seed());

        // Which instance is a square's only one depends on all of that square.
        let patches = population.rules.iter().filter_map(|rules| rules.patches.as_ref());
        let margin = PatchGrid::reach(patches.filter(|patches| patches.single));
        let needs = needs.lists(members);
        let coarse = CoarseInputs::new(setup, terrain, needs, plan.reaches(members, world), margin);
        let exact = ExactInputs::new(setup, terrain, members, needs, &legend, margin);

        let max_spacing = members.iter().map(|member| member.item.spacing.max).fold(0.0, f64::max);
        let tile_side = TILE_CELLS * plan.min_cell(members);
        let placer = Self {
            population,
            plan,
            spacing,
            legend: legend.clone(),
            world,
            margin,
            tile_side,
            coarse,
            exact,
        };
        Ok(Job::area(move |context| placer.place(context)).with_legend(legend).with_sight(max_spacing))
    }

    fn place(&self, context: &Context<'_>) -> Result<Instances> {
        let area = self.world.extent().intersect(self.margin.area(context.area()));
        if area.is_empty() || self.population.members.is_empty() {
            return Ok(Instances::new(self.legend.clone(), Vec::new()));
        }
        let around = self.exact.over(context, area)?;
        let mut run = Run {
            placer: self,
            context,
            area,
            around: &around,
            maps: &self.coarse.maps(context),
            sampler: Sampler::new(context.simd(), self.world.wrap),
            singles: Singles::default(),
        };

        let mut instances = run.sample_passes()?;
        if !self.plan.covers.is_empty() {
            instances = run.add_covers(instances)?;
        }
        instances.extend(run.singles.winners());
        let placed = Instances::new(self.legend.clone(), instances);

        if let Some(point) = context.asked() {
            let Self { population, plan, spacing, .. } = self;
            let probe =
                Probe { point, population, plan, spacing: *spacing, around: &around, placed: &placed };
            probe.verdicts(&mut run.sampler).into_iter().for_each(|verdict| context.answer(verdict));
        }
        Ok(placed)
    }
}

/// The declared inputs that rules read, at the world's step.
struct ExactInputs {
    clearances: Clearances,
    ground: Handle<Field>,
    biomes: Option<Handle<Weights>>,
    /// With its name.
    mask: Option<(Handle<Field>, String)>,
    growth: Option<Handle<Field>>,
    habitats: Option<Habitats>,
    /// For each member.
    facings: Vec<Option<Declared>>,
    sea: Option<f64>,
}

impl ExactInputs {
    /// For things of the kinds in `legend`, up to `margin` beyond an area.
    fn new(
        setup: &mut Setup<'_>,
        terrain: Terrain<'_>,
        members: &[Member],
        needs: Option<&[Vec<Need>]>,
        legend: &Legend,
        margin: Reach,
    ) -> Self {
        let world = setup.world();
        let reach = margin.at_step(world.step);
        Self {
            clearances: Clearances::new(setup, terrain.avoid, terrain.clear_of, legend, reach),
            // A slope reads the next sample.
            ground: setup.read(terrain.ground, reach.plus_samples(1)),
            biomes: terrain.biomes.map(|input| setup.read(input, reach)),
            growth: terrain.growth.map(|input| setup.read(input, reach)),
            mask: terrain.mask.map(|input| (setup.read(input, reach), input.name().to_owned())),
            habitats: needs.map(|needs| {
                Habitats::new(setup, terrain.ground, terrain.clear_of.water(), needs, reach, true)
            }),
            facings: members
                .iter()
                .map(|member| member.item.facing.as_ref().map(|it| it.declare(setup, reach)))
                .collect(),
            sea: world.sea_level.map(f64::from),
        }
    }

    fn over<'a>(&'a self, context: &'a Context<'_>, area: Rect) -> Result<Environment<'a>> {
        let compasses =
            self.facings.iter().map(|facing| facing.as_ref().map(|it| it.over(context, area)).transpose());
        Ok(Environment {
            compasses: compasses.collect::<Result<_>>()?,
            ground: context.get(self.ground),
            biomes: self.biomes.map(|handle| context.get(handle)),
            growth: self.growth.map(|growth| context.get(growth)),
            mask: self.mask.as_ref().map(|(handle, name)| (context.get(*handle), name.as_str())),
            sea: self.sea,
            clearance: self.clearances.over(context, area),
            habitat: self.habitats.as_ref().map(|habitats| habitats.over(context, area)),
        })
    }
}

/// A placer at work on one area.
struct Run<'a> {
    placer: &'a Placer,
    context: &'a Context<'a>,
    /// What was asked for and its margin, within the world.
    area: Rect,
    around: &'a Environment<'a>,
    maps: &'a CoarseMaps<'a>,
    sampler: Sampler,
    /// The instances that are held back until all of their squares are known.
    singles: Singles,
}

impl Run<'_> {
    /// Where discs are laid. Only those that may be rivals for a square are needed in the margin.
    fn area_for(&self, has_singles: bool) -> Rect {
        if has_singles { self.area } else { self.area.intersect(self.context.area()) }
    }

    /// The share of the progress that the passes stand for. Covers, if there are any, are taken to cost as much.
    fn share_of_passes(&self) -> f32 {
        match (self.placer.plan.passes.is_empty(), self.placer.plan.covers.is_empty()) {
            (true, _) => 0.0,
            (false, false) => 0.5,
            (false, true) => 1.0,
        }
    }

    /// The instances of the members that are sampled.
    fn sample_passes(&mut self) -> Result<Vec<Instance>> {
        let Placer { population, plan, tile_side, .. } = self.placer;
        let mut samplings = Vec::new();
        for (pass, has_singles) in plan.passes.iter().zip(&plan.has_singles) {
            samplings
                .extend(tiles(self.area_for(*has_singles), *tile_side).into_iter().map(|tile| (tile, pass)));
        }
        let count = samplings.len();
        let mut instances = Vec::new();
        for (done, (tile, pass)) in samplings.into_iter().enumerate() {
            self.context.progress(self.share_of_passes() * done as f32 / count as f32)?;
            let discs = pass.sample(population, self.maps, tile, &mut self.sampler);
            self.judge(&discs, &mut instances);
        }
        Ok(instances)
    }

    /// The instances of the covers, merged with `others` in a layer's order.
    ///
    /// Covers are most of a world's instances, and sorting them all at the end would be slow. So each strip is judged
    /// and sorted while it is in the cache, together with the others that lie in it.
    fn add_covers(&mut self, mut others: Vec<Instance>) -> Result<Vec<Instance>> {
        let Placer { population, plan, .. } = self.placer;
        let area = self
            .area_for(plan.covers.iter().any(|it| population.members[it.member].single_square().is_some()));
        if area.is_empty() {
            return Ok(others);
        }
        let pass = CoverPass { covers: &plan.covers, population, map: self.maps.finest(), area };
        let clustered = pass.clustered(&mut self.sampler);
        self.judge(&clustered, &mut others);
        let mut sorted_others = Vec::new();
        Instance::extend_sorted(&mut sorted_others, &others);
        drop((clustered, others));

        let mut others_ahead = &sorted_others[..];
        let mut instances = Vec::new();
        let mut in_strip = Vec::new();
        let mut strips_done = 0;
        pass.each_strip(|strip, discs| {
            let metres_left = area.y1 - strip.y0;
            if strips_done % STRIPS_PER_REPORT == 0 {
                let share_left = (metres_left / area.height()).clamp(0.0, 1.0) as f32;
                self.context.progress(1.0 - (1.0 - self.share_of_passes()) * share_left)?;
            }
            strips_done += 1;

            self.around.prefetch(strip, discs);
            in_strip.clear();
            self.judge(discs, &mut in_strip);
            let (within, beyond) = others_ahead.split_at(others_ahead.partition_point(|it| it.y < strip.y1));
            in_strip.extend_from_slice(within);
            others_ahead = beyond;

            if instances.len() + in_strip.len() > instances.capacity() {
                let strips_left = metres_left / pass.strip_height();
                instances.reserve((SPARE_CAPACITY * strips_left * in_strip.len() as f64) as usize);
            }
            Instance::extend_sorted(&mut instances, &in_strip);
            Ok(())
        })?;
        instances.extend_from_slice(others_ahead);
        Ok(instances)
    }

    /// Adds to `instances` what becomes of some discs. Those of the margin count only as rivals for a square.
    fn judge(&mut self, discs: &[Disc], instances: &mut Vec<Instance>) {
        let population = &self.placer.population;
        let around = self.around;
        let asked_for = self.context.area();
        for disc in discs {
            match &population.rules[member_of(disc)].patches {
                Some(patches) if patches.single => {
                    population
                        .judge(disc, around, &mut Placing)
                        .into_iter()
                        .for_each(|it| self.singles.add(patches, it));
                }
                _ if asked_for.contains(disc.x, disc.y) => {
                    if let Some(instance) = population.judge(disc, around, &mut Placing) {
                        instances.push(instance);
                    }
                }
                _ => {}
            }
        }
    }
}

/// An area in equal parts, none wider than `max_side`, a row at a time from the south.
fn tiles(area: Rect, max_side: f64) -> Vec<Rect> {
    if area.is_empty() {
        return Vec::new();
    }
    let columns = edges(area.x0, area.x1, max_side);
    let mut tiles = Vec::new();
    for y in edges(area.y0, area.y1, max_side).windows(2) {
        tiles.extend(columns.windows(2).map(|x| Rect::new(x[0], y[0], x[1], y[1])));
    }
    tiles
}

/// The ends of the equal parts of a span, none longer than `max_length`. The last is exactly `to`.
fn edges(from: f64, to: f64, max_length: f64) -> Vec<f64> {
    let parts = ((to - from) / max_length) as u64 + 1;
    (0..parts).map(|part| from + (to - from) * part as f64 / parts as f64).chain([to]).collect()
}
