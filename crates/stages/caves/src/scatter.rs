//! The `CaveScatter` stage.
//!
//! Plumb lines on a jittered grid find the candidates: each floor and ceiling that they cross. Each candidate draws a
//! biome, and then by weight one of the items that suit its side and slope. That item must pass its chance, its patches
//! and its need for air. Last, of two that are too close, the more widely spaced stays.

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Handle, Input, Instance, Instances, Job, Judge, Key, Legend, Look,
    Placing, Range, Reach, Result, Setup, Stack, Stage, Verdict, Volume, Weights, WorldInfo, settings,
};
use ecotone_placement::{
    LegendBuilder, Metric, biome_sections, check_kind_name, foreign_verdict, hear_chance, hear_weight,
    instance_id, thin, warn_of_no_items, wrong_slope,
};
use ecotone_sampling::Noise;

use crate::surfaces::{Surface, Underground};

/// The share of the way to its cell's edge that a plumb line may stray, which hides the grid.
const JITTER: f64 = 0.9;
/// Metres between the samples at which biomes are read, unless the world's step is wider.
const BIOME_STEP: f64 = 4.0;
/// The wavelength of the noise that makes patches, as a multiple of their size.
const PATCH_WAVELENGTH: f64 = 1.5;
/// The value of that noise at which a patch is whole. Its rim is at 0.
const PATCH_CORE: f32 = 0.3;

/// What is mixed into a surface's key for each of its draws.
mod purpose {
    pub(super) const BIOME: u64 = 0;
    pub(super) const ITEM: u64 = 1;
    pub(super) const SIZE: [u64; 2] = [2, 3];
    pub(super) const CHANCE: u64 = 4;
    pub(super) const YAW: u64 = 5;
}

/// Scatters things on the floors and ceilings of a volume's caves: stalactites, crystals, mushrooms.
///
/// Each lies on the volume's surface, and spacing is measured in three dimensions. Spots are found along
/// plumb lines, so a sheer wall gets few.
#[settings]
pub(crate) struct CaveScatter {
    /// The volume.
    volume: Input<Volume>,
    /// The heights. Nothing is placed within two metres of the open ground.
    ground: Input<Field>,
    /// The biomes underground, whose sections list what grows in them.
    biomes: Option<Input<Stack<Weights>>>,
    /// What grows in every biome.
    #[setting(default = [])]
    items: Vec<CaveItem>,
    /// The metres between plumb lines, which is about the closest that things can stand.
    #[setting(default = 1.5, min = 0.1, max = 100)]
    lines: f64,
}

/// What grows in a biome's caves.
#[settings]
pub(crate) struct CaveScatterSection {
    /// The things. Each spot is drawn by weight among those that can stand there.
    items: Vec<CaveItem>,
}

/// Where a thing grows.
#[settings]
#[derive(Copy, PartialEq)]
enum Side {
    /// On floors.
    Floor,
    /// On ceilings, hanging down.
    Ceiling,
    /// On both.
    Both,
}

/// One kind of thing in a cave.
#[settings]
pub(crate) struct CaveItem {
    /// Its name in the output.
    kind: String,
    /// Where it grows.
    #[setting(default = Floor)]
    on: Side,
    /// The diameter of the ball that it keeps to itself, in metres. Two stand at least the mean of their spacings apart.
    #[setting(min = 0.05, max = 30)]
    spacing: Range,
    /// How common it is beside the others in its list.
    #[setting(default = 1, min = 0, max = 1000000)]
    weight: f32,
    /// The share of its spots that are used.
    #[setting(default = 1, min = 0, max = 1)]
    chance: f32,
    /// Gathers it into patches about this many metres across, which take a third of the plan.
    #[setting(min = 0.1, max = 10000)]
    patches: Option<f64>,
    /// The steepest floor or ceiling that it grows on, in degrees.
    #[setting(default = 45, min = 0, max = 90)]
    slope: f32,
    /// The metres of air that it needs, straight up from a floor or down from a ceiling, at scale 1.
    #[setting(default = 1, min = 0, max = 20)]
    room: f32,
    /// Its size, as a multiple of its model's. The widely spaced ones are the large ones.
    #[setting(default = 1, min = 0.001, max = 10)]
    scale: Range,
    /// How far it leans with the surface, from 0 (plumb) to 1 (square to it).
    #[setting(default = 0, min = 0, max = 1)]
    align: f32,
    /// Its colour in pictures.
    #[setting(default = "\"#c9bda4\"")]
    colour: Colour,
    /// Its width in pictures, in metres at scale 1.
    #[setting(default = 0.6, min = 0, max = 1000)]
    width: f32,
    /// Its shape in pictures.
    #[setting(default = Spike)]
    look: Look,
}

impl Stage for CaveScatter {
    type Output = Instances;
    type Section = CaveScatterSection;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let biomes = self.biomes.as_ref().map(|it| setup.legend(it)).unwrap_or_default();
        let mut items: Vec<(Option<u16>, CaveItem)> = Vec::new();
        for (biome, section) in biome_sections::<Self>(setup, &biomes)? {
            items.extend(section.items.into_iter().map(|item| (Some(biome), item)));
        }
        items.extend(self.items.into_iter().map(|item| (None, item)));
        if items.is_empty() {
            warn_of_no_items(setup);
        }

        let mut kinds = LegendBuilder::default();
        for (biome, item) in &items {
            check_kind_name(&item.kind).map_err(|error| match biome {
                Some(biome) => error.at("items").in_biome(&biomes[usize::from(*biome)].name),
                None => error.at("items"),
            })?;
            let mut entry = Entry::new(&item.kind, item.colour);
            entry.width = item.width;
            entry.look = item.look;
            kinds.add(entry, 0.0);
        }
        let legend = kinds.build()?;
        let members: Vec<Member> =
            items.into_iter().map(|(biome, item)| Member::new(item, biome, &legend, setup)).collect();

        let world = setup.world();
        let max_spacing = members.iter().map(|it| it.item.spacing.max).fold(0.0, f64::max);
        let max_room =
            members.iter().map(|it| f64::from(it.item.room) * it.item.scale.max).fold(0.0, f64::max);
        let reach = Reach::metres(max_spacing).plus_samples(2).at_step(world.step);
        let biome_reach = reach.at_step(world.fit(BIOME_STEP).max(world.step));
        let placer = CavePlacer {
            members,
            volume: setup.read(&self.volume, reach.plus_metres(max_room)),
            ground: setup.read(&self.ground, reach),
            biomes: self.biomes.map(|it| setup.read(&it, biome_reach)),
            key: setup.seed().key("lines"),
            legend: legend.clone(),
            line_spacing: self.lines,
            world,
            max_spacing,
        };
        let heights =
            setup.heights(&self.volume).ok_or_else(|| Error::new("it has no heights").at("volume"))?;
        Ok(Job::area(move |context| placer.place(context)).with_legend(legend).with_heights(heights))
    }
}

/// An item, with where it grows.
struct Member {
    item: CaveItem,
    /// Its biome's number; `None` for every biome.
    biome: Option<u16>,
    /// Its number in the legend.
    kind: u16,
    patches: Option<Noise>,
    /// The cosine of its steepest slope.
    min_flatness: f32,
}

impl Member {
    fn new(item: CaveItem, biome: Option<u16>, legend: &Legend, setup: &Setup<'_>) -> Self {
        let patches = item.patches.map(|size| {
            let key = setup.seed().child("patches").key(&item.kind);
            Noise::fbm(key, PATCH_WAVELENGTH * size, 2).wrapping(setup.world().wrap)
        });
        let kind = legend.find(&item.kind).unwrap_or(0);
        Self { min_flatness: libm::cosf(item.slope.to_radians()), item, biome, kind, patches }
    }

    /// Whether its biome has a share of a surface.
    fn is_at_home(&self, surface: &Surface) -> bool {
        self.biome.zip(surface.mix).is_none_or(|(own, mix)| mix.share(own) > 0.0)
    }

    /// Whether a surface is the floor or the ceiling that it grows on.
    fn takes_side(&self, surface: &Surface) -> bool {
        self.item.on != if surface.is_ceiling { Side::Floor } else { Side::Ceiling }
    }

    /// The rules by which it takes part in the draw.
    fn judge_surface(&self, surface: &Surface, judge: &mut impl Judge) -> Option<()> {
        judge.pass(self.takes_side(surface))?;
        let flatness = surface.normal.z.abs() / surface.normal_length;
        judge.require(flatness >= self.min_flatness, || {
            wrong_slope(libm::acosf(flatness.min(1.0)).to_degrees(), Range::new(0.0, self.item.slope.into()))
        })
    }

    /// The rules for one that was drawn, with a `size` from 0 to 1.
    fn judge_drawn(
        &self,
        surface: &Surface,
        volume: &Volume,
        size: f32,
        judge: &mut impl Judge,
    ) -> Option<()> {
        let item = &self.item;
        let [x, y, z] = surface.at.to_array();
        let in_patch = self.patches.as_ref().map_or(1.0, |noise| smoothstep(0.0, PATCH_CORE, noise.at(x, y)));
        hear_chance(item.chance, judge);
        judge.hear(in_patch, || {
            if in_patch > 0.0 { "at the rim of its patches" } else { "outside its patches" }.to_owned()
        });
        judge.pass(surface.key.with(purpose::CHANCE).unit() < item.chance * in_patch)?;

        // It needs air halfway to its tip, and at the tip.
        let tip = f64::from(item.room) * item.scale.at(size) * if surface.is_ceiling { -1.0 } else { 1.0 };
        let has_room =
            tip == 0.0 || [0.5, 1.0].into_iter().all(|part| volume.sample(x, y, z + part * tip) < 0.0);
        judge.require(has_room, || format!("it needs {:.1} m of air", tip.abs()))
    }

    fn instance(&self, surface: &Surface, size: f32) -> Instance {
        let Surface { key, at, .. } = *surface;
        let mut instance = Instance::new(instance_id(key), self.kind, at.x, at.y, at.z as f32);
        instance.spacing = self.item.spacing.at(size) as f32;
        instance.scale = self.item.scale.at(size) as f32;
        instance.yaw = 360.0 * key.with(purpose::YAW).unit();
        instance.hangs = surface.is_ceiling;
        instance.tilt = (self.item.align * surface.normal.truncate() / surface.normal_length).to_array();
        instance
    }

    /// What its rules say of its smallest instance on a surface.
    fn verdict(&self, surface: &Surface, volume: &Volume) -> Verdict {
        let mut verdict = Verdict::of(&self.item.kind, |verdict| {
            hear_weight(self.item.weight, verdict);
            self.judge_surface(surface, verdict);
            self.judge_drawn(surface, volume, 0.0, verdict);
        });
        // A line may cross many surfaces, so the verdict starts by saying which one it is about.
        let side = if surface.is_ceiling { "ceiling" } else { "floor" };
        let place = format!("on the {side} at {:.1} m", surface.at.z);
        if let Some(first) = verdict.refusals.first_mut() {
            *first = format!("{place}, {first}");
        }
        verdict.notes.insert(0, place);
        verdict
    }
}

/// The stage's work.
struct CavePlacer {
    members: Vec<Member>,
    legend: Legend,
    world: WorldInfo,
    key: Key,
    /// Metres between plumb lines.
    line_spacing: f64,
    /// Candidates are found this many metres around the request, as they may crowd those in it.
    max_spacing: f64,
    volume: Handle<Volume>,
    ground: Handle<Field>,
    biomes: Option<Handle<Stack<Weights>>>,
}

impl CavePlacer {
    fn place(&self, context: &Context<'_>) -> Result<Instances> {
        let underground = Underground {
            volume: context.get(self.volume),
            ground: context.get(self.ground),
            biomes: self.biomes.map(|biomes| context.get(biomes)),
            levels: context.levels().around(self.max_spacing, self.world.step),
        };
        let area = context.area().grow(self.max_spacing).intersect(self.world.extent());
        let mut candidates = Vec::new();
        if !area.is_empty() {
            let lines = self.world.wrap.tiling(self.line_spacing).points(self.key, area, JITTER);
            let lines: Vec<_> = lines.filter(|(_, x, y)| area.contains(*x, *y)).collect();
            underground.each_surface(
                &lines,
                |share| context.progress(share),
                |surface| candidates.extend(self.candidate(&surface, underground.volume)),
            )?;
        }
        if let Some(spot) = context.asked() {
            self.explain(spot, &underground, context)?;
        }
        let kept =
            thin(&candidates, self.max_spacing, Metric::Space, |a, b| (a.spacing, a.id) > (b.spacing, b.id));
        Ok(Instances::new(self.legend.clone(), kept).in_volume(true))
    }

    /// What would grow on a surface if nothing else were near.
    fn candidate(&self, surface: &Surface, volume: &Volume) -> Option<Instance> {
        let key = surface.key;
        let biome = surface.mix.map(|mix| mix.draw(key.with(purpose::BIOME).bits() as u16));
        let weights = self.members.iter().map(|member| {
            let takes_part = member.biome.is_none_or(|own| Some(own) == biome)
                && member.judge_surface(surface, &mut Placing).is_some();
            if takes_part { member.item.weight } else { 0.0 }
        });
        let member = &self.members[key.with(purpose::ITEM).pick(weights)?];
        // The product of two draws, so that most are small.
        let size = key.with(purpose::SIZE[0]).unit() * key.with(purpose::SIZE[1]).unit();
        member.judge_drawn(surface, volume, size, &mut Placing)?;
        Some(member.instance(surface, size))
    }

    /// Answers for each member on each floor or ceiling under a spot, and then for the kinds that had none.
    fn explain(&self, [x, y]: [f64; 2], underground: &Underground<'_>, context: &Context<'_>) -> Result<()> {
        let mut surfaces = Vec::new();
        underground.each_surface(&[(self.key, x, y)], |_| Ok(()), |surface| surfaces.push(surface))?;

        let mut is_at_home = vec![false; self.legend.len()];
        let mut is_answered = vec![false; self.legend.len()];
        for member in &self.members {
            for surface in surfaces.iter().filter(|surface| member.is_at_home(surface)) {
                is_at_home[usize::from(member.kind)] = true;
                if member.takes_side(surface) {
                    is_answered[usize::from(member.kind)] = true;
                    context.answer(member.verdict(surface, underground.volume));
                }
            }
        }
        for (number, kind) in self.legend.names().enumerate().filter(|(number, _)| !is_answered[*number]) {
            context.answer(if surfaces.is_empty() {
                refusal(kind, "no cave's floor or ceiling is here")
            } else if is_at_home[number] {
                refusal(kind, "its biome has only the other of floor and ceiling here")
            } else {
                foreign_verdict(kind, "its biome is not in the cave here")
            });
        }
        Ok(())
    }
}

fn refusal(kind: &str, why: &str) -> Verdict {
    Verdict::of(kind, |verdict| verdict.hear(0.0, || why.to_owned()))
}
