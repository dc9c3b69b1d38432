//! A stage's work, and what it is given each time it runs.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::cascade::Handed;
use crate::host::{AnyJob, AnyLayer, Call, Detail, Domain, Messages, Overlap, Share};
use crate::{
    Error, Field, Grid, Handle, Layer, Legacy, Legend, Levels, Outputs, ParamHandle, Rect, Result, Shapes,
    Simd, Tile, Tiles, Verdict,
};

/// The work of one stage of a pipeline.
pub struct Job<O> {
    pub(crate) erased: AnyJob,
    output: PhantomData<fn() -> O>,
}

impl<O: Outputs> Job<O> {
    /// Work that makes any grid it is asked for.
    ///
    /// What it gives for a spot must depend on nothing but the settings, the seed, the step and the
    /// inputs within their reach: never on the grid's extent.
    pub fn area(run: impl Fn(&Context<'_>) -> Result<O> + Send + Sync + 'static) -> Self {
        Self::of_layers(move |context| run(context).map(O::erase))
    }

    fn of_layers(run: impl Fn(&Context<'_>) -> Result<Vec<AnyLayer>> + Send + Sync + 'static) -> Self {
        let erased = AnyJob {
            run: Box::new(run),
            is_cascade: false,
            overlap: None,
            prepare: None,
            domain: Domain::Area,
            heights: None,
            sight: 0.0,
            legends: Vec::new(),
            ranges: Vec::new(),
            detail: None,
            drawing: None,
        };
        Self { erased, output: PhantomData }
    }

    /// Work on its own world-aligned tiles, which are cached. Use it for what is too costly to redo for each small
    /// chunk, and for what must know of far more land than its reach could hold.
    ///
    /// Each run is given one [tile](Context::tile), and makes that and its halo. The halo is thrown away, so rasters may leave it out. Readers
    /// get the tiles stitched. A run may depend on where its tile lies, but a seam shows unless neighbours agree along
    /// their edge, and every tile that a path touches must give it, unless they have an [overhang](Tiles::with_overhang).
    ///
    /// With several [levels](Tiles::with_levels), a tile can refine the stage's own [coarser](Context::coarser) result.
    /// A reader gets the coarsest level that is as fine as its step, with rasters interpolated.
    ///
    /// ```
    /// use ecotone_core::{Field, Job, Key, Tiles};
    ///
    /// // Each level adds random bumps to the one above it.
    /// let job = Job::tiled(Tiles::new(1.0, 128).with_levels(6), |context| {
    ///     let grid = context.grid();
    ///     let bumps = Field::from_fn(grid, |x, y| Key::default().at(x as i64, y as i64).unit() * grid.step as f32);
    ///     Ok(match context.coarser::<Field>(0) {
    ///         Some(coarser) => coarser.resample(grid).zip(&bumps, |height, bump| height + bump),
    ///         None => bumps,
    ///     })
    /// });
    /// ```
    pub fn tiled(tiles: Tiles, run: impl Fn(&Context<'_>) -> Result<O> + Send + Sync + 'static) -> Self {
        let mut job = Self::area(run);
        job.erased.domain = Domain::Tiles(tiles);
        job
    }

    /// As [`Job::tiled`], where a level needs more of the coarser one than its outputs hold.
    ///
    /// `hand_on` makes a tile's [`Legacy`], and `give` its outputs. Each is given the legacies of the coarser tiles that lie
    /// under its grid and two of their samples around that, a row at a time from the south. At the coarsest level there are none.
    pub fn cascade<S: Legacy>(
        tiles: Tiles,
        hand_on: impl Fn(&Context<'_>, &[&S]) -> Result<S> + Send + Sync + 'static,
        give: impl Fn(&Context<'_>, &[&S]) -> Result<O> + Send + Sync + 'static,
    ) -> Self {
        let mut job = Self::of_layers(move |context| {
            let coarser: Vec<&S> =
                context.call.coarser.iter().filter_map(|it| it.get::<Handed>()?.get()).collect();
            match context.call.wanted {
                0 => Ok(vec![AnyLayer::new(Handed(Arc::new(hand_on(context, &coarser)?)))]),
                _ => give(context, &coarser).map(O::erase),
            }
        });
        (job.erased.domain, job.erased.is_cascade) = (Domain::Tiles(tiles), true);
        job
    }

    /// Work that needs everything at once. It runs once for a finite world, or for each region of an
    /// endless one, on a grid of this step over it. Its results are cached. Readers get its rasters
    /// interpolated, with their edges continuing outward.
    pub fn region(step: f64, run: impl Fn(&Context<'_>) -> Result<O> + Send + Sync + 'static) -> Self {
        let mut job = Self::area(run);
        job.erased.domain = Domain::Region(step);
        job
    }

    /// As [`Job::area`], with something slow that is made when the stage is first needed.
    pub fn prepared<T: Send + Sync + 'static>(
        prepare: impl Fn() -> Result<T> + Send + Sync + 'static,
        run: impl Fn(&T, &Context<'_>) -> Result<O> + Send + Sync + 'static,
    ) -> Self {
        let made = Arc::new(OnceLock::new());
        let seen = Arc::clone(&made);
        let mut job = Self::area(move |context| {
            run(seen.get().ok_or_else(|| Error::new("the stage ran before it was prepared"))?, context)
        });
        // Not `get_or_init`: a rayon worker that waits inside it may steal a task that wants the same lock.
        job.erased.prepare = Some(Box::new(move || {
            if made.get().is_none() {
                made.set(prepare()?).ok();
            }
            Ok(())
        }));
        job
    }

    /// Gives the stage depth: it is asked for [`Context::levels`] as well as a grid. These are the bottom
    /// and the top, in metres, of what it makes when a request names no heights.
    #[must_use]
    pub fn with_heights(mut self, heights: [f64; 2]) -> Self {
        self.erased.heights = Some(heights);
        self
    }

    /// Has the area reach this many metres around a spot that is [asked](Context::asked) about, up to 512 steps, so that
    /// an answer can name what stands that far away. Without this, it reaches 16 steps.
    #[must_use]
    pub fn with_sight(mut self, metres: f64) -> Self {
        self.erased.sight = metres;
        self
    }

    /// Holds a field of a [region](Job::region) or [tiled](Job::tiled) job between a least and a most. Readers get it
    /// interpolated by a cubic, which would otherwise overshoot them beside a sharp change.
    #[must_use]
    pub fn with_range(mut self, output: usize, range: [f32; 2]) -> Self {
        self.erased.ranges.push((output, range));
        self
    }

    /// Says that a field of a [region](Job::region) job is an `input` that it has changed. Readers then get the input's own
    /// detail too, which the job's grid is too coarse to hold, less the share of that which is `lost`.
    #[must_use]
    pub fn with_detail(mut self, output: usize, input: Handle<Field>, lost: ParamHandle) -> Self {
        let lost = match lost {
            ParamHandle::Constant(share) if share >= 1.0 => return self,
            ParamHandle::Constant(share) => Share::Constant(share),
            ParamHandle::Field(field) => Share::Read(field.index),
        };
        self.erased.detail = Some(Detail { output, input: input.index, lost });
        self
    }

    /// Lets a [region](Job::region) job of an endless world see `margin` metres beyond a region where some of the `ground` along
    /// its edge is land. [`Context::overlapped`] then gives the region, and its inputs are the whole world's.
    ///
    /// Readers get the fields of such regions blended over `band` metres to each side of an edge, and the paths of them all.
    /// A region with sea all round it stands alone, as it does without this.
    #[must_use]
    pub fn with_overlap(mut self, ground: Handle<Field>, margin: f64, band: f64) -> Self {
        self.erased.overlap = Some(Overlap { ground: ground.index, margin, band: band.min(margin) });
        self
    }

    /// Tells later stages, while they are built, which classes or kinds the outputs can hold.
    #[must_use]
    pub fn with_legend(self, legend: Legend) -> Self {
        self.with_legends([legend])
    }

    /// As [`Job::with_legend`], with one for each output in turn. The last serves any further outputs.
    #[must_use]
    pub fn with_legends(mut self, legends: impl IntoIterator<Item = Legend>) -> Self {
        self.erased.legends = legends.into_iter().collect();
        self
    }
}

impl Job<Shapes> {
    /// A drawing that is known whole while the pipeline loads, so that later stages can take [parts](crate::Setup::shapes) of it.
    pub fn drawing(shapes: Shapes) -> Self {
        let whole = shapes.clone();
        let mut job = Self::area(move |context| Ok(whole.cut(context.grid().grow(1).into())));
        job.erased.drawing = Some(shapes);
        job
    }
}

/// One request to a stage, with the inputs that it declared.
pub struct Context<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) messages: &'a Mutex<Messages>,
}

impl Context<'_> {
    /// The samples that a raster must have.
    pub fn grid(&self) -> Grid {
        self.call.grid
    }

    /// The heights that a [stacked](Layer::STACKED) layer must have, or that a layer of points must span.
    /// There are none unless the stage has depth and such an output is wanted.
    pub fn levels(&self) -> Levels {
        self.call.levels
    }

    /// The area that a layer of points must fill.
    pub fn area(&self) -> Rect {
        self.call.grid.area()
    }

    /// The tile that is being made, if the job is [tiled](Job::tiled). The grid is that and its halo.
    pub fn tile(&self) -> Option<Tile> {
        self.call.tile
    }

    /// The region that is being made, if the grid [overlaps](Job::with_overlap) its neighbours.
    pub fn overlapped(&self) -> Option<Rect> {
        self.call.overlapped
    }

    /// A [tiled](Job::tiled) job's own output with this number, at the next coarser level. It surrounds the grid by two
    /// of its samples, which is enough for [`Field::resample`]. `None` at the coarsest level.
    ///
    /// # Panics
    /// If that output is not an `L`.
    pub fn coarser<L: Layer>(&self, output: usize) -> Option<&L> {
        let outputs = self.call.coarser;
        (!outputs.is_empty()).then(|| outputs[output].get().expect("a stage knows the types of its outputs"))
    }

    /// Says what share of this run is done, from 0 to 1. It fails once the run has been cancelled, so work that can take
    /// over a tenth of a second should call it now and then, and pass the error on with `?`.
    pub fn progress(&self, share: f32) -> Result<()> {
        if (self.call.progress)(share) { Ok(()) } else { Err(Error::new("it was cancelled")) }
    }

    /// Whether the output with this number will be read. One that will not may be left empty.
    pub fn wants(&self, output: usize) -> bool {
        self.call.wanted >> output & 1 == 1
    }

    /// Tells the user of something that only running shows, such as a place that no road can reach.
    pub fn report(&self, message: impl ToString) {
        self.messages().reports.push(message.to_string());
    }

    /// The x and y of the spot that is being probed, if one is. It lies in the area and in the world.
    /// A stage that places things should then [answer](Context::answer) for each kind.
    pub fn asked(&self) -> Option<[f64; 2]> {
        self.call.asked
    }

    /// Says why a kind can or cannot stand at the spot that is [asked](Context::asked) about. Of several answers
    /// for one kind, the one with the fewest refusals is shown.
    pub fn answer(&self, verdict: Verdict) {
        self.messages().verdicts.push(verdict);
    }

    /// The vector instructions to run kernels with.
    pub fn simd(&self) -> Simd {
        self.call.simd
    }

    /// An input, cut to its declared reach.
    ///
    /// # Panics
    /// If the handle is another stage's.
    pub fn get<L: Layer>(&self, handle: Handle<L>) -> &L {
        self.call.inputs[handle.index].get().expect("a handle belongs to the stage that declared it")
    }

    /// A parameter's value at each sample of the grid.
    pub fn field(&self, param: ParamHandle) -> Field {
        match param {
            ParamHandle::Constant(value) => Field::new(self.call.grid, vec![value; self.call.grid.len()]),
            ParamHandle::Field(handle) => self.get(handle).view(self.call.grid),
        }
    }

    fn messages(&self) -> MutexGuard<'_, Messages> {
        self.messages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
