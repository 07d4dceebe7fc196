//! The retry and idempotency policy, as reqwest-middleware. It knows no route and no generated type.
//!
//! A request passes [`Retry`], [`Pacer`], [`Attempt`], the user's middleware and [`Dispatch`].
//! Those do the I/O. The decisions are pure functions, with time and chance passed in:
//!
//! | Question | File |
//! | --- | --- |
//! | What went wrong? | `failure` |
//! | May it have stored a document? | `effect` |
//! | May it be retried, and when? | `policy`, `retry_after` |
//! | Can we afford to? | `budget` |
//! | May we send now? | `pacing` |

mod api_key;
mod attempt;
mod budget;
mod buffer;
mod call_state;
mod dispatch;
mod effect;
mod failure;
mod hooks;
mod pacing;
mod policy;
mod retry;
mod retry_after;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

pub(crate) use api_key::ApiKey;
pub(crate) use attempt::{Attempt, Buffered};
pub(crate) use budget::Budget;
pub(crate) use buffer::{Buffer, is_close_delimited};
pub(crate) use call_state::{CallOptions, CallState, Current, Cutoff, Limit, Operation, Tally};
pub(crate) use dispatch::Dispatch;
pub(crate) use failure::{invalid_response, request_id, unwrap, wrap};
pub(crate) use hooks::Hooks;
pub use hooks::{RequestEvent, RetryEvent};
pub(crate) use pacing::Pacer;
pub use pacing::Pacing;
pub use policy::RetryPolicy;
pub(crate) use retry::{IDEMPOTENCY_KEY, Retry};

/// `start + wait`, with a wait too long for the clock taken as for ever.
pub(crate) fn later(start: Instant, wait: Duration) -> Instant {
    const FOR_EVER: Duration = Duration::from_secs(30 * 365 * 86_400);
    start + wait.min(FOR_EVER)
}

/// None of the user's code runs under our locks, so a poisoned one still holds a sound value.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
