//! The store's SQL, which is the same for both databases.
//!
//! Rows are passed as one JSON array, so any number of them takes one round trip. There are no
//! bind parameters, because PgBouncer in transaction mode may reject a prepared statement.

use std::time::Duration;

use serde_json::{Value, json};

use super::engine::Dialect;
use super::{row, schema};
use crate::runtime::ledger::store::{Filter, Key, Only, Swap, millis};
use crate::runtime::policy::{Entry, Holder};

const HAS_KEY: &str = "scope = value ->> 0 AND idempotency_key = value ->> 1";
const HAS_REVISION: &str = "CAST(revision AS BIGINT) = CAST(value ->> 2 AS BIGINT)";

pub(super) struct Statements {
    pub(super) dialect: &'static Dialect,
}

impl Statements {
    pub(super) fn read(&self, keys: &[&Key]) -> String {
        let keys = self.elements(keys.iter().map(|key| json!([*key.scope, key.text])).collect());
        format!("SELECT {} FROM {keys} CROSS JOIN polipage_ledger WHERE {HAS_KEY}", self.columns())
    }

    pub(super) fn list(&self, filter: &Filter, after: Option<&Key>, limit: usize) -> String {
        let mut conditions = vec![match &filter.only {
            Only::Any => "true".to_owned(),
            Only::Doubts => "document_id IS NULL AND doubts > 0".to_owned(),
            Only::OlderThan(age) => {
                format!("updated_at <= {} - {}", self.dialect.now, millis(*age))
            }
            Only::Mentioning(id) => format!("replace(facts, {}, '') <> facts", self.text(id)),
        }];
        if let Some(scope) = &filter.scope {
            conditions.push(format!("scope = {}", self.text(scope)));
        }
        if let Some(after) = after {
            let (scope, key) = (self.text(&after.scope), self.text(&after.text));
            // With `scope =`, SQLite would scan from the scope's start rather than seek to a row value.
            conditions.push(if filter.scope.as_ref() == Some(&after.scope) {
                format!("idempotency_key > {key}")
            } else {
                format!("(scope, idempotency_key) > ({scope}, {key})")
            });
        }
        format!(
            "SELECT {} FROM polipage_ledger WHERE {}
            ORDER BY scope, idempotency_key LIMIT {limit}",
            self.columns(),
            conditions.join(" AND ")
        )
    }

    /// Builds a query for each text's keys as a JSON array. PostgreSQL would scan the table for a join.
    pub(super) fn similar_keys<'a>(
        &self,
        scope: &str,
        texts: impl Iterator<Item = &'a String>,
    ) -> String {
        format!(
            "SELECT COALESCE((
                SELECT CAST({}(idempotency_key) AS TEXT) FROM polipage_ledger WHERE {} = {}
            ), '[]') FROM {}",
            self.dialect.array_of_rows,
            schema::similarity("scope", "idempotency_key"),
            schema::similarity(&self.text(scope), "value ->> 0"),
            self.elements(texts.map(|text| json!([text])).collect())
        )
    }

    /// Builds the statements that apply `swaps` and return the key of each one that succeeded.
    ///
    /// Writers cannot deadlock: only inserts wait for locks, and they run first, in key order.
    pub(super) fn swap(&self, swaps: &[Swap], new_revision: i64) -> String {
        let (mut inserts, mut updates, mut deletes) = (Vec::new(), Vec::new(), Vec::new());
        for swap in swaps {
            match (&swap.entry, swap.revision) {
                (Some(entry), None) => inserts.push(element(swap, entry, new_revision)),
                (Some(entry), Some(_)) => updates.push(element(swap, entry, new_revision)),
                (None, revision) => deletes.push(json!([*swap.key.scope, swap.key.text, revision])),
            }
        }
        let returning = format!("RETURNING {}", self.array("scope, idempotency_key"));
        let mut sql = String::new();
        if !inserts.is_empty() {
            sql += &format!("{} {returning};", self.insert(inserts));
        }
        if !updates.is_empty() {
            sql += &format!("{} {returning};", self.update(updates));
        }
        if !deletes.is_empty() {
            let due = self.unchanged("scope, idempotency_key", deletes);
            sql += &format!(
                "DELETE FROM polipage_ledger WHERE (scope, idempotency_key) IN ({due}) {returning};"
            );
        }
        sql
    }

    fn insert(&self, rows: Vec<Value>) -> String {
        let (columns, values): (Vec<_>, Vec<_>) = self.assignments("0").into_iter().unzip();
        format!(
            "INSERT INTO polipage_ledger (scope, idempotency_key, {})
            SELECT value ->> 0, value ->> 1, {} FROM {} WHERE true ORDER BY 1, 2
            ON CONFLICT DO NOTHING",
            columns.join(", "),
            values.join(", "),
            self.elements(rows)
        )
    }

    fn update(&self, rows: Vec<Value>) -> String {
        let assignments = self.assignments("lease_until");
        let assignments: Vec<_> =
            assignments.iter().map(|(column, value)| format!("{column} = {value}")).collect();
        format!(
            "UPDATE polipage_ledger SET {} FROM ({}) AS due WHERE {HAS_KEY}",
            assignments.join(", "),
            self.unchanged("value", rows)
        )
    }

    /// Returns each column's name and the expression that reads its value from an [`element`].
    fn assignments(&self, old_lease: &str) -> Vec<(&'static str, String)> {
        let now = self.dialect.now;
        let text = |at: At| format!("value ->> {}", at as u8);
        let integer = |at: At| format!("CAST({} AS BIGINT)", text(at));
        let lease = format!("COALESCE({now} + {}, {old_lease})", integer(At::NewLease));
        vec![
            ("revision", integer(At::NewRevision)),
            ("facts", text(At::Facts)),
            ("document_id", text(At::DocumentId)),
            ("doubts", integer(At::Doubts)),
            ("holder", integer(At::Holder)),
            ("lease", integer(At::Lease)),
            (
                "lease_until",
                format!("CASE WHEN {} IS NULL THEN 0 ELSE {lease} END", text(At::Holder)),
            ),
            ("updated_at", now.to_owned()),
        ]
    }

    /// Builds a query for the rows that still have the revision that their element expects.
    fn unchanged(&self, columns: &str, rows: Vec<Value>) -> String {
        format!(
            "SELECT {columns} FROM {} CROSS JOIN polipage_ledger AS ledger
            WHERE {HAS_KEY} AND {HAS_REVISION} {}",
            self.elements(rows),
            self.dialect.skip_locked
        )
    }

    pub(super) fn renew(&self, holders: &[Holder], lease: Duration) -> String {
        let holders: Vec<_> = holders.iter().map(Holder::to_string).collect();
        let Dialect { now, skip_locked, .. } = self.dialect;
        format!(
            "UPDATE polipage_ledger SET lease_until = {now} + {} WHERE (scope, idempotency_key) IN (
                SELECT scope, idempotency_key FROM polipage_ledger AS ledger
                WHERE document_id IS NULL AND holder IN ({}) {skip_locked})",
            millis(lease),
            holders.join(", ")
        )
    }

    /// Builds the JSON array of a row's columns, in the order of `Columns`.
    fn columns(&self) -> String {
        let columns = row::NAMES.into_iter().chain([self.dialect.now]);
        let columns: Vec<_> = columns.map(|column| format!("CAST({column} AS TEXT)")).collect();
        self.array(&columns.join(", "))
    }

    fn array(&self, values: &str) -> String {
        format!("CAST({}({values}) AS TEXT)", self.dialect.array)
    }

    fn text(&self, text: &str) -> String {
        (self.dialect.text)(&hex::encode(text))
    }

    fn elements(&self, elements: Vec<Value>) -> String {
        (self.dialect.elements)(&self.text(&Value::from(elements).to_string()))
    }
}

/// The index of each value in an [`element`], after the scope, the key and the old revision.
#[derive(Clone, Copy)]
enum At {
    NewRevision = 3,
    Facts,
    DocumentId,
    Doubts,
    Holder,
    Lease,
    NewLease,
}

/// Encodes a row to write as a JSON array, in the order of [`At`].
fn element(swap: &Swap, entry: &Entry, new_revision: i64) -> Value {
    let state = entry.state();
    json!([
        *swap.key.scope,
        swap.key.text,
        swap.revision,
        new_revision,
        serde_json::to_string(&entry.facts).ok(),
        // PostgreSQL cannot store a NUL, and one rejected row would block the entire round.
        state.document_id().map(|id| id.replace('\0', "")),
        state.doubts().len(),
        entry.hold.map(|hold| hold.holder),
        entry.hold.map(|hold| millis(hold.lease)),
        swap.lease.map(millis),
    ])
}
