//! The work of the `Caves` stage.
//!
//! The volume's density is a signed distance, positive in rock: the depth under the ground, cut by the openings of
//! natural caves and of tunnels. It is made in four sweeps: the natural caves, then all openings, then the densities,
//! then the materials. Levels that lie wholly in the sky are skipped. [`loose`] rocks are taken out before the last.

use ecotone_core::{
    Context, Field, Grid, Handle, Key, Legend, Levels, ParamHandle, Paths, Raster, Result, Stack, Volume,
    Weights,
};

use crate::bore::{Bore, bores};
use crate::caves::Caves;
use crate::columns::Columns;
use crate::cover::Covering;
use crate::loose::{self, Search};
use crate::natural::NaturalCaves;
use crate::noises::RockNoise;
use crate::rock::Geology;
use crate::slices::Slicer;
use crate::strata::Borders;

pub(crate) struct Carver {
    pub(crate) settings: Caves,
    pub(crate) legend: Legend,
    pub(crate) geologies: Vec<Geology>,
    /// Each biome's own, so that adding one moves no other's caves.
    pub(crate) keys: Vec<Key>,
    pub(crate) noise: RockNoise,
    /// The metres along the side of the largest loose rock. Every input reaches that much further.
    pub(crate) crumb: f64,
    pub(crate) ground: Handle<Field>,
    pub(crate) biomes: Option<Handle<Stack<Weights>>>,
    pub(crate) tunnels: Vec<Handle<Paths>>,
    /// The pipeline's own beds, and the height of their base.
    pub(crate) beds: Option<(ecotone_sampling::Column, ParamHandle)>,
    pub(crate) cover: ParamHandle,
    pub(crate) covering: Option<Covering>,
}

/// One box of the volume, before it has materials.
struct Carved {
    columns: Columns,
    bores: Vec<Bore>,
    under_sky: Levels,
    /// At those levels, and at one more, by which floors are told from ceilings.
    openings: Stack<Vec<f32>>,
    density: Stack<Field>,
}

/// Takes a sweep and the share of it that is done, and fails if the run is cancelled.
type Progress<'a> = &'a dyn Fn(Sweep, f32) -> Result<()>;

impl Carver {
    pub(crate) fn make(&self, context: &Context<'_>) -> Result<(Volume, Field)> {
        let Caves { heights, roughness, .. } = self.settings;
        let grid = context.grid();
        let progress =
            |sweep: Sweep, share: f32| context.progress((f32::from(sweep as u8) + share) / Sweep::COUNT);
        let mut carved = self.carve(context, grid, context.levels(), &progress)?;
        if context.wants(0) && carved.columns.ground.iter().any(|ground| f64::from(*ground) >= heights.max) {
            context.report(
                "the ground rises above `heights`, so the volume lacks its top unless a request names others",
            );
        }
        let crumbs = self.crumbs(context, &carved.density)?;
        carved.density = loose::without(carved.density, &crumbs);
        let materials = self.materials(context, &carved, &progress)?;
        Ok((Volume::new(grid, carved.density, materials), carved.columns.holes(&carved.bores, roughness)))
    }

    fn carve(
        &self,
        context: &Context<'_>,
        grid: Grid,
        levels: Levels,
        progress: Progress<'_>,
    ) -> Result<Carved> {
        let simd = context.simd();
        let field = |param: ParamHandle| match param {
            ParamHandle::Constant(metres) => Field::new(grid, vec![metres; grid.len()]),
            ParamHandle::Field(field) => context.get(field).view(grid),
        };
        let given = field(self.cover);
        let cover =
            self.covering.iter().fold(given, |given, usual| given.zip(&usual.over(context, grid), f32::max));
        let mut columns =
            Columns::new(grid, context.get(self.ground), &cover, self.settings.overhang, self.noise, simd);
        if let Some((beds, base)) = &self.beds {
            (columns.beds, columns.fold) = (Some(beds.clone()), field(*base).into_vec());
        }
        let bores = bores(self.tunnels.iter().flat_map(|paths| context.get(*paths).iter()), grid);
        let slicer = self.slicer(&columns, &bores);
        let under_sky =
            levels.intersect(Levels::within([levels.z(0), columns.sky_height().into()], grid.step));
        let openings = self.openings(context, &slicer, under_sky, progress)?;

        let sky = Field::new(grid, vec![Volume::quantise(f32::MIN, grid.step as f32); grid.len()]);
        let density = Sweep::Densities.stack(progress, Legend::default(), levels, |level| {
            if level >= under_sky.count {
                return sky.clone();
            }
            simd.run(
                #[inline(always)]
                || slicer.density(under_sky.z(level) as f32, &openings.slices()[level]),
            )
        })?;
        Ok(Carved { columns, bores, under_sky, openings, density })
    }

    fn slicer<'a>(&'a self, columns: &'a Columns, bores: &'a [Bore]) -> Slicer<'a> {
        let Caves { roof, roughness, .. } = self.settings;
        Slicer { columns, bores, geologies: &self.geologies, noise: self.noise, roof, roughness }
    }

    fn openings(
        &self,
        context: &Context<'_>,
        slicer: &Slicer<'_>,
        under_sky: Levels,
        progress: Progress<'_>,
    ) -> Result<Stack<Vec<f32>>> {
        let grid = slicer.columns.grid;
        let simd = context.simd();
        let levels = Levels { count: under_sky.count + usize::from(!under_sky.is_empty()), ..under_sky };
        let natural = NaturalCaves {
            biomes: self.biomes.map(|biomes| context.get(biomes)),
            geologies: &self.geologies,
            keys: &self.keys,
            noise: self.noise,
            resolution: self.settings.resolution,
            bottom: self.settings.heights.min,
        };
        let natural = natural.openings(grid, levels, simd, |share| progress(Sweep::Natural, share))?;
        let roughness = self.noise.roughness(grid, levels, simd);
        Sweep::Openings.stack(progress, Legend::default(), levels, |level| {
            let [natural, roughness] = [&natural, &roughness].map(|stack| stack.slices()[level].to_vec());
            simd.run(
                #[inline(always)]
                || slicer.openings(levels.z(level) as f32, natural, &roughness),
            )
        })
    }

    /// The run's samples that belong to loose rocks. A small body at a face of the box is judged in a box of its own.
    fn crumbs(&self, context: &Context<'_>, density: &Stack<Field>) -> Result<Vec<loose::Sample>> {
        let step = context.grid().step;
        let size = (self.crumb / step) as usize;
        let mut crumbs = Vec::new();
        for body in Search::new(density, context.grid(), size).bodies() {
            if body.is_cut {
                let (grid, levels) = body.surroundings(size, step);
                let around =
                    self.carve(context, grid, levels, &|_, _| context.progress(Sweep::BEFORE_MATERIALS))?;
                if Search::new(&around.density, grid, size).body_of(body.samples[0]).is_none() {
                    continue;
                }
            }
            crumbs.extend(body.samples);
        }
        Ok(crumbs)
    }

    fn materials(
        &self,
        context: &Context<'_>,
        carved: &Carved,
        progress: Progress<'_>,
    ) -> Result<Stack<Raster<u16>>> {
        let Carved { columns, bores, under_sky, openings, density } = carved;
        let slicer = self.slicer(columns, bores);
        let grid = context.grid();
        let simd = context.simd();
        let borders = self.biomes.filter(|_| !under_sky.is_empty()).map(|biomes| {
            Borders::new(context.get(biomes), &self.keys, grid, |coarse| self.noise.fold(coarse, simd))
        });
        let sky = Raster::new(grid, vec![Volume::AIR; grid.len()]);
        let mut biomes = vec![0; grid.len()];
        Sweep::Materials.stack(progress, self.legend.clone(), context.levels(), |level| {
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
    const BEFORE_MATERIALS: f32 = 3.0 / Self::COUNT;

    /// As [`Stack::from_fn`], reporting progress at each level.
    fn stack<S>(
        self,
        progress: Progress<'_>,
        legend: Legend,
        levels: Levels,
        mut slice: impl FnMut(usize) -> S,
    ) -> Result<Stack<S>> {
        let mut slices = Vec::with_capacity(levels.count);
        for level in 0..levels.count {
            progress(self, level as f32 / levels.count as f32)?;
            slices.push(slice(level));
        }
        let mut slices = slices.into_iter();
        Ok(Stack::from_fn(legend, levels, |_| slices.next().expect("each level has been made")))
    }
}
