//! A key's facts, as steps that a person can read.

use chrono::{DateTime, Utc};
use http::StatusCode;

use super::entry::{Entry, time};
use crate::runtime::policy::{Fact, Facts, Stored, What};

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
    /// A person ended a doubt. With no document, they found that none was stored.
    Resolved,
    /// A person allowed one more render. The document is the one that the key had until then.
    Reissued,
    /// A person took a reissue back.
    Cancelled,
    /// A person let the document stand for other input too.
    Kept,
    /// A person erased the key.
    Erased,
}

impl Entry {
    /// Each attempt that may have stored a document, and each decision, oldest first.
    #[must_use]
    pub fn history(&self) -> Vec<Record> {
        self.stored.facts.iter().filter_map(|fact| record(fact, &self.stored.facts)).collect()
    }
}

fn record(fact: &Fact, facts: &Facts) -> Option<Record> {
    let (mut http_status, mut request) = (None, None);
    let (kind, document_id) = match &fact.what {
        What::Sent { .. } => match facts.get(fact.id.of_its_end()).map(|end| &end.what) {
            Some(What::Ended { stored, status, request_id, .. }) => {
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
        What::Ended { .. } | What::Hashed(_) => return None,
        What::Found { document, .. } => (RecordKind::Resolved, Some(&document.document_id)),
        What::Cleared { .. } => (RecordKind::Resolved, None),
        What::Reissued { document_id, .. } => (RecordKind::Reissued, Some(document_id)),
        What::Cancelled { .. } => (RecordKind::Cancelled, None),
        What::Kept { document_id, .. } => (RecordKind::Kept, Some(document_id)),
        What::Erased { .. } => (RecordKind::Erased, None),
    };
    let (at, document_id) = (time(fact.at), document_id.cloned());
    Some(Record { kind, at, status: http_status, request_id: request, document_id })
}
