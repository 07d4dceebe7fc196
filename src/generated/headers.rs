// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! The headers that responses declare.
#![allow(deprecated, unused_imports)]
use super::types;
use crate::wire::{Header, Spelling};

/// The policy to show the HTML under.
pub const CONTENT_SECURITY_POLICY: Header<String> = Header::new(
    "Content-Security-Policy",
    Spelling::Plain,
);

/// When to try again, in seconds or as an HTTP-date. On a quota error, the monthly reset.
pub const RETRY_AFTER: Header<String> = Header::new("Retry-After", Spelling::Plain);

/// How many pages the document has.
pub const X_DOCUMENT_PAGE_COUNT: Header<u64> = Header::new(
    "X-Document-Page-Count",
    Spelling::Plain,
);

/// Names this request to the vendor's support.
pub const X_REQUEST_ID: Header<String> = Header::new("X-Request-Id", Spelling::Plain);
