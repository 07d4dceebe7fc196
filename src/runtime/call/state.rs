//! What one call was asked to do, and when it has to stop.

use std::future;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::HeaderValue;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Span;

use super::charge::Summary;
use super::extras::Extras;
use super::operation::{Operation, Replay};
use super::retry_policy::RetryPolicy;
use super::supervisor::Supervisor;
use super::tenant::Tenant;
use crate::error::Error;
use crate::runtime::ledger::Keys;
use crate::runtime::policy::{Duplicates, Received};
use crate::runtime::{later, lock};

/// The vendor's.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub(crate) struct CallOptions {
    pub(crate) timeout: Duration,
    pub(crate) deadline: Option<Duration>,
    pub(crate) retry: RetryPolicy,
    pub(crate) duplicates: Duplicates,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) cancel: Option<CancellationToken>,
    /// Like `cancel`, but lets an attempt in flight finish.
    pub(crate) stop: Option<CancellationToken>,
    /// Whether the call goes on when its future is dropped.
    pub(crate) is_detached: bool,
    /// Whether a thread waits for the call, so that its future cannot be dropped.
    pub(crate) is_blocking: bool,
    /// Whether the ledger has just been seen not to know the key. That only saves asking it twice.
    pub(crate) is_key_new: bool,
    pub(crate) supervisor: Option<Arc<dyn Supervisor>>,
    pub(crate) extras: Extras,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self {
            timeout: DEFAULT_TIMEOUT,
            deadline: None,
            retry: RetryPolicy::default(),
            duplicates: Duplicates::default(),
            idempotency_key: None,
            cancel: None,
            stop: None,
            is_detached: false,
            is_blocking: false,
            is_key_new: false,
            supervisor: None,
            extras: Extras::default(),
        }
    }
}

impl CallOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.timeout.is_zero() {
            return Err(Error::invalid(
                "a timeout of zero would fail every attempt: for none, use `Duration::MAX`",
            ));
        }
        Ok(())
    }
}

/// Why a step of a call was cut short.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cutoff {
    Cancelled,
    TimedOut(Duration),
}

impl From<Cutoff> for Error {
    fn from(cutoff: Cutoff) -> Self {
        match cutoff {
            Cutoff::Cancelled => Self::aborted(),
            Cutoff::TimedOut(after) => Self::timeout(after),
        }
    }
}

/// When a step times out, and the setting to blame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    at: Instant,
    setting: Duration,
    was_extended: bool,
}

impl Limit {
    fn from_now(setting: Duration) -> Self {
        Self { at: later(Instant::now(), setting), setting, was_extended: false }
    }

    /// Whether its timer has fired late, as after a pause of our own process. An answer may then be
    /// waiting in a socket, so the limit moves once to leave time for reading that.
    pub(in crate::runtime) fn extend_after_pause(&mut self) -> bool {
        const PAUSE: Duration = Duration::from_millis(250);
        let is_due = !self.was_extended && self.at.elapsed() > PAUSE;
        if is_due {
            (self.at, self.was_extended) = (Instant::now() + PAUSE, true);
        }
        is_due
    }
}

/// All the steps of a call share it. It lasts until the last of them ends, even if that outlives the caller.
///
/// Its methods that run a future keep room for several copies of it. So a large one is given with `pin!`.
pub(crate) struct CallState {
    name: &'static str,
    pub(crate) options: CallOptions,
    pub(crate) tenant: Arc<Tenant>,
    pub(in crate::runtime) own_key: Option<HeaderValue>,
    pub(in crate::runtime) span: Span,
    deadline: Option<Limit>,
    pub(in crate::runtime) summary: Mutex<Summary>,
    /// A shutdown waits for this to be dropped.
    under_way: Mutex<Option<TaskTrackerToken>>,
}

impl Drop for CallState {
    fn drop(&mut self) {
        lock(&self.summary).warn_if_due(self.name, self.tenant.name.as_deref(), &self.span);
    }
}

impl CallState {
    pub(crate) fn start(
        name: &'static str,
        mut options: CallOptions,
        tenant: Arc<Tenant>,
        span: Span,
        calls: &TaskTracker,
    ) -> Result<Self, Error> {
        options.check()?;
        let own_key = options.idempotency_key.as_deref().map(key_header).transpose()?;
        if tenant.keys.is_some() && own_key.is_some() {
            // Dropping such a call cancels this token, which must not reach the user's own.
            options.stop = Some(options.stop.map(|stop| stop.child_token()).unwrap_or_default());
        }
        let deadline = options.deadline.map(Limit::from_now);
        let (summary, under_way) = (Mutex::default(), Mutex::new(Some(calls.token())));
        Ok(Self { name, options, tenant, own_key, span, deadline, summary, under_way })
    }

    /// Notes that the caller has got the call's value, or this error.
    pub(crate) fn returned(&self, error: Option<&Error>) {
        error.inspect(|error| _ = self.span.record("error.type", error.code()));
        let mut summary = lock(&self.summary);
        summary.received = if error.is_some() { Received::Error } else { Received::Value };
        summary.error_code = error.map(|error| error.code().to_owned());
    }

    /// Takes the call off those that a shutdown waits for.
    pub(crate) fn untrack(&self) {
        lock(&self.under_way).take();
    }

    /// If a ledger covers this call of `operation`: that ledger, the key, and how to replay it.
    pub(crate) fn coverage<'a>(
        &'a self,
        operation: &'a Operation,
    ) -> Option<(&'a Keys, &'a str, &'a Replay)> {
        let key = self.options.idempotency_key.as_deref()?;
        Some((self.tenant.keys.as_ref()?, key, operation.replay.as_ref()?))
    }

    /// The limit of a step that starts now: the timeout, or the deadline if that comes first.
    pub(crate) fn limit(&self) -> Limit {
        let timeout = Limit::from_now(self.options.timeout);
        self.deadline.filter(|deadline| deadline.at < timeout.at).unwrap_or(timeout)
    }

    /// Runs I/O until `limit`, or until the call is cancelled.
    pub(crate) async fn bounded<T>(
        &self,
        limit: Limit,
        step: impl Future<Output = T>,
    ) -> Result<T, Cutoff> {
        tokio::select! {
            biased;
            () = cancelled(self.options.cancel.as_ref()) => Err(Cutoff::Cancelled),
            done = timeout_at(limit.at, step) => done.map_err(|_| Cutoff::TimedOut(limit.setting)),
        }
    }

    /// Whether the call could still start an attempt at `when`.
    pub(crate) fn can_go_on_at(&self, when: Instant) -> Result<(), Cutoff> {
        if [&self.options.cancel, &self.options.stop]
            .into_iter()
            .flatten()
            .any(CancellationToken::is_cancelled)
        {
            return Err(Cutoff::Cancelled);
        }
        match self.deadline {
            Some(deadline) if when >= deadline.at => Err(Cutoff::TimedOut(deadline.setting)),
            _ => Ok(()),
        }
    }

    /// Until the deadline, or `Duration::MAX` if there is none.
    pub(in crate::runtime) fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.at - Instant::now())
    }

    /// Waits between attempts, unless the call is cancelled or stopped, or reaches its deadline.
    pub(crate) async fn waiting<T>(&self, wait: impl Future<Output = T>) -> Result<T, Cutoff> {
        tokio::select! {
            biased;
            () = cancelled(self.options.stop.as_ref()) => Err(Cutoff::Cancelled),
            outcome = self.finishing(wait) => outcome,
        }
    }

    /// Waits for what has to follow an attempt, which a graceful stop lets finish.
    pub(crate) async fn finishing<T>(&self, wait: impl Future<Output = T>) -> Result<T, Cutoff> {
        let deadline = async {
            let Some(Limit { at, setting, .. }) = self.deadline else {
                return future::pending().await;
            };
            sleep_until(at).await;
            setting
        };
        tokio::select! {
            biased;
            () = cancelled(self.options.cancel.as_ref()) => Err(Cutoff::Cancelled),
            setting = deadline => Err(Cutoff::TimedOut(setting)),
            value = wait => Ok(value),
        }
    }
}

fn key_header(key: &str) -> Result<HeaderValue, Error> {
    if key.trim().is_empty() {
        return Err(Error::invalid("the idempotency key is empty"));
    }
    HeaderValue::from_str(key).map_err(|_| Error::not_a_header("the idempotency key"))
}

async fn cancelled(token: Option<&CancellationToken>) {
    match token {
        Some(token) => token.cancelled().await,
        None => future::pending().await,
    }
}
