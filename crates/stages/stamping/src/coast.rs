//! The sea border of a finite world, or of each region of an endless one.

use ecotone_core::math::smoothstep;
use ecotone_core::{Error, Field, Grid, Range, Raster, Rect, Result, Seed, Simd, WorldInfo, settings};
use ecotone_sampling::{Fractal, Noise};

use crate::relief::{fourth_power, fourth_root};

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

/// Beyond this share of its region's longer side, an island leaves the sea at its full depth.
const SHELF: f64 = 0.04;

pub(crate) struct Islands {
    coast: Coast,
    world: WorldInfo,
    sea_level: f32,
    seed: Seed,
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
        Ok(Self { coast: coast.clone(), world, sea_level, seed })
    }

    /// See [`Island::inland`]. Each spot goes by the island that it is nearest to being on.
    fn inland(&self, grid: Grid, simd: Simd) -> Raster<(f32, f32)> {
        let Some(regions) = self.world.regions else {
            return Island::new(&self.coast, self.world.extent(), self.seed, false).inland(grid, simd);
        };
        let mut inland = vec![(-1.0, -1.0); grid.len()];
        for bounds in regions.over(grid.area().grow(2.0 * SHELF * regions.size())) {
            let near = bounds.grow(SHELF * bounds.width().max(bounds.height()));
            let part = Grid::within(near, grid.step).intersect(grid);
            if part.is_empty() {
                continue;
            }
            let own = Island::new(&self.coast, bounds, self.seed.child(&bounds.to_string()), true)
                .inland(part, simd);
            for (at, (broad, rough)) in own.values().enumerate() {
                let held = &mut inland
                    [grid.index(part.x0 + (at % part.width) as i64, part.y0 + (at / part.width) as i64)];
                *held = (broad.max(held.0), rough.max(held.1));
            }
        }
        Raster::new(grid, inland)
    }

    /// The ground, from the biomes' base and the stamps' relief.
    ///
    /// The base sinks to the shore, but the stamps last beyond it, where they stand as headlands and islets.
    pub(crate) fn ground(&self, base: &Field, relief: &Field, simd: Simd) -> Field {
        base.zip(relief, |base, relief| (base, relief)).zip(
            &self.inland(base.grid(), simd),
            |(base, relief), (broad, inland)| {
                let sea_floor =
                    0.12 * smoothstep(0.015, -0.08, inland) + 0.88 * smoothstep(-0.02, -0.5, inland);
                // The small rise makes a beach even where the base is at sea level.
                let rise =
                    smoothstep(-0.015, 0.2, inland) * smoothstep(-0.1, 0.3, broad) * (base - self.sea_level)
                        + 1.2 * smoothstep(-0.01, 0.02, inland);
                self.sea_level - self.coast.depth * sea_floor
                    + rise
                    + relief
                        * smoothstep(
                            -0.14,
                            0.32,
                            broad + 0.5 * (inland - broad) * smoothstep(0.15, -0.05, broad),
                        )
            },
        )
    }
}

struct Island {
    ragged: f32,
    bounds: Rect,
    /// The oval's middle, as a share of the way to the edges, and how far it leans.
    pose: [f32; 3],
    warps: [Noise; 2],
    outline: Noise,
    /// The outline's finer octaves, which shape the shore but leave the stamps alone.
    fretting: Noise,
    inlets: Noise,
    /// The size of the oval that gives this seed the wanted share of land.
    radius: f32,
}

impl Island {
    /// One of many is `askew`, or they would stand in rows.
    fn new(coast: &Coast, bounds: Rect, seed: Seed, askew: bool) -> Self {
        let land = coast.land.at(seed.key("land").unit()) as f32;
        let room = if askew { (0.85 - 1.13 * land.sqrt()).max(0.0) } else { 0.0 };
        let most = [room, room, if askew { 0.6 } else { 0.0 }];
        // Lengths are shares of this, so that any size of world looks alike.
        let half = bounds.width().min(bounds.height()) / 2.0;
        let mut island = Self {
            radius: 0.0,
            pose: [0, 1, 2].map(|part| most[part] * (2.0 * seed.key("pose").with(part as u64).unit() - 1.0)),
            ragged: coast.ragged,
            bounds,
            warps: ["east", "north"].map(|axis| Noise::fbm(seed.key(axis), half * 0.9, 3)),
            outline: Noise::fbm(seed.key("outline"), half * 0.55, 2),
            fretting: Noise::new(seed.key("fretting"), half * 0.14, 4, 2.03, 0.52, Fractal::Fbm),
            inlets: Noise::fbm(seed.key("inlets"), half * 0.8, 4),
        };
        let grid = Grid::within(bounds, (bounds.width() * bounds.height()).sqrt() / 48.0);
        let wanted = land * grid.len() as f32;
        // A binary search, one bit of the radius at a time.
        for change in (0..9).map(|bit| 1.0 / (1 << bit) as f32) {
            island.radius += change;
            if island.inland(grid, Simd::BASELINE).values().filter(|(_, inland)| *inland > 0.0).count() as f32
                > wanted
            {
                island.radius -= change;
            }
        }
        island
    }

    /// Roughly how far each spot is from the shore, as a share of the island's radius. The sea is below 0.
    /// The first value follows the broad outline, and the second adds inlets and coves.
    fn inland(&self, grid: Grid, simd: Simd) -> Raster<(f32, f32)> {
        let ragged = self.ragged;
        let noises = [&self.warps[0], &self.warps[1], &self.outline, &self.fretting, &self.inlets]
            .map(|noise| noise.field(grid, simd));
        let across: Vec<f32> = (0..grid.width)
            .map(|column| (2.0 * (grid.x(column) - self.bounds.x0) / self.bounds.width() - 1.0) as f32)
            .collect();
        Raster::from_rows(grid, |number, row| {
            let v = (2.0 * (grid.y(number) - self.bounds.y0) / self.bounds.height() - 1.0) as f32;
            let [east, north, outline, fretting, inlets] = noises.each_ref().map(|noise| noise.row(number));
            for (column, (inland, u)) in row.iter_mut().zip(&across).enumerate() {
                let (warped_u, warped_v) =
                    (u + 0.3 * ragged * east[column], v + 0.3 * ragged * north[column]);
                let (off_u, off_v) = (warped_u - self.pose[0], warped_v - self.pose[1]);
                let (warped_u, warped_v) =
                    (off_u + 0.5 * self.pose[2] * off_v, off_v + 0.5 * self.pose[2] * off_u);
                let oval = self.radius - (warped_u * warped_u + warped_v * warped_v).sqrt();
                // Toward the edge, the outline sinks along a rounded square, keeping its bends.
                let edge = smoothstep(0.72, 1.12, fourth_root(fourth_power(*u) + fourth_power(v)));
                let broad = oval + 0.34 * ragged * outline[column] * smoothstep(0.9, 0.3, oval)
                    - edge * edge * (0.35 + 0.3 * ragged);
                // Inlets follow the noise's zero line, and narrow to nothing inland.
                let inlet = smoothstep(0.26, 0.0, inlets[column].abs()) * smoothstep(0.42, 0.0, broad);
                let rough = broad + ragged * (0.11 * fretting[column] - 0.24 * inlet);
                let limit = 5.0 * (0.96 - u.abs().max(v.abs()));
                *inland = (broad.min(limit), rough.min(limit));
            }
        })
    }
}
