//! What a ledger remembers of a key's past.
//!
//! Ledgers store these as JSON, so a name or a meaning here must never change. Times are in
//! milliseconds since 1970.

use serde::{Deserialize, Serialize};

/// Names one attempt. Random, so no two processes share one.
pub(crate) type AttemptId = i64;

/// The least that must be kept of a stored document for it not to be lost.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) document_id: String,
    pub(crate) pdf_sha256: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Record {
    /// An attempt that may have stored a document. One that provably did not is taken out again.
    Attempt {
        id: AttemptId,
        at: i64,
        known: Known,
        status: Option<u16>,
        request_id: Option<String>,
        document_id: Option<String>,
    },
    /// A person ended a doubt, with a document or with the word that none was stored.
    Resolved { at: i64, document_id: Option<String> },
    /// A person allowed one more render, with new input. The rest is the entry as it was then.
    Reissued { at: i64, input_hash: String, document: Receipt, doubts: u32 },
}

/// How much is known of an attempt that may have stored a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Known {
    /// Its call has not reported yet, and never will if its process has died.
    Sent,
    Unknown,
    Done,
}

/// Where an attempt is in `history`.
pub(super) fn position(history: &[Record], attempt: AttemptId) -> Option<usize> {
    history.iter().position(|record| matches!(record, Record::Attempt { id, .. } if *id == attempt))
}

/// Whether the attempt at `index` is among the entry's doubts. A person's word ends those before it.
pub(super) fn is_counted(history: &[Record], index: usize) -> bool {
    history[index..].iter().all(|record| matches!(record, Record::Attempt { .. }))
}

/// The input, document and doubts that the key had at its last reissue.
pub(super) fn last_reissued(history: &[Record]) -> Option<(&str, &Receipt, u32)> {
    history.iter().rev().find_map(|record| match record {
        Record::Reissued { input_hash, document, doubts, .. } => {
            Some((input_hash.as_str(), document, *doubts))
        }
        _ => None,
    })
}
