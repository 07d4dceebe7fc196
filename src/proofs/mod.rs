//! Evidence for the promise that nothing is paid twice unreported.
//!
//! `model` tries every order of a few steps on the policy alone. `simulation` runs many random
//! calls through all the real layers. `outage` does both for a batch that waits for the API.
//! They live in the crate, since they need its private parts.

mod model;
mod order;
mod outage;
mod simulation;
