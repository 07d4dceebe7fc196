//! Paces requests to stay within the API's rate limit.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::fair_queue::{Lane, Ticket};
use super::queue::WaitQueue;
use crate::error::Error;
use crate::runtime::policy::{Limiter, Serial};
use crate::runtime::{later, lock};

/// The single lane of a pacer's queue, since each pacer serves one tenant.
const ONLY_LANE: Lane = 0;

/// How a client and its clones stay within the API's rate limit.
///
/// Calls queue in order, and a 429 requeues a call without using up a retry. A call fails with the
/// 429 once it has waited ten minutes in which no request of its tenant got through, or immediately
/// if `Retry-After` is that long. Quota errors are never waited for, and downloads are not paced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pacing {
    configured: Option<(u32, Duration)>,
}

impl Pacing {
    /// Learns the limit from 429s, and follows it when it changes.
    pub fn learn() -> Self {
        Self { configured: None }
    }

    /// Sends at most `requests` in any `period`, and fewer if 429s show that others share the API key.
    ///
    /// Requests count when admitted, so calls that then wait for a slot or the ledger may form a burst.
    pub fn limit(requests: u32, period: Duration) -> Self {
        Self { configured: Some((requests, period)) }
    }

    /// Returns the period of the configured limit, or zero if there is none.
    pub(in crate::runtime) fn period(self) -> Duration {
        self.configured.map_or(Duration::ZERO, |(_, period)| period)
    }

    pub(crate) fn check(self) -> Result<Self, Error> {
        if self.configured.is_some_and(|(requests, period)| requests == 0 || period.is_zero()) {
            return Err(Error::invalid(
                "a rate limit needs at least one request, and a period above zero",
            ));
        }
        Ok(self)
    }
}

/// Admits queued calls at the rate that the policy's [`Limiter`] allows.
pub(in crate::runtime) struct Pacer {
    /// The instant from which the limiter's times are measured.
    origin: Instant,
    limiter: Mutex<Limiter>,
    /// The latest rate-limit error, which is returned to calls that give up waiting.
    last_refusal: Mutex<Error>,
    queue: WaitQueue,
}

impl Pacer {
    pub(in crate::runtime) fn new(pacing: Pacing) -> Self {
        let limiter = Limiter::new(
            pacing.configured.map(|(requests, period)| (requests, period.as_secs_f64())),
        );
        Self {
            origin: Instant::now(),
            limiter: Mutex::new(limiter),
            last_refusal: Mutex::new(Error::aborted()),
            queue: WaitQueue::default(),
        }
    }

    /// Waits until the rate limit admits a call that began at `started`. Fails if `can_wait_until`
    /// rejects the expected time, or if the API stays rate-limited for too long.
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
            limiter.ready_at() + limiter.min_interval() * calls_ahead as f64
        };
        can_wait_until(self.instant(soonest))?;
        let waiter = self.queue.join(ONLY_LANE, *ticket.get_or_insert_with(|| self.queue.ticket()));
        loop {
            waiter.wait_until_first(|| self.instant(lock(&self.limiter).idle_since())).await;
            // The first call in the queue has waited longest, so only it needs a timer for giving up.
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

    /// Records that the API rate-limited the request `turn` with `error`, and asked for `wait`.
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
