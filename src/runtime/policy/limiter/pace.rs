//! How many requests a second to send. This is TCP's CUBIC (RFC 9438), with the server's window in
//! place of a round trip, and a 429 in place of a lost packet.
//!
//! A refusal cuts the rate. It then climbs back to the rate that was refused, lingers there, and rises
//! ever faster beyond it. So a client stays near a limit that holds, and soon takes up what others leave.
//!
//! The shares of clients on one limit even out. A cut takes most from the fastest, and the climb
//! adds as much to the slowest.

/// With no stated rate, start at so many a second. A faster start is refused more often.
const FIRST_RATE: f64 = 50.0;
/// Until the first refusal, each call that waits multiplies the rate by this. All such waits add up to 1 s.
const START_GAIN: f64 = 1.02;
/// The RFC's `C`, in requests for each window and cubed second.
const STEEPNESS: f64 = 0.4;
/// The share of the rate that a refusal takes. The RFC's 0.3 also has to drain a queue, and we have none.
const CUT: f64 = 0.1;

/// Bounds in requests a second, so that a rate can always move again.
pub(super) const LEAST_RATE: f64 = 0.2;
const MOST_RATE: f64 = 1e6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    /// The stated rate, if there is one.
    most: f64,
    /// The rate that was last refused. Before any was, the rate itself.
    peak: f64,
    /// For how many seconds calls have waited for this pace since the last refusal.
    age: Option<f64>,
    /// The server's window is at least so many seconds long.
    window: f64,
}

impl Pace {
    pub(super) fn new(stated_rate: Option<f64>) -> Self {
        let most = stated_rate.unwrap_or(MOST_RATE);
        Self { most, peak: stated_rate.unwrap_or(FIRST_RATE), age: None, window: 1.0 }
    }

    /// The seconds between two requests.
    pub(super) fn gap(self) -> f64 {
        1.0 / self.rate()
    }

    fn rate(self) -> f64 {
        let Some(age) = self.age else { return self.peak };
        let back_at_the_peak = (CUT * self.peak * self.window / STEEPNESS).cbrt();
        let rate = self.peak + STEEPNESS * (age - back_at_the_peak).powi(3) / self.window;
        rate.max(LEAST_RATE).min(self.most)
    }

    /// A call has had to wait for this pace. One that nobody waits for has not been tried, and stays.
    pub(super) fn speed_up(&mut self) {
        match self.age {
            Some(age) => self.age = Some(age + self.gap()),
            None => self.peak = (self.peak * START_GAIN).min(self.most),
        }
    }

    pub(super) fn slow_down(&mut self) {
        self.peak = self.rate();
        self.age = Some(0.0);
    }

    /// The server has shut us out for `seconds`, and `rate` is all that is worth trying.
    pub(super) fn shut_out(&mut self, seconds: f64, rate: f64) {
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
            seconds += pace.gap();
            pace.speed_up();
        }
        seconds
    }

    #[test]
    fn refusal_cuts_a_tenth_and_the_rate_is_back_at_the_time_of_the_rfc() {
        let pace = refused_at(32.0);
        assert!((pace.rate() - 28.8).abs() < 1e-9);
        // The cube root of 3.2 / 0.4.
        assert!((seconds_to_reach(pace, 32.0) - 2.0).abs() < 0.05);
    }

    #[test]
    fn client_that_was_crowded_out_takes_up_a_free_limit_in_seconds() {
        assert!(seconds_to_reach(refused_at(2.0), 50.0) < 6.0);
    }

    #[test]
    fn stated_rate_is_never_passed_however_low() {
        let mut pace = Pace::new(Some(0.01));
        for step in 0..100 {
            if step == 50 {
                pace.slow_down()
            } else {
                pace.speed_up()
            }
            assert_eq!(pace.gap(), 100.0);
        }
    }
}
