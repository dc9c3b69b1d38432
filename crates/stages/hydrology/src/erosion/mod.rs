//! The `Erosion` stage, which shapes a whole region at once.
//!
//! It works on a [`Terrain`] in three steps: [`bedrock`] cuts the valleys, [`alluvium`] lays what was cut in their
//! bottoms, and [`basins`] scoops out hollows for lakes. [`restraint`] says how far those may go.

mod alluvium;
mod basins;
mod bedrock;
mod restraint;
mod terrain;

use ecotone_core::math::libm;
use ecotone_core::{
    Colour, Entry, Error, Field, Input, Job, Legend, Mix, Param, ParamHandle, Range, Raster, Reach, Result,
    Role, Setup, Stage, Weights, settings,
};
use ecotone_drainage::MOST_CELLS;
use ecotone_sampling::{Geology, blur_whole};
use restraint::Restraint;
use terrain::Terrain;

use crate::progress::Progress;
use crate::soil;

/// The summit is lifted this many times too high before deep erosion, which takes about the excess away.
const SUMMIT_OVERSHOOT: f32 = 1.2;
/// Where land runs out of a region, this share of the regions' size beyond it is eroded too, and this many cells at least.
const MARGIN_SHARE: f64 = 0.3;
const MIN_MARGIN_CELLS: f64 = 24.0;
/// Neighbours are blended over this many cells to each side of their edge. A wider band would average more gullies away.
const BAND_CELLS: f64 = 8.0;

/// Cuts valleys by stream power, rounds slopes by creep, and lays sediment in valley floors, fans and hollows.
///
/// By default it adds valleys and detail, and leaves the mountains standing: the land moves by under 3% of its relief, on
/// average. Give a `depth` to carve deeper; the ground's detail that is finer than `resolution` is then lost, except under the `mask`.
///
/// It needs a whole finite world, or a region of an endless one, at once. `flow` runs from 0 on a
/// crest to 1 where 10 km² drain through, on a logarithmic scale. `sediment` is metres deep. `wetness`
/// is near 0 on dry slopes and near 1 on flats that much water crosses. `biomes` are those that it
/// was given; read from here, they are not worked out again for each chunk.
#[settings]
pub(crate) struct Erosion {
    /// The heights before erosion.
    ground: Input<Field>,
    /// The biomes, whose sections give their rock's hardness.
    biomes: Option<Input<Weights>>,
    /// The rain, as a multiple of the usual. Where it is 0, no stream starts.
    #[setting(default = 1, min = 0, max = 100)]
    rain: Param,
    /// How fast streams cut, and without a `depth`, how far. At 0 nothing but `summit` changes the ground.
    #[setting(default = 1, min = 0, max = 100)]
    strength: f32,
    /// About how deep the largest valleys are cut in rock of hardness 1, in metres. One over the land's relief sets no limit, and wears the ridges down too.
    /// Without this, 14% of the relief times `strength`, and less where the land is gentle.
    #[setting(min = 0, max = 100000)]
    depth: Option<f32>,
    /// The share of the change that is made: none where it is 0, and all where it is 1.
    #[setting(default = 1, min = 0, max = 1)]
    mask: Param,
    /// Hard rock keeps its cliffs and has narrow, shallow valleys. A biome's own `hardness` multiplies this.
    #[setting(default = 1, min = 0.01, max = 1000)]
    hardness: Param,
    /// Beds that multiply the hardness where they are laid bare. Hard ones make caprock, cliffs and waterfalls.
    geology: Option<Geology>,
    /// How much soil creeps downhill, which rounds crests and closes small gullies. Over 0.3, it rounds whole hilltops.
    #[setting(default = 0.25, min = 0, max = 1)]
    creep: f32,
    /// The slope, in degrees, toward which hillsides steepen before they slide.
    #[setting(default = 42, min = 1, max = 89)]
    steepest: f32,
    /// How wide valley floors and fans grow, and how deep a hollow is filled: 12 m at 1.
    #[setting(default = 1, min = 0, max = 4)]
    deposition: f32,
    /// How many basins are scooped out of valley floors in each km² of land, for lakes to fill.
    #[setting(default = 0.3, min = 0, max = 10)]
    basins: f32,
    /// The high ground is raised or lowered until its top is this high, in metres.
    #[setting(min = -100000, max = 100000)]
    summit: Option<Range>,
    /// Metres between the spots at which it is worked out. Time and memory go with their number.
    #[setting(default = 8, min = 0.5, max = 10000)]
    resolution: f64,
}

/// How a biome's ground erodes.
#[settings]
pub(crate) struct ErosionSection {
    /// Hard rock keeps its cliffs and has narrow valleys. Without a section, 1.
    #[setting(default = 1, min = 0.01, max = 1000)]
    hardness: f32,
    /// In place of the stage's `creep`.
    #[setting(min = 0, max = 1)]
    creep: Option<f32>,
    /// In place of the stage's `steepest`.
    #[setting(min = 1, max = 89)]
    steepest: Option<f32>,
    /// In place of the stage's `summit`, in a world that has this biome. Of several, the highest counts.
    #[setting(min = -100000, max = 100000)]
    summit: Option<Range>,
    /// The metres by which all the land then sinks once it is eroded, so that the sea drowns its valleys.
    #[setting(default = 0, min = 0, max = 10000)]
    sinking: f32,
}

impl Stage for Erosion {
    type Output = (Field, Field, Field, Field, Weights);
    type Section = ErosionSection;

    const VERSION: Option<u32> = Some(3);
    const OUTPUTS: &'static [&'static str] = &["height", "flow", "sediment", "wetness", "biomes"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), None, None, None, Some(Role::Biomes)];

    fn build(mut self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = match &self.biomes {
            Some(biomes) => setup.legend(biomes),
            None => Legend::new(vec![Entry::new("land", Colour([0x9b, 0xad, 0x68]))])?,
        };
        let sections = setup.sections::<Self>(&legend)?;
        let summits = sections.iter().flatten().filter_map(|section| section.summit);
        self.summit = summits.max_by(|a, b| a.max.total_cmp(&b.max)).or(self.summit);
        let sinking = sections.iter().flatten().map(|section| section.sinking).fold(0.0, f32::max);
        let beds = self.geology.as_ref().map(|geology| geology.declare(setup, Reach::NONE)).transpose()?;
        let materials: Vec<Material> =
            sections.iter().map(|section| self.material(section.as_ref())).collect();
        setup
            .world()
            .check_region(self.resolution, MOST_CELLS / 4)
            .map_err(|error| error.at("resolution"))?;
        if self.summit.zip(setup.world().sea_level).is_some_and(|(summit, sea)| summit.min <= sea.into()) {
            return Err(Error::new("expected a height above the sea").at("summit"));
        }
        let ground = setup.read(&self.ground, Reach::NONE);
        let [rain, mask, hardness] = [&self.rain, &self.mask, &self.hardness].map(|param| setup.param(param));
        let biomes = self.biomes.as_ref().map(|biomes| setup.read(biomes, Reach::NONE));
        let seed = setup.seed();
        let sea = setup.world().sea_level.unwrap_or(f32::MIN);
        let own_legend = legend.clone();
        let (resolution, regions) =
            (self.resolution, setup.world().regions.map_or(0.0, |regions| regions.size()));
        let margin = (MARGIN_SHARE * regions).max(MIN_MARGIN_CELLS * resolution);
        let smoothed =
            if self.depth.is_some() && self.strength > 0.0 { mask } else { ParamHandle::Constant(0.0) };

        let job = Job::region(self.resolution, move |context| {
            let report = |share| context.progress(share);
            let progress = Progress::new(&report);
            let grid = context.grid();
            let biomes = match biomes {
                Some(biomes) => context.get(biomes).clone(),
                None => Weights::new(own_legend.clone(), Raster::new(grid, vec![Mix::default(); grid.len()])),
            };
            let hardness = context.field(hardness).map(|hardness| hardness.clamp(0.01, 1000.0));
            let softness = biomes.mean(|class| materials[usize::from(class)].softness);
            let mut terrain = Terrain {
                grid,
                heights: context.get(ground).to_vec(),
                sea,
                rain: context.field(rain).map(|rain| rain.clamp(0.0, 100.0)),
                mask: context.field(mask).map(|mask| mask.clamp(0.0, 1.0)),
                softness: softness.zip(&hardness, |softness, hardness| softness / hardness),
                creep: biomes.mean(|class| materials[usize::from(class)].creep),
                repose: biomes.mean(|class| materials[usize::from(class)].repose),
                beds: beds.as_ref().map(|(column, base)| (column.clone(), context.field(*base))),
                seed,
                simd: context.simd(),
            };
            let sediment = self.erode(&mut terrain, progress.part(0.0, 0.93))?;
            if sinking > 0.0 {
                terrain.heights.iter_mut().for_each(|height| *height -= sinking);
            }
            let (flow, sediment, wetness) = soil_maps(&terrain, &sediment, progress.part(0.93, 1.0))?;
            Ok((Field::new(grid, terrain.heights), flow, sediment, wetness, biomes))
        });
        Ok(job
            .with_legend(legend)
            .with_overlap(ground, margin, BAND_CELLS * resolution)
            .with_detail(0, ground, smoothed)
            .with_range(1, [0.0, 1.0])
            .with_range(2, [0.0, f32::MAX])
            .with_range(3, [0.0, 1.0]))
    }
}

/// One biome's values for the fields of a [`Terrain`] with these names.
struct Material {
    softness: f32,
    creep: f32,
    repose: f32,
}

impl Erosion {
    fn material(&self, section: Option<&ErosionSection>) -> Material {
        let steepest = section.and_then(|section| section.steepest).unwrap_or(self.steepest);
        Material {
            softness: 1.0 / section.map_or(1.0, |section| section.hardness),
            creep: section.and_then(|section| section.creep).unwrap_or(self.creep),
            repose: 1.0 / libm::tanf(steepest.to_radians()),
        }
    }

    /// Runs every step that changes the heights, and returns the sediment's depth.
    fn erode(&self, terrain: &mut Terrain, progress: Progress<'_>) -> Result<Field> {
        progress.at(0.0)?;
        let before = terrain.field();
        let draw = terrain.seed.key("summit").at(terrain.grid.x0, terrain.grid.y0).unit();
        let summit = self.summit.map(|range| range.at(draw) as f32);
        // Most of the lifting comes first, so that the new slopes are eroded too.
        if let Some(summit) = summit {
            terrain.raise_to(summit, if self.depth.is_some() { SUMMIT_OVERSHOOT } else { 1.0 });
        }
        let restraint = Restraint::new(terrain, self.depth, self.strength);
        progress.at(0.02)?;
        let cut = bedrock::erode(terrain, self.strength, restraint, progress.part(0.02, 0.62))?;
        progress.at(0.62)?;
        if let Some(summit) = summit {
            terrain.raise_to(summit, 1.0);
        }
        if restraint.depth == 0.0 {
            terrain.blend_with(&before, 1.0);
            return Ok(before.map(|_| 0.0));
        }

        progress.at(0.64)?;
        let sediment = alluvium::deposit(
            terrain,
            &cut,
            self.deposition,
            restraint.most_alluvium(),
            progress.part(0.64, 0.9),
        )?;
        progress.at(0.9)?;
        basins::scoop(terrain, self.basins, restraint.scale(), progress.part(0.9, 1.0))?;

        // A summit reshapes the land on purpose, so that is not held to a budget.
        let share = if summit.is_some() { 1.0 } else { restraint.affordable_share(terrain, &before) };
        terrain.blend_with(&before, share);
        Ok(sediment.zip(&terrain.mask, |sediment, mask| sediment * share * mask))
    }
}

/// The outputs `flow`, `sediment` and `wetness`. Each is blurred over a few cells, so that no single cell shows.
fn soil_maps(terrain: &Terrain, sediment: &Field, progress: Progress<'_>) -> Result<(Field, Field, Field)> {
    let blur = |field: &Field, cells: f64| blur_whole(field, cells * terrain.grid.step, terrain.simd);
    progress.at(0.0)?;
    let (flow, (log_slopes, sediment)) = rayon::join(
        || terrain.drained(&terrain.drainage(0)).map(soil::flow),
        || (terrain.slopes().map(soil::log_slope), blur(sediment, 2.0)),
    );
    progress.at(0.75)?;
    let index = flow.zip(&log_slopes, soil::wetness_index);
    let (wetness, flow) =
        rayon::join(|| blur(&index, 4.0).map(soil::wetness), || blur(&flow, 2.0).map(|flow| flow.min(1.0)));
    Ok((flow, sediment, wetness))
}
