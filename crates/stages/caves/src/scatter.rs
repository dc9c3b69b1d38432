//! The `CaveScatter` stage.

use std::collections::BTreeMap;

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Handle, Input, Instance, Instances, Job, Judge, Key, Legend, Look,
    Mix, Placing, Range, Reach, Result, Setup, Stack, Stage, Verdict, Volume, Weights, WorldInfo, settings,
};
use ecotone_sampling::Noise;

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

struct Member {
    item: CaveItem,
    /// Its biome's number; `None` for every biome.
    biome: Option<u16>,
    kind: u16,
    patches: Option<Noise>,
    /// The least share of a surface's normal that is plumb.
    flatness: f32,
}

/// Where a plumb line crosses a floor or a ceiling.
#[derive(Clone, Copy)]
struct Surface {
    key: Key,
    at: [f64; 3],
    hangs: bool,
    /// Away from the rock, and the length of that.
    out: [f32; 3],
    size: f32,
    mix: Option<Mix>,
}

impl Member {
    fn is_at_home(&self, surface: &Surface) -> bool {
        self.biome.zip(surface.mix).is_none_or(|(own, mix)| mix.share(own) > 0.0)
    }

    fn is_on(&self, surface: &Surface) -> bool {
        self.item.on != if surface.hangs { Side::Floor } else { Side::Ceiling }
    }

    /// The rules by which it takes part in the draw.
    fn suits(&self, surface: &Surface, judge: &mut impl Judge) -> Option<()> {
        judge.pass(self.is_on(surface))?;
        let plumb = surface.out[2].abs() / surface.size;
        judge.require(plumb >= self.flatness, || {
            let slope = libm::acosf(plumb.min(1.0)).to_degrees().into();
            format!("slope {}", Range::new(0.0, self.item.slope.into()).missed_by(slope, "°"))
        })
    }

    /// The rules for one that was drawn, and has `grown` from 0 to 1.
    fn thrives(&self, surface: &Surface, volume: &Volume, grown: f32, judge: &mut impl Judge) -> Option<()> {
        let (item, [x, y, z]) = (&self.item, surface.at);
        let share = self.patches.as_ref().map_or(1.0, |patches| smoothstep(0.0, 0.3, patches.at(x, y)));
        judge.hear(item.chance, || format!("its chance is {}", item.chance));
        judge.hear(share, || {
            if share > 0.0 { "at the rim of its patches" } else { "outside its patches" }.to_owned()
        });
        judge.pass(surface.key.with(4).unit() < item.chance * share)?;
        let room = f64::from(item.room) * item.scale.at(grown) * if surface.hangs { -1.0 } else { 1.0 };
        let has_room =
            [0.5, 1.0].into_iter().all(|part| room == 0.0 || volume.sample(x, y, z + part * room) < 0.0);
        judge.require(has_room, || format!("it needs {:.1} m of air", room.abs()))
    }
}

struct Grower {
    members: Vec<Member>,
    legend: Legend,
    world: WorldInfo,
    key: Key,
    lines: f64,
    /// The largest spacing.
    widest: f64,
    volume: Handle<Volume>,
    ground: Handle<Field>,
    biomes: Option<Handle<Stack<Weights>>>,
}

impl Stage for CaveScatter {
    type Output = Instances;
    type Section = CaveScatterSection;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let (world, biomes) =
            (setup.world(), self.biomes.as_ref().map(|it| setup.legend(it)).unwrap_or_default());
        let sections = (0..).zip(setup.sections::<Self>(&biomes)?);
        let own = sections.flat_map(|(biome, section)| section.map(|section| (Some(biome), section.items)));
        let items: Vec<(Option<u16>, CaveItem)> = own
            .chain([(None, self.items)])
            .flat_map(|(biome, items)| items.into_iter().map(move |item| (biome, item)))
            .collect();
        if items.is_empty() {
            setup.warn(Error::new(
                "it has nothing to place: neither it nor a biome's section under its name lists an item",
            ));
        }
        let mut entries = BTreeMap::new();
        for (_, item) in &items {
            let mut entry = Entry::new(&item.kind, item.colour);
            (entry.width, entry.look) = (item.width, item.look);
            entries.entry(&item.kind).or_insert(entry);
        }
        let legend = Legend::new(entries.into_values().collect())?;
        let most =
            |measure: fn(&CaveItem) -> f64| items.iter().map(|(_, item)| measure(item)).fold(0.0, f64::max);
        let (widest, tallest) =
            (most(|item| item.spacing.max), most(|item| f64::from(item.room) * item.scale.max));
        let member = |(biome, item): (Option<u16>, CaveItem)| Member {
            kind: legend.find(&item.kind).unwrap_or(0),
            patches: (item.patches).map(|size| {
                Noise::fbm(setup.seed().child("patches").key(&item.kind), 1.5 * size, 2).wrapping(world.wrap)
            }),
            flatness: libm::cosf(item.slope.to_radians()),
            item,
            biome,
        };
        let reach = Reach::metres(widest).plus_samples(2).at_step(world.step);
        let grower = Grower {
            members: items.into_iter().map(member).collect(),
            volume: setup.read(&self.volume, reach.plus_metres(tallest)),
            ground: setup.read(&self.ground, reach),
            biomes: self.biomes.map(|it| setup.read(&it, reach.at_step(world.fit(4.0).max(world.step)))),
            key: setup.seed().key("lines"),
            legend: legend.clone(),
            lines: self.lines,
            world,
            widest,
        };
        let heights =
            setup.heights(&self.volume).ok_or_else(|| Error::new("it has no heights").at("volume"))?;
        Ok(Job::area(move |context| Ok(grower.grow(context))).with_legend(legend).with_heights(heights))
    }
}

impl Grower {
    fn grow(&self, context: &Context<'_>) -> Instances {
        let (area, mut found) = (context.area().grow(self.widest).intersect(self.world.extent()), Vec::new());
        if !area.is_empty() {
            let lines = self.world.wrap.tiling(self.lines).points(self.key, area, 0.9);
            let lines: Vec<_> = lines.filter(|(_, x, y)| area.contains(*x, *y)).collect();
            self.plumb(context, &lines, |surface| found.extend(self.candidate(context, &surface)));
        }
        context.asked().inspect(|spot| self.explain(context, *spot));
        Instances::new(self.legend.clone(), self.thinned(found)).in_volume(true)
    }

    /// Visits each floor and ceiling that some plumb lines cross.
    fn plumb(&self, context: &Context<'_>, lines: &[(Key, f64, f64)], mut visit: impl FnMut(Surface)) {
        let (volume, levels) =
            (context.get(self.volume), context.levels().around(self.widest, self.world.step));
        let mut under = vec![0.0; lines.len()];
        for (number, level) in (levels.first..).take(levels.count).enumerate() {
            let slice = volume.density().at(level);
            for ((key, x, y), under) in lines.iter().copied().zip(&mut under) {
                let (below, above) = (*under, slice.sample(x, y));
                *under = above;
                if number == 0 || (below > 0.0) == (above > 0.0) {
                    continue;
                }
                let z = (level as f64 - 1.0 + f64::from(below / (below - above))) * levels.step;
                if z as f32 > context.get(self.ground).sample(x, y) - 2.0 {
                    continue;
                }
                let half = self.world.step / 2.0;
                let fall = |[dx, dy, dz]: [f64; 3]| {
                    volume.sample(x - dx, y - dy, z - dz) - volume.sample(x + dx, y + dy, z + dz)
                };
                let out @ [east, north, up] =
                    [[half, 0.0, 0.0], [0.0, half, 0.0], [0.0, 0.0, half]].map(fall);
                let size = (east * east + north * north + up * up).sqrt().max(1e-6);
                let mix = self.biomes.map(|biomes| context.get(biomes).nearest(z).sample(x, y));
                visit(Surface {
                    key: key.with(level as u64),
                    at: [x, y, z],
                    hangs: above > 0.0,
                    out,
                    size,
                    mix,
                });
            }
        }
    }

    fn candidate(&self, context: &Context<'_>, surface: &Surface) -> Option<Instance> {
        let Surface { key, at: [x, y, z], out: [east, north, _], size, hangs, mix } = *surface;
        let biome = mix.map(|mix| mix.draw(key.with(0).bits() as u16));
        let weights = self.members.iter().map(|member| {
            let fits = member.biome.is_none_or(|own| Some(own) == biome)
                && member.suits(surface, &mut Placing).is_some();
            if fits { member.item.weight } else { 0.0 }
        });
        let member @ Member { item, kind, .. } = &self.members[key.with(1).pick(weights)?];
        // Most are small.
        let grown = key.with(2).unit() * key.with(3).unit();
        member.thrives(surface, context.get(self.volume), grown, &mut Placing)?;
        let mut instance = Instance::new(key.bits() >> 1, *kind, x, y, z as f32);
        (instance.spacing, instance.scale) = (item.spacing.at(grown) as f32, item.scale.at(grown) as f32);
        (instance.yaw, instance.hangs) = (360.0 * key.with(5).unit(), hangs);
        instance.tilt = [east, north].map(|part| item.align * part / size);
        Some(instance)
    }

    /// Answers for each floor and ceiling under a spot, and the smallest of each member.
    fn explain(&self, context: &Context<'_>, [x, y]: [f64; 2]) {
        let mut surfaces = Vec::new();
        self.plumb(context, &[(self.key, x, y)], |surface| surfaces.push(surface));
        let is_found =
            |member: &Member, surface: &Surface| member.is_at_home(surface) && member.is_on(surface);
        for member @ Member { item, .. } in &self.members {
            for surface in surfaces.iter().filter(|it| is_found(member, it)) {
                let place = format!(
                    "on the {} at {:.1} m",
                    if surface.hangs { "ceiling" } else { "floor" },
                    surface.at[2]
                );
                context.answer(Verdict::of(&item.kind, |verdict| {
                    verdict.hear(f32::from(item.weight > 0.0), || "its weight is 0".to_owned());
                    member.suits(surface, verdict);
                    member.thrives(surface, context.get(self.volume), 0.0, verdict);
                    verdict
                        .refusals
                        .iter_mut()
                        .take(1)
                        .for_each(|first| *first = format!("{place}, {first}"));
                    verdict.notes.insert(0, place);
                }));
            }
        }
        for (number, kind) in (0..).zip(self.legend.names()) {
            let any = |test: &dyn Fn(&Member, &Surface) -> bool| {
                self.members.iter().any(|own| own.kind == number && surfaces.iter().any(|it| test(own, it)))
            };
            let (why, is_foreign) = match surfaces.is_empty() {
                _ if any(&is_found) => continue,
                true => ("no cave's floor or ceiling is here", false),
                false if any(&Member::is_at_home) => {
                    ("its biome has only the other of floor and ceiling here", false)
                }
                false => ("its biome is not in the cave here", true),
            };
            let mut verdict = Verdict::of(kind, |verdict| verdict.hear(0.0, || why.to_owned()));
            verdict.is_foreign = is_foreign;
            context.answer(verdict);
        }
    }

    /// Those that no wider one is too close to, with ties going by id.
    fn thinned(&self, found: Vec<Instance>) -> Vec<Instance> {
        let cell =
            |it: &Instance| [it.x, it.y, it.z.into()].map(|at| ecotone_core::math::floor(at / self.widest));
        let mut cells: BTreeMap<[i64; 3], Vec<&Instance>> = BTreeMap::new();
        found.iter().for_each(|it| cells.entry(cell(it)).or_default().push(it));
        let mut kept = Vec::new();
        for ([column, row, level], own) in &cells {
            let shafts = (0..9).map(|at| [column + at % 3 - 1, row + at / 3 - 1]);
            let near = shafts.flat_map(|[x, y]| cells.range([x, y, level - 1]..=[x, y, level + 1]));
            let near: Vec<&Instance> = near.flat_map(|(_, all)| all.iter().copied()).collect();
            let yields = |it: &Instance, other: &Instance| {
                let (dx, dy, dz) = (it.x - other.x, it.y - other.y, f64::from(it.z - other.z));
                let least = f64::from(it.spacing + other.spacing) / 2.0;
                dx * dx + dy * dy + dz * dz < least * least && (it.spacing, it.id) < (other.spacing, other.id)
            };
            kept.extend(own.iter().copied().filter(|it| !near.iter().any(|other| yields(it, other))));
        }
        kept
    }
}
