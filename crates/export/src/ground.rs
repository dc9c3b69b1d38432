//! A tile of an export's terrain: its heights, paint, water and holes.

use std::collections::BTreeMap;

use ecotone_core::host::AnyLayer;
use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Colour, Field, Grid, Mix, Raster, Rect, Weights};
use ecotone_engine::{Plan, Result, Role, Roles, Source};
use ecotone_runtime::scenery::colour::{Rgb, SEA, encoded, linear, mix, ramp, weathered};
use glam::vec3;

use crate::rtin::Rtin;
use crate::terrain::Tile;

/// At this many metres, water has its deepest colour.
const DEEP: f32 = 40.0;
/// The colour of ground that has no textures or biomes.
pub(crate) const UNPAINTED: Colour = Colour([0x8f, 0xa8, 0x62]);
/// A sample is in a hole from this value up.
pub(crate) const HOLE: f32 = 0.5;

/// Which outputs make the terrain.
#[derive(Clone)]
pub(crate) struct TerrainOutputs {
    pub(crate) heights: Option<String>,
    water: Option<String>,
    pub(crate) holes: Option<String>,
    pub(crate) paint: Option<String>,
    is_textured: bool,
    roles: Roles,
}

impl TerrainOutputs {
    /// It fails where two outputs could play one part. If they were `chosen` by name, a lone field is the ground.
    pub(crate) fn new(source: &dyn Source, plan: &Plan, chosen: bool) -> Result<Self> {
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

    pub(crate) fn plays(&self, output: &str, role: Role) -> bool {
        self.roles.of(output) == Some(role)
    }

    pub(crate) fn has_ground(&self) -> bool {
        self.heights.is_some()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        [&self.heights, &self.water, &self.holes, &self.paint].into_iter().filter_map(|name| name.as_deref())
    }

    pub(crate) fn uses(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// With nothing but its heights.
    pub(crate) fn bare(self) -> Self {
        Self { water: None, holes: None, paint: None, ..self }
    }
}

/// A column and a row, counted from the area's south-west sample.
pub(crate) type GridPoint = [usize; 2];

/// Some of the samples of an area and its rim. Beyond the rim, the edge continues.
pub(crate) struct Ground {
    /// All of the area's, held or not.
    grid: Grid,
    pub(crate) heights: Field,
    water: Option<Field>,
    holes: Option<Field>,
    paint: Option<Weights>,
    /// Whether the paints already show rock and sand.
    textured: bool,
    sea: Option<f32>,
}

impl Ground {
    pub(crate) fn new(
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

    pub(crate) fn grid(&self) -> Grid {
        self.grid
    }

    /// The cells between the area's samples, across and along.
    pub(crate) fn cells(&self) -> [usize; 2] {
        [self.grid.width - 1, self.grid.height - 1]
    }

    pub(crate) fn height(&self, point: GridPoint) -> f32 {
        self.at(&self.heights, point)
    }

    /// The unit vector out of the ground: east, north and up.
    pub(crate) fn normal(&self, point: GridPoint) -> [f32; 3] {
        let [east, north] = self.slope(point);
        vec3(-east, -north, 1.0).normalize().into()
    }

    /// The rise per metre toward the east and the north.
    pub(crate) fn slope(&self, [column, row]: GridPoint) -> [f32; 2] {
        let around = |at: usize, last: usize| [at.saturating_sub(1), (at + 1).min(last)];
        let ([west, east], [south, north]) = (around(column, self.cells()[0]), around(row, self.cells()[1]));
        [([west, row], [east, row], east - west), ([column, south], [column, north], north - south)].map(
            |(from, to, steps)| {
                (self.height(to) - self.height(from)) / (steps as f32 * self.grid().step as f32)
            },
        )
    }

    /// The water's depth. Without an output of that, the sea's.
    pub(crate) fn depth(&self, point: GridPoint) -> f32 {
        let sea = || self.sea.map_or(0.0, |sea| sea - self.height(point));
        self.water.as_ref().map_or_else(sea, |water| self.at(water, point)).max(0.0)
    }

    /// Its colour in sRGB, unlit. Plain readers cannot tint water by its depth, so its bed has the tint.
    pub(crate) fn colour(&self, point: GridPoint) -> [u8; 3] {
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

    /// A tile's heights without its holes, ready to mesh.
    pub(crate) fn triangulation(&self, tile: Tile) -> Rtin<impl Fn(GridPoint) -> bool> {
        Rtin::new(
            tile.cells,
            |point| self.height(tile.point(point)),
            move |cell| !self.is_open(tile.point(cell)),
        )
    }

    /// Whether a sample is in a hole, or is padding.
    pub(crate) fn is_hole(&self, point @ [column, row]: GridPoint) -> bool {
        let [across, along] = self.cells();
        column > across
            || row > along
            || self.holes.as_ref().is_some_and(|holes| self.at(holes, point) >= HOLE)
    }

    /// Whether a corner of the cell north-east of a sample is a hole.
    pub(crate) fn is_open(&self, point: GridPoint) -> bool {
        corners(point).into_iter().any(|corner| self.is_hole(corner))
    }

    /// The layer's classes at a sample.
    pub(crate) fn mix(&self, point: GridPoint) -> Mix {
        self.paint.as_ref().map_or_else(Mix::default, |paint| self.at(paint.mixes(), point))
    }
}

/// The colour of the ground under some depth of water.
pub(crate) fn bed(depth: f32) -> Rgb {
    ramp(&SEA, (depth / DEEP).sqrt())
}

/// Whether an engine's f32 positions would be coarser than 4 mm in an area, so that it should be moved to the origin.
pub(crate) fn is_far(Rect { x0, y0, x1, y1 }: Rect) -> bool {
    [x0, y0, x1, y1].iter().any(|edge| edge.abs() > 65536.0)
}

/// The samples around the cell north-east of one.
pub(crate) fn corners([column, row]: GridPoint) -> [GridPoint; 4] {
    [[column, row], [column + 1, row], [column, row + 1], [column + 1, row + 1]]
}

/// Heights as 16-bit samples.
#[derive(Clone, Copy)]
pub(crate) struct HeightEncoding {
    /// The height of sample 0, and the metres from each to the next.
    pub(crate) bottom: f64,
    pub(crate) step: f64,
}

impl HeightEncoding {
    pub(crate) fn sample(self, height: f32) -> u16 {
        ((f64::from(height) - self.bottom) / self.step).round() as u16
    }
}
