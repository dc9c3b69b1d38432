//! The patches that a clustered member grows in.

use std::f32::consts::TAU;

use ecotone_core::math::libm;
use ecotone_core::{Key, Rect};
use ecotone_sampling::Sampler;

use crate::Cluster;

/// The most that a patch is longer than its radius.
const STRETCH: f32 = 1.4;

/// An oval patch.
pub(crate) struct Oval {
    pub(crate) x: f64,
    pub(crate) y: f64,
    /// Half its longest extent, in metres.
    pub(crate) extent: f64,
    /// Turns an offset in metres into one on the unit circle.
    axes: [[f32; 2]; 2],
}

impl Oval {
    /// The patches that touch `area`, from the south.
    pub(crate) fn all(cluster: &Cluster, key: Key, area: Rect, sampler: &mut Sampler) -> Vec<Self> {
        let discs = sampler.fill(key, cluster.spacing, area.grow(Self::most_extent(cluster)));
        let mut patches: Vec<Self> = discs
            .iter()
            .map(|disc| {
                let [size, stretch, turn] = [0, 1, 2].map(|draw| disc.key.with(draw).unit());
                let (radius, stretch) = (cluster.radius.at(size) as f32, 1.0 + (STRETCH - 1.0) * stretch);
                let (long, short, (sin, cos)) =
                    (radius * stretch, radius / stretch, libm::sincosf(turn * TAU));
                let axes = [[cos / long, sin / long], [-sin / short, cos / short]];
                Self { x: disc.x, y: disc.y, extent: f64::from(long), axes }
            })
            .collect();
        patches.sort_by(|a, b| a.y.total_cmp(&b.y));
        patches
    }

    pub(crate) fn most_extent(cluster: &Cluster) -> f64 {
        cluster.radius.max * f64::from(STRETCH) * 1.001
    }

    pub(crate) fn bounds(&self) -> Rect {
        Rect::new(self.x, self.y, self.x, self.y).grow(1.001 * self.extent)
    }

    /// 1 at the middle, falling to 0 at the rim.
    #[inline]
    pub(crate) fn strength(&self, x: f64, y: f64) -> f32 {
        let [u, v] = self.axes.map(|[a, b]| a * (x - self.x) as f32 + b * (y - self.y) as f32);
        let inside = (1.0 - u * u - v * v).max(0.0);
        inside * inside
    }
}
