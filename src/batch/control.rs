//! Limits how many of a batch's jobs use the API at once, and pauses them while it is down.
//!
//! The policy modules `health` and `outage` make the decisions. This module waits or stops.

use std::error::Error as _;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::sync::{MutexGuard, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::outcome::Delivery;
use crate::client::{Client, Scope};
use crate::download::Target;
use crate::error::{Error, ErrorKind, Refusal};
use crate::generated::methods::ERROR_CODES;
use crate::response::Response;
use crate::runtime::policy::health::{self, Cause, Failure, Health, Step};
use crate::runtime::policy::outage::{Admission, CircuitBreaker, Flow};
use crate::runtime::{RetryPolicy, later, lock, policy};

/// Keeps probes to half of the API's rate limit, in case they count towards it.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
/// The probed route does no work, so it responds well within this timeout.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// What a batch is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wait {
    /// The API has failed, and has not been seen to work since.
    Api,
    /// Another process has claimed a job's key. If that process has died, its lease must expire.
    ///
    /// Only a job that saves a file looks its key up first, so only such a job reports this.
    Claim,
    /// The last attempt hit the API's rate limit.
    RateLimit,
    /// A PDF has been downloading for some seconds.
    Download,
}

pub(super) struct Control {
    start: Instant,
    /// The circuit breaker's state, and the latest error that indicated an outage.
    breaker: Mutex<(CircuitBreaker, Option<Error>)>,
    stop: CancellationToken,
    stopped_by: OnceLock<Error>,
    /// The lock that lets one job at a time probe the API and then send the trial request.
    turn: tokio::sync::Mutex<()>,
    /// One permit for each job that may render at once.
    pub(super) permits: Semaphore,
    /// How many jobs have found their key claimed.
    pub(super) claimed: AtomicUsize,
    pub(super) slow_downloads: AtomicUsize,
    /// The target of the latest save, or `None` if that save failed.
    pub(super) last_saved: Mutex<Option<Target>>,
}

/// Permission for a job to use the API.
enum Admitted<'a> {
    Normally,
    /// The job is the trial after an outage. No other job is admitted until this is dropped.
    AsTrial {
        _turn: MutexGuard<'a, ()>,
    },
}

impl Control {
    pub(super) fn new(stop: CancellationToken, timeout: Duration, concurrency: usize) -> Self {
        let breaker = Mutex::new((
            CircuitBreaker::new(timeout, concurrency.try_into().unwrap_or(u32::MAX)),
            None,
        ));
        let (stopped_by, turn, claimed, slow_downloads, last_saved) = Default::default();
        let permits = Semaphore::new(concurrency.min(Semaphore::MAX_PERMITS));
        Self {
            start: Instant::now(),
            breaker,
            stop,
            stopped_by,
            turn,
            permits,
            claimed,
            slow_downloads,
            last_saved,
        }
    }

    pub(super) fn stopped_by(&self) -> Option<&Error> {
        self.stopped_by.get()
    }

    pub(super) fn waiting_for(&self) -> Option<Wait> {
        let breaker = lock(&self.breaker).0;
        let waits = [
            (breaker.outage.is_some(), Wait::Api),
            (self.claimed.load(Ordering::Relaxed) > 0, Wait::Claim),
            (breaker.is_rate_limited(), Wait::RateLimit),
            (self.slow_downloads.load(Ordering::Relaxed) > 0, Wait::Download),
        ];
        waits.into_iter().find_map(|(holds, wait)| holds.then_some(wait))
    }

    /// Stops the batch if `flow` says so, but gracefully: aborted renders would be left in doubt.
    fn follow(&self, flow: Flow, cause: Option<&Error>) {
        if flow == Flow::Stop {
            self.stopped_by.get_or_init(|| cause.cloned().unwrap_or_else(Error::network));
            self.stop.cancel();
        }
    }

    pub(super) fn attempt_ended(&self, step: Step, error: Option<&Error>) {
        let wait = error.and_then(|error| policy::rate_limit_wait(error.ending(ERROR_CODES)));
        let flow = lock(&self.breaker).0.after_attempt(step, wait, self.start.elapsed());
        self.follow(flow, error);
    }

    pub(super) fn job_ended(&self, result: &Result<Delivery, Error>) {
        let health = match result {
            Ok(Delivery::AlreadySaved) => Health::Unknown,
            Ok(Delivery::Replayed) => Health::Healthy(Step::Fetch),
            Ok(Delivery::Rendered) => Health::Healthy(Step::Render),
            Err(error) => health::health(Step::Render, &failure(error)),
        };
        let flow = lock(&self.breaker).0.after_job(health);
        self.follow(flow, result.as_ref().err());
    }

    /// Runs a step once the API is up. Repeats it after an outage, unless that could store a duplicate.
    pub(super) async fn make<T, Work: Future<Output = Result<Response<T>, Error>>>(
        &self,
        step: Step,
        client: &Client,
        scope: &Scope,
        work: impl Fn() -> Work,
    ) -> Result<Response<T>, Error> {
        let mut failed: Option<(Duration, Error)> = None;
        loop {
            let admitted = match scope.call.waiting(self.admit(client)).await {
                Ok(Some(admitted)) => admitted,
                Ok(None) => return Err(failed.map_or_else(Error::aborted, |(_, error)| error)),
                Err(cutoff) => return Err(failed.map_or(cutoff.into(), |(_, error)| error)),
            };
            let result = work().await;
            let health = match &result {
                Ok(response) => {
                    Health::Healthy(if response.replayed() { Step::Fetch } else { step })
                }
                Err(error) => health::health(step, &failure(error)),
            };
            self.step_ended(
                health,
                matches!(admitted, Admitted::AsTrial { .. }),
                result.as_ref().err(),
            );

            let Err(error) = result else { return result };
            let now = self.start.elapsed();
            let since = failed.map_or(now, |(since, _)| since);
            let has_time_left = lock(&self.breaker).0.is_within_timeout(since, now);
            if !(has_time_left && health::should_repeat(health, error.may_have_stored())) {
                return Err(error);
            }
            failed = Some((since, error));
        }
    }

    /// Waits until a job may send a request. Returns `None` if the batch gives up.
    async fn admit(&self, client: &Client) -> Option<Admitted<'_>> {
        let admission = || lock(&self.breaker).0.admission(self.start.elapsed());
        if admission() == Admission::Send {
            return Some(Admitted::Normally);
        }
        let turn = self.turn.lock().await;
        match admission() {
            Admission::Send => return Some(Admitted::Normally),
            Admission::Trial { pause, time_left } => {
                let end = later(Instant::now(), time_left);
                sleep(pause).await;
                if probe_until(client, end).await {
                    return Some(Admitted::AsTrial { _turn: turn });
                }
            }
            Admission::GiveUp => {}
        }
        let cause = lock(&self.breaker).1.clone();
        self.follow(Flow::Stop, cause.as_ref());
        None
    }

    fn step_ended(&self, health: Health, is_trial: bool, error: Option<&Error>) {
        let (breaker, cause) = &mut *lock(&self.breaker);
        if matches!(health, Health::Down(_)) {
            *cause = error.cloned();
        }
        self.follow(breaker.after_step(health, is_trial, self.start.elapsed()), error);
    }
}

/// Polls the unbilled `get_me` route, at least once, and returns whether the API responded by `end`.
async fn probe_until(client: &Client, end: Instant) -> bool {
    loop {
        let probe = client.get_me().retry(RetryPolicy::default().max_retries(0));
        match probe.timeout(PROBE_TIMEOUT).deadline(PROBE_TIMEOUT).await {
            Ok(_) => return true,
            Err(error) if health::has_recovered(&failure(&error)) => return true,
            Err(_) if Instant::now() >= end => return false,
            Err(_) => sleep(PROBE_INTERVAL).await,
        }
    }
}

/// Converts an error into the `Failure` that the policy classifies.
fn failure(error: &Error) -> Failure {
    let io =
        error.source().and_then(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    let cause = match (error.kind(), error.status()) {
        (ErrorKind::Api, Some(status)) => {
            Cause::Status { status: status.as_u16(), facts: ERROR_CODES.facts(error.code()) }
        }
        _ if error.unknown_ca_hint().is_some() => Cause::UnknownCa,
        (ErrorKind::InvalidResponse, _) => Cause::InvalidResponse,
        (ErrorKind::Download, _) => Cause::Download,
        (ErrorKind::Ledger, _) if error.refusal() != Some(Refusal::Damaged) => Cause::Ledger,
        _ if matches!(io, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)) => {
            Cause::FullDisk
        }
        _ => Cause::Other,
    };
    Failure {
        cause,
        is_transient: policy::is_retryable(error.ending(ERROR_CODES)),
        was_attempted: error.attempts() > 0,
        may_have_stored: error.may_have_stored(),
        has_document: error.document_id().is_some(),
        has_request_id: error.request_id().is_some(),
        has_json_body: error.body::<IgnoredAny>().is_ok(),
    }
}
