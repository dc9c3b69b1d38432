//! A tile of terrain: its heights, paint, water and holes.

use std::collections::BTreeMap;

use ecotone_core::host::AnyLayer;
use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Colour, Field, Grid, Mix, Raster, Weights};
use ecotone_engine::{Plan, Result, Role, Roles, Source};
use glam::{DVec3, vec3};

use super::colour::{Rgb, SEA, encoded, linear, mix, ramp, weathered};

/// At this many metres, water has its deepest colour.
const DEEP: f32 = 40.0;
/// The colour of ground that has no textures or biomes.
pub const UNPAINTED: Colour = Colour([0x8f, 0xa8, 0x62]);
/// A vertex within this share of a step of the ground is on it.
const ON_GROUND: f64 = 0.4;
/// A sample is in a hole from this value up.
pub const HOLE: f32 = 0.5;

/// Which outputs make the terrain.
#[derive(Clone)]
pub struct TerrainOutputs {
    /// The ground.
    pub heights: Option<String>,
    /// The water's depth.
    pub water: Option<String>,
    /// Where it is open.
    pub holes: Option<String>,
    /// The textures, or else the biomes.
    pub paint: Option<String>,
    is_textured: bool,
    roles: Roles,
}

impl TerrainOutputs {
    /// It fails where two outputs could play one part. If they were `chosen` by name, a lone field is the ground.
    pub fn new(source: &dyn Source, plan: &Plan, chosen: bool) -> Result<Self> {
        let roles = source.roles_in(plan);
        let heights = roles.sole(Role::Ground)?.or(roles.lone_field().filter(|_| chosen));
        let over_ground = |role: Role| match heights {
            Some(_) => roles.sole(role).map(|output| output.map(str::to_owned)),
            None => Ok(None),
        };
        let is_textured = roles.has(Role::Textures);
        Ok(Self {
            heights: heights.map(str::to_owned),
            water: over_ground(Role::Water)?,
            holes: over_ground(Role::Holes)?,
            paint: over_ground(if is_textured { Role::Textures } else { Role::Biomes })?,
            is_textured,
            roles: roles.clone(),
        })
    }

    /// Whether an output has a role.
    pub fn plays(&self, output: &str, role: Role) -> bool {
        self.roles.of(output) == Some(role)
    }

    /// Whether there is a terrain at all.
    pub fn has_ground(&self) -> bool {
        self.heights.is_some()
    }

    /// All of its outputs.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.heights, &self.water, &self.holes, &self.paint].into_iter().filter_map(|name| name.as_deref())
    }

    /// Whether an output is one of those.
    pub fn uses(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// With nothing but its heights.
    #[must_use]
    pub fn bare(self) -> Self {
        Self { water: None, holes: None, paint: None, ..self }
    }
}

/// A column and a row, counted from the area's south-west sample.
pub type GridPoint = [usize; 2];

/// Some of the samples of an area and its rim. Beyond the rim, the edge continues.
pub struct Ground {
    /// All of the area's, held or not.
    grid: Grid,
    /// The heights that it holds.
    pub heights: Field,
    water: Option<Field>,
    holes: Option<Field>,
    paint: Option<Weights>,
    /// Whether the paints already show rock and sand.
    textured: bool,
    sea: Option<f32>,
}

impl Ground {
    /// From the layers of those outputs. `None` without a ground.
    pub fn new(
        roles: &TerrainOutputs,
        sea: Option<f32>,
        grid: Grid,
        layers: &BTreeMap<String, AnyLayer>,
    ) -> Option<Self> {
        let field = |role: &Option<String>| layers.get(role.as_ref()?)?.get::<Field>().cloned();
        Some(Self {
            grid,
            heights: field(&roles.heights)?,
            water: field(&roles.water),
            holes: field(&roles.holes),
            paint: roles.paint.as_ref().and_then(|name| layers.get(name)?.get().cloned()),
            textured: roles.is_textured,
            sea,
        })
    }

    fn at<T: Copy + Default>(&self, raster: &Raster<T>, [column, row]: GridPoint) -> T {
        let [across, along] = self.cells();
        raster.at(self.grid.x0 + column.min(across) as i64, self.grid.y0 + row.min(along) as i64)
    }

    /// The area's samples and their rim.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The cells between the area's samples, across and along.
    pub fn cells(&self) -> [usize; 2] {
        [self.grid.width - 1, self.grid.height - 1]
    }

    /// A sample's height.
    pub fn height(&self, point: GridPoint) -> f32 {
        self.at(&self.heights, point)
    }

    /// The unit vector out of the ground: east, north and up.
    pub fn normal(&self, point: GridPoint) -> [f32; 3] {
        let [east, north] = self.slope(point);
        vec3(-east, -north, 1.0).normalize().into()
    }

    /// The rise per metre toward the east and the north.
    pub fn slope(&self, [column, row]: GridPoint) -> [f32; 2] {
        let around = |at: usize, last: usize| [at.saturating_sub(1), (at + 1).min(last)];
        let ([west, east], [south, north]) = (around(column, self.cells()[0]), around(row, self.cells()[1]));
        [([west, row], [east, row], east - west), ([column, south], [column, north], north - south)].map(
            |(from, to, steps)| {
                (self.height(to) - self.height(from)) / (steps as f32 * self.grid().step as f32)
            },
        )
    }

    /// The water's depth. Without an output of that, the sea's.
    pub fn depth(&self, point: GridPoint) -> f32 {
        let sea = || self.sea.map_or(0.0, |sea| sea - self.height(point));
        self.water.as_ref().map_or_else(sea, |water| self.at(water, point)).max(0.0)
    }

    /// Whether a corner of the cell north-east of a sample is under water.
    pub fn is_wet(&self, point: GridPoint) -> bool {
        corners(point).into_iter().any(|corner| self.depth(corner) > 0.0)
    }

    /// The water's surface. At a dry sample, the water beside it goes on under the bank, so the shore lies where the ground
    /// rises out of it.
    pub fn water_level(&self, point @ [column, row]: GridPoint) -> f32 {
        let top = |point: GridPoint| self.height(point) + self.depth(point);
        if self.depth(point) > 0.0 {
            return top(point);
        }
        let around = (0..9).map(|at| [(column + at % 3).saturating_sub(1), (row + at / 3).saturating_sub(1)]);
        around.filter(|other| self.depth(*other) > 0.0).map(top).fold(self.height(point), f32::min)
    }

    /// Whether a vertex of a volume's mesh is on it, and clear of the cells that are cut out of it.
    pub fn shows(&self, DVec3 { x, y, z }: DVec3, normal: [f32; 3]) -> bool {
        let (grid, (x, y)) = (self.grid, self.heights.clamp(x, y));
        let apart = (z - f64::from(self.heights.sample(x, y))).abs() * f64::from(normal[2].max(0.2));
        let [column, row] =
            [x - grid.x(0), y - grid.y(0)].map(|at| ((at / grid.step) as usize).saturating_sub(1));
        let mut around =
            (0..16).map(|at| [(column + at % 4).min(grid.width - 1), (row + at / 4).min(grid.height - 1)]);
        normal[2] > 0.0 && apart <= ON_GROUND * grid.step && !around.any(|point| self.is_hole(point))
    }

    /// Its colour in sRGB, unlit. Plain readers cannot tint water by its depth, so its bed has the tint.
    pub fn colour(&self, point: GridPoint) -> [u8; 3] {
        let own = self.mix(point);
        let paint =
            |class: u16| self.paint.as_ref().map_or(UNPAINTED, |all| all.legend()[usize::from(class)].colour);
        let mut colour = [0, 1, 2].map(|channel| own.mean(|class| linear(paint(class))[channel]));
        if !self.textured {
            let [east, north] = self.slope(point);
            colour = weathered(
                colour,
                length(east, north),
                self.sea.map_or(f32::MAX, |sea| self.height(point) - sea),
            );
        }
        let depth = self.depth(point);
        encoded(mix(colour, bed(depth), smoothstep(0.0, 1.5, depth)))
    }

    /// Whether a sample is in a hole, or is padding.
    pub fn is_hole(&self, point @ [column, row]: GridPoint) -> bool {
        let [across, along] = self.cells();
        column > across
            || row > along
            || self.holes.as_ref().is_some_and(|holes| self.at(holes, point) >= HOLE)
    }

    /// Whether a corner of the cell north-east of a sample is a hole.
    pub fn is_open(&self, point: GridPoint) -> bool {
        corners(point).into_iter().any(|corner| self.is_hole(corner))
    }

    /// The layer's classes at a sample.
    pub fn mix(&self, point: GridPoint) -> Mix {
        self.paint.as_ref().map_or_else(Mix::default, |paint| self.at(paint.mixes(), point))
    }
}

/// The colour of the ground under some depth of water.
pub fn bed(depth: f32) -> Rgb {
    ramp(&SEA, (depth / DEEP).sqrt())
}

/// The samples around the cell north-east of one.
pub fn corners([column, row]: GridPoint) -> [GridPoint; 4] {
    [[column, row], [column + 1, row], [column, row + 1], [column + 1, row + 1]]
}
