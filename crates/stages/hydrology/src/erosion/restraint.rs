//! How far erosion may go.
//!
//! Left to find its balance, stream power takes a quarter off real mountains, which are in balance already. So the cut is
//! capped. The cap grows downstream with the fourth root of the drained area, which leaves crests where they are and keeps
//! every valley draining. All goes by the land's relief, so that a plain is treated as gently as a range. By default
//! it goes by the slopes nearby too, so that a plateau or a valley's floor stays one.

use ecotone_core::Field;
use ecotone_sampling::blur_whole;

use crate::erosion::terrain::Terrain;

/// The deepest valley by default, as a share of the relief.
const USUAL_DEPTH: f32 = 0.14;
/// The most that the land moves by default, on average, as a share of the relief.
const BUDGET: f32 = 0.025;
/// By default, no valley is deeper than the land around it falls over this many metres.
const DEPTH_PER_SLOPE: f32 = 220.0;
/// The radius over which that slope is averaged, in metres.
const SLOPE_RADIUS: f64 = 160.0;
/// The square metres that must drain through a valley for it to be cut to the full depth.
const FULL_AREA: f32 = 1e6;
/// The most times that soft rock deepens a valley.
const MAX_DEEPENING: f32 = 2.0;
/// Where valleys are at least this many metres deep, basins and swells have their full size.
const FULL_SCALE_DEPTH: f32 = 18.0;
/// The share of the depth by which floors and fans may move the ground.
const ALLUVIUM_SHARE: f32 = 0.25;
/// More metres than any ground is high.
const NO_LIMIT: f32 = 1e6;

#[derive(Clone, Copy)]
pub(crate) struct Restraint {
    /// Of the deepest valley, in metres.
    pub(crate) depth: f32,
    /// The metres that even a crest may lose. They reach the relief as the depth does.
    crests: f32,
    /// The most metres that the land may move on average.
    budget: f32,
    /// The most metres that may be cut for each unit of the slope nearby.
    per_slope: Option<f32>,
}

impl Restraint {
    /// From the stage's settings of these names.
    pub(crate) fn new(terrain: &Terrain, depth: Option<f32>, strength: f32) -> Self {
        let land = || terrain.heights.iter().map(|height| height.max(terrain.sea));
        let relief = land().fold(f32::MIN, f32::max) - land().fold(f32::MAX, f32::min);
        let budget = if depth.is_some() { NO_LIMIT } else { BUDGET * strength * relief };
        let per_slope = depth.is_none().then_some(DEPTH_PER_SLOPE * strength);
        match depth.unwrap_or(USUAL_DEPTH * strength * relief) {
            depth if depth * strength * relief == 0.0 => Self { depth: 0.0, crests: 0.0, budget, per_slope },
            depth if depth >= relief => Self { depth: NO_LIMIT, crests: NO_LIMIT, budget, per_slope },
            depth => Self { depth, crests: depth * (depth / relief) * (depth / relief), budget, per_slope },
        }
    }

    /// The most metres that may be cut where some square metres drain through rock of some softness.
    #[inline(always)]
    pub(crate) fn deepest(&self, drained: f32, softness: f32) -> f32 {
        let size = (drained / FULL_AREA).min(1.0).sqrt().sqrt();
        (self.depth * size * softness.sqrt().min(MAX_DEEPENING)).max(self.crests)
    }

    /// The most metres that may be cut at each cell of an uneroded terrain, whatever drains through it.
    pub(crate) fn ceilings(&self, terrain: &Terrain) -> Field {
        match self.per_slope {
            Some(metres) => {
                blur_whole(&terrain.slopes(), SLOPE_RADIUS, terrain.simd).map(|slope| metres * slope)
            }
            None => terrain.mask.map(|_| NO_LIMIT),
        }
    }

    /// The most metres by which floors and fans may move the ground, if there is a limit.
    pub(crate) fn most_alluvium(&self) -> Option<f32> {
        (self.depth < NO_LIMIT).then_some(ALLUVIUM_SHARE * self.depth)
    }

    /// The share of their full size that basins and swells have.
    pub(crate) fn scale(&self) -> f32 {
        (self.depth / FULL_SCALE_DEPTH).min(1.0)
    }

    /// The share of the land's change since `before` that is within the budget.
    pub(crate) fn affordable_share(&self, terrain: &Terrain, before: &Field) -> f32 {
        let land = before.values().zip(&terrain.heights).filter(|(before, _)| *before >= terrain.sea);
        let (sum, count) = land.fold((0.0, 0.0), |(sum, count), (before, after)| {
            (sum + f64::from((after - before).abs()), count + 1.0)
        });
        let mean = (sum / f64::max(count, 1.0)) as f32;
        if mean > self.budget { self.budget / mean } else { 1.0 }
    }
}
