//! The maintainer's tools. `main.rs` is their command line.

pub mod api_diff;
pub mod codegen;
pub mod drift;
pub mod git;
pub mod judge;
mod model;
mod names;
pub mod release;
pub mod spec;
pub mod trial;
