//! The options and shared state of one call, including its timeouts and cancellation.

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

/// The vendor's default timeout.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub(crate) struct CallOptions {
    pub(crate) timeout: Duration,
    pub(crate) deadline: Option<Duration>,
    pub(crate) retry: RetryPolicy,
    pub(crate) duplicates: Duplicates,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) cancel: Option<CancellationToken>,
    /// A token that cancels the call as `cancel` does, but lets an attempt in flight finish.
    pub(crate) stop: Option<CancellationToken>,
    /// Whether the call continues when its future is dropped.
    pub(crate) is_detached: bool,
    /// Whether a thread waits for the call, so that its future cannot be dropped.
    pub(crate) is_blocking: bool,
    /// Whether the ledger has just reported the key as free. This only saves a second lookup.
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
                "a timeout of zero would fail every attempt: to disable it, use `Duration::MAX`",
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

/// The time at which a step times out, and the configured duration to report in the error.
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

    /// Extends the limit once if its timer fired late, as after a pause of this process, and
    /// returns whether it did. This leaves time to read a response that may be waiting in a socket.
    pub(in crate::runtime) fn extend_after_pause(&mut self) -> bool {
        const PAUSE: Duration = Duration::from_millis(250);
        let is_due = !self.was_extended && self.at.elapsed() > PAUSE;
        if is_due {
            (self.at, self.was_extended) = (Instant::now() + PAUSE, true);
        }
        is_due
    }
}

/// The state that a call's steps share. It lives until the last step ends, even past the caller.
///
/// Methods that run a future reserve space for several copies of it, so pass a large one with `pin!`.
pub(crate) struct CallState {
    name: &'static str,
    pub(crate) options: CallOptions,
    pub(crate) tenant: Arc<Tenant>,
    pub(in crate::runtime) own_key: Option<HeaderValue>,
    pub(in crate::runtime) span: Span,
    deadline: Option<Limit>,
    pub(in crate::runtime) summary: Mutex<Summary>,
    /// A shutdown waits for this to be dropped.
    tracker_token: Mutex<Option<TaskTrackerToken>>,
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
            // Dropping such a call cancels `stop`, so a child token protects the user's own token.
            options.stop = Some(options.stop.map(|stop| stop.child_token()).unwrap_or_default());
        }
        let deadline = options.deadline.map(Limit::from_now);
        let (summary, tracker_token) = (Mutex::default(), Mutex::new(Some(calls.token())));
        Ok(Self { name, options, tenant, own_key, span, deadline, summary, tracker_token })
    }

    /// Records that the caller has received the call's value, or this error.
    pub(crate) fn returned(&self, error: Option<&Error>) {
        error.inspect(|error| _ = self.span.record("error.type", error.code()));
        let mut summary = lock(&self.summary);
        summary.received = if error.is_some() { Received::Error } else { Received::Value };
        summary.error_code = error.map(|error| error.code().to_owned());
    }

    /// Removes the call from the set that a shutdown waits for.
    pub(crate) fn untrack(&self) {
        lock(&self.tracker_token).take();
    }

    /// Returns the ledger, the key and the replay link, if a ledger covers this call of `operation`.
    pub(crate) fn coverage<'a>(
        &'a self,
        operation: &'a Operation,
    ) -> Option<(&'a Keys, &'a str, &'a Replay)> {
        let key = self.options.idempotency_key.as_deref()?;
        Some((self.tenant.keys.as_ref()?, key, operation.replay.as_ref()?))
    }

    /// Returns the limit for a step that starts now: the timeout, or the deadline if that is earlier.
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

    /// Checks that the call could still start an attempt at `when`.
    pub(crate) fn can_continue_at(&self, when: Instant) -> Result<(), Cutoff> {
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

    /// Returns the time until the deadline, or `Duration::MAX` if there is none.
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

    /// Waits for work that must follow an attempt. A graceful stop does not interrupt this wait.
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
    HeaderValue::from_str(key).map_err(|_| Error::invalid_header("the idempotency key"))
}

async fn cancelled(token: Option<&CancellationToken>) {
    match token {
        Some(token) => token.cancelled().await,
        None => future::pending().await,
    }
}
