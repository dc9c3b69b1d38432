//! The `Erosion` stage, which shapes a whole region at once, and `Gullies`, which adds what is finer.

mod alluvium;
mod bedrock;
mod gullies;
mod land;

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Colour, Entry, Error, Field, Input, Job, Legend, Mix, Param, Range, Raster, Reach, Result, Setup, Stage,
    Weights, register_stage, settings,
};
use ecotone_drainage::MOST_CELLS;
use ecotone_sampling::blur_whole;
use land::Land;

/// Cuts valleys by stream power, rounds slopes by creep, and lays sediment in valley floors, fans and hollows.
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
    /// How deep the valleys are cut; 0 is not at all.
    #[setting(default = 1, min = 0, max = 100)]
    strength: f32,
    /// How much soil creeps downhill, which rounds crests and closes small gullies.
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
}

impl Stage for Erosion {
    type Output = (Field, Field, Field, Field, Weights);
    type Section = ErosionSection;

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "flow", "sediment", "wetness", "biomes"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = match &self.biomes {
            Some(biomes) => setup.legend(biomes),
            None => Legend::new(vec![Entry::new("land", Colour([0x9b, 0xad, 0x68]))])?,
        };
        let rock = |section: Option<ErosionSection>| {
            let (hardness, creep, steepest) =
                section.map_or((1.0, None, None), |it| (it.hardness, it.creep, it.steepest));
            [
                1.0 / hardness,
                creep.unwrap_or(self.creep),
                1.0 / libm::tanf(steepest.unwrap_or(self.steepest).to_radians()),
            ]
        };
        let rocks: Vec<[f32; 3]> = setup.sections::<Self>(&legend)?.into_iter().map(rock).collect();
        setup
            .world()
            .check_region(self.resolution, MOST_CELLS / 4)
            .map_err(|error| error.at("resolution"))?;
        if self.summit.zip(setup.world().sea_level).is_some_and(|(summit, sea)| summit.min <= sea.into()) {
            return Err(Error::new("expected a height above the sea").at("summit"));
        }
        let (ground, rain) = (setup.read(&self.ground, Reach::NONE), setup.param(&self.rain));
        let biomes = self.biomes.as_ref().map(|biomes| setup.read(biomes, Reach::NONE));
        let (seed, sea, own_legend) = (setup.seed(), setup.world().sea_level, legend.clone());

        let job = Job::region(self.resolution, move |context| {
            let (grid, simd) = (context.grid(), context.simd());
            let biomes = biomes.map_or_else(
                || Weights::new(own_legend.clone(), Raster::new(grid, vec![Mix::default(); grid.len()])),
                |biomes| context.get(biomes).clone(),
            );
            let [softness, creep, repose] =
                [0, 1, 2].map(|part| biomes.mean(|class| rocks[usize::from(class)][part]));
            let mut land = Land {
                grid,
                heights: context.get(ground).to_vec(),
                sea: sea.unwrap_or(f32::MIN),
                rain: context.field(rain).map(|rain| rain.clamp(0.0, 100.0)),
                softness,
                creep,
                repose,
                seed,
                simd,
            };
            let summit =
                self.summit.map(|range| range.at(seed.key("summit").at(grid.x0, grid.y0).unit()) as f32);
            // Most of the lifting comes first, so that the new slopes are eroded too.
            summit.inspect(|summit| land.raise_to(*summit, 1.2));
            let cut = bedrock::erode(&mut land, self.strength);
            summit.inspect(|summit| land.raise_to(*summit, 1.0));
            let sediment = alluvium::lay(&mut land, &cut, self.deposition);
            alluvium::scoop_basins(&mut land, self.basins);

            let soft = |field: &Field, cells: f64| blur_whole(field, cells * grid.step, simd);
            // 100 m² to 10 km² are 11.5 natural logarithms.
            let flow = || land.drained(&land.drainage(0)).map(|area| libm::logf(1.0 + area / 100.0) / 11.5);
            let rest = || (land.slopes().map(|slope| libm::logf(slope + 0.02)), soft(&sediment, 2.0));
            let (flow, (slopes, sediment)) = rayon::join(flow, rest);
            // The topographic wetness index: the logarithm of the area drained over the slope.
            let wetness = flow.zip(&slopes, |flow, slope| 11.5 * flow - slope);
            let (wetness, flow) = rayon::join(
                || soft(&wetness, 4.0).map(|index| 0.02 + 0.96 * smoothstep(0.0, 8.0, index)),
                || soft(&flow, 2.0).map(|flow| flow.min(1.0)),
            );
            Ok((Field::new(grid, land.heights), flow, sediment, wetness, biomes))
        });
        Ok(job.with_legend(legend))
    }
}

register_stage!(replaceable: Erosion, gullies::Gullies);
