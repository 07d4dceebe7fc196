//! Spreads requests over pools of connections, so that none waits for an HTTP/2 stream.
//!
//! A pool has one HTTP/2 connection to a host. A request past the server's limit of streams waits
//! inside hyper while its timeout runs. It then leaves late, times out, and is billed all the same.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use http::Extensions;
use reqwest::{Request, Response, Version};
use reqwest_middleware::{Middleware, Next};

use crate::error::Error;
use crate::runtime::{lock, wrap};

/// The fewest streams that RFC 9113 advises a server to allow. Reqwest does not tell its real limit.
const REQUESTS_PER_POOL: usize = 100;

/// A pool of connections. Each request under way holds a clone, and that is how they are counted.
pub(crate) type Pool = Arc<reqwest::Client>;

type Build = dyn Fn() -> Result<reqwest::Client, Error> + Send + Sync;

/// The pools for the API's host. It is the last middleware, and sends the request itself.
pub(super) struct Pools {
    all: Mutex<Vec<Pool>>,
    build: Box<Build>,
}

impl Pools {
    pub(super) fn new(
        first: reqwest::Client,
        build: impl Fn() -> Result<reqwest::Client, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { all: Mutex::new(vec![Arc::new(first)]), build: Box::new(build) }
    }

    /// The first pool with room for a request, so that the others' connections close when the load falls.
    pub(super) fn with_room(&self) -> Result<Pool, Error> {
        let has_room = |pool: &&Pool| Arc::strong_count(pool) - 1 < REQUESTS_PER_POOL;
        if let Some(pool) = lock(&self.all).iter().find(has_room) {
            return Ok(Arc::clone(pool));
        }
        // Not under the lock, since this runs the user's `configure_http`.
        let pool = Arc::new((self.build)()?);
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
        let pool = self.with_room().map_err(wrap)?;
        let response = pool.execute(request).await?;
        Ok(counted_in(pool, response))
    }
}

/// An HTTP/2 stream stays open while its body is read, so the response holds on to its pool.
pub(crate) fn counted_in(pool: Pool, mut response: Response) -> Response {
    if response.version() >= Version::HTTP_2 {
        response.extensions_mut().insert(pool);
    }
    response
}
