//! Grows a landform by uplift against stream-power erosion.
//!
//! Each step raises the land and lets each cell cut toward its receiver at a rate set by the square
//! root of the area that it drains, solved implicitly from the outlets upward (Braun and Willett, 2013).
//! It runs from a coarse grid to a fine one: trunk valleys settle cheaply, and each doubling adds side valleys.

use ecotone_core::{Key, Simd};
use ecotone_drainage::{Drainage, Surface};
use ecotone_images::Image;

/// The side of each grid, and the steps run on it.
const LEVELS: [(usize, usize); 4] = [(32, 24), (64, 20), (128, 12), (256, 7)];

/// The land on a square grid. Cells with no uplift are the outlets.
struct Ground {
    side: usize,
    heights: Vec<f32>,
    uplift: Vec<f32>,
}

/// How far erosion goes.
pub(crate) struct Weathering {
    /// The side of the finest grid. The coarser it is, the wider the smallest valleys.
    pub(crate) side: usize,
    /// From 0 to 1: how much the ridges are rounded.
    pub(crate) creep: f32,
    /// The share of the uplift's own smooth form that is left, which makes valleys shallower.
    pub(crate) body: f32,
}

/// The landform, about 1 high, of an uplift given over the square from -1 to 1.
pub(crate) fn erode(key: Key, weathering: &Weathering, uplift: impl Fn(f32, f32) -> f32) -> Image {
    let mut coarser: Option<Image> = None;
    for (side, steps) in LEVELS.into_iter().filter(|(side, _)| *side <= weathering.side) {
        let key = key.with(side as u64);
        let share = |at: usize| [at % side, at / side].map(|index| index as f32 / (side - 1) as f32);
        let rim = |at: usize| [at % side, at / side].iter().any(|index| *index == 0 || *index == side - 1);
        let uplift: Vec<f32> = (0..side * side)
            .map(|at| if rim(at) { 0.0 } else { uplift(2.0 * share(at)[0] - 1.0, 2.0 * share(at)[1] - 1.0) })
            .collect();
        let start = |at: usize| {
            let inherited = coarser.as_ref().map_or(0.3 * uplift[at], |image| {
                let [x, y] = share(at).map(|share| f64::from(share) * (image.size().0 - 1) as f64);
                image.sample(x, y).max(0.0)
            });
            // The grain seeds the next generation of valleys.
            if uplift[at] > 0.0 {
                inherited + uplift[at] * key.with(at as u64).unit() * 2.0 / side as f32
            } else {
                0.0
            }
        };
        let mut ground = Ground { side, heights: (0..side * side).map(start).collect(), uplift };
        for _ in 0..steps {
            ground.step(key.with(u64::MAX));
            ground.creep(0.04 + 0.5 * weathering.creep);
        }
        ground.creep(0.5);
        if side == weathering.side {
            let highest = |values: &[f32]| values.iter().fold(1e-9, |most, value| value.max(most));
            let (eroded, whole) = (
                (1.0 - weathering.body) / highest(&ground.heights),
                weathering.body / highest(&ground.uplift),
            );
            ground
                .heights
                .iter_mut()
                .zip(&ground.uplift)
                .for_each(|(height, uplift)| *height = *height * eroded + uplift * whole);
        }
        coarser = Some(Image::new(side, ground.heights));
    }
    coarser.expect("there is a level")
}

impl Ground {
    fn step(&mut self, key: Key) {
        // Land that rises is above 0, and the rest is at 0.
        let surface = Surface { heights: &self.heights, width: self.side, sea: f32::MIN_POSITIVE };
        let (drainage, cell) = (Drainage::new(surface, Some(key), Simd::best()), 2.0 / self.side as f32);
        let drained = drainage.accumulate(vec![cell * cell; self.heights.len()]);
        for (at, receiver) in drainage.downstream().rev() {
            // The constant area stands for slopes too small to hold a stream, and keeps their steepness finite.
            let cut = 0.45 * (drained[at] + 0.0016).sqrt() / (cell * drainage.distance(at, receiver));
            self.heights[at] =
                (self.heights[at] + 0.045 * self.uplift[at] + cut * self.heights[receiver]) / (1.0 + cut);
        }
    }

    /// Moves each height a share of the way to its neighbours' mean.
    fn creep(&mut self, share: f32) {
        let (before, side) = (self.heights.clone(), self.side);
        for at in (0..before.len()).filter(|at| self.uplift[*at] > 0.0) {
            let mean = (before[at - 1] + before[at + 1] + before[at - side] + before[at + side]) / 4.0;
            self.heights[at] += share * (mean - before[at]);
        }
    }
}
