//! What happens when a call's future is dropped?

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
