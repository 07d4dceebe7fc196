//! Responds from inside the client, since a socket would let a paused clock jump ahead.

use std::future;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use polipage::http::{self, Extensions};
use polipage::reqwest::{Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::{ClientBuilder, async_trait};
use tokio::time::{Instant, sleep};

use super::{Ending, Reply};

/// Maps a request's number and the time since the start to a reply and its latency.
type Server = dyn FnMut(usize, Duration) -> (Reply, Duration) + Send;

#[derive(Clone)]
pub(crate) struct Canned {
    start: Instant,
    server: Arc<Mutex<Server>>,
    seen: Arc<Mutex<Vec<(Duration, Request)>>>,
}

impl Canned {
    /// Plays the replies in order, at once, and the last one from then on.
    pub(crate) fn new(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        Self::serving(move |number, _| {
            (replies[number.min(replies.len() - 1)].clone(), Duration::ZERO)
        })
    }

    pub(crate) fn serving(
        server: impl FnMut(usize, Duration) -> (Reply, Duration) + Send + 'static,
    ) -> Self {
        Self { start: Instant::now(), server: Arc::new(Mutex::new(server)), seen: Arc::default() }
    }

    pub(crate) fn builder(&self) -> ClientBuilder {
        super::builder("http://127.0.0.1:1").middleware(self.clone())
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// When each request came, since the start.
    pub(crate) fn times(&self) -> Vec<Duration> {
        self.seen.lock().unwrap().iter().map(|(time, _)| *time).collect()
    }

    pub(crate) fn each<T>(&self, read: impl Fn(&Request) -> T) -> Vec<T> {
        self.seen.lock().unwrap().iter().map(|(_, request)| read(request)).collect()
    }
}

#[async_trait]
impl Middleware for Canned {
    async fn handle(
        &self,
        request: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let (reply, latency) = {
            let mut seen = self.seen.lock().unwrap();
            seen.push((self.elapsed(), request));
            self.server.lock().unwrap()(seen.len() - 1, self.elapsed())
        };
        match reply.ending {
            Ending::Hang => future::pending().await,
            _ => sleep(latency).await,
        }
        let head = reply
            .headers
            .iter()
            .fold(http::Response::builder(), |head, (name, value)| head.header(name, value));
        Ok(head.status(reply.status).body(reply.body).unwrap().into())
    }
}
