//! The progress bar and the closing summary.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ecotone::{Chunk, Instances, Layers, Plan, Result, Source, World};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::console::say;

/// Watches one run. The bar shows only on a terminal.
pub(crate) struct Progress {
    start: Instant,
    bar: ProgressBar,
    counts: Mutex<BTreeMap<String, u64>>,
}

impl Progress {
    pub(crate) fn start<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Self {
        Self::of(plans.into_iter().map(|plan| plan.chunks().len()).sum(), "chunks", "preparing")
    }

    /// For a run of one world after another, each of which is a [step](Progress::step).
    pub(crate) fn of_seeds(count: usize) -> Self {
        Self::of(count, "seeds", "generating")
    }

    fn of(count: usize, what: &str, message: &'static str) -> Self {
        let style = ProgressStyle::with_template(&format!(
            "{{msg:10}} {{wide_bar}} {{pos}}/{{len}} {what}, {{elapsed}}"
        ))
        .expect("the template is sound");
        let bar = ProgressBar::new(count as u64)
            .with_style(style)
            .with_message(message)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { start: Instant::now(), bar, counts: Mutex::default() }
    }

    pub(crate) fn step(&self) {
        self.bar.inc(1);
    }

    /// Hides the bar while something is printed.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    /// Makes every chunk and hands it to `take`.
    pub(crate) fn stream(
        &self,
        source: &dyn Source,
        plan: &Plan,
        take: impl Fn(Chunk, &Layers) -> Result<()> + Sync,
    ) -> Result<()> {
        source.prepare(plan)?;
        self.bar.set_message("generating");
        source.stream(plan, &|chunk, layers| {
            take(chunk, &layers)?;
            self.count(&layers);
            Ok(())
        })?;
        self.bar.set_message("finishing");
        Ok(())
    }

    /// Notes a chunk that is done.
    pub(crate) fn count(&self, layers: &Layers) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, instances) in
            layers.iter().filter_map(|(name, layer)| Some((name, layer.get::<Instances>()?)))
        {
            *counts.entry(name.to_owned()).or_default() += instances.len() as u64;
        }
        self.bar.set_message("generating");
        self.bar.inc(1);
    }

    /// Forgets the chunks so far, and expects this many.
    pub(crate) fn restart(&self, chunks: usize) {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner).clear();
        self.bar.set_length(chunks as u64);
        self.bar.set_position(0);
    }

    /// As [`Progress::stream`], for a picture, which cannot fail to take a chunk.
    pub(crate) fn show(&self, source: &dyn Source, plan: &Plan, take: impl Fn(&Layers) + Sync) -> Result<()> {
        self.stream(source, plan, |_, layers| {
            take(layers);
            Ok(())
        })
    }

    /// Prints the time of each stage that ran, the counts, what stages reported, and then `lines`.
    pub(crate) fn summarise(self, world: Option<&World>, plan: &Plan, lines: &[String]) {
        self.bar.finish_and_clear();
        let counts = self.counts.into_inner().unwrap_or_else(PoisonError::into_inner);
        let stages: Vec<_> =
            world.into_iter().flat_map(World::stages).filter(|it| !it.time.is_zero()).collect();
        table(
            "Time in each stage, summed over threads",
            stages.iter().map(|it| (it.name.as_str(), format!("{:.2} s", it.time.as_secs_f64()))),
        );
        let total = (counts.len() > 1).then(|| ("in all", counts.values().sum()));
        let counts = counts.iter().map(|(name, count)| (name.as_str(), *count)).chain(total);
        table("Instances", counts.map(|(name, count)| (name, HumanCount(count).to_string())));
        world.into_iter().flat_map(World::reports).for_each(|report| say(format!("warning: {report}")));
        let (area, step, chunks) = (plan.window.area, plan.window.grid.step, plan.chunks().len());
        let seconds = self.start.elapsed().as_secs_f64();
        let plural = if chunks == 1 { "" } else { "s" };
        say(format!(
            "{} x {} m at a step of {step} m, in {chunks} chunk{plural} and {seconds:.1} s",
            area.width(),
            area.height()
        ));
        lines.iter().for_each(say);
    }
}

fn table<'a>(title: &str, rows: impl Iterator<Item = (&'a str, String)>) {
    let rows: Vec<_> = rows.collect();
    if let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() {
        say(title);
        rows.iter().for_each(|(name, value)| say(format!("  {name:<0$} {value:>12}", width.clamp(12, 60))));
    }
}
