//! Queues calls in a [`FairQueue`] and wakes them. The pacer and the gate each have one such queue.
//!
//! The queue only tracks which call is first. Its owner decides when that call may proceed.

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::fair_queue::{FairQueue, Lane, Ticket};
use crate::runtime::{later, lock};

/// How long a turn may go unused before the calls behind stop waiting for its owner.
const MAX_UNUSED_TURN: Duration = Duration::from_millis(100);

/// A wait queue that wakes only its first call, so a turn's cost does not grow with its length.
#[derive(Default)]
pub(super) struct WaitQueue {
    waiters: Mutex<FairQueue<Arc<Notify>>>,
    tickets: AtomicU64,
}

impl WaitQueue {
    pub(super) fn len(&self) -> usize {
        lock(&self.waiters).len()
    }

    pub(super) fn ticket(&self) -> Ticket {
        self.tickets.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn join(&self, lane: Lane, ticket: Ticket) -> Waiter<'_> {
        Waiter { queue: self, lane, ticket, notify: Arc::default() }
    }

    pub(super) fn wake_first(&self) {
        if let Some((_, notify)) = lock(&self.waiters).first() {
            notify.notify_one();
        }
    }

    /// Empties the queue and wakes every call. Calls that are still polled rejoin in ticket order.
    fn wake_all(&self) {
        let waiters = mem::take(&mut *lock(&self.waiters));
        waiters.values().for_each(|notify| notify.notify_one());
    }
}

/// A call's place in the queue. Dropping it removes the call, and wakes the call that is then first.
pub(super) struct Waiter<'a> {
    queue: &'a WaitQueue,
    lane: Lane,
    ticket: Ticket,
    notify: Arc<Notify>,
}

impl Waiter<'_> {
    /// Waits until this call is first. `idle_since` returns when the current turn became available.
    ///
    /// A call ahead may not be polled until this one ends, as when a loop over `buffer_unordered`
    /// awaits a call in its body. Each waiter therefore checks for a stall, with exponential backoff.
    pub(super) async fn wait_until_first(&self, idle_since: impl Fn() -> Instant) {
        let mut stall_timeout = MAX_UNUSED_TURN;
        while !self.is_first() {
            let check_at = later(idle_since().max(Instant::now()), stall_timeout);
            if timeout_at(check_at, self.notified()).await.is_err() {
                stall_timeout = stall_timeout.saturating_mul(2);
                if idle_since().elapsed() >= MAX_UNUSED_TURN {
                    self.queue.wake_all();
                }
            }
        }
    }

    /// Joins the queue if this call is not in it, and returns whether the call is first.
    fn is_first(&self) -> bool {
        let mut waiters = lock(&self.queue.waiters);
        waiters.join(self.lane, self.ticket, Arc::clone(&self.notify));
        waiters.first().is_some_and(|(first, _)| *first == self.ticket)
    }

    /// Waits until this call is woken to check its position again.
    pub(super) async fn notified(&self) {
        self.notify.notified().await;
    }

    /// Leaves the queue in order to proceed, and moves this call's lane behind the other lanes.
    pub(super) fn take_turn(self) {
        lock(&self.queue.waiters).move_to_back(self.lane);
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        lock(&self.queue.waiters).leave(self.lane, self.ticket);
        self.queue.wake_first();
    }
}
