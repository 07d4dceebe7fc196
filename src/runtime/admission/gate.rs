//! Limits the number of attempts in flight. This also limits the open sockets, and the keys that a
//! crash can leave in doubt.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::fair_queue::{Lane, Ticket};
use super::queue::WaitQueue;
use crate::runtime::{later, lock};

pub(crate) struct Gate {
    limit: usize,
    state: Mutex<State>,
    queue: WaitQueue,
}

struct State {
    /// The taken slots, by expiry time. A slot expires only if its call is alive but no longer polled.
    slots: BTreeSet<(Instant, Ticket)>,
    /// When a slot was last taken or released.
    last_change: Instant,
}

/// Permission to have one attempt in flight. Dropping it admits the next call.
pub(in crate::runtime) struct Slot {
    gate: Arc<Gate>,
    id: (Instant, Ticket),
}

impl Gate {
    pub(crate) fn new(limit: usize) -> Self {
        let state = State { slots: BTreeSet::new(), last_change: Instant::now() };
        Self { limit, state: Mutex::new(state), queue: WaitQueue::default() }
    }

    /// Waits for a slot. Each tenant has a `lane`, and the lanes get slots round-robin. `at_most`
    /// is the longest that the call's work can take, after which the slot expires.
    pub(in crate::runtime) async fn acquire(
        self: &Arc<Self>,
        lane: Lane,
        at_most: Duration,
    ) -> Slot {
        let ticket = self.queue.ticket();
        if self.queue.len() == 0
            && let Ok(slot) = self.try_acquire(ticket, at_most)
        {
            return slot;
        }
        let waiter = self.queue.join(lane, ticket);
        loop {
            waiter.wait_until_first(|| self.idle_since()).await;
            match self.try_acquire(ticket, at_most) {
                Ok(slot) => {
                    waiter.take_turn();
                    return slot;
                }
                Err(next_expiry) => _ = timeout_at(next_expiry, waiter.notified()).await,
            }
        }
    }

    /// Takes a slot or, if all are taken, returns the time at which the first one expires.
    fn try_acquire(self: &Arc<Self>, ticket: Ticket, at_most: Duration) -> Result<Slot, Instant> {
        let (mut state, now) = (lock(&self.state), Instant::now());
        if let Some(next_expiry) = self.full_until(&state) {
            if next_expiry > now {
                return Err(next_expiry);
            }
            state.slots.pop_first();
        }
        let id = (later(now, at_most), ticket);
        state.slots.insert(id);
        state.last_change = now;
        Ok(Slot { gate: Arc::clone(self), id })
    }

    fn full_until(&self, state: &State) -> Option<Instant> {
        let (next_expiry, _) = state.slots.first()?;
        (state.slots.len() >= self.limit).then_some(*next_expiry)
    }

    /// Returns the time since which a slot has been available without any call taking it.
    fn idle_since(&self) -> Instant {
        let state = lock(&self.state);
        let opening = self.full_until(&state).map(|expiry| expiry.min(Instant::now()));
        opening.unwrap_or(state.last_change).max(state.last_change)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        {
            let mut state = lock(&self.gate.state);
            state.slots.remove(&self.id);
            state.last_change = Instant::now();
        }
        self.gate.queue.wake_first();
    }
}
