//! One biome's stamps: where they fall, and the heights that they add up to.

use ecotone_core::math::{lerp, libm, smoothstep};
use ecotone_core::{Field, Grid, Key, Range, Rect, Simd, Weights, Wrap};
use ecotone_sampling::{Disc, Mixture, portions};

use crate::picture::BATCH;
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
        let mut discs = self.centres.discs(grid.area().grow(self.reach()), simd);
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

        // A batch may run past the end of a row, and adds nothing there.
        let [mut raised, mut lowered] = [(); 2].map(|()| vec![0.0; grid.len() + BATCH]);
        let warps = warps.each_ref().map(|warp| [&warp.to_vec()[..], &[0.0; BATCH]].concat());
        simd.run(
            #[inline(always)]
            || {
                for disc in joined {
                    self.press(
                        disc,
                        images,
                        grid,
                        &warps,
                        #[inline(always)]
                        |first, heights, _| {
                            let (raised, lowered) =
                                (&mut raised[first..][..BATCH], &mut lowered[first..][..BATCH]);
                            for at in 0..BATCH {
                                let power = fourth_power(heights[at]);
                                raised[at] += if heights[at] < 0.0 { 0.0 } else { power };
                                lowered[at] += if heights[at] < 0.0 { power } else { 0.0 };
                            }
                        },
                    );
                }
                for (height, lowered) in raised.iter_mut().zip(&lowered) {
                    *height = fourth_root(*height) - fourth_root(*lowered);
                }
                for disc in layered {
                    self.press(
                        disc,
                        images,
                        grid,
                        &warps,
                        #[inline(always)]
                        |first, heights, from_centre| {
                            for (at, held) in raised[first..][..BATCH]
                                .iter_mut()
                                .enumerate()
                                .filter(|(at, _)| from_centre[*at] < 1.0)
                            {
                                *held = match blend(disc) {
                                    BlendMode::Max | BlendMode::Add => *held + heights[at],
                                    BlendMode::Subtract => *held - heights[at],
                                    BlendMode::Replace => {
                                        lerp(*held, 0.0, smoothstep(1.0, 0.3, from_centre[at])) + heights[at]
                                    }
                                };
                            }
                        },
                    );
                }
            },
        );
        raised.truncate(grid.len());
        Some(Field::new(grid, raised))
    }

    fn size(&self, disc: &Disc) -> f64 {
        f64::from(disc.spacing) / self.section.spacing
    }

    fn footprint(&self, disc: &Disc, grid: Grid) -> Grid {
        Grid::within(Rect::new(disc.x, disc.y, disc.x, disc.y).grow(self.size(disc) * EXTENT), grid.step)
            .intersect(grid)
    }

    /// Calls `apply` for each batch of samples under a stamp, with the index of the first, the stamp's heights there, and
    /// the squares of their distances from the centre as a share of the radius.
    #[inline(always)]
    fn press(
        &self,
        disc: &Disc,
        images: &Images,
        grid: Grid,
        warps: &[Vec<f32>; 2],
        mut apply: impl FnMut(usize, &[f32; BATCH], &[f32; BATCH]),
    ) {
        let (stamp, size) = (&self.section.stamps[disc.tag as usize], self.size(disc));
        let [variant, turn, mirror, luck] = [0, 1, 2, 3].map(|draw| disc.key.with(draw));
        let (picture, mirrors) = images.pick(self.shapes[disc.tag as usize], variant);
        let spread = stamp.size.max - stamp.size.min;
        let rank = if spread > 0.0 {
            lerp(((size - stamp.size.min) / spread) as f32, luck.unit(), 0.4)
        } else {
            luck.unit()
        };
        let height = stamp.height.at(rank) as f32;
        let (sin, cos) = libm::sincosf(stamp.turn.at(turn.unit()).to_radians() as f32);
        let flip = if mirrors && mirror.unit() < 0.5 { -1.0 } else { 1.0 };

        let footprint = self.footprint(disc, grid);
        let offset = |position: f64, centre: f64| ((position - centre) * 2.0 / size) as f32;
        let mut offsets: Vec<f32> =
            (0..footprint.width).map(|column| offset(footprint.x(column), disc.x)).collect();
        offsets.resize(footprint.width.next_multiple_of(BATCH), 9.0);
        for row in 0..footprint.height {
            let (start, dy) =
                (grid.index(footprint.x0, footprint.y0 + row as i64), offset(footprint.y(row), disc.y));
            for (first, offsets) in (start..).step_by(BATCH).zip(offsets.as_chunks::<BATCH>().0) {
                let (east, north) = (&warps[0][first..][..BATCH], &warps[1][first..][..BATCH]);
                let (mut u, mut v, mut from_centre, mut inside) =
                    ([0.0; BATCH], [0.0; BATCH], [0.0; BATCH], false);
                for at in 0..BATCH {
                    let (dx, dy) = (offsets[at] + WARP * east[at], dy + WARP * north[at]);
                    (u[at], v[at]) = (cos * dx + sin * dy, (cos * dy - sin * dx) * flip);
                    from_centre[at] = dx * dx + dy * dy;
                    inside |= from_centre[at] < 1.0;
                }
                if inside {
                    let mut heights = picture.sample(&u, &v);
                    for at in 0..BATCH {
                        // Pixels are too coarse to meet the rim at exactly 0.
                        heights[at] *= height * smoothstep(1.0, 0.9, from_centre[at]);
                    }
                    apply(first, &heights, &from_centre);
                }
            }
        }
    }
}
