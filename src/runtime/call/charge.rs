//! What a call may have been billed for, and the one warning that it logs about that.

use bytes::Bytes;
use tracing::Span;

use super::operation::Replay;
use crate::runtime::policy::{self, Progress, Received};

/// The combined result of one operation's attempts.
#[derive(Clone, Default)]
pub(crate) struct Charge {
    pub(crate) progress: Progress,
    pub(in crate::runtime) replay: Option<&'static Replay>,
    /// The document that was fetched in place of a new one.
    pub(in crate::runtime) replayed_id: Option<String>,
    /// The response body, which is empty unless the status was a 2xx.
    pub(crate) body: Bytes,
}

impl Charge {
    /// Returns the id of the document that was stored or replayed. This may parse the response.
    pub(in crate::runtime) fn document_id(&self) -> Option<String> {
        self.replayed_id.clone().or_else(|| Some(self.replay?.receipt(&self.body)?.document_id))
    }
}

/// The summary of an entire call, whose download may still fail after its render.
#[derive(Default)]
pub(in crate::runtime) struct Summary {
    /// The result of the call's operation that stores a document, if it has one.
    pub(in crate::runtime) charge: Charge,
    /// The request ids of the attempts that may have stored a document, each followed by a space.
    pub(in crate::runtime) request_ids: String,
    pub(in crate::runtime) diagnostics: usize,
    pub(in crate::runtime) received: Received,
    pub(in crate::runtime) error_code: Option<String>,
}

impl Summary {
    /// Logs any warning, without the idempotency key or diagnostic messages, which may name a customer.
    pub(super) fn warn_if_due(&self, operation: &str, tenant: Option<&str>, span: &Span) {
        let Self { charge, received, diagnostics, .. } = self;
        let Some(warning) = policy::warning(charge.progress, *received, *diagnostics) else {
            return;
        };
        let document_id = charge.document_id();
        let has_document = document_id.is_some() || *received == Received::Value;
        let duplicates = charge.progress.possible_duplicates(has_document);
        let _entered = span.enter();
        tracing::warn!(
            polipage.operation = operation,
            polipage.tenant = tenant,
            polipage.document_id = document_id,
            polipage.request_ids = self.request_ids.trim_end(),
            polipage.attempts = i64::from(charge.progress.attempts),
            polipage.possible_duplicates = i64::from(duplicates),
            polipage.diagnostics = i64::try_from(*diagnostics).unwrap_or(i64::MAX),
            error.type = self.error_code,
            "{warning}"
        );
    }
}
