//! A request body in chunks. Large data gets its own chunk, so that the body need not copy it.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

/// A request body. Clones share the bytes, so each attempt can have one.
#[derive(Clone)]
pub(crate) enum Payload {
    Contiguous(Bytes),
    Chunks(VecDeque<Bytes>),
}

impl Payload {
    /// Returns the body as one buffer, which requires a copy if the body is in chunks.
    pub(crate) fn joined(&self) -> Bytes {
        match self {
            Self::Contiguous(bytes) => bytes.clone(),
            Self::Chunks(chunks) => Vec::from_iter(chunks.iter().map(|it| &it[..])).concat().into(),
        }
    }

    pub(in crate::runtime) fn to_body(&self) -> reqwest::Body {
        match self {
            Self::Contiguous(bytes) => bytes.clone().into(),
            Self::Chunks(chunks) => reqwest::Body::wrap(Chunks(chunks.clone())),
        }
    }
}

struct Chunks(VecDeque<Bytes>);

impl Body for Chunks {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(self.0.pop_front().map(|chunk| Ok(Frame::data(chunk))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|chunk| chunk.len() as u64).sum())
    }
}
