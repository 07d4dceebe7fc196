// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! Everything that is generated from the spec.
//!
//! Its descriptions are CommonMark for any reader, and need not suit Rust's lints.
#![allow(
    rustdoc::all,
    clippy::doc_lazy_continuation,
    clippy::doc_overindented_list_items
)]
#![allow(clippy::doc_markdown, clippy::tabs_in_doc_comments)]
pub(crate) mod headers;

pub(crate) mod markers;

pub(crate) mod methods;
mod operations;

pub(crate) mod types;
