//! Spreads requests over pools of connections, so that none waits for an HTTP/2 stream.
//!
//! A pool has one HTTP/2 connection to a host. A request past the server's limit of streams waits
//! inside hyper while its timeout runs. It then leaves late, times out, and is billed all the same.
//!
//! A pool that has gone silent takes no more requests, since its connection may be dead. It is not
//! closed, so the answers on their way still arrive. Hyper's pings would close it: they read their
//! timer before the socket, and so take a pause of our own process for a dead connection.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use http::Extensions;
use reqwest::{Request, Response, Version};
use reqwest_middleware::{Middleware, Next};
use tokio::time::Instant;

use crate::error::Error;
use crate::runtime::{lock, wrap};

/// The fewest streams that RFC 9113 advises a server to allow. Reqwest does not tell its real limit.
const REQUESTS_PER_POOL: usize = 100;
/// A pool is silent once a request has waited this long, and none has been answered. If the server
/// is only slow, that costs one more connection.
const MAX_SILENCE: Duration = Duration::from_secs(8);

/// A pool of connections. Each request under way holds an `Arc` of it, and that is how they are counted.
pub(crate) struct Pool {
    pub(crate) http: reqwest::Client,
    /// When the first request since the last answer was sent.
    waiting_since: Mutex<Option<Instant>>,
}

impl Pool {
    fn new(http: reqwest::Client) -> Arc<Self> {
        Arc::new(Self { http, waiting_since: Mutex::default() })
    }

    fn is_silent(&self) -> bool {
        lock(&self.waiting_since).is_some_and(|since| since.elapsed() >= MAX_SILENCE)
    }

    pub(crate) async fn send(self: Arc<Self>, request: Request) -> reqwest::Result<Response> {
        lock(&self.waiting_since).get_or_insert_with(Instant::now);
        let mut response = self.http.execute(request).await?;
        *lock(&self.waiting_since) = None;
        // An HTTP/2 stream stays open while its body is read, so the response holds on to its pool.
        if response.version() >= Version::HTTP_2 {
            response.extensions_mut().insert(self);
        }
        Ok(response)
    }
}

type Build = dyn Fn() -> Result<reqwest::Client, Error> + Send + Sync;

/// Those for the API's host are the last middleware, and send the request themselves.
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

    /// The first pool with room for a request, so that the others' connections close when the load falls.
    pub(super) fn with_room(&self) -> Result<Arc<Pool>, Error> {
        let has_room = |pool: &&Arc<Pool>| Arc::strong_count(pool) - 1 < REQUESTS_PER_POOL;
        let mut all = lock(&self.all);
        all.retain(|pool| !pool.is_silent());
        if let Some(pool) = all.iter().find(has_room) {
            return Ok(Arc::clone(pool));
        }
        drop(all);
        // Not under the lock, since this runs the user's `configure_http`.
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
        Ok(self.with_room().map_err(wrap)?.send(request).await?)
    }
}
