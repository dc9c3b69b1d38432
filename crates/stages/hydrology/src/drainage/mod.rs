//! The `Drainage` stage: rivers of any length, from bounded neighbourhoods.
//!
//! It is a cascade of tiled levels, each with half the step of the last. At the coarsest, the sea is never many cells away.
//! Each finer one keeps all the streams that it is handed, so those still reach the sea, and its own need only reach them.
//!
//! A [`level`] redraws the coarser one's [`link`]s in [`course`], with an eye to [`crowding`], puts [`lakes`] on some, mends the [`coast`], and cuts their [`valleys`]. It then
//! finds the [`runoff`] of the new slopes to their [`outlets`], and hands that on as new [`streams`]. Readers get its
//! [`outputs`]. All of it measures within a [`frame`], so that tiles agree to the bit.

mod coast;
mod course;
mod crowding;
mod frame;
mod lakes;
mod level;
mod link;
mod outlets;
mod outputs;
mod runoff;
mod streams;
mod valleys;

use std::sync::Arc;

use ecotone_core::math::libm;
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Grid, Handle, Input, Job, Key, Legend, Param, ParamHandle, Reach,
    Result, Role, Setup, Stage, Tiles, WorldInfo, settings,
};
use frame::Frame;
use level::{FIRST_HALO, Given, HALO, Legacy, Level, Rules};
use link::{Channel, WIDEST};

/// The cells along a tile's side. Larger tiles waste less on their halos, and make the first one slower.
const TILE: usize = 64;
/// The widest basin is about this many of the coarsest level's cells across.
const BASIN_CELLS: f64 = 16.0;
/// There are at least this many levels, since only the second has any valley, and at most this many.
const LEVELS: [u32; 2] = [3, 24];

/// Drains any rough ground, finite, endless or wrapping: it cuts valleys, and gives their rivers and lakes.
///
/// It does the work of `Erosion` and `Rivers`, with the same outputs, and needs no regions. The coast stays where it is, and the
/// land about as high. A river never rises or shrinks downstream, and ends in the sea, a lake or a finite world's edge. Long ones
/// come in pieces. At a coarser step it gives the same land with its larger rivers, at that step's cost.
///
/// It reads its inputs at every step from `resolution` up to a sixteenth of `basin`, over some 200 samples of each. So give it
/// noise, formulas, maps and biomes' `Profiles`, and no region stage of an endless world.
#[settings]
pub(crate) struct Drainage {
    /// The heights to follow, with each biome's own relief.
    ground: Input<Field>,
    /// The rain, as a multiple of the usual. A river's discharge is the area that it drains, weighted by this. Under a half, fewer
    /// rivers run through lakes; under a quarter, none do, and some end in them.
    #[setting(default = 1, min = 0, max = 100)]
    rain: Param,
    /// Hard rock has shallow valleys, so it stands as plateaus.
    #[setting(default = 1, min = 0.01, max = 1000)]
    hardness: Param,
    /// How deep valleys are cut. High and sloping ground gets deeper ones than a plain does.
    #[setting(default = 1, min = 0, max = 10)]
    strength: f32,
    /// The slope, in degrees, toward which hillsides steepen before they slide.
    #[setting(default = 35, min = 1, max = 80)]
    steepest: f32,
    /// About the metres across the widest basin. Land that is further than that from any sea drains to inland ones.
    #[setting(default = 500000, min = 100, max = 10000000)]
    basin: f64,
    /// The km² that must drain through a spot for a river to start there.
    #[setting(default = 0.4, min = 0.0001, max = 10000000)]
    source: f32,
    /// The width of a river that drains 1 km², in metres. It grows with the square root of the discharge, toward 500 m.
    #[setting(default = 4, min = 0.1, max = 100)]
    width: f32,
    /// The depth of that river, in metres. It grows with the discharge to the power of 0.3.
    #[setting(default = 0.6, min = 0.05, max = 50)]
    depth: f32,
    /// How widely rivers swing where they fall gently; 0 is not at all.
    #[setting(default = 1, min = 0, max = 2)]
    meander: f32,
    /// How many lakes there are, as a multiple of the usual.
    #[setting(default = 1, min = 0, max = 10)]
    lakes: f32,
    /// The km² of usual rain that each km² of lake loses to the air. It sizes the lakes that have no outlet.
    #[setting(default = 6, min = 0.01, max = 10000)]
    evaporation: f32,
    /// Metres between the spots of its finest level. The smallest valleys are some six of them apart.
    #[setting(default = 16, min = 0.5, max = 10000)]
    resolution: f64,
}

/// The stage, ready to run.
struct Cascade {
    ground: Handle<Field>,
    rain: ParamHandle,
    hardness: ParamHandle,
    strength: f32,
    rules: Rules,
    world: WorldInfo,
    key: Key,
    legend: Legend,
}

impl Stage for Drainage {
    type Output = outputs::Outputs;
    type Section = ();

    const VERSION: Option<u32> = Some(2);
    const OUTPUTS: &'static [&'static str] = &["height", "flow", "sediment", "wetness", "rivers", "lakes"];
    const ROLES: &'static [Option<Role>] =
        &[Some(Role::Ground), None, None, None, Some(Role::Rivers), Some(Role::Rivers)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let world = setup.world();
        let step = world.fit(self.resolution);
        let basin =
            world.bounds.map_or(self.basin, |bounds| self.basin.min(bounds.width().max(bounds.height())));
        let levels = (LEVELS[0]..LEVELS[1])
            .find(|levels| BASIN_CELLS * step * f64::from(1_u32 << levels) > 1.5 * basin);
        let levels = levels.unwrap_or(LEVELS[1]);
        // Every level must divide a wrapping world, and its rivers are only as long as the coarsest that does allows.
        let [coarsest, wanted] =
            [world.fit(f64::from(1_u32 << (levels - 1)) * step), f64::from(1_u32 << (levels - 1)) * step];
        if coarsest < wanted / 2.0 {
            return Err(Error::new(format!(
                "each side that wraps must be a multiple of {} m, for basins of this size; or lower this to {}",
                wanted / 2.0,
                2.0 * BASIN_CELLS * coarsest
            ))
            .at("basin"));
        }
        let tiles = Tiles::new(step, TILE).with_levels(levels).with_halo(HALO).with_first_halo(FIRST_HALO);

        let legend =
            Legend::new(["river", "lake"].map(|name| Entry::new(name, Colour([0x37, 0x87, 0xa8]))).into())?;
        let channel =
            Channel { source: self.source, width: self.width, depth: self.depth, meander: self.meander };
        let steepest = libm::tanf(self.steepest.to_radians());
        let cascade = Arc::new(Cascade {
            ground: setup.read(&self.ground, Reach::NONE),
            rain: setup.param(&self.rain),
            hardness: setup.param(&self.hardness),
            strength: self.strength,
            rules: Rules { channel, steepest, lakes: self.lakes, evaporation: self.evaporation },
            world,
            key: setup.seed().key("streams"),
            legend: legend.clone(),
        });
        let own = Arc::clone(&cascade);
        let job = Job::cascade(
            tiles.with_overhang(f64::from(WIDEST) / 2.0),
            move |context, coarser| own.hand_on(context, coarser),
            move |context, coarser| cascade.give(context, coarser),
        );
        Ok(job
            .with_legend(legend)
            .with_range(1, [0.0, 1.0])
            .with_range(2, [0.0, f32::MAX])
            .with_range(3, [0.0, 1.0]))
    }
}

impl Cascade {
    fn hand_on(&self, context: &Context<'_>, coarser: &[&Legacy]) -> Result<Legacy> {
        let (frame, given) = self.given(context)?;
        Ok(match given.is_open_sea(&frame, coarser) {
            true => Legacy::of_open_sea(&frame, &given),
            false => Level::new(&frame, &self.rules, given, coarser, context.simd()).hand_on(&self.rules),
        })
    }

    fn give(&self, context: &Context<'_>, coarser: &[&Legacy]) -> Result<outputs::Outputs> {
        let (frame, given) = self.given(context)?;
        if given.is_open_sea(&frame, coarser) {
            return Ok(outputs::of_open_sea(&frame, &given, &self.legend));
        }
        let level = Level::new(&frame, &self.rules, given, coarser, context.simd());
        Ok(outputs::of(&level, &self.rules.channel, &self.legend, context.simd()))
    }

    fn given(&self, context: &Context<'_>) -> Result<(Frame, Given)> {
        let (grid, tile) = (context.grid(), context.tile().ok_or_else(|| Error::new("it runs on tiles"))?);
        let frame = Frame::new(grid, Grid::within(tile.area, grid.step), tile.level, self.world, self.key);
        let given = Given {
            ground: context.get(self.ground).map(|height| height.clamp(-1e7, 1e7)).into_vec(),
            rain: context.field(self.rain).map(|rain| rain.clamp(0.0, 100.0)).into_vec(),
            softness: context
                .field(self.hardness)
                .map(|hardness| self.strength / hardness.clamp(0.01, 1000.0))
                .into_vec(),
        };
        Ok((frame, given))
    }
}
