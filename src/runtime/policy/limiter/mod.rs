//! May we send now? Times are seconds on any clock, and are passed in.
//!
//! Requests are spaced evenly, at the rate that `pace` gives. This adds the pauses: after the first
//! refusal, for as long as `Retry-After` says, and while nothing is admitted.

mod pace;

use std::collections::VecDeque;
use std::time::Duration;

use pace::{LEAST_RATE, Pace};

/// How long a call waits for a limit that lets nothing through. It is ten of the API's windows.
pub(super) const MAX_BLOCKED: Duration = Duration::from_mins(10);

/// With no stated rate, so many may go at once until the first refusal.
const FIRST_BURST: f64 = 10.0;
/// With a stated rate, this share of it may go at once.
const STATED_BURST: f64 = 0.1;
/// A stated period is stretched by this much, since requests take unequal times to arrive.
const MARGIN: f64 = 1.015;
/// How late a timer may be without slowing the pace.
const SLACK: f64 = 0.02;

/// `Retry-After` is in whole seconds, so it tells nothing of a shorter wait.
const ONE_SECOND: f64 = 1.0;
/// The pause after the first refusal. A window of one second has that much left, on average.
const FIRST_PAUSE: f64 = 0.5;
/// The longest pause between two probes of a server that gives no useful `Retry-After`.
const MAX_PROBE_PAUSE: f64 = 1.0 / LEAST_RATE;
/// After a shutout, go on at this multiple of what was admitted. Too fast costs a refusal, and too
/// slow costs time.
const HEADROOM: f64 = 1.5;
/// How many admitted requests to measure that by.
const HISTORY: usize = 1024;
/// After this long with no refusal, what was learnt is forgotten.
const CALM: f64 = 600.0;

/// Numbers requests in the order that they were sent.
pub(crate) type Serial = u64;

/// A limit that the user has stated.
#[derive(Clone, Copy, Debug)]
struct Stated {
    requests: usize,
    period: f64,
}

impl Stated {
    fn rate(self) -> f64 {
        self.requests as f64 / self.period
    }
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    serial: Serial,
    at: f64,
}

/// A run of refusals, with nothing admitted in between.
#[derive(Clone, Copy, Debug)]
struct Shutout {
    began: f64,
    until: f64,
    /// The first request that was sent in knowledge of the latest refusal.
    probe: Serial,
}

/// The refusals since a request was last seen to pass the limit.
#[derive(Clone, Copy, Debug)]
struct Blocked {
    since: f64,
    /// When one last asked for a longer wait than any call would make.
    hopeless_at: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct Limiter {
    stated: Option<Stated>,
    pace: Pace,
    /// When the next request is due, at the even pace.
    due: f64,
    next_serial: Serial,
    /// The latest requests that were not refused, oldest first.
    admitted: VecDeque<Sent>,
    /// The latest one, even if it is over.
    shutout: Option<Shutout>,
    blocked: Option<Blocked>,
}

impl Limiter {
    /// `stated` is a number of requests, and their period.
    pub(crate) fn new(stated: Option<(u32, f64)>) -> Self {
        let stated = stated.map(|(requests, period)| Stated {
            requests: requests as usize,
            period: period * MARGIN,
        });
        let (pace, admitted) = (Pace::new(stated.map(Stated::rate)), VecDeque::new());
        Self { stated, pace, due: 0.0, next_serial: 0, admitted, shutout: None, blocked: None }
    }

    /// The gap that the stated rate asks for, or zero.
    pub(crate) fn least_gap(&self) -> f64 {
        self.stated.map_or(0.0, |stated| 1.0 / stated.rate())
    }

    /// When the next request may be sent.
    pub(crate) fn ready_at(&self) -> f64 {
        let by_the_pace = match self.shutout {
            Some(shutout) => shutout.until.max(self.due - SLACK),
            // Until the server objects, a few calls at once need not wait for each other.
            None => self.due - (self.burst() * self.pace.gap()).max(SLACK),
        };
        by_the_pace.max(self.stated_window_opens_at().unwrap_or(0.0))
    }

    fn burst(&self) -> f64 {
        self.stated.map_or(FIRST_BURST, |stated| stated.requests as f64 * STATED_BURST)
    }

    /// When the oldest request of a full stated period stops counting. `None` if it is not full.
    fn stated_window_opens_at(&self) -> Option<f64> {
        let Stated { requests, period } = self.stated?;
        let oldest = self.admitted.get(self.admitted.len().checked_sub(requests)?)?;
        Some(oldest.at + period)
    }

    /// From when a request could have been sent, and was not. It may lie ahead.
    pub(crate) fn idle_since(&self) -> f64 {
        self.ready_at().max(self.admitted.back().map_or(0.0, |latest| latest.at))
    }

    /// A request leaves. It counts as admitted, unless [`refused`](Self::refused) says otherwise.
    pub(crate) fn send(&mut self, now: f64) -> Serial {
        let is_calm = self.shutout.is_some_and(|it| now - it.until > CALM) && self.due < now;
        if is_calm {
            self.shutout = None;
            self.pace = Pace::new(self.stated.map(Stated::rate));
        }
        if self.due > now {
            self.pace.speed_up();
        }
        self.due = self.due.max(now) + self.pace.gap();

        let serial = self.next_serial;
        self.next_serial += 1;
        if self.admitted.len() >= HISTORY.max(self.stated.map_or(0, |stated| stated.requests)) {
            self.admitted.pop_front();
        }
        self.admitted.push_back(Sent { serial, at: now });
        serial
    }

    /// When a call that began at `started` stops waiting for its turn, unless a request passes first.
    pub(crate) fn gives_up_at(&self, started: f64) -> f64 {
        match self.blocked {
            None => f64::INFINITY,
            Some(Blocked { hopeless_at: Some(at), .. }) if started < at => at,
            Some(Blocked { since, .. }) => since.max(started) + MAX_BLOCKED.as_secs_f64(),
        }
    }

    /// A request has got through the rate limit, so the queue is moving.
    pub(crate) fn passed(&mut self) {
        self.blocked = None;
    }

    /// The rate limit has refused a request, with `retry_after` seconds in its header, or zero.
    pub(crate) fn refused(&mut self, serial: Serial, now: f64, retry_after: f64) {
        if let Ok(index) = self.admitted.binary_search_by_key(&serial, |sent| sent.serial) {
            self.admitted.remove(index);
        }
        let mut shutout = self.shutout_after(serial, now);
        let blocked = self.blocked.get_or_insert(Blocked { since: now, hopeless_at: None });
        if retry_after >= MAX_BLOCKED.as_secs_f64() {
            // The calls that wait now give up. A later one may ask again, so nobody is held that long.
            blocked.hopeless_at = Some(now);
        } else if retry_after > ONE_SECOND {
            // A "1" may mean a moment, so only the refused call waits that out. For longer, all do.
            shutout.until = shutout.until.max(now + retry_after);
        }

        if self.shutout.is_none_or(|known| serial >= known.probe) {
            self.pace.slow_down();
        }
        // The first rate was a guess, and one that shuts us out is far too high. Cuts would take long.
        let length = shutout.until - shutout.began;
        if self.shutout.is_none() || length >= ONE_SECOND {
            let length = length.max(ONE_SECOND);
            self.pace.shut_out(length, HEADROOM * self.admitted_rate(shutout.began, length));
        }
        self.due = self.due.max(shutout.until + SLACK);
        self.shutout = Some(shutout);
    }

    fn shutout_after(&self, refused: Serial, now: f64) -> Shutout {
        let probe = self.next_serial;
        match self.shutout {
            None => Shutout { began: now, until: now + FIRST_PAUSE, probe },
            // It was on its way before we knew, and tells nothing new.
            Some(known) if refused < known.probe => known,
            // We are still shut out. Wait as long again.
            Some(known) if refused == known.probe => {
                let pause = (now - known.began).min(MAX_PROBE_PAUSE);
                Shutout { until: now + pause, probe, ..known }
            }
            // Some were admitted since, so the pace is only a little too fast.
            Some(_) => Shutout { began: now, until: now, probe },
        }
    }

    /// The highest rate of admitted requests, over any span that ends with a shutout. The refused
    /// request counts too, so that a client that others have crowded out has a rate.
    fn admitted_rate(&self, began: f64, length: f64) -> f64 {
        let mut highest = 1.0 / length;
        for (count, oldest) in (2_u32..).zip(self.admitted.iter().rev()) {
            let span = (began - oldest.at).max(0.0) + length;
            highest = highest.max(f64::from(count) / span);
        }
        highest
    }
}
