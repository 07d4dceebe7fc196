//! Every decision about a paid call, as plain functions on plain values.
//!
//! Nothing here does I/O, reads a clock, throws dice, takes a lock or is `async`. Time and chance
//! are arguments. It imports nothing from the rest of the crate, which only carries out its answers.
//!
//! | Question | Answer | File |
//! | --- | --- | --- |
//! | May this attempt have stored a document? | [`effect`] | `effect.rs` |
//! | Does the call send again, and when? | [`after`] | `retry.rs` |
//! | What does a dropped call do, and which end is warned of? | [`on_drop`], [`warning`] | `end.rs` |
//! | What has a key paid for? | [`state`], of its [`Facts`] | `state.rs`, `fact.rs` |
//! | What becomes of a key in the ledger? | [`apply`] | `event.rs`; `claim.rs` for a call, `decision.rs` for a person |
//! | Can we afford a retry? | [`Budget`] | `budget.rs` |
//! | May we send now? | [`Limiter`] | `limiter/` |
//! | What does a job's failure show of the API? | [`health::health`] | `health.rs` |
//! | Does a batch go on, wait or stop? | [`outage::Vitals`] | `outage.rs` |
//!
//! The first three apply to every call. The user opts into each of the others: with a ledger, a retry
//! budget, pacing, and a batch.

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
pub(crate) use claim::{Caller, DEFAULT_LEASE, LONGEST_LEASE, Report};
pub(crate) use codes::{CodeFacts, Codes};
pub(crate) use decision::Decision;
pub(crate) use effect::{Effect, Ending, Outcome, Wire, effect};
pub(crate) use end::{OnDrop, Received, on_drop, warning};
pub(crate) use entry::{Entry, Hold, Holder, Objection, Phase, Verdict};
pub(crate) use event::{Event, apply, apply_to_damaged};
pub(crate) use fact::{Fact, Facts, Id, Receipt, Stored, What};
pub(crate) use limiter::{Limiter, Serial};
pub(crate) use retry::{
    Duplicates, Next, Now, Progress, Rules, after, has_passed_the_limit, is_retryable,
    rate_limit_wait,
};
pub(crate) use retry_after::parse_retry_after;
pub use state::Payment;
pub(crate) use state::{has_forgotten, state};
