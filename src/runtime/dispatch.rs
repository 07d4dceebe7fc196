//! The last layer before reqwest: it knows whether a POST has left.
//!
//! A timer can't tell a connection that never opened from a slow render. The body can: the server
//! can do nothing without it, and hyper asks for it only once there is a connection to write it to.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use async_trait::async_trait;
use bytes::Bytes;
use http::Extensions;
use http_body::{Body, Frame, SizeHint};
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use super::{Current, lock, wrap};
use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unsent,
    Dispatched,
    Left,
    Withdrawn,
}

/// How far one attempt of a POST has come.
#[derive(Clone, Debug, Default)]
pub(super) struct Departure(Arc<Mutex<Stage>>);

impl Departure {
    /// Makes sure that the request never leaves, and says whether that was still possible.
    ///
    /// Dropping reqwest's future is not enough: the connection's task may hold the request already.
    pub(super) fn withdraw(&self) -> bool {
        self.advance(Stage::Withdrawn, |stage| stage != Stage::Left)
    }

    fn advance(&self, to: Stage, is_allowed_from: impl FnOnce(Stage) -> bool) -> bool {
        let mut stage = lock(&self.0);
        let is_allowed = is_allowed_from(*stage);
        if is_allowed {
            *stage = to;
        }
        is_allowed
    }

    fn leave(&self) -> bool {
        self.advance(Stage::Left, |stage| stage != Stage::Withdrawn)
    }
}

pub(crate) struct Dispatch;

#[async_trait]
impl Middleware for Dispatch {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        if let Some(departure) = Current::of(extensions).map_err(wrap)?.departure.clone() {
            if !departure.advance(Stage::Dispatched, |stage| stage == Stage::Unsent) {
                let message = "middleware sent a POST a second time, which could bill twice";
                let error = Error::new(ErrorKind::Middleware, message);
                return Err(wrap(error.hint("leave retries to `RetryPolicy`")));
            }
            match request.body_mut().take().filter(|body| !body.is_end_stream()) {
                Some(body) => {
                    *request.body_mut() = Some(reqwest::Body::wrap(Watched { body, departure }))
                }
                // With no body to watch, the head alone may be acted on.
                None => _ = departure.leave(),
            }
        }
        next.run(request, extensions).await
    }
}

struct Watched {
    body: reqwest::Body,
    departure: Departure,
}

impl Body for Watched {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if !self.departure.leave() {
            return Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into())));
        }
        Pin::new(&mut self.body).poll_frame(context).map_err(io::Error::other)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;

    fn poll(departure: &Departure) -> bool {
        let mut body = Watched { body: "{}".into(), departure: departure.clone() };
        matches!(
            Pin::new(&mut body).poll_frame(&mut Context::from_waker(Waker::noop())),
            Poll::Ready(Some(Ok(_)))
        )
    }

    #[test]
    fn withdrawn_body_is_never_given_out() {
        let departure = Departure::default();
        assert!(departure.withdraw());
        assert!(!poll(&departure));
    }

    #[test]
    fn body_given_out_cannot_be_withdrawn() {
        let departure = Departure::default();
        assert!(poll(&departure));
        assert!(!departure.withdraw());
    }
}
