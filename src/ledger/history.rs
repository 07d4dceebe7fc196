//! A key's facts as a human-readable history.

use chrono::{DateTime, Utc};
use http::StatusCode;

use super::entry::{Entry, time};
use crate::runtime::policy::{Fact, FactKind, Facts, Stored};

/// One event in a key's history: an attempt that may have stored a document, or a manual decision.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// What happened.
    pub kind: RecordKind,
    /// When the attempt was sent or the decision made, by the clock of the machine that did it.
    pub at: DateTime<Utc>,
    /// The status of the attempt's response, if there was one.
    pub status: Option<StatusCode>,
    /// The request id to quote to the vendor's support, if the response had one.
    pub request_id: Option<String>,
    /// The id of the document concerned, if it is known.
    pub document_id: Option<String>,
}

/// The kind of event that a [`Record`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordKind {
    /// An attempt with no reported outcome. It is in flight, or its process died.
    Sent,
    /// An attempt that ended with no way to tell whether it stored a document.
    Unknown,
    /// An attempt that stored a document.
    Done,
    /// An operator resolved a doubt. A record with no document means that none was stored.
    Resolved,
    /// An operator allowed one more render. The document is the one that the key had until then.
    Reissued,
    /// An operator cancelled a reissue.
    Cancelled,
    /// An operator accepted the existing document for another input too.
    Kept,
    /// An operator erased the key.
    Erased,
}

impl Entry {
    /// Returns each attempt that may have stored a document, and each decision, oldest first.
    #[must_use]
    pub fn history(&self) -> Vec<Record> {
        self.stored.facts.iter().filter_map(|fact| record(fact, &self.stored.facts)).collect()
    }
}

fn record(fact: &Fact, facts: &Facts) -> Option<Record> {
    let (mut http_status, mut request) = (None, None);
    let (kind, document_id) = match &fact.what {
        FactKind::Sent { .. } => match facts.get(fact.id.end_id()).map(|end| &end.what) {
            Some(FactKind::Ended { stored, status, request_id, .. }) => {
                http_status = status.and_then(|status| StatusCode::from_u16(status).ok());
                request.clone_from(request_id);
                match stored {
                    Stored::NoDocument { .. } => return None,
                    Stored::Unknown => (RecordKind::Unknown, None),
                    Stored::OneDocument(document) => {
                        (RecordKind::Done, Some(&document.document_id))
                    }
                }
            }
            _ => (RecordKind::Sent, None),
        },
        FactKind::Ended { .. } | FactKind::Hashed(_) => return None,
        FactKind::Found { document, .. } => (RecordKind::Resolved, Some(&document.document_id)),
        FactKind::Cleared { .. } => (RecordKind::Resolved, None),
        FactKind::Reissued { document_id, .. } => (RecordKind::Reissued, Some(document_id)),
        FactKind::Cancelled { .. } => (RecordKind::Cancelled, None),
        FactKind::Kept { document_id, .. } => (RecordKind::Kept, Some(document_id)),
        FactKind::Erased { .. } => (RecordKind::Erased, None),
    };
    let (at, document_id) = (time(fact.at), document_id.cloned());
    Some(Record { kind, at, status: http_status, request_id: request, document_id })
}
