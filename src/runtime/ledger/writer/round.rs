//! One round of the writer: read the keys, apply their events, and commit all of it together.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::error::{Error, Refusal};
use crate::runtime::admission::gate::Slot;
use crate::runtime::ledger::namespace::marker_for;
use crate::runtime::ledger::{Key, Row, Store, Swap, now_in_millis};
use crate::runtime::policy::{self, Entry, Event, Hold, Verdict};

/// Whether a claim of a call was ever offered to the store. If not, its reports change nothing.
pub(in crate::runtime::ledger) type WasOffered = Arc<AtomicBool>;

/// An event that waits to be applied.
pub(super) struct Request {
    /// Its place in the order of arrival.
    pub(super) serial: u64,
    pub(super) key: Key,
    pub(super) event: Event,
    /// Of the call that the event is from. `None` for a person's.
    pub(super) was_offered: Option<WasOffered>,
    /// The slot in flight of the attempt whose result this is.
    pub(super) slot: Option<Slot>,
    /// `None` once it has been told of a failure.
    pub(super) reply: Option<oneshot::Sender<Result<Answer, Error>>>,
    /// When another writer first got to its row before us.
    pub(super) overtaken_at: Option<Instant>,
}

impl Request {
    pub(super) fn may_concern_the_store(&self) -> bool {
        self.was_offered.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
    }

    pub(super) fn answer(&mut self, answer: Result<Answer, Error>) {
        // A failure frees the slot too, or a ledger that is down would hold up calls that need none.
        self.slot = None;
        if let Some(reply) = self.reply.take() {
            _ = reply.send(answer);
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

/// Takes out of `requests` those that have an answer, and gives each to `done`. That is an error
/// only for a damaged entry. If the round succeeds, the others are those whose row another writer
/// changed meanwhile.
pub(super) async fn run(
    store: &dyn Store,
    unbilled: Option<&str>,
    requests: &mut Requests,
    done: impl Fn(Request, Result<Answer, Error>),
) -> Result<(), Error> {
    let rows = read(store, unbilled, requests).await?;
    cut_leases(store, &rows).await;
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

/// Reads the keys' rows, and tells each caller whether the ledger was created for it. That is read anew
/// in each round, since the ledger may be replaced or moved under a running process.
async fn read(
    store: &dyn Store,
    unbilled: Option<&str>,
    requests: &mut Requests,
) -> Result<BTreeMap<Key, Row>, Error> {
    let scopes = BTreeSet::from_iter(requests.keys().map(|key| Arc::clone(&key.scope)));
    let scopes = scopes.into_iter().filter(|_| store.needs_creating());
    let markers = BTreeMap::from_iter(
        scopes.filter_map(|scope| Some((Arc::clone(&scope), marker_for(&scope, unbilled)?))),
    );
    let keys = Vec::from_iter(requests.keys().chain(BTreeSet::from_iter(markers.values())));
    let rows = store.read(&keys).await?;
    for request in requests.values_mut().flatten() {
        if let Event::Ask(caller) | Event::Begin(caller, _) = &mut request.event {
            let marker = markers.get(&request.key.scope);
            caller.lacks_a_ledger = marker.is_some_and(|marker| !rows.contains_key(marker));
        }
    }
    Ok(rows)
}

/// Otherwise a dead holder would be waited for until the clock has caught up.
async fn cut_leases(store: &dyn Store, rows: &BTreeMap<Key, Row>) {
    for row in rows.values() {
        if let Ok(entry) = &row.entry
            && let Some(Hold { holder, lease, .. }) = entry.lease_to_cut(row.lease_left)
        {
            // A ledger that can only be read is still read.
            let is_cut = store.renew(&[holder], lease).await.is_ok();
            tracing::warn!(?lease, is_cut, "a lease ends too late, as after a clock was set back");
        }
    }
}

/// What to write for one key, if anything, and the answer to each of its requests.
fn apply_all(
    key: &Key,
    row: Option<&Row>,
    requests: &[Request],
) -> (Option<Swap>, Vec<Result<Answer, Error>>) {
    let (found, now) = (row.map(|row| row.entry.clone()).transpose(), now_in_millis());
    let mut entry = found.clone();
    let mut lease = None;
    let mut answers = Vec::new();
    for request in requests {
        let (after, verdict) = match apply(&entry, &request.event, now) {
            Ok(applied) => applied,
            Err(flaw) => {
                answers.push(Err(damaged(key, &flaw)));
                continue;
            }
        };
        if let (Event::Begin(caller, _), Verdict::Send { .. }) = (&request.event, &verdict) {
            lease = Some(caller.lease);
            request.was_offered.iter().for_each(|it| it.store(true, Ordering::Relaxed));
        }
        entry = Ok(after.clone());
        let updated_at = row.filter(|_| entry == found).map_or(now, |row| row.updated_at);
        answers.push(Ok(Answer { verdict, entry: after, updated_at }));
    }
    let changed = Some(entry).filter(|entry| *entry != found).and_then(Result::ok);
    let revision = row.map(|row| row.revision);
    (changed.map(|entry| Swap { key: key.clone(), revision, entry, lease }), answers)
}

/// Asks the policy. An entry that cannot be read, or that makes it panic, fails no other key.
fn apply(
    entry: &Result<Option<Entry>, String>,
    event: &Event,
    now: i64,
) -> Result<(Option<Entry>, Verdict), String> {
    match entry {
        Ok(entry) => catch_unwind(AssertUnwindSafe(|| policy::apply(entry.as_ref(), event, now)))
            .map_err(|_| "it made polipage panic".to_owned()),
        Err(flaw) => policy::apply_to_damaged(event)
            .map(|verdict| (None, verdict))
            .ok_or_else(|| flaw.clone()),
    }
}

fn damaged(key: &Key, flaw: &str) -> Error {
    Error::refused(
        Refusal::Damaged,
        format!("the ledger's entry for the key {:?} is damaged: {flaw}", key.text),
    )
    .hint("mend it in the database, or forget the key")
}
