//! What rivers do with the rock that they cut: valley floors, fans and filled hollows.
//!
//! 1. **Aggradation.** A stream drops its load until it is steep enough to carry the rest. That graded slope is
//!    `S = S₀ + k √(L / A) √(A₀ / A)`, for the volume `L` cut from the area `A` that it drains: steeper for more
//!    load and less water. Beds are raised toward it from the outlets upward.
//! 2. **Lateral planation.** A gentle river swings from side to side, and planes a floor between bluffs. Each cell
//!    of it sets a ceiling on the ground around, in the shape of a flat-bottomed bowl. The lowest ceiling holds.
//! 3. **Fans.** What a cell dropped spreads as a cone, as far as the valley lets it. The highest cone holds.
//! 4. **Silting.** Shallow hollows fill up to where they spill.
//!
//! These are shapes, not a simulation: no mass is conserved, and the constants were tuned by eye. Lengths are in
//! metres and slopes in rise per metre, for a `deposition` of 1.

use ecotone_core::math::{length, libm, smoothstep};
use ecotone_core::{Field, Grid, Rect, Result};
use ecotone_sampling::{Noise, blur_whole};

use crate::erosion::terrain::Terrain;
use crate::progress::Progress;

/// `A₀`: the square metres that a stream must drain to move its own sediment about.
const MIN_STREAM_AREA: f32 = 12_000.0;
/// `S₀`: the graded slope of a stream with no load.
const MIN_GRADE: f32 = 0.004;
/// `k`: how much a load steepens the graded slope.
const GRADE_PER_LOAD: f32 = 0.03;
/// The steepest graded slope, about 9 degrees.
const MAX_GRADE: f32 = 0.16;
/// The most that a bed is raised, and the deepest hollow that is filled to its brim.
const MAX_FILL: f32 = 12.0;
/// A bed's slope is averaged over about this length downstream, so that one step does not pinch the floor.
const SLOPE_WINDOW: f32 = 40.0;
/// Floors and fans grow with the drained area to this power.
const SIZE_EXPONENT: f32 = 0.4;
/// The length of the bends in the edges of floors and fans.
const EDGE_WAVELENGTH: f64 = 170.0;
/// The radius, in cells, of the blur that rounds those edges and evens out silt.
const BLUR_CELLS: f64 = 3.0;
/// A change of height this large is rounded in full.
const FULLY_ROUNDED: f32 = 0.5;

/// Half the width of the floor of a level river that drains 1 km², in rock of hardness 1.
const FLOOR_HALF_WIDTH: f32 = 34.0;
/// The most times that a river's size widens its floor.
const MAX_WIDENING_BY_SIZE: f32 = 3.0;
/// The most times that soft rock widens it.
const MAX_WIDENING_BY_SOFTNESS: f32 = 1.5;
/// A river this steep planes no floor.
const GORGE_SLOPE: f32 = 0.11;
/// A river this gentle planes its whole width.
const FLOODPLAIN_SLOPE: f32 = 0.015;
/// The share of a floor's width by which its edge wanders.
const FLOOR_WANDER: f32 = 0.9;
/// A floor's height above the bed, beside the river.
const FLOOR_HEIGHT: f32 = 0.5;
/// A floor's slope toward its river.
const FLOOR_SLOPE: f32 = 0.025;
/// A bluff's slope, before it steepens to meet the hillside.
const BLUFF_SLOPE: f32 = 0.42;
/// The length over which a bluff's foot curves up from the floor.
const BLUFF_FOOT: f32 = 14.0;
/// How far a bluff may reach beyond twice the floor's half width.
const BLUFF_REACH: f32 = 60.0;
/// The radius over which floors and fans are spread where they may move the ground only so far.
const SPREAD_RADIUS: f64 = 90.0;
/// The most sediment that covers a planed floor.
const MAX_VENEER: f32 = 1.0;
/// Planed ground this steep is bare.
const BARE_SLOPE: f32 = 0.12;
/// Planed ground this gentle has its whole veneer.
const COVERED_SLOPE: f32 = 0.04;

/// A bed must be raised this much to spread a fan.
const MIN_FAN_HEIGHT: f32 = 0.2;
/// A fan's slope, as a multiple of its stream's graded slope. Over 1, it stays under the bed downstream.
const FAN_STEEPNESS: f32 = 1.25;
/// The share of that slope by which it varies from place to place.
const FAN_WANDER: f32 = 0.5;
/// How soon a fan curves down toward its toe.
const FAN_TOE: f32 = 0.03;
/// The radius of the smallest fan.
const MIN_FAN_RADIUS: f32 = 45.0;
/// What a river that drains 1 km² adds to that.
const FAN_RADIUS_PER_SIZE: f32 = 150.0;
/// The radius of the largest fan.
const MAX_FAN_RADIUS: f32 = 220.0;
/// Waves hardly wear a fan in water much shallower than this. In deeper, they lower it by about the depth.
const WAVE_DEPTH: f32 = 2.0;

/// The slope of silt toward where its hollow spills.
const SILT_SLOPE: f32 = 0.003;
/// How fast that slope eases, for each metre that the silt stands over the brim.
const SILT_EASING: f32 = 12.0;

/// The radius over which a hollow's depth is averaged, and the times that mean which counts as its depth beside a shore.
const HOLLOW_RADIUS: f64 = 120.0;
const SHORE_THINNING: f32 = 6.0;

/// Keeps a division finite at the rim of a floor or a fan.
const MIN_TO_RIM: f32 = 0.01;
/// The stream cells that are worked between two checks for cancellation.
const CELLS_PER_CHECK: usize = 1024;

/// Planes and buries the valley bottoms, given the metres `cut` from each cell, and moves the ground by about `most`
/// metres at most. Returns the sediment's depth.
pub(crate) fn deposit(
    terrain: &mut Terrain,
    cut: &Field,
    deposition: f32,
    most: Option<f32>,
    progress: Progress<'_>,
) -> Result<Field> {
    if deposition == 0.0 {
        return Ok(cut.map(|_| 0.0));
    }
    let grid = terrain.grid;
    let before = terrain.field();
    let max_fill = most.map_or(MAX_FILL, |most| most.min(MAX_FILL));
    let streams = Streams::aggrade(terrain, cut, deposition, max_fill);

    let edges = Noise::fbm(terrain.seed.key("floors"), EDGE_WAVELENGTH, 3);
    let edges = edges.field(grid, terrain.simd).into_vec();
    // The two run side by side, so neither can tell what share is done.
    let check = || progress.at(0.25);
    let (floors, fans) = rayon::join(
        || plane_floors(terrain, &streams, &edges, &check),
        || spread_fans(terrain, &streams, &edges, &check),
    );
    let floors = limited(terrain, &before, Field::new(grid, floors?), most);
    let buried =
        limited(terrain, &floors, floors.zip(&Field::new(grid, fans?), f32::max), most.map(|_| max_fill));
    terrain.heights = round_edges(terrain, &before, &buried).into_vec();

    // Half is filled at a time, with the water routed afresh.
    for (round, done) in [(2, 0.5), (3, 0.75)] {
        progress.at(done)?;
        fill_hollows(terrain, max_fill * deposition / 2.0, most.is_some(), round);
    }
    progress.at(0.95)?;
    Ok(sediment_depth(terrain, &before, &floors))
}

/// `after`, or if there is a limit, `before` with no more of the change than that. A floor that cannot be cut down to its
/// river would leave its bluff as a scarp, and a fan on a hillside would stand as a shelf, so the change is spread.
fn limited(terrain: &Terrain, before: &Field, after: Field, most: Option<f32>) -> Field {
    let Some(most) = most else { return after };
    let change = after.zip(before, |after, before| (after - before).clamp(-most, most));
    before.zip(&blur_whole(&change, SPREAD_RADIUS, terrain.simd), |before, change| before + change)
}

/// The streams after aggradation. All lists but `cells` have a value for each cell of the grid.
struct Streams {
    deposition: f32,
    /// The cells that hold a stream, from the outlets upward.
    cells: Vec<usize>,
    /// `A`, in square metres.
    drained: Vec<f32>,
    /// `L`, in cubic metres.
    load: Vec<f32>,
    /// The height of the bed, with what was dropped on it.
    beds: Vec<f32>,
    /// The bed's slope, averaged over [`SLOPE_WINDOW`].
    slopes: Vec<f32>,
}

impl Streams {
    /// Raises each bed toward the graded slope above the next one downstream.
    fn aggrade(terrain: &Terrain, cut: &Field, deposition: f32, max_fill: f32) -> Self {
        let step = terrain.grid.step as f32;
        let drainage = terrain.drainage(1);
        let mut streams = Self {
            deposition,
            cells: Vec::new(),
            drained: terrain.drained(&drainage).into_vec(),
            load: drainage.accumulate(cut.map(|cut| cut.max(0.0) * step * step).into_vec()),
            beds: terrain.heights.clone(),
            slopes: vec![0.0; terrain.grid.len()],
        };
        for (cell, receiver) in drainage.downstream().rev() {
            if streams.drained[cell] > MIN_STREAM_AREA {
                let base = streams.beds[receiver].max(terrain.sea);
                let run = step * drainage.distance(cell, receiver);
                // It has no more to drop than its catchment has lost, so on a plain it builds no bank.
                let max_fill = deposition * (streams.load[cell] / streams.drained[cell]).min(max_fill);
                let rock = streams.beds[cell];
                let bed = (base + streams.grade(cell) * run).clamp(rock, rock + max_fill);

                let below = streams.slopes[receiver];
                streams.slopes[cell] = below + ((bed - base) / run - below) * (run / SLOPE_WINDOW).min(1.0);
                streams.beds[cell] = bed;
                streams.cells.push(cell);
            }
        }
        streams
    }

    /// `S`: the slope at which a cell's stream just carries its load.
    fn grade(&self, cell: usize) -> f32 {
        let area = self.drained[cell] + MIN_STREAM_AREA;
        let for_load = GRADE_PER_LOAD * self.deposition * (self.load[cell] / area).sqrt();
        (MIN_GRADE + for_load * libm::powf(MIN_STREAM_AREA / area, 0.5)).min(MAX_GRADE)
    }

    /// The size of a cell's landforms, beside those of a river that drains 1 km².
    fn size(&self, cell: usize) -> f32 {
        libm::powf(self.drained[cell] / 1e6, SIZE_EXPONENT)
    }
}

/// The heights with every valley floor planed.
fn plane_floors(
    terrain: &Terrain,
    streams: &Streams,
    edges: &[f32],
    check: &dyn Fn() -> Result<()>,
) -> Result<Vec<f32>> {
    let softness = terrain.softness.to_vec();
    let mut heights = terrain.heights.clone();
    for cells in streams.cells.chunks(CELLS_PER_CHECK) {
        check()?;
        for &cell in cells {
            let half_width = FLOOR_HALF_WIDTH
                * streams.deposition
                * streams.size(cell).min(MAX_WIDENING_BY_SIZE)
                * softness[cell].sqrt().min(MAX_WIDENING_BY_SOFTNESS)
                * smoothstep(GORGE_SLOPE, FLOODPLAIN_SLOPE, streams.slopes[cell]);
            // A floor under one cell wide would not show.
            if half_width > 0.5 * terrain.grid.step as f32 {
                let radius = 2.0 * half_width + BLUFF_REACH;
                apply(
                    Floor { bed: streams.beds[cell], half_width, radius },
                    cell,
                    terrain,
                    edges,
                    &mut heights,
                );
            }
        }
    }
    Ok(heights)
}

/// The height of the highest fan at each cell, or `f32::MIN`.
fn spread_fans(
    terrain: &Terrain,
    streams: &Streams,
    edges: &[f32],
    check: &dyn Fn() -> Result<()>,
) -> Result<Vec<f32>> {
    let mut heights = vec![f32::MIN; terrain.grid.len()];
    for cells in streams.cells.chunks(CELLS_PER_CHECK) {
        check()?;
        for &cell in cells {
            if streams.beds[cell] - terrain.heights[cell] > MIN_FAN_HEIGHT {
                let radius = (MIN_FAN_RADIUS + FAN_RADIUS_PER_SIZE * streams.size(cell)).min(MAX_FAN_RADIUS);
                let fan = Fan {
                    apex: streams.beds[cell],
                    slope: FAN_STEEPNESS * streams.grade(cell),
                    radius: radius * streams.deposition.sqrt(),
                    sea: terrain.sea,
                };
                apply(fan, cell, terrain, edges, &mut heights);
            }
        }
    }
    Ok(heights)
}

/// A round shape about one cell of a stream. It leaves the ground before its radius, so it makes no step there.
trait Landform: Copy {
    fn radius(self) -> f32;

    /// What becomes of the height `held` at `distance` from the middle, given the edge noise and the ground there.
    fn shape(self, held: f32, distance: f32, noise: f32, ground: f32) -> f32;
}

/// A flat floor inside a bluff.
#[derive(Clone, Copy)]
struct Floor {
    bed: f32,
    half_width: f32,
    radius: f32,
}

impl Landform for Floor {
    fn radius(self) -> f32 {
        self.radius
    }

    #[inline(always)]
    fn shape(self, held: f32, distance: f32, noise: f32, _ground: f32) -> f32 {
        let beyond = (distance - self.half_width * (1.0 + FLOOR_WANDER * noise)).max(0.0);
        // A parabola at its foot, then a straight slope, which rises without limit toward the rim.
        let slope = BLUFF_SLOPE * beyond * beyond / (beyond + BLUFF_FOOT);
        let bluff = slope * self.radius / (self.radius - distance).max(MIN_TO_RIM);
        held.min(self.bed + FLOOR_HEIGHT + FLOOR_SLOPE * distance + bluff)
    }
}

/// A cone of sediment.
#[derive(Clone, Copy)]
struct Fan {
    apex: f32,
    slope: f32,
    radius: f32,
    sea: f32,
}

impl Landform for Fan {
    fn radius(self) -> f32 {
        self.radius
    }

    #[inline(always)]
    fn shape(self, held: f32, distance: f32, noise: f32, ground: f32) -> f32 {
        let cone = self.apex - self.slope * distance * (1.0 + FAN_WANDER * noise);
        let toe = FAN_TOE * distance * distance / (self.radius - distance).max(MIN_TO_RIM);
        // Waves spread what reaches the sea.
        let depth = (self.sea - ground).max(0.0);
        held.max(cone - toe - depth * depth / (depth + WAVE_DEPTH))
    }
}

/// Shapes the `heights` around a cell.
#[inline(always)]
fn apply(landform: impl Landform, cell: usize, terrain: &Terrain, edges: &[f32], heights: &mut [f32]) {
    let grid = terrain.grid;
    let radius = landform.radius();
    let [x, y] = grid.point(cell);
    let part = Grid::cover(Rect::new(x, y, x, y).grow(radius.into()), grid.step).intersect(grid);
    let offsets: Vec<f32> = (0..part.width).map(|column| (part.x(column) - x) as f32).collect();
    terrain.simd.run(
        #[inline(always)]
        || {
            for row in 0..part.height {
                let first = grid.index(part.x0, part.y0 + row as i64);
                let north = (part.y(row) - y) as f32;
                // Slices of one length need no bounds checks, so the loop is vectorised.
                let count = offsets.len();
                let heights = &mut heights[first..][..count];
                let edges = &edges[first..][..count];
                let ground = &terrain.heights[first..][..count];
                for at in 0..count {
                    let held = heights[at];
                    let distance = length(offsets[at], north);
                    let shaped = landform.shape(held, distance, edges[at], ground[at]);
                    heights[at] = if distance < radius { shaped } else { held };
                }
            }
        },
    );
}

/// Blurs `after` only where it differs from `before`. That rounds floors and fans, and leaves the rest sharp.
fn round_edges(terrain: &Terrain, before: &Field, after: &Field) -> Field {
    let radius = BLUR_CELLS * terrain.grid.step;
    let changed = after.zip(before, |after, before| smoothstep(0.0, FULLY_ROUNDED, (after - before).abs()));
    let shares = blur_whole(&changed, radius, terrain.simd);
    let to_mean = blur_whole(after, radius, terrain.simd).zip(after, |mean, own| mean - own);
    after.zip(&to_mean.zip(&shares, |to_mean, share| to_mean * share), |height, rounding| height + rounding)
}

/// Fills hollows with ground that slopes gently to where they spill, `max_depth` metres deep at most.
fn fill_hollows(terrain: &mut Terrain, max_depth: f32, has_deep_hollows: bool, round: u64) {
    let drainage = terrain.drainage(round);
    let rise_per_cell = SILT_SLOPE * terrain.grid.step as f32;
    let mut filled = terrain.heights.clone();
    let mut brims = terrain.heights.clone();
    for (cell, receiver) in drainage.downstream().rev() {
        brims[cell] = brims[cell].max(brims[receiver]);
        // The slope eases as it climbs over the brim, or a long way out would build a plateau.
        let eased = rise_per_cell / (1.0 + SILT_EASING * (filled[receiver] - brims[receiver]));
        filled[cell] = filled[cell].max(filled[receiver] + eased * drainage.distance(cell, receiver));
    }
    let filled = Field::new(terrain.grid, filled);
    let depths = filled.zip(&terrain.field(), |filled, height| filled - height);

    // Neighbours whose ways out differ in length would otherwise stand a step apart.
    let mean = blur_whole(&filled, BLUR_CELLS * terrain.grid.step, terrain.simd);
    let to_mean = mean.zip(&filled, |mean, own| mean - own);
    let mut silt =
        depths.zip(&to_mean, |depth, to_mean| (depth + to_mean.clamp(-depth, depth)).min(max_depth));
    if has_deep_hollows {
        // Filling the shallows of one would ring it with a terrace, so there the silt thins toward the shore.
        let around = blur_whole(&depths, HOLLOW_RADIUS, terrain.simd);
        let thinned =
            depths.zip(&around, |depth, around| depth * max_depth / (SHORE_THINNING * around).max(max_depth));
        silt = silt.zip(&thinned, f32::min);
    }
    for (height, silt) in terrain.heights.iter_mut().zip(silt.into_vec()) {
        *height += silt;
    }
}

/// The metres of sediment: what the ground has gained since `before`, and a thin cover on the planed `floors`.
fn sediment_depth(terrain: &Terrain, before: &Field, floors: &Field) -> Field {
    let planed = before.zip(floors, |before, floor| before - floor);
    let veneer = planed.zip(&terrain.slopes(), |planed, slope| {
        let veneer = planed.min(MAX_VENEER) * smoothstep(BARE_SLOPE, COVERED_SLOPE, slope);
        // This rounds the last bits, so simplifying it would change worlds.
        (planed + veneer) - planed
    });
    let gained = terrain.field().zip(before, |after, before| after - before);
    gained.zip(&veneer, |gained, veneer| gained.max(0.0) + veneer)
}
