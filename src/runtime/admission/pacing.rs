//! Keeping to the API's rate limit.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::line::{Lane, Ticket};
use super::queue::Queue;
use crate::error::Error;
use crate::runtime::policy::{Limiter, Serial};
use crate::runtime::{later, lock};

/// A pacer serves one tenant.
const ONLY_LANE: Lane = 0;

/// How a client and its clones keep to the API's rate limit.
///
/// Calls wait their turn, in order, and a 429 sends one back to wait without spending a retry. A call
/// fails with the 429 once it has waited ten minutes in which no request of its tenant got through, or at
/// once if `Retry-After` is that long. Quota errors are never waited for, and downloads are not paced.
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

    /// Sends at most `requests` in any `period`, and fewer if 429s show that others share the API key.
    ///
    /// It counts a request at its turn. Calls that then wait for a slot or for the ledger may leave together.
    pub fn limit(requests: u32, period: Duration) -> Self {
        Self { stated: Some((requests, period)) }
    }

    /// The period of a stated limit, or zero.
    pub(in crate::runtime) fn period(self) -> Duration {
        self.stated.map_or(Duration::ZERO, |(_, period)| period)
    }

    pub(crate) fn check(self) -> Result<Self, Error> {
        if self.stated.is_some_and(|(requests, period)| requests == 0 || period.is_zero()) {
            return Err(Error::invalid(
                "a rate limit needs at least one request, and a period above zero",
            ));
        }
        Ok(self)
    }
}

/// Gives calls their turns, as the policy's [`Limiter`] allows.
pub(in crate::runtime) struct Pacer {
    /// The zero of the limiter's clock.
    origin: Instant,
    limiter: Mutex<Limiter>,
    /// The error for the calls that give up waiting.
    last_refusal: Mutex<Error>,
    queue: Queue,
}

impl Pacer {
    pub(in crate::runtime) fn new(pacing: Pacing) -> Self {
        let limiter =
            Limiter::new(pacing.stated.map(|(requests, period)| (requests, period.as_secs_f64())));
        Self {
            origin: Instant::now(),
            limiter: Mutex::new(limiter),
            last_refusal: Mutex::new(Error::aborted()),
            queue: Queue::default(),
        }
    }

    /// Waits for the turn of a call that began at `started`. It fails if `can_wait_until` says that
    /// the turn comes too late, or if the limit does not lift.
    ///
    /// A call keeps its `ticket`, so that after a 429 it goes before the calls that came later.
    pub(in crate::runtime) async fn turn(
        &self,
        ticket: &mut Option<Ticket>,
        started: Instant,
        can_wait_until: impl Fn(Instant) -> Result<(), Error>,
    ) -> Result<Serial, Error> {
        let calls_ahead = if ticket.is_none() { self.queue.len() } else { 0 };
        let soonest = {
            let limiter = lock(&self.limiter);
            limiter.ready_at() + limiter.least_gap() * calls_ahead as f64
        };
        can_wait_until(self.instant(soonest))?;
        let waiter = self.queue.join(ONLY_LANE, *ticket.get_or_insert_with(|| self.queue.ticket()));
        loop {
            waiter.be_first(|| self.instant(lock(&self.limiter).idle_since())).await;
            // The first in line has waited longest, so nobody behind it needs a timer for this.
            let gives_up_at = self.gives_up_at(started);
            if gives_up_at <= Instant::now() {
                return Err(lock(&self.last_refusal).clone().hint("the rate limit did not lift"));
            }
            let ready_at = {
                let mut limiter = lock(&self.limiter);
                let ready_at = self.instant(limiter.ready_at());
                if ready_at <= Instant::now() {
                    return Ok(limiter.send(self.now()));
                }
                ready_at
            };
            can_wait_until(ready_at)?;
            sleep_until(ready_at.min(gives_up_at)).await;
        }
    }

    pub(in crate::runtime) fn gives_up_at(&self, started: Instant) -> Instant {
        self.instant(lock(&self.limiter).gives_up_at((started - self.origin).as_secs_f64()))
    }

    /// The rate limit refused the request of this turn with `error`, and asked for a wait.
    pub(in crate::runtime) fn refused(&self, turn: Serial, wait: Duration, error: &Error) {
        lock(&self.last_refusal).clone_from(error);
        lock(&self.limiter).refused(turn, self.now(), wait.as_secs_f64());
    }

    pub(in crate::runtime) fn passed(&self) {
        lock(&self.limiter).passed();
    }

    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    fn instant(&self, seconds: f64) -> Instant {
        later(self.origin, Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
    }
}
