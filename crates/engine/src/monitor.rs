//! Watching and cancelling work from another thread.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};

type Listener = dyn Fn(&Monitor) + Send + Sync;

/// Reports how far some work has come, and cancels it. Clones are the same monitor.
///
/// Give it to `World::monitored`.
#[derive(Clone, Default)]
pub struct Monitor(Arc<Shared>);

#[derive(Default)]
struct Shared {
    is_cancelled: AtomicBool,
    tally: Mutex<Tally>,
    listener: Option<Box<Listener>>,
}

#[derive(Default)]
struct Tally {
    chunks_done: usize,
    chunks_total: usize,
    /// The stages that are running, under the numbers of their runs.
    running: BTreeMap<u64, (String, f32)>,
    runs_begun: u64,
}

/// How far the work under a [`Monitor`] has come.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The chunks that are done.
    pub chunks_done: usize,
    /// The chunks of all requests so far.
    pub chunks_total: usize,
    /// Each stage that is running, the earliest first, with the share of its run that it says is done.
    pub stages: Vec<(String, f32)>,
}

/// Such as `eroded 40%`, or `3 of 20 chunks`. It is empty before any work has begun.
impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The stages that all chunks share run before the first chunk is done, and only long stages give a share.
        match self.stages.iter().find(|(_, share)| *share > 0.0) {
            Some((stage, share)) if self.chunks_done == 0 => write!(f, "{stage} {:.0}%", 100.0 * share),
            _ if self.chunks_total > 0 => write!(f, "{} of {} chunks", self.chunks_done, self.chunks_total),
            _ => Ok(()),
        }
    }
}

impl Monitor {
    /// One that is asked for its [progress](Monitor::progress).
    pub fn new() -> Self {
        Self::default()
    }

    /// One that also calls `listener` whenever its progress changes. That runs on the working threads, so keep it short.
    pub fn with_listener(listener: impl Fn(&Self) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { listener: Some(Box::new(listener)), ..Shared::default() }))
    }

    /// Stops the work soon, and for good: all that it watches ends in [`Error::Cancelled`]. What was finished stays cached.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// [`Error::Cancelled`], once it has been.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// How far the work has come.
    pub fn progress(&self) -> Progress {
        let tally = self.0.tally.lock().unwrap_or_else(PoisonError::into_inner);
        let stages = tally.running.values().cloned().collect();
        Progress { chunks_done: tally.chunks_done, chunks_total: tally.chunks_total, stages }
    }

    /// Adds to the chunks that are to be made.
    #[doc(hidden)]
    pub fn expect_chunks(&self, count: usize) {
        self.update(|tally| tally.chunks_total += count);
    }

    /// Counts a chunk as done.
    #[doc(hidden)]
    pub fn finish_chunk(&self) {
        self.update(|tally| tally.chunks_done += 1);
    }

    /// Lists a stage as running, until the result is dropped.
    pub(crate) fn begin_stage(&self, name: &str) -> RunningStage<'_> {
        let number = self.update(|tally| {
            tally.runs_begun += 1;
            tally.running.insert(tally.runs_begun, (name.to_owned(), 0.0));
            tally.runs_begun
        });
        RunningStage { monitor: self, number }
    }

    fn update<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> T {
        let changed = change(&mut self.0.tally.lock().unwrap_or_else(PoisonError::into_inner));
        // The lock is free again, so the listener can ask for the progress.
        if let Some(listener) = &self.0.listener {
            listener(self);
        }
        changed
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Monitor");
        fields.field("is_cancelled", &self.is_cancelled()).field("progress", &self.progress()).finish()
    }
}

/// One run of a stage, as a monitor lists it.
pub(crate) struct RunningStage<'a> {
    monitor: &'a Monitor,
    number: u64,
}

impl RunningStage<'_> {
    /// A stage's threads may report out of order, so the share only ever rises.
    pub(crate) fn advance(&self, share: f32) {
        self.monitor.update(|tally| {
            tally.running.entry(self.number).and_modify(|(_, own)| *own = own.max(share).min(1.0));
        });
    }
}

impl Drop for RunningStage<'_> {
    fn drop(&mut self) {
        self.monitor.update(|tally| tally.running.remove(&self.number));
    }
}
