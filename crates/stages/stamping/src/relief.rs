//! One biome's stamps: where they fall, and the heights that they add up to.
//!
//! The stamps are a Poisson-disc pattern over the whole plane, of which those count whose centres lie in the biome.
//! Each is a heightmap that is scaled, turned, perhaps mirrored, and bent by a warp that all share.

use ecotone_core::math::{lerp, libm, smoothstep};
use ecotone_core::{Field, Grid, Key, Range, Rect, Simd, Weights, Wrap};
use ecotone_sampling::{Disc, Mixture, portions};
use glam::Vec2;

use crate::picture::{BATCH, Picture};
use crate::section::{BlendMode, StampsSection};
use crate::shapes::Library;
use crate::smooth_max::{fourth_power, fourth_root};

/// The most that the warp moves a stamp's pixels, as a share of its radius.
const WARP: f32 = 0.07;
/// A stamp lies within this share of its size from its centre.
const EXTENT: f64 = 0.5 * (1.0 + WARP as f64);
/// How much of a stamp's height is left to chance. The rest goes by its width.
const HEIGHT_CHANCE: f32 = 0.4;
/// A stamp fades out from this squared share of its radius, because pixels are too coarse to meet the rim at exactly 0.
pub(crate) const RIM_FADE: f32 = 0.9;
/// Within this squared share of its radius, a stamp that replaces leaves nothing of what is beneath.
pub(crate) const REPLACED_CORE: f32 = 0.3;
/// An offset, in radii, that is well outside any stamp.
const OUTSIDE: f32 = 9.0;

pub(crate) struct Relief {
    section: StampsSection,
    /// Each stamp's number in the library.
    shapes: Vec<usize>,
    centres: Mixture,
}

impl Relief {
    pub(crate) fn new(key: Key, wrap: Wrap, section: StampsSection, shapes: Vec<usize>) -> Self {
        let spacing = |size: Range| Range::new(size.min * section.spacing, size.max * section.spacing);
        let members: Vec<(Range, f32)> =
            section.stamps.iter().map(|stamp| (spacing(stamp.size), stamp.weight)).collect();
        Self { centres: Mixture::new(key, portions(&members), wrap), section, shapes }
    }

    /// How far from an area the centre of a stamp that touches it can be, in metres.
    pub(crate) fn reach(&self) -> f64 {
        self.section.stamps.iter().map(|stamp| stamp.size.max * EXTENT * 1.001).fold(0.0, f64::max)
    }

    /// The biome's heights above its base, on the grid of `warps`, given its [stamps](Self::discs) there. `None` if it has none.
    pub(crate) fn raise(
        &self,
        discs: &[Disc],
        library: &Library,
        warps: &[Field; 2],
        simd: Simd,
    ) -> Option<Field> {
        let grid = warps[0].grid();
        if discs.is_empty() {
            return None;
        }
        let (joined, layered) =
            discs.split_at(discs.partition_point(|disc| self.blend(disc) == BlendMode::Max));

        // A batch may run past the end of a row, and adds nothing there.
        let mut heights = vec![0.0; grid.len() + BATCH];
        let mut hollows = vec![0.0; grid.len() + BATCH];
        let warps = warps.each_ref().map(|warp| [&warp.to_vec()[..], &[0.0; BATCH]].concat());
        simd.run(
            #[inline(always)]
            || {
                for disc in joined {
                    self.place(disc, library, grid).rasterise(
                        grid,
                        &warps,
                        #[inline(always)]
                        |batch| batch.add_powers(&mut heights, &mut hollows),
                    );
                }
                for (height, hollow) in heights.iter_mut().zip(&hollows) {
                    *height = fourth_root(*height) - fourth_root(*hollow);
                }
                for disc in layered {
                    let blend = self.blend(disc);
                    self.place(disc, library, grid).rasterise(
                        grid,
                        &warps,
                        #[inline(always)]
                        |batch| batch.layer(blend, &mut heights),
                    );
                }
            },
        );
        heights.truncate(grid.len());
        Some(Field::new(grid, heights))
    }

    /// The stamps that touch a grid and whose centres lie in the biome, in the order in which they apply.
    pub(crate) fn discs(&self, class: u16, areas: &Weights, grid: Grid, simd: Simd) -> Vec<Disc> {
        let mut discs = self.centres.discs(grid.area().grow(self.reach()), simd);
        discs.retain(|disc| {
            !self.footprint(disc, grid).is_empty()
                && areas.mixes().nearest(disc.x, disc.y).dominant() == class
        });
        // A fixed order, because float sums depend on it.
        discs.sort_by_key(|disc| (self.blend(disc), disc.key, disc.y as i64, disc.x as i64));
        discs
    }

    /// A stamp's shape in the library, and the key that picks its variant.
    pub(crate) fn pick(&self, disc: &Disc) -> (usize, Key) {
        (self.shapes[disc.tag as usize], disc.key.with(0))
    }

    fn blend(&self, disc: &Disc) -> BlendMode {
        self.section.stamps[disc.tag as usize].blend
    }

    /// A stamp's width, in metres.
    fn size(&self, disc: &Disc) -> f64 {
        f64::from(disc.spacing) / self.section.spacing
    }

    fn footprint(&self, disc: &Disc, grid: Grid) -> Grid {
        Grid::within(Rect::new(disc.x, disc.y, disc.x, disc.y).grow(self.size(disc) * EXTENT), grid.step)
            .intersect(grid)
    }

    /// Draws a stamp's picture, height and turn.
    #[inline(always)]
    fn place<'a>(&self, disc: &Disc, library: &'a Library, grid: Grid) -> PlacedStamp<'a> {
        let stamp = &self.section.stamps[disc.tag as usize];
        let size = self.size(disc);
        let [turn, mirror, chance] = [1, 2, 3].map(|draw| disc.key.with(draw));
        let (shape, variant) = self.pick(disc);
        let (picture, may_mirror) = library.pick(shape, variant);
        let size_range = stamp.size.max - stamp.size.min;
        let tallness = if size_range > 0.0 {
            lerp(((size - stamp.size.min) / size_range) as f32, chance.unit(), HEIGHT_CHANCE)
        } else {
            chance.unit()
        };
        let (sin, cos) = libm::sincosf(stamp.turn.at(turn.unit()).to_radians() as f32);
        PlacedStamp {
            picture,
            centre: [disc.x, disc.y],
            size,
            height: stamp.height.at(tallness) as f32,
            axis: Vec2::new(cos, sin),
            flip: if may_mirror && mirror.unit() < 0.5 { -1.0 } else { 1.0 },
            footprint: self.footprint(disc, grid),
        }
    }
}

/// One stamp in the world. Lengths are in metres.
struct PlacedStamp<'a> {
    picture: &'a Picture,
    centre: [f64; 2],
    size: f64,
    height: f32,
    /// The unit vector along the picture's rows.
    axis: Vec2,
    /// -1 if it is mirrored, or else 1.
    flip: f32,
    /// The samples that it may touch.
    footprint: Grid,
}

impl PlacedStamp<'_> {
    /// Calls `apply` for each batch of a grid's samples under it. `warps` are the shifts east and north at each.
    #[inline(always)]
    fn rasterise(self, grid: Grid, warps: &[Vec<f32>; 2], mut apply: impl FnMut(Batch<'_>)) {
        let Self { picture, centre: [x, y], size, height, axis, flip, footprint } = self;
        let in_radii = |metres: f64| (metres * 2.0 / size) as f32;
        let mut easts: Vec<f32> =
            (0..footprint.width).map(|column| in_radii(footprint.x(column) - x)).collect();
        easts.resize(footprint.width.next_multiple_of(BATCH), OUTSIDE);
        for row in 0..footprint.height {
            let start = grid.index(footprint.x0, footprint.y0 + row as i64);
            let north = in_radii(footprint.y(row) - y);
            for (first, easts) in (start..).step_by(BATCH).zip(easts.as_chunks::<BATCH>().0) {
                let warp_east = &warps[0][first..][..BATCH];
                let warp_north = &warps[1][first..][..BATCH];
                let [mut u, mut v, mut radii_squared] = [[0.0; BATCH]; 3];
                let mut any_inside = false;
                for at in 0..BATCH {
                    let offset = Vec2::new(easts[at] + WARP * warp_east[at], north + WARP * warp_north[at]);
                    u[at] = axis.dot(offset);
                    v[at] = axis.perp_dot(offset) * flip;
                    radii_squared[at] = offset.length_squared();
                    any_inside |= radii_squared[at] < 1.0;
                }
                if any_inside {
                    let mut heights = picture.sample(&u, &v);
                    for at in 0..BATCH {
                        heights[at] *= height * smoothstep(1.0, RIM_FADE, radii_squared[at]);
                    }
                    apply(Batch { first, heights: &heights, radii_squared: &radii_squared });
                }
            }
        }
    }
}

/// A stamp at some samples in a row.
struct Batch<'a> {
    /// The index of the first sample.
    first: usize,
    heights: &'a [f32; BATCH],
    /// The square of each one's distance from the centre, in radii.
    radii_squared: &'a [f32; BATCH],
}

impl Batch<'_> {
    /// Adds to the sums of a smooth maximum: one of what stands above 0, and one of what lies below.
    #[inline(always)]
    fn add_powers(self, raised: &mut [f32], lowered: &mut [f32]) {
        let raised = &mut raised[self.first..][..BATCH];
        let lowered = &mut lowered[self.first..][..BATCH];
        for at in 0..BATCH {
            let height = self.heights[at];
            let power = fourth_power(height);
            raised[at] += if height < 0.0 { 0.0 } else { power };
            lowered[at] += if height < 0.0 { power } else { 0.0 };
        }
    }

    /// Lays it over the finished `ground`.
    #[inline(always)]
    fn layer(self, blend: BlendMode, ground: &mut [f32]) {
        for (at, ground) in ground[self.first..][..BATCH].iter_mut().enumerate() {
            if self.radii_squared[at] < 1.0 {
                let height = self.heights[at];
                *ground = match blend {
                    BlendMode::Max | BlendMode::Add => *ground + height,
                    BlendMode::Subtract => *ground - height,
                    BlendMode::Replace => {
                        lerp(*ground, 0.0, smoothstep(1.0, REPLACED_CORE, self.radii_squared[at])) + height
                    }
                };
            }
        }
    }
}
