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
    Whole(Bytes),
    Pieces(VecDeque<Bytes>),
}

impl Payload {
    /// Returns the body as one buffer, which requires a copy if the body is in chunks.
    pub(crate) fn joined(&self) -> Bytes {
        match self {
            Self::Whole(bytes) => bytes.clone(),
            Self::Pieces(pieces) => Vec::from_iter(pieces.iter().map(|it| &it[..])).concat().into(),
        }
    }

    pub(in crate::runtime) fn to_body(&self) -> reqwest::Body {
        match self {
            Self::Whole(bytes) => bytes.clone().into(),
            Self::Pieces(pieces) => reqwest::Body::wrap(Pieces(pieces.clone())),
        }
    }
}

struct Pieces(VecDeque<Bytes>);

impl Body for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(self.0.pop_front().map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|piece| piece.len() as u64).sum())
    }
}
