//! What one call was asked to do, and what it has done so far.

use std::future;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Extensions, HeaderValue};
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

use super::dispatch::Departure;
use super::pacing::Ticket;
use super::{RetryPolicy, later, lock};
use crate::error::{Error, ErrorKind};

/// An operation, as far as hooks and traces need to know it.
#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) id: &'static str,
    /// With its `{placeholders}`.
    pub(crate) path: &'static str,
}

#[derive(Clone, Debug)]
pub(crate) struct CallOptions {
    pub(crate) timeout: Duration,
    pub(crate) deadline: Option<Duration>,
    pub(crate) retry: RetryPolicy,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) cancel: Option<CancellationToken>,
    /// Like `cancel`, but lets an attempt in flight finish.
    pub(crate) stop: Option<CancellationToken>,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            deadline: None,
            retry: RetryPolicy::default(),
            idempotency_key: None,
            cancel: None,
            stop: None,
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

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) attempts: u32,
    /// How many attempts may have stored a document, a successful one included.
    pub(crate) may_have_stored: u32,
    pub(crate) is_replayed: bool,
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
}

#[derive(Debug)]
pub(crate) struct CallState {
    pub(crate) options: CallOptions,
    pub(super) own_key: Option<HeaderValue>,
    deadline: Option<Limit>,
    tally: Mutex<Tally>,
}

impl CallState {
    pub(crate) fn start(options: CallOptions) -> Result<Self, Error> {
        options.check()?;
        let own_key = options.idempotency_key.as_deref().map(key_header).transpose()?;
        let deadline =
            options.deadline.map(|setting| Limit { at: later(Instant::now(), setting), setting });
        Ok(Self { own_key, options, deadline, tally: Mutex::default() })
    }

    pub(crate) fn tally(&self) -> Tally {
        *lock(&self.tally)
    }

    pub(crate) fn count(&self, edit: impl FnOnce(&mut Tally)) {
        edit(&mut lock(&self.tally));
    }

    /// The limit of a step that starts now: the timeout, or the deadline if that comes first.
    pub(crate) fn limit(&self) -> Limit {
        let setting = self.options.timeout;
        let timeout = Limit { at: later(Instant::now(), setting), setting };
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

    pub(super) fn has_time_for(&self, wait: Duration) -> bool {
        self.deadline.is_none_or(|deadline| later(Instant::now(), wait) < deadline.at)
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
            let Some(Limit { at, setting }) = self.deadline else { return future::pending().await };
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

/// The call that a request belongs to. It rides in the request's `Extensions`.
#[derive(Clone, Debug)]
pub(crate) struct Current {
    pub(crate) call: Arc<CallState>,
    pub(crate) operation: &'static Operation,
    /// Of the attempt under way, if that is a POST.
    pub(super) departure: Option<Departure>,
    pub(super) ticket: Option<Ticket>,
}

impl Current {
    pub(crate) fn new(call: Arc<CallState>, operation: &'static Operation) -> Self {
        Self { call, operation, departure: None, ticket: None }
    }

    pub(crate) fn of(extensions: &mut Extensions) -> Result<&mut Self, Error> {
        extensions.get_mut().ok_or_else(|| {
            Error::new(
                ErrorKind::Middleware,
                "middleware must pass on the `Extensions` that it was given",
            )
        })
    }
}
