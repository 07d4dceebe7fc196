//! Builds the HTTP clients, and stacks the layers that a request goes through.
//!
//! This module configures how connections are opened and reused. It contains no retry logic.

use std::sync::Arc;
use std::time::Duration;

use reqwest_middleware::{ClientWithMiddleware, Middleware};
use url::Url;

use super::base_url::{BaseUrl, is_loopback};
use super::pools::{Pool, Pools};
use super::tls;
#[cfg(feature = "blocking")]
use crate::background::Background;
use crate::error::Error;
use crate::runtime::CallState;

const USER_AGENT: &str = concat!("polipage-rust/", env!("CARGO_PKG_VERSION"));

/// Servers often close a connection after 5 idle seconds. A render sent just then is left in doubt.
const MAX_IDLE: Duration = Duration::from_secs(4);

/// The flow-control window of an HTTP/2 connection. Hyper's 5 MiB allow 100 MB/s at 50 ms, for all
/// calls together. Each call still has its own window of 2 MiB, which bounds the memory.
#[cfg(feature = "http2")]
const CONNECTION_WINDOW: u32 = 256 << 20;

pub(crate) type Configure = dyn Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync;

#[derive(Clone, Copy)]
pub(crate) struct DownloadLimits {
    pub(crate) max_pdf_bytes: usize,
    pub(crate) max_file_bytes: u64,
    /// The minimum download rate, in bytes per second.
    pub(crate) min_rate: u32,
}

pub(crate) struct Settings {
    pub(crate) base_url: BaseUrl,
    pub(crate) downloads: DownloadLimits,
    pub(crate) configure: Vec<Box<Configure>>,
    /// The middleware stack, outermost first.
    pub(crate) middleware: Vec<Arc<dyn Middleware>>,
}

impl Settings {
    fn builder(&self, is_loopback: bool) -> reqwest::ClientBuilder {
        let builder = reqwest::Client::builder().user_agent(USER_AGENT).pool_idle_timeout(MAX_IDLE);
        #[cfg(feature = "http2")]
        let mut builder = builder.http2_initial_connection_window_size(CONNECTION_WINDOW);
        // Another crate may turn on reqwest's HTTP/2, whose errors this one could then not read.
        #[cfg(not(feature = "http2"))]
        let mut builder = builder.http1_only();
        if is_loopback {
            // `HTTP_PROXY` applies even to loopback, and the proxy would see the API key.
            builder = builder.no_proxy();
        }
        // Retries and redirects are disabled last, so no user setting can make reqwest resend a POST.
        self.configure
            .iter()
            .fold(builder, |builder, configure| configure(builder))
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
    }

    fn http_client(&self, is_loopback: bool) -> Result<reqwest::Client, Error> {
        let built = match self.builder(is_loopback).build() {
            // The machine may have no CA bundle, and a plain `http` API needs none.
            Err(_) if self.base_url.as_str().starts_with("http://") => {
                tls::without_roots(self.builder(is_loopback)).build()
            }
            built => built,
        };
        built.map_err(|error| {
            Error::invalid("the HTTP client cannot be built").caused_by_http(error)
        })
    }
}

/// The connections of one runtime.
pub(crate) struct Transport {
    pub(crate) settings: Arc<Settings>,
    /// The plain HTTP client, without middleware.
    pub(crate) http: reqwest::Client,
    pub(crate) api: ClientWithMiddleware,
    pools: Arc<Pools>,
    /// The pools for download links to other origins: first non-loopback hosts, then loopback hosts.
    storage: [Pools; 2],
}

impl Transport {
    pub(super) fn new(settings: Arc<Settings>) -> Result<Arc<Self>, Error> {
        tls::check(settings.base_url.as_str())?;
        let pools_for = |is_loopback, first| {
            let settings = Arc::clone(&settings);
            Pools::new(first, move || settings.http_client(is_loopback))
        };
        let http = settings.http_client(settings.base_url.is_loopback)?;
        let pools = Arc::new(pools_for(settings.base_url.is_loopback, Some(http.clone())));
        let storage = [false, true].map(|is_loopback| pools_for(is_loopback, None));
        let mut middleware = settings.middleware.clone();
        middleware.push(Arc::clone(&pools) as _);
        let api = ClientWithMiddleware::new(http.clone(), middleware);
        Ok(Arc::new(Self { settings, http, api, pools, storage }))
    }

    /// Returns the pool for a download. The link's own host decides whether a proxy applies.
    pub(crate) fn pool_for(&self, link: &Url) -> Result<Arc<Pool>, Error> {
        if link.origin() == self.settings.base_url.origin {
            // This download shares a connection with the renders, so it counts towards their limit.
            return self.pools.acquire();
        }
        self.storage[usize::from(is_loopback(link))].acquire()
    }
}

/// The runtime and connections for blocking calls. They are separate because an async call's
/// connection is driven by that call's runtime, which may be the one that is being blocked.
#[cfg(feature = "blocking")]
pub(crate) struct Blocking {
    pub(crate) runtime: Arc<Background>,
    pub(crate) transport: Arc<Transport>,
}

#[cfg(feature = "blocking")]
impl Blocking {
    pub(super) fn start(like: &Transport) -> Result<Self, Error> {
        let runtime = Background::start("polipage-blocking")
            .map_err(|error| Error::io("Failed to start a thread", error))?;
        Ok(Self {
            runtime: Arc::new(runtime),
            transport: Transport::new(Arc::clone(&like.settings))?,
        })
    }
}

/// A call in progress, with the connections that it uses.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) transport: Arc<Transport>,
    pub(crate) call: Arc<CallState>,
}
