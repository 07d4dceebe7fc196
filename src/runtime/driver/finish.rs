//! The end of a call, as `on_finish` is told of it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;

use crate::error::Error;
use crate::runtime::attempt::secrets::{clean_bytes, clean_headers};
use crate::runtime::call::hooks::{FinishEvent, Hooks, tell};
use crate::runtime::call::operation::Operation;
use crate::runtime::call::state::CallState;
use crate::runtime::lock;
use crate::runtime::policy::Progress;

/// It tells the hooks when it is dropped. That of a 2xx goes with the answer until it has been
/// decoded, since the call can still fail there.
pub(crate) struct Finish {
    pub(super) hooks: Arc<Hooks>,
    pub(super) call: Arc<CallState>,
    pub(super) operation: &'static Operation,
    pub(crate) progress: Progress,
    pub(super) elapsed: Duration,
    pub(super) pacing_wait: Duration,
    pub(super) ledger_wait: Duration,
    pub(super) replayed_id: Option<String>,
    /// Empty unless the answer was a 2xx.
    pub(crate) body: Bytes,
    pub(super) error: OnceLock<Error>,
}

impl Finish {
    /// Fails the call, whose answer cannot be decoded. It may be paid for, so the error keeps all
    /// that can be saved of it.
    pub(crate) fn unreadable(&self, error: Error, headers: &HeaderMap) -> Error {
        let key = lock(&self.call.tenant.api_key).clone();
        let answer = (clean_headers(headers, &key), clean_bytes(&self.body, &key));
        let error = error.with(|details| {
            details.document_id = self.document_id();
            details.answer = Some(Arc::new(answer));
        });
        self.error.get_or_init(|| error).clone()
    }

    /// The id of the document that the call stored or replayed.
    fn document_id(&self) -> Option<String> {
        if self.replayed_id.is_some() {
            return self.replayed_id.clone();
        }
        Some(self.operation.replay.as_ref()?.receipt(&self.body)?.document_id)
    }
}

impl Drop for Finish {
    fn drop(&mut self) {
        if self.hooks.on_finish.is_empty() {
            return;
        }
        let Progress { attempts, possible_documents, is_replayed, .. } = self.progress;
        let (error, document_id) = (self.error.get(), self.document_id());
        let event = FinishEvent {
            operation: self.operation.id,
            tenant: self.call.tenant.name.as_deref(),
            error,
            attempts,
            elapsed: self.elapsed,
            pacing_wait: self.pacing_wait,
            ledger_wait: self.ledger_wait,
            possible_duplicates: error
                .map_or(possible_documents.saturating_sub(1), Error::possible_duplicates),
            replayed: is_replayed,
            document_id: document_id.as_deref(),
        };
        tell(&self.hooks.on_finish, &event);
    }
}
