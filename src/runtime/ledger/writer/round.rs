//! One round of the writer: reads the keys, applies their events, and commits the changes together.
//!
//! Each change is a compare-and-swap of one idempotency key's row, so another process may win it.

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
use crate::runtime::policy::{self, Entry, Event, Lease, Verdict};

/// Whether the store may have one of a call's `Begin` events. If not, the call has sent nothing,
/// and its later events need not be written.
pub(in crate::runtime::ledger) type WasOffered = Arc<AtomicBool>;

/// An event that waits to be applied.
pub(super) struct Request {
    /// The request's sequence number, in order of arrival.
    pub(super) serial: u64,
    pub(super) key: Key,
    pub(super) event: Event,
    /// The flag of the call that sent the event, or `None` for a lookup or a manual decision.
    pub(super) was_offered: Option<WasOffered>,
    /// The concurrency slot of the attempt whose result this event reports.
    pub(super) slot: Option<Slot>,
    /// The channel for the reply, or `None` if the caller has had an error and the write is retried.
    pub(super) reply: Option<oneshot::Sender<Result<Reply, Error>>>,
    /// When the request was first requeued, usually because another writer changed its row.
    pub(super) first_conflict_at: Option<Instant>,
}

impl Request {
    /// Returns whether the store may have a claim that this event has to complete.
    pub(super) fn may_have_a_claim(&self) -> bool {
        self.was_offered.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
    }

    pub(super) fn respond(&mut self, reply: Result<Reply, Error>) {
        // Even an error frees the slot, or a ledger outage would block the calls that have no key.
        self.slot = None;
        if let Some(sender) = self.reply.take() {
            _ = sender.send(reply);
        }
    }
}

pub(crate) struct Reply {
    pub(crate) verdict: Verdict,
    /// The entry after the event. `updated_at` is when it last changed.
    pub(crate) entry: Option<Entry>,
    pub(crate) updated_at: i64,
}

/// The requests of each key, in the order of their arrival.
pub(super) type Requests = BTreeMap<Key, Vec<Request>>;

/// Removes each finished request from `requests` and passes it to `done`, with an error only if its
/// entry is damaged. If this returns `Ok`, the remaining requests are those whose row another
/// writer changed in the meantime.
pub(super) async fn run(
    store: &dyn Store,
    unbilled_environment: Option<&str>,
    requests: &mut Requests,
    done: impl Fn(Request, Result<Reply, Error>),
) -> Result<(), Error> {
    let rows = read(store, unbilled_environment, requests).await?;
    shorten_leases(store, &rows).await;
    let mut swaps = Vec::new();
    let mut replies_of_swaps = Vec::new();
    requests.retain(|key, requests| {
        let (swap, replies) = apply_all(key, rows.get(key), requests);
        let Some(swap) = swap else {
            // These requests need no write, so they succeed even if the store cannot be written.
            requests.drain(..).zip(replies).for_each(|(request, reply)| done(request, reply));
            return false;
        };
        swaps.push(swap);
        replies_of_swaps.push(replies);
        true
    });
    if swaps.is_empty() {
        return Ok(());
    }

    let committed = store.swap(&swaps).await?;
    for (swap, replies) in swaps.iter().zip(replies_of_swaps) {
        if committed.contains(&swap.key) {
            let requests = requests.remove(&swap.key).into_iter().flatten();
            requests.zip(replies).for_each(|(request, reply)| done(request, reply));
        }
    }
    Ok(())
}

/// Reads the keys' rows, and sets each caller's `is_ledger_missing`. A marker is the row that
/// `create` writes. It is read in every round, since the ledger may be replaced while the process runs.
async fn read(
    store: &dyn Store,
    unbilled_environment: Option<&str>,
    requests: &mut Requests,
) -> Result<BTreeMap<Key, Row>, Error> {
    let scopes = BTreeSet::from_iter(requests.keys().map(|key| Arc::clone(&key.scope)));
    let scopes = scopes.into_iter().filter(|_| store.needs_creating());
    let markers =
        BTreeMap::from_iter(scopes.filter_map(|scope| {
            Some((Arc::clone(&scope), marker_for(&scope, unbilled_environment)?))
        }));
    let keys = Vec::from_iter(requests.keys().chain(BTreeSet::from_iter(markers.values())));
    let rows = store.read(&keys).await?;
    for request in requests.values_mut().flatten() {
        if let Event::Check(caller) | Event::Begin(caller, _) = &mut request.event {
            let marker = markers.get(&request.key.scope);
            caller.is_ledger_missing = marker.is_some_and(|marker| !rows.contains_key(marker));
        }
    }
    Ok(rows)
}

/// Shortens each lease, the time for which a call has reserved its key, that ends too late because
/// the clock was set back. Otherwise a dead process would block its key until the clock caught up.
async fn shorten_leases(store: &dyn Store, rows: &BTreeMap<Key, Row>) {
    for row in rows.values() {
        if let Ok(entry) = &row.entry
            && let Some(Lease { holder, lease, .. }) = entry.lease_to_shorten(row.lease_left)
        {
            // A failure is only logged, so that a read-only ledger can still be read.
            let is_shortened = store.renew(&[holder], lease).await.is_ok();
            tracing::warn!(
                ?lease,
                is_shortened,
                "a lease ends too late, as after a clock was set back"
            );
        }
    }
}

/// Applies one key's requests, and returns the write to make, if any, and each request's reply.
fn apply_all(
    key: &Key,
    row: Option<&Row>,
    requests: &[Request],
) -> (Option<Swap>, Vec<Result<Reply, Error>>) {
    let (found, now) = (row.map(|row| row.entry.clone()).transpose(), now_in_millis());
    let mut entry = found.clone();
    let mut lease = None;
    let mut replies = Vec::new();
    for request in requests {
        let (after, verdict) = match apply(&entry, &request.event, now) {
            Ok(applied) => applied,
            Err(problem) => {
                replies.push(Err(damaged(key, &problem)));
                continue;
            }
        };
        if let (Event::Begin(caller, _), Verdict::Send { .. }) = (&request.event, &verdict) {
            lease = Some(caller.lease);
            request.was_offered.iter().for_each(|it| it.store(true, Ordering::Relaxed));
        }
        entry = Ok(after.clone());
        let updated_at = row.filter(|_| entry == found).map_or(now, |row| row.updated_at);
        replies.push(Ok(Reply { verdict, entry: after, updated_at }));
    }
    let changed = if entry == found { None } else { entry.ok() };
    let revision = row.map(|row| row.revision);
    (changed.map(|entry| Swap { key: key.clone(), revision, entry, lease }), replies)
}

/// Applies the policy to one event. An unreadable entry or a panic fails only this key.
fn apply(
    entry: &Result<Option<Entry>, String>,
    event: &Event,
    now: i64,
) -> Result<(Option<Entry>, Verdict), String> {
    match entry {
        Ok(entry) => catch_unwind(AssertUnwindSafe(|| policy::apply(entry.as_ref(), event, now)))
            .map_err(|_| "it made polipage panic".to_owned()),
        Err(problem) => policy::apply_to_damaged(event)
            .map(|verdict| (None, verdict))
            .ok_or_else(|| problem.clone()),
    }
}

fn damaged(key: &Key, problem: &str) -> Error {
    Error::refused(
        Refusal::Damaged,
        format!("the ledger's entry for the key {:?} is damaged: {problem}", key.text),
    )
    .hint("fix it in the database, or forget the key")
}
