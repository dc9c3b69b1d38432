//! How well each sample suits a place, and the rules that it must pass.

use ecotone_core::math::{length, libm, smoothstep};
use ecotone_core::{Grid, Instance, Judge, Key, Legend, Range};
use ecotone_placement::{Habitat, degrees, wrong_slope, yaw_of};

use crate::places::place::Place;

/// Ground with no more than this share of a kind's steepest slope suits it fully.
pub(crate) const IDEAL_SLOPE_SHARE: f32 = 0.3;

/// One region's samples, by their places in the grid's list.
pub(crate) struct Suitability<'a> {
    pub(crate) grid: Grid,
    pub(crate) heights: &'a [f32],
    pub(crate) dry: Vec<bool>,
    pub(crate) habitat: Habitat<'a>,
    /// Each kind's most rise per metre.
    pub(crate) steepest: Vec<f32>,
    pub(crate) legend: &'a Legend,
}

impl Suitability<'_> {
    /// How well a sample suits the kind with this number, if at all.
    pub(crate) fn weight(
        &self,
        number: usize,
        place: &Place,
        at: usize,
        radius: f32,
        judge: &mut impl Judge,
    ) -> Option<f32> {
        let rise = slope(self.grid, self.heights, at, place.room(radius));
        judge.hear(f32::from(rise.is_some()), || "it is too near the edge".to_owned());
        let rise = rise?;
        let steepest = self.steepest[number];
        let level = smoothstep(steepest, IDEAL_SLOPE_SHARE * steepest, rise);
        judge.hear(level, || match degrees(rise * rise) {
            slope if level > 0.0 => format!("slope {slope:.1}° across it"),
            slope => wrong_slope(slope, Range::new(0.0, place.slope.into())) + " across it",
        });
        judge.pass(level > 0.0)?;
        let [x, y] = self.grid.point(at);
        let fit = self.habitat.weigh(number, x, y, judge);
        Some(fit.suits * fit.keeps * level).filter(|weight| *weight > 0.0)
    }

    /// A place of the kind with this number, at a sample.
    pub(crate) fn instance(
        &self,
        number: usize,
        place: &Place,
        at: usize,
        radius: f32,
        key: Key,
    ) -> Instance {
        let [x, y] = self.grid.point(at);
        let mut instance = Instance::new(key.bits() >> 1, number as u16, x, y, self.mean_height(at, radius));
        instance.spacing = place.spacing;
        instance.collision = radius;
        instance.yaw = 360.0 * key.with(2).unit();
        if place.footprint.is_some() {
            instance.yaw = self.along_contour(at, radius, instance.yaw);
        }
        instance
    }

    /// The mean height within `radius` metres of a sample, to which a place there is levelled.
    pub(crate) fn mean_height(&self, at: usize, radius: f32) -> f32 {
        let [x, y] = self.grid.point(at);
        let mut sum = 0.0;
        let mut count = 0.0;
        for (at, _) in self.grid.around(x, y, radius.into()) {
            sum += f64::from(self.heights[at]);
            count += 1.0;
        }
        (sum / count) as f32
    }

    /// A yaw along the contour at a sample, where a gate is neither in a cutting nor on an embankment. `random` is any
    /// yaw, which picks one of the two ways, and serves on level ground.
    pub(crate) fn along_contour(&self, at: usize, radius: f32, random: f32) -> f32 {
        let [x, y] = self.grid.point(at);
        let mut rise = [0.0; 2];
        for (other, offset) in self.grid.around(x, y, radius.into()) {
            rise = [0, 1].map(|axis| rise[axis] + offset[axis] * (self.heights[other] - self.heights[at]));
        }
        let side = if random < 180.0 { 90.0 } else { -90.0 };
        if rise == [0.0; 2] { random } else { yaw_of(libm::atan2f(rise[1], rise[0]).to_degrees() + side) }
    }

    /// Refuses a sample that is too near another place, or to water.
    pub(crate) fn has_room<'a>(
        &self,
        place: &Place,
        at: usize,
        radius: f32,
        others: impl Iterator<Item = &'a Instance>,
        judge: &mut impl Judge,
    ) -> Option<()> {
        let [x, y] = self.grid.point(at);
        for other in others {
            let needed = ((place.spacing + other.spacing) / 2.0).max(2.0 * (radius + other.collision));
            let apart = length((other.x - x) as f32, (other.y - y) as f32);
            judge.require(apart > needed + 0.01, || {
                format!(
                    "a {} is {apart:.0} m away, and it needs {needed:.0} m",
                    self.legend[usize::from(other.kind)].name
                )
            })?;
        }
        let is_dry = self.grid.around(x, y, place.room(radius).into()).all(|(at, _)| self.dry[at]);
        judge.require(is_dry, || {
            "some of it would be near water, or off the land that places may use".to_owned()
        })
    }
}

/// The steepest rise or fall per metre from a sample to a circle around it. `None` if that leaves the grid.
pub(crate) fn slope(grid: Grid, heights: &[f32], at: usize, radius: f32) -> Option<f32> {
    let far = (f64::from(radius) / grid.step).ceil() as usize;
    // The columns and rows to the circle along a diagonal: 7/10 stands for 1/√2.
    let near = (7 * far).div_ceil(10);
    let [column, row] = [at % grid.width, at / grid.width];
    (column.min(row) > far && column + far + 1 < grid.width && row + far + 1 < grid.height).then(|| {
        let offsets = [far, far * grid.width, near * (grid.width + 1), near * (grid.width - 1)];
        let rises = offsets
            .into_iter()
            .flat_map(|offset| [at + offset, at - offset])
            .map(|other| (heights[other] - heights[at]).abs());
        rises.fold(0.0, f32::max) / (far as f64 * grid.step) as f32
    })
}
