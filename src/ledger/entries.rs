//! Looking into a ledger, and tidying it.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};

use super::keeper::{Keeper, Lane};
use super::store::Found;
use super::{failed, fingerprint, rules};
use crate::call::Pending;
use crate::client::Client;
use crate::error::Error;
use crate::types::RenderRequest;
use crate::wire::to_body;

/// What a ledger knows of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The idempotency key.
    pub key: String,
    /// How far its render has come.
    pub state: EntryState,
    /// The document, once it is done.
    pub document_id: Option<String>,
    /// How many attempts may have stored a document whose id nobody has.
    pub unaccounted: u32,
    /// When the entry last changed, by the store's clock.
    pub updated_at: DateTime<Utc>,
    pub(crate) pdf_sha256: Option<String>,
    input_hash: String,
}

/// How far a key's render has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryState {
    /// A live call is rendering it.
    Held,
    /// The document's id is recorded.
    Done,
    /// A document may have been stored, and nobody has its id.
    InDoubt,
}

impl Entry {
    fn new(key: String, found: Found) -> Option<Self> {
        Some(Self {
            key,
            state: rules::state(&found)?,
            document_id: found.row.document_id,
            unaccounted: found.row.doubts,
            updated_at: DateTime::from_timestamp_millis(found.updated_at).unwrap_or_default(),
            pdf_sha256: found.row.pdf_sha256,
            input_hash: found.row.input_hash,
        })
    }

    /// Whether the key was used with this input. With any other, a render is a conflict.
    #[must_use]
    pub fn is_for(&self, request: &RenderRequest) -> bool {
        to_body(request).is_ok_and(|body| fingerprint::of_body(&body) == self.input_hash)
    }
}

impl Client {
    /// The entries of this client's ledger: those of its base URL, environment and namespace.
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
        self.in_background("ledger.lookup", |keeper| async move {
            let found = keeper.step(Lane::Usual, keeper.store.read(&keeper.scope, &key)).await?;
            Ok(found.and_then(|found| Entry::new(key, found)))
        })
    }

    /// The entries in doubt, in order of their keys.
    pub fn in_doubt(self) -> Pending<'a, Vec<Entry>> {
        self.in_background("ledger.in_doubt", |keeper| async move {
            let rows = keeper.step(Lane::Usual, keeper.store.unfinished(&keeper.scope)).await?;
            Ok(rows
                .into_iter()
                .filter_map(|(key, found)| Entry::new(key, found))
                .filter(|entry| entry.state == EntryState::InDoubt)
                .collect())
        })
    }

    /// Makes a key new again, so that its next call renders, and says whether it was known.
    ///
    /// The document stays in the API. It fails with `ledger_error` while a live call holds the key.
    pub fn forget(self, key: &str) -> Pending<'a, bool> {
        let key = key.to_owned();
        self.in_background("ledger.forget", |keeper| async move {
            match keeper.update(Lane::Usual, &key, rules::forget).await? {
                Some(EntryState::Held) => {
                    Err(failed(format!("the key {key:?} is held by a live call")))
                }
                state => Ok(state.is_some()),
            }
        })
    }

    /// Forgets the keys that were done at least `age` ago, and says how many. Those in doubt stay.
    pub fn prune(self, age: Duration) -> Pending<'a, u64> {
        self.in_background("ledger.prune", move |keeper| async move {
            let mut total = 0;
            // In small steps, so that renders go on meanwhile.
            while let removed @ 1.. =
                keeper.step(Lane::Usual, keeper.store.prune(&keeper.scope, age)).await?
            {
                total += removed;
            }
            Ok(total)
        })
    }

    /// Waits for the writes that dropped or failed calls left to make, and closes the database.
    ///
    /// Call it last before the process ends: keyed renders fail after it.
    pub fn close(self) -> Pending<'a, ()> {
        self.pending("ledger.close", Keeper::close)
    }

    pub(crate) fn record_hash(
        self,
        key: &str,
        document_id: String,
        hash: String,
    ) -> Pending<'a, ()> {
        let key = key.to_owned();
        self.in_background("ledger.record_hash", |keeper| async move {
            keeper
                .update(Lane::Usual, &key, |found| {
                    (rules::record_hash(found, &document_id, &hash), ())
                })
                .await
        })
    }

    fn in_background<T: Send + 'static, F>(
        self,
        name: &'static str,
        work: impl FnOnce(Arc<Keeper>) -> F + Send + 'a,
    ) -> Pending<'a, T>
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        self.pending(name, |keeper| keeper.spawn(work(Arc::clone(&keeper))))
    }

    fn pending<T: 'a, F>(
        self,
        name: &'static str,
        work: impl FnOnce(Arc<Keeper>) -> F + Send + 'a,
    ) -> Pending<'a, T>
    where
        F: Future<Output = Result<T, Error>> + Send + 'a,
    {
        let keeper = self.client.keeper().cloned();
        Pending::new(self.client, name, self.client.call_options(), |_| async move {
            work(keeper.ok_or_else(|| {
                Error::invalid("this client has no ledger: set one with `ClientBuilder::ledger`")
            })?)
            .await
        })
    }
}
