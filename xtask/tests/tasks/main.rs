//! The maintainer's tools, on edited copies of the real spec.

mod codegen;
mod invariants;
mod support;
