//! What is asked of a world, and how that divides into chunks.

use ecotone_core::{Field, Grid, Layer, Rect, Weights, Window};
use ecotone_pipeline::whole_steps;

use crate::about::About;
use crate::error::{Error, Result};
use crate::limits::{MAX_DISTANCE, MAX_HEIGHT, MAX_SAMPLES_IN_PLAN};

/// What to make. By default, every output of the whole world at its own step.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The area. An endless world needs one.
    pub area: Option<Rect>,
    /// The bottom and the top, in metres, of outputs with depth. Without this, each has its stage's own.
    pub heights: Option<[f64; 2]>,
    /// The outputs wanted; all when empty. A pipeline also knows `"stage"` and `"stage.output"`.
    pub only: Vec<String>,
    /// The rasters' step in metres. Instances never depend on it.
    pub step: Option<f64>,
    /// The side of a chunk in metres, a whole number of steps. It never changes the result.
    pub chunk: Option<f64>,
}

impl Request {
    /// The most metres from the origin that an area may reach.
    pub const FARTHEST: f64 = MAX_DISTANCE;

    /// Refuses a bottom and a top that no request may have.
    pub fn check_heights([bottom, top]: [f64; 2]) -> Result<()> {
        let fault =
            || format!("the heights {bottom},{top} must run from bottom to top, within {MAX_HEIGHT} m of 0");
        (bottom < top && bottom.abs().max(top.abs()) <= MAX_HEIGHT)
            .then_some(())
            .ok_or_else(|| Error::Request(fault()))
    }

    /// A request for one area.
    pub fn area(area: Rect) -> Self {
        Self { area: Some(area), ..Self::default() }
    }

    /// Asks for a box: from a bottom up to, but not including, a top.
    #[must_use]
    pub fn heights(self, bottom: f64, top: f64) -> Self {
        Self { heights: Some([bottom, top]), ..self }
    }

    /// Asks for these outputs alone.
    #[must_use]
    pub fn only(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Asks for rasters at this step.
    #[must_use]
    pub fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Asks for chunks of this size.
    #[must_use]
    pub fn chunk(self, chunk: f64) -> Self {
        Self { chunk: Some(chunk), ..self }
    }
}

/// A [`Request`] with every choice made and checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The area, and the rasters' samples in it.
    pub window: Window,
    /// The outputs, in order of name.
    pub outputs: Vec<String>,
    /// The samples along a chunk's side.
    pub chunk: usize,
}

/// The part of a plan's area that lies in one square of the world-aligned chunk lattice.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Chunk {
    /// The square's column; column 0 starts at the origin.
    pub column: i64,
    /// The square's row.
    pub row: i64,
    /// The part.
    pub window: Window,
}

impl Plan {
    /// The layer types that have a [rim](Plan::rim).
    #[doc(hidden)]
    pub const RIMMED: &[&str] = &[Field::NAME, Weights::NAME];

    /// Chunks of `chunk` samples a side over a window.
    pub fn new(window: Window, outputs: Vec<String>, chunk: usize) -> Self {
        Self { window, outputs, chunk }
    }

    /// The plan for all that a source holds.
    pub fn whole(about: &About) -> Result<Self> {
        Self::resolve(&Request::default().chunk(about.chunk as f64 * about.step), about)
    }

    pub(crate) fn resolve(request: &Request, about: &About) -> Result<Self> {
        let refuse = |message: String| Err(Error::Request(message));
        let Some(area) = request.area.or(about.area) else {
            return refuse(
                "the world is endless, so say which area, such as --area 0,0,1024,1024".to_owned(),
            );
        };
        if area.is_empty()
            || [area.x0, area.y0, area.x1, area.y1].iter().any(|edge| edge.abs() > MAX_DISTANCE)
        {
            return refuse(format!(
                "the area {area} must run from south-west to north-east, within {MAX_DISTANCE} m of the origin"
            ));
        }
        if let Some(bounds) = about.world.bounds.filter(|_| about.world.extent().intersect(area).is_empty()) {
            return refuse(format!("the area {area} lies outside the world, which is {bounds}"));
        }
        let step = request.step.unwrap_or(about.step);
        if !(0.001..=1e7).contains(&step) {
            return refuse(format!("the step must be from 0.001 to 10000000 m, not {step}"));
        }
        if Grid::cover(area, step).len() as u64 > MAX_SAMPLES_IN_PLAN {
            return refuse(format!(
                "the area {area} holds over {MAX_SAMPLES_IN_PLAN} samples at a step of {step} m; use a smaller area or a coarser step"
            ));
        }
        request.heights.map(Request::check_heights).transpose()?;
        let chunk =
            request.chunk.map(|chunk| whole_steps(chunk, step)).transpose().map_err(Error::Request)?;
        let mut outputs = if request.only.is_empty() { about.outputs.clone() } else { request.only.clone() };
        outputs.sort();
        outputs.dedup();
        Ok(Self::new(
            Window::new(area, step).with_heights(request.heights),
            outputs,
            chunk.unwrap_or(about.chunk),
        ))
    }

    /// The plans for the column of samples east of this plan and the row north of it, of the outputs that
    /// [have a rim](crate::Source::has_rim). With those, a terrain covers all of its area and meets its neighbours.
    pub fn rim(&self, has_rim: impl Fn(&str) -> bool) -> [Self; 2] {
        let (open, closed) = (self.window.area, self.window.closed().area);
        let outputs: Vec<String> = self.outputs.iter().filter(|name| has_rim(name)).cloned().collect();
        [Rect { x0: open.x1, ..closed }, Rect { y0: open.y1, x1: open.x1, ..closed }]
            .map(|strip| Self::new(self.window.over(strip), outputs.clone(), self.chunk))
    }

    /// The plan with chunks as large as its area, to ask [`Source::prepare`](crate::Source::prepare) whether all of it
    /// can be held at once.
    #[must_use]
    pub fn in_one_piece(&self) -> Self {
        Self { chunk: self.window.grid.width.max(self.window.grid.height) + 1, ..self.clone() }
    }

    /// The squares that the area touches, as a grid with one sample for each.
    pub fn squares(&self) -> Grid {
        let cover = Grid::cover(self.window.area, self.window.grid.step);
        let side = self.chunk as i64;
        let span = |first: i64, count: usize| {
            let (first, last) = (first.div_euclid(side), (first + count.max(2) as i64 - 2).div_euclid(side));
            (first, (last - first + 1) as usize)
        };
        let ((x0, width), (y0, height)) = (span(cover.x0, cover.width), span(cover.y0, cover.height));
        Grid { step: self.chunk as f64 * cover.step, x0, y0, width, height }
    }

    /// The chunks, a row at a time from the south-west. Together they are the area, exactly.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = Chunk> + Send + use<> {
        let (squares, plan) = (self.squares(), Self::new(self.window, Vec::new(), self.chunk));
        (0..squares.len()).map(move |at| {
            plan.chunk_at(squares.x0 + (at % squares.width) as i64, squares.y0 + (at / squares.width) as i64)
        })
    }

    /// The chunk in one square. Its area is empty if the plan does not touch that square.
    pub fn chunk_at(&self, column: i64, row: i64) -> Chunk {
        let (squares, Window { area, grid, .. }) = (self.squares(), self.window);
        // The outermost squares end where the area does, even if that is a rounding error beyond them.
        let edge = |square: i64, first: i64, count: usize, (least, most): (f64, f64)| match square - first {
            ..=0 => least,
            inward if inward >= count as i64 => most,
            _ => (square * self.chunk as i64) as f64 * grid.step,
        };
        let [x0, x1] =
            [column, column + 1].map(|square| edge(square, squares.x0, squares.width, (area.x0, area.x1)));
        let [y0, y1] =
            [row, row + 1].map(|square| edge(square, squares.y0, squares.height, (area.y0, area.y1)));
        Chunk { column, row, window: self.window.over(Rect::new(x0, y0, x1, y1)) }
    }
}
