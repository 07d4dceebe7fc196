//! What a person can decide about a key.

use super::entries::Entries;
use super::entry::stamp;
use super::note::{Note, Standing};
use super::page::Scan;
use crate::binding::fetch_receipt;
use crate::client::{Pending, Scope};
use crate::error::{Error, Refusal};
use crate::generated::methods::covered_by_the_ledger;
use crate::runtime::ledger::{Answer, Keys, Only, check_key, failed};
use crate::runtime::policy::{self, Event, Gap, Objection, Receipt, Record, State, Verdict};

impl<'a> Entries<'a> {
    /// Ends a key's doubts with the document that was stored, or with `None` if nothing was.
    ///
    /// With an id the key is then done. With `None` it is free, and its next call renders. The API
    /// must know the id, and no other key may have it. That still leaves it to you to make sure that
    /// it is this key's. It is refused unless the key is in doubt.
    ///
    /// This covers the doubts that the key has now. If you looked at it earlier, as before asking the
    /// vendor, use [`resolve_seen`](Self::resolve_seen).
    pub fn resolve(self, key: &str, document_id: Option<&str>) -> Pending<'a, ()> {
        self.resolve_if(key, None, document_id)
    }

    /// As [`resolve`](Self::resolve), but refused if anything has happened to the key since its
    /// entry had this [`stamp`](super::Entry::stamp). So your word covers only what you saw.
    pub fn resolve_seen(
        self,
        key: &str,
        stamp: &str,
        document_id: Option<&str>,
    ) -> Pending<'a, ()> {
        self.resolve_if(key, Some(stamp.to_owned()), document_id)
    }

    fn resolve_if(
        self,
        key: &str,
        seen_as: Option<String>,
        document_id: Option<&str>,
    ) -> Pending<'a, ()> {
        let (key, document_id) = (key.to_owned(), document_id.map(str::to_owned));
        self.pending("ledger.resolve", move |keys, scope| async move {
            let seen = keys.submit(&key, Event::Look).await?.entry.unwrap_or_default().settled();
            if seen_as.is_some_and(|it| it != stamp(&seen)) {
                return Err(refusal(&key, seen.state(), Objection::Changed));
            }
            let mut document = None;
            if let Some(id) = &document_id {
                let receipt = ask_the_api(scope, &seen, id).await?;
                check_is_no_other_keys(keys, &key, &receipt.document_id).await?;
                document = Some(receipt);
            }
            check_keeps_history(keys).await?;
            decide(keys, &key, Event::Resolve { seen, document }).await.map(drop)
        })
    }

    /// Lets a key that is done render once more, with new input. Its old document stays in its history.
    ///
    /// Until new input comes, the old input still gets the old document. It is refused unless the key
    /// has a document.
    pub fn reissue(self, key: &str) -> Pending<'a, ()> {
        let key = key.to_owned();
        self.pending("ledger.reissue", |keys, _| async move {
            check_keeps_history(keys).await?;
            decide(keys, &key, Event::Reissue).await.map(drop)
        })
    }

    /// Takes back a [`reissue`](Self::reissue). It is refused if that has been used.
    pub fn cancel_reissue(self, key: &str) -> Pending<'a, ()> {
        let key = key.to_owned();
        self.pending("ledger.cancel_reissue", |keys, _| async move {
            decide(keys, &key, Event::CancelReissue).await.map(drop)
        })
    }

    /// Bars a key: its calls fail with `erased`, unsent, until it is reissued or forgotten.
    ///
    /// It deletes no document. Do that next, with the [`document_ids`](Standing::document_ids) that
    /// it gives. It is refused while a live call holds the key.
    pub fn erase(self, key: &str) -> Pending<'a, Standing> {
        let key = key.to_owned();
        self.pending("ledger.erase", |keys, _| async move {
            check_key(&key)?;
            let (_, entry) = decide(keys, &key, Event::Erase).await?;
            Ok(Standing::of(&policy::Note::default(), entry))
        })
    }

    /// Gives a key's entry all that `note` knows, and says whether it lacked anything.
    ///
    /// The entry loses nothing. The note is trusted: its document is not checked with the API.
    pub fn restore(self, key: &str, note: &Note) -> Pending<'a, bool> {
        let (key, note) = (key.to_owned(), note.checked());
        self.pending("ledger.restore", |keys, _| async move {
            check_key(&key)?;
            Ok(keys.submit(&key, Event::Restore(note?)).await?.verdict
                != Verdict::Compared(Gap::None))
        })
    }

    /// Makes a key new again, so that its next call renders, and says whether it was known.
    ///
    /// Its history goes too, and its document stays in the API. This also removes a damaged entry. It
    /// is refused while a live call holds the key.
    pub fn forget(self, key: &str) -> Pending<'a, bool> {
        let key = key.to_owned();
        self.pending("ledger.forget", |keys, _| async move {
            Ok(decide(keys, &key, Event::Forget).await?.0 != State::Free)
        })
    }
}

/// The state that a person's word met, and the entry that it left.
async fn decide(
    keys: &Keys,
    key: &str,
    event: Event,
) -> Result<(State, Option<policy::Entry>), Error> {
    let Answer { verdict, entry, .. } = keys.submit(key, event).await?;
    match verdict {
        Verdict::Decided { was, objection: None } => Ok((was, entry)),
        Verdict::Decided { was, objection: Some(objection) } => Err(refusal(key, was, objection)),
        other => Err(failed(format!("a decision was answered with {other:?}"))),
    }
}

fn refusal(key: &str, state: State, objection: Objection) -> Error {
    let (refusal, advice) = match (objection, state) {
        (Objection::NotInDoubt, State::Free) => (
            Refusal::NotInDoubt,
            "only a key in doubt can be resolved, on a client of its own environment and tenant",
        ),
        (Objection::NotInDoubt, _) => (Refusal::NotInDoubt, "only a key in doubt can be resolved"),
        (Objection::NotDone, _) => (Refusal::NotDone, "only a key that is done can be reissued"),
        (Objection::NotReissued, _) => {
            (Refusal::NotReissued, "it has no unused reissue to take back")
        }
        (Objection::Held, _) => (Refusal::Held, "wait until that call has ended"),
        (Objection::Changed, _) => {
            (Refusal::Changed, "it has changed since you saw it, so look at it again")
        }
    };
    let state = match state {
        State::Free => "is new",
        State::Held => "is claimed by a live call",
        State::Done => "is done",
        State::InDoubt => "is in doubt",
    };
    Error::refused(refusal, format!("the key {key:?} {state}")).hint(advice)
}

/// Fetches `id` by the `replay` link of the operation that the key was used with. Where an older
/// client has not recorded that, any link that finds it will do.
async fn ask_the_api(
    scope: Option<Scope>,
    entry: &policy::Entry,
    id: &str,
) -> Result<Receipt, Error> {
    let scope = scope.ok_or_else(|| {
        Error::invalid("a document's id is checked with the API, so this needs `Client::ledger`")
    })?;
    let used = entry.history.iter().rev().find_map(|record| match record {
        Record::Attempt { operation, .. } => operation.as_deref(),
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

/// Or one customer would get another's invoice, and erasing the one key would delete both.
async fn check_is_no_other_keys(keys: &Keys, key: &str, id: &str) -> Result<(), Error> {
    let mut scan = Scan::of(keys, Only::Mentioning(id.to_owned()));
    while let Some(rows) = scan.next().await? {
        let mut others = rows.iter().filter(|(other, _)| other.text != key);
        if let Some((owner, _)) =
            others.find(|(_, row)| row.entry.as_ref().is_ok_and(|it| it.knows(id)))
        {
            let message = format!("{id} is the document of the key {:?}", owner.text);
            return Err(Error::refused(Refusal::OtherKeysDocument, message)
                .hint("look for one that no key has"));
        }
    }
    Ok(())
}

async fn check_keeps_history(keys: &Keys) -> Result<(), Error> {
    keys.ledger.step(|store| async move { store.check_keeps_history().await }).await
}
