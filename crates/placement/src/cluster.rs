//! The ellipses that a clustered member grows in.
//!
//! Their centres are Poisson discs of their own, so clusters are evenly spread and can be cropped like anything else.

use std::f32::consts::TAU;

use ecotone_core::math::libm;
use ecotone_core::{Key, Rect};
use ecotone_sampling::{Disc, Sampler};

use crate::item::Cluster;

/// The most that an ellipse's long semi-axis is of its radius. The short one shrinks to keep the area.
const MAX_STRETCH: f32 = 1.4;
/// A factor on extents that outweighs the rounding of `f32`.
const ROUNDING: f64 = 1.001;

/// One cluster.
pub(crate) struct Ellipse {
    pub(crate) x: f64,
    pub(crate) y: f64,
    /// Its long semi-axis, in metres.
    pub(crate) extent: f64,
    /// Turns an offset in metres into one on the unit circle.
    axes: [[f32; 2]; 2],
}

impl Ellipse {
    /// The clusters that touch `area`, from the south.
    pub(crate) fn all(cluster: &Cluster, key: Key, area: Rect, sampler: &mut Sampler) -> Vec<Self> {
        let centres = sampler.fill(key, cluster.spacing, area.grow(Self::max_extent(cluster)));
        let mut ellipses: Vec<Self> = centres.iter().map(|centre| Self::around(centre, cluster)).collect();
        ellipses.sort_by(|a, b| a.y.total_cmp(&b.y));
        ellipses
    }

    fn around(centre: &Disc, cluster: &Cluster) -> Self {
        let [size, stretch, turn] = [0, 1, 2].map(|draw| centre.key.with(draw).unit());
        let radius = cluster.radius.at(size) as f32;
        let stretch = 1.0 + (MAX_STRETCH - 1.0) * stretch;
        let long = radius * stretch;
        let short = radius / stretch;
        let (sin, cos) = libm::sincosf(turn * TAU);
        let axes = [[cos / long, sin / long], [-sin / short, cos / short]];
        Self { x: centre.x, y: centre.y, extent: f64::from(long), axes }
    }

    /// The metres from its centre that any of these clusters can reach.
    pub(crate) fn max_extent(cluster: &Cluster) -> f64 {
        cluster.radius.max * f64::from(MAX_STRETCH) * ROUNDING
    }

    /// The greatest [strength](Self::strength) of any of these clusters at a point.
    pub(crate) fn max_strength(cluster: &Cluster, key: Key, [x, y]: [f64; 2], sampler: &mut Sampler) -> f32 {
        let ellipses = Self::all(cluster, key, Rect::new(x, y, x, y), sampler);
        ellipses.iter().map(|ellipse| ellipse.strength(x, y)).fold(0.0, f32::max)
    }

    pub(crate) fn bounds(&self) -> Rect {
        Rect::new(self.x, self.y, self.x, self.y).grow(ROUNDING * self.extent)
    }

    /// `(1 - r²)²`, for `r` from 0 at the centre to 1 at the rim.
    #[inline]
    pub(crate) fn strength(&self, x: f64, y: f64) -> f32 {
        let [u, v] = self.axes.map(|[a, b]| a * (x - self.x) as f32 + b * (y - self.y) as f32);
        let inside = (1.0 - u * u - v * v).max(0.0);
        inside * inside
    }
}
