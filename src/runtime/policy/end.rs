//! Decides what a call does when its future is dropped, and when its result deserves a warning.

use super::retry::Progress;

/// What a call does when its future is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnDrop {
    /// The call ends immediately, because nothing would record the result of its attempt.
    Abort,
    /// The attempt in flight finishes and is recorded, and no other starts.
    FinishAttempt,
    /// The call continues as if it were still awaited.
    Continue,
}

/// Returns what a dropped call does. `is_covered` says whether a ledger records the call's key.
pub(crate) fn on_drop(is_detached: bool, is_covered: bool) -> OnDrop {
    match (is_detached, is_covered) {
        (true, _) => OnDrop::Continue,
        (false, true) => OnDrop::FinishAttempt,
        (false, false) => OnDrop::Abort,
    }
}

/// The kind of result that the caller received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Received {
    /// The call's future was dropped.
    #[default]
    NoResult,
    Error,
    Value,
}

/// Returns the warning to log at the end of a call, if any. The first matching arm wins.
pub(crate) fn warning(
    progress: Progress,
    received: Received,
    diagnostics: usize,
) -> Option<&'static str> {
    match (received, progress.possible_documents) {
        (_, 0) => None,
        (Received::NoResult, _) => Some("the call was dropped after it may have stored a document"),
        (Received::Error, _) => Some("the call failed after it may have stored a document"),
        (Received::Value, 2..) => Some("the call may have stored a duplicate"),
        (Received::Value, _) => (diagnostics > 0).then_some("the document has diagnostics"),
    }
}
