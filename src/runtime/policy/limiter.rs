//! May we send now? Times are seconds on any clock, and are passed in.
//!
//! Requests are spaced evenly, a `gap` apart. Three rules move the gap:
//!
//! 1. While calls wait and none is refused, it shrinks.
//! 2. A refusal widens it a little.
//! 3. A refusal that shuts us out for a second or more sets it to the pace that the server has admitted.
//!
//! That needs no model of the server's window, and follows a limit that changes or is shared.
//! Unless a constant says otherwise, its value was tuned on the simulated loads of `tests/sdk/pacing.rs`.

use std::collections::VecDeque;

/// With no stated rate, start at 500 a second.
const FIRST_GAP: f64 = 0.002;
/// So many may go at once before that. With no bound, all would be in flight before the first refusal.
const FIRST_BURST: f64 = 12.0;
/// With a stated rate, this share of it may go at once.
const STATED_BURST: f64 = 0.1;
/// A stated period is stretched by this much, since requests take unequal times to arrive.
const MARGIN: f64 = 1.015;
/// How late a timer may be without slowing the pace.
const SLACK: f64 = 0.02;
/// Keeps the gap above zero, from where it could never widen.
const SMALLEST_GAP: f64 = 1e-6;

/// Rule 1: the share by which one step shrinks the gap. It starts small, near the pace that was
/// refused, and has doubled after `STEPS_TO_DOUBLE`.
const FIRST_GAIN: f64 = 0.0005;
const STEPS_TO_DOUBLE: f64 = 65.0;
const MAX_GAIN: f64 = 0.02;
/// A request is one step. After a long gap it is one for each half second, or a slow pace would stay slow.
const STEPS_PER_SECOND: f64 = 2.0;
const MAX_STEPS_PER_REQUEST: f64 = 20.0;

/// Rule 2: what a refusal multiplies the gap by.
const WIDENING: f64 = 1.04;

/// Rule 3. `Retry-After` is in whole seconds, so it tells nothing of a shorter wait.
const ONE_SECOND: f64 = 1.0;
/// How many admitted requests to measure the pace by.
const HISTORY: usize = 1024;
/// The longest pause between two probes of a server that gives no useful `Retry-After`.
const MAX_PROBE_PAUSE: f64 = 5.0;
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
    /// The least gap to go on with.
    gap: f64,
}

#[derive(Debug)]
pub(crate) struct Limiter {
    stated: Option<Stated>,
    gap: f64,
    /// When the next request is due, at the even pace.
    due: f64,
    next_serial: Serial,
    /// The latest requests that were not refused, oldest first.
    admitted: VecDeque<Sent>,
    /// The latest one, even if it is over.
    shutout: Option<Shutout>,
    /// The steps of rule 1 since the latest refusal.
    steps: f64,
}

impl Limiter {
    /// `stated` is a number of requests, and their period.
    pub(crate) fn new(stated: Option<(u32, f64)>) -> Self {
        let stated = stated.map(|(requests, period)| Stated {
            requests: requests as usize,
            period: period * MARGIN,
        });
        let (gap, admitted) = (first_gap(stated), VecDeque::new());
        Self { stated, gap, due: 0.0, next_serial: 0, admitted, shutout: None, steps: 0.0 }
    }

    /// The gap that the stated rate asks for, or zero.
    pub(crate) fn least_gap(&self) -> f64 {
        self.stated.map_or(0.0, Stated::gap)
    }

    /// When the next request may be sent.
    pub(crate) fn ready_at(&self) -> f64 {
        let by_the_pace = match self.shutout {
            Some(shutout) => shutout.until.max(self.due - SLACK),
            // Until the server objects, a few calls at once need not wait for each other.
            None => self.due - (self.burst() * self.gap).max(SLACK),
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
            self.gap = first_gap(self.stated);
        }
        // Only a pace that calls have to wait for is being tested.
        if self.due > now {
            self.speed_up();
        }
        self.due = self.due.max(now) + self.gap;

        let serial = self.next_serial;
        self.next_serial += 1;
        if self.admitted.len() >= HISTORY.max(self.stated.map_or(0, |stated| stated.requests)) {
            self.admitted.pop_front();
        }
        self.admitted.push_back(Sent { serial, at: now });
        serial
    }

    /// Rule 1.
    fn speed_up(&mut self) {
        let steps = (self.gap * STEPS_PER_SECOND).clamp(1.0, MAX_STEPS_PER_REQUEST);
        self.steps += steps;
        let gain = (FIRST_GAIN * (1.0 + (self.steps / STEPS_TO_DOUBLE).powi(2))).min(MAX_GAIN);
        self.gap = (self.gap / (1.0 + steps * gain)).max(self.least_gap()).max(SMALLEST_GAP);
    }

    /// The rate limit has refused a request, with `retry_after` seconds in its header, or zero.
    pub(crate) fn refused(&mut self, serial: Serial, now: f64, retry_after: f64) {
        if let Ok(index) = self.admitted.binary_search_by_key(&serial, |sent| sent.serial) {
            self.admitted.remove(index);
        }
        let mut shutout = self.shutout_after(serial, now);
        // A "1" may mean a moment, so only the refused call waits that out. For longer, all do.
        if retry_after > ONE_SECOND {
            shutout.until = shutout.until.max(now + retry_after);
        }

        self.gap = shutout.gap;
        if shutout.until >= shutout.began + ONE_SECOND {
            // A client that others have crowded out has nothing to measure by. If the server's
            // window is short, the longest gap would keep it slow long after they have gone.
            let is_a_guess = self.admitted.is_empty() && retry_after == ONE_SECOND;
            let measured = if is_a_guess {
                ONE_SECOND / FIRST_BURST
            } else {
                self.admitted_gap(shutout.until)
            };
            self.gap = self.gap.max(measured);
        }
        self.due = self.due.max(shutout.until + SLACK);
        self.steps = 0.0;
        self.shutout = Some(shutout);
    }

    fn shutout_after(&self, refused: Serial, now: f64) -> Shutout {
        let probe = self.next_serial;
        match self.shutout {
            // The first refusal ever. The pace was a guess, so pause, and measure it.
            None => Shutout { began: now, until: now + ONE_SECOND, probe, gap: self.gap },
            // It was on its way before we knew, and tells nothing new.
            Some(known) if refused < known.probe => known,
            // We are still shut out. Wait as long again.
            Some(known) if refused == known.probe => {
                let pause = (now - known.began).min(MAX_PROBE_PAUSE);
                Shutout { until: now + pause, probe, ..known }
            }
            // Some were admitted since, so the pace is only a little too fast: rule 2.
            Some(_) => Shutout { began: now, until: now, probe, gap: self.gap * WIDENING },
        }
    }

    /// Rule 3: the smallest mean gap of the admitted requests, over any span that ends at `reopening`.
    /// With few or none, it is that of probes.
    fn admitted_gap(&self, reopening: f64) -> f64 {
        let mut smallest = MAX_PROBE_PAUSE;
        for (count, oldest) in (1_u32..).zip(self.admitted.iter().rev()) {
            smallest = smallest.min((reopening - oldest.at) / f64::from(count));
        }
        smallest
    }
}

impl Stated {
    fn gap(self) -> f64 {
        self.period / self.requests as f64
    }
}

fn first_gap(stated: Option<Stated>) -> f64 {
    stated.map_or(FIRST_GAP, Stated::gap)
}
