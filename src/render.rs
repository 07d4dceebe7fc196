//! The render-specific parts of the builder and the ledger. The rest of both works with any API.

use std::any::Any;

use crate::runtime::ledger::fingerprint;
use crate::types::{Document, RenderRequest};
use crate::wire::to_body;

/// Counts the diagnostics in a decoded response, for the warning that the call logs.
pub(crate) fn count_diagnostics(response: &dyn Any) -> usize {
    response.downcast_ref::<Document>().map_or(0, |document| document.diagnostics.len())
}

/// Returns the hash that a ledger compares to decide whether two renders have the same input.
#[must_use]
pub fn input_hash(request: &RenderRequest) -> String {
    fingerprint::of_body(&to_body(request).unwrap_or_default())
}
