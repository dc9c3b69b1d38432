//! Grows a landform by uplift against stream-power erosion.
//!
//! Each step raises the land and lets each cell cut toward its receiver at a rate set by the square
//! root of the area that it drains, solved implicitly from the outlets upward (Braun and Willett, 2013).
//! It runs from a coarse grid to a fine one: trunk valleys settle cheaply, and each doubling adds side valleys.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use ecotone_core::Key;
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
        for step in 0..steps {
            if step % 4 == 0 {
                ground.fill_pits();
            }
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
    /// The eight neighbours' offsets and distances, in cells.
    fn around(&self) -> [(isize, f32); 8] {
        let row = self.side as isize;
        [
            (1, 1.0),
            (-1, 1.0),
            (row, 1.0),
            (-row, 1.0),
            (row + 1, SQRT_2),
            (row - 1, SQRT_2),
            (1 - row, SQRT_2),
            (-1 - row, SQRT_2),
        ]
    }

    /// Raises closed hollows until they spill (priority flood; Barnes, Lehman and Mulla, 2014).
    fn fill_pits(&mut self) {
        let around = self.around();
        let mut reached: Vec<bool> = self.uplift.iter().map(|uplift| *uplift <= 0.0).collect();
        let shore = |at: &usize| {
            !reached[*at] && around.iter().any(|(offset, _)| reached[at.wrapping_add_signed(*offset)])
        };
        // Heights are never negative, so their bits sort as they do.
        let mut front: BinaryHeap<_> = (0..reached.len())
            .filter(shore)
            .map(|at| Reverse((self.heights[at].to_bits(), at as u32)))
            .collect();
        front.iter().for_each(|Reverse((_, at))| reached[*at as usize] = true);
        while let Some(Reverse((height, at))) = front.pop() {
            for next in around.map(|(offset, _)| (at as usize).wrapping_add_signed(offset)) {
                if !std::mem::replace(&mut reached[next], true) {
                    self.heights[next] = self.heights[next].max(f32::from_bits(height) + 1e-6);
                    front.push(Reverse((self.heights[next].to_bits(), next as u32)));
                }
            }
        }
    }

    fn step(&mut self, key: Key) {
        let around = self.around();
        let mut order: Vec<u64> = (0..self.heights.len())
            .filter(|at| self.uplift[*at] > 0.0)
            .map(|at| u64::from(self.heights[at].to_bits()) << 32 | at as u64)
            .collect();
        order.sort_unstable();
        let mut receivers = vec![(0, 1.0); self.heights.len()];
        let cell = 2.0 / self.side as f32;
        let mut drained = vec![cell * cell; self.heights.len()];
        for at in order.iter().rev().map(|entry| *entry as u32 as usize) {
            // Always taking the steepest of eight directions would rule valleys along them. Each cell
            // leans a fixed, random way instead.
            let leanings = key.with(at as u64).bits().to_le_bytes();
            let mut best = (0.0, (at, 1.0));
            for ((offset, distance), leaning) in around.into_iter().zip(leanings) {
                let next = at.wrapping_add_signed(offset);
                let pull = (self.heights[at] - self.heights[next]) / distance * (200.0 + f32::from(leaning));
                if pull > best.0 {
                    best = (pull, (next, distance));
                }
            }
            receivers[at] = best.1;
            if best.1.0 != at {
                drained[best.1.0] += drained[at];
            }
        }
        for at in order.iter().map(|entry| *entry as u32 as usize) {
            let (receiver, distance) = receivers[at];
            // The constant area stands for slopes too small to hold a stream, and keeps their steepness finite.
            let cut = 0.45 * (drained[at] + 0.0016).sqrt() / (cell * distance);
            let raised = self.heights[at] + 0.045 * self.uplift[at];
            self.heights[at] =
                if receiver == at { raised } else { (raised + cut * self.heights[receiver]) / (1.0 + cut) };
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
