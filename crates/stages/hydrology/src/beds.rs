//! The forms of a river's bed and banks: pools and bars, braids, cut banks and terraces.
//!
//! They go by noise over the ground, whose size is matched to the river's width, so they need no knowledge of its course.
//! The constants were tuned by eye.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{Seed, Wrap};
use ecotone_sampling::Noise;

/// The widths of the rivers that each noise is for. A river between two gets a blend of them.
const WIDTHS: [f32; 4] = [4.0, 14.0, 50.0, 200.0];
/// The wavelength of a noise, in widths. Pools lie about twice that apart, as they do in nature.
const WAVELENGTH_IN_WIDTHS: f64 = 2.6;
/// The share of the way from its edge to its middle that a bar takes at the most.
const BAR_WIDTH: f32 = 0.62;
/// A brook of the first of these widths has no room for bars, and one of the second has them in full.
const BAR_WIDTHS: [f32; 2] = [2.0, 9.0];
/// The metres that a bar rises above the water.
const BAR_HEIGHT: f32 = 0.3;
/// Rivers braid from the first of these widths on, and fully from the second.
const BRAIDING_WIDTHS: [f32; 2] = [5.0, 11.0];
/// The rise per metre of the bank behind a bar, and of the one that is cut above a pool.
const BANK_SLOPES: [f32; 2] = [0.2, 1.1];
/// The height of a terrace above the water, in metres, and its rise per metre.
const TERRACE_HEIGHT: f32 = 1.3;
const TERRACE_SLOPE: f32 = 0.12;

pub(crate) struct Beds([Noise; WIDTHS.len()]);

/// A river at one spot.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    /// From 0 in a pool to 1 on a bar.
    bar: f32,
    /// The same for the bars between its braids.
    shoal: f32,
    dryness: f32,
}

impl Beds {
    pub(crate) fn new(seed: Seed, wrap: Wrap) -> Self {
        Self(WIDTHS.map(|width| {
            Noise::fbm(seed.key("bars").with(width as u64), WAVELENGTH_IN_WIDTHS * f64::from(width), 2)
                .wrapping(wrap)
        }))
    }

    /// `braids` and `dry` are the stage's settings there.
    pub(crate) fn at(&self, [x, y]: [f64; 2], width: f32, braids: f32, dry: f32) -> Form {
        let class = WIDTHS[1..WIDTHS.len() - 1].partition_point(|own| *own < width);
        let share = smoothstep(WIDTHS[class], WIDTHS[class + 1], width);
        let own = self.0[class].at(x, y);
        let noise = if share > 0.0 { lerp(own, self.0[class + 1].at(x, y), share) } else { own };
        let braided = braids.clamp(0.0, 1.0) * smoothstep(BRAIDING_WIDTHS[0], BRAIDING_WIDTHS[1], width);
        // Braids follow the noise's zero lines, which part and meet again.
        let shoal = braided * smoothstep(0.12, 0.4, noise.abs());
        Form {
            bar: smoothstep(-0.3, 0.45, noise) * smoothstep(BAR_WIDTHS[0], BAR_WIDTHS[1], width),
            shoal,
            dryness: smoothstep(0.2, 0.5, dry),
        }
    }
}

impl Form {
    pub(crate) fn is_dry(&self) -> bool {
        self.dryness >= 1.0
    }

    /// The bed's height above the water, at a share of the way from the middle to the edge of a river of some depth.
    pub(crate) fn bed(&self, across: f32, depth: f32) -> f32 {
        let wetted = 1.0 - BAR_WIDTH * self.bar;
        let within = (across / wetted).min(1.0);
        let pool = lerp(1.5, 0.7, self.bar) * depth * (1.0 - within * within);
        let bar = BAR_HEIGHT * (across - wetted).max(0.0) / BAR_WIDTH * smoothstep(1.0, 0.9, across).max(0.4);
        let shoal = self.shoal * smoothstep(1.0, 0.75, across) * smoothstep(0.05, 0.3, across);
        lerp(bar - pool, 0.6 * BAR_HEIGHT, shoal.max(self.dryness * 0.9))
    }

    /// The most that the ground can stand above the water, at some metres from its edge.
    pub(crate) fn bank(&self, outside: f32, fray: f32) -> f32 {
        let slope = lerp(BANK_SLOPES[1], BANK_SLOPES[0], self.bar) * (1.0 + 0.4 * fray);
        (slope * outside).min(TERRACE_HEIGHT + lerp(3.0 * TERRACE_SLOPE, TERRACE_SLOPE, self.bar) * outside)
    }
}
