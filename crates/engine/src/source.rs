//! What a pipeline and a stored world have in common.

use ecotone_core::host::LayerType;
use ecotone_core::{Grid, Legend, Levels, Rect, Verdict, Window};
use rayon::prelude::*;

use crate::about::About;
use crate::batch::Batch;
use crate::error::{Error, Result};
use crate::layers::Layers;
use crate::limits::{DEEP_CHUNK_SAMPLES, MAX_SAMPLES};
use crate::monitor::Monitor;
use crate::request::{Chunk, Plan, Request};
use crate::roles::{Claim, Roles};

/// Somewhere that areas of a world come from: a `World`, or a world folder.
pub trait Source: Sync {
    /// What it holds.
    fn about(&self) -> &About;

    /// The area beyond which it holds nothing.
    fn extent(&self) -> Rect {
        self.about().world.extent()
    }

    /// The type of the output with this name.
    fn layer_type(&self, name: &str) -> Result<LayerType>;

    /// The bottom and the top that an output has unless a request names others. `None` if it has no depth.
    fn heights(&self, name: &str) -> Option<[f64; 2]>;

    /// The levels that an output has in a window. `None` if it is not a raster with levels.
    fn levels(&self, name: &str, window: Window) -> Option<Levels> {
        let is_stacked = self.layer_type(name).is_ok_and(|layer| layer.stacked);
        let heights = window.heights_for(self.heights(name)).filter(|_| is_stacked)?;
        Some(Levels::within(heights, window.grid.step))
    }

    /// Whether an output is a flat field or flat class weights. A mesh of those needs their [rim](Plan::rim).
    fn has_rim(&self, name: &str) -> bool {
        self.layer_type(name).is_ok_and(|layer| Plan::RIMMED.contains(&layer.name))
    }

    /// Whether it makes rasters at any step, as a pipeline does. A world folder has only the one that it stores.
    fn has_any_step(&self) -> bool {
        false
    }

    /// The samples across a square of some outputs that is best made at once, where chunks are smaller than that.
    fn batch_samples(&self, _outputs: &[String]) -> usize {
        0
    }

    /// The classes or kinds that an output can hold, if that is known without making any of it.
    fn legend_of(&self, _name: &str) -> Option<Legend> {
        None
    }

    /// A hash of all that an output follows from, if that is known. Outputs with one hash hold the same bits.
    fn fingerprint_of(&self, _name: &str) -> Option<u128> {
        None
    }

    /// Why each kind of an output can or cannot stand at a spot, by the rules that place it and before any edits.
    /// Those that can come first. `heights` narrows an output with depth. A world folder has no rules, and gives none.
    fn explain(&self, _name: &str, _spot: [f64; 2], _heights: Option<[f64; 2]>) -> Result<Vec<Verdict>> {
        Ok(Vec::new())
    }

    /// The role that an output has a claim to.
    fn claim(&self, name: &str) -> Option<Claim> {
        Claim::plain(name, self.layer_type(name).ok()?.name)
    }

    /// Which of its outputs is the ground, which the water, and so on.
    fn roles(&self) -> Roles {
        roles_among(self, &self.about().outputs)
    }

    /// The roles among a plan's outputs alone, as its picture or its export sees them. A plan with no samples has none.
    fn roles_in(&self, plan: &Plan) -> Roles {
        match &plan.outputs {
            _ if plan.window.grid.is_empty() => Roles::default(),
            all if *all == self.about().outputs => self.roles(),
            some => roles_among(self, some),
        }
    }

    /// What its work reports to, and is cancelled by.
    fn monitor(&self) -> Option<&Monitor> {
        None
    }

    /// Another handle on it, whose work stops when a monitor is cancelled. `None` if its work is too short for that.
    fn watched(&self, _monitor: &Monitor) -> Option<Box<dyn Source + Send>> {
        None
    }

    /// Refuses a plan that it cannot carry out, and does the work that all its chunks share.
    fn prepare(&self, plan: &Plan) -> Result<()>;

    /// Makes some outputs over one window, on the calling thread.
    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers>;

    /// Checks a request and makes its open choices.
    fn plan(&self, request: &Request) -> Result<Plan> {
        let mut plan = Plan::resolve(request, self.about())?;
        plan.outputs.iter().try_for_each(|name| self.layer_type(name).map(drop))?;
        let levels = max_levels(self, &plan);
        if levels.is_some() && request.chunk.is_none() {
            plan.chunk = plan.chunk.min(DEEP_CHUNK_SAMPLES);
        }
        if plan.outputs.iter().any(|name| self.layer_type(name).is_ok_and(|layer| layer.raster)) {
            let Grid { width, height, .. } = plan.window.grid;
            let smaller = levels.map_or("chunk", |_| "chunk, fewer heights");
            check_piece([width.min(plan.chunk), height.min(plan.chunk), levels.unwrap_or(1)], smaller)?;
        }
        Ok(plan)
    }

    /// Makes each chunk on rayon's threads and hands it to `take`, in no fixed order. Only the
    /// chunks being made are in memory, and small ones are made [together](Source::batch_samples). The first error stops the work.
    fn stream(&self, plan: &Plan, take: &(dyn Fn(Chunk, Layers) -> Result<()> + Sync)) -> Result<()> {
        self.stream_where(plan, &|_| true, take)
    }

    /// As [`Source::stream`], for the chunks that pass a test.
    fn stream_where(
        &self,
        plan: &Plan,
        test: &(dyn Fn(&Chunk) -> bool + Sync),
        take: &(dyn Fn(Chunk, Layers) -> Result<()> + Sync),
    ) -> Result<()> {
        self.monitor().inspect(|monitor| monitor.expect_chunks(plan.chunks().len()));
        self.prepare(plan)?;
        Batch::groups(self, plan).par_bridge().try_for_each(|group| {
            let (wanted, others): (Vec<Chunk>, Vec<Chunk>) = group.into_iter().partition(test);
            let finish = || _ = self.monitor().inspect(|monitor| monitor.finish_chunk());
            others.iter().for_each(|_| finish());
            let batch = Batch::new(self, &plan.outputs, &wanted);
            for chunk in wanted {
                take(chunk, batch.piece(&plan.outputs, chunk.window)?)?;
                finish();
            }
            Ok(())
        })
    }

    /// Makes some outputs, or all if none is named, around one point: enough to ask each about it.
    fn around(&self, x: f64, y: f64, outputs: &[&str]) -> Result<Layers> {
        let samples = Grid::cover(Rect::new(x, y, x, y), self.about().step);
        let area = Rect { x1: samples.x(samples.width), y1: samples.y(samples.height), ..samples.area() };
        self.generate(&Request::area(area).only(outputs.iter().copied()))
    }

    /// Makes a whole request, on rayon's threads, and returns it in one piece.
    fn generate(&self, request: &Request) -> Result<Layers> {
        let plan = self.plan(request)?;
        let grid = plan.window.grid;
        check_piece([grid.width, grid.height, max_levels(self, &plan).unwrap_or(1)], "area")?;
        self.monitor().inspect(|monitor| monitor.expect_chunks(plan.chunks().len()));
        self.prepare(&plan.in_one_piece())?;
        let parts = plan.chunks().par_bridge().map(|chunk| {
            let part = self.piece(&plan.outputs, chunk.window)?;
            self.monitor().inspect(|monitor| monitor.finish_chunk());
            Ok(part)
        });
        Ok(Layers::stitch(plan.window, parts.collect::<Result<_>>()?))
    }
}

fn roles_among<'a>(source: &(impl Source + ?Sized), outputs: &'a [String]) -> Roles {
    let described =
        |name: &'a String| Some((name.as_str(), source.layer_type(name).ok()?.name, source.claim(name)));
    Roles::resolve(outputs.iter().filter_map(described))
}

fn max_levels(source: &(impl Source + ?Sized), plan: &Plan) -> Option<usize> {
    plan.outputs.iter().filter_map(|name| source.levels(name, plan.window)).map(|levels| levels.count).max()
}

fn check_piece([width, height, levels]: [usize; 3], smaller: &str) -> Result<()> {
    if width.saturating_mul(height).saturating_mul(levels) <= MAX_SAMPLES {
        return Ok(());
    }
    let levels = if levels > 1 { format!(" x {levels}") } else { String::new() };
    Err(Error::Request(format!(
        "{width} x {height}{levels} samples are over the {MAX_SAMPLES} that one piece can hold; use a smaller {smaller} or a coarser step"
    )))
}
