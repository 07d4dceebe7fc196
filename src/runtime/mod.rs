//! Carries out the [`policy`], as reqwest-middleware. It knows no route and no generated type.
//!
//! A request passes the [`Driver`], the user's middleware and [`Dispatch`]. The driver takes each
//! call through these steps, and asks the policy what follows:
//!
//! | Step | File |
//! | --- | --- |
//! | Wait for the rate limit | `pacing` |
//! | Wait for a place among the calls in flight | `gate` |
//! | Claim the key | `ledger` |
//! | Send, and read the answer | `attempt` |
//! | See what became of the request | `dispatch` |

mod api_key;
mod attempt;
mod buffer;
mod call_state;
pub(crate) mod crypto;
mod dispatch;
mod driver;
mod extras;
mod failure;
mod gate;
mod hooks;
pub(crate) mod ledger;
mod operation;
mod pacing;
mod payload;
pub(crate) mod policy;
mod queue;
mod retry_policy;
mod run;
mod tenant;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::HeaderName;
use tokio::time::Instant;

pub(crate) use api_key::ApiKey;
pub(crate) use buffer::{Buffer, is_close_delimited};
pub(crate) use call_state::{CallOptions, CallState, Cutoff, Limit};
pub(crate) use dispatch::Dispatch;
pub(crate) use driver::{Buffered, Current, Driver};
pub(crate) use extras::header_map;
pub(crate) use failure::{invalid_response, request_id, unwrap};
pub(crate) use gate::Gate;
pub(crate) use hooks::Hooks;
pub use hooks::{FinishEvent, RequestEvent, ResponseEvent, RetryEvent};
pub(crate) use operation::{Operation, Replay, check_segment, encode_path};
pub use pacing::Pacing;
pub(crate) use payload::Payload;
pub use retry_policy::RetryPolicy;
pub(crate) use run::Setup;
pub(crate) use tenant::{Tenant, Tenants};

pub(crate) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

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
