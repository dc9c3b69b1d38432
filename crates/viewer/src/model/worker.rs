//! A background thread that works on the latest request.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ecotone::{Error, Monitor, Result};

/// Called from any thread when there is something new to show.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

struct State<T> {
    next: Option<T>,
    is_working: bool,
    is_dropped: bool,
    /// What the work says that it is doing.
    status: String,
    watch: Option<Watch<T>>,
}

/// The monitor of the generation under way, and whether a newer request would still want that.
struct Watch<T> {
    monitor: Monitor,
    is_wanted_by: Box<dyn Fn(&T) -> bool + Send>,
}

impl<T> State<T> {
    fn cancel_if_unwanted(&self) {
        if let Some(Watch { monitor, is_wanted_by }) = &self.watch
            && (self.is_dropped || self.next.as_ref().is_some_and(|next| !is_wanted_by(next)))
        {
            monitor.cancel();
        }
    }
}

struct Shared<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

impl<T> Shared<T> {
    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the request, or drops the worker.
    fn interrupt(&self, change: impl FnOnce(&mut State<T>)) {
        let mut state = self.state();
        change(&mut state);
        state.cancel_if_unwanted();
        self.changed.notify_all();
    }

    /// Returns whether that is news.
    fn set_status(&self, is_working: bool, status: String) -> bool {
        let mut state = self.state();
        let is_news = state.is_working != is_working || state.status != status;
        state.is_working = is_working;
        state.status = status;
        is_news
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
        let state =
            State { next: None, is_working: false, is_dropped: false, status: String::new(), watch: None };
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
        self.shared.interrupt(|state| state.next = Some(request));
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
        self.shared.interrupt(|state| state.is_dropped = true);
    }
}

impl<T: Send + 'static, R> WorkerContext<T, R> {
    fn next(&self) -> Option<T> {
        self.set_idle();
        let state = self
            .shared
            .changed
            .wait_while(self.shared.state(), |state| state.next.is_none() && !state.is_dropped);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        state.is_working = true;
        state.watch = None;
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
            false => Err(Error::Cancelled),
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

    /// A monitor for one step of the work. Its progress follows `label` in the status, and any newer request cancels it.
    pub(super) fn monitor(&self, label: impl Into<String>) -> Monitor {
        self.monitor_unless(label, |_| false)
    }

    /// As [`WorkerContext::monitor`], but the step goes on for a newer request that wants its result too.
    pub(super) fn monitor_unless(
        &self,
        label: impl Into<String>,
        is_wanted_by: impl Fn(&T) -> bool + Send + 'static,
    ) -> Monitor {
        let label = label.into();
        self.set_status(&label);
        // The state holds the monitor, so the monitor must not hold the state.
        let shared = Arc::downgrade(&self.shared);
        let wake = Arc::clone(&self.wake);
        let monitor = Monitor::with_listener(move |monitor| {
            let progress = monitor.progress().to_string();
            let status = if progress.is_empty() { label.clone() } else { format!("{label}: {progress}") };
            if shared.upgrade().is_some_and(|shared| shared.set_status(true, status)) {
                wake();
            }
        });
        let mut state = self.shared.state();
        state.watch = Some(Watch { monitor: monitor.clone(), is_wanted_by: Box::new(is_wanted_by) });
        state.cancel_if_unwanted();
        monitor
    }

    fn update_status(&self, is_working: bool, status: String) {
        if self.shared.set_status(is_working, status) {
            (self.wake)();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_cancelled_only_by_a_request_that_does_not_want_it() {
        let (send, monitors) = channel();
        let (release, held) = channel::<()>();
        let worker = Worker::<u32, ()>::start(Arc::new(|| ()), move |first, context| {
            send.send(context.monitor_unless("Counting", move |next| next % 2 == first % 2)).ok();
            held.recv().ok();
            Ok(())
        });
        worker.submit(1);
        let first = monitors.recv().unwrap();
        first.expect_chunks(4);
        assert_eq!(worker.status().unwrap(), "Counting: 0 of 4 chunks");
        worker.submit(3);
        assert!(!first.is_cancelled());
        worker.submit(4);
        assert!(first.is_cancelled());

        release.send(()).unwrap();
        let second = monitors.recv().unwrap();
        assert!(!second.is_cancelled());
        drop(worker);
        assert!(second.is_cancelled());
    }
}
