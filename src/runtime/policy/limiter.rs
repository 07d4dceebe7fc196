//! May we send now? Pure: times are seconds on any clock, and are passed in.
//!
//! Requests are spaced evenly. The gap shrinks while calls wait and none is refused, and grows on a
//! 429. That needs no model of the server's window, and follows a limit that changes or is shared.

use std::collections::VecDeque;

/// With no stated rate, start at 500 a second after a burst of 32. A burst without bound would all be
/// in flight before the first 429 came back.
const FIRST_GAP: f64 = 0.002;
const FIRST_BURST: f64 = 32.0;
/// A stated period is stretched by this much, since requests take unequal times to arrive.
const MARGIN: f64 = 1.015;
/// How late a timer may be without slowing the pace.
const SLACK: f64 = 0.02;
/// What a 429 does to the gap.
const CUT: f64 = 1.07;
/// After this long with no 429, what was learnt is forgotten.
const CALM: f64 = 600.0;
/// The longest pause between two probes of a server that gives no useful hint.
const MAX_PROBE_PAUSE: f64 = 5.0;
/// How many admitted requests to measure the rate by.
const HISTORY: usize = 1024;

/// Numbers requests in the order that they were sent.
pub(crate) type Serial = u64;

/// A run of 429s with nothing admitted in between.
#[derive(Clone, Copy, Debug)]
struct Closure {
    began: f64,
    until: f64,
    /// The first request sent in knowledge of the latest 429. Earlier ones tell nothing new.
    informed: Serial,
    /// The least gap to go on with.
    gap: f64,
}

#[derive(Debug)]
pub(crate) struct Limiter {
    /// Requests, and their period.
    stated: Option<(usize, f64)>,
    gap: f64,
    /// When the next request is due, at the even pace.
    due: f64,
    next: Serial,
    /// The latest requests that were not refused.
    history: VecDeque<(Serial, f64)>,
    closure: Option<Closure>,
    /// How long the pace has held since the last 429, in requests.
    streak: f64,
}

impl Limiter {
    pub(crate) fn new(stated: Option<(u32, f64)>) -> Self {
        let stated = stated.map(|(requests, period)| (requests as usize, period * MARGIN));
        let mut this = Self {
            stated,
            gap: 0.0,
            due: 0.0,
            next: 0,
            history: VecDeque::new(),
            closure: None,
            streak: 0.0,
        };
        this.gap = this.first_gap();
        this
    }

    /// The gap that the stated rate asks for, or zero.
    pub(crate) fn least_gap(&self) -> f64 {
        self.stated.map_or(0.0, |(requests, period)| period / requests as f64)
    }

    fn first_gap(&self) -> f64 {
        self.stated.map_or(FIRST_GAP, |_| self.least_gap())
    }

    /// When the next request may be sent.
    pub(crate) fn ready_at(&self) -> f64 {
        // Until the server objects, a few calls at once need not wait for each other.
        let burst = self.stated.map_or(FIRST_BURST, |(requests, _)| requests as f64 / 10.0);
        let paced = self.closure.map_or(self.due - (burst * self.gap).max(SLACK), |closure| {
            closure.until.max(self.due - SLACK)
        });
        let in_window = |(requests, period)| {
            Some(self.history.get(self.history.len().checked_sub(requests)?)?.1 + period)
        };
        paced.max(self.stated.and_then(in_window).unwrap_or(0.0))
    }

    /// From when a request could have been sent, and was not. It may lie ahead.
    pub(crate) fn idle_since(&self) -> f64 {
        self.ready_at().max(self.history.back().map_or(0.0, |(_, sent)| *sent))
    }

    pub(crate) fn send(&mut self, now: f64) -> Serial {
        if self.closure.take_if(|closure| now - closure.until > CALM && self.due < now).is_some() {
            self.gap = self.first_gap();
        }
        // Only a pace that calls have to wait for is being tested.
        if self.due > now {
            // Slowly at first, near the rate that was refused. By the clock at least, or a slow pace would stay slow.
            let weight = (self.gap * 2.0).clamp(1.0, 20.0);
            self.streak += weight;
            let growth = 0.0005 * (1.0 + (self.streak / 45.0).powi(2));
            self.gap =
                (self.gap / (1.0 + weight * growth.min(0.02))).max(self.least_gap()).max(1e-6);
        }
        self.due = self.due.max(now) + self.gap;
        if self.history.len() >= self.stated.map_or(0, |(requests, _)| requests).max(HISTORY) {
            self.history.pop_front();
        }
        self.history.push_back((self.next, now));
        self.next += 1;
        self.next - 1
    }

    /// The server's rate limit refused a request, with `hint` seconds in `Retry-After`, or zero.
    pub(crate) fn refused(&mut self, serial: Serial, now: f64, hint: f64) {
        if let Ok(index) = self.history.binary_search_by_key(&serial, |(serial, _)| *serial) {
            self.history.remove(index);
        }
        let mut closure = match self.closure {
            Some(closure) if serial < closure.informed => closure,
            Some(closure) if serial == closure.informed => Closure {
                until: now + (now - closure.began).min(MAX_PROBE_PAUSE),
                informed: self.next,
                ..closure
            },
            Some(_) => Closure { began: now, until: now, informed: self.next, gap: self.gap * CUT },
            None => Closure { began: now, until: now + 1.0, informed: self.next, gap: self.gap },
        };
        // The header is rounded up to whole seconds, so "1" may mean a moment: then only the refused
        // call waits it out. For longer, all do.
        if hint > 1.0 {
            closure.until = closure.until.max(now + hint);
        }

        let is_long = closure.until >= closure.began + 1.0;
        self.gap =
            if is_long { closure.gap.max(self.measured_gap(closure.until)) } else { closure.gap };
        self.due = self.due.max(closure.until + SLACK);
        self.streak = 0.0;
        self.closure = Some(closure);
    }

    /// The best pace that the server has admitted, over any span that ends when it opens again.
    fn measured_gap(&self, reopening: f64) -> f64 {
        let spans = self
            .history
            .iter()
            .rev()
            .zip(1..)
            .map(|((_, sent), count)| (reopening - sent) / f64::from(count));
        // A client that others crowded out has next to nothing to measure by.
        spans.fold(MAX_PROBE_PAUSE, f64::min)
    }
}
