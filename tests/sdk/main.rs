//! The SDK through its public API, against servers on loopback.

mod bad_answers;
mod bad_input;
mod batch;
#[cfg(feature = "blocking")]
mod blocking;
mod contract;
mod downloads;
mod duplicates;
mod ecosystem;
mod fake;
mod http2;
mod idempotency;
mod ledger;
mod operations;
mod pacing;
mod retries;
mod secrets;
mod simulation;
mod support;
mod timing;
mod tls;
