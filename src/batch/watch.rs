//! Lets a batch's jobs use the API, a few at a time and not while it is down.
//!
//! The policy's `outage` decides, and this waits.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{MutexGuard, Semaphore};
use tokio::time::{Instant, sleep};

use super::doom::Doom;
use crate::client::{Client, Scope};
use crate::error::{Error, ErrorKind};
use crate::response::Response;
use crate::runtime::policy::outage::{self, Admission, Health, Outage, Step};
use crate::runtime::{RetryPolicy, later, lock};

/// Half of the API's rate limit, should probes count towards that.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
/// A route that does no work answers well within this.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// What holds a batch up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wait {
    /// The API has failed, and has not been seen to work since.
    Api,
    /// Another process has claimed a job's key. If it has died, its lease has to run out.
    ///
    /// Only a job that saves a file looks its key up first, so only such a job shows this.
    Claim,
}

pub(super) struct Watch {
    pub(super) doom: Doom,
    /// `None` if the batch waits for no outage.
    patience: Option<Duration>,
    start: Instant,
    /// With the error that last showed it.
    outage: Mutex<(Outage, Option<Error>)>,
    /// The one job that probes, and then makes the trial.
    turn: tokio::sync::Mutex<()>,
    /// One permit for each job that may render at once.
    pub(super) places: Semaphore,
    /// How many jobs have found their key claimed.
    pub(super) claimed: AtomicUsize,
}

/// Leave for a job to use the API.
enum Admitted<'a> {
    WithOthers,
    /// No other job goes until this is dropped.
    AsTrial {
        _turn: MutexGuard<'a, ()>,
    },
}

impl Watch {
    pub(super) fn new(doom: Doom, patience: Option<Duration>, concurrency: usize) -> Self {
        let (outage, turn, claimed) = Default::default();
        let places = Semaphore::new(concurrency.min(Semaphore::MAX_PERMITS));
        Self { doom, patience, start: Instant::now(), outage, turn, places, claimed }
    }

    pub(super) fn waiting_for(&self) -> Option<Wait> {
        if lock(&self.outage).0 != Outage::Over {
            return Some(Wait::Api);
        }
        (self.claimed.load(Ordering::Relaxed) > 0).then_some(Wait::Claim)
    }

    /// Makes a step when the API is up. If it meets an outage and did no harm, makes it again later.
    pub(super) async fn make<T, Work: Future<Output = Result<Response<T>, Error>>>(
        &self,
        step: Step,
        client: &Client,
        scope: &Scope,
        work: impl Fn() -> Work,
    ) -> Result<Response<T>, Error> {
        let Some(patience) = self.patience else { return work().await };
        let mut failure: Option<(Instant, Error)> = None;
        loop {
            let admitted = match scope.call.waiting(self.admit(client, patience)).await {
                Ok(Some(admitted)) => admitted,
                Ok(None) => return Err(failure.map_or_else(Error::aborted, |(_, error)| error)),
                Err(cutoff) => return Err(failure.map_or(cutoff.into(), |(_, error)| error)),
            };
            let result = work().await;
            let health = health_shown_by(&result, step);
            let is_trial = matches!(admitted, Admitted::AsTrial { .. });
            self.note(health, is_trial, result.as_ref().err());

            let Err(error) = result else { return result };
            // Others' successes may end each outage that this job alone starts.
            let since = failure.map_or_else(Instant::now, |(since, _)| since);
            if !outage::is_repeated(health, error.may_have_stored()) || since.elapsed() >= patience
            {
                return Err(error);
            }
            failure = Some((since, error));
        }
    }

    /// Waits until a job may send. `None` if the batch gives up.
    async fn admit(&self, client: &Client, patience: Duration) -> Option<Admitted<'_>> {
        let admission = || lock(&self.outage).0.admission(self.start.elapsed(), patience);
        if admission() == Admission::Send {
            return Some(Admitted::WithOthers);
        }
        let turn = self.turn.lock().await;
        match admission() {
            Admission::Send => return Some(Admitted::WithOthers),
            Admission::Trial { pause, time_left } => {
                let end = later(Instant::now(), time_left);
                sleep(pause).await;
                if answers_by(client, end).await {
                    return Some(Admitted::AsTrial { _turn: turn });
                }
            }
            Admission::GiveUp => {}
        }
        let cause = lock(&self.outage).1.clone();
        self.doom.stop(cause.unwrap_or_else(Error::network));
        None
    }

    fn note(&self, health: Health, is_trial: bool, error: Option<&Error>) {
        let (outage, cause) = &mut *lock(&self.outage);
        *outage = outage.after(health, is_trial, self.start.elapsed());
        if matches!(health, Health::Ill(_)) {
            *cause = error.cloned();
        }
    }
}

/// Asks the API whose API key this is, which is free, until it answers. It asks at least once.
async fn answers_by(client: &Client, end: Instant) -> bool {
    loop {
        let probe = client.get_me().retry(RetryPolicy::default().max_retries(0));
        match probe.timeout(PROBE_TIMEOUT).deadline(PROBE_TIMEOUT).await {
            Err(error) if error.is_retryable() && Instant::now() >= end => return false,
            Err(error) if error.is_retryable() => sleep(PROBE_INTERVAL).await,
            _ => return true,
        }
    }
}

fn health_shown_by<T>(result: &Result<Response<T>, Error>, step: Step) -> Health {
    // A render whose key has a document is a replay, and only fetches that.
    let is_replay = match result {
        Ok(response) => response.replayed(),
        Err(error) => error.document_id().is_some(),
    };
    let step = if is_replay { Step::Fetch } else { step };
    match result {
        Ok(_) => Health::Well(step),
        Err(error) if is_outage(error) => Health::Ill(step),
        Err(error) if error.kind() == ErrorKind::Api => Health::Well(step),
        Err(_) => Health::Unknown,
    }
}

/// A failure that a later attempt might not meet, or one that nobody can tell the effect of.
fn is_outage(error: &Error) -> bool {
    let is_answer = matches!(error.kind(), ErrorKind::Api | ErrorKind::InvalidResponse);
    let is_doubt = is_answer && error.may_have_stored() && error.document_id().is_none();
    error.attempts() > 0 && (error.is_retryable() || (is_doubt && error.request_id().is_none()))
}
