//! What a batch adds to each of its calls.

use std::fmt;

use crate::error::Error;
use crate::runtime::ledger::Listener;
use crate::runtime::policy::health::Step;
use crate::runtime::policy::{Facts, Id};

/// Answers for a call that nobody awaits by itself. A panic in middleware fails such a call, and
/// does not unwind through the others.
pub(crate) trait Supervisor: Send + Sync {
    /// What the caller's own record says of the key.
    fn known(&self) -> Facts;

    /// The attempts in doubt that the call may send in spite of.
    fn accepted_doubts(&self) -> Vec<Id>;

    fn listener(&self) -> Option<&dyn Listener>;

    fn attempt_ended(&self, step: Step, error: Option<&Error>);
}

impl fmt::Debug for dyn Supervisor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Supervisor")
    }
}
