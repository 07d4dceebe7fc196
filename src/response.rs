//! A successful response.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde::{Serialize, Serializer};

use crate::runtime::Conventions;
use crate::runtime::policy::Progress;

/// The value that a call returned, with its HTTP response and attempt count. It derefs to the value.
#[derive(Clone)]
pub struct Response<T> {
    pub(crate) value: T,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) progress: Progress,
    pub(crate) conventions: Option<&'static Conventions>,
}

impl<T> Response<T> {
    /// Returns the value, discarding the rest of the response.
    #[must_use]
    pub fn into_inner(self) -> T {
        self.value
    }

    /// Returns how many earlier attempts may have stored, and billed, a document besides this one.
    ///
    /// It is never an undercount, and is 0 for an operation that stores nothing. With a ledger, it includes
    /// earlier calls with the same key. So under [`at_most_once`](crate::Call::at_most_once), which
    /// adds none, a [replay](Self::replayed) may still have some.
    #[must_use]
    pub fn possible_duplicates(&self) -> u32 {
        self.progress.possible_duplicates(true)
    }

    /// Returns whether the [ledger](crate::ledger) knew the key, so that an earlier call's document was
    /// fetched and nothing was rendered. Such a document has no diagnostics.
    #[must_use]
    pub fn replayed(&self) -> bool {
        self.progress.is_replayed
    }

    /// Returns how many attempts the call made on the API, not counting downloads.
    #[must_use]
    pub fn attempts(&self) -> u32 {
        self.progress.attempts
    }

    /// Returns the request id of the last attempt, to quote to the vendor's support.
    #[must_use]
    pub fn request_id(&self) -> Option<&str> {
        self.conventions?.request_id(&self.headers)
    }

    /// Returns the status of the response, which is always 2xx.
    #[must_use]
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// Returns the headers of the response.
    #[must_use]
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// Returns the body as received, even fields that the spec lacks. It may contain a presigned URL.
    #[must_use]
    pub fn raw_body(&self) -> &[u8] {
        &self.body
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Response<U> {
        let Self { value, status, headers, body, progress, conventions } = self;
        Response { value: convert(value), status, headers, body, progress, conventions }
    }
}

impl<T> Deref for Response<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Serializes only the value.
impl<T: Serialize> Serialize for Response<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

// The headers and the raw body are omitted, because either may contain a presigned URL.
impl<T: fmt::Debug> fmt::Debug for Response<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("value", &self.value)
            .field("request_id", &self.request_id())
            .field("attempts", &self.attempts())
            .field("possible_duplicates", &self.possible_duplicates())
            .finish_non_exhaustive()
    }
}
