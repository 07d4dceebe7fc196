//! A key and its history, as users see them.

use chrono::{DateTime, Utc};
use http::StatusCode;

use crate::runtime::ledger::{Key, Namespace, fingerprint};
use crate::runtime::policy::{self, Known, State};
use crate::types::RenderRequest;
use crate::wire::to_body;

/// What a ledger knows of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The idempotency key.
    pub key: String,
    /// The name of its [tenant](crate::Client::tenant), if it is one's.
    pub tenant: Option<String>,
    /// The environment of the API key that it was used with, such as `live`.
    pub environment: String,
    /// How far its render has come.
    pub state: EntryState,
    /// The document, once it is done.
    pub document_id: Option<String>,
    /// How many attempts may have stored a document whose id nobody has.
    pub unaccounted: u32,
    /// When the entry last changed, by the store's clock.
    pub updated_at: DateTime<Utc>,
    pub(crate) pdf_sha256: Option<String>,
    /// Of the attempt that stored the document.
    pub(crate) request_id: Option<String>,
    input_hash: String,
    awaits_reissue: bool,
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
    /// `None` for a key that is free, or is another namespace's.
    pub(super) fn new(
        namespace: &Namespace,
        key: Key,
        entry: policy::Entry,
        updated_at: i64,
    ) -> Option<Self> {
        let (owner, entry) = (namespace.owner(&key.scope)?, entry.settled());
        let state = match entry.state() {
            State::Free => return None,
            State::Held => EntryState::Held,
            State::Done => EntryState::Done,
            State::InDoubt => EntryState::InDoubt,
        };
        let document_id = entry.document.as_ref().map(|document| document.document_id.clone());
        let request_id = entry.history.iter().find_map(|record| match record {
            policy::Record::Attempt { document_id: id @ Some(_), request_id, .. } => {
                request_id.clone().filter(|_| *id == document_id)
            }
            _ => None,
        });
        Some(Self {
            awaits_reissue: entry.awaits_reissue(),
            request_id,
            key: key.text,
            tenant: owner.tenant,
            environment: owner.environment,
            state,
            document_id,
            unaccounted: entry.doubts,
            updated_at: time(updated_at),
            pdf_sha256: entry.document.and_then(|document| document.pdf_sha256),
            input_hash: entry.input_hash,
        })
    }

    /// Whether it was [reissued](super::Entries::reissue), so that new input renders once more.
    #[must_use]
    pub fn awaits_reissue(&self) -> bool {
        self.awaits_reissue
    }

    /// Whether the key was used with this input. With any other, a render is a conflict.
    #[must_use]
    pub fn is_for(&self, request: &RenderRequest) -> bool {
        to_body(request).is_ok_and(|body| fingerprint::of_body(&body) == self.input_hash)
    }
}

/// One step of a key's history: an attempt that may have stored a document, or a person's decision.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// What happened.
    pub kind: RecordKind,
    /// When the attempt was sent or the decision made, by the clock of the machine that did it.
    pub at: DateTime<Utc>,
    /// The status of the attempt's answer, if one came.
    pub status: Option<StatusCode>,
    /// The id that names the attempt to the vendor's support, if one came.
    pub request_id: Option<String>,
    /// The document that it is about, if its id is known.
    pub document_id: Option<String>,
}

/// What a [`Record`] tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordKind {
    /// An attempt whose call has not said how it ended. It is in flight, or its process died.
    Sent,
    /// An attempt that ended with no way to tell whether it stored a document.
    Unknown,
    /// An attempt that stored a document.
    Done,
    /// A person ended a doubt. With no document, their word was that none was stored.
    Resolved,
    /// A person allowed one more render. The document is the one that the key had until then.
    Reissued,
}

impl Record {
    pub(super) fn new(record: policy::Record) -> Self {
        let decision = |kind, at, document_id| Self {
            kind,
            at: time(at),
            status: None,
            request_id: None,
            document_id,
        };
        match record {
            policy::Record::Attempt { at, known, status, request_id, document_id, .. } => Self {
                kind: match known {
                    Known::Sent => RecordKind::Sent,
                    Known::Unknown => RecordKind::Unknown,
                    Known::Done => RecordKind::Done,
                },
                at: time(at),
                status: status.and_then(|status| StatusCode::from_u16(status).ok()),
                request_id,
                document_id,
            },
            policy::Record::Resolved { at, document_id } => {
                decision(RecordKind::Resolved, at, document_id)
            }
            policy::Record::Reissued { at, document, .. } => {
                decision(RecordKind::Reissued, at, Some(document.document_id))
            }
        }
    }
}

fn time(millis: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}
