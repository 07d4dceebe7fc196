//! The loop that joins the decisions.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use http::{Extensions, HeaderName, HeaderValue};
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use tokio::time::{Instant, sleep_until};

use super::pacing::rate_limit_wait;
use super::{Budget, CallState, Current, Hooks, RetryEvent, later, lock, unwrap, wrap};
use crate::error::{Error, ErrorKind};

pub(crate) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

pub(crate) struct Retry {
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) budget: Option<Mutex<Budget>>,
    pub(crate) is_paced: bool,
}

#[async_trait]
impl Middleware for Retry {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        self.run(request, extensions, next).await.map_err(wrap)
    }
}

impl Retry {
    async fn run(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response, Error> {
        let Current { call, operation, .. } = Current::of(extensions)?.clone();
        let key = (!request.method().is_idempotent())
            .then(|| call.own_key.clone().unwrap_or_else(random_key));
        call.can_go_on_at(Instant::now())?;

        let (mut retries_made, mut last_error) = (0, None);
        loop {
            // The body is shared, not copied.
            let mut copy = request
                .try_clone()
                .ok_or_else(|| Error::invalid("a streamed body cannot be retried"))?;
            copy.headers_mut().extend(key.clone().map(|key| (IDEMPOTENCY_KEY, key)));
            let attempts_before = call.tally().attempts;
            let error = match next.clone().run(copy, extensions).await {
                Ok(response) => {
                    self.budget.iter().for_each(|budget| lock(budget).earn());
                    return Ok(response);
                }
                Err(error) => unwrap(error),
            };
            let attempts = call.tally().attempts;
            if attempts == attempts_before {
                return Err(held_back(error, last_error));
            }

            let Some(delay) = self.next_delay(&call, &error, &mut retries_made) else {
                return Err(error);
            };
            let attempt = attempts.saturating_add(1);
            tracing::debug!(attempt, ?delay, "error.type" = error.code(), "retrying");
            self.hooks.retry(&RetryEvent {
                operation: operation.id,
                attempt,
                delay,
                reason: &error,
            });
            if let Err(cutoff) = call.waiting(sleep_until(later(Instant::now(), delay))).await {
                return Err(held_back(cutoff.into(), Some(error)));
            }
            last_error = Some(error);
        }
    }

    /// Asks the policy, then the deadline, then the budget: only a retry that will happen is paid for.
    fn next_delay(
        &self,
        call: &CallState,
        error: &Error,
        retries_made: &mut u32,
    ) -> Option<Duration> {
        // Under pacing, waiting for the rate limit is no retry.
        if let Some(wait) = rate_limit_wait(error).filter(|_| self.is_paced) {
            return call.has_time_for(wait).then_some(wait);
        }
        let delay =
            call.options.retry.decide(error, *retries_made, rand::random_range(0.5..1.5))?;
        if !call.has_time_for(delay)
            || !self.budget.as_ref().is_none_or(|budget| lock(budget).spend())
        {
            return None;
        }
        *retries_made += 1;
        Some(delay)
    }
}

/// The error of a call that could not start its next attempt. At the deadline, the last attempt's
/// error says more than "timed out".
fn held_back(reason: Error, last_error: Option<Error>) -> Error {
    last_error.filter(|_| reason.kind() == ErrorKind::Timeout).unwrap_or(reason)
}

fn random_key() -> HeaderValue {
    let uuid = uuid::Builder::from_random_bytes(rand::random()).into_uuid();
    HeaderValue::from_str(uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()))
        .expect("a UUID is plain ASCII")
}
