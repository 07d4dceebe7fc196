//! Whose turn is it?

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::runtime::lock;

/// A call keeps its ticket, so that after a 429 it goes before the calls that came later.
pub(in crate::runtime) type Ticket = u64;

/// A turn wakes only the next in line, so its cost doesn't grow with the line.
#[derive(Default)]
pub(super) struct Queue(Mutex<BTreeMap<Ticket, Arc<Notify>>>);

impl Queue {
    pub(super) fn len(&self) -> usize {
        lock(&self.0).len()
    }

    pub(super) fn place(&self, ticket: Ticket) -> Place<'_> {
        Place { queue: self, ticket, bell: Arc::default() }
    }

    /// Empties the line and wakes everyone. Those who are being polled join again, in their order.
    pub(super) fn call_the_roll(&self) {
        let line = mem::take(&mut *lock(&self.0));
        line.values().for_each(|bell| bell.notify_one());
    }
}

/// Dropping it leaves the line, and wakes whoever is first then.
pub(super) struct Place<'a> {
    queue: &'a Queue,
    ticket: Ticket,
    bell: Arc<Notify>,
}

impl Place<'_> {
    /// Joins the line if it is not in it, and says whether it is first.
    pub(super) fn is_first(&self) -> bool {
        let mut line = lock(&self.queue.0);
        line.entry(self.ticket).or_insert_with(|| Arc::clone(&self.bell));
        line.first_key_value().is_some_and(|(first, _)| *first == self.ticket)
    }

    /// Ends when it is time to ask [`is_first`](Self::is_first) again.
    pub(super) async fn called(&self) {
        self.bell.notified().await;
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut line = lock(&self.queue.0);
        line.remove(&self.ticket);
        if let Some((_, bell)) = line.first_key_value() {
            bell.notify_one();
        }
    }
}
