//! Looking into a ledger, deciding what it cannot, and tidying it.

use std::sync::Arc;
use std::time::Duration;

use super::entry::{Entry, Record};
use super::page::{self, Page};
use crate::client::{Client, Pending, Scope, Unrecorded};
use crate::error::Error;
use crate::runtime::ledger::{Filter, Keys, PATIENCE, failed};
use crate::runtime::policy::{Event, Receipt, State, Verdict};

impl Client {
    /// The entries of this client's ledger: those of its base URL, environment, namespace and tenant.
    pub fn ledger(&self) -> Entries<'_> {
        Entries { client: self }
    }
}

/// The entries of a client's ledger. If it has none, each method fails with `invalid_options`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Entries<'a> {
    client: &'a Client,
}

impl<'a> Entries<'a> {
    /// The entry of a key, or `None` if it is new.
    pub fn lookup(self, key: &str) -> Pending<'a, Option<Entry>> {
        let key = key.to_owned();
        self.pending("ledger.lookup", |keys, _| async move {
            let (ledger, key) = (&keys.ledger, keys.key(&key));
            let answer = keys.submit(&key.text, Event::Look).await?;
            let entry = |entry| Entry::new(&ledger.namespace, key, entry, answer.updated_at);
            Ok(answer.entry.and_then(entry))
        })
    }

    /// Each attempt with this key that may have stored a document, and each decision, oldest first.
    ///
    /// Attempts made by a client of ledger format 1 are counted in the entry, but are not here.
    pub fn history(self, key: &str) -> Pending<'a, Vec<Record>> {
        let key = key.to_owned();
        self.pending("ledger.history", |keys, _| async move {
            let answer = keys.submit(&key, Event::Look).await?;
            Ok(answer.entry.unwrap_or_default().history.into_iter().map(Record::new).collect())
        })
    }

    /// The entries in doubt, in order of their keys.
    pub fn in_doubt(self) -> Pending<'a, Vec<Entry>> {
        self.pending("ledger.in_doubt", |keys, _| async move {
            let filter = Filter { scope: Some(Arc::clone(&keys.scope)), only_doubts: true };
            let mut entries = page::read(keys, filter, None, usize::MAX).await?.entries;
            // Here, since PostgreSQL's order depends on its locale.
            entries.sort_by(|a, b| a.key.cmp(&b.key));
            Ok(entries)
        })
    }

    /// Up to `limit` entries in doubt, of this client and all its tenants, in every environment.
    ///
    /// Pass no cursor first, and then each page's [`next`](Page::next). A tenant sees only its own.
    pub fn in_doubt_across_tenants(self, cursor: Option<&str>, limit: usize) -> Pending<'a, Page> {
        let cursor = cursor.map(str::to_owned);
        self.pending("ledger.in_doubt_across_tenants", move |keys, scope| async move {
            let scope = scope.call.tenant.name.is_some().then(|| Arc::clone(&keys.scope));
            page::read(keys, Filter { scope, only_doubts: true }, cursor, limit).await
        })
    }

    /// Up to `limit` of this client's entries, in any state, in the store's own order.
    ///
    /// Pass no cursor first, and then each page's [`next`](Page::next).
    pub fn list(self, cursor: Option<&str>, limit: usize) -> Pending<'a, Page> {
        let cursor = cursor.map(str::to_owned);
        self.pending("ledger.list", move |keys, _| async move {
            let filter = Filter { scope: Some(Arc::clone(&keys.scope)), only_doubts: false };
            page::read(keys, filter, cursor, limit).await
        })
    }

    /// Ends a key's doubt with the document that was stored, or with `None` if nothing was.
    ///
    /// An id is checked with the API first, and the key is then done. With `None` it is free, and
    /// its next call renders. It fails with `ledger_error` unless the key is in doubt.
    ///
    /// The check shows only that the document exists. Make sure that it is this key's.
    pub fn resolve(self, key: &str, document_id: Option<&str>) -> Pending<'a, ()> {
        let (key, document_id) = (key.to_owned(), document_id.map(str::to_owned));
        self.pending("ledger.resolve", move |keys, scope| async move {
            let mut receipt = None;
            if let Some(id) = &document_id {
                let document = self.client.get_document(id).within(&scope).await?.into_inner();
                let (document_id, pdf_sha256) = (document.document_id, document.sha256);
                receipt = Some(Receipt { document_id, pdf_sha256 });
            }
            check_keeps_history(keys).await?;
            match decide(keys, &key, Event::Resolve(receipt)).await? {
                (_, true) => Ok(()),
                (State::Free, false) => Err(cannot(&key, State::Free, UNKNOWN_TO_RESOLVE)),
                (was, false) => Err(cannot(&key, was, "only a key in doubt can be resolved")),
            }
        })
    }

    /// Lets a key that is done render once more, with new input. Its old document stays in its history.
    ///
    /// Until new input comes, the old input still gets the old document. It fails with `ledger_error`
    /// unless the key is done.
    pub fn reissue(self, key: &str) -> Pending<'a, ()> {
        let key = key.to_owned();
        self.pending("ledger.reissue", |keys, _| async move {
            check_keeps_history(keys).await?;
            match decide(keys, &key, Event::Reissue).await? {
                (_, true) => Ok(()),
                (was, false) => Err(cannot(&key, was, "only a key that is done can be reissued")),
            }
        })
    }

    /// Makes a key new again, so that its next call renders, and says whether it was known.
    ///
    /// Its history goes too, and its document stays in the API. It fails with `ledger_error` while a
    /// live call holds the key.
    pub fn forget(self, key: &str) -> Pending<'a, bool> {
        let key = key.to_owned();
        self.pending("ledger.forget", |keys, _| async move {
            match decide(keys, &key, Event::Forget).await? {
                (was, true) => Ok(was != State::Free),
                (was, false) => Err(cannot(&key, was, "wait until that call has ended")),
            }
        })
    }

    /// Forgets the keys that were done at least `age` ago, and says how many. Those in doubt stay.
    pub fn prune(self, age: Duration) -> Pending<'a, u64> {
        self.pending("ledger.prune", move |keys, _| async move {
            let mut total = 0;
            // In small steps, so that renders go on meanwhile.
            loop {
                let scope = Arc::clone(&keys.scope);
                let step =
                    keys.ledger.step(move |store| async move { store.prune(&scope, age).await });
                match step.await? {
                    0 => return Ok(total),
                    removed => total += removed,
                }
            }
        })
    }

    /// Waits for the writes that dropped or failed calls left to make, and closes the database.
    ///
    /// Call it last before the process ends: keyed renders fail after it, for all tenants. If writes
    /// are left after 30 s, the error names each key and its document.
    pub fn close(self) -> Pending<'a, ()> {
        self.pending("ledger.close", |keys, _| async move {
            let left = Unrecorded::list(&keys.ledger, keys.ledger.close(PATIENCE).await);
            if left.is_empty() {
                return Ok(());
            }
            let left: Vec<_> = left.iter().map(Unrecorded::to_string).collect();
            Err(failed(format!(
                "the ledger still had writes to make after {PATIENCE:?}: {}",
                left.join(", ")
            )))
        })
    }

    pub(crate) fn record_hash(
        self,
        key: &str,
        document_id: String,
        hash: String,
    ) -> Pending<'a, ()> {
        let (key, receipt) = (key.to_owned(), Receipt { document_id, pdf_sha256: Some(hash) });
        self.pending("ledger.record_hash", |keys, _| async move {
            keys.submit(&key, Event::Hashed(receipt)).await.map(drop)
        })
    }

    fn pending<T: 'a, F>(
        self,
        name: &'static str,
        work: impl FnOnce(&'a Keys, Scope) -> F + Send + 'a,
    ) -> Pending<'a, T>
    where
        F: Future<Output = Result<T, Error>> + Send + 'a,
    {
        Pending::new(self.client, name, self.client.call_options(), move |scope| async move {
            let keys = self.client.keys().ok_or_else(|| {
                Error::invalid("this client has no ledger: set one with `ClientBuilder::ledger`")
            })?;
            work(keys, scope).await
        })
    }
}

const UNKNOWN_TO_RESOLVE: &str =
    "only a key in doubt can be resolved, on a client of its own environment and tenant";

/// The state that a person's word met, and whether it applied.
async fn decide(keys: &Keys, key: &str, event: Event) -> Result<(State, bool), Error> {
    match keys.submit(key, event).await?.verdict {
        Verdict::Decided { was, is_applied } => Ok((was, is_applied)),
        other => Err(failed(format!("a decision was answered with {other:?}"))),
    }
}

async fn check_keeps_history(keys: &Keys) -> Result<(), Error> {
    keys.ledger.step(|store| async move { store.check_keeps_history().await }).await
}

fn cannot(key: &str, state: State, advice: &str) -> Error {
    let state = match state {
        State::Free => "is new",
        State::Held => "is claimed by a live call",
        State::Done => "is done",
        State::InDoubt => "is in doubt",
    };
    failed(format!("the key {key:?} {state}")).hint(advice)
}
