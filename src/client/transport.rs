//! Connections, and the middleware in front of them.

use std::sync::Arc;

use reqwest_middleware::{ClientWithMiddleware, Middleware};

use super::base_url::BaseUrl;
#[cfg(feature = "blocking")]
use crate::background::Background;
use crate::error::Error;
use crate::runtime::CallState;

const USER_AGENT: &str = concat!("polipage-rust/", env!("CARGO_PKG_VERSION"));

pub(super) type Configure = dyn Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync;

pub(crate) struct Settings {
    pub(crate) base_url: BaseUrl,
    pub(crate) max_pdf_bytes: usize,
    pub(super) configure: Vec<Box<Configure>>,
    /// Outermost first.
    pub(super) middleware: Vec<Arc<dyn Middleware>>,
}

/// One pool of connections.
pub(crate) struct Transport {
    pub(crate) settings: Arc<Settings>,
    /// With no middleware, for downloads.
    pub(crate) http: reqwest::Client,
    pub(crate) api: ClientWithMiddleware,
}

impl Transport {
    pub(super) fn new(settings: Arc<Settings>) -> Result<Arc<Self>, Error> {
        let mut builder = reqwest::Client::builder().user_agent(USER_AGENT);
        if settings.base_url.is_loopback {
            // `HTTP_PROXY` applies even to loopback, and the proxy would see the key.
            builder = builder.no_proxy();
        }
        // After the user's changes, so that nothing can resend a POST behind the policy's back.
        let http = settings
            .configure
            .iter()
            .fold(builder, |builder, configure| configure(builder))
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|error| {
                Error::invalid("the HTTP client cannot be built").caused_by_http(error)
            })?;
        let api = ClientWithMiddleware::new(http.clone(), settings.middleware.clone());
        Ok(Arc::new(Self { settings, http, api }))
    }
}

/// Blocking calls have their own pool: a connection opened by an async call is driven by that
/// call's runtime, which may be the very one that is being blocked.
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

/// A call under way, with the connections that it uses.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) transport: Arc<Transport>,
    pub(crate) call: Arc<CallState>,
}
