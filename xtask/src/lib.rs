//! The maintainer's tools. `main.rs` is their command line.

pub mod codegen;
pub mod spec;
