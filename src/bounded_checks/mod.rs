//! Tests of the guarantee that nothing is paid for twice without being reported.
//!
//! `model` tries every order of a few steps on the policy alone. `simulation` runs many random
//! calls through all the real layers. `outage` does both for a batch that waits for the API.
//! `merge` shows that records may be merged in any order. `writer` injects single faults into the
//! ledger's writer. These tests live in the crate because they need its private items.

mod merge;
mod model;
mod outage;
mod setup;
mod simulation;
mod writer;
