//! The circuit breaker that decides whether a batch continues, waits or stops.
//!
//! A render sent during an outage may be billed without returning its document, so the first
//! failure pauses all jobs. Once an unbilled endpoint responds, one job is sent alone as a trial,
//! and its success resumes the others. A batch stops once every further job would fail too.
//!
//! A job has a [`Step`], which makes one or more attempts, and then downloads its PDF. The step is
//! a fetch of a stored document or, ranked above that, a render.
//! Times are counted from the start of the batch.

use std::time::Duration;

use super::health::{Health, Step};

/// The pause after the first failed trial. It is short, as one lost response is not yet an outage.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The growth factor of pauses (2 s, 16 s, 128 s). It is steep, as each trial may end in doubt.
const GROWTH: u32 = 8;
/// The number of consecutive failed jobs, on top of the concurrency, that stops a batch. It is about
/// three times the default concurrency, so a fault that hits only the jobs in flight stops nothing.
const FAILURES_IN_A_ROW: u32 = 25;

/// The API's health as a batch has observed it. Each array has one value per [`Step`], because
/// stored documents may still be served while renders fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CircuitBreaker {
    /// How long the batch waits for an outage to end.
    timeout: Duration,
    pub(crate) outage: Option<Outage>,
    failed_jobs: [u32; 2],
    max_failed_jobs: u32,
    /// When the rate limit should lift, according to the first of the current run of 429 responses.
    limit_lifts_at: [Option<Duration>; 2],
}

/// The failures of the current outage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Outage {
    first_at: Duration,
    /// The time of the latest failed trial, or of the first failure if no trial has failed.
    latest_at: Duration,
    pub(crate) failed_trials: u32,
    /// The step that must succeed for the outage to end.
    required_step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    Send,
    /// Pause, probe an unbilled endpoint until it responds or `time_left` runs out, then send one job alone.
    Trial {
        pause: Duration,
        time_left: Duration,
    },
    /// The outage has outlasted the timeout, so the batch stops.
    GiveUp,
}

/// Whether a batch continues after a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) enum Flow {
    Continue,
    Stop,
}

impl Flow {
    fn stop_if(condition: bool) -> Self {
        if condition { Self::Stop } else { Self::Continue }
    }
}

impl CircuitBreaker {
    pub(crate) fn new(timeout: Duration, concurrency: u32) -> Self {
        // The jobs in flight when an outage begins must not stop the batch.
        let max_failed_jobs = FAILURES_IN_A_ROW.saturating_add(concurrency);
        Self {
            timeout,
            outage: None,
            failed_jobs: [0; 2],
            max_failed_jobs,
            limit_lifts_at: [None; 2],
        }
    }

    /// Returns whether the next job is sent normally, is sent as a trial, or gives up.
    pub(crate) fn admission(&self, now: Duration) -> Admission {
        let Some(outage) = self.outage else { return Admission::Send };
        let end = outage.first_at.saturating_add(self.timeout);
        // Only a trial that fails after the timeout ends the wait, since the API may be back by now.
        if outage.latest_at >= end {
            return Admission::GiveUp;
        }
        let pause = match outage.failed_trials {
            0 => Duration::ZERO,
            count => FIRST_PAUSE.saturating_mul(GROWTH.saturating_pow(count - 1)),
        };
        let trial_at = outage.latest_at.saturating_add(pause).min(end);
        Admission::Trial { pause: trial_at.saturating_sub(now), time_left: end.saturating_sub(now) }
    }

    /// Returns whether a job that first failed at `since` may try again. Each job needs its own
    /// time limit, or one that always fails would retry forever while the others succeed.
    pub(crate) fn is_within_timeout(&self, since: Duration, now: Duration) -> bool {
        now.saturating_sub(since) < self.timeout
    }

    pub(crate) fn is_rate_limited(&self) -> bool {
        self.limit_lifts_at.iter().any(Option::is_some)
    }

    /// Records an attempt. `wait` is the delay that its response asked for, if it was rate limited.
    /// Pacing handles that delay, but a rate limit that outlasts it counts as an outage.
    pub(crate) fn after_attempt(
        &mut self,
        step: Step,
        wait: Option<Duration>,
        now: Duration,
    ) -> Flow {
        let lifts_at = &mut self.limit_lifts_at[step as usize];
        *lifts_at = wait.map(|wait| lifts_at.unwrap_or(now.saturating_add(wait)));
        let end = lifts_at.map(|at| at.saturating_add(self.timeout));
        Flow::stop_if(end.is_some_and(|end| now > end))
    }

    /// Records the result of a render or a fetch, after all its attempts.
    ///
    /// Only a trial ends an outage, because any other job was sent before the outage was detected.
    pub(crate) fn after_step(&mut self, health: Health, is_trial: bool, now: Duration) -> Flow {
        match (&mut self.outage, health) {
            (None, Health::Down(step)) => {
                self.outage = Some(Outage {
                    first_at: now,
                    latest_at: now,
                    failed_trials: 0,
                    required_step: step,
                });
            }
            (Some(outage), Health::Down(step)) => {
                outage.required_step = outage.required_step.max(step);
                if is_trial {
                    (outage.latest_at, outage.failed_trials) =
                        (now, outage.failed_trials.saturating_add(1));
                }
            }
            (Some(outage), Health::Healthy(step) | Health::Rejected(step))
                if is_trial && step >= outage.required_step =>
            {
                self.outage = None;
            }
            _ => {}
        }
        Flow::stop_if(health == Health::Fatal)
    }

    /// Records the result of an entire job, including its download.
    pub(crate) fn after_job(&mut self, health: Health) -> Flow {
        match health {
            Health::Healthy(step) => self.failed_jobs[..=step as usize].fill(0),
            Health::Down(step) | Health::Degraded(step) => {
                let failed = &mut self.failed_jobs[step as usize];
                *failed = failed.saturating_add(1);
                return Flow::stop_if(*failed >= self.max_failed_jobs);
            }
            Health::Rejected(_) | Health::Fatal | Health::Unknown => {}
        }
        Flow::stop_if(health == Health::Fatal)
    }
}
