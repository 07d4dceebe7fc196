//! One round of the writer: read the keys, apply their events, and commit all of it together.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::error::Error;
use crate::runtime::ledger::{Key, Row, Store, Swap, now_in_millis};
use crate::runtime::policy::{self, Entry, Event, Verdict};

/// What the writer knows of a call.
pub(in crate::runtime::ledger) struct Sender {
    /// What it gets when it claims its key.
    pub(in crate::runtime::ledger) lease: Duration,
    /// Whether a claim of it was ever offered to the store. If not, its reports change nothing.
    pub(in crate::runtime::ledger) may_be_stored: AtomicBool,
}

/// An event that waits to be applied.
pub(super) struct Request {
    /// Its place in the order of arrival.
    pub(super) serial: u64,
    pub(super) key: Key,
    pub(super) event: Event,
    /// Of the call that the event is from. `None` for a person's.
    pub(super) sender: Option<Arc<Sender>>,
    /// `None` once it has been told of a failure.
    pub(super) reply: Option<oneshot::Sender<Result<Answer, Error>>>,
    /// When another writer first got to its row before us.
    pub(super) overtaken_at: Option<Instant>,
}

impl Request {
    pub(super) fn may_concern_the_store(&self) -> bool {
        self.sender.as_ref().is_some_and(|sender| sender.may_be_stored.load(Ordering::Relaxed))
    }

    pub(super) fn fail(&mut self, error: Error) {
        if let Some(reply) = self.reply.take() {
            _ = reply.send(Err(error));
        }
    }
}

pub(crate) struct Answer {
    pub(crate) verdict: Verdict,
    /// The entry after the event, and when it last changed.
    pub(crate) entry: Option<Entry>,
    pub(crate) updated_at: i64,
}

/// The requests of each key, in the order of their arrival.
pub(super) type Requests = BTreeMap<Key, Vec<Request>>;

/// Takes out of `requests` those that are applied, and gives each to `done`. Without an error, the
/// others are those whose row another writer changed meanwhile.
pub(super) async fn run(
    store: &dyn Store,
    requests: &mut Requests,
    done: impl Fn(Request, Answer),
) -> Result<(), Error> {
    let rows = store.read(&requests.keys().collect::<Vec<_>>()).await?;
    let mut swaps = Vec::new();
    let mut answers_of_swaps = Vec::new();
    requests.retain(|key, requests| {
        let (swap, answers) = apply_all(key, rows.get(key), requests);
        let Some(swap) = swap else {
            // These need no write, so they are answered even if the store can take none.
            requests.drain(..).zip(answers).for_each(|(request, answer)| done(request, answer));
            return false;
        };
        swaps.push(swap);
        answers_of_swaps.push(answers);
        true
    });
    if swaps.is_empty() {
        return Ok(());
    }

    let made = store.swap(&swaps).await?;
    for (swap, answers) in swaps.iter().zip(answers_of_swaps) {
        if made.contains(&swap.key) {
            let requests = requests.remove(&swap.key).into_iter().flatten();
            requests.zip(answers).for_each(|(request, answer)| done(request, answer));
        }
    }
    Ok(())
}

/// What to write for one key, if anything, and the answer to each of its requests.
fn apply_all(key: &Key, row: Option<&Row>, requests: &[Request]) -> (Option<Swap>, Vec<Answer>) {
    let (found, now) = (row.map(|row| &row.entry), now_in_millis());
    let mut entry = found.cloned();
    let mut lease = None;
    let mut answers = Vec::new();
    for request in requests {
        let verdict;
        (entry, verdict) = policy::apply(entry.as_ref(), &request.event, now);
        if let (Event::Begin(..), Verdict::Send { .. }, Some(sender)) =
            (&request.event, &verdict, &request.sender)
        {
            lease = Some(sender.lease);
            sender.may_be_stored.store(true, Ordering::Relaxed);
        }
        let unchanged = row.filter(|_| entry.as_ref() == found);
        let updated_at = unchanged.map_or(now, |row| row.updated_at);
        answers.push(Answer { verdict, entry: entry.clone(), updated_at });
    }
    let swap = (entry.as_ref() != found).then(|| Swap {
        key: key.clone(),
        revision: row.map(|row| row.revision),
        entry,
        lease,
    });
    (swap, answers)
}
