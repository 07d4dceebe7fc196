//! The last layer before reqwest: it knows what became of a POST, whatever middleware reports.
//!
//! A timer can't tell a connection that never opened from a slow render. The body can: the server
//! can do nothing without it, and hyper asks for it only once there is a connection to write it to.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::{io, mem};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Extensions, StatusCode};
use http_body::{Body, Frame, SizeHint};
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use super::effect::{Effect, proves_not_sent};
use super::{Current, lock, wrap};
use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unsent,
    Dispatched,
    Left,
    Answered(StatusCode),
    /// It did nothing, and never will.
    Withdrawn,
}

/// How far one attempt of a POST has come.
#[derive(Clone, Debug, Default)]
pub(super) struct Departure(Arc<Mutex<Stage>>);

impl Departure {
    /// Ends the attempt, whose error has the API's `code` if any. A request that has not left never will.
    ///
    /// Dropping reqwest's future is not enough: the connection's task may hold the request already.
    pub(super) fn conclude(&self, code: Option<&str>) -> Effect {
        self.advance(Stage::Withdrawn, &[Stage::Unsent, Stage::Dispatched]);
        match *lock(&self.0) {
            Stage::Left => Effect::Unknown,
            Stage::Answered(status) => Effect::of_answer(status, code),
            _ => Effect::NotSent,
        }
    }

    /// Moves on if the stage is one of `from`, and returns the stage that it was.
    fn advance(&self, to: Stage, from: &[Stage]) -> Stage {
        let mut stage = lock(&self.0);
        if from.contains(&stage) { mem::replace(&mut stage, to) } else { *stage }
    }

    fn leave(&self) -> bool {
        self.advance(Stage::Left, &[Stage::Dispatched]) != Stage::Withdrawn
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
        let Some(departure) = Current::of(extensions).map_err(wrap)?.departure.clone() else {
            return next.run(request, extensions).await;
        };
        if departure.advance(Stage::Dispatched, &[Stage::Unsent]) != Stage::Unsent {
            let message = "middleware sent a POST a second time, which could bill twice";
            let error = Error::new(ErrorKind::Middleware, message);
            return Err(wrap(error.hint("leave retries to `RetryPolicy`")));
        }
        match request.body_mut().take().filter(|body| !body.is_end_stream()) {
            Some(body) => {
                let watched = Watched { body, departure: departure.clone() };
                *request.body_mut() = Some(reqwest::Body::wrap(watched));
            }
            // With no body to watch, the head alone may be acted on.
            None => _ = departure.leave(),
        }

        let result = next.run(request, extensions).await;
        let ending = match &result {
            Ok(response) => Stage::Answered(response.status()),
            Err(reqwest_middleware::Error::Reqwest(error)) if proves_not_sent(error) => {
                Stage::Withdrawn
            }
            Err(_) => return result,
        };
        departure.advance(ending, &[Stage::Dispatched, Stage::Left]);
        result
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
        let departure = Departure(Arc::new(Mutex::new(Stage::Dispatched)));
        assert_eq!(departure.conclude(None), Effect::NotSent);
        assert!(!poll(&departure));
    }

    #[test]
    fn body_given_out_cannot_be_withdrawn() {
        let departure = Departure(Arc::new(Mutex::new(Stage::Dispatched)));
        assert!(poll(&departure));
        assert_eq!(departure.conclude(None), Effect::Unknown);
    }
}
