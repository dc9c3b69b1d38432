//! The threads that make tiles.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use ecotone_engine::{Error, Layers, Plan, Result, Source};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::stream::rings::{Rings, Tile};

/// A tile, with its layers and their bytes.
pub(crate) type Done = (Tile, Result<(Layers, usize)>);

#[derive(Default)]
struct List {
    waiting: VecDeque<Tile>,
    /// Taken by a worker, and not yet collected.
    busy: BTreeSet<Tile>,
    stopped: bool,
}

/// The lock is held only to change the list, never while a tile is made.
#[derive(Default)]
struct Shared {
    list: Mutex<List>,
    changed: Condvar,
}

impl Shared {
    fn list(&self) -> MutexGuard<'_, List> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a tile. `None` once the streamer is gone.
    fn next(&self) -> Option<Tile> {
        let list = self.changed.wait_while(self.list(), |list| list.waiting.is_empty() && !list.stopped);
        let mut list = list.unwrap_or_else(PoisonError::into_inner);
        let tile = list.waiting.pop_front().filter(|_| !list.stopped)?;
        list.busy.insert(tile);
        Some(tile)
    }
}

pub(crate) struct Workers {
    shared: Arc<Shared>,
    done: Receiver<Done>,
}

impl Workers {
    pub(crate) fn start(source: Arc<dyn Source + Send>, rings: &Arc<Rings>, threads: usize) -> Result<Self> {
        let failed =
            |error: &dyn std::fmt::Display| Error::Request(format!("cannot start a thread: {error}"));
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).thread_name(|number| format!("ecotone {number}"));
        let pool = pool.build().map_err(|error| failed(&error))?;
        let maker = Arc::new(Maker { source, rings: Arc::clone(rings), pool, preparing: Mutex::default() });
        // Bounded, so that a game that stops asking stops the work too.
        let (sender, done): (SyncSender<Done>, _) = sync_channel(2 * threads);
        let workers = Self { shared: Arc::default(), done };
        for _ in 0..threads {
            let (shared, maker, sender) = (Arc::clone(&workers.shared), Arc::clone(&maker), sender.clone());
            let work = move || {
                std::iter::from_fn(|| shared.next())
                    .try_for_each(|tile| sender.send((tile, maker.make(tile))).ok())
            };
            std::thread::Builder::new().spawn(work).map_err(|error| failed(&error))?;
        }
        Ok(workers)
    }

    /// Puts these tiles in place of all that no worker has begun.
    pub(crate) fn ask(&self, tiles: Vec<Tile>) {
        let list = &mut *self.shared.list();
        list.waiting = tiles.into_iter().filter(|tile| !list.busy.contains(tile)).collect();
        self.shared.changed.notify_all();
    }

    pub(crate) fn collect(&self) -> Vec<Done> {
        let done: Vec<Done> = self.done.try_iter().collect();
        self.shared.list().busy.retain(|tile| done.iter().all(|(other, _)| other != tile));
        done
    }

    pub(crate) fn busy(&self) -> BTreeSet<Tile> {
        self.shared.list().busy.clone()
    }
}

/// It does not wait: each worker ends after the tile that it is on.
impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.list().stopped = true;
        self.shared.changed.notify_all();
    }
}

struct Maker {
    source: Arc<dyn Source + Send>,
    rings: Arc<Rings>,
    /// Its own, so that region stages take no threads from the game's.
    pool: ThreadPool,
    /// Keeps two workers from making one region. Workers are not the pool's threads, so none of those can want it.
    preparing: Mutex<()>,
}

impl Maker {
    fn make(&self, tile: Tile) -> Result<(Layers, usize)> {
        let plan = self.rings.plan(tile);
        let work = || {
            let turn = self.preparing.lock().unwrap_or_else(PoisonError::into_inner);
            self.pool.install(|| self.source.prepare(&plan))?;
            drop(turn);
            self.pool.install(|| self.layers(&plan).map(|layers| (layers.bytes(), layers)))
        };
        let made = catch_unwind(AssertUnwindSafe(work));
        let (bytes, layers) =
            made.unwrap_or_else(|_| Err(Error::Request("the source panicked".to_owned())))?;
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
