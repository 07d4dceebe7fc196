//! Spreads requests over connection pools, so that no request waits for an HTTP/2 stream.
//!
//! A pool has one HTTP/2 connection to a host. A request over the server's stream limit waits inside
//! hyper while its timeout runs. It is then sent late, times out, and is still billed.
//!
//! An unresponsive pool gets no more requests, since its connection may be dead. It is not closed,
//! so responses in transit still arrive. Hyper's pings would close it: they check their timer before
//! the socket, and so mistake a pause of our own process for a dead connection.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use http::Extensions;
use reqwest::{Request, Response, Version};
use reqwest_middleware::{Middleware, Next};
use tokio::time::Instant;

use crate::error::Error;
use crate::runtime::{lock, wrap};

/// The lowest stream limit that RFC 9113 recommends. Reqwest does not expose the server's real limit.
const REQUESTS_PER_POOL: usize = 100;
/// A pool counts as unresponsive once a request has waited this long with no response to any request.
/// If the server is only slow, the cost is one more connection.
const UNRESPONSIVE_AFTER: Duration = Duration::from_secs(8);

/// A connection pool. Each request in flight holds an `Arc` of it, so the strong count is its load.
pub(crate) struct Pool {
    pub(crate) http: reqwest::Client,
    /// When the first request after the latest response was sent.
    waiting_since: Mutex<Option<Instant>>,
}

impl Pool {
    fn new(http: reqwest::Client) -> Arc<Self> {
        Arc::new(Self { http, waiting_since: Mutex::default() })
    }

    fn is_unresponsive(&self) -> bool {
        lock(&self.waiting_since).is_some_and(|since| since.elapsed() >= UNRESPONSIVE_AFTER)
    }

    pub(crate) async fn send(self: Arc<Self>, request: Request) -> reqwest::Result<Response> {
        lock(&self.waiting_since).get_or_insert_with(Instant::now);
        let mut response = self.http.execute(request).await?;
        *lock(&self.waiting_since) = None;
        // An HTTP/2 stream stays open while its body is read, so the response keeps its pool slot.
        if response.version() >= Version::HTTP_2 {
            response.extensions_mut().insert(self);
        }
        Ok(response)
    }
}

type Build = dyn Fn() -> Result<reqwest::Client, Error> + Send + Sync;

/// A set of pools. The set for the API's host is the last middleware, and sends the request itself.
pub(super) struct Pools {
    all: Mutex<Vec<Arc<Pool>>>,
    build: Box<Build>,
}

impl Pools {
    pub(super) fn new(
        first: Option<reqwest::Client>,
        build: impl Fn() -> Result<reqwest::Client, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { all: Mutex::new(Vec::from_iter(first.map(Pool::new))), build: Box::new(build) }
    }

    /// Returns the first pool with capacity, so that later pools go idle when the load falls.
    pub(super) fn acquire(&self) -> Result<Arc<Pool>, Error> {
        let has_capacity = |pool: &&Arc<Pool>| Arc::strong_count(pool) - 1 < REQUESTS_PER_POOL;
        let mut all = lock(&self.all);
        all.retain(|pool| !pool.is_unresponsive());
        if let Some(pool) = all.iter().find(has_capacity) {
            return Ok(Arc::clone(pool));
        }
        drop(all);
        // The pool is built outside the lock, since building it runs the user's `configure_http`.
        let pool = Pool::new((self.build)()?);
        lock(&self.all).push(Arc::clone(&pool));
        Ok(pool)
    }
}

#[async_trait]
impl Middleware for Pools {
    async fn handle(
        &self,
        request: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        Ok(self.acquire().map_err(wrap)?.send(request).await?)
    }
}
