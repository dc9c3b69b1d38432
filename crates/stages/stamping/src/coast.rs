//! The sea border of a finite world.

use ecotone_core::math::smoothstep;
use ecotone_core::{Error, Field, Rect, Result, Seed, Simd, WorldInfo, settings};
use ecotone_sampling::{Fractal, Noise};

/// A coast with bays, headlands and islets, and open sea along the world's edge.
#[settings]
pub(crate) struct Coast {
    /// About how much of the world is land.
    #[setting(default = 0.55, min = 0.05, max = 0.75)]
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
    /// Half the world's shorter side, in metres. Lengths here are shares of it, so any size of world looks alike.
    half: f32,
    warps: [Noise; 2],
    outline: Noise,
    inlets: Noise,
}

impl Island {
    pub(crate) fn new(coast: &Coast, world: WorldInfo, seed: Seed) -> Result<Self> {
        let bounds =
            world.bounds.ok_or_else(|| Error::new("an endless world has no edge to put a coast on"))?;
        let sea_level =
            world.sea_level.ok_or_else(|| Error::new("a coast needs a sea; give `world` a `sea_level`"))?;
        let half = bounds.width().min(bounds.height()) / 2.0;
        Ok(Self {
            coast: coast.clone(),
            bounds,
            sea_level,
            half: half as f32,
            warps: ["east", "north"].map(|axis| Noise::fbm(seed.key(axis), half * 0.9, 3)),
            outline: Noise::new(seed.key("outline"), half * 0.5, 7, 2.03, 0.55, Fractal::Fbm),
            inlets: Noise::fbm(seed.key("inlets"), half * 0.7, 4),
        })
    }

    /// The ground, from the biomes' base and the stamps' relief.
    ///
    /// The base sinks to the shore, but the stamps last well beyond it, where they stand as headlands and islets.
    pub(crate) fn ground(&self, base: &Field, relief: &Field, simd: Simd) -> Field {
        let (grid, Coast { land, ragged, depth }) = (base.grid(), &self.coast);
        let [east, north, outline, inlets] = [&self.warps[0], &self.warps[1], &self.outline, &self.inlets]
            .map(|noise| noise.field(grid, simd));
        // The oval below covers 0.86 of the square around it; bays take a little more.
        let radius = (land / 0.8).sqrt();
        Field::from_rows(grid, |number, row| {
            let y = grid.y(number);
            for (column, height) in row.iter_mut().enumerate() {
                let (x, at) = (grid.x(column), |field: &Field| field.row(number)[column]);
                let u = (2.0 * x / self.bounds.x1 - 1.0) as f32 + 0.22 * ragged * at(&east);
                let v = (2.0 * y / self.bounds.y1 - 1.0) as f32 + 0.22 * ragged * at(&north);
                let (u, v) = (u * u, v * v);
                let oval = radius - (0.6 * (u + v) + 0.4 * (u * u + v * v).sqrt()).sqrt();
                // Inlets follow the noise's zero line, and narrow to nothing inland.
                let inlet = smoothstep(0.2, 0.0, at(&inlets).abs()) * smoothstep(0.55, 0.0, oval);
                let inland =
                    oval + ragged * (0.26 * at(&outline) * smoothstep(0.8, 0.2, oval) - 0.17 * inlet);
                // Toward the edge the same rough outline is pushed under, so the edge never shows in it.
                let [across, up] = [x.min(self.bounds.x1 - x), y.min(self.bounds.y1 - y)]
                    .map(|edge| edge as f32 / self.half);
                let open = smoothstep(0.0, 0.24, across) * smoothstep(0.0, 0.24, up);
                let inland = inland - (1.0 - open) * (1.0 - open) * (0.22 + 0.3 * ragged);

                let sea_floor = -depth
                    * (0.12 * smoothstep(0.015, -0.07, inland) + 0.88 * smoothstep(-0.02, -0.42, inland));
                let rise = smoothstep(-0.015, 0.22, inland) * (at(base) - self.sea_level)
                    + 1.2 * smoothstep(-0.01, 0.02, inland);
                let kept = smoothstep(-0.16, 0.2, inland) * smoothstep(0.0, 0.4, open);
                *height = self.sea_level + sea_floor + rise + kept * at(relief);
            }
        })
    }
}
