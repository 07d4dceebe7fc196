//! The innermost middleware. It observes whether a request was sent, whatever other layers report.
//!
//! A timeout cannot distinguish a connection that never opened from a slow render. But the server
//! cannot act on an incomplete body, so `watched` checks whether hyper was given the last byte.

use std::sync::{Arc, Mutex};
use std::{error, io, iter};

use async_trait::async_trait;
use http::{Extensions, HeaderValue, Method};
use http_body::Body;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use super::failure::wrap;
use super::watched::Watched;
use crate::error::{Error, ErrorKind};
use crate::runtime::call::operation::{Operation, Stores};
use crate::runtime::policy::{Ending, Outcome, Wire};
use crate::runtime::{IDEMPOTENCY_KEY, lock};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    /// The user's middleware still has the request.
    #[default]
    Unsent,
    /// Reqwest has the request, but has not read all of its body.
    Dispatched,
    Sent,
    /// The request had no effect on the server, and can no longer have one.
    Aborted,
}

#[derive(Debug, Default)]
struct Seen {
    stage: Stage,
    status: Option<u16>,
    /// The status of the last request that middleware made for itself.
    other_status: Option<u16>,
    /// Whether one of the middleware's own requests could be a rebuilt copy of this request.
    has_lookalike: bool,
}

/// The send state of one attempt. It is tracked only for operations that may store a document.
#[derive(Debug)]
pub(in crate::runtime) struct SendState {
    method: Method,
    path: &'static str,
    key: Option<HeaderValue>,
    is_deduplicated: bool,
    body_length: Option<usize>,
    seen: Mutex<Seen>,
}

/// The current attempt's send state, if tracked. It is passed in `Extensions` with every attempt.
#[derive(Clone)]
pub(in crate::runtime) struct CurrentSendState(pub(in crate::runtime) Option<Arc<SendState>>);

impl SendState {
    pub(in crate::runtime) fn of(request: &Request, operation: &Operation) -> Arc<Self> {
        Arc::new(Self {
            method: request.method().clone(),
            path: operation.path.split('?').next().unwrap_or_default(),
            is_deduplicated: operation.stores == Stores::OnceForEachKey,
            key: request.headers().get(IDEMPOTENCY_KEY).cloned(),
            body_length: body_length(request),
            seen: Mutex::default(),
        })
    }

    /// Ends the attempt and returns its outcome. `status` is the one that middleware returned.
    ///
    /// A request that is not completely sent by now is prevented from completing. Dropping reqwest's
    /// future is not enough for that, since the connection's task may already own the request.
    pub(in crate::runtime) fn conclude(&self, status: Option<u16>, ending: Ending) -> Outcome {
        let mut seen = lock(&self.seen);
        if seen.stage != Stage::Sent {
            seen.stage = Stage::Aborted;
        }
        let wire = match (seen.stage, seen.status) {
            (Stage::Sent, Some(status @ 200..=299)) => Wire::Responded(status),
            // Even if the original request failed, its rebuilt copy may have stored a document.
            _ if seen.has_lookalike => Wire::NoResponse,
            (Stage::Sent, Some(status)) => Wire::Responded(status),
            (Stage::Sent, None) => Wire::NoResponse,
            _ => Wire::NotSent,
        };
        let is_others_error = status == seen.other_status && ending != Ending::Success;
        let synthetic_status = status.filter(|_| status != seen.status && !is_others_error);
        Outcome { wire, synthetic_status, is_deduplicated: self.is_deduplicated, ending }
    }

    /// Returns whether `request` is the attempt's own, rather than one that middleware makes for
    /// itself. Middleware may have changed its host, path or headers.
    fn is_for(&self, request: &Request) -> bool {
        if self.has_key(request) && !request.method().is_safe() {
            return true;
        }
        let mut segments = request.url().path().rsplit('/');
        let has_path = self.path.rsplit('/').filter(|part| !part.is_empty()).all(|part| {
            segments.next().is_some_and(|segment| segment == part || part.contains('{'))
        });
        has_path && !self.path.is_empty() && request.method() == self.method
    }

    fn has_key(&self, request: &Request) -> bool {
        self.key.is_some() && request.headers().get(IDEMPOTENCY_KEY) == self.key.as_ref()
    }

    /// Returns whether `request` could be the attempt's own, changed too much for `is_for` to match.
    fn looks_like(&self, request: &Request) -> bool {
        request.method() == self.method && body_length(request) == self.body_length
    }

    /// Returns whether `request` could store a document without the key that the API deduplicates on.
    fn escapes_deduplication(&self, request: &Request) -> bool {
        self.is_deduplicated
            && !self.has_key(request)
            && (self.is_for(request) || self.looks_like(request))
    }

    /// Marks the request as sent, or returns `false` if its attempt has already ended.
    fn mark_sent(&self) -> bool {
        self.advance(Stage::Dispatched, Stage::Sent)
    }

    /// Moves to the stage `to` if the current stage is `from`, and returns whether it moved.
    fn advance(&self, from: Stage, to: Stage) -> bool {
        let mut seen = lock(&self.seen);
        let is_due = seen.stage == from;
        if is_due {
            seen.stage = to;
        }
        is_due
    }
}

fn body_length(request: &Request) -> Option<usize> {
    Some(request.body()?.as_bytes()?.len())
}

pub(crate) struct Dispatch;

#[async_trait]
impl Middleware for Dispatch {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        match extensions.get().cloned() {
            Some(CurrentSendState(None)) => next.run(request, extensions).await,
            Some(CurrentSendState(Some(it))) if it.escapes_deduplication(&request) => {
                let message = "middleware changed the `Idempotency-Key`, which could bill twice";
                Err(wrap(Error::new(ErrorKind::Middleware, message)))
            }
            Some(CurrentSendState(Some(send_state))) if send_state.is_for(&request) => {
                send_watched(send_state, request, extensions, next).await
            }
            Some(CurrentSendState(Some(send_state))) => {
                send_other(&send_state, request, extensions, next).await
            }
            None if is_never_billed(&request) => next.run(request, extensions).await,
            None => {
                let message = "middleware must pass on the `Extensions` that it was given";
                Err(wrap(Error::new(ErrorKind::Middleware, message)))
            }
        }
    }
}

/// Returns whether `request` is safe, or is a POST with no idempotency key and so not one of ours.
fn is_never_billed(request: &Request) -> bool {
    request.method().is_safe()
        || (request.method() == Method::POST && !request.headers().contains_key(IDEMPOTENCY_KEY))
}

async fn send_watched(
    send_state: Arc<SendState>,
    mut request: Request,
    extensions: &mut Extensions,
    next: Next<'_>,
) -> reqwest_middleware::Result<Response> {
    if !send_state.advance(Stage::Unsent, Stage::Dispatched) {
        let message = "middleware sent a POST a second time, which could bill twice";
        let error = Error::new(ErrorKind::Middleware, message);
        return Err(wrap(error.hint("leave retries to `RetryPolicy`")));
    }
    match request.body_mut().take().filter(|body| !body.is_end_stream()) {
        Some(body) => {
            let send_state = Arc::clone(&send_state);
            let watched = Watched::new(body, move || send_state.mark_sent());
            *request.body_mut() = Some(reqwest::Body::wrap(watched));
        }
        // With no body, the server can act on the headers alone, so the request counts as sent.
        None => _ = send_state.mark_sent(),
    }

    let result = next.run(request, extensions).await;
    let mut seen = lock(&send_state.seen);
    match &result {
        Ok(response) => {
            seen.status = Some(response.status().as_u16());
            if response.status().is_success() {
                seen.stage = Stage::Sent;
            }
        }
        Err(reqwest_middleware::Error::Reqwest(error)) if proves_not_sent(error) => {
            seen.stage = Stage::Aborted;
        }
        Err(_) => {}
    }
    result
}

/// Sends a request that middleware makes for itself, such as a token request.
async fn send_other(
    send_state: &SendState,
    request: Request,
    extensions: &mut Extensions,
    next: Next<'_>,
) -> reqwest_middleware::Result<Response> {
    lock(&send_state.seen).has_lookalike |= send_state.looks_like(&request);
    let response = next.run(request, extensions).await?;
    lock(&send_state.seen).other_status = Some(response.status().as_u16());
    Ok(response)
}

/// Returns whether the error proves that the server did not act on the request.
fn proves_not_sent(error: &reqwest::Error) -> bool {
    let mut causes =
        iter::successors(Some(error as &(dyn error::Error + 'static)), |error| error.source());
    // The socket rejected the rest of an HTTP/1 request. Hyper has no method to detect this, so we
    // match its message. If the message changes, such requests are only treated as in doubt.
    let was_cut_off = |cause: &(dyn error::Error + 'static)| {
        cause.source().is_some_and(|source| source.is::<io::Error>())
            && cause.to_string() == "error writing a body to connection"
    };
    // h2 reports the server's GOAWAY only on the streams that the server did not process. Any other
    // stream that fails does so with the I/O error of the closing socket.
    #[cfg(feature = "http2")]
    if causes.clone().filter_map(|cause| cause.downcast_ref::<h2::Error>()).any(|h2| {
        h2.is_remote() && (h2.is_go_away() || h2.reason() == Some(h2::Reason::REFUSED_STREAM))
    }) {
        return true;
    }
    error.is_connect() || causes.any(was_cut_off)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dispatched() -> Arc<SendState> {
        let request = Request::new(Method::POST, "http://127.0.0.1/".parse().unwrap());
        let (stores, credentials) = (Stores::EachTime, crate::runtime::Credentials::Bearer);
        let operation = Operation { id: "", path: "/", stores, credentials, replay: None };
        let send_state = SendState::of(&request, &operation);
        send_state.advance(Stage::Unsent, Stage::Dispatched);
        send_state
    }

    #[test]
    fn request_is_not_sent_exactly_if_its_last_chunk_is_withheld() {
        let early = dispatched();
        assert!(early.mark_sent());
        assert_eq!(early.conclude(None, Ending::Lost).wire, Wire::NoResponse);

        let late = dispatched();
        assert_eq!(late.conclude(None, Ending::Lost).wire, Wire::NotSent);
        assert!(!late.mark_sent());
    }
}
