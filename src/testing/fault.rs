//! The faults that a test can inject.

use std::time::{Duration, Instant};

use http::StatusCode;
use rand::{Rng, RngExt};

use super::response::ApiError;
use super::spec::sample;
use crate::types::{Diagnostic, DiagnosticKind, ErrorCode};

/// The name of the one route that is not an operation of the API.
pub(super) const DOWNLOAD: &str = "download";

/// A failure to inject. By default it applies once, to the next API request.
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is passed to `FakeApi::inject`"]
pub struct Fault {
    pub(super) kind: Kind,
    pub(super) status: Option<StatusCode>,
    pub(super) retry_after: Option<u64>,
    operation: Option<String>,
    times: u64,
    probability: f64,
    /// The duration of an outage, and its start time once it has begun.
    outage: Option<(Duration, Option<Instant>)>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Error(ApiError),
    ErrorAfterStoring(ApiError),
    Gateway,
    Diagnostic(Diagnostic),
    LostRequest,
    LostResponse,
    CutBody,
    Latency(Duration),
}

impl Fault {
    fn new(kind: Kind) -> Self {
        let (status, retry_after, operation, outage) = Default::default();
        Self { kind, status, retry_after, operation, times: 1, probability: 1.0, outage }
    }

    /// Skips the operation and responds with `code` and its usual status (400 if not in the spec).
    pub fn error(code: impl Into<ErrorCode>) -> Self {
        Self::new(Kind::Error(code.into().into()))
    }

    /// Performs the operation, then responds like [`error`](Self::error).
    pub fn error_after_storing(code: impl Into<ErrorCode>) -> Self {
        Self::new(Kind::ErrorAfterStoring(code.into().into()))
    }

    /// Skips the operation and responds with a gateway's HTML page, with no error code or request id.
    pub fn gateway_error(status: StatusCode) -> Self {
        Self::new(Kind::Gateway).status(status)
    }

    /// Closes every connection to the API for `duration`, from the next request on.
    pub fn outage(duration: Duration) -> Self {
        Self::lost_request().lasting(duration)
    }

    /// Adds this diagnostic to a successful render. It combines with any other fault.
    pub fn diagnostic(kind: impl Into<DiagnosticKind>, message: impl Into<String>) -> Self {
        let (kind, message) = (kind.into(), message.into());
        let diagnostic = Diagnostic { kind, message, ..sample() };
        Self::new(Kind::Diagnostic(diagnostic)).on("render")
    }

    /// Skips the operation and closes the connection.
    pub fn lost_request() -> Self {
        Self::new(Kind::LostRequest)
    }

    /// Performs the operation and closes the connection. To a client, this looks like a lost request.
    pub fn lost_answer() -> Self {
        Self::new(Kind::LostResponse)
    }

    /// Performs the operation, sends half of the body, and closes the connection.
    pub fn cut_body() -> Self {
        Self::new(Kind::CutBody)
    }

    /// Performs the operation and delays the response by `delay`.
    pub fn latency(delay: Duration) -> Self {
        Self::new(Kind::Latency(delay))
    }

    /// Overrides the usual status of an error.
    pub fn status(mut self, status: StatusCode) -> Self {
        self.status = Some(status);
        self
    }

    /// Adds a validation message for `field` to an error's `issues`.
    pub fn issue(mut self, field: impl Into<String>, message: impl Into<String>) -> Self {
        if let Kind::Error(refusal) | Kind::ErrorAfterStoring(refusal) = &mut self.kind {
            refusal.issues.push((field.into(), message.into()));
        }
        self
    }

    /// Adds a `Retry-After` header to an error, rounded up to the next second.
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait.as_secs().saturating_add((wait.subsec_nanos() > 0).into()));
        self
    }

    /// Limits the fault to one operation id, such as `"render"`, or to downloads with `"download"`.
    pub fn on(mut self, operation: impl Into<String>) -> Self {
        self.operation = Some(operation.into());
        self
    }

    /// Applies the fault to `times` requests.
    pub fn times(mut self, times: u64) -> Self {
        self.times = times;
        self
    }

    /// Applies the fault to every request, until [`clear_faults`](super::FakeApi::clear_faults).
    pub fn always(self) -> Self {
        self.times(u64::MAX)
    }

    /// Applies the fault to every request for `duration`, starting at the first matching request.
    pub fn lasting(mut self, duration: Duration) -> Self {
        self.outage = Some((duration, None));
        self.always()
    }

    /// Applies the fault to each request with this probability, from 0 to 1. The random seed is fixed.
    pub fn sometimes(mut self, probability: f64) -> Self {
        self.probability = probability;
        self.always()
    }

    pub(super) fn operation(&self) -> Option<&str> {
        self.operation.as_deref()
    }

    /// Returns whether the fault applies to this request, and decrements `times` if it does.
    pub(super) fn hits(&mut self, operation: &str, rng: &mut impl Rng) -> bool {
        let applies = self.operation().map_or(operation != DOWNLOAD, |only| only == operation);
        if let Some((duration, start)) = self.outage.as_mut().filter(|_| applies)
            && start.get_or_insert_with(Instant::now).elapsed() >= *duration
        {
            self.times = 0;
        }
        let hits = applies && self.times > 0 && rng.random::<f64>() < self.probability;
        self.times -= u64::from(hits);
        hits
    }
}
