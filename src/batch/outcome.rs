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
    /// It was rendered now.
    Rendered,
    /// The ledger knew it, and it was fetched.
    Replayed,
    /// The ledger knew it, and its file was in place. Nothing was sent.
    AlreadySaved,
}

/// How a job ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The job's place in the stream, from 0.
    pub index: usize,
    /// The job's key.
    pub key: String,
    /// Whether the job got all that it asked for.
    pub result: Result<Delivery, Error>,
    /// The stored document. A job that then failed to save it has one too.
    pub document_id: Option<String>,
    /// The diagnostics, if it was rendered now.
    pub diagnostics: Vec<Diagnostic>,
    /// As [`Response::possible_duplicates`](crate::Response::possible_duplicates), if there is a document.
    pub possible_duplicates: u32,
    /// When the document was stored, if that is known.
    pub stored_at: Option<DateTime<Utc>>,
    /// The id of the request that rendered the document or, without one, of the last that failed.
    pub request_id: Option<String>,
    /// The SHA-256 of the saved file, in hex.
    pub pdf_sha256: Option<String>,
    /// The API's answer, unless the job needed none or got none.
    pub response: Option<Response<Document>>,
    /// What the ledger knew of the key at the end, if the job saves a file or may have stored.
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

    /// Keeps an id that is known already, whatever has failed since.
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
