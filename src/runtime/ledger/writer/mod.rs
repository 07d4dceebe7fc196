//! The single writer of a `Ledger` and its clones. It commits queued events in batches, or rounds.

mod queue;
mod round;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};

use super::store::{Key, Store};
use super::{failed, too_slow, without_panic};
use crate::background::Background;
use crate::error::Error;
use crate::runtime::admission::gate::Slot;
use crate::runtime::lock;
use crate::runtime::policy::Event;
use queue::Queue;
pub(crate) use queue::Unwritten;
pub(crate) use round::Answer;
use round::Request;
pub(super) use round::WasOffered;

/// The delay before writing results again after the store has failed.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);
/// The delay before rereading a row that another process was writing.
const PAUSE_WHEN_OVERTAKEN: Duration = Duration::from_millis(2);

/// The task that runs all ledger I/O on a dedicated thread. Leases are therefore renewed even while
/// the caller's runtime is blocked, and a write completes even if its caller is dropped.
pub(crate) struct Writer {
    pub(super) store: Arc<dyn Store>,
    /// The environment that can be used without creating the ledger first.
    unbilled: Option<&'static str>,
    queue: Mutex<Queue>,
    /// The signal that a request was queued.
    arrival: Notify,
    /// The signal that a batch has ended.
    round_over: Notify,
    pub(super) runtime: Handle,
    _thread: Option<Background>,
}

impl Writer {
    /// Starts the writer's thread, and calls `open` within that thread's runtime.
    pub(crate) fn start(
        open: impl FnOnce() -> Arc<dyn Store>,
        unbilled: Option<&'static str>,
    ) -> Result<Arc<Self>, Error> {
        let thread = Background::start("polipage-ledger")
            .map_err(|error| Error::io("Failed to start a thread", error))?;
        let runtime = thread.handle.clone();
        let _entered = runtime.enter();
        Ok(Self::on(runtime.clone(), Some(thread), open(), unbilled))
    }

    pub(crate) fn on(
        runtime: Handle,
        thread: Option<Background>,
        store: Arc<dyn Store>,
        unbilled: Option<&'static str>,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            unbilled,
            queue: Mutex::default(),
            arrival: Notify::new(),
            round_over: Notify::new(),
            runtime,
            _thread: thread,
        })
    }

    /// Queues `event` immediately. It is applied whether or not the future is awaited.
    ///
    /// If the store fails, the future returns the error, but a call's result is kept and written later.
    pub(super) fn submit(
        self: &Arc<Self>,
        key: Key,
        event: Event,
        was_offered: Option<WasOffered>,
        slot: Option<Slot>,
    ) -> impl Future<Output = Result<Answer, Error>> + use<> {
        let (reply, answer) = oneshot::channel();
        let needs_writer = lock(&self.queue).add(key, event, was_offered, slot, reply);
        if needs_writer {
            // The task keeps the thread alive until all is written, even after every client is dropped.
            self.runtime.spawn(Arc::clone(self).write_all());
        }
        self.arrival.notify_one();
        async { answer.await.unwrap_or_else(|_| Err(failed("the ledger's thread has ended"))) }
    }

    /// Runs a store operation on the writer's thread, with a timeout on that runtime's clock.
    pub(super) async fn step<T: Send + 'static>(
        &self,
        step: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let patience = self.store.patience();
        match self.runtime.spawn(async move { timeout(patience, step).await }).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(too_slow(patience)),
            Err(error) => Err(failed("the ledger's task failed").caused_by(error)),
        }
    }

    /// Waits up to `patience` for the results queued so far, and returns those still unwritten.
    pub(super) async fn flush(self: &Arc<Self>, patience: Duration) -> Vec<Unwritten> {
        let (this, end) = (Arc::clone(self), lock(&self.queue).next_serial);
        let written = async move {
            loop {
                let mut round_over = pin!(this.round_over.notified());
                round_over.as_mut().enable();
                if lock(&this.queue).unwritten.range(..end).next().is_none() {
                    return;
                }
                round_over.await;
            }
        };
        _ = self.runtime.spawn(async move { timeout(patience, written).await }).await;
        let queue = lock(&self.queue);
        queue
            .unwritten
            .range(..end)
            .map(|(_, result)| result)
            .chain(&queue.turned_away)
            .cloned()
            .collect()
    }

    async fn write_all(self: Arc<Self>) {
        let patience = self.store.patience();
        loop {
            let Some((mut requests, end)) = lock(&self.queue).take_round() else { return };
            let done = |mut request: Request, answer: Result<Answer, Error>| {
                let lost = lock(&self.queue).settle(request.serial, answer.is_ok());
                request.answer(answer);
                if let Some(document_id) = lost {
                    shielded(|| {
                        tracing::warn!(document_id, "a damaged entry could not record its document")
                    });
                }
            };
            let round = without_panic(round::run(&*self.store, self.unbilled, &mut requests, done));
            let outcome =
                timeout(patience, round).await.unwrap_or_else(|_| Err(too_slow(patience)));
            let left: Vec<Request> = requests.into_values().flatten().collect();
            let is_overtaken = !left.is_empty();
            let stuck = lock(&self.queue).put_back(left, outcome.as_ref().err(), end);
            warn_of(stuck, "another writer holds the key's row");
            self.round_over.notify_waiters();

            match &outcome {
                Ok(()) if is_overtaken => sleep(PAUSE_WHEN_OVERTAKEN).await,
                Ok(()) => {}
                Err(error) => {
                    let unwritten = lock(&self.queue).newly_unwritten();
                    warn_of(unwritten, error);
                    _ = timeout(PAUSE_AFTER_FAILURE, self.arrival.notified()).await;
                }
            }
        }
    }
}

/// Logs the document ids of unwritten results, in case the process dies before they are stored.
fn warn_of(unwritten: Vec<Unwritten>, error: impl Display) {
    for Unwritten { document_id, .. } in unwritten {
        shielded(|| tracing::warn!(document_id, %error, "recording an outcome failed; retrying"));
    }
}

/// Runs `log`, catching a panic in the user's subscriber. If the writer died, later calls would hang.
fn shielded(log: impl FnOnce()) {
    _ = catch_unwind(AssertUnwindSafe(log));
}
