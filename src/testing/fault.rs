//! What can be made to go wrong.

use std::time::{Duration, Instant};

use http::StatusCode;
use rand::{Rng, RngExt};

use super::answer::Refusal;
use super::spec::sample;
use crate::types::{Diagnostic, DiagnosticKind, ErrorCode};

/// The name of the one route that is not an operation of the API.
pub(super) const DOWNLOAD: &str = "download";

/// A scripted failure. By default it hits the next request to the API, once.
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is given to `FakeApi::inject`"]
pub struct Fault {
    pub(super) kind: Kind,
    pub(super) status: Option<StatusCode>,
    pub(super) retry_after: Option<u64>,
    operation: Option<String>,
    times: u64,
    chance: f64,
    /// How long an outage lasts, and when it began.
    outage: Option<(Duration, Option<Instant>)>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Error(Refusal),
    ErrorAfterStoring(Refusal),
    Gateway,
    Diagnostic(Diagnostic),
    LostRequest,
    LostAnswer,
    CutBody,
    Latency(Duration),
}

impl Fault {
    fn new(kind: Kind) -> Self {
        let (status, retry_after, operation, outage) = Default::default();
        Self { kind, status, retry_after, operation, times: 1, chance: 1.0, outage }
    }

    /// Does no work, and answers with `code` and its usual status, or 400 for a code outside the spec.
    pub fn error(code: impl Into<ErrorCode>) -> Self {
        Self::new(Kind::Error(code.into().into()))
    }

    /// Does the work, then answers as [`error`](Self::error) does.
    pub fn error_after_storing(code: impl Into<ErrorCode>) -> Self {
        Self::new(Kind::ErrorAfterStoring(code.into().into()))
    }

    /// Does no work, and answers with a gateway's HTML page, which has no code and no request id.
    pub fn gateway_error(status: StatusCode) -> Self {
        Self::new(Kind::Gateway).status(status)
    }

    /// Closes every connection to the API for `duration`, from the next request on.
    pub fn outage(duration: Duration) -> Self {
        Self::lost_request().lasting(duration)
    }

    /// Lets a render succeed, with this among its diagnostics. It adds to any other fault.
    pub fn diagnostic(kind: impl Into<DiagnosticKind>, message: impl Into<String>) -> Self {
        let (kind, message) = (kind.into(), message.into());
        let diagnostic = Diagnostic { kind, message, ..sample() };
        Self::new(Kind::Diagnostic(diagnostic)).on("render")
    }

    /// Does no work, and closes the connection.
    pub fn lost_request() -> Self {
        Self::new(Kind::LostRequest)
    }

    /// Does the work, then closes the connection. A client cannot tell this from a lost request.
    pub fn lost_answer() -> Self {
        Self::new(Kind::LostAnswer)
    }

    /// Does the work, sends half of the body, and closes the connection.
    pub fn cut_body() -> Self {
        Self::new(Kind::CutBody)
    }

    /// Does the work, and holds the answer back for `delay`.
    pub fn latency(delay: Duration) -> Self {
        Self::new(Kind::Latency(delay))
    }

    /// Gives an error this status in place of its usual one.
    pub fn status(mut self, status: StatusCode) -> Self {
        self.status = Some(status);
        self
    }

    /// Adds a complaint about `field` to an error's `issues`.
    pub fn issue(mut self, field: impl Into<String>, message: impl Into<String>) -> Self {
        if let Kind::Error(refusal) | Kind::ErrorAfterStoring(refusal) = &mut self.kind {
            refusal.issues.push((field.into(), message.into()));
        }
        self
    }

    /// Gives an error a `Retry-After` header, rounded up to whole seconds.
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait.as_secs().saturating_add((wait.subsec_nanos() > 0).into()));
        self
    }

    /// Hits only the operation with this id, such as `"render"`, or with `"download"` only downloads.
    pub fn on(mut self, operation: impl Into<String>) -> Self {
        self.operation = Some(operation.into());
        self
    }

    /// Hits `times` requests.
    pub fn times(mut self, times: u64) -> Self {
        self.times = times;
        self
    }

    /// Hits every request, until [`clear_faults`](super::FakeApi::clear_faults).
    pub fn always(self) -> Self {
        self.times(u64::MAX)
    }

    /// Hits every request for `duration`, from the first that it hits.
    pub fn lasting(mut self, duration: Duration) -> Self {
        self.outage = Some((duration, None));
        self.always()
    }

    /// Hits each request with this probability, from 0 to 1. The dice have a fixed seed.
    pub fn sometimes(mut self, probability: f64) -> Self {
        self.chance = probability;
        self.always()
    }

    pub(super) fn operation(&self) -> Option<&str> {
        self.operation.as_deref()
    }

    /// Whether this request is hit, which uses up one of its times.
    pub(super) fn hits(&mut self, operation: &str, dice: &mut impl Rng) -> bool {
        let applies = self.operation().map_or(operation != DOWNLOAD, |only| only == operation);
        if let Some((duration, start)) = self.outage.as_mut().filter(|_| applies)
            && start.get_or_insert_with(Instant::now).elapsed() >= *duration
        {
            self.times = 0;
        }
        let hits = applies && self.times > 0 && dice.random::<f64>() < self.chance;
        self.times -= u64::from(hits);
        hits
    }
}
