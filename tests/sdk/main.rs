//! The SDK through its public API, against servers on loopback.

#[path = "../../examples/axum/app.rs"]
mod app;
mod bad_input;
mod bad_responses;
mod batch;
#[cfg(feature = "blocking")]
mod blocking;
mod causes;
mod combinations;
mod connections;
mod contract;
mod data;
mod download_limits;
mod downloads;
mod duplicates;
mod ecosystem;
mod extras;
mod fake;
mod guard;
mod http2;
mod http2_limits;
mod idempotency;
mod ledger;
mod operations;
mod pacing;
mod project;
mod records;
mod retries;
mod secrets;
mod service;
mod simulation;
mod strict;
mod stubs;
mod support;
mod templates;
mod tenants;
mod timing;
mod tls;
mod warnings;
mod web;
