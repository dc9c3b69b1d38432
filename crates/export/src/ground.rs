//! The terrain of an export: its heights, paint, water and holes.

use ecotone_core::host::AnyLayer;
use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Colour, Entry, Field, Grid, Mix, Raster, Rect, Weights};
use ecotone_engine::{Plan, Result, Role, Roles, Source};
use ecotone_runtime::scenery::colour::{Rgb, SEA, encoded, linear, mix, ramp, weathered};

/// At this many metres, water has its deepest colour.
const DEEP: f32 = 40.0;

/// Which outputs make the terrain.
pub(crate) struct TerrainOutputs {
    pub(crate) heights: Option<String>,
    water: Option<String>,
    holes: Option<String>,
    paint: Option<String>,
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

    pub(crate) fn holds_places(&self, output: &str) -> bool {
        self.roles.of(output) == Some(Role::Places)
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

/// It holds the area's samples and their rim. Beyond those, its edge continues.
pub(crate) struct Ground {
    pub(crate) heights: Field,
    water: Option<Field>,
    holes: Option<Field>,
    mixes: Option<Raster<Mix>>,
    /// The classes that paint some of it, and the place among those of each of the layer's.
    pub(crate) paints: Vec<Entry>,
    places: Vec<u16>,
    /// Whether the paints already show rock and sand.
    pub(crate) textured: bool,
    pub(crate) sea: Option<f32>,
    /// The lowest and the highest sample.
    pub(crate) range: [f32; 2],
}

fn at<T: Copy + Default>(raster: &Raster<T>, [column, row]: GridPoint) -> T {
    let grid = raster.grid();
    raster.row(row.min(grid.height - 1))[column.min(grid.width - 1)]
}

impl Ground {
    pub(crate) fn new(
        roles: &TerrainOutputs,
        sea: Option<f32>,
        mut take: impl FnMut(&str) -> Option<AnyLayer>,
    ) -> Option<Self> {
        let mut field = |role: &Option<String>| take(role.as_ref()?)?.get::<Field>().cloned();
        let (heights, water) = (field(&roles.heights)?, field(&roles.water));
        let holes = field(&roles.holes).filter(|holes| holes.values().any(|hole| hole >= 0.5));
        let weights = roles.paint.as_ref().and_then(|name| take(name)?.get::<Weights>().cloned());
        let (mut paints, mut places) = (Vec::new(), Vec::new());
        for (entry, is_present) in weights.iter().flat_map(|all| all.legend().iter().zip(all.present())) {
            places.push(paints.len() as u16);
            paints.extend(is_present.then(|| entry.clone()));
        }
        paints.extend(weights.is_none().then(|| Entry::new("ground", Colour([0x8f, 0xa8, 0x62]))));
        let range =
            heights.values().fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it), high.max(it)]);
        let mixes = weights.map(|all| all.mixes().clone());
        Some(Self { heights, water, holes, mixes, paints, places, textured: roles.is_textured, sea, range })
    }

    pub(crate) fn grid(&self) -> Grid {
        self.heights.grid()
    }

    /// The cells between its samples, across and along.
    pub(crate) fn cells(&self) -> [usize; 2] {
        [self.grid().width - 1, self.grid().height - 1]
    }

    pub(crate) fn height(&self, point: GridPoint) -> f32 {
        at(&self.heights, point)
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
        self.water.as_ref().map_or_else(sea, |water| at(water, point)).max(0.0)
    }

    /// Its colour in sRGB, unlit. Plain readers cannot tint water by its depth, so its bed has the tint.
    pub(crate) fn colour(&self, point: GridPoint) -> [u8; 3] {
        let own = self.mix(point);
        let mut colour =
            [0, 1, 2].map(|channel| own.mean(|class| linear(self.paints[self.paint(class)].colour)[channel]));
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

    pub(crate) fn has_holes(&self) -> bool {
        self.holes.is_some()
    }

    /// Whether a sample is in a hole, or is padding.
    pub(crate) fn is_hole(&self, point @ [column, row]: GridPoint) -> bool {
        let [across, along] = self.cells();
        column > across || row > along || self.holes.as_ref().is_some_and(|holes| at(holes, point) >= 0.5)
    }

    /// Whether a corner of the cell north-east of a sample is a hole.
    pub(crate) fn is_open(&self, point: GridPoint) -> bool {
        corners(point).into_iter().any(|corner| self.is_hole(corner))
    }

    /// The layer's classes at a sample.
    pub(crate) fn mix(&self, point: GridPoint) -> Mix {
        self.mixes.as_ref().map_or_else(Mix::default, |mixes| at(mixes, point))
    }

    /// The place in `paints` of a class that is present.
    pub(crate) fn paint(&self, class: u16) -> usize {
        self.places.get(usize::from(class)).map_or(0, |place| usize::from(*place))
    }

    /// A mix as places in `paints` with shares that sum to 255. Unused ones have a share of 0.
    pub(crate) fn shares(&self, mix: Mix) -> [(usize, u8); 4] {
        let (mut shares, mut sum, mut given) = ([(0, 0); 4], 0.0, 0);
        // Rounding the running sum keeps each within 1 of its own, and the total whole.
        for (slot, (class, share)) in shares.iter_mut().zip(mix.iter()) {
            sum += share;
            let so_far = (sum * 255.0).round() as u8;
            (*slot, given) = ((self.paint(class), so_far - given), so_far);
        }
        shares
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

/// One paint's share among [`Ground::shares`].
pub(crate) fn share_of(shares: &[(usize, u8); 4], paint: usize) -> u8 {
    shares.iter().filter(|(own, _)| *own == paint).map(|(_, share)| share).sum()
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
