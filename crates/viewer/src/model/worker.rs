//! A background thread that works on the latest request.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ecotone::{Error, Result};

/// Called from any thread when there is something new to show.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

struct State<T> {
    next: Option<T>,
    is_working: bool,
    is_dropped: bool,
    /// What the work says that it is doing.
    status: String,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

impl<T> Shared<T> {
    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Takes requests of type `T`, and gives results of type `R`. A new request replaces one that has not been begun, and
/// tells the work on an older one to give up.
pub struct Worker<T, R> {
    shared: Arc<Shared<T>>,
    results: Receiver<Result<R>>,
}

/// The working end of a [`Worker`].
pub(super) struct WorkerContext<T, R> {
    shared: Arc<Shared<T>>,
    results: Sender<Result<R>>,
    wake: Wake,
}

impl<T: Send + 'static, R: Send + 'static> Worker<T, R> {
    /// An error or a panic of `work` is a result too, unless its request is outdated.
    pub(super) fn start(
        wake: Wake,
        mut work: impl FnMut(T, &WorkerContext<T, R>) -> Result<()> + Send + 'static,
    ) -> Self {
        let state = State { next: None, is_working: false, is_dropped: false, status: String::new() };
        let (shared, (sender, results)) =
            (Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() }), channel());
        let context = WorkerContext { shared: Arc::clone(&shared), results: sender, wake };
        std::thread::spawn(move || {
            while let Some(request) = context.next() {
                let done = catch_unwind(AssertUnwindSafe(|| work(request, &context)));
                let done = done.unwrap_or_else(|_| Err(Error::Request("the work panicked".to_owned())));
                if let Some(error) = done.err().filter(|_| context.check().is_ok()) {
                    context.results.send(Err(error)).ok();
                }
            }
        });
        Self { shared, results }
    }

    /// Submits a request.
    pub fn submit(&self, request: T) {
        self.shared.state().next = Some(request);
        self.shared.changed.notify_all();
    }

    /// The results since the last call. Some may answer older requests.
    pub fn take(&self) -> Vec<Result<R>> {
        self.results.try_iter().collect()
    }

    /// What it is doing. `None` once the last request's results can all be taken.
    pub fn status(&self) -> Option<String> {
        let state = self.shared.state();
        (state.is_working || state.next.is_some()).then(|| state.status.clone())
    }
}

/// It does not wait for the thread, which ends at its next check.
impl<T, R> Drop for Worker<T, R> {
    fn drop(&mut self) {
        self.shared.state().is_dropped = true;
        self.shared.changed.notify_all();
    }
}

impl<T, R> WorkerContext<T, R> {
    fn next(&self) -> Option<T> {
        self.set_idle();
        let state = self
            .shared
            .changed
            .wait_while(self.shared.state(), |state| state.next.is_none() && !state.is_dropped);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        state.is_working = true;
        state.next.take().filter(|_| !state.is_dropped)
    }

    /// An error once the request is outdated.
    pub(super) fn check(&self) -> Result<()> {
        self.pause(Duration::ZERO)
    }

    /// Waits a while, or until the request is outdated, which is an error.
    pub(super) fn pause(&self, time: Duration) -> Result<()> {
        let is_current = |state: &mut State<T>| state.next.is_none() && !state.is_dropped;
        let waited = self.shared.changed.wait_timeout_while(self.shared.state(), time, is_current);
        match is_current(&mut waited.unwrap_or_else(PoisonError::into_inner).0) {
            true => Ok(()),
            false => Err(Error::Request("the request is outdated".to_owned())),
        }
    }

    pub(super) fn send(&self, result: R) {
        self.results.send(Ok(result)).ok();
        (self.wake)();
    }

    /// Says what the work is doing.
    pub(super) fn set_status(&self, status: impl Into<String>) {
        self.update_status(true, status.into());
    }

    /// Says that the work only waits for something to change.
    pub(super) fn set_idle(&self) {
        self.update_status(false, String::new());
    }

    fn update_status(&self, is_working: bool, status: String) {
        let mut state = self.shared.state();
        if (state.is_working, &state.status) != (is_working, &status) {
            (state.is_working, state.status) = (is_working, status);
            drop(state);
            (self.wake)();
        }
    }
}
