//! Decides when the next request may be sent. Times are passed in, as seconds on any clock.
//!
//! Requests are spaced evenly, at the rate that `pace` computes. This module adds pauses: after the
//! first 429, for as long as `Retry-After` says, and while the server admits nothing.

mod pace;

use std::collections::VecDeque;
use std::time::Duration;

use pace::{MIN_RATE, Pace};

/// How long a call waits for a rate limit that admits nothing. This is ten of the API's windows.
pub(super) const MAX_BLOCKED: Duration = Duration::from_mins(10);

/// The number of requests that may be sent at once before the first 429, if no rate is configured.
const FIRST_BURST: f64 = 10.0;
/// The share of a configured limit that may be sent at once.
const CONFIGURED_BURST: f64 = 0.1;
/// The factor that stretches a configured period, because requests vary in how long they travel.
const MARGIN: f64 = 1.015;
/// How late a timer may be without slowing the pace.
const SLACK: f64 = 0.02;

/// `Retry-After` is in whole seconds, so it cannot express a shorter wait.
const ONE_SECOND: f64 = 1.0;
/// The pause after the first 429. On average, a one-second window has this much time left.
const FIRST_PAUSE: f64 = 0.5;
/// The longest pause between two probes of a server that gives no useful `Retry-After`.
const MAX_PROBE_PAUSE: f64 = 1.0 / MIN_RATE;
/// The multiple of the admitted rate at which to resume after a run of 429s. Too high a rate costs
/// another 429, and too low a rate costs time.
const HEADROOM: f64 = 1.5;
/// The number of admitted requests that are kept to measure the admitted rate.
const HISTORY: usize = 1024;
/// The number of seconds without a 429 after which the learnt rate is reset.
const RESET_AFTER: f64 = 600.0;

/// A request's sequence number, in the order of sending.
pub(crate) type Serial = u64;

/// A rate limit that the user has configured.
#[derive(Clone, Copy, Debug)]
struct Configured {
    requests: usize,
    period: f64,
}

impl Configured {
    fn rate(self) -> f64 {
        self.requests as f64 / self.period
    }
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    serial: Serial,
    at: f64,
}

/// A run of 429 responses, with no request admitted in between.
#[derive(Clone, Copy, Debug)]
struct Throttled {
    began: f64,
    until: f64,
    /// The first request that was sent after the latest 429 was received.
    probe: Serial,
}

/// The period of 429 responses since a request was last seen to pass the rate limit.
#[derive(Clone, Copy, Debug)]
struct Blocked {
    since: f64,
    /// When a 429 last asked for a longer wait than any call would accept.
    gave_up_at: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct Limiter {
    limit: Option<Configured>,
    pace: Pace,
    /// When the next request is due, at the even pace.
    due: f64,
    next_serial: Serial,
    /// The latest requests that were not refused, oldest first.
    admitted: VecDeque<Sent>,
    /// The latest run of 429 responses, even if it has ended.
    throttled: Option<Throttled>,
    blocked: Option<Blocked>,
}

impl Limiter {
    /// Creates a limiter. `limit` is the configured limit: a number of requests and their period.
    pub(crate) fn new(limit: Option<(u32, f64)>) -> Self {
        let limit = limit.map(|(requests, period)| Configured {
            requests: requests as usize,
            period: period * MARGIN,
        });
        let (pace, admitted) = (Pace::new(limit.map(Configured::rate)), VecDeque::new());
        Self { limit, pace, due: 0.0, next_serial: 0, admitted, throttled: None, blocked: None }
    }

    /// Returns the interval between requests at the configured rate, or zero if there is none.
    pub(crate) fn min_interval(&self) -> f64 {
        self.limit.map_or(0.0, |limit| 1.0 / limit.rate())
    }

    /// Returns when the next request may be sent.
    pub(crate) fn ready_at(&self) -> f64 {
        let by_the_pace = match self.throttled {
            Some(throttled) => throttled.until.max(self.due - SLACK),
            // Until the first 429, a few calls at once need not wait for each other.
            None => self.due - (self.burst() * self.pace.interval()).max(SLACK),
        };
        by_the_pace.max(self.stated_window_opens_at().unwrap_or(0.0))
    }

    fn burst(&self) -> f64 {
        self.limit.map_or(FIRST_BURST, |limit| limit.requests as f64 * CONFIGURED_BURST)
    }

    /// Returns when the oldest request leaves the configured window, or `None` if that is not full.
    fn stated_window_opens_at(&self) -> Option<f64> {
        let Configured { requests, period } = self.limit?;
        let oldest = self.admitted.get(self.admitted.len().checked_sub(requests)?)?;
        Some(oldest.at + period)
    }

    /// Returns when the limiter became idle with a request allowed. The time may be in the future.
    pub(crate) fn idle_since(&self) -> f64 {
        self.ready_at().max(self.admitted.back().map_or(0.0, |latest| latest.at))
    }

    /// Records a sent request. It counts as admitted until [`refused`](Self::refused) is called for it.
    pub(crate) fn send(&mut self, now: f64) -> Serial {
        let should_reset =
            self.throttled.is_some_and(|it| now - it.until > RESET_AFTER) && self.due < now;
        if should_reset {
            self.throttled = None;
            self.pace = Pace::new(self.limit.map(Configured::rate));
        }
        if self.due > now {
            self.pace.speed_up();
        }
        self.due = self.due.max(now) + self.pace.interval();

        let serial = self.next_serial;
        self.next_serial += 1;
        if self.admitted.len() >= HISTORY.max(self.limit.map_or(0, |limit| limit.requests)) {
            self.admitted.pop_front();
        }
        self.admitted.push_back(Sent { serial, at: now });
        serial
    }

    /// Returns when a call that began at `started` stops waiting, unless a request passes before then.
    pub(crate) fn gives_up_at(&self, started: f64) -> f64 {
        match self.blocked {
            None => f64::INFINITY,
            Some(Blocked { gave_up_at: Some(at), .. }) if started < at => at,
            Some(Blocked { since, .. }) => since.max(started) + MAX_BLOCKED.as_secs_f64(),
        }
    }

    /// Records that a request passed the rate limit, so the queue is moving.
    pub(crate) fn passed(&mut self) {
        self.blocked = None;
    }

    /// Records a 429. `retry_after` is its `Retry-After` in seconds, or zero if it had none.
    pub(crate) fn refused(&mut self, serial: Serial, now: f64, retry_after: f64) {
        if let Ok(index) = self.admitted.binary_search_by_key(&serial, |sent| sent.serial) {
            self.admitted.remove(index);
        }
        let mut throttled = self.shutout_after(serial, now);
        let blocked = self.blocked.get_or_insert(Blocked { since: now, gave_up_at: None });
        if retry_after >= MAX_BLOCKED.as_secs_f64() {
            // Waiting calls give up. Later calls may try again, so that none is delayed that long.
            blocked.gave_up_at = Some(now);
        } else if retry_after > ONE_SECOND {
            // A "1" may mean under a second, so only the refused call waits. Above that, all calls do.
            throttled.until = throttled.until.max(now + retry_after);
        }

        if self.throttled.is_none_or(|known| serial >= known.probe) {
            self.pace.slow_down();
        }
        // The initial rate is a guess, and one that blocks us is far too high for gradual cuts to fix.
        let length = throttled.until - throttled.began;
        if self.throttled.is_none() || length >= ONE_SECOND {
            let length = length.max(ONE_SECOND);
            self.pace.throttle(length, HEADROOM * self.admitted_rate(throttled.began, length));
        }
        self.due = self.due.max(throttled.until + SLACK);
        self.throttled = Some(throttled);
    }

    fn shutout_after(&self, refused: Serial, now: f64) -> Throttled {
        let probe = self.next_serial;
        match self.throttled {
            None => Throttled { began: now, until: now + FIRST_PAUSE, probe },
            // The request was sent before the latest 429 arrived, so it adds no information.
            Some(known) if refused < known.probe => known,
            // The probe was refused too, so pause for as long as the 429s have already lasted.
            Some(known) if refused == known.probe => {
                let pause = (now - known.began).min(MAX_PROBE_PAUSE);
                Throttled { until: now + pause, probe, ..known }
            }
            // Some requests were admitted since, so the pace is only a little too fast.
            Some(_) => Throttled { began: now, until: now, probe },
        }
    }

    /// Returns the highest rate of admitted requests over any span that ends with the run of 429s.
    /// The refused request counts too, so that a client that others crowd out still has a rate.
    fn admitted_rate(&self, began: f64, length: f64) -> f64 {
        let mut highest = 1.0 / length;
        for (count, oldest) in (2_u32..).zip(self.admitted.iter().rev()) {
            let span = (began - oldest.at).max(0.0) + length;
            highest = highest.max(f64::from(count) / span);
        }
        highest
    }
}
