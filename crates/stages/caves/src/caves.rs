//! The `Caves` stage.
//!
//! The volume's density is a signed distance, positive in rock: the depth under the ground, cut by the openings of
//! natural caves and of tunnels. It is made in four sweeps: the natural caves, then all openings, then the densities,
//! then the materials. Levels that lie wholly in the sky are skipped.

use ecotone_core::{
    Colour, Context, Entry, Field, Handle, Input, Job, Key, Legend, Levels, Param, ParamHandle, Paths, Range,
    Raster, Reach, Result, Setup, Stack, Stage, Volume, Weights, settings,
};

use crate::bore::{MARGIN, bores};
use crate::columns::Columns;
use crate::forms::Form;
use crate::natural::NaturalCaves;
use crate::noises::RockNoise;
use crate::rock::{CavesSection, Geology, Material, geologies};
use crate::slices::Slicer;
use crate::strata::Borders;

/// Makes the ground a volume, with each biome's caves and rock, tunnels, and overhangs on its cliffs.
///
/// `holes` is 1 where the volume's top may differ from the ground, at entrances and overhangs, and 0 elsewhere.
/// Give it to the scatter stages as `clear_of: (holes: ..)`. Natural caves never break the surface, and some are sealed.
#[settings]
pub(crate) struct Caves {
    /// The heights.
    ground: Input<Field>,
    /// The bottom and the top of what is made when a request names no heights, in metres. Natural caves end above the bottom.
    heights: Range,
    /// The biomes underground, whose sections give their caves and materials.
    biomes: Option<Input<Stack<Weights>>>,
    /// The shapes of the caves, where there are no `biomes`.
    #[setting(default = [Halls(), Tubes()])]
    forms: Vec<Form>,
    /// The rock of biomes that name none.
    #[setting(default = "(name: \"rock\", colour: \"#8a867f\")")]
    rock: Material,
    /// The tunnels to bore. Any paths will do: `z` is the floor.
    #[setting(default = [])]
    tunnels: Vec<Input<Paths>>,
    /// The metres of rock that nothing cuts into, from the ground down, such as `Cover` gives.
    #[setting(default = 0, min = 0)]
    cover: Param,
    /// The metres of rock that natural caves leave under the surface.
    #[setting(default = 6, min = 4, max = 1000)]
    roof: f32,
    /// How far soft beds are cut back into slopes of over 40 degrees, in metres.
    #[setting(default = 4, min = 0, max = 30)]
    overhang: f32,
    /// How uneven the walls are, in metres.
    #[setting(default = 0.7, min = 0, max = 1)]
    roughness: f32,
    /// Metres between the spots at which natural caves are worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0.001, max = 1000)]
    resolution: f64,
}

/// The stage's work.
struct Carver {
    settings: Caves,
    legend: Legend,
    geologies: Vec<Geology>,
    /// Each biome's own, so that adding one moves no other's caves.
    keys: Vec<Key>,
    noise: RockNoise,
    ground: Handle<Field>,
    biomes: Option<Handle<Stack<Weights>>>,
    tunnels: Vec<Handle<Paths>>,
    cover: ParamHandle,
}

impl Stage for Caves {
    type Output = (Volume, Field);
    type Section = CavesSection;

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["volume", "holes"];

    fn build(mut self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (biomes, sections) = match self.biomes.as_ref().map(|biomes| setup.legend(biomes)) {
            Some(biomes) => (biomes.to_vec(), setup.sections::<Self>(&biomes)?),
            None => {
                let soil = Entry::new("soil", Colour([0x8f, 0x9a, 0x5e]));
                (vec![soil], vec![Some(CavesSection::plain(self.forms.clone()))])
            }
        };
        let (legend, geologies) = geologies(&biomes, sections, &self.rock)?;
        self.resolution = setup.world().fit(self.resolution);
        let heights = [self.heights.min, self.heights.max];
        let near = Reach::metres(MARGIN.into()).plus_samples(1);
        let carver = Carver {
            keys: biomes.iter().map(|biome| setup.seed().child("forms").key(&biome.name)).collect(),
            noise: RockNoise { key: setup.seed().key("rock"), wrap: setup.world().wrap },
            ground: setup.read(&self.ground, Reach::samples(2)),
            biomes: self
                .biomes
                .as_ref()
                .map(|input| setup.read(input, Reach::samples(2).coarse(self.resolution))),
            tunnels: self.tunnels.iter().map(|input| setup.read(input, near)).collect(),
            cover: setup.param(&self.cover),
            legend: legend.clone(),
            settings: self,
            geologies,
        };
        Ok(Job::area(move |context| carver.make(context)).with_legend(legend).with_heights(heights))
    }
}

impl Carver {
    fn make(&self, context: &Context<'_>) -> Result<(Volume, Field)> {
        let Caves { heights, roof, overhang, roughness, .. } = self.settings;
        let grid = context.grid();
        let cover = context.field(self.cover);
        let columns =
            Columns::new(grid, context.get(self.ground), &cover, overhang, self.noise, context.simd());
        if context.wants(0) && columns.ground.iter().any(|ground| f64::from(*ground) >= heights.max) {
            context.report(
                "the ground rises above `heights`, so the volume lacks its top unless a request names others",
            );
        }
        let bores = bores(self.tunnels.iter().flat_map(|paths| context.get(*paths).iter()), grid);
        let slicer = Slicer {
            columns: &columns,
            bores: &bores,
            geologies: &self.geologies,
            noise: self.noise,
            roof,
            roughness,
        };

        let levels = context.levels();
        let under_sky =
            levels.intersect(Levels::within([levels.z(0), columns.sky_height().into()], grid.step));
        let openings = self.openings(context, &slicer, under_sky)?;
        let density = densities(context, &slicer, under_sky, &openings)?;
        let materials = self.materials(context, &slicer, under_sky, &openings, &density)?;
        Ok((Volume::new(grid, density, materials), columns.holes(&bores, roughness)))
    }

    /// The openings at the levels under the sky, and at one more, by which floors are told from ceilings.
    fn openings(
        &self,
        context: &Context<'_>,
        slicer: &Slicer<'_>,
        under_sky: Levels,
    ) -> Result<Stack<Vec<f32>>> {
        let levels = Levels { count: under_sky.count + usize::from(!under_sky.is_empty()), ..under_sky };
        let natural = NaturalCaves {
            biomes: self.biomes.map(|biomes| context.get(biomes)),
            geologies: &self.geologies,
            keys: &self.keys,
            noise: self.noise,
            resolution: self.settings.resolution,
            bottom: self.settings.heights.min,
        };
        let natural = natural.openings(context, levels, |share| Sweep::Natural.progress(context, share))?;
        let roughness = self.noise.roughness(context.grid(), levels, context.simd());
        Sweep::Openings.stack(context, Legend::default(), levels, |level| {
            let [natural, roughness] = [&natural, &roughness].map(|stack| stack.slices()[level].to_vec());
            context.simd().run(
                #[inline(always)]
                || slicer.openings(levels.z(level) as f32, natural, &roughness),
            )
        })
    }

    fn materials(
        &self,
        context: &Context<'_>,
        slicer: &Slicer<'_>,
        under_sky: Levels,
        openings: &Stack<Vec<f32>>,
        density: &Stack<Field>,
    ) -> Result<Stack<Raster<u16>>> {
        let grid = context.grid();
        let simd = context.simd();
        let borders = self.biomes.filter(|_| !under_sky.is_empty()).map(|biomes| {
            Borders::new(context.get(biomes), &self.keys, grid, |coarse| self.noise.fold(coarse, simd))
        });
        let sky = Raster::new(grid, vec![Volume::AIR; grid.len()]);
        let mut biomes = vec![0; grid.len()];
        Sweep::Materials.stack(context, self.legend.clone(), context.levels(), |level| {
            if level >= under_sky.count {
                return sky.clone();
            }
            let z = under_sky.z(level);
            if let Some(borders) = &borders {
                borders.fill(z, &mut biomes);
            }
            let openings = [level, level + 1].map(|level| &openings.slices()[level][..]);
            simd.run(
                #[inline(always)]
                || slicer.materials(z as f32, &biomes, openings, &density.slices()[level]),
            )
        })
    }
}

fn densities(
    context: &Context<'_>,
    slicer: &Slicer<'_>,
    under_sky: Levels,
    openings: &Stack<Vec<f32>>,
) -> Result<Stack<Field>> {
    let grid = context.grid();
    let sky = Field::new(grid, vec![Volume::quantise(f32::MIN, grid.step as f32); grid.len()]);
    Sweep::Densities.stack(context, Legend::default(), context.levels(), |level| {
        if level >= under_sky.count {
            return sky.clone();
        }
        context.simd().run(
            #[inline(always)]
            || slicer.density(under_sky.z(level) as f32, &openings.slices()[level]),
        )
    })
}

/// The sweeps through the volume, in order. Each stands for an equal share of a run's progress.
#[derive(Clone, Copy)]
enum Sweep {
    Natural,
    Openings,
    Densities,
    Materials,
}

impl Sweep {
    const COUNT: f32 = 4.0;

    /// Reports the share of this sweep that is done, and fails if the run is cancelled.
    fn progress(self, context: &Context<'_>, share: f32) -> Result<()> {
        context.progress((f32::from(self as u8) + share) / Self::COUNT)
    }

    /// As [`Stack::from_fn`], reporting progress at each level.
    fn stack<S>(
        self,
        context: &Context<'_>,
        legend: Legend,
        levels: Levels,
        mut slice: impl FnMut(usize) -> S,
    ) -> Result<Stack<S>> {
        let mut slices = Vec::with_capacity(levels.count);
        for level in 0..levels.count {
            self.progress(context, level as f32 / levels.count as f32)?;
            slices.push(slice(level));
        }
        let mut slices = slices.into_iter();
        Ok(Stack::from_fn(legend, levels, |_| slices.next().expect("each level has been made")))
    }
}
