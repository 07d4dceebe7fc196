//! The public retry options, which `policy` applies.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::hooks::catch_panic;
use crate::error::Error;
use crate::runtime::policy::Rules;

type Rule = dyn Fn(&Error) -> bool + Send + Sync;

/// Which failures are retried, how often, and after what wait.
///
/// The default is the vendor's: two retries of network errors, timeouts, 5xx and the rate limit.
/// That can store a document twice, unless the call is [at most once](crate::Call::at_most_once).
#[derive(Clone, Default)]
#[must_use]
pub struct RetryPolicy {
    pub(in crate::runtime) rules: Rules,
    retry_if: Option<Arc<Rule>>,
}

impl RetryPolicy {
    /// Sets how many attempts may follow the first. The default is 2, and 0 turns retries off.
    pub fn max_retries(mut self, retries: u32) -> Self {
        self.rules.max_retries = retries;
        self
    }

    /// Sets the wait before the first retry, 500 ms by default.
    ///
    /// The wait doubles for each further retry, and is multiplied by a random factor from 0.5 to
    /// 1.5. The server's `Retry-After` replaces it, up to 30 s.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.rules.delay = delay;
        self
    }

    /// Sets the maximum backoff, 30 s by default. `Duration::MAX` removes the cap.
    pub fn max_backoff(mut self, cap: Duration) -> Self {
        self.rules.max_backoff = cap;
        self
    }

    /// Replaces [`Error::is_retryable`] as the rule for what is retried.
    ///
    /// The rule receives the error of one attempt. It cannot override `max_retries`, `at_most_once`
    /// or a cancellation. If it panics, the attempt is not retried.
    pub fn retry_if(mut self, rule: impl Fn(&Error) -> bool + Send + Sync + 'static) -> Self {
        self.retry_if = Some(Arc::new(rule));
        self
    }

    /// Applies the `retry_if` rule to `error`, or returns `None` if no rule is set.
    pub(in crate::runtime) fn apply_retry_if(&self, error: &Error) -> Option<bool> {
        let rule = self.retry_if.as_ref()?;
        Some(catch_panic(|| rule(error)).unwrap_or(false))
    }
}

impl fmt::Debug for RetryPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RetryPolicy")
            .field("max_retries", &self.rules.max_retries)
            .field("delay", &self.rules.delay)
            .field("max_backoff", &self.rules.max_backoff)
            .field("has_own_rule", &self.retry_if.is_some())
            .finish()
    }
}
