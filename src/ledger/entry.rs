//! A key and its history, as users see them.

use chrono::{DateTime, Utc};
use http::StatusCode;

use crate::runtime::crypto::Sha256;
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
    /// Its doubts: how many attempts may have stored a document besides that one.
    pub unaccounted: u32,
    /// When the entry last changed, by the store's clock.
    pub updated_at: DateTime<Utc>,
    /// Settled. Blank if it is damaged.
    pub(crate) stored: policy::Entry,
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
    /// A person has [erased](super::Entries::erase) it. It keeps its ids and its doubts.
    Erased,
    /// Its row cannot be read. Lists show it so, and all else fails for this key until it is forgotten.
    Damaged,
}

impl Entry {
    /// `None` for a key that is free, or is another namespace's.
    pub(crate) fn new(
        namespace: &Namespace,
        key: Key,
        entry: Result<policy::Entry, String>,
        updated_at: i64,
    ) -> Option<Self> {
        let (owner, is_damaged) = (namespace.owner(&key.scope)?, entry.is_err());
        let stored = entry.unwrap_or_default().settled();
        let state = match stored.state() {
            _ if is_damaged => EntryState::Damaged,
            _ if stored.is_erased() => EntryState::Erased,
            State::Free => return None,
            State::Held => EntryState::Held,
            State::Done => EntryState::Done,
            State::InDoubt => EntryState::InDoubt,
        };
        Some(Self {
            key: key.text,
            tenant: owner.tenant,
            environment: owner.environment,
            state,
            document_id: stored.document_id().map(str::to_owned),
            unaccounted: stored.doubts,
            updated_at: time(updated_at),
            stored,
        })
    }

    /// Whether it was [reissued](super::Entries::reissue), so that new input renders once more.
    #[must_use]
    pub fn awaits_reissue(&self) -> bool {
        self.stored.awaits_reissue()
    }

    /// Whether the key was used with this input. With any other, a render is a conflict.
    #[must_use]
    pub fn is_for(&self, request: &RenderRequest) -> bool {
        self.stored.is_for(&input_hash(request))
    }

    /// A short text that changes whenever its doubts or its history do. [`resolve_seen`](super::Entries::resolve_seen) takes it.
    #[must_use]
    pub fn stamp(&self) -> String {
        stamp(&self.stored)
    }

    /// Of the attempt that stored the document.
    pub(crate) fn request_id(&self) -> Option<String> {
        self.stored.history.iter().find_map(|record| match record {
            policy::Record::Attempt { document_id: id @ Some(_), request_id, .. } => {
                request_id.clone().filter(|_| *id == self.document_id)
            }
            _ => None,
        })
    }
}

pub(super) fn stamp(entry: &policy::Entry) -> String {
    /// Enough to tell two states of one key apart, and short enough to type.
    const DIGITS: usize = 8;
    Sha256::of(serde_json::json!([entry.doubts, entry.history]).to_string())[..DIGITS].to_owned()
}

pub(crate) fn input_hash(request: &RenderRequest) -> String {
    fingerprint::of_body(&to_body(request).unwrap_or_default())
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
    /// A [note](super::Note) gave the ledger a document that it lacked.
    Restored,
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
            policy::Record::Resolved { at, document_id, is_restored } => decision(
                if is_restored { RecordKind::Restored } else { RecordKind::Resolved },
                at,
                document_id,
            ),
            policy::Record::Reissued { at, document, .. } => {
                decision(RecordKind::Reissued, at, Some(document.document_id))
            }
        }
    }
}

fn time(millis: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}
