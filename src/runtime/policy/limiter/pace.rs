//! Computes how many requests to send per second. This is TCP's CUBIC (RFC 9438), with the server's
//! window in place of a round trip, and a 429 in place of a lost packet.
//!
//! A 429 cuts the rate, which then climbs back to the refused rate, levels off, and accelerates
//! beyond it. A client thus stays near a stable limit, and soon uses capacity that others free up.
//!
//! Clients that share a limit converge on equal shares: a cut takes most from the fastest, and the
//! climb adds just as much to the slowest.

/// The initial requests per second, if no rate is configured. A faster start gets more 429s.
const INITIAL_RATE: f64 = 50.0;
/// The rate's growth factor for each call that waits before the first 429. These waits total 1 s.
const START_GAIN: f64 = 1.02;
/// The RFC's `C`, in requests per window per second cubed.
const STEEPNESS: f64 = 0.4;
/// The share of the rate that a 429 cuts. The RFC's 0.3 must also drain a queue, and we have none.
const CUT: f64 = 0.1;

/// The bounds of the rate in requests per second, which ensure that it can always change again.
pub(super) const MIN_RATE: f64 = 0.2;
const MAX_RATE: f64 = 1e6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    /// The maximum rate, which is the configured rate if there is one.
    max_rate: f64,
    /// The rate that was last refused or, before the first 429, the current rate.
    peak: f64,
    /// The seconds that calls have waited at this pace since the last 429, if there was one.
    age: Option<f64>,
    /// A lower bound on the length of the server's window, in seconds.
    window: f64,
}

impl Pace {
    pub(super) fn new(stated_rate: Option<f64>) -> Self {
        let max_rate = stated_rate.unwrap_or(MAX_RATE);
        Self { max_rate, peak: stated_rate.unwrap_or(INITIAL_RATE), age: None, window: 1.0 }
    }

    /// Returns the seconds between two requests.
    pub(super) fn interval(self) -> f64 {
        1.0 / self.rate()
    }

    fn rate(self) -> f64 {
        let Some(age) = self.age else { return self.peak };
        let back_at_the_peak = (CUT * self.peak * self.window / STEEPNESS).cbrt();
        let rate = self.peak + STEEPNESS * (age - back_at_the_peak).powi(3) / self.window;
        rate.max(MIN_RATE).min(self.max_rate)
    }

    /// Raises the rate after a call had to wait. A rate that delays no call is untested, so it stays.
    pub(super) fn speed_up(&mut self) {
        match self.age {
            Some(age) => self.age = Some(age + self.interval()),
            None => self.peak = (self.peak * START_GAIN).min(self.max_rate),
        }
    }

    pub(super) fn slow_down(&mut self) {
        self.peak = self.rate();
        self.age = Some(0.0);
    }

    /// Records that the server admitted nothing for `seconds`, and caps the peak at `rate`.
    pub(super) fn throttle(&mut self, seconds: f64, rate: f64) {
        self.window = self.window.max(seconds);
        self.peak = self.peak.min(rate);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused_at(rate: f64) -> Pace {
        let mut pace = Pace { peak: rate, ..Pace::new(None) };
        pace.slow_down();
        pace
    }

    fn seconds_to_reach(mut pace: Pace, rate: f64) -> f64 {
        let mut seconds = 0.0;
        while pace.rate() < rate {
            seconds += pace.interval();
            pace.speed_up();
        }
        seconds
    }

    #[test]
    fn refusal_cuts_a_tenth_and_the_rate_is_back_at_the_time_of_the_rfc() {
        let pace = refused_at(32.0);
        assert!((pace.rate() - 28.8).abs() < 1e-9);
        // The RFC's recovery time is the cube root of 3.2 / 0.4, which is 2 s.
        assert!((seconds_to_reach(pace, 32.0) - 2.0).abs() < 0.05);
    }

    #[test]
    fn client_that_was_crowded_out_takes_up_a_free_limit_in_seconds() {
        assert!(seconds_to_reach(refused_at(2.0), 50.0) < 6.0);
    }

    #[test]
    fn configured_rate_is_never_exceeded_however_low() {
        let mut pace = Pace::new(Some(0.01));
        for step in 0..100 {
            if step == 50 {
                pace.slow_down()
            } else {
                pace.speed_up()
            }
            assert_eq!(pace.interval(), 100.0);
        }
    }
}
