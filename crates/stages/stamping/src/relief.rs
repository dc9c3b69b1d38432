//! One biome's stamps: where they fall, and the heights that they add up to.

use ecotone_core::math::{lerp, libm, smoothstep};
use ecotone_core::{Field, Grid, Key, Range, Rect, Simd, Weights, Wrap};
use ecotone_images::Image;
use ecotone_sampling::{Disc, Portion, Sampler, portions};

use crate::shapes::Images;
use crate::{BlendMode, StampsSection};

/// The most that the warp moves a stamp's pixels, as a share of its radius.
const WARP: f32 = 0.07;
/// A stamp lies within this share of its size from its centre.
const EXTENT: f64 = 0.5 * (1.0 + WARP as f64);

/// The fourth root of a sum of fourth powers is a maximum with rounded joins. Unlike other smooth
/// maxima it is unchanged by a 0, so a stamp leaves no step at its rim.
#[inline(always)]
pub(crate) fn fourth_power(value: f32) -> f32 {
    // Far under a millimetre, the power would be subnormal, which is slow.
    if value.abs() < 1e-6 { 0.0 } else { (value * value) * (value * value) }
}

#[inline(always)]
pub(crate) fn fourth_root(sum: f32) -> f32 {
    sum.sqrt().sqrt()
}

pub(crate) struct Relief {
    key: Key,
    wrap: Wrap,
    section: StampsSection,
    /// Each stamp's number in the library.
    shapes: Vec<usize>,
    portions: Vec<Portion>,
}

impl Relief {
    pub(crate) fn new(key: Key, wrap: Wrap, section: StampsSection, shapes: Vec<usize>) -> Self {
        let spacing = |size: Range| Range::new(size.min * section.spacing, size.max * section.spacing);
        let members: Vec<(Range, f32)> =
            section.stamps.iter().map(|stamp| (spacing(stamp.size), stamp.weight)).collect();
        Self { key, wrap, portions: portions(&members), section, shapes }
    }

    /// How far from an area the centre of a stamp that touches it can be, in metres.
    pub(crate) fn reach(&self) -> f64 {
        self.section.stamps.iter().map(|stamp| stamp.size.max * EXTENT * 1.001).fold(0.0, f64::max)
    }

    /// The biome's heights above its base, on the grid of `warps`. `None` where no stamp reaches it.
    pub(crate) fn raise(
        &self,
        class: u16,
        areas: &Weights,
        images: &Images,
        warps: &[Field; 2],
        simd: Simd,
    ) -> Option<Field> {
        let grid = warps[0].grid();
        let mut discs =
            Sampler::new(simd, self.wrap).mix(self.key, &self.portions, grid.area().grow(self.reach()));
        discs.retain(|disc| {
            !self.footprint(disc, grid).is_empty()
                && areas.mixes().nearest(disc.x, disc.y).dominant() == class
        });
        if discs.is_empty() {
            return None;
        }
        let blend = |disc: &Disc| self.section.stamps[disc.tag as usize].blend;
        // A fixed order, because float sums depend on it.
        discs.sort_by_key(|disc| (blend(disc), disc.key, disc.y as i64, disc.x as i64));
        let (joined, layered) = discs.split_at(discs.partition_point(|disc| blend(disc) == BlendMode::Max));

        let mut powers = vec![[0.0; 2]; grid.len()];
        for disc in joined {
            self.press(disc, images, warps, |at, height, _| {
                powers[at][usize::from(height < 0.0)] += fourth_power(height)
            });
        }
        let mut heights: Vec<f32> =
            powers.into_iter().map(|[up, down]| fourth_root(up) - fourth_root(down)).collect();
        for disc in layered {
            self.press(disc, images, warps, |at, height, from_centre| match blend(disc) {
                BlendMode::Max | BlendMode::Add => heights[at] += height,
                BlendMode::Subtract => heights[at] -= height,
                BlendMode::Replace => {
                    heights[at] = lerp(heights[at], 0.0, smoothstep(1.0, 0.3, from_centre)) + height
                }
            });
        }
        Some(Field::new(grid, heights))
    }

    fn size(&self, disc: &Disc) -> f64 {
        f64::from(disc.spacing) / self.section.spacing
    }

    fn footprint(&self, disc: &Disc, grid: Grid) -> Grid {
        Grid::within(Rect::new(disc.x, disc.y, disc.x, disc.y).grow(self.size(disc) * EXTENT), grid.step)
            .intersect(grid)
    }

    /// Calls `apply` for each sample under a stamp, with its index, the stamp's height there, and
    /// the square of its distance from the centre as a share of the radius.
    #[inline]
    fn press(
        &self,
        disc: &Disc,
        images: &Images,
        warps: &[Field; 2],
        mut apply: impl FnMut(usize, f32, f32),
    ) {
        let (stamp, size, grid) = (&self.section.stamps[disc.tag as usize], self.size(disc), warps[0].grid());
        let [variant, turn, mirror, luck] = [0, 1, 2, 3].map(|draw| disc.key.with(draw));
        let (image, mirrors): (&Image, bool) = images.pick(self.shapes[disc.tag as usize], variant);
        let spread = stamp.size.max - stamp.size.min;
        let rank = if spread > 0.0 {
            lerp(((size - stamp.size.min) / spread) as f32, luck.unit(), 0.4)
        } else {
            luck.unit()
        };
        let height = stamp.height.at(rank) as f32;
        let (sin, cos) = libm::sincosf(stamp.turn.at(turn.unit()).to_radians() as f32);
        let flip = if mirrors && mirror.unit() < 0.5 { -1.0 } else { 1.0 };
        let (columns, rows) = image.size();
        let (half_width, half_height) = ((columns - 1) as f32 / 2.0, (rows - 1) as f32 / 2.0);
        let half_side = half_width.max(half_height);

        let footprint = self.footprint(disc, grid);
        let [east, north] = warps.each_ref().map(|warp| warp.view(footprint));
        let first = (footprint.y0 - grid.y0) as usize * grid.width + (footprint.x0 - grid.x0) as usize;
        for row in 0..footprint.height {
            let dy = ((footprint.y(row) - disc.y) * 2.0 / size) as f32;
            for (column, (east, north)) in east.row(row).iter().zip(north.row(row)).enumerate() {
                let (dx, dy) =
                    (((footprint.x(column) - disc.x) * 2.0 / size) as f32 + WARP * east, dy + WARP * north);
                let from_centre = dx * dx + dy * dy;
                if from_centre < 1.0 {
                    let (u, v) = (cos * dx + sin * dy, (cos * dy - sin * dx) * flip);
                    let value = image.sample(
                        f64::from(half_width + u * half_side),
                        f64::from(half_height + v * half_side),
                    );
                    // Pixels are too coarse to meet the rim at exactly 0.
                    apply(
                        first + row * grid.width + column,
                        height * value * smoothstep(1.0, 0.9, from_centre),
                        from_centre,
                    );
                }
            }
        }
    }
}
