//! The outline of one island, as a rough signed distance from its shore.
//!
//! It is an oval, bent by a domain warp, with noise added for bays and headlands. Finer noise then frets the shore, and
//! inlets are cut along the zero lines of a third. The oval's radius is searched for that gives the wanted share of land.
//!
//! Positions run from -1 to 1 across the island's bounds, and all lengths are in those units, so that any size of world
//! looks alike. Amounts are for a `ragged` of 1, and were tuned by eye.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Field, Grid, Rect, Seed, Simd};
use ecotone_sampling::{Fractal, Noise};
use glam::Vec2;

use crate::smooth_max::{fourth_power, fourth_root};

/// How far the warp bends the oval.
const WARP: f32 = 0.3;
/// How far bays and headlands move the shore.
const BAYS: f32 = 0.34;
/// They fade out between these distances inland, so that they make no lake in the middle.
const BAYS_FADE: [f32; 2] = [0.3, 0.9];
/// How far the finer noise moves the shore.
const FRETTING: f32 = 0.11;
/// How far an inlet moves the shore.
const INLET_DEPTH: f32 = 0.24;
/// The value of their noise at an inlet's sides.
const INLET_WIDTH: f32 = 0.26;
/// The distance inland at which inlets have narrowed to nothing.
const INLET_REACH: f32 = 0.42;

/// Between these distances from the middle, the outline sinks along a rounded square, keeping its bends.
const EDGE_FADE: [f32; 2] = [0.72, 1.12];
/// How far it sinks if it is smooth, and how much further if it is ragged.
const EDGE_SINK: f32 = 0.35;
const RAGGED_EDGE_SINK: f32 = 0.3;
/// Whatever the noise does, no land lies further from the middle than this, along either axis.
const MAX_EXTENT: f32 = 0.96;
/// How steeply that limit falls off.
const LIMIT_SLOPE: f32 = 5.0;

/// An island of an archipelago is moved off the middle, but keeps about this near to it.
const OFFSET_EXTENT: f32 = 0.85;
/// The radius of a circle that covers as much as the bounds do: `2 / √π`.
const FULL_RADIUS: f32 = 1.13;
/// The most that such an island is sheared.
const MAX_SHEAR: f32 = 0.6;
/// The share of land is measured on about this many samples a side.
const SURVEY_SIDE: f64 = 48.0;
/// The bits of the radius that are searched for.
const RADIUS_BITS: u32 = 9;

/// Roughly how far inland each sample is. The sea is below 0.
pub(crate) struct Inland {
    /// By the broad outline.
    pub(crate) broad: Field,
    /// With inlets and coves.
    pub(crate) detailed: Field,
}

/// An island's noises, or their values on a grid.
struct Noises<T> {
    warp_east: T,
    warp_north: T,
    bays: T,
    /// The outline's finer octaves, which shape the shore but leave the stamps alone.
    fretting: T,
    inlets: T,
}

impl Noises<Noise> {
    /// `unit` is the metres in a length of 1.
    fn new(seed: Seed, unit: f64) -> Self {
        Self {
            warp_east: Noise::fbm(seed.key("east"), unit * 0.9, 3),
            warp_north: Noise::fbm(seed.key("north"), unit * 0.9, 3),
            bays: Noise::fbm(seed.key("outline"), unit * 0.55, 2),
            fretting: Noise::new(seed.key("fretting"), unit * 0.14, 4, 2.03, 0.52, Fractal::Fbm),
            inlets: Noise::fbm(seed.key("inlets"), unit * 0.8, 4),
        }
    }

    fn fields(&self, grid: Grid, simd: Simd) -> Noises<Field> {
        Noises {
            warp_east: self.warp_east.field(grid, simd),
            warp_north: self.warp_north.field(grid, simd),
            bays: self.bays.field(grid, simd),
            fretting: self.fretting.field(grid, simd),
            inlets: self.inlets.field(grid, simd),
        }
    }
}

pub(crate) struct Island {
    ragged: f32,
    bounds: Rect,
    centre: Vec2,
    /// Stretches the oval along one diagonal.
    shear: f32,
    radius: f32,
    noises: Noises<Noise>,
}

impl Island {
    /// One that covers a share `land` of its bounds. One of many is `askew`, or they would stand in rows.
    pub(crate) fn new(land: f32, ragged: f32, bounds: Rect, seed: Seed, askew: bool) -> Self {
        let max_offset = if askew { (OFFSET_EXTENT - FULL_RADIUS * land.sqrt()).max(0.0) } else { 0.0 };
        let max_shear = if askew { MAX_SHEAR } else { 0.0 };
        let [east, north, shear] = [0, 1, 2].map(|draw| 2.0 * seed.key("pose").with(draw).unit() - 1.0);
        let mut island = Self {
            ragged,
            bounds,
            centre: max_offset * Vec2::new(east, north),
            shear: max_shear * shear,
            radius: 0.0,
            noises: Noises::new(seed, bounds.width().min(bounds.height()) / 2.0),
        };
        island.grow_to(land);
        island
    }

    /// Finds the largest radius that gives no more than a share of land, by a binary search, one bit at a time.
    fn grow_to(&mut self, land: f32) {
        let grid =
            Grid::within(self.bounds, (self.bounds.width() * self.bounds.height()).sqrt() / SURVEY_SIDE);
        let wanted = land * grid.len() as f32;
        let noises = self.noises.fields(grid, Simd::BASELINE);
        for change in (0..RADIUS_BITS).map(|bit| 1.0 / (1 << bit) as f32) {
            self.radius += change;
            let inland = self.shape(&noises, Simd::BASELINE).detailed;
            if inland.values().filter(|inland| *inland > 0.0).count() as f32 > wanted {
                self.radius -= change;
            }
        }
    }

    pub(crate) fn inland(&self, grid: Grid, simd: Simd) -> Inland {
        self.shape(&self.noises.fields(grid, simd), simd)
    }

    fn shape(&self, noises: &Noises<Field>, simd: Simd) -> Inland {
        let Self { ragged, centre, shear, radius, .. } = *self;
        let [u, v] = self.positions(noises.bays.grid());
        let broad = Field::combine(
            [&u, &v, &noises.warp_east, &noises.warp_north, &noises.bays],
            simd,
            #[inline(always)]
            |[u, v, east, north, bays]| {
                let offset = Vec2::new(u, v) + WARP * ragged * Vec2::new(east, north) - centre;
                let oval =
                    radius - length(offset.x + 0.5 * shear * offset.y, offset.y + 0.5 * shear * offset.x);
                let bays = BAYS * ragged * bays * smoothstep(BAYS_FADE[1], BAYS_FADE[0], oval);
                let edge =
                    smoothstep(EDGE_FADE[0], EDGE_FADE[1], fourth_root(fourth_power(u) + fourth_power(v)));
                oval + bays - edge * edge * (EDGE_SINK + RAGGED_EDGE_SINK * ragged)
            },
        );
        let detailed = Field::combine(
            [&broad, &noises.fretting, &noises.inlets],
            simd,
            #[inline(always)]
            |[broad, fretting, inlets]| {
                let inlet = smoothstep(INLET_WIDTH, 0.0, inlets.abs()) * smoothstep(INLET_REACH, 0.0, broad);
                broad + ragged * (FRETTING * fretting - INLET_DEPTH * inlet)
            },
        );
        let [broad, detailed] = [broad, detailed].map(|inland| {
            Field::combine([&inland, &u, &v], simd, |[inland, u, v]| {
                inland.min(LIMIT_SLOPE * (MAX_EXTENT - u.abs().max(v.abs())))
            })
        });
        Inland { broad, detailed }
    }

    /// Each sample's position east and north.
    fn positions(&self, grid: Grid) -> [Field; 2] {
        let bounds = self.bounds;
        let position = |metres: f64, start: f64, length: f64| (2.0 * (metres - start) / length - 1.0) as f32;
        let row: Vec<f32> =
            (0..grid.width).map(|column| position(grid.x(column), bounds.x0, bounds.width())).collect();
        [
            Field::new(grid, row.repeat(grid.height)),
            Field::from_rows(grid, |number, row| {
                row.fill(position(grid.y(number), bounds.y0, bounds.height()))
            }),
        ]
    }
}
