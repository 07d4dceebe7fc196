//! Looking into a ledger, and tidying it. `decisions` has the rest of [`Entries`].

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::entry::{Entry, EntryState};
use super::history::Record;
use super::page::{self, Page, Scan};
use crate::client::{Client, Pending, Scope, Unrecorded};
use crate::error::Error;
use crate::runtime::ledger::{Answer, Filter, Keys, Only, OpenLedger, failed};
use crate::runtime::policy::Event;

impl Client {
    /// The entries of this client's ledger: those of its base URL, environment, namespace and tenant.
    pub fn ledger(&self) -> Entries<'_> {
        Entries { source: Source::Client(self) }
    }
}

/// The part of a ledger that a client would use, without the client. See [`Ledger::section`](super::Ledger::section).
#[derive(Clone)]
pub struct Section {
    keys: Keys,
    environment: String,
}

impl Section {
    pub(super) fn new(ledger: &Arc<OpenLedger>, environment: &str, tenant: Option<&str>) -> Self {
        Self { keys: ledger.keys(environment, tenant), environment: environment.to_owned() }
    }

    /// The section of a [tenant](Client::tenant), in the same environment.
    #[must_use]
    pub fn tenant(&self, name: &str) -> Self {
        Self::new(&self.keys.ledger, &self.environment, Some(name))
    }

    /// Its entries. Only resolving a doubt with a document needs a client, to check the id.
    pub fn entries(&self) -> Entries<'_> {
        Entries { source: Source::Section(self) }
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Section").field(&self.keys.scope).finish()
    }
}

/// The entries of a ledger. For a client that has none, each method fails with `invalid_options`.
///
/// Where the ledger works but says no, the `ledger_error` has a [`refusal`](Error::refusal).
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
    /// The entry of a key, or `None` if it is new.
    pub fn lookup(self, key: &str) -> Pending<'a, Option<Entry>> {
        let key = key.to_owned();
        self.pending("ledger.lookup", |keys, _| async move {
            Ok(Some(look(keys, &key).await?).filter(|entry| entry.state != EntryState::Free))
        })
    }

    /// The ledger's entry of a key, merged with your `own` record of it. It changes nothing.
    pub fn reconcile(self, own: &Entry) -> Pending<'a, Entry> {
        let own = own.clone();
        self.pending("ledger.reconcile", |keys, _| async move {
            let mut entry = look(keys, &own.key).await?;
            let in_ledger = entry.stored.facts.clone();
            entry.merge(&own);
            entry.in_ledger = Some(in_ledger).filter(|facts| *facts != entry.stored.facts);
            Ok(entry)
        })
    }

    /// The [history](Entry::history) of a key, even if it is new again.
    pub fn history(self, key: &str) -> Pending<'a, Vec<Record>> {
        let key = key.to_owned();
        self.pending(
            "ledger.history",
            |keys, _| async move { Ok(look(keys, &key).await?.history()) },
        )
    }

    /// The entries in doubt, in order of their keys. An erased or damaged one may be among them.
    pub fn in_doubt(self) -> Pending<'a, Vec<Entry>> {
        self.pending("ledger.in_doubt", |keys, _| async move {
            let filter = Filter { scope: Some(Arc::clone(&keys.scope)), only: Only::Doubts };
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
        self.pending("ledger.in_doubt_across_tenants", move |keys, _| async move {
            let tenant = keys.ledger.namespace.owner(&keys.scope).and_then(|owner| owner.tenant);
            let scope = tenant.is_some().then(|| Arc::clone(&keys.scope));
            page::read(keys, Filter { scope, only: Only::Doubts }, cursor, limit).await
        })
    }

    /// Up to `limit` of this client's entries, in any state, in the store's own order.
    ///
    /// Pass no cursor first, and then each page's [`next`](Page::next).
    pub fn list(self, cursor: Option<&str>, limit: usize) -> Pending<'a, Page> {
        let cursor = cursor.map(str::to_owned);
        self.pending("ledger.list", move |keys, _| async move {
            let filter = Filter { scope: Some(Arc::clone(&keys.scope)), only: Only::Any };
            page::read(keys, filter, cursor, limit).await
        })
    }

    /// The ledger's keys that may be another spelling of one of `keys`, in order. An index finds them.
    ///
    /// They differ only in ASCII letter case, zeros, `-` and `.`, or in percent-encoded spaces, commas,
    /// apostrophes and dashes. So `10` is among those of `01`: judge each, and [`lookup`](Self::lookup) its state.
    #[doc(hidden)]
    pub fn similar_keys(self, keys: Vec<String>) -> Pending<'a, Vec<String>> {
        self.pending("ledger.similar_keys", |own, _| async move {
            let scope = Arc::clone(&own.scope);
            let found =
                own.ledger.step(|store| async move { store.similar_keys(&scope, &keys).await });
            Ok(found.await?.into_iter().collect())
        })
    }

    /// Forgets the keys that were done at least `age` ago, and says how many.
    ///
    /// Those that are in doubt, erased or damaged stay.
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

    /// Waits for the writes that dropped or failed calls left to make, and closes the database.
    ///
    /// Unlike [`shutdown`](crate::Client::shutdown), it waits for no call. So it suits a program that has
    /// awaited all of its own, or has no client. Keyed renders fail after it, for all tenants.
    ///
    /// If writes are left after 30 s, the error names each key and its document. A long
    /// `connect_timeout` adds to that.
    pub fn close(self) -> Pending<'a, ()> {
        self.pending("ledger.close", |keys, _| async move {
            let patience = keys.ledger.patience();
            let left = Unrecorded::list(&keys.ledger, keys.ledger.close(patience).await);
            if left.is_empty() {
                return Ok(());
            }
            let left: Vec<_> = left.iter().map(Unrecorded::to_string).collect();
            Err(failed(format!(
                "the ledger still had writes to make after {patience:?}, or that a damaged entry refused: {}",
                left.join(", ")
            )))
        })
    }

    /// `work` also gets the call, if there is a client.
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

pub(super) async fn look(keys: &Keys, key: &str) -> Result<Entry, Error> {
    Ok(entry_after(keys, key, keys.submit(key, Event::Look).await?))
}

/// The entry that an event has left.
pub(crate) fn entry_after(keys: &Keys, key: &str, answer: Answer) -> Entry {
    let stored = Ok(answer.entry.unwrap_or_default());
    Entry::of(&keys.ledger.namespace, keys.key(key), stored, answer.updated_at)
        .unwrap_or_else(|| Entry::new(key))
}
