//! The maintainer's tools, on edited copies of the real spec.

mod api_diff;
mod codegen;
mod constructs;
mod drift;
mod fuzz;
mod invariants;
mod layers;
mod refusals;
mod released;
mod support;
