//! Decodes a row. Every column is read as text, so that one bad value cannot fail the entire query.

use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

use super::upgrade;
use crate::runtime::ledger::store::{Key, Row};
use crate::runtime::policy::{DEFAULT_LEASE, Entry, Lease};

/// The SQL expressions for the fields of [`Columns`], except the last.
pub(super) const NAMES: [&str; 8] = [
    "scope",
    "idempotency_key",
    "CAST(revision AS BIGINT)",
    "facts",
    "holder",
    "lease",
    "lease_until",
    "updated_at",
];

/// A row's columns, deserialized from a JSON array in this order.
#[derive(Deserialize)]
pub(super) struct Columns {
    scope: String,
    key: String,
    revision: String,
    facts: Option<String>,
    holder: Option<String>,
    lease: Option<String>,
    lease_until: String,
    updated_at: String,
    now: String,
}

fn number<T: FromStr>(column: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("its `{column}` is not a number in the valid range"))
}

impl Columns {
    pub(super) fn read(self) -> (Key, Row) {
        let [revision, updated_at, now] = [&self.revision, &self.updated_at, &self.now]
            .map(|text| text.parse::<i64>().unwrap_or_default());
        let left = number("lease_until", &self.lease_until).map(|until: i64| {
            Duration::from_millis(until.saturating_sub(now).max(0).unsigned_abs())
        });
        let lease_left = left.clone().unwrap_or_default();
        let entry = left.and_then(|left| self.entry(!left.is_zero()));
        let key = Key { scope: self.scope.into(), text: self.key };
        (key, Row { entry, revision, updated_at, lease_left })
    }

    fn entry(&self, is_live: bool) -> Result<Entry, String> {
        number::<i64>("updated_at", &self.updated_at)?;
        let holder = self.holder.as_ref().map(|text| number("holder", text)).transpose()?;
        let lease = self.lease.as_ref().map(|text| number("lease", text)).transpose()?;
        let lease = lease.map_or(DEFAULT_LEASE, Duration::from_millis);
        let facts = match self.facts.as_deref().unwrap_or_default() {
            packed if packed.starts_with('{') => upgrade::facts(packed),
            json => serde_json::from_str(json),
        };
        Ok(Entry {
            facts: facts.map_err(|error| format!("its `facts` are not valid: {error}"))?,
            hold: holder.map(|holder| Lease { holder, lease, is_live }),
        })
    }
}
