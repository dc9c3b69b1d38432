//! The sea border of a finite world, or of each region of an endless one.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Error, Field, Grid, Range, Rect, Result, Seed, Simd, WorldInfo, settings};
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
        let only = world.regions.is_none().then(|| Island::new(coast, world.extent(), seed, false));
        Ok(Self { coast: coast.clone(), world, sea_level, seed, only })
    }

    /// See [`Island::inland`]. Each spot goes by the island that it is nearest to being on.
    fn inland(&self, grid: Grid, simd: Simd) -> [Field; 2] {
        if let Some(island) = &self.only {
            return island.inland(&island.noises(grid, simd), simd);
        }
        let mut inland = [(); 2].map(|()| vec![-1.0; grid.len()]);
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
            let island = Island::new(&self.coast, bounds, self.seed.child(&bounds.to_string()), true);
            for (held, own) in inland.iter_mut().zip(island.inland(&island.noises(part, simd), simd)) {
                for row in 0..part.height {
                    let held = &mut held[grid.index(part.x0, part.y0 + row as i64)..];
                    held.iter_mut().zip(own.row(row)).for_each(|(held, own)| *held = own.max(*held));
                }
            }
        }
        inland.map(|values| Field::new(grid, values))
    }

    /// The ground, from the biomes' base and the stamps' relief.
    ///
    /// The base sinks to the shore, but the stamps last beyond it, where they stand as headlands and islets.
    pub(crate) fn ground(&self, base: &Field, relief: &Field, simd: Simd) -> Field {
        let ([broad, inland], sea_level, depth) =
            (self.inland(base.grid(), simd), self.sea_level, self.coast.depth);
        Field::combine(
            [base, relief, &broad, &inland],
            simd,
            #[inline(always)]
            |[base, relief, broad, inland]| {
                let sea_floor =
                    0.12 * smoothstep(0.015, -0.08, inland) + 0.88 * smoothstep(-0.02, -0.5, inland);
                // The small rise makes a beach even where the base is at sea level.
                let rise =
                    smoothstep(-0.015, 0.2, inland) * smoothstep(-0.1, 0.3, broad) * (base - sea_level)
                        + 1.2 * smoothstep(-0.01, 0.02, inland);
                let standing = broad + 0.5 * (inland - broad) * smoothstep(0.15, -0.05, broad);
                sea_level - depth * sea_floor + rise + relief * smoothstep(-0.14, 0.32, standing)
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
        let (wanted, noises) = (land * grid.len() as f32, island.noises(grid, Simd::BASELINE));
        // A binary search, one bit of the radius at a time.
        for change in (0..9).map(|bit| 1.0 / (1 << bit) as f32) {
            island.radius += change;
            let [_, inland] = island.inland(&noises, Simd::BASELINE);
            if inland.values().filter(|inland| *inland > 0.0).count() as f32 > wanted {
                island.radius -= change;
            }
        }
        island
    }

    fn noises(&self, grid: Grid, simd: Simd) -> [Field; 5] {
        [&self.warps[0], &self.warps[1], &self.outline, &self.fretting, &self.inlets]
            .map(|noise| noise.field(grid, simd))
    }

    /// Roughly how far each spot is from the shore, as a share of the island's radius. The sea is below 0.
    /// The first field follows the broad outline, and the second adds inlets and coves.
    fn inland(&self, [east, north, outline, fretting, inlets]: &[Field; 5], simd: Simd) -> [Field; 2] {
        let (&Self { ragged, bounds, pose, radius, .. }, grid) = (self, east.grid());
        let share = |position: f64, start: f64, length: f64| (2.0 * (position - start) / length - 1.0) as f32;
        let across: Vec<f32> =
            (0..grid.width).map(|column| share(grid.x(column), bounds.x0, bounds.width())).collect();
        let u = Field::new(grid, across.repeat(grid.height));
        let v =
            Field::from_rows(grid, |number, row| row.fill(share(grid.y(number), bounds.y0, bounds.height())));
        let broad = Field::combine(
            [&u, &v, east, north, outline],
            simd,
            #[inline(always)]
            |[u, v, east, north, outline]| {
                let (off_u, off_v) = (u + 0.3 * ragged * east - pose[0], v + 0.3 * ragged * north - pose[1]);
                let oval = radius - length(off_u + 0.5 * pose[2] * off_v, off_v + 0.5 * pose[2] * off_u);
                // Toward the edge, the outline sinks along a rounded square, keeping its bends.
                let edge = smoothstep(0.72, 1.12, fourth_root(fourth_power(u) + fourth_power(v)));
                oval + 0.34 * ragged * outline * smoothstep(0.9, 0.3, oval)
                    - edge * edge * (0.35 + 0.3 * ragged)
            },
        );
        let rough = Field::combine(
            [&broad, fretting, inlets],
            simd,
            #[inline(always)]
            |[broad, fretting, inlets]| {
                // Inlets follow the noise's zero line, and narrow to nothing inland.
                let inlet = smoothstep(0.26, 0.0, inlets.abs()) * smoothstep(0.42, 0.0, broad);
                broad + ragged * (0.11 * fretting - 0.24 * inlet)
            },
        );
        [broad, rough].map(|inland| {
            Field::combine([&inland, &u, &v], simd, |[inland, u, v]| {
                inland.min(5.0 * (0.96 - u.abs().max(v.abs())))
            })
        })
    }
}
