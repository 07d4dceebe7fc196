//! Keeping to the API's rate limit.

mod limiter;
mod queue;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{CallState, Current, Cutoff, later, lock, unwrap, wrap};
use crate::error::Error;
use limiter::{Limiter, Serial};
pub(super) use queue::Ticket;
use queue::{Place, Queue};

/// The most of a rate limit's `Retry-After` that is believed.
const MAX_HINT: Duration = Duration::from_mins(5);

/// How long a turn may go unused before the calls behind stop waiting for its owner.
const GRACE: Duration = Duration::from_millis(100);

/// How a client and its clones keep to the API's rate limit.
///
/// Calls wait their turn, in order, and a 429 sends one back to wait without spending a retry. That
/// has no end of its own, so set a [`deadline`](crate::ClientBuilder::deadline) if you need one.
/// Quota errors are never waited for, and downloads are not paced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pacing {
    stated: Option<(u32, Duration)>,
}

impl Pacing {
    /// Learns the limit from 429s, and follows it when it changes.
    pub fn learn() -> Self {
        Self { stated: None }
    }

    /// Sends at most `requests` in any `period`, and fewer if 429s show that others share the key.
    pub fn limit(requests: u32, period: Duration) -> Self {
        Self { stated: Some((requests, period)) }
    }
}

/// The wait that an error asks of its own call, if it is the rate limit and not a quota.
pub(super) fn rate_limit_wait(error: &Error) -> Option<Duration> {
    (error.is_rate_limit_error() && error.is_retryable())
        .then(|| error.retry_after().unwrap_or_default().min(MAX_HINT))
}

pub(crate) struct Pacer {
    /// The zero of the limiter's clock.
    origin: Instant,
    limiter: Mutex<Limiter>,
    queue: Queue,
    tickets: AtomicU64,
}

impl Pacer {
    pub(crate) fn new(pacing: Pacing) -> Result<Self, Error> {
        if pacing.stated.is_some_and(|(requests, period)| requests == 0 || period.is_zero()) {
            return Err(Error::invalid(
                "a rate limit needs at least one request, and a period above zero",
            ));
        }
        let limiter =
            Limiter::new(pacing.stated.map(|(requests, period)| (requests, period.as_secs_f64())));
        Ok(Self {
            origin: Instant::now(),
            limiter: Mutex::new(limiter),
            queue: Queue::default(),
            tickets: AtomicU64::new(0),
        })
    }

    async fn turn(
        &self,
        call: &CallState,
        ticket: Ticket,
        calls_ahead: usize,
    ) -> Result<Serial, Cutoff> {
        let soonest = {
            let limiter = lock(&self.limiter);
            limiter.ready_at() + limiter.least_gap() * calls_ahead as f64
        };
        call.can_go_on_at(self.instant(soonest))?;
        let place = self.queue.place(ticket);
        loop {
            self.be_first(&place).await;
            let ready_at = {
                let mut limiter = lock(&self.limiter);
                let ready_at = self.instant(limiter.ready_at());
                if ready_at <= Instant::now() {
                    return Ok(limiter.send(self.now()));
                }
                ready_at
            };
            call.can_go_on_at(ready_at)?;
            sleep_until(ready_at).await;
        }
    }

    /// A call ahead may not be polled until this one ends, as when a loop over `buffer_unordered`
    /// awaits a call in its body. So each waiter looks for a stall, ever less often.
    async fn be_first(&self, place: &Place<'_>) {
        let idle_since = || self.instant(lock(&self.limiter).idle_since());
        let mut patience = GRACE;
        while !place.is_first() {
            let check_at = later(idle_since().max(Instant::now()), patience);
            if timeout_at(check_at, place.called()).await.is_err() {
                patience = patience.saturating_mul(2);
                if idle_since().elapsed() >= GRACE {
                    self.queue.call_the_roll();
                }
            }
        }
    }

    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    fn instant(&self, seconds: f64) -> Instant {
        later(self.origin, Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
    }
}

#[async_trait]
impl Middleware for Pacer {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let Current { call, ticket, .. } = Current::of(extensions).map_err(wrap)?;
        let calls_ahead = if ticket.is_none() { self.queue.len() } else { 0 };
        let ticket = *ticket.get_or_insert_with(|| self.tickets.fetch_add(1, Ordering::Relaxed));
        let serial =
            call.waiting(self.turn(call, ticket, calls_ahead)).await.flatten().map_err(wrap)?;

        next.run(request, extensions).await.map_err(|error| {
            let error = unwrap(error);
            if let Some(hint) = rate_limit_wait(&error) {
                lock(&self.limiter).refused(serial, self.now(), hint.as_secs_f64());
            }
            wrap(error)
        })
    }
}
