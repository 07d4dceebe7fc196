//! Queries and prunes a ledger. The other methods of [`Entries`] are in `decisions` and `base_urls`.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::entry::{Entry, EntryState};
use super::history::Record;
use super::page::{self, Page, Scan};
use crate::client::{Client, Pending, Scope, Unrecorded};
use crate::error::Error;
use crate::runtime::ledger::{Filter, Keys, Only, OpenLedger, Reply, failed};
use crate::runtime::policy::Event;

impl Client {
    /// Returns the ledger's entries for this client's base URL, environment, namespace and tenant.
    pub fn ledger(&self) -> Entries<'_> {
        Entries { source: Source::Client(self) }
    }
}

/// One client's part of a ledger, without the client. See [`Ledger::section`](super::Ledger::section).
#[derive(Clone)]
pub struct Section {
    keys: Keys,
    environment: String,
}

impl Section {
    pub(super) fn new(ledger: &Arc<OpenLedger>, environment: &str, tenant: Option<&str>) -> Self {
        Self { keys: ledger.keys(environment, tenant), environment: environment.to_owned() }
    }

    /// Returns the section of a [tenant](Client::tenant), in the same environment.
    #[must_use]
    pub fn tenant(&self, name: &str) -> Self {
        Self::new(&self.keys.ledger, &self.environment, Some(name))
    }

    /// Returns the section's entries. Resolving a doubt with a document id still needs a client.
    pub fn entries(&self) -> Entries<'_> {
        Entries { source: Source::Section(self) }
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Section").field(&self.keys.scope).finish()
    }
}

/// The entries of a ledger. If the client has no ledger, each method fails with `invalid_options`.
///
/// If a working ledger refuses an operation, the `ledger_error` has a [`refusal`](Error::refusal).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Entries<'a> {
    source: Source<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Client(&'a Client),
    Section(&'a Section),
}

impl<'a> Entries<'a> {
    /// Returns the entry of a key, or `None` if the key is new.
    pub fn lookup(self, key: &str) -> Pending<'a, Option<Entry>> {
        let key = key.to_owned();
        self.pending("ledger.lookup", |keys, _| async move {
            Ok(Some(read_entry(keys, &key).await?).filter(|entry| entry.state != EntryState::Free))
        })
    }

    /// Returns the ledger's entry for a key, merged with your `own` copy. The ledger is not changed.
    pub fn reconcile(self, own: &Entry) -> Pending<'a, Entry> {
        let own = own.clone();
        self.pending("ledger.reconcile", |keys, _| async move {
            let mut entry = read_entry(keys, &own.key).await?;
            let in_ledger = entry.stored.facts.clone();
            entry.merge(&own);
            entry.in_ledger = Some(in_ledger).filter(|facts| *facts != entry.stored.facts);
            Ok(entry)
        })
    }

    /// Returns the [history](Entry::history) of a key, even if the key is free again.
    pub fn history(self, key: &str) -> Pending<'a, Vec<Record>> {
        let key = key.to_owned();
        self.pending("ledger.history", |keys, _| async move {
            Ok(read_entry(keys, &key).await?.history())
        })
    }

    /// Returns the entries in doubt, sorted by key. They may include erased or damaged entries.
    pub fn in_doubt(self) -> Pending<'a, Vec<Entry>> {
        self.pending("ledger.in_doubt", |keys, _| async move {
            let filter = Filter { scope: Some(Arc::clone(&keys.scope)), only: Only::Doubts };
            let mut entries = page::read(keys, filter, None, usize::MAX).await?.entries;
            // The entries are sorted here, since PostgreSQL's order depends on its locale.
            entries.sort_by(|a, b| a.key.cmp(&b.key));
            Ok(entries)
        })
    }

    /// Returns up to `limit` entries in doubt, across this client, its tenants and all environments.
    ///
    /// Pass no cursor first, and then each page's [`next`](Page::next). A tenant sees only its own.
    pub fn in_doubt_across_tenants(self, cursor: Option<&str>, limit: usize) -> Pending<'a, Page> {
        let cursor = cursor.map(str::to_owned);
        self.pending("ledger.in_doubt_across_tenants", move |keys, _| async move {
            let tenant = keys.ledger.namespace.owner(&keys.scope).and_then(|owner| owner.tenant);
            let scope = tenant.is_some().then(|| Arc::clone(&keys.scope));
            page::read(keys, Filter { scope, only: Only::Doubts }, cursor, limit).await
        })
    }

    /// Returns up to `limit` of this client's entries, in any state, in the store's own order.
    ///
    /// Pass no cursor first, and then each page's [`next`](Page::next).
    pub fn list(self, cursor: Option<&str>, limit: usize) -> Pending<'a, Page> {
        let cursor = cursor.map(str::to_owned);
        self.pending("ledger.list", move |keys, _| async move {
            let filter = Filter { scope: Some(Arc::clone(&keys.scope)), only: Only::Any };
            page::read(keys, filter, cursor, limit).await
        })
    }

    /// Returns the ledger's keys that may be another spelling of one of `keys`, sorted. Uses an index.
    ///
    /// Matches differ only in ASCII case, zeros, `-`, `.`, or URL-encoded spaces, commas, apostrophes
    /// and dashes. So `10` matches `01`: check each, and [`lookup`](Self::lookup) its state.
    #[doc(hidden)]
    pub fn similar_keys(self, keys: Vec<String>) -> Pending<'a, Vec<String>> {
        self.pending("ledger.similar_keys", |own, _| async move {
            let scope = Arc::clone(&own.scope);
            let found =
                own.ledger.step(|store| async move { store.similar_keys(&scope, &keys).await });
            Ok(found.await?.into_iter().collect())
        })
    }

    /// Forgets the keys that were done at least `age` ago, and returns how many.
    ///
    /// Keys that are in doubt, erased or damaged are kept.
    pub fn prune(self, age: Duration) -> Pending<'a, u64> {
        self.pending("ledger.prune", move |keys, _| async move {
            let (mut scan, mut total) = (Scan::of(keys, Only::OlderThan(age)), 0);
            while let Some(rows) = scan.next().await? {
                let due = rows
                    .into_iter()
                    .filter(|(_, row)| row.entry.as_ref().is_ok_and(|it| it.may_be_pruned()));
                total += page::swap(keys, due.map(page::removal).collect()).await? as u64;
            }
            Ok(total)
        })
    }

    /// Waits for the pending writes of dropped or failed calls, and closes the database.
    ///
    /// Unlike [`shutdown`](crate::Client::shutdown), it does not wait for calls, so it suits a program
    /// that has awaited them all or has no client. Keyed renders fail afterwards, for all tenants.
    ///
    /// If writes are still pending after 30 s, the error names each key and its document. A long
    /// `connect_timeout` extends that wait.
    pub fn close(self) -> Pending<'a, ()> {
        self.pending("ledger.close", |keys, _| async move {
            let timeout = keys.ledger.timeout();
            let left = Unrecorded::list(&keys.ledger, keys.ledger.close(timeout).await);
            if left.is_empty() {
                return Ok(());
            }
            let left: Vec<_> = left.iter().map(Unrecorded::to_string).collect();
            Err(failed(format!(
                "the ledger has writes that are still pending after {timeout:?}, or that a damaged entry rejected: {}",
                left.join(", ")
            )))
        })
    }

    /// Wraps `work` in a `Pending`. `work` gets the keys and, if there is a client, the call's scope.
    pub(super) fn pending<T: 'a, F>(
        self,
        name: &'static str,
        work: impl FnOnce(&'a Keys, Option<Scope>) -> F + Send + 'a,
    ) -> Pending<'a, T>
    where
        F: Future<Output = Result<T, Error>> + Send + 'a,
    {
        match self.source {
            Source::Section(section) => Pending::alone(work(&section.keys, None)),
            Source::Client(client) => {
                Pending::new(client, name, client.call_options(), move |scope| async move {
                    let keys = client.ledger_keys().ok_or_else(|| {
                        Error::invalid(
                            "this client has no ledger: set one with `ClientBuilder::ledger`",
                        )
                    })?;
                    work(keys, Some(scope)).await
                })
            }
        }
    }
}

pub(super) async fn read_entry(keys: &Keys, key: &str) -> Result<Entry, Error> {
    Ok(entry_after(keys, key, keys.submit(key, Event::Read).await?))
}

/// Returns the key's entry after an event, from the writer's reply.
pub(crate) fn entry_after(keys: &Keys, key: &str, reply: Reply) -> Entry {
    let stored = Ok(reply.entry.unwrap_or_default());
    Entry::of(&keys.ledger.namespace, keys.key(key), stored, reply.updated_at)
        .unwrap_or_else(|| Entry::new(key))
}
