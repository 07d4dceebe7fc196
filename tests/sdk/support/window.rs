//! A server's rate limit, of each kind that the real one might be. Times are in seconds.

use std::collections::VecDeque;

#[derive(Clone, Debug)]
pub(crate) struct Window {
    period: f64,
    /// For a fixed window, how much of the first is gone at time zero. `None` slides.
    phase: Option<f64>,
    /// When each admitted request stops counting.
    expiries: VecDeque<f64>,
}

impl Window {
    pub(crate) fn new(period: f64, phase: Option<f64>) -> Self {
        Self { period, phase, expiries: VecDeque::new() }
    }

    /// Admits a request, or returns when one will be admitted.
    pub(crate) fn admit(&mut self, now: f64, limit: usize) -> Result<(), f64> {
        while self.expiries.pop_front_if(|expiry| *expiry <= now).is_some() {}
        if let Some(excess) = self.expiries.len().checked_sub(limit) {
            return Err(self.expiries[excess]);
        }
        let window_end =
            |phase: f64| ((now / self.period + phase + 1e-9).floor() + 1.0 - phase) * self.period;
        self.expiries.push_back(self.phase.map_or(now + self.period, window_end));
        Ok(())
    }

    /// When the last of `calls` could be admitted at the earliest, by a client that knows all.
    pub(crate) fn shortest_time(mut self, calls: usize, limit: impl Fn(f64) -> usize) -> f64 {
        let mut now = 0.0;
        for _ in 0..calls {
            while let Err(opening) = self.admit(now, limit(now)) {
                // A second at a time, in case the limit rises.
                now = opening.min(now.floor() + 1.0);
            }
        }
        now
    }
}
