//! The sea border of a finite world, or of each region of an endless one.
//!
//! The ground is a function of how far [inland](Inland) it is, in an island's own units. Each ramp below gives the
//! distances at which something starts and is complete. They were tuned by eye.

use ecotone_core::math::smoothstep;
use ecotone_core::{Error, Field, Grid, Range, Rect, Result, Seed, Simd, WorldInfo, settings};

use crate::island::{Inland, Island};

/// A coast with bays, headlands and islets, and open sea along the edge of the world or of each region.
#[settings]
pub(crate) struct Coast {
    /// About how much of the world is land. Each region draws its share from a range.
    #[setting(default = 0.5, min = 0.01, max = 0.7)]
    land: Range,
    /// How far the coast strays from an oval; 0 leaves it smooth.
    #[setting(default = 1, min = 0, max = 3)]
    ragged: f32,
    /// The depth of the open sea, in metres.
    #[setting(default = 60, min = 1, max = 20000)]
    depth: f32,
}

impl Coast {
    fn island(&self, bounds: Rect, seed: Seed, askew: bool) -> Island {
        let land = self.land.at(seed.key("land").unit()) as f32;
        Island::new(land, self.ragged, bounds, seed, askew)
    }
}

/// Beyond this share of its region's longer side, an island leaves the sea at its full depth.
const SHELF: f64 = 0.04;
/// The sea deepens in two steps: the shallows, and the slope beyond. These are their shares of its depth.
const SHALLOWS_DEPTH: f32 = 0.12;
const SLOPE_DEPTH: f32 = 0.88;
const SHALLOWS: Ramp = Ramp(0.015, -0.08);
const SLOPE: Ramp = Ramp(-0.02, -0.5);
/// The metres of a small rise, which makes a beach even where the base is at sea level.
const BEACH_HEIGHT: f32 = 1.2;
const BEACH: Ramp = Ramp(-0.01, 0.02);
/// The base rises from the detailed shore, and more slowly from the broad one.
const BASE_FROM_SHORE: Ramp = Ramp(-0.015, 0.2);
const BASE_FROM_OUTLINE: Ramp = Ramp(-0.1, 0.3);
/// The stamps start out at sea.
const STAMPS: Ramp = Ramp(-0.14, 0.32);
/// Inland they go by the broad outline, so that no inlet slices a mountain. Seaward, the details count for half.
const STAMP_DETAIL: Ramp = Ramp(0.15, -0.05);

/// A smooth step from 0 at the first distance to 1 at the second.
struct Ramp(f32, f32);

impl Ramp {
    #[inline(always)]
    fn at(self, inland: f32) -> f32 {
        smoothstep(self.0, self.1, inland)
    }
}

pub(crate) struct Islands {
    coast: Coast,
    world: WorldInfo,
    sea_level: f32,
    seed: Seed,
    /// A finite world's island.
    only: Option<Island>,
}

impl Islands {
    pub(crate) fn new(coast: &Coast, world: WorldInfo, seed: Seed) -> Result<Self> {
        if world.wrap.any() || (world.bounds.is_none() && world.regions.is_none()) {
            return Err(Error::new(
                "a coast needs an edge, which a wrapping world lacks, and an endless one without `regions`",
            ));
        }
        let sea_level =
            world.sea_level.ok_or_else(|| Error::new("a coast needs a sea; give `world` a `sea_level`"))?;
        let only = world.regions.is_none().then(|| coast.island(world.extent(), seed, false));
        Ok(Self { coast: coast.clone(), world, sea_level, seed, only })
    }

    /// Each sample goes by the island that it is nearest to being on.
    fn inland(&self, grid: Grid, simd: Simd) -> Inland {
        if let Some(island) = &self.only {
            return island.inland(grid, simd);
        }
        let mut broad = vec![-1.0; grid.len()];
        let mut detailed = vec![-1.0; grid.len()];
        let around = self
            .world
            .regions
            .iter()
            .flat_map(|regions| regions.over(grid.area().grow(2.0 * SHELF * regions.size())));
        for bounds in around {
            let near = bounds.grow(SHELF * bounds.width().max(bounds.height()));
            let part = Grid::within(near, grid.step).intersect(grid);
            if part.is_empty() {
                continue;
            }
            let island = self.coast.island(bounds, self.seed.child(&bounds.to_string()), true);
            let own = island.inland(part, simd);
            raise_to(&mut broad, grid, &own.broad);
            raise_to(&mut detailed, grid, &own.detailed);
        }
        Inland { broad: Field::new(grid, broad), detailed: Field::new(grid, detailed) }
    }

    /// The ground, from the biomes' base and the stamps' relief.
    ///
    /// The base sinks to the shore, but the stamps last beyond it, where they stand as headlands and islets.
    pub(crate) fn ground(&self, base: &Field, relief: &Field, simd: Simd) -> Field {
        let inland = self.inland(base.grid(), simd);
        let sea_level = self.sea_level;
        let depth = self.coast.depth;
        Field::combine(
            [base, relief, &inland.broad, &inland.detailed],
            simd,
            #[inline(always)]
            |[base, relief, broad, detailed]| {
                let sunk = SHALLOWS_DEPTH * SHALLOWS.at(detailed) + SLOPE_DEPTH * SLOPE.at(detailed);
                let base = BASE_FROM_SHORE.at(detailed) * BASE_FROM_OUTLINE.at(broad) * (base - sea_level);
                let land = base + BEACH_HEIGHT * BEACH.at(detailed);
                let stamps_inland = broad + 0.5 * (detailed - broad) * STAMP_DETAIL.at(broad);
                sea_level - depth * sunk + land + relief * STAMPS.at(stamps_inland)
            },
        )
    }
}

/// Raises a grid's `values` to those of a field on a part of it.
fn raise_to(values: &mut [f32], grid: Grid, field: &Field) {
    let part = field.grid();
    for row in 0..part.height {
        let values = &mut values[grid.index(part.x0, part.y0 + row as i64)..];
        values.iter_mut().zip(field.row(row)).for_each(|(value, own)| *value = own.max(*value));
    }
}
