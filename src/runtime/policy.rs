//! May a failed attempt be retried, and when?

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::hooks::shielded;
use crate::error::{Error, ErrorKind};

const MAX_RETRY_AFTER: Duration = Duration::from_secs(30);

type Rule = dyn Fn(&Error) -> bool + Send + Sync;

/// Which failures are retried, how often, and after what wait.
///
/// The default is the vendor's: two retries of network errors, timeouts, 5xx and the rate limit.
/// That can store a document twice. [`at_most_once`](Self::at_most_once) cannot.
#[derive(Clone)]
#[must_use]
pub struct RetryPolicy {
    max_retries: u32,
    delay: Duration,
    max_backoff: Duration,
    pub(crate) is_at_most_once: bool,
    rule: Option<Arc<Rule>>,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            max_retries: 2,
            delay: Duration::from_millis(500),
            max_backoff: Duration::from_secs(30),
            is_at_most_once: false,
            rule: None,
        }
    }
}

impl RetryPolicy {
    /// How many attempts may follow the first. The default is 2, and 0 turns retries off.
    pub fn max_retries(mut self, retries: u32) -> Self {
        self.max_retries = retries;
        self
    }

    /// The wait before the first retry, 500 ms by default.
    ///
    /// It doubles for each further one, and is multiplied by a random factor from 0.5 to 1.5. The
    /// server's `Retry-After` replaces it, up to 30 s.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// The most that the doubling may reach, 30 s by default. `Duration::MAX` lifts the cap.
    pub fn max_backoff(mut self, cap: Duration) -> Self {
        self.max_backoff = cap;
        self
    }

    /// Retries a POST only when it provably did nothing: it was never sent, or it was refused.
    ///
    /// A call then never stores a duplicate, at the price of failing where the default would have
    /// tried again. GET and DELETE are retried as usual.
    pub fn at_most_once(mut self) -> Self {
        self.is_at_most_once = true;
        self
    }

    /// Replaces [`Error::is_retryable`] as the rule for what is retried.
    ///
    /// The rule sees the error of one attempt. It cannot override `max_retries`, `at_most_once` or a
    /// cancellation, and if it panics the answer is no.
    pub fn retry_if(mut self, rule: impl Fn(&Error) -> bool + Send + Sync + 'static) -> Self {
        self.rule = Some(Arc::new(rule));
        self
    }

    /// The wait before the next attempt, if there is to be one. `jitter` is in `0.5..1.5`.
    pub(super) fn decide(&self, error: &Error, retries_made: u32, jitter: f64) -> Option<Duration> {
        let is_barred = retries_made >= self.max_retries
            || error.kind() == ErrorKind::Aborted
            || (self.is_at_most_once && error.may_have_stored());
        let is_wanted = || {
            self.rule
                .as_ref()
                .map_or(error.is_retryable(), |rule| shielded(|| rule(error)).unwrap_or(false))
        };
        (!is_barred && is_wanted()).then(|| match error.retry_after() {
            Some(hint) => hint.min(MAX_RETRY_AFTER),
            None => self.backoff(retries_made, jitter),
        })
    }

    fn backoff(&self, retries_made: u32, jitter: f64) -> Duration {
        // Past 2^128, even a nanosecond has outgrown `Duration`. Infinity times zero would be NaN.
        let factor = f64::from(retries_made.min(128)).exp2() * jitter;
        let wait = Duration::try_from_secs_f64(self.delay.as_secs_f64() * factor);
        wait.unwrap_or(Duration::MAX).min(self.max_backoff)
    }
}

impl fmt::Debug for RetryPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RetryPolicy")
            .field("max_retries", &self.max_retries)
            .field("delay", &self.delay)
            .field("max_backoff", &self.max_backoff)
            .field("at_most_once", &self.is_at_most_once)
            .field("has_own_rule", &self.rule.is_some())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::runtime::seeded;

    #[test]
    fn default_backoff_doubles_from_500_ms_up_to_30_s() {
        let waits: Vec<_> =
            (0..8).map(|made| RetryPolicy::default().backoff(made, 1.0).as_millis()).collect();
        assert_eq!(waits, [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
    }

    #[test]
    fn zero_delay_stays_zero_however_many_retries() {
        assert_eq!(
            RetryPolicy::default().delay(Duration::ZERO).backoff(u32::MAX, 1.4),
            Duration::ZERO
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn backoff_is_within_half_of_the_doubled_delay(
            millis in 0..60_000_u64, made in 0..16_u32, jitter in 0.5..1.5,
        ) {
            let delay = Duration::from_millis(millis);
            let policy = RetryPolicy::default().delay(delay).max_backoff(Duration::MAX);
            let middle = delay * (1 << made);
            prop_assert!((middle / 2..=middle * 3 / 2).contains(&policy.backoff(made, jitter)));
        }

        #[test]
        fn no_option_overflows_or_passes_the_cap(
            delay: Duration, cap: Duration, made: u32, jitter in 0.5..1.5,
        ) {
            let policy = RetryPolicy::default().delay(delay).max_backoff(cap);
            prop_assert!(policy.backoff(made, jitter) <= cap);
        }
    }
}
