//! Evidence for the promise that nothing is paid twice unreported.
//!
//! `model` tries every order of a few steps on the policy alone. `simulation` runs many random
//! calls through all the real layers. `outage` does both for a batch that waits for the API.
//! `merge` shows that records may be merged in any order.
//! `writer` puts single faults to the ledger's writer. They live in the crate, since they need its private parts.

mod merge;
mod model;
mod outage;
mod setup;
mod simulation;
mod writer;
