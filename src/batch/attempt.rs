//! Reports each attempt of a job to the batch and to its caller, as it happens.

use std::sync::Arc;

use super::control::Control;
use crate::error::Error;
use crate::ledger::Entry;
use crate::runtime::ledger::Listener;
use crate::runtime::policy::health::Step;
use crate::runtime::policy::{self, Facts, Id};
use crate::runtime::{Supervisor, catch_panic};

/// The start or the end of a job's render. See [`Batch::on_attempt`](super::Batch::on_attempt).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttemptEvent<'a> {
    /// The job's zero-based position in the stream.
    pub index: usize,
    /// The job's key.
    pub key: &'a str,
    /// The current state of the key. [`merge`](Entry::merge) it into your own record.
    pub entry: Entry,
}

pub(super) type OnAttempt = dyn Fn(&AttemptEvent<'_>) + Send + Sync;

pub(super) struct JobSupervisor {
    pub(super) index: usize,
    pub(super) key: String,
    pub(super) known: Facts,
    pub(super) accepted_doubts: Vec<Id>,
    pub(super) control: Arc<Control>,
    pub(super) on_attempt: Option<Arc<OnAttempt>>,
}

impl Supervisor for JobSupervisor {
    fn known(&self) -> Facts {
        self.known.clone()
    }

    fn accepted_doubts(&self) -> Vec<Id> {
        self.accepted_doubts.clone()
    }

    fn listener(&self) -> Option<&dyn Listener> {
        self.on_attempt.as_ref().map(|_| self as _)
    }

    fn attempt_ended(&self, step: Step, error: Option<&Error>) {
        self.control.attempt_ended(step, error);
    }
}

impl Listener for JobSupervisor {
    fn on_update(&self, facts: &Facts) {
        let entry = Entry::new(&self.key).with(policy::Entry { facts: facts.clone(), hold: None });
        let event = AttemptEvent { index: self.index, key: &self.key, entry };
        catch_panic(|| self.on_attempt.as_ref().map(|hook| hook(&event)));
    }
}
