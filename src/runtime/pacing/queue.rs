//! Whose turn is it?

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::runtime::lock;

/// A call keeps its ticket, so that after a 429 it goes before the calls that came later.
pub(in crate::runtime) type Ticket = u64;

/// Only the first in line is awake, so the cost of a turn doesn't grow with the line.
#[derive(Default)]
pub(super) struct Queue(Mutex<BTreeMap<Ticket, Arc<Notify>>>);

impl Queue {
    pub(super) fn len(&self) -> usize {
        lock(&self.0).len()
    }

    pub(super) fn join(&self, ticket: Ticket) -> Place<'_> {
        let bell = Arc::new(Notify::new());
        lock(&self.0).insert(ticket, Arc::clone(&bell));
        Place { queue: self, ticket, bell }
    }
}

/// Dropping it leaves the line, and wakes whoever is first then.
pub(super) struct Place<'a> {
    queue: &'a Queue,
    ticket: Ticket,
    bell: Arc<Notify>,
}

impl Place<'_> {
    pub(super) async fn be_first(&self) {
        while lock(&self.queue.0).first_key_value().is_some_and(|(first, _)| *first != self.ticket)
        {
            self.bell.notified().await;
        }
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
