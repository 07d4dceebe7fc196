//! Queues calls in a [`Line`] and wakes them. The pacer and the gate each have one such queue.
//!
//! The queue only tracks which call is first. Its owner decides when that call may proceed.

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::line::{Lane, Line, Ticket};
use crate::runtime::{later, lock};

/// How long a turn may go unused before the calls behind stop waiting for its owner.
const MAX_UNUSED_TURN: Duration = Duration::from_millis(100);

/// A wait queue that wakes only its first call, so a turn's cost does not grow with its length.
#[derive(Default)]
pub(super) struct Queue {
    line: Mutex<Line<Arc<Notify>>>,
    tickets: AtomicU64,
}

impl Queue {
    pub(super) fn len(&self) -> usize {
        lock(&self.line).len()
    }

    pub(super) fn ticket(&self) -> Ticket {
        self.tickets.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn join(&self, lane: Lane, ticket: Ticket) -> Waiter<'_> {
        Waiter { queue: self, lane, ticket, bell: Arc::default() }
    }

    pub(super) fn wake_first(&self) {
        if let Some((_, bell)) = lock(&self.line).first() {
            bell.notify_one();
        }
    }

    /// Empties the queue and wakes every call. Calls that are still polled rejoin in ticket order.
    fn call_the_roll(&self) {
        let line = mem::take(&mut *lock(&self.line));
        line.values().for_each(|bell| bell.notify_one());
    }
}

/// A call's place in the queue. Dropping it removes the call, and wakes the call that is then first.
pub(super) struct Waiter<'a> {
    queue: &'a Queue,
    lane: Lane,
    ticket: Ticket,
    bell: Arc<Notify>,
}

impl Waiter<'_> {
    /// Waits until this call is first. `idle_since` returns when the current turn became available.
    ///
    /// A call ahead may not be polled until this one ends, as when a loop over `buffer_unordered`
    /// awaits a call in its body. Each waiter therefore checks for a stall, with exponential backoff.
    pub(super) async fn be_first(&self, idle_since: impl Fn() -> Instant) {
        let mut patience = MAX_UNUSED_TURN;
        while !self.is_first() {
            let check_at = later(idle_since().max(Instant::now()), patience);
            if timeout_at(check_at, self.called()).await.is_err() {
                patience = patience.saturating_mul(2);
                if idle_since().elapsed() >= MAX_UNUSED_TURN {
                    self.queue.call_the_roll();
                }
            }
        }
    }

    /// Joins the queue if this call is not in it, and returns whether the call is first.
    fn is_first(&self) -> bool {
        let mut line = lock(&self.queue.line);
        line.join(self.lane, self.ticket, Arc::clone(&self.bell));
        line.first().is_some_and(|(first, _)| *first == self.ticket)
    }

    /// Waits until this call is woken to check its position again.
    pub(super) async fn called(&self) {
        self.bell.notified().await;
    }

    /// Leaves the queue in order to proceed, and moves this call's lane behind the other lanes.
    pub(super) fn take_turn(self) {
        lock(&self.queue.line).send_to_the_back(self.lane);
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        lock(&self.queue.line).leave(self.lane, self.ticket);
        self.queue.wake_first();
    }
}
