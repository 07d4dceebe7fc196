#![doc = include_str!("manual/links.md")]
#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod background;
pub mod batch;
mod binding;
#[cfg(test)]
mod bounded_checks;
mod builder;
mod client;
mod download;
mod error;
mod from_env;
#[rustfmt::skip]
mod generated;
mod helpers;
pub mod ledger;
// One of the manual's examples needs the `blocking` feature, so its doctests need it too.
#[cfg(all(doc, any(feature = "blocking", not(doctest))))]
pub mod manual;
pub mod project;
mod render;
mod response;
mod runtime;
mod template;
#[cfg(feature = "testing")]
#[allow(deprecated, reason = "the fake serves all that the spec has")]
pub mod testing;
#[cfg(feature = "axum")]
mod web;
mod wire;

/// The types that the API sends and receives, generated from the spec.
///
/// They are forward compatible with a newer API. Structs are non-exhaustive, so build a request with
/// `new` and `with_*`, which replaces a field's entire value. Enums preserve an unknown value:
/// `as_str` reads it, and `From<&str>` sends it.
pub mod types {
    pub use crate::generated::types::*;
    pub use crate::wire::{Blob, Html, MetadataValue, PresignedUrl};
}

/// The response headers that the spec declares, for [`Response::header`] and [`Error::header`].
pub mod headers {
    pub use crate::generated::headers::*;
    pub use crate::wire::Header;
}

/// A marker type for each operation, used as the last type parameter of its [`Call`].
pub mod operations {
    pub use crate::generated::markers::*;
}

/// Internals for the `polipage` command. Like every hidden item, they may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::runtime::json::JsonLevel;
    #[cfg(feature = "postgres")]
    pub use crate::runtime::ledger::sql::UrlParts;
}

pub use binding::RawResponse;
pub use builder::ClientBuilder;
pub use bytes::Bytes;
pub use client::{Call, Client, Leftovers, Pending, Unrecorded};
#[cfg(feature = "blocking")]
pub use download::PdfReader;
pub use download::{Download, PdfStream};
pub use error::{Error, ErrorKind};
pub use futures_util::Stream;
pub use helpers::Pdf;
pub use response::Response;
pub use runtime::{FinishEvent, Pacing, RequestEvent, ResponseEvent, RetryEvent, RetryPolicy};
#[cfg(feature = "schemars")]
pub use schemars;
pub use template::Template;
pub use tokio_util::sync::CancellationToken;
#[cfg(feature = "axum")]
pub use web::PdfResponse;
pub use wire::Data;
pub use {async_trait::async_trait, chrono, http, reqwest, reqwest_middleware, serde_json};
