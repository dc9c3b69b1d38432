//! The threads that make tiles.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use ecotone_engine::{Error, Layers, Plan, Result, Source};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::stream::rings::{Rings, Tile};

/// A tile, with its layers and their bytes.
pub(crate) type TileResult = (Tile, Result<(Layers, usize)>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Tile>,
    /// Taken by a worker, and not yet collected.
    busy: BTreeSet<Tile>,
    stopped: bool,
}

/// The lock is held only to change the list, never while a tile is made.
#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a tile. `None` once the streamer is gone.
    fn next(&self) -> Option<Tile> {
        let queue = self.changed.wait_while(self.queue(), |queue| queue.waiting.is_empty() && !queue.stopped);
        let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
        let tile = queue.waiting.pop_front().filter(|_| !queue.stopped)?;
        queue.busy.insert(tile);
        Some(tile)
    }
}

pub(crate) struct Workers {
    shared: Arc<Shared>,
    done: Receiver<TileResult>,
}

impl Workers {
    pub(crate) fn start(source: Arc<dyn Source + Send>, rings: &Arc<Rings>, threads: usize) -> Result<Self> {
        let failed =
            |error: &dyn std::fmt::Display| Error::Request(format!("cannot start a thread: {error}"));
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).thread_name(|number| format!("ecotone {number}"));
        let pool = pool.build().map_err(|error| failed(&error))?;
        let generator =
            Arc::new(TileGenerator { source, rings: Arc::clone(rings), pool, preparing: Mutex::default() });
        // Bounded, so that a game that stops asking stops the work too.
        let (sender, done): (SyncSender<TileResult>, _) = sync_channel(2 * threads);
        let workers = Self { shared: Arc::default(), done };
        for _ in 0..threads {
            let (shared, generator, sender) =
                (Arc::clone(&workers.shared), Arc::clone(&generator), sender.clone());
            let work = move || {
                std::iter::from_fn(|| shared.next())
                    .try_for_each(|tile| sender.send((tile, generator.make(tile))).ok())
            };
            std::thread::Builder::new().spawn(work).map_err(|error| failed(&error))?;
        }
        Ok(workers)
    }

    /// Puts these tiles in place of all that no worker has begun.
    pub(crate) fn ask(&self, tiles: Vec<Tile>) {
        let queue = &mut *self.shared.queue();
        queue.waiting = tiles.into_iter().filter(|tile| !queue.busy.contains(tile)).collect();
        self.shared.changed.notify_all();
    }

    pub(crate) fn collect(&self) -> Vec<TileResult> {
        let done: Vec<TileResult> = self.done.try_iter().collect();
        self.shared.queue().busy.retain(|tile| done.iter().all(|(other, _)| other != tile));
        done
    }

    pub(crate) fn busy(&self) -> BTreeSet<Tile> {
        self.shared.queue().busy.clone()
    }
}

/// It does not wait: each worker ends after the tile that it is on.
impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.queue().stopped = true;
        self.shared.changed.notify_all();
    }
}

struct TileGenerator {
    source: Arc<dyn Source + Send>,
    rings: Arc<Rings>,
    /// Its own, so that region stages take no threads from the game's.
    pool: ThreadPool,
    /// Keeps two workers from making one region. Workers are not the pool's threads, so none of those can want it.
    preparing: Mutex<()>,
}

impl TileGenerator {
    fn make(&self, tile: Tile) -> Result<(Layers, usize)> {
        let plan = self.rings.plan(tile);
        let work = || {
            let turn = self.preparing.lock().unwrap_or_else(PoisonError::into_inner);
            self.pool.install(|| self.source.prepare(&plan))?;
            drop(turn);
            self.pool.install(|| self.layers(&plan).map(|layers| (layers.bytes(), layers)))
        };
        let result = catch_unwind(AssertUnwindSafe(work));
        let (bytes, layers) =
            result.unwrap_or_else(|_| Err(Error::Request("the source panicked".to_owned())))?;
        Ok((layers, bytes))
    }

    /// A tile's layers, with the rim of those that have one.
    fn layers(&self, Plan { window, outputs, .. }: &Plan) -> Result<Layers> {
        let (source, closed) = (&self.source, window.closed());
        let parts = if source.extent().covers(closed.area) {
            vec![source.piece(outputs, closed)?]
        } else {
            let (rimmed, rest): (Vec<_>, Vec<_>) =
                outputs.iter().cloned().partition(|name| source.has_rim(name));
            vec![source.piece(&rimmed, closed)?, source.piece(&rest, *window)?]
        };
        let all = parts.iter().flat_map(Layers::iter);
        let own = all.map(|(name, layer)| {
            (name.to_owned(), layer.cut(if source.has_rim(name) { closed } else { *window }))
        });
        Ok(Layers::new(*window, own))
    }
}
