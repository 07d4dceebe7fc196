//! A simulated network, gateway and API, and simulated user middleware in front of them.

use std::future::{self, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use http::{Extensions, Method};
use http_body::Body;
use reqwest::{Request, Response};
use reqwest_middleware::{Error as Failure, Middleware, Next, Result};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::deduplicating::DEDUPLICATE;
use super::liveness::Liveness;
use super::rng::SharedRng;
use crate::error::Error;
use crate::runtime::lock;

/// The header that carries the call's number or, in a simulation of folders, the process's number.
pub(super) const CALL: &str = "x-call";

/// A render request that reached the server completely.
#[derive(Clone, Debug)]
pub(super) struct Arrival {
    pub(super) call: usize,
    pub(super) key: String,
    /// When the request was handed to the network.
    pub(super) sent_at: Instant,
    pub(super) at: Instant,
    pub(super) is_stored: bool,
    /// Whether the client received a response that shows that nothing was stored.
    pub(super) is_refused: bool,
    /// Whether the server responds with the document's id, provided that the client waits for it.
    pub(super) has_response: bool,
}

pub(super) struct Server {
    pub(super) rng: SharedRng,
    /// The rarity of faults: on average, one render in this many fails.
    pub(super) fault_rate: u64,
    pub(super) arrivals: Arc<Mutex<Vec<Arrival>>>,
    /// The state of the calling process, if that process may freeze or die.
    pub(super) liveness: Option<Liveness>,
}

pub(in crate::bounded_checks) fn response(status: u16, body: impl ToString) -> Result<Response> {
    Ok(http::Response::builder().status(status).body(body.to_string()).unwrap().into())
}

pub(in crate::bounded_checks) fn refusal(status: u16, code: &str) -> Result<Response> {
    response(status, json!({ "error": code }))
}

pub(in crate::bounded_checks) fn lost() -> Result<Response> {
    Err(Failure::middleware(Error::network()))
}

pub(in crate::bounded_checks) fn document(id: &str) -> Result<Response> {
    let time = "2026-01-01T00:00:00.000Z";
    let document = json!({
        "documentId": id, "organizationId": "o", "environment": "sandbox", "format": "A4",
        "createdAt": time, "expiresAt": time, "pageCount": 1, "sizeBytes": 1, "presignedPdfUrl": "",
    });
    response(200, document)
}

#[async_trait]
impl Middleware for Server {
    async fn handle(
        &self,
        mut request: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> Result<Response> {
        let sent_at = Instant::now();
        sleep(self.rng.time(50)).await;
        if let Some(liveness) = &self.liveness {
            // The process freezes between its claim and its send, for longer than its lease.
            if self.rng.one_in(8) {
                liveness.freeze(Duration::from_secs(3 + self.rng.below(10)));
            }
            liveness.wait_until_it_runs().await;
        }
        if self.rng.one_in(self.fault_rate * 4) {
            return lost();
        }
        if request.method() == Method::GET {
            return document(request.url().path().rsplit('/').next().unwrap());
        }
        let mut body = request.body_mut().take().unwrap();
        while let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
            frame?;
        }
        let header = |name: &str| request.headers()[name].to_str().unwrap();
        let deduplicates = request.headers().contains_key(DEDUPLICATE);
        let call = header(CALL).parse().unwrap();
        self.render(call, header("idempotency-key"), deduplicates, sent_at).await
    }
}

impl Server {
    async fn render(
        &self,
        call: usize,
        key: &str,
        deduplicates: bool,
        sent_at: Instant,
    ) -> Result<Response> {
        let number = lock(&self.arrivals).len();
        let is_earlier = |it: &Arrival| deduplicates && it.call == call && it.is_stored;
        let earlier = lock(&self.arrivals).iter().position(is_earlier);
        let fault = self.rng.one_in(self.fault_rate).then(|| self.rng.below(12));
        let (is_stored, reply) = match fault {
            None => (true, Some(document(&format!("doc_{}", earlier.unwrap_or(number))))),
            Some(0 | 1) => (false, Some(refusal(429, "RATE_LIMIT_EXCEEDED"))),
            Some(2) => (false, Some(refusal(400, "TEMPLATE_ERROR"))),
            Some(3) => (false, Some(refusal(503, "PUBLISH_IN_PROGRESS"))),
            Some(4) => (false, Some(lost())),
            Some(5) => (true, Some(lost())),
            Some(6) => (true, Some(refusal(500, "STORAGE_ERROR"))),
            Some(7) => (true, Some(response(408, "<html>"))),
            Some(8) => (true, Some(response(499, "<html>"))),
            Some(9) => (true, Some(response(504, "<html>"))),
            Some(10) => (true, Some(response(200, "<html>"))),
            Some(_) => (true, None),
        };
        lock(&self.arrivals).push(Arrival {
            call,
            key: key.to_owned(),
            sent_at,
            at: Instant::now(),
            is_stored: is_stored && earlier.is_none(),
            is_refused: false,
            has_response: fault.is_none(),
        });
        let Some(reply) = reply else { return future::pending().await };
        sleep(self.rng.time(2000)).await;
        lock(&self.arrivals)[number].is_refused = matches!(fault, Some(0..=2));
        reply
    }
}

/// Middleware that randomly fakes a 429, fetches a token, retries or delays, as users' may.
pub(super) struct FaultyMiddleware(pub(super) SharedRng);

#[async_trait]
impl Middleware for FaultyMiddleware {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response> {
        match self.0.below(20) {
            0 => refusal(429, "RATE_LIMIT_EXCEEDED"),
            1 => {
                _ = timeout(self.0.time(2000), next.run(request, extensions)).await;
                refusal(429, "RATE_LIMIT_EXCEEDED")
            }
            2 => {
                let token = Request::new(Method::GET, request.url().join("/token").unwrap());
                next.clone().run(token, extensions).await?;
                next.run(request, extensions).await
            }
            3 => match next.clone().run(request.try_clone().unwrap(), extensions).await {
                Err(_) => next.run(request, extensions).await,
                response => response,
            },
            4 => {
                sleep(self.0.time(2000)).await;
                next.run(request, extensions).await
            }
            _ => next.run(request, extensions).await,
        }
    }
}
