//! A thread that works on the latest wish.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ecotone::{Error, Result};

/// Called from any thread when there is something new to show.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

struct Desk<W> {
    next: Option<W>,
    is_working: bool,
    is_dropped: bool,
    /// What the work says that it is doing.
    doing: String,
}

struct Shared<W> {
    desk: Mutex<Desk<W>>,
    changed: Condvar,
}

impl<W> Shared<W> {
    fn desk(&self) -> MutexGuard<'_, Desk<W>> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Takes wishes of type `W`, and gives results of type `R`. A new wish replaces one that has not been begun, and tells
/// the work on an older one to give up.
pub struct Errand<W, R> {
    shared: Arc<Shared<W>>,
    results: Receiver<Result<R>>,
}

/// The working end of an [`Errand`].
pub(super) struct Line<W, R> {
    shared: Arc<Shared<W>>,
    results: Sender<Result<R>>,
    wake: Wake,
}

impl<W: Send + 'static, R: Send + 'static> Errand<W, R> {
    /// An error or a panic of `work` is a result too, unless its wish is outdated.
    pub(super) fn start(
        wake: Wake,
        mut work: impl FnMut(W, &Line<W, R>) -> Result<()> + Send + 'static,
    ) -> Self {
        let desk = Desk { next: None, is_working: false, is_dropped: false, doing: String::new() };
        let (shared, (sender, results)) =
            (Arc::new(Shared { desk: Mutex::new(desk), changed: Condvar::new() }), channel());
        let line = Line { shared: Arc::clone(&shared), results: sender, wake };
        std::thread::spawn(move || {
            while let Some(wish) = line.next() {
                let done = catch_unwind(AssertUnwindSafe(|| work(wish, &line)));
                let done = done.unwrap_or_else(|_| Err(Error::Request("the work panicked".to_owned())));
                if let Some(error) = done.err().filter(|_| line.check().is_ok()) {
                    line.results.send(Err(error)).ok();
                }
            }
        });
        Self { shared, results }
    }

    /// Makes a wish.
    pub fn ask(&self, wish: W) {
        self.shared.desk().next = Some(wish);
        self.shared.changed.notify_all();
    }

    /// The results since the last call. Some may answer older wishes.
    pub fn take(&self) -> Vec<Result<R>> {
        self.results.try_iter().collect()
    }

    /// What it is doing. `None` once the last wish's results can all be taken.
    pub fn doing(&self) -> Option<String> {
        let desk = self.shared.desk();
        (desk.is_working || desk.next.is_some()).then(|| desk.doing.clone())
    }
}

/// It does not wait for the thread, which ends at its next check.
impl<W, R> Drop for Errand<W, R> {
    fn drop(&mut self) {
        self.shared.desk().is_dropped = true;
        self.shared.changed.notify_all();
    }
}

impl<W, R> Line<W, R> {
    fn next(&self) -> Option<W> {
        self.rest();
        let desk = self
            .shared
            .changed
            .wait_while(self.shared.desk(), |desk| desk.next.is_none() && !desk.is_dropped);
        let mut desk = desk.unwrap_or_else(PoisonError::into_inner);
        desk.is_working = true;
        desk.next.take().filter(|_| !desk.is_dropped)
    }

    /// An error once the wish is outdated.
    pub(super) fn check(&self) -> Result<()> {
        self.pause(Duration::ZERO)
    }

    /// Waits a while, or until the wish is outdated, which is an error.
    pub(super) fn pause(&self, time: Duration) -> Result<()> {
        let is_current = |desk: &mut Desk<W>| desk.next.is_none() && !desk.is_dropped;
        let waited = self.shared.changed.wait_timeout_while(self.shared.desk(), time, is_current);
        match is_current(&mut waited.unwrap_or_else(PoisonError::into_inner).0) {
            true => Ok(()),
            false => Err(Error::Request("the wish is outdated".to_owned())),
        }
    }

    pub(super) fn send(&self, result: R) {
        self.results.send(Ok(result)).ok();
        (self.wake)();
    }

    /// Says what the work is doing.
    pub(super) fn say(&self, doing: impl Into<String>) {
        self.tell(true, doing.into());
    }

    /// Says that the work only waits for something to change.
    pub(super) fn rest(&self) {
        self.tell(false, String::new());
    }

    fn tell(&self, is_working: bool, doing: String) {
        let mut desk = self.shared.desk();
        if (desk.is_working, &desk.doing) != (is_working, &doing) {
            (desk.is_working, desk.doing) = (is_working, doing);
            drop(desk);
            (self.wake)();
        }
    }
}
