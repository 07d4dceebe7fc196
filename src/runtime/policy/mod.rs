//! Every decision about a paid call, as plain functions on plain values.
//!
//! Nothing here does I/O, reads a clock, takes a lock or is `async`. Time and random numbers are
//! arguments. This module imports nothing from the rest of the crate, which only acts on its results.
//!
//! | Question | Decided by | File |
//! | --- | --- | --- |
//! | May this attempt have stored a document? | [`effect()`] | `effect.rs` |
//! | Does the call send again, and when? | [`after`] | `retry.rs` |
//! | What does a dropped call do, and when is a warning logged? | [`on_drop`], [`warning`] | `end.rs` |
//! | What has a key paid for? | [`state()`], from its [`Facts`] | `state.rs`, `fact.rs` |
//! | How does a ledger entry change? | [`apply`] | `event.rs`, `claim.rs`, `decision.rs` |
//! | Can we afford a retry? | [`Budget`] | `budget.rs` |
//! | May we send now? | [`Limiter`] | `limiter/` |
//! | What does a job's failure say about the API? | [`health::health`] | `health.rs` |
//! | Does a batch continue, wait or stop? | [`outage::CircuitBreaker`] | `outage.rs` |
//!
//! The first three apply to every call. The others apply only if the user opts into a ledger, a
//! retry budget, pacing or a batch.

mod budget;
mod claim;
mod codes;
mod decision;
mod effect;
mod end;
mod entry;
mod event;
mod fact;
pub(crate) mod health;
mod limiter;
pub(crate) mod outage;
mod retry;
mod retry_after;
mod state;

pub(crate) use budget::Budget;
pub(crate) use claim::{Caller, DEFAULT_LEASE, MAX_LEASE, Report};
pub(crate) use codes::{CodeFacts, Codes};
pub(crate) use decision::Decision;
pub(crate) use effect::{Effect, Ending, Outcome, Wire, effect};
pub(crate) use end::{OnDrop, Received, on_drop, warning};
pub(crate) use entry::{Entry, Holder, Lease, Phase, Rejection, Verdict};
pub(crate) use event::{Event, apply, apply_to_damaged};
pub(crate) use fact::{Fact, FactKind, Facts, Id, Receipt, Stored};
pub(crate) use limiter::{Limiter, Serial};
pub(crate) use retry::{
    Duplicates, Next, Progress, RetryContext, Rules, after, has_passed_the_limit, is_retryable,
    rate_limit_wait,
};
pub(crate) use retry_after::parse_retry_after;
pub use state::Payment;
pub(crate) use state::{has_forgotten, state};
