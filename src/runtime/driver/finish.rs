//! Reports the end of a call to the `on_finish` hooks.

use std::any::Any;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::HeaderMap;

use crate::error::Error;
use crate::runtime::attempt::secrets::{redact_bytes, redact_headers};
use crate::runtime::call::charge::Charge;
use crate::runtime::call::conventions::Conventions;
use crate::runtime::call::hooks::{FinishEvent, Hooks, emit};
use crate::runtime::call::operation::Operation;
use crate::runtime::call::state::CallState;
use crate::runtime::lock;

/// A guard that calls the `on_finish` hooks when dropped. After a 2xx, it stays with the response
/// until the body has been decoded, since decoding can still fail the call.
pub(crate) struct Finish {
    pub(super) hooks: Arc<Hooks>,
    pub(super) call: Arc<CallState>,
    pub(super) operation: &'static Operation,
    pub(crate) charge: Charge,
    pub(super) elapsed: Duration,
    pub(super) pacing_wait: Duration,
    pub(super) ledger_wait: Duration,
    pub(super) error: OnceLock<Error>,
}

impl Finish {
    pub(crate) fn conventions(&self) -> &'static Conventions {
        self.call.tenant.conventions
    }

    /// Fails the call because its response cannot be decoded. The call may have been billed, so the
    /// error keeps the redacted response and the document id, if there is one.
    pub(crate) fn unreadable(&self, error: Error, headers: &HeaderMap) -> Error {
        let key = lock(&self.call.tenant.api_key).clone();
        let response = (redact_headers(headers, &key), redact_bytes(&self.charge.body, &key));
        let error = error.with(|details| {
            details.document_id = self.charge.document_id();
            details.response = Some(Arc::new(response));
        });
        self.error.get_or_init(|| error).clone()
    }

    /// Records how many diagnostics the decoded response has, for the warning that the call logs.
    pub(crate) fn decoded(&self, value: &dyn Any) {
        if let Some(count) = self.hooks.count_diagnostics.filter(|_| self.operation.may_store()) {
            lock(&self.call.summary).diagnostics = count(value);
        }
    }
}

impl Drop for Finish {
    fn drop(&mut self) {
        if self.hooks.on_finish.is_empty() {
            return;
        }
        let progress = self.charge.progress;
        let (error, document_id) = (self.error.get(), self.charge.document_id());
        let event = FinishEvent {
            operation: self.operation.id,
            tenant: self.call.tenant.name.as_deref(),
            error,
            attempts: progress.attempts,
            elapsed: self.elapsed,
            pacing_wait: self.pacing_wait,
            ledger_wait: self.ledger_wait,
            possible_duplicates: error
                .map_or(progress.possible_duplicates(true), Error::possible_duplicates),
            replayed: progress.is_replayed,
            document_id: document_id.as_deref(),
        };
        emit(&self.hooks.on_finish, &event);
    }
}
