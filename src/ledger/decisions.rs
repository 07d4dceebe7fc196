//! Manual decisions about a key.

use super::entries::{Entries, entry_after, read_entry};
use super::entry::Entry;
use super::page::Scan;
use crate::binding::fetch_receipt;
use crate::client::{Pending, Scope};
use crate::error::{Error, Refusal};
use crate::generated::methods::covered_by_the_ledger;
use crate::runtime::Random;
use crate::runtime::ledger::{Keys, Only, check_key, failed};
use crate::runtime::policy::{Decision, Event, FactKind, Id, Phase, Receipt, Rejection, Verdict};

impl<'a> Entries<'a> {
    /// Resolves the doubts of the entry that you have `seen`. Pass the stored document's id, or `None`
    /// if nothing was stored. Fails unless the key has exactly those doubts, and no document.
    ///
    /// With an id, the key becomes done. With `None`, it becomes free and its next call renders.
    /// The id must exist in the API, and must never have belonged to any key. You must still make
    /// sure yourself that the document is this key's.
    pub fn resolve(self, seen: &Entry, document_id: Option<&str>) -> Pending<'a, ()> {
        self.resolve_seen(&seen.key, &seen.stamp(), document_id)
    }

    /// Works like [`resolve`](Self::resolve), given only a [`stamp`](Entry::stamp), as from a web form.
    pub fn resolve_seen(
        self,
        key: &str,
        stamp: &str,
        document_id: Option<&str>,
    ) -> Pending<'a, ()> {
        let (key, stamp) = (key.to_owned(), stamp.to_owned());
        let document_id = document_id.map(str::to_owned);
        self.pending("ledger.resolve", move |keys, scope| async move {
            let entry = read_entry(keys, &key).await?;
            let state = entry.stored.state();
            match entry.stored.phase(&state) {
                phase @ Phase::InDoubt if stamp != entry.stamp() => {
                    return Err(refusal(&key, phase, Rejection::Changed));
                }
                Phase::InDoubt => {}
                phase => return Err(refusal(&key, phase, Rejection::NotInDoubt)),
            }
            let (mut document, mut stored_at) = (None, None);
            if let Some(id) = &document_id {
                let (receipt, time) = fetch_document(scope, &entry, id).await?;
                check_document_owner(keys, &key, &receipt.document_id).await?;
                (document, stored_at) = (Some(receipt), time);
            }
            let decision = Decision::Resolve { seen: state.doubts(), document, stored_at };
            decide(keys, &key, decision).await.map(drop)
        })
    }

    /// Lets a key that is done render once more, with input that it has never had.
    ///
    /// Until then, the old input still replays the old document. That document stays in the history.
    pub fn reissue(self, key: &str) -> Pending<'a, ()> {
        self.decide("ledger.reissue", key, Decision::Reissue { input_hash: None })
    }

    /// Lets a key that is done render once more, with exactly this [input](super::input_hash).
    ///
    /// The input may be the key's current one, as after a fix to the template, or an earlier one.
    pub fn reissue_for(self, key: &str, input_hash: &str) -> Pending<'a, ()> {
        let input_hash = Some(input_hash.to_owned());
        self.decide("ledger.reissue", key, Decision::Reissue { input_hash })
    }

    /// Cancels a [`reissue`](Self::reissue). Fails if the reissue has already been used.
    pub fn cancel_reissue(self, key: &str) -> Pending<'a, ()> {
        self.decide("ledger.cancel_reissue", key, Decision::CancelReissue)
    }

    /// Accepts a key's document for this [input](super::input_hash) too, as when a customer's address
    /// has changed. A call with that input then replays the document instead of conflicting.
    pub fn keep(self, key: &str, input_hash: &str) -> Pending<'a, ()> {
        self.decide("ledger.keep", key, Decision::Keep { input_hash: input_hash.to_owned() })
    }

    /// Blocks a key: its calls fail with `erased` before sending, until it is reissued or forgotten.
    ///
    /// This deletes no documents. Delete them afterwards, using the [`payments`](Entry::payments)
    /// of the returned entry. Fails while a running call holds the key.
    pub fn erase(self, key: &str) -> Pending<'a, Entry> {
        let key = key.to_owned();
        self.pending("ledger.erase", |keys, _| async move {
            check_key(&key)?;
            Ok(decide(keys, &key, Decision::Erase).await?.1)
        })
    }

    /// Merges your `own` copy of an entry into the ledger, and returns whether the ledger changed.
    ///
    /// The copy is trusted: its documents are not checked with the API.
    pub fn restore(self, own: &Entry) -> Pending<'a, bool> {
        let (key, event) = (own.key.clone(), Event::Restore(own.stored.facts.clone()));
        self.pending("ledger.restore", |keys, _| async move {
            check_key(&key)?;
            Ok(keys.submit(&key, event).await?.verdict == Verdict::Merged { has_changed: true })
        })
    }

    /// Makes a key new again, so that its next call renders, and returns whether it was known.
    ///
    /// The key's history is deleted too, but its document stays in the API. This also removes a
    /// damaged entry. Fails while a running call holds the key.
    pub fn forget(self, key: &str) -> Pending<'a, bool> {
        let key = key.to_owned();
        self.pending("ledger.forget", |keys, _| async move {
            Ok(decide(keys, &key, Decision::Forget).await?.0 != Phase::Free)
        })
    }

    fn decide(self, name: &'static str, key: &str, decision: Decision) -> Pending<'a, ()> {
        let key = key.to_owned();
        self.pending(name, |keys, _| async move { decide(keys, &key, decision).await.map(drop) })
    }
}

/// Applies a decision, and returns the key's previous phase and its updated entry.
async fn decide(keys: &Keys, key: &str, decision: Decision) -> Result<(Phase, Entry), Error> {
    let id = Id(Random::from_os().id());
    let reply = keys.submit(key, Event::Decide(id, decision)).await?;
    match reply.verdict {
        Verdict::Decided { was, rejection: None } => Ok((was, entry_after(keys, key, reply))),
        Verdict::Decided { was, rejection: Some(rejection) } => Err(refusal(key, was, rejection)),
        other => Err(failed(format!("a decision got the unexpected verdict {other:?}"))),
    }
}

fn refusal(key: &str, phase: Phase, rejection: Rejection) -> Error {
    let (refusal, advice) = match (rejection, phase) {
        (Rejection::NotInDoubt, Phase::Free) => (
            Refusal::NotInDoubt,
            "only a key in doubt can be resolved, on a client of its own environment and tenant",
        ),
        (Rejection::NotInDoubt, _) => (Refusal::NotInDoubt, "only a key in doubt can be resolved"),
        (Rejection::NotDone, _) => {
            (Refusal::NotDone, "only a key that is done can be reissued, or keep its document")
        }
        (Rejection::NotReissued, _) => (Refusal::NotReissued, "it has no unused reissue to cancel"),
        (Rejection::Reissued, _) => (Refusal::Reissued, "cancel its unused reissue first"),
        (Rejection::KnownDocument, _) => (
            Refusal::KnownDocument,
            "that document is from before this doubt, so look for a later one",
        ),
        (Rejection::Held, _) => (Refusal::Held, "wait until that call has ended"),
        (Rejection::Changed, _) => {
            (Refusal::Changed, "it has changed since you saw it, so look at it again")
        }
    };
    let state = match phase {
        Phase::Free => "is new",
        Phase::Held => "is claimed by a running call",
        Phase::Done => "is done",
        Phase::InDoubt => "is in doubt",
    };
    Error::refused(refusal, format!("the key {key:?} {state}")).hint(advice)
}

/// Fetches `id` through the `replay` link of the operation that the key was used with. If that
/// operation was not recorded, tries each link until one finds the document.
async fn fetch_document(
    scope: Option<Scope>,
    entry: &Entry,
    id: &str,
) -> Result<(Receipt, Option<i64>), Error> {
    let scope = scope.ok_or_else(|| {
        Error::invalid("a document's id is checked with the API, so this needs `Client::ledger`")
    })?;
    let used = entry.stored.facts.iter().rev().find_map(|fact| match &fact.what {
        FactKind::Sent { operation, .. } => operation.as_deref(),
        _ => None,
    });
    let operations =
        covered_by_the_ledger().into_iter().filter(|it| used.is_none_or(|used| used == it.id));
    let mut found = Err(failed("this version has no `replay` link for the key's operation"));
    for link in operations.filter_map(|operation| operation.replay.as_ref()) {
        found = fetch_receipt(scope.clone(), link, id).await;
        if found.is_ok() {
            break;
        }
    }
    found
}

/// Rejects a document that belongs to another key, so that no customer gets another's invoice.
async fn check_document_owner(keys: &Keys, key: &str, id: &str) -> Result<(), Error> {
    let mut scan = Scan::of(keys, Only::Mentioning(id.to_owned()));
    while let Some(rows) = scan.next().await? {
        let mut others = rows.iter().filter(|(other, _)| other.text != key);
        if let Some((owner, _)) =
            others.find(|(_, row)| row.entry.as_ref().is_ok_and(|it| it.state().knows(id)))
        {
            let message = format!("{id} is the document of the key {:?}", owner.text);
            return Err(Error::refused(Refusal::OtherKeysDocument, message)
                .hint("look for one that no key has"));
        }
    }
    Ok(())
}
