//! Migrates a ledger from format 1 or 2 to format 3. Only this file handles the old formats.
//!
//! The migration is one transaction of plain SQL, so that an administrator can run it. It packs
//! each old row into the `facts` column as a JSON object, which [`facts`] converts when it is read.
//! It drops the `input_hash` column, which every statement of an older client uses, so such a
//! client that is still running fails before it sends a request.

use serde::Deserialize;

use crate::runtime::crypto::Sha256;
use crate::runtime::policy::{Fact, FactKind, Facts, Id, Receipt, Stored, state};

/// Placeholder input hashes, for a key that was erased or was restored from a report with no hash.
const ERASED: &str = "erased";
const UNKNOWN_INPUT: &str = "unknown";

/// Distinguishes the formats that share version 1. Format 2 added a table and the `history` column.
pub(super) fn format_with(tables: &[String]) -> i64 {
    if tables.iter().any(|table| table == "polipage_ledger_format") { 2 } else { 1 }
}

/// Returns the SQL that migrates from format 2. `object` names the function that builds a JSON
/// object. Each base URL with keys outside the sandbox gets a marker, so it needs no `create`.
fn statements(object: &str, base_url: &str, environment: &str) -> String {
    format!(
        "ALTER TABLE polipage_ledger ADD COLUMN lease BIGINT;
UPDATE polipage_ledger SET history = CAST({object}(
    'input_hash', CAST(input_hash AS TEXT), 'document_id', CAST(document_id AS TEXT),
    'pdf_sha256', CAST(pdf_sha256 AS TEXT), 'doubts', CAST(doubts AS TEXT),
    'at', CAST(updated_at AS BIGINT), 'history', CAST(history AS TEXT)) AS TEXT);
ALTER TABLE polipage_ledger RENAME COLUMN history TO facts;
ALTER TABLE polipage_ledger DROP COLUMN input_hash;
ALTER TABLE polipage_ledger DROP COLUMN pdf_sha256;
INSERT INTO polipage_ledger (scope, idempotency_key, facts, doubts, lease_until, updated_at, revision)
    SELECT DISTINCT '', {base_url}, '[]', 0, 0, 0, 0 FROM polipage_ledger WHERE {environment} <> 'sandbox';
DROP TABLE IF EXISTS polipage_ledger_format;
UPDATE polipage_ledger_version SET version = 3;
"
    )
}

/// Returns the migration to run before creating the tables. It fails if another process has run it.
#[cfg(feature = "sqlite")]
pub(super) fn for_sqlite(format: i64) -> String {
    match format {
        0 => String::new(),
        1 => format!("ALTER TABLE polipage_ledger ADD COLUMN history TEXT; {}", for_sqlite(2)),
        _ => statements("json_object", "scope ->> 0", "scope ->> 1"),
    }
}

/// Returns the migration to run before creating the tables. It works on any format, or no ledger.
#[cfg(feature = "postgres")]
pub(super) fn for_postgres() -> String {
    format!(
        "DO $$ BEGIN
IF EXISTS (SELECT FROM pg_attribute
    WHERE attrelid = to_regclass('polipage_ledger') AND attname = 'input_hash') THEN
ALTER TABLE polipage_ledger ADD COLUMN IF NOT EXISTS history TEXT;
-- Under logical replication, a table with no key cannot be updated.
ALTER TABLE polipage_ledger_version REPLICA IDENTITY FULL;
{}END IF;
END $$;
",
        // The scope is split as text, since PostgreSQL's JSON rejects a NUL in a tenant's name.
        statements(
            "json_build_object",
            r#"split_part(scope, '"', 2)"#,
            r#"split_part(scope, '"', 4)"#
        )
    )
}

#[derive(Deserialize)]
struct OldRow {
    input_hash: String,
    document_id: Option<String>,
    pdf_sha256: Option<String>,
    doubts: String,
    at: i64,
    history: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum OldRecord {
    Attempt {
        id: i64,
        at: i64,
        known: String,
        status: Option<u16>,
        request_id: Option<String>,
        document_id: Option<String>,
        operation: Option<String>,
    },
    Resolved {
        at: i64,
        document_id: Option<String>,
    },
    /// A reissue, with the row's values at that time.
    Reissued {
        at: i64,
        input_hash: String,
        document: Receipt,
        doubts: u16,
    },
}

/// A part of a key's history, from its start or a reissue until the next reissue or the present.
struct Period {
    records: Vec<OldRecord>,
    input_hash: String,
    document: Option<Receipt>,
    doubts: u16,
    end: i64,
    is_reissued: bool,
}

/// Converts a packed row to facts. The result is deterministic, so every backup yields the same facts.
pub(super) fn facts(packed: &str) -> serde_json::Result<Facts> {
    let OldRow { input_hash, document_id, pdf_sha256, doubts, at, history } =
        serde_json::from_str(packed)?;
    let (mut periods, mut records) = (Vec::new(), Vec::new());
    for record in serde_json::from_str::<Vec<OldRecord>>(history.as_deref().unwrap_or("[]"))? {
        if let OldRecord::Reissued { at: end, input_hash, document, doubts } = record {
            let (records, document) = (std::mem::take(&mut records), Some(document));
            periods.push(Period { records, input_hash, document, doubts, end, is_reissued: true });
        } else {
            records.push(record);
        }
    }
    let doubts = serde_json::from_str(&doubts)?;
    let document = document_id.map(|document_id| Receipt { document_id, pdf_sha256 });
    let id = |it: &Option<Receipt>| it.as_ref().map(|it| it.document_id.clone());
    match periods.last_mut().filter(|last| id(&last.document) == id(&document)) {
        // The last reissue has not been used yet, so no new period has begun.
        Some(last) => {
            last.records.append(&mut records);
            (last.document, last.doubts) = (document, doubts);
        }
        None => periods.push(Period {
            records,
            input_hash,
            document,
            doubts,
            end: at,
            is_reissued: false,
        }),
    }

    let (mut facts, mut reissue) = (Facts::default(), None);
    for period in &periods {
        period.add_records(&mut facts, reissue);
        period.add_counted_attempts(&mut facts, reissue);
        reissue = period.add_decisions(&mut facts);
    }
    Ok(facts)
}

fn id_for(seed: &str) -> Id {
    Id::try_from(Sha256::of(seed)[..16].to_owned()).unwrap_or_default()
}

impl Period {
    fn sent(&self, operation: Option<String>, reissue: Option<Id>) -> FactKind {
        let input_hash = Some(self.input_hash.clone());
        let input_hash = input_hash.filter(|it| ![ERASED, UNKNOWN_INPUT].contains(&it.as_str()));
        FactKind::Sent { input_hash, operation, reissue }
    }

    /// Returns a document's receipt. The PDF's hash is known only for the period's own document.
    fn receipt(&self, document_id: &str) -> Receipt {
        let own = self.document.clone().filter(|it| it.document_id == document_id);
        own.unwrap_or(Receipt { document_id: document_id.to_owned(), pdf_sha256: None })
    }

    fn add_records(&self, facts: &mut Facts, reissue: Option<Id>) {
        for record in &self.records {
            match record {
                OldRecord::Attempt {
                    id,
                    at,
                    known,
                    status,
                    request_id,
                    document_id,
                    operation,
                } => {
                    let (attempt, status, request_id) = (Id(*id), *status, request_id.clone());
                    facts.insert(Fact {
                        at: *at,
                        id: attempt,
                        what: self.sent(operation.clone(), reissue),
                    });
                    let receipt = document_id.as_ref().map(|id| self.receipt(id));
                    // A duplicate must sort after the key's document, even if it was sent first.
                    let is_duplicate = receipt.is_some() && receipt != self.document;
                    let at = if is_duplicate { self.end.max(*at) } else { *at }.saturating_add(1);
                    let stored = receipt.map_or(Stored::Unknown, Stored::OneDocument);
                    if known != "sent" {
                        let what = FactKind::Ended { attempt, stored, status, request_id };
                        facts.insert(Fact { at, id: attempt.end_id(), what });
                    }
                }
                OldRecord::Resolved { at, document_id } => {
                    let (before, id) = (state(facts), id_for(&format!("resolved {at}")));
                    let doubt = before.current().filter(|it| it.document_id.is_none()).last();
                    let Some(document_id) = document_id else {
                        facts.push(id, FactKind::Cleared { seen: before.doubts() }, *at);
                        continue;
                    };
                    let attempt = doubt.map_or(id_for(document_id), |doubt| doubt.attempts[0]);
                    if doubt.is_none() {
                        facts.push(attempt, self.sent(None, reissue), *at);
                    }
                    facts.push(
                        id,
                        FactKind::Found { attempt, document: self.receipt(document_id) },
                        *at,
                    );
                }
                OldRecord::Reissued { .. } => {}
            }
        }
    }

    /// Adds the attempts that format 1 only counted, dated at the row's last change.
    fn add_counted_attempts(&self, facts: &mut Facts, reissue: Option<Id>) {
        let add = |facts: &mut Facts, attempt: Id, stored| {
            facts.push(attempt, self.sent(None, reissue), self.end);
            let ended = FactKind::Ended { attempt, stored, status: None, request_id: None };
            facts.push(attempt.end_id(), ended, self.end);
        };
        if let Some(document) = &self.document
            && !state(facts).knows(&document.document_id)
        {
            add(facts, id_for(&document.document_id), Stored::OneDocument(document.clone()));
        }
        let counted = state(facts).payments.iter().filter(|it| it.reissue == reissue).count();
        for number in counted..usize::from(self.doubts) + usize::from(self.document.is_some()) {
            add(
                facts,
                id_for(&format!("{} {reissue:?} {number}", self.input_hash)),
                Stored::Unknown,
            );
        }
    }

    /// Adds any erasure and reissue, and returns the reissue that the next period's attempts use.
    fn add_decisions(&self, facts: &mut Facts) -> Option<Id> {
        let attempts = facts.iter().filter(|fact| matches!(fact.what, FactKind::Sent { .. }));
        let mut covers = Vec::from_iter(attempts.map(|fact| fact.id));
        if self.input_hash == ERASED {
            let id = id_for(&format!("erased {covers:?}"));
            facts.push(id, FactKind::Erased { attempts: covers.clone() }, self.end);
            covers.push(id);
        }
        let document_id = self.document.as_ref().filter(|_| self.is_reissued)?.document_id.clone();
        let id = id_for(&format!("reissued {document_id}"));
        facts.push(id, FactKind::Reissued { document_id, covers, input_hash: None }, self.end);
        Some(id)
    }
}
