//! A successful answer.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde::{Serialize, Serializer};

use crate::runtime::Conventions;
use crate::runtime::policy::Progress;

/// What a call returned, and what it took to get it. It derefs to the value.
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
    /// The value alone.
    #[must_use]
    pub fn into_inner(self) -> T {
        self.value
    }

    /// How many earlier attempts may have stored, and billed, a document besides this one.
    ///
    /// It is never an undercount, and is 0 for an operation that stores nothing. With a ledger, it includes
    /// earlier calls with the same key. So under [`at_most_once`](crate::Call::at_most_once), which
    /// adds none, a [replay](Self::replayed) may still have some.
    #[must_use]
    pub fn possible_duplicates(&self) -> u32 {
        self.progress.possible_duplicates(true)
    }

    /// Whether the [ledger](crate::ledger) knew the key, so that an earlier call's document was
    /// fetched and nothing was rendered. Such a document has no diagnostics.
    #[must_use]
    pub fn replayed(&self) -> bool {
        self.progress.is_replayed
    }

    /// How many attempts the call made on the API. A download is not one.
    #[must_use]
    pub fn attempts(&self) -> u32 {
        self.progress.attempts
    }

    /// The id that names the last attempt to the vendor's support.
    #[must_use]
    pub fn request_id(&self) -> Option<&str> {
        self.conventions?.request_id(&self.headers)
    }

    /// The status of the API's answer: some 2xx.
    #[must_use]
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The headers of the API's answer.
    #[must_use]
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The API's answer as it came, with any field that the spec lacks. It may hold a presigned URL.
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

/// As the value alone.
impl<T: Serialize> Serialize for Response<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

// The headers and the raw body stay out: either may hold a presigned URL.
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
