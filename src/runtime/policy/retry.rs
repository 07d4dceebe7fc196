//! Decides whether and when a call retries. The ledger may still reject the key before the retry.

use std::time::Duration;

use super::effect::{Effect, Ending, Outcome, effect};
use super::limiter::MAX_BLOCKED;

/// The longest `Retry-After` that a retry waits for. The value is the vendor's.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(30);

/// The lower end of the random factor for a backoff, which spans 1.0. The range is the vendor's.
const MIN_JITTER: f64 = 0.5;

/// The numeric settings of a `RetryPolicy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rules {
    pub(crate) max_retries: u32,
    pub(crate) delay: Duration,
    pub(crate) max_backoff: Duration,
}

/// Returns the vendor's defaults.
impl Default for Rules {
    fn default() -> Self {
        Self {
            max_retries: 2,
            delay: Duration::from_millis(500),
            max_backoff: Duration::from_secs(30),
        }
    }
}

/// The user's setting for whether a call may store a second document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Duplicates {
    /// No setting was made, so duplicates are forbidden with a ledger and allowed without one.
    #[default]
    Unset,
    /// `at_most_once` was set on the client or on the call.
    Forbidden,
    /// `allow_duplicates` was set on the call.
    Allowed,
}

/// What a call has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Progress {
    /// Whether the call may send again only while nothing can have been stored.
    pub(crate) is_at_most_once: bool,
    pub(crate) attempts: u32,
    /// How many of `max_retries` are spent.
    pub(crate) retries: u32,
    /// How many attempts may have stored a document, a successful one included. With a ledger,
    /// those of other calls with the same key count too.
    pub(crate) possible_documents: u32,
    /// How many of those attempts an operator has accepted, so that the ledger let the call send.
    pub(crate) accepted_doubts: u32,
    pub(crate) is_replayed: bool,
    /// If the API deduplicates, the most severe effect of the call's attempts once one may have
    /// stored. From then on the ledger treats them as one attempt, whose claim and in-doubt status
    /// cover the retries too, and which is reported when the call ends.
    pub(crate) shared_effect: Option<Effect>,
}

impl Progress {
    /// Returns the progress before any attempt. `is_covered` says whether a ledger records the key.
    pub(crate) fn start(duplicates: Duplicates, is_covered: bool) -> Self {
        let is_at_most_once = match duplicates {
            Duplicates::Unset => is_covered,
            Duplicates::Forbidden => true,
            Duplicates::Allowed => false,
        };
        Self { is_at_most_once, ..Self::default() }
    }

    /// Returns whether a retry by the caller would break the call's at-most-once guarantee.
    pub(crate) fn forbids_another_call(self) -> bool {
        self.is_at_most_once && self.possible_documents > 0
    }

    /// Returns how many documents may have been stored besides the call's own, if it has one.
    pub(crate) fn possible_duplicates(self, has_document: bool) -> u32 {
        self.possible_documents.saturating_sub(has_document.into())
    }

    /// Returns the progress with one more attempt counted.
    #[must_use]
    pub(crate) fn count(self, outcome: &Outcome) -> Self {
        let risked = Some(effect(outcome)).filter(|effect| effect.may_have_stored());
        let is_another_document = risked.is_some() && self.shared_effect.is_none();
        Self {
            attempts: self.attempts.saturating_add(1),
            possible_documents: self.possible_documents.saturating_add(is_another_document.into()),
            shared_effect: self.shared_effect.max(risked).filter(|_| outcome.is_deduplicated),
            ..self
        }
    }

    /// Returns the effect to report to the ledger now for an attempt that is already counted, or
    /// `None` if a deduplicated retry would be part of the same attempt.
    pub(crate) fn effect_to_report(self, outcome: &Outcome) -> Option<Effect> {
        match self.shared_effect {
            None => Some(effect(outcome)),
            Some(shared) => (outcome.ending == Ending::Success).then_some(shared),
        }
    }

    /// Merges in the ledger's count for the key, which includes this call's own attempts.
    #[must_use]
    pub(crate) fn learn(self, possible_documents: u32) -> Self {
        Self { possible_documents: self.possible_documents.max(possible_documents), ..self }
    }

    /// Records that the ledger allowed the call to send despite this count.
    #[must_use]
    pub(crate) fn granted(self, possible_documents: u32) -> Self {
        Self { accepted_doubts: possible_documents, ..self.learn(possible_documents) }
    }
}

/// The inputs to the retry decision at the end of an attempt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RetryContext {
    /// The time until the call's deadline, or `Duration::MAX` if it has none.
    pub(crate) time_left: Duration,
    /// The time until a paced call gives up on a rate limit that admits nothing.
    pub(crate) pacing_time_left: Option<Duration>,
    /// Whether the retry budget has a retry left.
    pub(crate) has_budget: bool,
    /// The result of the user's `retry_if` for the error, if there is such a rule.
    pub(crate) retry_if: Option<bool>,
    /// A random number for jitter, uniform in `0.0..1.0`.
    pub(crate) jitter: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// The call ends with this attempt's result.
    Finish,
    /// Wait this long and send again. It costs a retry, and comes out of the budget.
    Retry(Duration),
    /// Wait this long for the rate limit, and send again. It costs nothing.
    Requeue(Duration),
}

/// Decides what follows an attempt. `progress` must already count that attempt.
pub(crate) fn after(
    rules: &Rules,
    progress: Progress,
    outcome: &Outcome,
    now: RetryContext,
) -> (Progress, Next) {
    let finish = (progress, Next::Finish);
    let effect = effect(outcome);
    if matches!(outcome.ending, Ending::Success | Ending::Cancelled) {
        return finish;
    }

    // At-most-once overrides every rule that could allow a retry, so it is checked first. A retry
    // that the API deduplicates cannot duplicate the call's own document.
    let allowed = progress.accepted_doubts.saturating_add(progress.shared_effect.is_some().into());
    let could_duplicate = effect != Effect::Harmless && progress.possible_documents > allowed;
    if progress.is_at_most_once && could_duplicate {
        return finish;
    }

    // Requeuing is free only if the attempt stored nothing. Otherwise the bill would be unbounded.
    if let Some(wait) = rate_limit_wait(outcome.ending)
        && let Some(left) = now.pacing_time_left
        && !effect.may_have_stored()
    {
        let may_lift_in_time = !left.is_zero() && wait < MAX_BLOCKED.min(now.time_left);
        return if may_lift_in_time { (progress, Next::Requeue(wait.min(left))) } else { finish };
    }

    let is_wanted = now.retry_if.unwrap_or(is_retryable(outcome.ending));
    let is_affordable = progress.retries < rules.max_retries && now.has_budget;
    let wait = match outcome.ending {
        Ending::Status { retry_after: Some(hint), .. } => hint.min(MAX_RETRY_AFTER),
        _ => rules.backoff(progress.retries, MIN_JITTER + now.jitter),
    };
    let has_time = now.time_left == Duration::MAX || wait < now.time_left;
    if is_wanted && is_affordable && has_time {
        (Progress { retries: progress.retries + 1, ..progress }, Next::Retry(wait))
    } else {
        finish
    }
}

/// Returns whether a later attempt might succeed, according to the vendor's table.
pub(crate) fn is_retryable(ending: Ending) -> bool {
    match ending {
        Ending::Lost => true,
        Ending::Status { status: 429 | 500..=599, facts, .. } => !facts.is_never_retried,
        Ending::Status { .. } | Ending::Success | Ending::Cancelled | Ending::Faulty => false,
    }
}

/// Returns the wait that a 429 asks for, if it is for the rate limit and not for a quota.
pub(crate) fn rate_limit_wait(ending: Ending) -> Option<Duration> {
    match ending {
        Ending::Status { status: 429, retry_after, .. } if is_retryable(ending) => {
            Some(retry_after.unwrap_or_default())
        }
        _ => None,
    }
}

/// Returns whether an attempt is known to have passed the rate limit. A lost one or a 5xx is not.
pub(crate) fn has_passed_the_limit(ending: Ending) -> bool {
    match ending {
        Ending::Success => true,
        Ending::Status { status: 400..=499, .. } => rate_limit_wait(ending).is_none(),
        _ => false,
    }
}

impl Rules {
    fn backoff(&self, retries: u32, jitter: f64) -> Duration {
        // Past 2^128, even a nanosecond has outgrown `Duration`. Infinity times zero would be NaN.
        let factor = f64::from(retries.min(128)).exp2() * jitter;
        let wait = Duration::try_from_secs_f64(self.delay.as_secs_f64() * factor);
        wait.unwrap_or(Duration::MAX).min(self.max_backoff)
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
            (0..8).map(|made| Rules::default().backoff(made, 1.0).as_millis()).collect();
        assert_eq!(waits, [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
    }

    #[test]
    fn zero_delay_stays_zero_however_many_retries() {
        assert_eq!(
            Rules { delay: Duration::ZERO, ..Rules::default() }.backoff(u32::MAX, 1.4),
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
            let policy = Rules { delay, max_backoff: Duration::MAX, ..Rules::default() };
            let middle = delay * (1 << made);
            prop_assert!((middle / 2..=middle * 3 / 2).contains(&policy.backoff(made, jitter)));
        }

        #[test]
        fn no_option_overflows_or_passes_the_cap(
            delay: Duration, cap: Duration, made: u32, jitter in 0.5..1.5,
        ) {
            let policy = Rules { delay, max_backoff: cap, ..Rules::default() };
            prop_assert!(policy.backoff(made, jitter) <= cap);
        }
    }
}
