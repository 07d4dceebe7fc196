// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! Everything that follows from the spec.
pub(crate) mod methods;
mod operations;

pub(crate) mod types;
