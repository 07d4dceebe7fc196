//! The hooks that a batch attaches to each of its calls.

use std::fmt;

use crate::error::Error;
use crate::runtime::ledger::Listener;
use crate::runtime::policy::health::Step;
use crate::runtime::policy::{Facts, Id};

/// The owner of a call that runs as part of a batch. A panic in middleware fails only such a call,
/// and does not unwind through the others.
pub(crate) trait Supervisor: Send + Sync {
    /// Returns the facts about the key in the caller's own record.
    fn known(&self) -> Facts;

    /// Returns the attempts in doubt that do not prevent the call from sending.
    fn accepted_doubts(&self) -> Vec<Id>;

    fn listener(&self) -> Option<&dyn Listener>;

    fn attempt_ended(&self, step: Step, error: Option<&Error>);
}

impl fmt::Debug for dyn Supervisor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Supervisor")
    }
}
