//! How far beyond its own area a stage reads an input.

use crate::{Grid, Levels, Rect};

/// How far beyond its own grid a stage reads an input, and at what step.
///
/// The stage receives the input cut to this, so reading further fails at once and leaves no seam.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    metres: f64,
    samples: usize,
    step: Step,
    /// The sides of the cells that the area is first widened to.
    cells: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    AtLeast(f64),
    Exactly(f64),
}

impl Reach {
    /// Exactly the stage's own grid, which is enough to interpolate anywhere in its area.
    pub const NONE: Self = Self::metres(0.0);

    /// All of a region stage's result, as that stage made it.
    pub const WHOLE: Self = Self::metres(f64::INFINITY);

    /// This far on each side.
    pub const fn metres(metres: f64) -> Self {
        Self { metres, samples: 0, step: Step::AtLeast(0.0), cells: None }
    }

    /// This many of the input's samples on each side.
    pub const fn samples(samples: usize) -> Self {
        Self::NONE.plus_samples(samples)
    }

    /// To the far edges of the cells that the area touches, on a world-aligned lattice of this width and height. Where
    /// those are large, that is far less than a cell on each side.
    pub const fn whole_cells(sides: [f64; 2]) -> Self {
        Self { cells: Some(sides), ..Self::NONE }
    }

    /// Further by this many metres.
    #[must_use]
    pub const fn plus_metres(self, metres: f64) -> Self {
        Self { metres: self.metres + metres, ..self }
    }

    /// Further by this many of the input's samples.
    #[must_use]
    pub const fn plus_samples(self, samples: usize) -> Self {
        Self { samples: self.samples + samples, ..self }
    }

    /// Reads at this step, or at the stage's own where that is coarser. This is how to undersample.
    #[must_use]
    pub const fn coarse(self, step: f64) -> Self {
        Self { step: Step::AtLeast(step), ..self }
    }

    /// Reads at this step whatever the stage is asked for, so that decisions never depend on it.
    #[must_use]
    pub const fn at_step(self, step: f64) -> Self {
        Self { step: Step::Exactly(step), ..self }
    }

    /// The grid of the input that a stage making `own` receives. `None` for [`Reach::WHOLE`].
    pub fn grid(&self, own: Grid) -> Option<Grid> {
        let step = self.step_for(own.step);
        (*self != Self::WHOLE).then(|| Grid::cover(self.area(own.area()), step).grow(self.samples))
    }

    /// The area that it reaches from another, but for its samples.
    pub fn area(&self, own: Rect) -> Rect {
        let widened = self.cells.map_or(own, |[width, height]| {
            let edge = |at: f64, side: f64, further: f64| ((at / side).floor() + further) * side;
            Rect::new(
                edge(own.x0, width, 0.0),
                edge(own.y0, height, 0.0),
                edge(own.x1, width, 1.0),
                edge(own.y1, height, 1.0),
            )
            .union(own)
        });
        widened.grow(self.metres)
    }

    /// The levels of an input with depth that a stage making `own` receives. It reaches as far up and down as out.
    pub fn levels(&self, own: Levels) -> Levels {
        own.around(self.metres, self.step_for(own.step)).grow(self.samples)
    }

    fn step_for(&self, own: f64) -> f64 {
        match self.step {
            Step::AtLeast(step) => step.max(own),
            Step::Exactly(step) => step,
        }
    }

    /// Whether the distance and the step are numbers that can be planned with.
    pub(crate) fn is_sound(&self) -> bool {
        let step = match self.step {
            Step::AtLeast(step) => (0.0..=1e9).contains(&step),
            Step::Exactly(step) => (1e-4..=1e9).contains(&step),
        };
        let cells = self.cells.iter().flatten().all(|side| (1e-4..=1e9).contains(side));
        *self == Self::WHOLE
            || (step && cells && (0.0..=1e9).contains(&self.metres) && self.samples <= 1 << 20)
    }
}
