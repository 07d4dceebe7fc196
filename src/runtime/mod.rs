//! Runs the [`policy`] as reqwest-middleware, independently of any route or generated type.
//!
//! A request passes through the [`Driver`], the user's middleware and [`Dispatch`]. The driver
//! takes each call through these steps, and asks the policy what to do next:
//!
//! | Step | Folder |
//! | --- | --- |
//! | 1 and 2. Wait for the rate limit, and for a concurrency slot | `admission` |
//! | 3. Claim the key | `ledger` |
//! | 4. Send, read the response, and determine whether the request was sent | `attempt` |
//!
//! `driver` contains the retry loop, and `call` contains the state and options of a call.

mod admission;
mod attempt;
mod call;
pub(crate) mod crypto;
mod driver;
pub(crate) mod json;
pub(crate) mod ledger;
pub(crate) mod policy;
mod random;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::HeaderName;
use tokio::time::Instant;

pub(crate) use admission::gate::Gate;
pub use admission::pacing::Pacing;
pub(crate) use attempt::buffer::{Buffer, is_close_delimited};
pub(crate) use attempt::dispatch::Dispatch;
pub(crate) use attempt::failure::{invalid_response, time_of, unwrap, wrap};
pub(crate) use attempt::secrets::redact_queries;
pub(crate) use attempt::span;
pub(crate) use attempt::text::{compression, decode_text};
pub(crate) use call::api_key::{ApiKey, Credentials};
pub(crate) use call::conventions::Conventions;
pub(crate) use call::extras::header_map;
pub(crate) use call::hooks::Hooks;
pub(crate) use call::hooks::catch_panic;
pub use call::hooks::{FinishEvent, RequestEvent, ResponseEvent, RetryEvent};
pub(crate) use call::operation::{Operation, Replay, Stores, check_segment, encode_path};
pub(crate) use call::payload::Payload;
pub use call::retry_policy::RetryPolicy;
pub(crate) use call::state::{CallOptions, CallState, Cutoff, Limit};
pub(crate) use call::supervisor::Supervisor;
pub(crate) use call::tenant::{Tenant, Tenants};
pub(crate) use driver::Setup;
pub(crate) use driver::{CurrentCall, Driver, Finish};
pub(crate) use random::Random;

pub(crate) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// Returns `start + wait`, capping `wait` at 30 years so that the sum cannot overflow.
pub(crate) fn later(start: Instant, wait: Duration) -> Instant {
    const FAR_FUTURE: Duration = Duration::from_secs(30 * 365 * 86_400);
    start + wait.min(FAR_FUTURE)
}

/// Locks `mutex` even if poisoned. No user code runs under our locks, so the value is still valid.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
