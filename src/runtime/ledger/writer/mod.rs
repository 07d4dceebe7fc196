//! The single writer of a `Ledger` and its clones. It commits queued events in rounds.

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
use super::{failed, timed_out, without_panic};
use crate::background::Background;
use crate::error::Error;
use crate::runtime::admission::gate::Slot;
use crate::runtime::lock;
use crate::runtime::policy::Event;
use queue::EventQueue;
pub(crate) use queue::Unwritten;
pub(crate) use round::Reply;
use round::Request;
pub(super) use round::WasOffered;

/// The delay before writing results again after the store has failed.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);
/// The delay before rereading a row that another process was writing.
const DELAY_AFTER_CONFLICT: Duration = Duration::from_millis(2);

/// The task that runs all ledger I/O on a dedicated thread. Leases are therefore renewed even while
/// the caller's runtime is blocked, and a write completes even if its caller is dropped.
pub(crate) struct Writer {
    pub(super) store: Arc<dyn Store>,
    /// The environment that can be used without creating the ledger first.
    unbilled: Option<&'static str>,
    queue: Mutex<EventQueue>,
    /// The signal that a request was queued.
    arrival: Notify,
    /// The signal that a round has ended.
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
    ) -> impl Future<Output = Result<Reply, Error>> + use<> {
        let (sender, reply) = oneshot::channel();
        let needs_writer = lock(&self.queue).add(key, event, was_offered, slot, sender);
        if needs_writer {
            // The task keeps the thread alive until all is written, even after every client is dropped.
            self.runtime.spawn(Arc::clone(self).write_all());
        }
        self.arrival.notify_one();
        async { reply.await.unwrap_or_else(|_| Err(failed("the ledger's thread has ended"))) }
    }

    /// Runs a store operation on the writer's thread, with a timeout on that runtime's clock.
    pub(super) async fn step<T: Send + 'static>(
        &self,
        step: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let time_limit = self.store.timeout();
        match self.runtime.spawn(async move { timeout(time_limit, step).await }).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(timed_out(time_limit)),
            Err(error) => Err(failed("the ledger's task failed").caused_by(error)),
        }
    }

    /// Waits up to `time_limit` for the results queued so far, and returns those still unwritten.
    pub(super) async fn flush(self: &Arc<Self>, time_limit: Duration) -> Vec<Unwritten> {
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
        _ = self.runtime.spawn(async move { timeout(time_limit, written).await }).await;
        let queue = lock(&self.queue);
        queue
            .unwritten
            .range(..end)
            .map(|(_, result)| result)
            .chain(&queue.rejected)
            .cloned()
            .collect()
    }

    async fn write_all(self: Arc<Self>) {
        let time_limit = self.store.timeout();
        loop {
            let Some((mut requests, end)) = lock(&self.queue).take_round() else { return };
            let done = |mut request: Request, reply: Result<Reply, Error>| {
                let lost = lock(&self.queue).settle(request.serial, reply.is_ok());
                request.respond(reply);
                if let Some(document_id) = lost {
                    ignore_panic(|| {
                        tracing::warn!(document_id, "a damaged entry could not record its document")
                    });
                }
            };
            let round = without_panic(round::run(&*self.store, self.unbilled, &mut requests, done));
            let outcome =
                timeout(time_limit, round).await.unwrap_or_else(|_| Err(timed_out(time_limit)));
            let left: Vec<Request> = requests.into_values().flatten().collect();
            let has_conflict = !left.is_empty();
            let stuck = lock(&self.queue).requeue(left, outcome.as_ref().err(), end);
            warn_unwritten(stuck, "another writer holds the key's row");
            self.round_over.notify_waiters();

            match &outcome {
                Ok(()) if has_conflict => sleep(DELAY_AFTER_CONFLICT).await,
                Ok(()) => {}
                Err(error) => {
                    let unwritten = lock(&self.queue).newly_unwritten();
                    warn_unwritten(unwritten, error);
                    _ = timeout(PAUSE_AFTER_FAILURE, self.arrival.notified()).await;
                }
            }
        }
    }
}

/// Logs the document ids of unwritten results, in case the process dies before they are stored.
fn warn_unwritten(unwritten: Vec<Unwritten>, error: impl Display) {
    for Unwritten { document_id, .. } in unwritten {
        ignore_panic(
            || tracing::warn!(document_id, %error, "recording an outcome failed; retrying"),
        );
    }
}

/// Runs `log`, catching a panic in the user's subscriber. If the writer died, later calls would hang.
fn ignore_panic(log: impl FnOnce()) {
    _ = catch_unwind(AssertUnwindSafe(log));
}
