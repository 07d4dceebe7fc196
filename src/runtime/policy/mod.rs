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
//! | What becomes of a key in the ledger? | [`apply`] | `entry.rs`; `claim.rs` for a call, `word.rs` for a person |
//! | What holds, if a report says otherwise? | [`reconcile`] | `note.rs` |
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
mod effect;
mod end;
mod entry;
pub(crate) mod health;
mod history;
mod limiter;
mod note;
pub(crate) mod outage;
mod retry;
mod retry_after;
mod word;

pub(crate) use budget::Budget;
pub(crate) use claim::{Caller, DEFAULT_LEASE, LONGEST_LEASE, Report};
pub(crate) use codes::{CodeFacts, Codes};
pub(crate) use effect::{Effect, Ending, Outcome, Wire, effect};
pub(crate) use end::{OnDrop, Received, on_drop, warning};
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub(crate) use entry::Hold;
pub(crate) use entry::{Entry, Event, Holder, Objection, State, Verdict, apply, apply_to_damaged};
pub(crate) use history::{AttemptId, Known, Receipt, Record};
pub(crate) use limiter::{Limiter, Serial};
pub(crate) use note::{Gap, Note, reconcile};
pub(crate) use retry::{
    Duplicates, Next, Now, Progress, Rules, after, has_passed_the_limit, is_retryable,
    rate_limit_wait,
};
pub(crate) use retry_after::parse_retry_after;
