//! May a batch send its next job, while the API seems to be down?
//!
//! Each render that meets an outage may be left in doubt. So the first failure stops them all. Once
//! a free route answers, one job goes alone, as a trial. Its success lets the rest go.
//!
//! Times are counted from the start of the batch.

use std::time::Duration;

/// The pause after the first trial that fails. One lost answer in a row is no outage yet.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The pauses grow steeply, since each failed trial may be one more doubt: 2 s, 16 s, 128 s.
const GROWTH: u32 = 8;

/// What a job asked of the API. An API that can render can also fetch, but not the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// Of a document that is stored already. That is free.
    Fetch,
    Render,
}

/// What a job's step has shown of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Health {
    /// It answered, if only to refuse.
    Well(Step),
    /// It failed in a way that would hit any job.
    Ill(Step),
    /// Nothing reached it.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Outage {
    #[default]
    Over,
    On(Failures),
}

/// What has failed in an outage so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Failures {
    first_at: Duration,
    /// Of the latest trial, or the first failure if no trial has failed.
    latest_at: Duration,
    pub(crate) trials: u32,
    /// The step that has to work again.
    hardest_step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    Send,
    /// Pause, ask a free route until it answers or `time_left` is over, and then send alone.
    Trial {
        pause: Duration,
        time_left: Duration,
    },
    GiveUp,
}

impl Outage {
    /// What the next job does. `patience` is how long an outage is waited for.
    pub(crate) fn admission(self, now: Duration, patience: Duration) -> Admission {
        let Self::On(failures) = self else { return Admission::Send };
        let end = failures.first_at.saturating_add(patience);
        // Time alone is no reason to give up: the jobs since then may have needed no render.
        if failures.latest_at >= end {
            return Admission::GiveUp;
        }
        let pause = match failures.trials {
            0 => Duration::ZERO,
            count => FIRST_PAUSE.saturating_mul(GROWTH.saturating_pow(count - 1)),
        };
        let trial_at = failures.latest_at.saturating_add(pause).min(end);
        Admission::Trial { pause: trial_at.saturating_sub(now), time_left: end.saturating_sub(now) }
    }

    /// Only a trial ends an outage. Any other job was sent before it was known.
    #[must_use]
    pub(crate) fn after(self, health: Health, is_trial: bool, now: Duration) -> Self {
        match (self, health) {
            (Self::Over, Health::Ill(step)) => {
                Self::On(Failures { first_at: now, latest_at: now, trials: 0, hardest_step: step })
            }
            (Self::On(mut failures), Health::Ill(step)) => {
                failures.hardest_step = failures.hardest_step.max(step);
                if is_trial {
                    failures.latest_at = now;
                    failures.trials = failures.trials.saturating_add(1);
                }
                Self::On(failures)
            }
            (Self::On(failures), Health::Well(step))
                if is_trial && step >= failures.hardest_step =>
            {
                Self::Over
            }
            _ => self,
        }
    }
}

/// Whether a step that failed is made again once the API is back. A doubt never is.
pub(crate) fn is_repeated(health: Health, may_have_stored: bool) -> bool {
    match health {
        Health::Ill(Step::Fetch) => true,
        Health::Ill(Step::Render) => !may_have_stored,
        Health::Well(_) | Health::Unknown => false,
    }
}
