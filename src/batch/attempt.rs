//! Tells the batch, and its caller, of each attempt of a job as it happens.

use std::sync::Arc;

use super::control::Control;
use crate::error::Error;
use crate::ledger::Note;
use crate::runtime::ledger::{Listener, Stage};
use crate::runtime::policy::health::Step;
use crate::runtime::{Supervisor, policy, shielded};

/// A render of a job is about to leave, or has ended. See [`Batch::on_attempt`](super::Batch::on_attempt).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttemptEvent<'a> {
    /// The job's place in the stream, from 0.
    pub index: usize,
    /// The job's key.
    pub key: &'a str,
    /// How far the attempt has come.
    pub stage: Stage,
    /// What is known of the key now.
    pub note: Note,
    /// The id that names the attempt to the vendor's support, if one came.
    pub request_id: Option<&'a str>,
}

pub(super) type OnAttempt = dyn Fn(&AttemptEvent<'_>) + Send + Sync;

pub(super) struct JobSupervisor {
    pub(super) index: usize,
    pub(super) key: String,
    pub(super) note: Option<policy::Note>,
    pub(super) control: Arc<Control>,
    pub(super) on_attempt: Option<Arc<OnAttempt>>,
}

impl Supervisor for JobSupervisor {
    fn note(&self) -> Option<policy::Note> {
        self.note.clone()
    }

    fn listener(&self) -> Option<&dyn Listener> {
        self.on_attempt.as_ref().map(|_| self as _)
    }

    fn attempt_ended(&self, step: Step, error: Option<&Error>) {
        self.control.attempt_ended(step, error);
    }
}

impl Listener for JobSupervisor {
    fn hear(&self, stage: Stage, note: policy::Note, request_id: Option<&str>) {
        let event = AttemptEvent {
            index: self.index,
            key: &self.key,
            stage,
            note: Note::new(note),
            request_id,
        };
        shielded(|| self.on_attempt.as_ref().map(|hook| hook(&event)));
    }
}
