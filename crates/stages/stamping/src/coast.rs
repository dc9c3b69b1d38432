//! The sea border of a finite world.

use ecotone_core::math::smoothstep;
use ecotone_core::{Error, Field, Grid, Raster, Rect, Result, Seed, Simd, WorldInfo, settings};
use ecotone_sampling::{Fractal, Noise};

use crate::relief::{fourth_power, fourth_root};

/// A coast with bays, headlands and islets, and open sea along the world's edge.
#[settings]
pub(crate) struct Coast {
    /// About how much of the world is land.
    #[setting(default = 0.5, min = 0.05, max = 0.7)]
    land: f32,
    /// How far the coast strays from an oval; 0 leaves it smooth.
    #[setting(default = 1, min = 0, max = 3)]
    ragged: f32,
    /// The depth of the open sea, in metres.
    #[setting(default = 60, min = 1, max = 20000)]
    depth: f32,
}

pub(crate) struct Island {
    coast: Coast,
    bounds: Rect,
    sea_level: f32,
    warps: [Noise; 2],
    outline: Noise,
    /// The outline's finer octaves, which shape the shore but leave the stamps alone.
    fretting: Noise,
    inlets: Noise,
    /// The size of the oval that gives this seed the wanted share of land.
    radius: f32,
}

impl Island {
    pub(crate) fn new(coast: &Coast, world: WorldInfo, seed: Seed) -> Result<Self> {
        let bounds = world
            .bounds
            .filter(|_| !world.wrap.any())
            .ok_or_else(|| Error::new("an endless or wrapping world has no edge to put a coast on"))?;
        let sea_level =
            world.sea_level.ok_or_else(|| Error::new("a coast needs a sea; give `world` a `sea_level`"))?;
        // Lengths are shares of this, so that any size of world looks alike.
        let half = bounds.width().min(bounds.height()) / 2.0;
        let mut island = Self {
            radius: 0.0,
            coast: coast.clone(),
            bounds,
            sea_level,

            warps: ["east", "north"].map(|axis| Noise::fbm(seed.key(axis), half * 0.9, 3)),
            outline: Noise::fbm(seed.key("outline"), half * 0.55, 2),
            fretting: Noise::new(seed.key("fretting"), half * 0.14, 4, 2.03, 0.52, Fractal::Fbm),
            inlets: Noise::fbm(seed.key("inlets"), half * 0.8, 4),
        };
        let grid = Grid::within(bounds, (bounds.width() * bounds.height()).sqrt() / 48.0);
        // A binary search, one bit of the radius at a time.
        for change in (0..9).map(|bit| 1.0 / (1 << bit) as f32) {
            island.radius += change;
            let land =
                island.inland(grid, Simd::BASELINE).values().filter(|(_, inland)| *inland > 0.0).count();
            if land as f32 > coast.land * grid.len() as f32 {
                island.radius -= change;
            }
        }
        Ok(island)
    }

    /// Roughly how far each spot is from the shore, as a share of the island's radius. The sea is below 0.
    /// The first value follows the broad outline, and the second adds inlets and coves.
    fn inland(&self, grid: Grid, simd: Simd) -> Raster<(f32, f32)> {
        let ragged = self.coast.ragged;
        let noises = [&self.warps[0], &self.warps[1], &self.outline, &self.fretting, &self.inlets]
            .map(|noise| noise.field(grid, simd));
        let across: Vec<f32> =
            (0..grid.width).map(|column| (2.0 * grid.x(column) / self.bounds.x1 - 1.0) as f32).collect();
        Raster::from_rows(grid, |number, row| {
            let v = (2.0 * grid.y(number) / self.bounds.y1 - 1.0) as f32;
            let [east, north, outline, fretting, inlets] = noises.each_ref().map(|noise| noise.row(number));
            for (column, (inland, u)) in row.iter_mut().zip(&across).enumerate() {
                let (warped_u, warped_v) =
                    (u + 0.3 * ragged * east[column], v + 0.3 * ragged * north[column]);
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
