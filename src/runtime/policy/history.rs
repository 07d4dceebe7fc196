//! What a ledger remembers of a key's past.
//!
//! Ledgers store these as JSON, so a name or a meaning here must never change. A field may be
//! added if it can be missing. A variant may not: released clients would fail on the entry. Times
//! are in milliseconds since 1970.

use std::time::Duration;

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
        /// The id of its operation.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        operation: Option<String>,
        /// How long its call's lease is, until it has reported.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        lease: Option<Duration>,
    },
    /// A person ended a doubt, with a document or with the word that none was stored.
    Resolved {
        at: i64,
        document_id: Option<String>,
        /// Whether the document came from a note, and not from a person.
        #[serde(default, skip_serializing_if = "is_false")]
        is_restored: bool,
    },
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

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Record {
    /// An attempt that has not reported.
    pub(super) fn sent(
        id: AttemptId,
        at: i64,
        operation: Option<String>,
        lease: Option<Duration>,
    ) -> Self {
        let (status, request_id, document_id) = (None, None, None);
        Self::Attempt {
            id,
            at,
            known: Known::Sent,
            status,
            request_id,
            document_id,
            operation,
            lease,
        }
    }

    /// For an attempt that is only known to have ended.
    pub(super) fn mark_reported(&mut self) {
        if let Self::Attempt { known: known @ Known::Sent, .. } = self {
            *known = Known::Unknown;
        }
    }

    pub(crate) fn document_id(&self) -> Option<&str> {
        match self {
            Self::Attempt { document_id, .. } | Self::Resolved { document_id, .. } => {
                document_id.as_deref()
            }
            Self::Reissued { document, .. } => Some(&document.document_id),
        }
    }

    /// Whether it is a person's word that nothing was stored.
    pub(super) fn clears(&self) -> bool {
        matches!(self, Self::Resolved { document_id: None, .. })
    }
}

/// Where an attempt is in `history`.
pub(super) fn position(history: &[Record], attempt: AttemptId) -> Option<usize> {
    history.iter().position(|record| matches!(record, Record::Attempt { id, .. } if *id == attempt))
}

/// Whether the attempt at `index` is among the entry's doubts. A person's word ends those before it.
pub(super) fn is_counted(history: &[Record], index: usize) -> bool {
    history[index..].iter().all(|record| matches!(record, Record::Attempt { .. }))
}

/// Whether a person found nothing stored while the attempt at `index` had not reported, as it still has not.
pub(super) fn is_overruled(history: &[Record], index: usize) -> bool {
    matches!(history[index], Record::Attempt { known: Known::Sent, .. })
        && history[index..].iter().any(Record::clears)
}

/// Whether a person has resolved a doubt with this document.
pub(super) fn was_found(history: &[Record], id: &str) -> bool {
    let is_a_persons =
        |record: &&Record| matches!(record, Record::Resolved { is_restored: false, .. });
    history.iter().filter(is_a_persons).any(|record| record.document_id() == Some(id))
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
