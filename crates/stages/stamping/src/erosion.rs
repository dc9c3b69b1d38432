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
// A stamp is made under a lock, so it must wait for no other thread.
const _: () = assert!(LEVELS[LEVELS.len() - 1].0.pow(2) <= ecotone_drainage::BAND);
/// The share of the uplift that the first grid starts with.
const INITIAL_HEIGHT: f32 = 0.3;
/// The share of the uplift that each step adds.
const UPLIFT_RATE: f32 = 0.045;
/// `K` in the stream-power law `K √A S`, for one step.
const ERODIBILITY: f32 = 0.45;
/// An area added to `A`. It stands for slopes too small to hold a stream, and keeps their steepness finite.
const HILLSLOPE: f32 = 0.0016;
/// The share of the way to its neighbours' mean that a height creeps in each step, with no `creep` at all.
const MIN_CREEP: f32 = 0.04;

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
        let mut ground = Ground::new(side, &uplift, coarser.as_ref(), key);
        for _ in 0..steps {
            ground.step(key.with(u64::MAX));
            ground.creep(MIN_CREEP + 0.5 * weathering.creep);
        }
        ground.creep(0.5);
        if side == weathering.side {
            ground.restore_body(weathering.body);
        }
        coarser = Some(Image::new(side, ground.heights));
    }
    coarser.expect("there is a level")
}

impl Ground {
    /// It starts from the `coarser` grid's result, if there is one.
    fn new(side: usize, uplift: impl Fn(f32, f32) -> f32, coarser: Option<&Image>, key: Key) -> Self {
        let mut ground = Self { side, heights: vec![0.0; side * side], uplift: vec![0.0; side * side] };
        // The rim is left at 0.
        for row in 1..side - 1 {
            for column in 1..side - 1 {
                let at = row * side + column;
                let shares = [column, row].map(|index| index as f32 / (side - 1) as f32);
                let uplift = uplift(2.0 * shares[0] - 1.0, 2.0 * shares[1] - 1.0);
                ground.uplift[at] = uplift;
                if uplift > 0.0 {
                    let inherited = coarser.map_or(INITIAL_HEIGHT * uplift, |image| {
                        let [x, y] = shares.map(|share| f64::from(share) * (image.size().0 - 1) as f64);
                        image.sample(x, y).max(0.0)
                    });
                    // The grain seeds the next generation of valleys.
                    let grain = uplift * key.with(at as u64).unit() * 2.0 / side as f32;
                    ground.heights[at] = inherited + grain;
                }
            }
        }
        ground
    }

    /// Mixes a share of the uplift's own form into the heights, after scaling each to a top of 1.
    fn restore_body(&mut self, body: f32) {
        let highest = |values: &[f32]| values.iter().fold(1e-9, |highest, value| value.max(highest));
        let eroded_scale = (1.0 - body) / highest(&self.heights);
        let uplift_scale = body / highest(&self.uplift);
        for (height, uplift) in self.heights.iter_mut().zip(&self.uplift) {
            *height = *height * eroded_scale + uplift * uplift_scale;
        }
    }

    fn step(&mut self, key: Key) {
        // Land that rises is above 0, and the rest is at 0.
        let surface = Surface { heights: &self.heights, width: self.side, sea: f32::MIN_POSITIVE };
        let drainage = Drainage::new(surface, Some(key), Simd::best());
        let cell = 2.0 / self.side as f32;
        let drained = drainage.accumulate(vec![cell * cell; self.heights.len()]);
        for (at, receiver) in drainage.downstream().rev() {
            let cut =
                ERODIBILITY * (drained[at] + HILLSLOPE).sqrt() / (cell * drainage.distance(at, receiver));
            self.heights[at] =
                (self.heights[at] + UPLIFT_RATE * self.uplift[at] + cut * self.heights[receiver])
                    / (1.0 + cut);
        }
    }

    /// Moves each height a share of the way to its neighbours' mean.
    fn creep(&mut self, share: f32) {
        let before = self.heights.clone();
        let side = self.side;
        for at in (0..before.len()).filter(|at| self.uplift[*at] > 0.0) {
            let mean = (before[at - 1] + before[at + 1] + before[at - side] + before[at + side]) / 4.0;
            self.heights[at] += share * (mean - before[at]);
        }
    }
}
