//! Limits the number of attempts in flight. This also limits the open sockets, and the keys that a
//! crash can leave in doubt.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::line::{Lane, Ticket};
use super::queue::Queue;
use crate::runtime::{later, lock};

pub(crate) struct Gate {
    limit: usize,
    inside: Mutex<Inside>,
    queue: Queue,
}

struct Inside {
    /// The taken slots, by expiry time. A slot expires only if its call is alive but no longer polled.
    slots: BTreeSet<(Instant, Ticket)>,
    /// When a slot was last taken or released.
    last_move: Instant,
}

/// Permission to have one attempt in flight. Dropping it admits the next call.
pub(in crate::runtime) struct Slot {
    gate: Arc<Gate>,
    id: (Instant, Ticket),
}

impl Gate {
    pub(crate) fn new(limit: usize) -> Self {
        let inside = Inside { slots: BTreeSet::new(), last_move: Instant::now() };
        Self { limit, inside: Mutex::new(inside), queue: Queue::default() }
    }

    /// Waits for a slot. Each tenant has a `lane`, and the lanes get slots round-robin. `at_most`
    /// is the longest that the call's work can take, after which the slot expires.
    pub(in crate::runtime) async fn enter(self: &Arc<Self>, lane: Lane, at_most: Duration) -> Slot {
        let ticket = self.queue.ticket();
        if self.queue.len() == 0
            && let Ok(slot) = self.try_to_enter(ticket, at_most)
        {
            return slot;
        }
        let waiter = self.queue.join(lane, ticket);
        loop {
            waiter.be_first(|| self.idle_since()).await;
            match self.try_to_enter(ticket, at_most) {
                Ok(slot) => {
                    waiter.take_turn();
                    return slot;
                }
                Err(next_lapse) => _ = timeout_at(next_lapse, waiter.called()).await,
            }
        }
    }

    /// Takes a slot or, if all are taken, returns the time at which the first one expires.
    fn try_to_enter(self: &Arc<Self>, ticket: Ticket, at_most: Duration) -> Result<Slot, Instant> {
        let (mut inside, now) = (lock(&self.inside), Instant::now());
        if let Some(next_lapse) = self.full_until(&inside) {
            if next_lapse > now {
                return Err(next_lapse);
            }
            inside.slots.pop_first();
        }
        let id = (later(now, at_most), ticket);
        inside.slots.insert(id);
        inside.last_move = now;
        Ok(Slot { gate: Arc::clone(self), id })
    }

    fn full_until(&self, inside: &Inside) -> Option<Instant> {
        let (next_lapse, _) = inside.slots.first()?;
        (inside.slots.len() >= self.limit).then_some(*next_lapse)
    }

    /// Returns the time since which a slot has been available without any call taking it.
    fn idle_since(&self) -> Instant {
        let inside = lock(&self.inside);
        let opening = self.full_until(&inside).map(|lapse| lapse.min(Instant::now()));
        opening.unwrap_or(inside.last_move).max(inside.last_move)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        {
            let mut inside = lock(&self.gate.inside);
            inside.slots.remove(&self.id);
            inside.last_move = Instant::now();
        }
        self.gate.queue.wake_first();
    }
}
