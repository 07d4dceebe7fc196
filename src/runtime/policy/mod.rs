//! Every decision about a paid call, as plain functions on plain values.
//!
//! Nothing here does I/O, reads a clock, throws dice, takes a lock or is `async`. Time and chance
//! are arguments. It imports nothing from the rest of the crate, which only carries out its answers.
//!
//! | Question | Answer | File |
//! | --- | --- | --- |
//! | May this attempt have stored a document? | [`effect`] | `effect.rs` |
//! | Does the call send again, and when? | [`after`] | `retry.rs` |
//! | What becomes of a key in the ledger? | [`apply`] | `entry.rs` |
//! | Can we afford a retry? | [`Budget`] | `budget.rs` |
//! | May we send now? | [`Limiter`] | `limiter.rs` |
//! | Does a batch go on in an outage? | [`outage::Outage`] | `outage.rs` |
//!
//! The first two apply to every call. The user opts into each of the others: with a ledger, a retry
//! budget, pacing, and `wait_for_api`.

mod budget;
mod effect;
mod entry;
mod history;
mod limiter;
pub(crate) mod outage;
mod retry;
mod retry_after;

pub(crate) use budget::Budget;
pub(crate) use effect::{Effect, Ending, Outcome, Wire, effect};
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub(crate) use entry::Hold;
pub(crate) use entry::{Caller, Entry, Event, Holder, Report, State, Verdict, apply};
pub(crate) use history::{AttemptId, Known, Receipt, Record};
pub(crate) use limiter::{Limiter, Serial};
pub(crate) use retry::{Next, Now, Progress, Rules, after, is_retryable, rate_limit_wait};
pub(crate) use retry_after::parse_retry_after;
