//! The threads that make tiles.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use ecotone_engine::{Error, Monitor, Plan, Result, Source};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::stream::rings::{Rings, Tile};

/// What a streamer holds of a tile, with its bytes.
pub(crate) type Made<T> = Result<(T, usize)>;
/// Makes that, from a source that stops when the tile is no longer wanted.
pub(crate) type Maker<T> = Box<dyn Fn(&dyn Source, Tile, &Plan) -> Made<T> + Send + Sync>;

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Tile>,
    /// Taken by a worker and not yet collected, each with what cancels it.
    busy: BTreeMap<Tile, Monitor>,
}

/// The lock is held only to change the list, never while a tile is made.
#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Cancelled once the streamer is gone.
    life: Monitor,
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a tile. `None` once the streamer is gone.
    fn next(&self) -> Option<(Tile, Monitor)> {
        let queue = self
            .changed
            .wait_while(self.queue(), |queue| queue.waiting.is_empty() && !self.life.is_cancelled());
        let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
        let tile = queue.waiting.pop_front().filter(|_| !self.life.is_cancelled())?;
        Some((tile, queue.busy.entry(tile).or_default().clone()))
    }
}

pub(crate) struct Workers<T> {
    shared: Arc<Shared>,
    /// In a mutex only so that an engine may share the streamer between threads.
    done: Mutex<Receiver<(Tile, Made<T>)>>,
}

impl<T: Send + 'static> Workers<T> {
    pub(crate) fn start(
        source: Arc<dyn Source + Send>,
        rings: &Arc<Rings>,
        threads: usize,
        make: Maker<T>,
    ) -> Result<Self> {
        let failed =
            |error: &dyn std::fmt::Display| Error::Request(format!("cannot start a thread: {error}"));
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).thread_name(|number| format!("ecotone {number}"));
        let pool = pool.build().map_err(|error| failed(&error))?;
        let generator = Arc::new(TileGenerator {
            source,
            rings: Arc::clone(rings),
            make,
            pool,
            preparing: Mutex::default(),
        });
        // Bounded, so that a game that stops asking stops the work too.
        let (sender, done) = sync_channel(2 * threads);
        let workers = Self { shared: Arc::default(), done: Mutex::new(done) };
        for _ in 0..threads {
            let (shared, generator, sender) =
                (Arc::clone(&workers.shared), Arc::clone(&generator), sender.clone());
            let work = move || {
                std::iter::from_fn(|| shared.next()).try_for_each(|(tile, monitor)| {
                    sender.send((tile, generator.make(tile, &shared.life, &monitor))).ok()
                })
            };
            std::thread::Builder::new().spawn(work).map_err(|error| failed(&error))?;
        }
        Ok(workers)
    }

    /// Puts these tiles in place of all that no worker has begun, and cancels any other that one has. Returns those.
    pub(crate) fn ask(&self, tiles: Vec<Tile>) -> Vec<Tile> {
        let queue = &mut *self.shared.queue();
        let unwanted: Vec<Tile> = queue.busy.keys().copied().filter(|tile| !tiles.contains(tile)).collect();
        unwanted.iter().for_each(|tile| queue.busy[tile].cancel());
        queue.waiting = tiles.into_iter().filter(|tile| !queue.busy.contains_key(tile)).collect();
        self.shared.changed.notify_all();
        unwanted
    }

    pub(crate) fn collect(&mut self) -> Vec<(Tile, Made<T>)> {
        let done: Vec<_> = self.done.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter().collect();
        self.shared.queue().busy.retain(|tile, _| done.iter().all(|(other, _)| other != tile));
        done
    }

    pub(crate) fn busy(&self) -> Vec<Tile> {
        self.shared.queue().busy.keys().copied().collect()
    }
}

/// It does not wait: each worker stops soon by itself.
impl<T> Drop for Workers<T> {
    fn drop(&mut self) {
        let queue = self.shared.queue();
        queue.busy.values().chain([&self.shared.life]).for_each(Monitor::cancel);
        self.shared.changed.notify_all();
    }
}

struct TileGenerator<T> {
    source: Arc<dyn Source + Send>,
    rings: Arc<Rings>,
    make: Maker<T>,
    /// Its own, so that region stages take no threads from the game's.
    pool: ThreadPool,
    /// Keeps two workers from making one region. Workers are not the pool's threads, so none of those can want it.
    preparing: Mutex<()>,
}

impl<T: Send> TileGenerator<T> {
    /// A region serves the next tiles too, so only the streamer's end stops that. Otherwise a fast focus would never get one.
    fn make(&self, tile: Tile, life: &Monitor, own: &Monitor) -> Made<T> {
        let plan = self.rings.plan(tile);
        let work = || {
            let turn = self.preparing.lock().unwrap_or_else(PoisonError::into_inner);
            self.under(life, |source| source.prepare(&plan))?;
            drop(turn);
            self.under(own, |source| (self.make)(source, tile, &plan))
        };
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Error::Request("the source panicked".to_owned())))
    }

    fn under<U: Send>(&self, monitor: &Monitor, work: impl FnOnce(&dyn Source) -> U + Send) -> U {
        // A source that has a monitor of its own keeps to that.
        let watched = self.source.monitor().is_none().then(|| self.source.watched(monitor)).flatten();
        self.pool.install(|| work(watched.as_deref().unwrap_or(&*self.source)))
    }
}
