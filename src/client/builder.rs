//! The options of a client.

use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fmt};

use http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest_middleware::Middleware;

use super::base_url::BaseUrl;
use super::transport::{Configure, Settings};
use super::{Client, Shared, Transport};
use crate::error::Error;
use crate::generated::methods::DEFAULT_BASE_URL;
use crate::ledger::{Claims, Fence, Keeper, Ledger};
use crate::runtime::{
    ApiKey, Attempt, Budget, CallOptions, Dispatch, Hooks, IDEMPOTENCY_KEY, Pacer, Pacing,
    RequestEvent, Retry, RetryEvent, RetryPolicy,
};

/// The options of a [`Client`]. Only the API key is required, and [`build`](Self::build) checks them all.
#[must_use]
pub struct ClientBuilder {
    api_key: String,
    base_url: String,
    allow_http: bool,
    call_options: CallOptions,
    retry_budget: Option<u32>,
    pacing: Option<Pacing>,
    ledger: Option<Ledger>,
    max_response_bytes: usize,
    max_pdf_bytes: usize,
    headers: Vec<(String, String)>,
    hooks: Hooks,
    middleware: Vec<Arc<dyn Middleware>>,
    configure: Vec<Box<Configure>>,
}

impl Default for ClientBuilder {
    fn default() -> Self {
        Self {
            api_key: String::new(),
            base_url: DEFAULT_BASE_URL.to_owned(),
            allow_http: false,
            call_options: CallOptions::default(),
            retry_budget: None,
            pacing: None,
            ledger: None,
            max_response_bytes: 256 << 20,
            max_pdf_bytes: 1 << 30,
            headers: Vec::new(),
            hooks: Hooks::default(),
            middleware: Vec::new(),
            configure: Vec::new(),
        }
    }
}

impl ClientBuilder {
    /// Starts from `POLI_PAGE_API_KEY` and, if it is set and not empty, `POLI_PAGE_BASE_URL`.
    pub fn from_env() -> Self {
        let read = |name| env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
        let builder = Self::default().api_key(read("POLI_PAGE_API_KEY"));
        match read("POLI_PAGE_BASE_URL") {
            url if url.trim().is_empty() => builder,
            url => builder.base_url(url),
        }
    }

    /// The API key. Space and line ends around it are trimmed.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.api_key = key.into();
        self
    }

    /// Where the API is, `https://api.poli.page` by default. It may have a path, as behind a gateway.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = url.into();
        self
    }

    /// Allows a plain `http` base URL off loopback, where anyone on the way can read the API key.
    pub fn allow_http(mut self, allow: bool) -> Self {
        self.allow_http = allow;
        self
    }

    /// Bounds each attempt, from connecting to the last byte, and each download. The default is 60 s.
    ///
    /// A render that times out may still be stored and billed, so a short timeout makes duplicates.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.call_options.timeout = timeout;
        self
    }

    /// Bounds each whole call, with its retries, waits and download. By default nothing does.
    ///
    /// A wait that would pass it is not started: the call returns its last error at once.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.call_options.deadline = Some(deadline);
        self
    }

    /// Which failures are retried, how often, and after what wait.
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.call_options.retry = policy;
        self
    }

    /// Lets all calls together make only so many retries, so that an outage does not triple the load.
    ///
    /// Five successes earn one retry back. 100 suits most services; by default there is no budget.
    pub fn retry_budget(mut self, retries: u32) -> Self {
        self.retry_budget = Some(retries);
        self
    }

    /// Makes calls wait for the API's rate limit rather than fail on it. By default they are not paced.
    pub fn pacing(mut self, pacing: Pacing) -> Self {
        self.pacing = Some(pacing);
        self
    }

    /// Makes renders with the same idempotency key and input give the same document. See [`ledger`](crate::ledger).
    pub fn ledger(mut self, ledger: Ledger) -> Self {
        self.ledger = Some(ledger);
        self
    }

    /// The largest answer of the API to read, 256 MiB by default.
    pub fn max_response_bytes(mut self, limit: usize) -> Self {
        self.max_response_bytes = limit;
        self
    }

    /// The largest PDF to hold in memory, 1 GiB by default. Streams and files have no limit.
    pub fn max_pdf_bytes(mut self, limit: usize) -> Self {
        self.max_pdf_bytes = limit;
        self
    }

    /// Adds a header to every request to the API. Downloads go elsewhere, and don't get it.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Calls `hook` before each attempt on the API. If it panics, the call goes on.
    pub fn on_request(mut self, hook: impl Fn(&RequestEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.on_request.push(Box::new(hook));
        self
    }

    /// Calls `hook` before each wait for a retry. If it panics, the call goes on.
    pub fn on_retry(mut self, hook: impl Fn(&RetryEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.on_retry.push(Box::new(hook));
        self
    }

    /// Runs `middleware` inside each attempt on the API, after any that was added before.
    ///
    /// It sees the request as it will be sent, API key included. It may send a POST only once.
    pub fn middleware(mut self, middleware: impl Middleware) -> Self {
        self.middleware.push(Arc::new(middleware));
        self
    }

    /// Adjusts the HTTP client, for a proxy or other root certificates. This applies to downloads too.
    ///
    /// Reqwest's own retries and redirects stay off, since either can resend a render. `configure`
    /// runs once, and once more at the first blocking call.
    pub fn configure_http(
        mut self,
        configure: impl Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        self.configure.push(Box::new(configure));
        self
    }

    /// Checks the options, and makes the client. It sends nothing.
    ///
    /// # Errors
    /// `invalid_options`, naming the option at fault.
    pub fn build(self) -> Result<Client, Error> {
        let api_key = ApiKey::parse(&self.api_key)?;
        let base_url = BaseUrl::parse(&self.base_url, self.allow_http)?;
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| header(name, value))
            .collect::<Result<HeaderMap, _>>()?;
        self.call_options.check()?;

        let keeper = self
            .ledger
            .map(|ledger| Keeper::start(&ledger, base_url.as_str(), api_key.environment()))
            .transpose()?;
        let api_key = Arc::new(Mutex::new(api_key));
        let hooks = Arc::new(self.hooks);
        let budget = self.retry_budget.map(|retries| Mutex::new(Budget::new(retries)));

        let mut middleware: Vec<Arc<dyn Middleware>> = Vec::new();
        if let Some(keeper) = keeper.clone() {
            middleware.push(Arc::new(Claims { keeper, base_url: base_url.as_str().to_owned() }));
        }
        middleware.push(Arc::new(Retry {
            hooks: Arc::clone(&hooks),
            budget,
            is_paced: self.pacing.is_some(),
        }));
        if let Some(pacing) = self.pacing {
            middleware.push(Arc::new(Pacer::new(pacing)?));
        }
        if keeper.is_some() {
            middleware.push(Arc::new(Fence));
        }
        middleware.push(Arc::new(Attempt {
            api_key: Arc::clone(&api_key),
            headers,
            hooks,
            max_body: self.max_response_bytes,
        }));
        middleware.extend(self.middleware);
        middleware.push(Arc::new(Dispatch));

        let settings = Settings {
            base_url,
            max_pdf_bytes: self.max_pdf_bytes,
            configure: self.configure,
            middleware,
        };
        Ok(Client(Arc::new(Shared {
            api_key,
            keeper,
            call_options: self.call_options,
            transport: Transport::new(Arc::new(settings))?,
            #[cfg(feature = "blocking")]
            blocking: std::sync::OnceLock::new(),
        })))
    }
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Error> {
    // Neither part is quoted until the name is known to be one: the two may have been swapped or joined.
    let name = HeaderName::try_from(name).map_err(|_| {
        Error::invalid("a header's name has a space, a colon or another character that it may not")
    })?;
    if [AUTHORIZATION, IDEMPOTENCY_KEY, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING]
        .contains(&name)
    {
        return Err(Error::invalid(format!("header `{name}` is set by the client itself")));
    }
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| Error::not_a_header(format_args!("header `{name}`")))?;
    value.set_sensitive(true);
    Ok((name, value))
}

// The base URL stays out too: it is not checked yet, so it may hold a secret.
impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("timeout", &self.call_options.timeout)
            .field("retry", &self.call_options.retry)
            .finish_non_exhaustive()
    }
}
