//! The queue of events for a ledger's writer.
//!
//! Events that change an entry share one queue, so a key's events are applied in order. Each round
//! commits them together, except those whose row another writer is changing.

use std::collections::{BTreeMap, VecDeque};

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::round::{Reply, Request, Requests, WasOffered};
use crate::error::Error;
use crate::runtime::admission::gate::Slot;
use crate::runtime::ledger::{Key, STORE_TIMEOUT, timed_out};
use crate::runtime::policy::{Event, state};

/// The most reads in one round, so that a burst of reads cannot delay results for long.
const READS_PER_ROUND: usize = 500;

#[derive(Default)]
pub(super) struct EventQueue {
    changes: VecDeque<Request>,
    reads: VecDeque<Request>,
    /// The results that the store does not have yet, by the serials of their requests.
    pub(super) unwritten: BTreeMap<u64, Unwritten>,
    /// The results whose documents could not be recorded in a damaged entry. They are not retried.
    pub(super) rejected: Vec<Unwritten>,
    pub(super) next_serial: u64,
    /// The first serial that `newly_unwritten` has not covered yet.
    first_unreported: u64,
    has_writer: bool,
}

/// A call's result that has not been written to the store.
#[derive(Clone)]
pub(crate) struct Unwritten {
    pub(crate) key: Key,
    pub(crate) document_id: Option<String>,
}

impl EventQueue {
    /// Queues an event, and returns whether a writer task must be started.
    pub(super) fn add(
        &mut self,
        key: Key,
        event: Event,
        was_offered: Option<WasOffered>,
        slot: Option<Slot>,
        reply: oneshot::Sender<Result<Reply, Error>>,
    ) -> bool {
        let serial = self.next_serial;
        self.next_serial += 1;
        let result = match &event {
            Event::End(facts) => Some(state(facts).document_id().map(str::to_owned)),
            Event::Release(_) => Some(None),
            _ => None,
        };
        if let Some(document_id) = result {
            self.unwritten.insert(serial, Unwritten { key: key.clone(), document_id });
        }
        let queue = match event {
            Event::Read | Event::Check(_) => &mut self.reads,
            _ => &mut self.changes,
        };
        queue.push_back(Request {
            serial,
            key,
            event,
            was_offered,
            slot,
            reply: Some(reply),
            first_conflict_at: None,
        });
        !std::mem::replace(&mut self.has_writer, true)
    }

    /// Marks a request as finished. Returns its document's id if that will now never be recorded.
    pub(super) fn settle(&mut self, serial: u64, is_applied: bool) -> Option<String> {
        let result = self.unwritten.remove(&serial).filter(|_| !is_applied)?;
        let document_id = result.document_id.clone()?;
        self.rejected.push(result);
        Some(document_id)
    }

    /// Returns the unwritten results that this method has not returned before.
    pub(super) fn newly_unwritten(&mut self) -> Vec<Unwritten> {
        let first = std::mem::replace(&mut self.first_unreported, self.next_serial);
        self.unwritten.range(first..).map(|(_, result)| result.clone()).collect()
    }

    /// Takes the next round of requests, and returns it with the serial of the next request to arrive.
    pub(super) fn take_round(&mut self) -> Option<(Requests, u64)> {
        let reads = self.reads.drain(..self.reads.len().min(READS_PER_ROUND));
        let mut requests = Requests::new();
        for request in self.changes.drain(..).chain(reads) {
            requests.entry(request.key.clone()).or_default().push(request);
        }
        self.has_writer = !requests.is_empty();
        self.has_writer.then_some((requests, self.next_serial))
    }

    /// Requeues a round's unfinished requests at the front. After a `failure`, only results are
    /// requeued, and all requests before `end` get the error rather than each waiting to fail in turn.
    ///
    /// Returns the results that have just timed out behind another writer, although the store works.
    pub(super) fn requeue(
        &mut self,
        left: Vec<Request>,
        failure: Option<&Error>,
        end: u64,
    ) -> Vec<Unwritten> {
        let mut stuck = Vec::new();
        for mut request in left.into_iter().rev() {
            let is_stuck = request.first_conflict_at.get_or_insert_with(Instant::now).elapsed()
                > STORE_TIMEOUT;
            let error = failure.cloned().or_else(|| is_stuck.then(|| timed_out(STORE_TIMEOUT)));
            let is_result = self.unwritten.contains_key(&request.serial);
            let is_kept = error.is_none() || (is_result && request.may_have_a_claim());
            if is_stuck && failure.is_none() && request.reply.is_some() {
                stuck.extend(self.unwritten.get(&request.serial).cloned());
            }
            if let Some(error) = error {
                request.respond(Err(error));
            }
            if is_kept {
                self.changes.push_front(request);
            } else {
                self.unwritten.remove(&request.serial);
            }
        }
        if let Some(error) = failure {
            while let Some(mut request) = self.reads.pop_front_if(|request| request.serial < end) {
                request.respond(Err(error.clone()));
            }
        }
        stuck
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_unwritten_result_is_reported_once_even_after_the_first_failure() {
        let mut queue = EventQueue::default();
        for text in ["early", "late"] {
            let key = Key { scope: "".into(), text: text.to_owned() };
            queue.add(key, Event::Release(1), None, None, oneshot::channel().0);
            let reported =
                Vec::from_iter(queue.newly_unwritten().into_iter().map(|it| it.key.text));
            assert_eq!(reported, [text]);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn result_whose_row_stays_locked_is_reported_once() {
        let mut queue = EventQueue::default();
        let key = Key { scope: "".into(), text: "k".to_owned() };
        queue.add(
            key,
            Event::Release(1),
            Some(WasOffered::new(true.into())),
            None,
            oneshot::channel().0,
        );
        for expected in [0, 1, 0] {
            let (requests, end) = queue.take_round().unwrap();
            let skipped = requests.into_values().flatten().collect();
            assert_eq!(queue.requeue(skipped, None, end).len(), expected);
            tokio::time::advance(STORE_TIMEOUT * 2).await;
        }
    }
}
