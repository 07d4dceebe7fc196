//! A client of another API, on polipage's runtime. Start with `Client::builder()`.
#![allow(dead_code, unused_imports, unused_macros)]
#![deny(warnings)]

#[rustfmt::skip]
mod generated;

pub mod types {
    pub use crate::generated::types::*;
    pub use crate::wire::{Blob, Data, Html, MetadataValue, PresignedUrl};
}

pub mod headers {
    pub use crate::generated::headers::*;
    pub use crate::wire::Header;
}

pub mod operations {
    pub use crate::generated::markers::*;
}

/// A stub, since only Poli Page's renders have diagnostics.
mod render {
    pub(crate) fn count_diagnostics(_: &dyn std::any::Any) -> usize {
        0
    }
}

pub use builder::ClientBuilder;
pub use client::{Call, Client, Leftovers, Pending, Unrecorded};
pub use error::{Error, ErrorKind};
pub use response::Response;
pub use runtime::{FinishEvent, Pacing, RequestEvent, ResponseEvent, RetryEvent, RetryPolicy};
pub use {bytes::Bytes, chrono, serde_json};
