//! Does a batch go on, wait or stop?
//!
//! Each render that meets an outage may be left in doubt. So the first failure holds them all. Once
//! a free route answers, one job goes alone, as a trial. Its success lets the rest go. A batch stops
//! once every further job would fail too.
//!
//! Times are counted from the start of the batch.

use std::time::Duration;

use super::health::{Health, Step};

/// The pause after the first trial that fails. One lost answer in a row is no outage yet.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The pauses grow steeply, since each failed trial may be one more doubt: 2 s, 16 s, 128 s.
const GROWTH: u32 = 8;
/// So many jobs that fail with no success between them stop a batch. It is about three times the
/// default concurrency, so a fault that hits only the jobs in flight stops nothing.
const FAILURES_IN_A_ROW: u32 = 25;

/// All that a batch has seen of the API. Each pair has one value for each [`Step`], since stored
/// documents may be served while no render works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Vitals {
    /// How long an outage is waited for.
    patience: Duration,
    pub(crate) outage: Option<Outage>,
    failed_jobs: [u32; 2],
    max_failed_jobs: u32,
    /// While every attempt gets a 429: when the first of them said that the limit would lift.
    limit_lifts_at: [Option<Duration>; 2],
}

/// What has failed in an outage so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Outage {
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

/// What follows from something that a batch has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) enum Course {
    GoOn,
    Stop,
}

impl Course {
    fn stop_if(condition: bool) -> Self {
        if condition { Self::Stop } else { Self::GoOn }
    }
}

impl Vitals {
    pub(crate) fn new(patience: Duration, concurrency: u32) -> Self {
        // The jobs in flight when an outage begins must not stop the batch.
        let max_failed_jobs = FAILURES_IN_A_ROW.saturating_add(concurrency);
        Self {
            patience,
            outage: None,
            failed_jobs: [0; 2],
            max_failed_jobs,
            limit_lifts_at: [None; 2],
        }
    }

    /// What the next job does.
    pub(crate) fn admission(&self, now: Duration) -> Admission {
        let Some(outage) = self.outage else { return Admission::Send };
        let end = outage.first_at.saturating_add(self.patience);
        // Time alone is no reason to give up: the jobs since then may have needed no render.
        if outage.latest_at >= end {
            return Admission::GiveUp;
        }
        let pause = match outage.trials {
            0 => Duration::ZERO,
            count => FIRST_PAUSE.saturating_mul(GROWTH.saturating_pow(count - 1)),
        };
        let trial_at = outage.latest_at.saturating_add(pause).min(end);
        Admission::Trial { pause: trial_at.saturating_sub(now), time_left: end.saturating_sub(now) }
    }

    /// Whether a job that first failed at `since` may try again. Others' successes may end each
    /// outage that it alone starts, so it needs a bound of its own.
    pub(crate) fn has_patience_for(&self, since: Duration, now: Duration) -> bool {
        now.saturating_sub(since) < self.patience
    }

    pub(crate) fn is_rate_limited(&self) -> bool {
        self.limit_lifts_at.iter().any(Option::is_some)
    }

    /// `wait` is what the attempt's answer asked for, if it was the rate limit. Pacing waits for
    /// that. But a limit that outlasts the wait that it asked for is an outage.
    pub(crate) fn after_attempt(
        &mut self,
        step: Step,
        wait: Option<Duration>,
        now: Duration,
    ) -> Course {
        let lifts_at = &mut self.limit_lifts_at[step as usize];
        *lifts_at = wait.map(|wait| lifts_at.unwrap_or(now.saturating_add(wait)));
        let end = lifts_at.map(|at| at.saturating_add(self.patience));
        Course::stop_if(end.is_some_and(|end| now > end))
    }

    /// After a render or a fetch, with all its attempts.
    ///
    /// Only a trial ends an outage. Any other job was sent before it was known.
    pub(crate) fn after_step(&mut self, health: Health, is_trial: bool, now: Duration) -> Course {
        match (&mut self.outage, health) {
            (None, Health::Ill(step)) => {
                self.outage =
                    Some(Outage { first_at: now, latest_at: now, trials: 0, hardest_step: step });
            }
            (Some(outage), Health::Ill(step)) => {
                outage.hardest_step = outage.hardest_step.max(step);
                if is_trial {
                    (outage.latest_at, outage.trials) = (now, outage.trials.saturating_add(1));
                }
            }
            (Some(outage), Health::Well(step) | Health::Refusing(step))
                if is_trial && step >= outage.hardest_step =>
            {
                self.outage = None;
            }
            _ => {}
        }
        Course::stop_if(health == Health::Fatal)
    }

    /// After a whole job, with its download.
    pub(crate) fn after_job(&mut self, health: Health) -> Course {
        match health {
            Health::Well(step) => self.failed_jobs[..=step as usize].fill(0),
            Health::Ill(step) | Health::Poor(step) => {
                let failed = &mut self.failed_jobs[step as usize];
                *failed = failed.saturating_add(1);
                return Course::stop_if(*failed >= self.max_failed_jobs);
            }
            Health::Refusing(_) | Health::Fatal | Health::Unknown => {}
        }
        Course::stop_if(health == Health::Fatal)
    }
}
