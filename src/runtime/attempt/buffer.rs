//! Buffers a response body in memory, up to a size limit.

use bytes::Bytes;
use http::header::TRANSFER_ENCODING;
use reqwest::{Response, Version};

/// A buffer preallocated from `Content-Length`. Reqwest's `bytes()` peaks at twice the body's size.
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    limit: usize,
}

/// The body exceeds the limit, or memory for it cannot be allocated.
pub(crate) struct TooLarge;

impl Buffer {
    pub(in crate::runtime) fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    /// Allocates the `claimed` length, or fails before anything is read if that exceeds the limit.
    pub(crate) fn for_length(claimed: Option<u64>, limit: usize) -> Result<Self, TooLarge> {
        let claimed =
            usize::try_from(claimed.unwrap_or(0)).ok().filter(|&claimed| claimed <= limit);
        let mut buffer = Self::new(limit);
        buffer.bytes.try_reserve_exact(claimed.ok_or(TooLarge)?).map_err(|_| TooLarge)?;
        Ok(buffer)
    }

    /// Appends as much of `chunk` as fits, and fails if that is not all of it.
    pub(crate) fn push(&mut self, chunk: &[u8]) -> Result<(), TooLarge> {
        let length = self.bytes.len();
        let fitting = &chunk[..chunk.len().min(self.limit - length)];
        if length + fitting.len() > self.bytes.capacity() {
            let doubled = length.saturating_mul(2).clamp(length + fitting.len(), self.limit);
            self.bytes.try_reserve_exact(doubled - length).map_err(|_| TooLarge)?;
        }
        self.bytes.extend_from_slice(fitting);
        if fitting.len() == chunk.len() { Ok(()) } else { Err(TooLarge) }
    }

    pub(crate) fn finish(self) -> Bytes {
        self.bytes.into()
    }
}

/// Returns whether the body ends only when the connection closes, so that HTTP cannot detect
/// truncation. Call this before reading the body.
pub(crate) fn is_close_delimited(response: &Response) -> bool {
    response.content_length().is_none()
        && response.version() < Version::HTTP_2
        && !response.headers().contains_key(TRANSFER_ENCODING)
}
