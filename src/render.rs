//! What the builder and the ledger know of a render. All else in them serves any API.

use std::any::Any;

use crate::runtime::ledger::fingerprint;
use crate::types::{Document, RenderRequest};
use crate::wire::to_body;

/// How many diagnostics an answer has, for the warning that its call logs.
pub(crate) fn count_diagnostics(answer: &dyn Any) -> usize {
    answer.downcast_ref::<Document>().map_or(0, |document| document.diagnostics.len())
}

/// The hash by which a ledger tells whether two renders have the same input.
#[must_use]
pub fn input_hash(request: &RenderRequest) -> String {
    fingerprint::of_body(&to_body(request).unwrap_or_default())
}
