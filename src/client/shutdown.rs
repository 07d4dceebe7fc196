//! Graceful shutdown, so that a process can exit without losing the result of a paid call.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{Client, Pending};
use crate::runtime::ledger::{Key, OpenLedger, Unwritten};

/// What had not finished when [`Client::shutdown`] ran out of time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "the leftovers may contain the only record of a paid document"]
#[non_exhaustive]
pub struct Leftovers {
    /// How many calls are still in progress.
    pub calls: usize,
    /// The keys whose results are not in the ledger. Exiting now may leave them in doubt.
    ///
    /// A key that got two documents is listed twice.
    pub keys: Vec<Unrecorded>,
}

impl Leftovers {
    /// Returns whether every call has finished and every result is recorded.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.calls == 0 && self.keys.is_empty()
    }
}

/// A key whose call is in progress, or whose result has not been written to the ledger yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unrecorded {
    /// The name of the [tenant](Client::tenant) that the key belongs to, if any.
    pub tenant: Option<String>,
    /// The idempotency key.
    pub key: String,
    /// The call's document id, if any. Log it for [`resolve`](crate::ledger::Entries::resolve).
    pub document_id: Option<String>,
}

impl Unrecorded {
    /// Returns one item for each document in `results`, and one for each key without a document.
    pub(crate) fn list(
        ledger: &OpenLedger,
        results: impl IntoIterator<Item = Unwritten>,
    ) -> Vec<Self> {
        let mut by_key: BTreeMap<Key, BTreeSet<String>> = BTreeMap::new();
        for Unwritten { key, document_id } in results {
            by_key.entry(key).or_default().extend(document_id);
        }
        let mut list = Vec::new();
        for (key, document_ids) in by_key {
            let tenant = ledger.namespace.owner(&key.scope).and_then(|owner| owner.tenant);
            let one =
                |document_id| Self { tenant: tenant.clone(), key: key.text.clone(), document_id };
            if document_ids.is_empty() {
                list.push(one(None));
            }
            list.extend(document_ids.into_iter().map(Some).map(one));
        }
        list
    }
}

impl fmt::Display for Unrecorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "key {:?}", self.key)?;
        if let Some(tenant) = &self.tenant {
            write!(f, " of tenant {tenant:?}")?;
        }
        match &self.document_id {
            Some(id) => write!(f, " (stored as {id})"),
            None => Ok(()),
        }
    }
}

impl Client {
    /// Waits up to `grace` for the calls in progress, including dropped ones, and for ledger writes.
    ///
    /// It covers the original client, its clones and all its tenants. It stops no call: to do that, use
    /// [`stop_on`](crate::Call::stop_on). With a ledger, renders that have a key fail afterwards.
    pub fn shutdown(&self, grace: Duration) -> Pending<'_, Leftovers> {
        Pending::new(self, "shutdown", self.call_options(), move |scope| async move {
            // The shutdown is itself a tracked call, and must not wait for itself.
            scope.call.untrack();
            let (calls, started) = (&self.0.shared.calls, Instant::now());
            calls.close();
            _ = timeout(grace, calls.wait()).await;

            let Some(keys) = self.ledger_keys() else {
                return Ok(Leftovers { calls: calls.len(), keys: Vec::new() });
            };
            let mut results = keys.ledger.close(grace.saturating_sub(started.elapsed())).await;
            let held = keys.ledger.held_keys().into_iter();
            results.extend(held.map(|key| Unwritten { key, document_id: None }));
            Ok(Leftovers { calls: calls.len(), keys: Unrecorded::list(&keys.ledger, results) })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Ledger;

    #[test]
    fn every_unwritten_document_is_listed_and_a_key_without_one_once() {
        let ledger = Ledger::in_memory().open_for("http://127.0.0.1:1").unwrap();
        let results = [("a", None), ("a", Some("1")), ("a", Some("2")), ("b", None), ("b", None)];
        let results = results.map(|(key, id)| Unwritten {
            key: Key { scope: "".into(), text: key.to_owned() },
            document_id: id.map(str::to_owned),
        });
        let list =
            Vec::from_iter(Unrecorded::list(&ledger, results).iter().map(ToString::to_string));
        assert_eq!(list, [r#"key "a" (stored as 1)"#, r#"key "a" (stored as 2)"#, r#"key "b""#]);
    }
}
