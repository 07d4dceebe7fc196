//! A request body that asks for permission before it yields its last bytes.
//!
//! Hyper polls for a chunk before it can write it. Over HTTP/2, it polls for the next only once the
//! flow-control window has room for all earlier chunks and one byte of this one. The last two bytes
//! are therefore yielded separately: the last is polled only if all the others fit the window.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

/// The largest body that is not split, since it fits a socket buffer and an initial HTTP/2 window.
const SMALL_BODY: u64 = 16 << 10;
/// How many bytes at the end of a larger body are yielded one at a time.
const SINGLE_BYTES: u64 = 2;

pub(super) struct Watched<MayFinish> {
    body: reqwest::Body,
    /// Bytes that were read from `body` and have not been yielded yet.
    held: Bytes,
    /// How many bytes are left to yield, if the body's length is known.
    remaining: Option<u64>,
    is_large: bool,
    is_sent: bool,
    may_finish: MayFinish,
}

impl<MayFinish: Fn() -> bool> Watched<MayFinish> {
    /// Wraps `body`. `may_finish` is called before the last chunk, and `false` fails the body.
    pub(super) fn new(body: reqwest::Body, may_finish: MayFinish) -> Self {
        let remaining = body.size_hint().exact();
        let is_large = remaining.is_some_and(|length| length > SMALL_BODY);
        Self { body, held: Bytes::new(), remaining, is_large, is_sent: false, may_finish }
    }

    fn next_chunk(&mut self) -> Bytes {
        let mut length = self.held.len() as u64;
        if let Some(remaining) = &mut self.remaining {
            if self.is_large {
                length = length.min(remaining.saturating_sub(SINGLE_BYTES).max(1));
            }
            *remaining = remaining.saturating_sub(length);
        }
        if length == self.held.len() as u64 {
            return std::mem::take(&mut self.held);
        }
        self.held.split_to(length as usize)
    }

    fn yield_frame(&mut self, frame: Frame<Bytes>) -> io::Result<Frame<Bytes>> {
        // If the length is unknown, which only middleware causes, any frame may complete the request.
        let may_be_last = self.remaining.is_none_or(|remaining| remaining == 0);
        if may_be_last && !self.is_sent {
            if !(self.may_finish)() {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            self.is_sent = true;
        }
        Ok(frame)
    }
}

impl<MayFinish: Fn() -> bool + Unpin> Body for Watched<MayFinish> {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.held.is_empty() {
            let Some(frame) = ready!(Pin::new(&mut self.body).poll_frame(context)) else {
                return Poll::Ready(None);
            };
            match frame.map_err(io::Error::other)?.into_data() {
                Ok(data) => self.held = data,
                Err(trailers) => return Poll::Ready(Some(self.yield_frame(trailers))),
            }
        }
        let chunk = self.next_chunk();
        Poll::Ready(Some(self.yield_frame(Frame::data(chunk))))
    }

    fn is_end_stream(&self) -> bool {
        self.held.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.remaining.map_or_else(|| self.body.size_hint(), SizeHint::with_exact)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::task::Waker;

    use super::*;
    use crate::runtime::Payload;

    /// Returns each chunk's length, and how many bytes had been yielded when permission was asked.
    fn send(lengths: &[usize], is_allowed: bool) -> (Vec<usize>, Option<usize>) {
        let payload = match lengths {
            [length] => Payload::Contiguous(vec![0; *length].into()),
            _ => Payload::Chunks(lengths.iter().map(|length| vec![0; *length].into()).collect()),
        };
        let (sent, asked_at) = (Cell::new(0), Cell::new(None));
        let mut body = Watched::new(payload.to_body(), || {
            asked_at.set(Some(sent.get()));
            is_allowed
        });
        let (mut chunks, mut context) = (Vec::new(), Context::from_waker(Waker::noop()));
        while let Poll::Ready(Some(Ok(frame))) = Pin::new(&mut body).poll_frame(&mut context) {
            chunks.push(frame.into_data().unwrap().len());
            sent.set(chunks.iter().sum());
        }
        (chunks, asked_at.get())
    }

    #[test]
    fn body_is_never_completed_without_permission() {
        assert_eq!(send(&[10], true), (vec![10], Some(0)));
        assert_eq!(send(&[10], false), (vec![], Some(0)));
        assert_eq!(send(&[100_000], true), (vec![99_998, 1, 1], Some(99_999)));
        assert_eq!(send(&[100_000], false), (vec![99_998, 1], Some(99_999)));
        assert_eq!(send(&[9, 99_990, 1], true), (vec![9, 99_989, 1, 1], Some(99_999)));
        assert_eq!(send(&[9, 99_961, 30], false), (vec![9, 99_961, 28, 1], Some(99_999)));
    }
}
