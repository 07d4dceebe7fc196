//! How a job of a batch ended.

use chrono::{DateTime, Utc};

use crate::error::Error;
use crate::ledger::Entry;
use crate::response::Response;
use crate::types::{Diagnostic, Document};

/// How a job got its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// The document was rendered by this job.
    Rendered,
    /// The document was in the ledger, and was fetched instead of rendered.
    Replayed,
    /// The document was in the ledger, and its file was already saved. Nothing was sent.
    AlreadySaved,
}

/// How a job ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The job's zero-based position in the stream.
    pub index: usize,
    /// The job's key.
    pub key: String,
    /// How the job got its document, or the error if any of its steps failed.
    pub result: Result<Delivery, Error>,
    /// The id of the stored document, which is set even if saving the file then failed.
    pub document_id: Option<String>,
    /// The diagnostics, if this job rendered the document.
    pub diagnostics: Vec<Diagnostic>,
    /// The [`Response::possible_duplicates`](crate::Response::possible_duplicates) of any document.
    pub possible_duplicates: u32,
    /// When the document was stored, if that is known.
    pub stored_at: Option<DateTime<Utc>>,
    /// The id of the request that rendered the document or, with no document, of the last failed one.
    pub request_id: Option<String>,
    /// The SHA-256 of the saved file, in hex.
    pub pdf_sha256: Option<String>,
    /// The API's response, unless the job sent no request or received no document.
    pub response: Option<Response<Document>>,
    /// The key's last known ledger entry, if the job saves a file or may have stored a document.
    pub entry: Option<Entry>,
}

impl Outcome {
    pub(super) fn not_started(index: usize, key: String) -> Self {
        Self {
            index,
            key,
            result: Err(Error::aborted()),
            document_id: None,
            diagnostics: Vec::new(),
            possible_duplicates: 0,
            stored_at: None,
            request_id: None,
            pdf_sha256: None,
            response: None,
            entry: None,
        }
    }

    /// Sets the result. A document id that is already known is kept, even if a later step failed.
    pub(super) fn end(&mut self, result: Result<Delivery, Error>) {
        if let (Err(error), None) = (&result, &self.document_id) {
            self.document_id = error.document_id().map(str::to_owned);
            self.request_id = error.request_id().map(str::to_owned);
            if self.document_id.is_some() {
                self.possible_duplicates = error.possible_duplicates();
            }
        }
        self.result = result;
    }
}
