//! Reads a row. Every column comes as text, so that no value in one row can fail the others' query.

use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

use crate::runtime::ledger::store::{Key, Row, Times};
use crate::runtime::policy::{Entry, Hold, Receipt, Record};

/// The columns of [`Columns`], but for its last two.
pub(super) const NAMES: [&str; 10] = [
    "scope",
    "idempotency_key",
    "CAST(revision AS BIGINT)",
    "input_hash",
    "document_id",
    "pdf_sha256",
    "doubts",
    "holder",
    "lease_until",
    "updated_at",
];

/// It is read from a JSON array, in this order.
#[derive(Deserialize)]
pub(super) struct Columns {
    scope: String,
    key: String,
    revision: String,
    input_hash: String,
    document_id: Option<String>,
    pdf_sha256: Option<String>,
    doubts: String,
    holder: Option<String>,
    lease_until: String,
    updated_at: String,
    now: String,
    history: Option<String>,
}

fn number<T: FromStr>(column: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("its `{column}` is not a number that it can hold"))
}

impl Columns {
    /// `stand_in` gives the history of a row that has none, by its key and its revision.
    pub(super) fn read(self, stand_in: impl FnOnce(&Key, i64) -> Vec<Record>) -> (Key, Row) {
        let key = Key { scope: self.scope.as_str().into(), text: self.key.clone() };
        let [revision, updated_at, now] = [&self.revision, &self.updated_at, &self.now]
            .map(|text| text.parse::<i64>().unwrap_or_default());
        let lease_left = number("lease_until", &self.lease_until).map(|until: i64| {
            Duration::from_millis(until.saturating_sub(now).max(0).unsigned_abs())
        });
        let times = lease_left
            .as_ref()
            .ok()
            .map(|left| Times { lease_left: *left, is_from_the_future: updated_at > now });
        let entry =
            lease_left.and_then(|left| self.entry(!left.is_zero(), || stand_in(&key, revision)));
        (key, Row { entry, revision, updated_at, times })
    }

    fn entry(self, is_live: bool, stand_in: impl FnOnce() -> Vec<Record>) -> Result<Entry, String> {
        number::<i64>("updated_at", &self.updated_at)?;
        let doubts: u64 = number("doubts", &self.doubts)?;
        let holder = self.holder.map(|holder| number("holder", &holder)).transpose()?;
        let history = match &self.history {
            Some(json) => serde_json::from_str(json)
                .map_err(|error| format!("its `history` is not valid: {error}"))?,
            None => stand_in(),
        };
        let pdf_sha256 = self.pdf_sha256;
        Ok(Entry {
            input_hash: self.input_hash,
            document: self.document_id.map(|document_id| Receipt { document_id, pdf_sha256 }),
            doubts: doubts.try_into().unwrap_or(u32::MAX),
            hold: holder.map(|holder| Hold { holder, is_live }),
            history,
        })
    }
}
