//! What happens when a call's future is dropped, and which ends of a call are worth a warning?

use super::retry::Progress;

/// What a call does when its future is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnDrop {
    /// It ends at once. Nothing would record the result of its attempt.
    CutOff,
    /// The attempt in flight finishes and is recorded, and no other starts.
    FinishAttempt,
    /// It goes on as if it were awaited.
    GoOn,
}

/// `is_covered` says whether a ledger records the call's key.
pub(crate) fn on_drop(is_detached: bool, is_covered: bool) -> OnDrop {
    match (is_detached, is_covered) {
        (true, _) => OnDrop::GoOn,
        (false, true) => OnDrop::FinishAttempt,
        (false, false) => OnDrop::CutOff,
    }
}

/// What a call's caller got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Received {
    /// Its future was dropped.
    #[default]
    NoResult,
    Error,
    Value,
}

/// What to warn of at the end of a call, if anything. The first line that fits decides.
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
